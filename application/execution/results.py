"""The result of a write, which is the same for every entry point."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from rollbook.application.commands.reply import EMPTY_REPLY, Reply
from rollbook.application.games import get_view
from rollbook.domain.core.message import TERMINAL, Message
from rollbook.domain.step import Step
from rollbook.ledger.record import Record
from rollbook.projections import log
from rollbook.projections.view import AnyView


class CommandResult(Struct, frozen=True):
    """The stored events as their sender may see them, with the `view` that describes them.

    If `repeated`, an earlier request with the same id stored them.
    """

    view: AnyView
    steps: Sequence[Step]
    receipt: str
    warnings: Sequence[Message]
    reply: Reply
    repeated: bool

    @property
    def events(self) -> range:
        return range(self.steps[0].event.n, self.steps[-1].event.n + 1)

    def build_json(self) -> dict[str, Any]:
        """Return what `--json` prints and the Python API returns."""
        return {
            "events": [log.build_event_json(self.view, step) for step in self.steps],
            "receipt": self.receipt,
            "warnings": TERMINAL.render_lines(self.warnings),
            **self.reply.json_fields,
        }


def read_result(
    record: Record,
    events: range,
    warnings: Sequence[Message] = (),
    reply: Reply = EMPTY_REPLY,
    *,
    repeated: bool = False,
    is_gm: bool = True,
) -> CommandResult:
    """Return the result of the write that stored `events` in `record`."""
    steps = list(record.iter_steps(events[0], events[-1], for_players=not is_gm))
    receipt = str(record.get_receipt(events[-1]))
    return CommandResult(get_view(record), steps, receipt, warnings, reply, repeated)
