"""`imports`, `imports withdraw` and `character merge`."""

from datetime import datetime

import click
from msgspec import Struct, to_builtins

from rollbook.application.commands.declaration import Group, action
from rollbook.application.commands.parameters import CHARACTER
from rollbook.application.commands.reply import Reply
from rollbook.domain.imported.revisions import ImportWithdrawn
from rollbook.domain.rules.import_revisions import MergeCharacter, WithdrawImport
from rollbook.ledger.draft import Draft
from rollbook.ledger.record import Record
from rollbook.projections.board import align_columns
from rollbook.projections.text.english import format_local_time
lazy from rollbook.application.corrections.import_revisions import build_merge, build_withdrawal
lazy from rollbook.ledger.lookups.imported import list_imports


class _ImportSummary(Struct, frozen=True):
    """Import `number`, which stored the events `first` to `last` at the time `at`.

    `fights` are the numbers of the fights that the import added, not of those that it only revised.
    """

    number: int
    at: datetime
    file: str
    format: str
    first: int
    last: int
    fights: list[int]
    withdrawn: bool


def _list_import_summaries(record: Record) -> list[_ImportSummary]:
    first_events: dict[int, int] = {}
    for entry in record.query_index("imported-fight", ""):
        first_events.setdefault(entry.value, entry.n)
    return [
        _ImportSummary(
            number,
            command_event.at,
            command_event.command.file,
            command_event.command.format,
            first,
            last,
            [fight_number for fight_number, n in first_events.items() if first <= n <= last],
            is_withdrawn,
        )
        for number, first, last, command_event, is_withdrawn in list_imports(record)
    ]


def _build_listing(record: Record) -> Reply:
    summaries = _list_import_summaries(record)
    rows = [
        (
            str(summary.number),
            format_local_time(summary.at),
            summary.file,
            f"#{summary.first} to #{summary.last}",
            str(len(summary.fights)),
            "withdrawn" if summary.withdrawn else "",
        )
        for summary in summaries
    ]
    lines = (
        align_columns([("Import", "Imported at", "File", "Events", "Fights", ""), *rows])
        if rows
        else ["Nothing has been imported yet. `import FILE` imports a log."]
    )
    return Reply(lines, {"imports": to_builtins(summaries)})


imports_group = Group("imports", "List the imports, or withdraw one.", _build_listing)


def _build_withdrawal_reply(record: Record, events: range) -> Reply:
    """Report the import that `events` withdrew, by its number in `imports` and its file."""
    withdrawal = record.get_event(events[-1])
    assert isinstance(withdrawal, ImportWithdrawn)
    (entry,) = (entry for entry in list_imports(record) if entry.first == withdrawal.first)
    file = entry.command_event.command.file
    return Reply([f"Import {entry.number}, of {file}, is now left out of every view."], {})


@action("imports withdraw", build_advice=_build_withdrawal_reply)
@click.argument("number", type=int)
def withdraw_import(draft: Draft, number: int) -> WithdrawImport:
    """Take an import out of every view. Its events stay in the chain, and `verify` lists this.

    Undo does not bring it back, but the same file can be imported again.

    \b
    Example: rollbook imports withdraw 1
    """
    return build_withdrawal(draft, number)


@action("character merge")
@click.argument("name", type=CHARACTER)
@click.argument("into", type=CHARACTER)
def merge_character(draft: Draft, name: str, into: str) -> MergeCharacter:
    """Give INTO all that NAME did in imported logs, and remove NAME's sheet.

    Later imports follow the merge. It cannot be undone, so both names must be given in full.

    \b
    Example: rollbook character merge Mirela Osric
    """
    return build_merge(draft, name, into)
