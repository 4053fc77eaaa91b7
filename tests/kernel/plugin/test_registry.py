import json
import re
import subprocess
import sys

import pytest

from sample_logs import TEXTBOOK
from workbench.authoring import trial
from workbench.plugin import loading

CLASH = """
import workbench as wb
from workbench_discovery import dfg  # Only borrowed.

@wb.analyser
def alpha(log: wb.Variants) -> wb.Variants:
    return log

@wb.analyser
def serve(log: wb.Variants) -> wb.Variants:
    return log
"""

OWN_POINT = """
from dataclasses import dataclass
import workbench as wb

greeters = wb.Point("greeter")

def polite():
    return "Good day"

greeters.register(polite, "polite", polite)

@dataclass(frozen=True)
class Greeting(wb.Result):
    text: str

@wb.analyser
def say_hello(*, greeter: str) -> Greeting:
    return Greeting(greeters[greeter]())
"""


BROKEN = [
    ("def (", "SyntaxError"),
    ("import absent_library", "needs 'absent_library'. Install"),
    ("raise SystemExit(3)", "exits on import"),
    (
        "from workbench import gone\nWORKBENCH_CONTRACT = 2",
        "written for contract 2, and this Workbench has contract 1",
    ),
    ("print('Hello'); 1 / 0", "ZeroDivisionError"),
    (CLASH, "'alpha' is off: the plugin 'discovery' has that name"),
]


def test_broken_plugins_are_listed_with_the_reason_and_the_rest_work(install_plugin, run):
    for number, (source, _) in enumerate(BROKEN):
        environment = install_plugin(f"broken_{number}", source)
    listing = run("plugins", env=environment).stdout
    for (_, said), about in zip(BROKEN, re.split(r"(?m)^broken_", listing)[1:], strict=True):
        assert said in about
    assert "'serve' is off: the kernel has that name" in listing
    assert "'dfg' is off" not in listing
    assert len(json.loads(run("alpha", TEXTBOOK, "--json", env=environment).stdout)["places"]) == 6


@pytest.mark.parametrize("source", ["import os; os._exit(0)", "import faulthandler; faulthandler._sigsegv()"])
def test_a_plugin_that_ends_the_process_is_found_and_can_be_disabled(install_plugin, run, source):
    environment = install_plugin("fatal", source)
    assert "exits on import" in run("plugins", env=environment).stdout
    checked = run("check-plugin", "fatal", env=environment)
    assert (checked.returncode, "exits on import" in checked.stdout) == (1, True)
    assert "Variants" in run("summary", TEXTBOOK, "--disable", "fatal", env=environment).stdout


def test_a_plugin_can_open_an_extension_point_of_its_own(install_plugin, run):
    environment = install_plugin("greeting", OWN_POINT)
    assert "Good day" in run("say-hello", "--greeter", "polite", env=environment).stdout
    assert "Did you mean 'polite'" in run("say-hello", "--greeter", "polit", env=environment).stderr


def test_a_plugin_that_hangs_on_import_is_found(write, monkeypatch):
    monkeypatch.setattr(trial, "MAX_IMPORT_SECONDS", 1)
    with pytest.raises(loading.OffError, match="took over 1 s"):
        trial.imports_of(
            loading.Candidate("slow", "slow", "slow.py", "1", str(write("slow.py", "while True: pass")))
        )


def test_a_plugin_may_use_our_analysers_while_it_is_imported(run, write):
    folder = write("json.py", f"from workbench import dfg\n{OWN_POINT}").parent
    assert "Good day" in run("--plugins", folder, "say-hello", "--greeter", "polite").stdout


def test_a_plugin_can_be_disabled(run):
    assert "disabled" in run("plugins", "--disable", "discovery").stdout
    assert run("alpha", TEXTBOOK, "--disable", "discovery").returncode == 2
    assert run("summary", TEXTBOOK, "--disable", "discovery").returncode == 0


def test_nothing_is_loaded_from_the_current_directory(install_plugin, serving, tmp_path):
    folder = install_plugin("secrets", "open('ran', 'w')")["PYTHONPATH"]
    for name in ("signal", "pickle", "stowaway"):
        install_plugin(name, "open('ran', 'w')")
    with serving(tmp_path / "workspace", cwd=folder) as client:
        assert client.post("/api/samples/textbook").status_code == 200
    for name in ("secrets", "signal", "pickle"):
        (tmp_path / "site" / f"{name}.py").unlink()
    subprocess.run([sys.executable, "-c", "import workbench; workbench.plugins()"], cwd=folder, check=True)
    assert not (tmp_path / "site" / "ran").exists()
