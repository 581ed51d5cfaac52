"""The error for arguments that are valid one by one, but not together."""

import click

from rollbook.domain.core.message import TERMINAL, Message


class ArgumentError(click.UsageError):
    """A `click.UsageError` whose `cause` is structured, so that it can name flags."""

    def __init__(self, cause: Message) -> None:
        super().__init__(TERMINAL.render(cause))
        self.cause = cause
