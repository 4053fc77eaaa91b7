"""What differs on Windows and on older systems, as far as any system can imitate it."""

import json
import os
import shlex
import sqlite3
import subprocess
import sys

import pytest

from sample_logs import TEXTBOOK
from workbench.server import reproduce
from workbench.server.workspace import catalogue

MODULE = [sys.executable, "-m", "workbench"]


def test_redirected_output_and_errors_are_utf_8_whatever_the_code_page(run, write):
    log = write("log.csv", "case,activity\n1,검사\n1,Prüfen\n")
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert "검사 → Prüfen" in run("variants", log, env=environment).stdout
    assert "'검사'" in run("filter", log, "--having", "검", env=environment).stderr


def test_an_input_is_not_saved_over_where_the_shell_leaves_the_tilde(run, write, tmp_path):
    log = write("log.csv", "case,activity\n1,a\n")
    environment = os.environ | {"HOME": str(tmp_path), "USERPROFILE": str(tmp_path)}
    assert "is the input" in run("variants", "~/log.csv", "-o", "~/log.csv", env=environment).stderr
    assert log.read_bytes() == b"case,activity\n1,a\n"


def test_scripts_and_styles_have_their_types_whatever_the_system_says(serving, tmp_path):
    registry = (
        "import mimetypes\nfor suffix in '.js', '.css', '.svg': mimetypes.add_type('text/plain', suffix)"
    )
    command = [sys.executable, "-c", f"{registry}\nfrom workbench.cli import main; main()"]
    with serving(tmp_path, command=command) as client:
        answers = [client.get(f"/static/{name}") for name in ("page.js", "page.css", "icon.svg")]
    types = [answer.headers["content-type"].partition(";")[0] for answer in answers]
    assert types == ["text/javascript", "text/css", "image/svg+xml"]


def test_python_m_workbench_runs_and_serves_and_loads_nothing_from_the_current_directory(
    serving, install_plugin, tmp_path
):
    for name in ("polars", "typing", "json", "signal", "stowaway"):
        folder = install_plugin(name, "open('ran', 'w')")["PYTHONPATH"]
    printed = subprocess.check_output([*MODULE, "summary", TEXTBOOK, "--json"], cwd=folder)
    assert json.loads(printed)["cases"] == 6
    with serving(tmp_path / "workspace", command=MODULE, cwd=folder) as client:
        log = client.post("/api/samples/textbook").json()["id"]
        assert client.post("/api/analysers/summary", json={"log": log}).json()["result"]["cases"] == 6
    assert not (tmp_path / "site" / "ran").exists()


def test_another_package_that_is_run_with_m_keeps_the_current_directory(write, tmp_path):
    (tmp_path / "tool").mkdir()
    write("tool/__init__.py", "import workbench, neighbour")
    write("tool/__main__.py", "")
    write("neighbour.py", "print('found')")
    printed = subprocess.check_output([sys.executable, "-m", "tool", "workbench"], cwd=tmp_path)
    assert printed.strip() == b"found"


def add(store, **more):
    with store.drafting() as draft:
        draft.write_bytes(b"12345")
        return store.add(draft, "result", "name", "source", **more)


@pytest.mark.parametrize(("limit", "value"), [("MAX_CACHED_RESULTS", 2), ("MAX_CACHED_BYTES", 9)])
def test_the_workspace_trims_and_deletes_with_the_sql_of_an_old_sqlite(tmp_path, monkeypatch, limit, value):
    statements, connect = [], sqlite3.connect

    def traced(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_trace_callback(statements.append)
        return connection

    monkeypatch.setattr(sqlite3, "connect", traced)
    monkeypatch.setattr(catalogue, limit, value)
    store = catalogue.Workspace(tmp_path)
    kept, *cached = [add(store, kept=number == 0) for number in range(5)]
    store.delete(cached[-1])
    assert {path.name for path in store.item_folder.iterdir()} == {kept.id, cached[-2].id}
    assert not {"RETURNING", "OVER", "CONFLICT"} & set(" ".join(statements).split())


def test_a_file_that_windows_holds_open_is_unlisted_at_once_and_deleted_at_the_next_start(serving, tmp_path):
    script = """
import pathlib, sys
from unittest.mock import patch
from workbench.server.workspace.catalogue import Workspace

store = Workspace(pathlib.Path(sys.argv[1]))
with store.drafting() as draft:
    draft.write_bytes(b"[<a>]")
    entry = store.add(draft, "file", "log.txt", "log.txt")
with patch.object(pathlib.Path, "unlink", side_effect=PermissionError):
    store.delete(entry)
assert store.items("file") == [] and draft.exists()
"""
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)
    with serving(tmp_path):
        assert list((tmp_path / "items").iterdir()) == []


def test_a_command_is_quoted_as_sh_powershell_and_cmd_all_read_it():
    log = {"file": "Jo's orders & more.csv", "options": {"start": ""}}
    call = {"analyser": "filter", "data": {"log": log}, "options": {"having": ["a,b", "검사"]}}
    assert reproduce.command(call) == (
        'workbench filter "Jo\'s orders & more.csv" --having "a,b" --having 검사 --log.start='
    )


@pytest.mark.parametrize("name", ["$HOME", "`date`", 'say "a"', "a\\", "it's!", "a\nb"])
def test_a_name_that_sh_would_expand_stays_text_in_a_command(name):
    log = {"file": "log.csv", "options": {}}
    command = reproduce.command({"analyser": "filter", "data": {"log": log}, "options": {"having": name}})
    assert command.endswith(f" {shlex.quote(name)}")
