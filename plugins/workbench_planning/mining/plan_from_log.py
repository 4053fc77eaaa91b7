"""A production plan mined from what a shop has done."""

import dataclasses
from collections.abc import Iterator
from datetime import date
from typing import Annotated, Literal, cast

import numpy as np
import polars as pl
from annotated_types import Gt

from workbench import Column, EventLog, InputError, Notes, Share, Timing, analyser, calendars
from workbench.toolkit import listing, note_on, suggestion
from workbench_planning.model.changes import changed
from workbench_planning.model.headings import slug
from workbench_planning.model.production_plan import Floats, ProductionPlan, with_idle_products
from workbench_planning.reading.documents import plan_of_dict
from workbench_planning.reading.entries import labels_of

HOUR = 3_600e6
"""In microseconds."""
ONE_PRODUCT = "All cases"
MAX_PERIODS = 5_000

_PERIODS = {"day": ("1d", "%F"), "week": ("1w", "%G-W%V"), "month": ("1mo", "%Y-%m")}
_RESOURCE = pl.col("resource").cast(pl.String).str.strip_chars().replace("", None)


@analyser
def plan_from_log(
    log: EventLog,
    prices: pl.DataFrame | None = None,
    *,
    product: Column | None = None,
    quantity: Column | None = None,
    period: Literal["day", "week", "month"] = "week",
    growth: Annotated[float, Gt(0)] = 1.0,
    capacity_quantile: Share = 1.0,
    capacity: tuple[str, ...] = (),
    hours: str | None = None,
    holidays: tuple[date, ...] = (),
) -> ProductionPlan:
    """Mine a production plan from a log with durations and resources. Save it, edit it, and give it to plan.

    Args:
        log: An event log with starts and resources.
        prices: A table of each product's price and, if wanted, its costs. Without it, units are maximised.
        product: The column that says what a case makes. Without it, all cases are one product.
        quantity: The column of the units that a case orders. Without it, each case is one unit.
        period: The length of a period.
        growth: What the observed demand is multiplied by.
        capacity_quantile: Which of a resource's worked periods shows its capacity: 1 is its busiest, 0.5 its median.
        capacity: Capacities to set instead, in hours a period: "Lathe 1 = 120".
        hours: Count only these working hours, such as "Mon-Fri 8-12 13-17; Sat 9-13".
        holidays: Dates that do not count.
    """
    work_notes = _check_work(log)
    timing = Timing.of(log, hours, holidays)
    stretches = timing.stretches.drop_nulls("start")
    orders, order_notes = _orders(log, product, quantity)
    periods, bounds = _periods(stretches, period, log.timezone)
    orders = orders.join(stretches.group_by("case").agg(pl.min("start")), "case")
    arrival = np.searchsorted(bounds.dt.epoch("us"), orders["start"].dt.epoch("us"), "right") - 1
    demand = _totals(orders.with_columns(period=periods[arrival]), "product", "period")
    products = _totals(orders, "product")
    if unordered := listing(products.filter(units=0)["product"]):
        raise InputError(
            f"No units of {unordered} were ordered, so it has no hours per unit. Filter those cases out."
        )

    work = _work(stretches)
    usage = _usage(work, orders, log.is_open | log.cases_with(log.is_running))
    openness = _openness(timing, bounds)
    resources = _resources(work, timing.clock(bounds).to_numpy(), openness, capacity_quantile)
    priced, price_notes = _priced(products["product"], prices)
    every_period = products.select("product").join(periods.to_frame("period"), how="cross")
    units = every_period.join(demand, ["product", "period"], "left")
    tables = {
        "periods": periods.to_list(),
        "products": priced,
        "resources": resources["resource", "capacity"],
        "usage": with_idle_products(
            usage.drop("cases"), list(products["product"]), list(resources["resource"])
        ),
        "demand": units.select("product", "period", max=pl.col("units").fill_null(0) * growth),
    }
    plan = plan_of_dict(tables)
    for setting in capacity:
        plan = changed(plan, f"capacity of {setting}")
    figures = {**plan.figures, "capacity": plan["capacity"] * openness}

    capacity_notes = _capacity_notes(resources, period, capacity_quantile)
    notes = (
        *timing.notes,
        *log.open_notes,
        *work_notes,
        *order_notes,
        *capacity_notes,
        *price_notes,
        *plan.notes,
    )
    evidence = {
        "products": products.select("cases"),
        "resources": resources["cases", "overlap"],
        "demand": demand,
    }
    return dataclasses.replace(plan, figures=figures, usage=usage, evidence=evidence, notes=notes)


def _check_work(log: EventLog) -> Notes:
    """Return a note on the events that show no work. A log that does not say who worked for how long is refused."""
    rows, start, end = log.stretches(), pl.col("start"), pl.col("timestamp")
    if "start" not in rows.columns or rows.filter(end > start).is_empty():
        raise InputError(
            "The log has no durations, so it cannot tell how many hours a unit takes. It needs a start beside each "
            "end: a second column of times, or start and complete rows."
        )
    if "resource" not in rows.columns or rows.filter(end > start, _RESOURCE.is_not_null()).is_empty():
        raise InputError(
            "The log does not say which resource did the work. Name that column with the reader's option 'resource'."
        )
    if unknown := rows.height - rows.filter(end >= start, _RESOURCE.is_not_null()).height:
        return (f"{unknown:,} event(s) have no resource or no duration, and add no hours.",)
    return ()


def _periods(stretches: pl.DataFrame, period: str, timezone: str) -> tuple[pl.Series, pl.Series]:
    """Return the names of the periods, and the times at which each begins and the last one ends."""
    every, spelling = _PERIODS[period]
    moments = pl.concat([stretches["start"], stretches["end"]]).to_frame("time")
    first, last = moments.select(first=pl.min("time"), last=pl.max("time")).row(0)
    bounds = calendars.period_bounds(first, last, every, timezone)
    if len(bounds) > MAX_PERIODS:
        raise InputError(
            f"The log spans {len(bounds):,} {period}s; the limit is {MAX_PERIODS:,}. Choose a longer period."
        )
    return bounds[:-1].dt.to_string(spelling), bounds


def _openness(timing: Timing, bounds: pl.Series) -> Floats:
    """Return each period's working hours as a share of those of the fullest."""
    if not timing.clock_between:
        return np.ones(len(bounds) - 1)
    open_time = np.diff(timing.clock_between(bounds[0], bounds[-1])(bounds).to_numpy())
    return cast(Floats, open_time / open_time.max())


def _totals(orders: pl.DataFrame, *by: str) -> pl.DataFrame:
    return orders.group_by(by).agg(pl.sum("units"), cases=pl.len()).sort(by)


def _work(stretches: pl.DataFrame) -> pl.DataFrame:
    """Return the stretches in which a known resource worked for a time that counts."""
    work = stretches.select("case", _RESOURCE, "begun", "ended").drop_nulls().filter(Timing.WORK > 0)
    if work.is_empty():
        raise InputError("None of the log's work falls within the working hours.")
    return work


def _usage(work: pl.DataFrame, orders: pl.DataFrame, unfinished: pl.Series) -> pl.DataFrame:
    """Return the hours per unit of each product on each resource, and the cases that show them."""
    # An unfinished case has not shown all its hours, so it counts only where no other has the product.
    orders = orders.with_columns(unfinished=unfinished.gather(orders["case"]))
    known = orders.filter(~pl.col("unfinished") | pl.all("unfinished").over("product"))
    return (
        work.join(known, "case")
        .group_by("product", "resource")
        .agg(hours=Timing.WORK.sum() / 3_600, cases=pl.col("case").n_unique())
        .join(known.group_by("product").agg(pl.sum("units")).filter(pl.col("units") > 0), "product")
        .select("product", "resource", pl.col("hours") / pl.col("units"), "cases")
        .sort("product", "resource")
    )


def _resources(work: pl.DataFrame, bounds: np.ndarray, openness: Floats, quantile: float) -> pl.DataFrame:
    """Return each resource's `capacity`, its `cases`, and as its `overlap` its summed hours over those on the clock.

    The capacity is that of a period that is fully open.
    """
    by_resource = work.sort("resource", "begun").group_by("resource", maintain_order=True)
    capacities = [np.quantile(_hours_by_period(jobs, bounds, openness), quantile) for _, jobs in by_resource]
    overlap = (Timing.WORK.sum() / Timing.BUSY).round(3)
    figures = by_resource.agg(cases=pl.col("case").n_unique().cast(pl.Int64), overlap=overlap)
    return figures.with_columns(capacity=pl.Series(capacities))


def _hours_by_period(work: pl.DataFrame, bounds: np.ndarray, openness: Floats) -> Floats:
    """Return the hours of each period with any, as if it were full. Work that crosses a period's end is split there."""

    def elapsed(column: str) -> Floats:
        moments, until = np.sort(work[column].to_numpy() - bounds[0]) / HOUR, (bounds - bounds[0]) / HOUR
        count = np.searchsorted(moments, until)
        return cast(Floats, count * until - np.concatenate([[0], np.cumsum(moments)])[count])

    totals = np.diff(elapsed("begun") - elapsed("ended")).round(6)
    return totals[totals > 0] / openness[totals > 0] if totals.any() else totals


def _capacity_notes(resources: pl.DataFrame, period: str, quantile: float) -> Iterator[str]:
    rule = "the most" if quantile == 1 else f"the {quantile:g} quantile of the"
    yield (
        f"A capacity is {rule} hours that the resource worked in one {period}, summed over its orders. "
        "One that was never busy can do more: set its capacity."
    )
    overlapping = resources.filter(pl.col("overlap") >= 1.05).sort("overlap", descending=True)
    names = (f"{name} ({factor:.1f}x)" for name, factor in overlapping["resource", "overlap"].iter_rows())
    yield from note_on(names, "These work on several orders at once, so their hours exceed the clock's", 6)


def _orders(log: EventLog, product: str | None, quantity: str | None) -> tuple[pl.DataFrame, Notes]:
    """Return each `case` with its `product` and its `units`."""
    orders = log.events.select(pl.col("case").unique().sort(), product=pl.lit(ONE_PRODUCT), units=pl.lit(1.0))
    case_names = log.cases["case"][orders["case"]]
    if product:
        values = _values_by_case(log, product)
        if len(several := (values.list.len() > 1).arg_true()):
            case, names = case_names[several[0]], listing(values[several[0]])
            raise InputError(f"The case '{case}' has several values of '{product}': {names}.")
        orders = orders.with_columns(product=values.list.first())
    if quantity:
        values = _values_by_case(log, quantity)
        numbers = values.cast(pl.List(pl.Float64), strict=False)
        is_count = (pl.element().is_finite() & (pl.element() >= 0)).fill_null(False)
        if len(wrong := (~numbers.list.eval(is_count).list.all()).arg_true()):
            case, texts = case_names[wrong[0]], listing(values[wrong[0]], 3)
            raise InputError(f"The case '{case}' has {texts} for '{quantity}', which is no number of units.")
        orders = orders.with_columns(units=numbers.list.max())
        if count := (values.list.len() > 1).sum():
            note = f"In {count:,} case(s) '{quantity}' differs between events; the largest was taken."
            return orders, (note,)
    return orders, ()


def _values_by_case(log: EventLog, name: str) -> pl.Series:
    """Return the distinct values that a column has in each case, as text."""
    events = log.to_polars().drop("case")
    wanted = slug(name.removeprefix("case:"))
    alike = [column for column in events.columns if slug(column.removeprefix("case:")) == wanted]
    if name not in alike and len(alike) != 1:
        raise InputError(f"The log has no column '{name}'. {suggestion(name, events.columns)}")
    labels = labels_of(events.get_column(name if name in alike else alike[0]))
    by_case = pl.DataFrame({"case": log.events["case"], "values": labels}).group_by("case")
    cases = by_case.agg(pl.col("values").drop_nulls().unique(maintain_order=True)).sort("case")
    if len(without := cases.filter(pl.col("values").list.len() == 0)["case"]):
        case = log.cases["case"][without[0]]
        raise InputError(f"The case '{case}' has no '{name}'. Fill it in, or filter the case out.")
    return cases["values"]


def _priced(products: pl.Series, prices: pl.DataFrame | None) -> tuple[pl.DataFrame, Notes]:
    """Return the products with their rows of the prices."""
    if prices is None:
        return products.to_frame(), ("There are no prices, so the plan will maximise units.",)
    if not prices.width:
        raise InputError("The prices have no columns. They need one of products and one of prices.")
    key = min(prices.columns, key=lambda name: (name != "product", slug(name) != "product"))
    names = labels_of(prices.get_column(key)).alias("product")
    if len(missing := products.filter(~products.is_in(names.implode()))):
        hint = suggestion(missing[0], names.drop_nulls())
        raise InputError(f"The prices have no row for '{missing[0]}'. {hint}")
    table = pl.DataFrame([names, *(column for column in prices if column.name != key)])
    priced = products.to_frame().join(table, "product", maintain_order="left")
    others = names.filter(~names.is_in(products.implode()))
    return priced, note_on(others, "The log has no case of these priced products")
