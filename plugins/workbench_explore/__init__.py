"""A first look at a log or a net."""

from workbench_explore.draw_net import draw_net
from workbench_explore.summary import Summary, summary
from workbench_explore.variants import variants

__all__ = ["Summary", "draw_net", "summary", "variants"]
