"""Values in a command that its author chose, where a character's sheet would otherwise decide.

Departures are derived from a stored command and the state before it, so they are never stored and
are found in records of every format. Each game finds its own, in `GameSystem.find_departures`.
"""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from rollbook.domain.core import names
from rollbook.domain.core.event import CommandRecorded
from rollbook.domain.core.state import AnyGameState

DepartureSubject = Literal[
    "hit", "damage", "healing", "check", "save", "goal", "initiative", "times", "cost"
]
DepartureReason = Literal["typed", "added", "substituted", "set-by-player"]


class Departure(NamedTuple):
    """A value that a command's author chose. `value` is the text that they gave for `subject`.

    `reason` is `typed` if it replaced the sheet's value, `added` if it was added to a named roll,
    `substituted` if it is another entry of the sheet, and `set-by-player` if it is a target number
    that a player set for their own roll. `character_id` is set if the command gives each character
    a separate value.
    """

    subject: DepartureSubject
    reason: DepartureReason
    value: str
    character_id: int | None = None


def find_player_goal(
    game: AnyGameState, command_event: CommandRecorded[Any], goal: int | str | None
) -> Iterator[Departure]:
    """Yield a departure for the target number `goal`, if the author plays a character who rolls.

    No sheet holds the difficulty of a check, so one that the GM sets is not a departure.
    """
    author = names.make_character_key(command_event.author)
    sheets = (game.get_character(character_id) for character_id in command_event.command.actor_ids)
    players = (
        names.make_character_key(sheet.player or sheet.name) for sheet in sheets if not sheet.npc
    )
    if goal is not None and author in players:
        yield Departure("goal", "set-by-player", str(goal))
