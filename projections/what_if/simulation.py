"""Replays recorded commands with other faces for some rolls and with some events cancelled."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import CommandRecorded, Event, GameEvent
from rollbook.domain.core.message import FORM
from rollbook.domain.core.roll import Rolled
from rollbook.domain.core.state import AnyGameState
from rollbook.domain.decide import decide
from rollbook.domain.dice.storage import count_faces_used
from rollbook.domain.step import Step, iter_steps
from rollbook.domain.system import AnyGameSystem
from rollbook.projections.text.english import format_count
from rollbook.projections.what_if.cancellation import CancellationTracker
from rollbook.projections.what_if.dice import FaceOverrides, MissingRollError, SimulatedDecision
from rollbook.projections.what_if.verdicts import Faces


class RollOverride(Struct, frozen=True):
    """The changes to simulate: substitute `faces`, and `cancelled` events that change no sheet.

    `subject` is the event under examination. The other overridden events were corrected earlier.
    `remedies` are the numbers of the commands that applied any of these corrections, which the
    simulation skips.

    Two variants serve for comparison: `without_subject` has only the verdicts on other events, and
    `as_applied` only the verdicts that are already in the record.
    """

    subject: Step
    faces: Mapping[int, Faces]
    cancelled: Collection[int] = ()
    remedies: Collection[int] = ()
    without_subject: RollOverride | None = None
    as_applied: RollOverride | None = None

    def should_skip(self, command_event: CommandRecorded[Any] | None) -> bool:
        return command_event is not None and command_event.n in self.remedies

    def is_overridden(self, command: CommandSteps) -> bool:
        """Return whether any event of `command` has other faces or is cancelled."""
        return any(
            step.event.n in self.faces or step.event.n in self.cancelled for step in command.steps
        )


class SimulationStop(Struct, frozen=True):
    """The event number `n` of a command that the rules refuse in the simulation, and the reason."""

    n: int
    reason: str
    missing_roll: MissingRollError | None = None


class WhatIfResult(Struct, frozen=True):
    """The result of a simulation, beside what really happened.

    `actual_game` and `simulated_game` are the states after event `last_event_n`, where the
    comparison ends. The event numbers in `simulated_steps` are meaningless. If other rolls have
    been corrected, `baseline` is the result of simulating those corrections alone.
    """

    recorded_steps: Sequence[Step]
    simulated_steps: Sequence[Step]
    last_event_n: int
    actual_game: AnyGameState
    simulated_game: AnyGameState
    stop: SimulationStop | None
    baseline: WhatIfResult | None = None

    @property
    def is_stop_in_baseline(self) -> bool:
        """Whether other corrections cause the stop: `baseline` stops at the same command."""
        baseline_stop = self.baseline.stop if self.baseline else None
        return bool(self.stop and baseline_stop and self.stop.n == baseline_stop.n)


class CommandSteps(NamedTuple):
    """A recorded command, with its steps."""

    command_event: CommandRecorded[Any]
    steps: Sequence[Step]


class Simulation:
    """A simulated game, which advances as recorded commands are replayed in it."""

    def __init__(
        self, system: AnyGameSystem, override: RollOverride, commands: Sequence[CommandSteps]
    ) -> None:
        self._system, self._override = system, override
        self._face_overrides = FaceOverrides(override.faces)
        self._cancellations = CancellationTracker(
            system, override.cancelled, (command.steps for command in commands)
        )
        self._actual_state = commands[0].steps[0].before
        self._recorded_steps: list[Step] = []
        self._simulated_steps: list[Step] = []
        self.game: AnyGameState = self._actual_state.game

    def replay_command(self, command: CommandSteps) -> SimulationStop | None:
        """Replay `command`. If the rules refuse it, return the stop and leave `game` unchanged."""
        command_event, recorded_steps = command
        if command_event.survives_undo:
            for event in (
                step.event for step in recorded_steps if isinstance(step.event, GameEvent)
            ):
                self.game = event.apply(self.game)
        elif not self._override.should_skip(command_event):
            decision, stop = self._decide_command(command, self._face_overrides)
            self._save_steps(command, decision.events)
            if (
                not stop
                and self._is_turn_command(command)
                and self._override.is_overridden(command)
            ):
                # Other faces for initiative are described, but the turns pass as they really did.
                decision, stop = self._decide_command(command, FaceOverrides({}))
            if stop:
                return stop
            self.game = decision.game
        self.advance_actual_state(command)
        return None

    def _decide_command(
        self, command: CommandSteps, face_overrides: FaceOverrides
    ) -> tuple[SimulatedDecision, SimulationStop | None]:
        command_event, recorded_steps = command
        recorded_state = recorded_steps[0].before
        decision = SimulatedDecision(
            self._system,
            replace(recorded_state, game=self.game),
            command_event,
            [step.event for step in recorded_steps],
            face_overrides,
            self._cancellations,
        )
        if not self._is_turn_command(command):
            return decision, _try_decide(decision)
        with self._system.use_recorded_turns(decision, recorded_state.game):
            return decision, _try_decide(decision)

    def _is_turn_command(self, command: CommandSteps) -> bool:
        return isinstance(command.command_event.command, self._system.turn_commands)

    def _save_steps(self, command: CommandSteps, simulated_events: Sequence[Event]) -> None:
        """Add the recorded steps of `command` to the result, and its uncancelled simulated ones."""
        initial_state = replace(command.steps[0].before, game=self.game)
        _, *simulated_steps = iter_steps(initial_state, [command.command_event, *simulated_events])
        self._recorded_steps += command.steps
        self._simulated_steps += (
            step
            for step in simulated_steps
            if step.event.n not in self._cancellations.simulated_numbers
        )

    def advance_actual_state(self, command: CommandSteps) -> None:
        """Advance the actual state to just after `command`, unless the state is already later."""
        self._actual_state = max(
            self._actual_state, command.steps[-1].after, key=lambda state: state.n
        )

    def discard_spares(self) -> None:
        """Discard all spare faces but the subject's, unless a round or exchange is in progress."""
        if not self._system.list_unresolved_events(self.game):
            self._face_overrides.discard_spares(self._override.subject.event.n)

    def build_result(self, stop: SimulationStop | None = None) -> WhatIfResult:
        actual_state = self._actual_state
        return WhatIfResult(
            [*self._recorded_steps],
            [*self._simulated_steps],
            actual_state.n,
            actual_state.game,
            self.game,
            stop,
        )

    def check_spares_used(self, given_faces: Faces) -> None:
        """Raise `Refused` if the subject's `given_faces` include spares that no roll has used."""
        roll = self._override.subject.event
        if not (given_faces and isinstance(roll, Rolled)):
            return
        inherited_count = len(self._override.faces.get(roll.n, given_faces)) - len(given_faces)
        if len(self._face_overrides.spare_faces.get(roll.n, ())) > inherited_count:
            check_no_spares(roll, given_faces)


def check_no_spares(roll: Rolled, faces: Faces) -> None:
    """Raise `Refused` if there are more `faces` than `roll` itself needs."""
    if len(faces) > (face_count := count_faces_used(roll, faces)):
        raise Refused(
            f"#{roll.n} has {format_count(face_count, 'die', 'dice')}, and no other roll needed "
            f"more. Give {format_count(face_count, 'face')}.",
            code="wrong-dice",
        )


def iter_replayable_commands(
    recorded_steps: Iterable[Step], subject: Step
) -> Iterator[CommandSteps]:
    """Group `recorded_steps` by command, and yield the commands to replay.

    Undone commands are skipped, unless `subject` was struck by the same undo. Hidden commands other
    than the subject's are skipped too, because nothing else depends on them.
    """
    for command_event, group in groupby(recorded_steps, key=lambda step: step.command_event):
        command_steps = list(group)
        if command_event is None or (
            command_event.command.hidden and command_event != subject.command_event
        ):
            continue
        if command_event.survives_undo or command_steps[0].struck == subject.struck:
            yield CommandSteps(command_event, command_steps)


def _try_decide(decision: SimulatedDecision) -> SimulationStop | None:
    """Run the rule of `decision`. Return a stop if it refuses the command, or else None."""
    try:
        decide(decision)
    except Refused as refusal:
        missing_roll = refusal if isinstance(refusal, MissingRollError) else None
        return SimulationStop(decision.command_event.n, FORM.render(refusal.cause), missing_roll)
    return None
