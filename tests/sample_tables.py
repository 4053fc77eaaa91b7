"""Seeded tables and logs with a known rule behind their targets."""

from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl


def castings(rows=1000, seed=0):
    """The log odds of a reject rise by 0.1 a degree, and by 1.5 in mould B. The strength is linear too."""
    random = np.random.default_rng(seed)
    heat, speed, noise = random.normal(700, 20, rows), random.normal(5, 1, rows), random.normal(size=rows)
    mould = random.choice(["A", "B", "C"], rows, p=[0.5, 0.25, 0.25])
    odds = np.exp(-3.5 + 0.1 * (heat - 700) + 1.5 * (mould == "B"))
    return pl.DataFrame(
        {
            "heat": heat,
            "speed": speed,
            "noise": noise,
            "mould": mould,
            "reject": random.random(rows) < odds / (1 + odds),
            "strength": 0.5 * heat - 8 * speed + 10 * (mould == "C") + random.normal(0, 2, rows),
        }
    )


def claims(cases=400, seed=0):
    """A claim over 700 is audited after its check, which takes ten days more. Who checks it means nothing."""
    random, rows = np.random.default_rng(seed), []
    for case in range(cases):
        amount, time = (
            round(random.uniform(0, 1000)),
            datetime(2025, 1, 1, tzinfo=UTC) + timedelta(hours=6 * case),
        )
        verdict = random.choice(["paid", "refused"])
        for step in ["Open", "Check", *["Audit"] * (amount > 700), "Decide", "Close"]:
            time += timedelta(days=(10 if step == "Audit" else 1) * random.uniform(0.9, 1.1))
            cells = amount if step == "Open" else None, verdict if step == "Decide" else None
            rows.append((f"c{case}", step, time, random.choice(["Ann", "Bob"]), *cells))
    return pl.DataFrame(
        rows, ["case", "activity", "timestamp", "resource", "amount", "verdict"], orient="row"
    )
