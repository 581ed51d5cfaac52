"""Later changes to imported history: withdrawn imports and merged characters."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from rollbook.domain.core import names
from rollbook.domain.core.event import Event, GameEvent
from rollbook.domain.core.roll import Rolled
from rollbook.domain.core.state import AnyGameState, RecordState
from rollbook.domain.imported.observations import Observation
from rollbook.domain.imported.participant import Participant


class ImportWithdrawn(GameEvent, frozen=True, tag="import-withdrawn"):
    """The import that consists of the events from `first` to `last` is left out of every view.

    `character_ids` are the characters that nothing else refers to, whose sheets are removed.
    """

    first: int
    last: int
    character_ids: tuple[int, ...] = ()

    @property
    def survives_undo(self) -> bool:
        return True

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        return self.character_ids

    def apply(self, game: AnyGameState) -> AnyGameState:
        for character_id in self.character_ids:
            game = game.without_character(character_id)
        return game

    def close_disputes(self, record: RecordState) -> RecordState:
        """Return `record` without the open disputes about the withdrawn events."""
        still_open = (
            dispute for dispute in record.disputes if not self.first <= dispute.event <= self.last
        )
        return replace(record, disputes=tuple(still_open))


class CharacterMerged(GameEvent, frozen=True, tag="character-merged"):
    """The imported character `merged` is the same as `into`. The sheet of `merged` is removed."""

    merged: Participant
    into: Participant

    @property
    def survives_undo(self) -> bool:
        return True

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        return tuple(filter(None, (self.merged.character_id, self.into.character_id)))

    def apply(self, game: AnyGameState) -> AnyGameState:
        if self.merged.character_id not in game.characters:
            return game
        return game.without_character(self.merged.character_id)


def is_imported(event: Event) -> bool:
    """Return whether `event` is a roll or an observation from another program's log."""
    return isinstance(event, Observation) or (isinstance(event, Rolled) and bool(event.origin))


class ImportRevisions:
    """Applies the withdrawals and merges among `events`, which are in order, to imported events."""

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self._withdrawals: list[ImportWithdrawn] = []
        self._merges: list[CharacterMerged] = []
        for event in events:
            if isinstance(event, ImportWithdrawn):
                self._withdrawals.append(event)
            elif isinstance(event, CharacterMerged):
                self._merges.append(event)

    def is_withdrawn(self, n: int) -> bool:
        return self.find_withdrawal(n) is not None

    def find_withdrawal(self, n: int) -> ImportWithdrawn | None:
        for withdrawal in self._withdrawals:
            if withdrawal.first <= n <= withdrawal.last:
                return withdrawal
        return None

    def resolve_participant(self, participant: Participant) -> Participant:
        """Return the character that `participant` was last merged into, or else `participant`.

        A participant without a sheet is matched by name.
        """
        for merge in self._merges:
            if (
                participant.character_id == merge.merged.character_id
                if participant.character_id
                else names.make_character_key(participant.name)
                == names.make_character_key(merge.merged.name)
            ):
                into = merge.into
                participant = replace(
                    participant,
                    name=into.name,
                    role=participant.role if into.role == "unknown" else into.role,
                    character_id=into.character_id,
                )
        return participant

    def apply_merges[E: Event](self, event: E) -> E:
        """Return `event` with its merged characters replaced, if it is an imported event."""
        if not self._merges:
            return event
        if isinstance(event, Observation):
            return event.map_participants(self.resolve_participant)
        if isinstance(event, Rolled) and event.origin and event.roller_name:
            roller = self.resolve_participant(
                Participant(event.roller_name, character_id=event.character or 0)
            )
            return replace(event, roller_name=roller.name, character=roller.character_id or None)
        return event

    def iter_effective_events(self, events: Iterable[Event]) -> Iterator[Event]:
        """Yield `events` without the withdrawn ones, and with the merges applied."""
        if not (self._withdrawals or self._merges):
            return iter(events)
        return (self.apply_merges(event) for event in events if not self.is_withdrawn(event.n))
