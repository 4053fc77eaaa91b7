"""Every figure on a screen or in a file, beside one that is worked out here."""

from datetime import UTC, datetime, timedelta
from itertools import count

import numpy as np
import polars as pl
import pytest
from pytest import approx
from scipy.spatial.distance import pdist

import seen
import workbench as wb
from sample_tables import castings, claims
from workbench_learning.cases import case_estimator
from workbench_learning.evaluation import metrics
from workbench_learning.models import estimator
from workbench_learning.sampling import compare

ROW = pl.int_range(pl.len())
REJECTS = castings(500).drop("strength").with_columns(day=ROW // 5)
STRENGTHS = castings(500).select("heat", "speed", "strength", day=ROW // 5)
CLASS_TITLES = ["Average precision", "ROC AUC", "Precision", "Recall", "F1", "G-mean", "Brier", "Accuracy"]


def digits(values, count=3):
    return [f"{value:.{count}g}" for value in values]


def numbers(cells):
    return [float(cell.replace(",", "")) for cell in cells]


def number_scores(y, predicted):
    errors = y - predicted
    return [np.sqrt(np.mean(errors**2)), np.mean(np.abs(errors)), 1 - np.mean(errors**2) / y.var()]


def auc(y, risks):
    return (np.sign(risks[y][:, None] - risks[~y]).mean() + 1) / 2


def class_scores(y, risks, alarms):
    average_precision = np.mean([y[risks >= risk].mean() for risk in risks[y]])
    precision, recall = y[alarms].sum() / max(1, alarms.sum()), alarms[y].mean()
    f1, g_mean = 2 * y[alarms].sum() / (y.sum() + alarms.sum()), np.sqrt(recall * (~alarms[~y]).mean())
    brier, accuracy = np.mean((risks - y) ** 2), np.mean(alarms == y)
    return [average_precision, auc(y, risks), precision, recall, f1, g_mean, brier, accuracy]


def least_squares(table, *columns):
    """Return the weights of the first 400 rows, and what they predict for the others."""
    matrix = table.select(*columns, one=1).to_numpy()
    weights = np.linalg.lstsq(matrix[:400], table["strength"][:400])[0]
    return weights[:-1], matrix[400:] @ weights


@pytest.fixture(scope="module")
def classifier():
    return wb.train(REJECTS, target="reject", time="day", model="logistic")


def test_a_regression_shows_the_figures_of_least_squares():
    result = wb.train(STRENGTHS, target="strength", time="day", model="linear")
    (weights, predicted), y = least_squares(STRENGTHS, "heat", "speed"), STRENGTHS["strength"].to_numpy()
    model, baseline = number_scores(y[400:], predicted), number_scores(y[400:], y[:400].mean())
    about = {"Model": "linear", "Target": "strength", "Penalty": "0"}
    assert seen.facts(result.model) == about
    assert seen.facts(result) == about | {"Training rows": "400", "Test rows": "100"}
    assert seen.table(result, "scores") == {
        "Score": ["RMSE", "MAE", "R²"],
        "Model": digits(model),
        "Baseline": digits(baseline),
    }
    assert seen.csv(result).to_dict(as_series=False) == {
        "metric": ["rmse", "mae", "r2"],
        "title": ["RMSE", "MAE", "R²"],
        "model": approx(model),
        "baseline": approx(baseline),
    }
    assert seen.table(result, "coefficients") == {
        "Feature": ["heat", "speed"],
        "Coefficient": digits(weights),
    }
    dots, diagonal = seen.layers(result, "prediction_error")
    assert dots == {"x": approx(y[400:]), "y": approx(predicted), "titles": {"x": "Actual", "y": "Predicted"}}
    assert diagonal["x"] == diagonal["y"] == [y[400:].min(), y[400:].max()]


def test_a_classifier_shows_the_scores_of_its_predictions(classifier):
    predicted, y = wb.predict(classifier, REJECTS[400:]).table, REJECTS["reject"].to_numpy()
    risks, alarms, usual, y = *predicted.select("probability", "prediction"), y[:400].mean(), y[400:]
    risks, alarms = risks.to_numpy(), alarms.to_numpy()
    model, baseline = (
        class_scores(y, risks, alarms),
        class_scores(y, np.full(100, usual), np.zeros(100, bool)),
    )
    shown = {"Score": CLASS_TITLES, "Model": digits(model), "Baseline": digits(baseline)}
    assert seen.table(classifier, "scores") == shown
    assert seen.csv(classifier).columns == ["metric", "title", "model", "baseline"]
    assert seen.csv(classifier)["model"].to_list() == approx(model)
    assert seen.table(classifier, "confusion") == {
        "Actual": ["false", "true"],
        "Predicted false": [str((~y & ~alarms).sum()), str((y & ~alarms).sum())],
        "Predicted true": [str((~y & alarms).sum()), str((y & alarms).sum())],
    }
    assert seen.block(classifier, "confusion_counts").rows.to_dict(as_series=False) == {
        "actual": ["false", "false", "true", "true"],
        "predicted": ["false", "true", "false", "true"],
        "count": [(~y & ~alarms).sum(), (~y & alarms).sum(), (y & ~alarms).sum(), (y & alarms).sum()],
    }
    assert (~y & alarms).sum() != (y & ~alarms).sum()
    assert (alarms == (risks >= classifier.model.threshold)).all()
    assert seen.facts(classifier)["Threshold"] == f"{classifier.model.threshold:.3g}"

    flagged = risks >= np.sort(risks)[::-1, None]
    hits = (flagged & y).sum(1)
    precision, chance, roc, diagonal = seen.layers(classifier, "curves")
    assert (precision["x"], precision["y"]) == (approx(hits / y.sum()), approx(hits / flagged.sum(1)))
    assert (roc["x"], roc["y"]) == (approx((flagged & ~y).sum(1) / (~y).sum()), approx(hits / y.sum()))
    assert precision["titles"] == {"x": "Recall", "y": "Precision"}
    assert roc["titles"] == {"x": "False positive rate", "y": "Recall"}
    assert (chance["x"], chance["y"]) == ([0, 1], approx([y.mean()] * 2))
    assert diagonal["x"] == diagonal["y"] == [0, 1]


def test_an_odds_ratio_is_what_one_more_unit_does_to_the_predicted_odds(classifier):
    rows = pl.concat([REJECTS[0], REJECTS[0].with_columns(pl.col("speed") + 1)])
    risks = wb.predict(classifier, rows).table["probability"]
    before, after = risks / (1 - risks)
    shown = seen.table(classifier, "coefficients")
    assert (shown["Feature"][1], shown["Odds ratio"][1]) == ("speed", f"{after / before:.3g}")
    assert shown["Coefficient"][1] == f"{np.log(after / before):.3g}"


def test_importance_is_in_proportion_to_the_effect_and_ridge_shrinks_as_its_curve_says():
    a, b = np.random.default_rng(0).normal(size=(2, 2000))
    result = wb.train(pl.DataFrame({"b": b, "a": a, "y": 3 * a + b}), target="y", model="ridge")
    shown, (bars,) = seen.table(result, "importance"), seen.layers(result, "importance_chart")
    assert shown["Column"] == bars["y"] == ["a", "b"]
    assert numbers(shown["Importance, %"]) == approx([75, 25], abs=1.5)
    assert bars["x"] == approx([0.75, 0.25], abs=0.015)
    assert bars["titles"]["x"] == "Share of the loss that shuffling adds"

    (lines,) = seen.layers(result, "learning_curve")
    assert lines["x"] == ["1", "0.1", "0.03", "0.01", "0.001", "0.0001", "1e-06"] * 2
    assert lines["y"] == approx(
        [10**0.5 * penalty / (1 + penalty) for penalty in numbers(lines["x"])], rel=0.05
    )
    assert (lines["titles"]["x"], lines["titles"]["y"]) == ("Penalty", "Error")
    assert seen.facts(result)["Penalty"] == "1e-06"


def test_the_nearest_neighbour_has_no_error_on_its_training_rows(classifier):
    (lines,) = seen.layers(wb.train(STRENGTHS, target="strength", model="knn"), "learning_curve")
    losses = {(line, k): loss for line, k, loss in zip(lines["color"], lines["x"], lines["y"], strict=True)}
    assert losses["training", "1"] == 0 < losses["validation", "1"]
    assert seen.layers(classifier, "learning_curve")[0]["titles"]["y"] == "Log loss"


def test_a_leak_is_counted_and_a_dependent_column_listed():
    table = REJECTS.with_columns(scrapped=pl.col("reject") & (ROW % 2 == 0), twice=2 * pl.col("heat"))
    result = wb.train(table, target="reject", time="day", model="logistic", sampler="smote", strength=0.4)
    rows = table["scrapped"][:400].sum()
    assert f"'scrapped' means 'true' in all {rows} rows where it is 'true'." in str(result)
    dependent = {"Column": ["twice"], "Reason": ["is a linear function of 'heat'"]}
    assert seen.table(result, "dependent_columns") == dependent
    assert seen.facts(result)["Strength"] == "40%"


def test_predictions_are_saved_after_their_rows():
    model, rows = wb.train(STRENGTHS, target="strength", time="day", model="linear"), STRENGTHS[400:]
    result, (_, expected) = wb.predict(model, rows), least_squares(STRENGTHS, "heat", "speed")
    assert seen.facts(result) == {"Rows": "100"}
    assert seen.csv(result).drop("prediction").equals(rows)
    assert seen.csv(result)["prediction"].to_list() == approx(expected)
    assert numbers(seen.table(result, "table")["prediction"]) == approx(expected, rel=1e-5)


def test_each_of_several_classes_has_its_own_probability():
    table = pl.DataFrame({"x": np.arange(120) / 7, "band": ["low"] * 30 + ["mid"] * 50 + ["top"] * 40})
    rows = seen.csv(wb.predict(wb.train(table, target="band", model="logistic"), table[[0, 55, 119]]))
    assert rows["prediction"].to_list() == ["low", "mid", "top"]
    shares = rows.select(f"probability of {name}" for name in ("low", "mid", "top")).to_numpy()
    assert shares == approx(np.eye(3), abs=0.1)


def test_a_selection_shows_its_path_and_three_sets_of_scores():
    table = STRENGTHS.with_columns(noise=np.random.default_rng(1).normal(size=500))
    result = wb.select_features(table, target="strength", time="day", model="linear")
    y = table["strength"].to_numpy()
    assert seen.facts(result) == {"Selected": "heat, speed"}
    assert seen.table(result, "scores") == {
        "Score": ["RMSE", "MAE", "R²"],
        "Selected": digits(number_scores(y[400:], least_squares(table, "heat", "speed")[1])),
        "All columns": digits(number_scores(y[400:], least_squares(table, "heat", "speed", "noise")[1])),
        "Baseline": digits(number_scores(y[400:], y[:400].mean())),
    }
    assert result.metrics["rmse"] != result.all_columns["rmse"]

    def validation_loss(columns):
        matrix, errors = table.select(*columns, one=1).to_numpy(), []
        for end in (160, 240, 320):
            weights = np.linalg.lstsq(matrix[:end], y[:end])[0]
            errors.append((matrix @ weights - y)[end : end + 80])
        return np.mean(np.square(errors))

    subsets = ["heat", "heat, speed", "heat, speed, noise"]
    losses = [validation_loss(subset.split(", ")) for subset in subsets]
    assert seen.table(result, "path") == {
        "Size": ["1", "2", "3"],
        "Loss": digits(losses, 4),
        "Columns": subsets,
    }
    assert seen.csv(result).columns == ["size", "loss", "columns"]
    assert seen.csv(result)["loss"].to_list() == approx(losses)


def test_a_comparison_shows_what_train_gives_for_each_sampler(monkeypatch):
    monkeypatch.setattr(compare, "perf_counter", count(step=7).__next__)
    options = {"target": "reject", "model": "logistic", "folds": 2, "strength": 0.5, "ignore": "day"}
    result = wb.compare_samplers(REJECTS, only=["smote", "class-weights"], **options)
    ways = {}, {"sampler": "smote"}, {"loss": "balanced"}
    trained = [wb.train(REJECTS, **options, **way) for way in ways]
    scores = pl.DataFrame([*(one.metrics for one in trained), trained[0].baseline])
    assert seen.table(result, "samplers") == {
        "Sampler": ["none", "smote", "class-weights", "(baseline)"],
        **dict(zip(CLASS_TITLES[:-1], map(digits, scores), strict=False)),
        "Strength, %": ["", "50", "", ""],
        "Time, seconds": ["7", "7", "7", ""],
    }
    assert seen.csv(result).columns == ["sampler", *scores.columns, "strength", "seconds"]
    assert seen.csv(result).select(scores.columns).to_numpy() == approx(scores.to_numpy())


@pytest.mark.parametrize(("sampler", "after"), [("smote", 30), ("random-under", 10)])
def test_resampling_shows_the_counts_and_every_row_in_its_place(sampler, after):
    table = castings(40).select(
        "heat", "speed", kind=pl.when(ROW < 30).then(pl.lit("a")).otherwise(pl.lit("b"))
    )
    result = wb.resample(table, target="kind", sampler=sampler)
    assert seen.table(result, "counts") == {
        "Class": ["a", "b"],
        "Before": ["30", "10"],
        "After": [str(after)] * 2,
    }
    assert seen.csv(result).equals(result.table)
    given = table.drop("kind").to_numpy()
    for dots, rows in zip(seen.layers(result, "dots"), (table, result.table), strict=True):
        distances = pdist(rows.select("heat", "speed").to_numpy() / given.std(0))
        assert np.sort(pdist(np.column_stack([dots["x"], dots["y"]]))) == approx(np.sort(distances))
        assert dots["color"] == sorted(rows["kind"])
        assert dots["shape"].count("added") == max(0, rows.height - 40)
        assert np.var(dots["x"]) > np.var(dots["y"]) or rows is not table


CLAIMS = claims(100)
PREFIXES = CLAIMS.with_columns(
    length=ROW.over("case") + 1,
    left=(pl.max("timestamp").over("case") - pl.col("timestamp")).dt.total_seconds(fractional=True) / 86_400,
    is_test=pl.col("case").str.slice(1).cast(int) >= 80,
).filter(pl.col("activity") != "Close")
RUNNING = pl.DataFrame({"case": list("abb"), "activity": ["Open", "Open", "Check"]}).with_columns(
    timestamp=datetime(2025, 6, 1, tzinfo=UTC) + pl.duration(days=ROW),
    resource=pl.lit("Ann"),
    amount=pl.Series([100, 900, None]),
    verdict=None,
)


def test_a_remaining_time_is_shown_with_its_unit_and_saved_in_seconds():
    result = wb.predict_remaining_time(CLAIMS, RUNNING, model="ridge")
    tested, usual = PREFIXES.filter("is_test"), PREFIXES.filter(is_test=False)["left"].median()
    y, lengths, predicted = (
        tested["left"].to_numpy(),
        tested["length"].to_numpy(),
        result.curves["predicted"].to_numpy(),
    )
    counts = {"Training cases": "80", "Test cases": "20", "Test prefixes": str(tested.height)}
    assert seen.facts(result).items() >= (counts | {"Target": "remaining days"}).items()

    rmse, mae, r2 = zip(number_scores(y, predicted), number_scores(y, usual), strict=True)
    shown = seen.table(result, "scores")
    assert (shown["Predictor"], shown["R²"]) == (["model", "baseline"], digits(r2))
    assert numbers(shown["RMSE, days"] + shown["MAE, days"]) == approx(rmse + mae, abs=0.006)
    dots, _ = seen.layers(result, "prediction_error")
    assert dots == {
        "x": approx(y),
        "y": approx(predicted),
        "titles": {"x": "Actual, days", "y": "Predicted, days"},
    }

    errors = [
        np.abs(y - guess)[lengths == length].mean() for guess in (predicted, usual) for length in (1, 2, 3, 4)
    ]
    shown, (lines,) = seen.table(result, "by_length"), seen.layers(result, "by_length_chart")
    assert (shown["Length"], numbers(shown["Prefixes"])) == (list("1234"), np.bincount(lengths)[1:].tolist())
    assert numbers(shown["Model, hours"] + shown["Baseline, hours"]) == approx(
        24 * np.array(errors), abs=0.006
    )
    assert (lines["x"], lines["y"]) == ([1, 2, 3, 4] * 2, approx(errors))
    assert lines["color"] == ["model"] * 4 + ["baseline"] * 4
    assert (lines["titles"]["x"], lines["titles"]["y"]) == ("Events so far", "MAE, days")
    (curve,) = seen.layers(result, "learning_curve")
    assert curve["titles"]["y"] == "Error, hours"
    assert curve["y"][:7] == approx((24 * result.learning_curve["training"]).to_list())

    days = result.running["remaining_days"].to_numpy()
    ends = [
        datetime(2025, 6, day, tzinfo=UTC) + timedelta(left) for day, left in zip((3, 1), days, strict=True)
    ]
    for ranked in (result, wb.predict_cases(result, RUNNING)):
        assert seen.table(ranked, "running") == {
            "Case": ["b", "a"],
            "Events": ["2", "1"],
            "Last activity": ["Check", "Open"],
            "Remaining, days": [f"{round(left, 2):g}" for left in days],
            "Expected end": [f"{end + timedelta(seconds=30):%Y-%m-%d %H:%M}:00 UTC" for end in ends],
        }
        assert seen.csv(ranked).columns[3:] == ["remaining_days", "remaining_seconds", "expected_end"]
        assert seen.csv(ranked)["remaining_seconds"].to_list() == approx(days * 86_400)


def test_the_csv_is_that_of_the_running_cases_also_when_there_are_none():
    saved = seen.csv(wb.predict_outcome(CLAIMS, reaches="Audit", model="logistic"))
    assert (saved.columns, saved.height) == (["case", "events", "last_activity", "risk", "alarm"], 0)


def test_an_outcome_shows_risks_in_percent_and_the_auc_of_each_length():
    log = CLAIMS.with_columns(pl.col("amount") + np.random.default_rng(0).normal(0, 300, CLAIMS.height))
    result = wb.predict_outcome(log, RUNNING, reaches="Audit", model="logistic", longest=2)
    audited, aucs = CLAIMS.filter(activity="Audit")["case"].to_list(), []
    for length in (1, 2):
        tested = log.filter(pl.col("case").str.slice(1).cast(int) >= 80, ROW.over("case") < length)
        ranked = wb.predict_cases(result, tested).running
        aucs.append(auc(ranked["case"].is_in(audited).to_numpy(), ranked["risk"].to_numpy()))
    by_length = {
        "Length": ["1", "2"],
        "Prefixes": ["20", "20"],
        "Model": digits(aucs),
        "Baseline": ["0.5"] * 2,
    }
    assert seen.table(result, "by_length") == by_length
    (lines,) = seen.layers(result, "by_length_chart")
    assert (lines["y"], lines["titles"]["y"]) == (approx([*aucs, 0.5, 0.5]), "ROC AUC")
    scores = seen.table(result, "scores")
    assert (scores["Model"], scores["Baseline"]) == (
        digits(result.metrics.values()),
        digits(result.baseline.values()),
    )

    shown, risks = seen.table(result, "running"), result.running["risk"]
    assert (shown["Case"], shown["Alarm"]) == (["b", "a"], ["yes", "no"])
    assert numbers(shown["Risk, %"]) == approx((100 * risks).to_list(), abs=0.06)
    assert seen.csv(result)["risk"].to_list() == approx(risks.to_list())


def test_the_notes_count_the_prefixes_that_were_used(monkeypatch):
    monkeypatch.setattr(case_estimator, "MAX_PREFIXES", 150)
    audited = CLAIMS.filter(activity="Audit").height
    result = wb.predict_outcome(CLAIMS, reaches="Audit", model="logistic")
    assert "Prefixes of up to 10 events were used: nine in ten outcomes come by then." in result.notes
    total = 2 * audited + 3 * (100 - audited)
    used = (np.random.default_rng(0).random(CLAIMS.height) < 150 / total)[
        CLAIMS.select(ROW.over("case") < 3).to_series() & ~CLAIMS["activity"].is_in(["Audit", "Close"])
    ]
    assert f"A random {used.sum()} of the {total} prefixes were used." in result.notes


def test_the_notes_count_copies_and_say_how_far_a_sampler_was_weakened(monkeypatch):
    monkeypatch.setattr(estimator, "BRIER_ALLOWANCE", 0)
    table = pl.concat([REJECTS, REJECTS[:7]]).drop("day")
    result = wb.train(table, target="reject", model="knn", sampler="random-under", folds=2)
    assert "7 rows repeat another's features, and stay on its side of every split." in result.notes
    assert seen.facts(result)["Test rows"] == "507"
    assert result.confusion.drop("Actual").to_numpy().sum() == 507
    assert "Only 20% of random-under's changes were made" in str(result)


def test_several_classes_are_scored_by_their_mean():
    predicted = np.array([[0.6, 0.3, 0.1], [0.2, 0.7, 0.1], [0.1, 0.8, 0.1], [0.1, 0.1, 0.8]])
    assert metrics.scores(np.array([0.0, 0, 1, 2]), predicted, predicted.argmax(1)) == approx(
        {"average_precision": 1, "roc_auc": 1, "precision": 2.5 / 3, "recall": 2.5 / 3, "f1": 7 / 9}
        | {"g_mean": 0.5 ** (1 / 3), "brier": (0.26 + 1.14 + 0.06 + 0.06) / 4, "accuracy": 0.75}
    )


def test_the_log_loss_of_a_coin_is_ln_2():
    table = castings(1000).select("noise", heads=ROW % 2 == 0)
    (lines,) = seen.layers(wb.train(table, target="heads", model="tree"), "learning_curve")
    assert lines["y"][lines["color"].index("validation")] == approx(np.log(2), abs=0.01)


def test_the_confusion_of_several_classes_reads_from_the_actual_to_the_predicted():
    """Of the 30 test rows, two that look like an a are a b, and one that looks like a b is a c."""
    kinds = list("abc" * 50)
    kinds[120], kinds[123], kinds[121] = "b", "b", "c"
    x = np.arange(150) % 3 * 10 + np.random.default_rng(0).random(150)
    table = pl.DataFrame({"x": x, "kind": kinds}).with_columns(day=ROW // 5)
    result = wb.train(table, target="kind", time="day", model="logistic")
    assert seen.table(result, "confusion") == {
        "Actual": ["b", "c", "a"],  # The commonest first.
        "Predicted b": ["9", "1", "0"],
        "Predicted c": ["0", "10", "0"],
        "Predicted a": ["2", "0", "8"],
    }
    assert seen.block(result, "confusion_counts").rows.row(2) == ("b", "a", 2)
    shown = seen.table(result, "scores")
    scores = dict(zip(shown["Score"], shown["Model"], strict=True))
    assert (scores["Precision"], scores["Recall"], scores["Accuracy"]) == ("0.9", "0.909", "0.9")
    assert "Threshold" not in seen.facts(result)


def test_a_comparison_names_the_samplers_that_are_better_or_says_that_none_is():
    rows = pl.DataFrame({"sampler": ["none", "smote", "random-under"]})
    said = [compare.SamplerComparison(rows, {}, better).view()[-1].text for better in (["smote"], [])]
    assert said == [
        "Only these beat no resampling by more than chance: smote.",
        "Nothing beats no resampling by more than chance.",
    ]
