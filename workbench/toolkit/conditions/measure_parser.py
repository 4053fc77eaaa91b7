"""The grammar of measures, and of the events that they speak of."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from datetime import date
from typing import Literal, NoReturn, cast

import polars as pl

from workbench.errors import InputError, suggestion
from workbench.model.calendars import read_length
from workbench.model.working_hours import read_shifts, split_zone
from workbench.toolkit.columns import is_opaque
from workbench.toolkit.conditions import measures, spans
from workbench.toolkit.conditions.formulas import Condition, Kind, Measure, Selection
from workbench.toolkit.conditions.scanner import DeadEndError, Scanner
from workbench.toolkit.conditions.scope import Clock, Scope
from workbench.toolkit.conditions.spans import Moment
from workbench.toolkit.conditions.vocabulary import Vocabulary, loosely

NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
KINDS: dict[Kind, str] = {"number": "numbers", "duration": "lengths of time", "time": "times", "text": "text"}
KINDS["truth"] = "yes or no"
_CLOCKS = "calendar|working|business|clock"
_UNITS = "s(?:ec(?:ond)?s?)?|min(?:ute)?s?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:eeks?)?"
_LENGTH = rf"(?:\d+(?:\.\d+)?\s*(?:(?:{_CLOCKS}) )?(?:{_UNITS})(?![a-z])\s*)+"
_LINKS = "and|or|then|of|to|with|within|before|only|by|followed|directly|is|in|at|during"
_NAME_STOPS = rf"[<>=!|(),+*/]|\s-\s|\s(?:{_LINKS})\b"


class MeasureParser(Scanner, ABC):
    def __init__(self, text: str, vocabulary: Vocabulary) -> None:
        super().__init__(text)
        self.vocabulary = vocabulary
        self.words_mean: Literal["either", "attributes", "measures"] = "either"
        """What a word such as 'duration' stands for where the log has an attribute of that name."""

    @abstractmethod
    def condition_on_events(self) -> Condition:
        """Read what follows 'with'."""

    def measure(self) -> Measure:
        return self._chain(lambda: self._chain(self._restricted, "[*/]"), "[-+−]")

    def measure_in_hours(self) -> Measure:
        measure, during = self.measure(), self.during()
        return replace(measures.in_scope(measure, during), in_working_hours=True) if during else measure

    def during(self) -> Callable[[Scope], Scope] | None:
        """Read: during "HOURS" except DATE | DATE, either of which may stand alone."""
        hours, days = None, list[str]()
        if self.take("during"):
            hours = self.guess(r"\)|\sexcept\b")
            read_shifts(split_zone(hours, "")[0])
        while self.take(r"[|,]" if days else "except"):
            days.append(self.guess(r"[|,)\s]"))
        try:
            holidays = tuple(map(date.fromisoformat, days))
        except ValueError:
            raise InputError("After 'except' come dates, such as 2024-12-25 | 2024-12-26.") from None
        return (lambda scope: scope.during(hours, holidays)) if hours or holidays else None

    def _chain(self, operand: Callable[[], Measure], signs: str) -> Measure:
        left = operand()
        for _ in range(100):
            if not (sign := self.take(signs)):
                return left
            sign, right = sign.replace("−", "-"), operand()
            left, right = self.by_dates(self.as_numbers(left), self.as_numbers(right))
            if (left.kind, sign, right.kind) not in measures.ARITHMETIC_KINDS:
                message = f"'{sign}' does not work with {KINDS[left.kind]} and {KINDS[right.kind]}."
                self.fail(message.__str__)
            left = measures.arithmetic(left, sign, right)
        raise InputError("A calculation can have 100 terms.")

    def as_numbers(self, measure: Measure) -> Measure:
        """Return a column of text as numbers if it holds nothing else, as in many files."""
        if measure.kind == "text" and measure.column:
            texts = pl.Series(list(self.vocabulary.values(measure.column).all), dtype=pl.String)
            if not texts.str.strip_chars().cast(pl.Float64, strict=False).has_nulls():
                return measures.as_numbers(measure)
        return measure

    def by_dates(self, left: Measure, right: Measure) -> tuple[Measure, Measure]:
        """Return two times as their dates if one is from a column of dates: no hour of the due day is late."""
        left, right = self.as_one_time(left), self.as_one_time(right)
        columns = [side.column for side in (left, right) if side.column]
        if left.kind == right.kind == "time" and any(map(self.vocabulary.holds_dates, columns)):
            return measures.midnight(left), measures.midnight(right)
        return left, right

    def _restricted(self) -> Measure:
        measure = self._primary()
        if not (measure.per_event or measure.column):
            return measure
        if self.take("of|at(?! (?:least|most))"):
            return measures.restricted(measure, self.selection())
        if self.take("with|where"):
            return measures.restricted(measure, self.condition_on_events().select)
        return measure

    def _primary(self) -> Measure:
        with self.nested():
            return self.longest(
                lambda: self.attribute(exactly=True),
                self._word,
                self.attribute,
                self._function,
                self._span,
                self.length,
                self._number,
                self._parenthesised,
                self._times_of_activity,
            )

    def _times_of_activity(self) -> Measure:
        selection = self.selection(or_attribute=True)
        return replace(measures.restricted(measures.EVENT_TIME, selection), selection=selection)

    def as_one_time(self, measure: Measure) -> Measure:
        """Return a measure in which an activity on its own stands for its first time."""
        return spans.first_time(measure.selection, self.vocabulary.log) if measure.selection else measure

    def attribute(self, exactly: bool = False) -> Measure:
        found = self.name(self.vocabulary.attributes)
        if not found or (exactly and not found[1]):
            raise DeadEndError
        if self.words_mean == "measures" and found[0].lower() in measures.WORDS:
            raise DeadEndError
        column = self.vocabulary.columns[found[0]]
        if is_opaque(pl.Series(dtype=(dtype := self.vocabulary.dtype(column)))):
            self.fail(lambda: f"'{column}' holds {dtype}, which cannot be compared.")
        self.mentions.append(("attributes", column))
        if self.vocabulary.is_of_cases(column):
            return measures.case_attribute(
                column, measures.kind_of(dtype), self.vocabulary.provisional(column)
            )
        return measures.event_attribute(column, measures.kind_of(dtype))

    def _word(self) -> Measure:
        word = self.expect("|".join(measures.WORDS))
        if self.take(r"\(\)"):
            return measures.WORDS[word]
        if self.words_mean == "attributes":
            raise DeadEndError
        return measures.WORDS[word]

    def _number(self) -> Measure:
        if self.take("[-−]"):
            operand = self._primary()
            if operand.kind not in ("number", "duration"):
                raise DeadEndError
            return measures.arithmetic(measures.constant("number", -1), "*", operand)
        return measures.constant("number", float(self.expect(NUMBER)))

    def length(self) -> Measure:
        text = self.expect(_LENGTH)
        in_days = re.search(r"(\d\s*|\s)(d|w(?!ork))", text) is not None
        clock: Clock | Literal["days"] | None = "days" if in_days else None
        if named := re.search(_CLOCKS, text):
            clock = _clock_named(named[0])
            if clock == "working" and in_days:
                clock = "working days"
                text = re.sub(
                    r"(\d+(?:\.\d+)?)\D*\bw(?:eeks?)?\b", lambda weeks: f"{5 * float(weeks[1])}d", text
                )
        return replace(measures.constant("duration", read_length(re.sub(_CLOCKS, "", text))), clock=clock)

    def _parenthesised(self) -> Measure:
        self.expect(r"\(")
        measure = self.measure_in_hours()
        self.close()
        return measure

    def close(self) -> None:
        if not self.take(r"\)"):
            self.unexpected("A ')' is missing")

    def unexpected(self, at_the_end: str = "Something is missing") -> NoReturn:
        self.skip_space()
        read, rest = self.text[: self.position].strip()[-60:], self.text[self.position :].strip()[:60]
        if not rest:
            self.fail(lambda: f"{at_the_end} after '{read}'.")
        self.fail(
            lambda: f"'{rest}' cannot follow '{read}'." if read else f"A text cannot begin with '{rest}'."
        )

    def _function(self) -> Measure:
        """Read 'sum(amount)', 'sum of amount' or 'last amount', and likewise 'month(due)'."""
        name = self.expect("|".join([*measures.AGGREGATES, *measures.PERIODS, "number", "average", "total"]))
        name = {"number": "count", "average": "mean", "total": "sum"}.get(name, name)

        def argument(read: Callable[[], Measure]) -> Measure:
            if name == "count":
                return self.longest(
                    lambda: measures.count(self.selection(True)), lambda: self._apply(name, read())
                )
            return self._apply(name, read())

        if not self.take(r"\("):
            self.take("of")
            return argument(self._restricted)
        measure = argument(self.measure)
        self.close()
        return measure

    def _apply(self, name: str, measure: Measure) -> Measure:
        if name in measures.PERIODS:
            if measure.kind != "time":
                self.fail(lambda: f"'{name}' takes times, not {KINDS[measure.kind]}.")
            return measures.period(name, measure)
        if name in ("sum", "mean", "min", "max"):
            measure = self.as_numbers(measure)
            if measure.kind == "text" or (measure.kind == "time" and name in ("sum", "mean")):
                self.fail(lambda: f"'{name}' does not work with {KINDS[measure.kind]}.")
        if measure.selection and name == "first":
            return self.as_one_time(measure)
        if not measure.per_event and name in ("sum", "mean"):
            what = f"'{measure.column}'" if measure.column else "that"
            self.fail(
                lambda: (
                    f"A case has {what} only once, and '{name}' is over one case's events. Leave '{name}' out."
                )
            )
        if not measure.per_event and name not in ("count", "distinct"):
            return measure
        return measures.aggregate(name, measure)

    def _span(self) -> Measure:
        """Read 'time from A to last B', 'working time from start to B' or 'time since A'."""
        clock = self.take(_CLOCKS)
        if self.expect("(?:time|duration) (?:from|since)").endswith("since"):
            measure = spans.span(self.moment(), Moment("now"), self.vocabulary.log)
        else:
            since = self.moment()
            if not self.take("to|until"):
                self.unexpected("'to' and an activity are missing")
            measure = spans.span(since, self.moment(), self.vocabulary.log)
        if not clock:
            return measure
        return measures.in_scope(measure, lambda scope: scope.on(_clock_named(clock.lower())))

    def moment(self) -> Moment:
        def of_events() -> Moment:
            return Moment(
                "last" if self.expect("(?:the )?(?:first|last)").endswith("last") else "first",
                self.selection(),
            )

        def of_the_case() -> Moment:
            word = self.expect("(?:the )?(?:start|end|now)").removeprefix("the ")
            return Moment(cast(Literal["start", "end", "now"], word))

        return self.longest(lambda: Moment("first", self.selection()), of_events, of_the_case)

    def selection(self, or_attribute: bool = False) -> Selection:
        """Read some events: 'A', 'A | B', 'Release*' or 'event', and then perhaps 'with' a condition."""

        def of_activities() -> Selection:
            names = self.activities(or_attribute)
            while self.take(r"\|"):
                names |= self.activities()
            return lambda scope: scope.log.is_among(names)

        def of_all() -> Selection:
            self.expect("(?:an |any )?events?")
            return lambda scope: pl.repeat(True, scope.log.events.height, eager=True)

        events = self.longest(of_activities, of_all)
        if not self.take("with|where"):
            return events
        condition = self.condition_on_events()
        return lambda scope: events(scope) & condition.select(scope)

    def activities(self, or_attribute: bool = False) -> set[str]:
        """Read an activity, or the beginning of several and a '*'."""
        known, names = self.vocabulary.activities, set()
        start = self.position
        if found := self.name(known):
            names = {found[0]}
        end, self.position = self.position, start
        if (pattern := self.peek(r"([^*|()<>=]+)\*")) and pattern.end() > end:
            begun = {name for name in known.all if loosely(name).startswith(loosely(pattern[1]))}
            if begun:
                names, end = begun, pattern.end()
        if not names:
            self._unknown_name(or_attribute)
        self.position = end
        self.mentions += [("activities", name) for name in names]
        return names

    def _unknown_name(self, or_attribute: bool) -> NoReturn:
        if self.peek(r"\Z|[()<>=!|]"):
            self.unexpected("A name is missing")
        typed = self.guess(_NAME_STOPS)
        what, known = "activity", sorted(self.vocabulary.activities.all)
        if or_attribute:
            attributes = [*self.vocabulary.columns, *measures.WORDS, "open", "finished"]
            if typed in attributes:
                raise DeadEndError
            is_compared = self.peek(r"[<>=!]")
            what, known = (
                ("attribute", attributes) if is_compared else ("attribute or activity", attributes + known)
            )
        self.fail(lambda: f"The log has no {what} '{typed}'. {suggestion(typed, known)}", is_guess=True)


def _clock_named(word: str) -> Clock:
    return "working" if word == "business" else cast(Clock, word)
