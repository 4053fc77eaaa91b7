"""What people type, respelled as the LP format has it."""

import re

from workbench import InputError, Notes
from workbench_optimise.formats.dialect import without_comments

_SYMBOLS = {
    "<=": "≤≦⩽",
    ">=": "≥≧⩾",
    "-": "−–—‐‑",
    "*": "×·⋅∗∙",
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
_RUN = re.compile(r"\b([^\W\d]+)(\d{1,3}) *, *(?:\.{2,3}|…) *, *\1(\d{1,3})\b")
_NUMBER_WITH_COMMA = re.compile(r"[\[({][\w, ]*[\])}]|(?<![\w.])(\d[\d.]*(?:,\d+)+(?:\.\d+)?)")


def with_plain_spaces(text: str) -> str:
    """Return the text without the odd spaces of web pages and word processors, and without DOS's mark at the end."""
    for space in "\u00a0\u2002\u2003\u2009\u202f\u3000\f":
        text = text.replace(space, " ")
    return text.replace("\u200b", "").replace("\x1a", "")


def respell(source: str, text: str) -> tuple[str, Notes]:
    """Return the text with plain symbols and numbers and without comments, on the same lines."""
    text = without_comments(text.translate(_PLAIN), typed=True)
    text = _RUN.sub(lambda run: ", ".join(f"{run[1]}{n}" for n in range(int(run[2]), int(run[3]) + 1)), text)
    numbers = [match for match in _NUMBER_WITH_COMMA.finditer(text) if match[1]] if "," in text else []
    if not numbers:
        return text, ()
    if _commas_are_decimal(source, text, numbers):
        meaning, marks = "the decimal mark", str.maketrans(",", ".", ".")
    else:
        meaning, marks = "marking thousands", str.maketrans("", "", ",")
    text = _NUMBER_WITH_COMMA.sub(lambda match: match[1].translate(marks) if match[1] else match[0], text)
    return text, (f"The comma in {numbers[0][1]} was read as {meaning}.",)


def _commas_are_decimal(source: str, text: str, numbers: list[re.Match[str]]) -> bool:
    """Decide for all numbers at once. 1,500 alone could be either; nobody means 27,000 as a fraction."""
    points = re.search(r"(?<![\w.])\d*\.\d+(?![\d.]*,\d)", text)
    written = [number[1] for number in numbers]
    grouped = all(re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?", number) for number in written)
    if grouped and (points or any(re.search(r",000|,.*,", number) for number in written)):
        return False
    decimal = all(re.fullmatch(r"(\d+|\d{1,3}(\.\d{3})+),\d+", number) for number in written)
    if decimal and not (grouped or points):
        return True
    line = text.count("\n", 0, numbers[0].start()) + 1
    raise InputError(
        f"{source}, line {line:,}: the comma in {numbers[0][1]} could mark decimals or thousands. "
        "Write numbers as 1500 or 1.5."
    )
