"""Recording imported sheets, as characters or as templates, in one transaction."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from msgspec import Struct

from rollbook.application.commands.parameters import add_default_npc_trait
from rollbook.application.games import get_game_definition
from rollbook.application.imports.recording import run_without_storing
from rollbook.domain.core import limits, names
from rollbook.domain.core.errors import BadFile, Refused
from rollbook.domain.core.event import Command
from rollbook.domain.core.hidden_characters import include_hidden
from rollbook.domain.core.message import Message, join_sentences
from rollbook.domain.core.state import Character
from rollbook.domain.rules.characters import AddCharacter, Change, CharacterChanged, SetCharacter
from rollbook.importers.sheets.file_sheet import IGNORE_HINT, FileSheet
from rollbook.ledger.draft import Author, Draft
from rollbook.ledger.ledger import Ledger

_BAD_TRAIT_ERROR_CODES = ("unknown-name", "bad-value")


class RecordedSheets(Struct, frozen=True):
    """The result of importing sheets.

    `hidden` has the names in `added`, `changed` and `unchanged` that the players cannot see.
    """

    events: range
    added: Sequence[str]
    changed: Sequence[str]
    unchanged: Sequence[str]
    warnings: Sequence[Message]
    hidden: Sequence[str]
    changes_by_name: Mapping[str, Sequence[Change]]

    def list_change_lines(self) -> list[str]:
        """Return a line for each changed value, such as `Thorn: hp from 9 to 12`."""
        return [
            f"{name}: {change.key} from {change.old or 'nothing'} to {change.new or 'nothing'}"
            for name, changes in self.changes_by_name.items()
            for change in changes
        ]


def record_sheets(
    ledger: Ledger, sheets: Sequence[FileSheet], author: Author, *, dry_run: bool, hidden: bool
) -> RecordedSheets:
    """Add each character, or update the one that has that name.

    A new character is hidden if `hidden` is set, or if their sheet is marked as hidden.

    A dry run comes first, to find the sheets that change nothing. No event is stored for those.
    """
    expand_template = get_game_definition(ledger).expand_template

    def record(draft: Draft, skipped_names: Sequence[str] = ()) -> RecordedSheets:
        first_event_number, existing = draft.get_head() + 1, include_hidden(draft.game).characters
        changes_by_name: dict[str, Sequence[Change]] = {}
        unchanged = [*skipped_names]
        for sheet in (file_sheet for file_sheet in sheets if file_sheet.name not in skipped_names):
            with _add_error_location(sheet):
                events = [
                    event
                    for command in _iter_sheet_commands(
                        draft, sheet, hidden=hidden or bool(sheet.hidden) or sheet.starts_hidden
                    )
                    for event in draft.execute(expand_template(draft.game, command), author)
                ]
            edits = [event for event in events if isinstance(event, CharacterChanged)]
            _check_hidden_values_stay_hidden(sheet, edits)
            changes_by_name |= {edit.sheet.name: edit.changes for edit in edits if edit.changes}
            # Updating a character gives two events: the command and a `CharacterChanged`.
            only_edits = len(events) == 2 * len(edits)
            if only_edits and not any(edit.changes for edit in edits):
                unchanged.append(sheet.name)
        changed, all_characters = [*changes_by_name], include_hidden(draft.game).characters
        added = [
            sheet.name
            for character_id, sheet in all_characters.items()
            if character_id not in existing
        ]
        new_events = range(first_event_number, draft.get_head() + 1)
        hidden_names = {sheet.name for sheet in draft.game.hidden.values()}
        listed_hidden = [name for name in (*added, *changed, *unchanged) if name in hidden_names]
        return RecordedSheets(
            new_events, added, changed, unchanged, draft.warnings, listed_hidden, changes_by_name
        )

    dry_run_result = run_without_storing(ledger, record)
    return (
        dry_run_result
        if dry_run
        else ledger.write(lambda draft: record(draft, dry_run_result.unchanged))
    )


def record_templates(
    ledger: Ledger, sheets: Sequence[FileSheet], author: Author, *, dry_run: bool, hidden: bool
) -> RecordedSheets:
    """Store `sheets` as templates, with one command. `added` includes those that it replaces.

    `hidden` has no effect, because only the GM sees a template.
    """
    build_command = get_game_definition(ledger).build_templates_command

    def record(draft: Draft) -> RecordedSheets:
        first_event_number, added, unchanged = draft.get_head() + 1, {}, []
        for sheet in sheets:
            traits = tuple(map(_restore_hit_points, sheet.traits))
            with _add_error_location(sheet):
                if build_command(draft.game, {sheet.name: traits}):
                    added[sheet.name] = traits
                else:
                    unchanged.append(sheet.name)
        if command := build_command(draft.game, added):
            draft.execute(command, author)
        events = range(first_event_number, draft.get_head() + 1)
        return RecordedSheets(events, list(added), (), unchanged, draft.warnings, (), {})

    return run_without_storing(ledger, record) if dry_run else ledger.write(record)


def iter_unmapped_lines(sheets: Sequence[FileSheet]) -> Iterator[str]:
    if any(sheet.unmapped for sheet in sheets):
        yield "Not mapped, and so left to the table:"
    yield from (
        f"  {sheet.name}: {'; '.join(sheet.unmapped)}" for sheet in sheets if sheet.unmapped
    )


def _restore_hit_points(trait: tuple[str, str]) -> tuple[str, str]:
    """Return `hp=12` for `hp=3/12`, since a creature made from a template starts unhurt."""
    key, text = trait
    return key, re.sub(r"^[0-9]+/(?=[0-9]+$)", "", text) if key == "hp" else text


def _check_hidden_values_stay_hidden(
    sheet: FileSheet, edits: Sequence[CharacterChanged[Character]]
) -> None:
    """Refuse a sheet that is marked as hidden if it would change a public character."""
    for edit in edits:
        if sheet.hidden and edit.changes and not edit.hidden:
            raise BadFile(
                f"{sheet.location} is marked as hidden, but {edit.sheet.name} is already public, "
                "so the players would see the new values. Remove the mark, or use another name. "
                "Nothing was imported.",
                code="name-taken",
            )


def _iter_sheet_commands(draft: Draft, sheet: FileSheet, *, hidden: bool) -> Iterator[Command]:
    """Yield the commands that import `sheet`. A `count` of N gives `NAME 1` to `NAME N`."""
    traits = tuple(pair for pair in sheet.traits if names.make_key(pair[0]) != "count")
    member_names = [sheet.name]
    for key, value in sheet.traits:
        if names.make_key(key) == "count":
            count = limits.parse_integer(value, "count", 1, limits.MAX_CHARACTERS)
            member_names = [f"{sheet.name} {number}" for number in range(1, count + 1)]
    for name in member_names:
        if existing := names.find_character_by_name(include_hidden(draft.game), name):
            yield SetCharacter((existing.id,), traits, hidden=existing.id in draft.game.hidden)
        else:
            yield AddCharacter(
                name, add_default_npc_trait(traits) if hidden else traits, hidden=hidden
            )


@contextmanager
def _add_error_location(sheet: FileSheet) -> Iterator[None]:
    """Convert a refusal to a `BadFile` that names the location of `sheet` in its file."""
    try:
        yield
    except Refused as refusal:
        hint = IGNORE_HINT if refusal.code in _BAD_TRAIT_ERROR_CODES else ""
        raise BadFile(
            join_sentences(t"{sheet.location}: {refusal.content}", hint, "Nothing was imported."),
            code=refusal.code,
        ) from None
