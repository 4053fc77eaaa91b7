"""The event log."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, cast
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from workbench.errors import InputError, listing
from workbench.model.open_cases import CaseStatus, OpenCaseEstimator, sample_visits
from workbench.model.variants import Variants
from workbench.notes import Counted, Notes
from workbench.plugin.result import Result
from workbench.storage.stored_types import stored
from workbench.view.blocks import Block, Facts, Role, Table

if TYPE_CHECKING:
    import pandas

T = TypeVar("T")
Texts = Mapping[str, tuple[str, ...] | None]

MAX_KEPT_VALUES = 10_000
_STARTS = ["start", "Start", "START"]

ROLES: dict[str, Role] = {"case": "case", "activity": "activity", "resource": "resource"}
ROLES |= {"timestamp": "time", "start": "time"}


@stored("workbench.EventLog")
@dataclass(frozen=True, eq=False)
class EventLog(Result):
    """A table of cases and a table of their events.

    `cases` has the column `case`, the id as it was written, and then the cases' attributes. Two cases may
    share an id, and a case may have no events.

    `events` is sorted by case and, within one, in the order of its events. Its `case` is a row number of
    `cases`, and its `activity` an enum of the names that occur, sorted. Where they are known, `timestamp`,
    `start` (both UTC) and `resource` follow, and then the events' attributes.
    """

    noun: ClassVar[str] = "an event log"
    QUEUED: ClassVar[str] = "lifecycle:queued"
    """The attribute that says when an event was scheduled or assigned."""
    EVENT: ClassVar[str] = "(event)"
    """The column of `stretches()` that holds each one's row of `events`."""
    STRETCHES: ClassVar[str] = "lifecycle:stretches"
    """The attribute in which an event that was suspended lists its work, as JSON: `[{start, timestamp, resource}]`."""

    cases: pl.DataFrame
    events: pl.DataFrame
    attributes: Mapping[str, str] = field(default_factory=dict)
    """What the file said of the log as a whole."""
    timezone: str = "UTC"
    """The zone by which its dates and working hours go, and in which its times are shown."""
    timezone_is_own: bool = field(default=False, kw_only=True, compare=False)
    """Whether the data told its zone, rather than the reader's option."""
    roles: Mapping[str, str] = field(default_factory=dict, kw_only=True, compare=False)
    """The column of its file that each role was read from."""
    status: CaseStatus | None = field(default=None, kw_only=True)
    """Its open cases, where the reader's options or a filter have settled them. Otherwise they are recognised."""
    unfiltered: Texts | None = field(default=None, kw_only=True, compare=False)
    """In a filtered log, the `texts` of the whole, so that a condition may name a value that a filter took away."""

    @cached_property
    def activities(self) -> tuple[str, ...]:
        """The names of the activities, sorted."""
        return tuple(cast(pl.Enum, self.events["activity"].dtype).categories)

    @cached_property
    def variants(self) -> Variants:
        """The multiset of the log's traces."""
        return Variants.from_traces(self.activities, *self._traces(), open=self.is_open.to_numpy())

    @cached_property
    def variant_of_cases(self) -> pl.Series:
        """Each case's position in `variants`."""
        return self.variants.positions_of(*self._traces())

    def _traces(self) -> tuple[np.ndarray, np.ndarray]:
        return self.events["activity"].to_physical().to_numpy(), self.lengths

    @cached_property
    def lengths(self) -> np.ndarray:
        """Each case's number of events."""
        return np.bincount(self.events["case"].to_numpy(), minlength=self.cases.height)

    @cached_property
    def offsets(self) -> np.ndarray:
        """The row at which each case's events begin, and then where the last case's end."""
        return np.concatenate([[0], np.cumsum(self.lengths)])

    @cached_property
    def has_shared_ids(self) -> bool:
        return self.cases["case"].n_unique() < self.cases.height

    @property
    def _times(self) -> list[str]:
        return [name for name in ("start", "timestamp") if name in self.events.columns]

    @cached_property
    def last_moment(self) -> datetime | None:
        """The latest start or end of an event."""
        latest = (self.events[name].max() for name in self._times)
        return max((time for time in latest if isinstance(time, datetime)), default=None)

    @cached_property
    def spans(self) -> pl.DataFrame:
        """Each case's first `start` and last `end` so far, in the log's zone. Null for one without times."""
        times, zoned = [pl.col(name).dt.epoch("us") for name in self._times], pl.Datetime("us", self.timezone)
        filled = np.flatnonzero(self.lengths)
        firsts = self.offsets[filled]
        spans = {}
        for side, extreme, of_row in (
            ("start", np.fmin, pl.min_horizontal),
            ("end", np.fmax, pl.max_horizontal),
        ):
            moments = np.full(self.cases.height, np.nan)
            if times:
                moments[filled] = extreme.reduceat(
                    self.events.select(of_row(times)).to_series().to_numpy(), firsts
                )
            spans[side] = pl.Series(moments, nan_to_null=True).cast(pl.Int64).cast(zoned)
        return pl.DataFrame(spans)

    @cached_property
    def case_status(self) -> CaseStatus:
        """The `status`, or else what the log itself shows."""
        if self.status:
            return self.status
        estimator = OpenCaseEstimator(self.last_moment, sample_visits(self, self.events.height))
        flags = estimator.flags(self)
        return estimator.status(flags, int(flags.sum()))

    @property
    def now(self) -> datetime | None:
        """The moment as of which it tells of its cases: by default its last."""
        now = self.case_status.now
        return now and now.astimezone(ZoneInfo(self.timezone))

    @cached_property
    def is_open(self) -> pl.Series:
        """Whether each case is still open."""
        return self.case_status.cases["open"].fill_null(False)

    @property
    def open_notes(self) -> Notes:
        """How many cases are open and why, for a result that depends on it."""
        if not self.is_open.any():
            return ()
        as_of = f" as of {self.now:%Y-%m-%d %H:%M}" if self.now else ""
        return (Counted(int(self.is_open.sum()), f" case(s) are open{as_of}: {self.case_status.reason}."),)

    @cached_property
    def is_running(self) -> pl.Series:
        """Whether each event has begun and not ended, where other events of its activity have both."""
        if not {"start", "timestamp"} <= set(self.events.columns):
            return pl.repeat(False, self.events.height, eager=True)
        has_start, has_end = pl.col("start").is_not_null(), pl.col("timestamp").is_not_null()
        running = has_start & ~has_end
        if (transition := self.roles.get("transition", "lifecycle:transition")) in self.events.columns:
            running |= ~has_start & pl.col(transition).cast(pl.String).is_in(_STARTS)
        if self.events.select(running.any()).item():
            running &= (has_start & has_end).any().over("activity")
        return self.events.select(running.fill_null(False)).to_series()

    def is_among(self, activities: Collection[str]) -> pl.Series:
        """Tell for each event whether its activity is one of these, of which the log may lack some."""
        codes = self.events["activity"].to_physical()
        listed = [code for code, name in enumerate(self.activities) if name in activities]
        if len(listed) == 1:
            return codes == listed[0]
        return pl.repeat(False, len(self.activities), eager=True).scatter(listed, True).gather(codes)

    def cases_with(self, events: pl.Series) -> pl.Series:
        """Tell for each case whether one of the chosen events is its own."""
        has_one = np.zeros(self.cases.height, bool)
        has_one[self.events["case"].filter(events).to_numpy()] = True
        return pl.Series(has_one)

    @cached_property
    def texts(self) -> Texts:
        """The values of each column of text before any filter, named as by `to_polars`. None where they are many."""
        if self.unfiltered is not None:
            return self.unfiltered
        columns = [*self.events, *self.cases.rename(lambda name: f"case:{name}")]
        texts = pl.DataFrame().select(
            pl.lit(column).drop_nulls().unique().head(MAX_KEPT_VALUES + 1).cast(pl.String).sort().implode()
            for column in columns
            if column.dtype in (pl.String, pl.Categorical, pl.Enum)
        )
        found = {name: tuple(values) for name, values in texts.row(0, named=True).items()}
        few = {name: values if len(values) <= MAX_KEPT_VALUES else None for name, values in found.items()}
        return few | {"activity": self.activities}

    def subset(self, cases: pl.Series, events: pl.Series | bool = True) -> "EventLog":
        """Return the chosen cases with the chosen ones of their events. Its `now` and its open cases stay the same."""
        rows = self.events.filter(cases.gather(self.events["case"]) & events)
        names = rows["activity"].unique().cast(pl.String).sort()
        numbers = cases.cum_sum().gather(rows["case"]) - 1
        rows = rows.with_columns(pl.col("activity").cast(pl.Enum(names)), case=numbers.cast(pl.UInt32))
        status = replace(self.case_status, cases=self.case_status.cases.filter(cases))
        return replace(
            self, cases=self.cases.filter(cases), events=rows, status=status, unfiltered=self.texts
        )

    def ended_by(self, activities: Collection[str]) -> "EventLog":
        """Return the log in which a case is open until it has one of these activities."""
        has_ended = self.cases_with(self.is_among(activities) & ~self.is_running)
        now = self.status.now if self.status else self.last_moment
        reason = f"they have none of {listing(activities)}"
        return replace(self, status=CaseStatus(now, (~has_ended).to_frame("open"), reason))

    def status_at(self, now: datetime) -> CaseStatus:
        """Return the status as of another moment, at which a case is also open if something of it happened later."""
        is_later = self.events.select(
            pl.any_horizontal(pl.col(self._times) > now.astimezone(UTC))
        ).to_series()
        flags = self.case_status.cases["open"] | self.cases_with(is_later.fill_null(False))
        return replace(self.case_status, now=now, cases=flags.to_frame("open"))

    def as_of(self, now: datetime) -> "EventLog":
        """Return the log as it stood at a moment, without what happened later."""
        is_later = pl.col(self._times) > now.astimezone(UTC)
        has_begun = self.events.select(~pl.coalesce(is_later).fill_null(False)).to_series()
        events = self.events.with_columns(
            pl.when(pl.col("timestamp") <= now.astimezone(UTC)).then("timestamp")
        )
        log = replace(self, events=events, status=self.status_at(now))
        return log if has_begun.all() else log.subset(self.cases_with(has_begun), has_begun)

    @property
    def size(self) -> tuple[int, int]:
        """The numbers of cases and of events."""
        return self.cases.height, self.events.height

    def map(self, work: Callable[["EventLog"], T]) -> list[T]:
        """Return what some work gives on each partition, of which a log in memory has one."""
        return [work(self)]

    def then(self, change: Callable[["EventLog"], "EventLog"]) -> "EventLog":
        """Return the log after a change to each partition."""
        return change(self)

    def local(self, table: pl.DataFrame) -> pl.DataFrame:
        """Return a table with its instants in the log's zone."""
        zones = {name: getattr(dtype, "time_zone", None) for name, dtype in table.schema.items()}
        if elsewhere := [name for name, zone in zones.items() if zone not in (None, self.timezone)]:
            return table.with_columns(pl.col(elsewhere).dt.convert_time_zone(self.timezone))
        return table

    @property
    def has_suspensions(self) -> bool:
        return self.STRETCHES in self.events.columns and self.events[self.STRETCHES].count() > 0

    def stretches(self) -> pl.DataFrame:
        """Return `events` with a row for each unbroken stretch of work, and its event's row number as `EventLog.EVENT`.

        An event that was suspended has several, each with its own start, end and resource.
        """
        rows = self.events.with_row_index(self.EVENT)
        if not self.has_suspensions:
            return rows
        fields = {name: rows.schema[name] for name in ("timestamp", "start", "resource") if name in rows}
        listed, whole = pl.col(self.STRETCHES), pl.col(self.STRETCHES).is_null()
        try:
            parts = rows.filter(~whole).with_columns(listed.str.json_decode(pl.List(pl.Struct(fields))))
        except pl.exceptions.PolarsError:
            raise InputError(f"The attribute '{self.STRETCHES}' is damaged. Delete or rename it.") from None
        parts = parts.drop(fields).explode(self.STRETCHES).unnest(self.STRETCHES)
        return pl.concat([rows.filter(whole), parts], how="diagonal").sort(self.EVENT, maintain_order=True)

    def to_polars(self) -> pl.DataFrame:
        """Return a row for each event, with the attributes of its case in columns named `case:NAME`."""
        of_case = self.cases.rename(lambda name: name if name == "case" else f"case:{name}")
        return self.events.with_columns(pl.col("activity").cast(pl.String), *of_case[self.events["case"]])

    def to_pandas(self) -> "pandas.DataFrame":
        """Return `to_polars()` as a pandas frame."""
        return self.to_polars().to_pandas()

    def __repr__(self) -> str:
        return f"<EventLog: {self.events.height:,} events in {self.cases.height:,} cases>"

    def content(self) -> Mapping[str, Any]:
        return {"events": self.size[1], "cases": self.size[0], "activities": len(self.activities)}

    def view(self) -> list[Block]:
        first = self.local(EventLog(self.cases, self.events.head(10)).to_polars())
        facts = {name.capitalize(): count for name, count in self.content().items()}
        return [Facts(facts), Table("First events", first, excerpt=True, id="events", roles=ROLES)]
