"""A program as textbooks want it for a tableau: equations in exact fractions, with nothing negative."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from math import inf

from workbench import LinearProgram
from workbench_optimise.formats.draft import unused

Terms = dict[str, Fraction]


@dataclass
class Equation:
    name: str
    terms: Terms
    side: Fraction
    basic: str
    """The slack or artificial variable that it starts with."""


@dataclass
class StandardForm:
    columns: list[str] = field(default_factory=list)
    artificial: list[str] = field(default_factory=list)
    equations: list[Equation] = field(default_factory=list)
    costs: Terms = field(default_factory=dict)
    constant: Fraction = Fraction(0)
    meanings: dict[str, tuple[Terms, Fraction]] = field(default_factory=dict)
    """Each of the program's variables in terms of the columns."""

    def values(self, columns: Mapping[str, Fraction]) -> dict[str, Fraction]:
        """Return the program's variables, given the columns that are not zero."""
        return {
            name: sum((factor * columns.get(column, 0) for column, factor in terms.items()), offset)
            for name, (terms, offset) in self.meanings.items()
        }

    def substituted(self, coefficients: Mapping[str, float]) -> tuple[Terms, Fraction]:
        """Return a sum of the program's variables as a sum of the columns and a constant."""
        terms: Terms = {}
        constant = Fraction(0)
        for name, coefficient in coefficients.items():
            meaning, offset = self.meanings[name]
            terms |= {column: exact(coefficient) * factor for column, factor in meaning.items()}
            constant += exact(coefficient) * offset
        return terms, constant


def exact(number: float) -> Fraction:
    """Return the fraction that was meant: 1/3 and 1/10, not the floats nearest to them."""
    simple = Fraction(number).limit_denominator(10_000)
    return simple if float(simple) == number else Fraction(repr(float(number)))


def formula(terms: Mapping[str, Fraction], constant: Fraction = Fraction(0)) -> str:
    """Write a sum.

    >>> formula({"x": Fraction(-1), "y": Fraction(3, 2)}, Fraction(4))
    '- x + 3/2 y + 4'
    """
    parts = [(value, name if abs(value) == 1 else f"{abs(value)} {name}") for name, value in terms.items()]
    parts.append((constant, str(abs(constant))))
    signed = [f"{'-' if value < 0 else '+'} {text}" for value, text in parts if value]
    return " ".join(signed).removeprefix("+ ") or "0"


def comparisons(program: LinearProgram) -> list[tuple[str, dict[str, float], str, float]]:
    """Return each side of each constraint as its name, terms, sign and number."""
    rows: list[dict[str, float]] = [{} for _ in program.constraints]
    for row, column, coefficient in zip(program.rows, program.columns, program.coefficients, strict=True):
        rows[row][program.variables[column]] = coefficient
    sides = []
    for row, name in enumerate(program.constraints):
        low, high = program.at_least[row], program.at_most[row]
        limits = {"=": low} if low == high else {"≥": low, "≤": high}
        sides += [(name, rows[row], sign, side) for sign, side in limits.items() if abs(side) < inf]
    return sides


def standard_form(program: LinearProgram) -> StandardForm:
    """Return the equations. Number i gets a slack s_i for ≤, an excess e_i for ≥, an artificial a_i for ≥ and =."""
    form, taken = StandardForm(), set(program.variables)
    rows = comparisons(program)
    for name, low, high in zip(program.variables, program.lower, program.upper, strict=True):
        if low >= 0:
            terms, offset = {name: 1}, 0.0
        elif low > -inf:
            terms, offset, low = {unused(f"{name}'", taken): 1}, low, 0
        elif high <= 0:
            terms, offset, low, high = {unused(f"{name}'", taken): -1}, high, 0, inf
        else:
            terms, offset = {unused(f"{name}⁺", taken): 1, unused(f"{name}⁻", taken): -1}, 0
        form.meanings[name] = {column: Fraction(factor) for column, factor in terms.items()}, exact(offset)
        form.columns += terms
        if low > 0:
            rows.append((f"least {name}", {name: 1}, "≥", low))
        if high < inf:
            rows.append((f"most {name}", {name: 1}, "≤", high))

    for number, (name, coefficients, sign, side) in enumerate(rows, 1):
        left, constant = form.substituted(coefficients)
        right = exact(side) - constant
        if right < 0 or (right == 0 and sign == "≥"):
            left, right = {column: -factor for column, factor in left.items()}, -right
            sign = {"≤": "≥", "≥": "≤", "=": "="}[sign]
        for letter in {"≤": "s", "≥": "ea", "=": "a"}[sign]:
            added = unused(f"{letter}{number}", taken)
            left[added] = Fraction(-1 if letter == "e" else 1)
            (form.artificial if letter == "a" else form.columns).append(added)
        form.equations.append(Equation(name, left, right, added))

    form.costs, constant = form.substituted(dict(zip(program.variables, program.costs, strict=True)))
    form.constant = constant + exact(program.constant)
    return form
