"""Exports rolls as CSV, one row per roll."""

import csv
import io
from collections.abc import Iterable, Iterator
from unicodedata import normalize

from rollbook.domain.core.roll import Rolled
from rollbook.domain.step import Step
from rollbook.projections.log import find_event_time
from rollbook.projections.text.dice import format_faces, format_notation
from rollbook.projections.text.english import sanitize_text

HEADER = (
    *("event", "time", "session", "fight", "author", "character", "purpose", "for"),
    *("dice", "faces", "total", "source", "proof", "struck", "secret", "kept from"),
)

_ROWS_PER_CHUNK = 500


def iter_csv_chunks(steps: Iterable[Step]) -> Iterator[bytes]:
    """Yield the rolls in `steps` as chunks of UTF-8 CSV.

    The output starts with a byte order mark, without which Excel misreads accented letters.
    """
    buffer = io.StringIO()
    buffer.write("\ufeff")
    writer = csv.writer(buffer, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(HEADER)
    rolls = ((step, step.event) for step in steps if isinstance(step.event, Rolled))
    for row_count, (step, roll) in enumerate(rolls, 1):
        writer.writerow(
            [
                _escape_cell(cell) if isinstance(cell, str) else cell
                for cell in _build_row(step, roll)
            ]
        )
        if row_count % _ROWS_PER_CHUNK == 0:
            yield buffer.getvalue().encode()
            buffer.seek(0)
            buffer.truncate()
    yield buffer.getvalue().encode()


def _build_row(step: Step, roll: Rolled) -> tuple[str | int | None, ...]:
    timestamp = find_event_time(step)
    session = step.before.record.session
    fight = step.before.game.fight
    is_local = roll.origin is None
    return (
        roll.n,
        timestamp.isoformat() if timestamp else None,
        session.number if session and is_local else None,
        fight.number if fight and is_local else None,
        roll.origin.player
        if roll.origin
        else step.command_event.author
        if step.command_event
        else None,
        roll.roller_name,
        roll.purpose,
        _get_roll_intent(step.apply_amendment()),
        (roll.origin and roll.origin.formula) or format_notation(roll),
        # Without the brackets, a spreadsheet would parse "3 5 10" as a date.
        " ".join(f"[{format_faces(dice.faces, fate=dice.fate)}]" for dice in roll.dice),
        roll.total,
        roll.source,
        step.proof,
        "yes" if step.struck else "no",
        "yes" if roll.blind else "no",
        roll.kept.n if roll.kept else None,
    )


def _get_roll_intent(step: Step) -> str:
    assert isinstance(step.event, Rolled)
    return (
        step.event.intent
        or step.event.label
        or (step.command_event.command.intent if step.command_event else "")
    )


def _escape_cell(cell: str) -> str:
    """Sanitize `cell`, and prefix an apostrophe if a spreadsheet could run it as a formula."""
    looks_like_formula = normalize("NFKC", cell[:8]).lstrip().startswith(("=", "+", "-", "@"))
    return (
        f"'{sanitize_text(cell)}"
        if looks_like_formula or cell[:8].isspace()
        else sanitize_text(cell)
    )
