"""A table with its classes evened out."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from workbench import (
    Block,
    Chart,
    Column,
    InputError,
    Result,
    Seed,
    Table,
    analyser,
    columns,
    conversion,
    stored,
)
from workbench_learning.charts import SQUARE, axis, layer
from workbench_learning.features import Features, Floats, Scaling, with_results
from workbench_learning.problem import Target, with_target
from workbench_learning.sampling.sampler import Draw, SamplerName, samplers

DOTS = 1_500


@stored("workbench_learning.Resampled")
@dataclass(frozen=True, eq=False)
class Resampled(Result):
    """The kept rows in their order, then the added ones, which the column `synthetic` marks."""

    table: pl.DataFrame
    counts: pl.DataFrame
    dots: pl.DataFrame
    """Some rows of before and after, on the two principal components."""

    def content(self) -> Mapping[str, Any]:
        return {"counts": self.counts, "table": self.table}

    def view(self) -> list[Block]:
        def panel(stage: str) -> dict[str, Any]:
            dots = layer(
                self.dots.filter(stage=stage),
                {"type": "point", "filled": True, "size": 22, "opacity": 0.6},
                x=axis("x", None),
                y=axis("y", None),
                color={
                    "field": "class",
                    "type": "nominal",
                    "title": "Class",
                    "sort": self.counts["class"].to_list(),
                },
                shape={
                    "field": "row",
                    "title": "Row",
                    "scale": {"domain": ["given", "added"], "range": ["circle", "cross"]},
                },
            )
            return {"title": stage, "width": SQUARE, "height": SQUARE, **dots}

        spec = {
            "hconcat": [panel("Before"), panel("After")],
            "resolve": {"scale": {"x": "shared", "y": "shared"}},
        }
        return [
            Table("Rows of each class", self.counts.rename(str.capitalize), excerpt=True),
            Chart("Before and after, on the two principal components", spec),
            Table("Resampled table", self.table, folded=True),
        ]


@conversion
def table_of_resampled(resampled: Resampled) -> pl.DataFrame:
    return resampled.table


@analyser
def resample(
    table: pl.DataFrame,
    *,
    target: Column,
    sampler: SamplerName = "smote",
    ignore: tuple[Column, ...] = (),
    seed: Seed = 0,
) -> Resampled:
    """Even out the classes of a table. To train a model, give train the sampler instead: it spares the test rows.

    Args:
        table: Numbers and categories; cells may be empty.
        target: The column of classes.
        sampler: The method.
        ignore: Columns that do not count for the distance between rows. They are copied.
        seed: The same seed gives the same result.
    """
    notes: list[str] = []
    columns.require_known(table, ignore)
    table = with_target(table, target, notes)
    classes = Target.of(table[target], "classification")
    measured, set_aside = columns.measurements(table, [target, *ignore])
    notes += set_aside
    features = Features.of(measured)
    if not features.columns:
        raise InputError(f"Besides '{target}' there is no column of numbers or categories.")
    matrix, answers = features.matrix(table), classes.answers(table[target]).astype(int)
    draw = samplers[sampler].seeded(seed).draw(matrix, len(features.numeric), answers)
    drawn = draw.of_table(table, features.numeric)
    added = pl.Series(np.arange(drawn.height) >= table.height - len(draw.dropped))
    if drawn.schema.get("synthetic") == pl.Boolean and target != "synthetic":
        drawn = drawn.with_columns(synthetic=added | drawn["synthetic"])
    else:
        drawn = with_results(drawn, {"synthetic": added})
    counts = {
        "class": classes.names,
        "before": np.bincount(answers),
        "after": np.bincount(answers[draw.sources(table.height)]),
    }
    dots = _dots(matrix, len(features.numeric), draw, np.array(classes.names), answers)
    return Resampled(drawn, pl.DataFrame(counts), dots, notes=tuple(notes))


def _dots(matrix: Floats, numeric: int, draw: Draw, names: Any, answers: Any) -> pl.DataFrame:
    """One share of the rows is shown at both stages, so that the densities can be compared."""
    random, rows = np.random.default_rng(0), len(matrix)
    shown, added = (random.random(count) < DOTS / rows for count in (rows, len(draw.origins)))
    few = Draw(origins=draw.origins[added], towards=draw.towards[added], shares=draw.shares[added])
    scaling = Scaling.of(matrix[shown], numeric)
    before, new = scaling(matrix[shown]), matrix[few.origins]
    new[:, :numeric] = few.between(matrix[:, :numeric])
    axes = np.pad(np.linalg.svd(before - before.mean(0), full_matrices=False)[2][:2], ((0, 1), (0, 0)))[:2].T
    kept = ~np.isin(np.flatnonzero(shown), draw.dropped)
    parts = (
        ("Before", "given", before, answers[shown]),
        ("After", "given", before[kept], answers[shown][kept]),
        ("After", "added", scaling(new), answers[few.origins]),
    )
    dots = pl.concat(
        pl.DataFrame((points @ axes).round(3), ["x", "y"], orient="row").with_columns(
            pl.Series("class", names[labels], pl.String), rank=labels, stage=pl.lit(stage), row=pl.lit(row)
        )
        for stage, row, points, labels in parts
    )
    return dots.sort("rank", "row").drop("rank")
