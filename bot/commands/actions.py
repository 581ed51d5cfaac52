"""Converts a slash command's options to a submission, and completes an option as it is typed."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

import click

from rollbook.application.commands.declaration import Action, get_param_key, is_flag
from rollbook.application.commands.forms import find_actor_key, list_living_characters
from rollbook.application.commands.parameters import CharacterType
from rollbook.application.commands.permissions import can_set_parameter
from rollbook.application.commands.requests import FormValue
from rollbook.application.commands.users import User, is_player_of
from rollbook.application.parsing import command_box, command_line, completion
from rollbook.application.parsing.catalogue import build_catalogue
from rollbook.application.parsing.submissions import Submission
from rollbook.bot.commands.context import COMMAND_LINE, BotCommand, Context, bot_command
from rollbook.bot.transport.interaction import OptionValue
from rollbook.bot.transport.messages import MAX_LABEL_LENGTH, MAX_OPTIONS, build_notice
from rollbook.domain.core import names
from rollbook.domain.core.errors import BadUsage, RollbookError
from rollbook.domain.core.hidden_characters import get_visible_state
from rollbook.domain.core.message import FORM
from rollbook.domain.core.state import AnyGameState
from rollbook.ledger.record import Record
from rollbook.projections.recap.formats.discord import count_utf16_units
from rollbook.projections.text.english import quote_name

type Options = Mapping[str, OptionValue]

_UNQUOTED_SEPARATOR = re.compile(r'(,|\svs\s)(?=(?:[^"]*"[^"]*")*[^"]*$)', re.IGNORECASE)
_LINE_OPTION = click.option(
    "--line", type=COMMAND_LINE, required=True, help="Such as: attack Ada Troll"
)


@bot_command("rollbook command")
@_LINE_OPTION
async def run_command_line(context: Context, line: str) -> None:
    """Give any command of play as one line, as in a terminal."""
    await context.submit(Submission(line))


@bot_command("rollbook odds")
@_LINE_OPTION
async def preview_command_line(context: Context, line: str) -> None:
    """See a command's chance, or what it would do. Nothing is recorded."""
    service = context.channel.service
    preview = await context.query(lambda _, user: service.preview(user, Submission(line)))
    lines = FORM.render_lines([preview.percent or "", *preview.lines])
    await context.responder.send(build_notice("\n".join(lines) or "There are no odds for this."))


def build_submission(record: Record, user: User, name: str, options: Options) -> Submission:
    action = command_line.get_action_by_name(name, record.system.name)
    game = get_visible_state(record.state, gm=user.seat.is_gm).game
    values = _build_values(action, game, _add_default_actor(action, game, user, options))
    return Submission(action=name, values=values)


def list_completions(
    record: Record, user: User, name: str, options: Options, key: str, command: BotCommand | None
) -> list[str]:
    """Return the values that could replace that of the option `key`, if Discord can show them."""
    typed, values = str(options[key]), []
    with suppress(BadUsage):  # A quote is still open.
        if command is None:
            values = _complete_action_option(record, user, name, options, key)
        elif (param := {get_param_key(param): param for param in command.params}[key]).type is (
            COMMAND_LINE
        ):
            values = [line for _, line in command_box.build_help(record, user, typed).completions]
        else:
            candidates = command_box.list_param_values(record, user.seat, param, [], typed)
            values = completion.filter_by_prefix(typed, candidates)
    fitting = [value for value in values if 0 < count_utf16_units(value) <= MAX_LABEL_LENGTH]
    return fitting[:MAX_OPTIONS]


def _complete_action_option(
    record: Record, user: User, name: str, options: Options, key: str
) -> list[str]:
    action = build_catalogue(record.system.name).get(name)
    if not (isinstance(action, Action) and can_set_parameter(user.seat, action, key)):
        return []
    if (param := action.params_by_key.get(key)) is None:
        return []
    game, typed = get_visible_state(record.state, gm=user.seat.is_gm).game, str(options[key])
    is_list = _is_list(param, typed)
    before, space, prefix = typed.rpartition(" ") if is_list else ("", "", typed)
    values = _build_values(action, game, _add_default_actor(action, game, user, options))
    arguments: list[str] = []
    for earlier in action.params[: action.params.index(param)]:
        if isinstance(earlier, click.Argument) and (value := values.get(get_param_key(earlier))):
            arguments += value if isinstance(value, tuple) else [str(value)]
    arguments += command_line.split_arguments(before)
    candidates = command_box.list_param_values(record, user.seat, param, arguments, prefix)
    matches = completion.filter_by_prefix(prefix, candidates)
    return [before + space + quote_name(match) for match in matches] if is_list else matches


def _add_default_actor(action: Action, game: AnyGameState, user: User, options: Options) -> Options:
    """Let a player who has one character leave out who acts, as the room's buttons do."""
    key = "by" if action.name == "roll" else find_actor_key(action)
    if user.seat.is_gm or key is None:
        return options
    own_sheets = [sheet for sheet in list_living_characters(game) if is_player_of(user.seat, sheet)]
    return {key: own_sheets[0].name, **options} if len(own_sheets) == 1 else options


def _build_values(action: Action, game: AnyGameState, options: Options) -> dict[str, FormValue]:
    """Convert `options` to a form's values. The service refuses a key that `action` lacks."""
    params = action.params_by_key
    return {
        key: _convert_value(params[key], game, value) if key in params else value
        for key, value in options.items()
    }


def _convert_value(param: click.Parameter, game: AnyGameState, value: OptionValue) -> FormValue:
    if not isinstance(value, str):
        return value
    if is_flag(param):  # The option is text if another game has it as a value.
        return {"true": True, "yes": True, "false": False, "no": False}.get(value.lower(), value)
    if not _is_list(param, value) or _is_character_query(param, game, value):
        return value
    if isinstance(param.type, CharacterType):
        return tuple(_iter_character_arguments(param, game, value))
    return tuple(command_line.split_arguments(value))


def _iter_character_arguments(
    param: click.Parameter, game: AnyGameState, text: str
) -> Iterator[str]:
    """Split `Ada, Goblin 1 vs Orc 2` or `Goblin 1=12, Ada=3`, whose names need no quotes."""
    for part in map(str.strip, _UNQUOTED_SEPARATOR.split(text)):
        if _is_character_query(param, game, part.rsplit("=", 1)[0]):
            yield part
        elif part != ",":
            yield from command_line.split_arguments(part)


def _is_list(param: click.Parameter, text: str) -> bool:
    """Return whether `text` is several values. Prose, which a terminal takes as words, is one."""
    return "=" in text if param.multiple else "..." in (param.metavar or "")


def _is_character_query(param: click.Parameter, game: AnyGameState, text: str) -> bool:
    """Return whether `text` is a name like `Goblin 2`, or names and commas, and needs no quotes."""
    if isinstance(param.type, CharacterType) and text:
        with suppress(RollbookError):
            return bool(names.resolve_characters(game, [text]))
    return False
