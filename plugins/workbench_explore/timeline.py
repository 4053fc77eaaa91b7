"""One case from its beginning to its end."""

from dataclasses import dataclass

import polars as pl

import workbench as wb
from workbench import charts
from workbench.toolkit import suggestion

MAX_BARS = 2_000
ROLES: dict[str, wb.Role] = {"activity": "activity", "resource": "resource", "start": "time", "end": "time"}
ROLES |= {"resumed": "text", "waited": "duration", "worked": "duration"}


@wb.stored("workbench_explore.Timeline")
@dataclass(frozen=True, eq=False)
class Timeline(wb.Result):
    case: str
    duration: float
    events: pl.DataFrame
    """With the seconds that the case `waited` before each, and that were `worked` on it.

    An event that was suspended has a row for each stretch of its work, the later ones marked as `resumed`.
    """

    def view(self) -> list[wb.Block]:
        optional = {"resource": pl.lit(None, pl.String), "resumed": pl.lit(False)}
        absent = {name: blank for name, blank in optional.items() if name not in self.events.columns}
        rows = self.events.with_columns(**absent).select(*ROLES)
        hidden = (*absent,) if rows["worked"].sum() else (*absent, "start", "worked")
        x, y = charts.Axis("start", until="end"), charts.Axis("activity")
        drawn = rows.drop_nulls("start").head(MAX_BARS)
        bars = charts.marks("rule", drawn, x, y, strokeWidth=9, strokeCap="round", opacity=0.85)
        events = rows.filter(resumed=False).height
        return [
            wb.Facts({"Case": self.case, "Events": events, "Duration": wb.Figure(self.duration, "duration")}),
            wb.Chart(f"Case {self.case}", charts.panel(bars), id="timeline"),
            wb.Table("Events", rows, id="events", roles=ROLES, hidden=hidden),
        ]


@wb.analyser
def timeline(log: wb.EventLog, *, case_id: str | None = None) -> Timeline:
    """Show one case's events in time.

    Args:
        log: An event log with times.
        case_id: The case's id. By default the slowest case.
    """
    timing, ids = wb.Timing.of(log), log.cases["case"]
    spans = timing.cases().sort("duration", descending=True, maintain_order=True)
    if case_id is not None:
        if case_id not in ids:
            raise wb.InputError(f"There is no case '{case_id}'. {suggestion(case_id, ids.head(20_000))}")
        spans = spans.filter(pl.col("case").is_in((ids == case_id).arg_true().implode())).sort("case")
    if spans.is_empty():
        raise wb.InputError("There is no such case with an event that has a time.")
    case, duration = spans["case", "duration"].row(0)
    notes = timing.notes
    if case_id is not None and spans.height > 1:
        notes += (f"{spans.height} cases have this id; this is the first.",)

    events = timing.stretches.filter(case=case).with_columns(
        pl.col("activity").cast(pl.String),
        waited=(pl.col("begun") - pl.col("ended").cum_max().forward_fill().shift()).clip(0) / 1e6,
        worked=wb.Timing.WORK,
    )
    if log.has_suspensions:
        events = events.with_columns(resumed=~pl.col(wb.EventLog.EVENT).is_first_distinct())
    return Timeline(ids[case], duration, events.select(name for name in ROLES if name in events), notes=notes)
