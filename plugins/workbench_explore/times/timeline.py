"""One case from its beginning to its end."""

from dataclasses import dataclass
from datetime import datetime

import polars as pl

import workbench as wb
from workbench import charts, theme
from workbench.toolkit import suggestion
from workbench_explore.periods import as_shown

MAX_BARS = 2_000
ROLES: dict[str, wb.Role] = {"activity": "activity", "resource": "resource", "start": "time", "end": "time"}
ROLES |= {"resumed": "text", "waited": "duration", "worked": "duration"}


@wb.stored("workbench_explore.Timeline")
@dataclass(frozen=True, eq=False)
class Timeline(wb.Result):
    case: str
    duration: float | None
    """None while the case is open."""
    events: pl.DataFrame
    """With the seconds that the case `waited` before each, and that were `worked` on it.

    An event that was suspended has a row for each stretch of its work, the later ones marked as `resumed`.
    """
    open: bool = False
    age: float | None = None
    """If it is open, the seconds from its start until `now`."""
    now: datetime | None = None

    def view(self) -> list[wb.Block]:
        optional = {"resource": pl.lit(None, pl.String), "resumed": pl.lit(False)}
        absent = {name: blank for name, blank in optional.items() if name not in self.events.columns}
        rows = self.events.with_columns(**absent).select(*ROLES)
        hidden = (*absent,) if rows["worked"].sum() else (*absent, "start", "worked")
        x, y = charts.Axis("start", until="end"), charts.Axis("activity")
        drawn = rows.drop_nulls("start").head(MAX_BARS)
        bars = charts.marks("rule", drawn, x, y, strokeWidth=9, strokeCap="round", opacity=0.85)
        facts = {
            "Case": self.case,
            "Events": rows.filter(resumed=False).height,
            "Duration": wb.Figure(self.duration, "duration"),
            "Open for": wb.Figure(self.age, "duration"),
        }
        layers = [bars]
        if self.open and self.now:
            now = pl.DataFrame({"now": [self.now.replace(tzinfo=None)]})
            layers.append(
                charts.marks("rule", now, charts.Axis("now"), colour=theme.AMBER, strokeDash=[4, 3])
            )
        title = f"Case {self.case}, open until now" if self.open else f"Case {self.case}"
        return [
            wb.Facts(facts),
            wb.Chart(title, charts.panel(*layers), id="timeline"),
            wb.Table("Events", rows, id="events", roles=ROLES, hidden=hidden),
        ]


@wb.analyser
def timeline(log: wb.EventLog, *, case_id: str | None = None) -> Timeline:
    """Show one case's events in time.

    Args:
        log: An event log with times.
        case_id: The case's id. By default the slowest case, be it finished or open.
    """
    timing, ids = wb.Timing.of(log), log.cases["case"]
    spans = timing.cases().sort(pl.coalesce("age", "duration"), descending=True, maintain_order=True)
    if case_id is not None:
        if case_id not in ids:
            raise wb.InputError(f"There is no case '{case_id}'. {suggestion(case_id, ids.head(20_000))}")
        spans = spans.filter(pl.col("case").is_in((ids == case_id).arg_true().implode())).sort("case")
    if spans.is_empty():
        raise wb.InputError("There is no such case with an event that has a time.")
    case, duration, is_open, age = spans["case", "duration", "open", "age"].row(0)
    notes = timing.notes + log.open_notes if is_open else timing.notes
    if case_id is not None and spans.height > 1:
        notes += (f"{spans.height} cases have this id; this is the first.",)

    events = timing.stretches.filter(case=case).with_columns(
        pl.col("activity").cast(pl.String),
        waited=(pl.col("begun") - pl.col("ended").cum_max().forward_fill().shift()).clip(0) / 1e6,
        worked=wb.Timing.WORK,
    )
    if log.has_suspensions:
        events = events.with_columns(resumed=~pl.col(wb.EventLog.EVENT).is_first_distinct())
    events = events.select(name for name in ROLES if name in events)
    if is_open and log.now:
        return Timeline(ids[case], None, events, True, age, as_shown(log.now, log.timezone), notes=notes)
    return Timeline(ids[case], duration, events, notes=notes)
