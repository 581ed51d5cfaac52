"""The faces that were typed with a command, which its rolls consume in order."""

from collections.abc import Callable, Sequence
from itertools import groupby

from rollbook.domain.core.errors import MissingFacesError, Refused
from rollbook.domain.core.event import Command, Part, RollingCommand
from rollbook.domain.core.message import Flag, Hint
from rollbook.domain.core.state import Character
from rollbook.domain.dice import FATE_SIDES, DiceSpec, Formula
from rollbook.domain.dice.faces import get_recorded_face
from rollbook.domain.dice.roller import DrawFunction

_NO_DICE = RollingCommand()


class TypedDice:
    """The faces typed with one command, or the player's own `words` that were given instead."""

    def __init__(self, command: Command) -> None:
        rolling = command if isinstance(command, RollingCommand) else _NO_DICE
        self._ask, self.words = rolling.ask, rolling.words
        self._shared_queue = _FaceQueue(rolling.dice)
        self._queues_by_character = {
            character_id: _FaceQueue(faces) for character_id, faces in rolling.dice_of
        }

    def is_used_for(self, roller: Character | None) -> bool:
        """Return whether a roll by `roller` uses typed faces instead of ledger dice."""
        if roller is not None and (roller.table_dice or roller.id in self._queues_by_character):
            return True
        if self._ask:
            return roller is None or not roller.npc
        return bool(self._shared_queue.faces)

    def take_faces(
        self, roller: Character | None, sides: tuple[int, ...], describe: Callable[[], str]
    ) -> tuple[int, ...]:
        return self._queues_by_character.get(
            roller.id if roller else 0, self._shared_queue
        ).take_faces(sides, describe)

    def build_draw_function(
        self, roller: Character | None, purpose: str, formula: Formula
    ) -> DrawFunction:
        """Return a function that takes the typed faces for `formula`.

        Faces are taken in batches, since a reroll or an explosion can add dice.
        """
        roll_description = f"{_format_possessive(roller)} {purpose} roll of {formula.text}"

        def draw(sides: tuple[int, ...], *, extra: bool) -> Sequence[int]:
            description = roll_description
            if extra or sides != formula.sides:
                description = (
                    f"the {'extra ' if extra else ''}{format_dice(sides)} in {roll_description}"
                )
            return tuple(
                map(
                    get_recorded_face,
                    self.take_faces(roller, sides, lambda: description),
                    sides,
                    strict=True,
                )
            )

        return draw

    def discard_remaining_faces(self) -> bool:
        """Discard the unused shared faces, and return whether there were any."""
        queue = self._shared_queue
        remaining, queue.faces = queue.faces[queue.taken_count :], queue.faces[: queue.taken_count]
        return bool(remaining)

    def check_all_used(self) -> None:
        """Raise `Refused` if any typed faces were not used.

        A character's own faces may be wholly unused, since other dice decide whether that character
        rolls.
        """
        self._shared_queue.check_all_used()
        for queue in self._queues_by_character.values():
            if queue.taken_count:
                queue.check_all_used()


class _FaceQueue:
    def __init__(self, faces: tuple[int, ...]) -> None:
        self.faces, self.taken_count = faces, 0
        self._roll_describers: list[Callable[[], str]] = []

    def take_faces(self, sides: tuple[int, ...], describe: Callable[[], str]) -> tuple[int, ...]:
        faces = self.faces[self.taken_count : self.taken_count + len(sides)]
        if len(faces) < len(sides):
            remaining_text = f"only {_format_face_count(len(faces))}" if faces else "none"
            available_text = f"{remaining_text} left for it" if self.faces else "none typed"
            raise MissingFacesError(
                f"{describe()} needs {_format_face_count(len(sides))} from the table, with "
                f"{available_text}.",
                Hint(
                    t"Give every face with {Flag('--dice')}, in order, or use {Flag('--dice')} "
                    t"ask.",
                    form="The GM must enter every face that the dice show, in order.",
                ),
                roll_description=describe(),
                sides=sides,
            )
        self.taken_count += len(sides)
        self._roll_describers.append(describe)
        return validate_faces(faces, sides, describe)

    def check_all_used(self) -> None:
        if self.taken_count < len(self.faces):
            rolls = (
                "; ".join(describe() for describe in self._roll_describers) or "no roll was made"
            )
            raise Refused(
                t"{Flag('--dice', 'The command')} gave {_format_face_count(len(self.faces))}, "
                t"but it takes {self.taken_count}: {rolls}.",
                Hint(
                    "Type only the dice that are rolled.",
                    form="Give only the dice that are rolled.",
                ),
                code="wrong-dice",
            )


def validate_faces(
    faces: Sequence[int], sides: Sequence[int], describe: Callable[[], str]
) -> tuple[int, ...]:
    """Check typed `faces` against `sides`, and return them with a 0 on a d10 converted to 10.

    `describe` returns the description of the roll for an error message.
    """
    if len(faces) != len(sides):
        raise Refused(
            f"{describe()} takes {_format_face_count(len(sides))}, not {len(faces)}.",
            Hint("Type one for each die.", form="Give one for each die."),
            code="wrong-dice",
        )
    pairs = zip(faces, sides, strict=True)
    normalized = tuple(10 if face == 0 and die_sides == 10 else face for face, die_sides in pairs)
    for face, die_sides in zip(normalized, sides, strict=True):
        if die_sides == FATE_SIDES and not -1 <= face <= 1:
            raise Refused(
                f"A Fate die cannot show {face}, in {describe()}. Type +, - or 0.",
                code="wrong-dice",
            )
        if die_sides != FATE_SIDES and not 1 <= face <= die_sides:
            raise Refused(
                f"A d{die_sides} cannot show {face}, in {describe()}. Type a face from 1 to "
                f"{die_sides}.",
                code="wrong-dice",
            )
    return normalized


def describe_roll(
    roller: Character | None, purpose: str, dice_specs: Sequence[DiceSpec], parts: Sequence[Part]
) -> str:
    """Describe a roll for a message: `Wolfman's attack roll of 7d10 (dex 4, sword 3)`."""
    dice = " and ".join(f"{spec.count}d{spec.sides}" for spec in dice_specs)
    breakdown = ", ".join(f"{part.name or part.code} {part.value}" for part in parts)
    return f"{_format_possessive(roller)} {purpose} roll of {dice}" + (
        f" ({breakdown})" if breakdown else ""
    )


def format_dice(sides: Sequence[int]) -> str:
    """Format dice with `sides` like `2d6 and 1d4`."""
    runs = ((len(list(run)), die_sides) for die_sides, run in groupby(sides))
    return " and ".join(
        f"{count}d{'F' if die_sides == FATE_SIDES else die_sides}" for count, die_sides in runs
    )


def _format_possessive(roller: Character | None) -> str:
    return f"{roller.name}'s" if roller else "the"


def _format_face_count(count: int) -> str:
    return "1 face" if count == 1 else f"{count} faces"
