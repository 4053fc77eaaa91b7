"""An example of a plugin with one of everything. It adds what this module imports."""

from workbench_lean.first_pass import first_pass
from workbench_lean.hbos import hbos
from workbench_lean.interior import interior
from workbench_lean.json_lines import read_json_lines, write_json_lines
from workbench_lean.near_miss import near_miss
from workbench_lean.pages import lean_pages

__all__ = ["first_pass", "hbos", "interior", "lean_pages", "near_miss", "read_json_lines", "write_json_lines"]

WORKBENCH_CONTRACT = 1
