"""Times in a pattern that the user gives: strftime's `%d.%m.%y %H:%M`, or Java's and Excel's `dd.MM.yy HH:mm`."""

import re

import polars as pl

from workbench import InputError
from workbench_formats.sheet import Sheet

_DIRECTIVES = {
    "yyyy": "%Y", "yy": "%y", "mmmm": "%B", "mmm": "%b", "dddd": "%A", "ddd": "%a", "dd": "%d", "d": "%d",
    "eeee": "%A", "eee": "%a", "hh": "%H", "h": "%H", "ss": "%S", "s": "%S", "sss": "%f", "ssssss": "%f", "000": "%f",
    "am/pm": "%p", "a": "%p", "tt": "%p", "z": "%z", "x": "%z", "xxx": "%z", "t": "T",
}  # fmt: skip


def as_strftime(pattern: str | None) -> str | None:
    """Return a pattern in strftime's notation. As in Excel, `m` is the month unless it follows the hour.

    >>> as_strftime("yy.MM.dd'T'HH:mm"), as_strftime("d/m/yyyy h:mm AM/PM")
    ('%y.%m.%dT%H:%M', '%d/%m/%Y %I:%M %p')
    """
    if not pattern:
        return None
    if "%" in pattern:
        pattern = re.sub("(?<!%)Z$", "%z", pattern)
        return pattern.replace("%F", "%Y-%m-%d").replace("%T", "%H:%M:%S").replace("%.f", ".%f")

    def directive(token: re.Match[str]) -> str:
        letters = token[0].lower()
        if letters.startswith("'"):
            return "%z" if token[0] == "'Z'" else token[0].strip("'")
        if letters in ("m", "mm"):
            return "%M" if re.search(r"[Hh]('[^']*'|[^a-zA-Z ])?$", pattern[: token.start()]) else "%m"
        if letters not in _DIRECTIVES:
            message = f"'{token[0]}' in '{pattern}' is no part of a pattern such as dd.MM.yyyy HH:mm:ss."
            raise InputError(message, options=["time_format"])
        return _DIRECTIVES[letters]

    translated = re.sub(r"'[^']*'|(?i:am/pm)|000|([a-zA-Z])\1*", directive, pattern)
    return translated.replace("%H", "%I") if "%p" in translated else translated


def by_pattern(sheet: Sheet, text: pl.Series, pattern: str) -> pl.Series:
    """Return a column's times. They have a time zone if the pattern has an offset."""
    import pandas

    has_offset = "%z" in pattern.lower()
    try:
        parsed = pandas.to_datetime(text.to_pandas(), format=pattern, errors="coerce", utc=has_offset)
    except (ValueError, re.error) as error:
        message = f"'{pattern}' is no pattern such as '%d.%m.%Y %H:%M' ({error})."
        raise InputError(message, options=["time_format"]) from None
    times = pl.Series(text.name, parsed.dt.as_unit("us"))
    sheet.refuse(
        times.is_null() & text.is_not_null(),
        lambda row: f"'{text[row]}' in column '{text.name}' does not fit the pattern '{pattern}'.",
        ["time_format"],
    )
    return times
