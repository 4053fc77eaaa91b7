"""Work stops when its client goes away. Until then it is listed, and can be cancelled."""

import time
from contextlib import closing
from http.client import HTTPConnection

import psutil
import pytest

from sample_logs import TEXTBOOK

ENDLESS = """
import os, time
from dataclasses import dataclass
from pathlib import Path
import workbench as wb

def hang():
    Path(__file__).with_name(f"{os.getpid()}.pid").touch()
    time.sleep(600)

@dataclass(frozen=True)
class Slow(wb.Result):
    pass

@wb.analyser
def endless(log: wb.Variants, *, number: int = 0) -> Slow:
    hang()

@wb.analyser
def quick(log: wb.Variants) -> Slow:
    return Slow()

@wb.writer(".slow", "text/plain")
def write_slow(result: Slow) -> bytes:
    hang()

@wb.reader(".slow")
def read_slow(file: wb.File) -> wb.Variants:
    hang()
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugins")
    (folder / "endless.py").write_text(ENDLESS, "utf-8")
    return folder


@pytest.fixture(scope="module")
def client(serving, folder, tmp_path_factory):
    with serving(tmp_path_factory.mktemp("workspace"), "--plugins", folder, "--workers", "1") as client:
        yield client


def eventually(condition):
    for _ in range(600):
        if value := condition():
            return value
        time.sleep(0.05)
    return None


def hanging_worker(folder):
    """Return the process id of the worker that has just begun to hang."""
    (mark,) = eventually(lambda: list(folder.glob("*.pid")))
    mark.unlink()
    return int(mark.stem)


def send(client, method, path, **options):
    """Send a request, and return its connection without waiting for the answer."""
    request = client.build_request(method, path, **options)
    connection = HTTPConnection(request.url.host, request.url.port)
    connection.request(method, request.url.raw_path.decode(), request.read(), dict(request.headers))
    return connection


def running(client):
    return [job for job in client.get("/api/jobs").json() if job["status"] == "running"]


@pytest.mark.parametrize("route", ["analysis", "analysis with wait", "upload", "download"])
@pytest.mark.slow
def test_the_work_stops_when_the_client_goes_away(client, upload, folder, route):
    body = {"log": upload("log.txt", TEXTBOOK)}
    result = client.post("/api/analysers/quick", json=body).json()["id"]
    patient = {"prefer": "respond-async, wait=60"}
    method, path, options = {
        "analysis": ("POST", "/api/analysers/endless", {"json": body}),
        "analysis with wait": ("POST", "/api/analysers/endless", {"json": body, "headers": patient}),
        "upload": ("POST", "/api/files", {"files": {"file": ("log.slow", "a")}}),
        "download": ("GET", f"/api/results/{result}?format=slow", {}),
    }[route]
    with closing(send(client, method, path, **options)):
        worker = hanging_worker(folder)
    assert eventually(lambda: not psutil.pid_exists(worker))
    assert eventually(lambda: running(client) == [])


def test_a_waiting_request_is_listed_can_be_cancelled_and_leaves_the_queue_with_its_client(
    client, upload, folder
):
    log = upload("log.txt", TEXTBOOK)
    with closing(send(client, "POST", "/api/analysers/endless", json={"log": log})) as first:
        hanging_worker(folder)
        with closing(send(client, "POST", "/api/analysers/endless", json={"log": log, "number": 1})):
            assert eventually(lambda: [job["queued"] for job in running(client)] == [True, False])
        assert eventually(lambda: len(running(client)) == 1)
        assert client.delete(f"/api/jobs/{running(client)[0]['id']}").json()["cause"] == "cancelled"
        answer = first.getresponse()
        assert (answer.status, b"It was cancelled." in answer.read()) == (422, True)
    jobs = client.get("/api/jobs").json()
    assert client.post("/api/analysers/summary", json={"log": log}).json()["result"]["cases"] == 6
    assert client.get("/api/jobs").json() == jobs
    assert list(folder.glob("*.pid")) == []
