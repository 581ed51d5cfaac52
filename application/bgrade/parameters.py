"""The parameter types and options that several of B-Grade's actions share."""

from collections.abc import Iterable, Sequence
from typing import Any, TypedDict, cast, get_args

import click

from rollbook.application.bgrade import suggestions
from rollbook.application.commands.argument_error import ArgumentError
from rollbook.application.commands.parameters import (
    CHARACTER,
    CompletableType,
    build_choice_type,
    combine_options,
    get_character_id,
    get_character_ids,
)
from rollbook.domain.bgrade.model.actions import CheckAction, Distance, FaithRelation, FireMode
from rollbook.domain.bgrade.model.state import BGradeState
from rollbook.domain.core import limits, names
from rollbook.domain.core.errors import BadUsage, Refused
from rollbook.domain.core.message import Flag, Hint, Message
from rollbook.domain.core.state import AnyGameState
from rollbook.ledger.draft import Draft

SPELL = CompletableType(lambda context: context.game.content.spell)
MIRACLE = CompletableType(lambda context: context.game.content.miracle)
POOL = CompletableType(suggestions.suggest_pools)
ITEM = CompletableType(lambda context: [*context.game.content.weapon, *context.game.content.armour])

targets_argument = click.argument("target", type=CHARACTER, nargs=-1, metavar="[TARGET]...")
bonus_option = click.option(
    "--bonus", type=int, default=0, metavar="N", help="Add dice, or if negative take them."
)
difficulty_option = click.option(
    "--difficulty", type=int, metavar="N", help="For a check: the height that a pair must beat."
)
against_option = click.option(
    "--against",
    type=CompletableType(suggestions.suggest_opponents),
    metavar="OTHER:STAT+SKILL",
    help="For a check: who opposes it, and with what.",
)
attack_options = combine_options(
    click.option(
        "--with",
        "weapon",
        type=CompletableType(suggestions.suggest_attack_means),
        default="",
        metavar="WEAPON",
        help="Or unarmed. Default: the one in hand.",
    ),
    click.option(
        "--mode", type=build_choice_type(*get_args(FireMode)), help="For a gun. Default: single."
    ),
    click.option(
        "--distance", type=build_choice_type(*get_args(Distance)), help="The range. Default: short."
    ),
)
spell_options = combine_options(
    click.option("--calm", is_flag=True, help="A spell under no pressure, so not in a fight: +1d."),
    click.option("--ritual", is_flag=True, help="A spell cast as a ritual: +2d."),
    click.option("--resisted", is_flag=True, help="The target actively resists the spell."),
)
miracle_options = combine_options(
    click.option(
        "--congregation",
        type=int,
        default=0,
        metavar="PEOPLE",
        help="20 or more give a miracle +1d.",
    ),
    click.option(
        "--faith",
        type=build_choice_type(*get_args(FaithRelation)),
        help="The recipient's. Default: by the sheets.",
    ),
    click.option("--denounced", is_flag=True, help="The target denounces the miracle."),
)

OPTIONS_BY_VERB = {
    "attack": ("weapon", "mode", "distance", "bonus", "prefer"),
    "cast": ("calm", "ritual", "resisted", "bonus"),
    "pray": ("congregation", "faith", "denounced", "bonus"),
    "check": ("difficulty", "bonus"),
}
_OPTIONS_ALLOWING_ZERO = ("difficulty", "threat")


def select_options(
    variant: Message, options: dict[str, Any], allowed_names: Iterable[str]
) -> dict[str, Any]:
    """Return the `options` in `allowed_names`. Raise if another is set, naming the `variant`."""
    allowed_names = tuple(allowed_names)
    for name, value in options.items():
        is_set = value is not None if name in _OPTIONS_ALLOWING_ZERO else bool(value)
        if is_set and name not in allowed_names:
            flag = Flag("--with" if name == "weapon" else f"--{name}")
            raise ArgumentError(t"{flag} does nothing for {variant}. Drop it.")
    return {name: options[name] for name in allowed_names if name in options}


def get_game_state(draft: Draft) -> BGradeState:
    return cast(BGradeState, draft.game)


def parse_check_attempt(typed: str, difficulty: int | None = None, bonus: int = 0) -> CheckAction:
    """Parse `STAT` or `STAT+SKILL`."""
    stat, plus, skill = (word.strip() for word in typed.partition("+"))
    if not stat or (plus and not skill) or "+" in skill:
        raise BadUsage(
            f"{limits.quote_input(typed)} is not STAT or STAT+SKILL, like body or dex+dodge.",
            Hint(t"More dice go in {Flag('--bonus')}."),
        )
    return CheckAction(stat, skill, difficulty, bonus)


class TargetFields(TypedDict):
    target: int | None
    others: tuple[int, ...]


def parse_target_fields(game: BGradeState, power: str, target_names: Sequence[str]) -> TargetFields:
    """Return the targets of the spell or miracle `power`, as the fields of its action."""
    try:
        target_ids = get_character_ids(game, *target_names)
    except Refused as refusal:
        two_word_key = names.make_key(f"{power} {target_names[0]}")
        power_keys = (*game.content.spell, *game.content.miracle)
        if refusal.code == "unknown-name" and any(
            key.startswith(two_word_key) for key in power_keys
        ):
            raise ArgumentError(
                t"{refusal.content} A name that has spaces goes in quotes."
            ) from None
        raise
    return {"target": target_ids[0] if target_ids else None, "others": target_ids[1:]}


def parse_opponent(game: AnyGameState, typed: str) -> tuple[int, CheckAction]:
    name, colon, pool = typed.rpartition(":")
    if not colon:
        raise ArgumentError(t"{Flag('--against')} takes a name and a pool, like Ghoul:body+brawl.")
    return get_character_id(game, name), parse_check_attempt(pool)
