"""The footprint: how each activity is ordered against each other (van der Aalst, Process Mining, ch. 6)."""

from dataclasses import dataclass

import polars as pl

from workbench import Block, InputError, Note, Result, Role, Table, Variants, analyser, stored
from workbench_discovery.follows import count_follows

MAX_ACTIVITIES = 2_000
ROLES: dict[str, Role] = {"number": "text", "activity": "activity"}

# By whether a is ever directly followed by b, and b by a.
_RELATIONS = {(True, False): "->", (False, True): "<-", (True, True): "||", (False, False): "#"}
_SYMBOLS = {"->": "→", "<-": "←", "||": "‖", "#": "#"}


@stored("workbench_discovery.Footprint")
@dataclass(frozen=True)
class Footprint(Result):
    """`matrix[i][j]` relates `activities[i]` to `activities[j]`; `footprint[a, b]` does so by name."""

    activities: tuple[str, ...]
    matrix: tuple[tuple[str, ...], ...]

    def __getitem__(self, pair: tuple[str, str]) -> str:
        row, column = map(self.activities.index, pair)
        return self.matrix[row][column]

    def view(self) -> list[Block]:
        # Long names would make the columns too wide to read across, so those are headed by numbers.
        numbered = any(len(name) > 3 or not name.isalnum() for name in self.activities)
        numbers = range(1, len(self.activities) + 1)
        headings = map(str, numbers) if numbered else self.activities
        columns = {
            heading: [_SYMBOLS[relation] for relation in column]
            for heading, column in zip(headings, zip(*self.matrix, strict=True), strict=True)
        }
        rows = pl.DataFrame({"number": numbers, "activity": self.activities, **columns})
        hidden = () if numbered else ("number",)
        table = Table("Footprint", rows, id="matrix", roles=ROLES, headings={"number": "No."}, hidden=hidden)
        legend = "Row → column: directly followed by it, and never the reverse. ‖: both ways. #: neither way."
        return [table, Note(legend)]


@analyser
def footprint(log: Variants) -> Footprint:
    """Relate every two activities: one leads to the other, they come in both orders, or never side by side.

    Args:
        log: An event log.

    >>> relations = footprint("[<a,b,c,d>, <a,c,b,d>]")
    >>> relations["a", "b"], relations["b", "c"], relations["a", "d"]
    ('->', '||', '#')
    """
    names = log.activities
    if len(names) > MAX_ACTIVITIES:
        raise InputError(
            f"The log has {len(names):,} activities; the limit for a footprint is {MAX_ACTIVITIES:,}. "
            "Check that the right column is the activity, or use dfg."
        )
    follows = count_follows(log).edges
    matrix = tuple(tuple(_RELATIONS[(a, b) in follows, (b, a) in follows] for b in names) for a in names)
    return Footprint(names, matrix)
