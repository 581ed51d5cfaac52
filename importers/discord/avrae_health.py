"""Parsing the hit points that Avrae shows: `Wren: <9/20 HP> (-7 HP)` or `GO1: <Injured> (-7)`."""

import re

from msgspec import Struct

from rollbook.domain.imported.observations import HealthObserved
from rollbook.importers.observations import build_participant

HEALTH_LINE = re.compile(
    r"(?P<name>[^<>:\n]{1,80}?)(?:: | (?=<))"
    r"(?:<(?P<condition>Healthy|Injured|Bloodied|Critical|Dead)>"
    r"|<?(?P<current>-?[0-9]{1,9})(?:/(?P<maximum>[0-9]{1,9})(?: HP)?| HP)"
    r"(?:, (?P<temporary>[0-9]{1,9}) temp)?(?:>|(?= \([-+]| \([0-9]+ temp)))(?P<rest>.*)"
)
"""Without angle brackets, a change must follow: otherwise `Range: 20/60` would match."""

_CHANGE = re.compile(r"([-+][0-9]{1,9}) HP|\(([-+][0-9]{1,9})\)")
_TEMPORARY = re.compile(r" \(\+?([0-9]{1,9}) temp\)")


class HealthLine(Struct, frozen=True):
    """A character's health, and the signed `change` that led to it, if the line gives one."""

    health: HealthObserved
    change: int | None


def parse_health_line(line: str) -> HealthLine | None:
    """Parse `line`, or return None. A combatant whose hit points are hidden is the GM's."""
    if not (match := HEALTH_LINE.match(line)) or match["name"].endswith("'s HP"):
        return None
    change_match = _CHANGE.search(match["rest"])
    change = int(change_match[1] or change_match[2]) if change_match else None
    if condition := match["condition"]:
        # Avrae says `Dead` for any hidden combatant at 0 hit points or fewer.
        health = HealthObserved(
            targets=(build_participant(match["name"], "", "foe"),),
            condition=condition,
            status="down" if condition == "Dead" else "up",
        )
        return HealthLine(health, change)
    current, temporary = int(match["current"]), _TEMPORARY.match(match["rest"])
    health = HealthObserved(
        targets=(build_participant(match["name"]),),
        before=current - int(change_match[1]) if change_match and change_match[1] else None,
        after=current,
        maximum=int(match["maximum"]) if match["maximum"] else None,
        temporary_after=int(match["temporary"] or (temporary[1] if temporary else 0)),
    )
    return HealthLine(health, change)
