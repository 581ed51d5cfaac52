"""The d100 chat-room game: a percentile die plus a stat, and 200 Health."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from rollbook.domain.core.clock import RestKind
from rollbook.domain.core.event import CitedRoll, Command, CommandRecorded, Event
from rollbook.domain.d100 import (
    adjustments,
    allies,
    attacks,
    checks,
    corrections,
    damage,
    departures,
    padding,
    recovery,
    rolls,
    stats,
)
from rollbook.domain.d100.house_rules import HOUSE_RULES
from rollbook.domain.d100.sheet import STATS, D100State, Sheet
from rollbook.domain.decision import Decision
from rollbook.domain.departures import Departure
from rollbook.domain.system import Edit, GameSystem, Traits

_MODULES_WITH_RULES = (stats, checks, attacks, damage, recovery)
_MODULES_WITH_EVENTS_ONLY = (rolls, padding, allies, corrections)


class D100(GameSystem[Sheet, D100State]):
    name = "d100"
    title = "d100"
    sheet_type = Sheet
    state_type = D100State
    house_rules = HOUSE_RULES
    rules = {  # noqa: RUF012
        command_type: rule
        for module in _MODULES_WITH_RULES
        for command_type, rule in module.RULES.items()
    }
    events = tuple(
        event
        for module in (*_MODULES_WITH_RULES, *_MODULES_WITH_EVENTS_ONLY)
        for event in module.EVENTS
    )

    def apply_traits(
        self, decision: Decision[D100State], sheet: Sheet, traits: Traits, *, is_new: bool
    ) -> Sheet:
        return stats.apply_traits(decision, sheet, traits)

    def get_traits(self, sheet: Sheet) -> dict[str, str]:
        return stats.get_traits(sheet)

    def adjust_sheet(self, game: D100State, sheet: Sheet, edits: Sequence[Edit]) -> Sheet:
        return adjustments.apply_edits(game, sheet, edits)

    def get_adjustable_values(self, sheet: Sheet) -> dict[str, str]:
        return adjustments.get_adjustable_values(sheet)

    def get_stats(self, sheet: Sheet) -> dict[str, int]:
        return {stat: sheet.get_stat(stat) for stat in STATS if sheet.get_stat(stat)}

    def is_down(self, sheet: Sheet) -> bool:
        return sheet.dead or sheet.unconscious

    def list_unresolved_events(self, game: D100State) -> Collection[int]:
        return [attack.n for attack in game.pending_attacks]

    def get_continuation_command(self, game: D100State, unresolved_event: int) -> Command:
        return corrections.get_continuation_command(game, unresolved_event)

    def find_departures(
        self, game: D100State, command_event: CommandRecorded[Any]
    ) -> Iterable[Departure]:
        return departures.find_departures(game, command_event)

    def list_values_reset_by(
        self, game: D100State, event: Event, character_id: int
    ) -> Collection[str]:
        return corrections.list_cleared_keys(event, character_id)

    def apply_corrected_roll(
        self,
        decision: Decision[D100State],
        character_id: int,
        roll: CitedRoll,
        faces: tuple[int, ...],
        cause: Event,
    ) -> None:
        corrections.apply_corrected_roll(decision, roll, faces, cause)

    def on_fight_ending(self, decision: Decision[D100State]) -> None:
        attacks.cancel_attacks(decision, decision.game.pending_attacks)

    def on_character_leaving(self, decision: Decision[D100State], character_id: int) -> None:
        attacks.cancel_attacks(
            decision,
            [
                attack
                for attack in decision.game.pending_attacks
                if character_id in (attack.by, attack.target)
            ],
        )

    def on_sheet_changed(
        self, decision: Decision[D100State], character_id: int, cause: Event
    ) -> None:
        damage.cancel_attacks_if_dead(decision, character_id, cause)

    def on_time_passed(self, decision: Decision[D100State], cause: Event) -> None:
        damage.apply_bleeding(decision, cause)

    def on_character_rested(
        self, decision: Decision[D100State], character_id: int, kind: RestKind, cause: Event
    ) -> None:
        recovery.heal_by_rest(decision, character_id, kind, cause)


SYSTEM = D100()
