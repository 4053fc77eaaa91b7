"""Programs written as algebra: the LP formats of CPLEX, lp_solve and LINDO, and what people type from a textbook.

One grammar reads them all. An LP file has the lines `Subject To` and `End`; its expressions flow over lines, and
only its `Bounds` change a variable's bounds. A textbook has one constraint a line, with the signs among them.
"""

import re
from math import inf

from workbench import File, InputError, LinearProgram, Notes, reader
from workbench.toolkit import note_on
from workbench_optimise.formats import slips
from workbench_optimise.formats.dialect import Dialect, dialects, from_lp_solve, without_comments
from workbench_optimise.formats.draft import Draft
from workbench_optimise.formats.expression import COMPARISON, TYPED_NAME, WRITTEN_NAME, Cursor, Limits, Sum
from workbench_optimise.formats.keywords import ENDING, HEADING, KIND, KINDS, LAST_KIND, SENSE, SUBJECT_TO
from workbench_optimise.formats.lindo import from_lindo, read_statement
from workbench_optimise.formats.spelling import respell, with_plain_spaces

REMARK = r"[ \t]+\(([^\W\d][\w ]*|\d+)\)"
TYPED_LABEL = r"([^-+<>=:;,\s][^<>=:;\n]*?)[ \t]*:\s*|\((\w+)\)[ \t]+|(\w+)\)[ \t]*"
WRITTEN_LABEL = r"([^\s:]+)[ \t]*:\s*"
TYPED_NAMES = rf"{TYPED_NAME}(?:[ \t,]+(?!{re.sub('P<[a-z]+>', ':', LAST_KIND)}){TYPED_NAME})*+"


def _is_algebra(head: bytes) -> bool:
    """Look for an objective below nothing but comments and titles. The rows of a table may begin with 'Max' too."""
    text = re.sub(rb"[\x80-\xff]+", b" ", head.replace(b"\0", b"")).decode("ascii")
    lines = without_comments(text, typed=True).splitlines()
    for line in lines:
        if re.match(r"(?i)\s*title\s", line):
            continue
        if re.search(r"\w[,;\t|] ?\w", line) and not re.search("[-+<>=]", line):
            return False
        if re.match(rf"(?i)\s*(objective:? *)?{SENSE}([\s:.]|$)", line):
            return True
        if re.match(r"\s*(<|OBJSENS|ROWS)", line) or re.search(r"\S[,;\t|]\S", line):
            return False
    return False


@reader(".lp", ".lpt", ".ltx", ".txt", recognises=_is_algebra)
def read_algebra(file: File, *, encoding: str | None = None) -> LinearProgram:
    """Read an LP file or a typed program.

    Args:
        encoding: The encoding of the text, such as cp1252. Recognised by default.
    """
    content, encoding_notes = file.utf8(encoding)
    text, faults = with_plain_spaces(content.decode()), []
    for dialect in dialects(file.name, text):
        draft = Draft(file.name)
        try:
            cursor, notes = _cursor(file.name, text, dialect)
            notes += _Reading(draft, cursor, dialect).read()
        except InputError as fault:
            faults.append(fault)
        else:
            return draft.finish(encoding_notes + notes + slips.check_for_slips(cursor, draft, dialect))
    raise faults[0]


def _cursor(source: str, text: str, dialect: Dialect) -> tuple[Cursor, Notes]:
    """Return a cursor at the start of the text, which is respelled as the grammar has it, and the notes on that."""
    gap = rf"[ \t]*\n\s*(?!{HEADING}|{SUBJECT_TO}|[^\s:]+[ \t]*:)" if dialect.has_sections else ""
    if not dialect.typed:
        stop = r"(?i)[ \t]+(?:[^\s:]+:|(?:subject\s+to|such\s+that)\s)"
        return Cursor(source, without_comments(text, typed=False) + "\n", WRITTEN_NAME, stop, gap), ()
    text, notes = respell(source, text)
    if dialect.is_lindo:
        text = from_lindo(text)
    elif dialect.is_lp_solve:
        text = from_lp_solve(text)
    stop = rf"(?i)[ \t]*(?:{SUBJECT_TO}|(?:and|for|where|with)\s|{LAST_KIND})|{REMARK}{ENDING}|[ \t]+\w+:"
    return Cursor(source, text + "\n", TYPED_NAME, stop, gap), notes


class _Reading:
    """One pass over the text."""

    def __init__(self, draft: Draft, cursor: Cursor, dialect: Dialect) -> None:
        self.draft, self.cursor, self.dialect = draft, cursor, dialect
        self.typed, self.has_sections = dialect.typed, dialect.has_sections
        self.labels: set[str] = set()
        self.remarks: list[re.Match[str]] = []
        # 'x >= 5' is a constraint, but the limits of a semi-continuous variable must be its bounds.
        self.has_semi = not self.has_sections and re.search(rf"(?i)\b(?:{KINDS['semi']})\b", cursor.text)

    def read(self) -> Notes:
        """Fill the draft, and return the notes on what was assumed."""
        cursor, draft, section = self.cursor, self.draft, "constraints"
        slips.refuse_dangling_signs(cursor, self.dialect)
        notes = self._title()
        self._objective()
        between = r"(?:[\s;,]|\.(?!\d)|(?:and|where|with)\s)*" if self.typed else r"\s*"
        while cursor.take(between) and cursor.position < len(cursor.text):
            if self.has_sections and self._plain_lines(section):
                continue
            is_lindos_end = section == "end" and self.dialect.is_lindo
            if is_lindos_end and (statement_notes := read_statement(cursor, draft)) is not None:
                notes += statement_notes
                continue
            if heading := self._heading(section):
                section = heading
            elif section in KINDS:
                self._declare(self._names(), section)
            elif self._declaration(section):
                continue
            elif section == "end":  # LINDO has declarations after its END, but nobody has constraints.
                raise cursor.expected("nothing after 'End'")
            else:
                self._comparison(section)
        slips.refuse_variables_as_labels(cursor, draft, self.remarks)
        if self.typed:
            unsigned = (name for name, column in draft.variables.items() if column not in draft.lower)
            notes += note_on(unsigned, "Taken as 0 or more, since no other lower bound is given")
        else:
            slips.refuse_arithmetic(cursor, draft)
        return tuple(dict.fromkeys(notes))

    def _title(self) -> Notes:
        """Move past the lines above the objective, and return a note on them."""
        start = rf"[ \t]*(?:objective:?[ \t]*)?(?={SENSE})"
        title = self.cursor.take(rf"(?:(?!{start})[^<>=\n]*\n)*+{start}")
        words = title[0].rpartition("\n")[0].strip() if title else ""
        return (f"The text above the objective is taken as a title: {words[:80]}",) if words else ()

    def _objective(self) -> None:
        cursor = self.cursor
        if not (sense := cursor.take(rf"{SENSE}\.?[ \t]*:?\s*")):
            cursor.take(r"\s*")
            raise cursor.expected("'max' or 'min'")
        self.draft.maximise = sense[1].lower() == "max"
        typed_label = r"[^\W\d][\w ]*(?:\([\w, ]*\))?[ \t]*[=:]\s*|\d+\)"
        if not cursor.sees(HEADING):
            cursor.take(typed_label if self.typed else WRITTEN_LABEL)
        if cursor.sees(rf"{HEADING}|;"):
            return
        objective = cursor.sum(r"\s*(?=[-+])" if self.has_sections else r"\s*(?=[-+][^<>=\n]*\n)")
        self.draft.costs, self.draft.constant = self._columns(objective), objective.constant
        if remark := cursor.take(REMARK):
            self.remarks.append(remark)
        if not cursor.sees(rf"{ENDING}|[ \t]*{SUBJECT_TO}"):
            raise cursor.expected("the next term or the end of the objective")

    def _plain_lines(self, section: str) -> bool:
        """Nearly all of a large file is plain constraints and bounds, and a match or two takes each of those."""
        cursor, draft, began = self.cursor, self.draft, self.cursor.position
        while section == "constraints" and (plain := cursor.take_plain_constraint()):
            name, expression, interval = plain
            draft.constrain(name, self._columns(expression), *interval.closed())
        while section == "bounds" and (bound := cursor.take_plain_bound()):
            self._bound(draft.variable(bound[0]), bound[1], section)
        return cursor.position > began

    def _heading(self, section: str) -> str | None:
        cursor = self.cursor
        if not (heading := cursor.sees(HEADING)):
            return self._inline_heading(section)
        if section in KINDS and heading[0] in self.draft.variables and cursor.text[heading.end() :].strip():
            return None
        if heading.lastgroup == "foreign":
            name = heading[0].strip()
            raise cursor.fault(f"the section '{name}' is not part of a linear or mixed-integer program.")
        cursor.position = heading.end()
        return heading.lastgroup

    def _inline_heading(self, section: str) -> str | None:
        """Move past a heading that shares its line with the first entry, and return its section."""
        cursor = self.cursor
        if (word := cursor.sees(r"\w+")) and word[0] in self.draft.variables:
            return None
        if (self.typed or not self.draft.constraints) and cursor.take(rf"{SUBJECT_TO}[ \t]*:?"):
            return "constraints"
        if self.has_sections and cursor.take(r"bounds?[ \t]+(?=[\w.]|[-+](?:[\d.]|inf))"):
            return "bounds"
        is_list = not self.typed or section in KINDS
        if is_list and (kind := cursor.take(rf"{KIND}[ \t]+(?=[^-+<>=:\n]+\n)")):
            return kind.lastgroup
        return None

    def _declaration(self, section: str) -> bool:
        """Read 'x free', 'int x, y', 'x, y >= 0' and their like, if one comes next."""
        cursor, draft = self.cursor, self.draft
        if not self.typed:
            if free := section == "bounds" and cursor.take(rf"({WRITTEN_NAME})[ \t]+free(?!\S)"):
                self._declare([free[1]], "free")
            return bool(free)
        if cursor.take(r"all\s+(?:variables\s+)?(?:are\s+)?(?:>=?\s*0(?!\.?\d)|non-?negative)"):
            draft.lower = dict.fromkeys(draft.variables.values(), 0.0) | draft.lower
            self._kinds(list(draft.variables))
        elif cursor.take(rf"all(?:\s+variables)?(?=\s+{LAST_KIND})"):
            self._kinds(list(draft.variables))
        elif kind := cursor.take(rf"{KIND}[ \t:]+(?={TYPED_NAMES}{ENDING})"):
            self._declare(self._names(), str(kind.lastgroup))
        elif cursor.sees(rf"{TYPED_NAMES}[ \t:,]+{LAST_KIND}"):
            self._kinds(self._names())
        elif listed := cursor.sees(rf"(?:[-+\d. ]+[<>=]+ *)?(?={TYPED_NAME}[ \t]*,)({TYPED_NAMES})"):
            names = re.findall(TYPED_NAME, listed[1])
            expression, interval = cursor.comparison(stand_in=listed.span(1))
            if list(expression.terms.values()) != [1]:
                raise cursor.fault("a list of variables can only be compared with a number.")
            for name in names:
                self._bound(self._known(name), interval, section)
            self._kinds(names)
        else:
            return False
        return True

    def _names(self) -> list[str]:
        if not (names := self.cursor.take(TYPED_NAMES if self.typed else WRITTEN_NAME)):
            raise self.cursor.expected("the name of a variable")
        return re.findall(TYPED_NAME, names[0]) if self.typed else [names[0]]

    def _kinds(self, names: list[str]) -> None:
        while self.typed and (kind := self.cursor.take(rf"[ \t:,]*{LAST_KIND}")):
            self._declare(names, str(kind.lastgroup))

    def _declare(self, names: list[str], kind: str) -> None:
        for name in names:
            self.draft.declare(self._known(name), kind)

    def _known(self, name: str) -> int:
        """A solver may declare a variable that it never uses; a person has mistyped one."""
        if name not in self.draft.variables:
            slips.refuse_misspelt_heading(self.cursor, name)
            if self.typed:
                raise self.cursor.unknown(name, self.draft.variables)
        return self.draft.variable(name)

    def _comparison(self, section: str) -> None:
        cursor, draft = self.cursor, self.draft
        label = cursor.take(TYPED_LABEL if self.typed else WRITTEN_LABEL)
        if not label and not self.has_sections:
            label = cursor.take(r"(\d+)\.[ \t]+(?![<>=])")  # A numbered list.
        name, start = label[label.lastindex or 0] if label else "", cursor.position
        if self.dialect.is_lp_solve and name and cursor.sees(COMPARISON):
            self._other_side(name)
            return
        wraps = r"\s*(?=[-+<>=])" if self.has_sections else r"\s*(?=[+<>=])"
        expression, interval = cursor.comparison(wraps=wraps, may_be_empty=self.has_sections and bool(name))
        written = cursor.text[start : cursor.position]
        if self.typed and (remark := cursor.take(REMARK)):
            self.remarks.append(remark)
            name = name or remark[1]
        if name and name in self.labels and not self.has_sections:
            raise cursor.fault(f"the constraint name '{name}' is repeated.", start)
        self.labels.add(name)

        terms = expression.terms
        variable = next(iter(terms)) if len(terms) == 1 and all(terms.values()) else ""
        if section == "bounds" and not variable:
            raise cursor.fault("a bound is on one variable. Put this among the constraints.", start)
        bound = interval.over(terms.get(variable, 1))
        if not (variable and self._take_as_bound(variable, bound, section, name, written)):
            draft.constrain(name, self._columns(expression), *interval.closed())
        if variable:
            self._kinds([variable])
        if not cursor.sees(rf"{ENDING}|[ \t]+(?:and\s|[^\s:]+:)"):
            raise cursor.expected("the end of the constraint")

    def _other_side(self, name: str) -> None:
        """Read lp_solve's 'NAME: >= 2', which gives a constraint above a limit."""
        draft = self.draft
        if name not in draft.constraints:
            raise self.cursor.fault(f"no constraint above has the name '{name}'. Give it that name.")
        row = draft.constraints.index(name)
        expression, interval = self.cursor.comparison(may_be_empty=True)
        if expression.terms:
            raise self.cursor.fault(f"the constraint name '{name}' is repeated.")
        if interval.low is not None:
            draft.at_least[row] = interval.low
        if interval.high is not None:
            draft.at_most[row] = interval.high

    def _take_as_bound(self, variable: str, interval: Limits, section: str, label: str, text: str) -> bool:
        """Take the comparison `text` of one variable as its bound and return True, unless it is a constraint."""
        draft, (low, high) = self.draft, interval.closed()
        is_negative_floor, may_lift = -inf < low < 0, self._may_lift_default(variable, low, label, text)
        is_constraint = (
            self.has_sections or (label and self.dialect.is_lp_solve) or (is_negative_floor and not may_lift)
        )
        is_semi_bound = self.has_semi and not label and low != high
        if section == "bounds" or (is_semi_bound and not is_constraint):
            self._bound(draft.variable(variable), interval, "bounds")
            return True
        if is_constraint or (high if interval.low is None else low) > 0:
            return False
        if variable not in draft.variables and (low, high) == (0, inf):
            self._declare_family(variable)
            return True
        if may_lift and not label and low != high:
            self._bound(draft.variable(variable), interval, section)
            return True
        if may_lift and low < 0:  # It stays a constraint, but the default of 0 or more must not overrule it.
            draft.lower.setdefault(draft.variable(variable), -inf)
        return False

    def _may_lift_default(self, variable: str, low: float, label: str, text: str) -> bool:
        """'floor: x >= -5' means to let x go below 0, and 'closed: x <= 0' or '5 + x >= 0' do not."""
        sides = {side.strip().removeprefix("+") for side in re.split("[<>=]", text)}
        is_floor = -inf < low < 0 and not sides.isdisjoint({variable, f"-{variable}"})
        return is_floor or (not label and (variable in sides or self.dialect.is_lp_solve))

    def _declare_family(self, variable: str) -> None:
        """Read the rest of 'xj >= 0 for all j', which speaks of many variables."""
        self.cursor.take(r"[ \t,(]*(?:for\s|∀|[ijk]\s*=)(?:(?!and|int|bin)[^\n;])*")
        indexed = re.fullmatch(r"(.+?)_?[\[({]?[ijknt][ijknt, ]*[\])}]?", variable)
        family = [name for name in self.draft.variables if indexed and name.startswith(indexed[1])]
        self._kinds(family or [variable])

    def _bound(self, column: int, interval: Limits, section: str) -> None:
        """Under `Bounds` a bound replaces the one before. Elsewhere all hold, and 'x <= 0' lifts the default."""
        draft, (low, high) = self.draft, interval.closed()
        if section != "bounds":
            low, high = max(low, draft.lower.get(column, -inf)), min(high, draft.upper.get(column, inf))
        lifts = section != "bounds" and (high < 0 or (high == 0 and not self.dialect.is_lp_solve))
        if interval.low is not None or lifts:
            draft.lower[column] = low
        if interval.high is not None:
            draft.upper[column] = high

    def _columns(self, expression: Sum) -> dict[int, float]:
        known = self.draft.variables
        return {known.setdefault(name, len(known)): factor for name, factor in expression.terms.items()}
