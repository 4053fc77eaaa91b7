import runpy
from pathlib import Path

import workbench as wb

FOLDER = Path(__file__).parents[1] / "event_logs"


def test_the_shipped_shop_log_is_what_its_script_writes(tmp_path):
    runpy.run_path(FOLDER / "machine_shop.py")["write"](tmp_path / "shop.csv")
    assert (tmp_path / "shop.csv").read_text() == wb.sample("machine_shop").read_text()


def test_no_machine_in_the_shop_does_two_jobs_at_once():
    events = wb.read_log(wb.sample("machine_shop")).events.sort("start")
    for jobs in events.partition_by("resource"):
        assert (jobs["start"][1:] >= jobs["timestamp"][:-1]).all()
