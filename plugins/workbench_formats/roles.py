"""Which column is the case, the activity, the time and so on: by its name, if its contents bear that out."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence

import polars as pl

from workbench import InputError, listing, suggestion
from workbench_formats.sheet import Sheet, Traces
from workbench_formats.times import could_be_times, holds_clocks, holds_times

_ID = "(id|key|no|nr|num|number|nummer|ref|reference|code|번호|코드|아이디)"
_WHEN = (
    "(timestamp|datetime|date|time|ts|dt|at|on|zeit|zeitpunkt|zeitstempel|datum|시간|시각|일시|일자|날짜|일)"
)
_THINGS = (
    "order|ticket|incident|shipment|invoice|claim|application|request|session|job|(work|purchase|sales|production)order"
    "|[pw]o|patient|loan|document|process|instance|workflow|delivery|complaint|issue|batch|lot"
    "|(fertigungs|kunden)?auftrags?|bestell(ung)?|beleg|rechnungs?|antrags?|주문|접수|작업지시|오더|로트|전표|문서|환자"
)

# For each role its usual names, without spaces and punctuation and in lower case, the most telling first.
USUAL_NAMES = {
    "transition": ["lifecycletransition", "lifecycle|transition|lifecyclestate", "(event)?type|status|state"],
    "activity": [
        "conceptname",
        "activity(name|label|en|de)?|aktivität(sname)?|aktivitaet|활동명?|액티비티",
        "(event|task|action|operation|step)(name|type)?|process(step|activity)|tätigkeit|ereignis"
        "|(arbeits|prozess)?schritt|arbeitsgang|aktion|(작업|공정|업무|이벤트|단계)(명|내용)?",
        "activity(id|code|description|type)",
        "vorgang|status|상태",
    ],
    "case": [
        "caseconceptname",
        f"(case|trace|fall|vorgangs?|processinstance|케이스|사례)({_ID}|name)?",
        f"(order|ticket|incident|shipment|invoice|claim|application|request|session|job|(work|purchase|sales)order"
        f"|po|auftrags?|bestell|beleg|주문|접수|작업지시){_ID}|vbeln|ebeln|aufnr",
        "order|ticket|incident|auftrag",
        f"({_THINGS}){_ID}?|belnr|objectid",
        "id",
    ],
    "start": [
        f"(time|event|activity)?(start|begin)(ed)?{_WHEN}?|(beginn|anfangs?|(작업)?시작){_WHEN}?",
        "from|von",
    ],
    "timestamp": [
        "timetimestamp",
        f"(time|event|activity)?(complete|completed|completion|end|ende|ended|finish|finished|(작업)?(종료|완료)){_WHEN}"
        "|(event|activity)?timestamp",
        "(event|activity)?datetime|(event|activity)(time|date)|zeitstempel|zeitpunkt|타임스탬프|일시",
        "end|complete|completed|finish|ende|종료|완료|to|bis",
        "date|datum|erdat|udate|cpudt|날짜|일자",
        "time|zeit|uhrzeit|시간|시각",
    ],
    "resource": [
        "orgresource",
        "resource(id|name)?|ressource|리소스|자원",
        "user(id|name)?|performer|operator|worker|employee|machine|(sach)?bearbeiter|benutzer|ernam|담당자|작업자",
        "performedby|originator|agent|assignee|mitarbeiter|maschine|usnam|처리자|설비명?",
    ],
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
    "date": "(time|clock)(ofday)?",
    "datum": "(uhr)?zeit",
    "erdat": "erzet",
    "cpudt": "cputm",
    "날짜": "시[간각]",
    "일자": "시[간각]",
    "일": "시[간각]",
}
_LIFECYCLE = {
    "start",
    "complete",
    "schedule",
    "assign",
    "suspend",
    "resume",
    "withdraw",
    "abort",
    "ate_abort",
}


def find_roles(sheet: Sheet, chosen: Mapping[str, str | None]) -> dict[str, str]:
    """Return the column of each role that has one, in the order of `chosen`. A role chosen as '' has none."""
    roles = {
        role: named(sheet.name, sheet.cells.columns, name, role) for role, name in chosen.items() if name
    }
    columns = [name for name in sheet.cells.columns if name not in sheet.plain]
    undecided = [role for role in USUAL_NAMES if role in chosen and chosen[role] is None]
    if isinstance(sheet, Traces):
        keys = sheet.keys or XES_NAMES
        return roles | {role: keys[role] for role in undecided if keys.get(role) in columns}

    for role in undecided:
        free = [name for name in columns if name not in roles.values()]
        if found := _recognise(sheet, role, free, roles.get("case")):
            roles[role] = found
    for role in ("case", "activity"):
        if role not in roles:
            raise InputError(
                f"{sheet.name} has no {role} column among {listing(columns, 30)}.", options=[role]
            )
    if "timestamp" in undecided and "timestamp" not in roles and "start" not in roles:
        # Falling back on row order would be wrong if some column does hold the times, or is named as if it did.
        unused = [name for name in columns if name not in roles.values() and not name.startswith("case:")]
        dated = [name for name in unused if _seems_dated(sheet.cells[name])]
        moving = [name for name in dated if _dates_events(sheet, name, roles["case"])]
        alleged = [name for name in unused if _is_named(name, "timestamp") and sheet.cells[name].count()]
        if found := _only(sheet, "timestamp", moving or alleged[:1]):
            roles["timestamp"] = found
    return {role: roles[role] for role in chosen if role in roles}


def named(owner: str, columns: list[str], name: str, role: str) -> str:
    """Return the column that the user named, whatever its letter case and spacing."""
    alike = [name] if name in columns else [each for each in columns if _bare(each) == _bare(name)]
    if len(alike) != 1:
        raise InputError(f"{owner} has no column '{name}'. {suggestion(name, columns)}", options=[role])
    return alike[0]


def names_a_log(columns: Sequence[str]) -> bool:
    return all(any(_is_named(name, role) for name in columns) for role in ("case", "activity"))


def could_have_role(attribute: pl.Series, roles: Collection[str]) -> bool:
    """Tell whether an attribute could take or cloud a role, in a table whose columns `roles` are named as theirs."""
    best = {"case": 2, "activity": 2, "timestamp": 2, "start": 1, "resource": 2}
    for role, patterns in USUAL_NAMES.items():
        rivals = patterns[: best[role]] if role in roles else patterns
        if re.fullmatch("|".join(rivals), _plain(attribute.name)):
            return role != "transition" or _holds_lifecycle(attribute, strictly=False)
    return "timestamp" not in roles and _seems_dated(attribute)


def clock_beside(sheet: Sheet, date: str) -> str | None:
    """Return the column that holds the time of day for a column of dates: 'Start time' for 'Start date'."""
    for word, clock in _CLOCK_BESIDE_DATE.items():
        if word in _plain(date):
            pattern = _plain(date).replace(word, clock)
            for column in sheet.cells:
                if (
                    re.fullmatch(pattern, _plain(column.name))
                    and column.name not in sheet.plain
                    and holds_clocks(column)
                ):
                    return column.name
    return None


def date_beside(sheet: Sheet, clock: str) -> str | None:
    """Return the one column of dates for a column that holds only the time of day."""
    if not holds_clocks(sheet.cells[clock], numbers=False):
        return None
    dates = [each.name for each in sheet.cells if each.name not in sheet.plain and holds_times(each)]
    dates = [name for name in dates if _is_named(name, "timestamp")] or dates
    return dates[0] if len(dates) == 1 else None


def _recognise(sheet: Sheet, role: str, columns: list[str], case: str | None) -> str | None:
    doubtful: list[str] = []
    for rank, pattern in enumerate(USUAL_NAMES[role], 1):
        matches = [name for name in columns if re.fullmatch(pattern, _plain(name))]
        is_vague = rank == len(USUAL_NAMES[role])
        fitting = [name for name in matches if _fits(sheet, role, sheet.cells[name], is_vague)]
        if case and role in ("start", "timestamp"):
            clocks = {clock_beside(sheet, name) for name in matches}
            fitting = [name for name in fitting if name not in clocks and _dates_events(sheet, name, case)]
        if fitting:
            return fitting[0] if role == "resource" else _only(sheet, role, fitting)
        doubtful = doubtful or (matches if role in ("case", "activity") and not is_vague else [])
    return _only(sheet, role, doubtful)


def _fits(sheet: Sheet, role: str, column: pl.Series, is_vague: bool) -> bool:
    """Exports are full of columns that nobody fills in, that number the rows, or whose names mean something else."""
    if not column.count() or column.dtype.is_nested():
        return False
    match role:
        case "case" | "activity":
            is_key = column.head(1000).is_unique().all() and column.is_unique().all()
            return not (is_key and (len(column) >= 50 or (is_vague and role == "case")))
        case "start" | "timestamp":
            return could_be_times(column) or date_beside(sheet, column.name) is not None
        case "transition":
            return not is_vague or _holds_lifecycle(column, strictly=True)
    return True


def _seems_dated(column: pl.Series) -> bool:
    """Bare numbers are times only under a name that hints at it."""
    hinted = re.search(r"(?i)time|date|epoch|created|zeit|datum|일시|(^|[\W_])(at|on|ts|am)$", column.name)
    return holds_times(column) or bool(
        hinted and column.count() and not column.dtype.is_nested() and could_be_times(column)
    )


def _holds_lifecycle(column: pl.Series, *, strictly: bool) -> bool:
    if column.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return False
    words = set(column.drop_nulls().unique().cast(pl.String).str.strip_chars().str.to_lowercase())
    return words >= {"start", "complete"} and (words <= _LIFECYCLE or not strictly)


def _dates_events(sheet: Sheet, column: str, case: str) -> bool:
    """Tell a time of events from one of whole cases, such as an order's start date, where a rival varies more."""

    def varies(name: str, rows: pl.DataFrame) -> bool:
        return bool(rows.n_unique([case, name]) > rows[case].n_unique())

    if varies(column, sheet.cells.head(1000)) or varies(column, sheet.cells) or clock_beside(sheet, column):
        return True
    rivals = (each for each in sheet.cells if each.name != case and each.name not in sheet.plain)
    return column in ("timestamp", "start") or not any(
        holds_times(each) and varies(each.name, sheet.cells) for each in rivals
    )


def _only(sheet: Sheet, role: str, candidates: list[str]) -> str | None:
    """Return the one candidate, or the best of several that say the same, and refuse a real choice."""
    if len(candidates) > 1:
        together = sheet.cells.select(pl.struct(candidates).n_unique()).item()
        first, *others = (sheet.cells[name] for name in candidates)
        same_groups = all(each.n_unique() == together for each in (first, *others))
        worded = [name for name in candidates if not sheet.text(name).str.contains(r"^[0-9]+$").all()]
        if role == "activity" and same_groups and len(worded) == 1:  # A code and its name.
            return worded[0]
        if not ((role == "case" and same_groups) or all(first.equals(each) for each in others)):
            raise InputError(
                f"{sheet.name}: the {role} could be any of {listing(candidates)}.", options=[role]
            )
    return next(iter(candidates), None)


def _is_named(name: str, role: str) -> bool:
    return re.fullmatch("|".join(USUAL_NAMES[role]), _plain(name)) is not None


def _plain(name: str) -> str:
    """Leave out what stands in brackets at the end: a unit, a format, or the number of a repeated heading."""
    return _bare(re.sub(r"(?<=\S)\s*(\((?!attribute)[^()]*\)|\[[^\[\]]*\])$", "", name.replace("#", " no")))


def _bare(name: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())
