"""Why cases are slow, rejected or deviant, and why they take the way that they do."""

from workbench_diagnose.causes.explain import explain
from workbench_diagnose.causes.explanation import Explanation

__all__ = ["Explanation", "explain"]
