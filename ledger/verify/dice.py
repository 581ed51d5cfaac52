"""Checking each roll against its session's seed, and that no roll is missing."""

from collections.abc import Iterable
from contextlib import suppress

from rollbook.domain.core.event import Withheld
from rollbook.domain.core.roll import Rolled
from rollbook.domain.core.state import Session
from rollbook.domain.rules.sessions import (
    SessionClosed,
    SessionEnded,
    SessionStarted,
    matches_commitment,
)
from rollbook.domain.step import derive_roll_faces
from rollbook.ledger.chain import CorruptEventError
from rollbook.ledger.record import Record
from rollbook.ledger.verify.event_labels import format_event_label, format_face_list
from rollbook.ledger.verify.report import Report

_MAX_PENDING_ROLLS = 5_000


class DiceChecker:
    """Checks rolls, buffering them until the event that ends the session reveals the seed.

    If the buffer fills, or checking stops first, the checker reads ahead to the session's end. In
    both cases the seed is checked against its commitment before it is used.
    """

    def __init__(
        self, record: Record, report: Report, earlier_sessions: Iterable[SessionStarted]
    ) -> None:
        self._record, self._report = record, report
        self._pending_rolls: list[tuple[Rolled, Session]] = []
        self._close_event: SessionClosed | None = None
        self._has_looked_ahead = False
        self._commitment = ""
        self._session_number_by_commitment = {
            session.commitment: session.number for session in earlier_sessions
        }
        self._last_roll_index = 0
        self._withheld_numbers: list[int] = []
        self._withheld_count_since_last_roll = 0

    @property
    def commitments(self) -> set[str]:
        """The commitments to the seeds of the sessions so far."""
        return set(self._session_number_by_commitment)

    def check_session_start(self, start_event: SessionStarted) -> None:
        self.check_pending_rolls()
        if (
            first_session_number := self._session_number_by_commitment.setdefault(
                start_event.commitment, start_event.number
            )
        ) < start_event.number:
            self._report.add_problem(
                start_event.n,
                f"Session {start_event.number} uses the seed of session "
                f"{first_session_number} again, so its dice "
                "were known to all beforehand.",
            )
        self._commitment, self._last_roll_index = start_event.commitment, 0
        self._close_event, self._has_looked_ahead = None, False

    def check_pending_rolls(self) -> None:
        """Verify the buffered rolls against the seed, or tally them as sealed or unproven."""
        if self._pending_rolls and not (self._close_event or self._has_looked_ahead):
            self._close_event = find_session_close(
                self._record, self._pending_rolls[-1][0].n, self._report.event_count
            )
            self._has_looked_ahead = True
        close_event, report = self._close_event, self._report
        seed = b""
        if isinstance(close_event, SessionEnded) and matches_commitment(
            close_event.seed, self._commitment
        ):
            seed = bytes.fromhex(close_event.seed)
        for roll, session in self._pending_rolls:
            if not seed:
                report.add_to_tally("unproven" if close_event else "sealed", roll.n)
            elif self._check_derived_faces(seed, session, roll, "the session's seed gives"):
                report.add_to_tally("proven", roll.n)
        self._pending_rolls.clear()

    def _check_derived_faces(
        self, seed: bytes, session: Session, roll: Rolled, source_phrase: str
    ) -> bool:
        """Return whether `seed` yields the faces of `roll`. Report a problem if it does not."""
        if (expected_faces := derive_roll_faces(seed, session, roll)) == roll.faces:
            return True
        self._report.add_problem(
            roll.n,
            f"{format_event_label(roll, session)} shows {format_face_list(roll.faces)}, but "
            f"{source_phrase} "
            f"{format_face_list(expected_faces) if expected_faces else 'no such dice'}.",
        )
        return False

    def check_session_close(self, close_event: SessionClosed) -> None:
        self._close_event = close_event
        self.check_pending_rolls()
        if isinstance(close_event, SessionEnded) and not matches_commitment(
            close_event.seed, self._commitment
        ):
            self._report.add_problem(
                close_event.n,
                f"This is not the seed that session {close_event.number} committed to.",
            )
        elif close_event.rolls != self._last_roll_index and not self._withheld_numbers:
            self._report.add_problem(
                close_event.n,
                f"The session had {close_event.rolls} ledger rolls, but "
                f"{self._last_roll_index} show.",
            )
        if self._withheld_numbers:
            self._report.add_problem(
                self._withheld_numbers[0], "It is still withheld, although its session has ended."
            )
        self._withheld_numbers, self._withheld_count_since_last_roll = [], 0

    def check_withheld_event(self, event: Withheld, session: Session | None) -> None:
        if session is None:
            self._report.add_problem(
                event.n, "It is withheld as a secret roll, outside any session."
            )
        else:
            self._withheld_numbers = self._withheld_numbers or [event.n]
            self._withheld_count_since_last_roll += 1

    def check_roll(self, roll: Rolled, session: Session | None, witnessed_seed: bytes) -> None:
        report = self._report
        self._check_face_ranges(roll, session)
        if roll.kept:
            report.add_to_tally("kept", roll.n)
        if roll.source != "ledger":
            report.add_to_tally("typed" if roll.source == "table" else "imported", roll.n)
            return
        if roll.call or (roll.kept and roll.kept.call):
            self._check_witnessed_roll(roll, session, witnessed_seed)
            return
        if roll.words:
            report.add_to_tally("own_words", roll.n)
        if not (roll.kept or roll.hidden):
            self._check_roll_index(roll)
        if session is None:
            report.add_to_tally("unproven", roll.n)
            return
        self._pending_rolls.append((roll, session))
        if len(self._pending_rolls) >= _MAX_PENDING_ROLLS:
            self.check_pending_rolls()

    def _check_face_ranges(self, roll: Rolled, session: Session | None) -> None:
        for dice in roll.dice:
            for face in dice.faces:
                if not 1 <= face <= dice.sides:
                    problem_text = f"shows {face}, which a d{dice.sides} cannot"
                    self._report.add_problem(
                        roll.n, f"{format_event_label(roll, session)} {problem_text}."
                    )
                    return

    def _check_witnessed_roll(self, roll: Rolled, session: Session | None, seed: bytes) -> None:
        """Check `roll` against the `seed` of its witness call.

        Kept dice are only tallied: `CommandChecker` compares them with the cited roll, which was
        checked here.
        """
        if roll.kept:
            self._report.add_to_tally("witnessed", roll.n)
        elif not (session and seed):
            self._report.add_problem(
                roll.n, f"{format_event_label(roll, session)} claims witnesses that it lacks."
            )
        elif self._check_derived_faces(seed, session, roll, "its witnesses' values give"):
            self._report.add_to_tally("witnessed", roll.n)

    def _check_roll_index(self, roll: Rolled) -> None:
        """Check that `roll.index` is next in sequence. Each withheld event may hide one roll."""
        if (
            not self._last_roll_index
            < roll.index
            <= self._last_roll_index + 1 + self._withheld_count_since_last_roll
        ):
            self._report.add_problem(
                roll.n,
                f"This is ledger roll {roll.index} of its session, after roll "
                f"{self._last_roll_index}. A roll is missing, repeated or out of order.",
            )
        self._last_roll_index, self._withheld_count_since_last_roll = roll.index, 0


def find_session_close(record: Record, after: int, last: int) -> SessionClosed | None:
    """Find the first end of a session after event `after`, without the unchecked index."""
    with suppress(CorruptEventError):
        for row in record.source.iter_rows(after + 1, last):
            # Decode only rows that may be session events, allowing for JSON escapes.
            if b"session-" in row.body or b"\\u" in row.body:
                event = record.decode_row(row)
                if isinstance(event, SessionClosed):
                    return event
    return None
