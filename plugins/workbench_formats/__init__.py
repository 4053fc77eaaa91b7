"""Files in and out: tables, workbooks, XES, MXML, textbook notation, PNML and BPMN.

Besides its readers and writers, it exports the steps of reading a log, for a plugin that runs them elsewhere.
"""

from workbench import File
from workbench_formats.inference.cleaning import has_decimals, trimmed
from workbench_formats.inference.column_types import table_of_sheet
from workbench_formats.inference.roles import find_roles
from workbench_formats.inference.time_columns import holds_times
from workbench_formats.inference.times import iso_times
from workbench_formats.inference.usual_names import meanings_of
from workbench_formats.logs.event_times import count_offsets
from workbench_formats.logs.notation import read_notation
from workbench_formats.logs.options import LogOptions
from workbench_formats.logs.reading import ParsedRows, log_of_rows, log_of_sheet
from workbench_formats.logs.writing import write_log_csv, write_log_parquet, write_log_xlsx
from workbench_formats.nets.bpmn_reading import read_bpmn
from workbench_formats.nets.bpmn_writing import write_bpmn
from workbench_formats.nets.pnml import read_pnml, write_pnml
from workbench_formats.sheet import Offsets, RemoteSheet, Sheet
from workbench_formats.tables.delimited import read_csv
from workbench_formats.tables.excel import read_workbook, read_workbook_whole
from workbench_formats.tables.export import write_csv, write_parquet, write_xlsx
from workbench_formats.tables.folders import (
    TEXT_SUFFIXES,
    as_part_of_folder,
    read_folder,
    remote_readers,
    stacked,
)
from workbench_formats.tables.frames import (
    collect,
    parquet_shape,
    parquet_sheet,
    read_parquet,
    sheet_of_pandas,
    sheet_of_polars,
)
from workbench_formats.xes.mxml import read_mxml
from workbench_formats.xes.reading import read_xes
from workbench_formats.xes.writing import write_xes

__all__ = [
    "TEXT_SUFFIXES",
    "LogOptions",
    "Offsets",
    "ParsedRows",
    "RemoteSheet",
    "Sheet",
    "as_part_of_folder",
    "count_offsets",
    "find_roles",
    "has_decimals",
    "holds_times",
    "iso_times",
    "log_of_rows",
    "meanings_of",
    "parquet_shape",
    "parquet_sheet",
    "remote_readers",
    "stacked",
    "trimmed",
    "write_log_parquet",
]

_MXML = b"""<WorkflowLog><Process><ProcessInstance id="1"><AuditTrailEntry>
<WorkflowModelElement>a</WorkflowModelElement></AuditTrailEntry></ProcessInstance></Process></WorkflowLog>"""
EXAMPLES = {
    "read_notation": {"file": File("a.txt", b"[<a,b>]")},
    "read_mxml": {"file": File("a.mxml", _MXML)},
}
