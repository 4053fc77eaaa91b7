"""Open cases and conditions go by the whole log, however it is partitioned."""

from datetime import datetime, timedelta

import polars as pl
import pytest
from distributed import Client, LocalCluster

import workbench as wb
from workbench_cluster import partitioning
from workbench_cluster.dask_client import DaskPartitions

CUT = wb.read_log(wb.sample("machine_shop"), now="2025-04-15").to_polars().drop_nulls("timestamp")
FIRST, LAST = CUT["case"][0], CUT["case"][-1]
CUT = CUT.with_columns(Remark=pl.when(pl.col("case") == FIRST).then(pl.lit("Cut and bend")))


@pytest.fixture(scope="module")
def threads():
    ports = dict.fromkeys(["dashboard_address", "worker_dashboard_address"], "127.0.0.1:0")
    with (
        LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **ports) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def both(threads, tmp_path, monkeypatch):
    """Read a table or a saved log in three partitions, and in memory."""

    def both(source=CUT, suffix="parquet", **options):
        path = tmp_path / f"log.{suffix}"
        source.save(path) if isinstance(source, wb.EventLog) else source.write_parquet(path)
        table = wb.read_table(path)
        monkeypatch.setattr(partitioning, "PARTITION_CELLS", table.height * table.width / 2.5)
        parted = wb.read_log(tmp_path, scheduler=threads, **options)
        assert len(parted.partitions.futures) > 1
        return parted, wb.read_log(path, **options)

    return both


def assert_alike(parted, whole):
    assert (parted.now, parted.open_notes) == (whole.now, whole.open_notes)
    assert set(parted.map(lambda part: part.now)) == {whole.now}
    assert parted.variants.content() == whole.variants.content()
    collected = parted.collect()
    assert collected.to_polars().equals(whole.to_polars())
    assert collected.case_status.cases.equals(whole.case_status.cases)
    assert (collected.now, collected.open_notes) == (whole.now, whole.open_notes)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"ends": ["Ship", "Scrap order"]},
        {"now": "2025-03-20"},
        {"now": "2025-03-04 09:00", "ends": "Ship"},
    ],
    ids=str,
)
def test_the_open_cases_are_those_of_the_log_in_memory(both, options):
    parted, whole = both(**options)
    assert whole.is_open.sum() > 1
    assert_alike(parted, whole)


@pytest.mark.parametrize("stopped", [1, 2])
def test_one_case_that_stops_early_is_no_sign_of_a_cut_and_two_in_any_partitions_are(both, stopped):
    rows = [
        (f"c{case}", step, datetime(2024, 1, 1) + timedelta(hours=case + hours))
        for case in range(300)
        for step, hours in [("a", 0), ("b", 3)][: 1 if case >= 300 - stopped else 2]
    ]
    parted, whole = both(pl.DataFrame(rows, ["case", "activity", "timestamp"], orient="row"))
    assert sum(parted.map(lambda part: part.is_open.sum())) == (0 if stopped == 1 else 2)
    assert_alike(parted, whole)


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_a_saved_log_keeps_its_open_cases(both, suffix):
    log = wb.filter(wb.read_log(CUT, ends="Ship", now="2025-06-01"), hide="Ship")
    parted, whole = both(log, suffix)
    assert whole.is_open.equals(log.is_open)
    assert_alike(parted, whole)


def test_a_log_on_a_cluster_is_saved_with_its_open_cases(both, tmp_path_factory):
    parted, whole = both(ends="Pack", now="2025-06-01")
    saved = wb.read_log(parted.save(tmp_path_factory.mktemp("saved") / "log.parquet"))
    assert (saved.now, saved.is_open.to_list()) == (whole.now, whole.is_open.to_list())


def test_a_column_of_open_cases_without_a_now_goes_by_the_last_moment_of_all_partitions(both):
    assert_alike(*both(CUT.with_columns((pl.col("case") > "WO-0100").alias("case:lifecycle:open"))))


@pytest.mark.parametrize(
    "filters",
    [
        ["Remark = Cut and bend or open"],
        [f"case = {LAST} or broken(Ship within 2d of Inspect)"],
        ["has no Rework and Remark is missing", "Remark != Cut and bend and not has Rework", "age > 1d"],
        [pl.col("Rejected").sum() > 2, pl.col("activity") == "Rework"],
        ["none", "has Ship"],
    ],
    ids=["rare value", "rule", "stacked", "expressions", "empty"],
)
def test_conditions_keep_the_same_cases(both, filters):
    parted, whole = both()
    for where in filters:
        parted, whole = wb.filter(parted, where=where), wb.filter(whole, where=where)
    assert_alike(parted, whole)
    assert wb.filter(parted.collect(), where="Remark = Cut and bend").size == (
        wb.filter(whole, where="Remark = Cut and bend").size
    )


def test_a_value_that_no_partition_has_is_refused(both):
    with pytest.raises(wb.InputError, match="Did you mean 'Cut and bend'"):
        wb.filter(both()[0], where='Remark = "Cut and bent"')


def test_what_is_known_of_the_whole_log_is_found_once(both, monkeypatch):
    passes, on_each = [], DaskPartitions._on_each
    monkeypatch.setattr(DaskPartitions, "_on_each", lambda *given: passes.append(1) or on_each(*given))

    def cost(work):
        passes.clear()
        work()
        return len(passes)

    log = both()[0]
    assert cost(lambda: log.map(repr)) <= 3  # The sizes, the sample that shows the open cases, and the work.
    assert cost(lambda: (log.size, log.now, log.open_notes, log.activities)) == 0
    assert cost(lambda: wb.variants(log)) == 1
    assert cost(lambda: wb.filter(log, where="open and has Rework")) == 2  # The change, and its sizes.
    assert (
        cost(lambda: both(ends="Ship")[0].map(repr)) == 4
    )  # The activities, the change, its sizes, the work.
