"""The tabs of a log's map and model, and its footprint."""

from workbench import EventLog, Page, Panel, PetriNet, Tab, pages


@pages
def discovery_pages() -> list[Page]:
    shown = ["activities", "paths", "by"]
    dfg = Panel("dfg", "Process map", shown, sliders=True, large=True, script="map.js")
    miners = "Miner", PetriNet
    miner = Panel("inductive", "Model", ["noise"], name="model", sliders=True, alternatives=miners)
    tabs = [
        Tab("map", "Map", [dfg], position=10),
        Tab("variants", "Variants", [Panel("footprint", "Footprint")], position=21),
        Tab("model", "Model", [miner], position=60),
    ]
    return [Page(EventLog, tabs)]
