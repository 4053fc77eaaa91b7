"""Write pump.csv: twenty minutes of a made-up pump, with a blocked inlet and then a loose bearing."""

from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl

random, second = np.random.default_rng(0), np.arange(1200)
blocked, loose = (second >= 600) & (second < 720), (second >= 950) & (second < 1050)
pl.DataFrame(
    {
        "time": [datetime(2025, 3, 3, 8) + timedelta(seconds=int(each)) for each in second],
        "flow": random.normal(32, 0.4, len(second)) - 2 * blocked,
        "pressure": random.normal(2.1, 0.05, len(second)) + 0.2 * blocked,
        "vibration": 3 + random.normal(0, 0.1, len(second)) * (1 + 6 * loose),
        "temperature": 60 + np.cumsum(random.normal(0, 0.02, len(second))),
        "anomaly": (blocked | loose).astype(int),
    }
).write_csv(Path(__file__).with_name("pump.csv"), float_precision=2, datetime_format="%F %T")
