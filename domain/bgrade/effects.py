"""Applying the effects of spells, miracles and weapon options, and the GM's `hurt` command."""

from msgspec import field
from msgspec.structs import replace

from rollbook.domain.bgrade.health.damage import (
    DamageSource,
    deal_shock,
    deal_wounds,
    knock_down,
    knock_out,
)
from rollbook.domain.bgrade.health.recovery import heal_shock, heal_wounds
from rollbook.domain.bgrade.model.content import Effect, Effects
from rollbook.domain.bgrade.model.sets import Set
from rollbook.domain.bgrade.model.state import BGradeState
from rollbook.domain.core import limits
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import CharacterEvent, CharacterGameEvent, Command, Event
from rollbook.domain.core.message import Flag, Hint
from rollbook.domain.core.state import ConditionSource
from rollbook.domain.decision import Decision
from rollbook.domain.rules.conditions import (
    ConditionEnded,
    add_condition_source,
    find_condition,
    has_indefinite_condition,
)
from rollbook.domain.system import Rules


class Hurt(Command, frozen=True, tag="hurt"):
    character_ids: tuple[int, ...] = field(name="who")
    shock: int = 0
    wounds: int = 0
    knockdown: bool = False
    knockout: int | None = None
    ignore_armour: bool = False


class BonusDiceGained(CharacterGameEvent, frozen=True, tag="dice-won"):
    """Bonus `dice` for the next round, or a penalty if negative.

    `total` includes earlier bonuses.
    """

    dice: int
    total: int

    def apply(self, game: BGradeState) -> BGradeState:
        return game.amend_sheet(self.character_id, bonus_dice=self.total)


class EffectDescribed(CharacterEvent, frozen=True, tag="described"):
    """An effect that consists only of `text` from a definition."""

    text: str


def grant_bonus_dice(
    decision: Decision[BGradeState], character_id: int, dice_count: int, cause: Event | None
) -> Event:
    return decision.emit(
        BonusDiceGained(
            character_id, dice_count, decision.game.characters[character_id].bonus_dice + dice_count
        ),
        cause,
    )


def apply_effects(
    decision: Decision[BGradeState],
    effects: Effects,
    source_id: int,
    target_id: int,
    dice_set: Set | None,
    cause: Event,
) -> None:
    for effect in effects:
        source = DamageSource(source_id, dice_set, effect.ignore_armour)
        _apply_effect(decision, source_id if effect.on_self else target_id, effect, source, cause)


def hurt_character(decision: Decision[BGradeState], command: Hurt) -> None:
    limits.parse_integer(command.shock, Flag("--shock", "The shock"), minimum=0)
    limits.parse_integer(command.wounds, Flag("--wounds", "The number of wounds"), minimum=0)
    limits.parse_integer(
        command.knockout or 0, Flag("--knockout", "The rounds of knockout"), minimum=0
    )
    effect = Effect(
        command.shock, command.wounds, knockdown=command.knockdown, knockout=command.knockout
    )
    if effect == Effect():
        raise Refused(
            Hint(
                t"Say how, with {Flag('--shock')} N, {Flag('--wounds')} N, {Flag('--knockdown')} "
                t"or {Flag('--knockout')} ROUNDS.",
                form="Say what the harm is: shock, wounds, a knockdown or a knockout.",
            )
        )
    for character_id in command.character_ids:
        decision.game.get_character(character_id).check_alive()
        _apply_effect(
            decision, character_id, effect, DamageSource(ignore_armour=command.ignore_armour), None
        )


def has_any_effect(game: BGradeState, effect: Effect, source_id: int, target_id: int) -> bool:
    """Return whether `effect` would change anything. A knockdown of a prone target would not."""
    affected_id = source_id if effect.on_self else target_id
    if not game.is_fighting(affected_id):
        return False
    sheet = game.characters[affected_id]
    if effect.knockdown and sheet.prone:
        effect = replace(effect, knockdown=False)
    if effect.condition and find_condition(sheet, effect.condition):
        effect = replace(effect, condition="")
    return effect != Effect(on_self=effect.on_self)


def _apply_effect(
    decision: Decision[BGradeState],
    character_id: int,
    effect: Effect,
    source: DamageSource,
    cause: Event | None,
) -> None:
    if effect.text:
        decision.emit(EffectDescribed(character_id, effect.text), cause)
    deal_shock(decision, character_id, effect.shock, source, cause)
    deal_wounds(decision, character_id, effect.wounds, source, cause)
    heal_shock(decision, character_id, effect.heal_shock, source.attacker_id, cause)
    heal_wounds(decision, character_id, effect.heal_wounds, source.attacker_id, cause)
    if effect.dice:
        grant_bonus_dice(decision, character_id, effect.dice, cause)
    if effect.knockdown:
        knock_down(decision, character_id, source, cause)
    if effect.knockout is not None:
        knock_out(decision, character_id, effect.knockout, source, cause)
    if effect.end_condition and (
        condition_name := find_condition(
            decision.game.characters[character_id], effect.end_condition
        )
    ):
        decision.emit(ConditionEnded(character_id, condition_name), cause)
    if effect.condition:
        _add_condition(decision, character_id, effect, cause)


def _add_condition(
    decision: Decision[BGradeState], character_id: int, effect: Effect, cause: Event | None
) -> None:
    """Add the condition of `effect`.

    Conditions do not stack: if the character already has the condition, it gains another source.
    """
    sheet = decision.game.characters[character_id]
    if effect.has_duration_or_modifiers or not has_indefinite_condition(
        decision, sheet, effect.condition
    ):
        expires_at = decision.game.clock + effect.minutes if effect.minutes else None
        name = find_condition(sheet, effect.condition) or effect.condition
        add_condition_source(
            decision,
            character_id,
            ConditionSource(name, 0, effect.rounds, expires_at, effect.modifiers),
            cause,
        )


RULES: Rules = {Hurt: hurt_character}
EVENTS = (BonusDiceGained, EffectDescribed)
