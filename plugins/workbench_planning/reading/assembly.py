"""From entries to a plan, refusing whatever would make it another plan than the one that was meant."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import compress
from math import inf

import numpy as np
import polars as pl

from workbench import InputError, Notes
from workbench.toolkit import listing, note_on, suggestion
from workbench_planning.model.completion import complete
from workbench_planning.model.headings import slug
from workbench_planning.model.production_plan import FIGURES, VERSION, Floats, ProductionPlan, spec_of, spoken
from workbench_planning.reading.entries import PlanEntries
from workbench_planning.reading.periods import by_month_and_year, in_order, stray_period
from workbench_planning.reading.units import check_units

MAX_CELLS = 2_000_000
"""Products or resources times periods."""

Names = Mapping[str, Sequence[str]]
"""The names of each `product`, `resource` and `period`."""
EmptyCells = dict[str, pl.DataFrame]
"""By figure, the entries without a value for which no other entry gives one."""

_FIGURE = pl.col("figure").replace("blank", "hours")
"""An empty cell of a usage matrix is entered as 'blank', so that it can be noted, but it is hours like the others."""


def assemble(collected: PlanEntries, periods: Sequence[str], notes: Notes) -> ProductionPlan:
    """Return the plan of some entries. Without `periods`, it has those that the entries name."""
    entries, source = pl.concat(collected.parts), collected.source
    products, resources = tuple(collected.declared("product")), tuple(collected.declared("resource"))
    if not products:
        raise InputError(
            f"{source} has no products. A plan has the tables products, resources, usage and demand."
        )
    periods = tuple(periods or _periods(collected, entries))
    if max(len(products), len(resources)) * len(periods) > MAX_CELLS:
        raise InputError(f"{source} passes the limit of {MAX_CELLS:,} products or resources times periods.")
    for rows, heading in collected.lone_columns:
        if heading in periods:
            period = pl.when(pl.col("position").is_between(rows.start, rows.stop - 1)).then(pl.lit(heading))
            entries = entries.with_columns(period=period.otherwise("period"))

    names = {"product": products, "resource": resources, "period": periods}
    _check_entries(collected, entries, names)
    figures, empty_cells = _figures(collected, entries, names)
    _check_empty_cells(collected, entries, figures, empty_cells)
    usage = entries.filter(pl.col("value") > 0, figure="hours").select("product", "resource", hours="value")
    notes = (*notes, *_notes_on_empty_cells(entries, figures, empty_cells))
    stated = ProductionPlan(products, resources, periods, figures, usage, format_version=VERSION, notes=notes)
    _check_missing_rows(collected, stated)
    _check_costs(collected, stated)
    check_units(list(collected.headings.values()), stated)
    return complete(stated, source)


def _refuse(collected: PlanEntries, entries: pl.DataFrame, fault: str) -> None:
    if entries.height:
        entry = entries.sort("position").row(0, named=True)
        raise InputError(f"{collected.place(entry['position'])}: {_subject(entry)} {fault}.")


def _check_entries(collected: PlanEntries, entries: pl.DataFrame, names: Names) -> None:
    _refuse(collected, entries.filter(~pl.struct(_FIGURE, *names).is_first_distinct()), "is repeated")
    for key, known in names.items():
        unknown = entries.filter(~pl.col(key).is_in(known))
        if unknown.height:
            name, place = unknown[key][0], collected.place(unknown["position"][0])
            raise InputError(f"{place}: there is no {key} '{name}'. {suggestion(name, known)}")
    _refuse(collected, entries.filter(pl.col("value") < 0), "is negative")
    limits = [name for name, spec in FIGURES.items() if spec.may_be_unlimited]
    _refuse(collected, entries.filter(~_FIGURE.is_in(limits), value=inf), "cannot be unlimited")
    fixed = ["hours", *(name for name, spec in FIGURES.items() if not spec.varies)]
    dated = entries.filter(_FIGURE.is_in(fixed)).drop_nulls(["period", "value"])
    _refuse(collected, dated, "cannot vary by period")


def _periods(collected: PlanEntries, entries: pl.DataFrame) -> list[str]:
    """Return the periods of the figure that has the most, so that a mistyped one elsewhere is noticed."""
    by_figure = entries.drop_nulls("period").group_by("figure", maintain_order=True)
    lists = by_figure.agg(pl.col("period").unique(maintain_order=True))
    figure, periods = max(lists.rows(), key=lambda row: len(row[1]), default=("", ["1"]))
    if not collected.is_saved and (stray := stray_period(periods)):
        place = collected.place(entries.filter(period=stray)["position"][0])
        raise InputError(
            f"{place}: '{stray}' would be a period of its own among {listing(periods, 6)}. "
            "Name each period once and like the others, or head a remark 'Note'."
        )
    if collected.version > 1 and (dated := by_month_and_year(periods)):
        return dated
    rows = entries.filter(figure=figure).drop_nulls("period")
    steps = rows.select("period", next=pl.col("period").shift(-1).over("product", "resource"))
    return in_order(periods, steps.drop_nulls().unique(maintain_order=True).rows())


def _figures(
    collected: PlanEntries, entries: pl.DataFrame, names: Names
) -> tuple[dict[str, Floats], EmptyCells]:
    """Return each figure with NaN where nothing is said, and the empty cells."""
    numbered = entries.with_columns(
        pl.col(key).cast(pl.Enum(known)).to_physical().cast(pl.Int64).alias(f"{key}_index")
        for key, known in names.items()
    )
    figures, empty_cells = {}, {}
    for (name,), cells in numbered.filter(_FIGURE != "hours").group_by("figure", maintain_order=True):
        owner = spec_of(name).owner
        cells = cells.rename({f"{owner}_index": "row", "period_index": "column"})
        given, empty = cells.drop_nulls("value"), cells.filter(pl.col("value").is_null())
        values = _matrix(collected, given, len(names[owner]), len(names["period"]))
        if given.height:
            figures[name] = values
        if empty.height:
            empty_cells[name] = empty.filter(np.isnan(values[empty["row"], empty["column"].fill_null(0)]))
    return figures, empty_cells


def _matrix(collected: PlanEntries, given: pl.DataFrame, height: int, width: int) -> Floats:
    """Return a figure's values. An entry without a period holds for every period that has none of its own.

    It is refused if other numbers take its place everywhere.
    """
    undated, dated = given.filter(pl.col("period").is_null()), given.drop_nulls("period")
    rows, defaults = undated["row"].to_numpy(), undated["value"].to_numpy()[:, None]
    values = np.full((height, width), np.nan)
    values[rows] = defaults
    values[dated["row"], dated["column"]] = dated["value"]
    if (np.bincount(dated["row"].to_numpy(), minlength=height)[rows] == width).all():
        differs = np.asarray((values[rows] != defaults).any(axis=1))
        fault = "is given again for every period, with other numbers. Delete one of the two"
        _refuse(collected, undated.filter(differs), fault)
    return values


def _check_empty_cells(
    collected: PlanEntries, entries: pl.DataFrame, figures: Mapping[str, Floats], empty_cells: EmptyCells
) -> None:
    """Refuse the empty cells that could mean two things."""
    for name, empty in empty_cells.items():
        remedy = f"Write {_allowed_values(name)}"
        if not spec_of(name).may_be_empty:
            _refuse(collected, empty, f"is empty. {remedy}")
        if name == "overtime" and "overtime_cost" in figures:
            has_cost = np.asarray(~np.isnan(figures["overtime_cost"]).all(axis=1))
            _refuse(collected, empty.filter(has_cost[empty["row"]]), f"is empty, but has a cost. {remedy}")
    no_hours = entries.filter(pl.col("value").is_null(), figure="hours")
    _refuse(collected, no_hours, "is empty. Write a number, or 0")


def _notes_on_empty_cells(
    entries: pl.DataFrame, figures: Mapping[str, Floats], empty_cells: EmptyCells
) -> Iterator[str]:
    for name, empty in empty_cells.items():
        if name in figures:
            owners = empty[spec_of(name).owner].unique(maintain_order=True)
            yield from note_on(owners, f"No {spoken(name)} where its cell is empty", 6)
    blanks = entries.filter(figure="blank")["product", "resource"]
    pairs = (f"{product} on {resource}" for product, resource in blanks.iter_rows())
    yield from note_on(pairs, "An empty cell of the usage means no hours", 6)


def _check_missing_rows(collected: PlanEntries, stated: ProductionPlan) -> None:
    """Refuse a table of rows that leaves out a product or a resource for which its figure matters."""
    for where, figure, listed in collected.row_tables:
        owner = "product" if figure == "hours" else spec_of(figure).owner
        if figure == "hours":
            needs_row = np.full(len(stated.products), bool(stated.resources) and collected.version > 1)
            remedy = "Add its hours, or 0 on any resource if it uses none"
        else:
            needs_row = stated.is_silent_on(figure)
            if figure == "overtime":
                needs_row &= ~stated.is_silent_on("overtime_cost")
            elif spec_of(figure).may_be_empty:
                continue
            remedy = f"Add its {spoken(figure)}: {_allowed_values(figure)}"
        if missing := [name for name in compress(stated.names(owner), needs_row) if name not in listed]:
            raise InputError(f"{where}: nothing is given for the {owner} {listing(missing, 6)}. {remedy}.")


def _check_costs(collected: PlanEntries, stated: ProductionPlan) -> None:
    if collected.margin and any(np.nansum(stated[name]) for name in stated.cost_parts):
        raise InputError(
            f"{collected.margin} stands beside a unit cost, which would be taken from it twice. "
            "Give the price instead, or leave the cost out."
        )
    for period in stated.periods:
        if collected.version > 1 and slug(period) in collected.nested_parts:
            raise InputError(
                f"{collected.source}: '{period}' is both a period and a part of a cost. "
                "List the plan's 'periods' to give a cost for each."
            )


def _allowed_values(figure: str) -> str:
    return "a number, 0 or 'unlimited'" if spec_of(figure).may_be_unlimited else "a number, or 0"


def _subject(entry: dict[str, object]) -> str:
    subject = " on ".join(f"'{entry[key]}'" for key in ("product", "resource") if entry[key] is not None)
    if entry["period"] is not None:
        subject += f" in '{entry['period']}'"
    if entry["figure"] is None:
        return subject
    figure = "usage" if entry["figure"] in ("hours", "blank") else spoken(str(entry["figure"]))
    return f"the {figure} of {subject}"
