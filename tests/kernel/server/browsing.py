"""What a user does on the page."""


def press(page, name):
    page.get_by_role("button", name=name).first.click()


def go(page, tab):
    page.get_by_role("link", name=tab, exact=True).click()


def panel(page, analyser):
    return page.locator(f"[data-analyser={analyser}]")


def field(page, name):
    return page.locator(f"[data-field={name}]:visible")
