"""The page and the server under use: redrawing Road Traffic's map, cached answers, and liveness under load."""

import shutil
import statistics
import time

import numpy as np
from measure import heading, public_log, row, seconds, serving
from playwright.sync_api import sync_playwright

# Runs a gesture, and answers with the milliseconds until the new map has been painted.
REDRAW = """async (gesture) => {
  const panel = document.querySelector(".panel"), began = performance.now();
  new Function(gesture)();
  await new Promise((done) => new MutationObserver(() => panel.ariaBusy === "false" && done())
    .observe(panel, { attributeFilter: ["aria-busy"] }));
  await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
  return performance.now() - began;
}"""
SLIDE = """const slider = document.querySelector("[data-field=%s]"); slider.value = %s;
for (const kind of ["input", "change"]) slider.dispatchEvent(new Event(kind, { bubbles: true }));"""


def report(title, milliseconds):
    row(title, statistics.median(milliseconds), float(np.quantile(milliseconds, 0.99)))


with serving() as client, sync_playwright() as playwright:
    with public_log("roadtraffic.xes.gz").open("rb") as file:
        log = client.post("/api/files", files={"file": file}).json()["id"]
    heading("The server", "Milliseconds", "Median", "99th percentile")
    browser = playwright.chromium.launch(
        executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
    )
    page = browser.new_page(bypass_csp=True)
    page.goto(f"{client.base_url}/?item={log}")
    page.wait_for_selector("g.node[role=button]")
    time.sleep(1)
    report(
        "A slider",
        [
            page.evaluate(REDRAW, SLIDE % (name, share))
            for share in (0.5, 0.6, 0.7, 0.8, 0.9, 1)
            for name in ("paths", "activities")
        ],
    )
    filters = []
    for node in range(1, 6):
        for offer in (0, 1):
            page.locator("g.node[role=button]").nth(node).dispatch_event("click")
            filters.append(
                page.evaluate(REDRAW, f'document.querySelectorAll(".inspector button")[{offer}].click()')
            )
            page.evaluate(REDRAW, 'document.querySelector("#chips button").click()')
    report("A new filter", filters)
    browser.close()

    def cached():
        client.post("/api/analysers/dfg", json={"log": log}).raise_for_status()

    cached()
    report("A cached result, whole request", [1000 * seconds(cached) for _ in range(300)])

    with public_log("bpic2015_1.xes.gz").open("rb") as file:
        hard = client.post("/api/files", files={"file": file}).json()["id"]
    for limit in range(40, 48):
        client.post(
            "/api/analysers/discover",
            json={"log": hard, "time_limit": limit},
            headers={"prefer": "respond-async"},
        )
    time.sleep(2)
    report(
        "/healthz while jobs fill every worker",
        [1000 * seconds(lambda: client.get("/healthz")) + (time.sleep(0.005) or 0) for _ in range(1500)],
    )
    assert any(each["queued"] for each in client.get("/api/jobs").json())
