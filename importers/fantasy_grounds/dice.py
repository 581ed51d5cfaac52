"""Inferring the faces of a Fantasy Grounds roll from its logged formula and total."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from rollbook.domain.core.roll import Dice
from rollbook.importers.parsed_rolls import (
    KEPT_DIE_ONLY_REASON,
    SUM_ONLY_REASON,
    InvalidRecordError,
    SourceRoll,
)
from rollbook.importers.totals import build_source_roll, strip_labels, sum_constant_terms

_DICE_TERM = re.compile(r"(-?)([0-9]{0,9})([a-z])([0-9]{1,9}|F)")
"""The letter is the die's colour. A green or red d20 is the kept die of advantage or disadvantage.
"""

_SINGLE_DIE_FORMULA = re.compile(r"-?1?[a-z][0-9]+(?:[-+][0-9]{1,9})*")
_SUBTOTAL = re.compile(r"\[TYPE: [^()\]]*\(([^=()]*)=(-?[0-9]{1,9})\)")
_DISCARDED_FACE = re.compile(r"\[(DROPPED |REROLL D1=)([0-9]{1,9})\]")
_LABEL_TEMPLATES = {
    "ATTACK": "{} attack",
    "CHECK": "{} check",
    "CONCENTRATION": "concentration",
    "DAMAGE": "{} damage",
    "DEATH": "death save",
    "HEAL": "{} healing",
    "INIT": "initiative",
    "RECHARGE": "{} recharge",
    "RECOVERY": "{} recovery",
    "SAVE": "{} save",
    "TABLE": "{} table",
}


def has_dice(formula: str) -> bool:
    return bool(_DICE_TERM.search(formula))


def parse_roll(body: str, formula: str, total: int) -> SourceRoll:
    if re.search(r"\[(MAX|MIN|RELIABLE)\b", body):
        raise InvalidRecordError(
            "a die that was raised to a number, and whose face is lost", formula
        )
    has_advantage = ("[ADV]" in body) != ("[DIS]" in body) or re.search("[gr]20(?![0-9])", formula)
    discarded_match = _DISCARDED_FACE.search(body)
    if _SINGLE_DIE_FORMULA.fullmatch(formula) and (discarded_match or not has_advantage):
        dice = [_infer_single_die(formula, total)]
        if discarded_match:
            rerolled = () if discarded_match[1] == "DROPPED " else (0,)
            faces = (int(discarded_match[2]), *dice[0].faces)
            dice = [replace(dice[0], faces=faces, dropped=(0,), rerolled=rerolled)]
    elif has_advantage or discarded_match:
        raise InvalidRecordError(
            SUM_ONLY_REASON if discarded_match else KEPT_DIE_ONLY_REASON, formula
        )
    else:
        dice = _infer_dice_from_subtotals(_SUBTOTAL.findall(body), formula, total)
    standard_formula = _DICE_TERM.sub(r"\1\2d\4", formula)
    roll = build_source_roll(dice, standard_formula, total, _parse_label(body))
    return replace(roll, formula=formula)


def _infer_single_die(formula: str, total: int) -> Dice:
    """Return the only die of `formula`, whose face is `total` minus the constant terms."""
    match = _DICE_TERM.match(formula)
    assert match
    value = total - sum_constant_terms(formula[match.end() :])
    return Dice(int(match[4]), (-value if match[1] else value,), minus=bool(match[1]))


def _infer_dice_from_subtotals(
    subtotals: Sequence[tuple[str, str]], formula: str, total: int
) -> list[Dice]:
    """Return the dice of a damage roll from its `subtotals`, of which there is one per damage type.

    Raise `InvalidRecordError` unless every die is the only one in its subtotal.
    """
    dice = [
        _infer_single_die(subformula, int(subtotal))
        for subformula, subtotal in subtotals
        if _SINGLE_DIE_FORMULA.fullmatch(subformula)
    ]
    dice_count = sum(int(count_text or 1) for _, count_text, _, _ in _DICE_TERM.findall(formula))
    if len(dice) != dice_count or sum(int(subtotal) for _, subtotal in subtotals) != total:
        raise InvalidRecordError(SUM_ONLY_REASON, formula)
    return dice


def _parse_label(body: str) -> str:
    """Return the roll's label: `[ATTACK (M)] Axe [ADV]` gives `Axe attack`."""
    words = " ".join(strip_labels(body).split()).rstrip("= ")
    kind = next((tag for tag in re.findall(r"\[([A-Z]+)", body) if tag in _LABEL_TEMPLATES), "")
    return _LABEL_TEMPLATES.get(kind, "{}").format(words).strip()
