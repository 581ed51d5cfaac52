"""Renders each request as one card, from the same feed lines as the room."""

import operator
from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec import Struct

from rollbook.application.commands.users import User
from rollbook.application.controls.available import list_event_controls
from rollbook.application.games import get_view
from rollbook.bot.custom_ids import CustomId, compute_control_digest, get_campaign_tag
from rollbook.bot.transport.messages import (
    MAX_EMBED_LENGTH,
    Embed,
    Json,
    Message,
    build_button,
    build_rows,
    clip_text,
    escape_markdown,
)
from rollbook.domain.concealment import conceal_step
from rollbook.domain.core.event import CommandRecorded, Withheld
from rollbook.domain.core.roll import Rolled
from rollbook.domain.rules.corrections import Disputed, Ruled
from rollbook.domain.rules.imports import Import
from rollbook.domain.step import Step
from rollbook.ledger.record import Record
from rollbook.ledger.stores.seats import Seat
from rollbook.projections.feed.dice_groups import DiceGroup
from rollbook.projections.feed.line import FeedLine, build_feed_line
from rollbook.projections.log import has_description
from rollbook.projections.recap.formats.discord import count_utf16_units
from rollbook.projections.text.departures import describe_departures
from rollbook.projections.text.provenance import list_provenance_notes
from rollbook.projections.view import AnyView

MESSAGE_ID_PREFIX = "discord-message-"
"""Begins the id of a command that came from a message, which the channel already shows."""

_ANY_PLAYER, _ANY_GM = User(Seat("player", "")), User(Seat("gm", ""))
_PLAYER_COLOR, _NPC_COLOR, _STRUCK_COLOR = 0x2F6FBA, 0xC2571A, 0x80848E


class Card(Struct, frozen=True):
    """The message for the request that begins at `request_number`, up to the event `last`."""

    request_number: int
    last: int
    message: Message


class _Row(Struct, frozen=True):
    step: Step
    line: FeedLine
    markdown: str


def build_cards(record: Record, steps: Sequence[Step], *, for_players: bool) -> list[Card]:
    """Return the cards of `steps`. A request that is too long for one embed gets several.

    The cards are public only if `for_players` is set, so `steps` must then be the players' view.
    """
    view, cards = get_view(record), []
    for request_number, group in groupby(steps, _get_request_number):
        request_steps = list(group)
        pages = list(_paginate_rows(list(_iter_rows(view, request_steps))))
        for rows in pages:
            last = (request_steps[-1] if rows is pages[-1] else rows[-1].step).event.n
            message = _build_message(record, rows, last, is_public=for_players)
            cards.append(Card(request_number, last, message))
    return cards


def rebuild_card(record: Record, numbers: range, rulings: Sequence[Ruled]) -> Message | None:
    """Return the public card of the events `numbers` as it now stands, or None if it is secret."""
    steps = record.iter_steps(numbers[0], last := numbers[-1], for_players=True)
    shown_steps = [step for step in steps if not isinstance(step.event, Withheld)]
    if not (shown_steps and (rows := list(_iter_rows(get_view(record), shown_steps)))):
        return None
    headings = [
        f"Ruled on at #{ruling.n}: {'overturned' if ruling.verdict == 'overturn' else 'it stands'}."
        for ruling in rulings
        if any(n in numbers for n in (ruling.event, *ruling.disputes))
    ]
    return _build_message(record, rows, last, is_public=True, headings=headings)


def has_concealed_numbers(record: Record, steps: Sequence[Step]) -> bool:
    """Return whether the GM's `steps`, or their command's options, have a foe's hidden numbers."""
    player_steps = [conceal_step(record.system, step) for step in steps]
    if all(map(operator.is_, steps, player_steps, strict=True)):
        return False
    view = get_view(record)
    return any(
        getattr(step.event.command, key, None)
        for step in player_steps
        if isinstance(step.event, CommandRecorded)
        for key in record.system.list_concealed_keys(step.before.game, step.event)
    ) or [row.markdown for row in _iter_rows(view, steps)] != [
        row.markdown for row in _iter_rows(view, player_steps)
    ]


def _get_request_number(step: Step) -> int:
    """Return 0 for every withheld event, so that a run of them is one card."""
    return 0 if isinstance(step.event, Withheld) else step.request_number


def _iter_rows(view: AnyView, steps: Sequence[Step]) -> Iterator[_Row]:
    command_event = steps[0].command_event
    if isinstance(steps[0].event, Withheld):
        steps = steps[:1]
    elif command_event and command_event.id.startswith(MESSAGE_ID_PREFIX):
        steps = []
    elif command_event and isinstance(command_event.command, Import):
        steps = [step for step in steps if isinstance(step.event, CommandRecorded)]
    else:
        steps = [step for step in steps if has_description(view, step)]
    for step in steps:
        line = build_feed_line(view, step)
        yield _Row(step, line, clip_text(_format_line(view, step, line), MAX_EMBED_LENGTH))


def _format_line(view: AnyView, step: Step, line: FeedLine) -> str:
    if isinstance(step.event, Withheld):
        return "*The GM does something in secret*"
    text = escape_markdown(line.text)
    parts = [
        line.speaker and f"**{escape_markdown(line.speaker)}:**",
        f"**{text}**" if line.kind in ("outcome", "scene", "landmark") else text,
        line.purpose and f"“{escape_markdown(line.purpose)}”",
        *(_format_dice(group, is_struck=step.struck is not None) for group in line.dice),
        "" if line.total is None else f"= **{line.total}**",
        line.detail and f"({escape_markdown(line.detail)})",
    ]
    notes = [
        *line.reasons,
        *(note.text for note in list_provenance_notes(step)),
        *describe_departures(view.system, step),
    ]
    subtext = " · ".join(" ".join(escape_markdown(note).split()) for note in notes)
    statement = " ".join(filter(None, parts))
    return (f"~~{statement}~~" if step.struck else statement) + (subtext and f"\n-# {subtext}")


def _format_dice(group: DiceGroup, *, is_struck: bool) -> str:
    """With `is_struck` the whole line has a strikethrough, which does not nest."""
    faces = f"`{' '.join(map(str, group.faces))}`"
    return f"~~{faces}~~" if group.kind in ("dropped", "rerolled") and not is_struck else faces


def _paginate_rows(rows: Sequence[_Row]) -> Iterator[list[_Row]]:
    page: list[_Row] = []
    page_length = 0
    for row in rows:
        row_length = count_utf16_units(row.markdown)
        if page and page_length + row_length > MAX_EMBED_LENGTH:
            yield page
            page, page_length = [], 0
        page.append(row)
        page_length += row_length + len("\n")
    if page:
        yield page


def _build_message(
    record: Record,
    rows: Sequence[_Row],
    last: int,
    *,
    is_public: bool,
    headings: Sequence[str] = (),
) -> Message:
    subject = next((row for row in rows if isinstance(row.step.event, Rolled)), rows[0])
    command_event, color = subject.step.command_event, None
    if subject.line.character_id is not None:
        color = _NPC_COLOR if subject.line.npc else _PLAYER_COLOR
    author = command_event.author if command_event else ""
    footer = " · ".join(filter(None, (author, f"receipt {record.get_receipt(last)}")))
    if undo := subject.step.struck:
        headings, color = [f"Undone at #{undo.n}.", *headings], _STRUCK_COLOR
    lines = [*(f"**{heading}**" for heading in headings), *(row.markdown for row in rows)]
    embed = Embed(clip_text("\n".join(lines), MAX_EMBED_LENGTH), footer, color)
    buttons = build_rows(_iter_buttons(record, subject.step, last))
    return Message(embed=embed, rows=buttons, is_public=is_public)


def _iter_buttons(record: Record, step: Step, last: int) -> Iterator[Json]:
    """Yield the buttons that all users see. A click is checked against the user's own controls."""
    campaign, n = get_campaign_tag(record), step.event.n
    yield build_button(f"Audit #{n}", str(CustomId("audit", campaign, n, format_card_marker(last))))
    if isinstance(step.event, Disputed):
        gm_controls = list_event_controls(record, _ANY_GM, step)
        controls = [control for control in gm_controls if control.prompt][:1]
    else:
        controls = list_event_controls(record, _ANY_PLAYER, step)
    for control in controls:
        digest = compute_control_digest(control)
        yield build_button(
            control.label, str(CustomId("use", campaign, n, source="event", digest=digest))
        )
    yield build_button("My actions", str(CustomId("panel", campaign)), is_primary=True)


def format_card_marker(last: int) -> str:
    return f"card-{last}"


def parse_card_marker(marker: str) -> int | None:
    """Return the last event of the card that has `marker`, or None if it is not a card's."""
    kind, _, last = marker.partition("-")
    return int(last) if kind == "card" else None
