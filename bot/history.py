"""Finds the bot's earlier messages in a channel, and edits the cards that later events change."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from itertools import pairwise

import hikari

from rollbook.application.queries.table import PAGE_SIZE
from rollbook.bot.cards import parse_card_marker, rebuild_card
from rollbook.bot.channel import Channel
from rollbook.bot.custom_ids import CustomId
from rollbook.bot.transport.client import DiscordClient
from rollbook.bot.transport.errors import DiscordError
from rollbook.bot.transport.messages import Message
from rollbook.domain.core.event import Event
from rollbook.domain.rules.corrections import Corrected, Ruled, Undone
from rollbook.domain.rules.story import Amended
from rollbook.ledger.record import Record

MAX_MESSAGES_SEARCHED = 5_000


class CardMarker:
    """Marks a posted card once it is undone, ruled on, corrected or amended.

    An edit is idempotent, so a position that lags after a restart does no harm.
    """

    def __init__(self, client: DiscordClient, channel: Channel, warn: Callable[[str], None]):
        self._client, self._channel, self._warn = client, channel, warn

    async def mark_cards(self) -> None:
        binding, ledger = self._channel.binding, self._channel.ledger
        while (first := binding.marked_through + 1) <= binding.cursor:
            last = min(binding.cursor, first + PAGE_SIZE - 1)
            if changed_ranges := await asyncio.to_thread(_list_changed_ranges, ledger, first, last):
                await self._edit_cards(changed_ranges)
            binding.marked_through = last

    async def _edit_cards(self, changed_ranges: Sequence[range]) -> None:
        cards = await self._list_cards_since(min(numbers.start for numbers in changed_ranges))
        edits = await asyncio.to_thread(_build_edits, self._channel.ledger, cards, changed_ranges)
        for message_id, message in edits.items():
            try:
                await self._client.edit_message(self._channel.id, message_id, message)
            except DiscordError as error:
                if error.code not in ("not-found", "rejected"):
                    raise
                self._warn(f"A card was not marked. {error.message}")

    async def _list_cards_since(self, earliest: int) -> list[tuple[int, int]]:
        """Return the message id and last event of each card, back to one before `earliest`."""
        cards = []
        async for message_id, marker in iter_markers(
            self._client, self._channel, MAX_MESSAGES_SEARCHED
        ):
            if last := parse_card_marker(marker):
                cards.append((message_id, last))
                if last < earliest:
                    break
        return cards


async def iter_markers(
    client: DiscordClient, channel: Channel, limit: int
) -> AsyncIterator[tuple[int, str]]:
    """Yield the id and the marker of the bot's messages for this campaign, newest first."""
    async for message in client.iter_history(channel.id, limit):
        custom_id = _find_first_custom_id(message)
        is_own = message.author.id == client.bot_id
        if is_own and custom_id and custom_id.campaign == channel.campaign_tag:
            yield int(message.id), custom_id.marker


def _find_first_custom_id(message: hikari.Message) -> CustomId | None:
    match message.components:
        case [hikari.ActionRowComponent(components=[hikari.ButtonComponent() as button, *_]), *_]:
            return CustomId.parse(button.custom_id or "")
    return None


def _list_changed_ranges(record: Record, first: int, last: int) -> list[range]:
    """Return the earlier events that the public events from `first` to `last` change."""
    events = (event for event in record.iter_events(first, last) if event.privacy == "P")
    return [numbers for event in events for numbers in _iter_changed_ranges(record, event)]


def _iter_changed_ranges(record: Record, event: Event) -> Iterator[range]:
    if isinstance(event, Undone):
        yield range(event.first, event.last + 1)
        for struck in record.iter_events(event.first, event.last):
            if isinstance(struck, Amended | Corrected) and struck.privacy == "P":
                yield range(struck.event, struck.event + 1)
    elif isinstance(event, Amended | Corrected | Ruled):
        disputes = event.disputes if isinstance(event, Ruled) else ()
        yield from (range(n, n + 1) for n in (event.event, *disputes))


def _build_edits(
    record: Record, cards: Sequence[tuple[int, int]], changed_ranges: Sequence[range]
) -> dict[int, Message]:
    """Return the new message of each of `cards` that shows an event of `changed_ranges`."""

    def is_changed(numbers: range) -> bool:
        return any(
            span.start < numbers.stop and numbers.start < span.stop for span in changed_ranges
        )

    head, ranges_by_id = record.get_head(), {}
    for (message_id, last), (_, previous_last) in pairwise([*cards, (0, 0)]):
        if last <= head and is_changed(range(previous_last + 1, last + 1)):
            (step,) = record.list_steps([last])
            numbers = range(max(previous_last + 1, step.request_number), last + 1)
            if is_changed(numbers):  # The events between two cards, such as posts, have no card.
                ranges_by_id[message_id] = numbers
    events = record.iter_events(
        min((span.stop for span in ranges_by_id.values()), default=head), head
    )
    rulings = [event for event in events if isinstance(event, Ruled) and event.privacy == "P"]
    return {
        message_id: message
        for message_id, numbers in ranges_by_id.items()
        if (message := rebuild_card(record, numbers, rulings))
    }
