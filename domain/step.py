"""An event with its command and the states around it. Projections read these steps."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from rollbook.domain.core.event import CitedRoll, CommandRecorded, Event, TextEvent
from rollbook.domain.core.hidden_characters import get_visible_state
from rollbook.domain.core.roll import Rolled
from rollbook.domain.core.state import AnyState, LatestCall, Session
from rollbook.domain.dice.derivation import (
    derive_faces,
    derive_hidden_key,
    derive_own_words_key,
    derive_witnessed_seed,
)
from rollbook.domain.history import History
from rollbook.domain.rules.corrections import Corrected, Undone
from rollbook.domain.rules.sessions import SessionClosed, SessionEnded, matches_commitment
from rollbook.domain.rules.story import Amended, Starred

Proof = Literal["witnessed", "proven", "sealed", "table", "imported", "unproven", "failed"]
"""`failed` occurs only in a forged record, where the revealed seed gives different faces."""


class UndoIndex:
    """An index for finding the undo that struck an event."""

    def __init__(self, undos: Iterable[Undone]) -> None:
        self._undos = sorted(undos, key=lambda undo: undo.n)
        self._last_struck = [undo.last for undo in self._undos]
        # For each undo, the earliest event that it or any later undo strikes.
        self._earliest_struck = [undo.first for undo in self._undos]
        for index in reversed(range(len(self._earliest_struck) - 1)):
            self._earliest_struck[index] = min(self._earliest_struck[index : index + 2])

    def find_undo(self, event: Event) -> Undone | None:
        """Return the undo that struck `event`, or None."""
        index = bisect_right(self._last_struck, event.n - 1)
        if (
            index == len(self._undos)
            or self._earliest_struck[index] > event.n
            or event.survives_undo
        ):
            return None
        while self._undos[index].first > event.n:
            index += 1
        return self._undos[index]


class Step(Struct, frozen=True):
    """An event, with the state immediately `before` and `after` it.

    `command_event` records the event's command, and is None if the command is a withheld secret.
    The remaining fields come from later in the record: `struck` is the undo that struck the event,
    `closing` is the end of its session, and `amended` and `corrected` are the latest amendment and
    correction that are not struck. For a hidden event, both states include the hidden characters.
    """

    event: Event
    command_event: CommandRecorded[Any] | None
    before: AnyState
    after: AnyState
    struck: Undone | None = None
    closing: SessionClosed | None = None
    amended: Amended | None = None
    corrected: Corrected | None = None

    @property
    def command_number(self) -> int:
        """The event number of the step's command, or of `event` if the command is withheld."""
        return (self.command_event or self.event).n

    @property
    def request_number(self) -> int:
        """The event number of the first command in the step's request."""
        return (self.command_event and self.command_event.part_of) or self.command_number

    @property
    def is_withdrawn(self) -> bool:
        """Whether an amendment removed the whole event.

        A roll remains even if its text is removed.
        """
        is_empty = self.amended is not None and not self.amended.text
        return is_empty and isinstance(self.event, TextEvent | Starred)

    def apply_amendment(self) -> Step:
        """Return the step with its latest amended text.

        Only the log and audit show the original.
        """
        if self.amended is None or self.is_withdrawn:
            return self
        return replace(self, event=self.event.with_amended_text(self.amended.text), amended=None)

    def get_character_name(self, character_id: int) -> str:
        """Return the name that the character had at the time of this event."""
        sheet = self.before.game.characters.get(character_id) or self.after.game.characters.get(
            character_id
        )
        return sheet.name if sheet else f"character #{character_id}"

    @property
    def proof(self) -> Proof | None:
        """The proof status of a roll, or None. The faces are recomputed if the seed is known."""
        roll, session = self.event, self.before.record.session
        if not isinstance(roll, Rolled):
            return None
        if roll.source != "ledger":
            return roll.source
        if roll.kept and roll.kept.call:
            return "witnessed"  # `verify` compares it with the roll that it keeps.
        if roll.call:
            seed = compute_call_seed(self.before.record.call, self.command_event)
            derived_faces = seed and session and derive_roll_faces(seed, session, roll)
            return "witnessed" if derived_faces == roll.faces else "failed"
        if session and self.closing is None:
            return "sealed"
        if session is None or not isinstance(self.closing, SessionEnded):
            return "unproven"
        if not matches_commitment(self.closing.seed, session.commitment):
            return "failed"
        seed = bytes.fromhex(self.closing.seed)
        return "proven" if derive_roll_faces(seed, session, roll) == roll.faces else "failed"


class AmendmentIndex:
    """The latest amendment and correction of each event, built from unstruck events in order."""

    def __init__(self, events: Iterable[Event]) -> None:
        self._amended: dict[int, Amended] = {}
        self._corrected: dict[int, Corrected] = {}
        for event in events:
            if isinstance(event, Amended):
                self._amended[event.event] = event
            elif isinstance(event, Corrected):
                self._corrected[event.event] = event

    def build_step(
        self,
        event: Event,
        command_event: CommandRecorded[Any] | None,
        states: tuple[AnyState, AnyState],
        struck: Undone | None,
        closing: SessionClosed | None,
    ) -> Step:
        before, after = states
        if event.hidden:
            before, after = get_visible_state(before, gm=True), get_visible_state(after, gm=True)
        amended, corrected = self._amended.get(event.n), self._corrected.get(event.n)
        return Step(event, command_event, before, after, struck, closing, amended, corrected)


def compute_call_seed(call: LatestCall | None, command_event: CommandRecorded[Any] | None) -> bytes:
    """Return the seed of a witnessed command's dice.

    Return `b""` if `call` is not the answered call for `command_event`.
    """
    if (
        call
        and command_event
        and call.values
        and (call.n, call.through) == (command_event.call, command_event.n)
    ):
        return derive_witnessed_seed(call.hash, command_event.value, call.values)
    return b""


def get_key_and_counter(session: Session, roll: Rolled | CitedRoll) -> tuple[str, int]:
    """Return the key and the counter that, with the seed, derive the faces of a ledger roll."""
    if isinstance(roll, Rolled) and roll.call:
        return str(roll.character or 0), roll.draw
    if isinstance(roll, Rolled) and roll.hidden:
        return derive_hidden_key(session.commitment), roll.n
    if roll.words:
        return derive_own_words_key(session.commitment, roll.words), roll.count
    return session.mix, roll.index


def derive_roll_faces(seed: bytes, session: Session, roll: Rolled) -> tuple[int, ...] | None:
    """Return the faces that `seed` gives for `roll`, or None if a die has invalid `sides`."""
    for dice in roll.dice:
        if not 0 < dice.sides < 2**32:
            return None
    key, counter = get_key_and_counter(session, roll.kept or roll)
    return derive_faces(seed, key, counter, roll.sides)


def iter_steps(start: AnyState, events: Sequence[Event]) -> Iterator[Step]:
    """Yield a step for each of `events`, from the state `start`.

    For a record, use `Record.iter_steps`.
    """
    undo_index = UndoIndex(event for event in events if isinstance(event, Undone))
    closings = {event.number: event for event in events if isinstance(event, SessionClosed)}
    amendment_index = AmendmentIndex(event for event in events if not undo_index.find_undo(event))
    history, command_event = History(start), None
    for event in events:
        before, session = history.state, history.record.session
        command_event = event if isinstance(event, CommandRecorded) else command_event
        after = history.extend([event]).state
        closing = closings.get(session.number) if session else None
        yield amendment_index.build_step(
            event, command_event, (before, after), undo_index.find_undo(event), closing
        )
