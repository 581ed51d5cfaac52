"""Filtering events by session, fight, character, target, type, date or text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date

from rollbook.application.games import get_view
from rollbook.application.queries.fight_events import select_fight_events
from rollbook.application.queries.imported_history import ImportedHistory
from rollbook.application.queries.lists import list_fight_entries
from rollbook.domain.core import names
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.message import CommandLine, Hint
from rollbook.domain.core.roll import Rolled
from rollbook.domain.decide import COMMON_EVENTS
from rollbook.domain.imported.observations import Observation
from rollbook.domain.rules.characters import Renamed, SheetEvent
from rollbook.domain.step import Step
from rollbook.ledger.lookups.imported import iter_effective_events, iter_effective_steps
from rollbook.ledger.lookups.spans import Span, get_session_span
from rollbook.ledger.record import Record
from rollbook.projections.log import DAMAGED, CharacterSelection, LogFilter


class LogSearch:
    """A search of the log. An event must meet every criterion that is given.

    Any one of the names in `actor_names` or `target_names` is enough. With `players`, secrets are
    withheld.
    """

    def __init__(
        self,
        record: Record,
        *,
        session: int | None,
        fight: str | None,
        sitting: int | None,
        actor_names: Sequence[str],
        target_names: Sequence[str],
        event_type: str | None,
        since: date | None,
        until: date | None,
        grep: str,
        players: bool,
    ) -> None:
        self._record, self._view, self._players = record, get_view(record), players
        self._history = ImportedHistory(record, gm=not players)
        spans = [Span(1, record.get_head())]
        if session is not None:
            spans.append(get_session_span(record, session))
        self._fights = (
            None
            if fight is None
            else select_fight_events(record, _find_fight_numbers(record, fight), players=players)
        )
        if self._fights:
            spans.append(self._fights.span)
        self._sitting_events = (
            None if sitting is None else _select_sitting_events(self._history, sitting)
        )
        if self._sitting_events:
            spans.append(Span(min(self._sitting_events), max(self._sitting_events)))
        self.span = Span(max(span.first for span in spans), min(span.last for span in spans))
        self.filter = LogFilter(
            involving=_resolve_people(record, actor_names, players),
            against=_resolve_people(record, target_names, players),
            type=_parse_event_type(record, event_type),
            since=since,
            until=until,
            grep=grep,
        )

    def iter_steps(self, first: int, last: int) -> Iterator[Step]:
        """Yield the steps from `first` to `last`, unfiltered. Test each with `matches`."""
        return iter_effective_steps(self._record, first, last, for_players=self._players)

    def matches(self, step: Step) -> bool:
        n = step.event.n
        if self._fights and n not in self._fights:
            return False
        is_in_sitting = self._sitting_events is None or n in self._sitting_events
        return (
            is_in_sitting
            and self.filter.matches(self._view, step)
            and not self._history.has_public_copy(step.event)
        )

    def list_latest(self, count: int) -> list[Step]:
        """Return the last `count` matches, scanning backwards to avoid reading the whole record."""
        matching_steps: list[Step] = []
        end, batch_size = self.span.last, max(count, 200)
        while len(matching_steps) < count and end >= self.span.first:
            start = max(self.span.first, end - batch_size + 1)
            matching_steps[:0] = filter(self.matches, self.iter_steps(start, end))
            end, batch_size = end - batch_size, min(batch_size * 4, 20_000)
        return matching_steps[max(0, len(matching_steps) - count) :]


def _select_sitting_events(history: ImportedHistory, number: int) -> frozenset[int]:
    """Return the event numbers of the rolls and the observations in sitting `number`."""
    step_numbers = {step.event.n for step in history.list_sitting_steps(number)}
    return history.get_sitting(number).event_numbers | step_numbers


def _find_fight_numbers(record: Record, typed: str) -> list[int]:
    """Find fights by number, or else by exact title, or else by a substring of the title."""
    if re.fullmatch(r"\s*[+-]?[0-9]{1,30}\s*", typed):
        return [int(typed)]
    search_key = names.make_key(typed)
    titles = {entry.number: entry.title for entry in list_fight_entries(record)}
    fight_numbers = [n for n, title in titles.items() if names.make_key(title) == search_key] or [
        n for n, title in titles.items() if search_key and search_key in names.make_key(title)
    ]
    if not fight_numbers:
        unknown = names.build_unknown_name_refusal(
            typed, dict.fromkeys(titles.values()), "fight called"
        )
        raise Refused(
            unknown.cause, Hint(t"{CommandLine('fight list')} shows them all."), code="not-found"
        )
    return fight_numbers


def _resolve_people(
    record: Record, typed: Sequence[str], players: bool
) -> CharacterSelection | None:
    """Return everyone who has ever had a name in `typed`, including those who have no sheet."""
    if not typed:
        return None
    ids_by_name = _collect_ids_by_name(record, players)
    ids: set[int] = set()
    keys: set[str] = set()
    for name in (
        listed_name for text in typed for listed_name in names.split_name_list(text, ids_by_name)
    ):
        try:
            matched_names = names.resolve_group_names(name, ids_by_name)
        except Refused:
            all_names = (*_collect_names_in_events(record, players), *ids_by_name)
            spellings = {names.make_character_key(known): known for known in all_names}
            matched_names = names.resolve_group_names(name, dict.fromkeys(spellings.values()))
        ids.update(
            character_id
            for matched_name in matched_names
            for character_id in ids_by_name.get(matched_name, ())
        )
        keys.update(map(names.make_character_key, matched_names))
    return CharacterSelection(frozenset(ids), frozenset(keys))


def _collect_ids_by_name(record: Record, players: bool) -> dict[str, set[int]]:
    """Map each name ever given, even if undone, to the ids of the characters who had it."""
    spellings: dict[str, str] = {}
    ids_by_name: dict[str, set[int]] = {}
    for event in (
        record.decode_row(record.get_row(entry.n)) for entry in record.query_index("name", "")
    ):
        if isinstance(event, SheetEvent | Renamed) and not (players and event.hidden):
            name = event.name if isinstance(event, Renamed) else event.sheet.name
            spelling = spellings.setdefault(names.make_character_key(name), name)
            ids_by_name.setdefault(spelling, set()).update(event.character_ids_involved)
    return ids_by_name


def _collect_names_in_events(record: Record, players: bool) -> Iterable[str]:
    """Return the names of all rollers and imported participants, who may have no sheet."""
    spellings: dict[str, None] = {}
    for event in iter_effective_events(record):
        if isinstance(event, Rolled) and not (players and event.is_secret):
            spellings[event.roller_name or ""] = None
        elif isinstance(event, Observation) and not (players and event.privacy == "G"):
            spellings.update((participant.name, None) for participant in event.participants)
    return filter(None, spellings)


def _parse_event_type(record: Record, typed: str | None) -> str:
    if typed is None:
        return ""
    tags = (
        str(event_class.__struct_config__.tag)
        for event_class in (*COMMON_EVENTS, *record.system.events)
    )
    return names.resolve_name(typed, ["command", "withheld", DAMAGED, *tags], "type of event")
