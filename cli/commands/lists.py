"""`session list`, `fight list` and `campaigns`."""

from collections.abc import Sequence
from typing import Any

import click
from msgspec import to_builtins

from rollbook.application.queries.lists import (
    list_fight_entries,
    list_session_entries,
    list_sittings,
)
from rollbook.cli.invocation import Invocation
from rollbook.cli.options import declare_command
from rollbook.domain.core.errors import BadUsage, LedgerError
from rollbook.ledger.location import iter_records
from rollbook.ledger.record import Record
from rollbook.projections import lists
from rollbook.projections.board import align_columns
from rollbook.projections.text.english import format_local_time, sanitize_text
lazy from rollbook.application.queries.recaps import RecapBuilder


@declare_command("list")
def list_sessions(invocation: Invocation) -> None:
    """List the sessions, and the sittings of any imported rolls.

    \b
    Example: rollbook session list
    """
    entries, sittings = list_session_entries(invocation.record), list_sittings(invocation.record)
    invocation.print_result(
        lambda: {"sessions": to_builtins(entries), "sittings": lists.build_sittings_json(sittings)},
        lambda: lists.format_sessions(entries, sittings),
    )


@declare_command("list")
def list_fights(invocation: Invocation) -> None:
    """List the fights.

    \b
    Example: rollbook fight list
    """
    entries = list_fight_entries(invocation.record)
    invocation.print_result(
        lambda: {"fights": to_builtins(entries)}, lambda: lists.format_fights(entries)
    )


@declare_command("list")
@click.argument("session", type=int, required=False)
@click.option("--sitting", type=int, metavar="N", help="An imported evening.")
@click.option("--all", "include_left_out", is_flag=True, help="With the passages left out.")
def list_passages(
    invocation: Invocation, session: int | None, sitting: int | None, include_left_out: bool
) -> None:
    """List the passages of the players' recap with their keys, the latest recap by default.

    \b
    Example: rollbook passage list --all
    """
    if session is not None and sitting is not None:
        raise BadUsage("Sessions and sittings are numbered separately. Give SESSION or --sitting.")
    entries = [
        entry
        for entry in RecapBuilder(invocation.record, gm=False).list_passage_entries(
            session, sitting
        )
        if include_left_out or entry.status != "left-out"
    ]
    rows = [(entry.key, entry.status, sanitize_text(entry.text)) for entry in entries]
    invocation.print_result(
        lambda: {"passages": to_builtins(entries)},
        lambda: align_columns(rows) if rows else ["The recap has no passages."],
    )


@declare_command("campaigns")
def list_campaigns(invocation: Invocation) -> None:
    """List the campaigns in a PostgreSQL database, or the one in a file.

    \b
    Example: rollbook campaigns --ledger postgresql://gm@db.example/tables
    """
    summaries = [
        _summarize_campaign(name, record) for name, record in iter_records(invocation.location)
    ]
    invocation.print_result(
        lambda: {"campaigns": [json_fields for json_fields, _ in summaries]},
        lambda: (
            align_columns(
                [("Campaign", "Game", "Events", "Last played"), *(row for _, row in summaries)]
            )
            if summaries
            else ["There are no campaigns yet. `rollbook init NAME --system GAME` starts one."]
        ),
    )


def _summarize_campaign(campaign: str, record: Record) -> tuple[dict[str, Any], Sequence[str]]:
    """Return the JSON and the table row for `campaign`.

    An unreadable campaign in a database gets an error row, so the others are still listed.
    """
    try:
        head, name = record.get_head(), record.get_state_at(2).record.name
        command = record.find_command_event(head)
    except LedgerError as error:
        if not campaign or error.code not in ("damaged", "newer-format"):
            raise
        return {"campaign": campaign, "error": error.code}, (campaign, "", "", f"({error.code})")
    campaign, game, last_played = campaign or name, record.system.name, command and command.at
    json_fields = {
        "campaign": campaign,
        "name": name,
        "system": game,
        "events": head,
        "last_played": last_played,
    }
    title = name if campaign == name else f"{campaign} ({name})"
    return json_fields, (
        title,
        game,
        f"{head:,}",
        format_local_time(last_played) if last_played else "",
    )
