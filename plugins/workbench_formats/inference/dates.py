"""Calendar dates as people write them, with the order of day and month decided for all of them at once."""

import re
from collections.abc import Iterable
from datetime import date
from typing import Literal

Order = Literal["day-first", "month-first", "year-first"]

_MONTHS = [
    "january januar jänner enero janeiro janvier janv",
    "february februar febrero fevereiro février fevrier févr fevr",
    "march märz mrz maerz marzo março mars",
    "april abril avril",
    "may mai mayo maio",
    "june juni junio junho juin",
    "july juli julio julho juillet juil",
    "august agosto août aout",
    "september sept septiembre setiembre setembro septembre",
    "october oktober octubre outubro octobre",
    "november noviembre novembro novembre",
    "december dezember diciembre dezembro décembre decembre",
]
_MONTH_NUMBERS = {
    spelling: number
    for number, names in enumerate(_MONTHS, 1)
    for name in names.split()
    for spelling in (name, name[:3])
    if spelling != "jui"  # June or July.
}
_NUMERIC = re.compile(r"([0-9]{1,2})[-/. ]+([0-9]{1,2})[-/. ]+([0-9]{4}|[0-9]{2})\.?")


def needs_order(text: str) -> bool:
    """Tell whether a date's spelling leaves open which field is which."""
    return _NUMERIC.fullmatch(text) is not None


def possible_orders(texts: Iterable[str]) -> list[Order]:
    """Return the orders that best explain some dates. More than one means that the dates do not tell.

    >>> possible_orders(["06/07/2023"]), possible_orders(["06/07/2023", "06/13/2023"])
    (['day-first', 'month-first'], ['month-first'])
    """
    texts = list(texts)
    fields = [[int(field) for field in re.findall("[0-9]+", text)] for text in texts]
    spread = [max(column) - min(column) for column in zip(*fields, strict=True)]
    orders: list[Order] = ["day-first", "month-first"]
    if spread[0] < spread[2] and all(last <= 31 for *_, last in fields):
        orders.insert(0, "year-first")  # With two-digit years, the year is the field that moves least.
    readings = {order: [read_date(text, order) for text in texts] for order in orders}
    fewest = min(dates.count(None) for dates in readings.values())
    orders = [order for order in orders if readings[order].count(None) == fewest]
    if all("." in text for text in texts) and "year-first" not in orders:
        return orders[:1]  # Those who write dots put the day first.
    return orders[:1] if all(readings[order] == readings[orders[0]] for order in orders) else orders


def read_date(text: str, order: Order) -> date | None:
    """Return the date that a lower-case text names, if it names one.

    >>> read_date("mar 4th, 2024", "day-first"), read_date("04/03/24", "day-first")
    (datetime.date(2024, 3, 4), datetime.date(2024, 3, 4))
    """
    text = re.sub(r"(?<=[0-9])(st|nd|rd|th|er)\b|[년월일年月日]", " ", text)
    match re.findall(r"[0-9]+|[^\W\d_]+", text):
        case [digits] if len(digits) == 8:
            year, month, day = digits[:4], digits[4:6], digits[6:]
        case [year, month, day] if len(year) == 4 and year.isdigit():
            pass
        case [day, month, year] if month in _MONTH_NUMBERS:
            pass
        case [month, day, year] if month in _MONTH_NUMBERS:
            pass
        case [first, second, third]:
            year, month, day = {
                "day-first": (third, second, first),
                "month-first": (third, first, second),
                "year-first": (first, second, third),
            }[order]
        case _:
            return None
    try:
        century = {2: 2000 if int(year) < 69 else 1900, 4: 0}[len(year)]
        return date(century + int(year), _MONTH_NUMBERS.get(month) or int(month), int(day))
    except (KeyError, ValueError, OverflowError):
        return None
