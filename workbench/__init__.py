"""Workbench: from an event log to a production plan.

Every installed analyser is a function of this module, and the class of its result is here too. `__init__.pyi` lists
ours for editors and type checkers.
"""

from workbench import _safe_path  # Before any other import.

# isort: split
from workbench.errors import InputError
from workbench.model import calendars
from workbench.model.log import EventLog
from workbench.model.net import Arc, Marking, PetriNet, Transition
from workbench.model.open_cases import CaseStatus
from workbench.model.partitions import PartitionedLog
from workbench.model.program import Entries, LinearProgram
from workbench.model.survival import Survival
from workbench.model.tables import NamedTable, Tables
from workbench.model.timing import Timing
from workbench.model.tree import Operator, ProcessTree
from workbench.model.variants import Variants
from workbench.notes import Notes
from workbench.plugin import analyser as _api
from workbench.plugin import numba_cache as _numba_cache
from workbench.plugin.analyser import analyser
from workbench.plugin.conversion import conversion, reader
from workbench.plugin.pages import Page, Panel, Tab, pages
from workbench.plugin.registry import Point, needs, plugins
from workbench.plugin.result import Result
from workbench.plugin.signature import Activity, Address, Among, Column, Formula, Length, Seconds, Seed, Share
from workbench.plugin.stored_results import decode_file, encode
from workbench.plugin.writer import writer
from workbench.progress_reports import progress
from workbench.reading import read_log, read_net, read_program, read_table, sample, samples
from workbench.storage.file import File
from workbench.storage.stored_types import renamed, stored
from workbench.toolkit import child_process, columns, conditions
from workbench.toolkit.neighbours import nearest
from workbench.view import charts, theme
from workbench.view.blocks import (
    Block,
    Chart,
    Edge,
    Facts,
    Figure,
    Graph,
    Heading,
    Image,
    Node,
    Note,
    Role,
    Table,
)

__all__ = [
    name
    for name, value in list(globals().items())
    if not name.startswith("_") and getattr(value, "__name__", "") != f"workbench.{name}"  # No submodule.
]

_numba_cache.make_optional()

__getattr__ = _api.installed_member


def __dir__() -> list[str]:
    return sorted({*__all__, *_api.analysers.installed, *_api.result_classes()})
