"""From a log to a picture or a model of its process."""

from workbench_discovery.alpha import AlphaNet, alpha
from workbench_discovery.alpha_plus import alpha_plus
from workbench_discovery.discover import Discovery, discover, net_of_discovery
from workbench_discovery.footprint import Footprint, footprint
from workbench_discovery.inductive import inductive
from workbench_discovery.map.dfg import dfg
from workbench_discovery.map.graph import DirectlyFollowsGraph
from workbench_discovery.pages import discovery_pages

__all__ = ["AlphaNet", "DirectlyFollowsGraph", "Discovery", "Footprint", "dfg"]
