"""`decide`, which turns a command into events during play, verification and what-if analysis."""

from rollbook.domain.core import limits
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import GameEvent, GmStateEvent, RollingCommand
from rollbook.domain.core.hidden_characters import apply_hidden_event, include_hidden
from rollbook.domain.core.message import CommandLine, Flag, Hint
from rollbook.domain.core.revisions import LEGACY_NOTATION
from rollbook.domain.decision import AnyDecision
from rollbook.domain.dice.revision import IS_LEGACY_NOTATION
from rollbook.domain.rules import (
    calls,
    campaign,
    characters,
    conditions,
    corrections,
    fights,
    game_time,
    import_revisions,
    imports,
    items,
    recap_edits,
    redaction,
    reveals,
    rolls,
    scripts,
    sessions,
    story,
    threads,
)
from rollbook.domain.system import Rule, Rules

_RULE_MODULES = (
    *(campaign, sessions, calls, imports, import_revisions, corrections, story, redaction, scripts),
    *(characters, reveals, conditions, items, fights, rolls, game_time, threads, recap_edits),
)

COMMON_RULES: Rules = {
    command_type: rule for module in _RULE_MODULES for command_type, rule in module.RULES.items()
}
COMMON_EVENTS = tuple(event_type for module in _RULE_MODULES for event_type in module.EVENTS)


def decide(decision: AnyDecision) -> None:
    """Fill `decision` with the events of its command, or raise `Refused`."""
    command = decision.command_event.command
    if decision.typed_dice.words and isinstance(command, RollingCommand):
        _check_own_words(decision, command)
    if command.intent:
        limits.validate_text(command.intent, "What it is for")
    decision.record = decision.command_event.apply(decision.record)
    rule = COMMON_RULES.get(type(command)) or decision.system.rules[type(command)]
    with IS_LEGACY_NOTATION.set(decision.uses_old_rule(LEGACY_NOTATION)):
        if command.hidden:
            _decide_hidden_command(decision, rule)
        else:
            rule(decision, command)
    decision.typed_dice.check_all_used()
    if decision.command_event.call or decision.command_event.value:
        calls.check_witnessed(decision)


def _decide_hidden_command(decision: AnyDecision, rule: Rule) -> None:
    """Run `rule` with the hidden characters included.

    Raise `Refused` if `rule` changes public state.
    """
    game = decision.game
    decision.game = include_hidden(game)
    rule(decision, decision.command_event.command)
    for event in decision.events:
        if isinstance(event, GameEvent):
            character_ids = event.character_ids_involved
            if not (character_ids or isinstance(event, GmStateEvent)) or any(
                character_id in game.characters for character_id in character_ids
            ):
                raise Refused(
                    "A hidden character cannot affect what the players see.",
                    Hint(
                        t"Use {CommandLine('character reveal')} first.", form="Reveal them first."
                    ),
                    code="hidden",
                )
            game = apply_hidden_event(event, game)
    decision.game = game


def _check_own_words(decision: AnyDecision, command: RollingCommand) -> None:
    limits.validate_text(command.words, "The words")
    if decision.record.session is None:
        raise Refused(
            "Own words need an open session, because the session's seed must be committed before "
            "they are known.",
            Hint(
                t"The GM opens one with {CommandLine('session start')}.",
                form="The GM must start one first.",
            ),
            code="no-session",
        )
    if command.has_faces or command.ask:
        raise Refused(
            "Own words apply only to ledger dice, not to typed faces.",
            Hint(
                t"Give {Flag('--words')} or {Flag('--dice')}, not both.",
                form="Give words or typed dice, not both.",
            ),
        )
    if decision.session_rolls.count_rolls_with_words(command.words) is not None:
        raise Refused(
            "These words have already been used in this session, and work only once. Give new ones."
        )
    game = include_hidden(decision.game) if command.hidden else decision.game
    if command.actor_id is not None and (actor := game.get_character(command.actor_id)).npc:
        raise Refused(
            f"{actor.name} is the GM's character, and the GM could choose dice by choosing words.",
            Hint(t"Drop {Flag('--words')}.", form="Roll without words."),
        )
