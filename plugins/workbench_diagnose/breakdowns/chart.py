"""A breakdown's chart: a line over time for periods, and else a row for each group."""

from typing import TYPE_CHECKING, Any

import polars as pl

import workbench as wb
from workbench import charts, theme
from workbench.toolkit import duration_unit
from workbench_diagnose.breakdowns.estimates import MIN_FOR_INTERVAL
from workbench_diagnose.breakdowns.keys import MISSING
from workbench_diagnose.shared.periods import DURATIONS, first_day
from workbench_diagnose.shared.recency import GREY_DOTS

if TYPE_CHECKING:
    from workbench_diagnose.breakdowns.result import Breakdown

MAX_ROWS, MAX_LINES, MAX_POINTS = 30, 8, 60
_VERDICTS = {"Higher": theme.CATEGORIES[1], "Lower": theme.BLUE, "Within chance": theme.GREY}
_OVERALL: dict[str, Any] = {"colour": theme.GREY, "strokeDash": [4, 3]}


def chart_of(result: "Breakdown") -> charts.Spec:
    return _over_time(result) if result.over_time else _by_group(result)


def _scaled(result: "Breakdown", rows: pl.DataFrame) -> tuple[pl.DataFrame, str, wb.Role]:
    """Return rows with the `overall` figure, all in one unit, and the title and the role of their axis."""
    # A small group's interval must not squeeze all the figures into a corner.
    reach = pl.max("value") + 0.5 * pl.max("value").abs()
    rows = rows.with_columns(pl.col("high").clip(upper_bound=reach), overall=pl.lit(result.value, pl.Float64))
    title = result.statistic_in_words.capitalize()
    if result.role not in DURATIONS:
        return rows, title, result.role
    longest: Any = rows["value"].max()
    unit, seconds = duration_unit((longest or 0) / 2, result.role == "working_time")
    rows = rows.with_columns(pl.col("value", "low", "high", "overall") / seconds)
    return rows, f"{title}, {unit}", "number"


def _by_group(result: "Breakdown") -> charts.Spec:
    rows = result.groups.drop_nulls("value")
    size = pl.col("total") if result.statistic == "total" else pl.coalesce("events", "measured", "cases")
    # One freak case in a group of its own would set the scale for all.
    is_large = size >= MIN_FOR_INTERVAL
    if (
        result.statistic not in ("total", "count")
        and not result.is_ordered
        and rows.filter(is_large).height > 1
    ):
        rows = rows.filter(is_large)
    rows = rows.filter(size.rank("ordinal", descending=True) <= MAX_ROWS)
    groups = result.groups["value"].count()
    title = f"The {rows.height} largest of {groups:,} groups" if rows.height < groups else ""
    if not result.is_ordered:
        rows = rows.sort("value", descending=True, maintain_order=True)
    verdict = pl.col("differs").str.to_titlecase().fill_null("Within chance")
    rows, words, role = _scaled(result, rows.with_columns(label=_labels(rows), verdict=verdict))
    value, names = charts.Axis("value", words, role), charts.Axis("label")
    if result.statistic in ("total", "count"):
        return charts.panel(charts.marks("bar", rows, value, names), title=title)
    interval, colours = charts.Axis("low", words, role, until="high"), charts.Colours("verdict", _VERDICTS)
    return charts.panel(
        charts.marks("dots", rows, value, names, colour=colours, size=70, opacity=1),
        charts.marks(
            "rule", rows.drop_nulls(["low", "high"]), interval, names, colour=theme.MUTED, opacity=0.6
        ),
        charts.marks("rule", rows.head(1), charts.Axis("overall", words, role), **_OVERALL),
        title=title,
    )


def _labels(rows: pl.DataFrame) -> pl.Expr:
    label = pl.concat_str([name for name in ("group", "subgroup") if name in rows], separator=", ")
    if "activities" not in rows:
        return label
    # Traces that begin alike must not look the same when they are cut.
    number = pl.int_range(1, pl.len() + 1)
    other = label.str.replace(r"(, )?#[0-9a-f]{12}", "").str.strip_chars(", ")
    return pl.format("{}. {} {}", number, other, pl.col("activities").list.join(" → "))


def _over_time(result: "Breakdown") -> charts.Spec:
    rows = result.groups.filter(pl.col(result.over_time) != MISSING)
    days = pl.Series("day", list(map(first_day, rows[result.over_time])), pl.Date)
    rows, words, role = _scaled(result, rows.with_columns(days).sort("day", maintain_order=True))
    time, value, title = charts.Axis("day"), charts.Axis("value", words, role), ""
    has_points = days.n_unique() <= MAX_POINTS
    recent = rows.filter("too_recent").drop_nulls("value")
    rows = rows.filter(~pl.col("too_recent"))
    if len(result.by) == 2:
        other = "subgroup" if result.over_time == "group" else "group"
        sizes = rows.group_by(other).agg(pl.sum("cases")).sort("cases", other, descending=[True, False])
        title = f"The {MAX_LINES} largest of {sizes.height:,}" if sizes.height > MAX_LINES else ""
        rows = sizes.head(MAX_LINES).select(other).join(rows, other, maintain_order="left_right")
        layers = [charts.marks("line", rows, time, value, colour=charts.Colours(other), point=has_points)]
    else:
        interval = charts.Axis("low", words, role, until="high")
        layers = [
            charts.marks("band", rows, time, interval, colour=theme.LIGHT_BLUE, strokeWidth=0),
            charts.marks("line", rows, time, value, point=has_points),
        ]
    if recent.height:
        layers.append(charts.marks("dots", recent, time, value, colour=theme.GREY, size=45, opacity=1))
        title = f"{title}. {GREY_DOTS}".removeprefix(". ")
    if result.statistic not in ("total", "count"):
        layers.append(charts.marks("rule", rows.head(1), y=charts.Axis("overall", words, role), **_OVERALL))
    return charts.panel(*layers, height=240, title=title)
