"""Graphs, charts, images and tables as SVG, PNG and PDF."""

import json
import re
import struct
import subprocess
import sys
from base64 import b64encode
from html import escape
from typing import Literal

from workbench.errors import InputError
from workbench.view.blocks import Chart, Graph, Image, Picture, Table
from workbench.view.charts import CONFIG
from workbench.view.dot import graph_to_dot, printable, table_to_dot

MAX_ARROWS = 2_000
MAX_CELLS = 5_000
MAX_LAYOUT_SECONDS = 6

Format = Literal["svg", "png", "pdf"]

# Graphviz holds the interpreter and cannot be interrupted, so it runs in a process that can be ended.
_LAYOUT = """
import sys
sys.path[:] = sys.argv[2:]
import pygraphviz
graph = pygraphviz.AGraph(string=sys.stdin.buffer.read().decode())
if sys.argv[1] == "png":
    graph.graph_attr.update(dpi=144, size="50,50")
sys.stdout.buffer.write(graph.draw(format=sys.argv[1], prog="dot"))
"""


def draw(block: Picture | Table, format: Format, *, caption: bool = True) -> bytes:
    """Return a picture of a block, or refuse one that is too large to be drawn or read."""
    match block:
        case Graph():
            return _draw_graph(block, format, caption)
        case Chart():
            return _draw_chart(block, format)
        case Image():
            return _draw_image(block, format)
        case Table():
            refusal = f"'{block.title}' is too large to draw"
            remedy = "Save it as .csv or .json instead."
            if (block.rows.height + 1) * block.rows.width > MAX_CELLS:
                raise InputError(f"{refusal}: the limit is {MAX_CELLS:,} cells. {remedy}")
            return _lay_out(table_to_dot(block), format, refusal, remedy)


def _draw_graph(graph: Graph, format: Format, caption: bool) -> bytes:
    refusal = f"The picture would have {len(graph.nodes):,} nodes and {len(graph.edges):,} arrows"
    remedy = f"{graph.remedy} A .dot file can be saved at any size.".strip()
    if len(graph.edges) > MAX_ARROWS:
        raise InputError(f"{refusal}; the limit is {MAX_ARROWS:,} arrows. {remedy}")
    picture = _lay_out(graph_to_dot(graph, caption=caption), format, refusal, remedy)
    if format != "svg":
        return picture

    def described(group: re.Match[str]) -> str:
        """Give a node or an arrow its tooltip, and say in JSON what it stands for, so that a page can offer it."""
        places = [int(position) for position in group.groups() if position]
        ends = [
            {key: getattr(graph.nodes[place], key) for key in ("label", "shape", "detail", "id")}
            for place in places
        ]
        about = {"node": ends[0]} if len(ends) == 1 else {"source": ends[0], "target": ends[1]}
        title = escape(printable(" → ".join(end["label"] for end in ends)), quote=False)
        return f' data-about="{escape(json.dumps(about))}">\n<title>{title}</title>'

    return re.sub(r">\s*<title>n(\d+)(?:&#45;&gt;n(\d+))?</title>", described, picture.decode()).encode()


def _lay_out(dot: str, format: Format, refusal: str, remedy: str) -> bytes:
    command = [sys.executable, "-I", "-c", _LAYOUT, format, *filter(None, sys.path)]
    try:
        done = subprocess.run(command, input=dot.encode(), capture_output=True, timeout=MAX_LAYOUT_SECONDS)
    except subprocess.TimeoutExpired:
        raise InputError(
            f"{refusal}; its layout passed the limit of {MAX_LAYOUT_SECONDS} s. {remedy}"
        ) from None
    if done.returncode:
        raise RuntimeError(f"Graphviz failed: {done.stderr.decode(errors='replace')}")
    return done.stdout


def _draw_image(image: Image, format: Format) -> bytes:
    if format == "png":
        return image.png
    width, height = struct.unpack_from(">II", image.png, 16)
    size = f'width="{width}" height="{height}"'
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {width} {height}">'
        f'<image {size} href="data:image/png;base64,{b64encode(image.png).decode()}"/></svg>'
    )
    if format == "svg":
        return svg.encode()
    import vl_convert

    return vl_convert.svg_to_pdf(svg)


def _draw_chart(chart: Chart, format: Format) -> bytes:
    import vl_convert

    spec = {"config": CONFIG, **chart.spec}
    svg = vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
    if format == "svg":
        return svg.encode()
    return vl_convert.svg_to_png(svg, scale=2) if format == "png" else vl_convert.svg_to_pdf(svg)
