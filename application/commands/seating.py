"""Giving a player's seat to a newcomer, who chooses its name."""

from rollbook.application.commands.users import build_roster
from rollbook.domain.core import limits, names
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.state import AnyGameState
from rollbook.ledger.stores.seats import Seat, SeatStore

MAX_PLAYERS = 50
"""Once this many players have a seat, only the GM can add another."""


def check_table_not_full(seats: SeatStore) -> None:
    linked_seats = set(seats.get_seats_by_digest().values())
    if sum(seat.role == "player" for seat in linked_seats) >= MAX_PLAYERS:
        raise Refused("The table is full. Ask the GM for a link.", code="limit")


def get_player_seat(game: AnyGameState, seats: SeatStore, gm: str, name: str) -> Seat:
    """Return the player's seat for `name`. Raise `Refused` if `name` is reserved."""
    name_key = names.make_character_key(limits.normalize_name(name, "A player's name"))
    for seat in build_roster(game, seats, gm, [name]):
        if seat.role == "player" and names.make_character_key(seat.name) == name_key:
            return seat
    raise Refused(f"The name {name} is not for a player. Use another.", code="name-taken")


def get_unlinked_seat(
    game: AnyGameState, seats: SeatStore, gm: str, name: str, advice: str = ""
) -> Seat:
    """Return the player's seat for `name`. Raise `Refused`, with `advice`, if someone has it."""
    seat = get_player_seat(game, seats, gm, name)
    if seat in seats.get_seats_by_digest().values():
        raise Refused(f"{seat.name} has a seat already. {advice}", code="name-taken")
    return seat
