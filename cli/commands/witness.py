"""`witness`: contribute to a room's dice and verify them, from a player's own installation."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread, Timer

import click

from rollbook.application.commands.parameters import PATH
from rollbook.application.games import get_view
from rollbook.application.queries.verify import build_report_json
from rollbook.application.witness.attendance import GRACE_SECONDS
from rollbook.application.witness.device import Finding, Witness, has_receipt_gap
from rollbook.cli.invocation import Invocation
from rollbook.cli.options import declare_command
from rollbook.cli.output import terminal
from rollbook.cli.verification_text import iter_report_lines
from rollbook.cli.witness.evidence import EvidenceStore
from rollbook.cli.witness.room_client import RoomClient, RoomUnreachableError
from rollbook.domain.core.errors import Refused
from rollbook.ledger.stores.offers import OFFER_TTL_SECONDS
from rollbook.ledger.witness.replica import ReplicaRecord
from rollbook.projections import log

_FINDING_LABELS: dict[Finding, str] = {
    "yours": "with you   ",
    "without-you": "WITHOUT YOU",
    "away": "while away ",
    "thrown-away": "BROKEN OFF ",
    "replaced": "REPLACED   ",
}
_BROKEN_CALL_MESSAGE = (
    "A call that you answered came to no roll. Usually a phone fell asleep. If it keeps happening, "
    "the GM may be seeing the dice first."
)
_SLOW_MESSAGE = (
    "The room says that this computer answers slowly, so it rolls without you for two minutes. If "
    "your connection is good, ask the GM why."
)
_RECEIPT_GAP_MESSAGE = (
    "This computer lacks your earlier receipts, so it cannot tell whether earlier play was changed "
    "or dropped. If you saved any elsewhere, add their lines to receipts.txt and start again."
)


@declare_command("witness")
@click.argument("link")
@click.option(
    "--folder", type=PATH, default=".", metavar="FOLDER", help="Where to keep receipts and record."
)
def witness_rolls(invocation: Invocation, link: str, folder: str) -> None:
    """Add your own value to every roll in a live room, and check each one, rules and all.

    The room's page does the same, but comes from the GM's computer, and runs no rules. Leave this
    running for the evening, and end it with Ctrl-C.

    \b
    Example: rollbook witness 'http://192.168.1.20:8620/#rb_...'
    """
    room = RoomClient(link)
    room_info = room.fetch_room_info()
    if room_info.seat.role != "player":
        raise Refused(
            "Only a player can witness. Ask the GM for a player's link.", code="forbidden"
        )
    session = _WitnessSession(
        invocation, room, EvidenceStore(terminal.parse_path(folder), link, room_info.campaign_id)
    )
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        session.follow_room(room_info.seat.name)
    report = session.evidence.get_final_report()
    invocation.print_result(
        lambda: build_report_json(report),
        lambda: [
            "",
            *iter_report_lines(report, is_ledger=False),
            session.evidence.describe_location(),
        ],
    )
    if not report.ok:
        raise click.exceptions.Exit(1)


class _WitnessSession:
    def __init__(self, invocation: Invocation, room: RoomClient, evidence: EvidenceStore) -> None:
        self._invocation, self._room, self.evidence = invocation, room, evidence
        self._witness = Witness(
            evidence.read_answered_receipts(), evidence.save_answered_receipt, room.is_call_open
        )
        self._last_reported_event = 0
        self._greeting = ""
        self._is_slow = False

    def follow_room(self, seat_name: str) -> None:
        """Witness as `seat_name` until the record fails verification.

        After any interruption of the stream, the whole record is fetched and verified again.
        """
        while True:
            try:
                with self.evidence.fetch_record(self._room.download_export) as record:
                    if record.report.ok and not self._last_reported_event:
                        self._last_reported_event = record.get_head()
                        self._prepare_greeting(record, seat_name)
                    if record.report.ok:
                        self._follow_stream(record)
                    if not record.report.ok:
                        return
            except RoomUnreachableError as error:
                if not self._last_reported_event:
                    raise
                terminal.print_to_stderr(f"{error.message} Trying again.")
                time.sleep(2)

    def _prepare_greeting(self, record: ReplicaRecord, seat_name: str) -> None:
        """Warn of missing receipts now, and prepare the line that announces witnessing."""
        if has_receipt_gap(record, seat_name, max(self._witness.answered_calls, default=0)):
            terminal.print_to_stderr(f"{_RECEIPT_GAP_MESSAGE} {self.evidence.describe_location()}")
        campaign_name = record.state.record.name
        self._greeting = f"Witnessing {campaign_name} as {seat_name}. Sound so far. Ctrl-C ends it."

    def _print_greeting(self) -> None:
        if greeting := self._greeting:
            self._greeting = ""
            terminal.print_to_stderr(greeting)

    def _follow_stream(self, record: ReplicaRecord) -> None:
        """Extend `record` from the room's stream.

        Stop when verification fails, the stream breaks, or a session ends and reveals its secrets.
        """
        self._process_new_events(record)
        lines: list[bytes] = []
        with self._run_heartbeat_thread() as listening_event:
            for update in self._room.iter_updates(record.get_head()):
                lines += (line.encode() for line in update.lines)
                if not lines:  # The first presence message means that the stream has caught up.
                    listening_event.set()
                elif update.latest:
                    head = record.get_head()
                    self._witness.attendance.record_events(head + 1, head + len(lines))
                    if not record.extend(lines):
                        return
                    self._process_new_events(record)
                    lines = []

    def _process_new_events(self, record: ReplicaRecord) -> None:
        """Print the findings for new events in `record`, and send the heartbeat if it changed."""
        first, view = self._last_reported_event + 1, get_view(record)
        has_heartbeat_changed = self._witness.process_events(record, first)
        for finding, step in self._witness.iter_findings(
            record.iter_steps(first, record.get_head())
        ):
            event_number = step.event.n - (finding == "thrown-away")
            line = (
                f"#{event_number} {_BROKEN_CALL_MESSAGE}"
                if finding == "thrown-away"
                else log.format_log_line(view, step)
            )
            if self._invocation.json:
                terminal.emit_json({"finding": finding, "n": event_number, "told": line})
            else:
                terminal.print_lines([f"{_FINDING_LABELS[finding]} {line}"])
        self._last_reported_event = record.state.n
        if has_heartbeat_changed:
            self._send_heartbeat()

    def _send_heartbeat(self) -> None:
        was_slow, self._is_slow = self._is_slow, self._room.send_heartbeat(self._witness.heartbeat)
        if self._is_slow and not was_slow:
            terminal.print_to_stderr(_SLOW_MESSAGE)

    @contextmanager
    def _run_heartbeat_thread(self) -> Iterator[Event]:
        """Send offers during the block, starting once the caller sets the yielded event.

        An offer sent before the stream is connected could lead to a call that this device misses.
        """
        listening_event, stop_event = Event(), Event()
        greeting_timer = Timer(GRACE_SECONDS, self._print_greeting)

        def send_heartbeats() -> None:
            listening_event.wait()
            if not stop_event.is_set():
                self._witness.attendance.start_offering()
                greeting_timer.start()
            while not stop_event.is_set():
                with suppress(RoomUnreachableError, Refused):
                    if not self._room.is_stream_stalled:
                        self._send_heartbeat()
                stop_event.wait(OFFER_TTL_SECONDS / 3)

        Thread(target=send_heartbeats, daemon=True).start()
        try:
            yield listening_event
        finally:
            stop_event.set()
            greeting_timer.cancel()
            self._witness.attendance.stop_offering()
            listening_event.set()
            with suppress(RoomUnreachableError, Refused):
                self._room.send_heartbeat(self._witness.withdraw())
