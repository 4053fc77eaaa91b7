"""Crowds, kills and odd requests. With WORKBENCH_THOROUGH=1 each runs at full length."""

import os
import random
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from pathlib import Path

import httpx
import pytest

import workbench as wb
from sample_programs import MASKS

THOROUGH = bool(os.environ.get("WORKBENCH_THOROUGH"))

pytestmark = pytest.mark.slow


def work(address, seed, rounds, acknowledged):
    """In each round upload a log that no other client has, and see that three answers are about one's own."""
    chance = random.Random(seed)
    with httpx.Client(base_url=address, timeout=600, trust_env=False) as client:
        for _ in rounds:
            name, cases = f"a{seed}x{chance.random()}", chance.randint(1, 3000)
            content = "case,activity\n" + "".join(f"{case},{name}\n" for case in range(cases))
            log = client.post("/api/files", files={"file": ("log.csv", content)}).raise_for_status().json()
            acknowledged[f"/api/files/{log['id']}"] = content
            for analyser in chance.sample(["dfg", "variants", "footprint", "alpha"], k=3):
                prefer = {"prefer": chance.choice(["", "respond-async"])}
                response = client.post(f"/api/analysers/{analyser}", json={"log": log["id"]}, headers=prefer)
                answer = response.raise_for_status().json()
                if "status" in answer:
                    acknowledged[f"/api/jobs/{answer['id']}"] = '"status"'
                while answer.get("status") == "running":
                    time.sleep(0.02)
                    answer = client.get(f"/api/jobs/{answer['id']}").raise_for_status().json()
                acknowledged[path := f"/api/results/{answer.get('result_id', answer['id'])}"] = name
                assert name in client.get(path).raise_for_status().text


def test_twenty_clients_get_no_error_and_only_their_own_results(serving, tmp_path):
    acknowledged, rounds = {}, 40 if THOROUGH else 2
    with serving(tmp_path) as client, ThreadPoolExecutor(20) as crowd:
        list(crowd.map(lambda seed: work(client.base_url, seed, range(rounds), acknowledged), range(20)))
    kinds = Counter(path.split("/")[2] for path in acknowledged)
    assert (kinds["files"], kinds["results"]) == (20 * rounds, 60 * rounds)


def test_nothing_acknowledged_is_lost_to_a_kill(serving, tmp_path):
    chance, acknowledged, checked = random.Random(0), {}, 0

    def until_killed(address, seed):
        with suppress(httpx.TransportError):
            work(address, seed, count(), acknowledged)

    def check(client, since):
        for path, text in list(acknowledged.items())[since:]:
            answer = client.get(path).raise_for_status().text
            assert text in answer
            assert '"running"' not in answer

    for round in range(50 if THOROUGH else 3):
        with serving(tmp_path) as client, ThreadPoolExecutor(4) as crowd:
            client.post("/api/files", files={"file": ("warm.txt", "[<a>]")})
            check(client, checked)
            checked = len(acknowledged)
            busy = [crowd.submit(until_killed, client.base_url, 4 * round + user) for user in range(4)]
            enough = checked + chance.randint(10, 40)
            while len(acknowledged) < enough and not any(user.done() for user in busy):
                time.sleep(0.005)
            client.process.kill()
            for user in busy:
                user.result()
            assert len(acknowledged) >= enough
    with serving(tmp_path) as client:
        recent = {f"/api/jobs/{job['id']}" for job in client.get("/api/jobs").json()}
        acknowledged = {
            path: text for path, text in acknowledged.items() if "/jobs/" not in path or path in recent
        }
        check(client, 0)
        listed = {item["id"] for kind in ("files", "results") for item in client.get(f"/api/{kind}").json()}
        assert {path.name for path in (tmp_path / "items").iterdir()} == listed


HOOKS = '''
import schemathesis

IDS = %r

@schemathesis.hook
def before_call(context, case, **_):
    """Made-up ids would never get past the door."""
    if isinstance(case.body, dict):
        for name in case.body.keys() & IDS.keys():
            given = case.body[name]
            case.body[name] = {**given, "id": IDS[name]} if isinstance(given, dict) else IDS[name]
'''


@pytest.mark.filterwarnings("ignore")
def test_schemathesis_finds_no_server_error(serving, upload, write, tmp_path):
    with serving(tmp_path / "workspace", "--job-seconds", "5") as client:
        shop = upload(
            "shop.csv",
            "".join(wb.sample("machine_shop").read_text("utf-8").splitlines(True)[:400]),
            to=client,
        )
        ids = dict.fromkeys(["log", "table", "data"], shop) | {
            "program": upload("masks.lp", MASKS.read_bytes(), to=client),
            "net": client.post("/api/analysers/inductive", json={"log": shop}).json()["id"],
            "plan": client.post("/api/analysers/plan_template", json={}).json()["id"],
        }
        options = f"""--checks not_a_server_error --phases fuzzing --seed 1 --no-shrink --request-timeout 60
            --max-examples {60 if THOROUGH else 3} --generation-database none --suppress-health-check all"""
        command = [Path(sys.executable).with_name("schemathesis"), "run", f"{client.base_url}/openapi.json"]
        variables = {"SCHEMATHESIS_HOOKS": str(write("hooks.py", HOOKS % ids)), "NO_PROXY": "127.0.0.1"}
        done = subprocess.run([*command, *options.split()], env=os.environ | variables, cwd=tmp_path)
    assert done.returncode == 0
