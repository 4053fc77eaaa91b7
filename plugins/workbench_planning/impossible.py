"""Why a plan has no answer, in the planner's words."""

from collections.abc import Iterator

import numpy as np

from workbench import listing
from workbench_optimise import Solution, solve
from workbench_planning.formulation import Formulation
from workbench_planning.production_plan import ProductionPlan

TOLD = 10
NOISE = 1e-6


def shortages(plan: ProductionPlan, time_limit: float) -> Iterator[str]:
    """Name the fewest hours that are missing, with the commitments that need them."""
    elastic = Formulation(plan, elastic=True)
    solution = solve(elastic.program, time_limit=time_limit)
    if solution.objective is None:
        return
    values = solution.variables["value"].to_numpy()
    extra, scrap, make = (elastic.amounts(kind, values) for kind in ("extra", "scrap", "make"))
    for resource in np.flatnonzero(extra.sum(axis=1) > NOISE)[:TOLD]:
        short, own = np.flatnonzero(extra[resource] > NOISE), elastic.used == resource
        users = elastic.user[own]
        load = (elastic.hours[own] * make[users])[:, : short[-1] + 1].sum(axis=1)
        heaviest = users[np.argsort(-load, kind="stable")][: (load > NOISE).sum()]
        commitments = listing((plan.products[each] for each in heaviest), 6)
        when = f" by '{plan.periods[short[-1]]}'" * (len(plan.periods) > 1)
        has = (plan["capacity"] + plan["overtime"])[resource, : short[-1] + 1].sum()
        yield (
            f"The commitments for {commitments} exceed the capacity of '{plan.resources[resource]}': "
            f"it has {has:,.6g} hours{when}, and needs {extra[resource].sum():,.6g} more."
        )
    for product in np.flatnonzero(scrap.sum(axis=1) > NOISE)[:TOLD]:
        units, name = scrap[product].sum(), plan.products[product]
        yield f"{units:,.6g} units of the stock of '{name}' can be neither sold nor kept."


def runaways(formulation: Formulation, solution: Solution) -> Iterator[str]:
    rates = np.array([(solution.ray or {}).get(name, 0) for name in formulation.program.variables])
    endless = np.flatnonzero(formulation.amounts("sell", rates).sum(axis=1) > 0)
    products = listing(formulation.plan.products[each] for each in endless)
    yield f"Nothing limits {products or 'some product'}. Give it a max demand, or a resource of limited hours."
