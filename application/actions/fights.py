"""`fight start`, `join`, `leave` and `end`."""

import click

from rollbook.application.commands.argument_error import ArgumentError
from rollbook.application.commands.declaration import Group, action
from rollbook.application.commands.parameters import (
    CHARACTER,
    CharacterType,
    get_character_ids,
    get_optional_character_id,
    suggest_character_names,
)
from rollbook.domain.core.message import CommandLine, Flag
from rollbook.domain.rules.fights import EndFight, JoinFight, LeaveFight, StartFight
from rollbook.ledger.draft import Draft

fight_group = Group("fight", "Start, join, leave and end fights.")

_FIGHTER = CharacterType(lambda context: [*suggest_character_names(context), "vs"])


@action("fight start", if_hidden="reveal")
@click.argument("title")
@click.argument("names", type=_FIGHTER, nargs=-1, required=True, metavar="NAME... [vs NAME...]")
@click.option("--against", type=CHARACTER, multiple=True, metavar="NAME", help="As after `vs`.")
def start_fight(
    draft: Draft, title: str, names: tuple[str, ...], against: tuple[str, ...]
) -> StartFight:
    """Start a fight.

    Without `vs`, the sides are players against the GM's characters, or each for themselves if
    all are of one kind.

    \b
    Example: rollbook fight start "The cellar" Wolfman Mara vs Cultist
    """
    sides: list[list[str]] = [[]]
    for name in names:
        if name.lower() in ("vs", "vs."):
            sides.append([])
        else:
            sides[-1].append(name)
    if against:
        sides.append(list(against))
    if not sides[0]:
        raise ArgumentError(
            t"Give a title first, as in {CommandLine('fight start "The cellar" A vs B')}."
        )
    return StartFight(title, tuple(get_character_ids(draft.game, *side) for side in sides))


@action("fight join", if_hidden="reveal")
@click.argument("names", type=CHARACTER, nargs=-1, required=True, metavar="NAME...")
@click.option("--with", "ally", type=CHARACTER, metavar="ALLY", help="Join this character's side.")
def join_fight(draft: Draft, names: tuple[str, ...], ally: str | None) -> JoinFight:
    """Bring latecomers into the fight, by default on the side of their own kind.

    \b
    Example: rollbook fight join Sentry --with Cultist1
    """
    ally_id = get_optional_character_id(draft.game, ally)
    return JoinFight(get_character_ids(draft.game, *names), ally_id)


@action("fight leave")
@click.argument("names", type=CHARACTER, nargs=-1, required=True, metavar="NAME...")
@click.option("--surrender", is_flag=True, help="They give themselves up.")
@click.option("--flee", is_flag=True, help="They run, except those who are down.")
def leave_fight(draft: Draft, names: tuple[str, ...], surrender: bool, flee: bool) -> LeaveFight:
    """Take characters out of the fight.

    \b
    Example: rollbook fight leave Cultist2 --flee
    """
    if surrender and flee:
        raise ArgumentError(t"Give {Flag('--surrender')} or {Flag('--flee')}, not both.")
    named_ids = get_character_ids(draft.game, *names)
    leaving_ids = (
        tuple(character_id for character_id in named_ids if draft.game.is_in_fight(character_id))
        or named_ids
    )
    return LeaveFight(leaving_ids, "surrender" if surrender else "flee" if flee else "leave")


@action("fight end")
def end_fight(draft: Draft) -> EndFight:
    """End the fight. It lasts until then, even when one side is down.

    \b
    Example: rollbook fight end
    """
    return EndFight()
