"""Helpers for the authors of plugins."""

from workbench.errors import listing, suggestion
from workbench.model.reduction import reduced
from workbench.model.timing import merged_tallies
from workbench.notes import Counted, merged_notes
from workbench.toolkit.network import Network, seeded_torch
from workbench.view.blocks import saved_tables
from workbench.view.formatting import duration_unit, format_duration, in_words

__all__ = [
    "Counted",
    "Network",
    "duration_unit",
    "format_duration",
    "in_words",
    "listing",
    "merged_notes",
    "merged_tallies",
    "reduced",
    "saved_tables",
    "seeded_torch",
    "suggestion",
]
