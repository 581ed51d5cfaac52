"""When a player may still correct a sheet that they have made."""

from itertools import dropwhile

from rollbook.domain.core.event import CommandRecorded
from rollbook.domain.core.roll import Rolled
from rollbook.domain.core.state import Character
from rollbook.ledger.record import Record

_MAX_AGE_EVENTS = 500


def is_created_by(record: Record, sheet: Character, player: str) -> bool:
    """Return whether `player` gave the command that added `sheet`."""
    command_event = record.find_command_event(sheet.id)
    return command_event is not None and command_event.author == player


def is_new_sheet_of(record: Record, sheet: Character, player: str) -> bool:
    """Return whether `player` recently added `sheet`, which has not fought or rolled since."""
    head = record.get_head()
    if head - sheet.id > _MAX_AGE_EVENTS or not is_created_by(record, sheet, player):
        return False
    later_events = dropwhile(
        lambda event: not isinstance(event, CommandRecorded), record.iter_events(sheet.id, head)
    )
    return not record.query_index("fought", sheet.id) and not any(
        isinstance(event, Rolled) and event.character == sheet.id and event.privacy == "P"
        for event in later_events
    )
