"""One case from its beginning to its end."""

from dataclasses import dataclass

import polars as pl

from workbench import Block, EventLog, Facts, InputError, Result, Table, Timing, analyser, in_unit, stored
from workbench.toolkit import format_duration, suggestion
from workbench_explore.charts import chart, name_axis, time_axis

DRAWN = 2_000


@stored("workbench_explore.Timeline")
@dataclass(frozen=True, eq=False)
class Timeline(Result):
    case: str
    duration: float
    events: pl.DataFrame
    """With the seconds that the case `waited` before each, and that were `worked` on it.

    An event that was suspended has a row for each stretch of its work, the later ones marked as `resumed`.
    """

    def view(self) -> list[Block]:
        bars = chart(
            f"Case {self.case}",
            self.events["activity", "start", "end"].drop_nulls().head(DRAWN),
            {"type": "rule", "strokeWidth": 9, "strokeCap": "round", "opacity": 0.85},
            x=time_axis("start"),
            x2={"field": "end"},
            y=name_axis("activity"),
        )
        resumed = self.events["resumed"].sum() if "resumed" in self.events.columns else 0
        facts = Facts(
            {
                "Case": self.case,
                "Events": self.events.height - resumed,
                "Duration": format_duration(self.duration),
            }
        )
        rows = self.events if self.events["worked"].sum() else self.events.drop("start", "worked")
        return [facts, bars, Table("Events", in_unit(rows, ["waited", "worked"]))]


@analyser
def timeline(log: EventLog, *, case_id: str | None = None) -> Timeline:
    """Show one case's events in time.

    Args:
        log: An event log with times.
        case_id: The case's id. By default the slowest case.
    """
    timing, ids, notes = Timing.of(log), log.cases["case"], []
    spans = timing.cases().sort("duration", descending=True, maintain_order=True)
    if case_id is not None:
        if case_id not in ids:
            raise InputError(f"There is no case '{case_id}'. {suggestion(case_id, ids.head(20_000))}")
        spans = spans.filter(pl.col("case").is_in((ids == case_id).arg_true().implode())).sort("case")
        notes += [f"{spans.height} cases have this id; this is the first."] * (spans.height > 1)
    if spans.is_empty():
        raise InputError("There is no such case with an event that has a time.")
    idle = (pl.col("begun") - pl.col("ended").cum_max().forward_fill().shift()).clip(0)
    events = timing.stretches.filter(pl.col("case") == spans["case"][0]).select(
        pl.col("activity").cast(pl.String),
        *(["resource"] if "resource" in log.events.columns else []),
        "start",
        "end",
        *([(~pl.col(EventLog.EVENT).is_first_distinct()).alias("resumed")] if log.has_suspensions else []),
        waited=idle / 1e6,
        worked=(pl.col("ended") - pl.col("begun")).clip(0) / 1e6,
    )
    return Timeline(ids[spans["case"][0]], spans["duration"][0], events, notes=tuple(notes))
