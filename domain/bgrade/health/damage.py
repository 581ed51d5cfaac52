"""The four kinds of damage: shock, wounds, knockdown and knockout."""

from msgspec import Struct

from rollbook.domain.bgrade.cancellation import cancel_actions_when_down
from rollbook.domain.bgrade.health.armour import DamageAbsorbed, compute_remaining_protection
from rollbook.domain.bgrade.model.house_rules import SHOCK_DEFEAT, WOUND_TRACK
from rollbook.domain.bgrade.model.sets import Set
from rollbook.domain.bgrade.model.sheet import WOUND_LEVELS, WoundLevel
from rollbook.domain.bgrade.model.state import BGradeState
from rollbook.domain.core.event import CharacterGameEvent, Event, omit_none
from rollbook.domain.core.revisions import FASTING_CAN_DEFEAT
from rollbook.domain.decision import Decision
from rollbook.domain.rules.characters import Adjusted


class DamageSource(Struct, frozen=True):
    """The origin of damage: the attacker, if any, and in a round the `set` that dealt it."""

    attacker_id: int | None = None
    set: Set | None = None
    ignore_armour: bool = False


def get_recorded_attacker(
    decision: Decision[BGradeState], source: DamageSource | None
) -> int | None:
    """Return the `by` value for an event type that had no such key in format 1.

    It is None for a format 1 command, whose events must still be reproduced without the key.
    """
    return source.attacker_id if source and decision.command_event.format > 1 else None


class Shocked(CharacterGameEvent, frozen=True, tag="shocked"):
    """The character took `amount` shock. `shock` is their new total."""

    amount: int
    shock: int
    by: int | None = None

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        return omit_none(self.character_id, self.by)

    def apply(self, game: BGradeState) -> BGradeState:
        return game.amend_sheet(self.character_id, shock=self.shock)


class Defeated(CharacterGameEvent, frozen=True, tag="defeated"):
    """Shock defeated the character. `exceed` records the house rule that shock must exceed Body."""

    shock: int
    body: int
    exceed: bool = False
    by: int | None = None

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        return omit_none(self.character_id, self.by)

    def apply(self, game: BGradeState) -> BGradeState:
        return game.amend_sheet(self.character_id, defeated=True)


class Rallied(CharacterGameEvent, frozen=True, tag="rallied"):
    def apply(self, game: BGradeState) -> BGradeState:
        return game.amend_sheet(self.character_id, defeated=False)


class Wounded(CharacterGameEvent, frozen=True, tag="wounded"):
    """The character took `amount` wounds.

    `short_track` records the house rule that skips Serious.
    """

    amount: int
    wound: WoundLevel
    by: int | None = None
    short_track: bool = False

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        return omit_none(self.character_id, self.by)

    def apply(self, game: BGradeState) -> BGradeState:
        return game.amend_sheet(self.character_id, wound=self.wound, unassessed=True)


class KnockedDown(CharacterGameEvent, frozen=True, tag="knocked-down"):
    by: int | None = None

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        return omit_none(self.character_id, self.by)

    def apply(self, game: BGradeState) -> BGradeState:
        return game.amend_sheet(self.character_id, prone=True)


class KnockedOut(CharacterGameEvent, frozen=True, tag="knocked-out"):
    """The character is knocked out for `rounds`, which in a fight includes the current round."""

    rounds: int
    by: int | None = None

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        return omit_none(self.character_id, self.by)

    def apply(self, game: BGradeState) -> BGradeState:
        return game.amend_sheet(self.character_id, knockout=self.rounds)


def list_wound_levels(game: BGradeState, wound: WoundLevel) -> list[WoundLevel]:
    """Return the wound levels in use.

    The house rule `track` may omit Serious, but not if the current level, `wound`, is Serious.
    """
    skipped_level = (
        "serious" if WOUND_TRACK.get_value(game) == "four" and wound != "serious" else None
    )
    return [level for level in WOUND_LEVELS if level != skipped_level]


def shift_wound_level(game: BGradeState, wound: WoundLevel, levels: int) -> WoundLevel:
    """Return the level that is `levels` worse than `wound`, or better if `levels` is negative."""
    track = list_wound_levels(game, wound)
    return track[max(0, min(len(track) - 1, track.index(wound) + levels))]


def deal_shock(
    decision: Decision[BGradeState],
    character_id: int,
    amount: int,
    source: DamageSource,
    cause: Event | None,
) -> None:
    """Deal `amount` shock. Armour absorbs what it can, and the rest applies to the wearer."""
    sheet = decision.game.characters[character_id]
    armour_capacity = (
        0 if source.ignore_armour else compute_remaining_protection(decision.game, sheet)[0]
    )
    if absorbed := min(amount, armour_capacity):
        cause = decision.emit(
            DamageAbsorbed(
                character_id,
                sheet.armour,
                armour_capacity - absorbed,
                absorbed,
                by=source.attacker_id,
            ),
            cause,
        )
    if amount := amount - absorbed:
        shocked = decision.emit(
            Shocked(character_id, amount, sheet.shock + amount, source.attacker_id), cause
        )
        update_defeat(decision, character_id, shocked, source)


def update_defeat(
    decision: Decision[BGradeState],
    character_id: int,
    cause: Event,
    source: DamageSource | None = None,
) -> None:
    """Defeat a character whose shock has reached Body, or rally one whose shock is below it.

    Fasting alone defeats nobody: its penalty to Body counts only when a `source` adds shock.
    """
    sheet = decision.game.characters[character_id]
    body, must_exceed = sheet.get_stat("body"), SHOCK_DEFEAT.get_value(decision.game) == "exceed"

    def is_defeated_at(body: int) -> bool:
        return sheet.shock > body if must_exceed else sheet.shock >= max(body, 1)

    use_fasting_body = source is not None or decision.uses_old_rule(FASTING_CAN_DEFEAT)
    if sheet.defeated:
        if not is_defeated_at(body):
            decision.emit(Rallied(character_id), cause)
    elif is_defeated_at(body if use_fasting_body else sheet.get_base_stat("body")):
        defeated = Defeated(
            character_id, sheet.shock, body, must_exceed, get_recorded_attacker(decision, source)
        )
        cancel_actions_when_down(
            decision, character_id, decision.emit(defeated, cause), source.set if source else None
        )


def find_adjustment_damage_source(event: Event) -> DamageSource | None:
    """Return a source with no attacker if `event` is an adjustment that adds shock, else None."""
    changes = event.changes if isinstance(event, Adjusted) else ()
    adds_shock = any(
        change.key == "shock" and int(change.new) > int(change.old) for change in changes
    )
    return DamageSource() if adds_shock else None


def deal_wounds(
    decision: Decision[BGradeState],
    character_id: int,
    amount: int,
    source: DamageSource,
    cause: Event | None,
) -> Event | None:
    """Deal `amount` wounds. Armour absorbs what it can, and the rest applies to the wearer.

    Return the last damage event, or `cause` if none was emitted.
    """
    game = decision.game
    sheet = game.characters[character_id]
    armour_capacity = 0 if source.ignore_armour else compute_remaining_protection(game, sheet)[1]
    if absorbed := min(amount, armour_capacity):
        cause = decision.emit(
            DamageAbsorbed(
                character_id,
                sheet.armour,
                armour_capacity - absorbed,
                0,
                absorbed,
                source.attacker_id,
            ),
            cause,
        )
    if amount := amount - absorbed:
        wound = shift_wound_level(game, sheet.wound, amount)
        cause = decision.emit(
            Wounded(
                character_id,
                amount,
                wound,
                source.attacker_id,
                WOUND_TRACK.get_value(game) == "four",
            ),
            cause,
        )
        if wound == "out-of-action":
            cancel_actions_when_down(decision, character_id, cause, source.set)
    return cause


def knock_down(
    decision: Decision[BGradeState], character_id: int, source: DamageSource, cause: Event | None
) -> None:
    if not decision.game.characters[character_id].prone:
        decision.emit(KnockedDown(character_id, get_recorded_attacker(decision, source)), cause)


def knock_out(
    decision: Decision[BGradeState],
    character_id: int,
    rounds: int,
    source: DamageSource,
    cause: Event | None,
) -> None:
    """Knock a character out for the rest of this round, and for `rounds` more."""
    if decision.game.is_in_fight(character_id):
        rounds += 1  # Count the current round.
    rounds = max(1, rounds, decision.game.characters[character_id].knockout)
    cancel_actions_when_down(
        decision,
        character_id,
        decision.emit(KnockedOut(character_id, rounds, source.attacker_id), cause),
        source.set,
    )


EVENTS = (Shocked, Defeated, Rallied, Wounded, KnockedDown, KnockedOut)
