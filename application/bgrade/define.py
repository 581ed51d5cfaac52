"""`define`: the campaign's templates, weapons, armour, spells and miracles."""

import click
from msgspec import to_builtins

from rollbook.application.commands.declaration import action
from rollbook.application.commands.parameters import PATH, encoding_option
from rollbook.application.commands.reply import Reply
from rollbook.domain.bgrade.definitions.define import Define
from rollbook.ledger.draft import Draft
from rollbook.ledger.record import Record
lazy from rollbook.application.commands.definitions_file import read_definitions_file
lazy from rollbook.domain.bgrade.definitions.content_file import parse_definitions
lazy from rollbook.projections.bgrade.catalogue import format_catalogue


def _build_definitions_listing(record: Record) -> Reply:
    content = record.state.game.content
    return Reply(list(format_catalogue(content)), {"definitions": to_builtins(content)})


@action("define", build_listing=_build_definitions_listing, reads_files=True)
@click.argument("file", type=PATH, metavar="[FILE.toml]", required=False)
@encoding_option
def define_content(draft: Draft, file: str, encoding: str | None) -> Define:
    """Add or replace templates, weapons, armour, spells and miracles, or list those in force.

    \b
    Example: rollbook define examples/bgrade-content.toml
    """
    return Define(read_definitions_file(draft, file, encoding, parse_definitions))
