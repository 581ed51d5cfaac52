"""`give` and `take`."""

import click

from rollbook.application.commands.declaration import action
from rollbook.application.commands.parameters import (
    CHARACTER,
    CompletableType,
    CompletionContext,
    for_option,
    get_character_ids,
    get_optional_character_id,
)
from rollbook.application.commands.permissions import ForbiddenError
from rollbook.application.commands.users import User
from rollbook.domain.core.state import AnyGameState
from rollbook.domain.rules.items import Give, Take
from rollbook.ledger.draft import Draft


def _suggest_all_items(context: CompletionContext) -> list[str]:
    return sorted({item for sheet in context.game.characters.values() for item in sheet.items})


_HELD_ITEM = CompletableType(lambda context: context.character.items if context.character else ())
_count_option = click.option("--count", type=int, default=1, metavar="N", help="How many.")


def _require_source_for_player(game: AnyGameState, user: User, command: Give) -> Give:
    if command.source is None and not user.seat.is_gm:
        raise ForbiddenError(
            "Only the GM can create an item. A player can give only what their own character "
            "carries."
        )
    return command


@action(
    "give",
    player_keys=["name", "item", "count", "from"],
    if_hidden="conceal",
    room_hook=_require_source_for_player,
)
@click.argument("name", type=CHARACTER)
@click.argument("item", type=CompletableType(_suggest_all_items), nargs=-1, required=True)
@_count_option
@click.option("--from", "source", type=CHARACTER, metavar="OTHER", help="Who parts with it.")
@for_option
def give_item(
    draft: Draft, name: str, item: tuple[str, ...], count: int, source: str | None
) -> Give:
    """Give a character, or each of a group, anything that is counted: crowns, arrows, experience.

    \b
    Example: rollbook give Leslie crowns --count 30
    Example: rollbook give Leslie silver locket --from Russell
    """
    return Give(
        get_character_ids(draft.game, name),
        " ".join(item),
        count,
        get_optional_character_id(draft.game, source),
    )


@action("take", player_keys=["name", "item", "count"], if_hidden="conceal")
@click.argument("name", type=CHARACTER)
@click.argument("item", type=_HELD_ITEM, nargs=-1, required=True)
@_count_option
@for_option
def take_item(draft: Draft, name: str, item: tuple[str, ...], count: int) -> Take:
    """Take away what is spent or lost.

    \b
    Example: rollbook take Leslie crowns --count 5 --for "a room at the inn"
    """
    return Take(get_character_ids(draft.game, name), " ".join(item), count)
