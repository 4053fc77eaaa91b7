"""A log reduced to its multiset of traces."""

from collections.abc import Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import blake2b
from itertools import pairwise
from typing import Any, ClassVar, cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from workbench.errors import InputError
from workbench.plugin.result import Result
from workbench.storage.stored_types import Fields, stored
from workbench.view.blocks import Block, Facts, Role, Table

Trace = tuple[str, ...]

_ODD_MULTIPLIER = 0x9E3779B97F4A7C15
ROLES: dict[str, Role] = {"cases": "count", "share": "share", "activities": "trace"}
ROLES |= {"open": "count", "condition": "condition"}


def _with_none_open(fields: Fields) -> Fields:
    return fields | {"open": np.zeros_like(fields["cases"])}


@stored("workbench.Variants", upgrades=[_with_none_open])
@dataclass(frozen=True, eq=False)
class Variants(Result):
    """The distinct traces of a log and how many cases follow each, most frequent first.

    Variant `v` is `steps[offsets[v]:offsets[v + 1]]`, as positions in `activities`, which are sorted by name.

    >>> both = Variants.from_counts({("a", "b"): 1}) + Variants.from_counts({("c",): 3, ("a", "b"): 1})
    >>> list(both.items())
    [(('c',), 3), (('a', 'b'), 2)]
    """

    noun: ClassVar[str] = "an event log"

    activities: tuple[str, ...]
    steps: NDArray[np.int64]
    offsets: NDArray[np.int64]
    cases: NDArray[np.int64]
    open: NDArray[np.int64]
    """How many of each one's cases are still open, so that it is only the beginning of their trace."""

    @classmethod
    def from_counts(cls, counts: Mapping[Trace, int]) -> "Variants":
        """Return the variants with these numbers of cases."""
        activities = sorted({activity for trace in counts for activity in trace})
        code = {activity: position for position, activity in enumerate(activities)}
        steps = np.array([code[activity] for trace in counts for activity in trace], np.int64)
        lengths = np.array([len(trace) for trace in counts], np.int64)
        return cls.from_traces(activities, steps, lengths, np.array(list(counts.values()), np.int64))

    @classmethod
    def from_traces(
        cls,
        activities: Sequence[str],
        steps: NDArray[Any],
        lengths: NDArray[np.int64],
        cases: Any = 1,
        open: Any = 0,
    ) -> "Variants":
        """Return the variants of traces that are given end to end. Equally frequent ones keep their order."""
        distinct = (
            _keyed(steps, lengths)
            .with_columns(
                cases=np.broadcast_to(cases, len(lengths)), open=np.broadcast_to(open, len(lengths))
            )
            .group_by("trace")
            .agg(pl.col("start", "length").first(), pl.sum("cases", "open"))
            .sort("cases", "start", "length", descending=[True, False, False])
        )
        starts, lengths = distinct["start"].to_numpy(), distinct["length"].to_numpy()
        offsets = np.concatenate([[0], np.cumsum(lengths)])
        steps = _gathered(steps, starts, lengths).astype(np.int64)
        counts = (distinct[name].to_numpy().astype(np.int64) for name in ("cases", "open"))
        return cls(tuple(activities), steps, offsets, *counts)

    @classmethod
    def merged(cls, parts: Sequence["Variants"], order: NDArray[Any] | None = None) -> "Variants":
        """Return the sum of variants. Equally frequent ones come in their `order`, else as given."""
        names = sorted({name for part in parts for name in part.activities})
        code = {name: position for position, name in enumerate(names)}
        steps = np.concatenate(
            [np.array([code[name] for name in part.activities], np.int32)[part.steps] for part in parts]
        )
        lengths = np.concatenate([part.lengths for part in parts])
        cases = np.concatenate([part.cases for part in parts])
        open = np.concatenate([part.open for part in parts])
        if order is not None:
            starts, lengths = (np.cumsum(lengths) - lengths)[order], lengths[order]
            steps, cases, open = _gathered(steps, starts, lengths), cases[order], open[order]
        return cls.from_traces(names, steps, lengths, cases, open)

    def finished(self) -> "Variants":
        """Return the variants of the cases that are not open. Their `activities` are those that still occur."""
        if not self.open.any():
            return self
        kept = self.cases > self.open
        used, steps = np.unique(self.steps[np.repeat(kept, self.lengths)], return_inverse=True)
        names, cases = [self.activities[code] for code in used], (self.cases - self.open)[kept]
        return replace(self.from_traces(names, steps, self.lengths[kept], cases), notes=self.notes)

    @cached_property
    def codes(self) -> pl.Series:
        """Each variant's code, such as '#5f1c0a93be27'. It depends on the trace alone, so it holds in every log."""
        hashes = b"".join(blake2b(name.encode(), digest_size=8).digest() for name in self.activities)
        position = np.arange(len(self.steps)) - np.repeat(self.offsets[:-1], self.lengths)
        powers = np.cumprod(np.full(self.lengths.max(initial=0), _ODD_MULTIPLIER, np.uint64))
        terms = np.frombuffer(hashes, "<u8")[self.steps] * powers[position]
        terms ^= terms >> np.uint64(29)
        sums = np.diff(np.concatenate([np.zeros(1, np.uint64), np.cumsum(terms)])[self.offsets])
        digits = pl.Series(sums.astype(">u8").view("V8").tolist(), dtype=pl.Binary).bin.encode("hex")
        return ("#" + digits.str.head(12)).alias("variant")

    def condition(self, chosen: NDArray[Any]) -> str:
        """Return the condition that selects the cases of some variants, given by their positions or by a mask."""
        codes = self.codes.gather(np.arange(len(self))[chosen])
        return f"variant = {' | '.join(codes)}" if len(codes) else "none"

    @property
    def lengths(self) -> NDArray[np.int64]:
        """Each variant's number of steps."""
        return np.diff(self.offsets)

    def positions_of(self, steps: NDArray[Any], lengths: NDArray[np.int64]) -> pl.Series:
        """Return which variant each of some traces is. They are given as to `from_traces`."""
        known = _keyed(self.steps.astype(steps.dtype), self.lengths).with_row_index("variant")
        return _keyed(steps, lengths).join(known, "trace", "left", maintain_order="left")["variant"]

    def split(self, steps: Sequence[Any]) -> list[Any]:
        """Return each variant's part of a list or a text that has one item for each of the `steps`."""
        return [steps[start:end] for start, end in pairwise(self.offsets.tolist())]

    def items(self) -> Iterator[tuple[Trace, int]]:
        """Yield each trace with its number of cases."""
        names = np.array(self.activities, object)[self.steps].tolist()
        return zip(map(tuple, self.split(names)), self.cases.tolist(), strict=True)

    def traces(self) -> pl.Series:
        """Return each variant's activities as a list."""
        variants = pl.DataFrame({"variant": np.arange(len(self))})
        names = pl.Series(self.activities, dtype=pl.String)[self.steps]
        steps = pl.DataFrame({"variant": np.repeat(np.arange(len(self)), self.lengths), "activities": names})
        traces = variants.join(steps.group_by("variant").all(), "variant", "left", maintain_order="left")
        return traces["activities"].fill_null([])

    def __len__(self) -> int:
        return len(self.cases)

    def __add__(self, other: "Variants") -> "Variants":
        return Variants.merged([self, other])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Variants) and dict(self.items()) == dict(other.items())

    def __repr__(self) -> str:
        return f"<Variants: {len(self):,} variants of {self.cases.sum():,} cases>"

    def content(self) -> Mapping[str, Any]:
        rows = zip(self.items(), self.open.tolist(), "variant = " + self.codes, strict=True)
        return {
            "variants": [
                {"activities": trace, "cases": cases, "open": open, "condition": condition}
                for (trace, cases), open, condition in rows
            ]
        }

    def view(self) -> list[Block]:
        total, open = int(self.cases.sum()), int(self.open.sum())
        columns = {"cases": self.cases, "share": self.cases / max(total, 1), "activities": self.traces()}
        rows = pl.DataFrame(columns | {"open": self.open, "condition": "variant = " + self.codes})
        hidden = ("condition",) if open else ("open", "condition")
        headings = {"activities": "Trace"}
        table = Table("Variants", rows, id="variants", roles=ROLES, headings=headings, hidden=hidden)
        return [Facts({"Variants": len(self), "Cases": total, "Open": open or None}), table]


def require_few_activities(activities: Sized, most: int, what: str) -> None:
    """Refuse more activities than the named method can take."""
    if len(activities) > most:
        remedy = "Check that the right column is the activity, or filter the log."
        raise InputError(
            f"There are {len(activities):,} activities; the limit for {what} is {most:,}. {remedy}"
        )


def _gathered(steps: NDArray[Any], starts: NDArray[Any], lengths: NDArray[Any]) -> NDArray[Any]:
    """Return some traces end to end."""
    shifts = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
    return cast(NDArray[Any], steps[np.arange(lengths.sum()) + shifts])


def _keyed(steps: NDArray[Any], lengths: NDArray[np.int64]) -> pl.DataFrame:
    """Return each `trace` as a slice of one byte string, which polars can group and join without copying."""
    start, length = pl.col("start") * steps.itemsize, pl.col("length") * steps.itemsize
    trace = pl.lit(steps.tobytes()).bin.slice(start, length)
    return pl.DataFrame({"start": np.cumsum(lengths) - lengths, "length": lengths}).with_columns(trace=trace)
