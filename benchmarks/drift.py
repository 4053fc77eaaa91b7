"""How well `drift` finds known changes, and how often it finds one in logs whose cases are shuffled.

The design was chosen on every other pattern of change, which is reported apart from the rest.
"""

import numpy as np
import polars as pl
from measure import heading, public_data, public_log, row, seconds

import workbench as wb

TRUE_POSITIONS = {"bose": [1200, 2400, 3600, 4800], "ceravolo": [500], "ostovar": [1000, 2000]}
LAG = 200
"""How many cases a change may be off."""
REAL_LOGS = [
    "sepsis",
    "helpdesk",
    "receipt",
    "bpic2012",
    "bpic2013_incidents",
    "bpic2020_domestic",
    "bpic2015_1",
]
SHUFFLES = 20


def matches(found, true):
    """Return how many true changes have a found one near them, each used once."""
    left = list(true)
    for position in found:
        if near := [other for other in left if abs(other - position) <= LAG]:
            left.remove(near[0])
    return len(true) - len(left)


def shuffled(log, seed):
    """Return a log with its cases in another order. With times, each case moves to the start of another."""
    order = pl.Series(np.random.default_rng(seed).permutation(log.cases.height))
    times = [name for name in ("start", "timestamp") if name in log.events.columns]
    events = log.events.select("case", pl.col("activity").cast(pl.String), *times)
    if times:
        starts = events.group_by("case").agg(first=pl.min_horizontal(times).min()).sort("case")["first"]
        move = (starts.gather(order) - starts).gather(events["case"])
        events = events.with_columns(pl.col(times) + move)
    events = events.with_columns(case=order.gather(events["case"]))
    return wb.read_log(events.sort("case", maintain_order=True))


def known_changes(logs):
    patterns = sorted({name.split("_noise")[0] for name in logs})
    results = []
    for name, log in logs.items():
        found, true = wb.drift(log).changes["position"].to_list(), TRUE_POSITIONS[name.split("_")[0]]
        noise = "with" if "noise" in name and not name.endswith("noise0") else "without"
        half = "design" if name.split("_noise")[0] in patterns[::2] else "other"
        results.append((noise, half, matches(found, true), len(found), len(true)))
    table = pl.DataFrame(results, ["noise", "half", "matched", "found", "true"], orient="row")
    heading("Known changes", "Noise", "Half", "Logs", "Missed", "False", "F1")
    for noise in ("without", "with"):
        for half in ("design", "other", "both"):
            part = table.filter(noise=noise) if half == "both" else table.filter(noise=noise, half=half)
            matched, found, true = part.select("matched", "found", "true").sum().row(0)
            row(noise, half, part.height, true - matched, found - matched, 2 * matched / (found + true))


def false_alarms(logs):
    heading("Shuffled cases", "Logs", "Shuffles", "With a change")
    alarms = [wb.drift(shuffled(log, seed)).changes.height > 0 for log in logs.values() for seed in range(3)]
    row("With known changes", len(alarms), sum(alarms))
    for name in REAL_LOGS:
        log = wb.read_log(public_log(f"{name}.xes.gz"))
        row(name, SHUFFLES, sum(wb.drift(shuffled(log, seed)).changes.height > 0 for seed in range(SHUFFLES)))


def speed():
    heading("Speed", "Log", "Seconds of the first call", "Changes")
    for name in ("roadtraffic", "bpic2015_1"):
        log = wb.read_log(public_log(f"{name}.xes.gz"))
        row(name, seconds(lambda log=log: wb.drift(log)), wb.drift(log).changes.height)


if __name__ == "__main__":
    generated = {path.stem: wb.read_log(path) for path in sorted((public_data() / "drift").glob("*.parquet"))}
    speed()
    known_changes(generated)
    false_alarms(generated)
