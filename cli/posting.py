"""`--post`, which sends a recap or a replay to a Discord webhook."""

import os
from collections.abc import Mapping, Sequence

import click

from rollbook.application.publishing.saved_webhook import find_webhook_url
from rollbook.application.webhook_url import validate_webhook_url
from rollbook.cli.invocation import Invocation
from rollbook.domain.core.errors import BadUsage
from rollbook.ledger.ledger import Ledger
from rollbook.projections.text.english import format_count
lazy from rollbook.application.publishing.messages import ChatMessage
lazy from rollbook.application.publishing.webhook import send_messages

_URL_VARIABLE = "ROLLBOOK_WEBHOOK"

post_option = click.option(
    "--post",
    is_flag=False,
    flag_value="",
    metavar="[URL]",
    help=f"Send it to a Discord webhook. Default: {_URL_VARIABLE}, or the one saved in the room.",
)


def resolve_webhook_url(
    invocation: Invocation, url: str, *, gm: bool, other_options: Mapping[str, object]
) -> str:
    """Return the URL that `--post url` names. Refuse `gm`, and any set `other_options`."""
    if gm:
        raise BadUsage("--post sends only the players' view. Leave out --gm.")
    if conflicts := [flag for flag, value in other_options.items() if value]:
        raise BadUsage(f"--post chooses its own format and destination. Leave out {conflicts[0]}.")
    if url := url or os.environ.get(_URL_VARIABLE, ""):
        return validate_webhook_url(url)
    if isinstance(record := invocation.record, Ledger) and (saved := find_webhook_url(record)):
        return saved
    raise BadUsage(f"--post needs a webhook's URL. Give it, or put it in {_URL_VARIABLE}.")


def post_messages(
    invocation: Invocation,
    url: str,
    messages: Sequence[ChatMessage],
    subject: str,
    json_fields: Mapping[str, object],
) -> None:
    """Send `messages`, and report it. `subject` says what they are, as in `the recap`."""
    for warning in send_messages(url, messages):
        invocation.report_warning(warning)
    invocation.print_result(
        lambda: {**json_fields, "posted": len(messages), "warnings": invocation.warnings},
        lambda: [f"Posted {subject} to Discord, in {format_count(len(messages), 'message')}."],
    )
