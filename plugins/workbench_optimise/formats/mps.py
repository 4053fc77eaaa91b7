"""MPS files, in free or fixed columns."""

import re
from collections.abc import Callable, Iterator
from math import inf

from workbench import File, InputError, LinearProgram, Notes, reader
from workbench.toolkit import listing, note_on, suggestion
from workbench_optimise.formats.draft import Draft

OBJECTIVE, FREE = -1, -2
"""The numbers of the N rows: the one to optimise, and the others."""
GIVEN = None
LOWER_BOUNDS = dict.fromkeys(["LO", "LI", "FX"], GIVEN) | {"FR": -inf, "MI": -inf, "BV": 0}
UPPER_BOUNDS = dict.fromkeys(["UP", "UI", "FX", "SC", "SI"], GIVEN) | {"FR": inf, "PL": inf, "BV": 1}
HAS_NUMBER = {kind: bound is GIVEN for kind, bound in (LOWER_BOUNDS | UPPER_BOUNDS).items()}
QUADRATIC = {"QUADOBJ", "QMATRIX", "QSECTION", "QCMATRIX", "CSECTION"}
NOT_LINEAR = QUADRATIC | {"SOS", "SETS", "INDICATORS", "GENCONS", "PWLOBJ"}

Lines = Iterator[list[str]]


class _LineError(Exception):
    """What is wrong with the line that is being read."""


def _not_linear(section: str) -> _LineError:
    return _LineError(f"the section {section} is not part of a linear or mixed-integer program.")


def _is_mps(head: bytes) -> object:
    text = head.replace(b"\0", b"").replace(b"\r", b"\n")
    return re.search(rb"(?mi)^[ \t]*ROWS\s+([*$].*\s+)*[NLGE][ \t]", text)


@reader(".mps", ".fmps", ".sif", recognises=_is_mps)
def read_mps(file: File, *, encoding: str | None = None) -> LinearProgram:
    """Read fields that blanks separate or, where names have blanks in them, fields in fixed columns.

    Args:
        encoding: The encoding of the text, such as cp1252. Recognised by default.
    """
    content, encoding_notes = file.utf8(encoding)
    lines, faults = content.decode().split("\n"), []
    for split in (str.split, _fixed_fields):
        reading = _Reading(lines, split, Draft(file.name))
        try:
            return reading.draft.finish(encoding_notes + reading.read())
        except _LineError as fault:
            faults.append((reading.line, str(fault)))
    line, cause = max(faults, key=lambda fault: fault[0])
    raise InputError(f"{file.name}, line {line:,}: {cause}")


def _fixed_fields(line: str) -> list[str]:
    between_fields = line[3:4] + line[12:14] + line[22:24] + line[36:39]
    if not line[:1].isspace() or "'MARKER'" in line or between_fields.strip():
        return line.split()
    fields = line[1:3], line[4:12], line[14:22], line[24:36], line[39:47], line[49:61]
    return [field.strip() for field in fields if field.strip()]


def _number(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        if not (fortran := re.fullmatch(r"([-+]?(?:\d+\.?\d*|\.\d+))[dD]([-+]?\d+)", text)):
            raise _LineError(f"expected a number, but found '{text[:40]}'.") from None
        value = float("e".join(fortran.groups()))
    if value != value:
        raise _LineError("NaN is not a number that a program can hold.")
    return value


class _Reading:
    """One pass over a file, section by section."""

    def __init__(self, lines: list[str], split: Callable[[str], list[str]], draft: Draft) -> None:
        self.lines, self.split, self.draft = enumerate(lines, 1), split, draft
        self.line = 0
        self.heading: list[str] = []
        self.objective = ""
        self.rows: dict[str, int] = {}
        self.given: dict[str, dict[int, float]] = {"RHS": {}, "RANGES": {}}
        self.sets: dict[str, dict[str, None]] = {"RHS": {}, "RANGES": {}, "BOUNDS": {}}
        """The names of each section's sets, in their order."""
        self.current_set = ""
        self.sections: dict[str, Callable[[Lines], None]] = {
            "NAME": self._nothing,
            "OBJSENSE": self._sense,
            "OBJSENS": self._sense,
            "OBJNAME": self._objective_name,
            "ROWS": self._rows,
            "USERCUTS": self._rows,
            "LAZYCONS": self._rows,
            "COLUMNS": self._columns,
            "RHS": self._sides,
            "RANGES": self._sides,
            "BOUNDS": self._bounds,
            "ENDATA": self._nothing,
        }

    def read(self) -> Notes:
        """Fill the draft, and return the notes on what was assumed or set aside."""
        self._nothing(self._section())
        while (name := self.heading[0].upper()) != "ENDATA":
            if name in NOT_LINEAR:
                raise _not_linear(name)
            self.current_set = ""
            self.sections[name](self._section())
        for number, line in self.lines:  # A quadratic part may follow, as if it were a second file.
            self.line = number
            if (name := line.partition(" ")[0].strip().upper()) in NOT_LINEAR:
                raise _not_linear(name)
        notes: Notes = ()
        for section, names in self.sets.items():
            if others := list(names)[1:]:
                notes += (f"Only the first set of {section} counts, not {listing(others)}.",)
        return notes + self._finish_rows() + self._finish_bounds()

    def _section(self) -> Lines:
        """Yield the fields of each line up to the next heading."""
        split = self.split
        for number, line in self.lines:
            self.line, fields = number, split(line)
            if "$" in line:
                fields = self._without_comment(fields)
            if not fields:
                continue
            if line[0] != " " or len(fields) < 3 or fields[0] == "*":
                word = fields[0].upper()
                if word[0] == "*":
                    if line.upper().startswith("*SENSE:MAX"):  # PuLP has no other way to say it.
                        self.draft.maximise = True
                    continue
                begins = word in self.sections or word in NOT_LINEAR
                is_sense = word.startswith("OBJSENS") and len(fields) == 2
                if begins and (len(fields) == 1 or word in NOT_LINEAR or is_sense or not self.rows):
                    self.heading = fields
                    return
            yield fields
        raise _LineError("the file ends without ENDATA, so it may be cut off.")

    def _without_comment(self, fields: list[str]) -> list[str]:
        """A field that begins with $ begins a comment, unless it is a name."""
        for place, field in enumerate(fields):
            is_name = place < 2 or field in self.rows or field in self.draft.variables
            if field == "$" or (field[0] == "$" and not is_name):
                return fields[:place]
        return fields

    def _nothing(self, lines: Lines) -> None:
        for fields in lines:
            if fields[0].upper() != "NAME" and fields[0][0] != "*":
                raise _LineError(f"expected a section such as ROWS, but found '{fields[0][:40]}'.")

    def _sense(self, lines: Lines) -> None:
        words = self.heading[1:] + [word for fields in lines for word in fields]
        if len(words) != 1 or words[0].upper()[:3] not in ("MAX", "MIN"):
            raise _LineError("the OBJSENSE before this line must be MAX or MIN.")
        self.draft.maximise = words[0].upper().startswith("MAX")

    def _objective_name(self, lines: Lines) -> None:
        self.objective = " ".join(self.heading[1:] + [word for fields in lines for word in fields])

    def _rows(self, lines: Lines) -> None:
        sides = {"L": (-inf, 0.0), "G": (0.0, inf), "E": (0.0, 0.0)}
        for fields in lines:
            kind, name = fields[0].upper(), fields[-1]
            if len(fields) != 2 or (kind != "N" and kind not in sides):
                raise _LineError("expected a row's type (N, L, G or E) and its name, or COLUMNS.")
            if name in self.rows:
                raise _LineError(f"the row name '{name}' is repeated.")
            if kind == "N":
                self.objective = self.objective or name
                self.rows[name] = OBJECTIVE if name == self.objective else FREE
            else:
                self.rows[name] = len(self.draft.constraints)
                self.draft.constrain(name, {}, *sides[kind])

    def _columns(self, lines: Lines) -> None:
        draft, numbers = self.draft, self.rows
        name, column, integer = "", -1, False
        last_column = dict.fromkeys(numbers, -1)
        for fields in lines:
            if len(fields) not in (3, 5):
                if name and len(fields) in (2, 4) and fields[0] in numbers:
                    fields = [name, *fields]  # In fixed columns, a blank name repeats the one above.
                else:
                    raise _LineError("expected a column's name and one or two pairs of a row and a number.")
            if fields[1] not in numbers and fields[1].strip("'\"").upper() == "MARKER":
                if (marker := fields[2].strip("'\"").upper()) not in ("INTORG", "INTEND"):
                    raise _LineError(f"expected 'INTORG' or 'INTEND', but found {fields[2]}.")
                integer = marker == "INTORG"
                continue
            if fields[0] != name:
                name = fields[0]
                if name in draft.variables:
                    raise _LineError(f"the column name '{name}' is repeated; a column's lines stay together.")
                column = draft.variable(name)
                if integer:
                    draft.integer.add(column)
            for pair in (1, 3) if len(fields) == 5 else (1,):
                row, value = fields[pair], _number(fields[pair + 1])
                if last_column.get(row, column) == column:
                    self._row(row)
                    raise _LineError(f"the coefficient of '{name}' in '{row}' is repeated.")
                last_column[row], number = column, numbers[row]
                if number >= 0:
                    draft.rows.append(number)
                    draft.columns.append(column)
                    draft.coefficients.append(value)
                elif number == OBJECTIVE:
                    draft.costs[column] = value

    def _row(self, name: str) -> int:
        if name not in self.rows:
            raise _LineError(f"there is no row '{name}'. {suggestion(name, self.rows)}")
        return self.rows[name]

    def _sides(self, lines: Lines) -> None:
        section = self.heading[0].upper()
        for fields in lines:
            if not 2 <= len(fields) <= 5:
                raise _LineError("expected one or two pairs of a row and a number, or the next section.")
            counts = self._is_first_set(section, fields.pop(0) if len(fields) % 2 else "")
            given = self.given[section] if counts else {}
            for name, value in zip(fields[::2], fields[1::2], strict=True):
                if (row := self._row(name)) in given and row != FREE:
                    raise _LineError(f"the {section} of '{name}' is repeated.")
                given[row] = _number(value)

    def _bounds(self, lines: Lines) -> None:
        draft = self.draft
        for kind, *fields in lines:
            kind = kind.upper()
            if kind in ("SC", "SI") and len(fields) == 2 and fields[1] in draft.variables:
                fields.append("inf")
            if kind not in HAS_NUMBER or not 1 + HAS_NUMBER[kind] <= len(fields) <= 3:
                kinds_of_bound = "a type of bound such as UP, LO, FX, FR or BV"
                raise _LineError(f"expected {kinds_of_bound}, a column and its bound.")
            ends_in_number = fields[0] in draft.variables and fields[-1] not in draft.variables
            value = _number(fields.pop()) if HAS_NUMBER[kind] or len(fields) == 3 or ends_in_number else 0
            if (column := draft.variables.get(name := fields[-1])) is None:
                raise _LineError(f"there is no column '{name}'. {suggestion(name, draft.variables)}")
            if not self._is_first_set("BOUNDS", fields[0] if len(fields) == 2 else ""):
                continue
            for bounds, kinds in ((draft.lower, LOWER_BOUNDS), (draft.upper, UPPER_BOUNDS)):
                if kind in kinds:
                    bounds[column] = value if (bound := kinds[kind]) is GIVEN else bound
            if kind in ("LI", "UI", "BV", "SI"):
                draft.integer.add(column)
            if kind in ("SC", "SI"):
                draft.semi_continuous.add(column)

    def _is_first_set(self, section: str, name: str) -> bool:
        """Tell whether a line counts: later sets are alternatives to the first. A blank name repeats the one above."""
        self.current_set = name or self.current_set
        self.sets[section][self.current_set] = None
        return self.current_set == next(iter(self.sets[section]))

    def _finish_rows(self) -> Notes:
        draft, sides = self.draft, self.given["RHS"]
        if self.objective and self.rows.get(self.objective) != OBJECTIVE:
            raise _LineError(f"the objective '{self.objective}' is not among the N rows.")
        draft.constant = 0.0 - sides.get(OBJECTIVE, 0)
        for row, side in sides.items():
            for bounds in (draft.at_least, draft.at_most):
                if row >= 0 and bounds[row] == 0:
                    bounds[row] = side
        for row, width in self.given["RANGES"].items():
            if row < 0:
                continue
            if draft.at_least[row] == -inf or (draft.at_least[row] == draft.at_most[row] and width < 0):
                draft.at_least[row] = draft.at_most[row] - abs(width)
            else:
                draft.at_most[row] = draft.at_least[row] + abs(width)
        free = (name for name, row in self.rows.items() if row == FREE)
        return note_on(free, f"The objective is '{self.objective}'. The other N rows bind nothing")

    def _finish_bounds(self) -> Notes:
        """Apply the two conventions that CPLEX's and Gurobi's readers share."""
        draft, name_of = self.draft, list(self.draft.variables).__getitem__
        binary = sorted(draft.integer - draft.lower.keys() - draft.upper.keys())
        draft.upper |= dict.fromkeys(binary, 1)
        notes = note_on(map(name_of, binary), "In MPS, an integer column without bounds is 0 or 1")
        negative = [column for column, high in draft.upper.items() if high < 0 and column not in draft.lower]
        draft.lower |= dict.fromkeys(negative, -inf)
        lifted = "In MPS, a negative upper bound alone lifts the lower bound of 0"
        return notes + note_on(map(name_of, negative), lifted)
