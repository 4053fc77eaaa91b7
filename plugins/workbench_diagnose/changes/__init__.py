"""When a process changed, and what changed."""

from workbench_diagnose.changes.drift import Drift, drift

__all__ = ["Drift", "drift"]
