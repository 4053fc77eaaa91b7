"""Each row's activity: from its column, or from a classifier of XES."""

import polars as pl

from workbench import InputError
from workbench.toolkit import suggestion
from workbench_formats.names import as_ids, without_invisibles, without_lookalikes
from workbench_formats.sheet import Sheet, Traces


def activities_of(sheet: Sheet, roles: dict[str, str], classifier: str | None, notes: list[str]) -> pl.Series:
    """Return the activities of a sheet's own rows, as an enum of their sorted names."""
    classifiers = sheet.classifiers if isinstance(sheet, Traces) else {}
    if classifier and classifier not in classifiers:
        known = suggestion(classifier, classifiers)
        raise InputError(f"{sheet.name} has no classifier '{classifier}'. {known}", options=["classifier"])
    if "activity" in roles:
        names = sheet.text(roles["activity"])
    else:
        names = pl.repeat(None, sheet.cells.height, dtype=pl.String, eager=True)
    usable = [name for name, keys in classifiers.items() if keys and set(keys) <= set(sheet.cells.columns)]
    if classifier is None and names.has_nulls():
        # Where only some events lack a name, a classifier of resources would give them a false one.
        fitting = (
            name for name in usable if "activity" not in roles or "org:resource" not in classifiers[name]
        )
        classifier = next(fitting, None)
    if classifier in usable:
        notes.append(f"{names.null_count():,} events took their activity from the classifier '{classifier}'.")
        keys = [sheet.text(key) for key in classifiers[classifier]]
        names = names.fill_null(pl.select(pl.concat_str(keys, separator="+")).to_series())
    distinct = names.unique()
    if {None, ""} & set(distinct):
        options = ["activity", "classifier"] if classifiers else ["activity"]
        sheet.refuse(names.is_null() | (names == ""), lambda _: "the event has no activity.", options)
    if not sheet.is_saved_log:
        meant = (
            without_lookalikes(distinct)
            if isinstance(sheet, Traces)
            else as_ids(without_invisibles(distinct))
        )
        if not meant.equals(distinct):
            names, distinct = names.replace(distinct, meant), meant.unique()
    return names.head(sheet.own_rows).cast(pl.Enum(distinct.sort()))
