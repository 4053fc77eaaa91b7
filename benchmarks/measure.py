"""What the benchmarks share: the public data, a clock, and Markdown tables."""

import os
import statistics
import sys
import time
from pathlib import Path

ROUNDS = 7


def public_log(name):
    return public_data() / "logs" / name


def public_data():
    if not os.environ.get("WORKBENCH_DATA"):
        print("Skipped: WORKBENCH_DATA does not name a folder of public test data.")
        sys.exit()
    return Path(os.environ["WORKBENCH_DATA"])


def seconds(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def median_seconds(work, rounds=ROUNDS):
    return statistics.median(seconds(work) for _ in range(rounds))


def heading(title, *columns):
    print(f"\n## {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells):
    print(
        "|",
        " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells),
        "|",
        flush=True,
    )
