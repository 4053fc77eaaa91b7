"""What is more likely a slip of the pen, or a habit of prose, than the program that it would be read as."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from difflib import SequenceMatcher, get_close_matches
from math import inf

from workbench import InputError, Notes
from workbench.toolkit import note_on
from workbench_optimise.formats.dialect import Dialect
from workbench_optimise.formats.draft import Draft
from workbench_optimise.formats.expression import NUMBER, TYPED_NAME, Cursor
from workbench_optimise.formats.keywords import HEADING, KIND, LAST_KIND, SUBJECT_TO

MOST_TYPED, MOST_WRITTEN = 300, 50
"""In variables. Nobody types more, or more in a solver's layout, so a larger program is not searched for slips."""
SHORTEST_WORD = 4
"""A shorter part of a name is taken for an index, as in ship_ab and stock_jun."""

_HEADINGS = ("binaries", "binary", "generals", "integers", "bounds", "semi-continuous")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+")
_LOOK_ALIKES = str.maketrans("oliаеорсху", "011ae0pcxy", "_")
_LONE_TERM = re.compile(
    rf"(?P<sign>[<>]=?|=[<>]?)[ \t]*(?P<number>{NUMBER})?[ \t]*(?P<name>{TYPED_NAME})(?=[ \t]*(?:[\n;,.(]|and\s))"
)


def refuse_dangling_signs(cursor: Cursor, dialect: Dialect) -> None:
    """Refuse a line that ends in a sign or a comparison, unless the next line can be its rest."""
    text = cursor.text
    starts = [HEADING, r"\Z"]
    if dialect.by_person:
        starts += [SUBJECT_TO, rf"{KIND}[ \t]+\w", rf"{TYPED_NAME}(?:[ \t]*,|[ \t]+{LAST_KIND})", r"\w+[:)]"]
    start = end = 0
    for sign in re.finditer(r"([-+<>=])[ \t]*\n\s*", text):
        line = text.rfind("\n", 0, sign.start()) + 1
        if line > end:  # Otherwise it is itself the rest of the line above.
            start = line
        end = sign.end()
        if re.search(r"\bin +[ZℤNℕ]$", text[line : sign.start()]):  # x in Z+
            continue
        is_cut_off = any(re.compile(pattern, re.IGNORECASE).match(text, end) for pattern in starts)
        if is_cut_off or (dialect.by_person and _is_a_constraint_of_its_own(text, start, end, dialect)):
            cause = f"the line ends in '{sign[1]}', but the next does not look like its rest."
            remedy = "Complete the line, join the two, or indent the next one if it goes on."
            raise cursor.fault(f"{cause} {remedy}", sign.start())


def _is_a_constraint_of_its_own(text: str, start: int, rest: int, dialect: Dialect) -> bool:
    """Tell whether the line at `rest` has a comparison, and repeats a variable since `start` or is not indented."""
    if not (left_side := re.compile(r"[^<>=;\n]*(?=[<>=])").match(text, rest)):
        return False
    before = text[start:rest]
    if _names_in(re.split(r"[:;]", before)[-1]) & _names_in(left_side[0]):
        return True
    is_indented = len(before.rpartition("\n")[2]) > len(before) - len(before.lstrip())
    return not (is_indented or dialect.has_sections or ":" in before)


def _names_in(text: str) -> set[str]:
    return {name for name in re.findall(rf"{NUMBER}|({TYPED_NAME})", text) if name}


def refuse_arithmetic(cursor: Cursor, draft: Draft) -> None:
    """Refuse names such as x/2 and (x beside a variable x, which the LP format allows but no solver writes."""
    names = draft.variables
    for name in names:
        core, _, divisor = name.lstrip("(").rstrip("),;").partition("/")
        is_divisor = divisor in names or not divisor.strip("0123456789.")
        is_worked_on = core != name and core in names and is_divisor
        if name[0] == "/" or name in ("#", "!") or is_worked_on:
            raise _fault(cursor, name, f"'{name}' looks like arithmetic, not like a name.")


def refuse_variables_as_labels(cursor: Cursor, draft: Draft, labels: list[re.Match[str]]) -> None:
    """Refuse 'x <= 2 (y)' beside a variable y, which could be a label or 2 times y."""
    for label in labels:
        if (name := label[1].strip()) in draft.variables:
            cause = f"'({name})' could be a label or the variable '{name}'."
            remedy = "Leave out the brackets to multiply, or choose another label."
            raise cursor.fault(f"{cause} {remedy}", label.start())


def refuse_misspelt_heading(cursor: Cursor, name: str) -> None:
    """Refuse a new name in a list of variables that is nearly the heading of the next list."""
    if close := get_close_matches(name.lower(), _HEADINGS, 1, 0.75):
        heading = close[0].capitalize()
        raise cursor.fault(f"no line above uses '{name}'. Did you mean the heading '{heading}'?")


def check_for_slips(cursor: Cursor, draft: Draft, dialect: Dialect) -> Notes:
    """Refuse a program that is unlikely to be the one that was meant, and return notes on lesser doubts."""
    notes: Notes = ()
    if dialect.has_sections:
        used = {*draft.costs, *draft.columns}
        unused = (name for name, column in draft.variables.items() if column not in used)
        notes = note_on(unused, "Neither in the objective nor in a constraint, so perhaps mistyped")
    else:
        _refuse_doubtful_names(cursor, draft)
        _refuse_dashes(cursor)
    if len(draft.variables) > (MOST_TYPED if dialect.by_person else MOST_WRITTEN):
        return notes
    mentions = Counter(re.findall(rf"{NUMBER}|({TYPED_NAME})", cursor.text))
    _refuse_limits_with_letters(cursor, draft, mentions)
    if dialect.is_lp_solve:
        _refuse_rows_as_variables(cursor, draft)
    idle = _idle(draft)
    strays = [name for name in draft.variables if mentions[name] == 1 or name in idle]
    # The likeliest slip is in the rarest name, and not in the objective.
    strays.sort(key=lambda name: (mentions[name], draft.variables[name] in draft.costs))
    for stray, other in _misspellings(draft, strays, idle):
        cause = f"'{stray}' looks like a misspelling of '{other}'."
        if dialect.by_person:
            remedy = f"If it is a variable of its own, add the line '{stray} >= 0'."
            raise _fault(cursor, stray, f"{cause} {remedy}")
        notes += (f"{cause} It is read as a variable of its own.",)
    if not dialect.has_sections:
        useless = (name for name in strays if name in idle)
        notes += note_on(useless, "Not in the objective and of no use to any constraint, so perhaps mistyped")
    return notes


def _refuse_doubtful_names(cursor: Cursor, draft: Draft) -> None:
    names, spellings = draft.variables, dict[str, str]()
    for name in names:
        if (other := spellings.setdefault(re.sub(r"(?<!\d)_(?=\d)", "", name.lower()), name)) != name:
            raise _fault(cursor, name, f"'{name}' looks like '{other}'. Spell them alike, or further apart.")
        for cut in range(1, min(len(name), 8)):
            if name[:cut] in names and name[cut:] in names:
                cause = f"'{name}' looks like a product of the variables '{name[:cut]}' and '{name[cut:]}'"
                remedy = "If it is a variable, rename it."
                raise _fault(cursor, name, f"{cause}, which a linear program cannot hold. {remedy}")
    for number in re.finditer(r"(?<![\w.])([\d.]++)([eE]\d+)", cursor.text):
        if number[2] in names:
            whole, factor, name = number[0], *number.groups()
            cause = f"'{whole}' could be a number or {factor} times {name}. Write '{factor} {name}'."
            raise cursor.fault(cause, number.start())


def _refuse_dashes(cursor: Cursor) -> None:
    constraints = re.findall(r"(?m)^[ \t]*(- +)?.*[<>]", cursor.text)
    if len(constraints) > 1 and all(constraints):
        cause = "every constraint begins with '- '. Leave out a list's dashes; write a minus as -x."
        raise _fault(cursor, "- ", cause)


def _refuse_limits_with_letters(cursor: Cursor, draft: Draft, mentions: Counter[str]) -> None:
    """Refuse '<= 8O', '<= 4 hours' and '<= budget', where a variable that is used nowhere else would be the limit."""
    for glued in re.finditer(r"(?<![\w.])(?:\d[\d.]*|(?=O\b))([Oo][\dOo]*)(?![\w.])", cursor.text):
        if mentions[glued[1]] == 1 and glued[1] in draft.variables:
            cause = f"'{glued[0]}' has the letter O where a digit is likely. Write a zero."
            raise cursor.fault(cause, glued.start())
    terms = [term for term in _LONE_TERM.finditer(cursor.text) if term["name"] in draft.variables]
    counts = Counter(term["name"] for term in terms)
    meant = {*draft.costs, *draft.lower, *draft.upper}
    for term in terms:
        name, written = term["name"], term[0].lstrip("<>= \t")
        if counts[name] < mentions[name] or draft.variables[name] in meant:
            continue
        if re.fullmatch(r"[\d.]*[OoIl][\dOoIl]*", written):
            cause = f"'{written}' looks like a number with a letter in it. Write it in digits."
        elif term["number"]:
            cause = f"'{name}' looks like a unit. Leave it out, or move it to the left side."
        elif term["sign"] != "=" and len(name) > 1:
            cause = f"'{name}' has no value. "
            cause += "Write its number or, if it is a variable, move it to the left side."
        else:
            continue
        raise cursor.fault(cause, term.start("name"))


def _refuse_rows_as_variables(cursor: Cursor, draft: Draft) -> None:
    """lp_solve lets a constraint's name, which is R1, R2, … by default, stand for its left side."""
    rows = {name or f"R{number}" for number, name in enumerate(draft.constraints, 1)}
    lengths = Counter(draft.rows)
    in_sums = {column for row, column in zip(draft.rows, draft.columns, strict=True) if lengths[row] > 1}
    for name, column in draft.variables.items():
        if name in rows and column not in in_sums and column not in draft.costs:
            raise _fault(cursor, name, f"'{name}' is a constraint, not a variable. Write out its left side.")


def _idle(draft: Draft) -> set[str]:
    """Return the variables without a cost, a bound or a kind that only use up what the constraints allow."""
    useful = {*draft.costs, *draft.lower, *draft.upper, *draft.integer}
    for row, column, coefficient in zip(draft.rows, draft.columns, draft.coefficients, strict=True):
        if draft.at_least[row] > -inf if coefficient > 0 else draft.at_most[row] < inf:
            useful.add(column)
    return {name for name, column in draft.variables.items() if column not in useful}


def _misspellings(draft: Draft, strays: list[str], idle: set[str]) -> Iterator[tuple[str, str]]:
    """Yield each stray, which is hardly used, with a variable that it nearly spells.

    Two that stand in one sum are meant to differ.
    """
    objective = -1
    sums: dict[int, set[int]] = defaultdict(set, {column: {objective} for column in draft.costs})
    for row, column in zip(draft.rows, draft.columns, strict=True):
        sums[column].add(row)
    for stray in strays:
        stray_sums = sums[draft.variables[stray]]
        is_alike = _resembles if stray in idle else _is_near  # One of no use is a slip on less evidence.
        alike = [name for name in draft.variables if name != stray and is_alike(stray, name)]
        if sum(name[:-1] == stray[:-1] for name in alike) > 1:  # A family, such as planta, plantb and plantc.
            continue
        for other in alike:
            other_sums = sums[draft.variables[other]]
            are_both_slacks = other in strays and objective not in stray_sums | other_sums
            if stray_sums.isdisjoint(other_sums) and not are_both_slacks:
                yield stray, other


def _resembles(one: str, other: str) -> bool:
    """Tell whether two names share most of their letters, as tae and tea or x and x1 do, unless numbers part them."""
    if re.sub(r"\d+", "0", one) == re.sub(r"\d+", "0", other):
        return _is_near(one, other)
    has_digit_slip = one.lstrip("Ool0123456789") == other  # 1OOx
    return has_digit_slip or _is_near(one, other) or SequenceMatcher(None, one, other).ratio() > 0.65


def _is_near(one: str, other: str) -> bool:
    """Tell whether two names look the same, or a word in them has one letter more, less, changed or swapped."""
    if abs(len(one) - len(other)) > 1:
        return False
    longer, shorter = sorted((one, other), key=len, reverse=True)
    first, second = longer.lower(), shorter.lower()
    if first.translate(_LOOK_ALIKES) == second.translate(_LOOK_ALIKES):
        return len(first) > 1 or first == second or not (first + second).isascii()
    start = _shared_start(first, second)
    end = _shared_start(first[start:][::-1], second[start:][::-1])
    first, second = first[start : len(first) - end], second[start : len(second) - end]
    is_one_slip = len(first) == 1 or (len(first) == 2 and first == second[::-1])
    words = [word for word in _WORD.finditer(longer) if len(word[0]) >= SHORTEST_WORD]
    in_a_word = any(word.start() <= start < word.end() for word in words)
    return is_one_slip and in_a_word and (first + second).isalpha()


def _shared_start(one: str, other: str) -> int:
    """Return how many characters two texts begin with alike."""
    differences = (n for n, (mine, theirs) in enumerate(zip(one, other, strict=False)) if mine != theirs)
    return next(differences, min(len(one), len(other)))


def _fault(cursor: Cursor, name: str, cause: str) -> InputError:
    mention = re.search(rf"(?<![^\W\d]){re.escape(name)}(?!\w)", cursor.text)
    return cursor.fault(cause, mention.start() if mention else 0)
