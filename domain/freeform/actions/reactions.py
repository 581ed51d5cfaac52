"""Reactions, which judge the latest attack on a character again with the same dice."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec import field
from msgspec.structs import replace

from rollbook.domain.core import limits, names
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import CharacterGameEvent, Event, RollingCommand
from rollbook.domain.core.message import CommandLine, Flag, Hint
from rollbook.domain.core.state import ConditionEffect, ConditionSource
from rollbook.domain.decision import Decision
from rollbook.domain.dice import Formula, parse_formula
from rollbook.domain.freeform.actions.effects import check_mechanism, is_surprised
from rollbook.domain.freeform.actions.preparation import Use, resolve_action_key
from rollbook.domain.freeform.actions.resources import Costs, check_can_pay, choose_slot, pay_costs
from rollbook.domain.freeform.actions.use import (
    add_action_condition,
    use_action,
    warn_of_second_reaction,
)
from rollbook.domain.freeform.health.concentration import require_save
from rollbook.domain.freeform.health.damage import update_down_status
from rollbook.domain.freeform.health.vitals import add_responses, apply_damage
from rollbook.domain.freeform.state import FreeformState, LatestAttack, Sheet, TakenHit, Vitals
from rollbook.domain.freeform.values.damage_types import (
    reduce_by_amount,
    reduce_by_save,
    sum_taken,
)
from rollbook.domain.freeform.values.sheet_action import ADVANTAGE_WORDS, SheetAction
from rollbook.domain.rules.conditions import add_condition_source, expire_source, find_condition
from rollbook.domain.system import Rules


class React(RollingCommand, frozen=True, tag="react"):
    """Answer the latest attack on the character, whose command is the event `answers`.

    `action` is an action of the sheet or, with `modifiers` or `halve`, any name for the reaction.
    """

    character_id: int = field(name="who")
    answers: int
    action: str = ""
    modifiers: tuple[tuple[str, str], ...] = ()
    halve: bool = False
    slot: int = 0

    @property
    def actor_id(self) -> int:
        return self.character_id


class Reacted(CharacterGameEvent, frozen=True, tag="reacted"):
    attacker: int
    action: str = ""

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        return (self.character_id, self.attacker)

    def apply(self, game: FreeformState) -> FreeformState:
        return game.with_reaction_used(self.character_id)


class HitRevised(CharacterGameEvent, frozen=True, tag="hit-revised"):
    """A reaction `prevented` some of the damage of `hit`, which leaves the character `vitals`.

    Its cause is the event of that damage. If `missed`, the attack no longer hits.
    """

    by: int
    meter: str
    hit: TakenHit
    prevented: int
    vitals: Vitals
    missed: bool = False

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        return (self.character_id, self.by)

    def apply(self, game: FreeformState) -> FreeformState:
        sheet, attack = game.characters[self.character_id], game.latest_attacks[self.character_id]
        hits = tuple(self.hit if hit.n == self.hit.n else hit for hit in attack.hits)
        sheet = replace(
            sheet.with_value(self.meter, self.vitals.value),
            temporary=self.vitals.temporary,
            death_saves=self.vitals.death_saves,
            dead=self.vitals.dead,
            concentration_dcs={
                n: dc for n, dc in sheet.concentration_dcs.items() if n != self.hit.n
            },
        )
        return game.with_sheet(sheet).with_latest_attack(sheet.id, replace(attack, hits=hits))


class PreparedReaction(NamedTuple):
    """A validated reaction. `modifiers` apply to one hit, unlike those of a condition."""

    key: str
    action: SheetAction
    costs: Costs
    modifiers: Sequence[tuple[str, Formula]]

    @property
    def changes_one_hit(self) -> bool:
        return bool(self.modifiers) or self.action.halve

    @property
    def is_plain_use(self) -> bool:
        """Whether the reaction strikes back or heals, and so leaves the attack as it was."""
        return bool(self.action.needs_target or self.action.heal or self.action.temp)

    @property
    def has_dice(self) -> bool:
        return self.is_plain_use or any(formula.has_dice for _, formula in self.modifiers)


def get_latest_attack(game: FreeformState, sheet: Sheet) -> LatestAttack:
    """Return the attack that `sheet` can answer. Raise `Refused` if there is none."""
    check_mechanism(game.definition.reactions, "reactions")
    if (attack := game.latest_attacks.get(sheet.id)) is None:
        raise Refused(f"Nobody has attacked {sheet.name} since their last turn began.")
    if is_surprised(game, sheet):
        raise Refused(f"{sheet.name} is surprised, and cannot react.")
    if attack.before is None:
        sheet.check_can_act()
    elif attack.meter not in sheet.meters or sheet.get_vitals(attack.meter) != _compute_vitals(
        game, sheet, attack, attack.hits
    ):
        raise Refused(
            f"{sheet.name}'s {attack.meter} has changed since the attack, so it is too late.",
            Hint(t"{CommandLine('undo')} goes back to it.", form="The GM can undo back to it."),
        )
    else:
        earlier = sheet.with_value(attack.meter, attack.before.value)
        replace(earlier, dead=False, down=game.should_be_down(earlier)).check_can_act()
    return attack


def prepare_reaction(game: FreeformState, command: React) -> PreparedReaction:
    sheet = game.get_character(command.character_id)
    key, action = names.make_key(command.action), SheetAction(reaction=True)
    if not (command.modifiers or command.halve or key):
        raise Refused(
            "The reaction does nothing.",
            Hint(
                t"Name an action, or give {Flag('--modify')} or {Flag('--halve')}.",
                form="Choose an action.",
            ),
        )
    if key in sheet.actions or not (command.modifiers or command.halve):
        key = resolve_action_key(sheet, key)
        action = replace(sheet.actions[key], reaction=True)
    elif key:
        limits.normalize_name(key, "The reaction's name")
    costs, _ = choose_slot(sheet, action.cost, command.slot)
    check_can_pay(game, sheet, costs)
    own_modifiers = () if action.get_condition_name(key) else action.modify
    modifiers = []
    for modified_key, text in dict((*own_modifiers, *command.modifiers)).items():
        known_keys = (*filter(None, [game.definition.defence]), "hit", "damage")
        names.resolve_exact_name(modified_key, known_keys, "number that a reaction changes")
        if text in ADVANTAGE_WORDS:
            raise Refused("A reaction keeps the attack's dice, so it cannot give adv or dis.")
        modifiers.append((modified_key, parse_formula(text.removeprefix("+"))))
    return PreparedReaction(
        key, replace(action, halve=action.halve or command.halve), costs, modifiers
    )


def resolve_reaction(decision: Decision[FreeformState], command: React) -> None:
    """Judge the attack again. A condition applies to all of its hits, and the rest to the last."""
    sheet = decision.game.get_character(command.character_id)
    attack = get_latest_attack(decision.game, sheet)
    decision.check_not_stale(command.answers, attack.command)
    reaction = prepare_reaction(decision.game, command)
    action = reaction.action
    if reaction.is_plain_use:
        target_ids = (attack.by,) if action.needs_target else ()
        use_action(
            decision, Use(sheet.id, reaction.key, target_ids, command.slot), is_reaction=True
        )
        return
    warn_of_second_reaction(decision, sheet)
    reacted = decision.emit(Reacted(sheet.id, attack.by, reaction.key))
    pay_costs(decision, sheet.id, reaction.costs, reacted)
    changes = _roll_modifiers(decision, sheet, reaction, reacted)
    defence, is_lasting = (
        decision.game.definition.defence,
        bool(action.get_condition_name(reaction.key)),
    )
    with_condition = _preview_condition(sheet, reaction) if is_lasting else sheet
    lasting_bonus = with_condition.numeric_values.get(defence, 0) - sheet.numeric_values.get(
        defence, 0
    )
    last_hit = find_unanswered_hit(attack) if reaction.changes_one_hit else None
    for hit in attack.hits:
        if hit.parts and (is_lasting or hit is last_hit):
            own_changes = changes if hit is last_hit else {}
            strike = hit.strike.add(
                own_changes.get("hit", 0), lasting_bonus + own_changes.get(defence, 0)
            )
            parts = reduce_by_amount(hit.parts, -own_changes.get("damage", 0))
            parts = reduce_by_save(parts) if hit is last_hit and action.halve else parts
            parts = () if strike.is_miss else add_responses(with_condition, parts)
            revised = TakenHit(hit.n, strike, parts, hit.answered or hit is last_hit)
            _revise_hit(decision, sheet.id, hit, revised)
    if sheet.down and decision.game.characters[sheet.id].status == "ok":
        _restore_concentration(decision, sheet.id, reacted)
    add_action_condition(decision, sheet.id, reaction.key, action, sheet.id, reacted)


def find_unanswered_hit(attack: LatestAttack) -> TakenHit | None:
    return next((hit for hit in reversed(attack.hits) if hit.parts and not hit.answered), None)


def _preview_condition(sheet: Sheet, reaction: PreparedReaction) -> Sheet:
    """Return `sheet` as it will be with the reaction's condition."""
    effect = ConditionEffect(resist=reaction.action.resist, modifiers=reaction.action.modify)
    source = ConditionSource(reaction.action.get_condition_name(reaction.key), 0, effect=effect)
    return replace(sheet, condition_sources=(*sheet.condition_sources, source))


def _roll_modifiers(
    decision: Decision[FreeformState], sheet: Sheet, reaction: PreparedReaction, cause: Event
) -> dict[str, int]:
    return {
        key: decision.roll_formula(sheet, "check", formula, label=reaction.key, cause=cause).total
        or 0
        if formula.has_dice
        else formula.evaluate_constant()
        for key, formula in reaction.modifiers
    }


def _revise_hit(
    decision: Decision[FreeformState], character_id: int, hit: TakenHit, revised: TakenHit
) -> None:
    game = decision.game
    sheet, attack = game.characters[character_id], game.latest_attacks[character_id]
    hits = (revised if other.n == hit.n else other for other in attack.hits)
    amount = sum_taken(revised.parts)
    event = HitRevised(
        *(character_id, attack.by, attack.meter, revised, sum_taken(hit.parts) - amount),
        _compute_vitals(game, sheet, attack, hits),
        missed=revised.strike.is_miss,
    )
    event = decision.emit(event, hit.n)
    update_down_status(decision, character_id, event)
    if hit.n in sheet.concentration_dcs:
        require_save(decision, character_id, hit.n, amount, event)
    condition, hits_now = hit.strike.condition, decision.game.latest_attacks[character_id].hits
    if not any(other.parts and other.strike.condition == condition for other in hits_now):
        for source in sheet.list_sources(find_condition(sheet, condition) or ""):
            if source.n > attack.command and source.effect and source.effect.by == attack.by:
                expire_source(decision, character_id, source, event)


def _restore_concentration(
    decision: Decision[FreeformState], character_id: int, cause: Event
) -> None:
    """Restore the conditions that ended when the attack put the character down."""
    attack = decision.game.latest_attacks[character_id]
    for bearer_id, source in attack.lost_sources:
        if bearer_id in decision.game.characters:
            add_condition_source(decision, bearer_id, source, cause)
    for hit in attack.hits:
        require_save(decision, character_id, hit.n, sum_taken(hit.parts), cause)


def _compute_vitals(
    game: FreeformState, sheet: Sheet, attack: LatestAttack, hits: Iterable[TakenHit]
) -> Vitals:
    """Return the vitals that `sheet` had before `attack`, after the damage of `hits`."""
    vitals = attack.before
    assert vitals
    for hit in hits:
        amount, is_critical = sum_taken(hit.parts), hit.strike.critical
        vitals = apply_damage(game, sheet, attack.meter, vitals, amount, is_critical=is_critical)
    return vitals


RULES: Rules = {React: resolve_reaction}
EVENTS = (Reacted, HitRevised)
