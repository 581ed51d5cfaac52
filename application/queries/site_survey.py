"""A single pass over the whole record, to collect what a site needs before it builds a page."""

from bisect import bisect_right

from rollbook.application.games import get_view
from rollbook.application.queries.imported_history import ImportedHistory
from rollbook.domain.core.state import AnyGameState
from rollbook.ledger.chain import GENESIS_HASH, iter_hash_checked_rows
from rollbook.ledger.lookups.imported import load_import_revisions
from rollbook.ledger.lookups.spans import (
    get_fight_span,
    get_session_span,
    get_span_after_session,
    is_played_fight,
)
from rollbook.ledger.record import Record
from rollbook.projections.fairness.report import Report, build_report
from rollbook.projections.fairness.tally import count_faces
from rollbook.projections.recap.analysis.first_appearances import AppearanceTracker
from rollbook.projections.site.references import ReferenceIndex


class SiteSurvey:
    """The record-wide data of a site.

    Every hash is verified here, since the events behind a cached page are not read again. A
    session's span begins where the previous one ended. `last_dependencies` has the last event that
    affects each session's recap, which also covers the events before the next session. `last_seen`
    maps each character who gets a page to the latest state that contains them, in the order in
    which the reader came to know of them.
    """

    def __init__(self, record: Record, history: ImportedHistory, *, gm: bool) -> None:
        self.state = state = record.state
        sessions = range(1, state.record.sessions + 1)
        self.sessions = [
            get_session_span(record, number, include_lead_in=True) for number in sessions
        ]
        self.imported_fights = {fight.number: fight for fight in history.list_fights()}
        self.played_fights = {
            number: get_fight_span(record, number)
            for number in range(1, state.game.fights + 1)
            if number not in self.imported_fights and is_played_fight(record, number)
        }
        self.fight_numbers = sorted([*self.played_fights, *self.imported_fights])
        appearances = AppearanceTracker(get_view(record), record.get_strikes(1, state.n))
        events = record.codec.decode_rows(
            iter_hash_checked_rows(GENESIS_HASH, record.source.iter_rows(1, state.n))
        )
        self.references = ReferenceIndex(gm=gm)
        events = self.references.index_events(appearances.track_events(events))
        events = load_import_revisions(record).iter_effective_events(events)
        self._tallies = count_faces((event for event in events if not event.hidden), gm=gm).tallies
        self.last_dependencies = [
            self.references.find_last_relevant_event(
                span.first, get_span_after_session(record, number).last
            )
            for number, span in enumerate(self.sessions, 1)
        ]
        self.retired = appearances.retirements
        last_states = _collect_last_states(record, state.game, appearances.retirements)
        introductions = []
        for character_id, game in last_states.items():
            # A character's id is the number of the event that added them.
            must_be_met = game.characters[character_id].npc and not gm
            n = appearances.first_appearances.get(character_id) if must_be_met else character_id
            if n:
                introductions.append((n, character_id))
        introductions.sort()
        self._introduction_events = [n for n, _ in introductions]
        self.last_seen = {
            character_id: last_states[character_id]
            if gm
            else last_states[character_id].get_player_view()
            for _, character_id in introductions
        }

    def count_known_characters(self, n: int) -> int:
        """Return how many characters of `last_seen` the reader knew of by event `n`."""
        return bisect_right(self._introduction_events, n)

    @property
    def fairness_reports(self) -> list[Report]:
        """The reports by character and by player, which are slow to compute."""
        return [build_report(self._tallies, by_player=by_player) for by_player in (False, True)]


def _collect_last_states(
    record: Record, current_game: AnyGameState, retired: dict[int, int]
) -> dict[int, AnyGameState]:
    state_by_id = dict.fromkeys(current_game.characters, current_game)
    for step in record.list_steps(retired.values()):
        for character_id in step.event.character_ids_involved:
            state_by_id[character_id] = step.before.game
    return state_by_id
