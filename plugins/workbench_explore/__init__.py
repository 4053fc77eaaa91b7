"""A first look at a log."""

from workbench_explore.summary import Summary, summary
from workbench_explore.variants import variants

__all__ = ["Summary", "summary", "variants"]
