"""Measures of cases and events: a row for each case, or a figure for each group."""

from workbench_diagnose.measures.breakdown import breakdown
from workbench_diagnose.measures.case_table import CaseTable, case_table, table_of_cases
from workbench_diagnose.measures.result import Breakdown

__all__ = ["Breakdown", "CaseTable", "breakdown", "case_table", "table_of_cases"]
