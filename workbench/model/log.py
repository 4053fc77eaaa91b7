"""The event log."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, cast

import numpy as np
import polars as pl

from workbench.errors import InputError
from workbench.model.variants import Variants
from workbench.plugin.result import Result
from workbench.storage.stored_types import stored
from workbench.view.blocks import Block, Facts, Role, Table

if TYPE_CHECKING:
    import pandas

T = TypeVar("T")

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

    @property
    def activities(self) -> tuple[str, ...]:
        """The names of the activities, sorted."""
        return tuple(cast(pl.Enum, self.events["activity"].dtype).categories)

    @cached_property
    def variants(self) -> Variants:
        """The multiset of the log's traces."""
        return Variants.from_traces(self.activities, *self._traces())

    @cached_property
    def variant_of_cases(self) -> pl.Series:
        """Each case's position in `variants`."""
        return self.variants.positions_of(*self._traces())

    def _traces(self) -> tuple[np.ndarray, np.ndarray]:
        steps = self.events["activity"].to_physical().to_numpy()
        return steps, np.bincount(self.events["case"].to_numpy(), minlength=self.cases.height)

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
