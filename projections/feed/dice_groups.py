"""Groups the dice of a roll for display on a page."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal

from msgspec import Struct

from rollbook.domain.core.roll import Dice, Rolled
from rollbook.projections.text.dice import list_face_labels
from rollbook.projections.view import AnyView

DiceKind = Literal["", "set", "loose", "dropped", "rerolled", "free"]


class DiceGroup(Struct, frozen=True, array_like=True):
    """Dice that are displayed together. Fate and percentile faces are strings: `-`, `+`, `70`."""

    faces: tuple[int | str, ...]
    kind: DiceKind = ""


def build_dice_groups(view: AnyView, roll: Rolled) -> list[DiceGroup]:
    if (pool := view.group_pool_faces(roll)) is not None:
        return [DiceGroup(tuple(faces), "set" if len(faces) > 1 else "loose") for faces in pool]
    classified_dice = (die for dice in roll.dice for die in _classify_dice(roll, dice))
    return [
        DiceGroup(tuple(face for _, face in group), kind)
        for kind, group in groupby(classified_dice, lambda die: die[0])
    ]


def insert_free_die(groups: Sequence[DiceGroup], face: int | None) -> list[DiceGroup]:
    """Return `groups` with the free die inserted after the group that matches `face`.

    If no group matches, the die goes last. It shows `?` while `face` is None.
    """
    free_group = DiceGroup(("?" if face is None else face,), "free")
    for index, group in enumerate(groups):
        if group.faces[0] == face:
            return [
                *groups[:index],
                DiceGroup(group.faces, "set"),
                free_group,
                *groups[index + 1 :],
            ]
    return [*groups, free_group]


def _classify_dice(roll: Rolled, dice: Dice) -> Iterator[tuple[DiceKind, int | str]]:
    for index, (face, label) in enumerate(
        zip(dice.faces, list_face_labels(roll, dice), strict=True)
    ):
        displayed_face = face if label == str(face) and not dice.fate else label
        if index in dice.rerolled:
            yield "rerolled", displayed_face
        elif index in dice.dropped:
            yield "dropped", displayed_face
        else:
            yield "", displayed_face
