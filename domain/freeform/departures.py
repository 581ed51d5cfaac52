"""The parts of a freeform command that differ from what the characters' sheets say."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from rollbook.domain.core.event import CommandRecorded
from rollbook.domain.departures import Departure, DepartureSubject, find_player_goal
from rollbook.domain.freeform.actions.attacks import Attack
from rollbook.domain.freeform.actions.contests import Contest
from rollbook.domain.freeform.actions.meters import Heal, Hurt
from rollbook.domain.freeform.actions.preparation import Use
from rollbook.domain.freeform.actions.reactions import React
from rollbook.domain.freeform.checks import Check, build_check_spec
from rollbook.domain.freeform.definition import Definition
from rollbook.domain.freeform.health.concentration import RollConcentration
from rollbook.domain.freeform.health.dying import RollDeathSave
from rollbook.domain.freeform.rolls.modifiers import (
    find_missing_save_stat,
    is_save_text,
    resolve_save_text,
)
from rollbook.domain.freeform.rolls.outcomes import CheckDice, list_applicable_bands
from rollbook.domain.freeform.rolls.specs import parse_amount, split_key
from rollbook.domain.freeform.rolls.weapons import (
    get_own_damage_key,
    get_own_hit_key,
    has_test_die,
    is_damage_stat,
    is_test_roll,
)
from rollbook.domain.freeform.state import FreeformState, Sheet
from rollbook.domain.freeform.turns.initiative import RollInitiative

_LABEL_OR_SPACE = re.compile(r"\[[^\]]*\]|\s")


def find_departures(
    game: FreeformState, command_event: CommandRecorded[Any]
) -> Iterator[Departure]:
    match command := command_event.command:
        case Attack():
            yield from _find_in_attack(game, command)
        case Check():
            yield from _find_in_check(game, command_event, command)
        case Hurt() | Heal():
            yield from _find_in_meter_change(game, command)
        case Use():
            yield from _find_in_use(game, command)
        case React():
            yield from _find_in_reaction(command)
        case RollDeathSave() | RollConcentration() if command.suffix.strip():
            yield Departure("save", "added", command.suffix.strip())
        case Contest():
            for character_id, roll in (
                (command.character_id, command.roll),
                (command.opponent, command.opponent_roll),
            ):
                yield from _compare_with_sheet(
                    "check", game.get_character(character_id), roll, lambda key: True
                )
        case RollInitiative():
            for character_id, score in command.scores:
                yield Departure("initiative", "typed", str(score), character_id)


def _find_in_use(game: FreeformState, command: Use) -> Iterator[Departure]:
    action = game.get_character(command.character_id).actions.get(command.action)
    if command.advantage:
        yield Departure("hit", "added", command.advantage)
    for target_id, word in command.save_advantages:
        yield Departure("save", "added", word, target_id)
    if command.times:
        yield Departure("times", "typed", str(command.times))
    if command.critical:
        yield Departure("damage", "typed", "critical")
    if command.add:
        yield Departure("damage" if action and action.damage else "healing", "added", command.add)
    if command.free:
        yield Departure("cost", "typed", "free")


def _find_in_reaction(command: React) -> Iterator[Departure]:
    subjects: dict[str, DepartureSubject] = {"hit": "hit", "damage": "damage"}
    for key, text in command.modifiers:
        yield Departure(subjects.get(key, "goal"), "added", text)
    if command.halve:
        yield Departure("damage", "typed", "half")


def _find_in_attack(game: FreeformState, command: Attack) -> Iterator[Departure]:
    definition = game.definition
    for character_id in command.attacker_ids:
        yield from _find_in_weapon(definition, game.get_character(character_id), command)
    if command.critical:
        yield Departure("damage", "typed", "critical")
    if command.under:
        yield Departure("goal", "typed", command.under)
    if command.against:
        defences = {
            game.get_character(target_id).numeric_values.get(definition.defence)
            for target_id in command.targets
        }
        is_defence = command.against.lower() == definition.defence
        if not (is_defence or {command.against} == set(map(str, defences))):
            yield Departure("goal", "typed", command.against)


def _find_in_weapon(definition: Definition, sheet: Sheet, command: Attack) -> Iterator[Departure]:
    damage_key, _ = split_key(sheet, command.damage)

    def can_roll_to_hit(key: str) -> bool:
        if own_hit_key := get_own_hit_key(sheet, damage_key):
            return key == own_hit_key
        if damage_key and get_own_damage_key(sheet, key):
            return False  # `key` is the roll to hit of another weapon.
        if key in sheet.rolls:
            return is_test_roll(definition, sheet, key) or not has_test_die(definition)
        return key in sheet.stats and key != definition.defence

    yield from _compare_with_sheet("hit", sheet, command.hit.partition("#")[0], can_roll_to_hit)
    yield from _find_in_amount("damage", definition, sheet, command.damage)


def _find_in_check(
    game: FreeformState, command_event: CommandRecorded[Any], command: Check
) -> Iterator[Departure]:
    """Yield a check's departures. Notation with no goal or band is a free roll, and has none."""
    definition, roll_text = game.definition, command.roll.partition("#")[0]
    goal, check_dice = command.target or command.under, CheckDice.from_definition(definition)
    has_bands = bool(list_applicable_bands(definition, None, is_attack=False))
    overrides_own_goal = False
    for sheet in map(game.get_character, command.character_ids):
        if is_save_text(definition, command.roll):
            roll_text = resolve_save_text(definition, sheet, command.roll).partition("#")[0]
        spec = build_check_spec(game, Check(command.roll), sheet)
        is_judged_by_band = has_bands and check_dice and check_dice.sides in spec.formula.sides
        if spec.name or goal or command.against or is_judged_by_band:
            yield from _compare_with_sheet("check", sheet, roll_text, lambda key: True)
        overrides_own_goal |= spec.goal is not None
    if goal and overrides_own_goal:
        yield Departure("goal", "typed", goal)
    elif command.target or (command.under and not _is_stat_name(command.under)):
        yield from find_player_goal(game, command_event, goal)


def _is_stat_name(goal: str) -> bool:
    return any(character.isalpha() for character in goal)


def _find_in_meter_change(game: FreeformState, command: Hurt | Heal) -> Iterator[Departure]:
    """Yield the departures of `hurt` or `heal`. Citing an earlier roll is not a departure."""
    subject: DepartureSubject = "damage" if isinstance(command, Hurt) else "healing"
    if isinstance(command.amount, str):
        if command.actor_id is None:
            yield Departure(subject, "typed", command.amount)
        else:
            sheet = game.get_character(command.actor_id)
            yield from _find_in_amount(subject, game.definition, sheet, command.amount)
    if isinstance(command, Hurt) and command.save:
        for sheet in map(game.get_character, command.character_ids):
            is_stat_missing = find_missing_save_stat(game.definition, sheet, command.save)
            if not (sheet.dead or sheet.is_downed_npc or is_stat_missing):
                save = resolve_save_text(game.definition, sheet, command.save)
                yield from _compare_with_sheet("save", sheet, save, lambda key: True)


def _find_in_amount(
    subject: DepartureSubject, definition: Definition, sheet: Sheet, text: str
) -> Iterator[Departure]:
    def is_amount_key(key: str) -> bool:
        if key in sheet.rolls:
            return not is_test_roll(definition, sheet, key)
        return is_damage_stat(sheet, key)

    return _compare_with_sheet(subject, sheet, text, is_amount_key)


def _compare_with_sheet(
    subject: DepartureSubject, sheet: Sheet, text: str, is_suitable: Callable[[str], bool]
) -> Iterator[Departure]:
    """Yield how `text` differs from the entries of `sheet` for which `is_suitable` is true."""
    key, addition = split_key(sheet, text)
    if not key:
        formulas = (_normalize_formula(sheet, key) for key in sheet.rolls if is_suitable(key))
        if _normalize_formula(sheet, text) not in formulas:
            yield Departure(subject, "typed", text.strip())
        return
    if not is_suitable(key):
        yield Departure(subject, "substituted", key)
    if addition.strip():
        yield Departure(subject, "added", addition.strip())


def _normalize_formula(sheet: Sheet, text: str) -> str:
    """Return the formula with its stats filled in, and without labels or spaces."""
    return _LABEL_OR_SPACE.sub("", parse_amount(sheet, text)[0].text)
