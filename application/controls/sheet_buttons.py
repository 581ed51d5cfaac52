"""The buttons on one character's sheet."""

from collections.abc import Iterator

from msgspec.structs import replace

from rollbook.application.actions import characters, conditions, corrections, items, story
from rollbook.application.commands.forms import (
    INTENT_QUESTION,
    AvailableAction,
    Option,
    Question,
    build_key_options,
    build_trait_question,
    format_label,
    require_any_answer,
)
from rollbook.application.commands.new_sheets import is_new_sheet_of
from rollbook.application.commands.parameters import CharacterType
from rollbook.application.commands.users import User, is_player_of
from rollbook.application.controls import table_buttons
from rollbook.application.game_definition import AnyGameDefinition
from rollbook.application.games import get_game_definition
from rollbook.domain.core.hidden_characters import include_hidden
from rollbook.domain.core.state import AnyGameState, Character
from rollbook.domain.rules.characters import get_all_adjustable_values
from rollbook.ledger.record import Record
from rollbook.projections.text.possessions import format_item

_BECAUSE_QUESTION = Question("because", "Because of event", hint="Its number", folded=True)


def iter_sheet_actions(record: Record, user: User, sheet: Character) -> Iterator[AvailableAction]:
    definition, game = get_game_definition(record), record.state.game
    if user.is_newcomer(game) and user.can_claim(sheet):
        yield AvailableAction(
            characters.claim_character, f"Play {sheet.name}", {"name": sheet.name}
        )
    if user.seat.is_gm and not sheet.dead:
        for available in table_buttons.iter_gm_actions(record, user):
            yield from _bind_to_character(available, game, sheet)
        yield from _iter_play_actions(sheet)
    if is_player_of(user.seat, sheet) and not sheet.dead:
        yield from definition.list_sheet_actions(include_hidden(game), user, sheet)
    if user.seat.is_gm:
        editing_actions = _iter_editing_actions(definition, game, user, sheet)
        yield from (replace(available, section="The sheet") for available in editing_actions)
    elif is_player_of(user.seat, sheet) and not sheet.dead:
        yield from _iter_player_actions(record, user.seat.name, sheet)


def _iter_player_actions(
    record: Record, player: str, sheet: Character
) -> Iterator[AvailableAction]:
    definition, name_value = get_game_definition(record), {"name": sheet.name}
    is_new = is_new_sheet_of(record, sheet, player)
    questions = require_any_answer(
        question
        for question in definition.list_sheet_questions(record.state.game, sheet)
        if definition.can_player_write_trait(question.before.removesuffix("="))
    )
    if questions and (is_new or definition.players_edit_sheets):
        yield AvailableAction(characters.set_traits, "Edit the sheet", name_value, questions)
    if is_new:
        yield _build_rename_action(sheet)
    if not characters.explain_release_refusal(record, sheet, player):
        yield AvailableAction(characters.release_character, "Give back", name_value)


def _build_rename_action(sheet: Character) -> AvailableAction:
    return AvailableAction(
        characters.rename_character, "Rename", {"name": sheet.name}, [Question("new_name")]
    )


def build_item_questions(sheet: Character) -> tuple[Question, Question]:
    item_options = [Option(item, format_item(count, item)) for item, count in sheet.items.items()]
    return Question("item", "What", item_options), Question("count", "How many", value="1")


def _bind_to_character(
    available: AvailableAction, game: AnyGameState, sheet: Character
) -> Iterator[AvailableAction]:
    """Yield `available` with its first question answered by `sheet`, if that answer is valid."""
    first_question, *other_questions = available.questions or (Question(""),)
    if first_question.key not in ("name", "names"):
        return
    if first_question.options is not None:
        is_eligible = any(option.value == sheet.name for option in first_question.options)
    else:
        is_eligible = isinstance(
            available.action.params_by_key[first_question.key].type, CharacterType
        )
        is_eligible &= sheet.id not in game.hidden or available.action.if_hidden != "refuse"
    if is_eligible:
        remaining_questions = [
            question for question in other_questions if question.key != first_question.key
        ]
        yield replace(
            available,
            values={**available.values, first_question.key: sheet.name},
            questions=remaining_questions,
            section="",
        )


def _iter_play_actions(sheet: Character) -> Iterator[AvailableAction]:
    name_value = {"name": sheet.name}
    condition_question = Question(
        "text", "Which", [Option(condition, condition) for condition in sheet.conditions]
    )
    yield AvailableAction(
        conditions.end_condition, "End a condition", name_value, [condition_question]
    )
    yield AvailableAction(
        items.take_item, "Take away", name_value, (*build_item_questions(sheet), INTENT_QUESTION)
    )
    yield AvailableAction(conditions.kill_characters, "Kill", name_value)


def _iter_editing_actions(
    definition: AnyGameDefinition, game: AnyGameState, user: User, sheet: Character
) -> Iterator[AvailableAction]:
    name_value = {"name": sheet.name}
    questions = require_any_answer(definition.list_sheet_questions(include_hidden(game), sheet))
    yield AvailableAction(characters.set_traits, "Edit the sheet", name_value, questions)
    dice_kind, verb = ("ledger", "Stop using") if sheet.table_dice else ("table", "Use")
    dice_edit = f"{verb} physical dice", f"dice={dice_kind}"
    for label, edit in (dice_edit, *definition.list_sheet_edits(game, sheet)):
        if isinstance(edit, str):
            yield AvailableAction(characters.set_traits, label, name_value | {"traits": edit})
        else:
            yield AvailableAction(characters.set_traits, label, name_value, [edit])
    edits = [
        replace(
            build_trait_question(
                key, format_label(key), current_value, _build_boolean_options(current_value)
            ),
            key="edits",
        )
        for key, current_value in get_all_adjustable_values(definition.system, sheet).items()
        if key not in definition.system.list_unused_values(game, sheet)
    ]
    yield AvailableAction(
        corrections.adjust,
        "Put a value right",
        name_value,
        (Question("reason"), *require_any_answer(edits), _BECAUSE_QUESTION),
    )
    yield AvailableAction(story.add_note, "Secret note", {"on": sheet.name}, [Question("text")])
    yield _build_rename_action(sheet)
    if not (sheet.dead or sheet.id in game.hidden):
        players = table_buttons.build_player_options(user)
        player = Question("player", "Player", players, "text", optional=False)
        yield AvailableAction(characters.claim_character, "Hand to a player", name_value, [player])
        if sheet.player:
            yield AvailableAction(characters.release_character, "Take from the player", name_value)
        elif not sheet.npc:
            yield AvailableAction(characters.set_traits, "Make an NPC", name_value | {"npc": True})
    if not game.is_in_fight(sheet.id):
        yield AvailableAction(
            characters.retire_characters, "Remove from play", {"names": sheet.name}
        )


def _build_boolean_options(current_value: str) -> tuple[Option, ...] | None:
    return build_key_options(("yes", "no")) if current_value in ("yes", "no") else None
