"""Blocks as HTML that needs no script and no network: for a notebook, a file and the server's page."""

from collections.abc import Sequence
from html import escape
from importlib.resources import files

from workbench.errors import InputError
from workbench.view.blocks import Block, Chart, Facts, Graph, Heading, Image, Note, Picture, Table
from workbench.view.formatting import on_screen, shown, shown_facts
from workbench.view.picture import draw

MAX_ROWS = 200
MAX_COLUMNS = 100


def style() -> str:
    """Return the style sheet of the blocks."""
    return files(__package__).joinpath("blocks.css").read_text("utf-8")


def bare(blocks: Sequence[Block]) -> str:
    """Return the blocks for a page that has their style sheet."""
    return "".join(map(_section, on_screen(blocks)))


def fragment(blocks: Sequence[Block]) -> str:
    """Return the blocks with their style, to stand inside another page."""
    return f'<style>{style()}</style>\n<div class="workbench">\n{bare(blocks)}</div>\n'


def document(blocks: Sequence[Block]) -> str:
    """Return a whole page, with its first heading for a title."""
    title = next((block.text for block in blocks if isinstance(block, Heading)), "Workbench")
    return (
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(title)}</title>\n"
        f'<body style="max-width: 1100px; margin: auto">\n{fragment(blocks)}</html>\n'
    )


def _section(block: Block) -> str:
    """Let a script find a block by its id."""
    return (
        f'<section data-block="{escape(block.id)}">{_block(block)}</section>' if block.id else _block(block)
    )


def _block(block: Block) -> str:
    match block:
        case Facts():
            pairs = (
                f"<div>{_tag('dt', name)}{_tag('dd', value)}</div>"
                for name, value in shown_facts(block).items()
            )
            return f"<dl>{''.join(pairs)}</dl>\n"
        case Heading():
            return _tag("h2", block.text) + "\n"
        case Note():
            return _tag("p", block.text, "note") + "\n"
        case Table(folded=True):
            return f"<details>{_tag('summary', block.title)}{_table(block)}</details>\n"
        case Table():
            return f"{_tag('h3', block.title)}{_table(block)}\n"
        case Graph() | Chart() | Image():
            return f"{_tag('h3', block.title)}{_figure(block)}\n"


def _table(block: Table) -> str:
    text = shown(block, MAX_ROWS, MAX_COLUMNS)

    def line(tag: str, cells: Sequence[str]) -> str:
        return "<tr>" + "".join(_tag(tag, *cell) for cell in zip(cells, text.kinds, strict=True)) + "</tr>"

    body = "".join(line("td", row) for row in text.rows)
    table = f"<table><thead>{line('th', text.headings)}</thead><tbody>{body}</tbody></table>"
    caption = _tag("p", text.caption, "caption") if text.caption else ""
    return f'<div class="scroll" tabindex="0">{table}</div>{caption}'


def _figure(block: Picture) -> str:
    try:
        svg = draw(block, "svg", caption=False).decode()
    except InputError as refusal:
        return _tag("p", refusal, "note")
    caption = _tag("p", block.caption, "caption") if isinstance(block, Graph) and block.caption else ""
    return f"{caption}<figure>{svg[svg.index('<svg') :]}</figure>"


def _tag(name: str, content: object, kind: str = "") -> str:
    opening = f'{name} class="{kind}"' if kind else name
    return f"<{opening}>{escape(str(content))}</{name}>"
