"""A table ready to learn from: the columns that may be used, its target, and how its rows may be split."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from workbench import InputError, Notes, columns
from workbench.toolkit import listing
from workbench_learning.data.features import Floats, Mask
from workbench_learning.data.splitting import Split, SplitMethod, Splitter, linked_groups
from workbench_learning.data.target import Target, Task, labelled_rows

MIN_CLASS_ROWS = 5
MIN_ROWS = 20


@dataclass(frozen=True, eq=False)
class Dataset:
    table: pl.DataFrame
    """The columns that a model may use."""
    y: Floats
    """Numbers, or classes counted from 0."""
    target: Target
    splitter: Splitter
    brier_cache: dict[object, float] = field(default_factory=dict, init=False)
    """Each estimator's validation score without resampling, which every sampler is held to."""

    def subset(self, rows: Mask) -> "Dataset":
        return Dataset(self.table.filter(rows), self.y[rows], self.target, self.splitter.subset(rows))

    def split(self, splits: Sequence[Split]) -> list[tuple["Dataset", "Dataset"]]:
        """Return the training set and the test set of each split."""
        self.require_every_class(*(rows for split in splits for rows in split))
        return [(self.subset(train), self.subset(test)) for train, test in splits]

    def validation_splits(self) -> list[Split]:
        """Return the splits in which there is something to learn of every class, and something to validate on."""
        splits, classes = self.splitter.for_validation(), max(1, self.target.classes)
        learnable = [split for split in splits if len(np.unique(self.y[split.train])) >= classes]
        splits = [split for split in learnable if split.test.any()] or splits
        trains, tests = zip(*splits, strict=True)
        self.require_every_class(*trains, np.any(tests, 0))
        return splits

    def require_every_class(self, *parts: Mask) -> None:
        """Refuse a split that leaves a part empty, or without one of the classes."""
        for part in parts:
            present = np.unique(self.y[part])
            lacking = [name for label, name in enumerate(self.target.class_names) if label not in present]
            if lacking or not part.any():
                fault = f"have no {listing(lacking)}" if lacking else "be empty"
                raise InputError(
                    f"'{self.target.name}' cannot be split: of the rows or groups in one part, it would {fault}. "
                    "Collect more of them, merge classes, or split in another way."
                )


def make_dataset(
    table: pl.DataFrame,
    target_name: str,
    ignore: Sequence[str] = (),
    *,
    group: Sequence[str] = (),
    time: str | None = None,
    seed: int = 0,
    split: SplitMethod | None = None,
    task: Task | None = None,
    positive: str | None = None,
) -> tuple[Dataset, Notes]:
    """Return a user's table as a dataset, with notes on what was left out. The options are those of `train`."""
    columns.require_known(table, [*ignore, *group, time])
    hindsight = table.hindsight if isinstance(table, columns.WithHindsight) else ()
    afterwards = [name for name in hindsight if name not in (target_name, time, *ignore, *group)]
    table, notes = labelled_rows(table, target_name)
    if afterwards:
        notes += (f"Set aside as known only afterwards: {listing(afterwards)}.",)
    target = Target.of(table[target_name], task, positive)
    y = target.encode(table[target_name])
    _require_enough(target, y)
    # A group that is a name only tells rows apart. Numbers, such as a recipe's amounts, may also be measurements.
    ids = [name for name in group if not columns.is_number(table[name]) or len(group) == 1]
    times = [] if time is None else [time]
    usable, set_aside = columns.measurements(table, [target_name, *ignore, *afterwards, *ids, *times])
    notes += set_aside
    if not usable.width:
        raise InputError(f"There is no column of numbers or categories to predict '{target_name}' from.")
    if target.classes == 2:
        notes += (f"The positive class is '{target.class_names[1]}'.",)

    if (split == "group" and not group) or (split == "time" and not time):
        raise InputError(f"A split by {split} needs the option `{split}`.")
    keys = [table.select(pl.struct(group)).to_series()] if group else []
    if time:
        splitter = Splitter(linked_groups(keys, len(y)), np.zeros(len(y), int), _times(table[time]), seed)
    else:
        copies, on_copies = _keys_of_copies(usable)
        notes += on_copies
        strata = y.astype(int) if target.classes and split != "random" else np.zeros(len(y), int)
        splitter = Splitter(linked_groups(keys + copies, len(y)), strata, None, seed)
    return Dataset(usable, y, target, splitter), notes


def _times(column: pl.Series) -> Floats:
    times = columns.nan_as_null(column)
    if times.has_nulls() or not (times.dtype.is_temporal() or times.dtype.is_numeric()):
        raise InputError(f"To split by '{column.name}', every row needs a time or a number there.")
    return times.to_physical().cast(pl.Float64).to_numpy()


def _keys_of_copies(features: pl.DataFrame) -> tuple[list[pl.Series], Notes]:
    """Return the key that keeps equal rows on one side of a split, or none if rows are equal by chance."""
    hashes = features.hash_rows()
    if hashes.n_unique() < min(1_000, max(MIN_ROWS, features.height // 10)):
        note = "The features have few combinations, so rows that agree in them were not taken for copies."
        return [], (note,)
    if repeated := features.height - hashes.n_unique():
        note = f"{repeated:,} rows repeat another's features, and stay on its side of every split."
        return [hashes], (note,)
    return [hashes], ()


def _require_enough(target: Target, y: Floats) -> None:
    if len(y) < MIN_ROWS:
        raise InputError(
            f"{len(y)} rows are too few to learn from and test on. At least {MIN_ROWS} are needed."
        )
    for label, name in enumerate(target.class_names):
        if (count := np.count_nonzero(y == label)) < MIN_CLASS_ROWS:
            raise InputError(
                f"Class '{name}' of '{target.name}' has {count} rows, which is too small to split. Each needs "
                f"{MIN_CLASS_ROWS}: collect more, merge it with another, or for numbers set `task` to regression."
            )
