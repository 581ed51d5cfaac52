"""Command-line completion for the console, the shells and the room's command box."""

from collections.abc import Iterable, Sequence

import click

from rollbook.application.commands.parameters import TRAIT, CompletableType, CompletionContext
from rollbook.application.game_definition import AnyGameDefinition
from rollbook.domain.core import names
from rollbook.domain.core.state import AnyGameState


def filter_by_prefix(prefix: str, candidates: Iterable[str]) -> list[str]:
    key = names.make_character_key(prefix).replace(" ", "-")
    return [
        candidate
        for candidate in dict.fromkeys(candidates)
        if names.make_character_key(candidate).replace(" ", "-").startswith(key)
        or candidate.casefold().startswith(prefix.casefold())
    ]


def list_options(params: Iterable[click.Parameter]) -> list[click.Option]:
    return [param for param in params if isinstance(param, click.Option)]


def find_value_option(params: Iterable[click.Parameter], flag: str) -> click.Option | None:
    """Return the option that is spelled `flag`, if it takes a value."""
    return next(
        (option for option in list_options(params) if flag in option.opts and not option.is_flag),
        None,
    )


def find_argument_at(params: Iterable[click.Parameter], position: int) -> click.Parameter | None:
    arguments = [param for param in params if isinstance(param, click.Argument)]
    if position < len(arguments):
        return arguments[position]
    return arguments[-1] if arguments and arguments[-1].nargs == -1 else None


def suggest_values(
    definition: AnyGameDefinition,
    game: AnyGameState,
    param_type: CompletableType,
    arguments: Sequence[str],
    prefix: str,
) -> Iterable[str]:
    """Return the completions of `param_type` for the value that follows `arguments`."""
    suggest = definition.suggest_traits if param_type is TRAIT else param_type.suggest
    return suggest(CompletionContext(definition.system, game, arguments, prefix))
