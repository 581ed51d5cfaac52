"""Finds the event in which the players first saw each character."""

from collections.abc import Iterable, Iterator

from rollbook.domain.core.event import Event
from rollbook.domain.core.roll import Rolled
from rollbook.domain.rules.characters import Retired
from rollbook.domain.rules.fights import FightJoined, FightStarted
from rollbook.domain.rules.reveals import CharacterRevealed
from rollbook.domain.rules.story import Posted
from rollbook.domain.step import UndoIndex
from rollbook.projections.view import AnyView


class AppearanceTracker:
    """Tracks when each character first appeared and was retired, ignoring secret and struck events.

    `first_appearances` and `retirements` map character ids to event numbers.
    """

    def __init__(self, view: AnyView, strikes: UndoIndex) -> None:
        self.first_appearances: dict[int, int] = {}
        self.retirements: dict[int, int] = {}
        self._strikes = strikes
        damage_event_types = (
            event_type
            for event_type, narration in view.narrator.entries.items()
            if narration.get_damage
        )
        self._appearance_event_types = {
            FightStarted,
            FightJoined,
            Posted,
            CharacterRevealed,
            *damage_event_types,
        }

    def track_events(self, events: Iterable[Event]) -> Iterator[Event]:
        """Yield `events` unchanged, recording appearances and retirements."""
        for event in events:
            if type(event) is Retired and self._is_public_and_unstruck(event):
                self.retirements[event.character_id] = event.n
            for character_id in event.character_ids_involved:
                if (
                    character_id not in self.first_appearances
                    and self._is_appearance(event)
                    and self._is_public_and_unstruck(event)
                ):
                    self.first_appearances[character_id] = event.n
            yield event

    def _is_public_and_unstruck(self, event: Event) -> bool:
        return not (event.blind or self._strikes.find_undo(event))

    def _is_appearance(self, event: Event) -> bool:
        """Return whether `event` shows its characters to the players.

        Creating, equipping or resting a character does not, and nor does a note about one.
        """
        if isinstance(event, Rolled):
            return event.purpose != "stats"
        return (
            type(event) in self._appearance_event_types
            or len(set(event.character_ids_involved)) > 1
        )
