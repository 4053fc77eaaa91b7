"""The pages. Every one is `/` with a query, so that all links are relative and hold the whole state."""

import re
from asyncio import to_thread
from dataclasses import replace
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse, HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from workbench import reading
from workbench.plugin.analyser import analysers
from workbench.plugin.pages import KERNEL_TABS, Panel, static_files
from workbench.plugin.registry import plugins, unmet_need
from workbench.server.http.api import CurrentService
from workbench.server.http.disconnects import while_connected
from workbench.server.http.schema import offered
from workbench.server.jobs.failures import NotFoundError
from workbench.server.jobs.service import Service
from workbench.server.web.forms import field_of, form_of, reading_fields
from workbench.server.web.layout import alternatives_to, pages_of, starters, tabs_of
from workbench.server.workspace.catalogue import Item
from workbench.server.workspace.describing import Description
from workbench.view import html
from workbench.view.dot import printable
from workbench.view.formatting import in_words

_templates = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters["words"] = in_words
_templates.globals |= {"static_files": static_files, "KERNEL_TABS": KERNEL_TABS}

routes = APIRouter()


def render(template: str, status: int = 200, **context: Any) -> Response:
    text = printable(_templates.get_template(template).render(context))
    return HTMLResponse(text, status, {"cache-control": "no-store"})


@routes.get("/blocks.css")
async def block_style() -> Response:
    return Response(html.style(), media_type="text/css")


@routes.get("/plugins/{package}/{name}")
async def plugin_file(package: str, name: str) -> Response:
    """The address is only a key among the files that the plugins ship, and never becomes a path."""
    path = static_files().get(f"plugins/{package}/{name}")
    if path is None:
        raise NotFoundError("No plugin has this script or style sheet.")
    return FileResponse(path)


@routes.get("/docs")
def docs(request: Request, service: CurrentService) -> Response:
    paths = request.app.openapi()["paths"]
    paths = {path: methods for path, methods in paths.items() if not path.startswith("/api/analysers/")}
    signatures = {name: analyser.signature for name, analyser in analysers.installed.items()}
    fields = {name: list(map(field_of, offered(signatures[name].options))) for name in signatures}
    limits = service.workers.limits
    return render("docs.html", paths=paths, signatures=signatures, fields=fields, limits=limits)


@routes.get("/")
async def open_page(
    service: CurrentService,
    request: Request,
    item: str = "",
    tab: str = "",
    analyser: str = "",
    new: str = "",
) -> Response:
    if item:
        async with while_connected(request):
            return await _item_page(service, await service.item(item), tab, analyser)
    if new in starters():
        return render("new.html", starter=starters()[new])
    latest = service.jobs.latest()[:10]
    return render(
        "home.html",
        files=await to_thread(service.workspace.items, "file"),
        results=await to_thread(service.workspace.items, "result"),
        samples=reading.samples(),
        starters=starters(),
        jobs=[job for job in latest if job.status == "running" or job.cause == "interrupted"],
        plugins=plugins(),
    )


async def _item_page(service: Service, item: Item, chosen: str, analyser: str) -> Response:
    description = await service.description(item)
    pages, tabs = pages_of(description), tabs_of(item.kind, description)
    if chosen not in tabs or (chosen == "import" and not description.may_be_log):
        chosen = "import" if description.questions and "import" in tabs else next(iter(tabs))
    forms, alternatives = [], {}
    if chosen == "more" and analyser in description.takers:
        panel = Panel(analyser, in_words(analyser), on_request=True)
        forms.append(await form_of(panel, description, service, show_first=True))
    for panel in tabs[chosen].panels:
        choices = alternatives_to(panel, description)
        if analyser in choices:
            panel = replace(panel, analyser=analyser, name=panel.name or panel.analyser)
        alternatives[panel.analyser] = choices
        forms.append(await form_of(panel, description, service))
    filters = [page.filters for page in pages if page.filters and page.filters.analyser in description.takers]
    return render(
        "item.html",
        item=item,
        description=description,
        tabs=tabs,
        chosen=chosen,
        forms=forms,
        alternatives=alternatives,
        filters=await form_of(filters[0], description, service) if filters else None,
        headline=next((page.headline for page in pages if page.headline in description.takers), ""),
        scripts=[*(page.script for page in pages if page.script), *tabs[chosen].scripts],
        offers=_offers_by_plugin(description),
        reading=reading_fields(description),
    )


def _offers_by_plugin(description: Description) -> dict[str, dict[str, str]]:
    """Return each plugin's analysers that take the item, with what each lacks or else its first sentence."""
    offers: dict[str, dict[str, str]] = {}
    for plugin in plugins():
        for extension in plugin.adds:
            if extension.point is analysers and extension.name in description.takers:
                sentence = re.split(r"\.(?: |$)|\.?\n", extension.value.signature.description)[0]
                remark = unmet_need(extension.function) or f"{sentence}."
                offers.setdefault(plugin.name, {})[extension.name] = remark
    return offers
