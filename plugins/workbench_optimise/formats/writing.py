"""LP and MPS files that other solvers read."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from math import inf

import numpy as np

from workbench import LinearProgram, analyser, writer
from workbench_optimise.formats.draft import unused
from workbench_optimise.formats.keywords import HEADING, SENSE

MAX_NAME = 200
TERMS_A_LINE = 6

_INTEGERS_BEGIN = "    MARKER    'MARKER'                 'INTORG'"
_INTEGERS_END = "    MARKER    'MARKER'                 'INTEND'"
_MPS_WORDS = "NAME|OBJSENSE|ROWS|COLUMNS|RHS|RANGES?|BOUNDS?|ENDATA|MARKER|SOS|SETS"
_KEYWORD = re.compile(rf"(?i)(?:{HEADING}|{SENSE}|subject|such|st\.|s\.t\.|lazy|user)\n|inf|nan|[\d.]")


@analyser
def show_program(program: LinearProgram) -> LinearProgram:
    """Show a program as it was read, or save it as .lp or .mps.

    Args:
        program: An LP or MPS file, or typed text such as "max 3x + 2y; x + y <= 80".
    """
    return program


@writer(".lp", "text/plain; charset=utf-8")
def write_lp(program: LinearProgram) -> bytes:
    """A constraint with two sides becomes two, since solvers do not agree on a way to write it as one."""

    def legal(name: str) -> str:
        name = re.sub(r"[^\w.#@~]", "_", name)
        return f"_{name}" if _KEYWORD.match(f"{name}\n") else name

    variables = _distinct(map(legal, program.variables))
    *constraints, objective = _distinct([*map(legal, program.constraints), "objective"])
    taken = {*constraints, objective}

    def total(entries: Iterable[tuple[int, float]]) -> str:
        terms = [f"{_signed(value)} {variables[column]}" for column, value in entries]
        lines = (" ".join(terms[n : n + TERMS_A_LINE]) for n in range(0, len(terms), TERMS_A_LINE))
        return "\n   ".join(lines) or f"0 {variables[0]}"

    def rows() -> Iterator[str]:
        order = np.argsort(program.rows, kind="stable")
        columns, values = program.columns[order].tolist(), program.coefficients[order].tolist()
        spans = pairwise(np.searchsorted(program.rows[order], np.arange(len(constraints) + 1)).tolist())
        for name, (start, end), low, high in zip(constraints, spans, *_sides(program), strict=True):
            left = total(zip(columns[start:end], values[start:end], strict=True))
            if low == high or high == inf:
                yield f" {name}: {left} {'=' if low == high else '>='} {_number(low)}"
                continue
            yield f" {name}: {left} <= {_number(high)}"
            if low > -inf:
                yield f" {unused(f'{name}_low', taken)}: {left} >= {_number(low)}"

    def bounds() -> Iterator[str]:
        for name, low, high in zip(variables, program.lower.tolist(), program.upper.tolist(), strict=True):
            if high < inf:
                yield f" {'-inf' if low == -inf else _number(low)} <= {name} <= {_number(high)}"
            elif low:
                yield f" {name} free" if low == -inf else f" {name} >= {_number(low)}"

    constant = f" {_signed(program.constant)}" if program.constant else ""
    integers = [f" {variables[column]}" for column in np.flatnonzero(program.integer)]
    lines = [
        "\\ Written by Workbench",
        "Maximize" if program.maximise else "Minimize",
        # Every variable stands here, so that it keeps its place.
        f" {objective}: {total(enumerate(program.costs.tolist()))}{constant}",
        *["Subject To", *rows(), "Bounds", *bounds()],
        *(["Generals", *integers] if integers else []),
        "End\n",
    ]
    return "\n".join(lines).encode()


@writer(".mps", "text/plain; charset=utf-8")
def write_mps(program: LinearProgram) -> bytes:
    """The format is free, and numbers keep all their digits."""

    def legal(names: Sequence[str]) -> list[str]:
        return _distinct(re.sub(rf"(?i)^[*$]|[\s'\"]|^(?=(?:{_MPS_WORDS})$)", "_", name) for name in names)

    names = legal(program.variables) + legal([*program.constraints, "objective"])
    return "\n".join([*mps_lines(program, names), ""]).encode()


def mps_lines(program: LinearProgram, names: Sequence[str]) -> Iterator[str]:
    """Yield the lines of an MPS file, with these legal names for the variables, the constraints and the objective."""
    variables = names[: len(program.variables)]
    *constraints, objective = names[len(program.variables) :]
    sides = list(zip(constraints, *_sides(program), strict=True))

    def line(kind: str, first: str, second: str, value: float | None = None) -> str:
        return f" {kind:2} {first:8}  {second:8}  {'' if value is None else _number(value)}".rstrip()

    def columns() -> Iterator[str]:
        rows, values = program.rows.tolist(), program.coefficients.tolist()
        costs, starts = program.costs.tolist(), program.starts.tolist()
        for column, name in enumerate(variables):
            entries = range(starts[column], starts[column + 1])
            lines = [line("", name, objective, costs[column])]
            lines += [line("", name, constraints[rows[entry]], values[entry]) for entry in entries]
            yield from [_INTEGERS_BEGIN, *lines, _INTEGERS_END] if program.integer[column] else lines

    def bounds() -> Iterator[str]:
        every = zip(variables, program.lower.tolist(), program.upper.tolist(), program.integer, strict=True)
        for name, low, high, whole in every:
            if low == -inf:
                yield line("FR" if high == inf else "MI", "BOUND", name)
            elif low or whole:
                yield line("LO", "BOUND", name, low)
            if high < inf:
                yield line("UP", "BOUND", name, high)
            elif whole and low > -inf:  # Some readers would take it for binary.
                yield line("PL", "BOUND", name)

    yield "NAME          WORKBENCH FREE"
    if program.maximise:
        yield from ["OBJSENSE", "    MAX"]
    yield from ["ROWS", f" N  {objective}"]
    for name, low, high in sides:
        inequality = "G" if high == inf else "L"
        yield f" {'E' if low == high else inequality}  {name}"
    yield "COLUMNS"
    yield from columns()
    yield "RHS"
    if program.constant:
        yield line("", "RHS", objective, -program.constant)
    yield from (line("", "RHS", name, low if high == inf else high) for name, low, high in sides)
    yield "RANGES"
    yield from (line("", "RANGE", name, high - low) for name, low, high in sides if 0 < high - low < inf)
    yield "BOUNDS"
    yield from bounds()
    yield "ENDATA"


def _sides(program: LinearProgram) -> tuple[list[float], list[float]]:
    return program.at_least.tolist(), program.at_most.tolist()


def _distinct(names: Iterable[str]) -> list[str]:
    taken: set[str] = set()
    return [unused(name[:MAX_NAME] or "_", taken) for name in names]


def _number(value: float) -> str:
    return repr(value + 0.0).removesuffix(".0").replace("inf", "1e30")


def _signed(value: float) -> str:
    return f"{'-' if value < 0 else '+'} {_number(abs(value))}"
