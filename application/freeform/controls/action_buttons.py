"""The room's buttons for a sheet's actions, reactions and resources, and for prompted rolls."""

from collections.abc import Iterator
from contextlib import suppress

from msgspec.structs import replace

from rollbook.application.commands.forms import (
    AvailableAction,
    Option,
    Question,
    build_name_options,
    list_living_characters,
)
from rollbook.application.commands.users import User
from rollbook.application.freeform import actions, health, rolls
from rollbook.domain.core.errors import Refused
from rollbook.domain.freeform.actions.reactions import (
    React,
    find_unanswered_hit,
    get_latest_attack,
    prepare_reaction,
)
from rollbook.domain.freeform.actions.recharge import list_rechargeable_keys
from rollbook.domain.freeform.actions.resources import list_payable_levels
from rollbook.domain.freeform.health.concentration import find_pending_dc
from rollbook.domain.freeform.health.dying import DEATH_SAVE, is_dying
from rollbook.domain.freeform.state import FreeformState, LatestAttack, Sheet
from rollbook.domain.freeform.values.sheet_action import SheetAction
from rollbook.domain.rules.fights import is_foe
from rollbook.projections.freeform.phrases import format_key, format_label, summarize_action

CRITICAL_QUESTION = Question("critical", "Every hit is critical", folded=True)

_EDGE_QUESTION = Question(
    "adv", "Edge", (Option("", "None"), Option("adv", "Advantage"), Option("dis", "Disadvantage"))
)

type _Values = dict[str, str | bool]


def iter_sheet_actions(game: FreeformState, user: User, sheet: Sheet) -> Iterator[AvailableAction]:
    """Yield the buttons of `sheet`, except the prompts that `iter_npc_prompts` gives the GM."""
    is_in_gm_panel = _is_prompted_for_gm(sheet)
    for available in _iter_responses(game, sheet):
        if not (available.prompt and is_in_gm_panel):
            yield available
    if is_dying(game, sheet) and user.seat.is_gm:
        yield AvailableAction(health.stabilize_character, "Stabilize", {"name": sheet.name})
    if sheet.status != "ok":
        return
    yield from _iter_uses(game, sheet)
    resources = [
        Option(key, f"{format_label(key)} {meter.value}/{meter.maximum}")
        for key, meter in sheet.meters.items()
        if meter.value and game.definition.is_resource(key)
    ]
    questions = (Question("key", "What", resources), Question("amount", "How many", value="1"))
    yield AvailableAction(
        actions.spend_resource, "Spend a resource", {"name": sheet.name}, questions
    )


def iter_npc_prompts(game: FreeformState) -> Iterator[AvailableAction]:
    """Yield the prompts of the GM's characters, so that they appear whoever is selected."""
    for sheet in filter(_is_prompted_for_gm, game.characters.values()):
        yield from (available for available in _iter_responses(game, sheet) if available.prompt)


def _is_prompted_for_gm(sheet: Sheet) -> bool:
    """Physical dice need the fields that only a character's own panel adds."""
    return sheet.npc and not sheet.table_dice


def _iter_responses(game: FreeformState, sheet: Sheet) -> Iterator[AvailableAction]:
    yield from _iter_reactions(game, sheet)
    turns = game.turns
    is_save_due = not turns.round or turns.current == sheet.id not in turns.death_savers
    if is_dying(game, sheet) and is_save_due:
        values: _Values = {"notation": DEATH_SAVE, "by": sheet.name}
        yield AvailableAction(
            rolls.roll_dice, "Death save", values, prompt=f"{sheet.name} is dying"
        )
    if sheet.concentration_dcs and (dc := find_pending_dc(game, sheet.id)):
        values = {"notation": "concentration", "by": sheet.name}
        prompt = f"{sheet.name} must reach {dc} to keep concentrating"
        yield AvailableAction(rolls.roll_dice, "Concentration", values, prompt=prompt)
    for key in list_rechargeable_keys(game, sheet) if sheet.status == "ok" else ():
        prompt = f"{sheet.name}'s {format_key(key)} may recharge" if turns.round else ""
        values = {"name": sheet.name, "key": key}
        yield AvailableAction(
            actions.roll_recharge, f"Recharge {format_key(key)}", values, prompt=prompt
        )


def _iter_reactions(game: FreeformState, sheet: Sheet) -> Iterator[AvailableAction]:
    """Yield the reactions to a hit. They are prompted only in its turn, and only once a round."""
    attack = game.latest_attacks.get(sheet.id)
    if not (attack and find_unanswered_hit(attack)):
        return
    try:
        get_latest_attack(game, sheet)
    except Refused:
        return
    has_reacted = sheet.id in game.reacted_ids
    is_prompted = attack.command > game.turns.since and not has_reacted
    prompt = _format_reaction_prompt(game, sheet, attack) if is_prompted else ""
    for key, action in sheet.actions.items():
        if not (action.reaction and (action.changes_attack or action.damage or action.temp)):
            continue
        for level in list_payable_levels(game, sheet, action.cost)[:1]:
            with suppress(Refused):
                prepare_reaction(game, React(sheet.id, attack.command, key, slot=level))
                yield AvailableAction(
                    actions.react_to_attack,
                    format_label(key),
                    {"name": sheet.name, "action": key} | ({"slot": str(level)} if level else {}),
                    prompt=prompt,
                    answers=attack.command,
                    hint="Already reacted this round" if has_reacted else summarize_action(action),
                )
    questions = (
        Question("modify", "Change", hint="Like ac=+2, or damage=-1d10", alternative=True),
        Question("halve", "Halve the damage", alternative=True),
    )
    yield AvailableAction(
        actions.react_to_attack, "React", {"name": sheet.name}, questions, answers=attack.command
    )


def _format_reaction_prompt(game: FreeformState, sheet: Sheet, attack: LatestAttack) -> str:
    attacker = game.characters.get(attack.by)
    return f"{sheet.name} can react to {attacker.name if attacker else 'the attacker'}'s hit"


def _iter_uses(game: FreeformState, sheet: Sheet) -> Iterator[AvailableAction]:
    """Yield a button for each action that `sheet` can pay for, unless it only answers an attack."""
    candidates = [other for other in list_living_characters(game) if not other.is_downed_npc]
    for key, action in sheet.actions.items():
        levels = list_payable_levels(game, sheet, action.cost)
        if not levels or (action.reaction and action.changes_attack):
            continue
        values: _Values = {"name": sheet.name, "action": key}
        questions = list(_iter_target_questions(game, sheet, action, candidates))
        if len(levels) > 1:
            options = [Option(str(level), f"Level {level}") for level in levels]
            questions.append(Question("slot", "Slot", options))
        elif levels[0]:
            values["slot"] = str(levels[0])
        questions += _iter_roll_questions(action)
        if action.cost:
            questions.append(Question("free", "At no cost", folded=True))
        yield AvailableAction(
            actions.use_action, format_label(key), values, questions, hint=summarize_action(action)
        )


def _iter_target_questions(
    game: FreeformState, sheet: Sheet, action: SheetAction, candidates: list[Sheet]
) -> Iterator[Question]:
    """Yield the choice of targets, with foes first for an attack, and allies first otherwise."""
    if action.on == "self" and not action.needs_target:
        return
    targets = [other for other in candidates if not (other is sheet and action.needs_target)]
    targets.sort(
        key=lambda other: (
            game.is_in_fight(sheet.id) != game.is_in_fight(other.id),
            is_foe(game, sheet, other) != action.needs_target,
        )
    )
    label = "Targets" if action.needs_target else f"Targets, if not {sheet.name}"
    question = Question("targets", label, build_name_options(targets), "several")
    yield replace(question, optional=not action.needs_target)
    if action.save:
        saves = replace(question, optional=True, folded=True)
        yield replace(saves, key="save-adv", label="Save with advantage")
        yield replace(saves, key="save-dis", label="Save with disadvantage")


def _iter_roll_questions(action: SheetAction) -> Iterator[Question]:
    if action.hit or action.actions:
        yield _EDGE_QUESTION
        yield Question("times", "Attacks in all", hint="As on the sheet", folded=True)
        yield CRITICAL_QUESTION
    if action.damage or action.heal:
        yield Question("add", "Add to the amount", hint="Like 3d6", folded=True)
