"""The description of each freeform event, and the rules that `audit` cites for it."""

from rollbook.projections.freeform.narration import actions, health, rolls, sheets, turns
from rollbook.projections.text import common_narration as common
from rollbook.projections.text.narrator import Narrator

NARRATOR = Narrator(
    common.NARRATOR,
    rolls.NARRATOR,
    health.NARRATOR,
    actions.NARRATOR,
    turns.NARRATOR,
    sheets.NARRATOR,
)
