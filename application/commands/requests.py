"""An action with its values, ready to be executed. Every entry point builds a `Request`."""

from collections.abc import Mapping, Sequence
from typing import Any

import click
from click.core import ParameterSource
from msgspec import Struct
from msgspec.structs import replace

from rollbook.application.commands.argument_error import ArgumentError
from rollbook.application.commands.declaration import Action, get_param_key, is_flag
from rollbook.application.commands.idempotency import format_retry_text
from rollbook.application.commands.users import User
from rollbook.domain.core import names
from rollbook.domain.core.errors import BadUsage, HiddenCharacterError, Refused
from rollbook.domain.core.event import Command
from rollbook.domain.core.message import HelpCommand, Hint
from rollbook.ledger.draft import Author, Draft
lazy from rollbook.application.webhook_url import has_webhook_token

FormValue = str | int | bool | tuple[str, ...]


class Request(Struct, frozen=True):
    """An action with its author, and the values that click has parsed and validated in `context`.

    `given_keys` are the keys of the parameters that were set to a non-default value. `answers`,
    `moment`, `words` and `commitment` are copied from the `Submission`, if there was one.
    """

    action: Action
    context: click.Context
    author: Author
    given_keys: Sequence[str]
    is_from_form: bool = False
    answers: int | None = None
    moment: str = ""
    words: str = ""
    commitment: str = ""

    @property
    def values(self) -> Mapping[str, Any]:
        """The values, keyed by Python parameter name."""
        return self.context.params

    def get_author_for(self, user: User) -> Author:
        return replace(self.author, is_gm=user.seat.is_gm)

    def build_command(self, draft: Draft) -> Command:
        """Look up the request's names in `draft`, and return its command."""
        try:
            return _resolve_action(self.action, draft, self.values)
        except click.UsageError as error:
            error.ctx = self.context
            raise convert_usage_error(error) from None


def build_request(action: Action, context: click.Context, author: str, id: str = "") -> Request:
    values = context.params
    if has_webhook_token(repr(values)):
        raise Refused("This holds a webhook's URL, which must stay out of the record. Take it out.")
    sent_params = [param for param in action.params if _was_sent(context, param)]
    digest_text = format_retry_text(action, values, sent_params) if id else ""
    given_keys = [
        get_param_key(param) for param in sent_params if values[param.name] != param.default
    ]
    return Request(action, context, Author(author, id, digest_text), given_keys)


def build_form_request(
    action: Action, values: Mapping[str, FormValue], author: str, id: str = ""
) -> Request:
    """Build a request from form `values` by key. click validates them as it does a command line."""
    params, values_by_name = action.params_by_key, {}
    for key, value in values.items():
        if key not in params:
            raise BadUsage(
                names.build_unknown_name_refusal(
                    key, list(params), f"value of `{action.name}`"
                ).content
            )
        coerced = _coerce_form_value(params[key], value)
        if coerced is not None:
            values_by_name[params[key].name] = coerced
    parser = click.Command(action.name, params=action.params, add_help_option=False)
    try:
        context = parser.make_context(f"rollbook {action.name}", [], default_map=values_by_name)
    except click.BadParameter as error:
        raise convert_usage_error(_convert_to_form_error(error)) from None
    return replace(build_request(action, context, author, id), is_from_form=True)


def _resolve_action(action: Action, draft: Draft, values: Mapping[str, Any]) -> Command:
    """Call `action.resolve`, and set the command's `intent` from the shared `--for` option."""
    arguments = dict(values)
    intent = arguments.pop("intent", "")
    try:
        command = action.resolve(draft, **arguments)
    except HiddenCharacterError:
        if action.if_hidden != "conceal":
            raise
        command = replace(
            action.resolve(draft.get_visible_draft(is_gm=True), **arguments), hidden=True
        )
    return replace(command, intent=intent) if intent else command


def _was_sent(context: click.Context, param: click.Parameter) -> bool:
    source = context.get_parameter_source(param.name)
    is_explicit = source in (ParameterSource.COMMANDLINE, ParameterSource.DEFAULT_MAP)
    return is_explicit and context.params[param.name] != ()


def _convert_to_form_error(error: click.BadParameter) -> click.UsageError:
    """Reword `error` to name the parameter by its form key instead of its command-line flag."""
    assert error.param is not None
    key = get_param_key(error.param)
    if isinstance(error, click.MissingParameter):
        return click.UsageError(f"No value was given for {key}.")
    return click.UsageError(f"{key.capitalize()}: {error.message}")


def _coerce_form_value(param: click.Parameter, value: FormValue) -> bool | str | list[str] | None:
    """Return True for a flag, a list for a multi-value parameter, and otherwise one string.

    Return None for `false` or an empty list, which are equivalent to omitting the key.
    """
    if is_flag(param) != isinstance(value, bool):
        expected_type = "true or false" if is_flag(param) else "text or a number"
        raise BadUsage(f"`{get_param_key(param)}` takes {expected_type}.")
    if is_flag(param):
        return True if value else None
    texts = list(value) if isinstance(value, tuple) else [str(value)]
    if not texts:
        return None
    if param.multiple or param.nargs == -1:
        return texts
    if len(texts) > 1:
        raise BadUsage(f"`{get_param_key(param)}` takes one value, and was given {len(texts)}.")
    return texts[0]


def convert_usage_error(error: click.UsageError) -> BadUsage:
    """Return `error` as a `BadUsage`, with a hint to read the help if its command is known."""
    cause = error.cause if isinstance(error, ArgumentError) else _format_click_error(error)
    if error.ctx is None:
        return BadUsage(cause)
    command_name = error.ctx.command_path.removeprefix("rollbook").strip()
    return BadUsage(cause, Hint(t"See {HelpCommand(command_name)}."))


def _format_click_error(error: click.UsageError) -> str:
    if isinstance(error, click.NoSuchOption) and error.possibilities:
        suggestion = names.find_similar_name(
            error.option_name.lstrip("-"), error.possibilities, 0.7
        )
        error = click.NoSuchOption(
            error.option_name, None, [suggestion] if suggestion else [], error.ctx
        )
    parts = error.format_message().split()
    message = " ".join(part if len(part) <= 80 else f"{part[:60]}..." for part in parts)
    if isinstance(error, click.NoSuchOption) and not error.option_name.startswith(("--", "-o")):
        message = f"{message.rstrip('.')}. Text that begins with a dash goes last, after `--`."
    if error.ctx and not message.endswith(("?", "?)")):
        message = f"{message.rstrip('.')}."
    return message
