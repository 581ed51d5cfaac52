"""B-Grade's buttons in a fight: declare, roll, pick, resolve and choose."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import get_args

from msgspec.structs import replace

from rollbook.application.bgrade import rounds, upkeep
from rollbook.application.bgrade.controls.shared_fields import (
    BONUS_QUESTION,
    build_opponent_questions,
    build_pool_questions,
    iter_available_attempts,
)
from rollbook.application.bgrade.controls.sheet_forms import COVER_QUESTION
from rollbook.application.bgrade.declare import declare_action
from rollbook.application.commands.forms import (
    INTENT_QUESTION,
    AvailableAction,
    Option,
    Question,
    build_key_options,
    build_name_options,
    format_label,
)
from rollbook.application.commands.users import User
from rollbook.domain.bgrade.hit_options import (
    BENEFITS,
    list_available_benefits,
    list_unplayed_moves,
)
from rollbook.domain.bgrade.model.actions import AttackAction, Distance, FireMode, GuardAction
from rollbook.domain.bgrade.model.content import UNARMED
from rollbook.domain.bgrade.model.sets import find_sets
from rollbook.domain.bgrade.model.sheet import Sheet
from rollbook.domain.bgrade.model.state import BenefitChoice, BGradeState
from rollbook.domain.bgrade.rounds.rolling import build_declared_pool
from rollbook.domain.bgrade.rounds.validation import is_free_draw
from rollbook.domain.core.names import format_list
from rollbook.ledger.record import Record
from rollbook.projections.bgrade.phrases import describe_action
from rollbook.projections.bgrade.waiting import describe_benefit_effect

_FACES_HINT = "Like 3555680, where 0 is 10"
_ALSO_QUESTION = Question(
    "also", "This action", (Option("", "Instead"), Option("also", "As well, for 1 die"))
)
_PREFER_QUESTION = Question(
    "prefer",
    "Benefit, if not asked",
    (Option("", "The usual"), *build_key_options(BENEFITS)),
    folded=True,
)


def iter_combatant_actions(
    game: BGradeState, user: User, sheet: Sheet
) -> Iterator[AvailableAction]:
    current_round = game.round
    if current_round.choice and current_round.choice.character_id == sheet.id:
        yield from _iter_benefit_actions(game, current_round.choice)
    elif current_round.can_pick_sets and not sheet.is_down:
        yield from _iter_pick_actions(game, sheet)
    elif not (current_round.rolled_at or sheet.is_down):
        if pool := build_declared_pool(game, sheet.id) if sheet.id in current_round.plans else None:
            faces = Question("faces", f"The {pool.rolled_dice_count} faces", hint=_FACES_HINT)
            yield AvailableAction(
                rounds.enter_dice, "Type their dice", {"name": sheet.name}, [faces]
            )
        yield from _iter_declare_actions(game, user, sheet)


def iter_gm_actions(game: BGradeState) -> Iterator[AvailableAction]:
    current_round, paused_at, auto_value = game.round, game.paused_at, {"auto": True}
    if current_round.choice:
        prompt = f"{game.get_character(current_round.choice.character_id).name} is choosing"
        yield AvailableAction(
            rounds.resolve_round,
            "Finish with defaults",
            auto_value,
            prompt=prompt,
            answers=paused_at,
        )
    elif current_round.rolled_at:
        prompt = f"Round {current_round.number} is rolled"
        if picker_names := [
            sheet.name
            for sheet in _list_standing_combatants(game)
            if not sheet.npc and any(_iter_pick_actions(game, sheet))
        ]:
            prompt += (
                f". {format_list(picker_names)} may still pick another set"
                if current_round.can_pick_sets
                else ""
            )
        yield AvailableAction(rounds.resolve_round, "Resolve", prompt=prompt, answers=paused_at)
        if _can_any_npc_hit(game):
            yield AvailableAction(
                rounds.resolve_round,
                "Resolve, choosing for my foes",
                {"ask-npcs": True},
                prompt=prompt,
                answers=paused_at,
            )
        yield AvailableAction(
            rounds.resolve_round,
            "Resolve with defaults",
            auto_value,
            prompt=prompt,
            answers=paused_at,
            hint="Does not stop for anyone's choice",
        )
    else:
        prompt = _describe_undeclared(game) if current_round.plans else ""
        pool_questions = list(_iter_physical_pool_questions(game, {}))
        yield AvailableAction(
            rounds.roll_round, "Roll the round", {}, pool_questions, prompt, paused_at
        )
        yield from _iter_group_attack_actions(game)
        if repeater_names := [
            sheet.name
            for sheet in _list_standing_combatants(game)
            if sheet.npc and _can_repeat(game, sheet)
        ]:
            values: dict[str, str | bool] = {"again": True, "retarget": True}
            values["name"] = ",".join(repeater_names)
            yield AvailableAction(declare_action, "Repeat my foes' attacks", values)
    name_question = Question("name", "Who", build_name_options(_list_standing_combatants(game)))
    yield AvailableAction(upkeep.set_cover, "Set cover", questions=(name_question, COVER_QUESTION))


def iter_keep_dice_actions(record: Record, game: BGradeState) -> Iterator[AvailableAction]:
    """Yield the action that rolls the round with the dice that an undo has struck, if any."""
    if not game.fight or game.round.rolled_at:
        return
    if pools := rounds.find_struck_pools(record, game, after=game.paused_at):
        kept_counts = {character_id: len(roll.faces) for character_id, roll in pools}
        yield AvailableAction(
            rounds.roll_round,
            "Keep the undone dice",
            {"keep-dice": True},
            list(_iter_physical_pool_questions(game, kept_counts)),
            _describe_undeclared(game),
            game.paused_at,
            "Only new or resized pools are rolled",
        )


def _can_any_npc_hit(game: BGradeState) -> bool:
    return any(
        move.set
        and game.get_character(move.character_id).npc
        and isinstance(game.get_action(move), AttackAction)
        for move in game.round.moves
    )


def _list_standing_combatants(game: BGradeState) -> list[Sheet]:
    return [sheet for sheet in game.characters.values() if game.is_fighting(sheet.id)]


def _can_repeat(game: BGradeState, sheet: Sheet) -> bool:
    last_plan = game.round.previous_plans.get(sheet.id)
    has_attacked = last_plan is not None and any(
        isinstance(action, AttackAction) for action in last_plan.actions
    )
    return has_attacked and sheet.id not in game.round.plans


def _iter_physical_pool_questions(
    game: BGradeState, kept_counts: Mapping[int, int]
) -> Iterator[Question]:
    """Yield a question for each physical pool that must be typed before the round can be rolled.

    `kept_counts` has the size of each struck pool that is reused, by character id.
    """
    for character_id, plan in game.round.plans.items():
        sheet = game.get_character(character_id)
        if (
            sheet.table_dice
            and not plan.faces
            and (pool := build_declared_pool(game, character_id))
            and pool.rolled_dice_count != kept_counts.get(character_id, 0)
        ):
            label, before = f"{sheet.name}'s {pool.rolled_dice_count} faces", f"{sheet.name}="
            yield Question("dice", label, optional=False, before=before, hint=_FACES_HINT)


def _describe_undeclared(game: BGradeState) -> str:
    undeclared_names = format_list(
        [game.get_character(character_id).name for character_id in game.list_undeclared()],
        max_items=5,
    )
    return f"Yet to declare: {undeclared_names}" if undeclared_names else "All have declared"


def _iter_declare_actions(game: BGradeState, user: User, sheet: Sheet) -> Iterator[AvailableAction]:
    plan = game.round.plans.get(sheet.id)
    prompt = "" if plan else f"Round {game.round.number}: what does {sheet.name} do?"
    also = (_ALSO_QUESTION,) if plan and not _is_guarding(game, sheet) else ()

    def build_action(verb: str, *questions: Question) -> AvailableAction:
        """Build a `declare` action. Questions for a spell, a target and so on go to `details`."""
        form_questions = [
            question
            if question.key in declare_action.params_by_key
            else _convert_to_details_question(question)
            for question in questions
        ]
        return AvailableAction(
            declare_action,
            format_label(verb),
            {"name": sheet.name, "verb": verb},
            form_questions,
            prompt,
        )

    foes = [game.get_character(foe_id) for foe_id in game.list_foes(sheet.id)]
    combatants = [
        *foes,
        *(
            other
            for other in game.characters.values()
            if game.is_in_fight(other.id) and other not in foes
        ),
    ]
    attack = build_action(
        "attack", *_iter_attack_questions(game, sheet, foes), BONUS_QUESTION, *also, INTENT_QUESTION
    )
    yield replace(attack, values={**attack.values, "draw": True})
    for verb, questions in iter_available_attempts(game, sheet, combatants):
        yield build_action(verb, *questions, BONUS_QUESTION, *also, INTENT_QUESTION)
    rivals = [
        other
        for other in combatants
        if not (other is sheet or other.is_down or _is_guarding(game, other))
    ]
    if user.seat.is_gm:
        questions = (*build_pool_questions(sheet), *build_opponent_questions(rivals), *also)
        yield replace(build_action("check", *questions), label="Contest", prompt="")
    yield replace(build_action("do", Question("text", "What they do"), *also), label="Stunt")
    yield build_action("defend")
    yield build_action("resist")
    if sheet.has_faith:
        yield replace(build_action("denounce"), hint="Hinders miracles at them")
    if sheet.prone:
        yield build_action("stand", *also)
    stowed = build_key_options(weapon for weapon in sheet.weapons if weapon != sheet.ready)
    yield build_action("draw", Question("weapon", options=stowed), *also)


def _is_guarding(game: BGradeState, sheet: Sheet) -> bool:
    """Return whether `sheet` has declared an active defence, which allows no other action."""
    plan = game.round.plans.get(sheet.id)
    return plan is not None and any(isinstance(action, GuardAction) for action in plan.actions)


def _convert_to_details_question(question: Question) -> Question:
    return replace(question, key="details", label=question.label or format_label(question.key))


def _iter_attack_questions(
    game: BGradeState, sheet: Sheet, foes: list[Sheet]
) -> Iterator[Question]:
    """Yield the questions of an attack. Only spray fire has several targets."""
    guns = tuple(weapon for weapon in sheet.weapons if game.content.weapon[weapon].gunpool)
    yield Question("target", options=build_name_options(foes))
    if sheet.weapons:
        weapon_options = [
            Option(weapon, _format_weapon_label(game, sheet, weapon))
            for weapon in (*sheet.weapons, UNARMED)
        ]
        yield Question("with", options=weapon_options, value=sheet.ready or UNARMED)
    if guns:
        modes = (Option("", "Single"), *build_key_options(get_args(FireMode)[1:]))
        yield Question("mode", "Firing", modes, when=("With", guns))
        when_spraying = "Firing", ("spray",)
        yield Question(
            "target",
            "And also",
            build_name_options(foes),
            "several",
            optional=True,
            when=when_spraying,
        )
    if missiles := tuple(
        weapon for weapon in sheet.weapons if game.content.weapon[weapon].reach != "melee"
    ):
        ranges = (Option("", "Short"), *build_key_options(get_args(Distance)[1:]))
        yield Question("distance", "Range", ranges, when=("With", missiles))
    yield _PREFER_QUESTION


def _format_weapon_label(game: BGradeState, sheet: Sheet, weapon: str) -> str:
    if weapon in (sheet.ready, UNARMED):
        return format_label(weapon)
    cost = "" if is_free_draw(game, sheet, weapon) else ", for 1 die"
    return f"{format_label(weapon)} (draw it{cost})"


def _iter_group_attack_actions(game: BGradeState) -> Iterator[AvailableAction]:
    """Yield one attack for each numbered group, such as `Cultist 1` to `Cultist 9`.

    The members declare together, and the targets are distributed among them.
    """
    standing_sheets = _list_standing_combatants(game)
    group_names = {
        sheet.id: match[1]
        for sheet in standing_sheets
        if sheet.npc and (match := re.fullmatch(r"(.+) \d+", sheet.name))
    }
    member_id_by_group = {
        group_name: character_id for character_id, group_name in group_names.items()
    }
    for group_name, count in Counter(group_names.values()).items():
        if count > 1:
            foes = build_name_options(
                map(game.get_character, game.list_foes(member_id_by_group[group_name]))
            )
            targets = Question("details", "Targets", foes, "several")
            values = {"name": group_name, "verb": "attack"}
            yield AvailableAction(
                declare_action,
                f"Every {group_name} attacks",
                values,
                [targets, INTENT_QUESTION, _PREFER_QUESTION],
            )


def _iter_pick_actions(game: BGradeState, sheet: Sheet) -> Iterator[AvailableAction]:
    """Yield the action that picks sets, if `sheet` has a choice.

    The options include each set that can be made by turning the Hammer Time die.
    """
    moves = sorted(
        (move for move in game.round.moves if move.character_id == sheet.id),
        key=lambda move: move.slot,
    )
    if not moves:
        return
    pool_roll = game.round.rolled_sets[sheet.id]
    sets = {
        *pool_roll.sets,
        *(
            matched_set
            for face in pool_roll.faces
            for matched_set in find_sets(pool_roll.faces, face)
        ),
    }
    if len(sets) > 1 or (sets and len(moves) > 1):
        options = build_key_options([*map(str, sorted(sets, reverse=True)), "none"])
        questions = [
            Question(
                "sets",
                f"{move.slot}. {sheet.name} "
                f"{describe_action(game, game.get_action(move), brief=True)}",
                options,
                value=str(move.set or "none"),
            )
            for move in moves
        ]
        prompt = f"{sheet.name} may use another set, until the GM resolves"
        yield AvailableAction(
            rounds.pick_sets, "Pick", {"name": sheet.name}, questions, prompt, game.paused_at
        )


def _iter_benefit_actions(game: BGradeState, hit: BenefitChoice) -> Iterator[AvailableAction]:
    attacker, target = game.get_character(hit.character_id), game.get_character(hit.target)
    prompt = f"{attacker.name} hits {target.name} with {hit.set}. Choose a benefit"
    target_options = {
        "extra-attacks": build_name_options(
            map(game.get_character, game.list_foes(hit.character_id))
        ),
        "knock-die": build_key_options(
            str(move.set) for move in list_unplayed_moves(game, hit.target)
        ),
    }
    for benefit in list_available_benefits(game, hit):
        needs_target = benefit == "extra-attacks" and not game.is_fighting(hit.target)
        has_target_choice = len(target_options.get(benefit, ())) > 1
        questions = (
            [Question("target", "At", target_options[benefit])]
            if needs_target or has_target_choice
            else []
        )
        hint = describe_benefit_effect(game, hit, benefit)
        values = {"benefit": benefit}
        yield AvailableAction(
            rounds.choose_benefit,
            format_label(benefit),
            values,
            questions,
            prompt,
            game.paused_at,
            hint,
        )
