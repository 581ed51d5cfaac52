"""Reading the GM's edits to recaps through the index."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from msgspec.structs import replace

from rollbook.domain.assembly.fights import ImportedFight
from rollbook.domain.core.event import Event
from rollbook.domain.core.roll import Rolled
from rollbook.domain.imported.observations import FightStartObserved, Observation
from rollbook.domain.imported.revisions import is_imported
from rollbook.domain.rules.fights import FightStarted
from rollbook.domain.rules.recap_edits import RecapEdited
from rollbook.domain.step import Step
from rollbook.ledger.lookups.imported import load_import_revisions
from rollbook.ledger.record import UNBOUNDED, Record


class RecapEdits:
    """The edits in `record` that are not undone, oldest first."""

    def __init__(self, record: Record) -> None:
        self._record = record

    def list_played_edits(self, first: int, last: int) -> list[RecapEdited]:
        """Return the edits to passages about the events from `first` to `last`."""
        return [edit for edit, target in self._load_edits(first, last) if not is_imported(target)]

    def list_imported_edits(self, steps: Sequence[Step]) -> list[RecapEdited]:
        """Return the edits to passages about the imported `steps`.

        If a later import stored an edit's event again, the edit refers to the new event.
        """
        if not self._imported_edits:
            return []
        numbers = {step.event.n for step in steps}
        fight_starts = {
            step.event.number: step.event.n
            for step in steps
            if isinstance(step.event, FightStarted)
        }
        return list(self._iter_imported_edits(numbers, fight_starts))

    def list_edit_numbers(
        self, imported_numbers: Iterable[int], fights: Iterable[ImportedFight]
    ) -> list[int]:
        """Return the event numbers of the edits about `imported_numbers` or `fights`."""
        fight_starts = {fight.number: fight.start_event.n for fight in fights}
        numbers = {*imported_numbers, *fight_starts.values()}
        return [edit.n for edit in self._iter_imported_edits(numbers, fight_starts)]

    def _iter_imported_edits(
        self, numbers: Container[int], fight_starts: Mapping[int, int]
    ) -> Iterator[RecapEdited]:
        """`fight_starts` maps a fight's number to its latest start event."""
        for edit, target in self._imported_edits:
            n = self._reimported_numbers.get(target.n, target.n)
            if n not in numbers and isinstance(target, FightStartObserved):
                n = fight_starts.get(target.number, 0)
            if n in numbers:
                yield replace(edit, event=n)

    def has_sentence(self, sentence: RecapEdited) -> bool:
        """Return whether `sentence`, which is an `add`, is neither removed nor undone."""
        edits = [edit for edit, _ in self._load_edits(sentence.event, sentence.event)]
        return sentence in edits and all(edit.sentence != sentence.n for edit in edits)

    @cached_property
    def _imported_edits(self) -> list[tuple[RecapEdited, Event]]:
        return [pair for pair in self._load_edits(1, UNBOUNDED) if is_imported(pair[1])]

    @cached_property
    def _reimported_numbers(self) -> dict[int, int]:
        """Maps each edited event of a withdrawn import to the same event in a later import."""
        revisions = load_import_revisions(self._record)
        targets = [target for _, target in self._imported_edits if revisions.is_withdrawn(target.n)]
        if not targets:
            return {}
        later_events = self._record.iter_events(
            min(target.n for target in targets), self._record.get_head()
        )
        numbers_by_key = {
            _get_source_key(event): event.n
            for event in revisions.iter_effective_events(later_events)
            if is_imported(event) and not event.blind
        }
        return {target.n: numbers_by_key.get(_get_source_key(target), 0) for target in targets}

    def _load_edits(self, first: int, last: int) -> list[tuple[RecapEdited, Event]]:
        """Return each edit whose key's event is from `first` to `last`, with that event."""
        record = self._record
        entries = record.query_index("recap-edit", "", first=first)
        edits = [record.get_event(entry.n) for entry in entries if first <= entry.value <= last]
        if not edits:
            return []
        strikes = record.get_strikes(edits[0].n, edits[-1].n)
        return [
            (edit, record.get_event(edit.event))
            for edit in edits
            if isinstance(edit, RecapEdited) and not strikes.find_undo(edit)
        ]


def _get_source_key(event: Event) -> tuple[str, str]:
    """Return the identity of the imported `event`, which is the same in every import of its log."""
    if isinstance(event, Observation):
        return event.type, event.key
    assert isinstance(event, Rolled)
    assert event.origin
    return event.origin.format, event.origin.key
