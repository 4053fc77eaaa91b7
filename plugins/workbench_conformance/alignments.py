"""What alignments show: the deviations by kind, by variant, by case and on the net."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

import workbench as wb
from workbench_conformance import groups

MAX_FINDINGS = 5
GROUP = ["variant", "open"]
"""The columns that tell which alignment a move or a case belongs to."""

ROLES: dict[str, wb.Role] = groups.ROLES | {"case": "case", "activity": "activity", "fitness": "score"}
ROLES |= {"deviation": "text", "problem": "text", "activities": "trace", "alignment": "trace"}
ROLES |= {"deviations": "count", "times": "count"}


def _with_none_open(fields: dict[str, Any]) -> dict[str, Any]:
    variants, cases = fields["variants"], fields["cases"]
    return fields | {
        "commonest": fields["commonest"].with_columns(groups.NO_CONDITION),
        "variants": variants.with_columns(pl.lit(False).alias("open"), groups.NO_CONDITION),
        "moves": fields["moves"].with_columns(open=False),
        "cases": None if cases is None else cases.with_columns(open=False),
        "deviating_cases": variants.filter(pl.col("deviations") > 0)["cases"].sum(),
    }


@wb.stored("workbench_conformance.Alignments", upgrades=[_with_none_open])
@dataclass(frozen=True, eq=False)
class Alignments(wb.Result):
    """`fitness` and `deviations` are None unless every variant was aligned."""

    fitness: float | None
    deviations: int | None
    fitting_cases: int
    unaligned_cases: int
    shortest_run: int
    commonest: pl.DataFrame
    """Each deviation: the `activity` that was `skipped` or `extra`, its `cases`, `times` and `condition`."""
    variants: pl.DataFrame
    """As `variants` lists them: `activities`, `cases`, `condition`, and `deviations` and `fitness` or the `problem`.

    A variant's `open` cases have a row of their own.
    """
    moves: pl.DataFrame
    """The moves of each `variant`, `open` or not, in order: their `kind`, `activity` and `transition`."""
    cases: pl.DataFrame | None
    """Each `case` with its `variant`, `deviations`, `fitness` and `open`, if the log knows its cases."""
    net: wb.PetriNet
    deviating_cases: int
    open_cases: int = 0
    fitting_condition: str | None = None
    deviating_condition: str | None = None
    unaligned_condition: str | None = None

    @property
    def findings(self) -> list[str]:
        """The commonest deviations in words."""
        sentences = []
        for deviation, name, cases, *_ in self.commonest.head(MAX_FINDINGS).iter_rows():
            what = f"Skipped '{name}'"
            if deviation == "extra":
                what = f"Did '{name}' where the model does not allow it"
            sentences.append(f"{what} in {cases:,} {'case' if cases == 1 else 'cases'}.")
        return sentences

    def content(self) -> Mapping[str, Any]:
        moves = self.moves.group_by(GROUP).agg(moves=pl.struct("kind", "activity", "transition"))
        variants = self.variants.join(moves, GROUP, "left", maintain_order="left")
        aligned = variants.filter(pl.col("problem").is_null()).with_columns(pl.col("moves").fill_null([]))
        unaligned = variants.drop_nulls("problem")[
            "variant", "activities", "cases", "problem", "open", "condition"
        ]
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
        hidden = ("condition",) if self.open_cases else ("open", "condition")
        blocks: list[wb.Block] = [
            wb.Facts({"Fitness": fitness, **counts, **faults, "Open cases": self.open_cases or None}),
            *map(wb.Note, self.findings),
            self.net.picture(self._alerts(), "Deviations"),
        ]
        if self.cases is not None:
            unseen = () if self.open_cases else ("open",)
            blocks.append(wb.Table("Cases", self.cases, id="cases", roles=ROLES, hidden=unseen, main=True))
        outcomes = {
            "fitting": (self.fitting_cases, self.fitting_condition),
            "deviating": (self.deviating_cases, self.deviating_condition),
            "not aligned": (self.unaligned_cases, self.unaligned_condition),
        }
        return [
            *blocks,
            wb.Table(
                "Commonest deviations", self.commonest, id="commonest", roles=ROLES, hidden=("condition",)
            ),
            self._alignments(hidden),
            groups.outcome_table(outcomes),
        ]

    def _alignments(self, hidden: tuple[str, ...]) -> wb.Table:
        extra, skipped = pl.format("[extra: {}]", "activity"), pl.format("[skipped: {}]", "activity")
        move = pl.when(kind="log").then(extra).when(kind="model").then(skipped).otherwise("activity")
        visible = self.moves.filter(pl.col("kind") != "silent").select(*GROUP, alignment=move)
        rows = self.variants.join(visible.group_by(GROUP).all(), GROUP, "left", maintain_order="left")
        alignment = pl.when(pl.col("problem").is_null()).then(pl.col("alignment").fill_null([]))
        rows = rows.select(
            "variant",
            "cases",
            "deviations",
            "fitness",
            alignment,
            "activities",
            "problem",
            "open",
            "condition",
        )
        hidden += () if self.unaligned_cases else ("activities", "problem")
        return wb.Table(
            "Alignments", rows, id="variants", roles=ROLES, hidden=hidden, main=self.cases is None
        )

    def _alerts(self) -> dict[str, tuple[str, float]]:
        """A skip belongs to its transition, and an extra event to every transition with its label."""
        skips = self.moves.filter(kind="model").join(self.variants.select(*GROUP, "cases"), GROUP)
        skipped = dict(skips.group_by("transition").agg(pl.sum("cases")).iter_rows())
        extra = dict(self.commonest.filter(deviation="extra")["activity", "times"].iter_rows())
        alerts = {}
        for id, label in self.net.labels.items():
            counts = {"skipped": skipped.get(id, 0), "extra": extra.get(label, 0)}
            if total := sum(counts.values()):
                alerts[id] = ", ".join(f"{times:,} {what}" for what, times in counts.items() if times), total
        most = max((total for _, total in alerts.values()), default=1)
        return {id: (text, total / most) for id, (text, total) in alerts.items()}
