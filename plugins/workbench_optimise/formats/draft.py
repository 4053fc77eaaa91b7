"""A program while it is being read: variables and constraints by name, in the order that they come."""

import dataclasses
from collections.abc import Mapping
from math import inf

import numpy as np

from workbench import Entries, InputError, LinearProgram, listing


class Draft:
    def __init__(self, source: str, notes: list[str]) -> None:
        self.source = source
        self.notes = notes
        self.maximise = False
        self.constant = 0.0
        self.variables: dict[str, int] = {}
        self.costs: dict[int, float] = {}
        self.lower: dict[int, float] = {}
        self.upper: dict[int, float] = {}
        self.integer: set[int] = set()
        self.semi_continuous: set[int] = set()
        self.constraints: list[str] = []
        self.at_least: list[float] = []
        self.at_most: list[float] = []
        self.rows: list[int] = []
        self.columns: list[int] = []
        self.coefficients: list[float] = []

    def variable(self, name: str) -> int:
        """Return the column of a variable, which is added if it is new."""
        return self.variables.setdefault(name, len(self.variables))

    def constrain(self, name: str, terms: Mapping[int, float], at_least: float, at_most: float) -> None:
        """Add a constraint. One without a name gets its number for one."""
        self.rows += [len(self.constraints)] * len(terms)
        self.columns += terms
        self.coefficients += terms.values()
        self.constraints.append(name)
        self.at_least.append(at_least)
        self.at_most.append(at_most)

    def finish(self) -> LinearProgram:
        self._add_switches()
        width = len(self.variables)

        def vector(values: Mapping[int, float], default: float) -> np.ndarray:
            whole = np.full(width, default, float)
            whole[list(values)] = list(values.values())
            return whole

        try:
            program = LinearProgram.from_arrays(
                vector(self.costs, 0),
                Entries(self.rows, self.columns, self.coefficients, (len(self.constraints), width)),
                at_least=self.at_least,
                at_most=self.at_most,
                lower=vector(self.lower, 0),
                upper=vector(self.upper, inf),
                integer=vector(dict.fromkeys(self.integer, 1), 0),
                maximise=self.maximise,
                constant=self.constant,
                variables=list(self.variables),
                constraints=self._constraint_names(),
            )
        except InputError as error:
            raise InputError(f"{self.source}: {error.message}") from None
        return dataclasses.replace(program, notes=tuple(self.notes))

    def _constraint_names(self) -> list[str]:
        taken = set(self.constraints)
        return [name or unused(f"c{at + 1}", taken) for at, name in enumerate(self.constraints)]

    def _add_switches(self) -> None:
        """A semi-continuous variable is 0 or within its bounds, which a binary switch can say."""
        names = list(self.variables)
        for column in sorted(self.semi_continuous):
            name, low, high = names[column], self.lower.get(column, 0), self.upper.get(column, inf)
            if max(-low, high) >= 1e20:
                raise InputError(f"{self.source}: The semi-continuous variable '{name}' needs finite bounds.")
            switch = self.variable(unused(f"{name}_on", set(self.variables)))
            self.integer.add(switch)
            self.upper[switch], self.lower[column], self.upper[column] = 1, min(low, 0), max(high, 0)
            self.constrain("", {column: 1, switch: -low}, 0, inf)
            self.constrain("", {column: 1, switch: -high}, -inf, 0)
        if switched := listing(names[column] for column in sorted(self.semi_continuous)):
            self.notes.append(
                f"Semi-continuous, so each has a binary switch NAME_on and two more rows: {switched}."
            )


def unused(name: str, taken: set[str]) -> str:
    """Return the name or, if it is taken, a numbered one like it. That one is taken from then on."""
    free, number = name, len(taken)
    while free in taken:
        free, number = f"{name}_{number}", number + 1
    taken.add(free)
    return free
