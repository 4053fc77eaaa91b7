"""Flat XES traces cut into checked tags, with no Python code run for each tag.

A log says the same few things again and again, so only its distinct tags are looked at. With their values
cut out, those come in a few dozen shapes. A shape or a value that is not of the plainest kind is left to the
XML parser. Arrow does the cutting, because it can look at slices of a buffer without copying them.
"""

import re
from typing import Any
from xml.etree import ElementTree

import numpy as np
import polars as pl
from numpy.typing import NDArray

from workbench_formats.xes.tags import SIMPLE_TYPES, Tags

_OPENING = re.compile(rb"[ \t\r\n]*<trace>")
_SHAPE = re.compile(
    rf'<(?:({"|".join(SIMPLE_TYPES)}) key="([^"&\x00-\x1f\ufffe\uffff]*)" value="" ?/|(/?(?:event|trace)))>[ \t\r\n]*'
)


def scan(piece: bytes) -> Tags | None:
    """Return the tags of some XML, if they are all well-formed, flat attributes, events and traces."""
    if not (_OPENING.match(piece) and piece.endswith(b"</trace>")):
        return None
    letters = np.frombuffer(piece, np.uint8)
    codes, tags = _factorise(_cut(letters, np.append(np.flatnonzero(letters == ord("<")), len(piece))))
    try:
        tags.validate(full=True)  # As UTF-8.
    except ValueError:
        return None

    heads, values, tails = _around_values(tags)
    (head, heads), (tail, tails) = _factorise(heads), _factorise(tails)
    pairs, shape = np.unique(head.astype(np.int64) * len(tails) + tail, return_inverse=True)
    before, after = heads.to_pylist(), tails.to_pylist()
    texts = (before[pair // len(after)] + after[pair % len(after)] for pair in pairs.tolist())

    names: dict[tuple[str, str], int] = {}
    name_of_shape = [
        names.setdefault((match[1] or match[3], match[2] or ""), len(names)) if match else -1
        for match in map(_SHAPE.fullmatch, texts)
    ]
    name = np.array(name_of_shape)[shape]
    name[_not_literal(values)] = -1
    text = pl.Series(values)
    if len(others := np.flatnonzero(name < 0)):
        if (elements := _parse(_take(tags, others))) is None:
            return None
        name[others] = [names.setdefault((tag.tag, tag.attrib["key"]), len(names)) for tag in elements]
        text.scatter(others, [tag.attrib["value"] for tag in elements])
    return Tags(codes, name, list(names), text)


def _around_values(tags: Any) -> list[Any]:
    """Cut each tag that has four quotes in three, around what stands between the last two."""
    letters, bounds = _buffers(tags)
    quotes = np.append(np.flatnonzero(letters == ord('"')), [0, 0])
    so_far = np.searchsorted(quotes[:-2], bounds)
    has_value, ends = np.diff(so_far) == 4, bounds[1:]
    opens = np.where(has_value, quotes[so_far[1:] - 2] + 1, ends)
    closes = np.where(has_value, quotes[so_far[1:] - 1], ends)
    thirds = _cut(letters, np.append(0, np.column_stack([opens, closes, ends])))
    return [_take(thirds, np.arange(third, len(thirds), 3)) for third in range(3)]


def _not_literal(values: Any) -> NDArray[np.intp]:
    """Find the values with an entity, a control character, or the first byte of U+FFFE and U+FFFF."""
    letters, bounds = _buffers(values)
    positions = np.flatnonzero((letters == ord("&")) | (letters < ord(" ")) | (letters == 0xEF))
    return np.searchsorted(bounds, positions, "right") - 1


def _parse(tags: Any) -> list[ElementTree.Element] | None:
    """Have the XML parser read some tags, if each is an attribute on its own."""
    try:
        elements = list(ElementTree.fromstring(b"<tags>%b</tags>" % _buffers(tags)[0].tobytes()))
    except ElementTree.ParseError:
        return None
    simple = all(tag.tag in SIMPLE_TYPES and tag.attrib.keys() >= {"key", "value"} for tag in elements)
    return elements if simple and len(elements) == len(tags) else None


# Arrow's arrays are made from buffers and read as buffers here, since its other ways in and out import pandas.


def _cut(letters: NDArray[np.uint8], bounds: NDArray[Any]) -> Any:
    """Return the texts between each two bounds."""
    import pyarrow as pa

    offsets = pa.py_buffer(bounds.astype(np.int32))
    return pa.StringArray.from_buffers(len(bounds) - 1, offsets, pa.py_buffer(letters))


def _take(texts: Any, positions: NDArray[np.int64]) -> Any:
    import pyarrow as pa

    return texts.take(pa.Array.from_buffers(pa.int64(), len(positions), [None, pa.py_buffer(positions)]))


def _factorise(texts: Any) -> tuple[NDArray[np.int32], Any]:
    """Return a code for each text, and the text of each code."""
    encoded = texts.dictionary_encode()
    return np.frombuffer(encoded.indices.buffers()[1], np.int32, len(texts)), encoded.dictionary


def _buffers(texts: Any) -> tuple[NDArray[np.uint8], NDArray[np.int32]]:
    """Return the bytes of some texts, end to end, and their bounds."""
    _, offsets, letters = texts.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(texts) + 1)
    return np.frombuffer(letters, np.uint8, bounds[-1]), bounds
