import signal
import subprocess
import sys
import time
import tracemalloc
from random import Random

import psutil
import pytest

import workbench as wb
from sample_logs import TEXTBOOK


def random_log(random, activities, longest, variants):
    traces = [tuple(random.choices(activities, k=random.randint(0, longest))) for _ in range(variants)]
    return wb.Variants.from_counts({trace: random.randint(1, 9) for trace in [*traces, (activities[0],)]})


def hard_log():
    return random_log(Random(0), [f"a{number}" for number in range(80)], 40, 600)


@pytest.mark.parametrize("miner", ["alpha_plus", "heuristics", "ilp"])
def test_names_that_pm4py_reserves_are_activities_like_any_other(miner):
    trace = ("artificial_end", "▶", "■", "hid_1", "source0", "artificial_start")
    log = wb.Variants.from_counts({trace: 5})
    net = getattr(wb, miner)(log)
    assert sorted(filter(None, (transition.label for transition in net.transitions))) == sorted(trace)
    assert wb.align(log, net).deviations == 0


def test_every_case_fits_the_ilp_miners_net():
    random = Random(0)
    for log in ["[<a,b,a,a>]", "[<>, <c,b,b,c,c>]", *(random_log(random, "abcd", 6, 3) for _ in range(8))]:
        assert wb.align(log, wb.ilp(log)).deviations == 0


@pytest.mark.parametrize("miner", ["alpha_plus", "heuristics"])
def test_any_small_log_gives_a_net_of_its_activities(miner):
    random = Random(0)
    for _ in range(150):
        log = random_log(random, random.choice(["a", "ab", "abcde"]), 6, 3)
        labels = {transition.label for transition in getattr(wb, miner)(log).transitions} - {None}
        assert set() < labels <= set(log.activities)


def test_the_miners_thresholds_leave_out_what_is_rare():
    log = "[<a,b,d>^20, <a,c,d>^2]"
    for miner, strict in ((wb.heuristics, {"dependency": 0.8}), (wb.ilp, {"noise": 0.8})):
        assert wb.align(log, miner(log)).deviations == 0
        assert wb.align(log, miner(log, **strict)).deviations > 0
        assert wb.align("[<a,b,d>]", miner(log, **strict)).deviations == 0


def test_ilp_counts_the_prefixes_of_a_long_case_in_little_memory():
    log = wb.Variants.from_counts({("a", "b") * 10_500: 1})
    tracemalloc.start()
    try:
        with pytest.raises(wb.InputError, match="20,000 distinct prefixes"):
            wb.ilp(log)
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()


def test_heuristics_refuses_a_column_of_ids_at_once():
    with pytest.raises(wb.InputError, match="5,000 activities; the limit for heuristics is 1,000"):
        wb.heuristics(wb.Variants.from_counts({(f"a{number}",): 1 for number in range(5_000)}))


@pytest.mark.parametrize("miner", ["heuristics", "ilp"])
def test_a_miner_gives_up_at_its_time_limit(miner, monkeypatch):
    call, deadlines = wb.child_process.call, []

    def call_when_the_time_is_up(*arguments, deadline, **options):
        deadlines.append(deadline)
        return call(*arguments, deadline=time.monotonic(), **options)

    monkeypatch.setattr("workbench_pm4py.miners.monotonic", lambda: 1_000)
    monkeypatch.setattr(wb.child_process, "call", call_when_the_time_is_up)
    with pytest.raises(wb.InputError, match=r"limit of 0\.3 s.*time_limit"):
        getattr(wb, miner)(hard_log(), time_limit=0.3)
    assert deadlines == [1_000.3]


def test_a_miner_gives_up_at_its_limit_of_memory_and_the_next_call_works(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("workbench_pm4py.miners.MAX_BYTES", 2**20)
        with pytest.raises(wb.InputError, match="GB"):
            wb.ilp(hard_log())
    assert wb.align(TEXTBOOK, wb.ilp(TEXTBOOK)).deviations == 0


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="A test cannot send Ctrl-C to one process there")
def test_ctrl_c_ends_the_miner_and_its_process(write):
    script = "import signal, sys, workbench as wb; signal.signal(signal.SIGINT, signal.default_int_handler)"
    script += "; wb.ilp('[<a>]'); log = wb.variants(sys.argv[1]); print(flush=True); wb.ilp(log)"
    log = write("hard.txt", "[" + ", ".join(f"<{','.join(trace)}>" for trace, _ in hard_log().items()) + "]")
    command = [sys.executable, "-c", script, log]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        process.stdout.readline()
        (miner,) = psutil.Process(process.pid).children()
        idle = miner.cpu_times().user
        while miner.cpu_times().user < idle + 0.1:  # Until it is at work on the hard log.
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in process.communicate(timeout=60)[1]
    assert not miner.is_running()


@pytest.mark.parametrize("miner", ["heuristics", pytest.param("ilp", marks=pytest.mark.slow)])
def test_an_open_case_does_not_teach_a_miner_that_cases_may_end_there(miner):
    net = getattr(wb, miner)(wb.read_log("[<a,b,c>^5, <a,b>^5]", ends="c"))
    assert (wb.align("[<a,b,c>]", net).deviations, wb.align("[<a,b>]", net).deviations) == (0, 1)
    assert any("5 finished case(s)" in note for note in net.notes)
