import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/logs.md",
        "docs/discovery.md",
        "docs/conformance.md",
        "docs/exploring.md",
        "docs/planning.md",
        "docs/programs.md",
        "docs/anomalies.md",
        "docs/learning.md",
        "docs/pm4py.md",
        "docs/plugins.md",
    ],
)
def test_a_pages_python_runs_with_its_own_assertions(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert blocks(page, "python")
    exec("\n".join(blocks(page, "python")), {"__name__": __name__})


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/conformance.md",
        "docs/exploring.md",
        "docs/planning.md",
        "docs/programs.md",
        "docs/anomalies.md",
        "docs/learning.md",
        "docs/plugins.md",
    ],
)
def test_a_pages_commands_run(page, run, tmp_path):
    for folder in ("event_logs", "examples"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    commands = re.findall("^workbench (.*)", "".join(blocks(page, "sh")), re.MULTILINE)
    assert commands
    for command in commands:
        assert run(*shlex.split(command, comments=True), cwd=tmp_path).returncode == 0
