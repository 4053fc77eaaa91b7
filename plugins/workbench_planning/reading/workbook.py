"""A plan from the sheets of a workbook."""

import re

import polars as pl

from workbench import InputError, NamedTable, Tables, conversion
from workbench.toolkit import in_words, note_on
from workbench_planning.model.headings import is_remark, slug
from workbench_planning.model.production_plan import FIGURES, ProductionPlan
from workbench_planning.reading.assembly import assemble
from workbench_planning.reading.entries import PlanEntries, RowTable, declarations_first

FORMAT_SHEET = "File format"


@conversion
def plan_of_tables(tables: Tables) -> ProductionPlan:
    sheets = {name: sheet for name, sheet in tables.tables.items() if not re.match(r"(?i)notes?\b", name)}
    collected = PlanEntries(tables.source)
    if FORMAT_SHEET in sheets:
        stamp = sheets.pop(FORMAT_SHEET).typed
        collected.set_version(stamp.item(0, 0) if stamp.height else None)
        collected.is_saved = True
    elif tables.by_workbench and _has_layout_of_version_1(sheets):
        collected.version, collected.is_saved = 1, True

    has_products = any(slug(name) == "products" for name in sheets)
    names = [name for name in sheets if has_products and collected.is_plan_table(name)]
    for name in sorted(names, key=declarations_first):
        collected.add_table(name, sheets[name])
    others = {name: sheet for name, sheet in sheets.items() if name not in names and not is_remark(name)}
    for name, sheet in others.items():
        _check_unused(collected, name, sheet)
    if not any(slug(name) == "usage" for name in names):
        collected.row_tables.append(RowTable(f"{tables.source} has no sheet 'Usage'", "hours", set()))

    return assemble(collected, (), tables.notes + note_on(others, "These sheets are no part of a plan"))


def _has_layout_of_version_1(sheets: dict[str, NamedTable]) -> bool:
    """Return whether the sheets and headings are exactly those that Workbench wrote before it named a version."""

    def is_written(text: str, others: tuple[str, ...]) -> bool:
        return text == in_words(slug(text)) and (slug(text) in (*FIGURES, *others) or text.endswith(" cost"))

    tables = "products", "resources", "usage", "evidence"
    extras = "product", "resource", "hours", "cases", "overlap"
    main_sheets = [sheets[name] for name in ("Products", "Resources", "Usage") if name in sheets]
    has_columns = all(is_written(column, extras) for sheet in main_sheets for column in sheet.cells.columns)
    return has_columns and all(is_written(name, tables) for name in sheets)


def _check_unused(collected: PlanEntries, name: str, sheet: NamedTable) -> None:
    """Refuse a sheet of numbers about the plan's products or resources, as the plan may need them."""
    texts = [column.str.strip_chars() for column in sheet.cells if column.dtype == pl.String]
    mentioned = {*sheet.cells.columns, *(text for column in texts for text in column.unique())}
    is_about_plan = not mentioned.isdisjoint(collected.declared("product", "resource"))
    if is_about_plan and any(dtype.is_numeric() for dtype in sheet.typed.dtypes):
        raise InputError(
            f"{collected.source}: the sheet '{name}' has numbers for the plan, but its name does not say which. "
            "Name it Demand, Usage, Resources or after one figure, such as Opening stock. "
            f"To leave it out, name it 'Note {name}'."
        )
