"""`declare`: one command for every action of a round."""

from collections.abc import Sequence
from typing import Any, cast, get_args

import click
from msgspec.structs import replace

from rollbook.application.bgrade import suggestions
from rollbook.application.bgrade.parameters import (
    OPTIONS_BY_VERB,
    against_option,
    attack_options,
    bonus_option,
    difficulty_option,
    get_game_state,
    miracle_options,
    parse_check_attempt,
    parse_opponent,
    parse_target_fields,
    select_options,
    spell_options,
)
from rollbook.application.commands.argument_error import ArgumentError
from rollbook.application.commands.declaration import action
from rollbook.application.commands.parameters import (
    ACTOR,
    CompletableType,
    for_option,
    get_character_ids,
)
from rollbook.application.commands.users import User
from rollbook.domain.bgrade.hit_options import BENEFITS
from rollbook.domain.bgrade.model.actions import (
    Action,
    ActiveDefence,
    AttackAction,
    CheckAction,
    DrawAction,
    GuardAction,
    MiracleAction,
    SpellAction,
    StandAction,
    StuntAction,
)
from rollbook.domain.bgrade.model.state import BGradeState
from rollbook.domain.bgrade.rounds.declaration import Declare, DeclareAgain
from rollbook.domain.core import names
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.message import CommandLine, Flag
from rollbook.ledger.draft import Draft

USAGE_BY_VERB = {
    "attack": "TARGET...",
    "cast": "SPELL [TARGET]...",
    "pray": "MIRACLE [TARGET]...",
    "check": "STAT[+SKILL]",
    "do": "TEXT",
    **dict.fromkeys((*get_args(ActiveDefence), "stand"), ""),
    "draw": "[WEAPON]",
}
_SYNONYMS = {"dodge": "defend", "parry": "defend", "shoot": "attack"}


def _check_single_actor(
    game: BGradeState, user: User, command: Declare | DeclareAgain
) -> Declare | DeclareAgain:
    if command.actor_id is None and not user.seat.is_gm:
        raise Refused("Each pool has its own words. Declare for one character at a time.")
    return command


def _uses_ledger_dice(game: BGradeState, command: Declare) -> bool:
    """Return whether the declaring character uses ledger dice.

    A player with physical dice still declares in the room, and tells the GM the faces.
    """
    return not game.get_character(command.character_ids[0]).table_dice


@action(
    "declare",
    player_keys=[
        *("name", "verb", "details", "also", "draw"),
        *("with", "mode", "distance", "prefer", "difficulty", "resisted", "denounced"),
    ],
    room_hook=_check_single_actor,
    uses_words=_uses_ledger_dice,
)
@click.argument("name", type=ACTOR, required=False)
@click.argument(
    "verb", type=CompletableType(lambda context: USAGE_BY_VERB), metavar="ACTION", required=False
)
@click.argument(
    "details", type=CompletableType(suggestions.suggest_declare_details), metavar="...", nargs=-1
)
@click.option("--also", is_flag=True, help="Add this action to what is declared, for 1 die.")
@click.option("--again", is_flag=True, help="Repeat last round's attacks, for all who still can.")
@click.option("--retarget", is_flag=True, help="With --again: replace a target who has fallen.")
@attack_options
@click.option("--draw", is_flag=True, help="Draw the attack's weapon first, if it is not in hand.")
@click.option(
    "--prefer",
    type=CompletableType(lambda context: BENEFITS),
    metavar="BENEFIT,...",
    help="The benefits to take when not asked.",
)
@bonus_option
@difficulty_option
@against_option
@spell_options
@miracle_options
@for_option
@click.option("--words", default="", metavar="TEXT", help="A player's own words, for their pool.")
def declare_action(
    draft: Draft,
    name: str | None,
    verb: str | None,
    details: tuple[str, ...],
    again: bool,
    retarget: bool,
    **options: Any,
) -> Declare | DeclareAgain:
    """Say what a character, or a group, does this round. A second declaration replaces the first.

    \b
    declare NAME attack TARGET...      a group shares several targets out in turn
    declare NAME cast SPELL [TARGET]...
    declare NAME pray MIRACLE [TARGET]...
    declare NAME check STAT[+SKILL]    with --against, the other declares their check too
    declare NAME do TEXT               a stunt with no roll; for one with a roll, check --for
    declare NAME defend|resist|denounce|stand|draw [WEAPON]
    declare [NAME] --again

    \b
    Example: rollbook declare Cultist1-3 attack Wolfman --prefer knockdown
    """
    game = get_game_state(draft)
    if again or retarget:
        if verb or not again:
            raise ArgumentError(
                t"Write {CommandLine('declare [NAME] --again [--retarget]')}, with no action."
            )
        select_options(Flag("--again"), options, ())
        return DeclareAgain(get_character_ids(game, name) if name else (), retarget)
    if name is None or verb is None:
        raise click.UsageError(
            f"Give a NAME and an action: {names.format_list(list(USAGE_BY_VERB), 'or')}."
        )
    character_ids = get_character_ids(game, name)
    also = options.pop("also")
    words = options.pop("words")
    verb = _parse_verb(verb)
    against = options.pop("against") if verb == "check" else None
    draw = options.pop("draw") if verb == "attack" else False
    verb_options = select_options(verb, options, OPTIONS_BY_VERB.get(verb, ()))
    declared = _parse_action(game, verb, details, verb_options)
    if against and isinstance(declared, CheckAction):
        rival_id, rival_attempt = parse_opponent(game, against)
        return Declare(
            character_ids, replace(declared, rival=rival_id), also, rival_attempt, words=words
        )
    return Declare(character_ids, declared, also, draw=draw, words=words)


def _parse_verb(verb: str) -> str:
    try:
        return _SYNONYMS.get(verb.lower()) or names.resolve_name(verb, USAGE_BY_VERB, "action")
    except Refused as refusal:
        raise ArgumentError(t"{refusal.content} A name that has spaces goes in quotes.") from None


def _parse_action(
    game: BGradeState, verb: str, details: Sequence[str], options: dict[str, Any]
) -> Action:
    match verb, details:
        case "attack", [_, *_]:
            options["prefer"] = tuple((options["prefer"] or "").replace(",", " ").split())
            if options["mode"] == "spray":  # Spray spends one set on each target.
                return AttackAction(get_character_ids(game, *details), **options)
            return AttackAction(names.resolve_target_ids(game, details), **options)
        case (("cast" | "pray"), [power, *targets]):
            action_class = SpellAction if verb == "cast" else MiracleAction
            return action_class(power, **parse_target_fields(game, power, targets), **options)
        case "check", [pool]:
            return parse_check_attempt(pool, **options)
        case "do", [_, *_]:
            return StuntAction(" ".join(details))
        case "draw", [] | [_]:
            return DrawAction(*details)
        case "stand", []:
            return StandAction()
        case _, [] if verb in get_args(ActiveDefence):
            return GuardAction(cast(ActiveDefence, verb))
    usage = f"declare NAME {verb} {USAGE_BY_VERB[verb]}".strip()
    raise ArgumentError(t"Write {CommandLine(usage)}. A name that has spaces goes in quotes.")
