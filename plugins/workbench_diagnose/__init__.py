"""An analyst's questions to a log: how long, which rule, for whom, why, and since when."""

from workbench_diagnose.breakdowns import Breakdown, breakdown
from workbench_diagnose.case_tables import CaseTable, case_table, table_of_cases
from workbench_diagnose.causes import Explanation, explain
from workbench_diagnose.changes import Drift, drift
from workbench_diagnose.comparison import CaseComparison, compare_cases
from workbench_diagnose.pages import diagnose_pages
from workbench_diagnose.rules import RuleCheck, check_rules

__all__ = ["Breakdown", "CaseComparison", "CaseTable", "Drift", "Explanation", "RuleCheck"]

EXAMPLES = {
    "breakdown": {"by": "Product"},
    "case_table": {"measures": ["sum(Rejected)", "slow: duration > 2d"]},
    "check_rules": {"rules": ["on time: Ship within 4d of Release order", "Inspect before Pack"]},
    "compare_cases": {"where": "Product = Gear"},
}
