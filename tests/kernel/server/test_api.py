import json
import re
import shlex
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import workbench as wb
from sample_logs import LOG_ANALYSERS, TEXTBOOK
from sample_programs import MASKS
from workbench.plugin.analyser import analysers


def figures(result):
    return result | {"notes": [], "provenance": None}


@pytest.mark.parametrize("name", LOG_ANALYSERS)
def test_a_route_answers_what_python_gives_in_every_format(client, name):
    log = client.post("/api/samples/machine_shop").json()["id"]
    answer = client.post(f"/api/analysers/{name}", json={"log": log}).json()
    result = getattr(wb, name)(wb.sample("machine_shop"))
    assert (answer["result"], answer["formats"]) == (result.to_dict(), result.formats())
    assert client.get(f"/api/results/{answer['id']}").json() == answer["result"]
    for format in answer["formats"]:
        download = client.get(f"/api/results/{answer['id']}", params={"format": format}).raise_for_status()
        assert "sandbox" in download.headers["content-security-policy"]


def test_a_results_blocks_are_those_of_python(client, upload):
    id = client.post("/api/analysers/variants", json={"log": upload("log.txt", TEXTBOOK)}).json()["id"]
    blocks = client.get(f"/api/results/{id}/blocks").json()
    assert blocks == wb.variants(TEXTBOOK).blocks_json()
    assert "table" in {block["type"] for block in blocks}
    assert client.get(f"/api/results/{upload('log.txt', TEXTBOOK)}/blocks").status_code == 404


def test_an_item_is_answered_with_its_five_public_fields(client):
    uploaded = client.post("/api/files", files={"file": ("log.txt", TEXTBOOK)}).json()
    renamed = client.patch(f"/api/files/{uploaded['id']}", json={"name": "New"}).json()
    for item in (uploaded, renamed, client.get("/api/files").json()[0]):
        assert list(item) == ["id", "kind", "name", "bytes", "created"]


@pytest.mark.parametrize(
    ("analyser", "option"),
    [("dfg", "paths"), ("dfg", "by"), ("dfg", "holidays"), ("filter", "having"), ("filter", "invert")],
)
def test_http_accepts_and_refuses_the_options_that_python_does_in_the_same_words(
    client, upload, analyser, option
):
    log = upload("log.txt", TEXTBOOK)
    for value in (None, True, 1, 2, 0.5, "0.5", "yes", "a", "count", "2025-03-05", [], ["a"], [1], {"a": 1}):
        answer = client.post(f"/api/analysers/{analyser}", json={"log": log, option: value})
        try:
            expected = 200, figures(getattr(wb, analyser)(TEXTBOOK, **{option: value}).to_dict())
        except wb.InputError as error:
            expected = 422, str(error)
        said = figures(answer.json()["result"]) if answer.is_success else answer.json()["detail"]
        assert (answer.status_code, said) == expected


@pytest.mark.parametrize(
    ("options", "status"), [({"bad_rows": None}, 200), ({"bad_rows": "x"}, 422), ({"case": 1}, 422)]
)
def test_a_readers_options_are_judged_as_in_python(client, upload, options, status):
    log = {"id": upload("log.csv", "case,activity\n1,a\n"), **options}
    assert client.post("/api/analysers/summary", json={"log": log}).status_code == status


def test_a_result_is_data_for_another_analyser(client, upload):
    variants = client.post("/api/analysers/variants", json={"log": upload("log.txt", TEXTBOOK)}).json()["id"]
    assert len(client.post("/api/analysers/alpha", json={"log": variants}).json()["result"]["places"]) == 6


def test_an_uploaded_net_can_be_drawn(client, upload, tmp_path):
    net = upload("net.pnml", wb.alpha(TEXTBOOK).save(tmp_path / "net.pnml").read_bytes())
    drawn = client.post("/api/analysers/draw-net", json={"net": net}).json()["id"]
    assert client.get(f"/api/results/{drawn}", params={"format": "svg"}).text.count("<ellipse") == 7


def test_an_ambiguous_file_is_kept_and_the_refusal_names_the_option(client, upload):
    log = upload("log.csv", "case,activity,time\n1,a,01/02/2024\n")
    refusal = client.post("/api/analysers/summary", json={"log": log})
    assert (refusal.status_code, refusal.json()["options"]) == (422, ["log.day_first"])
    assert refusal.json()["detail"].startswith("log.csv: column 'time'")
    answer = client.post("/api/analysers/summary", json={"log": {"id": log, "day_first": True}})
    assert answer.json()["result"]["first"].startswith("2024-02-01")


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ({}, "'log' is required"),
        ({"log": str(wb.sample("textbook"))}, "must be the id"),
        ({"log": {"id": "../workspace.sqlite"}}, "must be the id"),
        ({"log": TEXTBOOK}, "must be the id"),
        ({"log": "\ud800"}, "'log.id' cannot be"),
        ({"log": {"id": "x", "path": "x"}}, "no option 'log.path'"),
        ({"log": "x", "paths": 2}, "'paths' cannot be 2"),
        ("text", "must be a JSON object"),
    ],
)
def test_a_bad_request_is_422_and_no_path_is_ever_read(client, body, said):
    refusal = client.post(
        "/api/analysers/dfg", content=json.dumps(body), headers={"content-type": "application/json"}
    )
    assert refusal.status_code == 422
    assert said in refusal.json()["detail"]


@pytest.mark.parametrize(
    ("content", "status", "said"),
    [
        (b"", 422, "is empty"),
        (b"<log><trace>", 422, "bad.xes is cut off"),
        (bytes(2**21), 413, "limit of 1 MB"),
    ],
    ids=["empty", "cut off", "too large"],
)
def test_a_refused_upload_leaves_nothing_behind(client, workspace, content, status, said):
    before = client.get("/api/files").json(), set((workspace / "items").iterdir())
    refusal = client.post("/api/files", files={"file": ("bad.xes", content)})
    assert refusal.status_code == status
    assert said in refusal.json()["detail"]
    assert (client.get("/api/files").json(), set((workspace / "items").iterdir())) == before


def test_an_upload_that_does_not_announce_its_size_is_stopped_too(client):
    opening = b'--b\r\ncontent-disposition: form-data; name="file"; filename="a.csv"\r\n\r\n'
    headers = {"content-type": "multipart/form-data; boundary=b"}
    assert (
        client.post("/api/files", content=iter([opening, bytes(2**21)]), headers=headers).status_code == 413
    )


def test_a_files_name_is_never_a_path(client, upload, workspace):
    upload("../../escape.txt", TEXTBOOK)
    assert client.get("/api/files").json()[0]["name"] == "escape.txt"
    assert not list(workspace.parent.rglob("escape.txt"))


def test_openapi_describes_each_analyser_from_its_signature(client):
    api = client.get("/openapi.json").json()
    listed = [analyser["name"] for analyser in client.get("/api/analysers").json()]
    assert listed == list(analysers.installed)
    assert all(f"/api/analysers/{name}" in api["paths"] for name in listed)
    paths = api["components"]["schemas"]["dfg"]["properties"]["paths"]
    assert paths["anyOf"][0] == {"type": "number", "minimum": 0, "maximum": 1}
    assert paths["description"].startswith("The share of the paths")


def test_a_workspace_of_format_1_opens_whole(serving, tmp_path):
    """The stored folder is never to be written anew: it stands for what users have."""
    shutil.copytree(Path(__file__).with_name("workspace-1"), tmp_path / "workspace")
    with serving(tmp_path / "workspace") as client:
        (log,) = client.get("/api/files").json()
        assert client.post("/api/analysers/summary", json={"log": log["id"]}).json()["result"]["events"] == 5
        results = {
            result["name"]: f"/api/results/{result['id']}" for result in client.get("/api/results").json()
        }
        assert client.get(results["summary"]).json()["last"] == "2024-03-05T10:00:00+00:00"
        assert client.get(results["variants"]).json()["variants"][0]["activities"] == ["a", "b", "c"]
        assert client.get(results["footprint"]).json()["matrix"][0] == ["#", "->", "->"]
        assert len(client.get(results["dfg"]).json()["edges"]) == 3
        assert "<pnml" in client.get(results["alpha"], params={"format": "pnml"}).text
        assert all("<svg" in client.get(path, params={"format": "svg"}).text for path in results.values())


def test_a_workspace_of_format_2_opens_whole(serving, tmp_path):
    shutil.copytree(Path(__file__).with_name("workspace-2"), tmp_path / "workspace")
    with serving(tmp_path / "workspace") as client:
        (log,), (job,) = (client.get(f"/api/{kind}").json() for kind in ("files", "jobs"))
        summary = client.post("/api/analysers/summary", json={"log": log["id"]}).json()["result"]
        assert (log["name"], summary["first"][:10]) == ("Spring", "2024-02-01")
        assert (
            client.get(f"/api/results/{job['result_id']}/view").json()["command"]
            == "workbench dfg log.csv --log.day-first"
        )


def test_a_workspace_from_a_newer_version_is_left_alone(run, tmp_path):
    with closing(sqlite3.connect(tmp_path / "workspace.sqlite")) as catalogue:
        catalogue.execute("PRAGMA user_version = 99")
    done = run("serve", "--port", "0", "--workspace", tmp_path, timeout=60)
    assert done.returncode == 2
    assert "format 99, from a newer Workbench" in done.stderr


@pytest.mark.parametrize(
    "analyser", ["solve", "sensitivity", "tableau", "graphical", "compare_solvers", "show_program"]
)
def test_an_uploaded_program_is_analysed_and_stored_in_every_format(client, upload, analyser):
    id = upload("masks.lp", MASKS.read_bytes())
    offered = client.get(f"/api/files/{id}/analysers").json()
    assert analyser in offered
    assert "summary" not in offered
    answer = client.post(f"/api/analysers/{analyser}", json={"program": id}).raise_for_status().json()
    assert answer["result"].get("objective", 180) == 180
    assert client.get(f"/api/results/{answer['id']}").json() == answer["result"]
    for format in answer["formats"]:
        assert (
            client.get(f"/api/results/{answer['id']}", params={"format": format}).raise_for_status().content
        )


@pytest.mark.parametrize(
    "analyser",
    [
        "dfg",
        "bottlenecks",
        "durations",
        "timeline",
        "in_progress",
        "dotted_chart",
        "resources",
        "handovers",
        "report",
    ],
)
@pytest.mark.slow
def test_a_filtered_workbook_feeds_any_analyser_whose_result_is_stored_whole(
    client, upload, analyser, tmp_path
):
    log = wb.filter(wb.sample("machine_shop"), until="2025-03-12")
    request = {
        "log": {"id": upload("shop.xlsx", log.save(tmp_path / "a.xlsx").read_bytes()), "sheet": "Events"}
    }
    part = client.post("/api/analysers/filter", json=request | {"having": "Mill"}).raise_for_status().json()
    options = {"by": "mean", "holidays": ["2025-03-05"]} if analyser == "dfg" else {}
    answer = (
        client.post(f"/api/analysers/{analyser}", json={"log": part["id"], **options})
        .raise_for_status()
        .json()
    )
    expected = getattr(wb, analyser)(wb.filter(log, having="Mill"), **options)
    assert figures(answer["result"]) == figures(expected.to_dict())
    for format in answer["formats"]:
        assert (
            client.get(f"/api/results/{answer['id']}", params={"format": format}).raise_for_status().content
        )


@pytest.mark.parametrize(
    "analyser", ["align", "replay", "precision", "compare_footprints", "soundness", "playout"]
)
@pytest.mark.slow
def test_a_discovered_model_is_checked_by_its_id(client, upload, analyser):
    noisy = "[<a,b,d>, <a,x,e,d>]"
    model = client.post("/api/analysers/discover", json={"log": upload("a.txt", TEXTBOOK.encode())}).json()
    assert {"bpmn", "pnml", "svg"} <= set(model["formats"])
    logs = {} if analyser in ("soundness", "playout") else {"log": upload("b.txt", noisy.encode())}
    answer = (
        client.post(f"/api/analysers/{analyser}", json={"net": model["id"], **logs}).raise_for_status().json()
    )
    assert figures(answer["result"]) == figures(
        getattr(wb, analyser)(*[noisy] * len(logs), wb.discover(TEXTBOOK)).to_dict()
    )
    for result in (model, answer):
        for format in result["formats"]:
            assert (
                client.get(f"/api/results/{result['id']}", params={"format": format})
                .raise_for_status()
                .content
            )


def test_a_plan_is_mined_downloaded_uploaded_and_solved(client, upload):
    log = upload("shop.csv", wb.sample("machine_shop").read_bytes())
    prices = upload("prices.csv", MASKS.with_name("machine_shop_prices.csv").read_bytes())
    request = {"log": log, "prices": prices, "product": "Product", "quantity": "Quantity", "growth": 2}
    mined = client.post("/api/analysers/plan_from_log", json=request).raise_for_status().json()
    workbook = upload("plan.xlsx", client.get(f"/api/results/{mined['id']}?format=xlsx").content)
    direct, edited = (
        client.post("/api/analysers/plan", json={"plan": id}).json() for id in (mined["id"], workbook)
    )
    assert direct["result"]["profit"] == pytest.approx(edited["result"]["profit"])
    scenarios = client.post("/api/analysers/what_if", json={"plan": workbook, "change": "price +10%"}).json()
    assert scenarios["result"]["scenarios"][1]["gain"] > 0
    for answer in (mined, direct, scenarios):
        for format in answer["formats"]:
            assert (
                client.get(f"/api/results/{answer['id']}", params={"format": format})
                .raise_for_status()
                .content
            )


def test_a_repeated_request_is_answered_from_the_cache_and_another_is_not(client, upload):
    log = upload("log.txt", TEXTBOOK)
    first, same, other = (
        client.post("/api/analysers/inductive", json={"log": log, **options}).json()["id"]
        for options in ({}, {"noise": 0.2}, {"noise": 0.3})
    )
    assert first == same != other


def test_a_result_that_is_only_cached_is_listed_once_it_is_kept(client, upload):
    def listed():
        return [item["id"] for item in client.get("/api/results").json()]

    result = client.post("/api/analysers/dfg?keep=false", json={"log": upload("log.txt", TEXTBOOK)}).json()[
        "id"
    ]
    assert result not in listed()
    client.patch(f"/api/results/{result}", json={})
    assert result in listed()


def test_a_renamed_file_keeps_its_format_and_a_deleted_one_leaves_only_kept_results(
    client, upload, workspace
):
    log = upload("log.csv", "case,activity\n1,a\n")
    assert client.patch(f"/api/files/{log}", json={"name": "Spring.xes"}).json()["name"] == "Spring.xes"
    kept, cached = (
        client.post(f"/api/analysers/{route}", json={"log": log}).json()["id"]
        for route in ("summary", "dfg?keep=false")
    )
    client.get(f"/api/results/{cached}/view").raise_for_status()
    assert client.delete(f"/api/files/{log}").status_code == 204
    assert [
        client.get(f"/api/{path}").status_code
        for path in (f"files/{log}", f"results/{cached}", f"results/{kept}")
    ] == [404, 404, 200]
    assert not [path for id in (log, cached) for path in workspace.rglob(f"{id}*")]


def test_a_name_stays_text_in_a_header(client, upload):
    result = client.post("/api/analysers/dfg", json={"log": upload("log.txt", TEXTBOOK)}).json()["id"]
    client.patch(f"/api/results/{result}", json={"name": 'a"\r\nSet-Cookie: ü/../x'})
    headers = client.get(f"/api/results/{result}?format=svg").headers
    assert "set-cookie" not in headers
    assert re.fullmatch(
        r"""inline; filename="[\w .-]+"; filename\*=UTF-8''[\w%.-]+""", headers["content-disposition"]
    )


def test_a_step_cannot_name_a_path(client, upload):
    step = {
        "analyser": "plan_from_log",
        "options": {"prices": str(MASKS.with_name("machine_shop_prices.csv"))},
    }
    refusal = client.post(
        "/api/analysers/plan", json={"plan": {"id": upload("log.txt", TEXTBOOK), "through": [step]}}
    )
    assert (refusal.status_code, "needs no other data" in refusal.json()["detail"]) == (422, True)


@pytest.mark.slow
def test_the_lines_that_a_view_shows_reproduce_its_result(client, upload, run, tmp_path, monkeypatch):
    name = "-my shop's.csv"
    (tmp_path / name).write_bytes(wb.sample("machine_shop").read_bytes())
    steps = [
        {"analyser": "filter", "options": options}
        for options in ({"having": ["Mill"], "invert": True}, {"hide": ["Pack"]})
    ]
    log = {"id": upload(name, (tmp_path / name).read_bytes()), "start": "", "through": steps}
    net = client.post("/api/analysers/inductive", json={"log": log, "noise": 0.4}).json()["id"]
    answer = client.post("/api/analysers/align", json={"log": log, "net": net}).json()
    view, names = client.get(f"/api/results/{answer['id']}/view").json(), {}
    monkeypatch.chdir(tmp_path)
    exec(view["python"], names)
    *steps, last = (shlex.split(line)[1:] for line in view["command"].splitlines())
    assert all(run(*step).returncode == 0 for step in steps)
    assert (
        figures(names["result"].to_dict())
        == figures(answer["result"])
        == figures(json.loads(run(*last, "--json").stdout))
    )
