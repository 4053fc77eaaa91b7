"""Pages: the tabs, panels and scripts that plugins add to each type of data.

A `script` is the name of an ES module in the folder `static` of the plugin's package. A style sheet of the same name
is loaded with it.
"""

import logging
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import TypeVar

from workbench.errors import suggestion
from workbench.plugin.analyser import analysers, data_types
from workbench.plugin.conversion import noun, route
from workbench.plugin.registry import Point

KERNEL_TABS = ("result", "more", "import")


@dataclass(frozen=True)
class Panel:
    """An analyser's form, and its result on the page's data."""

    analyser: str
    title: str
    shown: Sequence[str] = ()
    """The options in plain view. The others are folded away."""
    _: KW_ONLY
    name: str = ""
    """What the address and other panels call it, if not by its analyser."""
    inputs_from: Mapping[str, str] = field(default_factory=dict)
    """The parameters that take the result of another panel of the tab, each with that panel's name."""
    on_request: bool = False
    """Whether it runs only when asked."""
    sliders: bool = False
    """Whether the shares in plain view are sliders."""
    large: bool = False
    """Whether its graph fills the window."""
    alternatives: tuple[str, type] | None = None
    """A label and a type. The user may choose any other analyser that makes this type of the page's data alone."""
    script: str = ""
    """Its default export is called with the panel, each time that a result is shown."""
    without_form: bool = False
    """Whether the script sets the options in place of a form. They are dropped when the data changes."""


@dataclass(frozen=True)
class Tab:
    """Panels under one title. Tabs of one name are joined, whichever plugins they come from."""

    name: str
    title: str
    panels: Sequence[Panel] = ()
    _: KW_ONLY
    position: float = 100
    """The lower, the earlier: among the tabs, and among the parts of a joined one."""
    script: str = ""
    """Its default export is called with an empty element above the panels."""


@dataclass(frozen=True)
class Page:
    """What a plugin adds to the page of one type of data."""

    data_type: type
    tabs: Sequence[Tab] = ()
    _: KW_ONLY
    converts_results: bool = False
    """Whether a result gets this page if it only converts to the type. A file always does."""
    filters: Panel | None = None
    """The form of the analyser that the data passes before any panel gets it, once for each filter."""
    headline: str = ""
    """The analyser whose facts stand beside the filters."""
    starter: Tab | None = None
    """A link on the home page, to a page on which this tab's script makes new data of the type."""
    script: str = ""
    """As a tab's script, on every tab."""

    def __post_init__(self) -> None:
        if not isinstance(self.data_type, type):
            raise TypeError(f"A page is for a class, not for {self.data_type!r}.")


Provider = Callable[[], Sequence[Page]]
P = TypeVar("P", bound=Provider)
Part = TypeVar("Part", Page, Tab, Panel)


def _faults(provider: Provider) -> Iterator[str]:
    for page in provider():
        tabs = [*page.tabs, page.starter] if page.starter else page.tabs
        panels = [panel for tab in tabs for panel in tab.panels]
        if page.filters:
            panels.append(page.filters)
        if page.headline:
            panels.append(Panel(page.headline, ""))
        for panel in panels:
            yield from _panel_faults(panel, page.data_type)
        for tab in tabs:
            if tab.name in KERNEL_TABS:
                yield f"The kernel has a tab '{tab.name}' of its own. Rename it."
            feeding = {name for panel in tab.panels for name in panel.inputs_from.values()}
            for name in sorted(feeding - _panel_names(tab.name)):
                yield f"The tab '{tab.name}' has no panel '{name}' to take an input from."
        for script in (page.script, *(tab.script for tab in tabs), *(panel.script for panel in panels)):
            if script and _address(provider, script) not in _files_of(provider):
                yield f"There is no script '{script}' in the folder 'static' of its package."


def _panel_names(tab_name: str) -> set[str]:
    tabs = (tab for page in installed_pages() for tab in page.tabs if tab.name == tab_name)
    return {panel.name or panel.analyser for tab in tabs for panel in tab.panels}


def _panel_faults(panel: Panel, data_type: type) -> Iterator[str]:
    if panel.analyser not in analysers.installed:
        yield f"There is no analyser '{panel.analyser}'. {suggestion(panel.analyser, analysers.installed)}"
        return
    signature = analysers[panel.analyser].signature
    wanted = (kind for parameter in signature.data for kind in data_types(parameter))
    if not panel.inputs_from and all(route(data_type, kind) is None for kind in wanted):
        yield f"{panel.analyser} cannot take the page's data, {noun(data_type)}."
    known = [parameter.name for parameter in (*signature.data, *signature.options)]
    for name in (*panel.shown, *panel.inputs_from):
        if name not in known:
            yield f"{panel.analyser} has no option '{name}'. {suggestion(name, known)}"


providers: Point[Provider] = Point("pages", rules=_faults)


def pages(function: P) -> P:
    """Offer the pages that a function returns."""
    return providers.register(function, function.__name__, function)


@cache
def installed_pages() -> list[Page]:
    """Return every plugin's pages without the panels whose analyser is missing, and with addresses for scripts."""
    installed = []
    for name, provider in providers.installed.items():
        try:
            installed += [_resolved(page, provider) for page in provider()]
        except Exception as error:  # One plugin's mistake must not cost the others their pages.
            logging.getLogger(__name__).error("The pages of %s are left out: %r", name, error)
    return installed


@cache
def static_files() -> dict[str, Path]:
    """Return every plugin's scripts and style sheets by their address."""
    files = map(_files_of, providers.installed.values())
    return {address: path for of_plugin in files for address, path in of_plugin.items()}


def _resolved(page: Page, provider: Provider) -> Page:
    def addressed(part: Part) -> Part:
        return replace(part, script=part.script and _address(provider, part.script))

    def resolved_tab(tab: Tab) -> Tab:
        panels = [addressed(panel) for panel in tab.panels if panel.analyser in analysers.installed]
        return replace(addressed(tab), panels=panels, position=float(tab.position))

    tabs = [resolved_tab(tab) for tab in page.tabs if tab.name not in KERNEL_TABS]
    return replace(addressed(page), tabs=tabs, starter=page.starter and resolved_tab(page.starter))


def _package(provider: Provider) -> str:
    return provider.__module__.partition(".")[0]


def _address(provider: Provider, file_name: str) -> str:
    return f"plugins/{_package(provider)}/{file_name}"


def _files_of(provider: Provider) -> dict[str, Path]:
    """A plugin that is one file has no folder of its own, and so no scripts."""
    folders = getattr(sys.modules[_package(provider)], "__path__", ())
    paths = (path for folder in folders for path in Path(folder).glob("static/*"))
    return {_address(provider, path.name): path for path in paths if path.suffix in (".js", ".css")}
