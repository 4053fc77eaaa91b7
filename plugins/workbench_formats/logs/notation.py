"""Logs as textbooks write them: `[<a,b,c,d>^3, <a,c,b,d>^2, <a,e,d>]`."""

import re

import numpy as np
import polars as pl

from workbench import File, InputError, reader
from workbench_formats.sheet import Sheet, Traces

MAX_EVENTS = 20_000_000

_OPENING = re.compile(r"\s*(?:\w+\s*=\s*)?\[\s*(?=[<⟨〈〈])")
_TRACE = re.compile(
    r"""[<⟨〈〈](?P<activities>(?:"[^"]*"|[^<>⟨⟩〈〉〈〉"])*)[>⟩〉〉]
    \s*(?:\^?\s*\{?(?P<times>[0-9⁰¹²³⁴⁵⁶⁷⁸⁹]{1,18})\}?)?\s*[,;]?\s*""",
    re.VERBOSE,
)
_ACTIVITY = re.compile(r'\s*(?:"([^"]+)"\s*|([^,"\s][^,"]*))(?:,(?=.)|\Z)', re.DOTALL)
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")


def _is_notation(head: bytes) -> bool:
    """Tell a log in this notation by its ASCII characters alone, since the encoding is not known yet."""
    opening = rb"[\x80-\xff\s]*([\w\x80-\xff]+\s*=\s*)?\[\s*[<\xe2\xe3\xe8]"
    return re.match(opening, head.replace(b"\0", b"")) is not None


@reader(".txt", recognises=_is_notation)
def read_notation(file: File) -> Traces:
    """Read a multiset of traces. The cases are numbered from 1, and a name with a comma goes in quotes."""
    traces = _parse(file.name, file.text())
    if (size := sum(max(len(activities), 1) * times for activities, times in traces)) > MAX_EVENTS:
        limit = f"the limit for this notation is {MAX_EVENTS:,}"
        raise InputError(f"{file.name} stands for {size:,} events; {limit}.")

    variants = pl.Series("concept:name", [activities for activities, _ in traces], pl.List(pl.String))
    cases = variants.gather(np.repeat(np.arange(len(traces)), [times for _, times in traces]))
    events = cases.to_frame().with_row_index("trace").filter(cases.list.len() > 0).explode("concept:name")
    ids = pl.select(pl.int_range(1, len(cases) + 1).cast(pl.String).alias("concept:name"))
    return Traces(
        name=file.name,
        cells=events.select("concept:name"),
        place=lambda row: f"event {row + 1:,}",
        trace=events["trace"],
        cases=Sheet(name=file.name, cells=ids),
    )


def _parse(name: str, text: str) -> list[tuple[list[str], int]]:
    """Return each trace's activities, and how often it occurs."""

    def fault(position: int, expected: str) -> InputError:
        line = text.count("\n", 0, position) + 1
        following = text[position : position + 20].strip()
        instead = repr(following) if following else "the end"
        return InputError(f"{name}, line {line}: expected {expected}, but found {instead}.")

    opening = _OPENING.match(text)
    if not opening:
        raise fault(0, "a log such as [<a,b>^2, <a,c>]")
    position = opening.end()
    traces: list[tuple[list[str], int]] = []
    while trace := _TRACE.match(text, position):
        activities = []
        position, end = trace.span("activities")
        while trace["activities"].strip() and position < end:
            if not (activity := _ACTIVITY.match(text, position, end)):
                raise fault(position, "an activity")
            activities.append(activity[1] or activity[2].rstrip())
            position = activity.end()
        traces.append((activities, int((trace["times"] or "1").translate(_SUPERSCRIPTS))))
        position = trace.end()
    if text[position:].strip(" \t\n.") != "]":
        raise fault(position, "a trace such as <a,b>^2 or the closing ]")
    return traces
