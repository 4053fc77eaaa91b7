"""Which dialect of algebra a text is in."""

import re
from dataclasses import dataclass

from workbench import InputError
from workbench_optimise.formats.keywords import LINDO_STATEMENT, SENSE, SUBJECT_TO

# A backslash begins a comment to the end of the line. Some go on over lines of prose, from \* to *\.
_BACKSLASH_COMMENT = re.compile(r"\\\*[^\n\\]*\n[^\\<>=]*\*\\[^\n]*|\\[^\n]*")
_TYPED_COMMENT = re.compile(r"/\*.*?\*/|(?://|(?<!\S)#|!(?!=)|```)[^\n]*", re.DOTALL)
_COMMENT = re.compile(f"{_BACKSLASH_COMMENT.pattern}|{_TYPED_COMMENT.pattern}", re.DOTALL)


@dataclass(frozen=True)
class Dialect:
    """One way to read a text."""

    typed: bool = True
    """Whether it has a person's arithmetic and declarations. If not, nearly any character may be part of a name."""
    has_sections: bool = False
    """Whether it is laid out under headings: expressions flow over lines, and only `Bounds` change bounds."""
    by_person: bool = True
    """Whether nothing shows that a solver wrote it, so that it may have slips."""
    is_lindo: bool = False
    is_lp_solve: bool = False


def dialects(source: str, text: str) -> list[Dialect]:
    """Return the ways to read a text, the likeliest first."""
    bare = without_comments(text, typed=False) + "\n"

    def has_line(pattern: str) -> bool:
        return re.search(rf"(?im)^[ \t]*{pattern}", bare) is not None

    alone = r"[ \t]*:?[ \t]*(?:(?:[!#]|//|/\*).*)?$"
    end = re.search(rf"(?im)^[ \t]*end\.?{alone}", bare)
    is_commented = text.lstrip().startswith("\\")
    is_labelled = re.match(rf"(?i)\s*{SENSE}\s+[^\s:]+[ \t]*:", bare) is not None
    is_laid_out = re.match(rf"(?i)\s*{SENSE}[ \t]*\n", bare) is not None
    has_constraints = has_line(SUBJECT_TO + alone)
    has_bounds = has_line(f"bounds?{alone}")

    after_end = without_comments(bare[end.end() :], typed=True) if end else ""
    if source.lower().endswith(".ltx") or re.match(rf"(?i)\s*{LINDO_STATEMENT}", after_end):
        return [Dialect(has_sections=end is not None and has_line(SUBJECT_TO), is_lindo=True)]
    if is_commented and has_constraints and not end:
        raise InputError(f"{source} ends without 'End', so it may be cut off.")
    if end and not has_constraints:  # The first constraint may stand on the line of 'Subject To'.
        has_constraints = (is_commented or is_labelled or has_bounds) and has_line(SUBJECT_TO)
    if has_constraints and (end or has_bounds):
        # What is arithmetic to a person may be part of a solver's name.
        by_solver = is_commented or (is_labelled and is_laid_out)
        order = (False, True) if by_solver else (True, False)
        return [Dialect(typed, has_sections=True, by_person=not by_solver) for typed in order]

    statements = without_comments(text, typed=True).strip()
    if re.match(rf"(?i){SENSE}[ \t]*:[^<>=;]*;", statements) and statements.endswith(";"):
        return [Dialect(is_lp_solve=True), Dialect()]
    return [Dialect()]


def without_comments(text: str, *, typed: bool) -> str:
    """Return the text without its comments, on the same lines."""
    comment = _COMMENT if typed else _BACKSLASH_COMMENT
    return comment.sub(lambda match: " " + "\n" * match[0].count("\n"), text)


def from_lp_solve(text: str) -> str:
    """Return an lp_solve model with each statement on the line where it begins."""

    def joined(statement: re.Match[str]) -> str:
        words = re.sub(r"(?i)^sec(?=\s+[^\W\d])", "semi", statement[0])
        if re.match(r"(?i)sos[12]?[ \t]*\n", words):
            return words
        return words.replace("\n", " ") + "\n" * words.count("\n")

    return re.sub(r"[^\s;][^;]*;", joined, text)
