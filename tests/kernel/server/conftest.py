import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE = 40_000
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="package")
def workspace(tmp_path_factory):
    return tmp_path_factory.mktemp("workspace")


@pytest.fixture(scope="package")
def client(serving, workspace):
    with serving(workspace, "--max-upload-mb", "1") as client:
        yield client


@pytest.fixture
def upload(client):
    def upload(name, content, to=client):
        return to.post("/api/files", files={"file": (name, content)}).raise_for_status().json()["id"]

    return upload


@pytest.fixture(scope="module")
def browser():
    chromium = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not chromium:
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def page(browser, client):
    expect.set_options(timeout=PATIENCE)  # The first model has to wait for numba.
    page, trouble = browser.new_page(), []
    page.on("pageerror", trouble.append)
    page.on("console", lambda message: trouble.append(message.text))
    page.trusted, page.trouble = [str(client.base_url)], trouble
    page.on(
        "request", lambda request: request.url.startswith(tuple(page.trusted)) or trouble.append(request.url)
    )
    page.set_default_timeout(PATIENCE)
    page.goto(str(client.base_url))
    yield page
    page.close()
    assert trouble == []
