"""The command to use an action, and its validation before any die is rolled."""

from collections import Counter
from collections.abc import Sequence
from itertools import cycle, islice
from typing import NamedTuple

from msgspec import field
from msgspec.structs import replace

from rollbook.domain.core import limits, names
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import RollingCommand
from rollbook.domain.core.message import CommandLine, Hint
from rollbook.domain.dice import Formula
from rollbook.domain.freeform.actions.attacks import (
    Attack,
    PreparedAttack,
    prepare_attack,
    select_standing,
)
from rollbook.domain.freeform.actions.effects import check_mechanism
from rollbook.domain.freeform.actions.meters import resolve_meter
from rollbook.domain.freeform.actions.resources import Costs, check_can_pay, choose_slot
from rollbook.domain.freeform.rolls.modifiers import (
    RollModifier,
    build_required_save_spec,
    modify_spec,
)
from rollbook.domain.freeform.rolls.specs import RollSpec, parse_amount, parse_goal
from rollbook.domain.freeform.state import FreeformState, Sheet
from rollbook.domain.freeform.values.sheet_action import MAX_TIMES, SheetAction
from rollbook.domain.rules.conditions import select_living


class Use(RollingCommand, frozen=True, tag="use"):
    """Use `action`, with the slot of level `slot` if that is not 0, or with no cost if `free`.

    `times` replaces the action's own number. `advantage` is `adv`, `dis` or both, for its attacks.
    `add` is notation that is added to its healing, or to the damage of its first hit or save.
    `save_advantages` pairs a target's id with `adv` or `dis`, for that target's save.
    """

    character_id: int = field(name="who")
    action: str
    targets: tuple[int, ...] = ()
    slot: int = 0
    times: int = 0
    advantage: str = ""
    critical: bool = False
    add: str = ""
    free: bool = False
    save_advantages: tuple[tuple[int, str], ...] = ()

    @property
    def actor_id(self) -> int:
        return self.character_id


class Target(NamedTuple):
    """A target's sheet, the meter that the action changes, and the save that they would roll."""

    sheet: Sheet
    meter: str
    save: RollSpec | None


class ActionAttack(NamedTuple):
    """One attack of an action. `first_hit` replaces `attack` for the damage of the first hit."""

    key: str
    action: SheetAction
    target: Target
    attack: PreparedAttack
    first_hit: PreparedAttack
    save_damage: Formula | None


class Area(NamedTuple):
    """A part of an action that needs no roll to hit. Its amounts are rolled once for `targets`."""

    key: str
    action: SheetAction
    targets: Sequence[Target]
    damage: Formula | None = None
    healing: Formula | None = None
    temporary: Formula | None = None


class PreparedUse(NamedTuple):
    """A use of an action, fully parsed and validated before any die is rolled."""

    user: Sheet
    key: str
    costs: Costs
    extra_levels: int
    attacks: list[ActionAttack]
    areas: list[Area]

    @property
    def has_dice(self) -> bool:
        amounts = (
            amount for area in self.areas for amount in (area.damage, area.healing, area.temporary)
        )
        has_save = any(target.save for target in self.list_targets())
        return (
            bool(self.attacks) or has_save or any(amount and amount.has_dice for amount in amounts)
        )

    def list_targets(self) -> list[Target]:
        area_targets = (target for area in self.areas for target in area.targets)
        return [*(attack.target for attack in self.attacks), *area_targets]


def resolve_action_key(sheet: Sheet, query: str) -> str:
    if not sheet.actions:
        raise Refused(
            f"{sheet.name} has no actions on their sheet.",
            Hint(
                t"Add one with {CommandLine('character set NAME action.KEY.damage=2d6')}, or with "
                t"{CommandLine('character import')}.",
                form="One must be added to the sheet first.",
            ),
            code="unknown-name",
        )
    noun = f"action of {sheet.name}'s called"
    return names.resolve_name(query, sheet.actions, noun, by_any_word=True)


def prepare_use(game: FreeformState, command: Use) -> PreparedUse:
    user = game.get_character(command.character_id)
    user.check_can_act()
    key = resolve_action_key(user, command.action)
    costs, extra_levels = choose_slot(user, user.actions[key].cost, command.slot)
    action = _upcast(user.actions[key], extra_levels)
    if command.times:
        times = limits.parse_integer(command.times, "The number of times", 1, MAX_TIMES)
        action = replace(action, times=times)
    if action.needs_target and not command.targets:
        raise Refused(f"{user.name}'s {key} needs a target. Name one or more.")
    if action.concentration:
        check_mechanism(game.definition.concentration, "concentration")
    parts = [(key, action)]
    parts += [(part_key, user.actions[part_key]) for part_key in action.actions * action.times]
    total_costs = sum((Counter(dict(part.cost)) for _, part in parts[1:]), Counter(costs))
    prepared = PreparedUse(user, key, {} if command.free else total_costs, extra_levels, [], [])
    check_can_pay(game, user, prepared.costs)
    _prepare_attacks(game, command, prepared, [entry for entry in parts if entry[1].hit])
    if command.advantage and not prepared.attacks:
        raise Refused(
            f"{user.name}'s {key} has no roll to hit, so {command.advantage} cannot apply."
        )
    for part_key, part in parts:
        _prepare_areas(game, command, prepared, part_key, part)
    saver_ids = {target.sheet.id for target in prepared.list_targets() if target.save}
    for target_id, word in command.save_advantages:
        if target_id not in saver_ids:
            name = game.get_character(target_id).name
            raise Refused(f"{name} rolls no save against {key}, so {word} cannot apply.")
    return prepared


def _upcast(action: SheetAction, extra_levels: int) -> SheetAction:
    action = replace(action, times=action.times + action.upcast_times * extra_levels)
    for _ in range(extra_levels if action.upcast else 0):
        action = _add_to_amount(action, action.upcast)
    return action


def _add_to_amount(action: SheetAction, notation: str) -> SheetAction:
    """Return `action` with `notation` added to the first amount that it has."""
    for attribute in ("damage", "heal", "temp", "save_damage"):
        if notation and (amount := getattr(action, attribute)):
            sign = "" if notation.startswith(("+", "-")) else "+"
            return replace(action, **{attribute: f"{amount}{sign}{notation}"})
    return action


def _prepare_attacks(
    game: FreeformState,
    command: Use,
    prepared: PreparedUse,
    parts: Sequence[tuple[str, SheetAction]],
) -> None:
    """Share the attacks of `parts` among the targets, of whom each is attacked at least once."""
    if not parts:
        return
    user, targets = prepared.user, select_standing(game, command.targets)
    swings = [(key, action) for key, action in parts for _ in range(action.times)]
    count = max(len(swings), len(targets))
    limits.parse_integer(count, "The number of attacks", 1, limits.MAX_COMBATANTS)
    for (key, action), target in islice(zip(cycle(swings), cycle(targets)), count):
        hit = action.hit
        if hit.startswith(("+", "-")) or hit.isdecimal():
            hit = game.definition.check.replace("+@stat", "@stat").replace(
                "@stat", f"+{hit}" if hit.isdecimal() else hit
            )
        attack, first_hit = (
            prepare_attack(
                game,
                Attack((user.id,), (target.id,), hit, damage or "0", critical=command.critical),
                user,
                target,
                advantage=command.advantage,
            )._replace(damage_name=key)
            for damage in (action.damage, _add_to_amount(action, command.add).damage)
        )
        prepared.attacks.append(
            ActionAttack(
                *(key, action, _prepare_target(game, command, action, target), attack, first_hit),
                _parse_optional_amount(user, action.save_damage),
            )
        )


def _prepare_areas(
    game: FreeformState, command: Use, prepared: PreparedUse, key: str, action: SheetAction
) -> None:
    """Add the parts of `action` other than its attacks: first the targets', and then the user's."""
    user = prepared.user
    if action.needs_target and not (action.hit or action.actions):
        sheets = select_living(game, command.targets)
        sheets = [sheet for sheet in sheets if not sheet.is_downed_npc] or sheets
        targets = [_prepare_target(game, command, action, sheet) for sheet in sheets]
        groups = [list({target.sheet.id: target for target in targets}.values())]
        if action.times > 1:
            count = max(action.times, len(targets))
            groups = [[target] for target in islice(cycle(targets), count)]
        for index, group in enumerate(groups):
            extra = "" if index or prepared.attacks else command.add
            damage = _parse_optional_amount(user, _add_to_amount(action, extra).damage)
            damage = damage.with_dice_doubled() if damage and command.critical else damage
            prepared.areas.append(Area(key, action, group, damage))
    is_for_user = action.needs_target or action.on == "self" or not command.targets
    if not action.needs_target:
        action = _add_to_amount(action, command.add)
    elif not (action.heal or action.temp or action.is_condition_on_user):
        return
    if action.temp:
        check_mechanism(game.definition.temporary_points, "temporary points")
    sheets = [user] if is_for_user else select_living(game, list(dict.fromkeys(command.targets)))
    benefit = replace(action, hit="", damage="", save="", actions=())
    if action.needs_target and not action.is_condition_on_user:
        benefit = SheetAction(heal=action.heal, temp=action.temp)
    prepared.areas.append(
        Area(
            key,
            benefit,
            [_prepare_target(game, command, benefit, sheet) for sheet in sheets],
            healing=_parse_optional_amount(user, action.heal),
            temporary=_parse_optional_amount(user, action.temp),
        )
    )


def _prepare_target(game: FreeformState, command: Use, action: SheetAction, sheet: Sheet) -> Target:
    definition, user, save = game.definition, game.characters[command.character_id], None
    if action.save:
        goal = parse_goal(user, action.dc, under=definition.under)
        save = build_required_save_spec(definition, sheet, action.save).with_goal(goal)
        words = (word for target_id, word in command.save_advantages if target_id == sheet.id)
        save = modify_spec(save, map(RollModifier, words))
    has_amount = action.hit or action.damage or action.heal
    return Target(sheet, resolve_meter(game, sheet) if has_amount else "", save)


def _parse_optional_amount(user: Sheet, text: str) -> Formula | None:
    return parse_amount(user, text)[0] if text else None
