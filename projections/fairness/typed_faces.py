"""Applying corrections to the faces that users typed for physical dice.

A correction of a ledger roll is not applied: it changes the outcome, but not the faces that were
generated.
"""

from collections import defaultdict
from itertools import islice

from msgspec.structs import replace

from rollbook.domain.core.event import Event
from rollbook.domain.core.roll import Dice, Rolled
from rollbook.domain.dice.storage import (
    build_stored_dice,
    evaluate_with_faces,
    has_variable_dice_count,
)
from rollbook.domain.rules.corrections import Corrected, Undone


class FaceCorrections:
    """Collects the corrections of faces from a record's events, given in order."""

    def __init__(self) -> None:
        self._corrections: list[Corrected] = []
        self._corrections_by_roll: dict[int, list[Corrected]] = defaultdict(list)
        self._original_rolls: dict[int, int] = {}
        """For a roll that keeps an earlier roll's dice, the number of that earlier roll."""

    def read_event(self, event: Event) -> None:
        if isinstance(event, Rolled) and event.kept:
            self._original_rolls[event.n] = self._get_original_roll_number(event.kept.n)
        elif isinstance(event, Corrected) and event.faces:
            self._corrections.append(event)
            self._corrections_by_roll[self._get_original_roll_number(event.event)].append(event)
        elif isinstance(event, Undone):
            self._discard_undone(event)

    def get_corrected_dice(self, roll: Rolled) -> tuple[Dice, ...]:
        corrections = self._corrections_by_roll.get(roll.n)
        if not corrections:
            return roll.dice
        faces = corrections[-1].faces
        if has_variable_dice_count(roll):
            return build_stored_dice(evaluate_with_faces(roll.formula, faces))
        remaining = iter(faces)
        return tuple(
            replace(dice, faces=tuple(islice(remaining, len(dice.faces)))) for dice in roll.dice
        )

    def _get_original_roll_number(self, roll_number: int) -> int:
        return self._original_rolls.get(roll_number, roll_number)

    def _discard_undone(self, undo: Undone) -> None:
        """Discard the corrections that `undo` strikes, unless it also strikes the corrected roll.

        A struck roll is still counted, so it keeps its correction.
        """
        while self._corrections and self._corrections[-1].n >= undo.first:
            correction = self._corrections.pop()
            if correction.event < undo.first:
                self._corrections_by_roll[self._get_original_roll_number(correction.event)].remove(
                    correction
                )
