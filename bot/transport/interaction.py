"""An interaction, as the gateway delivers it.

It is decoded here because hikari's own model drops the labelled inputs of a modal.
"""

from hikari import InteractionType, OptionType
from msgspec import Struct

type OptionValue = str | int | bool


class Account(Struct, frozen=True):
    """A Discord user."""

    id: int
    username: str
    global_name: str | None = None


class Member(Struct, frozen=True):
    user: Account
    nick: str | None = None
    permissions: int = 0

    @property
    def display_name(self) -> str:
        return self.nick or self.user.global_name or self.user.username


class CommandOption(Struct, frozen=True):
    name: str
    type: int
    value: OptionValue = ""
    options: tuple[CommandOption, ...] = ()
    focused: bool = False


class ModalInput(Struct, frozen=True):
    """A text input, which has a `value`, or a select, which has `values`."""

    custom_id: str
    value: str = ""
    values: tuple[str, ...] = ()


class ModalLabel(Struct, frozen=True):
    component: ModalInput


class InteractionData(Struct, frozen=True):
    name: str = ""
    options: tuple[CommandOption, ...] = ()
    custom_id: str = ""
    values: tuple[str, ...] = ()
    components: tuple[ModalLabel, ...] = ()


class Interaction(Struct, frozen=True):
    """A slash command, a completion request, a click or a modal. In a DM, `member` is None."""

    id: int
    application_id: int
    type: int
    token: str
    channel_id: int
    data: InteractionData
    member: Member | None = None
    app_permissions: int = 0
    attachment_size_limit: int = 10 * 2**20

    @property
    def is_completion(self) -> bool:
        return self.type == InteractionType.AUTOCOMPLETE

    @property
    def command_name(self) -> str:
        """The full name of a slash command, such as `fight start`, or else an empty string."""
        subcommand = self._subcommand
        return f"{self.data.name} {subcommand.name}" if subcommand else self.data.name

    @property
    def options(self) -> tuple[CommandOption, ...]:
        return (self._subcommand or self.data).options

    @property
    def _subcommand(self) -> CommandOption | None:
        options = self.data.options
        return options[0] if options and options[0].type == OptionType.SUB_COMMAND else None
