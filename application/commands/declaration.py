"""The decorators that declare an action or a query.

A declaration is a function with click parameters. The command line, help, completion, the room's
forms and the permission check are all derived from it.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from types import ModuleType
from typing import Any, Literal

import click
from msgspec import Struct

from rollbook.application.commands.reply import Reply
from rollbook.application.commands.users import User
from rollbook.domain.core.event import Command, Event
from rollbook.ledger.draft import Author, Draft
from rollbook.ledger.record import Record

IfHidden = Literal["refuse", "conceal", "reveal"]
NextCommandsHook = Callable[[Draft, Sequence[Event], Mapping[str, Any]], Iterable[Command]]


class Action(Struct):
    """An operation that records events. The `action` decorator documents the fields."""

    name: str
    help: str
    params: list[click.Parameter]
    resolve: Callable[..., Command]
    player_keys: Sequence[str] | None
    button_label: str
    form_labels: Mapping[str, str]
    if_hidden: IfHidden
    author_hook: Callable[[Draft, Author, Any], Command] | None
    room_hook: Callable[[Any, User, Any], Command] | None
    uses_words: Callable[[Any, Any], bool] | None
    next_commands: NextCommandsHook | None
    build_advice: Callable[[Record, range], Reply] | None
    build_listing: Callable[[Record], Reply] | None
    reads_files: bool

    @property
    def params_by_key(self) -> dict[str, click.Parameter]:
        return {get_param_key(param): param for param in self.params}


class Query(Struct, frozen=True):
    """A read-only operation that is specific to one game."""

    name: str
    help: str
    params: list[click.Parameter]
    answer: Callable[..., Reply]


class Group(Struct, frozen=True):
    """The shared first word of several command names, such as `session` in `session start`.

    `build_listing` returns what the CLI prints if that word is given alone.
    """

    name: str
    help: str
    build_listing: Callable[[Record], Reply] | None = None


Declaration = Action | Query | Group


def action(
    name: str,
    *,
    player_keys: Sequence[str] | None = None,
    button_label: str = "",
    form_labels: Mapping[str, str] | None = None,
    if_hidden: IfHidden = "refuse",
    author_hook: Callable[[Draft, Author, Any], Command] | None = None,
    room_hook: Callable[[Any, User, Any], Command] | None = None,
    uses_words: Callable[[Any, Any], bool] | None = None,
    next_commands: NextCommandsHook | None = None,
    build_advice: Callable[[Record, range], Reply] | None = None,
    build_listing: Callable[[Record], Reply] | None = None,
    reads_files: bool = False,
) -> Callable[[Callable[..., Command]], Action]:
    """Declare an action. The decorated function turns a `Draft` and parameters into a command.

    player_keys     The keys of the parameters that a player may set. Only the GM may set the
                    others. If it is None, only the GM may use the action.
    button_label    The label of a button that is always available in the room.
    form_labels     The fields of that button's form, as labels by parameter key. Default: every
                    required parameter.
    if_hidden       What happens if the action names a hidden character: it is refused, it is
                    concealed from the players, or the character is revealed first.
    author_hook     Changes or refuses the command depending on its author, from any entry point.
    room_hook       Changes or refuses a command from the room, before any dice are rolled.
    uses_words      Returns whether a player's command draws dice from their own words.
                    Default: it does.
    next_commands   Yields further commands for the same transaction, given the first command's
                    events and the parameter values. Each is executed before the next is generated.
    build_advice    Returns what to show the GM afterwards, given the request's event numbers.
    build_listing   Returns what the CLI prints if the action's first argument is omitted.
    reads_files     If true, the action is unavailable in scripts, the room and the Python API.
    """

    def declare(resolve: Callable[..., Command]) -> Action:
        click_command = click.command(name)(resolve)
        return Action(
            name,
            click_command.help or "",
            click_command.params,
            resolve,
            player_keys=player_keys,
            button_label=button_label,
            form_labels=form_labels or {},
            if_hidden=if_hidden,
            author_hook=author_hook,
            room_hook=room_hook,
            uses_words=uses_words,
            next_commands=next_commands,
            build_advice=build_advice,
            build_listing=build_listing,
            reads_files=reads_files,
        )

    return declare


def query(name: str) -> Callable[[Callable[..., Reply]], Query]:
    """Declare a query.

    The decorated function takes an `open_record` callable and the parameters.
    """

    def declare(answer: Callable[..., Reply]) -> Query:
        click_command = click.command(name)(answer)
        return Query(name, click_command.help or "", click_command.params, answer)

    return declare


def collect_declarations(*modules: ModuleType) -> dict[str, Declaration]:
    """Return the declarations in `modules` by name, in the order that help lists them."""
    values = (value for module in modules for value in vars(module).values())
    return {value.name: value for value in values if isinstance(value, Declaration)}


def get_param_key(param: click.Parameter) -> str:
    """Return the public name of `param`: an argument's name, or an option's flag without dashes."""
    return param.opts[0].removeprefix("--")


def is_flag(param: click.Parameter) -> bool:
    return isinstance(param, click.Option) and param.is_flag
