"""What people type, respelled as the LP format has it, and the slips that would make another program of it."""

import re
from collections import Counter

from workbench import InputError
from workbench_optimise.formats.draft import Draft
from workbench_optimise.formats.expression import Cursor

_SYMBOLS = {
    "<=": "≤≦⩽",
    ">=": "≥≧⩾",
    "-": "−–—‐‑",
    "*": "×·⋅∗∙",
    " ": "\u00a0\u2002\u2003\u2009\u202f\u3000\f",
    "": "\u200b\x1a",
    " in ": "∈",
    "^2": "²",
    "^3": "³",
    "(1/2)": "½",
    "(1/4)": "¼",
    "(3/4)": "¾",
    "(1/3)": "⅓",
    "(2/3)": "⅔",
}
_PLAIN = (
    {ord(symbol): plain for plain, symbols in _SYMBOLS.items() for symbol in symbols}
    | {ord(low): str(digit) for digit, low in enumerate("₀₁₂₃₄₅₆₇₈₉")}
    | {wide: chr(wide - 0xFEE0) for wide in range(0xFF01, 0xFF5F)}
)
_COMMENT = re.compile(r"/\*.*?\*/|(?:\\|//|(?<!\S)#|```)[^\n]*", re.DOTALL)
_RUN = re.compile(r"\b([^\W\d]+)(\d{1,3}) *, *(?:\.{2,3}|…) *, *\1(\d{1,3})\b")
_NUMBER_WITH_COMMA = re.compile(r"[\[({][\w, ]*[\])}]|(?<![\w.])(\d[\d.]*(?:,\d+)+(?:\.\d+)?)")


def respell(source: str, text: str, notes: list[str]) -> str:
    """Return the text with plain symbols and numbers and without comments, on the same lines."""
    text = _COMMENT.sub(lambda comment: " " + "\n" * comment[0].count("\n"), text.translate(_PLAIN))
    text = _RUN.sub(
        lambda run: ", ".join(f"{run[1]}{at}" for at in range(int(run[2]), int(run[3]) + 1)), text
    )
    numbers = [found for found in _NUMBER_WITH_COMMA.finditer(text) if found[1]] if "," in text else []
    if not numbers:
        return text
    decimal = _commas_are_decimal(source, text, numbers)
    notes.append(
        f"The comma in {numbers[0][1]} was read as {'the decimal mark' if decimal else 'marking thousands'}."
    )
    marks = str.maketrans({",": ".", ".": ""} if decimal else {",": ""})
    return _NUMBER_WITH_COMMA.sub(lambda found: found[1].translate(marks) if found[1] else found[0], text)


def _commas_are_decimal(source: str, text: str, numbers: list[re.Match[str]]) -> bool:
    """Decide for all numbers at once. 1,500 alone could be either; nobody means 27,000 as a fraction."""
    points = re.search(r"(?<![\w.])\d*\.\d+(?![\d.]*,\d)", text)
    grouped = all(re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?", each[1]) for each in numbers)
    if grouped and (points or any(re.search(r",000|,.*,", each[1]) for each in numbers)):
        return False
    if not (grouped or points) and all(
        re.fullmatch(r"(\d+|\d{1,3}(\.\d{3})+),\d+", each[1]) for each in numbers
    ):
        return True
    line = text.count("\n", 0, numbers[0].start()) + 1
    raise InputError(
        f"{source}, line {line:,}: the comma in {numbers[0][1]} could mark decimals or thousands. "
        "Write numbers as 1500 or 1.5."
    )


def refuse_arithmetic(cursor: Cursor, draft: Draft) -> None:
    """Refuse names such as x/2 and (x beside a variable x, which the LP format allows but no solver writes."""
    names = draft.variables
    for name in names:
        core, _, divisor = name.lstrip("(").rstrip("),;").partition("/")
        if name[0] == "/" or (
            core != name and core in names and (divisor in names or not divisor.strip("0123456789."))
        ):
            raise _fault(cursor, name, f"'{name}' looks like arithmetic, not like a name.")


def _fault(cursor: Cursor, name: str, cause: str) -> InputError:
    found = re.search(rf"(?<![^\W\d]){re.escape(name)}(?!\w)", cursor.text)
    return cursor.fault(cause, found.start() if found else 0)


def refuse_slips(cursor: Cursor, draft: Draft) -> None:
    """Refuse what is more likely a slip of the pen or a habit of prose than what it would be read as."""
    names, spellings = draft.variables, dict[str, str]()
    for name in names:
        if (other := spellings.setdefault(re.sub(r"(?<!\d)_(?=\d)", "", name.lower()), name)) != name:
            raise _fault(cursor, name, f"'{name}' looks like '{other}'. Spell them alike, or further apart.")
        for cut in range(1, min(len(name), 8)):
            if name[:cut] in names and name[cut:] in names:
                raise _fault(
                    cursor,
                    name,
                    f"'{name}' looks like a product of the variables '{name[:cut]}' and '{name[cut:]}', which "
                    "a linear program cannot hold. If it is a variable, rename it.",
                )
    units = Counter(re.findall(r"[<>=] *[\d.]+ +([^\W\d_]+)[ \t]*[\n;]", cursor.text))
    mentions = Counter(re.findall(r"[^\W\d]\w*", cursor.text))
    for name in filter(names.__contains__, units):
        if units[name] == mentions[name]:
            raise _fault(
                cursor, name, f"'{name}' looks like a unit. Leave it out, or move it to the left side."
            )
    constraints = re.findall(r"(?m)^[ \t]*(- +)?.*[<>]", cursor.text)
    if len(constraints) > 1 and all(constraints):
        raise _fault(
            cursor, "- ", "every constraint begins with '- '. Leave out a list's dashes; write a minus as -x."
        )
    for number in re.finditer(r"(?<![\w.])([\d.]++)([eE]\d+)", cursor.text):
        if number[2] in names:
            whole, factor, name = number[0], *number.groups()
            cause = f"'{whole}' could be a number or {factor} times {name}. Write '{factor} {name}'."
            raise cursor.fault(cause, number.start())
