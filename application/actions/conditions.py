"""The GM's actions that add or end a named condition, or kill a character."""

import click

from rollbook.application.commands.condition_parameters import (
    build_add_condition,
    condition_parameters,
)
from rollbook.application.commands.declaration import Group, action
from rollbook.application.commands.parameters import (
    CHARACTER,
    CompletableType,
    get_character_ids,
)
from rollbook.domain.rules.conditions import AddCondition, EndCondition, Kill
from rollbook.ledger.draft import Draft

condition_group = Group("condition", "Give a character a named condition, or end it.")

_CONDITION = CompletableType(
    lambda context: context.character.conditions if context.character else ()
)


@action("condition add", if_hidden="conceal")
@condition_parameters
def add_condition(
    draft: Draft, name: str, text: tuple[str, ...], rounds: int | None, lasts: str | None
) -> AddCondition:
    """Give a character, or a group, a named condition: for a time, or until you end it.

    \b
    Example: rollbook condition add Leslie poisoned --lasts 2h
    """
    return build_add_condition(draft, name, text, rounds, lasts)


@action("condition end", if_hidden="conceal")
@click.argument("name", type=CHARACTER)
@click.argument("text", type=_CONDITION, nargs=-1, required=True)
def end_condition(draft: Draft, name: str, text: tuple[str, ...]) -> EndCondition:
    """End a condition of a character, or of a group.

    \b
    Example: rollbook condition end Leslie poisoned
    """
    return EndCondition(get_character_ids(draft.game, name), " ".join(text))


@action("kill", if_hidden="conceal")
@click.argument("name", type=CHARACTER)
def kill_characters(draft: Draft, name: str) -> Kill:
    """Declare a character, or a group, dead.

    \b
    Example: rollbook kill "Cultist 2"
    """
    return Kill(get_character_ids(draft.game, name))
