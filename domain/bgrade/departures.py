"""Detection of B-Grade commands whose numbers come from their author, not a sheet or a roll."""

from collections.abc import Iterator
from typing import Any

from rollbook.domain.bgrade.checks import Check
from rollbook.domain.bgrade.effects import Hurt
from rollbook.domain.bgrade.health.recovery import Heal
from rollbook.domain.bgrade.model.actions import CheckAction
from rollbook.domain.bgrade.model.state import BGradeState
from rollbook.domain.bgrade.rounds.declaration import Declare
from rollbook.domain.core.event import CommandRecorded
from rollbook.domain.departures import Departure, DepartureSubject, find_player_goal


def find_departures(game: BGradeState, command_event: CommandRecorded[Any]) -> Iterator[Departure]:
    match command := command_event.command:
        case Check(action=action) | Declare(action=CheckAction() as action):
            yield from find_player_goal(game, command_event, action.difficulty)
        case Hurt() | Heal():
            subject: DepartureSubject = "damage" if isinstance(command, Hurt) else "healing"
            if command.shock:
                yield Departure(subject, "typed", f"{command.shock} shock")
            if command.wounds:
                unit = "wound" if command.wounds == 1 else "wounds"
                yield Departure(subject, "typed", f"{command.wounds} {unit}")
