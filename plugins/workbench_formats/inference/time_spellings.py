"""The parts of a time in any usual spelling: its date as written, its time of day and its offset."""

from typing import Literal

import polars as pl

UTC = pl.Datetime("us", "UTC")
SAMPLE = 20
MANY = 5_000

_ZONES = {
    "z|utc|gmt|wet": 0, "bst|cet|mez|west": 1, "cest|mesz|eet": 2, "eest": 3, "kst|jst": 9,
    "edt": -4, "est|cdt": -5, "mdt": -6, "mst|pdt": -7, "pst": -8,
}  # fmt: skip
"""Hours from UTC. CST and IST are left out, since each stands for several zones."""
_HOURS = {name: hours for names, hours in _ZONES.items() for name in names.split("|")}
ZONED = rf"(?i)(:[0-9]{{2}}|t[0-9]{{4}})[^-+]*([-+][0-9]|\b({'|'.join(_ZONES).removeprefix('z|utc|')})\b)"
"""Finds a time that has an offset of its own."""
_CLOCK = rf"""
    (?<half>오전|오후)?\s*
    (?<hour>[0-9]{{1,2}}) [:.h](?<minute>[0-9]{{1,2}}) (?:[:.](?<second>[0-9]{{1,2}}(?:[.,][0-9]+)?))?
    \s*(?<half_after>[ap])?(?:\.?m\.?|uhr)?
    \s*(?<zone>{"|".join(_ZONES)})?\s*(?:(?<sign>[-+])(?<hours>[0-9]{{1,2}}):?(?<minutes>[0-5][0-9])?)?
    (?:\s*\(.*\)|\[.*\]|\s+utc)?"""
_TIME = rf"""(?x)^
    (?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+|(?:mo|di|mi|do|fr|sa|so)[a-z]*\.?,\s*)?
    (?<date>[0-9]{{8}} | [0-9]{{1,2}}[a-z]{{3}}[0-9]{{2,4}} | \w+?[-/.,\s년年]+\w+?[-/.,\s월月]+[0-9]+[.일日]?)
    (?:(?:[t:_-]|,?\s+(?:(?:at|um|-|à|às|a\s+las)\s+)?) {_CLOCK})?$"""
_RESPELLINGS = {
    r"^([0-9]{8})[t ]?([0-9]{2})([0-9]{2})([0-9]{2})([^0-9]|$)": "$1 $2:$3:$4$5",
    r"^([0-9]{8})[t _]?([0-9]{2})([0-9]{2})([^0-9]|$)": "$1 $2:$3$4",
    r" de (\pL+\.?) del? ": " $1 ",
    r"^(\w+)(-feira)?\.?,? ([0-9]{1,2}(er)?\.? \pL)": "$3",  # A weekday in any language.
    r"([ap])\. m\.": "${1}m",
    r"上午|午前": " 오전 ",
    r"下午|午後": " 오후 ",
    r" ?\([月火水木金土日]\)| ?(星期|周)[一二三四五六日天]": "",
    r"日([0-9])": "日 $1",
    r"^(?:\w{3} )?(\w{3} +[0-9]{1,2}) ([0-9]{1,2}:.*) ([0-9]{4})$": "$1 $3 $2",  # C and Java put the year last.
    r"^([0-9]{1,2}:[0-9:]+(?: ?[ap]m)?),? (.*[0-9]{4}.*)$": "$2 $1",
    r" ([0-9]{1,2}) ?([ap]\.?m\.?|uhr)$": " $1:00 $2",
    r"([0-9]{1,2})[시时時] ?([0-9]{1,2})[분分] ?([0-9]{1,2})[초秒]": "$1:$2:$3",
    r"([0-9]{1,2})[시时時] ?([0-9]{1,2})[분分]": "$1:$2",
    r"([0-9]{1,2})[시时時]$": "$1:00",
    r" ?\([월화수목금토일]\)| [월화수목금토일]요일": "",
}

EXCEL_DAY_OF_1970 = 25_569
EPOCHS = {
    "Excel day numbers": (1e4, 8e4, 86_400e6, EXCEL_DAY_OF_1970),
    "Unix seconds": (1e8, 5e9, 1e6, 0),
    "Unix milliseconds": (1e11, 5e12, 1e3, 0),
    "Unix microseconds": (1e14, 5e15, 1, 0),
    "Unix nanoseconds": (1e17, 5e18, 1e-3, 0),
}
"""The least and the most from 1973 to 2119, which never overlap; the microseconds in one; and the number of 1970."""

Unit = Literal["milliseconds", "seconds", "minutes", "hours", "days"]
MICROSECONDS = {"milliseconds": 1e3, "seconds": 1e6, "minutes": 6e7, "hours": 3.6e9, "days": 8.64e10}


def spread(text: pl.Series) -> list[str]:
    """Return about a hundred values from all over a column."""
    filled = text.drop_nulls()
    return filled.gather_every(1 + len(filled) // 100).to_list()


def since_epoch(numbers: pl.Series, epoch: str) -> pl.Series:
    """Return the times that numbers stand for which count from one of the `EPOCHS`."""
    _, _, microseconds, zero = EPOCHS[epoch]
    times = ((numbers - zero) * microseconds).round().cast(pl.Int64)
    if not zero:
        return times.cast(UTC)
    # A day number that was saved with few decimals stands for a whole second.
    return times.cast(pl.Datetime("us")).dt.round("1s" if (numbers.round(6) == numbers).all() else "1ms")


def fields_of(text: pl.Series) -> pl.DataFrame:
    """Return the parts of each time. Long columns repeat their days and times of day, so each is parsed once."""
    halves = text.str.splitn(" ", 2).struct.unnest()
    if len(text) > MANY and not text.has_nulls() and halves[:, 1].head(SAMPLE).str.contains("^[0-9]+:").all():
        days, clocks = (half.unique(maintain_order=True) for half in halves)
        of_days, of_clocks = _parse(days), _parse("2000-01-01 " + clocks)
        if of_days["hour"].is_null().all() and of_clocks["hour"].is_not_null().all():
            day = halves[:, 0].cast(pl.Enum(days)).to_physical()
            clock = halves[:, 1].cast(pl.Enum(clocks)).to_physical()
            return of_clocks[clock].with_columns(of_days["date"][day])
    return _parse(text)


def _parse(text: pl.Series) -> pl.DataFrame:
    fields = text.str.to_lowercase().str.extract_groups(_TIME).struct.unnest()
    odd = fields["date"].is_null() & text.is_not_null()
    if odd.any():
        tidy = text.filter(odd).str.normalize("NFKC").str.strip_chars().str.to_lowercase()
        for spelling, usual in _RESPELLINGS.items():
            tidy = tidy.str.replace(spelling, usual)
        days = tidy.str.replace(",", ".").cast(pl.Float64, strict=False)  # Excel's day numbers among dates.
        days = days.set(~days.is_between(3e4, 7e4).fill_null(False), None)
        tidy = since_epoch(days, "Excel day numbers").cast(pl.String).fill_null(tidy)
        again = tidy.str.extract_groups(_TIME).struct.unnest()
        fields = pl.DataFrame([column.scatter(odd.arg_true(), again[column.name]) for column in fields])

    def number(name: str) -> pl.Expr:
        return pl.col(name).str.replace(",", ".", literal=True).cast(pl.Float64).fill_null(0)

    half, hour = pl.coalesce("half", "half_after"), number("hour")
    hour_of_day = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * half.is_in(["p", "오후"]))
    seconds = 3600 * hour_of_day + 60 * number("minute") + number("second")
    possible = (half.is_null() | (hour <= 12)) & (number("minute") < 60) & (number("second") < 61)
    sign = pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    minutes = sign * (60 * number("hours") + number("minutes"))
    named_minutes = 60 * pl.col("zone").replace_strict(_HOURS, default=None)
    offset = pl.when(pl.col("sign").is_not_null()).then(minutes).otherwise(named_minutes)
    duration = pl.duration(microseconds=(seconds * 1e6).round().cast(pl.Int64))
    of_day = pl.when(possible, seconds <= 86_400, number("hours") <= 14).then(duration)
    return fields.select("date", "hour", of_day=of_day, offset=pl.duration(minutes=offset.cast(pl.Int64)))
