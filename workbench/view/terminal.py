"""Blocks as text for a terminal."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from threading import Timer

from rich import box, table
from rich.console import Console, RenderableType
from rich.text import Text

from workbench.view.blocks import Block, Chart, Facts, Graph, Heading, Image, Note, Table
from workbench.view.dot import printable
from workbench.view.formatting import on_screen, shown, shown_facts

MAX_ROWS = 30
MAX_COLUMNS = 31
PATIENCE_SECONDS = 0.4


def show(blocks: Sequence[Block], console: Console) -> None:
    """Print the blocks, with an empty line between them except in a run of notes."""
    blocks = on_screen(blocks)
    for position, block in enumerate(blocks):
        if position and not (isinstance(block, Note) and isinstance(blocks[position - 1], Note)):
            console.print()
        for part in _parts(block, console.width):
            console.print(part)


def plain(value: object, style: str = "") -> Text:
    """Return text that rich and the terminal will not read as markup or commands."""
    return Text(printable(str(value)), style)


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float, float], None]]:
    """Yield a listener to progress. At a terminal its bar appears once the work has taken a moment."""
    if not sys.stderr.isatty():
        yield lambda *_: None
        return
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    bar = Progress(*columns, console=Console(stderr=True), transient=True)
    working = bar.add_task("Working", total=None)
    counting = bar.add_task("", visible=False)

    def listener(task: str, done: float, total: float) -> None:
        bar.update(counting, description=printable(task), completed=done, total=total, visible=done < total)
        bar.update(working, visible=done >= total)

    timer = Timer(PATIENCE_SECONDS, bar.start)
    timer.start()
    try:
        yield listener
    finally:
        timer.cancel()
        timer.join()
        if bar.live.is_started:
            bar.stop()


def _parts(block: Block, width: int) -> Iterator[RenderableType]:
    match block:
        case Facts():
            grid = table.Table.grid(padding=(0, 2))
            for name, value in shown_facts(block).items():
                grid.add_row(plain(name, "dim"), plain(value, "bold"))
            yield grid
        case Heading():
            yield plain(block.text, "bold underline")
        case Note():
            yield plain(f"Note: {block.text}", "dim")
        case Graph() | Chart() | Image():
            yield plain(block.title, "bold") + plain("  (a picture: save it as .svg, .png or .pdf)", "dim")
            if isinstance(block, Graph) and block.caption:
                yield plain(block.caption, "dim")
        case Table(folded=True):
            yield plain(block.title, "bold") + plain("  (a table for files: save it as .xlsx)", "dim")
        case Table():
            yield plain(block.title, "bold")
            yield from _table(block, width)


def _table(block: Table, width: int) -> Iterator[RenderableType]:
    text = shown(block, MAX_ROWS, min(MAX_COLUMNS, max(2, width // 4 - 5)))
    grid = table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading, kind in zip(text.headings, text.kinds, strict=True):
        grid.add_column(plain(heading), justify="right" if kind == "number" else "left", overflow="fold")
    for row in text.rows:
        grid.add_row(*map(plain, row))
    yield grid
    if text.caption:
        yield plain(text.caption, "dim")
