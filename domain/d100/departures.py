"""Detection of d100 commands whose numbers come from their author, not a sheet or a roll."""

from collections.abc import Iterator
from typing import Any

from rollbook.domain.core.event import CommandRecorded
from rollbook.domain.d100.checks import Check
from rollbook.domain.d100.damage import Hurt
from rollbook.domain.d100.recovery import Heal
from rollbook.domain.d100.sheet import D100State
from rollbook.domain.departures import Departure, find_player_goal


def find_departures(game: D100State, command_event: CommandRecorded[Any]) -> Iterator[Departure]:
    match command_event.command:
        case Check(target=target):
            yield from find_player_goal(game, command_event, target)
        case Hurt(force=int(amount)):
            yield Departure("damage", "typed", str(amount))
        case Heal(amount=int(amount)):
            yield Departure("healing", "typed", str(amount))
