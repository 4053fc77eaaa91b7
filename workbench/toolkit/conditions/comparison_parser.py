"""The grammar of comparisons: a measure, a sign, and a value, a list of values or another measure."""

import re
from collections.abc import Callable
from typing import TypeVar

import polars as pl

from workbench.errors import InputError, suggestion
from workbench.model.calendars import WEEKDAYS, read_moment
from workbench.toolkit.conditions import measures, predicates, rules
from workbench.toolkit.conditions.formulas import Condition, Measure
from workbench.toolkit.conditions.measure_parser import KINDS, NUMBER, MeasureParser
from workbench.toolkit.conditions.scanner import BOUNDARY, DeadEndError

T = TypeVar("T")

_SPELLINGS = {"==": "=", "is": "=", "in": "=", "≤": "<=", "=<": "<=", "≥": ">=", "=>": ">="}
_SPELLINGS |= {"by": "<=", "before": "<", "after": ">"}
_DENIALS = ("!=", "<>", "≠", "is not", "not in")
_SIGN = "<=|>=|=<|=>|<>|!=|==?|[<>≤≥≠]|is not|is|not in|in|by|before|after"
_MOMENT = r"\d{8}(?:T[\d.]+)?|\d{4}(?:-\d\d(?:-\d\d(?:[T\s]\d[\d:.]*(?:Z|[-+]\d\d:?\d\d)?)?)?)?"
_VALUE_END = rf"{BOUNDARY}|\s*\|"
_TRUTHS = {
    "yes": True,
    "true": True,
    "1": True,
    "no": False,
    "false": False,
    "0": False,
    "y": True,
    "n": False,
}
_PERIODS = {
    "quarter": (r"\d{4}-Q[1-4]", "2024-Q1"),
    "month": (r"\d{4}-(?:0[1-9]|1[0-2])", "2024-03"),
    "week": (r"\d{4}-W[0-5]\d", "2024-W09"),
    "day": (r"\d{4}-[01]\d-[0-3]\d", "2024-03-31"),
    "weekday": ("|".join(f"{day}|{day[:3]}" for day in WEEKDAYS), "Monday"),
}
"""The pattern of each kind of period that is text, and an example."""
_EXAMPLES = {
    "number": "1500.5",
    "duration": "30min, 12h, 2.5d or 3w",
    "time": "2024-03-31 or 2024-03-31 14:05",
}
_EXAMPLES["truth"] = "yes or no"


class ComparisonParser(MeasureParser):
    def comparison(self) -> Condition:
        """Where a word means both a measure and an attribute, that meaning counts which the rest fits."""
        outer = self.words_mean
        try:
            for self.words_mean in ("either", "attributes", "measures") if outer == "either" else (outer,):
                if condition := self.attempt(self._comparison):
                    return condition
        finally:
            self.words_mean = outer
        raise DeadEndError

    def _comparison(self) -> Condition:
        self.skip_space()
        start, left = self.position, self.measure()
        written = self.text[start : self.position].strip()
        if presence := self.attempt(lambda: self.expect(f"is (?:not )?(?:missing|empty)(?={BOUNDARY})")):
            is_present = predicates.is_present(left)
            return is_present if " not " in presence else predicates.negation(is_present)
        if self.take("between"):
            low = self._compared(left, written, ">=")
            self.expect("and")
            return self._both(low, self._compared(left, written, "<="))
        if left.kind == "truth" and self.peek(BOUNDARY):
            return predicates.passes(left, lambda values: values)
        if self.peek(BOUNDARY) and left.kind == "text" and left.column:
            answers = {
                text: _TRUTHS.get(text.strip().lower()) for text in self.vocabulary.values(left.column).all
            }
            if answers and None not in answers.values():
                return _among(left, [text for text, is_yes in answers.items() if is_yes])
        if self.peek(BOUNDARY):
            self.fail(lambda: f"'{written}' alone is no condition. Compare it with a value by =, !=, < or >.")
        sign = self.expect(_SIGN)
        if sign in _DENIALS:
            return predicates.negation(self._compared(left, written, "=", in_brackets=sign == "not in"))
        condition = self._compared(left, written, _SPELLINGS.get(sign, sign), in_brackets=sign == "in")
        if sign[0] in "<>" and self.peek("[<>]"):
            self.fail(lambda: "Write a range as: amount between 10 and 20")
        return condition

    def _both(self, low: Condition, high: Condition) -> Condition:
        both = predicates.conjunction([low, high])
        return predicates.of_events(both.select, both.measured) if both.per_event else both

    def _compared(self, left: Measure, written: str, sign: str, in_brackets: bool = False) -> Condition:
        left = self.as_one_time(left)
        if sign != "=" and not left.period:
            left = self.as_numbers(left)
        if left.kind == "truth" and sign != "=":
            self.fail(lambda: f"'{written}' holds yes or no, which can only be compared with = or !=.")
        if left.kind == "text" and sign != "=" and left.period in ("", "weekday"):
            self.fail(lambda: f"'{written}' holds text, which can only be compared with = or !=.")
        if in_brackets and self.take(r"[(\[]"):
            condition = self._with_values(left, written, sign, ",")
            if not self.take(r"[)\]]"):
                self.unexpected("A ')' is missing")
            return condition

        def ended(condition: Condition) -> Condition:
            if not self.peek(f"{BOUNDARY}|[<>]"):
                self.unexpected()
            return condition

        return self.first(
            lambda: ended(self._with_values(left, written, sign, r"\|")),
            lambda: ended(self._with_measure(left, written, sign)),
        )

    def _with_measure(self, left: Measure, written: str, sign: str) -> Condition:
        right = self.measure()
        if "number" in (left.kind, right.kind):
            if left.kind == "text" and not (right.column or right.per_event):
                raise DeadEndError  # A value that the column lacks.
            left, right = self.as_numbers(left), self.as_numbers(right)
        if left.kind != right.kind:
            self.fail(
                lambda: (
                    f"'{written}' holds {KINDS[left.kind]}, and cannot be compared with {KINDS[right.kind]}."
                )
            )
        left, right = self.by_dates(left, right)
        return predicates.comparison(left, sign, right)

    def _with_values(self, left: Measure, written: str, sign: str, separator: str) -> Condition:
        end = _VALUE_END if separator != "," else r"\s*[,)\]]"

        def listed(read: Callable[[], T]) -> list[T]:
            values = [read()]
            while sign == "=" and self.take(separator):
                values.append(read())
            return values

        def typed(pattern: str, example: str = "") -> str:
            start = self.position
            text = self.quoted()
            if text is None:
                text = self.take(f"(?:{pattern})(?={end})")
            if text is not None and re.fullmatch(pattern, text, re.IGNORECASE):
                return text
            self.position = start
            wrong, holds = self.guess(end), f"{left.period}s" if example else KINDS[left.kind]
            is_name = "(" in wrong or self.vocabulary.attributes.find(wrong) is not None
            advice = f"Write it as {example or _EXAMPLES[left.kind]}."
            return self.fail(
                lambda: f"'{written}' holds {holds}, and '{wrong}' is none. {advice}", is_guess=is_name
            )

        self.skip_space()
        if self.position == len(self.text):
            self.unexpected("A value is missing")
        if left.kind == "time":
            return predicates.disjunction(listed(lambda: self._at(left, sign, typed(_MOMENT))))
        if left.kind == "duration":
            limits = listed(lambda: self.first(self.length, lambda: _no_time(typed("0"))))
            return predicates.disjunction([predicates.comparison(left, sign, limit) for limit in limits])
        if left.kind == "number":
            return _with_numbers(left, sign, listed(lambda: typed(f"[-+]?{NUMBER}")))
        if left.kind == "truth":
            return _among(left, [_TRUTHS[text.lower()] for text in listed(lambda: typed("|".join(_TRUTHS)))])
        if left.period:
            periods = [_as_period(text) for text in listed(lambda: typed(*_PERIODS[left.period]))]
            if sign != "=":
                return predicates.passes(
                    left, lambda values: predicates.SIGNS[sign](values, pl.Series(periods))
                )
            return _among(left, periods)
        texts = listed(lambda: self._text(left.column, written, end))
        if left.column == "resource" and self.vocabulary.attributes.find(written) == "resource":
            return rules.by_resources(texts)
        if left.column == "activity":
            self.mentions += [("activities", text) for text in texts]
        return _among(left, texts)

    def _at(self, left: Measure, sign: str, text: str) -> Condition:
        """A date counts in full."""
        try:
            bounds = read_moment(text, zone := self.vocabulary.log.timezone)
        except InputError as error:
            self.fail(error.__str__)
        first, last = (pl.Series([time]).dt.convert_time_zone(zone) for time in bounds)
        if sign == "=":
            return predicates.passes(left, lambda times: (times >= first) & (times <= last))
        limit = last if sign in ("<=", ">") else first
        return predicates.passes(left, lambda times: predicates.SIGNS[sign](times, limit))

    def _text(self, column: str, written: str, end: str) -> str:
        if not column:
            raise DeadEndError
        known = self.vocabulary.values(column)
        if found := self.name(known, followed_by=end):
            return found[0]
        start, typed = self.position, self.guess(end)
        if not self.vocabulary.knows_all(column) and self.vocabulary.attributes.find(typed) is None:
            return typed
        if self.position == start:
            self.unexpected("A value is missing")
        return self.fail(lambda: f"'{written}' is never '{typed}'. {suggestion(typed, sorted(known.all))}")


def _no_time(zero: str) -> Measure:
    return measures.constant("duration", float(zero))


def _as_period(text: str) -> str:
    return next((day for day in WEEKDAYS if day.lower().startswith(text.lower())), text.upper())


def _among(measure: Measure, wanted: list[T]) -> Condition:
    return predicates.passes(measure, lambda values: values.is_in(wanted))


def _with_numbers(left: Measure, sign: str, texts: list[str]) -> Condition:
    if sign != "=" or (len(texts) == 1 and len(texts[0]) < 16):
        return predicates.comparison(left, sign, measures.constant("number", float(texts[0])))

    def test(values: pl.Series) -> pl.Series:
        if values.dtype.is_float():
            return values.is_in(list(map(float, texts)))
        # As floats, long codes would lose their last digits.
        whole = [str(int(text) if text.isdigit() else f"{float(text):.17g}") for text in texts]
        return values.is_in(pl.Series(whole).cast(values.dtype, strict=False).drop_nulls().implode())

    return predicates.passes(left, test)
