"""The Python API. It accepts the CLI's commands, and returns the JSON that `--json` prints."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from types import TracebackType
from typing import Any, Self

import msgspec

from rollbook.application.commands.users import User
from rollbook.application.games import get_view
from rollbook.application.maintenance.recovery import format_error_with_advice
from rollbook.application.parsing.submissions import Submission
from rollbook.application.queries.sheets import build_sheet_json
from rollbook.application.queries.verify import (
    build_report_json,
    parse_receipts,
    parse_single_receipt,
)
from rollbook.application.service import CampaignService
from rollbook.domain.core.errors import LedgerError
from rollbook.domain.core.hidden_characters import get_visible_state
from rollbook.domain.core.names import resolve_character
from rollbook.domain.step import Step
from rollbook.ledger import location
from rollbook.ledger.chain import ANSWERED_LABEL, find_receipts
from rollbook.ledger.draft import GM
from rollbook.ledger.record import Record
from rollbook.ledger.verify import verify_record
from rollbook.projections import board, log

Json = dict[str, Any]


class Campaign:
    """An open ledger or export, from `open` or `create`. Close it, or use it in a `with`."""

    def __init__(self, record: Record) -> None:
        self._record: Record | None = record
        self._service = CampaignService(record)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        error_type: type[BaseException] | None,
        error: BaseException | None,
        _: TracebackType | None,
    ) -> None:
        self.close()

    def close(self) -> None:
        record, self._record = self._record, None
        if record:
            record.close()

    @contextmanager
    def _use_record(self) -> Iterator[Record]:
        """Yield the open record. Raise `LedgerError` if the campaign has been closed."""
        if self._record is None:
            raise LedgerError("This campaign has been closed. Open it again.", code="closed")
        with _add_recovery_advice(self._record):
            yield self._record

    def _read_next_step(self, steps: Iterator[Step]) -> Step | None:
        with self._use_record():  # The campaign may be closed between steps.
            return next(steps, None)

    def execute(self, command: str | Sequence[str], *, author: str = GM, id: str = "") -> Json:
        """Record `command`, a line or a list of arguments, and return what `--json` prints.

        A command sent again with the same `author` and `id` returns its first result.
        """
        submission = Submission(
            command if isinstance(command, str) else tuple(map(str, command)), id=id
        )
        with self._use_record():
            return self._service.execute(User.for_owner(author), submission).build_json()

    def state(self, name: str | None = None, *, at: int | None = None) -> Json:
        """Return what `show --json` prints: the board, or the sheet of the character `name`.

        If `at` is given, use the state just after that event instead of the current state.
        """
        with self._use_record() as record:
            state = get_visible_state(
                record.state if at is None else record.get_state_at(at), gm=True
            )
            if name is None:
                return _to_plain_json(board.build_board_json(get_view(record), state))
            return _to_plain_json(
                build_sheet_json(record, state, resolve_character(state.game, name), gm=True)
            )

    def events(self, first: int = 1, last: int | None = None) -> Iterator[Json]:
        """Yield the events from `first` to `last`, inclusive, as `log --json` prints them."""
        with self._use_record() as record:
            view = get_view(record)
            last = record.get_head() if last is None else min(last, record.get_head())
        steps = record.iter_steps(max(1, first), last)
        return (
            log.build_event_json(view, step)
            for step in iter(lambda: self._read_next_step(steps), None)
        )

    def verify(self, receipts: Sequence[str] = (), *, since: str | None = None) -> Json:
        """Verify the record and `receipts`, and return what `verify --json` prints.

        If the receipt `since` is given, dice and rules are checked only after its event.
        """
        texts = [receipts] if isinstance(receipts, str) else receipts
        parsed_receipts = [receipt for text in texts for receipt in parse_receipts(text)]
        answered_receipts = [
            receipt for text in texts for receipt in find_receipts(text, ANSWERED_LABEL)
        ]
        with self._use_record() as record:
            since_receipt = None if since is None else parse_single_receipt(since)
            return build_report_json(
                verify_record(
                    record,
                    parsed_receipts,
                    since=since_receipt,
                    answered_receipts=answered_receipts,
                )
            )


def open(
    ledger: str | os.PathLike[str] = location.DEFAULT_LEDGER_PATH, *, campaign: str = ""
) -> Campaign:
    """Open a ledger file, a `postgresql://` URL with its `campaign`, or a read-only export."""
    ledger_location = location.Location(os.fspath(ledger), campaign)
    with _add_recovery_advice(ledger_location):
        return Campaign(location.open_record(ledger_location))


def create(
    ledger: str | os.PathLike[str],
    name: str,
    *,
    system: str,
    rules: Mapping[str, str | int] | None = None,
    campaign: str = "",
    preset: str = "",
) -> Campaign:
    """Start a campaign, as `init` does. It never overwrites a ledger."""
    rule_pairs = [(key, str(value)) for key, value in (rules or {}).items()]
    ledger_location = location.Location(os.fspath(ledger), campaign)
    return Campaign(
        location.create_ledger(ledger_location, name, system, rule_pairs, preset=preset)
    )


@contextmanager
def _add_recovery_advice(ledger: Record | location.Location) -> Iterator[None]:
    """Add advice on recovering `ledger` to the message of any `LedgerError` from the block."""
    try:
        yield
    except LedgerError as error:
        error.message = format_error_with_advice(error, ledger)
        error.args = (error.message,)
        raise


def _to_plain_json(data: Json) -> Json:
    """Convert `data` to built-in JSON types, whatever types a game's view uses."""
    return msgspec.json.decode(msgspec.json.encode(data), type=Json)
