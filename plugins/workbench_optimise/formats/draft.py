"""A program while it is being read: variables and constraints by name, in the order that they come."""

import dataclasses
from collections import Counter
from collections.abc import Mapping
from math import inf

import numpy as np

from workbench import Entries, InputError, LinearProgram, Notes
from workbench.toolkit import note_on

INFINITE = 1e20


class Draft:
    def __init__(self, source: str) -> None:
        self.source = source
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

    def declare(self, column: int, kind: str) -> None:
        """Make a variable free, semi (semi-continuous), integer or binary."""
        if kind == "free":
            self.lower[column] = -inf
        elif kind == "semi":
            self.semi_continuous.add(column)
        else:
            self.integer.add(column)
        if kind == "binary":
            self.lower[column] = max(self.lower.get(column, 0), 0)
            self.upper[column] = min(self.upper.get(column, 1), 1)

    def finish(self, notes: Notes = ()) -> LinearProgram:
        """Return the program with the reader's notes, followed by those on what was added or renamed here."""
        notes += self._add_switches()
        notes += self._name_constraints()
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
                constraints=self.constraints,
            )
        except InputError as error:
            raise InputError(f"{self.source}: {error.message}") from None
        return dataclasses.replace(program, notes=notes)

    def _name_constraints(self) -> Notes:
        """Give each constraint a name of its own. The second of one name becomes NAME_2."""
        taken, counts = set(self.constraints), Counter[str]()
        if len(taken) == len(self.constraints) and "" not in taken:
            return ()
        for row, name in enumerate(self.constraints):
            counts[name] += 1
            if not name:
                self.constraints[row] = unused(f"c{row + 1}", taken)
            elif counts[name] > 1:
                self.constraints[row] = unused(f"{name}_{counts[name]}", taken)
        repeated = (name for name, count in counts.items() if name and count > 1)
        return note_on(repeated, "Constraints that share a name all hold, and the later ones are numbered")

    def _add_switches(self) -> Notes:
        """A semi-continuous variable is 0 or within its bounds, which a whole number k can say: low k <= x <= high k.

        Between finite bounds k is 0 or 1. Without an upper bound k is any, and the spans from low k to 2 low k cover
        everything from low on, with no "big M".
        """
        names, taken = list(self.variables), set(self.variables)
        for column in sorted(self.semi_continuous):
            low, high = self.lower.get(column, 0), self.upper.get(column, inf)
            is_endless = max(-low, high) >= INFINITE
            if low > high or (is_endless and low <= 0 <= high):
                continue
            switch = self.variable(unused(f"{names[column]}_on", taken))
            self.integer.add(switch)
            self.lower[column], self.upper[column] = min(low, 0), max(high, 0)
            if not is_endless:
                self.upper[switch] = 1
            elif low > 0:
                high = 2 * low
            else:
                low = 2 * high
            self.constrain("", {column: 1, switch: -low}, 0, inf)
            self.constrain("", {column: 1, switch: -high}, -inf, 0)
        which = (names[column] for column in sorted(self.semi_continuous))
        return note_on(which, "Semi-continuous, so each has a whole-number switch NAME_on and two more rows")


def unused(name: str, taken: set[str]) -> str:
    """Return the name or, if it is taken, a numbered one like it. That one is taken from then on."""
    free, number = name, len(taken)
    while free in taken:
        free, number = f"{name}_{number}", number + 1
    taken.add(free)
    return free
