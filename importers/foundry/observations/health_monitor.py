"""The changes of hit points that the Health Monitor module announces.

A message such as `Wolf takes 9 damage` has a name but no id, so a foe's token is inferred.
"""

import re
from datetime import timedelta

from rollbook.domain.imported.observations import (
    DamageObserved,
    DamageRollObserved,
    HealingObserved,
    HitPointChange,
)
from rollbook.domain.imported.participant import Participant
from rollbook.importers.files.html import parse_html
from rollbook.importers.foundry.observations.chat_log import ChatLog, EntryObservation, LogEntry

_MESSAGE_PREFIX = '<div class="hm-message hp-'
_STATEMENT = re.compile(r"(?P<name>.{1,200}) (?P<verb>takes|heals) (?P<amount>[0-9]{1,6}) \w+")
_MAX_ROLL_DELAY = timedelta(seconds=3)
_MAX_UNDO_DELAY = timedelta(minutes=2)


class HealthMonitorReader:
    """Reads the entries in order, after the game systems' readers have added their observations."""

    def __init__(self, log: ChatLog) -> None:
        self._log = log
        self._latest_by_name: dict[str, Participant] = {}
        self._latest_damage: dict[tuple[str, int], tuple[LogEntry, EntryObservation]] = {}
        self._has_messages = any(map(_is_announcement, log.entries))

    def read_entry(self, entry: LogEntry) -> None:
        if _is_announcement(entry):
            text = " ".join(parse_html(entry.message.html).text().split())
            if statement := _STATEMENT.fullmatch(text):
                self._read_statement(entry, statement)
        elif self._has_messages:
            for observation in entry.observations:
                self._latest_by_name |= {
                    participant.name: participant
                    for participant in observation.complete.participants
                }

    def _read_statement(self, entry: LogEntry, statement: re.Match[str]) -> None:
        name = statement["name"]
        target = self._log.participants.find_hero(name) or self._latest_by_name.get(name)
        if not target:
            return
        owner, has_roll = entry, False
        for neighbor in self._log.iter_neighbors(entry, _MAX_ROLL_DELAY):
            for observation in neighbor.observations:
                event = observation.complete
                if isinstance(event, HitPointChange) and event.after is not None:
                    if event.target.identity == target.identity:
                        return  # Another module has reported the same change.
                elif isinstance(event, DamageRollObserved):
                    # The roll may be dated a moment after its effect.
                    owner, has_roll = max(owner, neighbor, key=lambda each: each.index), True
        amount, is_damage = int(statement["amount"]), statement["verb"] == "takes"
        if not (is_damage or has_roll) and self._undo_damage(entry, target, amount):
            return
        change = (DamageObserved if is_damage else HealingObserved)(
            targets=(target,),
            amount=amount,
            inferred=() if target.role == "hero" else ("targets",),
        )
        public = None if entry.message.is_secret else change
        owner.add_observation_parts(f"hit-points:{entry.key}", change, public)
        if is_damage:
            self._latest_damage[target.identity, amount] = owner, owner.observations[-1]

    def _undo_damage(self, entry: LogEntry, target: Participant, amount: int) -> bool:
        """Remove the recent damage of `amount` to `target`. Return whether there was any."""
        match self._latest_damage.pop((target.identity, amount), None):
            case (owner, observation) if entry.at - owner.at <= _MAX_UNDO_DELAY:
                owner.observations.remove(observation)
                return True
        return False


def _is_announcement(entry: LogEntry) -> bool:
    return _MESSAGE_PREFIX in entry.message.html[:100]
