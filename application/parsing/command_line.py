"""The command-line parser for scripts, the room's command box and the Python API."""

import re
from collections.abc import Mapping, Sequence

import click

from rollbook.application.commands.common_options import CommonSettings, build_common_options
from rollbook.application.commands.declaration import Action, Declaration, Group
from rollbook.application.commands.requests import Request, build_request, convert_usage_error
from rollbook.application.parsing.catalogue import build_catalogue, check_not_in_other_game
from rollbook.domain.core import limits, names
from rollbook.domain.core.errors import BadUsage, Refused
from rollbook.domain.core.message import (
    CommandLine,
    Flag,
    HelpCommand,
    Hint,
    Message,
    join_sentences,
)

MAX_LINE_LENGTH = 1_000_000

_QUOTES = '"“”„'
_QUOTED = re.compile(
    rf"[{_QUOTES}]((?:[^{_QUOTES}]|([{_QUOTES}])\2)*+)[{_QUOTES}]|[{_QUOTES}]{{2}}"
)
_ARGUMENT = re.compile(rf"(?:[^\s{_QUOTES}]+|{_QUOTED.pattern})+")
_DOUBLED_QUOTE = re.compile(rf"([{_QUOTES}])\1")
_CHAT_ROLL = re.compile(r"[/!]r(oll)?", re.IGNORECASE)
_DICE = re.compile(r"[0-9]*d([0-9]|%|f\b)", re.IGNORECASE)


def split_arguments(text: str) -> list[str]:
    """Split `text` at spaces. Only double quotes group words, and a doubled quote is literal."""
    if _ARGUMENT.sub("", text).strip():
        raise BadUsage('A quote is opened and never closed. Add the missing ".')
    return [_QUOTED.sub(_unquote, match[0]) for match in _ARGUMENT.finditer(text)]


def split_line(line: str) -> list[str]:
    """Split a command into its arguments.

    As in chat programs, `/r 2d6` and a bare `2d6` mean `roll 2d6`.
    """
    if len(line) > MAX_LINE_LENGTH:
        raise Refused(
            f"A line has at most {MAX_LINE_LENGTH:,} characters. Shorten it.", code="limit"
        )
    if line.lstrip().startswith("#"):
        return []
    args = split_arguments(line)
    if args and _CHAT_ROLL.fullmatch(args[0]):
        return ["roll", *args[1:]]
    if args and _DICE.match(args[0]):
        return ["roll", *args]
    return args[1:] if args[:1] == ["rollbook"] else args


def parse_request(args: Sequence[str], system: str, author: str, id: str = "") -> Request:
    """Parse `args` into a request. `--as` and `--id` among them override `author` and `id`."""
    settings = CommonSettings(author=author, id=id)
    try:
        name, remaining_args = _parse_command_name(args, build_catalogue(system), settings)
        action = get_action_by_name(name, system)
        parser = click.Command(name, params=[*action.params, *build_common_options(hidden=True)])
        context = parser.make_context(
            f"rollbook {name}", remaining_args, obj=settings, help_option_names=[]
        )
    except click.UsageError as error:
        raise convert_usage_error(error) from None
    if settings.ledger or settings.campaign:
        raise BadUsage(
            t"{Flag('--ledger')} and {Flag('--campaign')} belong on the command line, not here."
        )
    return build_request(action, context, settings.author, settings.id)


def get_action_by_name(name: str, system: str) -> Action:
    """Return the action `name`.

    Raise if it is unknown, or is available only at the GM's terminal.
    """
    catalogue = build_catalogue(system)
    declaration = catalogue.get(name)
    if isinstance(declaration, Action) and not declaration.reads_files:
        return declaration
    if declaration is None:
        check_not_in_other_game(name, system)
    raise BadUsage(_describe_unusable_command(name, catalogue))


def _parse_command_name(
    args: Sequence[str], catalogue: Mapping[str, Declaration], settings: CommonSettings
) -> tuple[str, list[str]]:
    """Return the command's name and the arguments after it.

    Common options may precede the name, or come between the words of a name like `fight start`.
    """
    name, remaining_args = "", list(args)
    while not name or isinstance(catalogue.get(name), Group):
        if remaining_args and remaining_args[0].startswith("-"):
            remaining_args = _parse_leading_options(name, remaining_args, settings)
        if not (remaining_args and remaining_args[0]):
            break
        name = f"{name} {remaining_args.pop(0).lower()}".lstrip()
    return name, remaining_args


def _parse_leading_options(name: str, args: list[str], settings: CommonSettings) -> list[str]:
    """Store the common options at the start of `args` in `settings`, and return the other args."""
    parser = click.Command(None, params=build_common_options(hidden=True), add_help_option=False)
    parser.allow_extra_args, parser.allow_interspersed_args = True, False
    return parser.make_context(f"rollbook {name}".strip(), args, obj=settings).args


def _describe_unusable_command(name: str, catalogue: Mapping[str, Declaration]) -> Message:
    if not name:
        return t"Give a command of play, such as {CommandLine('roll 2d6')}."
    match catalogue.get(name):
        case Group():
            verbs = [
                command_name.split()[1]
                for command_name in catalogue
                if command_name.startswith(f"{name} ")
            ]
            return t"Follow {CommandLine(name)} with {names.format_list(verbs, 'or')}."
        case Action():
            return (
                t"{CommandLine(name)} reads a file, so it cannot be used here. "
                t"Give it in a terminal."
            )
        case None if suggestion := names.find_similar_name(name, list(catalogue), 0.8):
            return (
                t"There is no command of play {limits.quote_input(name)}. "
                t"Did you mean {CommandLine(suggestion)}?"
            )
    return join_sentences(
        t"{CommandLine(name[:60])} is not a command of play, so it cannot be used here.",
        Hint(t"If {HelpCommand()} lists it, give it on its own, in a terminal."),
    )


def _unquote(quoted: re.Match[str]) -> str:
    return _DOUBLED_QUOTE.sub(r"\1", quoted[1] or "")
