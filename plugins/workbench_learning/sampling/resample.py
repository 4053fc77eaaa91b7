"""A table with its classes evened out."""

from dataclasses import dataclass
from itertools import cycle

import numpy as np
import polars as pl

import workbench as wb
from workbench import Column, InputError, Seed, charts, columns
from workbench.toolkit import content_without
from workbench_learning.data.features import Features, Floats, Integers, Scaler, with_results
from workbench_learning.data.target import Target, labelled_rows
from workbench_learning.sampling.sampler import Draw, SamplerName, samplers

ROLES: dict[str, wb.Role] = {"class": "text", "before": "count", "after": "count"}
DOTS = 1_500


@wb.stored("workbench_learning.Resampled")
@dataclass(frozen=True, eq=False)
class Resampled(wb.Result):
    """The kept rows in their order, then the added ones, which the column `synthetic` marks."""

    table: pl.DataFrame
    counts: pl.DataFrame
    dots: pl.DataFrame
    """Some rows of before and after, on the two principal components."""

    content = content_without("dots")

    def view(self) -> list[wb.Block]:
        palette = dict(zip(self.counts["class"], cycle(wb.theme.CATEGORIES)))
        colours = charts.Colours("class", palette, "Class")
        x, y = (charts.Axis(name, limits=_limits(self.dots[name])) for name in "xy")
        panels = []
        for stage in ("Before", "After"):
            dots = charts.marks("dots", self.dots.filter(stage=stage), x, y, colour=colours, shape="row")
            panels.append(charts.panel(dots, width=charts.SQUARE, height=charts.SQUARE, title=stage))
        return [
            wb.Table("Rows of each class", self.counts, excerpt=True, id="counts", roles=ROLES),
            wb.Chart("Before and after, on the two principal components", charts.beside(*panels), id="dots"),
            wb.Table("Resampled table", self.table, folded=True, id="table"),
        ]


def _limits(values: pl.Series) -> tuple[float, float]:
    return float(np.floor(values.to_numpy().min(initial=0))), float(np.ceil(values.to_numpy().max(initial=1)))


@wb.conversion
def table_of_resampled(resampled: Resampled) -> pl.DataFrame:
    return resampled.table


@wb.analyser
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
    columns.require_known(table, ignore)
    table, notes = labelled_rows(table, target)
    classes = Target.of(table[target], "classification")
    measured, set_aside = columns.measurements(table, [target, *ignore])
    features = Features.of(measured)
    if not features.columns:
        raise InputError(f"Besides '{target}' there is no column of numbers or categories.")
    matrix, y = features.matrix(table), classes.encode(table[target]).astype(int)
    draw = samplers[sampler].seeded(seed).draw(matrix, len(features.numeric), y)
    drawn = draw.of_table(table, features.numeric)
    added = pl.Series(np.arange(drawn.height) >= table.height - len(draw.dropped))
    if drawn.schema.get("synthetic") == pl.Boolean and target != "synthetic":
        drawn = drawn.with_columns(synthetic=added | drawn["synthetic"])
    else:
        drawn = with_results(drawn, {"synthetic": added})
    names = classes.class_names
    counts = {"class": names, "before": np.bincount(y), "after": np.bincount(y[draw.sources(len(y))])}
    dots = _projected(matrix, len(features.numeric), draw, names, y)
    return Resampled(drawn, pl.DataFrame(counts), dots, notes=notes + set_aside)


def _projected(matrix: Floats, numeric: int, draw: Draw, names: list[str], y: Integers) -> pl.DataFrame:
    """Return the dots of some rows. Both stages show the same share, so that the densities can be compared."""
    random, rows = np.random.default_rng(0), len(matrix)
    shown, added = (random.random(count) < DOTS / rows for count in (rows, len(draw.origins)))
    few = Draw(origins=draw.origins[added], towards=draw.towards[added], shares=draw.shares[added])
    scaler = Scaler.of(matrix[shown], numeric)
    before, new = scaler(matrix[shown]), matrix[few.origins]
    new[:, :numeric] = few.between(matrix[:, :numeric])
    components = np.linalg.svd(before - before.mean(0), full_matrices=False).Vh
    axes = np.vstack([components, np.zeros(matrix.shape[1])])[:2].T  # A single feature has no second one.
    kept = ~np.isin(np.flatnonzero(shown), draw.dropped)
    parts = (
        ("Before", "given", before, y[shown]),
        ("After", "given", before[kept], y[shown][kept]),
        ("After", "added", scaler(new), y[few.origins]),
    )
    dots = pl.concat(
        pl.DataFrame(points @ axes, ["x", "y"], orient="row").with_columns(
            pl.Series("class", names)[labels], label=labels, stage=pl.lit(stage), row=pl.lit(row)
        )
        for stage, row, points, labels in parts
    )
    return dots.sort("label", "row").drop("label")  # The rare classes are drawn last, on top.
