"""Write machine_shop.csv, a synthetic log of work orders: `python event_logs/machine_shop.py`.

Orders arrive over twelve weeks and queue for machines, which do one job at a time. The shop runs around the
clock. Nothing in the log comes from a real shop.
"""

import csv
import heapq
import random
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

SEED = 7
ORDERS = 300
OPENING = datetime(2025, 3, 3, 6)

MACHINES = {
    "Release order": ["Planner"],
    "Saw": ["Saw 1"],
    "Turn": ["Lathe 1", "Lathe 2"],
    "Mill": ["Mill 1", "Mill 2"],
    "Drill": ["Drill 1"],
    "Harden": ["Furnace"],
    "Grind": ["Grinder 1"],
    "Inspect": ["Inspector A", "Inspector B"],
    "Rework": ["Fitter"],
    "Scrap order": ["Planner"],
    "Pack": ["Packer"],
    "Ship": ["Dispatch"],
}
# Each product's route, with the true mean hours for one unit.
ROUTES = {
    "Shaft": {"Saw": 0.04, "Turn": 0.30, "Harden": 0.08, "Grind": 0.16},
    "Gear": {"Saw": 0.05, "Turn": 0.18, "Mill": 0.36, "Harden": 0.10, "Grind": 0.12},
    "Flange": {"Saw": 0.06, "Turn": 0.22, "Drill": 0.12},
    "Bracket": {"Saw": 0.03, "Mill": 0.24, "Drill": 0.09},
}
HOURS_PER_UNIT = {"Inspect": 0.04, "Rework": 0.06, "Pack": 0.02}
HOURS_PER_ORDER = {"Release order": 0.2, "Scrap order": 0.2, "Ship": 0.4}

Step = tuple[str, int]
"""An activity, and the pieces that it rejects."""


def steps_of(order: int, product: str, quantity: int, chance: random.Random) -> list[Step]:
    making = [(activity, 0) for activity in ("Release order", *ROUTES[product])]
    checking: list[Step] = []
    while chance.random() < (0.22 if product == "Gear" else 0.10):
        checking += [("Inspect", 0), ("Rework", 0)]
    if checking and chance.random() < 0.15:
        return [*making, *checking, ("Inspect", quantity), ("Scrap order", 0)]
    checking.append(("Inspect", chance.randint(1, 3) if chance.random() < 0.12 else 0))
    # The odd cases: never inspected, inspected after it had left, and sawn before it was released.
    if order in (41, 187):
        return [*making, ("Pack", 0), ("Ship", 0)]
    if order == 113:
        return [*making, ("Pack", 0), ("Ship", 0), ("Inspect", 0)]
    if order == 242:
        making[:2] = making[1], making[0]
    return [*making, *checking, ("Pack", 0), ("Ship", 0)]


def rows() -> Iterator[list[object]]:
    chance = random.Random(SEED)
    waiting = []
    for order, hour in enumerate(sorted(chance.uniform(0, 12 * 7 * 24) for _ in range(ORDERS)), 1):
        product = chance.choices(list(ROUTES), weights=[4, 3, 2, 2])[0]
        quantity = chance.choice([10, 20, 25, 40, 50, 80])
        waiting.append((hour, order, product, quantity, steps_of(order, product, quantity, chance)))

    free = {machine: 0.0 for machines in MACHINES.values() for machine in machines}
    while waiting:
        ready, order, product, quantity, ((activity, rejected), *rest) = heapq.heappop(waiting)
        machine = min(MACHINES[activity], key=free.__getitem__)
        hours = HOURS_PER_ORDER.get(activity) or quantity * (ROUTES[product] | HOURS_PER_UNIT)[activity]
        start = max(ready, free[machine])
        free[machine] = end = start + hours * chance.uniform(0.85, 1.15)
        if rest:
            mislaid = 21 * 24 if (order, activity) == (77, "Saw") else 0
            heapq.heappush(waiting, (end + chance.uniform(0.1, 2) + mislaid, order, product, quantity, rest))
        times = [f"{OPENING + timedelta(hours=hour):%Y-%m-%d %H:%M}" for hour in (start, end)]
        yield [f"WO-{order:04}", activity, *times, machine, product, quantity, rejected]


def write(path: Path) -> None:
    with path.open("w", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["Case ID", "Activity", "Start", "End", "Resource", "Product", "Quantity", "Rejected"])
        table.writerows(rows())


if __name__ == "__main__":
    write(Path(__file__).with_suffix(".csv"))
