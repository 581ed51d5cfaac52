"""The room's search, which returns whole commands and scans from the newest backwards."""

from collections.abc import Sequence
from itertools import groupby

from msgspec import Struct

from rollbook.application.games import get_view
from rollbook.application.queries.fight_events import select_fight_events
from rollbook.domain.core.names import fold_for_search
from rollbook.domain.core.roll import Rolled
from rollbook.domain.imported.revisions import is_imported
from rollbook.domain.step import Step
from rollbook.ledger.lookups.imported import iter_effective_steps
from rollbook.ledger.lookups.spans import Span
from rollbook.ledger.record import Record
from rollbook.projections import log
from rollbook.projections.view import AnyView

_TARGET_RESULT_COUNT = 30
_BATCH_SIZE = 500
_MAX_BATCHES = 20


class SearchCriteria(Struct, frozen=True):
    """A command must meet every criterion that is set.

    The command must contain every word of `text`. One match is enough among `actor_ids`, and
    likewise among `target_ids`.
    """

    text: str = ""
    actor_ids: frozenset[int] = frozenset()
    target_ids: frozenset[int] = frozenset()
    fight: int = 0
    rolls_only: bool = False

    def matches(self, view: AnyView, command_steps: Sequence[Step]) -> bool:
        if self.rolls_only and not any(isinstance(step.event, Rolled) for step in command_steps):
            return False
        if self.actor_ids and not any(
            self.actor_ids & _get_actor_ids(view, step) for step in command_steps
        ):
            return False
        if self.target_ids and all(
            self.target_ids.isdisjoint(view.list_target_ids(step)) for step in command_steps
        ):
            return False
        described_steps = [
            step.apply_amendment() for step in command_steps if log.has_description(view, step)
        ]
        text = (
            fold_for_search(" ".join(log.format_log_line(view, step) for step in described_steps))
            if self.text
            else ""
        )
        words = fold_for_search(self.text).split()
        return bool(described_steps) and all(word in text for word in words)


def search_backwards(
    record: Record, criteria: SearchCriteria, before: int, *, players: bool
) -> tuple[list[Step], int | None]:
    """Return the steps of the matching commands before event `before`, in order, and a cursor.

    The cursor is the `before` of the next call, or None when nothing is left. Each call reads at
    most `_MAX_BATCHES` batches, to bound its duration.
    """
    view, matches = get_view(record), list[list[Step]]()
    fight = (
        select_fight_events(record, [criteria.fight], players=players) if criteria.fight else None
    )
    span = fight.span if fight else Span(1, record.get_head())
    last = min(span.last, before - 1)
    for _ in range(_MAX_BATCHES):
        if last < span.first or len(matches) >= _TARGET_RESULT_COUNT:
            break
        first = max(span.first, last - _BATCH_SIZE + 1)
        if (
            command_event := record.find_command_event(first)
        ) and first - command_event.n < _BATCH_SIZE:
            first = command_event.n
        steps = (
            step
            for step in iter_effective_steps(record, first, last, for_players=players)
            if fight is None or step.event.n in fight
        )
        commands = (list(group) for _, group in groupby(steps, _get_group_key))
        matches[:0] = (command for command in commands if criteria.matches(view, command))
        last = first - 1
    return [
        step for command in matches for step in command
    ], last + 1 if last >= span.first else None


def _get_group_key(step: Step) -> object:
    """Return the key that groups steps into results: the command, or an imported event alone."""
    return step.event.n if is_imported(step.event) else step.command_event


def _get_actor_ids(view: AnyView, step: Step) -> set[int]:
    """Return the ids of the rollers in `step`, or of those involved other than as its targets."""
    involved_ids = set(step.event.character_ids_involved)
    return (
        involved_ids
        if isinstance(step.event, Rolled)
        else involved_ids - set(view.list_target_ids(step))
    )
