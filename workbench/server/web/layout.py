"""Which tabs an item has, put together from the pages of all plugins."""

from dataclasses import dataclass, field, replace

from workbench.plugin.analyser import analysers
from workbench.plugin.conversion import route
from workbench.plugin.pages import Page, Panel, Tab, installed_pages
from workbench.server.workspace.catalogue import Kind
from workbench.server.workspace.describing import Description, takes


@dataclass
class JoinedTab:
    """What all plugins give under one tab's name."""

    title: str
    panels: list[Panel] = field(default_factory=list)
    scripts: list[str] = field(default_factory=list)


def pages_of(description: Description) -> list[Page]:
    return [page for page in installed_pages() if page.data_type is description.page_type]


def tabs_of(kind: Kind, description: Description) -> dict[str, JoinedTab]:
    """Return an item's tabs by name. A panel whose input no earlier one gives asks the user for it."""
    joined: dict[str, JoinedTab] = {}
    parts = (tab for page in pages_of(description) for tab in page.tabs)
    for part in sorted(parts, key=lambda tab: tab.position):
        tab = joined.setdefault(part.name, JoinedTab(part.title))
        if part.script:
            tab.scripts.append(part.script)
        for panel in part.panels:
            earlier = {other.name or other.analyser for other in tab.panels}
            if not earlier.issuperset(panel.inputs_from.values()):
                panel = replace(panel, inputs_from={}, on_request=True, without_form=False, script="")
            tab.panels.append(panel)
    tabs = {"result": JoinedTab("Result")} if kind == "result" else {}
    tabs |= {name: tab for name, tab in joined.items() if tab.panels or tab.scripts}
    tabs["more"] = JoinedTab("More" if tabs else "Analyse")
    if kind == "file" and (description.options or description.questions):
        tabs["import"] = JoinedTab("Import")
    return tabs


def starters() -> dict[str, Tab]:
    """Return the home page's ways to new data, by name."""
    tabs = (page.starter for page in installed_pages() if page.starter)
    return {tab.name: tab for tab in sorted(tabs, key=lambda tab: tab.position)}


def alternatives_to(panel: Panel, description: Description) -> list[str]:
    """Return the analysers that the user may choose for a panel."""
    if not (panel.alternatives and description.page_type):
        return []
    return [
        name
        for name, analyser in analysers.installed.items()
        if len(analyser.signature.data) == 1
        and takes(analyser.signature.data[0], [description.page_type])
        and route(analyser.signature.returns, panel.alternatives[1]) is not None
    ]
