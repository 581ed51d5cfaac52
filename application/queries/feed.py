"""The feed's entries, as JSON."""

from collections.abc import Sequence
from typing import Any

from rollbook.application.games import get_view
from rollbook.application.queries.actions import find_action_numbers
from rollbook.domain.step import Step
from rollbook.ledger.lookups.imported import apply_merges_to_step, load_import_revisions
from rollbook.ledger.record import Record
from rollbook.projections.feed.entry import build_feed_entry


def build_entries(
    record: Record, steps: Sequence[Step], *, for_players: bool
) -> list[dict[str, Any]]:
    """Return the entry of each of `steps`, with the number of the action that it belongs to.

    An event of a withdrawn import keeps its entry, since the page loads ranges of event numbers,
    but has no line.
    """
    view, revisions = get_view(record), load_import_revisions(record)
    action_numbers = find_action_numbers(record, steps, for_players=for_players)
    entries = [build_feed_entry(view, apply_merges_to_step(revisions, step)) for step in steps]
    for entry in entries:
        entry["feed"]["action"] = action_numbers[entry["n"]]
        if revisions.is_withdrawn(entry["n"]):
            entry["feed"] |= {"shown": False, "line": None}
    return entries
