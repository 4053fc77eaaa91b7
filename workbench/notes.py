"""Notes: the sentences on what was recognised, assumed or set aside. A step returns its own, as a tuple."""

from collections.abc import Iterable
from typing import Self

Notes = tuple[str, ...]


class Counted(str):
    """A note that keeps its counts apart from its words, so that the notes of a log's partitions can be added up.

    >>> Counted(1200, " event(s) have no time.")
    '1,200 event(s) have no time.'
    """

    parts: tuple[str | int, ...]

    def __new__(cls, *parts: str | int) -> Self:
        note = super().__new__(cls, "".join(part if isinstance(part, str) else f"{part:,}" for part in parts))
        note.parts = parts
        return note

    @property
    def wording(self) -> tuple[str | None, ...]:
        return tuple(part if isinstance(part, str) else None for part in self.parts)

    def plus(self, other: "Counted") -> "Counted":
        pairs = zip(self.parts, other.parts, strict=True)
        return Counted(*(own if isinstance(own, str) else own + int(more) for own, more in pairs))


def merged_notes(partitions: Iterable[Iterable[str]]) -> Notes:
    """Return once what each partition says, with the counts added up.

    >>> merged_notes([["Read as UTC.", Counted(900, " are odd.")], ["Read as UTC.", Counted(200, " are odd.")]])
    ('Read as UTC.', '1,100 are odd.')
    """
    merged: dict[object, str] = {}
    for notes in partitions:
        for note in notes:
            if isinstance(note, Counted):
                earlier = merged.get(note.wording)
                merged[note.wording] = earlier.plus(note) if isinstance(earlier, Counted) else note
            else:
                merged[note] = note
    return tuple(map(str, merged.values()))
