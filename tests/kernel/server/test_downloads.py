import json
import time
from contextlib import ExitStack, closing

import psutil
import pytest

from sample_logs import TEXTBOOK

SIZE = 40 * 2**20
LARGE = f"""
from dataclasses import dataclass
import workbench as wb

@dataclass(frozen=True)
class Large(wb.Result):
    def content(self):
        return {{"text": "x" * {SIZE}}}

@wb.analyser
def large(log: wb.Variants) -> Large:
    return Large()

@wb.writer(".large", "text/plain")
def write_large(result: Large) -> bytes:
    return b"x" * {SIZE}
"""


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return tmp_path_factory.mktemp("workspace")


@pytest.fixture(scope="module")
def client(serving, workspace, tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugins")
    (folder / "large.py").write_text(LARGE, "utf-8")
    with serving(workspace, "--plugins", folder) as client:
        yield client


@pytest.mark.parametrize("route", ["answer", "json", "large"])
@pytest.mark.slow
def test_slow_clients_of_a_large_result_hold_little_memory_and_get_it_whole(client, upload, workspace, route):
    body = {"log": upload("log.txt", TEXTBOOK)}
    id = client.post("/api/analysers/large", json=body, headers={"prefer": "return=minimal"}).json()["id"]
    request = client.build_request("GET", f"/api/results/{id}?format={route}")
    if route == "answer":
        request = client.build_request("POST", "/api/analysers/large", json=body)
    server = psutil.Process(client.process.pid)
    before = server.memory_info().rss
    with ExitStack() as opened:
        answers = [opened.enter_context(closing(client.send(request, stream=True))) for _ in range(5)]
        assert server.memory_info().rss - before < 2 * SIZE
        content = answers[0].read()
    if route != "large":
        result = json.loads(content)
        content = result.get("result", result)["text"].encode()
    assert (len(content), content.strip(b"x")) == (SIZE, b"")
    for _ in range(200):
        if not (left := list((workspace / "scratch").iterdir())):
            break
        time.sleep(0.05)
    assert left == []
