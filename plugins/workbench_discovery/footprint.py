"""The footprint: how each activity is ordered against each other (van der Aalst, Process Mining, ch. 6)."""

from dataclasses import dataclass
from itertools import chain

import polars as pl

from workbench import Block, Note, Result, Role, Table, Variants, analyser, stored
from workbench.toolkit import require_few_activities
from workbench_discovery.follows import count_follows

MAX_ACTIVITIES = 2_000
ROLES: dict[str, Role] = {"number": "text", "relation": "text"}
ROLES |= dict.fromkeys(["activity", "source", "target"], "activity")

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
        grid = Table(
            "Footprint",
            rows,
            excerpt=True,
            id="matrix",
            roles=ROLES,
            headings={"number": "No."},
            hidden=hidden,
        )
        names = pl.Series("source", self.activities, pl.String).to_frame()
        pairs = names.join(names.rename({"source": "target"}), how="cross", maintain_order="left_right")
        relations = pairs.with_columns(
            pl.Series("relation", list(chain(*self.matrix)), pl.String).replace(_SYMBOLS)
        )
        legend = "Row → column: directly followed by it, and never the reverse. ‖: both ways. #: neither way."
        return [grid, Note(legend), Table("Relations", relations, folded=True, id="relations", roles=ROLES)]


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
    require_few_activities(names, MAX_ACTIVITIES, "a footprint")
    follows = count_follows(log).edges
    matrix = tuple(tuple(_RELATIONS[(a, b) in follows, (b, a) in follows] for b in names) for a in names)
    notes = ("Open cases count with the steps that they have taken so far.",) if log.open.any() else ()
    return Footprint(names, matrix, notes=notes)
