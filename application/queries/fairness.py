"""Testing the dice of a record, or of one person, session or sitting, for bias."""

from collections.abc import Callable, Iterator

from msgspec import Struct

from rollbook.domain.core import names
from rollbook.domain.core.errors import BadUsage
from rollbook.domain.core.event import Event
from rollbook.domain.core.roll import Rolled
from rollbook.ledger.lookups.spans import get_session_span
from rollbook.ledger.record import Record
from rollbook.projections.fairness.report import Report, build_report
from rollbook.projections.fairness.tally import FaceCounts, count_faces
from rollbook.projections.sittings import get_sitting, group_into_sittings
lazy from rollbook.projections.fairness.page import render_fairness_page

EventReader = Callable[[], Iterator[Event]]
"""A function that reads the whole record, and may display its progress."""


class FairnessQuery(Struct, frozen=True, kw_only=True):
    """Selects the dice to test. `roller_name` is a character's or a player's name, as typed."""

    roller_name: str | None = None
    by_player: bool = False
    session: int | None = None
    sitting: int | None = None
    gm: bool = False


def build_fairness_report(record: Record, query: FairnessQuery, read_events: EventReader) -> Report:
    if query.session is not None and query.sitting is not None:
        raise BadUsage("A roll is in a session or in a sitting, never both. Give only one.")
    counts = count_faces(
        read_events(), gm=query.gm, should_count=_build_roll_filter(record, query, read_events)
    )
    if query.roller_name is None:
        return build_report(counts.tallies, by_player=query.by_player)
    return _build_person_report(query.roller_name, counts, by_player=query.by_player)


def render_fairness_html(record: Record, query: FairnessQuery, fairness_report: Report) -> str:
    scope = []
    if query.session is not None:
        scope.append(f"Session {query.session}")
    if query.sitting is not None:
        scope.append(f"Sitting {query.sitting}")
    scope.append("The GM's copy, with secret rolls" if query.gm else "Without secret rolls")
    return render_fairness_page(record.state.record.name, fairness_report, scope=scope)


def _build_person_report(typed: str, counts: FaceCounts, *, by_player: bool) -> Report:
    """Build the report on the character or player that `typed` names.

    A name that is both a character's and a player's means the character, unless `by_player` is set.
    With `by_player`, a character's name means everyone who has played that character.
    """
    characters, players = counts.characters, counts.players
    # Of two spellings of one name, the later one is chosen.
    known_names = (*characters, *players) if by_player else (*players, *characters)
    name = names.resolve_name(
        typed, known_names, "character or player", names.make_character_key, by_any_word=True
    )
    if name in characters and not by_player:
        return build_report(counts.tallies).filter_by_people({name})
    player_report = build_report(counts.tallies, by_player=True)
    if name in players:
        return player_report.filter_by_people({name})
    return player_report.filter_by_people(
        {person.name for person in player_report.people if name in person.characters}
    )


def _build_roll_filter(
    record: Record, query: FairnessQuery, read_events: EventReader
) -> Callable[[Rolled], bool]:
    if query.session is not None:
        first, last = get_session_span(record, query.session)
        return lambda roll: first <= roll.n <= last and roll.source != "imported"
    if query.sitting is not None:
        numbers = get_sitting(group_into_sittings(read_events()), query.sitting).event_numbers
        return lambda roll: roll.n in numbers
    return lambda roll: True
