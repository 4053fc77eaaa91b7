"""Two cohorts or periods side by side."""

from workbench_diagnose.comparison.compare_cases import CaseComparison, compare_cases

__all__ = ["CaseComparison", "compare_cases"]
