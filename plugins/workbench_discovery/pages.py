"""The tabs of a log's map and model, and its footprint."""

from workbench import EventLog, Page, Panel, PetriNet, Tab, pages


@pages
def discovery_pages() -> list[Page]:
    dfg = Panel(
        "dfg", "Process map", ["activities", "paths", "by"], sliders=True, large=True, script="map.js"
    )
    miner = Panel(
        "inductive", "Model", ["noise"], name="model", sliders=True, alternatives=("Miner", PetriNet)
    )
    tabs = [
        Tab("map", "Map", [dfg], position=10),
        Tab("variants", "Variants", [Panel("footprint", "Footprint")], position=21),
        Tab("model", "Model", [miner], position=60),
    ]
    return [Page(EventLog, tabs)]
