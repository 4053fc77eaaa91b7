"""The order of periods, which the rows of a table need not have, and the names that are none."""

import re
from collections.abc import Sequence
from datetime import date
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
MAX_NUMBERED = 1_000
MAX_MONTHS_APART = 6
"""'Jan 31' and 'Feb 28' would be further apart than this, so their numbers are days and not years."""
_FOREIGN_MONTHS = (
    "mär|mrz|maa|mrt|ma[ijg]|mei|okt|ott|out|de[zs]|d[ié]c|ene|gen|f[ée]v|a[vb]r|ago|aoû|set|jui|giu|lug"
)
_NO_PERIODS = (
    r"\b(totals?|average|avg|ytd|forecast|orders?|sales|quantity|qty|stock|costs?|price|limit|firm|actuals?)$"
)
_MONTH = rf"({'|'.join(MONTHS)})[a-z]*"
_LENGTHS = {
    "day": r"day ?\d+|(mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?",
    "week": r"(\d{4}\W?)?(w|wk|week|[ck]w)\W?\d+(\W+\d+)?",
    "month": rf"{_MONTH}(\W*(\d\d|\d{{4}}))?|month ?\d+|\d{{4}}-\d\d|\d\d?[/.]\d{{4}}",
    "quarter": r"(\d{4}\W?)?(q|quarter) ?\d(\W+\d+)?",
    "year": r"(fy ?)?20\d\d|year ?\d+",
}
_LENGTH_BY_DAYS = (
    {1: "day", 7: "week"} | dict.fromkeys(range(28, 32), "month") | dict.fromkeys(range(89, 93), "quarter")
)

Steps = Sequence[tuple[str, str]]
"""Pairs of periods that follow each other in the rows of one product or resource."""


def is_calendar_name(name: str) -> bool:
    """Return whether a name has a number or is a month, as most periods' names do."""
    months = "|".join([*MONTHS, _FOREIGN_MONTHS])
    return re.search(rf"(?i)\d|^({months})\w{{0,7}}\.?$", name) is not None


def stray_period(periods: Sequence[str]) -> str | None:
    """Return a name that cannot be meant as a period beside the others, if there is one.

    >>> stray_period(["Jan", "Fbe", "Mar"]), stray_period(["W1", "W2", "w2"]), stray_period(["Spring", "Summer"])
    ('Fbe', 'w2', None)
    """
    months = [name for name in periods if name.isalpha() and name[:3].lower() in MONTHS]
    mostly_months = len(months) > max(1, len(periods) / 2)
    mostly_calendar = sum(map(is_calendar_name, periods)) > max(1, len(periods) / 2)
    seen = set()
    for name in periods:
        spelling = re.sub(r"\s|(?<![\d.])0+(?=\d)", "", name.casefold())
        if name in months:
            spelling = spelling[:3]
        is_no_month = mostly_months and re.match(r"[QH]?\d+$", name)
        is_unlike = is_no_month or (mostly_calendar and not is_calendar_name(name))
        if spelling in seen or is_unlike or re.search(_NO_PERIODS, name.casefold()):
            return name
        seen.add(spelling)
    return None


def length_of(periods: Sequence[str]) -> str | None:
    """Return whether the periods are each a day, week, month, quarter or year, if their names tell.

    >>> length_of(["Jan", "Feb"]), length_of(["2026-01-05", "2026-01-12"]), length_of(["1", "2"])
    ('month', 'week', None)
    """
    for length, pattern in _LENGTHS.items():
        if all(re.fullmatch(pattern, name.casefold()) for name in periods):
            has_days = length == "month" and re.search(r"[a-z]\W*\d\d$", periods[0].casefold())
            return None if has_days and not by_month_and_year(periods) else length
    try:
        days = sorted(map(date.fromisoformat, periods))
    except ValueError:
        return None
    return _LENGTH_BY_DAYS.get(min(((later - day).days for day, later in pairwise(days)), default=0))


def by_month_and_year(periods: Sequence[str]) -> list[str] | None:
    """Return the periods sorted, if each is a month, quarter or week followed by its year.

    >>> by_month_and_year(["Jan 26", "Nov 25", "Dec 25"]), by_month_and_year(["Jan 31", "Feb 28"])
    (['Nov 25', 'Dec 25', 'Jan 26'], None)
    """
    dates = {}
    for name in periods:
        if month := re.fullmatch(rf"{_MONTH}\W*(\d\d|\d{{4}})", name.casefold()):
            dates[name] = int(month[2]), MONTHS.index(month[1])
        elif numbered := re.fullmatch(r"[a-z]* ?(\d\d?)\W+(\d{4})", name.casefold()):
            dates[name] = int(numbered[2]), int(numbered[1])
        else:
            return None
    months = sorted(12 * year + month for year, month in dates.values() if year < 100)
    if any(later - month > MAX_MONTHS_APART for month, later in pairwise(months)):
        return None
    return sorted(periods, key=dates.__getitem__)


def in_order(periods: Sequence[str], steps: Steps = ()) -> list[str]:
    """Return dates, months and numbered periods sorted, with a new year where the steps have one.

    >>> in_order(["Apr", "Feb", "Jan"]), in_order(["W52", "W1", "W2"]), in_order(["1", "4", "2"])
    (['Jan', 'Feb', 'Apr'], ['W52', 'W1', 'W2'], ['1', '2', '3', '4'])
    >>> in_order(["Jan", "Nov", "Dec"], [("Nov", "Dec"), ("Dec", "Jan")])
    ['Nov', 'Dec', 'Jan']
    """
    if all(re.match(r"\d{4}\W", name) for name in periods):
        return sorted(periods, key=lambda name: list(map(int, re.findall(r"\d+", name))))
    if all(name[:3].lower() in MONTHS and name.isalpha() for name in periods):
        ranks = {name: MONTHS.index(name[:3].lower()) for name in periods}
    elif len({re.sub(r"\d{1,9}", "0", name, count=1) for name in periods}) == 1 and len(periods) > 1:
        ranks = {name: int(re.findall(r"\d{1,9}", name)[0]) for name in periods}
    else:
        return _merged(periods, steps)
    ordered = sorted(periods, key=ranks.__getitem__)
    places = {name: place for place, name in enumerate(ordered)}

    def agrees(start: int) -> bool:
        return all(
            (places[first] - start) % len(places) < (places[second] - start) % len(places)
            for first, second in steps
        )

    start = places[periods[0]]
    follows_a_gap = ranks[periods[0]] - ranks[ordered[start - 1]] > 1
    if not (follows_a_gap and list(periods) == ordered[start:] + ordered[:start] and agrees(start)):
        start = next(filter(agrees, range(len(ordered))), 0)
    if start == 0 and ordered[0] == "1" and ranks[ordered[-1]] <= MAX_NUMBERED:
        # One without a row still has its capacity.
        return [str(number + 1) for number in range(ranks[ordered[-1]])]
    return ordered[start:] + ordered[:start]


def _merged(periods: Sequence[str], steps: Steps) -> list[str]:
    """Return the periods as they first stand, unless only another order agrees with all steps."""
    places = {name: place for place, name in enumerate(periods)}
    if all(places[first] < places[second] for first, second in steps):
        return list(periods)
    sorter = TopologicalSorter[str](dict.fromkeys(periods, ()))
    for first, second in steps:
        sorter.add(second, first)
    try:
        return list(sorter.static_order())
    except CycleError:
        return list(periods)
