"""`show`: the board, or a sheet."""

from collections.abc import Iterator

import click

from rollbook.application.commands.parameters import CHARACTER, EVENT, build_choice_type
from rollbook.application.queries.sheets import build_note_rows, build_sheet_json
from rollbook.cli.invocation import Invocation
from rollbook.cli.options import declare_command, players_option
from rollbook.cli.output import terminal
from rollbook.domain.core.hidden_characters import get_visible_state
from rollbook.domain.core.names import resolve_characters
from rollbook.projections import board
lazy from rollbook.projections.exports.sheet_toml import format_sheets_as_toml


@declare_command("show")
@click.argument("name", type=CHARACTER, required=False)
@click.option("--at", type=EVENT, help="As things stood just after this event.")
@click.option(
    "--format",
    "form",
    type=build_choice_type("text", "toml"),
    default="text",
    help="`toml` writes sheets as `character import` reads them.",
)
@players_option
def show_state(
    invocation: Invocation, name: str | None, at: int | None, form: str, players: bool
) -> None:
    """Show the board, or a character's sheet, now or at any past event.

    \b
    Example: rollbook show Leslie --at 412
    """
    record, view = invocation.record, invocation.view
    state = get_visible_state(
        record.state if at is None else record.get_state_at(at), gm=not players
    )
    game = state.game
    sheets = list(game.characters.values()) if name is None else resolve_characters(game, [name])
    if form == "toml":
        toml = format_sheets_as_toml(record.system, sheets, game.hidden)
        if invocation.json:
            terminal.emit_json({"toml": toml})
        else:
            terminal.emit_bytes([toml.encode()])
    elif name is None:
        invocation.print_result(
            lambda: board.build_board_json(view, state),
            lambda: board.format_board(view, state),
        )
    else:
        sheets_json = [build_sheet_json(record, state, sheet, gm=not players) for sheet in sheets]

        def iter_lines() -> Iterator[str]:
            for sheet in sheets:
                notes = [] if players else build_note_rows(record, state, sheet)
                yield from board.format_sheet(view, game, sheet, notes)

        invocation.print_result(
            lambda: sheets_json[0] if len(sheets_json) == 1 else {"characters": sheets_json},
            iter_lines,
        )
