"""What a user sees of a result, on a screen and in a file."""

import io

import polars as pl

import workbench as wb
from workbench.plugin.writer import writer_of
from workbench.view.formatting import shown, shown_facts


def block(result, id):
    (found,) = (block for block in result.view() if block.id == id)
    return found


def facts(result):
    """Return the text of each fact by its label."""
    blocks = (block for block in result.view() if isinstance(block, wb.Facts))
    return {label: text for block in blocks for label, text in shown_facts(block).items()}


def table(result, id):
    """Return the text of a table's cells, as a list under each heading."""
    text = shown(block(result, id))
    return {heading: [row[at] for row in text.rows] for at, heading in enumerate(text.headings)}


def layers(result, id):
    """Return each layer of a chart as the values along its channels, and their titles under 'titles'."""

    def walk(spec):
        if "mark" in spec:
            channels = {name: own for name, own in spec["encoding"].items() if "field" in own}
            drawn = {
                name: [row[own["field"]] for row in spec["data"]["values"]] for name, own in channels.items()
            }
            yield drawn | {"titles": {name: own.get("title") for name, own in channels.items()}}
        for key in ("layer", "hconcat", "vconcat"):
            for part in spec.get(key, ()):
                yield from walk(part)

    return list(walk(block(result, id).spec))


def csv(result):
    return pl.read_csv(writer_of(result, "csv").write(result))


def sheets(result):
    """Return the rows of each sheet of its workbook, the headings first."""
    from python_calamine import CalamineWorkbook

    book = CalamineWorkbook.from_filelike(io.BytesIO(writer_of(result, "xlsx").write(result)))
    return {
        name: book.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in book.sheet_names
    }
