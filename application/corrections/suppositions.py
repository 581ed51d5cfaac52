"""Reading from the record which corrections a replay must take into account."""

from collections.abc import Iterator, Sequence
from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from rollbook.domain.core import limits
from rollbook.domain.core.event import CommandRecorded, Event
from rollbook.domain.core.roll import Rolled
from rollbook.domain.rules.characters import Adjusted
from rollbook.domain.rules.corrections import Correct, Corrected, Ruled
from rollbook.domain.step import Step
from rollbook.ledger.lookups.causality import list_causes, list_consequences
from rollbook.ledger.record import Record
from rollbook.projections.what_if.simulation import RollOverride
from rollbook.projections.what_if.verdicts import (
    Faces,
    Verdict,
    merge_verdicts,
    read_verdict,
)


class _AppliedVerdict(Struct, frozen=True):
    """The `verdict` that event `n` applied. `request` has the event numbers of its remedy.

    `origin` is the number of the play event whose outcome it changes.
    """

    n: int
    verdict: Verdict
    origin: int
    request: Sequence[int] = ()


class CorrectionHistory:
    """The applied verdicts that affect a new verdict, which gives `faces` to `subject`.

    If `faces` is empty, the new verdict cancels `subject`. `origin` is the play step whose outcome
    it changes, and `chain_start` is the first command needed to replay that step's own causes.
    """

    def __init__(self, record: Record, subject: Step, faces: Faces) -> None:
        self._record, self._find_effects = record, cache(self._read_effects)
        origin = find_origin(record, subject.event) if faces else subject.event.n
        (self.origin,) = (
            [subject] if origin == subject.event.n else record.iter_steps(origin, origin)
        )
        self._new = _AppliedVerdict(record.get_head() + 1, Verdict(subject.event, faces), origin)
        self._causes = list_causes(record, self.origin.event)
        applied = [*self._read_corrections(), *self._read_manually_applied_rulings()]
        self._applied = sorted(applied, key=lambda entry: entry.n)
        self.chain_start = self._find_start(min(self._causes, default=origin))

    def list_starts(self) -> list[int]:
        """Return the event numbers at which a replay can begin, the most exact first."""
        own_start = self._find_command(self.origin.event.n)
        return sorted({self._find_start(1), self.chain_start, own_start})

    def build_roll_override(self, first: int, last: int) -> RollOverride:
        """Return the final verdicts on the events from `first` to `last`, the new one included."""
        applied = [entry for entry in self._applied if first <= entry.origin <= last]
        others = [entry for entry in applied if entry.verdict.event.n != self._new.verdict.event.n]
        return replace(
            self._merge_applied([*applied, self._new]),
            without_subject=self._merge_applied(others) if others else None,
            as_applied=self._merge_applied(applied) if applied else None,
            remedies=self._find_remedies([*applied, self._new]),
        )

    def _find_start(self, lower_bound: int) -> int:
        """Return the latest command before which no event from `lower_bound` on awaits its remedy.

        The state before any later command still has the effects of such an event's wrong faces.
        """
        start = self._find_command(self.origin.event.n)
        for applied in () if self.origin.struck else reversed(self._applied):
            if lower_bound <= applied.origin < start < applied.n:
                start = self._find_command(applied.origin)
        return start

    def _merge_applied(self, applied: Sequence[_AppliedVerdict]) -> RollOverride:
        final = merge_verdicts(
            [entry.verdict for entry in applied], lambda event: self._find_effects(event.n)
        )
        effects = (
            n
            for cancelled in final.cancelled
            for n, event in self._find_effects(cancelled).items()
            if event.referenced_event is None
        )
        return RollOverride(self.origin, final.faces, final.cancelled.union(effects))

    def _find_remedies(self, applied: Sequence[_AppliedVerdict]) -> set[int]:
        """Return the event numbers of the earlier remedies that the verdicts in `applied` replace.

        These include earlier adjustments that cite a verdict's event or its effects.
        """
        remedies = {n for entry in applied for n in entry.request}
        for entry in applied:
            for event in self._find_effects(entry.verdict.event.n).values():
                if isinstance(event, Adjusted) and event.because and event.n < entry.n:
                    remedies.add(event.cause)
        return remedies

    def _read_effects(self, n: int) -> dict[int, Event]:
        """Return the effects of event `n` by number.

        A command's effects include all its events, even those that an earlier event caused.
        """
        record = self._record
        event = record.get_event(n)
        effects = set(list_consequences(record, event))
        for part in record.iter_rest_of_command(n) if isinstance(event, CommandRecorded) else ():
            if part.n not in effects:
                effects.update((part.n, *list_consequences(record, part)))
        return {number: record.get_event(number) for number in effects}

    def _read_corrections(self) -> Iterator[_AppliedVerdict]:
        record = self._record
        first = max(1, self.origin.event.n - limits.MAX_UNDO_EVENTS)
        for corrected in record.list_revisions(first, record.get_head()):
            if isinstance(corrected, Corrected):
                event = record.get_event(corrected.event)
                request = record.get_request_range(corrected.cause)
                verdict = read_verdict(event, record.iter_events(request[0], request[-1]))
                origin = find_origin(record, event) if verdict.faces else event.n
                yield _AppliedVerdict(corrected.n, verdict, origin, request)

    def _read_manually_applied_rulings(self) -> Iterator[_AppliedVerdict]:
        """Yield the rulings on the subject's causes that were applied by `adjust --because`."""
        record = self._record
        for entry in record.query_index("overturned", "", first=min(self._causes, default=1)):
            ruled = record.get_event(entry.n)
            assert isinstance(ruled, Ruled)
            if (n := ruled.roll or ruled.event) not in self._causes:
                continue
            for event in self._find_effects(n).values():
                is_remedy = isinstance(event, Adjusted) and event.because == n and event.n > ruled.n
                if is_remedy and not (record.is_struck(event) or _find_correction(record, event)):
                    verdict = Verdict(record.get_event(n), ruled.faces)
                    yield _AppliedVerdict(event.n, verdict, n, (event.cause,))

    def _find_command(self, n: int) -> int:
        command_event = self._record.find_command_event(n)
        return command_event.n if command_event else n


def find_origin(record: Record, event: Event) -> int:
    """Return the number of `event` or, if a remedy rolled `event`, of the corrected roll."""
    correction = _find_correction(record, event) if isinstance(event, Rolled) else None
    return correction.event if correction else event.n


def _find_correction(record: Record, event: Event) -> Correct | None:
    """Return the correction whose remedy includes `event`, if there is one."""
    command_event = record.find_command_event(event.n)
    if not (command_event and command_event.part_of):
        return None
    earlier_commands = (
        record.find_command_event(n) for n in range(command_event.part_of, command_event.n)
    )
    return next(
        (
            earlier.command
            for earlier in earlier_commands
            if earlier and isinstance(earlier.command, Correct)
        ),
        None,
    )
