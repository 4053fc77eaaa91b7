import json
import os
import socket
from threading import Timer

import polars as pl
import psutil
import pytest
from distributed import Client, LocalCluster
from polars.testing import assert_frame_equal

import seen
import workbench as wb
from workbench_cluster import chunks, dask_client, folders

SHOP = pl.read_csv(wb.sample("machine_shop"))


def two_workers():
    """A real scheduler and two worker processes, on loopback."""
    ports = dict.fromkeys(["dashboard_address", "worker_dashboard_address"], "127.0.0.1:0")
    return LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", **ports)


@pytest.fixture(scope="module")
def cluster():
    with two_workers() as cluster:
        yield cluster


@pytest.fixture
def scatter(tmp_path):
    """Deal a table's rows out at random, so that each case lies in several files. Return them as one table too."""

    def scatter(rows, suffix="parquet", files=5):
        parts = list(rows.sample(fraction=1, shuffle=True, seed=0).iter_slices(1 + rows.height // files))
        for number, part in enumerate(parts):
            getattr(part, f"write_{suffix}")(tmp_path / f"part-{number:02}.{suffix}")
        getattr(pl.concat(parts), f"write_{suffix}")(whole := tmp_path.with_suffix(f".{suffix}"))
        return tmp_path, whole

    return scatter


def figures(result):
    return result.to_dict() | {"notes": None, "provenance": None}


def assert_alike(parted, whole):
    assert isinstance(parted, wb.PartitionedLog)
    for analyser in (wb.summary, wb.variants, wb.dfg, wb.footprint, wb.inductive):
        assert figures(analyser(parted)) == figures(analyser(whole))
    ours, expected = (wb.dfg(log, by="mean", activities=0.5) for log in (parted, whole))
    assert "approximate" in ours.notes[0]
    seconds = [path.seconds for path in expected.shown_paths]
    assert [path.seconds for path in ours.shown_paths] == pytest.approx(seconds)
    for table, right in [(ours.waiting, expected.waiting), (ours.working, expected.working)]:
        if right is None:
            continue
        table, right = (rows.sort(rows.columns[:-4]) for rows in (table, right))
        assert_frame_equal(table.drop("median"), right.drop("median"), check_dtypes=False, rel_tol=1e-9)
        assert table["median"].to_list() == pytest.approx(right["median"].to_list(), rel=0.01)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_small_folder_or_glob_is_the_log_of_its_files_end_to_end(scatter, suffix):
    folder, whole = scatter(SHOP, suffix)
    (folder / "_SUCCESS").touch()
    for source in (folder, f"{folder}/part-*.{suffix}"):
        assert wb.read_log(source).to_polars().equals(wb.read_log(whole).to_polars())


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_cluster_gives_what_one_process_does(cluster, scatter, suffix):
    folder, whole = scatter(SHOP, suffix)
    parted = wb.read_log(folder, scheduler=cluster.scheduler_address)
    assert_alike(parted, wb.read_log(whole))
    assert parted.collect().to_polars().equals(wb.read_log(whole).to_polars())
    assert (
        wb.align(parted, wb.inductive(parted)).deviations == wb.align(whole, wb.inductive(whole)).deviations
    )


@pytest.mark.parametrize(
    "conditions",
    [
        {"having": "Scrap order", "hide": "Saw"},
        {"coverage": 0.97, "invert": True},
        {"where": "Quantity > 50", "coverage": 0.5},
        {"sequence": ["Ship", "Inspect"]},
        {"since": "2025-04-01", "frame": "trim", "min_duration": "1d"},
    ],
)
def test_filters_on_a_cluster_keep_the_same_events(cluster, scatter, conditions):
    folder, whole = scatter(SHOP)
    ours, expected = (
        wb.filter(wb.read_log(folder, scheduler=cluster.scheduler_address), **conditions),
        wb.filter(whole, **conditions),
    )
    assert_alike(ours, expected)
    assert ours.collect().to_polars().equals(expected.to_polars())
    assert ours.notes[-1] == expected.notes[-1]


def test_what_only_one_case_shows_holds_for_every_partition(cluster, scatter):
    """One case tells that days come first, and that starts are logged, so that 'schedule' rows are set aside."""
    words = "schedule", "complete"
    rows = [(f"c{case}", "a", "01/02/2024 10:00", word) for case in range(2000) for word in words]
    rows += [("odd", "a", "13/02/2024 10:00", "start"), ("odd", "a", "13/02/2024 11:00", "complete")]
    folder, whole = scatter(
        pl.DataFrame(rows, ["case", "activity", "time", "lifecycle:transition"], orient="row"), "csv"
    )
    parted = wb.read_log(folder, scheduler=cluster.scheduler_address)
    assert_alike(parted, wb.read_log(whole))
    assert parted.notes[-1] == wb.read_log(whole).notes[-1]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["bpic2012", "roadtraffic"])
def test_public_logs_with_tied_times_agree_even_if_a_worker_is_killed(data, scatter, name):
    rows = wb.read_log(data / "logs" / f"{name}.xes.gz", lifecycle="keep").to_polars()
    assert rows.select("case", "timestamp").is_duplicated().any()
    folder, whole = scatter(rows, files=12)
    with two_workers() as cluster, Client(cluster, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=120)
        first, second = map(psutil.Process, client.run(os.getpid).values())
        (killing := Timer(0.25, first.kill)).start()
        parted = wb.read_log(folder, scheduler=client, repeated_rows="keep")
        killing.join()
        parted.map(lambda part: None)
        second.kill()
        assert_alike(parted, wb.read_log(whole))


@pytest.mark.parametrize("scheduled", [False, True])
def test_a_fault_is_named_with_its_file_and_line(cluster, scatter, scheduled):
    folder, _ = scatter(SHOP, "csv")
    lines = (folder / "part-03.csv").read_text().splitlines()
    lines[9] = lines[9].replace("2025-", "2O25-")
    (folder / "part-03.csv").write_text("\n".join(lines))
    with pytest.raises(wb.InputError, match=r"part-03\.csv, line 10: '2O25-"):
        wb.summary(wb.read_log(folder, scheduler=cluster.scheduler_address if scheduled else None))


def test_a_large_folder_gets_a_local_cluster_and_says_what_cannot_be_done_there(scatter, monkeypatch):
    monkeypatch.setattr(folders, "MAX_CELLS_IN_MEMORY", 100)
    monkeypatch.setattr(chunks, "CHUNK_CELLS", 1_000)
    folder, whole = scatter(SHOP)
    assert_alike(wb.read_log(folder), wb.read_log(whole))
    with pytest.raises(wb.InputError, match=r"a log on a cluster.*Filter it"):
        wb.timeline(folder)


@pytest.mark.slow
def test_the_command_line_takes_an_address_and_the_server_does_not(
    cluster, scatter, run, serving, tmp_path_factory
):
    folder, whole = scatter(SHOP)
    remote = "--log.scheduler", cluster.scheduler_address
    assert json.loads(run("summary", folder, *remote, "--json").stdout)["events"] == SHOP.height
    run("filter", folder, *remote, "--having", "Rework", "-o", whole, check=True)
    assert wb.summary(whole).cases == 48
    with serving(tmp_path_factory.mktemp("workspace")) as client:
        log = {
            "id": client.post("/api/samples/machine_shop").json()["id"],
            "scheduler": cluster.scheduler_address,
        }
        assert (
            "no option 'log.scheduler'"
            in client.post("/api/analysers/summary", json={"log": log}).json()["detail"]
        )


def test_an_unreachable_scheduler_is_given_up_on_with_a_clear_error(scatter, monkeypatch):
    assert dask_client.CONNECT_SECONDS <= 5
    monkeypatch.setattr(dask_client, "CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(wb.InputError, match=r"No Dask scheduler answers at .* after 0\.2 s"):
            wb.read_log(scatter(SHOP)[0], scheduler=f"tcp://127.0.0.1:{deaf.getsockname()[1]}")


def test_a_log_on_a_cluster_shows_its_size_and_is_saved_whole(cluster, scatter, tmp_path_factory):
    folder, whole = scatter(
        pl.DataFrame({"case": [1, 1, 1, 2, 2], "activity": list("abcab"), "sorting": range(5)})
    )
    parted = wb.read_log(folder, scheduler=cluster.scheduler_address)
    assert seen.facts(parted) == {"Events": "5", "Cases": "2", "Activities": "3"}
    assert repr(parted) == "<PartitionedLog: 5 events in 2 cases>"
    saved = parted.save(tmp_path_factory.mktemp("saved") / "log.parquet")
    assert wb.read_log(saved).to_polars().equals(wb.read_log(whole).to_polars())


def test_a_folder_on_a_cluster_is_no_table(cluster, scatter):
    with pytest.raises(wb.InputError, match="can only be an event log"):
        wb.read_table(scatter(SHOP)[0], scheduler=cluster.scheduler_address)
