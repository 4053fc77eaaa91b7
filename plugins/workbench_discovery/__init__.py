"""From a log to a picture or a model of its process."""

from workbench_discovery.alpha import AlphaNet, alpha
from workbench_discovery.dfg import DirectlyFollowsGraph, dfg
from workbench_discovery.footprint import Footprint, footprint

__all__ = ["AlphaNet", "DirectlyFollowsGraph", "Footprint", "alpha", "dfg", "footprint"]
