"""`CampaignService`, through which every entry point writes to a campaign and follows it."""

from collections.abc import AsyncGenerator, Callable
from contextlib import suppress
from functools import cached_property
from typing import Concatenate

from rollbook.application.commands.permissions import authorize_request
from rollbook.application.commands.reply import EMPTY_REPLY, Reply
from rollbook.application.commands.requests import Request
from rollbook.application.commands.users import User
from rollbook.application.execution.batch_writer import BatchWriter
from rollbook.application.execution.execution import DicePrompt, Execution, Outcome
from rollbook.application.execution.results import CommandResult, read_result
from rollbook.application.maintenance.backups import run_backup_checks
from rollbook.domain.core.errors import LedgerError, MissingFacesError
from rollbook.ledger.ledger import Ledger
from rollbook.ledger.location import require_writable
from rollbook.ledger.record import Record
lazy from rollbook.application.execution.preview import Preview, preview_request
lazy from rollbook.application.execution.scripts import run_script
lazy from rollbook.application.parsing.submissions import Submission, parse_submission
lazy from rollbook.application.subscriptions.broadcaster import EventBroadcaster
lazy from rollbook.application.subscriptions.updates import Presence, Update


class CampaignService:
    """The operations on one campaign, each on behalf of a `User`.

    Services share no state, so a process may hold one for each of many campaigns. Any thread may
    call the synchronous methods, which block on the ledger. The caller opens and closes `record`.
    `on_error` receives the errors that occur while the ledger is watched for subscribers.
    """

    def __init__(
        self, record: Record, on_error: Callable[[LedgerError], None] = lambda error: None
    ) -> None:
        self.record, self._on_error = record, on_error
        self._writer = BatchWriter(on_stored=self.notify_subscribers)
        self._is_watching = False

    @property
    def ledger(self) -> Ledger:
        """The record as a ledger. It raises `LedgerError` if the record is a read-only export."""
        return require_writable(self.record)

    def execute(
        self, user: User, submission: Submission | Request, dice_prompt: DicePrompt | None = None
    ) -> CommandResult:
        """Store the command in `submission`, or raise `RollbookError` and store nothing.

        Concurrent calls share one transaction. An entry point that has already parsed its command
        line passes the `Request`, and one that can ask for physical dice passes `dice_prompt`.
        """
        ledger, request = self.ledger, self._parse_and_authorize(user, submission)
        while True:
            try:
                outcome = self._writer.write(ledger, Execution(user, request, dice_prompt))
                break
            except MissingFacesError as error:
                if not (dice_prompt and dice_prompt.command):
                    raise
                dice_prompt.add_faces(error)
        # Advice names the commands to type next, which is of no use to the sender of a form.
        build_advice = request.action.build_advice
        if build_advice and user.seat.is_gm and not request.is_from_form:
            return self._complete_write(user, outcome, build_advice(ledger, outcome.events))
        return self._complete_write(user, outcome)

    def execute_script(self, user: User, text: str, file_name: str, id: str = "") -> CommandResult:
        """Store every line of `text` in one transaction, or none. Errors name `file_name`."""
        try:
            outcome = run_script(self.ledger, user, text, file_name, id)
        finally:  # A refused script may have stored an event too.
            self.notify_subscribers()
        return self._complete_write(user, outcome)

    def preview(self, user: User, submission: Submission | Request) -> Preview:
        """Return the chance and the text of `submission`, with the same checks as `execute`."""
        return preview_request(self.ledger, user, self._parse_and_authorize(user, submission))

    def query[**P, T](
        self,
        user: User,
        query: Callable[Concatenate[Record, User, P], T],
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> T:
        """Return the result of `query`, such as a function of `queries/table.py`, for `user`."""
        return query(self.record, user, *args, **kwargs)

    async def subscribe(
        self, user: User, after: int | None = None, token_digest: str = ""
    ) -> AsyncGenerator[Update | Presence]:
        """Return a stream of what `user` may see after the event `after`, by default from now.

        It includes other processes' writes. It ends if the link with `token_digest` is revoked, the
        ledger is moved, or `stop_watching` is called.
        """
        self.start_watching()
        return await self.broadcaster.subscribe(user.seat, after, token_digest)

    @cached_property
    def broadcaster(self) -> EventBroadcaster:
        return EventBroadcaster(self.ledger, self._on_error)

    def start_watching(self) -> None:
        """Start to watch the ledger for the running event loop. `subscribe` does so if needed."""
        if not self._is_watching:
            self.broadcaster.start_watcher()
            self._is_watching = True

    async def stop_watching(self) -> None:
        """End every subscription for good. Call this before closing the record."""
        if self._is_watching:
            await self.broadcaster.close()

    def notify_subscribers(self) -> None:
        """Send newly stored events at once, instead of when the watcher next finds them."""
        if self._is_watching:
            with suppress(LedgerError):  # The events are stored, and the watcher retries later.
                self.broadcaster.broadcast_new_events()

    def _parse_and_authorize(self, user: User, submission: Submission | Request) -> Request:
        if isinstance(submission, Request):
            request = submission
        else:
            request = parse_submission(self.record.system.name, user, submission)
        authorize_request(user, request)
        return request

    def _complete_write(
        self, user: User, outcome: Outcome, advice: Reply = EMPTY_REPLY
    ) -> CommandResult:
        is_gm = user.seat.is_gm
        warnings, backup_reply = run_backup_checks(
            self.ledger, is_gm=is_gm, ends_session=outcome.ends_session
        )
        return read_result(
            self.record,
            outcome.events,
            [*outcome.warnings, *warnings],
            advice + backup_reply,
            repeated=outcome.repeated,
            is_gm=is_gm,
        )
