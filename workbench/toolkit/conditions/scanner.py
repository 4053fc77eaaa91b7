"""Reads a text from left to right, and goes back where one reading of it leads nowhere.

No parser library serves, since a name needs no quotes: only the log tells where 'Turning and Milling' ends.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NoReturn, TypeVar

from workbench.errors import InputError
from workbench.toolkit.conditions.vocabulary import Names

T = TypeVar("T")

MAX_DEPTH = 25
QUOTED = re.compile(r"""("|'|`)((?:(?!\1).|\1\1)*+)\1|[“„‘]([^”“’]*)[”“’]""", re.DOTALL)
BOUNDARY = r"\s*(?:\Z|\)|(?<!\w)(?:and|or|then|during|except)\b)"
"""What may follow a condition."""
_SPACE = re.compile(r"\s*")
_WORD_END = re.compile(r"(?<=\S)(?:(?<!\w)|(?!\w))")


class DeadEndError(Exception):
    """This reading of the text leads nowhere. Another may."""


class Scanner:
    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0
        self.mentions: list[tuple[str, str]] = []
        """What has been named so far: ('attributes' or 'activities', its name)."""
        self._depth = 0
        self._furthest: tuple[tuple[int, bool], Callable[[], str]] | None = None

    def peek(self, pattern: str) -> re.Match[str] | None:
        """Return the match of what comes next, in any capitals. A space in the pattern stands for any."""
        self.skip_space()
        return re.compile(pattern.replace(" ", r"\s+"), re.IGNORECASE).match(self.text, self.position)

    def skip_space(self) -> None:
        if space := _SPACE.match(self.text, self.position):
            self.position = space.end()

    def take(self, pattern: str) -> str | None:
        """Return what comes next and pass it, if it matches and does not stop within a word."""
        if match := self.peek(rf"(?:{pattern})(?:(?<!\w)|(?!\w))"):
            self.position = match.end()
            return match[0]
        return None

    def expect(self, pattern: str) -> str:
        """Like `take`, but return it in lower case, or give up this reading."""
        if (taken := self.take(pattern)) is None:
            raise DeadEndError
        return " ".join(taken.lower().split())

    def quoted(self) -> str | None:
        """Return the text in quotes that comes next, in which a doubled quote stands for one."""
        self.skip_space()
        if not (match := QUOTED.match(self.text, self.position)):
            return None
        self.position = match.end()
        return match[2].replace(match[1] * 2, match[1]) if match[1] else match[3]

    def name(self, names: Names, followed_by: str = "") -> tuple[str, bool] | None:
        """Return the longest of some names that comes next, quoted or not, and whether it has its very spelling."""
        self.skip_space()
        start = self.position
        if (typed := self.quoted()) is not None and (name := names.find(typed)) is not None:
            return name, True
        self.position = start
        window = self.text[start : start + 2 * names.longest + 2]
        follows = re.compile(followed_by, re.IGNORECASE)
        for end in reversed([match.end() for match in _WORD_END.finditer(window)]):
            if follows.match(self.text, start + end) and (name := names.find(window[:end])) is not None:
                self.position += end
                return name, name == window[:end]
        return None

    def guess(self, stops: str) -> str:
        """Pass and return what was probably meant as a name: a text in quotes, or else all until a stop."""
        if (typed := self.quoted()) is not None:
            return typed
        stop = re.compile(rf"{stops}|\Z", re.IGNORECASE).search(self.text, self.position + 1)
        start, self.position = self.position, stop.start() if stop else len(self.text)
        return self.text[start : self.position].strip()

    def fail(self, message: Callable[[], str], *, is_guess: bool = False) -> NoReturn:
        """Give up this reading. If all fail, the user gets the message of the one that got furthest."""
        reached = self._reached, not is_guess
        if self._furthest is None or reached > self._furthest[0]:
            self._furthest = reached, message
        raise DeadEndError

    @property
    def _reached(self) -> int:
        """The position, less the spaces before it."""
        position = self.position
        while position and self.text[position - 1].isspace():
            position -= 1
        return position

    def refusal(self, otherwise: str) -> InputError:
        return InputError(self._furthest[1]() if self._furthest else otherwise)

    def attempt(self, read: Callable[[], T]) -> T | None:
        """Return what a reading gives, or go back to where it began."""
        position, mentioned = self.position, len(self.mentions)
        try:
            return read()
        except DeadEndError:
            self.position = position
            del self.mentions[mentioned:]
            return None

    def first(self, *readings: Callable[[], T]) -> T:
        for read in readings:
            if (result := self.attempt(read)) is not None:
                return result
        raise DeadEndError

    def longest(self, *readings: Callable[[], T]) -> T:
        """Return what the reading gives that gets furthest; of several, the first."""
        start, mentions = self.position, self.mentions
        best: tuple[int, list[tuple[str, str]], T] | None = None
        for read in readings:
            self.position, self.mentions = start, []
            result = self.attempt(read)
            reached = self._reached
            if result is not None and (best is None or reached > best[0]):
                best = reached, self.mentions, result
        self.position, self.mentions = start, mentions
        if best is None:
            raise DeadEndError
        self.position = best[0]
        self.mentions += best[1]
        return best[2]

    @contextmanager
    def nested(self) -> Iterator[None]:
        if self._depth >= MAX_DEPTH:
            raise InputError(f"The text is nested more than {MAX_DEPTH} deep.")
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1
