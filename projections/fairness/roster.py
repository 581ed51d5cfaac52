"""Tracking each character's name and player through a record's events."""

from collections import defaultdict
from typing import NamedTuple

from rollbook.domain.core.event import Event
from rollbook.domain.core.state import Character
from rollbook.domain.imported.revisions import CharacterMerged
from rollbook.domain.rules.characters import CharacterAdded, CharacterChanged, Renamed
from rollbook.domain.rules.corrections import Undone
from rollbook.domain.rules.imports import CharacterMet
from rollbook.domain.rules.reveals import CharacterRevealed

GM = "GM"
"""The player of every NPC."""


class _PlayerAssignment(NamedTuple):
    """The `player` of a character from event `n` onward, or "" if nobody plays the character."""

    n: int
    player: str


class Roster:
    """The names and players of all characters, including retired ones.

    Undone changes are discarded.
    """

    def __init__(self) -> None:
        self._initial_names: dict[int, str] = {}
        self._renames: list[Renamed] = []
        self._assignments: dict[int, list[_PlayerAssignment]] = defaultdict(list)
        self._reassigned_ids: set[int] = set()
        self._merged_ids: set[int] = set()

    def read_event(self, event: Event) -> None:
        if isinstance(event, (CharacterAdded, CharacterMet)):
            self._initial_names[event.sheet.id] = event.sheet.name
            self._record_player(event.n, event.sheet)
        elif isinstance(event, CharacterRevealed):
            self._initial_names[event.sheet.id] = event.sheet.name
            self._renames = [
                rename for rename in self._renames if rename.character_id != event.sheet.id
            ]
            self._record_player(event.n, event.sheet)
        elif isinstance(event, CharacterChanged):
            self._record_player(event.n, event.sheet)
        elif isinstance(event, Renamed):
            self._renames.append(event)
        elif isinstance(event, CharacterMerged):
            self._merged_ids.add(event.merged.character_id)
        elif isinstance(event, Undone):
            self._discard_changes_from(event.first)

    def get_names(self) -> dict[int, str]:
        """Return each character's latest name, by character id, except for merged characters."""
        names = self._initial_names | {rename.character_id: rename.name for rename in self._renames}
        return {id: name for id, name in names.items() if id not in self._merged_ids}

    def list_players(self) -> list[str]:
        """Return the name of everyone who has played a character."""
        return [
            assignment.player
            for history in self._assignments.values()
            for assignment in history
            if assignment.player
        ]

    def get_last_assignment_number(self, character_id: int | None) -> int:
        """Return the number of the last event that set the player of `character_id`, or else 0."""
        history = self._assignments.get(character_id or 0)
        return history[-1].n if history else 0

    def get_player(self, character_id: int, n: int) -> str:
        """Return the player of `character_id` at event `n`, or else the character's next player."""
        history = self._assignments.get(character_id, [])
        earlier_players = [assignment.player for assignment in history if assignment.n <= n]
        later_players = [assignment.player for assignment in history if assignment.n > n]
        return next(filter(None, earlier_players[-1:] + later_players), "")

    def _record_player(self, n: int, sheet: Character) -> None:
        player, history = GM if sheet.npc else sheet.player, self._assignments[sheet.id]
        if history and history[-1].player == player:
            return
        if history:
            self._reassigned_ids.add(sheet.id)
        history.append(_PlayerAssignment(n, player))

    def _discard_changes_from(self, first_undone_number: int) -> None:
        while self._renames and self._renames[-1].n >= first_undone_number:
            self._renames.pop()
        for character_id in self._reassigned_ids:
            history = self._assignments[character_id]
            while len(history) > 1 and history[-1].n >= first_undone_number:
                history.pop()
