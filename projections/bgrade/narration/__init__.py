"""The description of each B-Grade event and the rules that `audit` cites for it, by topic."""

from rollbook.projections.bgrade.narration import attempts, gear, health, magic, rounds
from rollbook.projections.text import common_narration as common
from rollbook.projections.text.narrator import Narrator

NARRATOR = Narrator(
    common.NARRATOR,
    attempts.NARRATOR,
    gear.NARRATOR,
    health.NARRATOR,
    magic.NARRATOR,
    rounds.NARRATOR,
)
