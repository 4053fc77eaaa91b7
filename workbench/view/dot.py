"""Graphs and tables in Graphviz's language, in the one style of all our pictures."""

import re
import textwrap
from html import escape

from workbench.view import theme
from workbench.view.blocks import Edge, Graph, Node, Table
from workbench.view.formatting import shown

_PEN = f'fontname="{theme.FONT}" color="{theme.INK}"'
SHAPES: dict[str, dict[str, object]] = {
    "activity": {"shape": "box", "style": "rounded,filled", "color": theme.BLUE, "margin": "0.16,0.07"},
    "start": {"shape": "circle", "fillcolor": theme.GREEN, "color": theme.GREEN, "fontcolor": "white"},
    "end": {"shape": "doublecircle", "fillcolor": theme.RED, "color": theme.RED, "fontcolor": "white"},
    "place": {"shape": "circle", "width": 0.4, "fixedsize": "true"},
    "final": {"shape": "doublecircle", "width": 0.32, "fixedsize": "true"},
    "transition": {"shape": "box", "width": 0.45, "height": 0.45, "fillcolor": theme.PALE_BLUE},
    "operator": {"shape": "circle", "width": 0.36, "fixedsize": "true", "fontsize": 15},
    "silent": {"shape": "box", "width": 0.14, "height": 0.45, "fillcolor": theme.INK, "label": ""},
}


def graph_to_dot(graph: Graph, *, caption: bool = True) -> str:
    """Return the DOT source of a graph. Nodes are named by position, so no user's text is ever a name."""
    whole = {
        "rankdir": {"down": "TB", "right": "LR"}[graph.direction],
        "label": _wrap(graph.caption, 100) if caption else "",
        "fontname": theme.FONT,
        "fontsize": 11,
        "fontcolor": theme.MUTED,
        "nodesep": 0.3,
        "ranksep": 0.35,
        "pad": 0.2,
        "ordering": "out" if any(node.shape == "operator" for node in graph.nodes) else "",
    }
    lines = [
        f"graph {_attributes(whole)}",
        f'node [{_PEN} fontsize=12 fontcolor="{theme.INK}" style=filled fillcolor=white]',
        f'edge [{_PEN} fontsize=10 fontcolor="{theme.MUTED}" arrowsize=0.7]',
        *(f"n{position} {_attributes(_node(node))}" for position, node in enumerate(graph.nodes)),
        *(f"n{edge.source} -> n{edge.target} {_attributes(_edge(edge))}" for edge in graph.edges),
    ]
    # The start and the end stand at the rims, whatever loops back near them.
    for position, node in enumerate(graph.nodes):
        if rank := {"start": "source", "end": "sink"}.get(node.shape):
            lines.append(f"{{rank={rank}; n{position}}}")
    return "digraph {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def table_to_dot(table: Table) -> str:
    """Return the DOT source of a table drawn as a grid."""

    def cell(value: str, heading: bool) -> str:
        lines = escape(printable(_wrap(value, 18))).replace("\\", "\\\\").replace("\n", "<br/>")
        return f'<td bgcolor="{theme.PALE_BLUE if heading else "white"}">{lines or " "}</td>'

    text = shown(table)
    rows = "".join(
        "<tr>" + "".join(cell(value, top == 0 or left == 0) for left, value in enumerate(row)) + "</tr>\n"
        for top, row in enumerate([text.headings, *text.rows])
    )
    grid = f'<table border="0" cellborder="1" cellspacing="0" cellpadding="5" color="{theme.GREY}">\n{rows}</table>'
    return f'digraph {{ table [shape=plain fontname="{theme.FONT}" fontsize=11 label=<{grid}>] }}\n'


def printable(text: str) -> str:
    """Replace the control characters that would steer a terminal or break an SVG file."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", "\ufffd", text)


def _node(node: Node) -> dict[str, object]:
    label = "\n".join(filter(None, [_wrap(node.label, 26), node.detail]))
    look: dict[str, object] = {"label": label}
    if node.shape == "activity":
        # The darker half of the scale is skipped over so that the text keeps its contrast.
        dark = node.weight > 0.6
        shade = 0.4 + 0.6 * node.weight if dark else 0.7 * node.weight
        look |= {
            "fillcolor": theme.blend(theme.PALE_BLUE, theme.BLUE, shade),
            "fontcolor": "white" if dark else theme.INK,
        }
    elif node.shape in ("start", "end"):
        look |= {"fontsize": 10, "margin": 0.02, "width": 0.55}
    elif node.shape in ("place", "final"):
        tokens = "●" * node.tokens if node.tokens < 3 else node.tokens
        # Long ids are made by programs and would only bury the net.
        look = {"label": tokens, "xlabel": node.detail or (label if len(label) <= 12 else ""), "fontsize": 11}
    look |= SHAPES[node.shape]
    if node.colour:
        fill = theme.blend(theme.WHITE, node.colour, 0.22)
        look |= {"fillcolor": fill, "color": node.colour, "fontcolor": theme.INK, "penwidth": 1.6}
    if node.lit:
        look |= {"fillcolor": theme.PALE_GREEN, "color": theme.GREEN, "penwidth": 2}
    if node.alert is not None:
        look |= {
            "fillcolor": theme.blend(theme.PALE_RED, theme.LIGHT_RED, node.alert),
            "color": theme.RED,
            "penwidth": 1.6,
        }
    return look


def _edge(edge: Edge) -> dict[str, object]:
    look: dict[str, object] = {"style": "dashed" if edge.dashed else "solid"}
    if edge.label:
        margin = " " * (2 + round(edge.weight or 0))  # Clear of a wide arrowhead.
        look["label"] = "\n".join(f"{margin}{line} " for line in edge.label.split("\n"))
    if edge.weight is not None:
        look["penwidth"] = round(0.8 + 4.2 * edge.weight, 2)
        look["color"] = theme.blend(theme.GREY, theme.BLUE, edge.weight)
        look["weight"] = 1 + round(20 * edge.weight)  # Keeps the main road straight.
    if edge.colour:
        look |= {"color": edge.colour, "fontcolor": theme.blend(edge.colour, theme.INK, 0.35)}
    return look


def _attributes(attributes: dict[str, object]) -> str:
    return "[" + " ".join(f'{name}="{_quote(str(value))}"' for name, value in attributes.items()) + "]"


def _quote(text: str) -> str:
    """Graphviz reads both backslash escapes and HTML entities inside quotes."""
    escapes = {"\\": "\\\\", '"': '\\"', "&": "&amp;", "\n": "\\n"}
    return printable(text).translate(str.maketrans(escapes))


def _wrap(text: str, width: int) -> str:
    return textwrap.fill(text, width, max_lines=8, placeholder=" …", break_on_hyphens=False)
