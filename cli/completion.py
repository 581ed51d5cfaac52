"""Command-line completion for the console, bash, zsh and fish."""

import shlex
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from itertools import pairwise

import click
from click.shell_completion import CompletionItem, get_completion_class

from rollbook.application.commands.parameters import PATH, CompletableType
from rollbook.application.games import get_game_definition
from rollbook.application.parsing import completion
from rollbook.cli.invocation import Invocation
from rollbook.domain.core.errors import RollbookError
from rollbook.projections.text.english import sanitize_text


def list_completions(
    program: click.Command, invocation: Invocation, args: Sequence[str], prefix: str
) -> list[str]:
    """Return the arguments that may follow `args` and that start with `prefix`."""
    candidates, _ = _find_candidates(program, invocation, args, prefix)
    return completion.filter_by_prefix(prefix, candidates)


def complete_for_shell(program: click.Command, instruction: str) -> int:
    """Handle click's completion protocol, as in `_ROLLBOOK_COMPLETE=bash_source rollbook`."""
    shell, _, operation = instruction.partition("_")
    if (completion_class := get_completion_class(shell)) is None:
        return 1
    protocol = completion_class(program, {}, "rollbook", "_ROLLBOOK_COMPLETE")
    if operation == "source":
        click.echo(protocol.source())
        return 0
    args, prefix = protocol.get_completion_args()
    with closing(Invocation.from_environment()) as invocation:
        if _find_candidates(program, invocation, args, prefix)[1]:
            items = [CompletionItem(prefix, type="file")]
        else:
            # bash inserts a completion verbatim, so it must be quoted.
            quote = shlex.quote if shell == "bash" else str
            items = [
                CompletionItem(quote(sanitize_text(arg)))
                for arg in list_completions(program, invocation, args, prefix)
            ]
    click.echo("\n".join(map(protocol.format_completion, items)))
    return 0


def _find_candidates(
    program: click.Command, invocation: Invocation, args: Sequence[str], prefix: str
) -> tuple[Iterable[str], bool]:
    """Return the candidates for the argument after `args`, and whether it is a path instead."""
    for arg, value in pairwise(args):
        if arg in ("--ledger", "--campaign"):
            setattr(invocation, arg[2:], value)
    context, command = click.Context(program, obj=invocation), program
    positional_args: list[str] = []
    pending_option: click.Option | None = None
    for arg in args:
        if pending_option:
            pending_option = None
        elif arg.startswith("-"):
            pending_option = completion.find_value_option(command.params, arg)
        elif not isinstance(command, click.Group):
            positional_args.append(arg)
        elif subcommand := command.get_command(context, arg.lower()):
            command = subcommand
        else:
            return (), False
    if pending_option is None and prefix.startswith("-"):
        return [
            command_option.opts[-1] for command_option in completion.list_options(command.params)
        ], False
    if pending_option is None and isinstance(command, click.Group):
        return command.list_commands(context), False
    param = pending_option or completion.find_argument_at(command.params, len(positional_args))
    return (
        (_suggest_values(invocation, param, positional_args, prefix), param.type is PATH)
        if param
        else ((), False)
    )


def _suggest_values(
    invocation: Invocation, param: click.Parameter, positional_args: list[str], prefix: str
) -> Iterable[str]:
    """Return suggested values for `param`. Without a campaign, only fixed choices are available."""
    parameter_type = param.type
    if isinstance(parameter_type, click.Choice):
        return map(str, parameter_type.choices)
    if isinstance(parameter_type, CompletableType) and parameter_type is not PATH:
        with suppress(RollbookError):
            record = invocation.record
            return completion.suggest_values(
                get_game_definition(record),
                record.state.game,
                parameter_type,
                positional_args,
                prefix,
            )
    return ()
