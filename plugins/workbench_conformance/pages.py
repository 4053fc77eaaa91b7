"""The deviations from a log's model, a net's soundness, and the token game on either."""

from dataclasses import replace

from workbench import EventLog, Page, Panel, PetriNet, Tab, pages


@pages
def conformance_pages() -> list[Page]:
    game = Panel("play", "Token game", script="game.js", without_form=True)
    on_the_model = [
        Panel("align", "Deviations", inputs_from={"net": "model"}),
        replace(game, inputs_from={"net": "model"}),
    ]
    net_tabs = [
        Tab("net", "Net", [Panel("soundness", "Soundness")], position=11),
        Tab("game", "Token game", [game], position=20),
    ]
    return [
        Page(EventLog, [Tab("model", "Model", on_the_model, position=61)]),
        Page(PetriNet, net_tabs, converts_results=True),
    ]
