"""Replaying a record, and checking each command in the state in which it was given."""

from collections.abc import Iterable, Sequence
from typing import Any

from rollbook.domain.core.event import CommandRecorded, Event, GameEvent, Withheld
from rollbook.domain.core.revisions import CURRENT_REVISION
from rollbook.domain.core.roll import Rolled
from rollbook.domain.decision import AnyDecision
from rollbook.domain.history import History
from rollbook.domain.imported.observations import Observation
from rollbook.domain.levers import (
    LEVER_BY_EVENT_TYPE,
    find_command_lever,
    find_event_lever,
    has_words_without_seat,
    is_amendment_a_lever,
    list_roll_levers,
)
from rollbook.domain.rerolls import RerollDetector
from rollbook.domain.rules.campaign import Init
from rollbook.domain.rules.import_revisions import WithdrawImport
from rollbook.domain.rules.imports import CharacterMet, Import
from rollbook.domain.rules.sessions import SessionClosed, SessionStarted
from rollbook.domain.rules.story import Amended
from rollbook.domain.session_roll_tracker import SessionRollTracker
from rollbook.domain.step import compute_call_seed
from rollbook.ledger.chain import CorruptEventError
from rollbook.ledger.record import Record, fold_events
from rollbook.ledger.verify.caches import CacheChecker
from rollbook.ledger.verify.dice import DiceChecker
from rollbook.ledger.verify.report import Problem, Report
from rollbook.ledger.verify.rerun import rerun_command

_TALLIED_EVENT_TYPES = {
    Withheld,
    *(event_type for event_type, lever in LEVER_BY_EVENT_TYPE.items() if lever != "lapsed"),
}
"""`CallChecker` counts lapsed calls instead, since a dishonest writer may omit the lapse event."""
_INSPECTED_EVENT_TYPES = {Rolled, Amended, *_TALLIED_EVENT_TYPES}


class CommandChecker:
    """Reruns each recorded command, and passes its events to the dice and cache checkers."""

    def __init__(
        self,
        record: Record,
        report: Report,
        cache_checker: CacheChecker | None,
        history: History,
        dice_checker: DiceChecker,
    ) -> None:
        self._record, self._report, self._cache_checker = record, report, cache_checker
        self._system, self._history = record.system, history
        self._snapshot_numbers = cache_checker.snapshot_numbers if cache_checker else set()
        self._dice_checker, self._rerolls = dice_checker, RerollDetector()
        self._session_rolls = SessionRollTracker()
        self._witnessed_seed = b""
        self._unseated_words: set[str] = set()

    def check_events(self, events: Iterable[Event]) -> None:
        try:
            self._check_commands(events)
        except CorruptEventError:
            self._dice_checker.check_pending_rolls()
            raise
        self._dice_checker.check_pending_rolls()

    def _check_commands(self, events: Iterable[Event]) -> None:
        """Group `events` by command, and check each group.

        Imported events are checked one by one.
        """
        command_event: CommandRecorded[Any] | None = None
        caused_events: list[Event] = []
        is_import = False
        for event in events:
            if command_event and type(event) is not CommandRecorded and type(event) is not Withheld:
                caused_events.append(event)
                continue
            if command_event:
                self._check_command(command_event, caused_events)
                command_event, caused_events = None, []
            if type(event) is not CommandRecorded:
                self._check_standalone_event(event, is_import)
            elif is_import := type(event.command) is Import:
                self._check_command(event, [])
            else:
                command_event = event
        if command_event:
            self._check_command(command_event, caused_events)

    def _check_command(
        self, command_event: CommandRecorded[Any], caused_events: list[Event]
    ) -> None:
        report, state = self._report, self._history.state
        self._witnessed_seed = (
            compute_call_seed(state.record.call, command_event) if command_event.call else b""
        )
        if lever := find_command_lever(command_event, has_play_started=state.record.sessions > 0):
            report.add_to_tally(lever, command_event.n)
        if has_words_without_seat(command_event):
            self._unseated_words.add(command_event.own_words)
        if (
            command_event.n + len(caused_events) <= (report.since or 0)
            and command_event.privacy == "P"
        ):
            # An earlier `verify` has checked this command.
            self._tally_departures(command_event)
            self._apply_events(
                (command_event, *caused_events), is_first_command=command_event.n == 1
            )
            return
        report.command_count += 1
        record_state = state.record
        if command_event.format < (record_state.format or 1) or command_event.revision < (
            record_state.revision or 1
        ):
            report.add_problem(
                command_event.n, "Its format or revision is older than one before it."
            )
        if (type(command_event.command) is Init) != (command_event.n == 1):
            report.add_problem(command_event.n, "A campaign begins once, at its first event.")
        if bool(command_event.blind) == (command_event.privacy == "P"):
            report.add_problem(
                command_event.n,
                "A secret command must have a blind, and a public command must not.",
            )
        self._check_citations(command_event, caused_events)
        if type(command := command_event.command) is WithdrawImport and not (
            command.last < command_event.n and self._is_within_import(command.first, command.last)
        ):
            report.add_problem(command_event.n, "It withdraws events that are not an import.")
        outcome = rerun_command(
            self._system, state, self._session_rolls, command_event, caused_events
        )
        if isinstance(outcome, Problem):
            self._report_difference(command_event, outcome)
        else:
            self._tally_departures(command_event)
            if self._can_reuse_rerun_state(command_event, len(caused_events)):
                self._reuse_rerun_state(outcome, caused_events)
                return
        self._apply_events((command_event, *caused_events), is_first_command=command_event.n == 1)

    def _tally_departures(self, command_event: CommandRecorded[Any]) -> None:
        if self._system.list_departures(self._history.game, command_event):
            self._report.add_to_tally("departures", command_event.n)

    def _report_difference(self, command_event: CommandRecorded[Any], difference: Problem) -> None:
        if command_event.revision > CURRENT_REVISION:
            upgrade_hint = (
                f"It claims revision {command_event.revision} of the rules: upgrade to check it."
            )
            self._report.add_problem(difference.n, f"{difference.message} {upgrade_hint}")
        else:
            self._report.add_problem(difference.n, difference.message)

    def _check_citations(
        self, command_event: CommandRecorded[Any], caused_events: Sequence[Event]
    ) -> None:
        for citation in command_event.command.cited_rolls:
            roll = self._record.get_event(citation.n) if 0 < citation.n < command_event.n else None
            if not isinstance(roll, Rolled) or roll.build_citation() != citation:
                self._report.add_problem(command_event.n, f"It misquotes the roll #{citation.n}.")
                continue
            for event in caused_events:
                if isinstance(event, Rolled) and event.kept == citation:
                    self._check_kept_dice(event, roll)

    def _is_within_import(self, first: int, last: int) -> bool:
        """Return whether event `first` is an import, and no other command follows up to `last`."""
        if not 0 < first <= last:
            return False
        events = self._record.iter_events(first, last)
        start = next(events)
        return (
            isinstance(start, CommandRecorded)
            and type(start.command) is Import
            and not any(type(event) is CommandRecorded or event.privacy == "S" for event in events)
        )

    def _check_kept_dice(self, roll: Rolled, cited_roll: Rolled) -> None:
        undo = self._record.get_strikes(cited_roll.n, cited_roll.n).find_undo(cited_roll)
        if undo is None or undo.n > roll.n or cited_roll.character != roll.character:
            self._report.add_problem(
                roll.n, f"It keeps #{cited_roll.n}, which is not its own struck roll."
            )

    def _check_standalone_event(self, event: Event, is_import: bool) -> None:
        """Check an event that no rule emitted. It must be withheld or imported."""
        if isinstance(event, Withheld):
            if event.privacy == "S":
                self._dice_checker.check_withheld_event(event, self._history.record.session)
        elif not is_import:
            self._report.add_problem(event.n, "It does not belong to any visible command.")
        elif not self._is_importable(event):
            self._report.add_problem(
                event.n, "An import holds only imported rolls and blank sheets."
            )
        self._apply_events((event,))

    def _is_importable(self, event: Event) -> bool:
        if isinstance(event, CharacterMet):
            return bool(event.sheet == type(event.sheet)(id=event.n, name=event.sheet.name))
        if isinstance(event, Observation):
            return not event.hidden and not (event.blind and isinstance(event, GameEvent))
        if not isinstance(event, Rolled) or event.index or event.words or event.kept or event.call:
            return False
        return event.source == "imported"

    def _can_reuse_rerun_state(
        self, command_event: CommandRecorded[Any], caused_event_count: int
    ) -> bool:
        """Return whether the intermediate states of `command_event` can be skipped.

        Two conditions must hold: an undo can strike the command, which implies that it opens or
        closes no session, and no snapshot falls within the command's events.
        """
        event_range = range(command_event.n, command_event.n + caused_event_count + 1)
        return not command_event.command.survives_undo and self._snapshot_numbers.isdisjoint(
            event_range
        )

    def _reuse_rerun_state(self, decision: AnyDecision, caused_events: Sequence[Event]) -> None:
        """Take the state from `decision`, a rerun that reproduced and applied `caused_events`."""
        if self._cache_checker:
            self._cache_checker.add_expected_entries((decision.command_event, *caused_events))
        self._session_rolls.track_event(decision.command_event)
        self._rerolls.track_event(decision.command_event)
        for event in caused_events:
            if type(event) in _INSPECTED_EVENT_TYPES:
                self._inspect_event(event)
            else:
                self._rerolls.track_event(event)
        self._history.append_decision(decision)

    def _apply_events(self, events: Sequence[Event], *, is_first_command: bool = False) -> None:
        if self._cache_checker:
            self._cache_checker.add_expected_entries(events)
        for event in events:
            if not (is_first_command and type(event) in _TALLIED_EVENT_TYPES):
                self._inspect_event(event)
            fold_events(self._history, (event,))
            if self._cache_checker and event.n in self._snapshot_numbers:
                self._cache_checker.check_snapshot(self._history.state)

    def _inspect_event(self, event: Event) -> None:
        if type(event) is Rolled:
            self._dice_checker.check_roll(event, self._history.record.session, self._witnessed_seed)
            for lever in list_roll_levers(
                event, words_without_seat=event.words in self._unseated_words
            ):
                self._report.add_to_tally(lever, event.n)
        elif type(event) is Amended:
            if 0 < event.event < event.n and is_amendment_a_lever(
                self._record.get_event(event.event)
            ):
                self._report.add_to_tally("amendments", event.n)
        elif type(event) is SessionStarted:
            self._dice_checker.check_session_start(event)
        elif isinstance(event, SessionClosed):
            self._dice_checker.check_session_close(event)
            self._unseated_words.clear()
        elif isinstance(event, Withheld):
            self._report.add_to_tally("withheld", event.n)
        elif type(event) in _TALLIED_EVENT_TYPES and (event_lever := find_event_lever(event)):
            self._report.add_to_tally(event_lever, event.n)
        self._session_rolls.track_event(event)
        if self._rerolls.track_event(event):
            self._report.add_to_tally("rerolls", event.n)
