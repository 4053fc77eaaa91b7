import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import workbench as wb
from workbench.authoring.reference import as_markdown
from workbench.authoring.stub import as_stub

ROOT = Path(__file__).parents[2]
OURS = [plugin.name for plugin in wb.plugins() if plugin.distribution == "process-workbench"]
FAULTY = '''
import numpy as np, polars as pl, scipy.sparse
from dataclasses import dataclass
import workbench as wb
from workbench_anomaly import detector
from workbench_learning import Draw, sampler
from workbench_optimise import Answer, highs, solver

@dataclass(frozen=True)
class Odd(wb.Result):
    value: object

@wb.analyser
def undocumented(log: wb.Variants, *, size: int = 1) -> Odd:
    return Odd(object())

@wb.analyser
def demanding(log: wb.Variants, *, size: int) -> Odd:
    """Needs a size.

    Args:
        size: How large.
    """
    return Odd(size)

@dataclass(frozen=True)
class Mistyped(wb.Result):
    def view(self):
        rows = pl.DataFrame({"time": [1], "share": [1]})
        return [wb.Table("Rows", rows, roles={"time": "seconds", "shaer": "share"})]

@wb.analyser
def mistyped(log: wb.Variants) -> Mistyped:
    return Mistyped()

@wb.pages
def odd_pages():
    orphan = wb.Panel("play", "Odd", inputs_from={"net": "nothing"})
    return [wb.Page(Odd, [wb.Tab("odd", "Odd", [wb.Panel("align", "Odd"), orphan])])]

@wb.reader(".odd")
def read_odd(file: wb.File) -> wb.Variants:
    return file.text().splitlines()[3]

@wb.writer(".odd", "text/plain")
def write_odd(log: wb.Variants) -> bytes:
    return "text"

@solver()
def wrong_sign(program, time_limit):
    found = highs(program, time_limit)
    return Answer(found.verdict, found.values, None if found.duals is None else -found.duals)

@sampler
def greedy(points, random):
    return Draw(dropped=points.rows_of(points.minority)[:1])

@dataclass(frozen=True)
class Backwards:
    def score(self, patches):
        return -np.abs(patches.features).sum(1)

@detector
def backwards(normal, random):
    return Backwards()
'''


@pytest.mark.slow
@pytest.mark.filterwarnings("error:.*was not tried")
@pytest.mark.parametrize("name", OURS)
def test_our_own_plugins_keep_the_contract(name, check_plugin):
    assert check_plugin(name) is None


def test_each_breach_of_the_contract_is_named(run, write):
    done = run("check-plugin", "faulty", "--plugins", write("faulty.py", FAULTY).parent)
    assert done.returncode == 1
    for said in (
        "It imports scipy",
        "no docstring",
        "'size' has no line",
        "cannot hold a object",
        "add EXAMPLES = {'demanding'",
        "On a wrong file it raised IndexError",
        "It must return bytes",
        "'seconds' is no role",
        "a role for 'shaer', but its column is 'share'",
        "align cannot take the page's data",
        "has no panel 'nothing'",
        "Its duals are",
        "no row of the smallest class",
        "must score highest",
    ):
        assert said in done.stdout


@pytest.mark.slow
def test_the_tutorials_plugin_has_fifteen_lines_passes_mypy_and_works_from_a_folder(run, write):
    page = (ROOT / "docs" / "plugins.md").read_text("utf-8")
    source = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    path = write("rework.py", source)
    assert len(source.splitlines()) <= 15
    assert subprocess.run([sys.executable, "-m", "mypy", "--strict", path], cwd=ROOT).returncode == 0
    assert run("check-plugin", "rework", "--plugins", path.parent).returncode == 0
    environment = {**os.environ, "WORKBENCH_PLUGINS": str(path.parent)}
    assert "2" in run("rework", "[<a,b,a>^2, <a,b>]", env=environment).stdout


@pytest.mark.parametrize(
    ("name", "said"), [("dfg", "already has"), ("9lives", "cannot be a function"), ("taken", "exists")]
)
def test_a_new_plugin_replaces_nothing(name, said, run, tmp_path):
    (tmp_path / "taken").mkdir()
    done = run("new-plugin", name, cwd=tmp_path)
    assert (done.returncode, said in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("path", "make"), [("docs/reference.md", as_markdown), ("workbench/__init__.pyi", as_stub)]
)
def test_what_is_generated_is_up_to_date(path, make):
    assert (ROOT / path).read_text("utf-8") == make(), "Run: make generated"
