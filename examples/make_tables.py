"""Write the made-up tables pump.csv and castings.csv."""

from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl


def pump(random):
    """Twenty minutes, with a blocked inlet and then a loose bearing."""
    second = np.arange(1200)
    blocked, loose = (second >= 600) & (second < 720), (second >= 950) & (second < 1050)
    return {
        "time": [datetime(2025, 3, 3, 8) + timedelta(seconds=int(each)) for each in second],
        "flow": random.normal(32, 0.4, len(second)) - 2 * blocked,
        "pressure": random.normal(2.1, 0.05, len(second)) + 0.2 * blocked,
        "vibration": 3 + random.normal(0, 0.1, len(second)) * (1 + 6 * loose),
        "temperature": 60 + np.cumsum(random.normal(0, 0.02, len(second))),
        "anomaly": (blocked | loose).astype(int),
    }


def castings(random, rows=1500):
    """Rejects come from a hot melt, a fast pour and a worn mould."""
    melt, pour, mould = (
        random.normal(700, 15, rows),
        random.normal(5, 1, rows),
        random.choice(["A", "B", "C"], rows),
    )
    odds = np.exp(-6 + 0.12 * (melt - 700) + 1.2 * (pour - 5) + 2 * (mould == "B"))
    return {
        "serial": np.arange(rows) + 10_001,
        "melt": melt,
        "pour": pour,
        "humidity": random.uniform(30, 70, rows),
        "mould": mould,
        "verdict": np.where(random.random(rows) < odds / (1 + odds), "reject", "good"),
    }


if __name__ == "__main__":
    for make in (pump, castings):
        path = Path(__file__).with_name(f"{make.__name__}.csv")
        pl.DataFrame(make(np.random.default_rng(0))).write_csv(
            path, float_precision=2, datetime_format="%F %T"
        )
