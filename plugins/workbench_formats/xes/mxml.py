"""Event logs in MXML, the format of ProM before XES (van Dongen and van der Aalst, 2005)."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

import polars as pl

from workbench import File, InputError, reader
from workbench_formats.sheet import Sheet, Traces
from workbench_formats.xes.tags import check_attributes
from workbench_formats.xml_documents import Document, has_root, local, utf8_blocks

_KEYS = {
    "WorkflowModelElement": "concept:name",
    "EventType": "lifecycle:transition",
    "Timestamp": "time:timestamp",
    "Originator": "org:resource",
}


@reader(".mxml", recognises=has_root("WorkflowLog"))
def read_mxml(file: File) -> Traces:
    cases: list[dict[str, str]] = []
    events: list[dict[str, str]] = []
    trace: list[int] = []
    for instance in _instances(file):
        entries = [_fields(child) for child in instance if local(child) == "AuditTrailEntry"]
        events += entries
        trace += [len(cases)] * len(entries)
        cases.append(_fields(instance))
        if "id" in instance.attrib:
            cases[-1]["concept:name"] = instance.attrib["id"]
    if not cases:
        raise InputError(f"{file.name} has no process instances.")
    of_events, of_cases = _table(events), _table(cases)
    return Traces(
        name=file.name,
        cells=of_events,
        place=lambda row: f"instance {trace[row] + 1:,}, entry {row - trace.index(trace[row]) + 1:,}",
        untyped=frozenset(of_events.columns),
        trace=pl.Series(trace, dtype=pl.UInt32),
        cases=Sheet(name=file.name, cells=of_cases, untyped=frozenset(of_cases.columns)),
    )


def _instances(file: File) -> Iterator[Element]:
    """Yield each process instance as soon as it is whole, so that the document is never held."""
    document = Document(file.name, "WorkflowLog", "an MXML log")

    def finished(*, but_last: bool) -> Iterator[Element]:
        root = [] if document.root is None else list(document.root)
        processes = [child for child in root if local(child) == "Process"]
        for process in processes:
            children = document.take(process, but_last=but_last and process is processes[-1])
            yield from (child for child in children if local(child) == "ProcessInstance")

    for block in utf8_blocks(file):
        document.feed(block)
        yield from finished(but_last=True)
    document.close()
    yield from finished(but_last=False)


def _fields(element: Element) -> dict[str, str]:
    """Return an instance's or an entry's data and its own fields, under the keys of XES."""
    data = (attribute for child in element if local(child) == "Data" for attribute in child)
    fields = {attribute.get("name", ""): attribute.text for attribute in data}
    for child in element:
        if key := _KEYS.get(local(child)):
            fields[key] = child.get("unknowntype") or child.text
    return {key: text.strip() for key, text in fields.items() if key and text and text.strip()}


def _table(records: list[dict[str, str]]) -> pl.DataFrame:
    keys = dict.fromkeys(key for record in records for key in record)
    check_attributes(len(keys))
    columns = [pl.Series(key, [record.get(key) for record in records], pl.String) for key in keys]
    return pl.DataFrame(columns or None, height=len(records))
