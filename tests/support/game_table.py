"""Runs commands directly through the rules, with no store, for given-when-then tests."""

from datetime import UTC, datetime
from functools import partial

import msgspec

from rollbook.domain.core.event import CURRENT_FORMAT, CommandRecorded
from rollbook.domain.core.message import TERMINAL
from rollbook.domain.core.names import resolve_character
from rollbook.domain.core.revisions import CURRENT_REVISION
from rollbook.domain.decide import decide
from rollbook.domain.decision import Decision
from rollbook.domain.dice.derivation import compute_commitment, derive_faces
from rollbook.domain.history import History
from rollbook.domain.rules.campaign import Init
from rollbook.domain.rules.characters import AddCharacter, SheetEvent
from rollbook.domain.rules.sessions import StartSession
from rollbook.domain.session_roll_tracker import SessionRollTracker
from rollbook.domain.system_registry import load_system

SEED = bytes(range(32))
NOON = datetime(2026, 1, 1, 12, tzinfo=UTC)


class GameTable:
    """An in-memory campaign, with an open session whose dice come from `seed`."""

    def __init__(self, system, seed=SEED, **house_rules):
        self.system, self.seed = load_system(system), seed
        self.history = History(self.system.build_initial_state())
        self.events, self.warnings, self.roll_tracker = [], [], SessionRollTracker()
        rules = tuple((key, str(value)) for key, value in house_rules.items())
        self.execute_command(Init("Test", system, "0" * 32, rules))
        for command in self.system.list_initial_commands():
            self.execute_command(command)
        self.execute_command(StartSession(compute_commitment(seed)))

    @property
    def game(self):
        return self.history.game

    def execute_command(self, command):
        """Run `command` and return its events. Each must survive a JSON round trip."""
        command_event = CommandRecorded(
            "gm", NOON, "~", CURRENT_FORMAT, CURRENT_REVISION, command, n=self.history.n + 1
        )
        decision = Decision(
            self.system,
            self.history.state,
            command_event,
            partial(derive_faces, self.seed),
            self.roll_tracker,
        )
        decide(decision)
        for event in decision.events:
            event_type = type(event)
            if isinstance(event, SheetEvent):
                event_type = event_type[self.system.sheet_type]
            assert msgspec.json.decode(msgspec.json.encode(event), type=event_type) == event
        self.history.extend([command_event, *decision.events])
        for event in (command_event, *decision.events):
            self.roll_tracker.track_event(event)
        self.events += [command_event, *decision.events]
        self.warnings = TERMINAL.render_lines(decision.warnings)
        return decision.events

    def add_character(self, name, **traits):
        """Add a character, and return its id."""
        pairs = tuple((key, str(value)) for key, value in traits.items())
        self.execute_command(AddCharacter(name, pairs))
        return self.get_sheet(name).id

    def get_sheet(self, name_or_id):
        return (
            resolve_character(self.game, name_or_id)
            if isinstance(name_or_id, str)
            else self.game.get_character(name_or_id)
        )


def get_only_event(events, event_type):
    """Return the event of `event_type` in `events`. There must be exactly one."""
    (event,) = [event for event in events if isinstance(event, event_type)]
    return event
