"""Where the table is among the rows that people put around it: titles above, units inside, totals below."""

import re
from collections.abc import Sequence
from itertools import pairwise, zip_longest

from workbench import InputError, Notes
from workbench_formats.inference.numbers import is_missing

Row = Sequence[str]

SAMPLE_ROWS = 100
FOOTER_ROWS = 12

_TOTAL = re.compile(
    r"(?i)\W*((grand|overall|sub)[- ]?)?(totals?|sum|average"
    r"|(gesamt)?(summe|ergebnis)|gesamt|합\s*계|총\s*계|총합계?|평균)\W*"
)
_REMARK = re.compile(r"(?i)```|\(?[\d,.]+ (rows?|records?|zeilen)( \w+)?[.)]?")
_FIGURE = re.compile(r"[^\w]*\d[^a-zA-Z]*([eEtT][-+]?\d[^a-zA-Z]*)?Z?")
_MOMENT = re.compile(r"\d[-/.]\d\d?[-/.]\d\d?(\d\d)?\b|\d:\d\d")
_UNIT = re.compile(
    r"(?i)[(\[].*|.*[%€$£¥₩°/²³].*|[kmµ]?[gmlsw]|t|cm|sec|min|h|hrs?|hours|days?|pcs|units?|stk|eur|usd|krw|gbp|kwh|rpm"
    r"|bar|[km]?pa|[kva]|hz|nm|(yy|dd|hh|mm)\w*\W.*|utc|개|원|시간"
)
_RULE = re.compile(r":?[-=–]+:?")


def width(row: Row) -> int:
    """Count a row's fields up to the last that is filled."""
    return max((position for position, cell in enumerate(row, 1) if cell.strip()), default=0)


def find_header(
    name: str, rows: Sequence[Row], usual_width: int, header: bool | None, margin: int = 0
) -> tuple[int, list[str] | None, Row | None]:
    """Return the number of titles above the table, its headings if it has any, and a row below those without data.

    `header` is what the user said, and `margin` counts the empty columns left of the table.
    """
    titles = _count_titles([row[margin:] for row in rows], usual_width)
    first, *below = rows[titles:]
    if header is False or (header is None and _is_data(name, first, below)):
        return titles, None, None
    if titles and len(set(_filled(first))) < len(_filled(first)) and len(_filled(rows[titles - 1])) > 1:
        first = _under_groups(rows[titles - 1], first)
    subheading = below[0] if below and _is_subheading(first, below[0], below[1:]) else None
    return titles, _headings(first, subheading), subheading


def _under_groups(groups: Row, headings: Row) -> list[str]:
    """Return headings that repeat with that of their group before them: 'Start Date', 'End Date'."""
    named, group = [], ""
    for above, heading in zip_longest(groups, headings, fillvalue=""):
        group = above.strip() or group
        repeats = heading.strip() and headings.count(heading) > 1
        named.append(f"{group} {heading}".strip() if repeats else heading)
    return named[: len(headings)]


def _is_data(name: str, first: Row, below: Sequence[Row]) -> bool:
    """Tell whether a table's first row is like those below it. Where that is open, ask."""
    if not any(map(is_figure, _filled(first))):
        return False
    figures, words, is_sure = [], 0, False
    for position, cell in enumerate(map(str.strip, first)):
        column = _column(below, position)
        if not cell or not column:
            continue
        if not all(map(is_figure, column)):
            words += 1
            is_sure |= cell in column and first not in below
        elif not is_figure(cell) or bool(_MOMENT.search(cell)) != bool(_MOMENT.search(column[0])):
            return False
        else:
            figures.append(cell)
            is_sure |= bool(_MOMENT.search(cell))
    if not figures or (_are_labels(figures) and not is_sure):
        return False
    if words and not is_sure:
        shown = ", ".join(_filled(first))[:80]
        raise InputError(f"{name}: the first row ({shown}) could be a header or data.", options=["header"])
    return True


def _are_labels(figures: Sequence[str]) -> bool:
    """Tell whether numbers could head columns: years, periods that count up, or many that rise, as wavelengths do."""
    try:
        numbers = [float(figure.replace(",", ".")) for figure in figures]
    except ValueError:
        are_periods = all(re.fullmatch(r"\d+[-/]\d+", cell) for cell in figures)
        return are_periods and len(set(figures)) == len(figures)
    steps = [after - before for before, after in pairwise(numbers)]
    if all(figure.isdigit() for figure in figures):
        if all(1900 <= number <= 2100 for number in numbers) or set(steps) == {1}:
            return True
        if len(steps) > 1 and len(set(steps)) == 1 and steps[0] > 0:
            return True
    return len(steps) > 5 and min(steps) > 0


def _column(rows: Sequence[Row], position: int) -> list[str]:
    return [row[position].strip() for row in rows if position < len(row) and not is_missing(row[position])]


def is_figure(cell: str) -> bool:
    """Tell whether a cell holds a number, a date or a time."""
    return _FIGURE.fullmatch(cell) is not None


def _count_titles(rows: Sequence[Row], usual_width: int) -> int:
    """Count the rows above the header: a cell or two, labels with their values, or headings of groups of columns."""
    filled = [_filled(row) for row in rows]
    fullest = min(max(map(len, filled)), usual_width)

    def is_header(number: int) -> bool:
        cells = filled[number]
        labelled = len(cells) < fullest and cells[0].endswith(":")
        return width(rows[number]) >= min(fullest, 3) and 2 * len(cells) >= fullest and not labelled

    first = next(filter(is_header, range(len(rows))), 0)
    # A row with gaps that stands over a full row of words heads groups, or is a title in several cells.
    below = filled[first + 1] if first + 2 < len(rows) else []
    is_full = len(below) >= max(fullest, len(filled[first]) + 2)
    are_headings = len(set(below)) == len(below) or _repeat_under(filled[first], below)
    has_figures = any(is_figure(cell) for row in filled[first + 2 :] for cell in row)
    if is_full and are_headings and has_figures and not any(map(is_figure, below)):
        return first + 1
    return first


def _repeat_under(groups: Row, headings: Row) -> bool:
    """Tell whether each heading that repeats could do so once in each of some groups."""
    return 1 < len(groups) < len(headings) and max(map(headings.count, headings)) <= len(groups)


def _is_subheading(header: Row, row: Row, below: Sequence[Row]) -> bool:
    """Tell whether the row under the header is a rule, or has units or more headings over figures only."""
    cells = _filled(row)
    if cells and all(map(_RULE.fullmatch, cells)):
        return True
    over_figures = []
    for position, cell in enumerate(map(str.strip, row)):
        column = _column(below, position)
        if column and all(map(is_figure, column)):
            over_figures.append(cell)
        elif cell.strip("-") and cell[0] + cell[-1] not in ("()", "[]"):
            return False
    said = [cell for cell in over_figures if not is_missing(cell)]
    fills_gaps = any(cell.strip() and not above.strip() for above, cell in zip(header, row, strict=False))
    are_units = 2 * sum(_UNIT.fullmatch(cell) is not None for cell in said) > len(said)
    return bool(said) and (are_units or fills_gaps) and not any(map(is_figure, said))


def _headings(header: Row, subheading: Row | None) -> list[str]:
    """Return the headings. A row that fills the header's gaps is its second line, and names what it has words for."""
    pairs = list(zip_longest(header, subheading or (), fillvalue=""))[: len(header)]
    continues = any(below.strip() and not above.strip() for above, below in pairs)
    return [below if continues and below.strip() else above for above, below in pairs]


def count_footer(last_rows: Sequence[Row], columns: int) -> int:
    """Count the last rows, blank ones among them, that are totals or remarks."""
    count = 0
    for taken, row in enumerate(reversed(last_rows), 1):
        cells = _filled(row)
        is_closing = _is_total(cells) or (len(cells) == 1 and _REMARK.fullmatch(cells[0]))
        if not cells or (is_closing and count == taken - 1):
            count = taken
        elif columns < 3 or not _is_phrase(cells):  # A phrase is a remark only with a blank row above it.
            break
    return count


def _is_phrase(cells: Row) -> bool:
    most_cells = 2 if cells[0].endswith(":") else 1
    return len(cells) <= most_cells and re.search(r"[^\W\d][ :]", cells[0]) is not None


def notes_on_layout(
    unit: str, top: int, titles: int, has_header: bool, subheading: Row | None, footer: Sequence[Row]
) -> Notes:
    """Return notes on the rows that were set aside, for a table that begins on the line or row `top`."""
    beginning = "The header is" if has_header else "The table begins"
    notes = [f"{beginning} on {unit} {top}; the {titles} above it were skipped."] if titles else []
    if not has_header:
        notes.append("The table has no header, so its columns are numbered.")
    if subheading is not None:
        shown = ", ".join(_filled(subheading))[:80]
        notes.append(f"The {unit} below the header holds no data and was skipped: {shown}")
    if remarks := [cells[0][:40] for row in footer if (cells := _filled(row))]:
        shown = "; ".join(remarks)
        notes.append(f"The last {len(remarks)} {unit}(s) hold totals or remarks and were skipped: {shown}")
    return tuple(notes)


def _is_total(cells: Row) -> bool:
    """Tell whether a row is a total. With a date beside the word it is an event, whatever its case is called."""
    figures = [cell for cell in cells if not _TOTAL.fullmatch(cell)]
    is_sum = all(is_figure(cell) and not re.search(r"\d[-/.]\d\d?[-/.]\d", cell) for cell in figures)
    return len(figures) == len(cells) - 1 and is_sum and bool(_TOTAL.fullmatch(cells[0]))


def _filled(row: Row) -> list[str]:
    return [cell.strip() for cell in row if cell.strip()]
