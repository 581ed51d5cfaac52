"""One run of a command: its common options, and the record that they identify."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from rollbook.application.commands.common_options import CommonSettings
from rollbook.application.commands.users import User
from rollbook.application.games import get_view
from rollbook.cli.output import terminal
from rollbook.domain.core.errors import LedgerError, RollbookError
from rollbook.domain.core.message import TERMINAL, Message
from rollbook.ledger.draft import GM
from rollbook.ledger.ledger import Ledger
from rollbook.ledger.location import DEFAULT_LEDGER_PATH, Location, open_record, require_writable
from rollbook.ledger.record import Record
from rollbook.projections.view import AnyView
lazy from rollbook.application.maintenance.recovery import format_error_with_advice
lazy from rollbook.application.service import CampaignService


@dataclass
class Invocation(CommonSettings):
    """The options, open records and warnings of one command.

    With `prompts_for_dice`, every roll of a player's character prompts for its faces through
    `read_line`.

    The console keeps one record open for all its commands, and passes it as `borrowed_record`. That
    record is used unless `--ledger` names another, and is not closed here.

    `printed_event_ranges` collects the events that the command has recorded and printed.
    """

    ledger: str = DEFAULT_LEDGER_PATH
    prompts_for_dice: bool = False
    read_line: Callable[[str], str] = terminal.read_line
    borrowed_record: tuple[Location, Record] | None = None
    printed_event_ranges: list[range] = field(default_factory=list, init=False)
    warnings: list[str] = field(default_factory=list, init=False)
    _open_records: dict[Location, Record] = field(default_factory=dict, init=False)
    _open_errors: dict[Location, LedgerError] = field(default_factory=dict, init=False)

    @classmethod
    def from_environment(cls) -> Invocation:
        return cls(
            os.environ.get("ROLLBOOK_LEDGER") or DEFAULT_LEDGER_PATH,
            os.environ.get("ROLLBOOK_CAMPAIGN", ""),
            os.environ.get("ROLLBOOK_AUTHOR") or GM,
        )

    @property
    def location(self) -> Location:
        return Location(self.ledger, self.campaign)

    @property
    def record(self) -> Record:
        """The ledger or the export, opened when first needed."""
        location = self.location
        if record := self._find_open_record():
            return record
        if location in self._open_errors:  # Wait only once for an unresponsive database.
            raise self._open_errors[location]
        try:
            self._open_records[location] = open_record(location)
        except LedgerError as error:
            self._open_errors[location] = error
            raise
        return self._open_records[location]

    @property
    def writable_ledger(self) -> Ledger:
        return require_writable(self.record)

    @property
    def service(self) -> CampaignService:
        return CampaignService(self.record)

    @property
    def user(self) -> User:
        return User.for_owner(self.author)

    @property
    def view(self) -> AnyView:
        return get_view(self.record)

    def print_result(
        self, build_json: Callable[[], object], build_lines: Callable[[], Iterable[str]]
    ) -> None:
        """Print the result of `build_json` with `--json`, else of `build_lines`.

        Only one of the two functions is called.
        """
        if self.json:
            terminal.emit_json(build_json())
        else:
            terminal.print_lines(build_lines())

    def report_warning(self, warning: Message) -> None:
        """Print `warning` now, in case the command fails, and keep it for the result's JSON."""
        self.warnings.append(text := TERMINAL.render(warning))
        terminal.print_to_stderr(f"Warning: {text}")

    def describe_error(self, error: RollbookError) -> str:
        """Return the message of `error`, with recovery advice if the command used the ledger."""
        if self.location in self._open_errors:
            return format_error_with_advice(error, self.location)
        record = self._find_open_record()
        return format_error_with_advice(error, record) if record else error.message

    def _find_open_record(self) -> Record | None:
        if self.borrowed_record and self.borrowed_record[0] == self.location:
            return self.borrowed_record[1]
        return self._open_records.get(self.location)

    def close(self) -> None:
        self._open_errors.clear()
        while self._open_records:
            self._open_records.popitem()[1].close()
