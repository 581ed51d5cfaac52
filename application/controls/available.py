"""The buttons that a seat currently has: in its panel, on a character's sheet, and on an event."""

from collections.abc import Iterable, Iterator

from msgspec import Struct
from msgspec.structs import replace

from rollbook.application.actions import characters, items, story, table
from rollbook.application.actions.declarations import list_button_actions
from rollbook.application.commands.forms import (
    INTENT_QUESTION,
    SECRET_QUESTION,
    AvailableAction,
    Control,
    Option,
    Question,
    add_common_questions,
    build_control,
    build_declared_action,
    build_name_options,
    find_actor_key,
    list_living_characters,
)
from rollbook.application.commands.users import User, is_player_of
from rollbook.application.controls import event_buttons, sheet_buttons, table_buttons
from rollbook.application.game_definition import AnyGameDefinition
from rollbook.application.games import get_game_definition
from rollbook.domain.core.hidden_characters import include_hidden
from rollbook.domain.core.state import AnyGameState, AnyState, Character
from rollbook.domain.step import Step
from rollbook.ledger.record import Record

_ASIDE_QUESTION = Question("aside", "As", (Option("", "In character"), Option("aside", "An aside")))
_COMMON_DICE_OPTIONS = [Option(dice, dice) for dice in ("1d6", "2d6", "1d10", "1d20", "1d100")]
_MAX_CLAIM_BUTTONS = 12


class OwnCharacter(Struct, frozen=True):
    id: int
    name: str
    awaited: bool
    hidden: bool


class Buttons(Struct, frozen=True):
    """A seat's panel. `controls` are for the selected `character`, and `running` are the GM's."""

    n: int
    characters: list[OwnCharacter]
    character: int | None
    controls: list[Control]
    running: list[Control]


def build_buttons(
    record: Record, user: User, selected_id: int, *, fighters_first: bool = False
) -> Buttons:
    """Build the panel of `user` for the character `selected_id`.

    If `user` does not control that character, select the user's character that is likeliest to act.
    """
    definition, state = get_game_definition(record), record.state
    game, is_gm = state.game, user.seat.is_gm
    awaited_ids = definition.view.build_turn_status(game).awaited_ids
    all_sheets = (
        table_buttons.with_addressable_hidden(game) if is_gm else game
    ).characters.values()
    own_sheets = [
        sheet for sheet in all_sheets if is_player_of(user.seat, sheet) and not sheet.dead
    ]

    def get_priority(sheet: Character) -> tuple[bool, ...]:
        is_awaited, is_up = sheet.id in awaited_ids, not definition.system.is_down(sheet)
        needs_gm = fighters_first and is_awaited and _is_run_by_gm(user, sheet)
        is_visible = sheet.id not in game.hidden
        in_fight = fighters_first and game.is_in_fight(sheet.id)
        return sheet.id == selected_id, needs_gm, sheet.npc, is_awaited, is_up, in_fight, is_visible

    sheet = max(own_sheets, key=get_priority, default=None)
    actions = list(_iter_newcomer_actions(definition, game, user)) if user.is_newcomer(game) else []
    if sheet:
        visible_game = include_hidden(game) if sheet.id in game.hidden else game
        actions += (
            _disable_if_hidden(available, game, sheet)
            for available in _iter_character_actions(definition, visible_game, user, sheet)
        )
    actions += _iter_general_actions(state, user, sheet)
    if not (state.record.session or is_gm):  # A GM's roll starts a session.
        actions = [
            replace(available, unavailable=table_buttons.NO_SESSION_MESSAGE)
            if "words" in available.action.params_by_key
            else available
            for available in actions
        ]
    gm_actions = table_buttons.iter_gm_actions(record, user) if is_gm else ()
    return Buttons(
        state.n,
        [
            OwnCharacter(
                own_sheet.id,
                own_sheet.name,
                own_sheet.id in awaited_ids,
                own_sheet.id in game.hidden,
            )
            for own_sheet in own_sheets
        ],
        sheet.id if sheet else None,
        _build_controls(actions, user, game),
        _build_controls(gm_actions, user, game),
    )


def list_event_controls(record: Record, user: User, step: Step) -> list[Control]:
    """Return the controls that `user` has on the event of `step`."""
    return _build_controls(
        event_buttons.iter_event_actions(record, user, step), user, record.state.game
    )


def list_sheet_controls(record: Record, user: User, sheet: Character) -> list[Control]:
    """Return the controls that `user` has on `sheet`."""
    return _build_controls(
        sheet_buttons.iter_sheet_actions(record, user, sheet), user, record.state.game
    )


def _build_controls(
    actions: Iterable[AvailableAction], user: User, game: AnyGameState
) -> list[Control]:
    controls = (
        build_control(add_common_questions(available), user.seat, game) for available in actions
    )
    return [control for control in controls if control]


def _is_run_by_gm(user: User, sheet: Character) -> bool:
    """Return whether `sheet` has physical dice, or no player who can act for it in the room."""
    player_seats = (seat for seat in user.linked_seats if not seat.is_gm)
    return sheet.table_dice or not any(is_player_of(seat, sheet) for seat in player_seats)


def _disable_if_hidden(
    available: AvailableAction, game: AnyGameState, sheet: Character
) -> AvailableAction:
    if sheet.id in game.hidden and available.action.if_hidden == "refuse":
        return replace(available, unavailable="Once they are revealed")
    return available


def _iter_newcomer_actions(
    definition: AnyGameDefinition, game: AnyGameState, user: User
) -> Iterator[AvailableAction]:
    prompt = "You have no character. Who will you play?"
    claimable_sheets = list(filter(user.can_claim, game.characters.values()))
    for sheet in claimable_sheets[:_MAX_CLAIM_BUTTONS]:
        values, hint = {"name": sheet.name}, definition.view.summarize_character(game, sheet)
        yield AvailableAction(
            characters.claim_character, f"Play {sheet.name}", values, prompt=prompt, hint=hint
        )
    sheet_questions = (
        definition.list_sheet_questions(game, None) if definition.players_write_sheets else ()
    )
    questions = (Question("name", "Your character's name"), *sheet_questions)
    default_creation = AvailableAction(
        characters.add_character, "Make a character", questions=questions
    )
    yield replace(
        definition.find_character_creation_action(game, user) or default_creation, prompt=prompt
    )


def _iter_character_actions(
    definition: AnyGameDefinition, game: AnyGameState, user: User, sheet: Character
) -> Iterator[AvailableAction]:
    for available in definition.list_character_actions(game, user, sheet):
        yield add_common_questions(available, physical=sheet.table_dice)
    if not definition.system.is_down(sheet):
        actions = filter(find_actor_key, list_button_actions(definition.declarations))
        yield from (build_declared_action(action, sheet) for action in actions)
    item_question, count_question = sheet_buttons.build_item_questions(sheet)
    others = sorted(
        (other for other in list_living_characters(game) if other is not sheet),
        key=lambda other: other.npc != sheet.npc,
    )
    recipient_question = Question(
        "name", "To", build_name_options(others), undecided=len(others) > 1
    )
    yield AvailableAction(
        items.give_item,
        "Hand over",
        {"from": sheet.name},
        (recipient_question, item_question, count_question),
    )
    yield AvailableAction(
        items.take_item,
        "Spend",
        {"name": sheet.name},
        (item_question, count_question, INTENT_QUESTION),
    )
    yield AvailableAction(
        story.add_post, "Post", {"by": sheet.name}, [Question("text"), _ASIDE_QUESTION]
    )


def _iter_general_actions(
    state: AnyState, user: User, sheet: Character | None
) -> Iterator[AvailableAction]:
    dice_question = Question("notation", "Dice", _COMMON_DICE_OPTIONS, "text", "1d20")
    if user.seat.is_gm:
        rollers = (
            Option("", "Me, the GM"),
            *build_name_options(
                list_living_characters(table_buttons.with_addressable_hidden(state.game))
            ),
        )
        roller_question = Question("by", "Who rolls", rollers)
        yield AvailableAction(
            table.roll_dice,
            "Roll dice",
            {},
            (dice_question, INTENT_QUESTION, roller_question, SECRET_QUESTION),
        )
        return
    roll_action = AvailableAction(
        table.roll_dice,
        "Roll dice",
        {"by": sheet.name} if sheet else {},
        (dice_question, INTENT_QUESTION),
    )
    physical_dice_message = "You use physical dice: tell the GM what they show"
    yield (
        replace(roll_action, unavailable=physical_dice_message)
        if sheet and sheet.table_dice
        else roll_action
    )
    if sheet is None:
        yield AvailableAction(story.add_post, "Post", {"aside": True}, [Question("text")])
    yield from table_buttons.iter_mix_actions(state)
