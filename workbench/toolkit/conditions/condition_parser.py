"""The grammar of conditions: and, or and not over comparisons, activities, variants and rules."""

from collections.abc import Callable
from typing import TypeVar

from workbench.errors import InputError
from workbench.model.variants import Variants
from workbench.toolkit.conditions import measures, predicates, rules
from workbench.toolkit.conditions.comparison_parser import ComparisonParser
from workbench.toolkit.conditions.formulas import Condition, Measure, Selection
from workbench.toolkit.conditions.scanner import BOUNDARY, DeadEndError

T = TypeVar("T")

_BOUNDS = {"at most": "<=", "at least": ">=", "exactly": "=", "more than": ">"}
_TIMES = {"once": 1, "twice": 2}


class ConditionParser(ComparisonParser):
    _is_on_events = False

    def condition(self) -> Condition:
        condition, during = self.first(self._implication, self._disjunction), self.during()
        return predicates.in_scope(condition, during) if during else condition

    def _implication(self) -> Condition:
        self.expect("if")
        premise = self._disjunction()
        if not self.take("then"):
            self.unexpected("'then' is missing")
        return predicates.implication(premise, self._disjunction())

    def _disjunction(self) -> Condition:
        return predicates.disjunction(self._joined(self._conjunction, "or"))

    def _conjunction(self) -> Condition:
        def part() -> tuple[Condition, set[str]]:
            known = len(self.mentions)
            condition, named = self._simple(), self.mentions[known:]
            return condition, {name for kind, name in named if kind == "attributes" and condition.per_event}

        parts, columns = zip(*self._joined(part, "and"), strict=True)
        if {"activity"} in columns and set().union(*columns) != {"activity"} and not self._is_on_events:
            raise InputError(
                "'activity = A and x = 1' could be meant for one event or for any two. "
                "Write 'has A with (x = 1)', or 'has A and x = 1'."
            )
        return predicates.conjunction(parts)

    def _joined(self, read: Callable[[], T], word: str) -> list[T]:
        parts = [read()]
        while self.take(word):
            parts.append(read())
        return parts

    def _simple(self) -> Condition:
        """Read one condition without 'and' or 'or', by the first of its forms that reaches to its end."""

        def whole(read: Callable[[], Condition]) -> Callable[[], Condition]:
            def read_to_its_end() -> Condition:
                condition = read()
                if not self.peek(BOUNDARY):
                    self.unexpected()
                return condition

            return read_to_its_end

        forms = [self._variants, self._word_alone, self._worded, self._group, self._rule, self.comparison]
        forms += [self._negation, self._activity_alone]
        with self.nested():
            return self.first(*map(whole, forms))

    def _activity_alone(self) -> Condition:
        start, events = self.position, self.selection(or_attribute=True)
        if self.text[start : self.position].strip() in measures.WORDS:
            raise DeadEndError
        return predicates.has(events)

    def _negation(self) -> Condition:
        self.expect("not")
        return predicates.negation(self._simple())

    def _group(self) -> Condition:
        standing = self.take("|".join(rules.STANDINGS))
        self.expect(r"\(")
        condition = self.condition()
        self.close()
        return rules.standing(standing.lower(), condition) if standing else condition

    def _word_alone(self) -> Condition:
        """In small letters 'open' is always the word, while 'Open' may be an activity or an attribute."""
        typed = self.take("(?:is )?(?:" + "|".join(predicates.WORDS) + ")") or ""
        names = self.vocabulary.activities.all | self.vocabulary.attributes.all
        if not typed or (not typed.islower() and typed in names):
            raise DeadEndError
        self.take(r"\(\)")
        return predicates.WORDS[typed.lower().split()[-1]]

    def _worded(self) -> Condition:
        word = self.expect("has no|has|always|never|no|without|(?:starts|begins) with|ends with")
        events = self.selection()
        if word not in ("has", "always"):
            self.attempt(lambda: self._refuse_another_activity(word))
        if word.endswith(" with"):
            return predicates.ends_with(events) if word == "ends with" else predicates.starts_with(events)
        return (
            predicates.has(events)
            if word in ("has", "always")
            else predicates.negation(predicates.has(events))
        )

    def _refuse_another_activity(self, word: str) -> None:
        self.expect("or")
        self.selection()
        if self.peek(BOUNDARY):
            raise InputError(f"'{word} A or B' is unclear. Write '{word} A | B', or '{word} A or has B'.")
        raise DeadEndError

    def _variants(self) -> Condition:
        is_denied = self.expect(r"variant(?:\(\))?\s*(?:!=|==?)(?=\s*[#<⟨])").endswith("!=")
        codes = [self._variant()]
        while self.take(r"\|"):
            codes.append(self._variant())
        return predicates.negation(predicates.variants(codes)) if is_denied else predicates.variants(codes)

    def _variant(self) -> str:
        if code := self.take("#[0-9a-f]{12}"):
            return code.lower()
        self.expect("[<⟨]")
        trace: list[str] = []
        while not self.take("[>⟩]"):
            if trace and not self.take(",|→"):
                self.unexpected("A '>' is missing")
            if len(names := self.activities()) > 1:
                raise InputError("A variant names its activities in full, without '*'.")
            trace += names
        return str(Variants.from_counts({tuple(trace): 1}).codes[0])

    def _rule(self) -> Condition:
        """Read a form that begins with an activity."""
        events = self.selection(or_attribute=True)
        if self.take("within"):
            return self._deadline(events)
        if self.take("before"):
            return rules.precedence(events, self.selection())
        if self.take("only after"):
            return rules.precedence(self.selection(), events)
        if bound := self.take("|".join(_BOUNDS)):
            times = self.expect(r"once|twice|\d+(?: times?)?")
            limit = measures.constant("number", _TIMES.get(times) or int(times.split()[0]))
            return predicates.comparison(
                measures.count(events), _BOUNDS[" ".join(bound.lower().split())], limit
            )
        if self.peek("and "):
            return self._four_eyes(events)
        steps = []
        while link := self.take("(?:directly |eventually )?followed by"):
            steps.append((link.lower().startswith("directly"), self.selection()))
        if not steps:
            raise DeadEndError
        return predicates.sequence(events, steps)

    def _deadline(self, events: Selection) -> Condition:
        def limit() -> Measure:
            measure = self.first(
                lambda: self._before_of(self.attribute()),
                lambda: self._before_of(self.length()),
                lambda: self._before_of(self.measure()),
            )
            return measures.aggregate("first", measure) if measure.per_event else measure

        start = self.position
        if (length := self.attempt(limit)) is None or length.kind != "duration":
            self.position = start
            typed = self.guess(r"\s(?:of|after|from)\b")
            raise InputError(f"'{typed}' is no length of time such as 30min, 12h, 2.5d or 5 working days.")
        if not self.take("of|after|from"):
            self.unexpected("'of' and an activity, or 'of start', are missing")
        return rules.deadline(self.moment(), events, length)

    def _before_of(self, measure: Measure) -> Measure:
        if not self.peek(rf"(?:of|after|from)\b|{BOUNDARY}"):
            raise DeadEndError
        return measure

    def _four_eyes(self, first: Selection) -> Condition:
        if not self.peek(r"and (?s:.{1,500}?)\bby (?:different|the same) "):
            raise DeadEndError
        self.expect("and")
        second = self.selection()
        who = self.expect(
            "by (?:different (?:resources|people|persons|users)|the same (?:resource|person|user))"
        )
        return rules.four_eyes(first, second, same="same" in who)

    def condition_on_events(self) -> Condition:
        if self._is_on_events:
            raise InputError("One 'with' cannot stand within another.")
        self._is_on_events = True
        try:
            if condition := self.attempt(self._group):
                return condition
            condition = self._simple()
            self.attempt(self._refuse_another_on_events)
            return condition
        finally:
            self._is_on_events = False

    def _refuse_another_on_events(self) -> None:
        word = self.expect("and|or")
        self.take("not")
        if self.comparison().per_event:
            raise InputError(
                f"After 'with', '{word}' is unclear. For one event write 'has A with (x = 1 {word} y = 2)', "
                f"and for any of the case's '(has A with x = 1) {word} y = 2'."
            )
        raise DeadEndError
