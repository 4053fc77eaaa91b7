import json

import numpy as np
import polars as pl
import pytest
from pytest import approx

import workbench as wb
from sample_tables import castings
from workbench_learning import samplers
from workbench_learning.data.dataset import make_dataset

ROW = pl.int_range(pl.len())
REJECTS, STRENGTHS = castings().drop("strength"), castings().drop("reject")


def dataset(table, group=(), time=None):
    return make_dataset(table, "reject", group=group, time=time)[0]


def test_the_baseline_is_that_of_the_commonest_class_and_the_scores_agree_with_the_matrix():
    result = wb.train(REJECTS, target="reject")
    (_, true_negatives, false_positives), (_, misses, hits) = result.confusion.rows()
    share = (misses + hits) / 200
    assert share == approx(REJECTS["reject"].mean(), abs=0.006)
    assert result.baseline == approx(
        {"average_precision": share, "roc_auc": 0.5, "precision": 0, "recall": 0, "f1": 0, "g_mean": 0}
        | {"brier": share * (1 - share), "accuracy": 1 - share},
        abs=1e-3,
    )
    recall, specificity = hits / (hits + misses), true_negatives / (true_negatives + false_positives)
    assert (result.metrics["recall"], result.metrics["g_mean"]) == approx(
        (recall, (recall * specificity) ** 0.5)
    )
    assert result.metrics["average_precision"] > 3 * share


@pytest.mark.parametrize("sampler", [None, *sorted(samplers.installed)])
def test_shuffled_targets_score_at_chance_and_are_called_so(sampler):
    table = castings(2000).drop("strength").with_columns(pl.col("reject").shuffle(1))
    result = wb.train(table, target="reject", model="tree", sampler=sampler, strength=1, test=0.5)
    assert result.metrics["roc_auc"] == approx(0.5, abs=0.07)
    assert not result.signal
    assert "No signal" in str(result)


def test_copies_of_a_row_do_not_let_a_model_remember():
    table = pl.concat(
        [castings(300).select("noise", "speed", "strength").with_columns(pl.col("strength").shuffle(0))] * 4
    )
    assert wb.train(table, target="strength", model="knn").metrics["r2"] < 0.1


def test_the_test_rows_have_no_part_in_the_model():
    table = REJECTS.with_columns(day=ROW // 10)
    flipped = table.with_columns(reject=pl.col("reject") ^ (ROW >= 800))
    one, other = (wb.train(rows, target="reject", time="day", positive="true") for rows in (table, flipped))
    assert wb.predict(one, table).table.equals(wb.predict(other, table).table)
    assert one.metrics["roc_auc"] == approx(1 - other.metrics["roc_auc"])


def test_groups_stay_on_one_side_and_every_row_is_tested_once():
    table = REJECTS.with_columns(batch=ROW // 25)
    folds = dataset(table, group=("batch",)).splitter.folds(5)
    assert (sum(tested for _, tested in folds) == 1).all()
    assert all(
        not set(table["batch"].filter(learned)) & set(table["batch"].filter(tested))
        for learned, tested in folds
    )


def test_by_time_a_model_learns_from_the_past_only():
    table = REJECTS.with_columns(day=(ROW.shuffle(0) // 30).cast(pl.Date))
    for learned, tested in dataset(table, time="day").splitter.folds(3):
        assert table["day"].filter(learned).max() < table["day"].filter(tested).min()


def test_ids_leaks_and_dependent_columns_are_pointed_out_and_rows_without_a_target_counted():
    table = REJECTS.with_columns(
        serial=ROW,
        total=2 * pl.col("heat") - pl.col("speed"),
        scrapped=pl.col("reject") & (ROW % 3 == 0),
        cost=pl.col("reject") * 90 + pl.col("noise").abs(),
        reject=pl.when(ROW >= 3).then("reject"),
    )
    result = wb.train(table, target="reject", model="logistic")
    assert result.suspects.select("column", "kind").rows() == [
        ("scrapped", "leak"),
        ("cost", "leak"),
        ("total", "dependent"),
    ]
    assert result.suspects["reason"][2] == "is a linear function of 'heat', 'speed'"
    assert result.notes[:2] == (
        "3 of 1,000 rows have no 'reject' and were left out.",
        "Set aside as ids: 'serial'.",
    )


def test_probabilities_match_frequencies_after_resampling():
    result = wb.train(
        castings(4000).drop("strength"), target="reject", sampler="smote", strength=1, model="logistic"
    )
    new = wb.predict(result, castings(20_000, seed=1)).table
    bands = new.group_by((pl.col("probability") * 4).floor().alias("band")).agg(
        pl.mean("probability", "reject")
    )
    assert bands["probability"].to_list() == approx(bands["reject"].to_list(), abs=0.06)


@pytest.mark.parametrize("method", ["filter", "forward", "backward", "stepwise", "exhaustive", "lasso"])
def test_every_selection_finds_the_columns_that_matter(method):
    table = STRENGTHS.with_columns(more=np.random.default_rng(1).normal(size=1000))
    result = wb.select_features(table, target="strength", method=method)
    assert result.selected == ["heat", "speed", "mould"]
    assert result.metrics["rmse"] == approx(2, rel=0.15)


def test_stepwise_selection_drops_a_proxy_that_forward_selection_keeps():
    one, two, three, noise, error = np.random.default_rng(0).normal(size=(5, 600))
    table = pl.DataFrame(
        {
            "a": one,
            "b": two,
            "c": three,
            "proxy": one + two + three + noise,
            "y": one + two + three + error / 9,
        }
    )
    assert wb.select_features(table, target="y", method="stepwise").selected == ["a", "b", "c"]
    assert "proxy" in wb.select_features(table, target="y").selected


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (REJECTS, {"target": "rejcet"}, "Did you mean 'reject'"),
        (REJECTS.with_columns(reject=1), {}, "is always '1'"),
        (REJECTS.with_columns(reject=None), {}, "is empty"),
        (REJECTS.with_columns(reject=ROW < 3), {}, "Class 'true' of 'reject' has 3 rows"),
        (REJECTS.with_columns(reject=ROW < 30, day=ROW), {"time": "day"}, "would have no 'true'"),
        (REJECTS.select("reject", id=ROW), {}, "no column of numbers or categories"),
        (REJECTS, {"split": "group"}, "needs the option `group`"),
        (REJECTS, {"loss": "focal"}, "needs the model mlp"),
        (STRENGTHS, {"target": "strength", "sampler": "smote"}, "Resampling is for classes"),
        (STRENGTHS, {"target": "strength", "loss": "balanced"}, "'balanced' is for classes"),
        (REJECTS, {"loss": "balanced", "model": "knn"}, "knn cannot weigh"),
    ],
)
def test_bad_input_is_refused_with_a_remedy(table, options, message):
    with pytest.raises(wb.InputError, match=message):
        wb.train(table, **{"target": "reject"} | options)


def test_too_many_subsets_are_refused():
    wide = pl.DataFrame(np.random.default_rng(0).normal(size=(50, 30)))
    with pytest.raises(wb.InputError, match="limit of 5,000 subsets"):
        wb.select_features(wide, target="column_0", method="exhaustive")


def test_columns_that_differ_at_prediction_are_named():
    result = wb.train(STRENGTHS, target="strength", model="linear")
    with pytest.raises(wb.InputError, match="fitted with 'heat', which this data lacks"):
        wb.predict(result, STRENGTHS.drop("heat"))
    assert (
        "has not learned: 'Z'"
        in wb.predict(result, STRENGTHS.head(1).with_columns(mould=pl.lit("Z"))).notes[0]
    )


@pytest.mark.slow
def test_a_model_goes_from_the_command_line_to_the_server(run, serving, tmp_path):
    REJECTS.write_csv(tmp_path / "castings.csv")
    run(
        "train",
        "castings.csv",
        "--target",
        "reject",
        "--model",
        "logistic",
        "-o",
        "a.model",
        cwd=tmp_path,
        check=True,
    )
    expected = json.loads(run("predict", "a.model", "castings.csv", "--json", cwd=tmp_path).stdout)["table"]
    with serving(tmp_path / "workspace") as client:
        table, model = (
            client.post("/api/files", files={"file": (name, (tmp_path / name).read_bytes())}).json()["id"]
            for name in ("castings.csv", "a.model")
        )
        trained = client.post(
            "/api/analysers/train", json={"table": table, "target": "reject", "model": "logistic"}
        ).json()
        for given in (model, trained["id"]):
            assert (
                client.post("/api/analysers/predict", json={"model": given, "table": table}).json()["result"][
                    "table"
                ]
                == expected
            )
