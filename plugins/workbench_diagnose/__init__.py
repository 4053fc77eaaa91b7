"""An analyst's questions to a log: how long, which rule, for whom, why, and since when."""

from workbench_diagnose.measures import *  # noqa: F403
from workbench_diagnose.rules import *  # noqa: F403
from workbench_diagnose.comparison import *  # noqa: F403
from workbench_diagnose.causes import *  # noqa: F403
from workbench_diagnose.changes import *  # noqa: F403
