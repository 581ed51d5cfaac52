"""The parameters of `condition add` that every game has. A game may add its own."""

import click

from rollbook.application.commands.argument_error import ArgumentError
from rollbook.application.commands.parameters import (
    CHARACTER,
    combine_options,
    get_character_ids,
)
from rollbook.domain.core.clock import parse_duration
from rollbook.domain.core.message import Flag
from rollbook.domain.rules.conditions import AddCondition
from rollbook.ledger.draft import Draft

condition_parameters = combine_options(
    click.argument("name", type=CHARACTER),
    click.argument("text", nargs=-1, required=True),
    click.option(
        "--rounds", type=int, metavar="N", help="It ends after N rounds, or with the fight."
    ),
    click.option("--lasts", metavar="DURATION", help="It ends after this much game time, like 2h."),
)


def build_add_condition(
    draft: Draft, name: str, text: tuple[str, ...], rounds: int | None, lasts: str | None
) -> AddCondition:
    if rounds is not None and lasts is not None:
        raise ArgumentError(t"Give {Flag('--rounds')} or {Flag('--lasts')}, not both.")
    minutes = None if lasts is None else parse_duration(lasts)
    return AddCondition(get_character_ids(draft.game, name), " ".join(text), rounds, minutes)
