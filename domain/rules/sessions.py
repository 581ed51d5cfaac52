"""Sessions: committing to a seed, mixing in the players' words, and revealing the seed."""

from msgspec.structs import replace

from rollbook.domain.core import limits
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import Command, RecordEvent
from rollbook.domain.core.message import CommandLine, Flag, Hint
from rollbook.domain.core.state import RecordState, Session
from rollbook.domain.decision import AnyDecision
from rollbook.domain.dice.derivation import compute_commitment, compute_mix, is_32_byte_hex
from rollbook.domain.system import Rules


class _SessionCommand(Command, frozen=True):
    @property
    def survives_undo(self) -> bool:
        return True


class StartSession(_SessionCommand, frozen=True, tag="session-start"):
    commitment: str
    title: str = ""


class Mix(_SessionCommand, frozen=True, tag="session-mix"):
    words: str


class EndSession(_SessionCommand, frozen=True, tag="session-end"):
    """A `seed` of None means that the seed was lost, and the session is abandoned."""

    seed: str | None


class _SessionEvent(RecordEvent, frozen=True):
    @property
    def survives_undo(self) -> bool:
        return True


class SessionStarted(_SessionEvent, frozen=True, tag="session-started"):
    number: int
    commitment: str
    title: str = ""

    def apply(self, record: RecordState) -> RecordState:
        session = Session(self.n, self.number, self.title, self.commitment, mix=self.commitment)
        return replace(record, sessions=self.number, session=session)


class Mixed(_SessionEvent, frozen=True, tag="mixed"):
    words: str
    mix: str

    def apply(self, record: RecordState) -> RecordState:
        return replace(record, session=record.session and replace(record.session, mix=self.mix))


class SessionClosed(_SessionEvent, frozen=True):
    """A session was ended or abandoned. `revealed` are the secret rolls that become public."""

    number: int
    rolls: int
    revealed: tuple[int, ...]

    def apply(self, record: RecordState) -> RecordState:
        return replace(record, session=None, settled=self.n)


class SessionEnded(SessionClosed, frozen=True, tag="session-ended"):
    seed: str


class SessionAbandoned(SessionClosed, frozen=True, tag="session-abandoned"):
    pass


def start_session(decision: AnyDecision, command: StartSession) -> None:
    if session := decision.record.session:
        raise Refused(
            f"Session {session.number} is still open.",
            Hint(t"Close it with {CommandLine('session end')}.", form="The GM must end it first."),
        )
    if not is_32_byte_hex(command.commitment):
        raise Refused("A commitment is 64 hex digits.")
    title = limits.validate_optional_text(command.title, "A title")
    decision.emit(SessionStarted(decision.record.sessions + 1, command.commitment, title))


def mix_words(decision: AnyDecision, command: Mix) -> None:
    session = _require_session(decision)
    if session.rolls:
        raise Refused(
            "Ledger dice have been rolled in this session, so its mix is fixed.",
            Hint(
                t"A player can still bring their own words to a roll, with {Flag('--words')}.",
                form="A player can still bring their own words to a roll.",
            ),
        )
    words = limits.validate_text(command.words, "The words")
    decision.emit(Mixed(words, compute_mix(session.mix, words)))


def end_session(decision: AnyDecision, command: EndSession) -> None:
    session = _require_session(decision)
    revealed = tuple(decision.session_rolls.list_secret_rolls())
    if command.seed is None:
        decision.emit(SessionAbandoned(session.number, session.rolls, revealed))
    elif matches_commitment(command.seed, session.commitment):
        decision.emit(SessionEnded(session.number, session.rolls, revealed, command.seed))
    else:
        raise Refused(f"This is not the seed that session {session.number} committed to.")


def matches_commitment(seed: str, commitment: str) -> bool:
    """Return whether `seed`, in hexadecimal, hashes to `commitment`."""
    return is_32_byte_hex(seed) and compute_commitment(bytes.fromhex(seed)) == commitment


def _require_session(decision: AnyDecision) -> Session:
    if decision.record.session is None:
        raise Refused(
            "No session is open.",
            Hint(
                t"Open one with {CommandLine('session start')}.",
                form="The GM must start one first.",
            ),
            code="no-session",
        )
    return decision.record.session


RULES: Rules = {StartSession: start_session, Mix: mix_words, EndSession: end_session}
EVENTS = (SessionStarted, Mixed, SessionEnded, SessionAbandoned)
