"""The tabs on a log's variants, cases, times and resources, its filters, and a net's picture."""

from workbench import EventLog, Page, Panel, PetriNet, Tab, pages


@pages
def explore_pages() -> list[Page]:
    cases = [Panel("timeline", "One case", ["case_id"]), Panel("durations", "All cases")]
    times = [
        Panel("bottlenecks", "Bottlenecks", ["hours"]),
        Panel("in_progress", "Work in progress"),
        Panel("dotted_chart", "Dotted chart", ["sort_by", "relative"]),
    ]
    resources = [Panel("resources", "Load", ["hours"]), Panel("handovers", "Handovers")]
    tabs = [
        Tab("variants", "Variants", [Panel("variants", "Variants")], position=20),
        Tab("cases", "Cases", cases, position=30),
        Tab("time", "Time", times, position=40),
        Tab("resources", "Resources", resources, position=50),
    ]
    shown = ["having", "without", "since", "until", "min_duration", "max_duration", "where", "coverage"]
    filters = Panel("filter", "Keep the cases that meet all of these", shown, on_request=True)
    picture = Tab("net", "Net", [Panel("draw_net", "Petri net")], position=10)
    return [
        Page(EventLog, tabs, filters=filters, headline="summary", script="log.js"),
        Page(PetriNet, [picture], converts_results=True),
    ]
