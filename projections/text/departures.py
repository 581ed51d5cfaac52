"""A command's departures from the sheets, as short phrases for its card and its audit."""

from rollbook.domain.core.event import CommandRecorded
from rollbook.domain.core.roll import Rolled
from rollbook.domain.departures import Departure, DepartureReason, DepartureSubject
from rollbook.domain.step import Step
from rollbook.domain.system import AnyGameSystem

_SUBJECTS: dict[DepartureSubject, str] = {
    "hit": "roll to hit",
    "damage": "damage",
    "healing": "healing",
    "check": "roll",
    "save": "save",
    "goal": "number to reach",
    "initiative": "initiative",
    "times": "number of attacks",
    "cost": "cost",
}
_TEMPLATES: dict[DepartureReason, str] = {
    "typed": "{subject} set by hand: {value}",
    "added": "added to the {subject}: {value}",
    "substituted": "{subject} taken from {value}",
    "set-by-player": "{subject} set by the player: {value}",
}


def describe_departures(system: AnyGameSystem, step: Step) -> list[str]:
    """Describe the departures of a command, or the GM's bonus in a roll. Other events have none."""
    event = step.event
    if isinstance(event, Rolled):
        return [
            f"bonus set by hand: {part.value:+}" for part in event.parts if part.code == "bonus"
        ]
    if not isinstance(event, CommandRecorded):
        return []
    return [
        _describe_departure(step, departure)
        for departure in system.list_departures(step.before.game, event)
    ]


def _describe_departure(step: Step, departure: Departure) -> str:
    subject = _SUBJECTS[departure.subject]
    if departure.character_id is not None:
        subject = f"{step.get_character_name(departure.character_id)}'s {subject}"
    return _TEMPLATES[departure.reason].format(subject=subject, value=departure.value)
