"""Open cases and conditions, over HTTP and on the page."""

import json
import os
import shlex
from pathlib import Path

import pytest
from playwright.sync_api import expect

import workbench as wb
from kernel.server.browsing import field, go, panel, press
from workbench.server.workspace import cache

ORDERS = """case,activity,time,team
1,Order,2024-03-01,North
1,Ship,2024-03-03,North
2,Order,2024-03-02,South
2,Cancel,2024-03-04,South
3,Order,2024-03-05,North
3,Ship,2024-03-20,North
4,Order,2024-03-06,North
"""
READING = {"ends": ["Cancel", "Ship"], "now": "2024-03-10"}


def open_cases(client, log):
    answer = client.post("/api/analysers/filter", json={"log": log, "where": "open"})
    return answer.raise_for_status().json()["result"]["cases"]


def test_ends_and_now_are_options_of_a_request_and_defaults_of_a_file(client, upload):
    log = upload("orders.csv", ORDERS)
    assert open_cases(client, {"id": log, **READING}) == 2
    client.patch(f"/api/files/{log}", json={"reading": READING}).raise_for_status()
    assert open_cases(client, log) == 2
    assert open_cases(client, {"id": log, "ends": "Ship"}) == 3
    refusal = client.post("/api/analysers/variants", json={"log": {"id": log, "ends": ["Shp"]}})
    assert refusal.status_code == 422
    assert "Did you mean 'Ship'" in refusal.json()["detail"]


def test_a_stored_filtered_log_keeps_its_open_cases_and_the_names_that_it_lost(client, upload):
    request = {
        "log": {"id": upload("orders.csv", ORDERS), **READING},
        "where": "team = North",
        "keep": "Order",
    }
    kept = client.post("/api/analysers/filter", json=request).json()["id"]
    assert open_cases(client, kept) == 2
    again = client.post("/api/analysers/filter", json={"log": kept, "where": "team = South or has Cancel"})
    assert again.json()["result"]["cases"] == 0
    saved = client.get(f"/api/results/{kept}", params={"format": "csv"}).content
    assert open_cases(client, upload("kept.csv", saved)) == 2


def test_the_lines_that_reproduce_a_result_have_the_files_ends_and_now(
    client, upload, run, write, monkeypatch
):
    log = upload("orders.csv", ORDERS)
    client.patch(f"/api/files/{log}", json={"reading": READING})
    answer = client.post("/api/analysers/variants", json={"log": log}).json()
    view, names = client.get(f"/api/results/{answer['id']}/view").json(), {}
    monkeypatch.chdir(write("orders.csv", ORDERS).parent)
    exec(view["python"], names)
    printed = json.loads(run(*shlex.split(view["command"])[1:], "--json").stdout)
    for result in (answer["result"], names["result"].to_dict(), printed):
        assert [variant["open"] for variant in result["variants"]] == [2, 0, 0]


def test_conditions_and_lengths_are_text_in_the_schema(client):
    schemas = client.get("/openapi.json").json()["components"]["schemas"]
    for name in ("outcome", "longer_than"):
        assert schemas["predict_outcome"]["properties"][name]["anyOf"] == [
            {"type": "string"},
            {"type": "null"},
        ]
    assert schemas["filter"]["properties"]["where"]["items"] == {"type": "string"}


def test_what_other_code_of_the_same_version_has_cached_is_not_served(monkeypatch):
    def key():
        cache._last_edits.cache_clear()
        return cache.fingerprint("durations")

    before, stat = key(), Path.stat
    with monkeypatch.context() as patched:
        kernel = Path(wb.__file__)
        patched.setattr(
            Path,
            "stat",
            lambda path, **how: os.stat_result([0] * 10) if path == kernel else stat(path, **how),
        )
        assert key() != before
    assert key() == before


def test_what_ends_a_case_is_chosen_among_the_activities(page, upload):
    page.goto(f"{page.url}?item={upload('orders.csv', ORDERS)}&tab=import")
    field(page, "ends").click()
    for activity, count in (("Ship", 2), ("Cancel", 1)):
        with page.expect_navigation():
            page.get_by_label(activity, exact=True).check()
        expect(page.locator("#open-cases")).to_contain_text(f"{count} case(s) are open as of 2024-03-20")
    field(page, "now").fill("2024-03-10")
    page.keyboard.press("Tab")
    expect(page.locator("#open-cases")).to_contain_text("2 case(s) are open as of 2024-03-10")
    expect(field(page, "ends").locator("summary")).to_have_text("Cancel, Ship")
    go(page, "Show the map")
    expect(page.locator("#headline dt:has-text('Open') + dd").first).to_contain_text("2")


@pytest.mark.slow
def test_chips_stack_and_a_refused_condition_is_corrected_in_its_form(page, upload):
    cases = page.locator("#headline dt:text-is('Cases') + dd")
    page.goto(
        f'{page.url}?item={upload("orders.csv", ORDERS)}&tab=variants&filters=[{{"where":["team = Nort"]}}]'
    )
    expect(panel(page, "variants").get_by_role("alert")).to_contain_text("Did you mean 'North'")
    press(page, "Where: team = Nort")
    field(page, "where").fill("team = North")
    page.locator("#new-filter .primary").click()
    expect(cases).to_have_text("3")

    press(page, "Add a filter")
    field(page, "where").fill("team != South and has no Cancl")
    page.locator("#new-filter .primary").click()
    expect(page.locator("#new-filter .error")).to_contain_text("Did you mean 'Cancel'")
    field(page, "where").fill("team != South and has no Cancel and has Ship")
    page.locator("#new-filter .primary").click()
    expect(cases).to_have_text("2")
    expect(page.locator("#chips li")).to_have_count(2)

    press(page, "Add a filter")
    field(page, "where").fill("has Cancel")
    page.locator("#new-filter .primary").click()
    expect(cases).to_have_text("0")
    expect(page.locator(".error:visible")).to_have_count(0)
    page.trouble[:] = [message for message in page.trouble if "status of 422" not in str(message)]


def test_a_changed_chip_keeps_the_order_of_its_sequence(page, upload):
    filters = '[{"sequence":["Order","Cancel"]}]'
    page.goto(f"{page.url}?item={upload('orders.csv', ORDERS)}&tab=variants&filters={filters}")
    press(page, "Sequence: Order → Cancel")
    field(page, "where").fill("team = South")
    page.locator("#new-filter .primary").click()
    expect(page.locator("#chips")).to_contain_text("Where: team = South")
    expect(page.locator("#chips")).to_contain_text("Sequence: Order → Cancel")
