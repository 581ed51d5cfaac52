"""Recognizing imported rolls whose source selected or changed the faces.

A fair die would fail the tests on such faces. `Origin.selected` marks them only from format 3, and
only where the source has a flag for it, so the others are recognized by their label or formula.
"""

import re

from rollbook.domain.core.roll import Rolled

_TABLE_DRAW_LABEL = re.compile(r"Draws (a|[0-9]+) results? from the ")
_FORMULA_LABEL = re.compile(r"\[[^\[\]]*\]")
_DICE_MAIDEN_MODIFIER = re.compile(
    r"(?<![a-z])(i?rx[0-9]|i(?![a-z])|cpr\b|wit\b)"
    r"|d[0-9]+[^-+*/]*[-+*/] *[0-9]+ *(tl?|f|b)[0-9]"
)
"""A hidden reroll, dice that depend on the result, or arithmetic that changes each face."""


def has_selected_faces(roll: Rolled) -> bool:
    origin = roll.origin
    if origin is None:
        return False
    if origin.format in ("foundry", "foundry-text"):
        return origin.selected or bool(_TABLE_DRAW_LABEL.match(roll.label))
    if origin.format == "discord":
        return bool(_DICE_MAIDEN_MODIFIER.search(_FORMULA_LABEL.sub("", origin.formula)))
    return origin.selected
