"""A log's findings in one document."""

import dataclasses
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any

from workbench import Block, EventLog, Heading, InputError, Note, Result, Table, analyser, stored
from workbench_discovery import dfg
from workbench_explore.bottlenecks import bottlenecks
from workbench_explore.dotted_chart import dotted_chart
from workbench_explore.durations import durations
from workbench_explore.in_progress import in_progress
from workbench_explore.resources import handovers, resources
from workbench_explore.summary import summary

ROWS = 10


@stored("workbench_explore.Report")
@dataclass(frozen=True, eq=False)
class Report(Result):
    title: str
    findings: tuple[str, ...]
    sections: Mapping[str, list[Block]]

    def content(self) -> Mapping[str, Any]:
        return {"title": self.title, "findings": self.findings, "sections": list(self.sections)}

    def view(self) -> list[Block]:
        sections = (block for title, blocks in self.sections.items() for block in (Heading(title), *blocks))
        return [Heading(self.title), *map(Note, self.findings), *sections, Heading("Notes")]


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
    overview, variants, clock = summary(log), log.variants, {"hours": hours, "holidays": holidays}
    parts: dict[str, list[Result]] = {"Overview": [overview], "The process": [dfg(log), variants]}
    findings = [
        f"{overview.cases:,} cases take {len(variants):,} different ways through {overview.activities:,} activities; "
        f"the commonest has {variants.cases[0] / overview.cases:.0%} of them."
    ]
    if overview.first:
        slow = bottlenecks(log, **clock)
        findings += slow.findings
        parts["Time"] = [dataclasses.replace(slow, findings=()), dfg(log, by="median", **clock)]
        parts["Cases"] = [durations(log, **clock), in_progress(log), dotted_chart(log)]
    if "resource" in log.events.columns:
        parts["Resources"] = [resources(log, **clock), handovers(log)]
    sections = {
        name: [block for each in results for block in _brief(each)] for name, results in parts.items()
    }
    notes = tuple(note for results in parts.values() for each in results for note in each.notes)
    return Report(title, tuple(findings), sections, notes=notes)


def _brief(result: Result) -> Iterator[Block]:
    """Cut tables short, and leave out those that only repeat a picture."""
    for block in result.view():
        if not isinstance(block, Table):
            yield block
        elif block.title not in ("All paths", "Waiting time", "Periods", "All handovers"):
            cut = f": the first {ROWS} of {block.rows.height:,}" * (block.rows.height > ROWS)
            yield Table(block.title + cut, block.rows.head(ROWS))
