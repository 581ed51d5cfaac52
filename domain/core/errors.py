"""The errors that are shown to users. Each message states the cause and how to fix it."""

from typing import Any

from rollbook.domain.core.message import (
    TERMINAL,
    CommandLine,
    Hint,
    Message,
    join_sentences,
)


class RollbookError(Exception):
    """The base class of Rollbook's errors, with a stable `code` and an exit `status`.

    `cause` says what is wrong, and `hint` says what to do. `content` is the two together: an entry
    point renders it, and another error can embed it. `message` is `content` for a terminal.
    """

    code = "error"
    status = 1

    def __init__(
        self, cause: Message, hint: Hint | None = None, *, code: str | None = None
    ) -> None:
        self.cause, self.hint = cause, hint
        self.content = join_sentences(cause, hint) if hint else cause
        self.message = TERMINAL.render(self.content)
        self.code = code or self.code
        super().__init__(self.message)

    def __reduce__(self) -> tuple[Any, ...]:
        """Unpickle without calling `__init__`, whose parameters differ in each subclass."""
        return Exception.__new__, (type(self), *self.args), self.__dict__


class Refused(RollbookError):
    """The command is invalid in the current state. Nothing was stored, and no dice were used."""

    code = "refused"


class Stale(Refused):
    """The command replies to an event that another writer has already replied to."""

    code = "stale"


class NoSessionError(Refused):
    """The command rolls dice or starts a fight, and no session is open."""

    code = "no-session"

    def __init__(self) -> None:
        super().__init__(
            "No session is open.",
            Hint(
                t"The GM opens one with {CommandLine('session start')}.",
                form="The GM must start one first.",
            ),
        )


class MissingFacesError(Refused):
    """A roll takes physical dice, and too few faces were typed."""

    code = "wrong-dice"

    def __init__(
        self,
        cause: Message,
        hint: Hint | None = None,
        *,
        roll_description: str,
        sides: tuple[int, ...],
    ) -> None:
        super().__init__(cause, hint)
        self.roll_description = roll_description
        self.sides = sides


class HiddenCharacterError(Refused):
    """The GM named hidden characters in a command that needs visible ones."""

    code = "hidden"

    def __init__(self, name: str, character_ids: tuple[int, ...]) -> None:
        super().__init__(
            f"{name} is hidden from the players.",
            Hint(t"Use {CommandLine('character reveal')} first.", form="Reveal them first."),
        )
        self.character_ids = character_ids


class BadFile(RollbookError):
    """A script, sheet, export or other file cannot be read or written."""

    code = "bad-file"


class BadUsage(RollbookError):
    """A command's arguments do not match its syntax."""

    code = "usage"
    status = 2


class LedgerError(RollbookError):
    """The ledger cannot be opened or written."""

    code = "ledger"
    status = 3
