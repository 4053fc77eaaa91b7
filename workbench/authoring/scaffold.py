"""A new plugin: an installable package with one analyser and its tests."""

import keyword
import re
from pathlib import Path
from string import Template

from workbench.errors import InputError
from workbench.plugin.analyser import analysers
from workbench.plugin.loading import CONTRACT
from workbench.plugin.registry import plugins

_FILES = {
    "pyproject.toml": """\
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[project]
name = "workbench-$command"
version = "0.1.0"
requires-python = ">=3.11"
dependencies = ["process-workbench"]

[project.entry-points."workbench.plugins"]
$name = "workbench_$name"

[tool.pytest.ini_options]
pythonpath = ["."]
""",
    "workbench_$name/py.typed": "",
    "workbench_$name/__init__.py": '''\
"""A plugin for Workbench. It adds what this module defines or imports."""

from dataclasses import dataclass

import workbench as wb

WORKBENCH_CONTRACT = $contract


@dataclass(frozen=True)
class LongCases(wb.Result):
    cases: int


@wb.analyser
def $name(log: wb.Variants, *, events: int = 5) -> LongCases:
    """Count the long cases.

    Args:
        log: An event log.
        events: The fewest events of a long case.
    """
    return LongCases(sum(cases for trace, cases in log.items() if len(trace) >= events))
''',
    "tests/test_$name.py": """\
import workbench_$name


def test_only_long_cases_are_counted():
    assert workbench_$name.$name("[<a,b,c>^2, <a,b>]", events=3).cases == 2


def test_the_plugin_keeps_the_contract(check_plugin):
    check_plugin("$name")
""",
}


def write_plugin(given: str) -> tuple[Path, str]:
    """Write a package into a new folder of this name. Return the folder, and the command of its analyser."""
    folder = Path(given)
    name = re.sub(r"^workbench_", "", folder.name.lower().replace("-", "_"))
    is_spelled_well = re.fullmatch(r"[a-z](\w*[a-z0-9])?", name, re.ASCII)
    if not is_spelled_well or keyword.iskeyword(name) or name in ("wb", "sum", "len"):
        raise InputError(
            f"'{folder.name}' cannot be a function's name. Use letters, digits and _, as in rework_cost."
        )
    if name in (*analysers.reserved, *analysers.installed, *(plugin.name for plugin in plugins())):
        raise InputError(f"An analyser, a command or a plugin already has the name '{name}'. Choose another.")
    words = {"name": name, "command": name.replace("_", "-"), "contract": CONTRACT}
    try:
        folder.mkdir(parents=True)
        for path, text in _FILES.items():
            target = folder / Template(path).substitute(words)
            target.parent.mkdir(exist_ok=True)
            target.write_text(Template(text).substitute(words), "utf-8")
    except OSError as error:
        raise InputError(f"The folder {folder} cannot be made: {error.strerror}.") from None
    return folder, name.replace("_", "-")
