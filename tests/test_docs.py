import re
import shlex
from pathlib import Path

import pytest

from workbench.cli import main

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def pages_with(language, but=()):
    pages = ("README.md", *(f"docs/{path.name}" for path in sorted((ROOT / "docs").glob("*.md"))))
    return [page for page in pages if blocks(page, language) and Path(page).stem not in but]


@pytest.mark.parametrize(
    "page", pages_with("python", but=["large", "server"])
)  # Those need a cluster or a server.
def test_a_pages_python_runs_with_its_own_assertions(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert blocks(page, "python")
    exec("\n".join(blocks(page, "python")), {"__name__": __name__})


@pytest.mark.parametrize("page", pages_with("sh", but=["deploy", "large", "server"]))
def test_a_pages_commands_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("event_logs", "examples"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    commands = re.findall("^workbench (.*)", "".join(blocks(page, "sh")), re.MULTILINE)
    assert commands
    for command in commands:
        main(shlex.split(command, comments=True))  # A failure exits.
