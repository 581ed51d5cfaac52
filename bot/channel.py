"""A Discord channel with its one campaign, and the seats of its users."""

import asyncio
import itertools
from collections.abc import Callable
from threading import Lock
from typing import Concatenate

import msgspec
from msgspec import Struct

from rollbook.application.commands import seating
from rollbook.application.commands.users import SPECTATORS, User
from rollbook.application.execution.results import CommandResult
from rollbook.application.parsing.submissions import Submission
from rollbook.application.service import CampaignService
from rollbook.bot.custom_ids import get_campaign_tag
from rollbook.domain.core.errors import Refused
from rollbook.ledger.ledger import Ledger
from rollbook.ledger.record import Record
from rollbook.ledger.stores.seats import Seat, SeatStore
from rollbook.ledger.stores.settings import SettingStore

BINDING_KEY = "discord"


class Binding(Struct):
    """The link between a campaign and its channel, which is saved in the campaign's settings.

    The channel has the cards up to the event `cursor`. The message `board_id` shows the fight that
    began at the event `board_fight`. If `posts_after` is set, later messages are posts, and those
    up to `last_post_id` have been read. Earlier cards show the undos and rulings up to the event
    `marked_through`. The saved positions may lag, but never lead. `guild_id` is that of the
    channel's server, or 0 until it has been fetched.
    """

    channel_id: int
    gm_id: int
    gm_name: str
    cursor: int
    board_id: int = 0
    board_fight: int = 0
    posts_after: int = 0
    last_post_id: int = 0
    marked_through: int = 0
    guild_id: int = 0


class Channel:
    """Hold `write_lock` to write, or to read a head up to which every card may be posted.

    `token` is the bot's, which must stay out of the record.
    """

    def __init__(self, ledger: Ledger, binding: Binding, token: str) -> None:
        self.ledger, self.binding, self._token = ledger, binding, token
        self.service, self.seats = CampaignService(ledger), SeatStore(ledger.store)
        self.campaign_tag = get_campaign_tag(ledger)
        self.write_lock = asyncio.Lock()
        self._settings, self._seating_lock = SettingStore(ledger.store), Lock()

    @property
    def id(self) -> int:
        return self.binding.channel_id

    async def save_binding(self) -> None:
        await asyncio.to_thread(self._settings.save_value, BINDING_KEY, self.binding)

    async def query[**P, T](
        self,
        user: User,
        query: Callable[Concatenate[Record, User, P], T],
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> T:
        return await asyncio.to_thread(lambda: self.service.query(user, query, *args, **kwargs))

    def execute(self, user: User, submission: Submission) -> CommandResult:
        if self.contains_token(submission):
            raise Refused("This holds the bot's token, which must stay out of the record.")
        return self.service.execute(user, submission)

    def contains_token(self, value: object) -> bool:
        return self._token.encode() in msgspec.json.encode(value)

    def resolve_user(self, account_id: int, display_name: str) -> User:
        """Return the user for a Discord account. A newcomer is seated under `display_name`.

        The seat belongs to the account, so a later change of nickname has no effect.
        """
        with self._seating_lock:
            seats_by_key = self.seats.get_seats_by_digest()
            if account_id == self.binding.gm_id:
                seat = Seat("gm", self.binding.gm_name)
            else:
                seat = seats_by_key.get(_format_seat_key(account_id)) or self._seat_newcomer(
                    account_id, display_name
                )
        return User(seat, self.binding.gm_name, frozenset(seats_by_key.values()))

    def assign_seat(self, account_id: int, name: str) -> Seat:
        game = self.ledger.state.game
        seat = seating.get_player_seat(game, self.seats, self.binding.gm_name, name)
        self.seats.assign_seat(_format_seat_key(account_id), seat)
        return seat

    def _seat_newcomer(self, account_id: int, display_name: str) -> Seat:
        """Seat the account as `display_name`, with a number if that name is taken."""
        game, name = self.ledger.state.game, display_name
        for number in itertools.count(2):
            try:
                seating.check_table_not_full(self.seats)
                seat = seating.get_unlinked_seat(game, self.seats, self.binding.gm_name, name)
                break
            except Refused as refusal:
                if refusal.code == "limit":
                    return SPECTATORS
                name = f"{display_name if refusal.code == 'name-taken' else 'Player'} {number}"
        self.seats.assign_seat(_format_seat_key(account_id), seat)
        return seat


def _format_seat_key(account_id: int) -> str:
    return f"discord:{account_id}"
