from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from pytest import approx
from scipy.spatial.distance import cdist, mahalanobis

import workbench as wb
from sample_anomalies import orders, parts, sensors
from workbench import nearest
from workbench_anomaly import Patches, knn, padim, patchcore, pca, spade
from workbench_anomaly.detector import detectors
from workbench_anomaly.detectors.patchcore import greedy_coreset, locally_aware

NAMES = sorted(detectors.installed)


def patches(owners, size=1, width=3, seed=0):
    owner, position = np.divmod(np.arange(owners * size), size)
    features = np.random.default_rng(seed).normal(size=(owners * size, width)) + position[:, None]
    return Patches(features, position, owner, resolution=0.1)


def random():
    return np.random.default_rng(0)


@pytest.mark.parametrize(("bank", "width", "k"), [(50, 30, 3), (50, 3, 20), (6000, 3, 4), (2, 3, 5)])
def test_the_nearest_vectors_are_those_of_brute_force(bank, width, k):
    vectors, queries = (patches(count, width=width, seed=count).features for count in (bank, 2000))
    distances, rows = nearest(vectors, queries, k)
    assert distances == approx(np.sort(cdist(queries, vectors))[:, :k])
    assert (rows == np.argsort(cdist(queries, vectors))[:, :k]).all()


def test_knn_equals_pyods():
    from pyod.models.knn import KNN

    normal, new = patches(200), patches(50, seed=1)
    expected = KNN(n_neighbors=5, method="mean").fit(normal.features).decision_function(new.features)
    assert knn(normal, random()).score(new) == approx(expected)


def test_padim_is_the_mahalanobis_distance_at_each_position():
    normal, new = patches(80, size=4), patches(5, size=4, seed=1)

    def distance(vector, position):
        alike = normal.features[normal.position == position]
        return mahalanobis(
            vector, alike.mean(0), np.linalg.inv(np.cov(alike.T, bias=True) + 0.01 * np.eye(3))
        )

    assert padim(normal, random()).score(new) == approx(list(map(distance, new.features, new.position)))


def test_pca_sees_what_leaves_a_line_more_than_what_goes_along_it():
    line = replace(patches(200, width=2), features=np.linspace(-3, 3, 200)[:, None] * [1, 1])
    along, across = pca(line, random()).score(replace(patches(2), features=np.array([[2.0, 2], [2, -2]])))
    assert across == approx(np.sqrt(8) / 0.1)
    assert along < 2


def test_spade_matches_patches_within_the_nearest_samples():
    normal, new = patches(60, size=4), patches(1, size=4, seed=1)
    samples = normal.features.reshape(60, 4, 3)
    distances = np.linalg.norm(samples.mean(1) - new.features.mean(0), axis=1)
    similar = np.argsort(distances)[:4]
    scores = spade(normal, random()).score(new)
    assert scores.owners == approx([distances[similar].mean()])
    assert scores.patches == approx(cdist(new.features, samples[similar].reshape(-1, 3)).min(1))


def test_patchcore_reweights_the_worst_patch_as_its_paper_does():
    normal, new = patches(30, size=4), patches(1, size=4, seed=1)
    distances = cdist(new.features, normal.features)
    worst = distances[distances.min(1).argmax()]
    around = np.argsort(cdist(normal.features, normal.features)[worst.argmin()])[:9]
    weight = 1 - np.exp(worst.min()) / np.exp(worst[around]).sum()
    assert patchcore(normal, random()).score(new).owners == approx([weight * worst.min()])


def test_a_greedy_coreset_leaves_no_vector_further_off_than_its_members_are_apart():
    vectors = patches(500).features
    chosen = vectors[greedy_coreset(vectors, 40)]
    assert cdist(vectors, chosen).min(1).max() <= np.sort(cdist(chosen, chosen))[:, 1].min()


def test_an_images_patch_is_averaged_with_its_neighbours_only():
    two = replace(patches(2, size=9), side=3)
    assert locally_aware(two).features[13] == approx(two.features[9:].mean(0))


@pytest.mark.parametrize("name", NAMES)
def test_every_detector_finds_what_is_planted_in_every_kind_of_data(name, train_for):
    train_for(100)
    strangest = wb.anomalous_cases(orders(), detector=name).ranking["case"].head(8)
    assert set(strangest) >= {"0003", "0005", "0007"}
    rows = wb.anomalous_rows(parts(), parts(seed=1, planted=False), detector=name)
    assert rows.scores["alarm"][10]
    scores = wb.anomalous_signals(sensors(), detector=name).scores["score"]
    assert scores[910:1000].median() > scores[400:900].quantile(0.99)


@pytest.mark.parametrize("name", NAMES)
def test_a_saved_detector_and_a_second_run_give_the_same_scores(name, tmp_path, train_for):
    train_for(5)
    table, normal = parts(100), parts(200, seed=1, planted=False)
    result = wb.anomalous_rows(table, normal, detector=name)
    assert wb.anomalous_rows(table, result.save(tmp_path / "parts.detector")).scores.equals(result.scores)
    assert wb.anomalous_rows(table, normal, detector=name).scores.equals(result.scores)


@pytest.mark.parametrize("name", NAMES)
def test_data_that_never_varies_raises_no_alarm(name, train_for):
    train_for(20)
    table = pl.DataFrame({"a": [1.5] * 30, "b": ["x"] * 30})
    assert not wb.anomalous_rows(table, table, detector=name).scores["alarm"].any()


def test_a_missing_extra_is_named_with_its_remedy(monkeypatch):
    monkeypatch.setattr("workbench.errors.find_spec", lambda _: None)
    with pytest.raises(wb.InputError, match=r"needs torch.*pip install '\.\[neural\]'"):
        wb.anomalous_rows(parts(), detector="autoencoder")
    compared = wb.compare_detectors(parts().with_columns(anomaly=pl.col("heat") > 250))
    assert compared.detectors.height == len(NAMES) - 2
    assert any("simplenet did not run" in note for note in compared.notes)
