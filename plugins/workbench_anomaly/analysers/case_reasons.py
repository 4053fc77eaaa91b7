"""Why an event is strange, in words."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl

from workbench import columns
from workbench.toolkit import duration_role, format_figure
from workbench_anomaly.encoders.log import AFTER, AMOUNT, BEFORE, CATEGORY, EncodedLog, LogEncoder
from workbench_anomaly.encoders.steps import EDGE, NEIGHBOURS, NOT_YET, WAIT, WORK, Steps
from workbench_anomaly.patches import Integers

RARE = 3.5
"""The surprise from which a context is worth naming."""


def reasons(encoder: LogEncoder, log: EncodedLog, chosen: Integers) -> pl.Series:
    """Return a sentence on the highest feature of each chosen patch, or null where all are zero."""
    features = log.patches.features[chosen]
    highest = np.where(features.any(1), features.argmax(1), -1)
    attributes = log.attributes[chosen, highest]
    words = pl.repeat(None, len(chosen), dtype=pl.String, eager=True)
    for feature, attribute in sorted(set(zip(highest.tolist(), attributes.tolist(), strict=True))):
        alike = np.flatnonzero((highest == feature) & (attributes == attribute))
        if feature in (BEFORE, AFTER):
            sentences = _order(encoder, log, chosen[alike], feature)
        elif feature == CATEGORY:
            sentences = _category(encoder, log, chosen[alike], list(encoder.categories)[attribute])
        elif feature == AMOUNT:
            sentences = _amount(encoder, log.steps, chosen[alike], list(encoder.amounts)[attribute])
        else:
            continue
        words.scatter(alike, list(sentences))
    return words


def _order(encoder: LogEncoder, log: EncodedLog, chosen: Integers, side: int) -> Iterator[str]:
    """Name the shortest context in which the event is rare, or that accounts for half of its surprise."""
    rows = log.steps.order_rows()[side][chosen]
    _, *evidence = encoder.orders[side].evidence(rows, log.leave_one_out)
    surprises = -np.log([level.probability for level in evidence])
    depths = (surprises >= np.minimum(RARE, surprises[-1] / 2)).argmax(0).tolist()
    direction, relation, edge = (-1, "after", "(start)") if side == BEFORE else (1, "before", "(end)")
    names = log.steps.column("activity").cast(pl.String)
    around = zip(*(names[(chosen + direction * k) % len(names)] for k in range(NEIGHBOURS + 1)), strict=True)
    cases = {(first, then): count for first, then, count in encoder.pairs.rows()}
    all_cases = f"{encoder.cases:,} {'cases' if log.leave_one_out else 'normal cases'}"
    for row, (depth, codes, (name, *near)) in enumerate(zip(depths, rows.rows(), around, strict=True)):
        context = [
            other
            for k, other in enumerate(near[: depth + 1], 1)
            if {EDGE, NOT_YET}.isdisjoint(codes[1 : k + 1])
        ]
        if depth == 0 or not context:
            first, then = (name, context[0] if context else None)[::direction]
            yield f"{_pair(first, then)}: {cases.get(codes[:2][::direction], 0):,} of {all_cases}"
            continue
        if len(context) < min(depth + 1, NEIGHBOURS):
            context.append("(still open)" if NOT_YET in codes else edge)
        sentence = f"{name or 'Ends'} {relation} {' → '.join(context[::direction])}"
        if depth == NEIGHBOURS:
            sentence += ", with the same activities done"
        yield f"{sentence}: {evidence[depth].hits[row]:,.0f} of {evidence[depth].total[row]:,.0f} times"


def _pair(first: str | None, then: str | None) -> str:
    if first is None:
        return "No events" if then is None else f"Starts with {then}"
    return f"Ends with {first}" if then is None else f"{first} directly before {then}"


def _category(encoder: LogEncoder, log: EncodedLog, chosen: Integers, name: str) -> Iterator[str]:
    """Name the value, and the one before it where the change is what is rare."""
    category, steps = encoder.categories[name], log.steps
    rows = steps.category_rows(name, category.values)[BEFORE][chosen]
    _, by_activity, by_previous = category.tallies[BEFORE].evidence(rows, log.leave_one_out)
    values = columns.texts(steps.column(name), category.values)
    cells = zip(steps.column("activity")[chosen], values[chosen], values.shift()[chosen], strict=True)
    for row, (activity, value, previous) in enumerate(cells):
        changed = previous is not None and by_activity.probability[row] ** 2 > by_previous.probability[row]
        evidence, since = (by_previous, f", after '{previous}'") if changed else (by_activity, "")
        what = f"no {name}" if value is None else f"{name} '{value}'"
        yield f"{activity} with {what}{since}: {evidence.hits[row]:,.0f} of {evidence.total[row]:,.0f} times"


def _amount(encoder: LogEncoder, steps: Steps, chosen: Integers, name: str) -> Iterator[str]:
    """Name the amount and its median, or its 90th percentile where that is far larger."""
    activities = steps.column("activity")
    rows = encoder.amounts[name].usual_of(steps.amount_rows(name)[chosen])
    rows = rows.select("value", "median", "high", this=activities[chosen], last=activities.shift()[chosen])
    in_working_hours = steps.timing is not None and steps.timing.in_working_hours
    write = partial(format_figure, role=duration_role(in_working_hours) if name in (WAIT, WORK) else "score")
    for value, median, high, activity, previous in rows.iter_rows():
        spans = {WAIT: f"waited {write(value)} after {previous}", WORK: f"took {write(value)}"}
        what = spans.get(name, f"with {name} of {write(value)}")
        usual = write(median) if high <= 10 * median else f"up to {write(high)}"
        yield f"{activity} {what}, usually {usual}"
