"""Optimal alignments: the fewest events to drop and activities to add for each trace to be a run of the model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from workbench import (
    Block,
    EventLog,
    Facts,
    InputError,
    Note,
    PetriNet,
    Result,
    Seconds,
    Table,
    Variants,
    analyser,
    stored,
)
from workbench_conformance.preparing import TIME_LIMIT, prepare, refuse_without_end
from workbench_conformance.soundness import unboundedness

KINDS = pl.Enum(["synchronous", "log", "model", "silent"])
TOLD = 5


@stored("workbench_conformance.Alignments")
@dataclass(frozen=True, eq=False)
class Alignments(Result):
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
    net: PetriNet

    @property
    def findings(self) -> list[str]:
        verbs = {"skipped": "Skipped '{}'", "extra": "Did '{}' where the model does not allow it"}
        told = self.commonest.head(TOLD).iter_rows()
        return [
            f"{verbs[kind].format(name)} in {cases:,} case{'s' * (cases > 1)}."
            for kind, name, cases, _ in told
        ]

    def content(self) -> Mapping[str, Any]:
        moves = self.moves.group_by("variant").agg(moves=pl.struct("kind", "activity", "transition"))
        variants = self.variants.join(moves, "variant", "left", maintain_order="left")
        is_aligned = pl.col("problem").is_null()
        return {
            **{
                name: value
                for name, value in super().content().items()
                if name not in ("net", "moves", "variants")
            },
            "findings": self.findings,
            "variants": variants.filter(is_aligned)
            .drop("problem")
            .with_columns(pl.col("moves").fill_null([])),
            "unaligned": variants.filter(~is_aligned)["variant", "activities", "cases", "problem"],
        }

    def view(self) -> list[Block]:
        total = int(self.variants["cases"].sum())
        facts = {
            "Fitness": "unknown" if self.fitness is None else round(self.fitness, 4),
            "Fitting cases": f"{self.fitting_cases:,} of {total:,}",
            **(
                {"Not aligned": self.unaligned_cases}
                if self.unaligned_cases
                else {"Deviations": self.deviations}
            ),
        }
        tables = {
            "Cases": self.cases,
            "Commonest deviations": self.commonest,
            "Alignments": self._alignments(),
        }
        shown = {title: rows for title, rows in tables.items() if rows is not None and rows.height}
        return [
            Facts(facts),
            *map(Note, self.findings),
            self.net.picture(self._alerts(), "Deviations"),
            *(
                Table(title, rows.with_columns(pl.col(pl.Float64).round(4)).rename(str.capitalize))
                for title, rows in shown.items()
            ),
        ]

    def _alignments(self) -> pl.DataFrame:
        mark = pl.col("kind").replace_strict(
            {"log": "[extra: {}]", "model": "[skipped: {}]"}, default="{}", return_dtype=pl.String
        )
        before, after = (mark.str.split("{}").list.get(half) for half in (0, 1))
        texts = (
            self.moves.filter(pl.col("kind") != "silent")
            .group_by("variant")
            .agg(alignment=(before + pl.col("activity") + after).str.join(" → "))
        )
        rows = self.variants.join(texts, "variant", "left", maintain_order="left")
        unaligned = pl.format("Not aligned, as {}: {}", "problem", pl.col("activities").list.join(" → "))
        return rows.select("variant", "cases", "deviations", alignment=pl.coalesce("alignment", unaligned))

    def _alerts(self) -> dict[str, tuple[str, float]]:
        """A skip belongs to its transition, and an extra event to every transition with its label."""
        skips = (
            self.moves.filter(kind="model")
            .join(self.variants, "variant")
            .group_by("transition")
            .agg(pl.sum("cases"))
        )
        skipped, extra = (
            dict(skips.iter_rows()),
            dict(self.commonest.filter(deviation="extra")["activity", "times"].iter_rows()),
        )
        counts = {
            each.id: {"skipped": skipped.get(each.id, 0), "extra": extra.get(each.label, 0)}
            for each in self.net.transitions
        }
        most = max((sum(each.values()) for each in counts.values()), default=0)
        return {
            id: (
                ", ".join(f"{times:,} {what}" for what, times in each.items() if times),
                sum(each.values()) / most,
            )
            for id, each in counts.items()
            if any(each.values())
        }


@analyser
def align(log: EventLog | Variants, net: PetriNet, *, time_limit: Seconds = TIME_LIMIT) -> Alignments:
    """Compare each case with its nearest run of a model, and show where they differ.

    An extra event and a skipped activity each count as one deviation. Fitness is 1 less the deviations over the most
    that there could be: the events, plus the model's shortest run for each case.

    Args:
        log: An event log.
        net: A model: PNML, BPMN, or the result of discover.
        time_limit: The seconds after which the remaining variants are reported as not aligned.
    """
    from workbench_conformance.kernels.markings import FULL, OVERFLOW
    from workbench_conformance.kernels.search import NO_WAY, OUT_OF_TIME
    from workbench_conformance.kernels.searcher import Searcher

    prepare()
    variants = log.variants if isinstance(log, EventLog) else log
    refuse_without_end(net, variants)
    searcher, pump = Searcher(net, variants.activities, time_limit), unboundedness(net)
    notes = [pump] if pump else []
    problems = {
        FULL: "the search passed its limit of markings",
        OVERFLOW: "tokens pile up",
        OUT_OF_TIME: "the time ran out",
    }

    [length], way = searcher.ways(np.zeros(0, np.int32), np.zeros(2, np.int64))
    if length < 0:
        cause = (
            "it cannot reach its final marking"
            if length == NO_WAY
            else f"it has no known run, as {problems[length]}"
        )
        raise InputError(" ".join([f"No variant can be aligned with this net: {cause}.", *notes]))
    shortest_run = int((searcher.wiring.label[way - len(searcher.wiring.label)] >= 0).sum())

    found, ways = searcher.ways(variants.steps.astype(np.int32), variants.offsets)
    moves = _moves(variants, net, searcher.labels, searcher.wiring.label, found, ways)
    deviating = moves.filter(pl.col("kind").is_in(["log", "model"]))
    lengths, costs = (
        np.diff(variants.offsets),
        np.bincount(deviating["variant"], minlength=len(variants) + 1)[1:],
    )
    table = pl.DataFrame({"cases": variants.cases, "problem": found, "deviations": costs}).select(
        variant=pl.int_range(1, len(variants) + 1),
        activities=_traces(variants),
        cases="cases",
        deviations=pl.when(pl.col("problem") >= 0).then("deviations"),
        fitness=pl.when(pl.col("problem") >= 0).then(
            1 - pl.col("deviations") / np.maximum(lengths + shortest_run, 1)
        ),
        problem=pl.col("problem").replace_strict(problems, default=None, return_dtype=pl.String),
    )
    unaligned, deviations = int(variants.cases[found < 0].sum()), int(costs @ variants.cases)
    if unaligned:
        causes = " or ".join(table["problem"].drop_nulls().unique(maintain_order=True))
        notes.append(
            f"{(found < 0).sum():,} variant(s) of {unaligned:,} case(s) were not aligned, as {causes}. "
            "So there is no fitness, and the counts are those of the other cases."
        )
    cases = None
    if isinstance(log, EventLog):
        cases = log.cases.select("case").hstack(
            table["variant", "deviations", "fitness"][log.variant_of_cases]
        )
    return Alignments(
        None if unaligned else 1 - deviations / max(int((lengths + shortest_run) @ variants.cases), 1),
        None if unaligned else deviations,
        int(variants.cases[(costs == 0) & (found >= 0)].sum()),
        unaligned,
        shortest_run,
        _commonest(deviating, variants),
        table,
        moves,
        cases,
        PetriNet(net.places, net.transitions, net.arcs, net.initial, net.final),
        notes=tuple(notes),
    )


def _traces(variants: Variants) -> pl.Series:
    names = pl.Series(variants.activities, dtype=pl.String)[variants.steps]
    owners = np.repeat(np.arange(len(variants)), np.diff(variants.offsets))
    filled = pl.DataFrame({"at": owners, "names": names}).group_by("at", maintain_order=True).agg("names")
    return (
        pl.DataFrame({"at": np.arange(len(variants))})
        .join(filled, "at", "left", maintain_order="left")["names"]
        .fill_null([])
    )


def _moves(
    variants: Variants,
    net: PetriNet,
    labels: list[str],
    label: np.ndarray,
    found: np.ndarray,
    ways: np.ndarray,
) -> pl.DataFrame:
    """Spell out the searcher's moves: a transition with the log, a transition alone, or -1 for the log alone."""
    alone, transition = np.divmod(ways, len(label))
    kind = np.select([alone < 0, alone == 0, label[transition] >= 0], [1, 0, 2], 3)
    activity = label[transition]
    activity[kind <= 1] = variants.steps[np.repeat(found >= 0, np.diff(variants.offsets))]
    return pl.DataFrame(
        {
            "variant": np.repeat(np.arange(1, len(found) + 1), np.maximum(found, 0)),
            "kind": pl.Series(KINDS.categories, dtype=KINDS)[kind],
            "activity": pl.Series([*labels, None], dtype=pl.String)[activity],
            "transition": pl.Series([*(each.id for each in net.transitions), None], dtype=pl.String)[
                transition
            ],
        }
    )


def _commonest(deviating: pl.DataFrame, variants: Variants) -> pl.DataFrame:
    return (
        deviating.lazy()
        .with_columns(cases=variants.cases[deviating["variant"].to_numpy() - 1])
        .group_by(
            pl.when(kind="log").then(pl.lit("extra")).otherwise(pl.lit("skipped")).alias("deviation"),
            "activity",
        )
        .agg(cases=pl.col("cases").filter(pl.col("variant").is_first_distinct()).sum(), times=pl.sum("cases"))
        .sort("cases", "times", "activity", "deviation", descending=[True, True, False, False])
        .collect()
    )
