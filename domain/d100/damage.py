"""Losing Health: damage, bleeding, unconsciousness and death."""

from collections.abc import Sequence
from typing import Self

from msgspec import field
from msgspec.structs import replace

from rollbook.domain.core import limits, names
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import (
    CharacterGameEvent,
    CitedRoll,
    Event,
    Part,
    RollingCommand,
    omit_none,
)
from rollbook.domain.d100.rolls import check_words_have_one_roller, roll_stat
from rollbook.domain.d100.sheet import (
    DEATH_HEALTH,
    UNCONSCIOUS_HEALTH,
    AttackLapsed,
    D100State,
    Sheet,
)
from rollbook.domain.decision import Decision
from rollbook.domain.rules.conditions import Died, select_living
from rollbook.domain.system import Rules

BLEED_MINUTES_PER_POINT = 5


class Hurt(RollingCommand, frozen=True, tag="hurt"):
    """Deal damage. `force` is an amount, or an earlier roll whose total is dealt."""

    character_ids: tuple[int, ...] = field(name="who")
    force: int | CitedRoll
    resist: bool = False
    damage_type: str = ""

    @property
    def actor_id(self) -> int | None:
        return self.character_ids[0] if len(self.character_ids) == 1 else None

    @property
    def cited_rolls(self) -> tuple[CitedRoll, ...]:
        return (self.force,) if isinstance(self.force, CitedRoll) else ()

    def with_cited_rolls(self, cited_rolls: Sequence[CitedRoll]) -> Self:
        return replace(self, force=cited_rolls[0]) if cited_rolls else self

    def should_attach_intent(self, event: Event) -> bool:
        return isinstance(event, Damaged)


class Damaged(CharacterGameEvent, frozen=True, tag="damaged"):
    """The character lost `amount` Health, and has `health` left.

    `parts` are the base damage and any Resistance total subtracted from it.
    """

    amount: int
    parts: tuple[Part, ...]
    health: int
    by: int | None = None
    damage_type: str = ""
    bleeding_since: int | None = None

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        return omit_none(self.character_id, self.by)

    def apply(self, game: D100State) -> D100State:
        suffered = game.characters[self.character_id].suffered
        if self.amount and self.damage_type and self.damage_type not in suffered:
            suffered = (*suffered, self.damage_type)
        return game.amend_sheet(
            self.character_id,
            health=self.health,
            bleeding_since=self.bleeding_since,
            suffered=suffered,
        )


class Bled(CharacterGameEvent, frozen=True, tag="bled"):
    amount: int
    health: int
    bleeding_since: int | None = None

    def apply(self, game: D100State) -> D100State:
        return game.amend_sheet(
            self.character_id, health=self.health, bleeding_since=self.bleeding_since
        )


class FellUnconscious(CharacterGameEvent, frozen=True, tag="fell-unconscious"):
    def apply(self, game: D100State) -> D100State:
        return game.amend_sheet(self.character_id, unconscious=True)


def parse_damage_type(text: str) -> str:
    return names.make_key(limits.normalize_name(text, "A type of damage")) if text else ""


def hurt_character(decision: Decision[D100State], command: Hurt) -> None:
    """Deal the full damage to each character.

    With `command.resist`, each rolls their own Resistance.
    """
    sheets = select_living(decision.game, command.character_ids)
    damage_type = parse_damage_type(command.damage_type)
    check_words_have_one_roller(command)
    if command.resist:
        for sheet in sheets:
            sheet.check_has_stat("resistance")
    cause = None
    if isinstance(command.force, int):
        base_damage = Part("amount", limits.parse_integer(command.force, "The damage", minimum=0))
    elif command.force.total is None or command.force.source == "imported":
        raise Refused(f"#{command.force.n} has no total that this game rolled. Give an amount.")
    else:
        base_damage, cause = Part("roll", command.force.total), command.force.n
    for sheet in sheets:
        deal_damage(decision, sheet, base_damage, damage_type, resisted=command.resist, cause=cause)


def deal_damage(
    decision: Decision[D100State],
    sheet: Sheet,
    base_damage: Part,
    damage_type: str,
    *,
    resisted: bool,
    cause: Event | int | None,
    attacker_id: int | None = None,
) -> None:
    """Deal `base_damage`, less a Resistance total if `resisted`, with a minimum of 0."""
    parts: tuple[Part, ...] = (base_damage,)
    if resisted and not sheet.unconscious:
        total, cause = roll_stat(decision, sheet, "resistance", "resistance", cause)
        parts = (base_damage, Part("resistance", -total))
    amount = max(0, sum(part.value for part in parts))
    health = sheet.health - amount
    bleeding_since = (
        compute_bleeding_start(decision.game, sheet, health) if amount else sheet.bleeding_since
    )
    damaged = decision.emit(
        Damaged(sheet.id, amount, parts, health, attacker_id, damage_type, bleeding_since), cause
    )
    _apply_unconsciousness_or_death(decision, damaged)


def apply_bleeding(decision: Decision[D100State], cause: Event) -> None:
    """Subtract 1 Health from the dying for each full 5 minutes.

    Bleeding stops at -10 Health, so it never kills.
    """
    for sheet in decision.game.characters.values():
        if sheet.bleeding_since is None or sheet.status != "dying":
            continue
        points_due = (decision.game.clock - sheet.bleeding_since) // BLEED_MINUTES_PER_POINT
        if points_lost := min(points_due, sheet.health - UNCONSCIOUS_HEALTH):
            health = sheet.health - points_lost
            bleeding_since = sheet.bleeding_since + points_lost * BLEED_MINUTES_PER_POINT
            bled = Bled(
                sheet.id,
                points_lost,
                health,
                bleeding_since if health > UNCONSCIOUS_HEALTH else None,
            )
            _apply_unconsciousness_or_death(decision, decision.emit(bled, cause))


def compute_bleeding_start(game: D100State, sheet: Sheet, health: int) -> int | None:
    """Return the game time from which bleeding is counted at `health`, or None if there is none."""
    if sheet.unconscious or not UNCONSCIOUS_HEALTH < health < 0:
        return None
    return game.clock if sheet.bleeding_since is None else sheet.bleeding_since


def cancel_attacks_if_dead(decision: Decision[D100State], character_id: int, cause: Event) -> None:
    """Cancel the pending attacks on the character, if the character is dead."""
    if decision.game.characters[character_id].dead:
        for attack in decision.game.pending_attacks:
            if attack.target == character_id:
                decision.emit(AttackLapsed(attack.n, attack.by, character_id), cause)


def _apply_unconsciousness_or_death(decision: Decision[D100State], loss: Damaged | Bled) -> None:
    if loss.health <= DEATH_HEALTH:
        cancel_attacks_if_dead(
            decision, loss.character_id, decision.emit(Died(loss.character_id), loss)
        )
    elif (
        loss.health <= UNCONSCIOUS_HEALTH
        and not decision.game.characters[loss.character_id].unconscious
    ):
        decision.emit(FellUnconscious(loss.character_id), loss)


RULES: Rules = {Hurt: hurt_character}
EVENTS = (Damaged, Bled, FellUnconscious)
