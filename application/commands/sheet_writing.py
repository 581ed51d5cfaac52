"""`character add` and `character set`, without the hooks that limit what a player may write."""

import re

import click
from msgspec.structs import replace

from rollbook.application.commands.declaration import action
from rollbook.application.commands.parameters import (
    CHARACTER,
    TRAIT,
    add_default_npc_trait,
    build_owner_traits,
    get_character_ids,
    owner_options,
    parse_pairs,
)
from rollbook.domain.core.errors import BadUsage, Refused
from rollbook.domain.core.message import CommandLine, Hint
from rollbook.domain.core.names import (
    find_character_by_name,
)
from rollbook.domain.core.state import AnyGameState
from rollbook.domain.rules.characters import AddCharacter, SetCharacter
from rollbook.ledger.draft import Draft
lazy from rollbook.importers.visibility import extract_hidden_flag


@action("character add", player_keys=["name", "traits"])
@click.argument("name")
@click.argument("traits", type=TRAIT, nargs=-1, metavar="[KEY=VALUE]...")
@owner_options
@click.option("--count", type=int, metavar="N", help="Add a group, NAME 1 to NAME N.")
@click.option("--hidden", is_flag=True, help="The GM's alone, until revealed or in a fight.")
def add_character(
    draft: Draft,
    name: str,
    traits: tuple[str, ...],
    player: str | None,
    npc: bool,
    count: int | None,
    hidden: bool,
) -> AddCharacter:
    """Add a character, or a group of like ones.

    The keys are the game's stats and skills. With dice=table, the character never gets ledger
    dice.

    \b
    Example: rollbook character add Cultist body=2 fight=2 weapon=club --npc --count 3
    Example: rollbook character add Leslie primary=18 action=15 reaction=16 resistance=13
    """
    if re.fullmatch(r"[a-z-]+=[0-9]+", name):
        raise click.UsageError(f"Give the character's name first, before {name}.")
    sheet_traits, hidden_by_trait = extract_hidden_flag(
        parse_pairs(traits) + build_owner_traits(player, npc)
    )
    hidden = hidden or bool(hidden_by_trait)
    if hidden:
        sheet_traits = add_default_npc_trait(sheet_traits)
    elif count is None:
        check_name_not_hidden(draft, name)
    return AddCharacter(name, sheet_traits, count, hidden=hidden)


@action(
    "character set",
    player_keys=["name", "traits"],
    if_hidden="conceal",
)
@click.argument("name", type=CHARACTER)
@click.argument("traits", type=TRAIT, nargs=-1, metavar="KEY=VALUE...")
@owner_options
def set_traits(
    draft: Draft, name: str, traits: tuple[str, ...], player: str | None, npc: bool
) -> SetCharacter:
    """Change what `character add` wrote, for one character or a group.

    \b
    Example: rollbook character set Leslie player=Ann dice=table
    """
    changes, hidden = extract_hidden_flag(parse_pairs(traits) + build_owner_traits(player, npc))
    if hidden is not None:
        for character_id in get_character_ids(draft.game, name):
            _check_visibility_unchanged(draft.game, character_id, hidden=hidden)
    if not changes:
        raise BadUsage(
            "Nothing would change.", Hint("Give something to change, as KEY=VALUE.", form="")
        )
    return SetCharacter(get_character_ids(draft.game, name), changes)


def _check_visibility_unchanged(game: AnyGameState, character_id: int, *, hidden: bool) -> None:
    """Refuse a `hidden` value that differs from the character's current visibility."""
    name = game.get_character(character_id).name
    if hidden and character_id not in game.hidden:
        raise Refused(
            f"{name} is already public, and cannot be hidden again.",
            Hint(
                t"Add another character with {CommandLine('character add NAME --hidden')}.",
                form="Add another character as hidden.",
            ),
        )
    if not hidden and character_id in game.hidden:
        raise Refused(
            f"{name} is hidden, and changing the sheet does not reveal them.",
            Hint(t"Use {CommandLine('character reveal')}.", form="Use Reveal."),
        )


def check_name_not_hidden(draft: Draft, name: str) -> None:
    """Refuse `name` if a hidden character has it.

    No rule can check this, since no public command may depend on which characters are hidden.
    """
    if namesake := find_character_by_name(replace(draft.game, characters=draft.game.hidden), name):
        raise Refused(
            f"There is already a hidden character called {namesake.name}.",
            Hint(
                t"Use {CommandLine('character reveal')}, or another name.",
                form="Reveal them, or use another name.",
            ),
            code="name-taken",
        )
