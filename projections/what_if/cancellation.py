"""Cancelled events in a replay: finding their counterparts, and reverting their effects."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress

from rollbook.domain.core import character_map
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import CommandRecorded, Event
from rollbook.domain.core.roll import Rolled
from rollbook.domain.core.state import AnyGameState
from rollbook.domain.rules.characters import (
    CharacterChanged,
    apply_edits,
    get_all_adjustable_values,
)
from rollbook.domain.step import Step
from rollbook.domain.system import AnyGameSystem, Edit

type _EventKey = tuple[str, tuple[int, ...], _EventKey | None, int]
"""An event's type, its characters, the key of its root cause, and its occurrence count."""


class _KeyAssigner:
    """Assigns each event of one scope a key that is stable when other dice renumber the event.

    A scope is one command, or all the commands of one round or exchange, because different dice can
    move an event from before a player's choice to after it, or the reverse.

    The root cause distinguishes similar events, such as the damage of two attacks on one target. A
    roll is never a root, because a replay may omit it.
    """

    def __init__(self) -> None:
        self._roots: dict[int, _EventKey | None] = {}
        self._counts: Counter[object] = Counter()

    def assign_key(self, event: Event, command_n: int) -> _EventKey:
        root = self._roots.get(event.cause)
        kind = event.type, event.character_ids_involved, root
        self._counts[kind] += 1
        key = (*kind, self._counts[kind])
        is_root = root is None and event.cause <= command_n and not isinstance(event, Rolled)
        self._roots[event.n] = key if is_root else root
        return key


class CancellationTracker:
    """Tracks which simulated events are cancelled, given the numbers of the `cancelled` real ones.

    `commands` has the recorded steps of each command to be replayed. `simulated_numbers` has the
    numbers of the cancelled events' simulated counterparts, and of every event that those caused.
    """

    def __init__(
        self, system: AnyGameSystem, cancelled: Collection[int], commands: Iterable[Sequence[Step]]
    ) -> None:
        self._cancelled = cancelled
        self.simulated_numbers: set[int] = set()
        self._command_n = 0
        self._scope_by_command: dict[int, int] = {}
        self._cancelled_keys = defaultdict[int, set[_EventKey]](set)
        self._simulated_assigners = defaultdict[int, _KeyAssigner](_KeyAssigner)
        recorded_assigners = defaultdict[int, _KeyAssigner](_KeyAssigner)
        for steps in commands if cancelled else ():
            command_n = steps[0].event.n
            scope = self._scope_by_command[command_n] = _compute_scope(system, steps)
            for step in steps[1:]:
                key = recorded_assigners[scope].assign_key(step.event, command_n)
                if step.event.n in cancelled:
                    self._cancelled_keys[scope].add(key)

    def begin_command(self, command_n: int) -> None:
        """Prepare to replay the command `command_n`."""
        if command_n > self._command_n:
            # A replay that emitted more events than the real command has reused these numbers.
            self.simulated_numbers = {n for n in self.simulated_numbers if n < command_n}
        self._command_n = command_n
        self._simulated_assigners.pop(command_n, None)  # A scope of one command starts afresh.

    def track_event(self, event: Event) -> bool:
        """Return whether the newly emitted `event` is cancelled."""
        is_cancelled = (
            self._has_cancelled_key(event)
            or self._command_n in self._cancelled
            or event.cause in self.simulated_numbers
        )
        if is_cancelled:
            self.simulated_numbers.add(event.n)
        else:
            self.simulated_numbers.discard(event.n)  # Default answers reuse event numbers.
        return is_cancelled

    def _has_cancelled_key(self, event: Event) -> bool:
        scope = self._scope_by_command.get(self._command_n, 0)
        if not (keys := self._cancelled_keys.get(scope)):
            return False
        return self._simulated_assigners[scope].assign_key(event, self._command_n) in keys


def _compute_scope(system: AnyGameSystem, steps: Sequence[Step]) -> int:
    """Return the event number of the round or exchange that a command begins or continues.

    `steps` are the command's steps. Outside a round or exchange, return the command's own number.
    """
    command_event = steps[0].event
    assert isinstance(command_event, CommandRecorded)
    unresolved = system.list_unresolved_events(steps[0].before.game)
    if (answered_n := command_event.command.answers) is not None:
        return max((n for n in unresolved if n <= answered_n), default=command_event.n)
    started = {*system.list_unresolved_events(steps[-1].after.game)}.difference(unresolved)
    return min(started, default=command_event.n)


def revert_sheets(
    system: AnyGameSystem, event: Event, before: AnyGameState, after: AnyGameState
) -> AnyGameState:
    """Return `after` without the changes that `event` made to existing sheets.

    The order of play still advances. An edited sheet keeps its new stats, because no remedy can
    restore them.
    """
    game = after
    for character_id in character_map.list_changed_ids(before.characters, after.characters):
        if (old_sheet := before.characters.get(character_id)) is None:
            continue
        if not isinstance(event, CharacterChanged):
            game = game.with_sheet(old_sheet)
            continue
        old_values = get_all_adjustable_values(system, old_sheet)
        new_values = get_all_adjustable_values(system, event.sheet)
        edits = [
            Edit(key, "=", value)
            for key, value in old_values.items()
            if new_values.get(key, value) != value
        ]
        with suppress(Refused):
            game = game.with_sheet(apply_edits(system, game, event.sheet, edits))
    return game
