"""B-Grade: pulp horror on pools of d10s, in which matching dice make sets."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from rollbook.domain.bgrade import (
    adjustments,
    cancellation,
    checks,
    corrections,
    departures,
    effects,
    expiry,
    gear,
    magic,
    penance,
)
from rollbook.domain.bgrade.definitions import define
from rollbook.domain.bgrade.health import armour, damage, recovery
from rollbook.domain.bgrade.model.house_rules import HOUSE_RULES
from rollbook.domain.bgrade.model.sheet import STATS, Sheet
from rollbook.domain.bgrade.model.state import BGradeState
from rollbook.domain.bgrade.model.traits import apply_traits, get_traits
from rollbook.domain.bgrade.rounds import benefits, declaration, resolution, rolling, set_selection
from rollbook.domain.core.clock import RestKind
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import CitedRoll, Command, CommandRecorded, Event
from rollbook.domain.core.message import CommandLine, Hint
from rollbook.domain.decision import Decision
from rollbook.domain.departures import Departure
from rollbook.domain.system import Edit, GameSystem, Traits

_MODULES_WITH_RULES = (
    *(define, gear, armour, checks, effects, recovery, magic, penance),
    *(declaration, rolling, set_selection, resolution),
)
_MODULES_WITH_EVENTS = (*_MODULES_WITH_RULES, damage, benefits, cancellation, expiry)


class BGrade(GameSystem[Sheet, BGradeState]):
    name = "bgrade"
    title = "B-Grade"
    sheet_type = Sheet
    state_type = BGradeState
    house_rules = HOUSE_RULES
    rules = {  # noqa: RUF012
        command_type: rule
        for module in _MODULES_WITH_RULES
        for command_type, rule in module.RULES.items()
    }
    events = tuple(event for module in _MODULES_WITH_EVENTS for event in module.EVENTS)
    round_events = (resolution.RoundEnded,)

    def list_initial_commands(self) -> Sequence[Command]:
        return (define.load_shipped_definitions(),)

    def apply_traits(
        self, decision: Decision[BGradeState], sheet: Sheet, traits: Traits, *, is_new: bool
    ) -> Sheet:
        return apply_traits(decision, sheet, traits)

    def get_traits(self, sheet: Sheet) -> dict[str, str]:
        return get_traits(sheet)

    def adjust_sheet(self, game: BGradeState, sheet: Sheet, edits: Sequence[Edit]) -> Sheet:
        return adjustments.apply_edits(game, sheet, edits)

    def get_adjustable_values(self, sheet: Sheet) -> dict[str, str]:
        return adjustments.get_adjustable_values(sheet)

    def get_stats(self, sheet: Sheet) -> dict[str, int]:
        return sheet.skills | {stat: sheet.get_stat(stat) for stat in STATS}

    def is_down(self, sheet: Sheet) -> bool:
        return sheet.is_down

    def can_flee(self, sheet: Sheet) -> bool:
        """Return whether `sheet` can flee. By the rulebook, the defeated must surrender or flee."""
        return sheet.status in ("ok", "defeated")

    def list_unresolved_events(self, game: BGradeState) -> Collection[int]:
        return (game.round.rolled_at,) if game.round.rolled_at else ()

    def get_continuation_command(self, game: BGradeState, unresolved_event: int) -> Command:
        return corrections.get_continuation_command(game)

    def find_departures(
        self, game: BGradeState, command_event: CommandRecorded[Any]
    ) -> Iterable[Departure]:
        return departures.find_departures(game, command_event)

    def list_values_reset_by(
        self, game: BGradeState, event: Event, character_id: int
    ) -> Collection[str]:
        return corrections.list_cleared_keys(game, event, character_id)

    def apply_corrected_roll(
        self,
        decision: Decision[BGradeState],
        character_id: int,
        roll: CitedRoll,
        faces: tuple[int, ...],
        cause: Event,
    ) -> None:
        corrections.apply_corrected_roll(decision, character_id, roll.n, faces, cause)

    def on_fight_ending(self, decision: Decision[BGradeState]) -> None:
        expiry.clear_fight_effects(decision)

    def on_character_leaving(self, decision: Decision[BGradeState], character_id: int) -> None:
        cancellation.cancel_actions_on_leaving(decision, character_id)

    def on_sheet_changed(
        self, decision: Decision[BGradeState], character_id: int, cause: Event
    ) -> None:
        damage.update_defeat(
            decision, character_id, cause, damage.find_adjustment_damage_source(cause)
        )
        if decision.game.characters[character_id].is_down:
            cancellation.cancel_actions_when_down(decision, character_id, cause)
        cancellation.cancel_impossible_actions(decision, character_id, cause)

    def on_time_passed(self, decision: Decision[BGradeState], cause: Event) -> None:
        expiry.expire_effects_outside_fight(decision, cause)

    def check_rest(self, game: BGradeState, character_ids: Sequence[int]) -> None:
        if game.fight:
            raise Refused(
                "Nobody rests during a fight.",
                Hint(
                    t"Close it with {CommandLine('fight end')} first.",
                    form="The GM must end the fight first.",
                ),
            )

    def on_character_rested(
        self, decision: Decision[BGradeState], character_id: int, kind: RestKind, cause: Event
    ) -> None:
        expiry.apply_rest(decision, character_id, kind, cause)


SYSTEM = BGrade()
