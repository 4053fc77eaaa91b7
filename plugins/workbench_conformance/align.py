"""Optimal alignments: the fewest events to drop and activities to add for each trace to be a run of the model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

import workbench as wb
from workbench_conformance.preparing import TIME_LIMIT, plain_net, prepare, refuse_without_end
from workbench_conformance.soundness import unboundedness

if TYPE_CHECKING:
    from workbench_conformance.kernels.searcher import Searcher

KINDS = pl.Enum(["synchronous", "log", "model", "silent"])
SYNCHRONOUS, LOG, MODEL, SILENT = range(4)
MAX_FINDINGS = 5

ROLES: dict[str, wb.Role] = {"case": "case", "activity": "activity", "fitness": "score"}
ROLES |= {"deviation": "text", "problem": "text", "activities": "trace", "alignment": "trace"}
ROLES |= dict.fromkeys(["variant", "cases", "deviations", "times"], "count")


@wb.stored("workbench_conformance.Alignments")
@dataclass(frozen=True, eq=False)
class Alignments(wb.Result):
    """`fitness` and `deviations` are None unless every variant was aligned."""

    fitness: float | None
    deviations: int | None
    fitting_cases: int
    unaligned_cases: int
    shortest_run: int
    commonest: pl.DataFrame
    """Each deviation: the `activity` that was `skipped` or `extra`, in how many `cases` and how many `times`."""
    variants: pl.DataFrame
    """As `variants` lists them: `activities`, `cases`, and `deviations` and `fitness` or the `problem`."""
    moves: pl.DataFrame
    """Each `variant`'s moves in order: their `kind`, `activity` and `transition`."""
    cases: pl.DataFrame | None
    """Each `case` with its `variant`, `deviations` and `fitness`, if the log knows its cases."""
    net: wb.PetriNet

    @property
    def findings(self) -> list[str]:
        """The commonest deviations in words."""
        sentences = []
        for deviation, name, cases, _ in self.commonest.head(MAX_FINDINGS).iter_rows():
            what = f"Skipped '{name}'"
            if deviation == "extra":
                what = f"Did '{name}' where the model does not allow it"
            sentences.append(f"{what} in {cases:,} {'case' if cases == 1 else 'cases'}.")
        return sentences

    def content(self) -> Mapping[str, Any]:
        moves = self.moves.group_by("variant").agg(moves=pl.struct("kind", "activity", "transition"))
        variants = self.variants.join(moves, "variant", "left", maintain_order="left")
        aligned = variants.filter(pl.col("problem").is_null()).with_columns(pl.col("moves").fill_null([]))
        unaligned = variants.drop_nulls("problem")["variant", "activities", "cases", "problem"]
        fields = {name: value for name, value in super().content().items() if name not in ("net", "moves")}
        return fields | {
            "findings": self.findings,
            "variants": aligned.drop("problem"),
            "unaligned": unaligned,
        }

    def view(self) -> list[wb.Block]:
        fitness = "unknown" if self.fitness is None else wb.Figure(self.fitness, "score")
        counts = {"Cases": int(self.variants["cases"].sum()), "Fitting cases": self.fitting_cases}
        faults = {"Deviations": self.deviations, "Not aligned": self.unaligned_cases or None}
        cases = (
            [] if self.cases is None else [wb.Table("Cases", self.cases, id="cases", roles=ROLES, main=True)]
        )
        return [
            wb.Facts({"Fitness": fitness, **counts, **faults}),
            *map(wb.Note, self.findings),
            self.net.picture(self._alerts(), "Deviations"),
            *cases,
            wb.Table("Commonest deviations", self.commonest, id="commonest", roles=ROLES),
            self._alignments(),
        ]

    def _alignments(self) -> wb.Table:
        extra, skipped = pl.format("[extra: {}]", "activity"), pl.format("[skipped: {}]", "activity")
        move = pl.when(kind="log").then(extra).when(kind="model").then(skipped).otherwise("activity")
        visible = self.moves.filter(pl.col("kind") != "silent").select("variant", alignment=move)
        rows = self.variants.join(visible.group_by("variant").all(), "variant", "left", maintain_order="left")
        alignment = pl.when(pl.col("problem").is_null()).then(pl.col("alignment").fill_null([]))
        rows = rows.select("variant", "cases", "deviations", "fitness", alignment, "activities", "problem")
        hidden = () if self.unaligned_cases else ("activities", "problem")
        return wb.Table(
            "Alignments", rows, id="variants", roles=ROLES, hidden=hidden, main=self.cases is None
        )

    def _alerts(self) -> dict[str, tuple[str, float]]:
        """A skip belongs to its transition, and an extra event to every transition with its label."""
        skips = self.moves.filter(kind="model").join(self.variants["variant", "cases"], "variant")
        skipped = dict(skips.group_by("transition").agg(pl.sum("cases")).iter_rows())
        extra = dict(self.commonest.filter(deviation="extra")["activity", "times"].iter_rows())
        alerts = {}
        for id, label in self.net.labels.items():
            counts = {"skipped": skipped.get(id, 0), "extra": extra.get(label, 0)}
            if total := sum(counts.values()):
                alerts[id] = ", ".join(f"{times:,} {what}" for what, times in counts.items() if times), total
        most = max((total for _, total in alerts.values()), default=1)
        return {id: (text, total / most) for id, (text, total) in alerts.items()}


@wb.analyser
def align(
    log: wb.EventLog | wb.Variants, net: wb.PetriNet, *, time_limit: wb.Seconds = TIME_LIMIT
) -> Alignments:
    """Compare each case with its nearest run of a model, and show where they differ.

    An extra event and a skipped activity each count as one deviation. Fitness is 1 less the deviations over the most
    that there could be: the events, plus the model's shortest run for each case.

    Args:
        log: An event log.
        net: A model: PNML, BPMN, or the result of discover.
        time_limit: The seconds after which the remaining variants are reported as not aligned.
    """
    from workbench_conformance.kernels.searcher import PROBLEMS, Searcher

    prepare()
    variants = log.variants if isinstance(log, wb.EventLog) else log
    refuse_without_end(net, variants)
    searcher, pump = Searcher(net, variants.activities, time_limit), unboundedness(net)
    notes: wb.Notes = (pump,) if pump else ()
    shortest_run = _shortest_run(searcher, notes)
    lengths, ways = searcher.ways(variants.steps.astype(np.int32), variants.offsets)
    moves, is_aligned = _moves(variants, searcher, lengths, ways), lengths >= 0
    deviating = moves.filter(pl.col("kind").is_in(["log", "model"]))
    costs = np.bincount(deviating["variant"], minlength=len(variants) + 1)[1:]
    worst = variants.lengths + shortest_run
    known_costs = pl.Series(costs).set(pl.Series(~is_aligned), None)
    table = pl.select(
        variant=np.arange(1, len(variants) + 1),
        activities=variants.traces(),
        cases=variants.cases,
        deviations=known_costs,
        fitness=1 - known_costs / pl.Series(np.maximum(worst, 1)),
        problem=pl.Series(lengths).replace_strict(PROBLEMS, default=None, return_dtype=pl.String),
    )

    fitness = deviations = cases = None
    if unaligned := int(variants.cases[~is_aligned].sum()):
        causes = " or ".join(table["problem"].drop_nulls().unique(maintain_order=True))
        notes += (
            f"{(~is_aligned).sum():,} variant(s) of {unaligned:,} case(s) were not aligned, as {causes}. "
            "So there is no fitness, and the counts are those of the other cases.",
        )
    else:
        deviations = int(costs @ variants.cases)
        fitness = 1 - deviations / max(int(worst @ variants.cases), 1)
    if isinstance(log, wb.EventLog):
        by_case = table["variant", "deviations", "fitness"][log.variant_of_cases]
        cases = log.cases.select("case").hstack(by_case)
    return Alignments(
        fitness=fitness,
        deviations=deviations,
        fitting_cases=int(variants.cases[is_aligned & (costs == 0)].sum()),
        unaligned_cases=unaligned,
        shortest_run=shortest_run,
        commonest=_commonest(deviating, variants),
        variants=table,
        moves=moves,
        cases=cases,
        net=plain_net(net),
        notes=notes,
    )


def _shortest_run(searcher: "Searcher", notes: wb.Notes) -> int:
    """Return the fewest activities in a run of the net, or refuse a net without one and add the `notes` on it."""
    from workbench_conformance.kernels.searcher import PROBLEMS

    [length], way = searcher.ways(np.zeros(0, np.int32), np.zeros(2, np.int64))
    if length < 0:
        cause = "it cannot reach its final marking"
        if length in PROBLEMS:
            cause = f"it has no known run, as {PROBLEMS[length]}"
        raise wb.InputError(" ".join([f"No variant can be aligned with this net: {cause}.", *notes]))
    return int((searcher.wiring.label[way - len(searcher.wiring.label)] >= 0).sum())


def _moves(
    variants: wb.Variants, searcher: "Searcher", lengths: np.ndarray, ways: np.ndarray
) -> pl.DataFrame:
    """Spell out the searcher's moves: a transition with the log, a transition alone, or -1 for the log alone."""
    label = searcher.wiring.label
    alone, transition = np.divmod(ways, len(label))
    kind = np.select([alone == 0, alone < 0, label[transition] >= 0], [SYNCHRONOUS, LOG, MODEL], SILENT)
    activity = label[transition]
    activity[alone <= 0] = variants.steps[np.repeat(lengths >= 0, variants.lengths)]
    columns = {
        "variant": np.repeat(np.arange(1, len(lengths) + 1), np.maximum(lengths, 0)),
        "kind": pl.Series(KINDS.categories, dtype=KINDS)[kind],
        "activity": pl.Series([*searcher.labels, None], dtype=pl.String)[activity],
        "transition": pl.Series([*searcher.net.labels, None], dtype=pl.String)[transition],
    }
    return pl.DataFrame(columns)


def _commonest(deviating: pl.DataFrame, variants: wb.Variants) -> pl.DataFrame:
    deviation = pl.when(kind="log").then(pl.lit("extra")).otherwise(pl.lit("skipped"))
    return (
        deviating.lazy()
        .with_columns(cases=variants.cases[deviating["variant"].to_numpy() - 1], deviation=deviation)
        .group_by("deviation", "activity")
        .agg(cases=pl.col("cases").filter(pl.col("variant").is_first_distinct()).sum(), times=pl.sum("cases"))
        .sort("cases", "times", "activity", "deviation", descending=[True, True, False, False])
        .collect()
    )
