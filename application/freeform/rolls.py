"""`roll` and `attack`, which can use a sheet's stats and named rolls."""

import re
from typing import Any

import click
from msgspec.structs import replace

from rollbook.application.commands.argument_error import ArgumentError
from rollbook.application.commands.declaration import action
from rollbook.application.commands.parameters import (
    ACTOR,
    CHARACTER,
    dice_options,
    faces_option,
    get_character_ids,
    parse_dice_fields,
    parse_formula_dice_fields,
    secret_option,
    words_option,
)
from rollbook.application.commands.permissions import check_opponent
from rollbook.application.commands.users import User
from rollbook.application.freeform.parameters import (
    OPPONENT,
    SHEET_KEY,
    critical_option,
    get_game_state,
    goal_options,
    meter_option,
    parse_opponent,
)
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import Command
from rollbook.domain.core.message import Flag, Hint
from rollbook.domain.core.names import make_key, resolve_target_ids
from rollbook.domain.freeform.actions.attacks import Attack, prepare_attacks
from rollbook.domain.freeform.actions.contests import Contest
from rollbook.domain.freeform.checks import Check, build_check_spec
from rollbook.domain.freeform.health.concentration import (
    RollConcentration,
    build_concentration_spec,
    find_pending_dc,
)
from rollbook.domain.freeform.health.dying import RollDeathSave, build_death_save_spec
from rollbook.domain.freeform.rolls.outcomes import list_applicable_bands
from rollbook.domain.freeform.rolls.specs import disambiguate_key, expand_named_rolls, split_key
from rollbook.domain.freeform.rolls.weapons import get_damage_key, get_hit_key
from rollbook.domain.freeform.state import FreeformState, Sheet
from rollbook.domain.rules.rolls import Roll
from rollbook.ledger.draft import Draft

_PROMPTED_SAVE = re.compile(
    r"\s*(?:(?P<death>death[-_ ]?save)|concentration(?:[-_ ]save)?)\b(?P<suffix>.*)", re.I
)


def _check_room_roll(game: FreeformState, user: User, command: Command) -> Command:
    if isinstance(command, Contest) and not command.has_faces:
        check_opponent(user.seat, game.get_character(command.opponent))
    if isinstance(command, RollDeathSave) and game.turns.round and not user.seat.is_gm:
        turns = game.turns
        if turns.current != command.character_id or turns.current in turns.death_savers:
            raise Refused("A death save is rolled once in each of the character's own turns.")
    if len(command.actor_ids) > 1 and not user.seat.is_gm:
        raise Refused("Each character's dice have their own words. Roll for one at a time.")
    return command


@action(
    "roll",
    player_keys=["notation", "by", "for", "times", "target", "under", "against", "versus"],
    if_hidden="conceal",
    room_hook=_check_room_roll,
)
@click.argument("notation", type=SHEET_KEY, nargs=-1, required=True, metavar="NOTATION|NAMED")
@click.option("--by", type=CHARACTER, metavar="NAME", help="Who rolls: a character, or a group.")
@click.option("--times", type=int, default=1, metavar="N", help="Roll it so many times.")
@goal_options
@click.option(
    "--versus", type=OPPONENT, metavar="OTHER:KEY", help="They roll this too, and win a tie."
)
@click.option("--for", "label", default="", metavar="TEXT", help="What the roll is for.")
@faces_option
@words_option
@secret_option
def roll_dice(
    draft: Draft,
    notation: tuple[str, ...],
    by: str | None,
    times: int,
    target: str,
    under: str,
    against: str | None,
    versus: str | None,
    label: str,
    dice: str | None,
    words: str,
    secret: bool,
) -> Command:
    """Roll any dice, or a named roll or a stat from a sheet. More may follow: stealth+1d4.

    In a game that has them, `death-save` and `concentration` roll those saves.

    \b
    Example: rollbook roll 2d20kh1+5 --target 15 --for "the locked door"
    Example: rollbook roll stealth --by Vera --against Ogre:perception
    """
    game = get_game_state(draft)
    character_ids = () if by is None else get_character_ids(game, by)
    sheet = game.characters[character_ids[0]] if character_ids else None
    typed_roll = disambiguate_key(sheet, " ".join(notation))
    check = Check(typed_roll, character_ids, times, target, under, parse_opponent(game, against))
    if command := build_special_roll(game, check, versus):
        if secret:
            raise ArgumentError(t"This roll cannot be {Flag('--secret')}.")
        return replace(command, intent=label, **parse_dice_fields(dice, words))
    trial = build_check_spec(game, check, sheet)
    is_judged = trial.goal or list_applicable_bands(game.definition, None, is_attack=False)
    has_several_rolls = times != 1 or len(character_ids) > 1
    dice_values = parse_formula_dice_fields(
        dice, words, trial.formula, may_roll_other_dice=has_several_rolls
    )
    if has_several_rolls or trial.name or is_judged:
        return replace(check, secret=secret, intent=label or trial.formula.comment, **dice_values)
    typed = expand_named_rolls(sheet, check.roll) if sheet else check.roll
    return Roll(typed, check.actor_id, label, secret=secret, **dice_values)


def build_special_roll(
    game: FreeformState, check: Check, versus: str | None
) -> Contest | RollDeathSave | RollConcentration | None:
    """Return the opposed roll, death save or concentration save that `check` asks for, if any."""
    definition, character_id = game.definition, check.actor_id
    match = _PROMPTED_SAVE.fullmatch(check.roll)
    is_death_save = bool(match and match["death"] and definition.dying)
    is_concentration = bool(match and not match["death"] and definition.concentration)
    if is_concentration and character_id and find_pending_dc(game, character_id) is None:
        is_concentration = not game.characters[character_id].has_key("concentration")
    if not (versus or is_death_save or is_concentration):
        return _find_concentration_answer(game, check)
    if character_id is None:
        raise ArgumentError(t"Name the one character who rolls, with {Flag('--by')}.")
    if check.times != 1 or check.target or check.under or check.against:
        raise ArgumentError("This roll is made once, and takes no target number.")
    if opponent := parse_opponent(game, versus, "--versus"):
        opponent_roll = disambiguate_key(game.characters[opponent[0]], opponent[1])
        return Contest(character_id, check.roll, opponent[0], opponent_roll)
    assert match
    if is_death_save:
        build_death_save_spec(game, death_save := RollDeathSave(character_id, match["suffix"]))
        return death_save
    build_concentration_spec(game, save := RollConcentration(character_id, match["suffix"]))
    return save


def _find_concentration_answer(game: FreeformState, check: Check) -> RollConcentration | None:
    """Return the pending concentration save, if `check` rolls its stat against its number."""
    rules, character_id = game.definition.concentration, check.actor_id
    if not (rules and character_id and make_key(check.roll) in (rules.save, f"{rules.save}-save")):
        return None
    is_answer = check.times == 1 and check.target == str(find_pending_dc(game, character_id))
    return RollConcentration(character_id) if is_answer else None


@action(
    "attack",
    player_keys=["name", "targets", "hit", "damage", "meter", "times", "critical"],
    if_hidden="reveal",
    room_hook=_check_room_roll,
)
@click.argument("name", type=ACTOR)
@click.argument("targets", type=CHARACTER, nargs=-1, required=True, metavar="TARGET...")
@click.option(
    "--hit",
    type=SHEET_KEY,
    metavar="NOTATION|NAMED",
    help="Default: WEAPON-hit, or else hit. `adv` or `dis` alone rolls that one twice.",
)
@click.option(
    "--damage", type=SHEET_KEY, metavar="NOTATION|NAMED", help="Default: the roll named damage."
)
@click.option("--against", default="", metavar="KEY|N", help="The target's stat. Default: ac.")
@click.option(
    "--under", type=SHEET_KEY, default="", metavar="N|KEY", help="Hit on this total or less."
)
@meter_option
@click.option("--times", type=int, default=1, metavar="N", help="Attack each target so many times.")
@critical_option
@dice_options
def make_attack(
    draft: Draft,
    name: str,
    targets: tuple[str, ...],
    hit: str | None,
    damage: str | None,
    dice: str | None,
    words: str,
    **aim: Any,
) -> Attack:
    """Roll to hit each target, and deal the damage. Outside a fight, this starts one.

    A target who is named twice is attacked twice. A group of attackers shares the targets out.
    --dice gives every roll to hit, and then the damage of each hit. In a game with damage types, a
    label gives the type: 2d6[slashing]+1d6[fire].

    \b
    Example: rollbook attack Vera Goblin1 --hit 1d20+5 --damage axe
    """
    game = get_game_state(draft)
    attacker_ids, target_ids = get_character_ids(game, name), resolve_target_ids(game, targets)
    sheets = [game.characters[character_id] for character_id in attacker_ids]
    attackers = [sheet for sheet in sheets if sheet.status == "ok"] or sheets[:1]
    rolls, *other_rolls = {_choose_rolls(sheet, hit or "", damage or "") for sheet in attackers}
    if other_rolls:
        raise Refused("These attackers roll to hit with different keys. Attack with one at a time.")
    command = Attack(attacker_ids, target_ids, *rolls, **aim)
    swings = prepare_attacks(game, command)
    formulas = [*(swing.hit_spec.formula for swing in swings), *(swing.damage for swing in swings)]
    return replace(
        command, **parse_formula_dice_fields(dice, words, *formulas, may_roll_other_dice=True)
    )


def _choose_rolls(sheet: Sheet, hit: str, damage: str) -> tuple[str, str]:
    """Return the rolls to hit and for damage. An omitted one follows from the other."""
    is_edge_only = hit.lower() in ("adv", "dis")
    if not hit or is_edge_only:
        if not (hit_key := get_hit_key(sheet, split_key(sheet, damage)[0])):
            raise _build_missing_roll_error(sheet, "hit")
        hit = f"{hit_key} {hit}".rstrip()
    hit = disambiguate_key(sheet, hit)
    if damage:
        return hit, damage
    if not (damage_key := get_damage_key(sheet, split_key(sheet, hit.partition("#")[0])[0])):
        raise _build_missing_roll_error(sheet, "damage")
    return hit, damage_key


def _build_missing_roll_error(sheet: Sheet, key: str) -> Refused:
    return Refused(
        Hint(
            t"Give {Flag(f'--{key}')} NOTATION, or put a roll named {key} on {sheet.name}'s sheet.",
            form=f"{sheet.name} has no roll named {key}. Say what to roll for it.",
        )
    )
