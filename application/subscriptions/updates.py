"""The messages that a subscriber receives. `docs/room-api.md` documents their keys."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from rollbook.application.queries.feed import build_entries
from rollbook.application.queries.table_state import build_table_json, has_table_changed
from rollbook.domain.core.event import Withheld
from rollbook.domain.core.hidden_characters import get_visible_state
from rollbook.domain.step import Step
from rollbook.ledger.export_file import encode_export_line
from rollbook.ledger.record import Record
from rollbook.ledger.stores.seats import Seat


class Update(Struct, frozen=True, omit_defaults=True, eq=False):
    """A batch of new events, of which `n` is the last. Subscribers share it, so do not mutate it.

    `lines` are the same events in the format of the players' export, for a device to hash. If
    `latest` is false, another update follows immediately, and this one may end in the middle of a
    command. `changes` is the table with only the characters who changed, or None if nothing did.
    """

    n: int
    receipt: str
    events: list[dict[str, Any]]
    lines: list[str]
    latest: bool
    changes: dict[str, Any] | None = None


class SeatPrompt(Struct, frozen=True):
    """A request for the seat `name`, which waits for a GM's answer."""

    id: str
    name: str
    code: str


class Presence(Struct, frozen=True, omit_defaults=True):
    """The GMs and players who are subscribed and, for a GM, the witnesses and seat requests."""

    present: list[Seat]
    witnesses: list[str] | None = None
    seat_requests: list[SeatPrompt] | None = None


def build_update(record: Record, steps: Sequence[Step], lines: list[str], *, is_gm: bool) -> Update:
    before = get_visible_state(steps[0].before, gm=is_gm)
    after = get_visible_state(steps[-1].after, gm=is_gm)
    is_changed = has_table_changed(before, after)
    return Update(
        after.n,
        str(record.get_receipt(after.n)),
        build_entries(record, steps, for_players=not is_gm),
        lines,
        latest=True,
        changes=build_table_json(record.system, after, before) if is_changed else None,
    )


def build_export_lines(record: Record, player_steps: Sequence[Step]) -> list[str]:
    """Return the events of `player_steps` as lines of the players' export."""
    rows = record.source.iter_rows(player_steps[0].event.n, player_steps[-1].event.n)
    return [
        encode_export_line(row, withhold=isinstance(step.event, Withheld) and row.privacy != "P")
        .decode()
        .rstrip("\n")
        for row, step in zip(rows, player_steps, strict=True)
    ]
