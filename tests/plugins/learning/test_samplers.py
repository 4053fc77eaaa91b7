import numpy as np
import polars as pl
import pytest
from pytest import approx
from scipy.spatial.distance import cdist
from sklearn.datasets import make_classification

import workbench as wb
from sample_tables import castings
from workbench_learning import (
    adasyn,
    borderline_smote,
    condensed,
    one_sided,
    random_under,
    samplers,
    smote,
    tomek,
)

NAMES = sorted(samplers.installed)
ADDING = "random-over", "smote", "borderline-smote", "adasyn"


def cloud(rows=600, shares=(0.9, 0.1), seed=0, width=5):
    """Standardised, so that plain distances are ours."""
    points, labels = make_classification(
        rows,
        width,
        n_informative=3,
        n_redundant=0,
        n_classes=len(shares),
        weights=list(shares),
        random_state=seed,
    )
    return (points - points.mean(0)) / points.std(0), labels


def others(points):
    return np.argsort(cdist(points, points))[:, 1:]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("rows", "shares", "width"), [(600, (0.9, 0.1), 5), (900, (0.6, 0.3, 0.1), 15), (9000, (0.8, 0.2), 4)]
)
def test_tomek_equals_imbalanced_learns(rows, shares, width, seed):
    from imblearn.under_sampling import TomekLinks

    data = cloud(rows, shares, seed, width)
    ours, theirs = tomek.fit_resample(*data), TomekLinks().fit_resample(*data)
    assert len(ours[1]) < rows
    np.testing.assert_array_equal(ours[0], theirs[0])


@pytest.mark.parametrize("shares", [(0.9, 0.1), (0.6, 0.3, 0.1)])
def test_the_condensed_rows_classify_every_row_rightly(shares):
    points, labels = cloud(3000, shares)
    kept, kept_labels = condensed.fit_resample(points, labels)
    assert (kept_labels[cdist(points, kept).argmin(1)] == labels).all()
    assert len(kept) < 0.6 * len(points)


def test_one_sided_selection_drops_what_one_seed_classifies_and_then_the_links():
    points, labels = cloud(200)
    dropped = set(one_sided.draw(points, 5, labels).dropped)

    def by_definition(seed):
        first = np.append(np.flatnonzero(labels == 1), seed)
        kept = np.union1d(
            first, np.flatnonzero(labels[first[cdist(points, points[first]).argmin(1)]] != labels)
        )
        near = others(points[kept])[:, 0]
        linked = (near[near] == np.arange(len(kept))) & (labels[kept] == 0) & (labels[kept[near]] == 1)
        return set(range(200)) - set(kept[~linked])

    assert dropped in map(by_definition, np.flatnonzero(labels == 0))


def test_smote_adds_rows_on_the_way_to_one_of_five_neighbours_in_the_class():
    points, labels = cloud()
    draw, rare = smote.draw(points, 5, labels), np.flatnonzero(labels == 1)
    near = dict(zip(rare, rare[others(points[rare])[:, :5]], strict=True))
    assert all(towards in near[origin] for origin, towards in zip(draw.origins, draw.towards, strict=True))
    added, start, end = (
        smote.fit_resample(points, labels)[0][600:],
        points[draw.origins],
        points[draw.towards],
    )
    lengths = [np.linalg.norm(way, axis=1) for way in (added - start, end - added, end - start)]
    assert lengths[0] + lengths[1] == approx(lengths[2])


def test_borderline_smote_starts_from_the_rows_in_danger_only():
    points, labels = cloud()
    foreign = (labels[others(points)[:, :10]] != 1).sum(1)
    in_danger = np.flatnonzero((labels == 1) & (foreign >= 5) & (foreign < 10))
    assert set(borderline_smote.draw(points, 5, labels).origins) == set(in_danger)


def test_adasyn_starts_from_each_row_in_proportion_to_its_foreign_neighbours():
    points, labels = cloud(3000, (0.97, 0.03))
    foreign = (labels[others(points)[:, :5]] != 1).sum(1) * (labels == 1)
    starts = np.bincount(adasyn.draw(points, 5, labels).origins, minlength=3000)
    for level in range(6):
        assert starts[foreign == level].sum() / starts.sum() == approx(
            foreign[foreign == level].sum() / foreign.sum(), abs=0.03
        )


@pytest.mark.parametrize("name", NAMES)
def test_a_messy_table_keeps_its_types_its_rarest_class_and_its_own_rows(name):
    row = pl.int_range(pl.len())
    table = castings(300).select(
        "mould",
        pl.col("heat").cast(pl.Int64),
        id=row,
        speed=pl.when(row % 7 > 0).then("speed"),
        hot=pl.col("heat") > 700,
        grade=pl.when(row == 5)
        .then(pl.lit("odd"))
        .when("reject")
        .then(pl.lit("bad"))
        .when(row > 0)
        .then(pl.lit("good")),
    )
    result = wb.resample(table, target="grade", sampler=name)
    assert result.table.schema == {**table.schema, "synthetic": pl.Boolean}
    given = result.table.filter(~pl.col("synthetic")).drop("synthetic")
    assert given.equals(table[given["id"]])
    assert 5 in given["id"]
    assert set(result.table["mould"]) <= {"A", "B", "C"}
    assert result.counts["after"].n_unique() == 1 or name in ("tomek", "condensed", "one-sided")
    assert result.table["synthetic"].any() == (name in ADDING)
    assert "1 of 300 rows have no 'grade'" in result.notes[0]


@pytest.mark.parametrize("name", NAMES)
def test_units_do_not_matter_and_far_apart_classes_are_no_trouble(name):
    points, labels = cloud()
    points[labels == 1] += 50
    plain, stretched = (
        samplers[name].fit_resample(rows, labels)[0] for rows in (points, points * [1, 1, 1, 1, 1024])
    )
    assert stretched == approx(plain * [1, 1, 1, 1, 1024])


def test_a_sampler_is_a_step_of_an_imbalanced_learn_pipeline():
    from imblearn.pipeline import make_pipeline
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_val_score

    table = castings().to_pandas()
    data = table[["heat", "speed"]] - [700, 5], table["reject"]
    plain, *resampled = (
        cross_val_score(make_pipeline(*steps, LogisticRegression()), *data, scoring="recall").mean()
        for steps in ([], [smote], [random_under.seeded(3)])
    )
    assert min(resampled) > plain + 0.2


def test_the_picture_shows_both_stages_and_the_file_holds_the_table(tmp_path):
    result = wb.resample(castings().drop("strength"), target="reject")
    assert all(word in result.save(tmp_path / "a.svg").read_text() for word in ("Before", "After", "added"))
    assert wb.read_table(result.save(tmp_path / "a.csv")).shape == result.table.shape


def test_resampling_inside_the_folds_gains_nothing_on_noise():
    table = castings(400).select("noise", "speed", "reject")
    result = wb.compare_samplers(
        table, target="reject", model="knn", strength=1, folds=3, only=("random-over", "smote")
    )
    assert result.samplers["sampler"].to_list() == ["none", "random-over", "smote"]
    assert result.samplers["roc_auc"].max() < 0.62


@pytest.mark.slow
def test_probabilities_stay_calibrated_under_every_sampler():
    result = wb.compare_samplers(
        castings().drop("strength"), target="reject", model="logistic", folds=2
    ).samplers
    assert result.height == len(NAMES) + 3
    assert result["brier"].max() < 1.1 * result["brier"][0]
