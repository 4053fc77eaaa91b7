"""The kernel knows no plugin: its code, templates and scripts name none, and no analyser either."""

import re
from pathlib import Path

import pytest

import workbench as wb
from workbench.plugin.analyser import analysers

KERNEL = Path(wb.__file__).parent
SOURCES = sorted(path for path in KERNEL.rglob("*") if path.suffix in (".py", ".html", ".js", ".css"))
NAMES = {*analysers.installed, *(plugin.name for plugin in wb.plugins())} - {"kernel"}

ORDINARY_WORDS = {
    *("cluster", "durations", "formats", "plan", "precision", "variants"),  # English.
    *("align", "filter", "pm4py", "resources", "summary"),  # CSS, Python, a library, importlib and HTML.
}
"""These may stand in the kernel, but not where an analyser or a plugin is meant."""
ORDINARY_STRINGS = {
    "align": {"charts.py"},  # A property of Vega-Lite.
    "formats": {"api.py", "service.py", "tasks.py"},  # A key of the API's answers.
    "summary": {"html.py", "form.js"},  # The tag.
    "variants": {"variants.py"},  # A key and a table of the model's own class.
}
"""The files in which such a word may be a whole string."""


def names_in(text, file_name):
    """Return the analysers and plugins that a text names, in Python's spelling or a command's."""
    named = []
    for name in NAMES:
        word = name.replace("_", "[_-]")
        if name not in text and name.replace("_", "-") not in text:
            continue
        if name not in ORDINARY_WORDS:
            patterns = [rf"(\b|workbench_){word}\b"]
        else:
            patterns = [rf"(wb\.|(?<!\.)workbench[ ._-]|analysers?[/=]|tab=){word}\b"]
            if file_name not in ORDINARY_STRINGS.get(name, ()):
                patterns.append(f"[\"']{word}[\"']")
        if re.search("|".join(patterns), text):
            named.append(name)
    return named


def test_the_kernel_names_no_analyser_and_no_plugin():
    hits = []
    for path in SOURCES:
        text = path.read_text("utf-8")
        hits += [f"{path.relative_to(KERNEL)}: {name}" for name in names_in(text, path.name)]
    assert hits == []
    assert {".py", ".html", ".js", ".css"} == {path.suffix for path in SOURCES}


@pytest.mark.parametrize(
    ("line", "names"),
    [
        ('analyse("summary", body)', ["summary"]),
        ("{% if 'plan_template' in analysers %}", ["plan_template"]),
        ("# As dotted-chart does.", ["dotted_chart"]),
        ("import workbench_formats", ["formats"]),
        (">>> wb.filter(log)", ["filter"]),
        ("[data-analyser=align] h3", ["align"]),
        ("<summary>{{ filter(None, log.variants) }}</summary>", []),
    ],
)
def test_a_name_is_told_from_an_ordinary_word(line, names):
    assert names_in(line, "any.py") == names
