"""Checking a model, and checking a log against one."""

from workbench_conformance.align import align
from workbench_conformance.alignments import Alignments
from workbench_conformance.footprints import FootprintComparison, compare_footprints
from workbench_conformance.pages import conformance_pages
from workbench_conformance.play import TokenGame, play
from workbench_conformance.playout import playout
from workbench_conformance.precision import Precision, precision
from workbench_conformance.preparing import prepare
from workbench_conformance.replay import Replay, replay
from workbench_conformance.soundness import Soundness, soundness

__all__ = [
    "Alignments",
    "FootprintComparison",
    "Precision",
    "Replay",
    "Soundness",
    "TokenGame",
    "align",
    "precision",
    "prepare",
    "soundness",
]
