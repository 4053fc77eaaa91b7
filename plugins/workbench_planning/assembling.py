"""From entries to a plan, refusing whatever would make it another plan than the one that was meant."""

from collections.abc import Sequence
from math import inf
from typing import Any

import numpy as np
import polars as pl

from workbench import InputError, listing, suggestion
from workbench_planning.entries import Melting
from workbench_planning.periods import in_order
from workbench_planning.production_plan import FIGURES, Floats, ProductionPlan, figure_of

MAX_CELLS = 2_000_000
"""Products or resources times periods."""
MAY_BE_EMPTY = {
    "setup_cost",
    "setup_time",
    "backlog_cost",
    "closing_stock",
    "max_stock",
    "whole_units",
    "opening_stock",
    "min_demand",
    "overtime",
    "overtime_cost",
}
"""Rules that only some products or resources have."""
MAY_BE_UNLIMITED = {"max_stock", "max_demand", "capacity", "overtime"}


def assemble(melting: Melting, periods: Sequence[str], notes: list[str]) -> ProductionPlan:
    entries = pl.concat(melting.parts)

    def refuse(rows: pl.DataFrame, fault: str) -> None:
        for row in rows.sort("at").head(1).iter_rows(named=True):
            raise InputError(f"{melting.place(row['at'])}: {_subject(row)} {fault}.")

    names = {owner: melting.declared(owner) for owner in ("product", "resource")}
    names["period"] = list(periods) or _periods(entries)
    if not names["product"]:
        raise InputError(
            f"{melting.source} has no products. A plan has the tables products, resources, usage and demand."
        )
    if max(len(names["product"]), len(names["resource"])) * len(names["period"]) > MAX_CELLS:
        raise InputError(
            f"{melting.source} passes the limit of {MAX_CELLS:,} products or resources times periods."
        )
    what = pl.col("figure").replace("blank", "hours")
    refuse(entries.filter(~pl.struct(what, *names).is_first_distinct()), "is repeated")
    for key, known in names.items():
        for name, at in entries.filter(~pl.col(key).is_in(known))[key, "at"].head(1).iter_rows():
            raise InputError(f"{melting.place(at)}: there is no {key} '{name}'. {suggestion(name, known)}")
    value, fixed = pl.col("value"), ["hours", *(name for name, each in FIGURES.items() if not each.varies)]
    refuse(entries.filter(value < 0), "is negative")
    refuse(entries.filter(value == inf, ~what.is_in(MAY_BE_UNLIMITED)), "cannot be unlimited")
    refuse(entries.filter(what.is_in(fixed)).drop_nulls(["period", "value"]), "cannot vary by period")

    numbered = entries.with_columns(
        pl.col(key).cast(pl.Enum(known)).to_physical().cast(pl.Int64).alias(f"{key}_at")
        for key, known in names.items()
    )
    figures = {}
    for (name,), own in numbered.filter(what != "hours").group_by("figure", maintain_order=True):
        owner = figure_of(name).owner
        if own["value"].count() or name not in MAY_BE_EMPTY:
            values = _spread(own, owner, len(names[owner]), len(names["period"]))
            empty = own.filter(pl.col("value").is_null())
            is_open = np.isnan(values[empty[f"{owner}_at"], empty["period_at"].fill_null(0)])
            if name not in MAY_BE_EMPTY:
                refuse(
                    empty.filter(is_open),
                    "is empty. Write a number, or 0" + ", or 'unlimited'" * (name in MAY_BE_UNLIMITED),
                )
            elif owners := listing(empty.filter(is_open)[owner].unique(maintain_order=True), 6):
                notes.append(f"No {_spoken(name)} where its cell is empty: {owners}.")
            figures[name] = values

    usage = entries.filter(what == "hours")
    refuse(usage.filter(pl.col("value").is_null(), figure="hours"), "is empty")
    if blanks := [
        f"{product} on {resource}"
        for product, resource in usage.filter(figure="blank")["product", "resource"].iter_rows()
    ]:
        notes.append(f"An empty cell of the usage means no hours: {listing(blanks, 6)}.")
    hours = usage.filter(pl.col("value") > 0).select("product", "resource", hours="value")
    return _completed(melting.source, names, figures, hours, notes)


def _periods(entries: pl.DataFrame) -> list[str]:
    """The figure with the most periods has them all, so that a mistyped one elsewhere is noticed."""
    lists = (
        entries.drop_nulls("period")
        .group_by("figure", maintain_order=True)
        .agg(pl.col("period").unique(maintain_order=True))
    )
    periods = max(lists["period"].to_list(), key=len, default=["1"])
    return in_order(periods)


def _spread(own: pl.DataFrame, owner: str, height: int, width: int) -> Floats:
    """An entry without a period holds for every period that has none of its own."""
    values, given = np.full((height, width), np.nan), own.drop_nulls("value")
    always, once = given.filter(pl.col("period").is_null()), given.drop_nulls("period")
    values[always[f"{owner}_at"]] = always["value"].to_numpy()[:, None]
    values[once[f"{owner}_at"], once["period_at"]] = once["value"]
    return values


def _completed(
    source: str,
    names: dict[str, list[str]],
    figures: dict[str, Floats],
    usage: pl.DataFrame,
    notes: list[str],
) -> ProductionPlan:
    """Fill in what was not said, where only one thing can have been meant."""

    def refuse(wrong: np.ndarray, owner: str, cause: str) -> None:
        for row, column in np.argwhere(wrong)[:1]:
            when = f" in '{names['period'][column]}'" * (not wrong[row].all())
            raise InputError(f"{source}: the {owner} '{names[owner][row]}' {cause}{when}.")

    def those(owner: str, chosen: Any) -> str:
        return listing((name for name, is_chosen in zip(names[owner], chosen, strict=True) if is_chosen), 6)

    unsaid = np.full((len(names["resource"]), len(names["period"])), np.nan)
    refuse(np.isnan(figures.get("capacity", unsaid)), "resource", "has no capacity")
    overtime, rate = figures.get("overtime", unsaid), figures.get("overtime_cost", unsaid)
    refuse((overtime > 0) & np.isnan(rate), "resource", "has overtime but no overtime cost")
    if "overtime_cost" in figures:
        figures["overtime"] = np.where(np.isnan(overtime) & ~np.isnan(rate), inf, overtime)
    for name, values in figures.items():
        figure, gaps = figure_of(name), np.isnan(values)
        partly = gaps & ~gaps.all(axis=1, keepdims=True)
        if name == "max_demand" and gaps.any():
            notes += [
                f"No demand in the periods that have no row: {those('product', partly.any(axis=1))}."
            ] * bool(partly.any())
            values = np.where(partly, figures.get("min_demand", 0 * values), values)
            values[partly & np.isnan(values)] = 0
        elif name not in MAY_BE_EMPTY or name in ("setup_cost", "setup_time", "backlog_cost"):
            refuse(gaps if name == "price" else partly, figure.owner, f"has no {_spoken(name)}")
        figures[name] = np.where(np.isnan(values), figure.default, values)

    if parts := [name for name in figures if name not in FIGURES]:
        total = sum(figures[name] for name in parts)
        refuse(
            ~np.isclose(figures.pop("cost", total), total),
            "product",
            "has a cost that is not the sum of its parts",
        )
        notes += [f"The cost of a unit is the sum of {listing(map(_spoken, parts))}."] * (len(parts) > 1)
    products, resources, periods = (tuple(names[key]) for key in ("product", "resource", "period"))
    plan = ProductionPlan(products, resources, periods, figures, usage)
    refuse(plan["min_demand"] > plan["max_demand"], "product", "has a min demand above its max demand")
    refuse(
        plan["closing_stock"][:, -1:] > plan["max_stock"][:, -1:],
        "product",
        "has a closing stock above its max stock",
    )
    if idle := names["resource"] and those("product", ~np.isin(names["product"], usage["product"])):
        notes.append(f"These products use no resource: {idle}.")
    return ProductionPlan(products, resources, periods, figures, usage, notes=tuple(notes))


def _subject(row: dict[str, object]) -> str:
    whose = " on ".join(f"'{row[key]}'" for key in ("product", "resource") if row[key] is not None)
    when = f" in '{row['period']}'" * (row["period"] is not None)
    return (
        f"{whose}{when}" if row["figure"] is None else f"the {_spoken(str(row['figure']))} of {whose}{when}"
    )


def _spoken(figure: str) -> str:
    return {"hours": "usage", "blank": "usage"}.get(figure, figure.replace("_", " "))
