"""A long campaign with injected faults, reproducible from one seed."""

import sqlite3
from collections import Counter
from contextlib import closing
from random import Random
from unittest.mock import patch

import msgspec
import pytest

from benchmarks import play
from rollbook.domain.core.errors import LedgerError
from rollbook.domain.core.event import CommandRecorded, Withheld
from rollbook.domain.core.hidden_characters import exclude_hidden
from rollbook.domain.history import History
from rollbook.domain.rules.corrections import Undone
from rollbook.ledger.export_file import ExportFile
from rollbook.ledger.location import Location, create_ledger, open_record
from rollbook.ledger.maintenance.transfer import iter_export_lines
from rollbook.ledger.record import Record
from rollbook.ledger.verify import verify_record
from tests.simulation.invariants import check_invariants
from tests.simulation.story import Storyteller

GROUPS = play.SIMULATORS
FAULTS = (
    "restart",
    "delete_snapshots",
    "corrupt_snapshot",
    "delete_index",
    "fail_before_commit",
    "fail_after_commit",
    "write_concurrently",
)
"""The names of the `Simulation` methods that inject a fault."""

MAX_EXTRA_EVENTS = 20_000


def raise_disk_error(_after):
    raise LedgerError("The simulated disk has failed.", code="disk")


def withhold_if_secret(event):
    return Withheld("G", n=event.n) if event.privacy == "G" else event


class Simulation:
    """Plays a campaign with injected faults, and compares the ledger with an in-memory model.

    `live` is the model. It is folded from the stored events as they are written, and never reads a
    file. `public` is folded without the GM-only events.

    `games` holds the game state before each command of the session, for checking undo.
    `event_types` holds the types seen, and `operation_counts` counts the writes, faults and undos.
    """

    def __init__(self, game, seed, directory, session_length=None):
        self.random = Random(f"faults {seed}")
        self.group = GROUPS[game](seed, session_length or self.random.choice((150, 400, 1_500)))
        self.storyteller = Storyteller(self.group, seed)
        self.path = directory / f"{game}-{seed}.rollbook"
        self.operation_counts = Counter()
        with create_ledger(
            Location(str(self.path)), "Simulated", game, environment=self.group.environment
        ) as campaign:
            self.live = History(campaign.system.build_initial_state()).extend(
                campaign.iter_events(1, campaign.get_head())
            )
        self.public = self.live.fork()
        self.games, self.event_types = {}, set()
        self.next_replay_n = 0
        self.campaign = self.open_campaign()

    def open_campaign(self):
        return open_record(Location(str(self.path)), self.group.environment)

    def run(self, event_count, required=frozenset()):
        """Play at least `event_count` events and one complete session. Return the last receipt.

        Play continues until every fault and event type named in `required` has occurred, so that
        what a run covers does not depend on its seed.
        """
        try:
            while (
                (missing := required - self.event_types - self.operation_counts.keys())
                or self.live.n < event_count
                or not self.live.record.settled
            ):
                assert self.live.n < event_count + MAX_EXTRA_EVENTS, f"Never occurred: {missing}"
                operation = self.random.choice(FAULTS) if self.random.random() < 0.25 else "write"
                getattr(self, operation)()
                self.operation_counts[operation] += 1
                self.check_state()
            self.check_from_first_event()
            return self.check_record()
        finally:
            self.campaign.close()

    # Writing

    def write(self, campaign=None):
        self.apply_to_model((campaign or self.campaign).write(self.play_commands))

    def play_commands(self, draft):
        commands = []
        for _ in range(self.random.choice((1, 1, 2, 12))):
            commands.append(self.group.play_next_command(draft))
            if self.random.random() < 0.5:
                commands += self.storyteller.play(draft)
        return commands

    def apply_to_model(self, commands):
        for command_event, *caused_events in commands:
            assert isinstance(command_event, CommandRecorded)
            assert command_event.n == self.live.n + 1
            self.games[command_event.n] = self.live.game
            self.live.extend((command_event, *caused_events))
            self.public.extend(
                withhold_if_secret(event) for event in (command_event, *caused_events)
            )
            assert self.public.game == exclude_hidden(self.live.game), (
                f"#{command_event.n} depends on a secret event"
            )
            check_invariants(self.group.game, self.live.state)
            self.event_types.update(event.type for event in caused_events)
            for undo in (event for event in caused_events if isinstance(event, Undone)):
                assert self.live.game == self.games[undo.first], (
                    f"#{undo.n} did not restore the earlier state"
                )
                self.operation_counts["undo"] += 1
            if self.live.record.session is None:
                self.games.clear()

    # Faults

    def restart(self):
        self.campaign.close()
        self.campaign = self.open_campaign()

    def delete_snapshots(self):
        self.execute_sql("DELETE FROM snapshots WHERE n > ?", self.choose_recent_n())
        self.restart()

    def corrupt_snapshot(self):
        """Corrupt a snapshot but keep it valid JSON of the right shape,
        so only its seal detects it.
        """
        if snapshot := self.campaign.store.find_snapshot(self.live.n):
            state = msgspec.json.decode(snapshot.body)
            state["game"]["clock"] = -1
            corrupted = msgspec.json.encode(state)
            self.execute_sql("UPDATE snapshots SET state = ? WHERE n = ?", corrupted, snapshot.n)
            self.restart()
            self.check_state()
            self.execute_sql("DELETE FROM snapshots WHERE n = ?", snapshot.n)

    def delete_index(self):
        if self.random.random() < 2_000 / self.live.n:
            self.execute_sql("DELETE FROM marks")
            self.restart()

    def fail_before_commit(self):
        """Fail a write after its events are inserted, and before the transaction commits."""
        insert = self.campaign.store.insert_events
        self.write_with_failing_insert(
            lambda events, also: insert(events, lambda write: raise_disk_error(also(write)))
        )

    def fail_after_commit(self):
        """Commit a write, and then report a failure to its writer."""
        insert = self.campaign.store.insert_events
        self.apply_to_model(
            self.write_with_failing_insert(
                lambda events, also: raise_disk_error(insert(events, also))
            )
        )

    def write_with_failing_insert(self, insert):
        commands = []
        with patch.object(self.campaign.store, "insert_events", insert), pytest.raises(LedgerError):
            self.campaign.write(lambda draft: commands.extend(self.play_commands(draft)))
        return commands

    def write_concurrently(self):
        """Let another writer commit between the decision and the append, which forces a retry."""
        attempts = []

        def play_with_concurrent_write(draft):
            attempts.append(self.play_commands(draft))
            if len(attempts) == 1:
                with self.open_campaign() as other_writer:
                    self.write(other_writer)

        self.campaign.write(play_with_concurrent_write)
        assert len(attempts) == 2
        self.apply_to_model(attempts[1])

    def execute_sql(self, sql, *params):
        with closing(sqlite3.connect(self.path)) as file, file:
            file.execute(sql, params)

    def choose_recent_n(self):
        return self.live.n - self.random.choice((300, 1_000, 3_000))

    # Checks

    def check_state(self):
        """Compare the model with the open ledger, and with a new `Record`,
        which loads a snapshot.
        """
        live = self.live.state
        assert self.campaign.state == live, f"The open ledger differs at #{live.n}"
        assert Record(self.campaign.store).state == live, f"From a snapshot, #{live.n} differs"
        if live.n >= self.next_replay_n:
            self.check_from_first_event()
            self.next_replay_n = live.n + max(100, live.n // 20)

    def check_from_first_event(self):
        replayed = Record(self.campaign.store).build_history(self.live.n, start_before=1)
        assert replayed.start_n == 0
        assert replayed.state == self.live.state, f"From the first event, #{self.live.n} differs"

    def check_record(self):
        """Verify the ledger and the players' export, and return their receipt."""
        export = self.path.with_suffix(".jsonl")
        with export.open("wb") as file:
            file.writelines(iter_export_lines(self.campaign, is_gm=False))
        with Record(ExportFile(export)) as exported:
            reports = verify_record(self.campaign), verify_record(exported)
        for report in reports:
            assert report.ok, report.problems
            assert report.get_count("proven")
            assert report.get_count("undos") == self.operation_counts["undo"]
        assert reports[0].receipt == reports[1].receipt
        return reports[0].receipt
