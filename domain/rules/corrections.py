"""Append-only corrections of the record: undo, disputes, rulings and corrected dice."""

from collections.abc import Sequence
from typing import Literal, Self

from msgspec import field
from msgspec.structs import replace

from rollbook.domain.core import limits
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import CitedRoll, Command, Event, RecordEvent, omit_none
from rollbook.domain.core.message import CommandLine, Flag, Hint
from rollbook.domain.core.state import Dispute, RecordState
from rollbook.domain.decision import AnyDecision
from rollbook.domain.system import Rules

Verdict = Literal["uphold", "overturn"]

_ADJUST_HINT = Hint(
    t"Correct an older mistake with {CommandLine('adjust')}.",
    form="The GM can correct an older mistake by adjusting a sheet.",
)


class _Correction(Command, frozen=True):
    @property
    def survives_undo(self) -> bool:
        return True


class Undo(_Correction, frozen=True, tag="undo"):
    """Strike the events from the command at `first` to `last`, the newest that the author saw."""

    first: int
    last: int
    reason: str = ""

    @property
    def answers(self) -> int:
        return self.last


class RaiseDispute(_Correction, frozen=True, tag="dispute"):
    event: int
    reason: str


class GiveRuling(_Correction, frozen=True, tag="ruling"):
    """Rule on a dispute. `event` is the number of the dispute or of the disputed event.

    `faces` are what a roll should have shown, and `roll` is that roll's number if it is not
    `event`. If `settles` is set, it lists the disputes to close, and `event` may be any event in
    their causal chain.
    """

    event: int
    verdict: Verdict
    reason: str
    faces: tuple[int, ...] = ()
    roll: int | None = None
    settles: tuple[int, ...] = ()
    fate: bool = False


class Correct(Command, frozen=True, tag="correct"):
    """Treat the character's `roll` as having shown `faces`. With no `roll`, cancel `event`.

    The later commands of the same request update the sheets. Any `faces` beyond the roll's own are
    for further rolls that the correction requires. If the new faces explode or are rerolled
    differently, `size` is how many of them belong to `roll`. `fate` is true if all its dice are
    Fate dice.
    """

    event: int
    reason: str
    roll: CitedRoll | None = None
    character_id: int | None = field(default=None, name="who")
    faces: tuple[int, ...] = ()
    ruling: int | None = None
    size: int | None = None
    fate: bool = False

    @property
    def cited_rolls(self) -> tuple[CitedRoll, ...]:
        return (self.roll,) if self.roll else ()

    def with_cited_rolls(self, cited_rolls: Sequence[CitedRoll]) -> Self:
        return replace(self, roll=cited_rolls[0]) if cited_rolls else self


class Undone(Event, frozen=True, tag="undone"):
    """An undo. It has no `apply`, because it needs the earlier states: `History` handles it."""

    first: int
    last: int
    reason: str = ""

    @property
    def survives_undo(self) -> bool:
        return True


class _DisputeEvent(RecordEvent, frozen=True):
    event: int

    @property
    def survives_undo(self) -> bool:
        return True

    @property
    def referenced_event(self) -> int:
        return self.event


class Disputed(_DisputeEvent, frozen=True, tag="disputed"):
    by: str
    reason: str

    def apply(self, record: RecordState) -> RecordState:
        dispute = Dispute(self.n, self.event, self.by, self.reason)
        return replace(record, disputes=(*record.disputes, dispute))


class Ruled(_DisputeEvent, frozen=True, tag="ruled"):
    """A ruling, which closes `disputes`. The `faces` are for `roll`, or else for `event`."""

    disputes: tuple[int, ...]
    verdict: Verdict
    reason: str
    faces: tuple[int, ...] = ()
    roll: int | None = None
    fate: bool = False

    def apply(self, record: RecordState) -> RecordState:
        still_open = (dispute for dispute in record.disputes if dispute.n not in self.disputes)
        return replace(record, disputes=tuple(still_open))


class Corrected(Event, frozen=True, tag="corrected"):
    """The roll at `event` counts as `faces` instead of `was`.

    With no `faces`, `event` is cancelled.
    """

    event: int
    reason: str
    character_id: int | None = field(default=None, name="who")
    was: tuple[int, ...] = ()
    faces: tuple[int, ...] = ()
    ruling: int | None = None
    fate: bool = False

    @property
    def referenced_event(self) -> int:
        return self.event

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        return omit_none(self.character_id)


def undo_events(decision: AnyDecision, command: Undo) -> None:
    decision.check_not_stale(command.answers, decision.command_event.n - 1)
    if command.first <= decision.record.settled:
        raise Refused(
            f"Undo reaches back only to the end of the last session, #{decision.record.settled}.",
            _ADJUST_HINT,
        )
    if command.last - command.first >= limits.MAX_UNDO_EVENTS:
        raise Refused(
            f"Undo reaches back at most {limits.MAX_UNDO_EVENTS:,} events.",
            _ADJUST_HINT,
            code="limit",
        )
    reason = limits.validate_optional_text(command.reason, "The reason")
    decision.emit(Undone(command.first, command.last, reason))


def raise_dispute(decision: AnyDecision, command: RaiseDispute) -> None:
    author = decision.command_event.author
    event = limits.parse_integer(command.event, "The event", 1, decision.command_event.n - 1)
    for earlier in decision.record.disputes:
        if (earlier.event, earlier.by) == (event, author):
            raise Refused(
                f"{author} already disputes #{event}, at #{earlier.n}.",
                Hint(t"It awaits a {CommandLine('ruling')}.", form="It awaits the GM's ruling."),
            )
    decision.emit(Disputed(event, author, limits.validate_text(command.reason, "The reason")))


def get_disputed_event(record: RecordState, event_number: int) -> int:
    """Return the number of a disputed event, given either that number or its dispute's."""
    for dispute in record.disputes:
        if event_number in (dispute.n, dispute.event):
            return dispute.event
    raise Refused(
        f"#{event_number} has no open dispute.",
        Hint(
            t"Raise one with {CommandLine(f'dispute {event_number} REASON')}; "
            t"{CommandLine('show')} lists those that are open.",
            form="Someone must dispute it before it can be ruled on.",
        ),
    )


def give_ruling(decision: AnyDecision, command: GiveRuling) -> None:
    event = command.event if command.settles else get_disputed_event(decision.record, command.event)
    if command.faces and command.verdict == "uphold":
        raise Refused(
            "An upheld roll keeps its faces.",
            Hint(
                t"Drop {Flag('--dice')}, or overturn it.", form="Give no new faces, or overturn it."
            ),
        )
    disputes = tuple(
        dispute.n
        for dispute in decision.record.disputes
        if dispute.event == event or dispute.n in command.settles
    )
    if not disputes:
        raise Refused("None of those disputes is open.")
    reason = limits.validate_text(command.reason, "The reason")
    decision.emit(
        Ruled(event, disputes, command.verdict, reason, command.faces, command.roll, command.fate)
    )


def correct_event(decision: AnyDecision, command: Correct) -> None:
    event = limits.parse_integer(command.event, "The event", 1, decision.command_event.n - 1)
    reason, roll = limits.validate_text(command.reason, "The reason"), command.roll
    original_faces = roll.faces if roll else ()
    faces = command.faces[: command.size or len(original_faces)]
    corrected = decision.emit(
        Corrected(
            event, reason, command.character_id, original_faces, faces, command.ruling, command.fate
        )
    )
    if roll and command.character_id and command.character_id in decision.game.characters:
        decision.system.apply_corrected_roll(decision, command.character_id, roll, faces, corrected)


RULES: Rules = {
    Undo: undo_events,
    RaiseDispute: raise_dispute,
    GiveRuling: give_ruling,
    Correct: correct_event,
}
EVENTS = (Undone, Disputed, Ruled, Corrected)
