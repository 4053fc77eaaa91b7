"""Classic planning problems, and random ones with the same model written plainly in PuLP."""

import numpy as np
import polars as pl
import pulp

MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun"]


def factory_planning():
    """Williams, Model Building in Mathematical Programming, problem 3."""
    hours = {
        "grinder": [0.5, 0.7, 0, 0, 0.3, 0.2, 0.5],
        "vertical": [0.1, 0.2, 0, 0.3, 0, 0.6, 0],
        "horizontal": [0.2, 0, 0.8, 0, 0, 0, 0.6],
        "borer": [0.05, 0.03, 0, 0.07, 0.1, 0, 0.08],
        "planer": [0, 0, 0.01, 0, 0.05, 0, 0.05],
    }
    machines = [
        [3, 4, 4, 4, 3, 4],
        [2, 2, 2, 1, 1, 2],
        [3, 1, 3, 3, 3, 2],
        [1, 1, 0, 1, 1, 1],
        [1, 1, 1, 1, 1, 0],
    ]
    sales = [
        [500, 600, 300, 200, 0, 500],
        [1000, 500, 600, 300, 100, 500],
        [300, 200, 0, 400, 500, 100],
        [300, 0, 0, 500, 100, 300],
        [800, 400, 500, 200, 1000, 1100],
        [200, 300, 400, 0, 300, 500],
        [100, 150, 100, 100, 0, 60],
    ]
    names = [f"P{number}" for number in range(1, 8)]
    stock = {"holding_cost": 0.5, "max_stock": 100, "closing_stock": 50}
    return {
        "periods": MONTHS,
        "products": {
            name: {"price": price, **stock}
            for name, price in zip(names, [10, 6, 8, 4, 11, 9, 3], strict=True)
        },
        "resources": {
            name: [384 * count for count in counts] for name, counts in zip(hours, machines, strict=True)
        },
        "usage": {
            name: {machine: hours[machine][row] for machine in hours} for row, name in enumerate(names)
        },
        "demand": dict(zip(names, sales, strict=True)),
    }


STEEL = {  # Fourer, Gay and Kernighan, AMPL, steelT.
    "products": {
        "bands": {"price": [25, 26, 27, 27], "cost": 10, "holding_cost": 2.5, "opening_stock": 10},
        "coils": {"price": [30, 35, 37, 39], "cost": 11, "holding_cost": 3},
    },
    "resources": {"mill": [40, 40, 32, 40]},
    "usage": {"bands": {"mill": 1 / 200}, "coils": {"mill": 1 / 140}},
    "demand": {"bands": [6000, 6000, 4000, 6500], "coils": [4000, 2500, 3500, 4200]},
}
SAILCO = {  # Winston, Operations Research.
    "products": {"boat": {"cost": 400, "holding_cost": 20, "opening_stock": 10}},
    "resources": {"yard": {"capacity": 40, "overtime_cost": 50}},
    "usage": {"boat": {"yard": 1}},
    "demand": {"boat": [40, 60, 75, 25]},
}
WAGNER_WHITIN = {
    "products": {
        "item": {"holding_cost": 1, "setup_cost": [85, 102, 102, 101, 98, 114, 105, 86, 119, 110, 98, 114]}
    },
    "demand": {"item": {"min": [69, 29, 36, 61, 61, 26, 34, 67, 45, 67, 79, 56]}},
}


def pp08a():
    """MIPLIB 3."""
    items = {
        "1": (100, [0, 70, 50, 100, 20, 80, 0, 100]),
        "2": (200, [20, 40, 50, 10, 30, 0, 40, 50]),
        "3": (200, [40, 50, 0, 100, 40, 80, 90, 160]),
        "4": (300, [0, 100, 100, 150, 160, 90, 100, 100]),
        "5": (400, [50, 0, 20, 40, 10, 10, 20, 10]),
        "6": (250, [70, 40, 40, 40, 100, 20, 40, 50]),
        "7": (500, [0, 20, 50, 10, 20, 60, 40, 40]),
        "8": (300, [10, 20, 0, 0, 10, 10, 20, 30]),
    }
    return {
        "products": {
            name: {"setup_cost": cost, "holding_cost": 1, "backlog_cost": 2}
            for name, (cost, _) in items.items()
        },
        "resources": {"line": [350, 350, 350, 400, 400, 400, 400, 500]},
        "usage": {name: {"line": 1} for name in items},
        "demand": {name: demand for name, (_, demand) in items.items()},
    }


def random_frames(products, periods, resources, load, seed=0):
    """Each product uses three resources, whose capacity is their mean load over `load`."""
    chance = np.random.default_rng(seed)
    names = [f"P{index}" for index in range(products)]
    demand = chance.integers(0, 100, (products, periods))
    used = np.array([chance.choice(resources, min(3, resources), replace=False) for _ in names])
    hours = chance.uniform(0.1, 1, used.shape).round(2)
    capacity = np.bincount(used.ravel(), (hours * demand.mean(axis=1)[:, None]).ravel(), resources) / load
    money = {"price": (20, 60), "cost": (5, 18), "holding_cost": (0.1, 1)}
    return {
        "products": pl.DataFrame(
            {"product": names}
            | {name: chance.uniform(*span, products).round(2) for name, span in money.items()}
        ),
        "resources": pl.DataFrame(
            {"resource": [f"R{index}" for index in range(resources)], "capacity": capacity.round()}
        ),
        "usage": pl.DataFrame(
            {
                "product": np.repeat(names, used.shape[1]),
                "resource": [f"R{index}" for index in used.ravel()],
                "hours": hours.ravel(),
            }
        ),
        "demand": pl.DataFrame(
            {
                "product": np.repeat(names, periods),
                "period": np.tile(np.arange(1, periods + 1), products),
                "max": demand.ravel(),
            }
        ),
    }


def profit_by_pulp(frames):
    problem, profit, hours, stock = pulp.LpProblem("plan", pulp.LpMaximize), [], {}, {}
    products = {row["product"]: row for row in frames["products"].to_dicts()}
    usage = {name: rows["resource", "hours"].rows() for (name,), rows in frames["usage"].group_by("product")}
    for name, period, most in frames["demand"].iter_rows():
        figures, key = products[name], f"{name}_{period}"
        make, sell = problem.add_variable(f"m{key}", 0), problem.add_variable(f"s{key}", 0, most)
        before, stock[name] = stock.get(name, 0), problem.add_variable(f"k{key}", 0)
        problem += before + make - sell == stock[name]
        profit += [
            (sell, figures["price"]),
            (make, -figures["cost"]),
            (stock[name], -figures["holding_cost"]),
        ]
        for resource, per_unit in usage[name]:
            hours.setdefault((resource, period), []).append((make, per_unit))
    capacity = dict(frames["resources"].iter_rows())
    for (resource, _), terms in hours.items():
        problem += pulp.LpAffineExpression(terms) <= capacity[resource]
    problem += pulp.LpAffineExpression(profit)
    problem.solve(pulp.PULP_CBC_CMD(msg=False))
    return problem.objective.value()


def random_plan(random, *, priced=True):
    """A small plan in which any rule may be absent. A figure that can vary is a list with a number for each period."""
    periods = [f"Week {number}" for number in range(1, random.choice([1, 3, 4]) + 1)]

    def by_period(low, high):
        return [random.randint(low, high) for _ in periods]

    def some(share, **figures):
        return {name: value for name, value in figures.items() if random.random() < share}

    has_parts, products = random.random() < 0.4, {}
    for name in ("X", "Y in oak"):
        costs = some(1, material_cost=by_period(1, 6), labour_cost=by_period(1, 6))
        products[name] = {
            **(costs if has_parts else {"cost": by_period(2, 12)}),
            **some(priced, price=by_period(15, 40)),
            **some(0.85, max_demand=by_period(20, 40)),
            **some(0.5 if priced else 1, min_demand=by_period(0, 6)),
            **some(0.5, holding_cost=by_period(1, 3), max_stock=by_period(6, 15)),
            **some(0.3, opening_stock=random.randint(1, 9), closing_stock=random.randint(0, 6)),
            **some(
                0.15, setup_cost=by_period(5, 40), setup_time=by_period(1, 4), backlog_cost=by_period(1, 4)
            ),
            **some(0.15, whole_units=True),
        }
    resources = {name: {"capacity": by_period(15, 60)} for name in ("m", "Saw 2")}
    if random.random() < 0.5:
        resources["Saw 2"] |= {"overtime_cost": by_period(1, 9), **some(0.6, overtime=by_period(0, 9))}
    usage = {
        "X": {"m": random.choice([0.5, 1, 1.5]), "Saw 2": random.choice([1, 2])},
        "Y in oak": {"m": random.choice([1, 2, 1 / 3])},
    }
    return {"periods": periods, "products": products, "resources": resources, "usage": usage}
