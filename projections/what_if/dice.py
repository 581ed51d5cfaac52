"""The dice of a what-if: substituted faces for some rolls, and the recorded faces for the rest."""

from collections import deque
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from itertools import groupby
from typing import Any

from msgspec.structs import replace

from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import Command, CommandRecorded, Event
from rollbook.domain.core.roll import Rolled
from rollbook.domain.core.state import AnyState, Character
from rollbook.domain.decision import Decision
from rollbook.domain.dice import DiceSpec, Formula
from rollbook.domain.dice.faces import get_recorded_sides
from rollbook.domain.dice.storage import build_stored_dice, count_faces_used, evaluate_with_faces
from rollbook.domain.dice.typed_dice import TypedDice, describe_roll, validate_faces
from rollbook.domain.session_rolls import SessionRolls
from rollbook.domain.system import AnyGameSystem
from rollbook.projections.what_if.cancellation import CancellationTracker, revert_sheets
from rollbook.projections.what_if.verdicts import Faces


class MissingRollError(Refused):
    """The simulation needs a roll that was never made, and has no spare faces for it."""

    def __init__(
        self, character: Character | None, purpose: str, dice_specs: Sequence[DiceSpec]
    ) -> None:
        roll_text = describe_roll(character, purpose, dice_specs, ())
        super().__init__(f"It now calls for {roll_text}, which was never made.")
        self.character, self.purpose, self.dice_specs = character, purpose, dice_specs


class FaceOverrides:
    """Substitute faces for some recorded rolls, keyed by each roll's event number.

    Faces beyond those that a roll needs go into `spare_faces`. They are used for later rolls that
    were never really made, such as Resistance to an attack that now hits. `simulated_rolls` maps
    the number of each recorded roll that has been replayed so far to its simulated version.
    """

    def __init__(self, faces_by_roll: Mapping[int, Faces]) -> None:
        self._faces_by_roll = faces_by_roll
        self.spare_faces: dict[int, Faces] = {}
        self.simulated_rolls: dict[int, Rolled] = {}

    def resolve_faces(self, roll: Rolled) -> Faces:
        """Return the faces to use for `roll`, and save any surplus in `spare_faces`."""
        faces = self._faces_by_roll.get(roll.n, roll.faces)
        face_count = count_faces_used(roll, faces)
        if faces[face_count:]:
            self.spare_faces[roll.n] = faces[face_count:]
        return faces[:face_count]

    def take_spare_faces(self, count: int, excluded_rolls: Collection[int] = ()) -> Faces | None:
        """Remove and return `count` spare faces, or return None if no single roll has that many.

        The latest roll's spare faces are tried first. Those of `excluded_rolls` are never used.
        """
        for roll_n, faces in reversed(self.spare_faces.items()):
            if len(faces) >= count and roll_n not in excluded_rolls:
                self.spare_faces[roll_n] = faces[count:]
                return faces[:count]
        return None

    def discard_spares(self, kept_roll: int) -> None:
        """Discard the unused spare faces of every roll but `kept_roll`."""
        self.spare_faces = {
            roll_n: faces for roll_n, faces in self.spare_faces.items() if roll_n == kept_roll
        }

    def substitute_cited_rolls(self, command_event: CommandRecorded[Any]) -> CommandRecorded[Any]:
        """Return `command_event` with each roll that it cites replaced by the simulated roll."""
        cited_rolls = [
            replace(cited, faces=roll.faces, total=roll.total)
            if (roll := self.simulated_rolls.get(cited.n))
            else cited
            for cited in command_event.command.cited_rolls
        ]
        return replace(command_event, command=command_event.command.with_cited_rolls(cited_rolls))


class SimulatedDecision(Decision[Any]):
    """A decision that reuses the faces that each character really rolled for each purpose."""

    def __init__(
        self,
        system: AnyGameSystem,
        state: AnyState,
        command_event: CommandRecorded[Any],
        recorded_events: Sequence[Event],
        face_overrides: FaceOverrides,
        cancellations: CancellationTracker,
    ) -> None:
        command_event = replace(
            face_overrides.substitute_cited_rolls(command_event), call=0, value=""
        )  # Do not call witnesses again.
        super().__init__(system, state, command_event, _reject_ledger_draw, SessionRolls())
        self.typed_dice = TypedDice(Command())  # Typed faces come from `recorded_events`.
        self._recorded_events, self._face_overrides = recorded_events, face_overrides
        self._unused_rolls = [event for event in recorded_events if isinstance(event, Rolled)]
        self._recorded_n_by_simulated_n: dict[int, int] = {}
        self._cancellations = cancellations
        cancellations.begin_command(command_event.n)

    def emit[E: Event](self, event: E, cause: Event | int | None = None) -> E:
        """Emit `event`. If it is cancelled, revert its sheet changes but let the rule continue."""
        before = self.game
        event = super().emit(event, cause)
        if self._cancellations.track_event(event):
            self.game = revert_sheets(self.system, event, before, self.game)
        return event

    def check_not_stale(self, answered_event: int, pending_event: int) -> None:
        """Do nothing, because simulated events are numbered differently from real events."""

    def roll(
        self, roller: Character | None, purpose: str, dice_specs: Sequence[DiceSpec], **given: Any
    ) -> Rolled:
        dice_count = sum(dice_spec.count for dice_spec in dice_specs)
        roll_key = (roller.id if roller else None, purpose)
        recorded_roll = next(
            (
                candidate
                for candidate in self._unused_rolls
                if (candidate.character, candidate.purpose) == roll_key
            ),
            None,
        )
        faces = (
            self._face_overrides.resolve_faces(recorded_roll)
            if recorded_roll
            else self._face_overrides.take_spare_faces(dice_count)
        )
        if faces is None:
            raise MissingRollError(roller, purpose, dice_specs)
        if recorded_roll:
            self._unused_rolls.remove(recorded_roll)
            # A smaller pool of ledger dice would have shown the first faces of the larger one.
            # After any other change in the number of dice, the faces cannot be determined.
            if len(faces) != dice_count and (
                len(faces) < dice_count or recorded_roll.source != "ledger"
            ):
                roll_text = describe_roll(roller, purpose, dice_specs, ())
                raise Refused(
                    f"It now calls for {roll_text}, but #{recorded_roll.n} rolled {len(faces)}."
                )
        given |= {"faces": faces[:dice_count], "kept": None}
        simulated_roll = super().roll(roller, purpose, dice_specs, **given)
        if recorded_roll:
            self._face_overrides.simulated_rolls[recorded_roll.n] = simulated_roll
        return simulated_roll

    def roll_formula(
        self, roller: Character | None, purpose: str, formula: Formula, **given: Any
    ) -> Rolled:
        """Roll `formula` with the faces of the matching recorded roll.

        `formula` may differ from the recorded one, as when a hit becomes critical. Each size of die
        then takes its recorded faces in order, followed by spare faces.

        If several recorded rolls match, use the one that was caused by the same earlier roll, so
        that each hit keeps its own damage.
        """
        roll_key = (roller.id if roller else None, purpose, given.get("label") or formula.comment)
        causing_roll_n = self._recorded_n_by_simulated_n.get(
            _find_causing_roll_n(given.get("cause"), self.events), 0
        )
        similar_rolls = (
            candidate
            for candidate in self._unused_rolls
            if (candidate.character, candidate.purpose, candidate.label) == roll_key
        )
        recorded_roll = next(
            (
                candidate
                for candidate in similar_rolls
                if _find_causing_roll_n(candidate.cause, self._recorded_events) == causing_roll_n
            ),
            None,
        )
        recorded_faces = (
            _group_faces_by_sides(recorded_roll, self._face_overrides.resolve_faces(recorded_roll))
            if recorded_roll
            else {}
        )
        excluded_rolls = {event.n for event in self._recorded_events if causing_roll_n}
        excluded_rolls -= {causing_roll_n, recorded_roll.n if recorded_roll else 0}

        def draw_faces(sides: tuple[int, ...], *, extra: bool) -> Sequence[int]:
            sides = tuple(map(get_recorded_sides, sides))
            faces = [
                recorded_faces[die_sides].popleft() if recorded_faces.get(die_sides) else 0
                for die_sides in sides
            ]
            missing_sides = [
                die_sides for die_sides, face in zip(sides, faces, strict=True) if not face
            ]
            spare_faces = iter(
                self._require_spare_faces(roller, purpose, missing_sides, excluded_rolls)
            )
            return [face or next(spare_faces) for face in faces]

        given["draw"] = draw_faces
        simulated_roll = super().roll_formula(roller, purpose, formula, **given)
        if recorded_roll:
            self._unused_rolls.remove(recorded_roll)
            (
                self._face_overrides.simulated_rolls[recorded_roll.n],
                self._recorded_n_by_simulated_n[simulated_roll.n],
            ) = simulated_roll, recorded_roll.n
        return simulated_roll

    def _require_spare_faces(
        self,
        character: Character | None,
        purpose: str,
        sides: Sequence[int],
        excluded_rolls: Collection[int],
    ) -> Faces:
        """Take a spare face for each die in `sides`, or raise `MissingRollError`."""
        if not sides:
            return ()
        dice_specs = [DiceSpec(len(list(group)), die_sides) for die_sides, group in groupby(sides)]
        if (faces := self._face_overrides.take_spare_faces(len(sides), excluded_rolls)) is None:
            raise MissingRollError(character, purpose, dice_specs)
        return validate_faces(
            faces, sides, partial(describe_roll, character, purpose, dice_specs, ())
        )


def _find_causing_roll_n(cause: Event | int | None, events: Sequence[Event]) -> int:
    """Return the number of the nearest roll in the chain of causes that starts at `cause`, or 0.

    Only `events`, the events of one command, are searched.
    """
    cause_n = cause.n if isinstance(cause, Event) else cause
    for event in reversed(events):
        if event.n == cause_n:
            if isinstance(event, Rolled):
                return event.n
            cause_n = event.cause
    return 0


def _group_faces_by_sides(roll: Rolled, faces: Faces) -> dict[int, deque[int]]:
    sides = roll.sides
    if roll.formula:
        sides = replace(
            roll, dice=build_stored_dice(evaluate_with_faces(roll.formula, faces))
        ).sides
    faces_by_sides: dict[int, deque[int]] = {}
    for die_sides, face in zip(sides, faces, strict=False):
        faces_by_sides.setdefault(die_sides, deque()).append(face)
    return faces_by_sides


def _reject_ledger_draw(key: str, count: int, sides: Sequence[int]) -> Faces:
    raise AssertionError("A what-if must supply the faces of every roll, but one drew ledger dice.")
