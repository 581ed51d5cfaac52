"""Dice notation, and the faces of physical dice as users type them. See `docs/dice.md`."""

from rollbook.domain.dice.dice_spec import DiceSpec, DiceSum
from rollbook.domain.dice.faces import FATE_SIDES, parse_faces, parse_faces_for_dice
from rollbook.domain.dice.formula import Formula, parse_dice_sum, parse_formula

__all__ = [
    "FATE_SIDES",
    "DiceSpec",
    "DiceSum",
    "Formula",
    "parse_dice_sum",
    "parse_faces",
    "parse_faces_for_dice",
    "parse_formula",
]
