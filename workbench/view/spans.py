"""Lengths of time for people. Results hold seconds; these choose the unit to show them in."""

from collections.abc import Sequence

import polars as pl

_UNITS = {"days": 86_400, "hours": 3_600, "minutes": 60, "seconds": 1}


def unit_of(seconds: float, working_hours: bool = False) -> tuple[str, int]:
    """Return the unit that suits a length, and its seconds. Working time stays in hours: its day has no 24."""
    units = list(_UNITS.items())[working_hours:]
    return next((unit for unit in units if seconds >= 1.5 * unit[1]), units[-1])


def spell(seconds: float, working_hours: bool = False) -> str:
    """Write a length of time.

    >>> spell(0), spell(5400), spell(300_000), spell(300_000, working_hours=True)
    ('0 s', '1.5 h', '3.5 days', '83 h')
    """
    name, size = unit_of(seconds, working_hours)
    number = f"{seconds / size:,.0f}" if seconds >= 10 * size else f"{seconds / size:.2g}"
    return f"{number} {({'hours': 'h', 'minutes': 'min', 'seconds': 's'}).get(name, name)}"


def in_unit(rows: pl.DataFrame, spans: Sequence[str], working_hours: bool = False) -> pl.DataFrame:
    """Return a table with headings for people, and with its columns of seconds in one unit that those name."""
    spans = [name for name in spans if name in rows.columns]
    typical = rows.select(pl.col(spans[0]).filter(pl.col(spans[0]) > 0).median()).item() if spans else None
    unit, size = unit_of(typical or 0, working_hours)
    shown = pl.col(spans) / size
    rows = rows.with_columns(pl.when(shown < 1).then(shown.round_sig_figs(2)).otherwise(shown.round(2)))
    return rows.rename(lambda name: name.replace("_", " ").capitalize() + f", {unit}" * (name in spans))
