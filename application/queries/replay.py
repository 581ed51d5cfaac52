"""A fight as a timeline, and as a page."""

from collections.abc import Iterable, Sequence

from rollbook.application.games import get_view
from rollbook.application.queries.imported_history import ImportedHistory
from rollbook.domain.assembly.fights import ImportedFight
from rollbook.domain.core.event import Event
from rollbook.domain.rules.corrections import Ruled
from rollbook.domain.rules.story import Amended, Starred
from rollbook.domain.step import Step
from rollbook.ledger.lookups.spans import get_fight_span, get_latest_fight_number
from rollbook.ledger.record import Record
from rollbook.projections import imported
from rollbook.projections.replay.analysis.stars import Stars, merge_stars
from rollbook.projections.replay.analysis.timeline import Timeline, build_timeline
from rollbook.projections.replay.analysis.visibility import get_visible_step
lazy from rollbook.projections.replay import page


def build_fight_timeline(record: Record, number: int | None, *, gm: bool) -> Timeline:
    """Build the timeline of fight `number`, or of the latest fight if it is None."""
    history = ImportedHistory(record, gm=gm)
    fight = history.find_fight(get_latest_fight_number(record) if number is None else number)
    if fight is None:
        return build_range_timeline(record, *get_fight_span(record, number), gm=gm)
    return build_imported_timeline(record, history, fight, gm=gm)


def build_imported_timeline(
    record: Record, history: ImportedHistory, fight: ImportedFight, *, gm: bool
) -> Timeline:
    steps = history.list_fight_steps(fight)
    later_events = list_events_about(record, steps)
    return build_timeline(
        imported.VIEW,
        steps,
        gm=gm,
        stars=collect_active_stars(record, later_events),
        later_rulings=_list_visible_rulings(record, later_events, gm=gm),
    )


def build_range_timeline(record: Record, first: int, last: int, *, gm: bool) -> Timeline:
    steps = record.iter_steps(first, last, for_players=not gm)
    stars = collect_stars(record, first, last)
    rulings = list_later_rulings(record, first, last, gm=gm)
    return build_timeline(get_view(record), steps, gm=gm, stars=stars, later_rulings=rulings)


def render_replay_page(record: Record, fight: Timeline, *, gm: bool) -> str:
    return f"{page.render_replay_page(record.state.record.name, fight, gm=gm)}\n"


def collect_stars(record: Record, first: int, last: int) -> Stars:
    """Return the active stars on the events from `first` to `last`, whenever they were given.

    A star on an amendment counts for the amended event.
    """
    events = [
        *record.iter_events(first, last),
        *list_referring_events(record, range(first, last + 1), last),
    ]
    amendments = [event.n for event in events if isinstance(event, Amended) and event.n > last]
    return collect_active_stars(record, events + list_referring_events(record, amendments, last))


def collect_active_stars(record: Record, events: Sequence[Event]) -> Stars:
    """Return the stars among `events` that are neither struck nor withdrawn."""
    amended = {event.n: event.event for event in events if isinstance(event, Amended)}
    steps = record.list_steps(event.n for event in events if isinstance(event, Starred))
    active_stars = (step.event for step in steps if not (step.struck or step.is_withdrawn))
    return merge_stars(
        (amended.get(star.event, star.event), [star.by])
        for star in active_stars
        if isinstance(star, Starred)
    )


def list_later_rulings(record: Record, first: int, last: int, *, gm: bool) -> list[Ruled]:
    """Return the rulings on the events from `first` to `last` that were given after `last`."""
    later_events = list_referring_events(record, range(first, last + 1), last)
    return _list_visible_rulings(record, later_events, gm=gm)


def list_events_about(record: Record, imported_steps: Sequence[Step]) -> list[Event]:
    """Return the stars, disputes and rulings that refer to any of `imported_steps`."""
    return list_referring_events(record, [step.event.n for step in imported_steps], 0)


def _list_visible_rulings(record: Record, events: Iterable[Event], *, gm: bool) -> list[Ruled]:
    steps = record.list_steps(event.n for event in events if isinstance(event, Ruled))
    visible_steps = (get_visible_step(step, gm=gm) for step in steps)
    return [step.event for step in visible_steps if step and isinstance(step.event, Ruled)]


def list_referring_events(record: Record, numbers: Iterable[int], after: int) -> list[Event]:
    """Return the events later than `after` that refer to any event in `numbers`."""
    if after == record.get_head():
        return []
    return [
        record.get_event(entry.n)
        for entry in record.query_index("follows", *numbers, first=after + 1)
    ]
