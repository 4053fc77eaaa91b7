"""What LINDO has of its own: names in any case, and the statements after END."""

import re

from workbench import Notes
from workbench_optimise.formats.draft import Draft
from workbench_optimise.formats.expression import NUMBER, Cursor
from workbench_optimise.formats.keywords import LINDO_STATEMENT

_KINDS = {"int": "binary", "inte": "binary", "integer": "binary", "gin": "integer", "free": "free"}


def from_lindo(text: str) -> str:
    """Return a LINDO model without its title and with each name in one spelling, since LINDO ignores case."""
    spellings: dict[str, str] = {}
    text = re.sub(r"(?im)^[ \t]*title[ \t]+[^\n<>=]*$", "", text)
    text = re.sub(r"(?i)(?<=\d)[ \t]+end[ \t]*$", "\nEND\n", text.rstrip()) + "\n"
    return re.sub(r"[^\W\d]\w*", lambda name: spellings.setdefault(name[0].lower(), name[0]), text)


def read_statement(cursor: Cursor, draft: Draft) -> Notes | None:
    """Read INT, GIN, FREE, SUB or SLB and return its notes, or None if none comes next."""
    if not (statement := cursor.sees(LINDO_STATEMENT)):
        return None
    word, name, number = statement[1].lower(), statement[2], statement[3]
    if word in _KINDS and number:
        raise cursor.fault(f"LINDO's {word.upper()} takes one variable. Give each its own line.")
    if word in _KINDS and name.isdecimal() and int(name) <= len(draft.variables):
        columns = list(range(int(name)))  # 'INT 3' speaks of the first three variables.
    elif name in draft.variables:
        columns = [draft.variables[name]]
    else:
        raise cursor.unknown(name, draft.variables)

    if word in _KINDS:
        for column in columns:
            draft.declare(column, _KINDS[word])
    elif number and re.fullmatch(rf"[-+]?{NUMBER}", number):
        bounds = draft.upper if word == "sub" else draft.lower
        bounds[columns[0]] = float(number)
    else:
        raise cursor.expected(f"a variable and a number after {word.upper()}")
    cursor.position = statement.end()
    is_binary = _KINDS.get(word) == "binary"
    return ("After END, INT means 0 or 1, as in LINDO. GIN means any whole number.",) if is_binary else ()
