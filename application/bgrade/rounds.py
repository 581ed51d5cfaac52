"""The actions that roll and resolve a round."""

from itertools import takewhile

import click

from rollbook.application.bgrade import suggestions
from rollbook.application.bgrade.parameters import get_game_state
from rollbook.application.commands.argument_error import ArgumentError
from rollbook.application.commands.declaration import action
from rollbook.application.commands.parameters import (
    ACTOR,
    CHARACTER,
    FACES,
    CompletableType,
    for_option,
    get_character_id,
    get_optional_character_id,
)
from rollbook.domain.bgrade.hit_options import list_available_benefits
from rollbook.domain.bgrade.model.sets import parse_set
from rollbook.domain.bgrade.model.state import BGradeState
from rollbook.domain.bgrade.rounds.declaration import check_can_declare
from rollbook.domain.bgrade.rounds.resolution import Choose, Resolve
from rollbook.domain.bgrade.rounds.rolling import EnterDice, RollRound, RoundRolled
from rollbook.domain.bgrade.rounds.set_selection import Pick
from rollbook.domain.core import limits
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import CitedRoll, CommandRecorded
from rollbook.domain.core.message import CommandLine, Flag
from rollbook.domain.core.names import make_character_key, make_key
from rollbook.domain.core.roll import Rolled
from rollbook.domain.dice import parse_faces
from rollbook.domain.rules.fights import require_fight
from rollbook.ledger.draft import Draft
from rollbook.ledger.record import Record

_auto_option = click.option(
    "--auto", is_flag=True, help="Play to the round's end, taking preferred or default benefits."
)


@action("dice")
@click.argument("name", type=ACTOR)
@click.argument("faces", nargs=-1, required=True)
def enter_dice(draft: Draft, name: str, faces: tuple[str, ...]) -> EnterDice:
    """Enter one pool of physical dice ahead of `round`. Faces may run together, and 0 is 10.

    \b
    Example: rollbook dice Wolfman 3555680
    """
    return EnterDice(get_character_id(draft.game, name), parse_faces(" ".join(faces), pool=True))


@action("round")
@click.option(
    "--dice",
    type=FACES,
    multiple=True,
    metavar="NAME=FACES",
    help="One pool of physical dice, or `ask` to be asked for each player's.",
)
@click.option("--keep-dice", is_flag=True, help="After an undo: give pools their struck faces.")
@_auto_option
@for_option
def roll_round(draft: Draft, dice: tuple[str, ...], keep_dice: bool, auto: bool) -> RollRound:
    """Roll every declared pool, and show the order of initiative.

    \b
    Example: rollbook round --dice Wolfman=3555680
    """
    game = get_game_state(draft)
    named_entries = [entry.rpartition("=") for entry in dice if make_key(entry) != "ask"]
    if not all(name for name, _, _ in named_entries):
        raise ArgumentError(t"Say whose dice they are, like {Flag('--dice')} Wolfman=3555680.")
    pools = tuple(
        (get_character_id(game, name), parse_faces(faces, pool=True))
        for name, _, faces in named_entries
    )
    kept_pools = _require_struck_pools(draft, game) if keep_dice else ()
    return RollRound(game.paused_at, pools, kept_pools, auto, ask=len(named_entries) < len(dice))


@action("pick", player_keys=["name", "sets", "hammer"])
@click.argument("name", type=ACTOR)
@click.argument("sets", nargs=-1, metavar="WxH...")
@click.option("--hammer", type=int, metavar="FACE", help="Turn the Hammer Time die to this face.")
def pick_sets(draft: Draft, name: str, sets: tuple[str, ...], hammer: int | None) -> Pick:
    """Before resolving, use other sets: one for each action declared, or `none`.

    \b
    Example: rollbook pick Wolfman 2x8
    """
    game = get_game_state(draft)
    words = " ".join(sets).replace(",", " ").split()
    picks = tuple(None if make_key(word) in ("none", "") else parse_set(word) for word in words)
    return Pick(get_character_id(game, name), game.paused_at, picks, hammer)


@action("resolve")
@_auto_option
@click.option("--ask-npcs", is_flag=True, help="Stop for the choices of the GM's characters too.")
def resolve_round(draft: Draft, auto: bool, ask_npcs: bool) -> Resolve:
    """Play the sets in order, up to a player's next choice or the round's end.

    \b
    Example: rollbook resolve --auto
    """
    return Resolve(get_game_state(draft).paused_at, auto, ask_npcs)


@action("choose", player_keys=["benefit", "target"])
@click.argument("benefit", type=CompletableType(suggestions.suggest_benefits))
@click.argument("target", type=CHARACTER, required=False)
@_auto_option
def choose_benefit(draft: Draft, benefit: str, target: str | None, auto: bool) -> Choose:
    """Take a hit's benefit, and resolve on.

    TARGET is another foe for extra-attacks, or one of the target's sets for knock-die.

    \b
    Example: rollbook choose knockdown
    """
    game = get_game_state(draft)
    chooser_id = game.round.choice.character_id if game.round.choice else 0
    if chooser_id and target and _is_name_not_benefit(game, benefit):
        chooser_id, benefit, target = get_character_id(game, benefit), target, None
    if target and target[0].isdigit() and "knock-die".startswith(make_key(benefit)):
        return Choose(chooser_id, game.paused_at, benefit, set=parse_set(target), auto=auto)
    return Choose(
        chooser_id, game.paused_at, benefit, get_optional_character_id(game, target), auto=auto
    )


def _is_name_not_benefit(game: BGradeState, typed: str) -> bool:
    """Return whether `typed` is the prefix of a character's name and of no available benefit.

    Other commands begin with the actor, so a GM may type `choose NAME BENEFIT` out of habit.
    """
    benefits = list_available_benefits(game, game.round.choice) if game.round.choice else ()
    return not any(benefit.startswith(make_key(typed)) for benefit in benefits) and any(
        make_character_key(sheet.name).startswith(make_character_key(typed))
        for sheet in game.characters.values()
    )


def find_struck_pools(
    record: Record, game: BGradeState, after: int
) -> tuple[tuple[int, CitedRoll], ...] | None:
    """Return the pools that were last rolled for this round since the event `after`, if any.

    The round must not be rolled now, so an undo has struck them.
    """
    head = record.get_head()
    earliest = max(after, record.state.record.settled, head - limits.MAX_UNDO_EVENTS) + 1
    events = record.iter_events_reversed(head, earliest)
    for event in events:
        if isinstance(event, RoundRolled) and event.number == game.round.number:
            command_events = takewhile(
                lambda earlier_event: not isinstance(earlier_event, CommandRecorded), events
            )
            rolls = [
                earlier_event
                for earlier_event in command_events
                if isinstance(earlier_event, Rolled)
            ]
            return tuple((roll.character or 0, roll.build_citation()) for roll in reversed(rolls))
    return None


def _require_struck_pools(draft: Draft, game: BGradeState) -> tuple[tuple[int, CitedRoll], ...]:
    check_can_declare(game)
    if (pools := find_struck_pools(draft, game, after=require_fight(game).n)) is not None:
        return pools
    raise Refused(
        t"{Flag('--keep-dice')} reuses the dice of a {CommandLine('round', 'round')} that was "
        t"undone, and this round has none. Drop it."
    )
