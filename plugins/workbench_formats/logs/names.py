"""Each row's activity and resource."""

import polars as pl

from workbench import InputError, Notes
from workbench.toolkit import suggestion
from workbench_formats.inference.cleaning import as_ids, without_invisibles, without_lookalikes
from workbench_formats.sheet import Sheet, Traces


def activities_of(sheet: Sheet, roles: dict[str, str], classifier: str | None) -> tuple[pl.Series, Notes]:
    """Return each row's activity, from its column or a classifier of XES, as an enum of the sorted names."""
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
        if "activity" in roles:  # A classifier of resources would give the nameless events a false name.
            usable = [name for name in usable if "org:resource" not in classifiers[name]]
        classifier = next(iter(usable), None)
    notes: Notes = ()
    if classifier in usable:
        notes = (f"{names.null_count():,} events took their activity from the classifier '{classifier}'.",)
        keys = [sheet.text(key) for key in classifiers[classifier]]
        names = names.fill_null(pl.select(pl.concat_str(keys, separator="+")).to_series())
    distinct = names.unique()
    if {None, ""} & set(distinct):
        options = ["activity", "classifier"] if classifiers else ["activity"]
        sheet.refuse(names.is_null() | (names == ""), lambda _: "the event has no activity.", options)
    if not (cleaned := _cleaned(sheet, distinct)).equals(distinct):
        names, distinct = names.replace(distinct, cleaned), cleaned.unique()
    return names.cast(pl.Enum(distinct.sort())), notes


def _cleaned(sheet: Sheet, names: pl.Series) -> pl.Series:
    if sheet.is_saved_log:
        return names
    return without_lookalikes(names) if isinstance(sheet, Traces) else as_ids(without_invisibles(names))


def resources_of(sheet: Sheet, column: str) -> pl.Series:
    """Return each row's resource. What databases export for none is none."""
    names = sheet.text(column)
    if sheet.is_saved_log or isinstance(sheet, Traces):
        return names
    is_nobody = (names == "NULL") | (names == r"\N")
    return as_ids(names.set(is_nobody.fill_null(False), None) if is_nobody.any() else names)
