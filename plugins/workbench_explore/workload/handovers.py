"""Who hands work to whom."""

from dataclasses import dataclass

import polars as pl

import workbench as wb
from workbench.toolkit import counted
from workbench_explore.selecting import corrected, phrased
from workbench_explore.upgrades import NO_COUNT, NO_TEXT, with_columns
from workbench_explore.workload.resources import ROLES, work_with_resources

MAX_ARROWS = 30
PASSED = "event with (resource = {}) directly followed by event with (resource = {})"


@wb.stored(
    "workbench_explore.Handovers",
    upgrades=[with_columns(handovers={"cases": NO_COUNT, "condition": NO_TEXT})],
)
@dataclass(frozen=True, eq=False)
class Handovers(wb.Result):
    handovers: pl.DataFrame
    """How often an event of the `source` is directly followed in its case by one of another resource, the `target`."""
    findings: tuple[str, ...] = ()

    def view(self) -> list[wb.Block]:
        drawn, total = (
            self.handovers["source", "target", "count"].head(MAX_ARROWS).rows(),
            self.handovers.height,
        )
        names = list(dict.fromkeys(name for source, target, _ in drawn for name in (source, target)))
        most = max((count for *_, count in drawn), default=1)
        edges = [
            wb.Edge(names.index(source), names.index(target), f"{count:,}", count / most)
            for source, target, count in drawn
        ]
        caption = f"The {len(drawn)} commonest of {total:,} handovers." if len(drawn) < total else ""
        return [
            *map(wb.Note, self.findings),
            wb.Graph("Handovers", list(map(wb.Node, names)), edges, caption=caption, id="network"),
            wb.Table("All handovers", self.handovers, id="handovers", roles=ROLES, hidden=("condition",)),
        ]


@wb.analyser
def handovers(log: wb.EventLog) -> Handovers:
    """Count how often work passes from one resource to another within a case.

    Args:
        log: An event log with resources.
    """
    work, notes = work_with_resources(log)
    steps = work.select("case", source=pl.col("resource").shift(), target="resource")
    passed = steps.filter(work["case"] == work["case"].shift(), pl.col("source") != pl.col("target"))
    table = passed.group_by("source", "target").agg(count=pl.len(), cases=pl.col("case").n_unique())
    table = table.sort("count", "source", "target", descending=[True, False, False])
    table = table.with_columns(phrased(PASSED, table["source"], table["target"]))
    if log.has_suspensions:
        table = corrected(log, table, passed, _neighbours(work))
    if table.is_empty():
        return Handovers(table, ("Work never passes from one resource to another.",), notes=notes)
    source, target, count, cases, _ = table.row(0)
    finding = (
        f"Work changes hands {counted(passed.height, 'time')} in {counted(log.cases.height, 'case')}, most often "
        f"from '{source}' to '{target}' ({counted(count, 'time')} in {counted(cases, 'case')})."
    )
    return Handovers(table, (finding,), notes=notes)


def _neighbours(work: pl.DataFrame) -> pl.DataFrame:
    """Return the resources of neighbouring events as a condition sees them: all who took part in each."""
    event = pl.col(wb.EventLog.EVENT)
    sources = work.select("case", event + 1, source="resource")
    pairs = sources.join(work.select("case", event, target="resource"), ["case", wb.EventLog.EVENT])
    return pairs["case", "source", "target"].drop_nulls()
