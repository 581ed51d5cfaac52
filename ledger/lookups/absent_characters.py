"""Finding the characters who have left the scene but are not retired."""

from rollbook.ledger.index import IndexKind
from rollbook.ledger.record import Record


def find_fled_npc_ids(record: Record) -> set[int]:
    """Return the ids of the NPCs who fled a fight and have not been in one since."""
    npc_ids = [
        character_id for character_id, sheet in record.state.game.characters.items() if sheet.npc
    ]
    fled_ids = (
        {int(entry.key) for entry in record.query_index("fled", *npc_ids)} if npc_ids else set()
    )
    return {
        character_id
        for character_id in fled_ids
        if _find_latest_event_number(record, "fled", character_id)
        > _find_latest_event_number(record, "fought", character_id)
    }


def _find_latest_event_number(record: Record, kind: IndexKind, character_id: int) -> int:
    """Return the number of the character's last unstruck event of `kind`, or 0 if there is none."""
    events = (
        record.get_event(entry.n) for entry in reversed(record.query_index(kind, character_id))
    )
    return next((event.n for event in events if not record.is_struck(event)), 0)
