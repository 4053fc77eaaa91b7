"""Writes conditions, so that a result can say which cases each of its counts stands for."""

import re
from collections.abc import Collection, Iterable
from datetime import date, datetime

from workbench.toolkit.conditions import measures, predicates, rules

_PLAIN = re.compile(r"[^\W\d][\w:]*(?: \w+)*|\d+")
_GRAMMAR = """and or not if then of at to until with where within before only by followed is in between during except
has no always never without starts begins ends event events time number average total next previous
missing empty"""
_KEYWORDS = {
    *_GRAMMAR.split(),
    *measures.AGGREGATES,
    *rules.STANDINGS,
    *predicates.WORDS,
}


def quote(name: str) -> str:
    """Return an activity or an attribute as a condition has it: in quotes only where it could be misread.

    >>> quote("Send fine"), quote("Cut and bend"), quote('5" pipe')
    ('Send fine', '"Cut and bend"', '"5"" pipe"')
    """
    is_reserved = name in measures.WORDS or not _KEYWORDS.isdisjoint(name.lower().split())
    if _PLAIN.fullmatch(name) and not name.isdigit() and not is_reserved:
        return name
    return '"' + name.replace('"', '""') + '"'


def literal(value: object) -> str:
    """Return a value as it stands after a sign.

    >>> literal(True), literal(2.0), literal("112"), literal(date(2024, 3, 31))
    ('yes', '2', '112', '2024-03-31')
    """
    match value:
        case bool():
            return "yes" if value else "no"
        case int() | float():
            return repr(value).removesuffix(".0")
        case datetime():
            return value.isoformat(" ")
        case date():
            return value.isoformat()
    return text if (text := str(value)).isdigit() else quote(text)


def equals(measure: str, values: Iterable[object]) -> str:
    """Return the condition that a measure has one of some values."""
    listed = " | ".join(map(literal, values))
    return f"{measure} = {listed}" if listed else "none"


def all_of(*conditions: str) -> str:
    """Return the condition that all of these hold. Empty ones are left out.

    >>> all_of("open", "", "has A or has B")
    'open and (has A or has B)'
    """
    parts = [part for part in conditions if part]
    if len(parts) < 2:
        return parts[0] if parts else "all"
    is_loose = re.compile(r"(?i)\b(or|if|with|where|during|except)\b").search
    return " and ".join(f"({part})" if is_loose(part) else part for part in parts)


def in_hours(text: str, hours: str | None, holidays: Collection[date] = ()) -> str:
    """Return a condition or a measure in which only working time counts.

    >>> in_hours("duration > 8h", "Mon-Fri 9-17", [date(2024, 12, 25)])
    'duration > 8h during "Mon-Fri 9-17" except 2024-12-25'
    """
    if (hours or holidays) and re.search(r"(?i)\b(during|except)\b", text):
        text = f"({text})"
    if hours:
        text += f' during "{hours}"'
    return f"{text} except {' | '.join(map(str, holidays))}" if holidays else text
