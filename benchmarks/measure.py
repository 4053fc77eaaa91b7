"""What the benchmarks share: the public data, a clock, and Markdown tables."""

import copy
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

ROUNDS = 7
COMMAND = Path(sys.executable).with_name("workbench")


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


def afresh(log):
    """A log remembers its variants, its open cases and more, so each round gets a copy that does not."""
    fresh = copy.copy(log)
    for name, member in vars(type(log)).items():
        if isinstance(member, cached_property):
            vars(fresh).pop(name, None)
    return fresh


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


@contextmanager
def serving():
    """Run a server on an empty workspace, and yield a client of it."""
    import httpx

    with tempfile.TemporaryDirectory() as workspace:
        line = [COMMAND, "serve", "--port", "0", "--workspace", workspace]
        with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as server:
            try:
                address = server.stdout.readline().split()[-1].rstrip("/")
                with httpx.Client(base_url=address, timeout=900, trust_env=False) as client:
                    yield client
            finally:
                server.terminate()
