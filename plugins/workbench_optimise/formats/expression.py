"""A cursor in the text of a program, which reads linear expressions and their comparisons."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple

from workbench import InputError
from workbench.toolkit import suggestion

MAX_NESTING = 50

NUMBER = r"(?>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)"
TYPED_NAME = r"(?>[^\W\d][\w']*(?:[.#]\w+|\[[\w, ]+\]|\([\w, ]+\)|(?<=_)\{[\w, ]+\})*)"
"""What people call a variable: x1, y_{1,2}, make(bolts), ship[a, b]."""
WRITTEN_NAME = r"(?>[^-+*^<>=:\[\]\s\d,≤≥−–×·](?:[^-+*^<>=:\[\]\s≤≥−–×·]+|\[[^\]\s]*\])*)"
"""What the LP format allows in a name, which is nearly everything."""
COMPARISON = r"[ \t]*(<=|=<|>=|=>|==|[<>=])"
SPECIAL_NUMBERS = {"inf": inf, "infinity": inf, "∞": inf, "nan": None}


@dataclass
class Sum:
    """A constant, and a coefficient for each variable by name."""

    terms: dict[str, float] = field(default_factory=dict)
    constant: float = 0.0

    def add(self, other: "Sum", factor: float) -> "Sum":
        for name, coefficient in other.terms.items():
            self.terms[name] = self.terms.get(name, 0) + factor * coefficient
        self.constant += factor * other.constant
        return self


class Limits(NamedTuple):
    """What a comparison allows. A side that it does not speak of is None."""

    low: float | None
    high: float | None

    def closed(self) -> tuple[float, float]:
        return -inf if self.low is None else self.low, inf if self.high is None else self.high

    def over(self, divisor: float) -> "Limits":
        sides = [side and side / divisor for side in self]
        return Limits(*sides) if divisor > 0 else Limits(*reversed(sides))


class Cursor:
    """Reads `text` from the front.

    Its expressions end where `stop` matches. `gap` matches a line break that may part a coefficient from its variable.
    """

    def __init__(self, source: str, text: str, name: str, stop: str, gap: str = "") -> None:
        self.source, self.text, self.position = source, text, 0
        self._gap = gap and rf"{gap}(?={name})"
        self._stop = re.compile(stop)
        self._atom = re.compile(rf"[ \t]*(?:({NUMBER})|({name}|∞)|(\())")
        # Nearly every term is a sign, a number and a name with nothing more to it, and one match takes it.
        self._plain_term = re.compile(rf"[ \t]*([-+])\s*({NUMBER})?[ \t]*({name})(?=[ \t]*[-+<>=\n])")
        term = rf"(?:{NUMBER}[ \t]*)?+{name}"
        self._terms = re.compile(rf"\s*(?:(-)|\+?)\s*({NUMBER})?[ \t]*({name})")
        self._plain_constraint = re.compile(
            rf"\s*([\w.#]++):\s*([-+]?[ \t]*{term}(?:\s*[-+][ \t]*{term})++)\s*([<>]?=) *(-?{NUMBER}) *(?=\n)"
        )
        self._plain_bound = re.compile(rf"\s*(?:(-?{NUMBER}) <= )?({name}) <= (-?{NUMBER}) *(?=\n)")
        self._compiled: dict[str, re.Pattern[str]] = {}

    def sees(self, pattern: str) -> re.Match[str] | None:
        """Return the match of what comes next, if it matches."""
        if pattern not in self._compiled:
            self._compiled[pattern] = re.compile(pattern, re.IGNORECASE)
        return self._compiled[pattern].match(self.text, self.position)

    def take(self, pattern: str) -> re.Match[str] | None:
        """Move past what comes next if it matches."""
        if match := self.sees(pattern):
            self.position = match.end()
        return match

    def fault(self, cause: str, position: int | None = None) -> InputError:
        line = self.text.count("\n", 0, self.position if position is None else position) + 1
        return InputError(f"{self.source}, line {line:,}: {cause}")

    def expected(self, what: str) -> InputError:
        rest = self.text[self.position : self.position + 40].partition("\n")[0].strip()
        return self.fault(f"expected {what}, but found {repr(rest) if rest else 'the end of the line'}.")

    def unknown(self, name: str, variables: Iterable[str]) -> InputError:
        return self.fault(f"no line above uses '{name}'. {suggestion(name, variables)}")

    def take_plain_constraint(self) -> tuple[str, Sum, Limits] | None:
        """Move past the next constraint if it is no more than a name and two sides, and return those."""
        if not (match := self._plain_constraint.match(self.text, self.position)):
            return None
        label, left, sign, side = match.groups()
        parts = self._terms.findall(left)
        terms = {name: float(minus + (number or "1")) for minus, number, name in parts}
        if len(terms) < len(parts) or not SPECIAL_NUMBERS.keys().isdisjoint(map(str.lower, terms)):
            return None
        interval = Limits(None if sign == "<=" else float(side), None if sign == ">=" else float(side))
        self.position = match.end()
        return label, Sum(terms), interval

    def take_plain_bound(self) -> tuple[str, Limits] | None:
        """Move past 'x <= 5' or '1 <= x <= 5', if that comes next."""
        match = self._plain_bound.match(self.text, self.position)
        if not match or match[2].lower() in SPECIAL_NUMBERS:
            return None
        self.position = match.end()
        return match[2], Limits(float(match[1]) if match[1] else None, float(match[3]))

    def comparison(
        self, *, wraps: str = "", may_be_empty: bool = False, stand_in: tuple[int, int] = (-1, -1)
    ) -> tuple[Sum, Limits]:
        """Read a comparison, or two in a row. Return the terms with variables, and what their sum may be.

        The text in the span `stand_in` counts as one variable.
        """

        def side(wraps: str = "") -> Sum:
            if self.position != stand_in[0]:
                return self.sum(wraps)
            self.position = stand_in[1]
            return Sum({"": 1})

        first = Sum() if may_be_empty and self.sees(COMPARISON) else side(wraps)
        if not (sign := self.take(rf"{COMPARISON}\s*")):
            raise self.expected("a comparison such as <=")
        if self.sees(r"[01][ \t]*->"):
            raise self.fault("an indicator constraint is not part of a linear or mixed-integer program.")
        second = side()
        if again := self.take(COMPARISON):
            third = self.sum()
            if first.terms or third.terms or {sign[1].strip("="), again[1].strip("=")} not in ({"<"}, {">"}):
                raise self.fault("two comparisons in a row need numbers at both ends, as in 1 <= x + y <= 5.")
            ends = [first.constant - second.constant, third.constant - second.constant]
            return second, Limits(*(ends if "<" in sign[1] else reversed(ends)))
        at_most, at_least = "<" in sign[1], ">" in sign[1]
        if second.terms and not first.terms:
            first, second, at_most, at_least = second, first, at_least, at_most
        number = 0.0 - first.add(second, -1).constant
        return first, Limits(None if at_most else number, None if at_least else number)

    def sum(self, wraps: str = "", depth: int = 0) -> Sum:
        """Read terms to the end of the line, and on through each line break that `wraps` matches."""
        total, first = Sum(), True
        terms, plain_term, text = total.terms, self._plain_term.match, self.text
        while True:
            while (term := plain_term(text, self.position)) and term[3].lower() not in SPECIAL_NUMBERS:
                sign, number, name = term.groups("1")
                terms[name] = terms.get(name, 0) + float(sign + number)
                self.position, first = term.end(), False
            if signs := self.take(r"[ \t]*((?:[-+]\s*)+)"):
                total.add(self._term(wraps, depth), (-1) ** signs[1].count("-"))
            elif first:
                total.add(self._term(wraps, depth), 1)
            elif not (wraps and (gap := self.take(wraps)) and gap[0]):
                return total
            first = False

    def _term(self, wraps: str, depth: int) -> Sum:
        term = self._product(depth)
        if wraps and self._gap and not term.terms and self.take(self._gap):
            return _scaled(self._product(depth), term.constant, divide=False)
        return term

    def _product(self, depth: int) -> Sum:
        start, product = self.position, self._factor(depth)
        while not self._stop.match(self.text, self.position):
            sign = self.take(r"[ \t]*(\*\*|[*/^])[ \t]*(-?)")
            if not sign and not self._atom.match(self.text, self.position):
                break
            if not sign and self.sees(r"[ \t]*\.?\d"):
                raise self.expected("+, - or a comparison such as <=")
            operator, minus = sign.groups() if sign else ("*", "")
            factor = self._factor(depth) if operator in "*/" else Sum()
            written = self.text[start : self.position + (operator in ("^", "**"))].strip()[:60]
            if operator not in "*/" or (factor.terms and (product.terms or operator == "/")):
                kinds = {"*": "a product of variables", "/": "a division by a variable"}
                kind = kinds.get(operator, "a power")
                raise self.fault(f"'{written}' is {kind}, which a linear program cannot hold.")
            if operator == "/" and factor.constant == 0:
                raise self.fault(f"'{written}' divides by zero.")
            if factor.terms:
                product, factor = factor, product
            product = _scaled(product, -factor.constant if minus else factor.constant, divide=operator == "/")
        return product

    def _factor(self, depth: int) -> Sum:
        atom = self._atom.match(self.text, self.position)
        if not atom or depth > MAX_NESTING:
            if self.sees(r"\s*\["):
                raise self.fault("[ … ] holds products of variables, which a linear program cannot hold.")
            raise self.expected("a number or a variable")
        self.position = atom.end()
        number, name, _ = atom.groups()
        if number:
            return Sum(constant=float(number))
        if not name:
            inner = self.sum(depth=depth + 1)
            if not self.take(r"[ \t]*\)"):
                raise self.expected("')'")
            return inner
        if name.lower() not in SPECIAL_NUMBERS:
            return Sum({name: 1.0})
        if (special := SPECIAL_NUMBERS[name.lower()]) is None:
            raise self.fault("NaN is not a number that a program can hold.")
        return Sum(constant=special)


def _scaled(value: Sum, by: float, *, divide: bool) -> Sum:
    def scale(number: float) -> float:
        return number and (number / by if divide else number * by)

    return Sum({name: scale(factor) for name, factor in value.terms.items()}, scale(value.constant))
