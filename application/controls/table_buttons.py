"""The buttons of the GM's panel: the session, fights, the story, the characters and the rules."""

from collections.abc import Iterator

from msgspec.structs import replace

from rollbook.application.actions import (
    campaign,
    characters,
    conditions,
    corrections,
    fights,
    items,
    sessions,
    story,
    table,
    threads,
)
from rollbook.application.actions.declarations import list_button_actions
from rollbook.application.commands.forms import (
    INTENT_QUESTION,
    AvailableAction,
    Option,
    Question,
    build_declared_action,
    build_key_options,
    build_name_options,
    build_trait_question,
    find_actor_key,
    format_label,
    list_living_characters,
    require_any_answer,
)
from rollbook.application.commands.users import User
from rollbook.application.controls import dispute_buttons, import_buttons
from rollbook.application.game_definition import AnyGameDefinition
from rollbook.application.games import get_game_definition
from rollbook.application.threads import list_open_threads
from rollbook.domain.core.clock import format_duration
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.hidden_characters import include_hidden
from rollbook.domain.core.message import FORM
from rollbook.domain.core.names import make_character_key
from rollbook.domain.core.state import AnyGameState, AnyState
from rollbook.domain.rules.fights import list_standing_sides
from rollbook.domain.system import AnyGameSystem
from rollbook.ledger.lookups.command_inputs import has_undoable_command
from rollbook.ledger.record import Record
from rollbook.projections.text.english import format_count

NO_SESSION_MESSAGE = "Once a session is open"
_DICE_KIND_OPTIONS = (
    Option("ledger", "Rolled here"),
    Option("table", "Physical: the GM types them"),
)
_SECRET_QUESTION = Question(
    "secret", "Seen by", (Option("", "Everyone"), Option("secret", "Only me, for good"))
)

_DURATION_LABELS = {
    "10m": "10 minutes",
    "1h": "An hour",
    "8h": "8 hours",
    "1d": "A day",
    "7d": "A week",
}
_DURATION_OPTIONS = [Option(*item) for item in _DURATION_LABELS.items()]


def iter_gm_actions(record: Record, user: User) -> Iterator[AvailableAction]:
    definition, state = get_game_definition(record), record.state
    game = state.game
    if not state.record.session:
        start = AvailableAction(
            sessions.start_session, "Start the session", prompt="Dice need an open session"
        )
        yield start
        yield replace(start, label="Start with a title", questions=[Question("title")])
    yield from dispute_buttons.iter_pending_actions(record, state.record)
    yield from definition.list_redo_actions(record)
    yield from definition.list_gm_actions(game)
    if game.fight:
        yield from _iter_fight_actions(definition.system, game)
    else:
        yield from _iter_fight_start_actions(definition.system, state)
    actions = (
        action
        for action in list_button_actions(definition.declarations)
        if not find_actor_key(action)
    )
    yield from map(build_declared_action, actions)
    yield AvailableAction(
        corrections.undo,
        "Undo",
        questions=[Question("reason")],
        answers=state.n,
        unavailable="" if has_undoable_command(record) else "Nothing to undo",
    )
    for section, section_actions in (
        ("Story", _iter_story_actions(definition.system, game)),
        ("Story", _iter_thread_actions(record)),
        ("Characters", _iter_character_actions(definition, game, user)),
        ("Campaign", _iter_campaign_actions(definition.system, state)),
        ("Imports", import_buttons.iter_import_actions(record)),
    ):
        yield from (replace(available, section=section) for available in section_actions)


def iter_mix_actions(state: AnyState) -> Iterator[AvailableAction]:
    """Yield the action that mixes words into the dice, until the session's first roll."""
    session, call = state.record.session, state.record.call
    if session and not (session.rolls or state.game.fight or (call and call.n > session.n)):
        words = Question("words", "Any words", hint="They go into the dice that no phone witnesses")
        yield AvailableAction(
            sessions.mix_words, "Stir the dice", questions=[words], section="Campaign"
        )


def build_player_options(user: User) -> list[Option]:
    names = sorted(seat.name for seat in user.linked_seats if seat.role == "player")
    return [Option(name, name) for name in names]


def _iter_fight_start_actions(system: AnyGameSystem, state: AnyState) -> Iterator[AvailableAction]:
    game = state.game
    if len(fighter_options := _build_joiner_options(game)) > 1:
        standing_sheets = [
            sheet for sheet in list_living_characters(game) if not system.is_down(sheet)
        ]
        heroes = [sheet.name for sheet in standing_sheets if not sheet.npc]
        foes = [sheet.name for sheet in standing_sheets if sheet.npc]
        opponent_options = sorted(fighter_options, key=lambda option: option.value in heroes)
        questions = (
            Question("title", value="Skirmish"),
            Question("names", "Who fights", fighter_options, "several", chosen=heroes),
            Question(
                "against", "Against", opponent_options, "several", optional=False, chosen=foes
            ),
        )
        unavailable = "" if state.record.session else NO_SESSION_MESSAGE
        yield AvailableAction(
            fights.start_fight, "Start a fight", questions=questions, unavailable=unavailable
        )


def _iter_fight_actions(system: AnyGameSystem, game: AnyGameState) -> Iterator[AvailableAction]:
    combatant_options = build_name_options(
        sheet for sheet in game.characters.values() if game.is_in_fight(sheet.id)
    )
    joiner_question = Question("names", "Who", _build_joiner_options(game), "several")
    side_question = Question(
        "with", "On the side of", (Option("", "Their own kind"), *combatant_options)
    )
    yield AvailableAction(fights.join_fight, "Bring in", questions=(joiner_question, side_question))
    exit_options = (
        Option("", "Leaves"),
        Option("surrender", "Surrenders"),
        Option("flee", "Flees"),
    )
    questions = (
        Question("names", "Who", combatant_options, "several"),
        Question("flee", "How", exit_options),
    )
    yield AvailableAction(fights.leave_fight, "Take out", questions=questions)
    prompt = (
        "At most one side is still standing" if len(list_standing_sides(system, game)) < 2 else ""
    )
    yield AvailableAction(fights.end_fight, "End the fight", prompt=prompt)


def with_addressable_hidden[G: AnyGameState](game: G) -> G:
    """Return the GM's view of `game`, omitting hidden characters who share a public one's name.

    A button identifies a character by name, which would select the public one.
    """
    if not game.hidden:
        return game
    names_in_play = {make_character_key(sheet.name) for sheet in game.characters.values()}
    hidden = {
        character_id: sheet
        for character_id, sheet in game.hidden.items()
        if make_character_key(sheet.name) not in names_in_play
    }
    return include_hidden(replace(game, hidden=hidden))


def _build_joiner_options(game: AnyGameState) -> list[Option]:
    return [
        Option(sheet.name, f"{sheet.name} (hidden)" if sheet.id in game.hidden else sheet.name)
        for sheet in list_living_characters(with_addressable_hidden(game))
        if not game.is_in_fight(sheet.id)
    ]


def _iter_story_actions(system: AnyGameSystem, game: AnyGameState) -> Iterator[AvailableAction]:
    yield AvailableAction(story.add_post, "Narrate", questions=[Question("text")])
    yield AvailableAction(story.start_scene, "New scene", questions=[Question("title")])
    yield AvailableAction(story.add_note, "Note", {}, (Question("text"), _SECRET_QUESTION))
    duration_question = Question(
        "duration", "How long", _DURATION_OPTIONS, "text", hint="Like 25m, 3d or 1h30m"
    )
    yield AvailableAction(table.pass_time, "Pass time", questions=[duration_question])
    yield _build_rest_action(system, game)
    item_question = Question(
        "item", "What", hint="Anything that is counted: crowns, a key, experience"
    )
    count_question = Question("count", "How many", value="1")
    yield AvailableAction(
        items.give_item,
        "Give",
        questions=(Question("name", "To"), item_question, count_question, INTENT_QUESTION),
    )
    questions = (
        Question("name", "Who"),
        Question("text", "They are now", hint="Like poisoned, or afraid"),
        Question("rounds", "For so many rounds", folded=not game.fight),
        Question("lasts", "For this long", _DURATION_OPTIONS, "text", folded=bool(game.fight)),
    )
    yield AvailableAction(conditions.add_condition, "Add a condition", questions=questions)


def _build_rest_action(system: AnyGameSystem, game: AnyGameState) -> AvailableAction:
    """Build the action that rests the heroes, and any NPC whom the GM adds."""
    sheets = sorted(list_living_characters(game), key=lambda sheet: sheet.npc)
    hero_names = [sheet.name for sheet in sheets if not sheet.npc]
    resters = Question(
        "names", "Who rests", build_name_options(sheets), "several", chosen=hero_names
    )
    kind_options = [
        Option(kind, f"{format_label(kind)} ({format_duration(minutes)})")
        for kind, minutes in system.get_rest_minutes(game).items()
    ]
    questions = (resters, Question("kind", "How long", kind_options))
    rest = AvailableAction(table.take_rest, "Rest", questions=questions)
    try:
        system.check_rest(game, ())
    except Refused as refusal:
        return replace(rest, unavailable=FORM.render(refusal.cause))
    return rest


def _iter_thread_actions(record: Record) -> Iterator[AvailableAction]:
    title = Question("title", "Quest or question", hint="Recaps list it until it is closed")
    yield AvailableAction(threads.open_thread, "Open a thread", {}, (title, _SECRET_QUESTION))
    options = [Option(thread.title, thread.title) for thread in list_open_threads(record, gm=True)]
    questions = (Question("title", "Thread", options, "choice"), Question("outcome"))
    yield AvailableAction(threads.close_thread, "Close a thread", {}, questions)


def _iter_character_actions(
    definition: AnyGameDefinition, game: AnyGameState, user: User
) -> Iterator[AvailableAction]:
    name, sheet_questions = Question("name"), tuple(definition.list_sheet_questions(game, None))
    count = Question("count", "How many", hint="One, or a numbered group")
    visibility_options = (
        Option("", "On the board"),
        Option("hidden", "Hidden until I reveal them"),
    )
    npc_questions = (
        name,
        count,
        Question("hidden", "For the players", visibility_options),
        *sheet_questions,
    )
    yield AvailableAction(
        characters.add_character, "Add a foe or NPC", {"npc": True}, npc_questions
    )
    hint = "With none, any player can claim them"
    player = Question("player", "Player", build_player_options(user), "text", hint=hint)
    dice = build_trait_question("dice", "Dice", "ledger", _DICE_KIND_OPTIONS)
    yield AvailableAction(
        characters.add_character, "Add a hero", questions=(name, player, *sheet_questions, dice)
    )
    hidden = Question("names", "Who", build_name_options(game.hidden.values()), "several")
    if game.fight:
        living_sheets = list_living_characters(with_addressable_hidden(game))
        ambushers = (sheet for sheet in living_sheets if sheet.id in game.hidden)
        questions = [replace(hidden, options=build_name_options(ambushers))]
        yield AvailableAction(fights.join_fight, "Reveal into the fight", questions=questions)
    label = "Reveal outside the fight" if game.fight else "Reveal"
    yield AvailableAction(characters.reveal_characters, label, questions=[hidden])


def _iter_campaign_actions(system: AnyGameSystem, state: AnyState) -> Iterator[AvailableAction]:
    game, rule_questions = state.game, []
    for rule in system.house_rules:
        current_value = rule.get_value(game) if rule.numeric else game.rules.get(rule.key, "")
        # While the rule is unset, the "As usual" option stands for its first value.
        values = rule.values if current_value else rule.values[1:]
        choices = None if rule.numeric else build_key_options(values)
        default_label = f"As usual: {rule.values[0].replace('-', ' ')}"
        rule_questions.append(
            replace(
                build_trait_question(rule.key, rule.meaning, current_value, choices, default_label),
                key="settings",
            )
        )
    if rule_questions:
        yield AvailableAction(
            campaign.set_rules, "House rules", questions=require_any_answer(rule_questions)
        )
    yield from iter_mix_actions(state)
    if state.record.session:
        dispute_count = len(state.record.disputes)
        still_open = ["a fight"] if game.fight else []
        still_open += [format_count(dispute_count, "dispute")] if dispute_count else []
        hint = f"Still open: {' and '.join(still_open)}" if still_open else ""
        yield AvailableAction(sessions.end_session, "End the session", hint=hint)
