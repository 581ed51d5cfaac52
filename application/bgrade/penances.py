"""Penance for a failed miracle."""

from typing import get_args

import click

from rollbook.application.bgrade.parameters import MIRACLE
from rollbook.application.commands.declaration import Group, action
from rollbook.application.commands.parameters import ACTOR, build_choice_type, get_character_id
from rollbook.domain.bgrade.model.sheet import PenanceKind
from rollbook.domain.bgrade.penance import FinishPenance, StartPenance
from rollbook.ledger.draft import Draft

penance_group = Group("penance", "Begin or finish the penance for a failed miracle.")


@action("penance start", player_keys=["name", "miracle", "kind"])
@click.argument("name", type=ACTOR)
@click.argument("miracle", type=MIRACLE)
@click.option(
    "--kind", type=build_choice_type(*get_args(PenanceKind)), help="Default: the first that fits."
)
@click.option("--text", default="", metavar="T", help="What it consists of.")
def start_penance(
    draft: Draft, name: str, miracle: str, kind: PenanceKind | None, text: str
) -> StartPenance:
    """Begin the penance for a failed miracle.

    Up to Focus 3 it is prayer or meditation; up to 6, service or a fast; beyond, a quest.

    \b
    Example: rollbook penance start Brown "Faith Healing" --kind fast
    """
    return StartPenance(get_character_id(draft.game, name), miracle, kind, text)


@action("penance done")
@click.argument("name", type=ACTOR)
@click.argument("miracle", type=MIRACLE)
def finish_penance(draft: Draft, name: str, miracle: str) -> FinishPenance:
    """Finish a penance whose time has passed, and unlock the miracle.

    \b
    Example: rollbook penance done Brown "Faith Healing"
    """
    return FinishPenance(get_character_id(draft.game, name), miracle)
