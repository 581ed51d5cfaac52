"""A character's sheet, and the GM's secret notes about that character."""

from typing import Any

from rollbook.application.games import get_view
from rollbook.domain.core.state import AnyState, Character
from rollbook.domain.rules.story import Noted
from rollbook.ledger.record import Record
from rollbook.projections import board


def list_character_notes(record: Record, character_id: int, last: int) -> list[Noted]:
    """Return the character's active notes up to event `last`, in their latest wording."""
    steps = record.list_steps(
        entry.n for entry in record.query_index("note", character_id, last=last)
    )
    active_events = (
        step.apply_amendment().event for step in steps if not (step.struck or step.is_withdrawn)
    )
    return [event for event in active_events if isinstance(event, Noted)]


def build_sheet_json(
    record: Record, state: AnyState, sheet: Character, *, gm: bool
) -> dict[str, Any]:
    notes = list_character_notes(record, sheet.id, state.n) if gm else []
    sheet_fields = board.build_sheet_json(get_view(record), state.game, sheet)
    return sheet_fields | (
        {"notes": [{"n": note.n, "text": note.text} for note in notes]} if notes else {}
    )


def build_note_rows(record: Record, state: AnyState, sheet: Character) -> list[tuple[str, str]]:
    """Return the notes on `sheet` as labelled rows, to follow the sheet's own rows."""
    return [
        ("" if line_index else f"Note #{note.n}", line)
        for note in list_character_notes(record, sheet.id, state.n)
        for line_index, line in enumerate(note.text.splitlines())
    ]
