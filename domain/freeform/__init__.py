"""Any other game: meters, stats and named rolls, with attacks, initiative and turns."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any

from rollbook.domain.core.clock import RestKind
from rollbook.domain.core.event import CitedRoll, Command, CommandRecorded, Event
from rollbook.domain.decision import Decision
from rollbook.domain.departures import Departure
from rollbook.domain.freeform import checks, concealment, define, departures
from rollbook.domain.freeform.actions import (
    attacks,
    contests,
    effects,
    meters,
    reactions,
    recharge,
    resources,
    use,
)
from rollbook.domain.freeform.health import concentration, damage, dying
from rollbook.domain.freeform.sheets import proposals, templates
from rollbook.domain.freeform.sheets.traits import (
    TEMPORARY_KEY,
    adjust_sheet,
    build_sheet,
    get_adjustable_values,
    get_traits,
)
from rollbook.domain.freeform.state import FOE_NUMBERS, SHEET_CHANGES, FreeformState, Sheet
from rollbook.domain.freeform.turns import initiative, order, recorded_turns
from rollbook.domain.system import Edit, GameSystem, Traits
lazy from rollbook.domain.freeform import presets

_RULE_MODULES = (
    *(define, templates, checks, contests, attacks, meters, initiative, order, effects),
    *(use, reactions, resources, concentration, dying, recharge, proposals),
)


class Freeform(GameSystem[Sheet, FreeformState]):
    name = "freeform"
    title = "Freeform"
    sheet_type = Sheet
    state_type = FreeformState
    house_rules = (FOE_NUMBERS, SHEET_CHANGES)
    rules = {  # noqa: RUF012
        command_type: rule
        for module in _RULE_MODULES
        for command_type, rule in module.RULES.items()
    }
    events = tuple(
        event_type for module in (*_RULE_MODULES, damage) for event_type in module.EVENTS
    )
    turn_commands = recorded_turns.TURN_COMMANDS
    round_events = (order.RoundBegan,)

    def build_preset_command(self, name: str) -> Command:
        return define.Define(presets.load_preset(name), preset=True)

    def apply_traits(
        self, decision: Decision[FreeformState], sheet: Sheet, traits: Traits, *, is_new: bool
    ) -> Sheet:
        return build_sheet(decision, sheet, traits, is_new=is_new)

    def get_traits(self, sheet: Sheet) -> dict[str, str]:
        return get_traits(sheet)

    def get_stats(self, sheet: Sheet) -> Mapping[str, int]:
        return sheet.numeric_values

    def adjust_sheet(self, game: FreeformState, sheet: Sheet, edits: Sequence[Edit]) -> Sheet:
        return adjust_sheet(game, sheet, edits)

    def get_adjustable_values(self, sheet: Sheet) -> dict[str, str]:
        return get_adjustable_values(sheet)

    def list_unused_values(self, game: FreeformState, sheet: Sheet) -> Collection[str]:
        used_keys = {*sheet.meters, *([TEMPORARY_KEY] if game.definition.temporary_points else [])}
        if game.definition.dying and sheet.down and not sheet.npc:
            return get_adjustable_values(sheet).keys() & {TEMPORARY_KEY} - used_keys
        return get_adjustable_values(sheet).keys() - used_keys

    def is_down(self, sheet: Sheet) -> bool:
        return sheet.dead or sheet.down

    def find_departures(
        self, game: FreeformState, command_event: CommandRecorded[Any]
    ) -> Iterable[Departure]:
        return departures.find_departures(game, command_event)

    def conceal_event(self, game: FreeformState, event: Event, command: Command) -> Event:
        return concealment.conceal_event(game, event, command)

    def list_concealed_keys(self, game: FreeformState, event: Event) -> Collection[str]:
        return concealment.list_concealed_keys(game, event)

    def use_recorded_turns(
        self, decision: Decision[FreeformState], recorded_game: FreeformState
    ) -> AbstractContextManager[None]:
        return recorded_turns.use_recorded_turns(decision, recorded_game)

    def list_values_reset_by(
        self, game: FreeformState, event: Event, character_id: int
    ) -> Collection[str]:
        match event:
            case damage.Healed(whole=True) | resources.ResourceRefilled():
                return (event.meter,) if event.character_id == character_id else ()
        return ()

    def apply_corrected_roll(
        self,
        decision: Decision[FreeformState],
        character_id: int,
        roll: CitedRoll,
        faces: tuple[int, ...],
        cause: Event,
    ) -> None:
        initiative.apply_corrected_initiative(decision, roll.n, faces, cause)

    def on_fight_ending(self, decision: Decision[FreeformState]) -> None:
        game = decision.game
        if game.turns.order or game.turns.round or game.latest_attacks:
            decision.emit(order.OrderCleared())
        effects.expire_turn_conditions(decision, lambda ends, source_n: True)

    def on_time_passed(self, decision: Decision[FreeformState], cause: Event) -> None:
        game = decision.game
        effects.expire_turn_conditions(
            decision, lambda ends, source_n: not game.is_in_fight(ends.character_id), cause
        )

    def on_character_leaving(self, decision: Decision[FreeformState], character_id: int) -> None:
        order.remove_from_order(decision, [character_id])
        concentration.end_concentration(decision, character_id)

    def remove_from_fight(
        self, decision: Decision[FreeformState], leave_events: Mapping[int, Event]
    ) -> None:
        """Remove all the characters first, and only then pass the turn on."""
        for event in leave_events.values():
            decision.emit(event)
        order.remove_from_order(decision, leave_events)

    def on_sheet_changed(
        self, decision: Decision[FreeformState], character_id: int, cause: Event
    ) -> None:
        damage.update_down_status(decision, character_id, cause)

    def get_rest_minutes(self, game: FreeformState) -> Mapping[RestKind, int]:
        return game.definition.get_rest_minutes()

    def on_character_rested(
        self, decision: Decision[FreeformState], character_id: int, kind: RestKind, cause: Event
    ) -> None:
        resources.refill_after_rest(decision, character_id, kind, cause)


SYSTEM = Freeform()
