import os
from pathlib import Path

import pytest
from playwright.sync_api import expect

import workbench as wb
from kernel.server.browsing import field, go, panel, press
from sample_programs import MASKS


@pytest.mark.slow
def test_from_an_upload_to_a_solved_plan(page, write):
    shop = wb.read_log(wb.sample("machine_shop"))
    text = (
        wb.sample("machine_shop")
        .read_text("utf-8")
        .replace("Activity", "Machine step", 1)
        .replace("Product", "Activity", 1)
    )
    page.set_input_files("#file", write("shop.csv", text))
    field(page, "activity").select_option(label="Machine step")
    expect(page.locator(".note").first).to_contain_text("activity is 'Machine step'")
    go(page, "Show the map")

    page.locator("g.node", has_text="Rework").click()
    expect(page.locator(".inspector dd")).to_have_text(str(wb.dfg(shop).activities["Rework"]))
    press(page, "Only cases without it")
    expect(page.locator("g.node", has_text="Rework")).to_have_count(0)
    press(page, "Add a filter")
    field(page, "until").fill("2025-04-30")
    page.keyboard.press("Enter")
    part = wb.filter(shop, without="Rework", until="2025-04-30")
    expect(page.locator("#headline dd").nth(1)).to_have_text(str(part.cases.height))

    go(page, "Model")
    expect(page.locator("#chips li")).to_have_count(2)
    deviations = panel(page, "align").locator("dt:text-is('Deviations') + dd")
    expect(deviations).to_have_text(str(wb.align(part, wb.inductive(part)).deviations))
    with page.expect_download() as download:
        page.get_by_role("link", name="PNML", exact=True).click()
    assert wb.read_net(download.value.path()).arcs == wb.inductive(part).to_net().arcs

    go(page, "Anomalies")
    go(page, "WO-0041")
    expect(panel(page, "timeline").locator("dd").first).to_have_text("WO-0041")

    go(page, "Plan")
    field(page, "product").select_option(label="Activity")
    field(page, "quantity").select_option(label="Quantity")
    press(page, "Run")
    press(page, "Edit and solve this plan")
    page.get_by_label("Capacity of Saw 1", exact=True).fill("10")
    press(page, "Save and solve")
    expect(panel(page, "plan")).to_contain_text("One more hour of 'Saw 1'")
    go(page, "What if")
    field(page, "change").fill("capacity of Saw 1 +40")
    press(page, "Run")
    expect(panel(page, "what_if").locator("td", has_text="Saw 1 +40")).to_be_visible()


def test_the_url_holds_sliders_and_filters_for_reload_and_back(page):
    folder = os.environ.get("WORKBENCH_DATA")
    page.set_input_files(
        "#file", Path(folder) / "logs/sepsis.xes.gz" if folder else wb.sample("machine_shop")
    )
    if not folder:
        go(page, "Show the map")
    nodes = page.locator("g.node[role=button]")
    expect(nodes).to_have_count(whole := 16 if folder else 12)
    field(page, "activities").fill("0.5")
    expect(nodes).to_have_count(whole // 2)
    page.locator("g.edge[role=button]").first.press("Enter")
    page.keyboard.press("Enter")
    expect(page.locator("#chips li")).to_have_count(1)
    page.reload()
    expect(page.locator("#chips li")).to_have_count(1)
    expect(field(page, "activities")).to_have_value("0.5")
    page.go_back()
    page.go_back()
    expect(nodes).to_have_count(whole)
    before = page.locator("figure svg").get_attribute("viewBox")
    page.locator("figure").press("+")
    assert page.locator("figure svg").get_attribute("viewBox") != before


@pytest.mark.slow
def test_the_token_game_on_a_chosen_miners_net(page):
    press(page, "textbook")
    go(page, "Model")
    go(page, "Alpha")
    game = panel(page, "play")
    game.locator("g.node[role=button]").click()
    for name in "ed":
        game.locator("button.move", has_text=name).click()
    expect(game.locator("dd")).to_have_text(["finished", "a → e → d"])


def test_a_typed_program_is_walked_through(page):
    go(page, "A linear program")
    page.locator("textarea").fill("max 3x + 2y\nx + y <= 80\n2x + y <= 100")
    press(page, "Solve")
    expect(panel(page, "solve").locator("dd").nth(1)).to_have_text("180")
    go(page, "Tableaux")
    for objective in ("0", "150"):
        expect(page.locator("tr:visible").last.locator("td").nth(5)).to_have_text(objective)
        press(page, "Next")
    page.reload()
    expect(page.locator("h3:visible").last).to_have_text("Tableau 3")
    go(page, "Solution")
    expect(page.locator("textarea")).to_have_value("max 3x + 2y\nx + y <= 80\n2x + y <= 100")
    page.locator("textarea").fill("max 3x + 2y\nx + y <= 80")
    press(page, "Solve")
    expect(panel(page, "solve").locator("dd").nth(1)).to_have_text("240")


@pytest.mark.slow
def test_a_programs_region_is_drawn_and_its_solvers_compared(page):
    page.set_input_files("#file", MASKS)
    go(page, "Region")
    expect(panel(page, "graphical").locator("svg")).to_be_visible()
    go(page, "Solvers")
    expect(panel(page, "compare_solvers").locator("td", has_text="glop")).to_be_visible()


def test_an_ambiguous_file_is_a_question_and_its_text_stays_text(page, write):
    content = 'case,activity,time,<img src=z>\n1,"<img src=y>\'""",01/02/2024,x\n'
    page.set_input_files("#file", write("<img src=x>.csv", content))
    expect(page.locator(".question")).to_contain_text("day-first or month-first")
    page.select_option("[aria-invalid=true]", label="yes")
    go(page, "Show the map")
    expect(page.locator("#headline")).to_contain_text("2024-02-01")
    page.locator("g.node", has_text="<img src=y>").click()
    press(page, "Only cases with it")
    expect(page.locator("#chips")).to_contain_text("<img src=y>'\"")
    expect(page.locator("#headline dd").first).to_have_text("1")
    expect(page.locator("img")).to_have_count(1)  # The logo.


@pytest.mark.slow
def test_any_analyser_has_a_form_and_its_result_feeds_another(page):
    page.set_input_files("#file", MASKS.with_name("castings.csv"))
    page.get_by_role("link", name="It is no event log").click()
    go(page, "Train")
    field(page, "target").select_option(label="verdict")
    field(page, "model").select_option(label="logistic")
    field(page, "ignore").click()
    page.get_by_label("humidity", exact=True).first.check()
    press(page, "Run")
    page.get_by_text("Python and command line").click()
    expect(page.locator("pre").last).to_have_text(
        "workbench train castings.csv --target verdict --model logistic --ignore humidity"
    )
    press(page, "Use in another analysis")
    go(page, "Predict")
    field(page, "table").select_option(index=1)
    press(page, "Run")
    expect(page.locator("th", has_text="probability")).to_be_visible()


def test_a_column_that_a_log_can_do_without_may_be_given_to_none(page, write):
    page.set_input_files("#file", write("people.csv", "case,activity,resource\n1,a,Jo\n"))
    expect(page.locator("[data-block=events] th")).to_have_text(["case", "activity", "resource"])
    assert "(none)" not in field(page, "case").inner_text()
    with page.expect_navigation():
        field(page, "resource").select_option(label="(none)")
    expect(page.locator(".note").first).not_to_contain_text("resource is")
    expect(field(page, "resource")).to_have_value('""')


def test_a_case_leads_to_its_timeline_with_the_filters(page, upload):
    rows = "k1,a,2024-03-01\nk1,b,2024-03-02\nk2,a,2024-03-01\nk2,b,2024-03-09\n"
    log = upload("two.csv", f"case,activity,time\n{rows}")
    page.goto(f'{page.url}?item={log}&tab=cases&filters=[{{"sequence":["a","b"]}}]')
    go(page, "k1")
    expect(panel(page, "timeline").locator("dd").first).to_have_text("k1")
    expect(page.locator("#chips")).to_contain_text("Sequence: a → b")


def test_a_file_is_renamed_and_deleted(page, write):
    page.set_input_files("#file", write("short-lived.txt", "[<a>]"))
    go(page, "Map")
    go(page, "Workbench")
    press(page, "Rename short-lived.txt")
    page.get_by_label("New name").fill("Spring")
    page.keyboard.press("Enter")
    press(page, "Delete Spring")
    page.locator("#delete .primary").click()
    expect(page.get_by_role("link", name="Spring")).to_have_count(0)


@pytest.mark.parametrize("kind", ["log", "plan", "program", "net"])
@pytest.mark.slow
def test_every_tab_of_each_kind_of_file_opens(kind, page, tmp_path):
    made = {
        "log": lambda: wb.filter(wb.sample("machine_shop"), until="2025-03-20").save(tmp_path / "log.xlsx"),
        "plan": lambda: wb.plan_template().save(tmp_path / "plan.xlsx"),
        "program": lambda: MASKS,
        "net": lambda: wb.alpha("[<a,b>]").save(tmp_path / "net.pnml"),
    }
    page.set_input_files("#file", made[kind]())
    tab = {"log": "Map", "plan": "What if", "program": "Tableaux", "net": "Token game"}[kind]
    expect(page.locator("nav")).to_contain_text(tab)
    for address in page.locator("nav a").evaluate_all("links => links.map(link => link.href)"):
        page.goto(address)
        for section in page.locator(".panel:not([data-waits])").all():
            expect(section).to_have_attribute("aria-busy", "false")
        expect(page.locator(".error:visible")).to_have_count(0)
    go(page, "API")
    expect(page.get_by_text("POST /api/analysers/dfg")).to_be_visible()
