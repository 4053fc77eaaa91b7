"""Sparse Gaussian elimination of a basis, with the pivot rule of Markowitz (1957) and a threshold for stability."""

from typing import NamedTuple

import numpy as np

from workbench_optimise.simplex.factors import Factors, Indices, Integers, close, compiled, signed
from workbench_optimise.solver import Floats

THRESHOLD = 0.1
"""A pivot is at least this share of its column's largest entry."""
SMALLEST_PIVOT = 1e-10
LINES_SEARCHED = 4
SPARE = 4


class Sparse(NamedTuple):
    """A matrix by column or by row. Line k's entries are `start[k]` to `start[k + 1]`."""

    start: Indices
    crossing: Indices
    value: Floats


class Active(NamedTuple):
    """The part of the basis that is still to be eliminated, and room for the work on it.

    Its lines are the m rows, which only list their columns, followed by the m columns, which hold the values.
    Lines of the same length are linked in a ring, whose head is number 2m + length.
    """

    start: Integers
    length: Integers
    room: Integers
    before: Integers
    after: Integers
    crossing: Integers
    value: Floats
    pivot_row: Integers
    """Of each column, or -1."""
    marks: Integers
    multipliers: Floats


def empty_active(height: int, capacity: int) -> Active:
    pool = 2 * capacity + 2 * SPARE * height
    start, length, room, before, after = (np.zeros(3 * height + 2, np.int32) for _ in range(5))
    by_row = np.zeros(height, np.int32), np.zeros(height, np.int32), np.zeros(height)
    return Active(start, length, room, before, after, np.zeros(pool, np.int32), np.empty(pool), *by_row)


@compiled
def factorise(
    columns: Sparse, rows: Sparse, basis: Integers, position: Integers, active: Active, factors: Factors
) -> bool:
    """Factorise the basic columns and fill in their `pivot_row`, or return False for lack of room.

    A column that depends on the others gets no pivot. `position` is -1 for a variable that is not basic.
    """
    for etas in factors:
        etas.length[0] = 0
    _take_singletons(columns, rows, basis, position, active, factors)
    used = _load(columns, basis, active)
    return used >= 0 and _eliminate(columns, basis, active, factors, used)


@compiled
def _take_singletons(
    columns: Sparse, rows: Sparse, basis: Integers, position: Integers, active: Active, factors: Factors
) -> None:
    """Most of a basis is triangular already: a column with one entry left goes into U as it is."""
    height, upper = len(basis), factors.upper
    length, waiting, pivot_row, taken = active.length, active.before, active.pivot_row, active.marks
    count = 0
    for column in range(height):
        pivot_row[column], taken[column] = -1, 0
        length[column] = columns.start[basis[column] + 1] - columns.start[basis[column]]
        if length[column] == 1:
            waiting[count] = column
            count += 1
    done = 0
    while done < count:
        column = waiting[done]
        done += 1
        row, pivot, end = -1, 0.0, signed(upper.start[upper.length[0]])
        for at in range(columns.start[basis[column]], columns.start[basis[column] + 1]):
            if taken[columns.crossing[at]]:
                upper.row[end], upper.value[end] = columns.crossing[at], columns.value[at]
                end += 1
            else:
                row, pivot = signed(columns.crossing[at]), columns.value[at]
        if abs(pivot) < SMALLEST_PIVOT:
            continue
        pivot_row[column], taken[row] = row, 1
        if pivot != 1 or end > upper.start[upper.length[0]]:
            close(upper, row, pivot, end)
        for at in range(rows.start[row], rows.start[row + 1]):
            other = position[rows.crossing[at]]
            if other >= 0:
                length[other] -= 1
                if length[other] == 1:
                    waiting[count] = other
                    count += 1


@compiled
def _load(columns: Sparse, basis: Integers, active: Active) -> int:
    """Copy what the singletons left into the active lines. Return how much of their pool is used."""
    start, length, room, before, after, crossing, value, pivot_row, taken, _ = active
    height, used = len(basis), 0
    for line in range(len(before)):
        length[line], before[line], after[line] = 0, line, line
    for column in range(height):
        line = height + column
        start[line] = used
        stop = columns.start[basis[column] + 1] * (pivot_row[column] < 0)  # A singleton has nothing left.
        for at in range(columns.start[basis[column]], stop):
            if not taken[columns.crossing[at]]:
                crossing[used], value[used] = columns.crossing[at], columns.value[at]
                length[columns.crossing[at]] += 1
                used += 1
        length[line] = room[line] = used - start[line]
    for row in range(height):
        start[row], room[row], length[row] = used, length[row] + SPARE, 0
        used += room[row]
    for line in range(height, 2 * height):
        for at in range(start[line], start[line] + length[line]):
            row = crossing[at]
            crossing[start[row] + length[row]] = line
            length[row] += 1
    for line in range(2 * height):
        _relink(before, after, line, 2 * height + length[line])
    return used


@compiled
def _relink(before: Integers, after: Integers, line: int, head: int) -> None:
    after[before[line]], before[after[line]] = after[line], before[line]
    before[line], after[line] = head, after[head]
    before[after[head]] = line
    after[head] = line


@compiled
def _choose_pivot(active: Active) -> tuple[int, int]:
    """Return the row and the column of a large enough entry that can cause little fill, or -1 for both."""
    start, length, _, _, after, crossing, value, pivot_row, _, _ = active
    height, best, least, searched = len(pivot_row), (-1, -1), np.inf, 0
    for count in range(1, height + 1):
        line = signed(after[2 * height + count])
        while line < 2 * height:
            for at in range(start[line], start[line] + count):
                other = signed(crossing[at])
                fill = (count - 1.0) * (length[other] - 1.0)
                if fill < least:
                    row, column = min(line, other), max(line, other)
                    size = largest = 0.0
                    for entry in range(start[column], start[column] + length[column]):
                        largest = max(largest, abs(value[entry]))
                        size = abs(value[entry]) if crossing[entry] == row else size
                    if size >= max(THRESHOLD * largest, SMALLEST_PIVOT):
                        best, least = (row, column), fill
            searched += 1
            if least <= (count - 1.0) ** 2 or (least < np.inf and searched >= LINES_SEARCHED):
                return best
            line = signed(after[line])
    return best


@compiled
def _remove(
    start: Integers, length: Integers, crossing: Integers, value: Floats, line: int, other: int
) -> float:
    """Take the entry that crosses another line out of a line, and return its value."""
    at, last = start[line], start[line] + length[line] - 1
    while crossing[at] != other:
        at += 1
    removed = value[at]
    crossing[at], value[at] = crossing[last], value[last]
    length[line] -= 1
    return float(removed)


@compiled
def _grow(active: Active, line: int, used: int) -> int:
    """Move a full line to the end of the pool, with twice the room. Return the pool's use, or -1 if it is full."""
    start, length, room, _, _, crossing, value, _, _, _ = active
    room[line] = 2 * length[line] + SPARE
    if used < 0 or used + room[line] > len(crossing):
        return -1
    for offset in range(length[line]):
        crossing[used + offset] = crossing[start[line] + offset]
        value[used + offset] = value[start[line] + offset]
    start[line] = used
    return int(used + room[line])


@compiled
def _eliminate(columns: Sparse, basis: Integers, active: Active, factors: Factors, used: int) -> bool:
    start, length, room, before, after, crossing, value, pivot_row, marks, multipliers = active
    height, lower, upper = len(basis), factors.lower, factors.upper
    # U's entries arise row by row. Those of a column wait in a chain until it is the pivot's.
    chain, link = np.full(height, -1, np.int32), np.empty(len(lower.row), np.int32)
    chained_row, chained_value, chained = np.empty_like(link), np.empty_like(lower.value), 0
    singleton, visit = marks.copy(), 1
    while True:
        row, column = _choose_pivot(active)
        if row < 0:
            return True
        first = signed(lower.start[lower.length[0]])
        if max(first, chained + signed(columns.start[-1])) + height > len(link):
            return False
        pivot = _remove(start, length, crossing, value, column, row)
        _remove(start, length, crossing, value, row, column)
        pivot_row[column - height] = row

        end, variable = signed(upper.start[upper.length[0]]), basis[column - height]
        for at in range(columns.start[variable], columns.start[variable + 1]):
            if singleton[columns.crossing[at]]:
                upper.row[end], upper.value[end] = columns.crossing[at], columns.value[at]
                end += 1
        kept = chain[column - height]
        while kept >= 0:
            upper.row[end], upper.value[end] = chained_row[kept], chained_value[kept]
            end, kept = end + 1, link[kept]
        close(upper, row, pivot, end)

        last = first + length[column]
        for at in range(first, last):
            below = signed(crossing[start[column] + at - first])
            multipliers[below] = value[start[column] + at - first] / pivot
            lower.row[at], lower.value[at] = below, multipliers[below]
            _remove(start, length, crossing, value, below, column)
        if last > first:
            close(lower, row, 1.0, last)

        for offset in range(length[row]):
            other = signed(crossing[start[row] + offset])
            factor = _remove(start, length, crossing, value, other, row)
            chained_row[chained], chained_value[chained], link[chained] = row, factor, chain[other - height]
            chain[other - height] = chained
            chained, visit = chained + 1, visit + 1
            for at in range(start[other], start[other] + length[other] * (last > first)):
                value[at] -= factor * multipliers[crossing[at]]
                marks[crossing[at]] = visit
            for at in range(first, last):
                below = signed(lower.row[at])
                if marks[below] == visit:
                    continue
                for line, across in ((other, below), (below, other)):  # Fill: a new entry in both its lines.
                    if length[line] == room[line]:
                        used = _grow(active, line, used)
                        if used < 0:
                            return False
                    crossing[start[line] + length[line]] = across
                    value[start[line] + length[line]] = -factor * multipliers[below]
                    length[line] += 1
            _relink(before, after, other, 2 * height + length[other])

        for at in range(first, last):
            below = signed(lower.row[at])
            multipliers[below] = 0.0
            _relink(before, after, below, 2 * height + length[below])
        _relink(before, after, row, 2 * height)
        _relink(before, after, column, 2 * height)
