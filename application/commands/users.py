"""The room's seats, and the characters that each seat plays."""

from collections.abc import Iterable

from msgspec import Struct

from rollbook.domain.core import limits, names
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.state import AnyGameState, Character
from rollbook.ledger.draft import GM
from rollbook.ledger.stores.seats import Seat, SeatStore

SPECTATORS = Seat("spectator", "Spectators")
NEWCOMERS = Seat("spectator", "Newcomers")
"""The seat of the shared invitation link. A visitor enters a name and gets a personal link."""


class User(Struct, frozen=True):
    """The person on whose behalf `CampaignService` acts.

    `witness` is the name of a GM who is also present, if any. `linked_seats` are all the seats that
    have a link. An owner has direct access to the ledger, at a terminal or through the Python API,
    and so is exempt from the permission checks and may name any author.
    """

    seat: Seat
    witness: str = ""
    linked_seats: frozenset[Seat] = frozenset()
    is_owner: bool = False

    @classmethod
    def for_owner(cls, name: str = GM) -> User:
        return cls(Seat("gm", name), is_owner=True)

    def can_claim(self, sheet: Character) -> bool:
        """Return whether `sheet` is a living hero with no player, whose name no linked seat has."""
        is_free = not (sheet.npc or sheet.player or sheet.dead)
        return is_free and not any(
            is_player_of(seat, sheet) for seat in self.linked_seats if not seat.is_gm
        )

    def is_newcomer(self, game: AnyGameState) -> bool:
        """Return whether this user is not a GM and has no living character."""
        sheets = game.characters.values()
        return not (
            self.seat.is_gm
            or any(is_player_of(self.seat, sheet) and not sheet.dead for sheet in sheets)
        )


def get_player_name(sheet: Character) -> str:
    """Return the player of `sheet`, which defaults to the character's name. An NPC gives ""."""
    return "" if sheet.npc else sheet.player or sheet.name


def is_player_of(seat: Seat, sheet: Character) -> bool:
    """Return whether `seat` controls `sheet`. The GM controls every character."""
    if seat.role != "player":
        return seat.is_gm
    return names.make_character_key(get_player_name(sheet)) == names.make_character_key(seat.name)


def build_roster(
    game: AnyGameState, seats: SeatStore, gm: str, invited: Iterable[str] = ()
) -> list[Seat]:
    """Return the seats of the GMs, the players and the spectators.

    A player is included if they have a link or a living character, or are in `invited`. No player
    shares a name with another seat, since their commands could then be mistaken for the GM's.
    """
    linked_seats = seats.get_seats_by_digest().values()
    gm_seats = [Seat("gm", gm), *(seat for seat in linked_seats if seat.is_gm)]
    player_names = [
        *(seat.name for seat in linked_seats if seat.role == "player"),
        *(get_player_name(sheet) for sheet in game.characters.values() if not sheet.dead),
        *(limits.normalize_name(name, "A player's name") for name in invited),
    ]
    seats_by_key: dict[str, Seat] = {}
    reserved_keys = set(map(names.make_character_key, ("", GM, SPECTATORS.name, NEWCOMERS.name)))
    for seat in gm_seats:
        seats_by_key.setdefault(names.make_character_key(seat.name), seat)
    for name in sorted(player_names, key=names.make_character_key):
        if names.make_character_key(name) not in reserved_keys:
            seats_by_key.setdefault(names.make_character_key(name), Seat("player", name))
    return [*seats_by_key.values(), SPECTATORS, *([NEWCOMERS] if NEWCOMERS in linked_seats else [])]


def get_seat_by_name(name: str, seats: Iterable[Seat]) -> Seat:
    """Return the seat called `name`.

    A prefix is not accepted: the caller issues or revokes a link.
    """
    seats_by_key = {names.make_character_key(seat.name): seat for seat in seats}
    if matching_seat := seats_by_key.get(names.make_character_key(name)):
        return matching_seat
    if names.make_character_key(name) == names.make_character_key(GM):
        return next(seat for seat in seats_by_key.values() if seat.is_gm)
    refusal = names.build_unknown_name_refusal(
        name, [seat.name for seat in seats_by_key.values()], "seat for"
    )
    raise Refused(refusal.content, code="not-found")
