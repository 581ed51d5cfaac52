"""The parameter types and options that d100's actions and its `odds` query share."""

from collections.abc import Sequence
from typing import Any, cast, get_args

import click

from rollbook.application.commands.argument_error import ArgumentError
from rollbook.application.commands.parameters import (
    CHARACTER,
    CompletableType,
    CompletionContext,
    get_character_id,
    suggest_character_names,
)
from rollbook.domain.core import names
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.message import Flag
from rollbook.domain.core.state import AnyGameState
from rollbook.domain.d100.attacks import AttackStat, Defence
from rollbook.domain.d100.sheet import POWERS, STATS, Sheet, Stat

MEANS: tuple[AttackStat, ...] = get_args(AttackStat)
DEFENCES: tuple[Defence, ...] = get_args(Defence)


class StatOrPower(CompletableType):
    """One of `stats`, or a power's name.

    `parse_stat_or_power` resolves it on the roller's sheet.
    """

    def __init__(self, stats: Sequence[str]) -> None:
        super().__init__(lambda context: [*stats, *_suggest_power_names(context)])
        self._stats = stats

    def get_metavar(self, *args: Any, **kwargs: Any) -> str:
        return f"[{'|'.join(self._stats)}|POWER]"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        """Normalise a stat's case, because stored retry digests depend on its spelling."""
        text = str(value)
        return text.casefold() if text.casefold() in self._stats else text


def _suggest_power_names(context: CompletionContext) -> list[str]:
    sheets = context.game.characters.values()
    return sorted({sheet.get_power_name(power) for sheet in sheets for power in POWERS} - {""})


def _suggest_damage_types(context: CompletionContext) -> list[str]:
    return [
        damage_type for sheet in context.game.characters.values() for damage_type in sheet.suffered
    ]


STAT = CompletableType(lambda context: STATS)
OPPONENT = CompletableType(
    lambda context: [
        f"{name}:{stat}" for name in suggest_character_names(context) for stat in STATS
    ]
)

means_option = click.option(
    "--with",
    "means",
    type=StatOrPower(MEANS),
    default="action",
    help="The stat or the power to attack with. Default: action.",
)
defence_option = click.option(
    "--defend-with",
    "defence",
    type=StatOrPower(DEFENCES),
    default="reaction",
    help="The defence of the target, or of the ally. Default: reaction.",
)
defended_by_option = click.option(
    "--defended-by", type=CHARACTER, metavar="ALLY", help="Who steps in for the target."
)
bonus_option = click.option(
    "--bonus", type=int, default=0, metavar="N", help="Add to the roll, or if negative subtract."
)
type_option = click.option(
    "--type",
    "damage_type",
    type=CompletableType(_suggest_damage_types),
    default="",
    metavar="T",
    help="A type of damage, such as fire.",
)


def parse_stat_or_power[W: str](sheet: Sheet, typed: str, choices: Sequence[W]) -> W:
    """Return the item of `choices` that `typed` names.

    `typed` may also be the name of a power on `sheet`.
    """
    key = names.make_key(typed)
    if any(choice.startswith(key) for choice in choices if key):
        return cast(W, names.resolve_name(typed, choices, "stat"))
    powers_by_name = {
        name: power for power in reversed(POWERS) if (name := sheet.get_power_name(power))
    }
    description = f"stat or power of {sheet.name}'s called"
    name = names.resolve_name(
        typed, [*choices, *reversed(powers_by_name)], description, by_any_word=True
    )
    return cast(W, powers_by_name.get(name, name))


def parse_group_stat(game: AnyGameState, character_ids: Sequence[int], typed: str) -> Stat:
    """Return the stat that `typed` names, which must be the same for all of `character_ids`."""
    first, *others = (
        parse_stat_or_power(game.get_character(character_id), typed, STATS)
        for character_id in character_ids
    )
    if any(other != first for other in others):
        raise Refused(
            "That power is the primary one of some of them, and the secondary of others. Check "
            "for them separately."
        )
    return first


def parse_opponent(game: AnyGameState, typed: str) -> tuple[int, Stat]:
    name, colon, stat = typed.rpartition(":")
    if not colon:
        raise ArgumentError(t"{Flag('--against')} takes a name and a stat, like Russell:reaction.")
    character_id = get_character_id(game, name)
    return character_id, parse_group_stat(game, [character_id], stat)
