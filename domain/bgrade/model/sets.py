"""Sets of matching dice, the thresholds that they must reach, and selection of the best set."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal

from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import Part
from rollbook.domain.core.limits import quote_input
from rollbook.domain.core.state import Value

SIDES = 10

DegreeOfSuccess = Literal["minimal", "adequate", "spectacular"]


class Set(Value, frozen=True, order=True):
    """`width` dice that all show `height`. Sets compare by width, and then by height."""

    width: int
    height: int

    @property
    def area(self) -> int:
        return self.width * self.height

    @property
    def degree(self) -> DegreeOfSuccess:
        if self.width == 2:
            return "minimal"
        return "adequate" if self.width == 3 else "spectacular"

    def __str__(self) -> str:
        return f"{self.width}x{self.height}"


class Threshold(Value, frozen=True):
    """The height that a set of width 2 must reach, or must be above if `exceed` is true.

    Wider sets ignore the threshold, unless it is `guarded` by an active defence. `parts` are the
    breakdown of `value`: a stat and a skill are averaged, cover or distance replaces a lower value,
    and the other parts are added.
    """

    code: Literal["threat", "resist", "focus", "difficulty"]
    value: int
    parts: tuple[Part, ...] = ()
    guarded: bool = False
    exceed: bool = False


def is_success(dice_set: Set | None, threshold: Threshold | None) -> bool:
    """Return whether `dice_set` succeeds against `threshold`. With no threshold, any set does."""
    if dice_set is None:
        return False
    if threshold is None or (dice_set.width > 2 and not threshold.guarded):
        return True
    return (
        dice_set.height > threshold.value
        if threshold.exceed
        else dice_set.height >= threshold.value
    )


def find_sets(faces: Sequence[int], hammer_face: int = 0) -> tuple[Set, ...]:
    """Return every set in `faces`, best first.

    `hammer_face` is the Hammer Time die's face, or 0.
    """
    if hammer_face:
        faces = (*faces, hammer_face)
    sets = [Set(width, face) for face in set(faces) if (width := faces.count(face)) > 1]
    return tuple(sorted(sets, reverse=True))


def find_best_set(sets: Sequence[Set], threshold: Threshold | None) -> Set | None:
    """Return the first of `sets` (sorted best first) that succeeds, or else the best that fails."""
    for dice_set in sets:
        if is_success(dice_set, threshold):
            return dice_set
    return sets[0] if sets else None


def assign_sets(sets: Iterable[Set], thresholds: Iterable[Threshold | None]) -> list[Set | None]:
    """Return the best remaining set for each of `thresholds` in turn, or None once none remains."""
    remaining_sets, assigned_sets = list(sets), []
    for threshold in thresholds:
        assigned_sets.append(dice_set := find_best_set(remaining_sets, threshold))
        if dice_set:
            remaining_sets.remove(dice_set)
    return assigned_sets


def choose_hammer_face(faces: Sequence[int], thresholds: Sequence[Threshold | None]) -> int:
    """Return the face of the Hammer Time die that gives the best sets against `thresholds`."""

    def score_face(face: int) -> list[tuple[bool, Set]]:
        assigned_sets = assign_sets(find_sets(faces, face), thresholds)
        return [
            (is_success(dice_set, threshold), dice_set or Set(0, 0))
            for dice_set, threshold in zip(assigned_sets, thresholds, strict=True)
        ]

    return max(sorted(set(faces), reverse=True), key=score_face, default=SIDES)


def parse_set(text: str) -> Set:
    """Parse a set written as width by height, such as `3x5`.

    A height of 0 means 10, as on a d10.
    """
    match = re.fullmatch(r"([0-9]{1,3})[x×*](10|[0-9])", text.strip().lower())
    if not match:
        raise Refused(
            f"{quote_input(text)} is not a set. Write its width and its height, like 3x5.",
            code="bad-value",
        )
    return Set(int(match[1]), int(match[2]) or SIDES)
