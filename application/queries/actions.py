"""The action of each event in a page of the record, wherever that page begins."""

from collections.abc import Iterable, Iterator

from rollbook.application.games import get_view
from rollbook.domain.step import Step
from rollbook.ledger.record import Record
from rollbook.projections.actions.grouping import group_actions, is_action_boundary


def find_action_numbers(
    record: Record, steps: Iterable[Step], *, for_players: bool
) -> dict[int, int]:
    """Map the event number of each of `steps` to the number of its action.

    `steps` must be in event order. They may begin in the middle of a request, and may have gaps.
    """

    def iter_steps_with_request_starts() -> Iterator[Step]:
        previous_number = 0
        for step in steps:
            if not is_action_boundary(step):
                first = max(step.request_number, previous_number + 1)
                yield from record.iter_steps(first, step.event.n - 1, for_players=for_players)
            yield step
            previous_number = step.event.n

    actions = group_actions(get_view(record), iter_steps_with_request_starts())
    return {step.event.n: action.n for action in actions for step in action.steps}
