import time

import pytest

from sample_logs import TEXTBOOK

UNRULY = """
import os, time
import workbench as wb

@wb.analyser
def crash(log: wb.Variants) -> wb.Variants:
    os._exit(1)

@wb.analyser
def hang(log: wb.Variants, *, number: int = 0) -> wb.Variants:
    while True:
        wb.progress("Hanging", 1, 4)
        time.sleep(0.01)

@wb.analyser
def devour(log: wb.Variants) -> wb.Variants:
    eaten = [b"x" * 2**20 * 10 for _ in range(90)]
    time.sleep(60)

class Unheard: ...

@wb.analyser
def odd(log: wb.Variants, *, thing: Unheard | None = None) -> wb.Variants:
    return log
"""


@pytest.fixture
def unruly(serving, write, tmp_path):
    return lambda *options: serving(
        tmp_path / "workspace", "--plugins", write("unruly.py", UNRULY).parent, *options
    )


def start(client, name, body):
    return client.post(f"/api/analysers/{name}", json=body, headers={"prefer": "respond-async"})


def until(client, started, reached=lambda job: job["status"] != "running"):
    for _ in range(600):
        if reached(job := client.get(started.headers["location"]).json()):
            return job
        time.sleep(0.05)
    raise TimeoutError(job)


def test_a_job_ends_with_a_result_or_the_reason(client, upload):
    job = until(client, start(client, "summary", {"log": upload("log.txt", TEXTBOOK)}))
    assert client.get(f"/api/results/{job['result_id']}").json()["events"] == 23
    job = until(client, start(client, "summary", {"log": upload("log.csv", "a,b\n1,2\n")}))
    assert (job["status"], job["cause"], "no case column" in job["detail"]) == ("failed", "input", True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("limit", "failures"),
    [
        (("--job-seconds", "3"), {"hang": "limit of 3 s", "crash": "died"}),
        (("--job-mb", "700"), {"devour": "700 MB"}),  # Apart, lest a slow machine reach the time limit first.
    ],
)
def test_a_plugin_that_crashes_hangs_or_eats_memory_costs_only_its_job(unruly, upload, limit, failures):
    with unruly(*limit) as client:
        body = {"log": upload("log.txt", TEXTBOOK, to=client)}
        started = {said: start(client, name, body) for name, said in failures.items()}
        for said, answer in started.items():
            assert said in until(client, answer)["detail"]
        assert client.post("/api/analysers/summary", json=body).json()["result"]["cases"] == 6
        assert client.get("/openapi.json").status_code == 200


@pytest.mark.slow
def test_a_workers_start_is_no_part_of_a_jobs_time(serving, write, tmp_path):
    source = "import multiprocessing, time\nif multiprocessing.parent_process(): time.sleep(3)"
    folder = write("slow_start.py", source).parent
    with serving(tmp_path / "workspace", "--plugins", folder, "--job-seconds", "2") as client:
        assert client.post("/api/samples/textbook").status_code == 200


@pytest.mark.slow
def test_jobs_report_progress_fill_the_queue_can_be_cancelled_and_say_when_they_were_interrupted(
    unruly, upload
):
    with unruly("--workers", "1", "--max-queue", "2") as client:
        log = upload("log.txt", TEXTBOOK, to=client)
        running, waiting, last, refused = (
            start(client, "hang", {"log": log, "number": number}) for number in range(4)
        )
        assert (refused.status_code, "retry-after" in refused.headers, waiting.json()["queued"]) == (
            429,
            True,
            True,
        )
        assert until(client, running, lambda job: job["task"] == "Hanging")["share"] == 0.25
        assert client.get(f"/?item={log}").status_code == 200  # A page needs no free job.
        assert [client.delete(job.headers["location"]).json()["cause"] for job in (waiting, running)] == [
            "cancelled"
        ] * 2
        until(client, last, lambda job: job["task"] == "Hanging")
        client.process.kill()
    with unruly() as client:
        assert [until(client, job)["cause"] for job in (running, last)] == ["cancelled", "interrupted"]


@pytest.mark.slow
def test_a_full_disk_is_an_error_and_loses_nothing(serving, upload, tmp_path):
    """No file of the server's may grow past 300 kB, which the system reports as it does a full disk."""
    resource = pytest.importorskip("resource")
    with serving(
        tmp_path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))
    ) as client:
        log = upload("log.txt", TEXTBOOK, to=client)
        net = client.post("/api/analysers/alpha", json={"log": log}).json()["id"]
        answers = [
            client.post("/api/files", files={"file": ("big.csv", b"a,b\n" * rows)})
            for rows in (100_000, 900_000)
        ]
        answers.append(client.post("/api/analysers/playout", json={"net": net, "cases": 900_000}))
        assert [(answer.status_code, "disk is full" in answer.text) for answer in answers] == [
            (507, True)
        ] * 3
        stored = [client.post("/api/files", files={"file": ("log.txt", TEXTBOOK)}) for _ in range(30)]
        assert {answer.status_code for answer in stored} == {200, 507}
    with serving(tmp_path) as client:
        acknowledged = {log, *(answer.json()["id"] for answer in stored if answer.is_success)}
        assert {file["id"] for file in client.get("/api/files").json()} == acknowledged
        assert {path.name for path in (tmp_path / "items").iterdir()} == {*acknowledged, net}


@pytest.mark.slow
def test_a_second_server_cannot_take_the_workspace(client, workspace, run):
    done = run("serve", "--port", "0", "--workspace", workspace, timeout=60)
    assert (done.returncode, "Another server uses" in done.stderr) == (2, True)
