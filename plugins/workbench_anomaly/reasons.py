"""Why an event is strange, in words."""

import numpy as np
import polars as pl

from workbench import columns
from workbench.toolkit import format_duration
from workbench_anomaly.encoders.log import (
    AFTER,
    AMOUNT,
    BEFORE,
    CATEGORY,
    ORDER,
    Encoded,
    LogEncoder,
    amount_rows,
    category_rows,
    order_rows,
)
from workbench_anomaly.encoders.steps import EDGE, WAIT, WORK, Steps
from workbench_anomaly.patches import Integers


def reasons(encoder: LogEncoder, encoded: Encoded, chosen: Integers, counted: bool) -> pl.Series:
    """Put the highest feature of each chosen patch into words. One with none gets null."""
    steps, features = encoded.steps, encoded.patches.features[chosen]
    highest = np.where(features.any(1), features.argmax(1), -1)
    culprits = encoded.culprits[chosen, highest]
    words = pl.repeat(None, len(chosen), dtype=pl.String, eager=True)
    for feature, culprit in sorted(set(zip(highest.tolist(), culprits.tolist(), strict=True))):
        own = np.flatnonzero((highest == feature) & (culprits == culprit))
        if feature in (BEFORE, AFTER):
            words.scatter(own, _order(encoder, steps, chosen[own], feature, counted))
        elif feature == CATEGORY:
            words.scatter(
                own, _category(encoder, steps, chosen[own], list(encoder.categories)[culprit], counted)
            )
        elif feature == AMOUNT:
            words.scatter(own, _amount(encoder, steps, chosen[own], list(encoder.amounts)[culprit]))
    return words


def _order(encoder: LogEncoder, steps: Steps, chosen: Integers, side: int, counted: bool) -> list[str]:
    """Name the shortest context in which the event is rare, or that accounts for half of its surprise."""
    rows = order_rows(steps)[side][chosen]
    evidence = list(encoder.orders[side].evidence(rows, counted))[1:]
    surprises = -np.log([each.probability for each in evidence])
    depths = (surprises >= np.minimum(3.5, surprises[-1] / 2)).argmax(0).tolist()
    way = -1 if side == BEFORE else 1
    names = steps.column("activity").cast(pl.String)
    around = zip(*(names[(chosen + way * k) % len(names)] for k in range(ORDER + 1)), strict=True)
    cases = {(first, then): count for first, then, count in encoder.pairs.rows()}
    of_all = f"of {encoder.cases:,} {'' if counted else 'normal '}cases"
    sentences = []
    for row, (depth, codes, (name, *near)) in enumerate(zip(depths, rows.rows(), around, strict=True)):
        near = [each for k, each in enumerate(near[: depth + 1], 1) if EDGE not in codes[1 : k + 1]]
        if depth == 0 or not near:
            first, then = (name, near[0] if near else None)[::way]
            sentences.append(f"{_pair(first, then)}: {cases.get(codes[:2][::way], 0):,} {of_all}")
            continue
        edge = ["(start)" if side == BEFORE else "(end)"] * (len(near) < min(depth + 1, ORDER))
        path = " → ".join((near + edge)[::way])
        place = f"{'after' if side == BEFORE else 'before'} {path}"
        place += ", with the same activities done" * (depth == ORDER)
        times = f"{evidence[depth].hits[row]:,.0f} of {evidence[depth].total[row]:,.0f} times"
        sentences.append(f"{name or 'Ends'} {place}: {times}")
    return sentences


def _pair(first: str | None, then: str | None) -> str:
    if first is None:
        return "No events" if then is None else f"Starts with {then}"
    return f"Ends with {first}" if then is None else f"{first} directly before {then}"


def _category(encoder: LogEncoder, steps: Steps, chosen: Integers, name: str, counted: bool) -> list[str]:
    category = encoder.categories[name]
    column = columns.texts(steps.column(name), category.values)
    _, by_activity, by_previous = category.tallies[0].evidence(
        category_rows(steps, name, category.values)[0][chosen], counted
    )
    sentences = []
    cells = zip(
        steps.column("activity")[chosen], column[chosen], column[(chosen - 1) % len(column)], strict=True
    )
    for row, (activity, value, previous) in enumerate(cells):
        changed = previous is not None and by_activity.probability[row] ** 2 > by_previous.probability[row]
        evidence, since = (by_previous, f", after '{previous}'") if changed else (by_activity, "")
        what = f"no {name}" if value is None else f"{name} '{value}'"
        sentences.append(
            f"{activity} with {what}{since}: {evidence.hits[row]:,.0f} of {evidence.total[row]:,.0f} times"
        )
    return sentences


def _amount(encoder: LogEncoder, steps: Steps, chosen: Integers, name: str) -> list[str]:
    found = encoder.amounts[name].usual_of(amount_rows(steps, name)[chosen])
    activities, write = steps.column("activity"), format_duration if name in (WAIT, WORK) else columns.rounded
    cells = zip(
        activities[chosen],
        activities[(chosen - 1) % len(activities)],
        found.iter_rows(named=True),
        strict=True,
    )
    sentences = []
    for activity, previous, row in cells:
        size = write(row["value"])
        what = {WAIT: f"waited {size} after {previous}", WORK: f"took {size}"}.get(
            name, f"with {name} of {size}"
        )
        usual = write(row["median"]) if row["high"] <= 10 * row["median"] else f"up to {write(row['high'])}"
        sentences.append(f"{activity} {what}, usually {usual}")
    return sentences
