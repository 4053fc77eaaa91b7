"""The tab of a log's strange cases."""

from workbench import EventLog, Page, Panel, Tab, pages


@pages
def anomaly_pages() -> list[Page]:
    panel = Panel("anomalous_cases", "Strange cases", ["detector", "budget"])
    return [Page(EventLog, [Tab("anomalies", "Anomalies", [panel], position=70)])]
