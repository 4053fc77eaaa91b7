import io
import json
import zipfile

import polars as pl
import pytest

import workbench as wb
from sample_anomalies import orders, parts, sensors
from workbench.cli import main

ROW = pl.int_range(pl.len())


@pytest.mark.parametrize("normal", [None, parts(seed=1, planted=False)])
def test_a_wild_number_a_broken_relation_and_a_new_category_are_the_strangest(normal):
    result = wb.anomalous_rows(parts(), normal)
    assert sorted(result.ranking["row"].head(3)) == [11, 21, 31]
    assert result.scores["alarm"][[10, 20, 30]].all()
    assert result.scores["alarm"].mean() < 0.03
    assert result.scores["why"][10].startswith("heat is 290, usually 19")
    assert result.scores["why"][30].startswith("material is 'wood', as in ")


def test_units_ids_labels_and_dates_change_no_score():
    dressed = parts().with_columns(
        pl.col("heat") * 1000 - 7,
        id=ROW,
        serial="P" + ROW.cast(pl.String),
        anomaly=ROW < 5,
        day=ROW.cast(pl.Date),
    )
    plain, result = (wb.anomalous_rows(table) for table in (parts(), dressed))
    assert result.scores["score"].to_list() == pytest.approx(plain.scores["score"].to_list(), rel=1e-4)
    assert len(result.notes) == 4


def test_missing_cells_and_one_huge_value_hide_nothing():
    table = parts().with_columns(
        heat=pl.when(ROW == 1).then(1e15).when(ROW % 9 != 0).then("heat"),
        material=pl.when(ROW % 8 != 0).then("material"),
    )
    assert wb.anomalous_rows(table).scores["alarm"][[1, 10, 20, 30]].all()


def test_anomalies_that_are_alike_do_not_vouch_for_each_other():
    table = parts(1000, planted=False).with_columns(pl.col("heat") + 100 * (ROW < 40))
    assert wb.anomalous_rows(table).ranking["row"].head(40).max() == 40


def test_the_threshold_gives_the_budgets_share_of_false_alarms():
    normal, new = (parts(4000, seed, planted=False) for seed in (1, 2))
    fitted = wb.anomalous_rows(new, normal)
    assert 0.002 < fitted.scores["alarm"].mean() < 0.02
    assert 0.06 < wb.anomalous_rows(new, fitted, budget=0.1).scores["alarm"].mean() < 0.12


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (parts().head(5), {}, "from 5 rows"),
        (parts().head(0), {"normal": parts()}, "no rows"),
        (parts().rename({"heat": "Heat"}), {"normal": parts()}, "fitted with 'heat', which this data lacks"),
        (parts().with_columns(heat=pl.lit("hot")), {"normal": parts()}, "'heat' should hold numbers"),
        (parts().select(id=ROW), {}, "no column of numbers or categories"),
    ],
)
def test_bad_input_is_refused_with_a_remedy(table, options, message):
    with pytest.raises(wb.InputError, match=message):
        wb.anomalous_rows(table, **options)


def test_a_detector_for_other_data_is_refused():
    with pytest.raises(wb.InputError, match="fitted on signals, not rows"):
        wb.anomalous_rows(parts(), wb.anomalous_signals(sensors()))


def test_a_detector_file_reaches_no_class_outside_the_plugins(write):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("version", "1")
        archive.writestr("fields.json", json.dumps({"class": ["_pytest", "Mark"], "fields": {}}))
    with pytest.raises(wb.InputError, match="needs the plugin package '_pytest'"):
        wb.anomalous_rows(parts(), write("odd.detector", buffer.getvalue()))
    with pytest.raises(wb.InputError, match="damaged"):
        wb.anomalous_rows(parts(), write("cut.detector", buffer.getvalue()[:50]))


def test_detectors_are_compared_without_seeing_the_labels():
    table = parts().with_columns(reject=ROW.is_in([10, 20, 30]), noise=ROW.hash() % 10 == 0)
    result = wb.compare_detectors(table, label="reject", ignore="noise", only=("knn", "pca")).detectors
    assert (result["auroc"].min(), result["average_precision"].min()) == (1, 1)
    assert wb.compare_detectors(table, label="noise", only="knn").detectors["auroc"][0] < 0.6


def test_a_logs_labels_are_matched_by_case():
    labels = pl.DataFrame({"case": [f"{case:04}" for case in range(400)]}).with_columns(
        anomaly=ROW.is_in([3, 5, 7, 9])
    )
    compared = wb.compare_detectors(orders(), labels.reverse(), only="padim")
    assert (compared.kind, *compared.detectors.select("f1", "false_alarms").row(0)) == ("cases", 1, 0)
    with pytest.raises(wb.InputError, match="no label for '0000'"):
        wb.compare_detectors(orders(), labels.slice(1))


def test_the_command_line_fits_saves_and_scores(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    parts().write_csv("new.csv")
    parts(seed=1, planted=False).write_csv("good.csv")
    main(["anomalous-rows", "new.csv", "--normal", "good.csv", "-o", "a.detector"])
    capsys.readouterr()
    main(["anomalous-rows", "new.csv", "a.detector", "--json"])
    scores = json.loads(capsys.readouterr().out)["scores"]
    assert all(scores[row]["alarm"] for row in (10, 20, 30))
