"""What a model is mined from: the finished cases, since an open one would teach it that cases may end there."""

from workbench.errors import InputError
from workbench.model.variants import Variants
from workbench.notes import Notes
from workbench.toolkit.results import note_on


def finished_cases(log: Variants) -> tuple[Variants, Notes]:
    """Return the finished cases, and notes on what was left out. Refuse a log in which all are open."""
    if not (still_open := int(log.open.sum())):
        return log, ()
    finished = log.finished()
    if not len(finished):
        raise InputError(
            f"All {still_open:,} case(s) are still open, so none shows how the process ends. "
            "If some have finished, name their last activities in the reader's option `ends`."
        )
    note = (
        f"The model is mined from the {finished.cases.sum():,} finished case(s). "
        f"The {still_open:,} open one(s) do not show how a case ends."
    )
    unreached = sorted(set(log.activities) - set(finished.activities))
    return finished, (note, *note_on(unreached, "It lacks what only open cases have reached"))
