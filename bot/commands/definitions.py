"""Derives Discord's slash commands from the declarations.

The channels of a server share one list of commands. If its games declare one name differently, the
command has the options of all of them, and an option that some of them lack names its games.
"""

from collections.abc import Collection, Iterable, Mapping

import click
import hikari
from hikari import CommandOption, OptionType

from rollbook.application.commands.declaration import Action, get_param_key, is_flag
from rollbook.application.commands.forms import format_label
from rollbook.application.commands.parameters import (
    ACTOR,
    EVENT,
    EVENT_OR_LAST,
    FACES,
    CharacterType,
    CompletableType,
)
from rollbook.application.parsing.catalogue import build_catalogue
from rollbook.bot.commands.context import (
    ACCOUNT,
    COMMAND_LINE,
    BotCommand,
    convert_flags_to_options,
)
from rollbook.bot.transport.messages import MAX_LABEL_LENGTH, MAX_OPTIONS, clip_text
from rollbook.domain.system_registry import load_system

MAX_COMMANDS = 100
"""An action or option past Discord's limits is still available through `/rollbook command`."""

type Declared = Action | BotCommand
type Variants = Mapping[str, Declared]
"""The declarations of one command, by the title of their game."""


def list_actions(system: str) -> list[Action]:
    declarations = build_catalogue(system).values()
    return [
        declared
        for declared in declarations
        if isinstance(declared, Action) and not declared.reads_files
    ]


def build_bot_commands(commands: Iterable[BotCommand]) -> list[hikari.api.SlashCommandBuilder]:
    return _build_commands(("", command) for command in commands)


def build_action_commands(systems: Collection[str]) -> list[hikari.api.SlashCommandBuilder]:
    return _build_commands(
        (load_system(system).title, action)
        for system in sorted(systems)
        for action in list_actions(system)
    )


def _build_commands(
    declarations: Iterable[tuple[str, Declared]],
) -> list[hikari.api.SlashCommandBuilder]:
    tree: dict[str, dict[str, dict[str, Declared]]] = {}
    for title, declared in declarations:
        first_word, _, second_word = declared.name.partition(" ")
        tree.setdefault(first_word, {}).setdefault(second_word, {})[title] = declared
    return [_build_command(*item) for item in tree.items()][:MAX_COMMANDS]


def _build_command(
    name: str, variants_by_word: Mapping[str, Variants]
) -> hikari.api.SlashCommandBuilder:
    if variants := variants_by_word.get(""):
        description, options = _describe_command(variants), _build_options(variants)
    else:
        description = clip_text(", ".join(variants_by_word), MAX_LABEL_LENGTH)
        options = [
            CommandOption(
                type=OptionType.SUB_COMMAND,
                name=word,
                description=_describe_command(variants),
                options=_build_options(variants),
            )
            for word, variants in variants_by_word.items()
        ]
    return hikari.impl.SlashCommandBuilder(
        name,
        description,
        options=options[:MAX_OPTIONS],
        context_types=[hikari.ApplicationContextType.GUILD],
    )


def _describe_command(variants: Variants) -> str:
    declared = next(iter(variants.values()))
    summary = " ".join(declared.help.strip().partition("\n\n")[0].split())
    is_for_gm = isinstance(declared, Action) and declared.player_keys is None
    return _format_description(f"GM: {summary}" if is_for_gm else summary)


def _build_options(variants: Variants) -> list[CommandOption]:
    """Return the options, with the required ones first. The bot supplies `--words` itself."""
    params_by_key: dict[str, dict[str, click.Parameter]] = {}
    for title, declared in variants.items():
        for param in declared.params:
            if param.opts != ["--words"]:
                params_by_key.setdefault(get_param_key(param), {})[title] = param
    options = [_build_option(key, params, variants) for key, params in params_by_key.items()]
    return sorted(options, key=lambda option: not option.is_required)[:MAX_OPTIONS]


def _build_option(
    key: str, params_by_title: Mapping[str, click.Parameter], variants: Variants
) -> CommandOption:
    """Build one option for the parameters that have `key` in different games."""
    params, is_in_every_game = list(params_by_title.values()), len(params_by_title) == len(variants)
    description = _describe_param(params[0])
    if all(_is_for_gm_only(variants[title], key) for title in params_by_title):
        description = f"GM: {description}"
    if not is_in_every_game:
        description = f"({', '.join(params_by_title)}) {description}"
    option_types = set(map(_get_option_type, params))
    option_type = option_types.pop() if len(option_types) == 1 else OptionType.STRING
    choice_lists = {
        tuple(param.type.choices) if isinstance(param.type, click.Choice) else ()
        for param in params
    }
    choices = choice_lists.pop() if len(choice_lists) == 1 else ()
    choices = choices if len(choices) <= MAX_OPTIONS else ()
    can_complete = any(
        isinstance(param.type, CompletableType | click.Choice) or param.type is COMMAND_LINE
        for param in params
        if param.type is not FACES  # Its only completion is `ask`, which needs a terminal.
    )
    return CommandOption(
        type=option_type,
        name=key,
        description=_format_description(description),
        is_required=is_in_every_game
        and all(param.required and param.type is not ACTOR for param in params),
        choices=[hikari.CommandChoice(name=choice, value=choice) for choice in choices] or None,
        autocomplete=can_complete and not choices,
    )


def _get_option_type(param: click.Parameter) -> OptionType:
    if is_flag(param):
        return OptionType.BOOLEAN
    if param.type is ACCOUNT:
        return OptionType.USER
    is_integer = isinstance(param.type, click.types.IntParamType)
    return OptionType.INTEGER if is_integer and param.nargs == 1 else OptionType.STRING


def _is_for_gm_only(declared: Declared, key: str) -> bool:
    """Return whether players may give `declared`, but not with the option `key`."""
    player_keys = declared.player_keys if isinstance(declared, Action) else None
    return player_keys is not None and key not in ("for", *player_keys)


def _describe_param(param: click.Parameter) -> str:
    if param.type is ACTOR:
        return "Who acts. Default: your character."
    if param.type is FACES:
        return "The faces of physical dice, like 6 4 1."
    if isinstance(param, click.Option) and param.help:
        return param.help
    if param.type in (EVENT, EVENT_OR_LAST):
        return "The number on a card's Audit button."
    if isinstance(param.type, CharacterType) and "=" not in (param.metavar or ""):
        sides = ", and vs between sides" if "vs" in (param.metavar or "") else ""
        return f"Names, with commas between them{sides}." if param.nargs < 0 else "A name."
    return param.metavar or format_label(get_param_key(param))


def _format_description(help_text: str) -> str:
    """Adapt `help_text` to Discord, which writes a flag as `dice:` and shows no formatting here."""
    return clip_text(convert_flags_to_options(help_text).replace("`", ""), MAX_LABEL_LENGTH)
