"""Helpers for the authors of plugins."""

from workbench.errors import listing, suggestion
from workbench.model.program import Floats
from workbench.model.reduction import reduced
from workbench.model.timing import duration_role, merged_tallies
from workbench.model.variants import require_few_activities
from workbench.model.working_hours import same_hours
from workbench.notes import Counted, merged_notes
from workbench.toolkit.finished import finished_cases
from workbench.toolkit.neighbours import Integers
from workbench.toolkit.network import Network, seeded_torch
from workbench.toolkit.results import content_without, counted, format_figure, note_on, without_blank_tables
from workbench.view.blocks import saved_tables
from workbench.view.formatting import duration_unit, format_duration, in_words

__all__ = [
    "Counted",
    "Floats",
    "Integers",
    "Network",
    "content_without",
    "counted",
    "duration_role",
    "duration_unit",
    "finished_cases",
    "format_duration",
    "format_figure",
    "in_words",
    "listing",
    "merged_notes",
    "merged_tallies",
    "note_on",
    "reduced",
    "require_few_activities",
    "same_hours",
    "saved_tables",
    "seeded_torch",
    "suggestion",
    "without_blank_tables",
]
