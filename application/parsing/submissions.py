"""What an entry point submits to `CampaignService`, and its conversion into a request."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from rollbook.application.commands.permissions import ForbiddenError, check_can_submit
from rollbook.application.commands.requests import FormValue, Request, build_form_request
from rollbook.application.commands.users import User
from rollbook.application.parsing import command_line
from rollbook.domain.core.errors import BadUsage, Refused
from rollbook.ledger.stores.seats import TOKEN_PATTERN

_MAX_WORDS = 500


class Submission(Struct, frozen=True, forbid_unknown_fields=True):
    """A form's `action` and `values`, or else a `command`: a typed line, or its arguments.

    `id` makes a retry safe. A player's dice are drawn from their `words`, which they chose after
    seeing the session's `commitment`. Neither is part of the retry digest. The submission is
    refused as stale if it would answer an event other than `answers`, or if the table is no longer
    at `moment`.
    """

    command: str | tuple[str, ...] | None = None
    action: str = ""
    values: dict[str, FormValue] = {}
    id: str = ""
    words: str = ""
    commitment: str = ""
    answers: int | None = None
    moment: str = ""


def parse_submission(system: str, user: User, submission: Submission) -> Request:
    check_can_submit(user)
    request = _parse_action(system, user, submission)
    author = request.author
    if not user.is_owner and (author.name, author.id) != (user.seat.name, submission.id):
        raise ForbiddenError(
            "The room does not accept --as or --id. The link identifies the author, and `id` is "
            "a key of the request."
        )
    return replace(
        request,
        answers=submission.answers,
        moment=submission.moment,
        words=submission.words,
        commitment=submission.commitment,
    )


def _parse_action(system: str, user: User, submission: Submission) -> Request:
    command, author = submission.command, user.seat.name
    if (command is None) != bool(submission.action) or (
        submission.values and not submission.action
    ):
        raise BadUsage(
            "Exactly one of `command` and `action` is required; `values` requires `action`."
        )
    if command is None:
        _check_texts(user, list(_iter_form_texts(submission)), submission)
        action = command_line.get_action_by_name(submission.action, system)
        return build_form_request(action, submission.values, author, submission.id)
    args = command_line.split_line(command) if isinstance(command, str) else list(command)
    _check_texts(user, args, submission)
    return command_line.parse_request(args, system, author, submission.id)


def _iter_form_texts(submission: Submission) -> Iterator[str]:
    for value in submission.values.values():
        yield from value if isinstance(value, tuple) else [str(value)]


def _check_texts(user: User, texts: list[str], submission: Submission) -> None:
    if user.is_owner:
        return
    if len(texts) > _MAX_WORDS:
        raise Refused(f"A command here has at most {_MAX_WORDS} words. Quote text.", code="limit")
    if any(TOKEN_PATTERN.search(text) for text in (*texts, submission.id, submission.words)):
        raise Refused("This holds a link's token, which must stay out of the record. Take it out.")
