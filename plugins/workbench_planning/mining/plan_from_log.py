"""A production plan mined from what a shop has done."""

import dataclasses
from typing import Annotated, Literal

import numpy as np
import polars as pl
from annotated_types import Gt

from workbench import Column, EventLog, InputError, Share, analyser, calendars
from workbench.toolkit import listing, suggestion
from workbench_planning.model.changes import changed
from workbench_planning.model.headings import word
from workbench_planning.model.production_plan import Floats, ProductionPlan, with_idle_products
from workbench_planning.reading.documents import plan_of_dict
from workbench_planning.reading.entries import labels_of

HOUR = 3_600e6
ONE_PRODUCT = "All cases"
MAX_PERIODS = 5_000

_PERIODS = {"day": ("1d", "%F"), "week": ("1w", "%G-W%V"), "month": ("1mo", "%Y-%m")}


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
    """
    notes: list[str] = []
    events, cases = _work(log, notes), _orders(log, product, quantity, notes)
    periods, bounds = _periods(events, period, log.timezone)
    arrivals = events.group_by("case").agg(pl.min("start").dt.epoch("us"))
    orders = cases.join(arrivals, "case")
    orders = orders.with_columns(period=periods[np.searchsorted(bounds, orders["start"], "right") - 1])
    products = orders.group_by("product").agg(pl.sum("units"), cases=pl.len()).sort("product")
    if unordered := listing(products.filter(units=0)["product"]):
        raise InputError(
            f"No units of {unordered} were ordered, so it has no hours per unit. Filter those cases out."
        )
    demand = (
        orders.group_by("product", "period").agg(pl.sum("units"), cases=pl.len()).sort("product", "period")
    )

    usage, resources = _usage_and_resources(events, cases, bounds, capacity_quantile)
    every_period = (
        products.select("product")
        .join(periods.to_frame("period"), how="cross")
        .join(demand, ["product", "period"], "left")
    )
    tables = {
        "periods": periods.to_list(),
        "products": products.select("product")
        if prices is None
        else _priced(prices, products["product"], notes),
        "resources": resources["resource", "capacity"],
        "usage": with_idle_products(
            usage.drop("cases"), list(products["product"]), list(resources["resource"])
        ),
        "demand": every_period.select("product", "period", max=pl.col("units").fill_null(0) * growth),
    }
    plan = plan_of_dict(tables)
    for each in capacity:
        plan = changed(plan, f"capacity of {each}")

    rule = "the most" if capacity_quantile == 1 else f"the {capacity_quantile:g} quantile of the"
    notes.append(
        f"A capacity is {rule} hours that the resource worked in one {period}, summed over its orders. "
        "One that was never busy can do more: set its capacity."
    )
    if overlapping := [
        f"{name} ({times:.1f}x)"
        for name, times in resources.filter(pl.col("overlap") >= 1.05)
        .sort("overlap", descending=True)["resource", "overlap"]
        .iter_rows()
    ]:
        notes.append(
            f"These work on several orders at once, so their hours exceed the clock's: {listing(overlapping, 6)}."
        )
    notes += ["There are no prices, so the plan will maximise units."] * (prices is None)
    evidence = {
        "products": products.select("cases"),
        "resources": resources["cases", "overlap"],
        "demand": demand,
    }
    return dataclasses.replace(plan, usage=usage, evidence=evidence, notes=(*notes, *plan.notes))


def _periods(events: pl.DataFrame, period: str, timezone: str) -> tuple[pl.Series, np.ndarray]:
    """Return the names of the periods, and the microseconds at which each begins and the last one ends."""
    every, spelling = _PERIODS[period]
    moments = pl.concat([events["start"], events["end"]])
    first, last = moments.gather([moments.arg_min() or 0, moments.arg_max() or 0])
    bounds = calendars.period_bounds(first, last, every, timezone)
    if len(bounds) > MAX_PERIODS:
        raise InputError(
            f"The log spans {len(bounds):,} {period}s; the limit is {MAX_PERIODS:,}. Choose a longer period."
        )
    return bounds[:-1].dt.to_string(spelling), bounds.dt.epoch("us").to_numpy()


def _usage_and_resources(
    events: pl.DataFrame, cases: pl.DataFrame, bounds: np.ndarray, quantile: float
) -> tuple[pl.DataFrame, pl.DataFrame]:
    length = pl.col("end") - pl.col("start")
    work = (
        events.drop_nulls("resource").with_columns(pl.col("start", "end").dt.epoch("us")).filter(length > 0)
    )
    # A case with work that still runs has not shown all its hours, so it counts only where no other has the product.
    is_running = pl.col("case").is_in(events.filter("running")["case"].implode())
    known = cases.join(events, "case", how="semi").filter(~is_running | is_running.all().over("product"))
    usage = (
        work.join(known, "case")
        .group_by("product", "resource")
        .agg(hours=length.sum() / HOUR, cases=pl.col("case").n_unique())
        .join(known.group_by("product").agg(pl.sum("units")).filter(pl.col("units") > 0), "product")
        .select("product", "resource", pl.col("hours") / pl.col("units"), "cases")
        .sort("product", "resource")
    )
    resources = [
        (name, np.quantile(_hours_by_period(own, bounds), quantile), own["case"].n_unique(), _overlap(own))
        for (name,), own in work.sort("resource", "start").group_by("resource", maintain_order=True)
    ]
    return usage, pl.DataFrame(resources, ["resource", "capacity", "cases", "overlap"], orient="row")


def _work(log: EventLog, notes: list[str]) -> pl.DataFrame:
    events = log.stretches()
    if "resource" in events.columns:
        events = events.with_columns(pl.col("resource").cast(pl.String).str.strip_chars().replace("", None))
    if "start" not in events.columns or not (events["timestamp"] > events["start"]).any():
        raise InputError(
            "The log has no durations, so it cannot tell how many hours a unit takes. It needs a start beside each "
            "end: a second column of times, or start and complete rows."
        )
    if (
        "resource" not in events.columns
        or not events.filter(pl.col("timestamp") > pl.col("start"))["resource"].count()
    ):
        raise InputError(
            "The log does not say which resource did the work. Name that column with the reader's option 'resource'."
        )
    if unknown := events.filter(
        pl.any_horizontal(pl.col("start", "timestamp", "resource").is_null())
        | (pl.col("start") > pl.col("timestamp"))
    ).height:
        notes.append(f"{unknown:,} event(s) have no resource or no duration, and add no hours.")
    return events.select(
        "case",
        "resource",
        start=pl.coalesce("start", "timestamp"),
        end=pl.coalesce("timestamp", "start"),
        running=pl.col("timestamp").is_null(),
    ).drop_nulls("start")


def _orders(log: EventLog, product: str | None, quantity: str | None, notes: list[str]) -> pl.DataFrame:
    """Return each `case` with its `product` and its `units`."""
    ids, everything = log.cases["case"], log.to_polars().with_columns(log.events["case"])

    def of_cases(name: str) -> pl.DataFrame:
        known = [each for each in everything.columns if each != "case"]
        found = (
            [name]
            if name in known
            else [
                each for each in known if word(each.removeprefix("case:")) == word(name.removeprefix("case:"))
            ]
        )
        if len(found) != 1:
            raise InputError(f"The log has no column '{name}'. {suggestion(name, known)}")
        values = (
            pl.DataFrame({"case": everything["case"], "values": labels_of(everything.get_column(found[0]))})
            .group_by("case")
            .agg(pl.col("values").drop_nulls().unique(maintain_order=True))
            .sort("case")
        )
        for case in values.filter(pl.col("values").list.len() == 0)["case"].head(1):
            raise InputError(f"The case '{ids[case]}' has no '{name}'. Fill it in, or filter the case out.")
        return values

    orders = log.events.select(pl.col("case").unique().sort(), product=pl.lit(ONE_PRODUCT), units=pl.lit(1.0))
    if product:
        names = of_cases(product)
        for case, several in names.filter(pl.col("values").list.len() > 1).head(1).iter_rows():
            raise InputError(f"The case '{ids[case]}' has several values of '{product}': {listing(several)}.")
        orders = orders.with_columns(product=names["values"].list.first())
    if quantity:
        values = of_cases(quantity)["values"]
        numbers = values.cast(pl.List(pl.Float64), strict=False)
        is_count = pl.element().is_finite() & (pl.element() >= 0)
        wrong = ~numbers.list.eval(is_count.fill_null(False)).list.all()
        if wrong.any():
            at = wrong.arg_true()[0]
            found = f"{listing(values[at], 3)} for '{quantity}'"
            raise InputError(
                f"The case '{ids[orders['case'][at]]}' has {found}, which is no number of units."
            )
        if differing := (values.list.len() > 1).sum():
            notes.append(
                f"In {differing:,} case(s) '{quantity}' differs between events; the largest was taken."
            )
        orders = orders.with_columns(units=numbers.list.max())
    return orders


def _hours_by_period(work: pl.DataFrame, bounds: np.ndarray) -> Floats:
    """Return the summed hours of each period with any. Work that crosses a period's end is split there."""

    def elapsed(column: str) -> Floats:
        moments, until = np.sort(work[column].to_numpy() - bounds[0]) / HOUR, (bounds - bounds[0]) / HOUR
        count = np.searchsorted(moments, until)
        return np.asarray(count * until - np.concatenate([[0], np.cumsum(moments)])[count])

    hours = np.diff(elapsed("start") - elapsed("end")).round(6)
    return hours[hours > 0] if hours.any() else hours


def _overlap(work: pl.DataFrame) -> float:
    """Return the summed hours over the hours on the clock."""
    start, end = pl.col("start"), pl.col("end")
    on_the_clock = (end - pl.max_horizontal(start, end.cum_max().shift())).clip(0).sum()
    return round(float(work.select((end - start).sum() / on_the_clock).item()), 3)


def _priced(prices: pl.DataFrame, products: pl.Series, notes: list[str]) -> pl.DataFrame:
    if not prices.width:
        raise InputError("The prices have no columns. They need one of products and one of prices.")
    key = min(prices.columns, key=lambda name: (name != "product", word(name) != "product"))
    figures = [column for column in prices if column.name != key]
    table = pl.DataFrame([labels_of(prices.get_column(key)).alias("product"), *figures])
    for name in products.filter(~products.is_in(table["product"].implode())).head(1):
        raise InputError(
            f"The prices have no row for '{name}'. {suggestion(name, table['product'].drop_nulls())}"
        )
    if others := listing(table.filter(~pl.col("product").is_in(products.implode()))["product"]):
        notes.append(f"The log has no case of these priced products: {others}.")
    return products.to_frame().join(table, "product", maintain_order="left")
