"""Plugins add tabs, panels, kinds of page and scripts, and none depends on another being there."""

import os
from pathlib import Path

import pytest
from playwright.sync_api import expect

import workbench as wb
from kernel.server.browsing import go, panel
from sample_logs import TEXTBOOK
from workbench.plugin.analyser import analysers
from workbench.plugin.pages import installed_pages, providers
from workbench.server.web.layout import tabs_of
from workbench.server.workspace.describing import describe
from workbench.server.workspace.inputs import Input

EXAMPLE = Path(__file__).parents[3] / "examples" / "workbench-lean"
RECIPES = '''
from dataclasses import dataclass
import workbench as wb

@dataclass(frozen=True)
class Recipe(wb.Result):
    lines: int

@wb.reader(".recipe")
def read_recipe(file: wb.File) -> Recipe:
    return Recipe(len(file.text().splitlines()))

@wb.analyser
def steps(recipe: Recipe) -> Recipe:
    """Count the steps."""
    return recipe

@wb.pages
def recipe_pages():
    counted = wb.Panel("steps", "Steps", script="steps.js")
    added = wb.Tab("variants", "Ignored", [wb.Panel("summary", "Added")], position=20.5)
    return [wb.Page(Recipe, [wb.Tab("steps", "Steps", [counted])]), wb.Page(wb.EventLog, [added])]

@wb.pages
def mistaken_pages():
    panels = [wb.Panel("dgf", "Lost"), wb.Panel("dfg", "Kept", ["pahts"], script="../secret.js")]
    tabs = [wb.Tab("mistaken", "Mistaken", panels), wb.Tab("more", "Taken", panels[1:])]
    return [wb.Page(wb.EventLog, tabs, headline="sumary")]

@wb.pages
def broken_pages():
    return [wb.Page("log")]
'''
LOG_TABS = {
    "map": {"discovery": ["dfg"]},
    "variants": {"explore": ["variants"], "discovery": ["footprint"]},
    "cases": {"explore": ["timeline", "durations"], "diagnose": ["case_table"]},
    "time": {"explore": ["bottlenecks", "in_progress", "dotted_chart"]},
    "resources": {"explore": ["resources", "handovers"]},
    "breakdown": {"diagnose": ["breakdown"]},
    "rules": {"diagnose": ["check_rules"]},
    "causes": {"diagnose": ["explain", "compare_cases"]},
    "changes": {"diagnose": ["drift"]},
    "model": {"discovery": ["inductive"], "conformance": ["align", "play"]},
    "anomalies": {"anomaly": ["anomalous_cases"]},
    "prediction": {"learning": ["predict_outcome", "predict_remaining_time"]},
    "plan": {"planning": ["plan_from_log"]},
}
TABS = {
    "log.txt": LOG_TABS,
    "plan.toml": {
        "solution": {"planning": ["plan"]},
        "tables": {"planning": ["plan_figures"]},
        "what-if": {"planning": ["what_if"]},
    },
    "program.lp": {
        "solution": {"optimise": ["solve"]},
        "sensitivity": {"optimise": ["sensitivity"]},
        "tableaux": {"optimise": ["tableau"]},
        "region": {"optimise": ["graphical"]},
        "solvers": {"optimise": ["compare_solvers"]},
    },
    "net.pnml": {
        "net": {"explore": ["draw_net"], "conformance": ["soundness"]},
        "game": {"conformance": ["play"]},
    },
}


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """That of a process which has the example plugin and one with pages of its own."""
    site = tmp_path_factory.mktemp("site")
    (metadata := site / "others-1.0.dist-info").mkdir()
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: others\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text(
        "[workbench.plugins]\nlean = workbench_lean\nrecipes = recipes\n"
    )
    (site / "recipes" / "static").mkdir(parents=True)
    (site / "recipes" / "__init__.py").write_text(RECIPES)
    (site / "recipes" / "secret.js").write_text("// Not in static.")
    (site / "recipes/static/steps.js").write_text('export default (panel) => panel.extras.append("Enjoy");')
    (site / "recipes/static/steps.css").write_text(".extras { font-style: italic; }")
    return os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [site, EXAMPLE]))}


@pytest.fixture(scope="module")
def client(serving, environment, tmp_path_factory):
    with serving(tmp_path_factory.mktemp("workspace"), "--workers", "1", env=environment) as client:
        yield client


def test_the_example_adds_a_tab_and_mistakes_cost_only_their_own_panel(page, client, upload):
    log = upload("log.txt", "[<a,b>^3, <a,b,b>]")
    page.goto(f"{page.url}?item={log}&tab=rework")
    expect(panel(page, "first_pass").locator("dd")).to_have_text("75%")
    titles = [name.capitalize() for name in (*LOG_TABS, "rework", "mistaken", "more")]
    assert page.locator("nav a").all_inner_texts()[: len(titles)] == titles
    go(page, "Variants")
    expect(page.locator(".panel > form > h2")).to_have_text(["Variants", "Added", "Footprint"])
    mistaken = client.get("/", params={"item": log, "tab": "mistaken"}).text
    assert ("<h2>Lost" in mistaken, "<h2>Kept" in mistaken) == (False, True)


def test_a_plugins_own_type_has_a_page_with_its_script_and_style(page, write):
    page.set_input_files("#file", write("soup.recipe", "chop\nboil\n"))
    expect(panel(page, "steps").locator("dd")).to_have_text("2")
    expect(page.get_by_text("Enjoy")).to_have_css("font-style", "italic")
    expect(page.locator("nav a")).to_have_text(["Steps", "More"])


def test_only_what_lies_in_static_is_served_and_under_the_pages_policy(client):
    script = client.get("/plugins/recipes/steps.js")
    assert script.headers["content-type"].startswith("text/javascript")
    assert script.headers["content-security-policy"] == client.get("/").headers["content-security-policy"]
    for name in ("secret.js", "__init__.py", "..%2Fsecret.js", "..%5Csecret.js"):
        assert client.get(f"/plugins/recipes/{name}").status_code == 404


def test_check_plugin_names_every_mistake(run, environment):
    done = run("check-plugin", "recipes", env=environment)
    said = " ".join((done.stdout + done.stderr).split())
    assert done.returncode != 0
    for fault in (
        "no analyser 'dgf'",
        "no analyser 'sumary'. Did you mean 'summary'?",
        "dfg has no option 'pahts'. Did you mean 'paths'?",
        "no script '../secret.js'",
        "a tab 'more' of its own",
        "A page is for a class, not for 'log'",
    ):
        assert fault in said


def test_our_own_pages_have_no_mistake():
    assert [fault for provider in providers.installed.values() for fault in providers.rules(provider)] == []


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    (folder / "log.txt").write_text(TEXTBOOK, "utf-8")
    (folder / "program.lp").write_text("max x; x <= 1")
    wb.plan_template().save(folder / "plan.toml")
    wb.alpha(TEXTBOOK).save(folder / "net.pnml")
    return folder


@pytest.fixture
def disable(monkeypatch):
    """Take a plugin's analysers and pages out of this process."""

    def disable(name):
        adds = [extension for plugin in wb.plugins() if plugin.name == name for extension in plugin.adds]
        for point in (analysers, providers):
            gone = {extension.name for extension in adds if extension.point is point}
            left = {key: value for key, value in point.installed.items() if key not in gone}
            monkeypatch.setattr(point, "_installed", left)
        installed_pages.cache_clear()

    yield disable
    installed_pages.cache_clear()


@pytest.mark.parametrize("off", [plugin.name for plugin in wb.plugins()])
def test_with_any_one_plugin_off_the_others_keep_their_tabs_and_panels_in_order(off, disable, files):
    disable(off)
    for file_name, tabs in TABS.items():
        expected = {}
        for tab, owners in tabs.items():
            panels = [analyser for owner, names in owners.items() if owner != off for analyser in names]
            if panels:
                expected[tab] = panels
        if not expected:
            continue
        shown = tabs_of("file", describe(Input("file", file_name, files / file_name)))
        actual = {name: [part.analyser for part in tab.panels] for name, tab in shown.items() if tab.panels}
        assert list(actual.items()) == list(expected.items())


@pytest.mark.slow
def test_without_explore_the_map_is_drawn_and_offers_no_filter(serving, page, tmp_path):
    with serving(tmp_path, "--disable", "explore") as client:
        page.trusted.append(str(client.base_url))
        page.goto(f"{client.base_url}/?item={client.post('/api/samples/textbook').json()['id']}")
        page.locator("g.node[role=button]").first.click()
        expect(page.locator(".inspector button")).to_have_text("×")
        expect(page.locator("nav a").first).to_have_text("Map")
