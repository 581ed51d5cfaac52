"""`define`: the game that a freeform campaign plays."""

import click
from msgspec import to_builtins

from rollbook.application.commands.declaration import action
from rollbook.application.commands.parameters import PATH, encoding_option
from rollbook.application.commands.reply import Reply
from rollbook.domain.freeform.define import Define
from rollbook.domain.freeform.rolls.percentile import upgrade_definition
from rollbook.ledger.draft import Draft
from rollbook.ledger.record import Record
from rollbook.projections.board import align_columns
from rollbook.projections.freeform.phrases import iter_definition_rows
lazy from rollbook.application.commands.definitions_file import read_definitions_file
lazy from rollbook.domain.freeform.definition_file import parse_definition
lazy from rollbook.domain.freeform.presets import PRESET_NAMES, load_preset


def _build_definition_listing(record: Record) -> Reply:
    definition = upgrade_definition(record.state.game.definition)
    rows = align_columns(list(iter_definition_rows(definition)))
    return Reply(rows, {"definition": to_builtins(definition)})


@action("define", build_listing=_build_definition_listing, reads_files=True)
@click.argument("file", type=PATH, metavar="[FILE.toml|PRESET]", required=False)
@encoding_option
def define_game(draft: Draft, file: str, encoding: str | None) -> Define:
    """Describe the game with a file or a preset (d20, percentile, 2d6, pool), or show what it is.

    It replaces the whole definition. Earlier play stays as it was.

    \b
    Example: rollbook define examples/freeform-game.toml
    """
    if file.lower() in PRESET_NAMES:
        return Define(load_preset(file))
    return Define(read_definitions_file(draft, file, encoding, parse_definition))
