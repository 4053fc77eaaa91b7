"""A log's findings in one document."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from workbench import Block, EventLog, Heading, InputError, Note, Result, Table, analyser, stored
from workbench.toolkit import format_figure
from workbench_discovery import dfg
from workbench_explore.summary import summary
from workbench_explore.times.bottlenecks import bottlenecks
from workbench_explore.times.dotted_chart import dotted_chart
from workbench_explore.times.durations import durations
from workbench_explore.times.in_progress import in_progress
from workbench_explore.workload.handovers import handovers
from workbench_explore.workload.resources import resources

EXCERPT_ROWS = 10
MAPS = ("dfg", "dfg_by_time")
LEFT_OUT = {"in_progress_periods", "handovers_handovers"}
"""The ids of the tables that only repeat a picture, as those of the `MAPS` do but for the times of work."""


@stored("workbench_explore.Report")
@dataclass(frozen=True, eq=False)
class Report(Result):
    title: str
    findings: tuple[str, ...]
    sections: Mapping[str, list[Block]]

    def content(self) -> Mapping[str, Any]:
        return {"title": self.title, "findings": self.findings, "sections": list(self.sections)}

    def view(self) -> list[Block]:
        blocks: list[Block] = [Heading(self.title), *map(Note, self.findings)]
        for title, section in self.sections.items():
            blocks += [Heading(title), *_with_excerpts(section)]
        return [*blocks, Heading("Notes")] if self.notes else blocks


@analyser
def report(
    log: EventLog, *, title: str = "Process report", hours: str | None = None, holidays: tuple[date, ...] = ()
) -> Report:
    """Gather a log's findings. Saved as .html, it is one file that needs no network and no script.

    Args:
        log: An event log.
        title: The report's title.
        hours: Count only these working hours, such as "Mon-Fri 8-12 13-17; Sat 9-13".
        holidays: Dates that do not count.
    """
    if log.events.is_empty():
        raise InputError("The log has no events to report on.")
    overview, variants = summary(log), log.variants
    findings = [
        f"{overview.cases:,} cases take {len(variants):,} different ways through {overview.activities:,} activities; "
        f"the commonest has {format_figure(variants.cases[0] / overview.cases, 'share')} of them."
    ]
    parts: dict[str, dict[str, Result]] = {"Overview": {"summary": overview}}
    parts["The process"] = {"dfg": dfg(log), "variants": variants}
    if overview.first or hours or holidays:
        slow = bottlenecks(log, hours=hours, holidays=holidays)
        lengths, progress = durations(log, hours=hours, holidays=holidays), in_progress(log)
        findings += [*lengths.findings[:1], *progress.findings[:-1], *slow.findings]
        map_by_time = dfg(log, by="median", hours=hours, holidays=holidays)
        parts["Time"] = {"bottlenecks": replace(slow, findings=()), "dfg_by_time": map_by_time}
        parts["Cases"] = {
            "durations": replace(lengths, findings=lengths.findings[1:]),
            "in_progress": replace(progress, findings=progress.findings[-1:]),
            "dotted_chart": dotted_chart(log),
        }
    if "resource" in log.events.columns:
        load = resources(log, hours=hours, holidays=holidays)
        parts["Resources"] = {"resources": load, "handovers": handovers(log)}
    sections = {heading: list(_section(results)) for heading, results in parts.items()}
    notes = tuple(note for results in parts.values() for result in results.values() for note in result.notes)
    return Report(title, tuple(findings), sections, notes=notes)


def _section(results: Mapping[str, Result]) -> Iterator[Block]:
    """Yield the blocks of some results, each with its result's name before its id, which makes that unique."""
    for name, result in results.items():
        for block in result.view():
            id = f"{name}_{block.id}" if block.id else ""
            repeats_a_map = name in MAPS and isinstance(block, Table) and id != "dfg_by_time_working"
            if id not in LEFT_OUT and not repeats_a_map:
                yield replace(block, id=id)


def _with_excerpts(blocks: list[Block]) -> Iterator[Block]:
    """Yield the blocks with a long table's first rows in its place, and the whole of it folded away for files."""
    for block in blocks:
        if isinstance(block, Table) and block.rows.height > EXCERPT_ROWS and not block.folded:
            title = f"{block.title}: the first {EXCERPT_ROWS} of {block.rows.height:,}"
            rows = block.rows.head(EXCERPT_ROWS)
            yield replace(block, title=title, rows=rows, excerpt=True, id=f"{block.id}_excerpt")
            yield replace(block, folded=True)
        else:
            yield block
