"""A measure or a rate for each group of cases or events."""

from workbench_diagnose.breakdowns.breakdown import breakdown
from workbench_diagnose.breakdowns.result import Breakdown

__all__ = ["Breakdown", "breakdown"]
