"""The tab of the predictions for a log's cases."""

from workbench import EventLog, Page, Panel, Tab, pages


@pages
def learning_pages() -> list[Page]:
    panels = [
        Panel("predict_outcome", "An outcome", ["reaches", "outcome", "longer_than"], on_request=True),
        Panel("predict_remaining_time", "The remaining time", ["ends"], on_request=True),
    ]
    return [Page(EventLog, [Tab("prediction", "Prediction", panels, position=80)])]
