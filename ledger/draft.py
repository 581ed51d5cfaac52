"""Commands that are decided but not yet stored. A draft reads as the record plus those commands."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from datetime import datetime
from functools import partial
from typing import Any, Self

from msgspec import Struct
from msgspec.structs import replace

from rollbook.domain.core import limits
from rollbook.domain.core.errors import LedgerError, NoSessionError, Refused
from rollbook.domain.core.event import (
    CURRENT_FORMAT,
    Command,
    CommandRecorded,
    ConcealableCommand,
    Event,
)
from rollbook.domain.core.hidden_characters import exclude_hidden, include_hidden
from rollbook.domain.core.message import CommandLine, Hint, Message
from rollbook.domain.core.revisions import CURRENT_REVISION
from rollbook.domain.core.state import AnyGameState, AnyState, Session, State
from rollbook.domain.decide import decide
from rollbook.domain.decision import AnyDecision, Decision, LedgerDice
from rollbook.domain.dice.derivation import SEED_BYTES, compute_commitment, derive_faces
from rollbook.domain.history import History
from rollbook.domain.rules.imports import Import
from rollbook.domain.rules.redaction import build_annotation
from rollbook.domain.rules.sessions import EndSession, StartSession, matches_commitment
from rollbook.domain.step import compute_call_seed
from rollbook.ledger.chain import build_chained_row
from rollbook.ledger.codec import DECODE_ERRORS, Codec, build_snapshot, encode
from rollbook.ledger.index import IndexEntry, IndexKind, MemoryIndex, hash_key, iter_index_entries
from rollbook.ledger.record import SNAPSHOT_INTERVAL, UNBOUNDED, Record
from rollbook.ledger.row_source import ExtendedSource, Snapshot
from rollbook.ledger.session_index import SessionIndex
from rollbook.ledger.stores.store import Batch, Store

GM = "GM"


class Author(Struct, frozen=True):
    """The sender of a command, with the metadata of the request.

    `id` is an idempotency key: the command is executed once, however often its author sends it.
    `request` describes the request, to distinguish a retry from another command that reuses the id.
    Only a command with `is_gm` can open a session. In a request of several commands, `part_of` is
    the event number of the first.
    """

    name: str = GM
    id: str = ""
    request: str = ""
    is_gm: bool = True
    part_of: int = 0

    def derive_continuation(self, first_command_n: int) -> Self:
        """Return the author for a request's later commands. Only the first command keeps the id."""
        return replace(self, id="", request="", part_of=self.part_of or first_command_n)


class Environment(Struct, frozen=True):
    """The clock and the source of random bytes. Tests supply their own."""

    now: Callable[[], datetime] = lambda: datetime.now().astimezone().replace(microsecond=0)
    random_bytes: Callable[[int], bytes] = os.urandom


class WitnessedCommand(Struct, frozen=True):
    """The command that a witness call is for.

    `call_n` is the call's event number, and `command_n` is the number that the command will get.
    `ledger_value` is the ledger's own random contribution to the dice.
    """

    call_n: int
    command_n: int
    ledger_value: str


class Draft(Record):
    """A record plus uncommitted events. `base_n` is the number of the last stored event."""

    def __init__(
        self, record: Record, store: Store, codec: Codec, history: History, environment: Environment
    ):
        self._pending = ExtendedSource(store, history.n)
        super().__init__(self._pending)
        self.codec, self.base_n = codec, history.n
        self.warnings: list[Message] = []
        self.snapshots: list[Snapshot] = []
        self._record, self._store, self._environment = record, store, environment
        self._history = history.fork()
        self._head_hash = self.get_hash(history.n)
        self._index = MemoryIndex()
        self._generated_seeds: dict[str, str] = {}
        self._used_commitments: set[str] = set()
        self._verified_seeds: dict[str, bytes] = {}
        self._witnessed_command: WitnessedCommand | None = None

    @property
    def game(self) -> AnyGameState:
        return self._history.game

    def get_visible_draft(self, *, is_gm: bool) -> Self:
        """Return a view for resolving names, which includes hidden characters only if `is_gm`."""
        if not self.game.hidden:
            return self
        visible_draft = copy(self)
        visible_draft._history = copy(self._history)
        visible_draft._history.game = (
            include_hidden(self.game) if is_gm else exclude_hidden(self.game)
        )
        return visible_draft

    @contextmanager
    def begin_savepoint(self) -> Iterator[None]:
        """Roll back the commands added in the block if the block raises."""
        history = self._history.fork()
        head_hash = self._head_hash
        used_commitments = set(self._used_commitments)
        row_count = len(self._pending.appended_rows)
        snapshot_count = len(self.snapshots)
        warning_count = len(self.warnings)
        try:
            yield
        except Exception:
            self._history = history
            self._head_hash = head_hash
            self._used_commitments = used_commitments
            del (
                self._pending.appended_rows[row_count:],
                self.snapshots[snapshot_count:],
                self.warnings[warning_count:],
            )
            self._index.remove_entries_after(history.n)
            raise

    @property
    def open_call_n(self) -> int | None:
        """The number of the newest event if it is a witness call, and otherwise None."""
        call = self._history.record.call
        return call.n if call and call.n == self._history.n else None

    @contextmanager
    def use_witnessed_dice(
        self, witnessed_command: WitnessedCommand, environment: Environment
    ) -> Iterator[None]:
        """Within the block, derive the dice of `witnessed_command` from its call.

        All commands added in the block take their timestamps and ids from `environment`.
        """
        previous_environment = self._environment
        self._environment = environment
        self._witnessed_command = witnessed_command
        try:
            yield
        finally:
            self._environment, self._witnessed_command = previous_environment, None

    def get_current_history(self) -> History:
        return self._history

    def query_index(
        self, kind: IndexKind, *keys: object, first: int = 1, last: int = UNBOUNDED
    ) -> list[IndexEntry]:
        stored_entries = self._record.query_index(
            kind, *keys, first=first, last=min(last, self.base_n)
        )
        return stored_entries + super().query_index(kind, *keys, first=first, last=last)

    def build_batch(self) -> Batch:
        """Return the batch to store. It omits the seed of any session whose start was refused."""
        seeds = {
            commitment: seed
            for commitment, seed in self._generated_seeds.items()
            if commitment in self._used_commitments
        }
        return Batch(self._pending.appended_rows, self._index, seeds)

    def execute(self, command: Command, author: Author = Author()) -> Sequence[Event]:
        """Decide `command` and add it with its events, or raise `Refused` and add nothing.

        If a GM's command needs a session and none is open, start one first. The session is added
        only if `command` is accepted too.
        """
        state = self._history.state
        try:
            return self._add_decisions(*self._decide_with_redaction(command, author, state))
        except NoSessionError:
            if not author.is_gm:
                raise
        start_decision = self._decide(
            self.build_start_session(), replace(author, id="", request=""), state
        )
        decisions = self._decide_with_redaction(command, author, _get_state_after(start_decision))
        return self._add_decisions(start_decision, *decisions)[1 + len(start_decision.events) :]

    def import_events(
        self, command: Import, author: Author, emit_events: Callable[[AnyDecision], None]
    ) -> None:
        """Add `command` with all that `emit_events` emits, or raise `Refused` and add nothing."""
        decision = self._decide(command, author, self._history.state)
        emit_events(decision)
        self._add_decisions(decision)

    def find_earlier_result(self, author: Author) -> range | None:
        """Return the event numbers of the request that `author` already sent with this id, if any.

        Raise `Refused` if the id was used for a different request.
        """
        entries = self.query_index("id", hash_key(author.name, author.id)) if author.id else []
        if not entries:
            return None
        command_event = self.get_event(entries[0].n)
        if not isinstance(command_event, CommandRecorded) or command_event.request != _hash_request(
            author
        ):
            raise Refused(
                f"The id {limits.quote_input(author.id)} was used for another command, at "
                f"#{command_event.n}. Give each command its own.",
                code="id-reused",
            )
        return self.get_request_range(command_event.part_of or command_event.n)

    def build_start_session(self, title: str = "") -> StartSession:
        """Generate a seed, and return the `StartSession` command that commits to it."""
        seed = self._environment.random_bytes(SEED_BYTES)
        self._generated_seeds[compute_commitment(seed)] = seed.hex()
        return StartSession(compute_commitment(seed), title)

    def build_end_session(self) -> EndSession:
        """Return an `EndSession` that reveals the open session's seed, unless the seed is lost."""
        seed = self._get_seed(self._history.record.session)
        return EndSession(seed.hex() if seed else None)

    def _get_seed(self, session: Session | None) -> bytes:
        """Return the seed of `session`, or empty bytes if `session` is None or its seed is lost."""
        if session is None:
            return b""
        commitment = session.commitment
        if commitment not in self._verified_seeds:
            seed_hex = (
                self._generated_seeds.get(commitment) or self._store.find_seed(commitment) or ""
            )
            self._verified_seeds[commitment] = (
                bytes.fromhex(seed_hex) if matches_commitment(seed_hex, commitment) else b""
            )
        return self._verified_seeds[commitment]

    def _draw_dice(
        self, session: Session | None, key: str, count: int, sides: Sequence[int]
    ) -> tuple[int, ...]:
        if not (seed := self._get_seed(session)):
            raise LedgerError(
                "The seed of the open session is lost.",
                Hint(
                    t"{CommandLine('session end')} abandons the session and leaves its rolls "
                    t"unproven; the next roll then begins a new one.",
                    form="The GM must end the session, which leaves its rolls unproven.",
                ),
                code="seed-lost",
            )
        return derive_faces(seed, key, count, sides)

    def _decide_with_redaction(
        self, command: Command, author: Author, state: AnyState
    ) -> list[AnyDecision]:
        """Decide `command`. If it is secret, redact it and add an annotation that holds its text.

        The annotation also holds `author.id`, which is free text, and the digest of the request,
        against which a player could test guesses at the secret text.
        """
        if not (isinstance(command, ConcealableCommand) and command.privacy == "S"):
            return [self._decide(command, author, state)]
        author_without_id = replace(author, id="", request="")
        original = self._decide(command, author_without_id, state)
        redacted = self._decide(command.redact(state.game), author_without_id, state)
        annotation = build_annotation(original, redacted)
        if not (annotation.text or author.id):
            return [redacted]
        annotator = replace(author, part_of=author.part_of or annotation.event)
        return [redacted, self._decide(annotation, annotator, _get_state_after(redacted))]

    def _decide(self, command: Command, author: Author, state: AnyState) -> AnyDecision:
        """Run the rule for `command` in `state`, without changing the draft."""
        command_event: CommandRecorded[Any] = CommandRecorded(
            limits.normalize_name(author.name, "An author's name"),
            self._environment.now(),
            limits.normalize_name(author.id, "An id")
            if author.id
            else self._environment.random_bytes(8).hex(),
            CURRENT_FORMAT,
            CURRENT_REVISION,
            command,
            _hash_request(author),
            author.part_of,
            n=state.n + 1,
            blind="" if command.privacy == "P" else self._environment.random_bytes(16).hex(),
        )
        if command_event.own_words and not author.is_gm:
            command_event = replace(command_event, player_seat=True)
        dice: LedgerDice = partial(self._draw_dice, state.record.session)
        if (
            witnessed_command := self._witnessed_command
        ) and witnessed_command.command_n == command_event.n:
            command_event = replace(
                command_event, call=witnessed_command.call_n, value=witnessed_command.ledger_value
            )
            dice = partial(derive_faces, compute_call_seed(state.record.call, command_event))
        decision = Decision(
            self.system, state, command_event, dice, SessionIndex(self, state.record)
        )
        decide(decision)
        return decision

    def _add_decisions(self, *decisions: AnyDecision) -> Sequence[Event]:
        """Append the events of `decisions`. All are encoded first, since encoding can raise."""
        events = [
            event for decision in decisions for event in (decision.command_event, *decision.events)
        ]
        bodies = [self._encode_event(event) for event in events]
        for event, body in zip(events, bodies, strict=True):
            row = build_chained_row(self._head_hash, event.n, event.privacy, body)
            self._pending.appended_rows.append(row)
            self._head_hash, self._history = row.hash, self.advance_history(self._history, event)
            if event.n % SNAPSHOT_INTERVAL == 0:
                self.snapshots.append(build_snapshot(self._history.state, row.hash))
        self._index.add(iter_index_entries(events))
        for decision in decisions:
            self.warnings += decision.warnings
            if isinstance(decision.command_event.command, StartSession):
                self._used_commitments.add(decision.command_event.command.commitment)
        return events

    def _encode_event(self, event: Event) -> bytes:
        """Encode `event`, and raise `Refused` unless it decodes to an equal event.

        The round trip is needed because msgspec does not validate when encoding.
        """
        try:
            body = encode(event)
            if self.codec.decode(body) == event:
                return body
            reason = "it would not read back the same"
        except (*DECODE_ERRORS, UnicodeEncodeError, OverflowError) as error:
            reason = str(error)
        raise Refused(f"This command cannot be recorded: {reason}.", code="bad-value")


def _get_state_after(decision: AnyDecision) -> AnyState:
    return State(decision.next_n - 1, decision.record, decision.game)


def _hash_request(author: Author) -> str:
    return hash_key(author.id, author.request) if author.id else ""
