"""The folder stored_types lists the fields of every version of every stored type. It is added to, never changed."""

import dataclasses
import json
from pathlib import Path
from typing import get_args, get_type_hints

import pytest

import workbench as wb
from workbench.storage.stored_types import by_tag, stored_type

RECORDED = {
    tag: versions
    for path in sorted(Path(__file__).with_name("stored_types").iterdir())
    for tag, versions in json.loads(path.read_text()).items()
}
NEVER_STORED = {"Result", "StoredView", "PartitionedLog"}


def is_ours(cls):
    return cls.__module__.partition(".")[0] in {plugin.module.partition(".")[0] for plugin in wb.plugins()}


def dataclasses_within(annotation, found):
    if dataclasses.is_dataclass(annotation) and is_ours(annotation) and annotation not in found:
        found.add(annotation)
        hints = get_type_hints(annotation)
        for inner in (
            *(hints[field.name] for field in dataclasses.fields(annotation)),
            *annotation.__subclasses__(),
        ):
            dataclasses_within(inner, found)
    for inner in get_args(annotation):
        dataclasses_within(inner, found)
    return found


def test_whatever_a_result_can_hold_has_a_recorded_tag():
    held = {cls for cls in dataclasses_within(wb.Result, set()) if cls.__name__ not in NEVER_STORED}
    assert [cls for cls in held if stored_type(cls).tag not in by_tag] == []
    assert {tag for tag, kind in by_tag.items() if is_ours(kind.cls)} == RECORDED.keys()


@pytest.mark.parametrize("tag", RECORDED)
def test_a_stored_type_changes_its_fields_only_with_an_upgrade(tag):
    wb.plugins()
    kind, versions = by_tag[tag], RECORDED[tag]
    assert kind.version == len(versions)
    fields = {field.name: field for field in dataclasses.fields(kind.cls)}
    recorded = set(versions[-1].split())
    assert recorded <= fields.keys()
    for added in (fields[name] for name in fields.keys() - recorded):
        assert (added.default, added.default_factory) != (dataclasses.MISSING, dataclasses.MISSING)
