"""A bridge to pm4py, which is under the AGPL: its objects as our data, ours as its, and its long tail of miners."""

from workbench import File
from workbench_pm4py.from_pm4py import log_of_pm4py, net_of_pm4py, tree_of_pm4py
from workbench_pm4py.miners import heuristics, ilp
from workbench_pm4py.ocel import ObjectLog, flatten, log_of_objects, read_ocel
from workbench_pm4py.to_pm4py import to_pm4py

__all__ = ["ObjectLog", "to_pm4py"]

_OCEL = b"""{"objectTypes": [], "eventTypes": [], "objects": [{"id": "o", "type": "order"}], "events": [
{"id": "e", "type": "pay", "time": "2025-01-01T00:00:00Z", "relationships": [{"objectId": "o", "qualifier": ""}]}]}"""
EXAMPLES: dict[str, dict[str, object]] = {
    "ilp": {"log": "[<a,b,c,d>^3, <a,c,b,d>^2, <a,e,d>]"},
    "flatten": {"log": File("orders.jsonocel", _OCEL)},
    "read_ocel": {"file": File("orders.jsonocel", _OCEL)},
}
"""What `check-plugin` runs the analysers and the reader on, besides its own samples."""
