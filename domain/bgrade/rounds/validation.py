"""Validation of declared actions. Each refusal gives its reason and a possible alternative."""

from msgspec.structs import replace

from rollbook.domain.bgrade.checks import check_can_be_opposed, validate_check_action
from rollbook.domain.bgrade.hit_options import BENEFITS
from rollbook.domain.bgrade.magic import check_has_faith, get_power, validate_power_action
from rollbook.domain.bgrade.model.actions import (
    Action,
    AttackAction,
    CheckAction,
    DrawAction,
    GuardAction,
    MiracleAction,
    SpellAction,
    StandAction,
    StuntAction,
    list_targets,
)
from rollbook.domain.bgrade.model.content import UNARMED, UNARMED_STYLES, Weapon
from rollbook.domain.bgrade.model.sheet import MAX_DICE, Sheet
from rollbook.domain.bgrade.model.state import BGradeState
from rollbook.domain.bgrade.model.traits import WarningCallback
from rollbook.domain.bgrade.pools import check_bonus, list_timed_actions
from rollbook.domain.core import limits, names
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.message import CommandLine, Flag, Hint

Actions = tuple[Action, ...]


def validate_and_append_action(
    game: BGradeState,
    sheet: Sheet,
    earlier_actions: Actions,
    action: Action,
    warn: WarningCallback,
    *,
    should_draw: bool = False,
) -> Actions:
    """Return `earlier_actions` followed by `action`, with its weapon, skill or spell resolved.

    Raise `Refused` if the character cannot perform them all in one round.
    """
    if len(earlier_actions) >= MAX_DICE:
        raise Refused(f"A round has at most {MAX_DICE} actions for each character.", code="limit")
    match action:
        case AttackAction():
            action = validate_attack(game, sheet, earlier_actions, action, warn)
            for target in action.targets:
                _check_target(game, sheet, target, hostile=True)
            earlier_actions = (
                *earlier_actions,
                *_list_required_draws(
                    game, sheet, earlier_actions, action.weapon, should_draw=should_draw
                ),
            )
        case SpellAction() | MiracleAction():
            action = _validate_power_in_fight(game, sheet, action, warn)
        case CheckAction():
            action = validate_check_action(game, sheet, action, warn)
            if action.rival is not None:
                check_can_be_opposed(sheet.id, action, action.rival)
                _check_target(game, sheet, action.rival, hostile=True)
        case DrawAction():
            action = _validate_draw(sheet, earlier_actions, action)
        case StuntAction():
            action = StuntAction(limits.validate_text(action.text, "A stunt").strip())
        case StandAction() if not sheet.prone or action in earlier_actions:
            raise Refused(f"{sheet.name} has no need to stand. Declare something else.")
        case GuardAction(guard="denounce"):
            check_has_faith(sheet, "denounce a miracle")
    _check_guard_is_only_action(game, sheet, (*earlier_actions, action))
    return (*earlier_actions, action)


def _check_guard_is_only_action(game: BGradeState, sheet: Sheet, actions: Actions) -> None:
    """Raise `Refused` if an active defence is combined with any action other than a free draw."""
    guard = next((action.guard for action in actions if isinstance(action, GuardAction)), None)
    if guard and len(list_timed_actions(game, sheet, actions)) > 1:
        raise Refused(
            f"To {guard} takes the whole round, with no other action.",
            Hint(
                t"Declare for {sheet.name} without {Flag('--also')}, to replace what was declared.",
                form=f"Replace what {sheet.name} has declared, instead of adding to it.",
            ),
        )


def validate_attack(
    game: BGradeState,
    sheet: Sheet,
    earlier_actions: Actions,
    attack: AttackAction,
    warn: WarningCallback,
) -> AttackAction:
    """Return `attack` with its weapon and its preferred benefits resolved to keys."""
    weapon = _resolve_weapon(
        game, sheet, attack.weapon or _get_weapon_in_hand(sheet, earlier_actions)
    )
    _check_fire_mode(game, weapon, attack)
    if attack.distance and weapon.reach == "melee":
        warn(f"Distance does nothing against {weapon.name}, which is used in melee.")
    preferred_benefits = attack.prefer
    if preferred_benefits:
        known_benefits = (*BENEFITS, *(option.name for option in weapon.options))
        preferred_benefits = tuple(
            names.resolve_name(benefit, known_benefits, f"benefit with {weapon.name}")
            for benefit in preferred_benefits
        )
    return replace(attack, weapon=weapon.key, prefer=preferred_benefits)


def _resolve_weapon(game: BGradeState, sheet: Sheet, weapon_name: str) -> Weapon:
    """Return the carried weapon or the unarmed style that `weapon_name` matches."""
    key = names.make_key(weapon_name or UNARMED)
    if key not in sheet.weapons:
        if key in game.content.weapon:
            choices = names.format_list([*sheet.weapons, UNARMED], "or")
            raise Refused(
                f"{sheet.name} carries no {key}.",
                Hint(
                    t"Attack {Flag('--with')} {choices}, or use {CommandLine('equip')} first.",
                    form=f"Choose {choices} instead.",
                ),
            )
        key = names.resolve_name(
            key, (*sheet.weapons, UNARMED, *UNARMED_STYLES), "weapon to hand called"
        )
    return game.content.get_weapon(sheet.unarmed_skill if key == UNARMED else key)


def _check_fire_mode(game: BGradeState, weapon: Weapon, attack: AttackAction) -> None:
    check_bonus(attack.bonus)
    if attack.mode in ("spray", "auto") and not weapon.gunpool:
        raise Refused(
            f"That mode needs a gun with a Gunpool, and {weapon.name} has none.",
            Hint(t"Drop {Flag('--mode')}.", form="Make a single attack instead."),
        )
    if not attack.targets:
        raise Refused("An attack needs a target who is still fighting. Name one.")
    if len(attack.targets) > 1 and attack.mode != "spray":
        target_names = names.format_list(
            [game.get_character(target_id).name for target_id in attack.targets], "or"
        )
        spray_advice = Hint(t", or use {Flag('--mode')} spray") if weapon.gunpool else ""
        raise Refused(
            "Only a spray has several targets.",
            Hint(
                t"Name one of {target_names}, and add an attack on another with "
                t"{Flag('--also')}{spray_advice}.",
                form=f"Choose one of {target_names}, and attack another as a second action.",
            ),
        )


def _get_weapon_in_hand(sheet: Sheet, earlier_actions: Actions) -> str:
    drawn_weapons = [action.weapon for action in earlier_actions if isinstance(action, DrawAction)]
    return drawn_weapons[-1] if drawn_weapons else sheet.ready


def is_free_draw(game: BGradeState, sheet: Sheet, weapon: str) -> bool:
    return game.content.weapon[weapon].free_draw and weapon not in sheet.dropped


def _list_required_draws(
    game: BGradeState, sheet: Sheet, earlier_actions: Actions, weapon: str, *, should_draw: bool
) -> Actions:
    """Return the draw, if any, that an attack with `weapon` needs.

    Raise `Refused` if drawing the weapon would take an action, unless `should_draw` is true.
    """
    if weapon in UNARMED_STYLES or weapon == sheet.ready or DrawAction(weapon) in earlier_actions:
        return ()
    if should_draw or is_free_draw(game, sheet, weapon):
        return (DrawAction(weapon),)
    weapon_state = "on the floor" if weapon in sheet.dropped else "not drawn"
    weapon_in_hand = _get_weapon_in_hand(sheet, earlier_actions) or UNARMED
    raise Refused(
        f"{sheet.name}'s {weapon} is {weapon_state}.",
        Hint(
            t"Add {Flag('--draw')} to draw it first, for 1 die less, or attack {Flag('--with')} "
            t"{weapon_in_hand}.",
            form="Draw it and attack as a second action, for 1 die less, or choose "
            f"{weapon_in_hand} instead.",
        ),
    )


def _validate_draw(sheet: Sheet, earlier_actions: Actions, draw_action: DrawAction) -> DrawAction:
    """Return `draw_action` with its weapon resolved.

    The default is the last weapon dropped, or else the only weapon that can be drawn.
    """
    drawable_weapons = [
        weapon
        for weapon in sheet.weapons
        if weapon != sheet.ready and DrawAction(weapon) not in earlier_actions
    ]
    if not drawable_weapons:
        raise Refused(
            f"{sheet.name} has no other weapon to draw.",
            Hint(t"Give them one with {CommandLine('equip')}.", form="The GM can give them one."),
        )
    if draw_action.weapon:
        description = f"weapon for {sheet.name} to draw called"
        return DrawAction(names.resolve_name(draw_action.weapon, drawable_weapons, description))
    candidates = [weapon for weapon in sheet.dropped if weapon in drawable_weapons][
        -1:
    ] or drawable_weapons
    if len(candidates) > 1:
        raise Refused(f"Say what {sheet.name} draws: {names.format_list(drawable_weapons, 'or')}.")
    return DrawAction(candidates[0])


def _validate_power_in_fight(
    game: BGradeState,
    sheet: Sheet,
    requested_action: SpellAction | MiracleAction,
    warn: WarningCallback,
) -> Action:
    is_opposed = (
        requested_action.resisted
        if isinstance(requested_action, SpellAction)
        else requested_action.denounced
    )
    if is_opposed:
        raise Refused(
            Hint(
                t"In a fight that takes the target's round: {CommandLine('declare NAME resist')}, "
                t"or {CommandLine('denounce')}. Drop the option.",
                form="In a fight, resisting or denouncing takes the target's round, so the "
                "target must declare it.",
            )
        )
    action = validate_power_action(
        game, sheet, _remove_unavailable_targets(game, requested_action, warn)
    )
    for target in list_targets(action):
        _check_target(game, sheet, target, hostile=get_power(game, action).offensive)
    return action


def _remove_unavailable_targets(
    game: BGradeState, action: SpellAction | MiracleAction, warn: WarningCallback
) -> SpellAction | MiracleAction:
    """Return `action` without the targets who are dead or not in the fight.

    An offensive power also loses the targets who are down. `action` is unchanged if it has only one
    target, or if no target would remain.
    """
    if not action.others:
        return action
    offensive = get_power(game, action).offensive
    sheets = [game.get_character(target_id) for target_id in list_targets(action)]
    kept_ids = [
        sheet.id
        for sheet in sheets
        if game.is_in_fight(sheet.id) and not (sheet.is_down if offensive else sheet.dead)
    ]
    if not kept_ids:
        return action
    if removed_names := [sheet.name for sheet in sheets if sheet.id not in kept_ids]:
        warn(
            "Left out of the targets, as fallen or not in the fight: "
            f"{names.format_list(removed_names)}."
        )
    return replace(action, target=kept_ids[0], others=tuple(kept_ids[1:]))


def _check_target(game: BGradeState, sheet: Sheet, target_id: int, *, hostile: bool) -> None:
    target = game.get_character(target_id)
    if not game.is_in_fight(target_id):
        raise Refused(
            f"{target.name} is not in the fight.",
            Hint(
                t"Bring them in with {CommandLine('fight join')}.",
                form="The GM must bring them in first.",
            ),
        )
    if hostile and (target.is_down or target_id == sheet.id):
        foe_names = [game.characters[foe_id].name for foe_id in game.list_foes(sheet.id)]
        problem = (
            f"is already {target.status_text}" if target.is_down else "cannot attack themselves"
        )
        if foe_names:
            raise Refused(f"{target.name} {problem}. Still up: {names.format_list(foe_names)}.")
        raise Refused(
            f"{target.name} {problem}.",
            Hint(
                t"No foe is up: use {CommandLine('fight end')}.",
                form="No foe is up, so the GM can end the fight.",
            ),
        )
