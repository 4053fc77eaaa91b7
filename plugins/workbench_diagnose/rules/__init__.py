"""Rules: which cases meet them, which break them, and which are still pending."""

from workbench_diagnose.rules.check_rules import check_rules
from workbench_diagnose.rules.result import RuleCheck

__all__ = ["RuleCheck", "check_rules"]
