"""The kernel's own extensions, registered as any plugin's are: files of a view, a log's variants, a tree's net."""

import dataclasses
import json

from workbench.model.log import EventLog
from workbench.model.net import PetriNet
from workbench.model.partitions import PartitionedLog
from workbench.model.tree import ProcessTree
from workbench.model.variants import Variants
from workbench.plugin.conversion import conversion
from workbench.plugin.result import Result
from workbench.plugin.writer import writer
from workbench.view import html
from workbench.view.blocks import Graph, Picture, Table, saved_tables
from workbench.view.dot import graph_to_dot
from workbench.view.picture import draw


@conversion
def variants_of_log(log: EventLog) -> Variants:
    return dataclasses.replace(log.variants, notes=(*log.notes, *log.open_notes))


@conversion
def variants_of_partitions(log: PartitionedLog) -> Variants:
    return dataclasses.replace(log.variants, notes=(*log.notes, *log.open_notes))


@conversion
def net_of_tree(tree: ProcessTree) -> PetriNet:
    return tree.to_net()


def _graphs(result: Result) -> list[Graph]:
    return [block for block in result.cached_view if isinstance(block, Graph)]


def _drawable(result: Result) -> list[Picture | Table]:
    """Return first what a result's picture is: a graph, chart or image, or else a table as screens show it."""
    view = result.cached_view
    tables = saved_tables(view)
    if tables and tables[0].folded:
        tables = [block for block in reversed(view) if isinstance(block, Table) and not block.folded] + tables
    return [*(block for block in view if isinstance(block, Picture)), *tables]


@writer(".json", "application/json")
def write_json(result: Result) -> bytes:
    return json.dumps(result.to_dict(), ensure_ascii=False).encode()


@writer(".html", "text/html; charset=utf-8")
def write_html(result: Result) -> bytes:
    return html.document(result.blocks()).encode()


@writer(".svg", "image/svg+xml", when=_drawable)
def write_svg(result: Result) -> bytes:
    return draw(_drawable(result)[0], "svg")


@writer(".png", "image/png", when=_drawable)
def write_png(result: Result) -> bytes:
    return draw(_drawable(result)[0], "png")


@writer(".pdf", "application/pdf", when=_drawable)
def write_pdf(result: Result) -> bytes:
    return draw(_drawable(result)[0], "pdf")


@writer(".dot", "text/vnd.graphviz; charset=utf-8", when=_graphs)
def write_dot(result: Result) -> bytes:
    return graph_to_dot(_graphs(result)[0]).encode()
