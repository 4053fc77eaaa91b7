"""The command line."""

from workbench.cli.app import main, program

__all__ = ["main", "program"]
