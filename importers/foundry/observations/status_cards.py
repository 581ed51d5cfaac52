"""The `down` and `dead` statuses on the cards of the Convenient Effects module.

A card such as `Dead - Applied to Wolf` has a name but no id, so its token is inferred.
"""

import re
from datetime import datetime, timedelta

from msgspec.structs import replace

from rollbook.domain.imported.observations import (
    DamageObserved,
    HealingObserved,
    HealthObserved,
    ObservedStatus,
)
from rollbook.domain.imported.participant import Participant
from rollbook.importers.files.html import parse_html
from rollbook.importers.foundry.observations.chat_log import ChatLog, LogEntry, hide_foe_name

_STATUSES: dict[str, ObservedStatus] = {"Dead": "dead", "Dying": "down", "Unconscious": "down"}
_CARD = re.compile(
    r'\s*<(?:p|div class="convenient-effects-chat-header")>'
    rf"<strong>(?P<effect>{'|'.join(_STATUSES)})</strong> - "
    r"(?P<change>Applied to|Removed from|Expired from) (?P<name>[^<]{1,200})</"
)
_MAX_DAMAGE_CARD_DELAY = timedelta(seconds=3)
_MAX_REAPPLICATION_DELAY = timedelta(minutes=1)
_MAX_TARGET_AGE = timedelta(minutes=10)


class StatusCardReader:
    """Reads the entries in order, after the other readers have added their observations."""

    def __init__(self, log: ChatLog) -> None:
        self._log = log
        self._names: dict[str, str] = {}
        self._targeted_at: dict[str, tuple[datetime, Participant]] = {}
        """The characters who were recently targeted, by identity, with the latest one last."""
        self._affected: dict[tuple[str, str], dict[str, Participant]] = {}
        """The affected characters for each `(effect, name)` key, with the latest one last."""

    def read_entry(self, entry: LogEntry) -> None:
        if card := _CARD.match(entry.message.html):
            name = parse_html(card["name"]).text().strip()
            if card["change"] == "Applied to":
                self._read_application(entry, card["effect"], name)
            elif not self._is_reapplied(entry, card):
                self._read_removal(entry, card["effect"], name)
        else:
            self._remember_targets(entry)

    def _remember_targets(self, entry: LogEntry) -> None:
        for observation in entry.observations:
            event = observation.complete
            self._names.update(
                (each.identity, each.name) for each in event.participants if each.name
            )
            if isinstance(event, HealingObserved) and event.after is None:
                for affected in self._affected.values():
                    affected.pop(event.target.identity, None)
            for target in event.targets:
                self._targeted_at.pop(target.identity, None)
                self._targeted_at[target.identity] = entry.at, target

    def _read_application(self, entry: LogEntry, effect: str, name: str) -> None:
        affected = self._affected.setdefault((effect, name), {})
        damage_entry, target = self._find_final_damage(entry, effect, name) or (entry, None)
        if not target and self._follows_removal(entry, effect, name):
            return
        target = target or self._log.participants.find_hero(name)
        if target := target or self._find_latest_target(entry, name):
            affected[target.identity] = target
            # The damage that caused the status may be dated a moment after the status card.
            owner = max(entry, damage_entry, key=lambda each: each.index)
            _add_status(owner, entry, target, _STATUSES[effect])

    def _read_removal(self, entry: LogEntry, effect: str, name: str) -> None:
        if affected := self._affected.get((effect, name)):
            identity, target = affected.popitem()
            if not any(identity in self._affected.get((other, name), ()) for other in _STATUSES):
                _add_status(entry, entry, target, "up")

    def _is_reapplied(self, entry: LogEntry, card: re.Match[str]) -> bool:
        return any(
            neighbor.index > entry.index and other["change"] == "Applied to"
            for neighbor, other in self._list_similar_cards(entry, card["effect"], card["name"])
        )

    def _follows_removal(self, entry: LogEntry, effect: str, name: str) -> bool:
        """Return whether `entry` only restores an effect that was removed a moment before."""
        return bool(self._affected[effect, name]) and any(
            neighbor.index < entry.index and other["change"] != "Applied to"
            for neighbor, other in self._list_similar_cards(entry, effect, name)
        )

    def _list_similar_cards(
        self, entry: LogEntry, effect: str, name: str
    ) -> list[tuple[LogEntry, re.Match[str]]]:
        return [
            (neighbor, card)
            for neighbor in self._log.iter_neighbors(entry, _MAX_REAPPLICATION_DELAY)
            if (card := _CARD.match(neighbor.message.html))
            and (card["effect"], card["name"]) == (effect, name)
        ]

    def _find_final_damage(
        self, entry: LogEntry, effect: str, name: str
    ) -> tuple[LogEntry, Participant] | None:
        """Return the nearby entry that takes a character called `name` to 0, and that character.

        Damage that states no hit points is given the status of `effect`.
        """
        for neighbor in self._log.iter_neighbors(entry, _MAX_DAMAGE_CARD_DELAY):
            for observation in neighbor.observations:
                event = observation.complete
                if (
                    isinstance(event, DamageObserved)
                    and event.after in (0, None)
                    and event.amount
                    and self._names.get(event.target.identity, name) == name
                    and not self._is_dead(event.target, name)
                ):
                    if event.after is None:
                        observation.complete = replace(event, status=_STATUSES[effect])
                    return neighbor, event.target
        return None

    def _find_latest_target(self, entry: LogEntry, name: str) -> Participant | None:
        for at, target in reversed(self._targeted_at.values()):
            if entry.at - at > _MAX_TARGET_AGE:
                break
            if self._names.get(target.identity) == name and not self._is_dead(target, name):
                return target
        return None

    def _is_dead(self, target: Participant, name: str) -> bool:
        """Return whether `target` is already dead, so that a new card refers to another token."""
        return target.identity in self._affected.get(("Dead", name), ())


def _add_status(
    owner: LogEntry, card: LogEntry, target: Participant, status: ObservedStatus
) -> None:
    """Add the `status` on `card` to `owner`. Publishing it does not reveal a foe's name."""
    health = HealthObserved(targets=(hide_foe_name(target),), status=status, inferred=("targets",))
    public = None if card.message.is_secret else health
    owner.add_observation_parts(f"status:{card.key}", health, public)
