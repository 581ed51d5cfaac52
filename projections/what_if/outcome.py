"""Replays commands under a `RollOverride`, for a what-if or to find the outcome of a correction."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from rollbook.domain.step import Step
from rollbook.domain.system import AnyGameSystem
from rollbook.projections.what_if.simulation import (
    CommandSteps,
    RollOverride,
    Simulation,
    SimulationStop,
    WhatIfResult,
    iter_replayable_commands,
)
from rollbook.projections.what_if.verdicts import Faces


def simulate_what_if(
    system: AnyGameSystem,
    recorded_steps: Iterable[Step],
    override: RollOverride,
    given_faces: Faces,
) -> WhatIfResult:
    """Replay `recorded_steps` under `override` until the rules refuse a command.

    If any of `override.remedies` was recorded after the refused command, the real game at that
    command is still uncorrected. The result's `actual_game` then comes from a replay under
    `override.as_applied`.
    """
    commands = list(iter_replayable_commands(recorded_steps, override.subject))

    def replay_variant(variant: RollOverride) -> WhatIfResult:
        variant = replace(variant, remedies=override.remedies)
        return _replay_until_stop(system, commands, variant, ())

    result = _replay_until_stop(system, commands, override, given_faces)
    if override.as_applied and max(override.remedies, default=0) > result.last_event_n:
        corrected = replay_variant(override.as_applied)
        if corrected.last_event_n == result.last_event_n:
            result = replace(result, actual_game=corrected.simulated_game)
    baseline_override = override.without_subject
    return replace(result, baseline=baseline_override and replay_variant(baseline_override))


def simulate_correction(
    system: AnyGameSystem,
    recorded_steps: Iterable[Step],
    override: RollOverride,
    given_faces: Faces,
) -> WhatIfResult | None:
    """Replay as much of `recorded_steps` as the rules accept under `override`.

    Return None while the subject's round or exchange is still in progress.

    If a command in the subject's fight is refused, the result ends with the subject's own round or
    exchange. If a command in a later fight is refused, it ends before that fight. The stop has a
    `missing_roll` only if the subject's own outcome cannot be determined without another roll.
    """
    commands = list(iter_replayable_commands(recorded_steps, override.subject))
    subject_n = override.subject.event.n
    subject_exchange = _take_first_exchange(
        system, [command for command in commands if command.steps[-1].event.n >= subject_n]
    )
    if not subject_exchange:
        return None
    result = _replay_with_checkpoints(system, commands, subject_exchange, override, given_faces)
    if baseline_override := override.without_subject:
        baseline_override = replace(baseline_override, remedies=override.remedies)
        return replace(
            result,
            baseline=_replay_with_checkpoints(
                system, commands, subject_exchange, baseline_override, ()
            ),
        )
    return result


def _replay_until_stop(
    system: AnyGameSystem,
    commands: Sequence[CommandSteps],
    override: RollOverride,
    given_faces: Faces,
) -> WhatIfResult:
    """Replay `commands` until one is refused.

    The subject's own exchange gets no default answers, because a what-if reports where it stops.
    """
    simulation, stop = Simulation(system, override, commands), None
    for segment, is_overridden in _split_into_segments(system, commands, override):
        simulation.discard_spares()
        if is_overridden and segment[0].command_event != override.subject.command_event:
            stop = _replay_exchange(system, simulation, segment)
        else:
            stop = next(filter(None, map(simulation.replay_command, segment)), None)
        if stop:
            break
    if not (stop and stop.missing_roll):
        simulation.check_spares_used(given_faces)
    return simulation.build_result(stop)


def _replay_with_checkpoints(
    system: AnyGameSystem,
    commands: Sequence[CommandSteps],
    subject_exchange: Sequence[CommandSteps],
    override: RollOverride,
    given_faces: Faces,
) -> WhatIfResult:
    """Replay `commands`, and fall back to the latest checkpoint if one is refused.

    `subject_exchange` is the part of `commands` that forms the subject's round or exchange. A
    checkpoint is saved at its end, and afterwards at each command outside a fight.
    """
    simulation = Simulation(system, override, commands)
    checkpoint: WhatIfResult | None = None
    for segment, is_overridden in _split_into_segments(system, commands, override):
        before, after = segment[0].steps[0].before.game, segment[-1].steps[-1].after.game
        if checkpoint and not before.fight:
            checkpoint = simulation.build_result()
            if after.fight and simulation.game.characters == before.characters:
                break  # The two games have converged, so later fights cannot differ.
        simulation.discard_spares()
        if is_overridden:
            stop = _replay_exchange(system, simulation, segment)
        else:
            stop = simulation.replay_command(segment[0]) or _detect_unanswered_exchange(
                system, simulation, segment[0]
            )
        if stop and not checkpoint and stop.n >= subject_exchange[0].command_event.n:
            return simulation.build_result(stop)
        if stop:
            simulation.check_spares_used(given_faces)
            return replace(
                checkpoint or simulation.build_result(), stop=replace(stop, missing_roll=None)
            )
        if not checkpoint and segment[-1].command_event.n >= subject_exchange[-1].command_event.n:
            checkpoint = simulation.build_result()
    simulation.check_spares_used(given_faces)
    return simulation.build_result()


def _split_into_segments(
    system: AnyGameSystem, commands: Sequence[CommandSteps], override: RollOverride
) -> Iterator[tuple[Sequence[CommandSteps], bool]]:
    """Yield `(commands, True)` for each overridden round or exchange, else `([command], False)`."""
    index = 0
    while index < len(commands):
        command = commands[index]
        is_overridden = command.command_event == override.subject.command_event or (
            override.is_overridden(command) and not override.should_skip(command.command_event)
        )
        exchange = _take_first_exchange(system, commands[index:]) if is_overridden else ()
        yield exchange or [command], bool(exchange)
        index += len(exchange) or 1


def _take_first_exchange(
    system: AnyGameSystem, commands: Sequence[CommandSteps]
) -> Sequence[CommandSteps]:
    """Return `commands` up to the end of the round or exchange that the first one began.

    Return an empty sequence if that round or exchange has not ended.
    """
    first_steps = commands[0].steps
    started_exchanges = {*system.list_unresolved_events(first_steps[-1].after.game)} - {
        *system.list_unresolved_events(first_steps[0].before.game)
    }
    for count, command in enumerate(commands, 1):
        if started_exchanges.isdisjoint(
            system.list_unresolved_events(command.steps[-1].after.game)
        ):
            return commands[:count]
    return ()


def _replay_exchange(
    system: AnyGameSystem, simulation: Simulation, exchange: Sequence[CommandSteps]
) -> SimulationStop | None:
    """Replay the round or exchange `exchange` to its end.

    Use the recorded answers where the rules accept them, and default answers otherwise. Only a roll
    that was never made can stop the replay.
    """
    first_command, *answers = exchange
    earlier_exchanges = {*system.list_unresolved_events(simulation.game)}
    if stop := simulation.replay_command(first_command):
        return stop
    started_exchanges = {*system.list_unresolved_events(simulation.game)} - earlier_exchanges
    while True:
        for answer in answers:
            if not (stop := simulation.replay_command(answer)):
                answers.remove(answer)
                break
            if stop.missing_roll:
                return stop
        else:
            if not (
                open_exchanges := started_exchanges.intersection(
                    system.list_unresolved_events(simulation.game)
                )
            ):
                simulation.advance_actual_state(exchange[-1])
                return None
            default_answer = replace(
                exchange[-1].command_event,
                command=system.get_continuation_command(simulation.game, min(open_exchanges)),
            )
            if stop := simulation.replay_command(
                CommandSteps(default_answer, first_command.steps[:1])
            ):
                return stop


def _detect_unanswered_exchange(
    system: AnyGameSystem, simulation: Simulation, command: CommandSteps
) -> SimulationStop | None:
    """Return a stop if, after `command`, only the simulated game awaits an answer."""
    if system.list_unresolved_events(simulation.game) and not system.list_unresolved_events(
        command.steps[-1].after.game
    ):
        return SimulationStop(
            command.command_event.n, "It would have stopped for an answer that nobody gave."
        )
    return None
