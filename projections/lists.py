"""The lists of a campaign's sessions, sittings and fights, with one line per entry."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime

from msgspec import Struct

from rollbook.domain.assembly.fights import ImportedFight
from rollbook.domain.core.names import format_list
from rollbook.domain.rules.fights import FightEnded, FightStarted
from rollbook.domain.rules.sessions import SessionClosed, SessionEnded, SessionStarted
from rollbook.domain.step import Step
from rollbook.projections.board import align_columns
from rollbook.projections.sittings import Sitting
from rollbook.projections.text.english import format_count, format_local_time


class SessionEntry(Struct, frozen=True):
    """A session in the list. `first` and `last` are the numbers of its start and end events."""

    number: int
    title: str
    at: datetime | None
    status: str
    first: int
    last: int | None


class FightEntry(Struct, frozen=True):
    """A fight in the list. `first` and `last` are the numbers of its start and end events.

    An `imported` fight has its time in the source, and a `sitting` instead of a `session`.
    """

    number: int
    title: str
    at: datetime | None
    session: int | None
    sides: Sequence[Sequence[str]]
    first: int
    last: int | None
    imported: bool = False
    sitting: int | None = None


def build_session_entry(
    started: SessionStarted, started_at: datetime | None, end_event: SessionClosed | None
) -> SessionEntry:
    status = (
        "open"
        if end_event is None
        else "ended"
        if isinstance(end_event, SessionEnded)
        else "abandoned"
    )
    return SessionEntry(
        started.number,
        started.title,
        started_at,
        status,
        started.n,
        end_event.n if end_event else None,
    )


def build_fight_entries(boundary_steps: Iterable[Step]) -> list[FightEntry]:
    """Return one entry per fight, ignoring struck events.

    `boundary_steps` are the steps that start and end fights.
    """
    starts, end_numbers = [], {}
    for step in boundary_steps:
        if isinstance(step.event, FightStarted) and not step.struck:
            starts.append((step.event, step))
        elif isinstance(step.event, FightEnded) and not step.struck:
            end_numbers[step.event.number] = step.event.n
    return [
        FightEntry(
            fight.number,
            fight.title,
            step.command_event.at if step.command_event else None,
            step.after.record.session.number if step.after.record.session else None,
            [
                [step.get_character_name(character_id) for character_id in side]
                for side in fight.sides
            ],
            fight.n,
            end_numbers.get(fight.number),
        )
        for fight, step in starts
    ]


def build_imported_fight_entry(fight: ImportedFight) -> FightEntry:
    return FightEntry(
        fight.number,
        fight.title,
        fight.start,
        None,
        fight.sides,
        fight.first,
        fight.last,
        imported=True,
        sitting=fight.sitting,
    )


def build_sittings_json(sittings: Sequence[Sitting]) -> list[dict[str, object]]:
    return [
        {
            "number": sitting.number,
            "start": sitting.start,
            "end": sitting.end,
            "rolls": len(sitting.rolls),
            "who": sitting.roller_names,
        }
        for sitting in sittings
    ]


def format_sessions(sessions: Sequence[SessionEntry], sittings: Sequence[Sitting]) -> list[str]:
    rows = [
        (
            f"Session {session.number}",
            _format_optional_time(session.at),
            _format_event_range(session),
            session.status,
            session.title,
        )
        for session in sessions
    ]
    rows += [
        (
            f"Sitting {sitting.number}",
            _format_optional_time(sitting.start),
            format_count(len(sitting.rolls), "roll"),
            "imported",
            format_list(sitting.roller_names, max_items=6),
        )
        for sitting in sittings
    ]
    return align_columns(rows) or [
        "No sessions yet. `session start` opens one, as does the first roll."
    ]


def format_fights(fights: Sequence[FightEntry]) -> list[str]:
    rows = [
        (
            f"Fight {fight.number}",
            _format_optional_time(fight.at),
            _format_fight_origin(fight),
            fight.title,
            format_sides(fight.sides),
        )
        for fight in fights
    ]
    return align_columns(rows) or ["No fights yet. `fight start` begins one."]


def _format_fight_origin(fight: FightEntry) -> str:
    if not fight.imported:
        return _format_event_range(fight)
    return f"imported, sitting {fight.sitting}" if fight.sitting else "imported"


def format_sides(sides: Sequence[Sequence[str]]) -> str:
    """Format the sides of a fight, such as `Vera and Mira vs Warrior`."""
    return " vs ".join(map(_format_side, sides))


def _format_side(names: Sequence[str]) -> str:
    """Format `names` as a list in which a repeated name appears once, with its count."""
    counted = [name if count == 1 else f"{name} ×{count}" for name, count in Counter(names).items()]
    return format_list(counted, max_items=4)


def _format_optional_time(timestamp: datetime | None) -> str:
    return format_local_time(timestamp) if timestamp else ""


def _format_event_range(entry: SessionEntry | FightEntry) -> str:
    return f"#{entry.first} to {f'#{entry.last}' if entry.last else 'now'}"
