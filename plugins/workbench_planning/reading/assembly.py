"""From entries to a plan, refusing whatever would make it another plan than the one that was meant."""

from collections.abc import Mapping, Sequence
from math import inf

import numpy as np
import polars as pl

from workbench import InputError
from workbench.toolkit import listing, suggestion
from workbench_planning.model.completion import complete
from workbench_planning.model.headings import word
from workbench_planning.model.production_plan import (
    FIGURES,
    VERSION,
    Floats,
    ProductionPlan,
    figure_of,
    spoken,
)
from workbench_planning.reading.entries import PlanEntries
from workbench_planning.reading.periods import by_month_and_year, in_order, stray_period
from workbench_planning.reading.units import check_units

MAX_CELLS = 2_000_000
"""Products or resources times periods."""

Names = Mapping[str, list[str]]
"""The names of each `product`, `resource` and `period`."""

_FIGURE = pl.col("figure").replace("blank", "hours")
"""An empty cell of a usage matrix is entered as 'blank', so that it can be noted, but it is hours like the others."""


def assemble(collected: PlanEntries, periods: Sequence[str], notes: list[str]) -> ProductionPlan:
    """Return the plan of some entries. Without `periods`, it has those that the entries name."""
    entries = pl.concat(collected.parts)
    names = {owner: collected.declared(owner) for owner in ("product", "resource")}
    if not names["product"]:
        raise InputError(
            f"{collected.source} has no products. A plan has the tables products, resources, usage and demand."
        )
    names["period"] = list(periods) or _periods(collected, entries)
    if max(len(names["product"]), len(names["resource"])) * len(names["period"]) > MAX_CELLS:
        raise InputError(
            f"{collected.source} passes the limit of {MAX_CELLS:,} products or resources times periods."
        )
    for rows, heading in collected.lone_columns:
        if heading in names["period"]:
            period = pl.when(pl.col("at").is_between(rows.start, rows.stop - 1)).then(pl.lit(heading))
            entries = entries.with_columns(period=period.otherwise("period"))

    _check_entries(collected, entries, names)
    figures = _figures(collected, entries, names, notes)
    usage = _usage(collected, entries, notes)
    stated = ProductionPlan(
        tuple(names["product"]),
        tuple(names["resource"]),
        tuple(names["period"]),
        figures,
        usage,
        format_version=VERSION,
        notes=tuple(notes),
    )
    _check_missing_rows(collected, stated)
    _check_costs(collected, stated)
    check_units(collected.headings, stated)
    return complete(stated, collected.source)


def _refuse(collected: PlanEntries, entries: pl.DataFrame, fault: str) -> None:
    if entries.height:
        entry = entries.sort("at").row(0, named=True)
        raise InputError(f"{collected.place(entry['at'])}: {_subject(entry)} {fault}.")


def _check_entries(collected: PlanEntries, entries: pl.DataFrame, names: Names) -> None:
    _refuse(collected, entries.filter(~pl.struct(_FIGURE, *names).is_first_distinct()), "is repeated")
    for key, known in names.items():
        unknown = entries.filter(~pl.col(key).is_in(known))
        if unknown.height:
            name, at = unknown[key, "at"].row(0)
            raise InputError(f"{collected.place(at)}: there is no {key} '{name}'. {suggestion(name, known)}")
    value, fixed = (
        pl.col("value"),
        ["hours", *(name for name, figure in FIGURES.items() if not figure.varies)],
    )
    _refuse(collected, entries.filter(value < 0), "is negative")
    limits = [name for name, figure in FIGURES.items() if figure.may_be_unlimited]
    _refuse(collected, entries.filter(value == inf, ~_FIGURE.is_in(limits)), "cannot be unlimited")
    dated = entries.filter(_FIGURE.is_in(fixed)).drop_nulls(["period", "value"])
    _refuse(collected, dated, "cannot vary by period")


def _periods(collected: PlanEntries, entries: pl.DataFrame) -> list[str]:
    """Return the periods of the figure that has the most, so that a mistyped one elsewhere is noticed."""
    lists = (
        entries.drop_nulls("period")
        .group_by("figure", maintain_order=True)
        .agg(pl.col("period").unique(maintain_order=True))
    )
    figure, periods = max(lists.rows(), key=lambda row: len(row[1]), default=("", ["1"]))
    if not collected.is_saved and (stray := stray_period(periods)):
        raise InputError(
            f"{collected.place(entries.filter(period=stray)['at'][0])}: '{stray}' would be a period of its own among "
            f"{listing(periods, 6)}. Name each period once and like the others, or head a remark 'Note'."
        )
    if collected.version > 1 and (dated := by_month_and_year(periods)):
        return dated
    rows = entries.filter(figure=figure).drop_nulls("period")
    steps = rows.select("period", next=pl.col("period").shift(-1).over("product", "resource"))
    return in_order(periods, steps.drop_nulls().unique(maintain_order=True).rows())


def _figures(
    collected: PlanEntries, entries: pl.DataFrame, names: Names, notes: list[str]
) -> dict[str, Floats]:
    """Return each figure with NaN where nothing is said, and refuse the empty cells that could mean two things."""
    numbered = entries.with_columns(
        pl.col(key).cast(pl.Enum(known)).to_physical().cast(pl.Int64).alias(f"{key}_at")
        for key, known in names.items()
    )
    figures, blanks = {}, {}
    for (name,), own in numbered.filter(_FIGURE != "hours").group_by("figure", maintain_order=True):
        owner = figure_of(name).owner
        values = _spread(own, owner, len(names[owner]), len(names["period"]))
        _check_overridden(collected, own, owner, values)
        if own["value"].count():
            figures[name] = values
        if own["value"].has_nulls():
            empty = own.filter(pl.col("value").is_null())
            blanks[name] = empty.filter(
                np.isnan(values[empty[f"{owner}_at"], empty["period_at"].fill_null(0)])
            )

    for name, empty in blanks.items():
        remedy = f"Write {_allowed_values(name)}"
        if not figure_of(name).may_be_empty:
            _refuse(collected, empty, f"is empty. {remedy}")
        if name == "overtime" and "overtime_cost" in figures:
            has_cost = np.asarray(~np.isnan(figures["overtime_cost"]).all(axis=1))
            _refuse(
                collected, empty.filter(has_cost[empty["resource_at"]]), f"is empty, but has a cost. {remedy}"
            )
        if name in figures and empty.height:
            owners = listing(empty[figure_of(name).owner].unique(maintain_order=True), 6)
            notes.append(f"No {spoken(name)} where its cell is empty: {owners}.")
    return figures


def _spread(own: pl.DataFrame, owner: str, height: int, width: int) -> Floats:
    """An entry without a period holds for every period that has none of its own."""
    values, given = np.full((height, width), np.nan), own.drop_nulls("value")
    always, once = given.filter(pl.col("period").is_null()), given.drop_nulls("period")
    values[always[f"{owner}_at"]] = always["value"].to_numpy()[:, None]
    values[once[f"{owner}_at"], once["period_at"]] = once["value"]
    return values


def _check_overridden(collected: PlanEntries, own: pl.DataFrame, owner: str, values: Floats) -> None:
    """Refuse a figure for all periods if other numbers take its place everywhere."""
    given = own.drop_nulls("value")
    always = given.filter(pl.col("period").is_null())
    rows = always[f"{owner}_at"].to_numpy()
    dated = np.bincount(given.drop_nulls("period")[f"{owner}_at"].to_numpy(), minlength=len(values))
    if (dated[rows] == values.shape[1]).all():
        differs = np.asarray((values[rows] != always["value"].to_numpy()[:, None]).any(axis=1))
        fault = "is given again for every period, with other numbers. Delete one of the two"
        _refuse(collected, always.filter(differs), fault)


def _usage(collected: PlanEntries, entries: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    usage = entries.filter(_FIGURE == "hours")
    _refuse(
        collected, usage.filter(pl.col("value").is_null(), figure="hours"), "is empty. Write a number, or 0"
    )
    if blanks := [
        f"{product} on {resource}"
        for product, resource in usage.filter(figure="blank")["product", "resource"].iter_rows()
    ]:
        notes.append(f"An empty cell of the usage means no hours: {listing(blanks, 6)}.")
    return usage.filter(pl.col("value") > 0).select("product", "resource", hours="value")


def _check_missing_rows(collected: PlanEntries, stated: ProductionPlan) -> None:
    """Refuse a table of rows that leaves out a product or a resource for which its figure matters."""
    for where, figure, listed in collected.listings:
        owner = "product" if figure == "hours" else figure_of(figure).owner
        if figure == "hours":
            needs_row = np.full(len(stated.products), bool(stated.resources) and collected.version > 1)
            remedy = "Add its hours, or 0 on any resource if it uses none"
        else:
            needs_row = stated.is_silent_on(figure)
            if figure == "overtime":
                needs_row &= ~stated.is_silent_on("overtime_cost")
            elif figure_of(figure).may_be_empty:
                continue
            remedy = f"Add its {spoken(figure)}: {_allowed_values(figure)}"
        missing = [
            name
            for name, needs in zip(stated.names(owner), needs_row, strict=True)
            if needs and name not in listed
        ]
        if missing:
            raise InputError(f"{where}: nothing is given for the {owner} {listing(missing, 6)}. {remedy}.")


def _check_costs(collected: PlanEntries, stated: ProductionPlan) -> None:
    if collected.margin and any(np.nansum(stated[name]) for name in stated.cost_parts):
        raise InputError(
            f"{collected.margin} stands beside a unit cost, which would be taken from it twice. "
            "Give the price instead, or leave the cost out."
        )
    for period in stated.periods:
        if collected.version > 1 and word(period) in collected.nested_parts:
            raise InputError(
                f"{collected.source}: '{period}' is both a period and a part of a cost. "
                "List the plan's 'periods' to give a cost for each."
            )


def _allowed_values(figure: str) -> str:
    return "a number, 0 or 'unlimited'" if figure_of(figure).may_be_unlimited else "a number, or 0"


def _subject(entry: dict[str, object]) -> str:
    subject = " on ".join(f"'{entry[key]}'" for key in ("product", "resource") if entry[key] is not None)
    if entry["period"] is not None:
        subject += f" in '{entry['period']}'"
    if entry["figure"] is None:
        return subject
    figure = "usage" if entry["figure"] in ("hours", "blank") else spoken(str(entry["figure"]))
    return f"the {figure} of {subject}"
