"""The order of periods, which the rows of a table need not have."""

import re
from collections.abc import Sequence

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
MAX_NUMBERED = 1_000


def in_order(periods: Sequence[str]) -> list[str]:
    """Sort dates, months and numbered periods, unless they are in order already but for a new year.

    >>> in_order(["Apr", "Feb", "Jan"]), in_order(["W52", "W1", "W2"]), in_order(["1", "4", "2"])
    (['Jan', 'Feb', 'Apr'], ['W52', 'W1', 'W2'], ['1', '2', '3', '4'])
    """
    if all(re.match(r"\d{4}\W", each) for each in periods):
        return sorted(periods, key=lambda each: list(map(int, re.findall(r"\d+", each))))
    if all(each[:3].lower() in MONTHS and each.isalpha() for each in periods):
        ranks = {each: MONTHS.index(each[:3].lower()) for each in periods}
    elif len({re.sub(r"\d{1,9}", "0", each, count=1) for each in periods}) == 1 and len(periods) > 1:
        ranks = {each: int(re.findall(r"\d{1,9}", each)[0]) for each in periods}
    else:
        return list(periods)
    ordered = sorted(periods, key=ranks.__getitem__)
    turn = ordered.index(periods[0])
    if turn and list(periods) == ordered[turn:] + ordered[:turn]:
        return list(periods)
    is_counted = (
        ordered[0] == "1" and ranks[ordered[-1]] <= MAX_NUMBERED
    )  # One without a row still has its capacity.
    return [str(number + 1) for number in range(ranks[ordered[-1]])] if is_counted else ordered
