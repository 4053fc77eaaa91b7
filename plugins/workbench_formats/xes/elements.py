"""XES as an XML parser gives it: the log's own declarations, and traces of any legal form."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
import polars as pl

from workbench import InputError
from workbench_formats.xes.tags import SIMPLE_TYPES, Tags
from workbench_formats.xml_documents import local

MAX_NESTING = 50

Attribute = tuple[str, str, str]
"""A type, a key and a value."""


@dataclass
class Header:
    """What a log holds besides its traces."""

    attributes: dict[str, str] = field(default_factory=dict)
    classifiers: dict[str, str] = field(default_factory=dict)
    trace_keys: str = ""
    """The keys of the first classifier of traces, which gives the case of an event outside any trace."""
    defaults: dict[str, list[Attribute]] = field(default_factory=dict)
    """The global attributes of 'trace' and of 'event'."""
    set_aside: Counter[str] = field(default_factory=Counter)

    def add(self, element: Element) -> None:
        match local(element):
            case "classifier" if element.get("scope", "event") == "event":
                self.classifiers[element.get("name", "")] = element.get("keys", "")
            case "classifier":
                self.trace_keys = self.trace_keys or element.get("keys", "")
            case "global":
                self.defaults.setdefault(element.get("scope", "event"), []).extend(flatten(element))
            case "extension":
                pass
            case tag if "key" not in element.attrib:
                self.set_aside[tag] += 1
            case _:
                self.attributes.update((key, value) for _, key, value in flatten([element]))


def classifier_keys(keys: str, known: Iterable[str]) -> list[str]:
    """Split a classifier's keys. One with spaces is in single quotes, or is recognised among the known.

    >>> classifier_keys("'cost centre' work step x", ["work step"])
    ['cost centre', 'work step', 'x']
    """
    whole = "".join(rf"{re.escape(key)}(?!\S)|" for key in sorted(filter(None, known), key=len, reverse=True))
    return [quoted or bare for quoted, bare in re.findall(rf"'([^']+)'|({whole}\S+)", keys)]


def tags_of(traces: list[Element], header: Header) -> Tags:
    """Return parsed traces as tags, with their nested attributes flattened."""
    distinct: dict[Attribute, int] = {}
    codes = [distinct.setdefault(tag, len(distinct)) for trace in traces for tag in _walk(trace, header)]
    names: dict[tuple[str, str], int] = {}
    name = [names.setdefault(tag[:2], len(names)) for tag in distinct]
    values = pl.Series([value for _, _, value in distinct], dtype=pl.String)
    return Tags(np.array(codes), np.array(name), list(names), values)


def _walk(element: Element, header: Header) -> Iterator[Attribute]:
    name = local(element)
    yield name, "", ""
    for child in element:
        if "key" in child.attrib:
            yield from flatten([child])
        elif name == "trace" and local(child) == "event":
            yield from _walk(child, header)
        else:
            header.set_aside[local(child)] += 1
    yield f"/{name}", "", ""


def flatten(elements: Iterable[Element], prefix: str = "", depth: int = 0) -> list[Attribute]:
    """Return attributes, and those inside them under keys like `parent/child`. A list is JSON text."""
    _check_nesting(depth)
    flat: list[Attribute] = []
    for element in elements:
        tag, key = local(element), prefix + element.get("key", "")
        if tag == "list":
            # IEEE 1849 wraps a list's items in <values>, beside its own attributes; XES 2.0 does not.
            wrapper = next((child for child in element if local(child) == "values"), element)
            flat.append(("string", key, json.dumps(_items(wrapper, depth), ensure_ascii=False)))
            if wrapper is not element:
                flat += flatten((child for child in element if child is not wrapper), f"{key}/", depth + 1)
            continue
        if (value := element.get("value")) is not None:
            flat.append((tag if tag in SIMPLE_TYPES else "untyped", key, value))
        if len(element):
            flat += flatten(element, f"{key}/", depth + 1)
    return flat


def _items(parent: Element, depth: int) -> list[dict[str, Any]]:
    """Return each child as its type, key and value, with its own children under 'items'."""
    _check_nesting(depth)
    items: list[dict[str, Any]] = []
    for child in parent:
        inner = _items(child, depth + 1)
        if local(child) == "values":
            items += inner
        else:
            item: dict[str, Any] = {"type": local(child)}
            item |= {name: child.get(name) for name in ("key", "value") if name in child.attrib}
            items.append(item | {"items": inner} if inner else item)
    return items


def _check_nesting(depth: int) -> None:
    if depth > MAX_NESTING:
        raise InputError(f"The log's attributes are nested deeper than the limit of {MAX_NESTING}.")
