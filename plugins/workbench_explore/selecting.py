"""The conditions that select the cases behind a count, where the language has no words for them."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

import workbench as wb
from workbench import conditions


@dataclass(frozen=True)
class ListedCases:
    """Some cases of a log or a partition, by their ids."""

    ids: list[str]
    namesakes: list[str]
    """A condition for each one whose id is also that of a case that is not meant."""

    @classmethod
    def of(cls, log: wb.EventLog, cases: ArrayLike) -> "ListedCases":
        """Return the cases with these row numbers."""
        rows, ids = np.unique(np.asarray(cases, np.int64)), log.cases["case"]
        own = ids.gather(rows)
        if not len(rows) or ids.is_in(own.implode()).sum() == len(rows):
            return cls(own.to_list(), [])
        is_other = pl.repeat(True, len(ids), eager=True).scatter(rows, False)
        is_shared = own.is_in(ids.filter(is_other).implode())
        return cls(own.filter(~is_shared).to_list(), _told_apart(log, rows[is_shared.to_numpy()].tolist()))


def condition_of(parts: Iterable[ListedCases]) -> str:
    """Return the condition that selects the cases listed for each partition."""
    parts = list(parts)
    ids = sorted({name for part in parts for name in part.ids})
    namesakes = sorted({text for part in parts for text in part.namesakes})
    by_id = [conditions.equals("case", ids)] if ids else []
    return " or ".join([*by_id, *namesakes]) or "none"


def listed(log: wb.EventLog, groups: pl.Series) -> pl.Series:
    """Return for each list of row numbers the condition that selects those cases."""
    ids = log.cases["case"]
    if len(groups) and ids.n_unique() < len(ids):
        texts = [condition_of([ListedCases.of(log, rows)]) for rows in groups]
    else:
        texts = [conditions.equals("case", ids.gather(rows.unique().sort())) for rows in groups]
    return pl.Series("condition", texts, pl.String)


def phrased(template: str, *names: Iterable[str]) -> pl.Series:
    """Return a condition for each row, with the quoted names in place of the template's `{}`."""
    columns = [list(column) for column in names]
    quoted = {name: conditions.quote(name) for name in set().union(*columns)}
    texts = [template.format(*(quoted[name] for name in row)) for row in zip(*columns, strict=True)]
    return pl.Series("condition", texts, pl.String)


def corrected(
    log: wb.EventLog, table: pl.DataFrame, meant: pl.DataFrame, selected: pl.DataFrame
) -> pl.DataFrame:
    """Return a table that lists its cases in each row whose `condition` would select other cases than are meant.

    `meant` and `selected` have a `case` and the columns that tell the table's rows apart.
    """
    keys = meant.drop("case").columns
    meant, selected = (rows.cast(dict.fromkeys(keys, pl.String)).unique() for rows in (meant, selected))
    differing = pl.concat([meant, selected]).unique(keep="none").select(keys)
    wrong = meant.join(differing, keys, "semi").group_by(keys).agg("case")
    lists = wrong.select(*keys, listed=listed(log, wrong["case"]))
    table = table.join(lists, keys, "left", maintain_order="left")
    return table.with_columns(condition=pl.coalesce("listed", "condition")).drop("listed")


def _told_apart(log: wb.EventLog, rows: list[int]) -> list[str]:
    """Return for each of some cases a condition on its id, its variant and its times."""
    measures = ["case", "variant()"]
    if log.last_moment:
        measures += [conditions.word(log, "started"), conditions.word(log, "ended")]
    values = {name: conditions.read_measure(log, name).values(log).series.gather(rows) for name in measures}

    def spelled(name: str, value: object) -> str:
        if value is None:
            return f"{name} is missing"
        return f"variant = {value}" if name == "variant()" else conditions.equals(name, [value])

    return [" and ".join(map(spelled, measures, row)) for row in pl.DataFrame(values).iter_rows()]
