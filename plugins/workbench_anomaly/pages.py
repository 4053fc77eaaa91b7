"""This plugin's tabs on the page."""

from workbench import Page, pages


@pages
def anomaly_pages() -> list[Page]:
    return []
