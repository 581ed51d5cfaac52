"""Seeded simulation of play in each game, through the same write path as the command line."""

from benchmarks.play.bgrade import BGradeSimulator
from benchmarks.play.d100 import D100Simulator
from benchmarks.play.freeform import FreeformSimulator
from benchmarks.play.group import PlaySimulator

SIMULATORS: dict[str, type[PlaySimulator]] = {
    "bgrade": BGradeSimulator,
    "d100": D100Simulator,
    "freeform": FreeformSimulator,
}
