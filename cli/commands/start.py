"""`start`: open the room in the GM's browser, so that no further command is needed."""

import os
import webbrowser
from threading import Thread

import click
from click.core import ParameterSource

from rollbook.cli.commands.serve import LOOPBACK_ADDRESS, port_option
from rollbook.cli.invocation import Invocation
from rollbook.cli.options import declare_command
from rollbook.cli.output import terminal
from rollbook.domain.core import limits
from rollbook.domain.core.errors import BadUsage
from rollbook.ledger.location import Location
from rollbook.ledger.stores.seats import Seat
from rollbook.web import links

# The web server is slow to import, and help does not need it.
lazy from rollbook.application.maintenance import campaign_files
lazy from rollbook.web import network, server
lazy from rollbook.web.context import Room
lazy from rollbook.web.lobby import Lobby


@declare_command("start")
@port_option
@click.option("--no-browser", is_flag=True, help="Only print the link.")
@click.option(
    "--choose", is_flag=True, help="Show the start page: another campaign, or a backup to restore."
)
def start_room(invocation: Invocation, port: int, no_browser: bool, choose: bool) -> None:
    """Open this folder's campaign in your browser. If it has none or several, choose there.

    All else is done there: inviting the players, the characters, play, and the recaps. If you let
    phones in last time, and this computer has the same address, they are let in again.

    \b
    Example: rollbook start
    """
    if choose and invocation.location.is_url:
        raise BadUsage("--choose lists files. Name a campaign in a database with --campaign.")
    gm_name = limits.normalize_name(invocation.author, "The GM's name")

    def present_link(message: str, link: str, *notes: str) -> None:
        lines = [
            message,
            "",
            f"  {link}",
            "",
            *notes,
            terminal.FaintLine("Keep this window open. Ctrl-C ends it."),
        ]
        invocation.print_result(lambda: {"url": address.origin, "link": link}, lambda: lines)
        if not no_browser:  # Some browsers do not return until they are closed.
            Thread(target=webbrowser.open, args=[link], daemon=True).start()

    with network.open_listener(LOOPBACK_ADDRESS, port) as listener:
        address = links.build_room_address(LOOPBACK_ADDRESS, listener.getsockname()[1])
        shows_start_page = choose or _needs_choice(invocation.location)
        if shows_start_page:
            lobby = Lobby(invocation.location, address, gm_name)
            invitation = "Make or choose a campaign in your browser, at:"
            if not (
                created_location := lobby.serve_until_created(
                    listener, lambda: present_link(invitation, lobby.link)
                )
            ):
                return
            invocation.ledger = created_location.ledger
        campaign = invocation.writable_ledger
        room = Room(campaign, invocation.location, address, gm_name, terminal.print_to_stderr)

        async def announce_room() -> None:
            await room.lan_access.reopen()
            name, notes = campaign.state.record.name, _describe_lan_access(room)
            if not shows_start_page:
                link = address.build_link(room.seats.issue_token(Seat("gm", gm_name)))
                present_link(
                    f"{name} is open. If your browser does not show it, go to:", link, *notes
                )
            elif not invocation.json:
                message = f"{name} is open. It is kept in {campaign.source.name}."
                terminal.print_lines(
                    [f"{message} Your link to it is:", "", f"  {lobby.link}", "", *notes]
                )

        server.serve_room(room, listener, announce_room)


def _needs_choice(location: Location) -> bool:
    """Return whether `location` is missing, or is the default and not the only usable campaign."""
    if location.is_url or not location.path.exists():
        return not location.is_url
    context = click.get_current_context()
    if os.environ.get("ROLLBOOK_LEDGER") or any(
        level.get_parameter_source("ledger") == ParameterSource.COMMANDLINE
        for level in (context, context.find_root())
    ):
        return False
    files = campaign_files.list_campaign_files(location.path)
    if paths := [file.path for file in files if not file.is_backup]:
        return paths != [str(location.path)]
    # With nothing to restore, opening the ledger reports what is wrong with it.
    return bool(files or campaign_files.list_automatic_backups(location.path))


def _describe_lan_access(room: Room) -> list[str]:
    if lost_origin := room.lan_access.lost_origin:
        return [
            f"The players' links do not work, because the room cannot listen at {lost_origin} as "
            "it did last time. Press Invite to let phones in at another address."
        ]
    if room.lan_access.is_open:
        return [f"Phones can reach it at {room.address.origin}, so the players' links work."]
    return []
