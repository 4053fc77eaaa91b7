"""Writers: the files that a result can be saved as."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

from workbench.errors import InputError
from workbench.plugin.conversion import Function, Source, route
from workbench.plugin.registry import Point
from workbench.plugin.signature import Signature


@dataclass(frozen=True)
class Writer:
    """A function from a result to the bytes of a file."""

    signature: Signature
    format: str
    media_type: str
    when: Callable[[Any], object] | None

    @property
    def takes(self) -> type:
        kind: type = self.signature.data[0].annotation
        return kind

    def write(self, result: object) -> bytes:
        content: bytes = self.signature.function(Source(result).to(self.takes))
        return content


writers: Point[Writer] = Point("writer")


def writer(
    suffix: str, media_type: str, *, when: Callable[[Any], object] | None = None
) -> Callable[[Function], Function]:
    """Offer a function as the writer of a suffix, for every result that converts to its parameter's type.

    `when` narrows that to the results for which it is true.
    """
    return lambda function: writers.register(
        function, function.__name__, Writer(Signature.of(function), suffix.lstrip("."), media_type, when)
    )


def writers_of(result: object, only: str | None = None) -> dict[str, Writer]:
    """Return a result's writers by format: the one with the fewest conversions, the narrowest type, or the first."""
    ranked = []
    for writer in writers.installed.values():
        if only not in (None, writer.format):
            continue
        steps = route(type(result), writer.takes)
        if steps is None or any(
            step.options for step in steps
        ):  # Saving cannot ask which column is the case.
            continue
        if writer.when is None or writer.when(result):
            ranked.append(((len(steps), -len(writer.takes.__mro__)), writer))
    best: dict[str, Writer] = {}
    for _, writer in sorted(ranked, key=itemgetter(0)):
        best.setdefault(writer.format, writer)
    return best


def writer_of(result: object, format: str) -> Writer:
    """Return the writer of a result in one format, or say which formats there are."""
    available = writers_of(result, only=format)
    if format not in available:
        formats = ", ".join(f".{name}" for name in sorted(writers_of(result)))
        raise InputError(f"This result cannot be saved as '.{format}'. Choose one of {formats}.")
    return available[format]
