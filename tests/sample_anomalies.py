"""Seeded data of each kind with anomalies at known places."""

import io
from datetime import datetime, timedelta

import numpy as np
import polars as pl
from PIL import Image

START = datetime(2025, 1, 1)
STEPS = ["Order", "Check", "Approve", "Pack", "Ship", "Bill"]
STAFF = {"Order": "Ann", "Check": "Ben", "Approve": "Cem", "Pack": "Dee", "Ship": "Eli", "Bill": "Fay"}


def orders(cases=400, seed=0, planted=True):
    """Case 3 ships before its approval, 5 is approved by a packer, 7 waits a month, and 9 is ordered by the ton."""
    random, rows = np.random.default_rng(seed), []
    for case in range(cases):
        odd = case if planted else None
        steps = [step for step in STEPS if step != "Check" or case % 2]
        if odd == 3:
            steps = ["Order", "Check", "Pack", "Ship", "Approve", "Bill"]
        time, amount = (
            START + timedelta(hours=case),
            50_000 if odd == 9 else round(random.uniform(80, 120), 2),
        )
        for step in steps:
            time += timedelta(days=31 if (odd, step) == (7, "Ship") else random.lognormal(np.log(2), 0.3))
            staff = "Dee" if (odd, step) == (5, "Approve") else STAFF[step]
            rows.append((f"{case:04}", step, time, staff, amount if step == "Order" else None))
    return pl.DataFrame(rows, ["case", "activity", "timestamp", "resource", "amount"], orient="row")


def sensors(rows=1500, seed=0, planted=True):
    """The flow is low from row 900 to 1,000, and the shaft shakes from 1,200 to 1,300."""
    random, time = np.random.default_rng(seed), np.arange(rows)
    return pl.DataFrame(
        {
            "time": [START + timedelta(seconds=int(second)) for second in time],
            "flow": 30 + random.normal(size=rows) - 5 * planted * ((time >= 900) & (time < 1000)),
            "shaft": random.normal(size=rows) * (1 + 9 * planted * ((time >= 1200) & (time < 1300))),
            "cycle": np.sin(time / 8) + random.normal(0, 0.05, rows),
            "warmth": 20 + np.cumsum(random.normal(0, 0.01, rows)),
            "valve": np.ones(rows),
        }
    )


def parts(rows=600, seed=0, planted=True):
    """Row 10 is far too hot, row 20 is too light for its length, and row 30 has an unheard-of material."""
    random = np.random.default_rng(seed)
    length, heat = random.uniform(10, 20, rows), random.normal(200, 5, rows)
    weight, material = (
        3 * length + random.normal(0, 0.2, rows),
        random.choice(["steel", "brass", "iron"], rows),
    )
    if planted:
        heat[10], length[20], weight[20], material[30] = 290, 19.5, 31, "wood"
    return pl.DataFrame({"length": length, "weight": weight, "heat": heat, "material": material})


def tile(seed, hole=False, format="PNG"):
    """Stripes with noise. A hole is near the top on the right."""
    random = np.random.default_rng(seed)
    pixels = 140 + 40 * np.sin(np.arange(160) / 3) + random.normal(0, 6, (120, 160))
    if hole:
        pixels[20:36, 112:130] = 10
    buffer = io.BytesIO()
    Image.fromarray(pixels.astype(np.uint8)).save(buffer, format)
    return buffer.getvalue()
