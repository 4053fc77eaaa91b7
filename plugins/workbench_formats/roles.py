"""Which column is the case, the activity, the time and so on."""

import re
from collections.abc import Mapping

import polars as pl

from workbench import InputError, listing, suggestion
from workbench_formats.sheet import Sheet, Traces
from workbench_formats.times import holds_times

_ID = "(id|key|no|nr|number|nummer)"
_WHEN = "(timestamp|datetime|date|time|ts|at|on|zeit|zeitpunkt|datum|시간|시각|일시|일자|일)"

# For each role its usual names, without spaces and punctuation and in lower case, the most telling first.
USUAL_NAMES = {
    "case": [
        "caseconceptname",
        f"(case|trace|fall|vorgangs?|processinstance|케이스|사례)({_ID}|name|번호)?",
        f"(order|ticket|incident|shipment|invoice|claim|application|request|session|job|workorder|purchaseorder"
        f"|salesorder|po|auftrags?|bestell|beleg){_ID}|vbeln|ebeln|aufnr|(주문|접수|작업지시)번호",
        "order|ticket|incident|auftrag",
    ],
    "activity": [
        "conceptname",
        "activity(name|en|de)?|aktivität|aktivitaet|활동명?|액티비티",
        "(event|task|action|operation|step)(name|type)?|processstep|tätigkeit|ereignis|작업명?|공정명?",
        "activityid",
    ],
    "start": [f"(time)?(start|begin)(ed)?{_WHEN}?|beginn|시작{_WHEN}?"],
    "timestamp": [
        "timetimestamp",
        f"(time)?(complete|completed|completion|end|ended|finish|finished|종료|완료){_WHEN}|(event|activity)?timestamp",
        "(event|activity)?datetime|(event|activity)(time|date)|zeitstempel|zeitpunkt|타임스탬프|일시",
        "end|complete|completed|finish|ende",
        "date|datum|erdat|날짜|일자",
        "time|zeit|시간|시각",
    ],
    "resource": [
        "orgresource",
        "resource(id|name)?|ressource|리소스|자원",
        "user(id|name)?|performer|operator|worker|employee|machine|bearbeiter|benutzer|ernam|담당자|작업자",
    ],
    "transition": ["lifecycletransition", "lifecycle|transition"],
    "order": ["sorting|sortkey|sortorder"],
}
XES_NAMES = {
    "activity": "concept:name",
    "start": "start_timestamp",
    "timestamp": "time:timestamp",
    "resource": "org:resource",
    "transition": "lifecycle:transition",
}
_CLOCK_BESIDE_DATE = {
    "date": "time",
    "datum": "(uhr)?zeit",
    "erdat": "erzet",
    "날짜": "시[간각]",
    "일자": "시[간각]",
}


def find_roles(sheet: Sheet, chosen: Mapping[str, str | None]) -> dict[str, str]:
    """Return the column of each role that has one. A role that is chosen as '' has none."""
    columns = sheet.cells.columns
    roles = {role: named(sheet.name, columns, name, role) for role, name in chosen.items() if name}
    undecided = [role for role in USUAL_NAMES if role in chosen and chosen[role] is None]
    if isinstance(sheet, Traces):
        return roles | {role: XES_NAMES[role] for role in undecided if XES_NAMES.get(role) in columns}

    for role in undecided:
        free = [name for name in columns if name not in roles.values()]
        if found := _recognise(sheet, role, free, roles.get("case")):
            roles[role] = found
        elif role in ("case", "activity"):
            raise InputError(
                f"{sheet.name} has no {role} column among {listing(columns, 30)}.", options=[role]
            )
    if "timestamp" in undecided and "timestamp" not in roles and "start" not in roles:
        # Falling back on row order would be wrong if some column does hold the times.
        unused = [name for name in columns if name not in roles.values() and not name.startswith("case:")]
        if found := _only(sheet, "timestamp", [name for name in unused if holds_times(sheet.cells[name])]):
            roles["timestamp"] = found
    return roles


def named(owner: str, columns: list[str], name: str, role: str) -> str:
    """Return the column that the user named, whatever its letter case and spacing."""
    alike = [name] if name in columns else [each for each in columns if _bare(each) == _bare(name)]
    if len(alike) != 1:
        raise InputError(f"{owner} has no column '{name}'. {suggestion(name, columns)}", options=[role])
    return alike[0]


def clock_beside(sheet: Sheet, date: str) -> str | None:
    """Return the column that holds the time of day for a column of dates: 'Start time' for 'Start date'."""
    for word, clock in _CLOCK_BESIDE_DATE.items():
        if word in _bare(date):
            for column in sheet.cells.columns:
                if re.fullmatch(_bare(date).replace(word, clock), _bare(column)) and not holds_times(
                    sheet.cells[column]
                ):
                    return column
    return None


def _recognise(sheet: Sheet, role: str, columns: list[str], case: str | None) -> str | None:
    if role not in ("case", "activity"):  # Exports are full of columns that nobody fills in.
        columns = [name for name in columns if sheet.cells[name].count()]
    for pattern in USUAL_NAMES[role]:
        # A repeated heading carries the number that set it apart.
        matches = [name for name in columns if re.fullmatch(pattern, _bare(re.sub(r" \(\d+\)$", "", name)))]
        if case and role in ("start", "timestamp"):
            clocks = {clock_beside(sheet, name) for name in matches}
            matches = [name for name in matches if name not in clocks and _dates_events(sheet, name, case)]
        if matches:
            return matches[0] if role == "resource" else _only(sheet, role, matches)
    return None


def _dates_events(sheet: Sheet, column: str, case: str) -> bool:
    """Tell a time of events from one of whole cases, such as an order's start date, where a rival varies more."""

    def varies(name: str, rows: pl.DataFrame) -> bool:
        return bool(rows.n_unique([case, name]) > rows[case].n_unique())

    if varies(column, sheet.cells.head(1000)) or varies(column, sheet.cells) or clock_beside(sheet, column):
        return True
    return not any(
        holds_times(each) and varies(each.name, sheet.cells) for each in sheet.cells if each.name != case
    )


def _only(sheet: Sheet, role: str, candidates: list[str]) -> str | None:
    """Return the one candidate, or the first of several that say the same, and refuse a real choice."""
    if len(candidates) > 1:
        together = sheet.cells.select(pl.struct(candidates).n_unique()).item()
        first, *others = (sheet.cells[name] for name in candidates)
        same_groups = role == "case" and all(each.n_unique() == together for each in (first, *others))
        if not (same_groups or all(first.equals(each) for each in others)):
            raise InputError(
                f"{sheet.name}: the {role} could be any of {listing(candidates)}.", options=[role]
            )
    return next(iter(candidates), None)


def _bare(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())
