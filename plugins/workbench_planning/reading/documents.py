"""Plans from dicts, frames, TOML and JSON, and to TOML."""

import json
import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import date, time
from math import isnan
from typing import Any

import polars as pl

from workbench import File, InputError, NamedTable, Notes, conversion, read_table, reader, writer
from workbench.toolkit import listing
from workbench_planning.model.headings import is_occasional, is_remark, slug, unknown_figure
from workbench_planning.model.production_plan import FIGURES, VERSION, Owner, ProductionPlan, spec_of
from workbench_planning.reading.assembly import MAX_CELLS, assemble
from workbench_planning.reading.entries import SCHEMA, PlanEntries, declarations_first, number_words
from workbench_planning.reading.periods import is_calendar_name

Entry = tuple[str | None, dict[str, str], Any, str]
"""A figure; its product, resource or period; its value or values; and its place, as a message names it."""
Records = Mapping[Any, Any] | list[Any]
"""A table's records by name, or a list of records that hold their names."""


@conversion
def plan_of_dict(tables: dict) -> ProductionPlan:  # type: ignore[type-arg]
    return _of_mapping("The plan", tables)


@reader(".toml", recognises=lambda head: re.search(rb"(?mi)^\s*\[+products[.\]]", head.replace(b"\0", b"")))
def read_plan_toml(file: File) -> ProductionPlan:
    content, notes = file.utf8()
    try:
        return _of_mapping(file.name, tomllib.loads(content.decode()), notes)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{file.name} is not valid TOML: {error}.") from None


@reader(".json")
def read_plan_json(file: File) -> ProductionPlan:
    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(mapping := dict(pairs)) < len(pairs):
            counts = Counter(key for key, _ in pairs)
            raise InputError(f"{file.name}: '{next(key for key in counts if counts[key] > 1)}' is repeated.")
        return mapping

    content, notes = file.utf8()
    try:
        tables = json.loads(content.decode(), object_pairs_hook=without_repeats)
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{file.name} is not valid JSON: {error}.") from None
    return _of_mapping(file.name, tables if isinstance(tables, dict) else {}, notes)


@writer(".toml", "application/toml")
def write_plan_toml(plan: ProductionPlan) -> bytes:
    content = plan.content()
    lines = [f"version = {plan.format_version}", f"periods = {_toml(plan.periods)}"]
    for owner in ("product", "resource"):
        for record in content[f"{owner}s"]:
            lines += ["", f"[{owner}s.{_toml(record.pop(owner))}]"]
            for key, value in record.items():
                if value is not None:
                    lines.append(f"{key if key.isascii() else _toml(key)} = {_toml(value)}")
    for (product,), rows in plan.usage.group_by("product", maintain_order=True):
        lines += ["", f"[usage.{_toml(product)}]"]
        lines += [f"{_toml(name)} = {_toml(hours)}" for name, hours in rows["resource", "hours"].iter_rows()]
    return "\n".join([*lines, ""]).encode()


def _toml(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_toml, value))}]"
    if value is None:
        return "nan"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f").removesuffix(".0")


def _of_mapping(source: str, tables: Mapping[Any, Any], notes: Notes = ()) -> ProductionPlan:
    """Return the plan of some tables, each of which is a frame, a list of records, or its records by name."""
    tables = {str(name): table for name, table in tables.items() if not is_remark(str(name))}
    tables.pop("provenance", None)
    collected = PlanEntries(source)
    collected.set_version(tables.pop("version", VERSION))
    periods = _period_names(tables.pop("periods", ()), source)
    for name in sorted(tables, key=declarations_first):
        if not collected.is_plan_table(name):
            raise InputError(
                f"{source}: a plan has no table '{name}', only periods, products, resources, usage and demand."
            )
        if isinstance(tables[name], Mapping | list):
            entries = list(_entries(collected, name, tables[name], periods))
            longest = max((len(value) for _, _, value, _ in entries if isinstance(value, list)), default=0)
            periods = periods or [str(number + 1) for number in range(longest)]
            _add(collected, entries, periods)
            if isinstance(tables[name], list):
                collected.record_rows(len(collected.parts) - 1, name, f"{source}, {name}")
        elif isinstance(tables[name], str | int | float | date | time | None):
            raise InputError(
                f"{source}: '{name}' must be a table, not a single value or the name of a file. "
                "Write its rows into the plan, or make the tables the sheets of one workbook."
            )
        else:
            frame = read_table(tables[name])
            collected.add_table(name, NamedTable(frame, frame, lambda row: f"row {row + 1:,}"))
    return assemble(collected, periods, notes)


def _period_names(periods: object, source: str) -> list[str]:
    if isinstance(periods, int) and 0 < periods <= MAX_CELLS:
        return [str(number + 1) for number in range(periods)]
    if not isinstance(periods, list | tuple):
        raise InputError(f"{source}: 'periods' must be a list of names, or their number.")
    names = [str(name).strip() for name in periods]
    if len(set(names)) < len(names):
        raise InputError(f"{source}: a period is repeated among {listing(names)}.")
    return names


def _entries(collected: PlanEntries, table: str, records: Records, periods: list[str]) -> Iterator[Entry]:
    kind, default = slug(table), collected.main_figure(table, collected.source)
    owner = spec_of(default or "price").owner
    for name, record, place in _named_records(records, owner, f"{collected.source}, {table}"):
        if name is None or not str(name).strip():
            raise InputError(f"{place}: it must name its {owner}.")
        if not isinstance(record, Mapping) and kind == "usage":
            raise InputError(f"{place}: it must give the hours by resource.")
        record = dict(record) if isinstance(record, Mapping) else {default or "price": record}
        labels: dict[str, str] = {owner: str(name).strip()}
        for key in ("resource", "period") if kind == "usage" else ("period",):
            if key in record:
                labels[key] = str(record.pop(key)).strip()
        if kind in ("products", "resources"):
            yield None, labels, None, place
        if kind == "usage":
            yield from _usage_entries(labels, record, place)
        else:
            main = None if kind == "resources" else default
            yield from _figure_entries(collected, labels, record, place, main, periods)


def _named_records(records: Records, owner: str, where: str) -> list[tuple[Any, Any, str]]:
    """Return the name, the remaining fields and the place of each record."""
    if isinstance(records, Mapping):
        return [(name, record, f"{where}.{name}") for name, record in records.items()]
    named = []
    for number, record in enumerate(records, 1):
        fields = record if isinstance(record, Mapping) else {}
        rest = {key: value for key, value in fields.items() if key not in (owner, "name")}
        named.append((fields.get(owner, fields.get("name")), rest, f"{where}, record {number}"))
    return named


def _usage_entries(labels: dict[str, str], record: dict[Any, Any], place: str) -> Iterator[Entry]:
    if "resource" not in labels:
        for resource, hours in record.items():
            yield "hours", labels | {"resource": str(resource).strip()}, hours, f"{place}.{resource}"
        return
    for key in record:
        if key != "hours" and not is_remark(str(key)):
            raise InputError(f"{place}: a usage has no '{key}', only product, resource and hours.")
    yield "hours", labels, record.get("hours"), f"{place}.hours"


def _figure_entries(
    collected: PlanEntries,
    labels: dict[str, str],
    record: dict[Any, Any],
    place: str,
    main: str | None,
    periods: list[str],
) -> Iterator[Entry]:
    """Yield the figures of one record. In the table of a `main` figure, its other keys are periods."""
    owner: Owner = "product" if "product" in labels else "resource"
    values = {str(key).strip(): value for key, value in record.items() if not is_remark(str(key))}
    figures = {key: main if key == main else collected.figure(key, place) for key in values}
    only_periods = len(values) > 1 and not any(figures.values())
    for key, value in values.items():
        figure = figures[key]
        if figure is None and main and (only_periods or key in periods or is_calendar_name(key)):
            yield main, labels | {"period": key}, value, f"{place}.{key}"
        elif figure is None or spec_of(figure).owner != owner:
            raise unknown_figure(key, owner, place)
        elif figure == "cost" and isinstance(value, Mapping) and not _is_by_period(value, periods):
            for part, cost in value.items():
                yield _cost_part(collected, str(part), place), labels, cost, f"{place}.cost.{part}"
        elif value is not None or collected.version > 1:
            yield figure, labels, value, f"{place}.{key}"


def _is_by_period(costs: Mapping[Any, Any], periods: list[str]) -> bool:
    """Return whether the keys of a cost are periods, and not its parts."""
    if periods:
        return any(str(key) in periods for key in costs)
    return all(is_calendar_name(str(key)) for key in costs)


def _cost_part(collected: PlanEntries, part: str, where: str) -> str:
    name = slug(part).removesuffix("_cost")
    figure = f"{name}_cost"
    if figure in FIGURES:
        raise InputError(
            f"{where}: '{part}' is no part of the unit cost. Give it as a figure of its own, {figure}."
        )
    if is_occasional(figure):
        raise unknown_figure(figure, "product", where)
    collected.nested_parts.add(name)
    return figure


def _add(collected: PlanEntries, entries: list[Entry], periods: list[str]) -> None:
    rows, places = [], []
    for figure, labels, value, place in entries:
        if isinstance(value, list):
            if len(value) != len(periods):
                raise InputError(f"{place}: there are {len(value)} numbers for {len(periods)} periods.")
            value = dict(zip(periods, value, strict=True))
        by_period = value if isinstance(value, Mapping) else {labels.get("period"): value}
        for period, cell in by_period.items():
            try:
                number = _number(cell, figure or "")
            except (TypeError, ValueError, OverflowError):
                raise InputError(f"{place}: {cell!r:.40} is not a number.") from None
            period_name = None if period is None else str(period).strip()
            rows.append((figure, labels.get("product"), labels.get("resource"), period_name, number))
            places.append(place)
    collected.add(len(rows), places.__getitem__, pl.DataFrame(rows, SCHEMA, orient="row").to_dict())


def _number(cell: Any, figure: str) -> float | None:
    """Return a cell's number, or None if it is empty. Only whole units can be true or false."""
    if isinstance(cell, str | bool):
        text = str(cell).strip().lower()
        cell = number_words(figure).get(text, text) or None
    if cell is None or isnan(number := float(cell)):
        return None
    return number
