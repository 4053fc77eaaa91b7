"""A moment of a signal as one patch: each channel's level and roughness in the window that ends there."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import ClassVar, cast

import numpy as np
import polars as pl

from workbench import InputError, Notes, columns, stored
from workbench.toolkit import listing, note_on
from workbench_anomaly.patches import Floats, Patches

GAP = 10
"""A pause of so many usual steps starts a new window."""
ROUGHNESS = 0.6
"""How much a channel's roughness counts beside its level."""
DRIFT_TOLERANCE, MAX_CYCLIC_TOLERANCE = 5, 3.0
CHANGED_CONSTANT = 20.0
"""The feature of a channel that never moved, once it has moved for a whole window."""
_TIME = re.compile(
    r"(?i)(t|ts|(date[ _]?)?time([ _]?stamp)?|date|epoch|seconds?|step|cycle|tick|sample)([ _(\[].*)?"
)


@stored("workbench_anomaly.Baseline")
@dataclass(frozen=True, eq=False)
class Baseline:
    """How the channels of one series behave when all is well."""

    centres: Floats
    """Of the levels, then of the roughnesses; so are the scales."""
    scales: Floats
    """Zero for what never moved."""
    step: float
    """The usual time between two rows."""


@stored("workbench_anomaly.SignalEncoder")
@dataclass(frozen=True, eq=False)
class SignalEncoder:
    kind: ClassVar[str] = "signals"
    auto: ClassVar[str] = "padim"

    channels: list[str]
    time: str | None
    series: str | None
    window: int
    baselines: Mapping[str, Baseline]
    in_seconds: bool = False
    """Whether durations count in seconds. A stored detector without this field has their column's unit."""

    @classmethod
    def of(
        cls, table: pl.DataFrame, time: str | None, series: str | None, ignore: Collection[str], window: int
    ) -> tuple["SignalEncoder", Notes]:
        """Return an encoder of the table's channels, still without baselines, and notes on the columns."""
        columns.require_known(table, [time, series])
        candidates, notes = table.drop(ignore, strict=False), []
        if not time:
            time = _time_column(candidates)
            in_order = "No column holds the time, so the rows are taken in order."
            notes.append(f"The time is '{time}'." if time else in_order)
        if not series and (series := _series_column(candidates, time)):
            notes.append(f"Each '{series}' is a series of its own.")
        measured, set_aside = columns.measurements(table, [*ignore, *filter(None, [time, series])])
        notes += set_aside
        channels = [cells.name for cells in measured if columns.is_number(cells) or cells.dtype == pl.Boolean]
        notes += note_on(measured.drop(channels).columns, "Set aside as text")
        if not channels:
            raise InputError(f"The table has no channel of numbers among {listing(table.columns)}.")
        return cls(channels, time, series, window, {}, in_seconds=True), tuple(notes)

    def split(self, table: pl.DataFrame) -> dict[str, pl.DataFrame]:
        """Return each series in the order of time: its `row` in the table, its `time`, and its `values`."""
        columns.require_fitted(table.columns, [*self.channels, *filter(None, [self.time, self.series])])
        times = _checked_times(table[self.time]) if self.time else pl.int_range(table.height, eager=True)
        names = columns.texts(table[self.series], self.baselines).fill_null("") if self.series else ""
        values = columns.numbers(table, self.channels, self.in_seconds).to_numpy()
        rows = pl.DataFrame({"series": names, "time": times, "values": values}).with_row_index("row")
        parts = rows.group_by("series", maintain_order=True)
        return {str(name): part.sort("time", maintain_order=True) for (name,), part in parts}

    def baseline(self, series: pl.DataFrame) -> Baseline:
        steps = np.diff(_clock(series))
        step = float(np.median(steps[steps > 0])) if steps.any() else 1.0
        values = series["values"].to_numpy()
        windows, _ = self._windows(series, step)
        centres, scales = np.array([_mean_and_deviation(column) for column in windows.T]).T
        moved = np.tile(np.fmax.reduce(values) > np.fmin.reduce(values), 2)
        tolerances = [*map(_drift_tolerance, values.T), *[1 / ROUGHNESS] * len(self.channels)]
        # Few windows can look steadier by luck than their noise allows, and a ramp's roughness has no spread at all.
        floors = np.tile(np.nan_to_num(centres[len(self.channels) :]), 2) / np.sqrt(2 * self.window)
        return Baseline(centres, np.maximum(scales, floors) * tolerances * moved, step)

    def encode(self, parts: Mapping[str, pl.DataFrame]) -> Patches:
        """Return the patches of the series, one after another."""
        if unknown := [name for name in parts if name not in self.baselines]:
            raise InputError(
                f"The normal data has no series {listing(unknown)}. It has {listing(self.baselines)}."
            )
        features = np.concatenate([self._features(parts[name], self.baselines[name]) for name in parts])
        codes = [list(self.baselines).index(name) for name in parts]
        positions = np.repeat(codes, [part.height for part in parts.values()])
        return Patches(features, positions, np.arange(len(features)), resolution=1.7)

    def _features(self, series: pl.DataFrame, baseline: Baseline) -> Floats:
        windows, fullness = self._windows(series, baseline.step)
        offsets, still = windows - baseline.centres, baseline.scales == 0
        changed = ~np.isclose(windows, baseline.centres, rtol=1e-9, atol=1e-12) & ~np.isnan(offsets)
        standard = np.where(still, CHANGED_CONSTANT * changed, offsets / (baseline.scales + still))
        # The mean of fewer values strays further by chance.
        return cast(Floats, np.nan_to_num(standard * np.sqrt(fullness)).clip(-1e6, 1e6).astype(np.float32))

    def _windows(self, series: pl.DataFrame, step: float) -> tuple[Floats, Floats]:
        """Return each window's means and root mean square steps, and how much of the window they stand on."""
        values = series["values"].to_numpy()
        resumes = np.diff(_clock(series), prepend=-np.inf) > GAP * step
        rows = np.arange(len(values))
        since = rows - np.maximum.accumulate(rows * resumes)
        jumps = np.where(resumes[:, None], np.nan, np.diff(values, axis=0, prepend=np.nan))
        both = np.hstack([values, np.square(jumps)])
        known = ~np.isnan(both)
        both[~known] = 0
        sums, counts = both.copy(), known.astype(np.int32)
        # Each window is summed afresh: a running sum would keep the rounding error of one wild value for ever.
        for back in range(1, min(self.window, len(values))):
            within = (since[back:] >= back)[:, None]
            np.add(sums[back:], both[:-back], sums[back:], where=within)
            counts[back:] += known[:-back] & within
        means = sums / np.where(counts, counts, np.nan)
        means[:, len(self.channels) :] **= 0.5
        return means, counts / self.window


def _time_column(table: pl.DataFrame) -> str | None:
    """Return the column of dates with the most distinct ones, or else a rising one with a time's name."""
    if dates := [column for column in table if column.dtype in (pl.Date, pl.Datetime) and column.count()]:
        return max(dates, key=pl.Series.n_unique).name
    named = (column for column in table if column.dtype.is_numeric() and _TIME.fullmatch(column.name))
    for column in named:
        if (columns.nan_as_null(column).diff() >= 0).sum() > 0.9 * len(column):
            return column.name
    return None


def _checked_times(times: pl.Series) -> pl.Series:
    """Return a column that can order the rows, or refuse it."""
    if not (times.dtype.is_temporal() or times.dtype.is_numeric()):
        raise InputError(
            f"Column '{times.name}' holds neither times nor numbers, so it cannot order the rows."
        )
    known = times.abs() < columns.LARGEST if times.dtype.is_float() else times.is_not_null()
    if (lacking := known.ne_missing(True).arg_true()).len():
        raise InputError(
            f"Column '{times.name}' has no time in row {lacking[0] + 1}. Fill it in, or `ignore` the column."
        )
    return times


def _series_column(table: pl.DataFrame, time: str | None) -> str | None:
    """Return the column that explains why many times occur twice. Two machines read as one would be nonsense."""
    if time is None or time not in table.columns or table[time].n_unique() > 0.9 * table.height:
        return None
    texts = pl.String, pl.Categorical, pl.Enum
    candidates = [column for column in table.drop(time) if column.dtype in texts or columns.is_whole(column)]
    for column in sorted(candidates, key=pl.Series.n_unique):
        has_long_series = 20 * column.n_unique() <= table.height
        if has_long_series and table.n_unique([time, column.name]) > 0.99 * table.height:
            return column.name
    return None


def _clock(series: pl.DataFrame) -> Floats:
    """Return the times as numbers: dates in microseconds, whatever their column's unit."""
    times = series["time"]
    if times.dtype in (pl.Date, pl.Datetime):
        times = times.cast(pl.Datetime("us"))
    return times.cast(pl.Float64).to_numpy()


def _mean_and_deviation(values: Floats) -> tuple[float, float]:
    known = values[~np.isnan(values)]
    return (known.mean(), known.std()) if len(known) else (np.nan, 0.0)


def _drift_tolerance(values: Floats) -> float:
    """Return how many times further than so far a channel may stray, which is far for one that drifts.

    White noise has a variance of half its mean square step, and a drifting channel has much more. The ratio is taken
    in each quarter, so that one step is not mistaken for drift. A channel that has come round in cycles has shown its
    range.
    """
    known = values[~np.isnan(values)]
    if len(known) < 8:
        return 1.0
    quarters = np.array_split(known, 4)
    ratios = [2 * quarter.var() / (np.square(np.diff(quarter)).mean() or np.inf) for quarter in quarters]
    tolerance = 1 + DRIFT_TOLERANCE * max(0.0, float(np.median(ratios)) - 1)
    return min(tolerance, MAX_CYCLIC_TOLERANCE) if _is_cyclic(known) else tolerance


def _is_cyclic(values: Floats) -> bool:
    """Tell whether the autocorrelation falls below zero and then comes half of the way back."""
    count = len(values)
    spectrum = np.abs(np.fft.rfft(values - values.mean(), 2 * count)) ** 2
    covariances = np.fft.irfft(spectrum)[: count * 2 // 5] / count
    later = covariances[np.argmax(covariances < 0) :]
    return bool(later[0] < 0 and later.max() > 0.5 * covariances[1])
