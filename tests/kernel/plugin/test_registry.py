import json

import pytest

from sample_logs import TEXTBOOK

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


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("def (", "SyntaxError"),
        ("import absent_library", "needs 'absent_library'. Install"),
        ("raise SystemExit(3)", "SystemExit"),
        (CLASH, "'alpha' is off: the plugin 'discovery' has that name"),
        (CLASH, "'serve' is off: the kernel has that name"),
    ],
)
def test_a_broken_plugin_is_listed_with_the_reason_and_the_rest_work(install_plugin, run, source, said):
    environment = install_plugin("a_broken_one", source)
    listing = run("plugins", env=environment).stdout
    assert said in listing
    assert "'dfg' is off" not in listing
    assert len(json.loads(run("alpha", TEXTBOOK, "--json", env=environment).stdout)["places"]) == 6


def test_a_plugin_can_open_an_extension_point_of_its_own(install_plugin, run):
    environment = install_plugin("greeting", OWN_POINT)
    assert "Good day" in run("say-hello", "--greeter", "polite", env=environment).stdout
    assert "Did you mean 'polite'" in run("say-hello", "--greeter", "polit", env=environment).stderr
