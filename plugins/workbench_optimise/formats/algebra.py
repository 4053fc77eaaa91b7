"""Programs written as algebra: the CPLEX LP format, and what people type from a textbook.

One grammar reads both. An LP file has the lines `Subject To` and `End`; its expressions flow over lines, and
only its `Bounds` change a variable's bounds. A textbook has one constraint a line, with the signs among them.
"""

import re
from math import inf

from workbench import File, InputError, LinearProgram, listing, reader, suggestion
from workbench_optimise.formats.draft import Draft
from workbench_optimise.formats.expression import TYPED_NAME, WRITTEN_NAME, Cursor, Interval, Sum
from workbench_optimise.formats.spelling import refuse_arithmetic, refuse_slips, respell

SENSE = r"(max|min)(?:imi[sz]e|imum)?\b"
SUBJECT_TO = r"(?:subject\s+to|such\s+that|s\. ?t\.?|st\.?|s/t)(?!\w)"
KINDS = {
    "integer": r"int|integers?|integral|gen|generals?|gin|in\s+[ZℤNℕ]\+?",
    "binary": r"bin|binary|binaries|in\s*\{\s*0\s*,\s*1\s*\}",
    "free": r"free|urs|unrestricted(?:\s+in\s+sign)?|in\s+[Rℝ]",
    "semi": r"semi-continuous|semis?",
}
KIND = "(?:" + "|".join(f"(?P<{kind}>{words})" for kind, words in KINDS.items()) + ")"
ENDING = r"(?=[ \t]*[\n;,.])"
LAST_KIND = rf"(?:(?:and|is|are)\s+)?{KIND}{ENDING}"
HEADING = (
    rf"(?:(?P<constraints>{SUBJECT_TO}|(?:lazy\s+)?constraints)|(?P<bounds>bounds?)|(?P<end>end)"
    rf"|(?P<foreign>sos[12]?|general\s+constraints|user\s+cuts|pwlobj)|{KIND})[ \t]*:?[ \t]*(?=\n)"
)
REMARK = r"[ \t]+\(([^\W\d][\w ]*|\d+)\)"
TYPED_LABEL = r"([^-+<>=:;,\s][^<>=:;\n]*?)[ \t]*:\s*|\(?(\w+)\)[ \t]+"
WRITTEN_LABEL = r"([^\s:]+)[ \t]*:\s*"
TYPED_NAMES = rf"{TYPED_NAME}(?:[ \t,]+(?!{re.sub('P<[a-z]+>', ':', LAST_KIND)}){TYPED_NAME})*+"


def _is_algebra(head: bytes) -> bool:
    """Look for an objective below nothing but comments and titles. The rows of a table may begin with 'Max' too."""
    lines = re.sub(
        r"(?s:/\*.*?\*/)|(\\|#|//).*", "", head.replace(b"\0", b"").decode("ascii", "ignore")
    ).splitlines()
    for line in lines:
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
    text, notes = file.text(encoding)
    begins, ends = (bool(re.search(rf"(?im)^[ \t]*{line}[ \t]*$", text)) for line in (SUBJECT_TO, "end"))
    by_solver = text.lstrip().startswith("\\") and begins
    if by_solver and not ends and not re.search(r"(?im)^end\b", text):
        raise InputError(f"{file.name} ends without 'End', so it may be cut off.")
    # In an LP file, what is arithmetic to a person may be part of a solver's name. The likelier author goes first.
    faults = []
    for typed in (False, True) if by_solver else (True, False) if begins and ends else (True,):
        draft = Draft(file.name, [*notes])
        try:
            _Reading(draft, text, typed=typed, is_file=by_solver or (begins and ends)).read()
        except InputError as fault:
            faults.append(fault)
        else:
            return draft.finish()
    raise faults[0]


class _Reading:
    """One pass over the text."""

    def __init__(self, draft: Draft, text: str, *, typed: bool, is_file: bool) -> None:
        self.draft, self.typed, self.is_file = draft, typed, is_file
        self.labels: set[str] = set()
        if typed:
            stop = rf"(?i)[ \t]*(?:{SUBJECT_TO}|(?:and|for|where|with)\s|{LAST_KIND})|{REMARK}{ENDING}|[ \t]+\w+:"
            self.cursor = Cursor(
                draft.source, respell(draft.source, text, draft.notes) + "\n", TYPED_NAME, stop
            )
        else:
            text = re.sub(r"\\\*(?s:.*?)\*\\|\\.*", lambda comment: "\n" * comment[0].count("\n"), text)
            self.cursor = Cursor(draft.source, text + "\n", WRITTEN_NAME, r"[ \t]+[^\s:]+:")

    def read(self) -> None:
        cursor, draft, section = self.cursor, self.draft, "constraints"
        self._objective()
        between = r"(?:[\s;,]|\.(?!\d)|(?:and|where|with)\s)*" if self.typed else r"\s*"
        while cursor.take(between) and cursor.position < len(cursor.text):
            if self.is_file and self._plain_lines(section):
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
        if not self.typed:
            refuse_arithmetic(cursor, draft)
        elif unsigned := listing(name for name, at in draft.variables.items() if at not in draft.lower):
            draft.notes.append(f"Taken as 0 or more, since no other lower bound is given: {unsigned}.")
        if not self.is_file:
            refuse_slips(cursor, draft)

    def _objective(self) -> None:
        cursor, start = self.cursor, rf"[ \t]*(?:objective:?[ \t]*)?(?={SENSE})"
        title = cursor.take(rf"(?:(?!{start})[^<>=\n]*\n)*+{start}")
        if not title or not (sense := cursor.take(rf"{SENSE}\.?[ \t]*:?\s*")):
            cursor.take(r"\s*")
            raise cursor.expected("'max' or 'min'")
        if words := title[0].rpartition("\n")[0].strip():
            self.draft.notes.append(f"The text above the objective is taken as a title: {words[:80]}")
        self.draft.maximise = sense[1].lower() == "max"
        typed_label = r"[^\W\d][\w ]*(?:\([\w, ]*\))?[ \t]*[=:]\s*|\d+\)"
        if not cursor.sees(HEADING):
            cursor.take(typed_label if self.typed else WRITTEN_LABEL)
        if cursor.sees(rf"{HEADING}|;"):
            return
        objective = cursor.sum(r"\s*(?=[-+])" if self.is_file else r"\s*(?=[-+][^<>=\n]*\n)")
        self.draft.costs, self.draft.constant = self._columns(objective), objective.constant
        cursor.take(REMARK)
        if not cursor.sees(rf"{ENDING}|[ \t]*{SUBJECT_TO}"):
            raise cursor.expected("the next term or the end of the objective")

    def _plain_lines(self, section: str) -> bool:
        """Nearly all of a large file is plain constraints and bounds, and a match or two takes each of those."""
        cursor, draft, began = self.cursor, self.draft, self.cursor.position
        while (
            section == "constraints" and (plain := cursor.plain_constraint()) and plain[0] not in self.labels
        ):
            name, expression, interval, cursor.position = plain
            self.labels.add(name)
            draft.constrain(name, self._columns(expression), *interval.closed())
        while section == "bounds" and (bound := cursor.take_plain_bound()):
            self._bound(draft.variable(bound[0]), bound[1], section)
        return cursor.position > began

    def _heading(self, section: str) -> str | None:
        cursor = self.cursor
        if not (heading := cursor.sees(HEADING)):
            is_variable = (word := cursor.sees(r"\w+")) and word[0] in self.draft.variables
            inline = self.typed and not (word and len(word[0]) == 2 and is_variable)
            return "constraints" if inline and cursor.take(rf"{SUBJECT_TO}[ \t]*:?") else None
        if section in KINDS and heading[0] in self.draft.variables and cursor.text[heading.end() :].strip():
            return None
        if heading.lastgroup == "foreign":
            raise cursor.fault(
                f"the section '{heading[0].strip()}' is not part of a linear or mixed-integer program."
            )
        cursor.position = heading.end()
        return heading.lastgroup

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
        if not (found := self.cursor.take(TYPED_NAMES if self.typed else WRITTEN_NAME)):
            raise self.cursor.expected("the name of a variable")
        return re.findall(TYPED_NAME, found[0]) if self.typed else [found[0]]

    def _kinds(self, names: list[str]) -> None:
        while self.typed and (kind := self.cursor.take(rf"[ \t:,]*{LAST_KIND}")):
            self._declare(names, str(kind.lastgroup))

    def _declare(self, names: list[str], kind: str) -> None:
        draft = self.draft
        for column in map(self._known, names):
            if kind == "free":
                draft.lower[column] = -inf
            else:
                (draft.semi_continuous if kind == "semi" else draft.integer).add(column)
            if kind == "binary":
                draft.lower[column] = max(draft.lower.get(column, 0), 0)
                draft.upper[column] = min(draft.upper.get(column, 1), 1)

    def _known(self, name: str) -> int:
        """A solver may declare a variable that it never uses; a person has mistyped one."""
        if self.typed and name not in self.draft.variables:
            raise self.cursor.fault(f"no line above uses '{name}'. {suggestion(name, self.draft.variables)}")
        return self.draft.variable(name)

    def _comparison(self, section: str) -> None:
        cursor, draft = self.cursor, self.draft
        label = cursor.take(TYPED_LABEL if self.typed else WRITTEN_LABEL)
        label = label or (
            None if self.is_file else cursor.take(r"(\d+)\.[ \t]+(?![<>=])")
        )  # A numbered list.
        name, start = label[label.lastindex or 0] if label else "", cursor.position
        wraps = r"\s*(?=[-+<>=])" if self.is_file else r"\s*(?=[+<>=])"
        expression, interval = cursor.comparison(wraps=wraps, may_be_empty=self.is_file and bool(name))
        if self.typed and (remark := cursor.take(REMARK)):
            name = name or remark[1]
        if name and name in self.labels:
            raise cursor.fault(f"the constraint name '{name}' is repeated.", start)
        self.labels.add(name)

        alone = [
            (each, factor)
            for each, factor in expression.terms.items()
            if len(expression.terms) == 1 and factor
        ]
        if section == "bounds" and not alone:
            raise cursor.fault("a bound is on one variable. Put this among the constraints.", start)
        if not (alone and self._is_bound(alone[0][0], interval.over(alone[0][1]), section, named=bool(name))):
            draft.constrain(name, self._columns(expression), *interval.closed())
        if alone:
            self._kinds([alone[0][0]])
        if not cursor.sees(rf"{ENDING}|[ \t]+(?:and\s|[^\s:]+:)"):
            raise cursor.expected("the end of the constraint")

    def _is_bound(self, variable: str, interval: Interval, section: str, *, named: bool) -> bool:
        """Take a comparison of one variable as its bound, if it is one rather than a constraint."""
        draft, (low, high) = self.draft, interval.closed()
        if section == "bounds":
            self._bound(draft.variable(variable), interval, section)
            return True
        if self.is_file or (high if interval.low is None else low) > 0:
            return False
        if variable not in draft.variables and (low, high) == (0, inf):  # 'xj >= 0 for all j' speaks of many.
            self.cursor.take(r"[ \t,(]*(?:for\s|∀|[ijk]\s*=)(?:(?!and|int|bin)[^\n;])*")
            self._kinds([each for each in draft.variables if each[0] == variable[0]] or [variable])
            return True
        if named or low == high:  # It stays a constraint, but the default of 0 or more must not overrule it.
            if low < 0:
                draft.lower.setdefault(draft.variable(variable), -inf)
            return False
        self._bound(draft.variable(variable), interval, section)
        return True

    def _bound(self, column: int, interval: Interval, section: str) -> None:
        """Under `Bounds` a bound replaces the one before. Elsewhere all hold, and 'x <= 0' lifts the default."""
        draft, (low, high) = self.draft, interval.closed()
        if section != "bounds":
            low, high = max(low, draft.lower.get(column, -inf)), min(high, draft.upper.get(column, inf))
        if interval.low is not None or (section != "bounds" and high <= 0):
            draft.lower[column] = low
        if interval.high is not None:
            draft.upper[column] = high

    def _columns(self, expression: Sum) -> dict[int, float]:
        known = self.draft.variables
        return {known.setdefault(name, len(known)): factor for name, factor in expression.terms.items()}
