"""A log's daily questions: its figures, its time, its resources, and the parts of it that matter."""

from workbench_explore.draw_net import draw_net
from workbench_explore.filter import filter
from workbench_explore.pages import explore_pages
from workbench_explore.report import Report, report
from workbench_explore.summary import Summary, summary
from workbench_explore.times.bottlenecks import Bottlenecks, bottlenecks
from workbench_explore.times.dotted_chart import DottedChart, dotted_chart
from workbench_explore.times.durations import Durations, durations
from workbench_explore.times.in_progress import InProgress, in_progress
from workbench_explore.times.timeline import Timeline, timeline
from workbench_explore.variants import variants
from workbench_explore.workload.handovers import Handovers, handovers
from workbench_explore.workload.resources import ResourceLoad, resources

__all__ = [
    "Bottlenecks",
    "DottedChart",
    "Durations",
    "Handovers",
    "InProgress",
    "Report",
    "ResourceLoad",
    "Summary",
    "Timeline",
]
