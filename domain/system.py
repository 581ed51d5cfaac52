"""The interface that each game implements."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, ClassVar, Literal

from rollbook.domain.core import limits, names
from rollbook.domain.core.clock import REST_MINUTES, RestKind
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import CitedRoll, Command, CommandRecorded, Event
from rollbook.domain.core.hidden_characters import include_hidden
from rollbook.domain.core.house_rule import HouseRule
from rollbook.domain.core.message import Flag, Hint
from rollbook.domain.core.state import AnyGameState, Character, RecordState, State, Value
from rollbook.domain.decision import Decision
from rollbook.domain.departures import Departure

Rule = Callable[[Decision[Any], Any], None]

Rules = Mapping[type[Command], Rule]
"""For each type of command, the function that decides it."""

Traits = Mapping[str, str]
"""The KEY=VALUE pairs of a sheet, with each key normalized by `names.make_key`."""


class Edit(Value, frozen=True):
    """One change that `adjust` makes, such as `health+=5`."""

    key: str
    op: Literal["=", "+=", "-="]
    value: str

    def apply_to_integer(
        self, old_value: int, minimum: int = -limits.MAX_INTEGER, maximum: int = limits.MAX_INTEGER
    ) -> int:
        """Return `old_value` after this edit. The result must be from `minimum` to `maximum`."""
        amount = limits.parse_integer(self.value, self.key)
        new_value = {"=": amount, "+=": old_value + amount, "-=": old_value - amount}[self.op]
        return limits.parse_integer(
            new_value, f"{self.key}, which would become {new_value},", minimum, maximum
        )

    def parse_choice(self, choices: Sequence[str]) -> str:
        if self.op != "=":
            raise Refused(
                f"{self.key} is not a number.",
                Hint(
                    f"Set it with {self.key}=VALUE.",
                    form="It can be set, but not raised or lowered.",
                ),
            )
        return names.resolve_name(self.value, choices, self.key)

    def parse_boolean(self) -> bool:
        return self.parse_choice(("yes", "no")) == "yes"


class GameSystem[C: Character, G: AnyGameState]:
    """A game: its sheets, its own commands and events, and its hooks for the common commands.

    The default methods implement a game with no rules. The methods from `on_fight_started` onwards
    are hooks that the common rules call. `domain/<name>/__init__.py` defines the instance, as
    `SYSTEM`.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    sheet_type: type[C]
    state_type: type[G]
    house_rules: ClassVar[Sequence[HouseRule]] = ()
    rules: ClassVar[Rules] = {}
    events: ClassVar[Sequence[type[Event]]] = ()
    turn_commands: ClassVar[tuple[type[Command], ...]] = ()
    """The commands that a replay decides under `use_recorded_turns`."""
    round_events: ClassVar[tuple[type[Event], ...]] = ()
    """The events that mark the passing of a round, for every character at once."""

    def build_initial_state(self) -> State[G]:
        return State(0, RecordState(), self.state_type())

    def list_initial_commands(self) -> Sequence[Command]:
        """Return the commands to record after `Init`, such as the built-in definitions."""
        return ()

    def build_preset_command(self, name: str) -> Command:
        """Return the command that `init --preset` records for the preset `name`."""
        raise Refused(
            f"{self.title} has rules of its own, and no presets.",
            Hint(
                t"Drop {Flag('--preset')}, or give {Flag('--system')} freeform.",
                form="Leave the preset out.",
            ),
        )

    def apply_traits(self, decision: Decision[G], sheet: C, traits: Traits, *, is_new: bool) -> C:
        """Return `sheet` with `traits` applied, for `character add` and `character set`."""
        for key in traits:
            raise names.build_unknown_name_refusal(key, ("player", "npc", "dice"), "key")
        return sheet

    def get_traits(self, sheet: C) -> dict[str, str]:
        """Return the traits from which `apply_traits` would rebuild `sheet` from a blank one."""
        return {}

    def adjust_sheet(self, game: G, sheet: C, edits: Sequence[Edit]) -> C:
        """Return `sheet` with `edits` applied. Their keys are already validated."""
        return sheet

    def get_adjustable_values(self, sheet: C) -> dict[str, str]:
        """Return the stored values that change during play, in the format that `adjust` accepts."""
        return {}

    def list_unused_values(self, game: G, sheet: C) -> Collection[str]:
        """Return the keys of the adjustable values that a form should not offer now."""
        return ()

    def get_stats(self, sheet: C) -> Mapping[str, int]:
        """Return the value of each `@name` in a formula, keyed by `names.make_key(name)`."""
        return {}

    def is_down(self, sheet: C) -> bool:
        """Return whether the character is unable to fight, temporarily or permanently."""
        return sheet.dead

    def is_included_in_rest_all(self, sheet: C) -> bool:
        """Return whether `rest --all` includes the character.

        Resting must not revive a defeated NPC.
        """
        return not (sheet.dead or (sheet.npc and self.is_down(sheet)))

    def can_flee(self, sheet: C) -> bool:
        return not self.is_down(sheet)

    def find_departures(self, game: G, command_event: CommandRecorded[Any]) -> Iterable[Departure]:
        """Yield the values of a command that its author chose in place of a sheet's."""
        return ()

    def list_departures(self, game: G, command_event: CommandRecorded[Any]) -> list[Departure]:
        """Return the distinct departures of a stored command. `game` is the state before it.

        A command that cannot be read against `game`, as in a forged record, counts as a departure.
        """
        visible_game = include_hidden(game) if command_event.command.hidden else game
        try:
            return list(dict.fromkeys(self.find_departures(visible_game, command_event)))
        except Refused:
            return [Departure("check", "typed", command_event.command.type)]

    def conceal_event(self, game: G, event: Event, command: Command) -> Event:
        """Return `event` of `command` as the players see it. `game` is their view before it."""
        return event

    def list_concealed_keys(self, game: G, event: Event) -> Collection[str]:
        """Return the JSON keys of `event`, or of its command, that the viewer of `game` lacks."""
        return ()

    def list_unresolved_events(self, game: G) -> Collection[int]:
        """Return the first event number of each round or exchange that is rolled but unresolved."""
        return ()

    def get_continuation_command(self, game: G, unresolved_event: int) -> Command:
        """Return the command that advances `unresolved_event` by one step, as `--auto` would."""
        raise NotImplementedError

    def use_recorded_turns(
        self, decision: Decision[G], recorded_game: G
    ) -> AbstractContextManager[None]:
        """Return a context in which `decision` passes the turn as it would in `recorded_game`."""
        return nullcontext()

    def list_values_reset_by(self, game: G, event: Event, character_id: int) -> Collection[str]:
        """Return the keys of the adjustable values that `event` resets, whatever they were before.

        `game` is the state before `event`.
        """
        return ()

    def on_fight_started(self, decision: Decision[G], cause: Event) -> None:
        """React to the start of a fight."""

    def on_fight_ending(self, decision: Decision[G]) -> None:
        """Clear the state that lasts for one fight. This is called just before the fight ends."""

    def on_character_leaving(self, decision: Decision[G], character_id: int) -> None:
        """Prepare for a character to leave the fight or to retire."""

    def remove_from_fight(self, decision: Decision[G], leave_events: Mapping[int, Event]) -> None:
        """Remove characters from the fight. `leave_events` maps each id to the event to emit."""
        for character_id, event in leave_events.items():
            self.on_character_leaving(decision, character_id)
            decision.emit(event)

    def on_sheet_changed(self, decision: Decision[G], character_id: int, cause: Event) -> None:
        """Cancel what a character can no longer do after the GM sets, adjusts or kills them."""

    def apply_corrected_roll(
        self,
        decision: Decision[G],
        character_id: int,
        roll: CitedRoll,
        faces: tuple[int, ...],
        cause: Event,
    ) -> None:
        """Continue as if `roll` had shown `faces`, if its round or exchange is still unresolved."""

    def on_time_passed(self, decision: Decision[G], cause: Event) -> None:
        """React to an advance of the game clock."""

    def get_rest_minutes(self, game: G) -> Mapping[RestKind, int]:
        """Return the length of each kind of rest that the game has."""
        return REST_MINUTES

    def check_rest(self, game: G, character_ids: Sequence[int]) -> None:
        """Raise `Refused` if the game does not allow these characters to rest."""

    def on_character_rested(
        self, decision: Decision[G], character_id: int, kind: RestKind, cause: Event
    ) -> None:
        """Apply the effects of one character's rest. The clock has already advanced."""


AnyGameSystem = GameSystem[Any, Any]
