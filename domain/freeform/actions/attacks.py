"""An attack: a roll to hit each target, and then the damage of each hit."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import field
from msgspec.structs import replace

from rollbook.domain.core import limits
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import Event, GameEvent, RollingCommand
from rollbook.domain.core.message import CommandLine, Flag, Hint
from rollbook.domain.core.revisions import LAST_OF_A_GROUP_ATTACKS_ALL
from rollbook.domain.decision import Decision
from rollbook.domain.dice import Formula
from rollbook.domain.dice.faces import get_recorded_sides
from rollbook.domain.dice.storage import evaluate_with_faces
from rollbook.domain.freeform.actions.meters import resolve_meter, roll_parts
from rollbook.domain.freeform.definition import CriticalDamage
from rollbook.domain.freeform.health.damage import deal_damage
from rollbook.domain.freeform.rolls.modifiers import (
    RollModifier,
    apply_modifiers,
    list_roll_modifiers,
    modify_spec,
)
from rollbook.domain.freeform.rolls.outcomes import (
    judge_roll,
    list_applicable_bands,
    summarize_roll,
)
from rollbook.domain.freeform.rolls.specs import (
    Goal,
    RollSpec,
    build_opposed_goal,
    parse_amount,
    parse_goal,
    parse_roll_spec,
)
from rollbook.domain.freeform.state import FreeformState, Sheet, Strike
from rollbook.domain.freeform.values.damage_types import DamagePart, find_first_type, split_by_type
from rollbook.domain.freeform.values.sheet_action import MAX_TIMES
from rollbook.domain.rules.fights import ensure_both_in_fight
from rollbook.domain.system import Rules


class Attack(RollingCommand, frozen=True, tag="attack"):
    """Attack `targets`. A single attacker attacks every entry, even a repeated one.

    A group of attackers divides `targets` among its members. The roll must reach the target's stat
    `against`, or else be at most the number `under`. Each attack is made `times` times. With
    `critical`, every hit is critical.
    """

    attacker_ids: tuple[int, ...] = field(name="who")
    targets: tuple[int, ...]
    hit: str
    damage: str
    against: str = ""
    under: str = ""
    meter: str = ""
    times: int = 1
    critical: bool = False

    @property
    def actor_id(self) -> int | None:
        return self.attacker_ids[0] if len(self.attacker_ids) == 1 else None

    @property
    def actor_ids(self) -> tuple[int, ...]:
        return self.attacker_ids

    def should_attach_intent(self, event: Event) -> bool:
        return isinstance(event, Attacked)


class AttackEvent(Event, frozen=True):
    by: int
    target: int

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        return (self.by, self.target)


class Attacked(AttackEvent, GameEvent, frozen=True, tag="attacked"):
    """An attack was made.

    `means` is the sheet key of its damage roll, or else of its roll to hit. If a reaction may
    answer the attack, `command` is the event number of its command.
    """

    means: str = ""
    command: int = 0

    def apply(self, game: FreeformState) -> FreeformState:
        if not self.command:
            return game
        attack = game.continue_attack(self.target, self.command, self.by)
        return game.with_latest_attack(self.target, attack)


class Hit(AttackEvent, frozen=True, tag="hit"):
    total: int
    goal: Goal | None = None
    band: str = ""
    critical: CriticalDamage | None = None


class Missed(AttackEvent, frozen=True, tag="missed"):
    total: int
    goal: Goal | None = None
    band: str = ""


class PreparedAttack(NamedTuple):
    """One attack on one target, fully parsed and validated before any die is rolled."""

    attacker: Sheet
    target: Sheet
    hit_spec: RollSpec
    damage: Formula
    doubled_damage: Formula
    damage_name: str
    meter: str
    declared_critical: CriticalDamage | None


def prepare_attacks(
    game: FreeformState, command: Attack, *, last_attacks_all: bool = False
) -> list[PreparedAttack]:
    """Pair the attackers with the targets.

    Members of a group who are down do not attack, and are not attacked unless all of them are down.
    """
    attackers, targets = (
        select_standing(game, character_ids)
        for character_ids in (command.attacker_ids, command.targets)
    )
    is_single_attacker = len(attackers if last_attacks_all else command.attacker_ids) == 1
    count = len(targets) if is_single_attacker else len(attackers)
    times = limits.parse_integer(
        command.times, Flag("--times", "The number of times"), 1, MAX_TIMES
    )
    limits.parse_integer(count * times, "The number of attacks", 1, limits.MAX_COMBATANTS)
    pairs = (
        (attackers[index % len(attackers)], targets[index % len(targets)]) for index in range(count)
    )
    return [
        prepare_attack(game, command, attacker, target)
        for attacker, target in pairs
        for _ in range(times)
    ]


def resolve_attack(decision: Decision[FreeformState], command: Attack) -> None:
    if command.words and command.actor_id is None:
        raise Refused("Own words apply to only one character's roll. Attack with one at a time.")
    last_attacks_all = decision.uses_old_rule(LAST_OF_A_GROUP_ATTACKS_ALL)
    attacks = prepare_attacks(decision.game, command, last_attacks_all=last_attacks_all)
    for attack in attacks:
        ensure_both_in_fight(decision, attack.attacker, attack.target)
    results = roll_attacks(decision, attacks)
    hits = [
        (attack, hit) for attack, hit in zip(attacks, results, strict=True) if isinstance(hit, Hit)
    ]
    for attack, hit in hits:
        parts, cause = roll_hit_damage(decision, attack, hit)
        strike = build_strike(decision, hit)
        deal_damage(decision, hit.target, attack.meter, parts, hit.by, cause, strike)
    if not hits and decision.typed_dice.discard_remaining_faces():
        decision.warn("Nothing hit, so the faces for damage were not used.")


def select_standing(game: FreeformState, character_ids: tuple[int, ...]) -> list[Sheet]:
    sheets = [game.get_character(character_id) for character_id in character_ids]
    alive = [sheet for sheet in sheets if not sheet.dead]
    return [sheet for sheet in alive if not sheet.down] or alive or sheets[:1]


def prepare_attack(
    game: FreeformState, command: Attack, attacker: Sheet, target: Sheet, *, advantage: str = ""
) -> PreparedAttack:
    attacker.check_can_act()
    if attacker.id == target.id:
        raise Refused(
            f"{attacker.name} cannot attack themselves.",
            Hint(t"Use {CommandLine('hurt')} for that.", form="Choose another target."),
        )
    if target.dead:
        raise Refused(f"{target.name} is already dead. Choose another target.")
    hit_spec = parse_roll_spec(game.definition, attacker, command.hit)
    hit_spec = hit_spec.with_goal(_resolve_goal(game, command, attacker, target, hit_spec))
    damage, damage_name = parse_amount(attacker, command.damage)
    modifiers = list_roll_modifiers(attacker, "hit", hit_spec.name)
    modifiers += list_roll_modifiers(target, "attacked")
    hit_spec = modify_spec(hit_spec, [*modifiers, *map(RollModifier, advantage.split())])
    damage = _add_damage_modifiers(game, attacker, damage, damage_name)
    criticals: list[CriticalDamage] = [band.damage for band in game.definition.bands if band.damage]
    declared_critical = (criticals or ["double-dice"])[0] if command.critical else None
    can_double_dice = "double-dice" in (*criticals, declared_critical)
    doubled_damage = damage.with_dice_doubled() if can_double_dice else damage
    meter = resolve_meter(game, target, command.meter)
    return PreparedAttack(
        attacker, target, hit_spec, damage, doubled_damage, damage_name, meter, declared_critical
    )


def _add_damage_modifiers(
    game: FreeformState, attacker: Sheet, damage: Formula, name: str
) -> Formula:
    """Return `damage` with what conditions add. An unlabelled bonus has the weapon's first type."""
    weapon_type = find_first_type(game.definition, damage.root)
    modifiers = list_roll_modifiers(attacker, "damage", name)
    return apply_modifiers(
        damage, (RollModifier(text, f"{source} {weapon_type}") for text, source in modifiers)
    )


def _resolve_goal(
    game: FreeformState, command: Attack, attacker: Sheet, target: Sheet, hit_spec: RollSpec
) -> Goal | None:
    definition = game.definition
    if command.under and command.against:
        raise Refused(
            "An attack takes only one target number. Give a stat, or a number to roll under."
        )
    if command.under:
        return parse_goal(attacker, command.under, under=True)
    if command.against.lstrip("-").isdecimal():
        return parse_goal(None, command.against, under=definition.under)
    if key := command.against or ("" if hit_spec.goal else definition.defence):
        return build_opposed_goal(definition, hit_spec, target, key)
    if not (hit_spec.goal or list_applicable_bands(definition, None, is_attack=True)):
        raise Refused(
            "This attack has no target number.",
            Hint(
                t"Give a stat as {Flag('--hit')}, or a number with {Flag('--under')} or "
                t"{Flag('--against')}.",
                form="Choose a stat to attack with.",
            ),
        )
    return hit_spec.goal


def roll_attacks(
    decision: Decision[FreeformState], attacks: Sequence[PreparedAttack], cause: Event | None = None
) -> list[Hit | Missed]:
    return [_roll_to_hit(decision, attack, cause) for attack in attacks]


def _roll_to_hit(
    decision: Decision[FreeformState], attack: PreparedAttack, cause: Event | None
) -> Hit | Missed:
    attacker_id, target_id, spec = attack.attacker.id, attack.target.id, attack.hit_spec
    command_n = decision.command_event.n if decision.game.definition.reactions else 0
    attacked = decision.emit(
        Attacked(attacker_id, target_id, attack.damage_name or spec.name, command_n), cause
    )
    roll = decision.roll_formula(
        attack.attacker, "attack", spec.formula, label=spec.name, cause=attacked
    )
    summary = summarize_roll(spec.formula, roll)
    (success, band), goal = judge_roll(decision, summary, spec.goal, is_attack=True)
    band_name, critical = (band.name, band.damage) if band else ("", None)
    if success:
        critical = critical or attack.declared_critical
        return decision.emit(
            Hit(attacker_id, target_id, summary.total, goal, band_name, critical), roll
        )
    return decision.emit(Missed(attacker_id, target_id, summary.total, goal, band_name), roll)


def roll_hit_damage(
    decision: Decision[FreeformState], attack: PreparedAttack, hit: Hit
) -> tuple[tuple[DamagePart, ...], Event]:
    """Return the damage of `hit` by type, and the event that gave it."""
    formula = attack.doubled_damage if hit.critical == "double-dice" else attack.damage
    if hit.critical == "maximum":
        return _compute_maximum_parts(decision.game, formula), hit
    parts, roll = roll_parts(decision, attack.attacker, "damage", formula, attack.damage_name, hit)
    multiplier = 2 if hit.critical == "double" else 1
    return tuple(replace(part, amount=part.amount * multiplier) for part in parts), roll or hit


def build_strike(decision: Decision[FreeformState], hit: Hit) -> Strike:
    """Return `hit` as a reaction sees it. A band that always succeeds cannot become a miss."""
    is_certain = any(
        band.name == hit.band and band.success for band in decision.game.definition.bands
    )
    goal = None if is_certain or hit.goal is None or hit.goal.under else hit.goal.number
    return Strike(decision.command_event.n, hit.total, goal, critical=bool(hit.critical))


def _compute_maximum_parts(game: FreeformState, formula: Formula) -> tuple[DamagePart, ...]:
    total = max(0, formula.compute_max_total())
    if formula.can_roll_extra_dice or not game.definition.damage_types:
        return (DamagePart(total),)
    result = evaluate_with_faces(formula.text, tuple(map(get_recorded_sides, formula.sides)))
    return split_by_type(game.definition, result) if result.total == total else (DamagePart(total),)


RULES: Rules = {Attack: resolve_attack}
EVENTS = (Attacked, Hit, Missed)
