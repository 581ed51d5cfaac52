"""Converts a fight to frames: each visible event, with every combatant's card just after it."""

from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from rollbook.domain.core.state import Fight
from rollbook.domain.rules.corrections import Undone
from rollbook.domain.rules.fights import EndFight, FightLeft
from rollbook.domain.step import Step
from rollbook.projections.log import has_description
from rollbook.projections.replay.analysis.combatants import CombatantTracker
from rollbook.projections.view import AnyView, Card, FightPart


class Frame(Struct, frozen=True):
    """One event, and the state of the fight just after it.

    Attributes:
        part: The numbered round or exchange, or None before the first.
        side_by_character: The side of every character who has been in the fight so far.
        departures: The manner of leaving, for each character who has left.
        mean_vigour: The mean vigour of each side. A character who has left counts as 0.
        total_vigour: The sum of each side's vigour.
        changed_ids: The characters whose card, side or presence changed since the last frame.
        is_undone: Whether the event is struck, is an undo, or lies between the two (as a dispute
            may). The cards then show a state that was later undone.
        name_without_part: The `part_name` if `part` is None.
    """

    step: Step
    part: FightPart | None
    cards: dict[int, Card]
    side_by_character: dict[int, int]
    departures: dict[int, str]
    mean_vigour: dict[int, float]
    total_vigour: dict[int, float]
    changed_ids: list[int]
    is_undone: bool = False
    name_without_part: str = "Opening"

    @property
    def n(self) -> int:
        return self.step.event.n

    @property
    def part_name(self) -> str:
        return self.part.heading if self.part else self.name_without_part


class _Progress(Struct, frozen=True):
    """The fight state that a replay needs and the game state does not store, as of event `n`."""

    n: int
    part: FightPart | None
    part_count: int
    side_by_character: dict[int, int]
    departures: dict[int, str]

    def apply_step(self, view: AnyView, fight: Fight, step: Step) -> _Progress:
        progress = replace(self, n=step.event.n)
        event = step.event
        current_fight = step.after.game.fight
        if current_fight is None or current_fight.n != fight.n:
            return progress
        if part := view.find_fight_part(step):
            part = replace(part, number=part.number or self.part_count + 1)
            progress = replace(progress, part=part, part_count=self.part_count + 1)
        if current_fight is step.before.game.fight:
            return progress
        side_by_character = self.side_by_character | current_fight.sides
        manners = dict(self.departures)
        if isinstance(event, FightLeft):
            manners[event.character_id] = event.manner
        departures = {
            character_id: manners.get(character_id, "leave")
            for character_id in side_by_character
            if character_id not in current_fight.sides
        }
        return replace(progress, side_by_character=side_by_character, departures=departures)


def iter_frames(view: AnyView, fight: Fight, steps: Sequence[Step]) -> Iterator[Frame]:
    history, undone_until = [_Progress(0, None, 0, fight.sides, {})], 0
    combatants = CombatantTracker(view)
    exchange_by_event: dict[int, FightPart | None] = {}
    mean_vigour: dict[int, float] = {}
    total_vigour: dict[int, float] = {}
    for step in steps:
        event, part = step.event, history[-1].part
        if isinstance(event, Undone):  # An undo is shown in the round that it strikes.
            while len(history) > 1 and history[-1].n >= event.first:
                history.pop()
        else:
            history.append(history[-1].apply_step(view, fight, step))
            part = _assign_part(view, step, history[-1].part, exchange_by_event)
        if step.struck or isinstance(event, Undone):
            undone_until = max(undone_until, (step.struck or event).n)
        if not has_description(view, step):
            continue
        side_by_character, departures = history[-1].side_by_character, history[-1].departures
        changed_ids = combatants.advance_to(step.after.game, side_by_character, departures)
        if not (step.command_event and isinstance(step.command_event.command, EndFight)):
            # Ending a fight wakes knocked-out characters, which must not count as a comeback.
            mean_vigour, total_vigour = combatants.mean_vigour, combatants.total_vigour
        is_undone = event.n <= undone_until
        yield Frame(
            step,
            part,
            combatants.cards,
            side_by_character,
            departures,
            mean_vigour,
            total_vigour,
            changed_ids,
            is_undone,
        )


def _assign_part(
    view: AnyView,
    step: Step,
    latest_part: FightPart | None,
    exchange_by_event: dict[int, FightPart | None],
) -> FightPart | None:
    """Return the part that `step` belongs to, and update `exchange_by_event`.

    An effect of an attack belongs to that attack's exchange, even if later exchanges have begun.
    `exchange_by_event` records the exchange of each attack and effect so far.
    """
    event, part = step.event, view.find_fight_part(step)
    if part and part.unit == "exchange":
        exchange_by_event[event.n] = latest_part
    elif event.cause in exchange_by_event:
        exchange_by_event[event.n] = exchange_by_event[event.cause]
    return exchange_by_event.get(event.n, latest_part)
