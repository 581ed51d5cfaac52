"""Folding a segment of imported history into ordinary steps, which any projection can read."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from rollbook.domain.assembly.fights import ImportedFight, Segment, group_by_side
from rollbook.domain.assembly.lineup import Lineup, find_replaced_tokens
from rollbook.domain.assembly.links import Linker
from rollbook.domain.assembly.reconciliation import reconcile_events
from rollbook.domain.assembly.state import SYSTEM, ObservedCharacter, ObservedGame
from rollbook.domain.core.event import Event
from rollbook.domain.core.roll import Rolled
from rollbook.domain.core.state import RecordState, State
from rollbook.domain.imported import observations as observed
from rollbook.domain.imported.observations import HitPointObservation, Observation
from rollbook.domain.imported.participant import Participant
from rollbook.domain.rules.fights import FightEnded, FightStarted, list_standing_sides
from rollbook.domain.rules.story import Posted, SceneStarted

_EMPTY_RECORD = RecordState()


class Transition(NamedTuple):
    """An event at the source's time `at`, with the states around it."""

    at: datetime
    event: Event
    before: State[ObservedGame]
    after: State[ObservedGame]


def iter_transitions(segment: Segment) -> Iterator[Transition]:
    """Yield a transition for each event of `segment`, and for the start and end of its fight.

    Each segment begins with a new state, since hit points often change between fights without a
    message.
    """
    fight = segment.fight
    segment = Segment(reconcile_events(segment.events), fight)
    observations = [event for _, event in segment.events if isinstance(event, Observation)]
    combatants = _list_combatants(fight, observations) if fight else []
    lineup = Lineup(
        [*combatants, *_list_participants(observations)], find_replaced_tokens(observations)
    )
    events = _link_events(segment, lineup)
    game = _build_initial_game(lineup, events)
    game = replace(game, is_end_stated=bool(fight and fight.is_end_stated))

    def advance(at: datetime, event: Event) -> Transition:
        nonlocal game
        before = _correct_hit_points(game, event)
        game = _apply_event(before, event)
        return Transition(
            at,
            _convert_story_event(event),
            State(event.n, _EMPTY_RECORD, before),
            State(event.n, _EMPTY_RECORD, game),
        )

    if fight:
        members = dict.fromkeys(map(lineup.get_member, combatants))
        sides = tuple(
            tuple(member.character_id for member in side) for side in group_by_side(members)
        )
        cause = fight.start_event.cause
        yield advance(
            fight.start, FightStarted(fight.number, fight.title, sides, n=fight.first, cause=cause)
        )
    for positioned, event in zip(segment.events, events, strict=True):
        yield advance(positioned.at, event)
    if fight:
        standing = list_standing_sides(SYSTEM, game)
        has_winner = len(standing) == 1 < len(sides)
        ended = FightEnded(fight.number, standing if has_winner else (), n=fight.last, cause=cause)
        yield advance(fight.end, ended)


def _list_participants(observations: Sequence[Observation]) -> list[Participant]:
    """Return every appearance of a participant, with the public ones first."""
    public_first = sorted(observations, key=lambda observation: bool(observation.blind))
    return [participant for event in public_first for participant in event.participants]


def _list_combatants(
    fight: ImportedFight, observations: Sequence[Observation]
) -> list[Participant]:
    combat = [event for event in observations if isinstance(event, observed.COMBAT_TYPES)]
    return [*fight.start_event.targets, *_list_participants(combat)]


def _link_events(segment: Segment, lineup: Lineup) -> list[Rolled | Observation]:
    """Return the events of `segment` with their causes.

    A roll goes between the observation that it decided and that observation's cause.
    """
    linker = Linker()
    events: list[Rolled | Observation] = []
    unclaimed_indexes: dict[str, int] = {}
    roll_numbers: dict[str, int] = {}
    for _, event in segment.events:
        if isinstance(event, Rolled):
            if event.origin:
                unclaimed_indexes[event.origin.key] = len(events)
                roll_numbers[event.origin.key] = event.n
            events.append(event)
            continue
        linked = linker.link_observation(event.map_participants(lineup.get_member))
        cause = None if linked.cause == event.cause else linked.cause
        for key in linked.roll_keys:
            if (index := unclaimed_indexes.pop(key, None)) is not None:
                roll = events[index]
                assert isinstance(roll, Rolled)
                events[index] = _attribute_roll(roll, linked.actor, cause)
        deciding_numbers = (roll_numbers[key] for key in linked.roll_keys if key in roll_numbers)
        events.append(replace(linked, cause=next(deciding_numbers, linked.cause)))
    return events


def _attribute_roll(roll: Rolled, roller: Participant | None, cause: int | None) -> Rolled:
    if roller:
        roll = replace(roll, roller_name=roller.name, character=roller.character_id)
    return replace(roll, cause=cause or roll.cause)


def _build_initial_game(lineup: Lineup, events: Sequence[Rolled | Observation]) -> ObservedGame:
    """Return the game with a sheet for each character, at their first observed hit points.

    A character who is first seen on 0 hit points fell at some earlier time.
    """
    sheets = {
        roll.character: ObservedCharacter(id=roll.character, name=roll.roller_name)
        for roll in events
        if isinstance(roll, Rolled) and roll.character and roll.roller_name
    }
    for character_id, member in lineup.members.items():
        sheets[character_id] = ObservedCharacter(
            id=character_id, name=member.name, role=member.role, npc=member.role in ("foe", "ally")
        )
    readings = [event for event in events if isinstance(event, HitPointObservation)]
    for reading in reversed(readings):
        sheet = sheets[reading.target.character_id]
        is_change = isinstance(reading, observed.HitPointChange)
        hit_points = reading.before if is_change else reading.after
        sheets[sheet.id] = replace(
            sheet,
            hit_points=hit_points if hit_points and hit_points > 0 else None,
            status="down" if hit_points == 0 and not is_change else "up",
            maximum=reading.maximum or sheet.maximum,
            highest_hit_points=max(
                sheet.highest_hit_points,
                *(value or 0 for value in (reading.before, reading.after, reading.maximum)),
            ),
        )
    return ObservedGame(characters=sheets, has_hit_points=bool(readings))


def _correct_hit_points(game: ObservedGame, event: Event) -> ObservedGame:
    """Return `game` with the changes that `event` shows to have happened without a message.

    The removal of a status shows that a character is up, but not when or why they got up. In the
    same way, a reading of 0 hit points between fights does not date a fall.
    """
    if isinstance(event, HitPointObservation) and event.before is not None:
        sheet = game.characters[event.target.character_id]
        if sheet.hit_points != event.before:
            return game.with_sheet(sheet.with_hit_points(event.before))
    if isinstance(event, observed.HealthObserved) and event.after == 0 and game.fight is None:
        return game.with_sheet(game.characters[event.target.character_id].with_hit_points(0))
    subject = None
    if isinstance(event, observed.AttackObserved | observed.SpellObserved):
        subject = event.actor
    elif isinstance(event, observed.HealthObserved) and event.status == "up" and event.inferred:
        subject = event.target
    if subject and (sheet := game.characters[subject.character_id]).is_down:
        return game.with_sheet(replace(sheet, hit_points=None).with_status("up"))
    return game


def _apply_event(game: ObservedGame, event: Event) -> ObservedGame:
    actor = event.actor if isinstance(event, Observation) else None
    sheet = game.characters[actor.character_id] if actor else None
    match event:
        case FightStarted() | FightEnded():
            changed_game: ObservedGame = event.apply(game)  # type: ignore[assignment]
            return changed_game
        case observed.RoundObserved():
            return replace(game, round=event.number)
        case HitPointObservation():
            target = game.characters[event.target.character_id]
            return game.with_sheet(target.apply_observation(event))
        case observed.TurnObserved() if sheet:
            return replace(game, turn_id=sheet.id)
        case observed.InitiativeObserved() if sheet:
            return game.amend_sheet(sheet.id, initiative=event.total)
        case observed.DamageRollObserved(is_healing=False) if sheet:
            return game.amend_sheet(sheet.id, damage_rolled=sheet.damage_rolled + event.amount)
        case observed.CheckObserved(kind="death-save") if sheet and not sheet.is_down:
            # A critical success revives, and a log may give its healing before the save.
            if event.outcome != "critical-success":
                return game.with_sheet(sheet.with_hit_points(0))
    return game


def _convert_story_event(event: Event) -> Event:
    """Return a post or a scene as the event that play would have recorded."""
    if isinstance(event, observed.PostObserved):
        character_id = event.actor.character_id if event.actor else None
        posted = Posted(event.text, event.by, character_id)
        return replace(posted, n=event.n, cause=event.cause, blind=event.blind)
    if isinstance(event, observed.SceneObserved):
        return SceneStarted(event.title, n=event.n, cause=event.cause, blind=event.blind)
    return event
