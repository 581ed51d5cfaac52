"""Running a script: many requests, stored in one transaction or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile

from rollbook.application.commands.permissions import ForbiddenError
from rollbook.application.commands.users import User
from rollbook.application.execution.execution import Execution, Outcome
from rollbook.application.parsing.command_line import parse_request, split_line
from rollbook.domain.core.errors import BadFile, BadUsage, Refused, RollbookError
from rollbook.domain.core.message import CommandLine, Hint
from rollbook.domain.core.roll import Rolled
from rollbook.domain.rules.scripts import RecordRefusedScript
from rollbook.domain.rules.sessions import SessionStarted
from rollbook.ledger.draft import Author, Draft
from rollbook.ledger.ledger import Ledger


class _RefusedAfterDrawingError(Exception):
    """Propagates `error` out of a write whose draft had drawn ledger dice."""

    def __init__(self, error: RollbookError) -> None:
        self.error = error


def run_script(ledger: Ledger, user: User, text: str, file: str, id: str = "") -> Outcome:
    """Execute the script `text`. An error reports `file`, the line number and the line.

    If the script drew ledger dice before it was refused, a public event records that it did.
    """
    if not user.is_owner:
        raise ForbiddenError("Only the owner of the ledger may run a script.")
    requests, author = [], user.seat.name
    for line_number, line in enumerate(text.split("\n"), 1):
        with _add_error_location(file, line_number, line):
            if args := split_line(line):
                line_id = f"{id}:{line_number}" if id else ""
                requests.append(
                    (line_number, line, parse_request(args, ledger.system.name, author, line_id))
                )
    if not requests:
        raise BadFile(
            f"{file} holds no commands.",
            Hint(t"Write one on each line, like {CommandLine('roll 2d6')}."),
        )

    def execute_requests(draft: Draft) -> Outcome:
        results = []
        for line_number, line, request in requests:
            try:
                with _add_error_location(file, line_number, line):
                    results.append(Execution(user, request).apply_to(draft))
            except RollbookError as error:
                if _has_drawn_from_stored_seed(draft):
                    raise _RefusedAfterDrawingError(error) from None
                raise
        new_results = [result for result in results if not result.repeated] or results
        events = range(
            min(result.events[0] for result in new_results),
            max(result.events[-1] for result in new_results) + 1,
        )
        ends_session = any(result.ends_session for result in results)
        return Outcome(events, draft.warnings, new_results[0].repeated, ends_session)

    try:
        return ledger.write(execute_requests)
    except _RefusedAfterDrawingError as refused:
        events = ledger.write(lambda draft: draft.execute(RecordRefusedScript(), Author(author)))
        raise RollbookError(
            t"{refused.error.content} It had drawn ledger dice, which #{events[-1].n} records.",
            code=refused.error.code,
        ) from None


def _has_drawn_from_stored_seed(draft: Draft) -> bool:
    """Return whether `draft` has drawn ledger dice from the seed of a session that is stored.

    A session that starts in `draft` does not count, since its seed is discarded with the draft.
    """
    events = draft.iter_events(draft.base_n + 1, draft.get_head())
    return any(
        isinstance(event, Rolled) and event.index and event.dice
        for event in takewhile(lambda event: not isinstance(event, SessionStarted), events)
    )


@contextmanager
def _add_error_location(file: str, line_number: int, line: str) -> Iterator[None]:
    try:
        yield
    except (Refused, BadUsage) as error:
        excerpt = line.strip() if len(line) <= 200 else f"{line.strip()[:200]}..."
        raise RollbookError(
            t"{file}, line {line_number}:\n    {excerpt}\n{error.content}\n"
            t"Nothing of the script was stored.",
            code=error.code,
        ) from None
