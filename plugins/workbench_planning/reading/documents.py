"""Plans from dicts, frames, TOML and JSON, and to TOML."""

import json
import re
import tomllib
from collections.abc import Iterator, Mapping
from datetime import date, time
from math import isnan
from typing import Any

import polars as pl

from workbench import File, InputError, NamedTable, conversion, read_table, reader, writer
from workbench.toolkit import listing
from workbench_planning.model.headings import is_occasional, is_remark, unknown_figure, word
from workbench_planning.model.production_plan import FIGURES, VERSION, Owner, ProductionPlan, figure_of
from workbench_planning.reading.assembly import MAX_CELLS, assemble
from workbench_planning.reading.entries import PlanEntries, declarations_first, number_words, readable_version
from workbench_planning.reading.periods import is_calendar_name

Entry = tuple[str | None, dict[str, str], Any, str]
"""A figure, whose it is, its value or values, and its place."""


@conversion
def plan_of_dict(tables: dict) -> ProductionPlan:  # type: ignore[type-arg]
    return _of_mapping("The plan", tables, [])


@reader(".toml", recognises=lambda head: re.search(rb"(?mi)^\s*\[+products[.\]]", head.replace(b"\0", b"")))
def read_plan_toml(file: File) -> ProductionPlan:
    content, guessed = file.utf8()
    text, notes = content.decode(), list(guessed)
    try:
        return _of_mapping(file.name, tomllib.loads(text), notes)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{file.name} is not valid TOML: {error}.") from None


@reader(".json")
def read_plan_json(file: File) -> ProductionPlan:
    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(mapping := dict(pairs)) < len(pairs):
            keys = [key for key, _ in pairs]
            raise InputError(
                f"{file.name}: '{next(key for key in mapping if keys.count(key) > 1)}' is repeated."
            )
        return mapping

    content, guessed = file.utf8()
    text, notes = content.decode(), list(guessed)
    try:
        tables = json.loads(text, object_pairs_hook=without_repeats)
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{file.name} is not valid JSON: {error}.") from None
    return _of_mapping(file.name, tables if isinstance(tables, dict) else {}, notes)


@writer(".toml", "application/toml")
def write_plan_toml(plan: ProductionPlan) -> bytes:
    def text(value: Any) -> str:
        if isinstance(value, list | tuple):
            return f"[{', '.join(map(text, value))}]"
        return (
            "nan"
            if value is None
            else json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f").removesuffix(".0")
        )

    content, lines = plan.content(), [f"version = {plan.format_version}", f"periods = {text(plan.periods)}"]
    for owner in ("product", "resource"):
        for record in content[f"{owner}s"]:
            lines += ["", f"[{owner}s.{text(record.pop(owner))}]"]
            lines += [
                f"{key if key.isascii() else text(key)} = {text(value)}"
                for key, value in record.items()
                if value is not None
            ]
    for (product,), rows in plan.usage.group_by("product", maintain_order=True):
        lines += [
            "",
            f"[usage.{text(product)}]",
            *(f"{text(name)} = {text(hours)}" for name, hours in rows["resource", "hours"].iter_rows()),
        ]
    return "\n".join([*lines, ""]).encode()


def _of_mapping(source: str, tables: Mapping[Any, Any], notes: list[str]) -> ProductionPlan:
    """A table is a frame, a list of records, or its records by name."""
    tables = {str(name): table for name, table in tables.items() if not is_remark(str(name))}
    tables.pop("provenance", None)
    collected = PlanEntries(source, readable_version(tables.pop("version", VERSION), source))
    periods = tables.pop("periods", ())
    if not isinstance(periods, int | list | tuple) or (
        isinstance(periods, int) and not 0 < periods <= MAX_CELLS
    ):
        raise InputError(f"{source}: 'periods' must be a list of names, or their number.")
    periods = [str(name).strip() for name in (range(1, periods + 1) if isinstance(periods, int) else periods)]
    if len(set(periods)) < len(periods):
        raise InputError(f"{source}: a period is repeated among {listing(periods)}.")

    for name in sorted(tables, key=declarations_first):
        if not collected.is_plan_table(name):
            raise InputError(
                f"{source}: a plan has no table '{name}', only periods, products, resources, usage and demand."
            )
        if isinstance(tables[name], Mapping | list):
            entries = list(_entries(collected, name, tables[name], periods))
            longest = max((len(each[2]) for each in entries if isinstance(each[2], list)), default=0)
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
            collected.melt(name, NamedTable(frame, frame, lambda row: f"row {row + 1:,}"))
    return assemble(collected, periods, notes)


def _entries(
    collected: PlanEntries, table: str, records: Mapping[Any, Any] | list[Any], periods: list[str]
) -> Iterator[Entry]:
    kind, default = word(table), collected.main_figure(table, collected.source)
    owner = "product" if kind == "usage" else figure_of(default or "price").owner
    for number, item in enumerate(records.items() if isinstance(records, Mapping) else records, 1):
        if isinstance(records, Mapping):
            name, record, place = item[0], item[1], f"{table}.{item[0]}"
        else:
            fields = item if isinstance(item, Mapping) else {}
            record = {key: value for key, value in fields.items() if key not in (owner, "name")}
            name, place = fields.get(owner, fields.get("name")), f"{table}, record {number}"
        if name is None or not str(name).strip():
            raise InputError(f"{collected.source}, {place}: it must name its {owner}.")
        if not isinstance(record, Mapping) and kind == "usage":
            raise InputError(f"{collected.source}, {place}: it must give the hours by resource.")
        record = dict(record) if isinstance(record, Mapping) else {default or "price": record}
        whose: dict[str, str] = {owner: str(name).strip()}
        for key in ("resource", "period") if kind == "usage" else ("period",):
            if key in record:
                whose[key] = str(record.pop(key)).strip()
        if kind in ("products", "resources"):
            yield None, whose, None, place
        if kind == "usage":
            yield from _usage_entries(collected, whose, record, place)
        else:
            main = None if kind == "resources" else default
            yield from _figure_entries(collected, whose, record, place, main, periods)


def _usage_entries(
    collected: PlanEntries, whose: dict[str, str], record: dict[Any, Any], place: str
) -> Iterator[Entry]:
    if "resource" not in whose:
        for resource, hours in record.items():
            yield "hours", whose | {"resource": str(resource).strip()}, hours, f"{place}.{resource}"
        return
    for key in record:
        if key != "hours" and not is_remark(str(key)):
            raise InputError(
                f"{collected.source}, {place}: a usage has no '{key}', only product, resource and hours."
            )
    yield "hours", whose, record.get("hours"), f"{place}.hours"


def _figure_entries(
    collected: PlanEntries,
    whose: dict[str, str],
    record: dict[Any, Any],
    place: str,
    main: str | None,
    periods: list[str],
) -> Iterator[Entry]:
    """Yield the figures of one record. In the table of a `main` figure, its other keys are periods."""
    where = f"{collected.source}, {place}"
    owner: Owner = "product" if "product" in whose else "resource"
    values = {str(key).strip(): value for key, value in record.items() if not is_remark(str(key))}
    figures = {key: main if key == main else collected.figure(key, where) for key in values}
    only_periods = len(values) > 1 and not any(figures.values())
    for key, value in values.items():
        figure = figures[key]
        if figure is None and main and (only_periods or key in periods or is_calendar_name(key)):
            yield main, whose | {"period": key}, value, f"{place}.{key}"
        elif figure is None or figure_of(figure).owner != owner:
            raise unknown_figure(key, owner, where)
        elif figure == "cost" and isinstance(value, Mapping) and not _is_by_period(value, periods):
            for part, cost in value.items():
                yield _cost_part(collected, str(part), where), whose, cost, f"{place}.cost.{part}"
        elif value is not None or collected.version > 1:
            yield figure, whose, value, f"{place}.{key}"


def _is_by_period(costs: Mapping[Any, Any], periods: list[str]) -> bool:
    """Return whether the keys of a cost are periods, and not its parts."""
    if periods:
        return any(str(key) in periods for key in costs)
    return all(is_calendar_name(str(key)) for key in costs)


def _cost_part(collected: PlanEntries, part: str, where: str) -> str:
    name = word(part).removesuffix("_cost")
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
    for figure, whose, value, place in entries:
        if isinstance(value, list) and len(value) != len(periods):
            raise InputError(
                f"{collected.source}, {place}: there are {len(value)} numbers for {len(periods)} periods."
            )
        by_period = dict(zip(periods, value, strict=True)) if isinstance(value, list) else value
        for period, cell in (
            by_period.items() if isinstance(by_period, Mapping) else [(whose.get("period"), value)]
        ):
            try:
                number = _number(cell, figure or "")
            except (TypeError, ValueError, OverflowError):
                raise InputError(f"{collected.source}, {place}: {cell!r:.40} is not a number.") from None
            label = None if period is None else str(period).strip()
            rows.append((figure, whose.get("product"), whose.get("resource"), label, number))
            places.append(place)
    schema = dict.fromkeys(["figure", "product", "resource", "period"], pl.String) | {"value": pl.Float64}
    collected.add(len(rows), places.__getitem__, pl.DataFrame(rows, schema, orient="row").to_dict())


def _number(cell: Any, figure: str) -> float | None:
    """Return a cell's number, or None if it is empty. Only whole units can be true or false."""
    if isinstance(cell, str | bool):
        text = str(cell).strip().lower()
        cell = number_words(figure).get(text, text) or None
    if cell is None or isnan(number := float(cell)):
        return None
    return number
