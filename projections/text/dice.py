"""Formats dice and sums as text, such as `4d6kh3+2` and `[6 (1) 4] + Action 15`."""

import re
from collections.abc import Callable, Sequence

from rollbook.domain.core.event import Part
from rollbook.domain.core.roll import Dice, Rolled
from rollbook.domain.dice.faces import format_face
from rollbook.domain.dice.storage import evaluate_stored_roll
from rollbook.projections.text.english import format_sum
lazy from rollbook.projections.text.formula import list_evaluation_details

PartNameFormatter = Callable[[Part], str]
"""Returns a game's name for one term of a sum, such as `Dex` or `prone`."""

_SIMPLE_SUM_PATTERN = re.compile(r"[-−+]?[0-9dkhl%]+(?:[-−+][0-9dkhl%]+)*")
_SIGN_RUN_PATTERN = re.compile(r"\[[^\]]*\]|(?P<gap>\s?)(?P<signs>[-+](?:\s*[-+])+)\s*")
"""Matches consecutive signs, or a label in brackets so that the signs within it are skipped."""


def format_notation(roll: Rolled, typed_notation: str = "") -> str:
    """Return the dice notation of `roll`, such as `4d6kh3+2`.

    A plain sum keeps the spelling of `typed_notation`, lowercased and without spaces, if that
    matches `_SIMPLE_SUM_PATTERN`.
    """
    if roll.origin and roll.origin.formula:
        return _SIGN_RUN_PATTERN.sub(_collapse_signs, roll.origin.formula)
    if roll.formula:
        return roll.formula
    if _SIMPLE_SUM_PATTERN.fullmatch(
        compact := re.sub(r"\s*([-−+])\s*", r"\1", typed_notation.strip().lower())
    ):
        return compact
    terms = [(-1 if dice.minus else 1, _format_dice_notation(dice)) for dice in roll.dice]
    if roll.total is not None:
        terms += [(part.value, str(abs(part.value))) for part in roll.parts]
    return format_sum(terms).replace(" ", "")


def _collapse_signs(match: re.Match[str]) -> str:
    """Return the one sign that equals a run such as `+ +`, which Foundry leaves before a bonus."""
    if not match["signs"]:
        return match[0]
    sign = "-" if match["signs"].count("-") % 2 else "+"
    return f"{match['gap']}{sign}{match['gap']}"


def list_roll_details(roll: Rolled, get_part_name: PartNameFormatter) -> list[str]:
    """Return the breakdown of `roll`, followed by any notes on how its formula was read.

    A breakdown has dropped faces in parentheses: `[6 (1) 4] + Action 15`.
    """
    if evaluation := evaluate_stored_roll(roll):
        return list_evaluation_details(evaluation)
    terms = [(-1 if dice.minus else 1, _format_bracketed_faces(roll, dice)) for dice in roll.dice]
    if roll.total is None:
        return [format_sum(terms)]
    text = format_sum(terms + _build_terms(roll.parts, get_part_name))
    if roll.origin and _compute_displayed_total(roll) != roll.total:
        text += f", which its source counted as {roll.total}"
    return [text]


def list_face_labels(roll: Rolled, dice: Dice) -> list[str]:
    """Return the faces of `dice` as printed on physical dice: `17`, `+`, `70`.

    `dice` is one element of `roll.dice`.
    """
    if dice.tens:
        return [f"{face % 10}0" for face in dice.faces]
    if dice.sides == 10 and any(other_dice.tens for other_dice in roll.dice):
        return [str(face % 10) for face in dice.faces]
    return [format_face(face, fate=dice.fate) for face in dice.faces]


def format_faces(faces: Sequence[int], *, fate: bool = False) -> str:
    """Join `faces` with spaces: `6 1 4`, or `+ - 0` for Fate dice."""
    return " ".join(format_face(face, fate=fate) for face in faces)


def format_parts(parts: Sequence[Part], get_part_name: PartNameFormatter) -> str:
    """Format `parts` as a sum, such as `attack 110 - Resistance 33`."""
    return format_sum(_build_terms(parts, get_part_name))


def _build_terms(parts: Sequence[Part], get_part_name: PartNameFormatter) -> list[tuple[int, str]]:
    names = ("" if part.code == "modifier" else f"{get_part_name(part)} " for part in parts)
    return [
        (part.value, f"{name}{abs(part.value)}") for part, name in zip(parts, names, strict=True)
    ]


def _is_keep_lowest(dice: Dice) -> bool:
    """Return whether `dice` kept the lowest faces.

    A roll does not store this, so it is inferred from the faces. If all are equal, return False.
    """
    return any(dice.faces[index] > min(_list_kept_faces(dice), default=0) for index in dice.dropped)


def _list_kept_faces(dice: Dice) -> list[int]:
    dropped = set(dice.dropped)
    return [face for index, face in enumerate(dice.faces) if index not in dropped]


def _format_dice_notation(dice: Dice) -> str:
    keep_suffix = (
        f"k{'l' if _is_keep_lowest(dice) else 'h'}{len(_list_kept_faces(dice))}"
        if dice.dropped
        else ""
    )
    return f"{len(dice.faces)}d{dice.sides}{keep_suffix}"


def _format_bracketed_faces(roll: Rolled, dice: Dice) -> str:
    dropped, labels = set(dice.dropped), list_face_labels(roll, dice)
    faces = (f"({face})" if index in dropped else face for index, face in enumerate(labels))
    return f"[{' '.join(faces)}]"


def _compute_displayed_total(roll: Rolled) -> int:
    """Return the total that a reader gets by adding up the kept faces and the parts of `roll`."""
    total = sum(part.value for part in roll.parts)
    for dice in roll.dice:
        values = (
            [face - 2 for face in dice.faces]
            if dice.fate
            else map(int, list_face_labels(roll, dice))
        )
        dropped = set(dice.dropped)
        kept_total = sum(value for index, value in enumerate(values) if index not in dropped)
        total += -kept_total if dice.minus else kept_total
    return total
