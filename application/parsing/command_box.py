"""Help and completion for a line that a seat is typing in the room."""

from collections.abc import Iterable, Sequence

import click
from msgspec import Struct
from msgspec.structs import replace

from rollbook.application.commands.declaration import Action, get_param_key
from rollbook.application.commands.parameters import CompletableType
from rollbook.application.commands.permissions import can_set_parameter, can_use_action
from rollbook.application.commands.users import User
from rollbook.application.games import get_game_definition
from rollbook.application.parsing import command_line, completion
from rollbook.application.parsing.catalogue import build_catalogue
from rollbook.domain.core.errors import BadUsage
from rollbook.ledger.record import Record
from rollbook.ledger.stores.seats import Seat
from rollbook.projections.text.english import quote_name

_MAX_COMPLETIONS = 40


class Help(Struct, frozen=True):
    """The help for a line.

    `rows` list the options of the line's command or, if the line names no command yet, all
    commands. Each item of `completions` pairs a word with the line that results from completing it.
    """

    usage: str
    text: str
    rows: list[tuple[str, str]]
    completions: list[tuple[str, str]]


def build_help(record: Record, user: User, line: str) -> Help:
    seat, declarations = user.seat, build_catalogue(record.system.name).values()
    actions = [
        declaration
        for declaration in declarations
        if isinstance(declaration, Action) and not declaration.reads_files
    ]
    actions_by_words = {
        tuple(action.name.split()): action for action in actions if can_use_action(seat, action)
    }
    before, space, prefix = line.rpartition(" ")
    try:
        args = command_line.split_line(before)
    except BadUsage:  # A quote is still open.
        args, prefix = command_line.split_line(f'{line}"'), '"'
    words = tuple(arg.lower() for arg in args)

    def build_completions(candidates: Iterable[str]) -> list[tuple[str, str]]:
        matches = completion.filter_by_prefix(prefix, candidates)[:_MAX_COMPLETIONS]
        return [(word, before + space + _format_completion(word)) for word in matches]

    if action := actions_by_words.get(words[:2]) or actions_by_words.get(words[:1]):
        params = [
            param
            for param in action.params
            if can_set_parameter(seat, action, get_param_key(param))
        ]
        action_args = args[len(action.name.split()) :]
        return _build_action_help(
            action,
            params,
            build_completions(_list_candidates(record, seat, params, action_args, prefix)),
        )
    next_words = (name[len(words)] for name in actions_by_words if name[:-1] == words or not words)
    rows = [
        (action.name, action.help.strip().partition("\n")[0])
        for action in actions_by_words.values()
    ]
    return Help("", "", rows, build_completions(next_words))


def _build_action_help(
    action: Action, params: list[click.Parameter], completions: list[tuple[str, str]]
) -> Help:
    context = click.Context(click.Command(action.name))
    usage = [action.name, *(piece for param in params for piece in param.get_usage_pieces(context))]
    rows = [row for param in params if (row := param.get_help_record(context))]
    lines = (line.strip() for line in action.help.replace("rollbook ", "").splitlines())
    text = "\n".join(line for line in lines if line != "\b").strip()
    return Help(" ".join(usage), text, rows, completions)


def _list_candidates(
    record: Record, seat: Seat, params: list[click.Parameter], args: Sequence[str], prefix: str
) -> Iterable[str]:
    positional_args, option = [], None
    for arg in args:
        if option:
            option = None
        elif arg.startswith("-"):
            option = completion.find_value_option(params, arg)
        else:
            positional_args.append(arg)
    param = option or completion.find_argument_at(params, len(positional_args))
    if param is None or (option is None and prefix.startswith("-")):
        return [candidate.opts[0] for candidate in completion.list_options(params)]
    return list_param_values(record, seat, param, positional_args, prefix)


def list_param_values(
    record: Record, seat: Seat, param: click.Parameter, arguments: Sequence[str], prefix: str
) -> Iterable[str]:
    """Return the values of `param` that `seat` may be offered after `arguments`."""
    if isinstance(param.type, click.Choice):
        return map(str, param.type.choices)
    if not isinstance(param.type, CompletableType):
        return ()
    game = record.state.game if seat.is_gm else replace(record.state.game, hidden={})
    definition = get_game_definition(record)
    return completion.suggest_values(definition, game, param.type, arguments, prefix)


def _format_completion(word: str) -> str:
    """Quote `word` and append a space, unless it is incomplete, like `body=` or `dex+`."""
    return word if word.endswith(("=", "+", ":")) else f"{quote_name(word)} "
