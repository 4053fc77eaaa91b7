import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

import workbench as wb

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    chromium = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not chromium:
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def page(browser, client):
    expect.set_options(timeout=30_000)  # The first model has to wait for numba.
    page, trouble = browser.new_page(), []
    page.on("pageerror", trouble.append)
    page.on("console", lambda message: "status of 422" in message.text or trouble.append(message.text))
    page.on(
        "request", lambda request: request.url.startswith(str(client.base_url)) or trouble.append(request.url)
    )
    page.goto(str(client.base_url))
    yield page
    page.close()
    assert trouble == []


def test_an_uploaded_log_shows_its_map_footprint_and_net(page):
    folder = os.environ.get("WORKBENCH_DATA")
    log, activity = (
        (Path(folder) / "logs/sepsis.xes.gz", "ER Triage") if folder else (wb.sample("machine_shop"), "Saw")
    )
    page.set_input_files("#file", log)
    expect(page.locator("[data-analyser=dfg] svg text", has_text=activity)).to_be_visible()
    expect(page.locator("[data-analyser=footprint] td", has_text=activity)).to_be_visible()
    expect(page.locator("[data-analyser=discover] svg text", has_text=activity)).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="PNML", exact=True).click()
    assert download.value.suggested_filename == "discover.pnml"
    assert wb.read_net(download.value.path()).arcs == wb.discover(log).to_net().arcs


def test_a_sample_opens_and_survives_a_reload(page):
    page.get_by_role("button", name="textbook").click()
    expect(page.locator("[data-analyser=discover] td", has_text="inductive")).to_have_count(8)
    page.reload()
    expect(page.locator("[data-analyser=discover] td", has_text="inductive")).to_have_count(8)


def test_an_ambiguous_file_can_be_settled_and_its_text_stays_text(page, write):
    page.set_input_files("#file", write("<img src=x>.csv", "case,activity,time\n1,<img src=y>,01/02/2024\n"))
    expect(page.get_by_role("alert")).to_contain_text("day-first or month-first")
    page.select_option("[aria-invalid]", "true")
    page.get_by_role("button", name="Read again").click()
    expect(page.locator("[data-analyser=summary]")).to_contain_text("2024-02-01")
    expect(page.locator("[data-analyser=discover] svg text", has_text="<img src=y>")).to_be_visible()
    expect(page.locator("img")).to_have_count(1)  # The logo.


def test_a_workbook_is_shown_as_the_log_or_the_plan_that_it_holds_and_a_program_is_solved(
    page, write, tmp_path
):
    for path, analyser, text in [
        (wb.plan_template().save(tmp_path / "plan.xlsx"), "plan", "One more hour of 'Carpentry'"),
        (wb.read_log("[<a,b>]").save(tmp_path / "log.xlsx"), "dfg", "All 2 activities"),
        (write("program.txt", "max 7x; x <= 11"), "solve", "77"),
    ]:
        page.set_input_files("#file", path)
        expect(page.locator(f"[data-analyser={analyser}]")).to_contain_text(text)
        expect(page.get_by_role("alert")).to_be_hidden()
