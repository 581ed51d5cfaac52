"""Posts a campaign's cards in its channel, in order and exactly once, and updates the turn order.

The ledger is the queue, and the binding's `cursor` is the position in it. After a restart or a
failed request, a card may have been posted beyond the cursor. The feed then finds its latest card
in the channel's history, and continues from there. It reads only the players' view.
"""

import asyncio
from collections.abc import Callable
from itertools import islice

from msgspec.structs import replace

from rollbook.application.games import get_view
from rollbook.application.queries.table import PAGE_SIZE
from rollbook.bot.board import format_fight
from rollbook.bot.cards import Card, build_cards, parse_card_marker
from rollbook.bot.channel import Channel
from rollbook.bot.custom_ids import CustomId
from rollbook.bot.history import MAX_MESSAGES_SEARCHED, iter_markers
from rollbook.bot.transport.client import DiscordClient
from rollbook.bot.transport.errors import DiscordError
from rollbook.bot.transport.messages import Embed, Message, build_button, build_notice, build_rows
from rollbook.bot.transport.responder import Responder
from rollbook.domain.core.hidden_characters import get_visible_state

MAX_BACKLOG_CARDS = 100
"""Discord takes about one message a second in a channel, and play waits behind the backlog."""

_MAX_MESSAGES_SEARCHED_FOR_BOARD = 100


class Feed:
    """If `responders` has a request's number, its card is sent as that interaction's response."""

    def __init__(self, client: DiscordClient, channel: Channel, warn: Callable[[str], None]):
        self._client, self._channel, self._warn = client, channel, warn
        self._binding = channel.binding
        self.responders: dict[int, Responder] = {}
        self._lock = asyncio.Lock()
        self._may_cursor_lag = channel.binding.cursor < channel.ledger.get_head()
        self._board_text = ""

    async def post_cards(self, last: int) -> None:
        """Post the cards that the channel lacks, up to the event `last`."""
        async with self._lock:
            if self._may_cursor_lag:
                await self._recover_cursor()
            while (first := self._binding.cursor + 1) <= last:
                cards = await asyncio.to_thread(self._read_cards, first, last)
                is_long_backlog = len(cards) == MAX_BACKLOG_CARDS
                if is_long_backlog and await self._summarize_backlog(cards[-1].last, last):
                    continue
                for card in cards:
                    self._may_cursor_lag = True
                    await self._post_card(card)
                    self._binding.cursor, self._may_cursor_lag = card.last, False
                if not is_long_backlog:
                    self._binding.cursor = last

    async def update_board(self) -> None:
        """Keep one message for each fight, with the turn order, up to date."""
        binding = self._binding
        fight_start, text = await asyncio.to_thread(self._read_board)
        if binding.board_id and fight_start != binding.board_fight:
            await self._edit_board("*This fight is over.*")
            binding.board_id = 0
        if fight_start and (text != self._board_text or not binding.board_id):
            if not binding.board_id:
                binding.board_fight = fight_start
                binding.board_id = await self._find_board()
            if not (binding.board_id and await self._edit_board(text)):
                nonce = f"{self._channel.campaign_tag}-board-{binding.cursor}"
                message = self._build_board(text)
                binding.board_id = await self._client.create_message(
                    binding.channel_id, message, nonce
                )
                await self._channel.save_binding()
            self._board_text = text

    def _read_cards(self, first: int, last: int) -> list[Card]:
        """Return at most `MAX_BACKLOG_CARDS` cards of the events from `first` to `last`."""
        ledger = self._channel.ledger
        pages = (
            list(ledger.iter_steps(start, min(last, start + PAGE_SIZE - 1), for_players=True))
            for start in range(first, last + 1, PAGE_SIZE)
        )
        cards = (card for steps in pages for card in build_cards(ledger, steps, for_players=True))
        return list(islice(cards, MAX_BACKLOG_CARDS))

    async def _summarize_backlog(self, last_read: int, last: int) -> bool:
        """Post one notice for all but the latest request and those that await a response.

        Do nothing, and return False, if that would not pass the event `last_read`.
        """
        (step,) = await asyncio.to_thread(self._channel.ledger.list_steps, [last])
        if (last_skipped := min([step.request_number, *self.responders]) - 1) < last_read:
            return False
        notice = build_notice(
            f"Events #{self._binding.cursor + 1} to #{last_skipped} are recorded, but are too many "
            "to post. /recap tells their story, and /audit explains any of them."
        )
        nonce = f"{self._channel.campaign_tag}-skip-{last_skipped}"
        await self._client.create_message(self._channel.id, replace(notice, is_public=True), nonce)
        self._binding.cursor = last_skipped
        return True

    async def _post_card(self, card: Card) -> None:
        responder = self.responders.pop(card.request_number, None)
        if responder and await responder.try_respond(card.message):
            return
        nonce = f"{self._channel.campaign_tag}-{card.last}"
        try:
            await self._client.create_message(self._channel.id, card.message, nonce)
        except DiscordError as error:
            if error.code != "rejected":
                raise
            # A retry would fail too, as when AutoMod blocks a word, and would block later cards.
            self._warn(f"The card of #{card.last} was not posted. {error.message}")

    async def _recover_cursor(self) -> None:
        async for _, marker in iter_markers(self._client, self._channel, MAX_MESSAGES_SEARCHED):
            if last := parse_card_marker(marker):
                head = await asyncio.to_thread(self._channel.ledger.get_head)
                self._binding.cursor = max(self._binding.cursor, min(last, head))
                break
        self._may_cursor_lag = False

    def _read_board(self) -> tuple[int, str]:
        ledger = self._channel.ledger
        game = get_visible_state(ledger.state, gm=False).game
        return game.fight.n if game.fight else 0, format_fight(get_view(ledger), game)

    @property
    def _board_marker(self) -> str:
        return f"board-{self._binding.board_fight}"

    def _build_board(self, text: str) -> Message:
        custom_id = CustomId("panel", self._channel.campaign_tag, marker=self._board_marker)
        button = build_button("My actions", str(custom_id), is_primary=True)
        return Message(embed=Embed(text), rows=build_rows([button]), is_public=True)

    async def _find_board(self) -> int:
        """Return the id of this fight's board if it was posted but not saved, or else 0."""
        async for message_id, marker in iter_markers(
            self._client, self._channel, _MAX_MESSAGES_SEARCHED_FOR_BOARD
        ):
            if marker == self._board_marker:
                return message_id
        return 0

    async def _edit_board(self, text: str) -> bool:
        """Show `text` on the board. Return False if someone has deleted its message."""
        try:
            message = self._build_board(text)
            await self._client.edit_message(self._channel.id, self._binding.board_id, message)
        except DiscordError as error:
            if error.code != "not-found":
                raise
            return False
        return True
