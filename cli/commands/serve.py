"""`serve`: the live room."""

from collections.abc import Iterator, Sequence

import click

from rollbook.application.commands import users
from rollbook.cli.invocation import Invocation
from rollbook.cli.options import declare_command
from rollbook.cli.output import terminal
from rollbook.domain.core import limits
from rollbook.ledger.stores.seats import Seat, SeatStore
from rollbook.projections.board import align_columns
from rollbook.web import links

# The web server is slow to import, and neither help nor --revoke needs it.
lazy from rollbook.web import network, server
lazy from rollbook.web.context import Room

LOOPBACK_ADDRESS = "127.0.0.1"

port_option = click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8620,
    metavar="N",
    help="Default: 8620. With 0, any that is free.",
)


@declare_command("serve")
@click.option(
    "--host",
    default=LOOPBACK_ADDRESS,
    metavar="ADDRESS",
    help="This computer's address on a LAN. Default: loopback, which only it can reach.",
)
@port_option
@click.option("--url", default="", metavar="URL", help="The room's address behind a proxy.")
@click.option(
    "--player",
    "invited",
    multiple=True,
    metavar="NAME",
    help="Also seat a player who has no character yet.",
)
@click.option(
    "--revoke",
    "revoked",
    multiple=True,
    metavar="NAME",
    help="End every link of a player, GM or Spectators, and exit. It works while a room is open.",
)
def serve_campaign(
    invocation: Invocation,
    host: str,
    port: int,
    url: str,
    invited: tuple[str, ...],
    revoked: tuple[str, ...],
) -> None:
    """Open the live room, where players roll their own dice in a browser.

    It prints a link for the GM, one for each player and one for spectators. Links from earlier
    runs keep working until they are revoked.

    \b
    Example: rollbook serve --host 192.168.1.20
    """
    gm_name = limits.normalize_name(invocation.author, "The GM's name")
    seats = SeatStore(invocation.writable_ledger.store)
    roster = users.build_roster(invocation.record.state.game, seats, gm_name, invited)
    if revoked:
        _revoke_links(invocation, seats, [users.get_seat_by_name(name, roster) for name in revoked])
        return

    with network.open_listener(host, port) as listener:
        address = links.build_room_address(host, listener.getsockname()[1], url)
        is_first_run = not seats.get_seats_by_digest()
        seat_links = [
            (seat, address.build_link(seats.issue_token(seat)))
            for seat in roster
            if seat != users.NEWCOMERS
        ]
        links_json = [
            {"role": seat.role, "name": seat.name, "link": link} for seat, link in seat_links
        ]

        def iter_lines() -> Iterator[str]:
            yield f"{invocation.record.state.record.name} is open. Give each person their own link:"
            yield from (
                "",
                *align_columns([("", seat.name, link) for seat, link in seat_links]),
                "",
            )
            if not is_first_run:
                yield "Links from earlier runs still work."
            if host == LOOPBACK_ADDRESS and not url:
                yield "Only this computer can reach the room. Its Invite button opens it to a LAN."
            yield terminal.FaintLine("Ctrl-C closes the room.")

        async def print_links() -> None:
            invocation.print_result(
                lambda: {"url": address.origin, "links": links_json}, iter_lines
            )

        server.serve_room(
            Room(
                invocation.writable_ledger,
                invocation.location,
                address,
                gm_name,
                terminal.print_to_stderr,
            ),
            listener,
            print_links,
        )


def _revoke_links(invocation: Invocation, seats: SeatStore, revoked_seats: Sequence[Seat]) -> None:
    for seat in revoked_seats:
        seats.revoke_tokens(seat)
    invocation.print_result(
        lambda: {"revoked": revoked_seats},
        lambda: [f"No link for {seat.name} works any more." for seat in revoked_seats],
    )
