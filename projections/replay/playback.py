"""The data embedded in a replay page. All states are precomputed, so the page needs no game rules.

Two techniques keep it small. A frame holds only its differences from the previous frame, and each
recurring value (a card, a meter, an audit line) is stored once in a list and referenced by index.

`script/playback.js` unpacks the data, so the encoded field names must match that script.
"""

from collections.abc import Hashable, Iterator, Sequence
from itertools import groupby

from msgspec import Struct, field
from msgspec.structs import replace

from rollbook.domain.core.names import format_list
from rollbook.domain.core.roll import Rolled
from rollbook.domain.step import Proof, Step
from rollbook.projections.actions.grouping import group_actions
from rollbook.projections.actions.impacts import iter_impacts
from rollbook.projections.audit.render import OutlineLine, build_collapsible_outline
from rollbook.projections.audit.report import Auditor
from rollbook.projections.feed.dice_groups import DiceGroup, build_dice_groups, insert_free_die
from rollbook.projections.pages import SIDE_COLOUR_COUNT
from rollbook.projections.replay.analysis.causality import compute_roll_causalities
from rollbook.projections.replay.analysis.frames import Frame
from rollbook.projections.replay.analysis.parties import find_parties
from rollbook.projections.replay.analysis.timeline import Timeline
from rollbook.projections.replay.summary import DEPARTURE_LABELS
from rollbook.projections.text.english import sanitize_text
from rollbook.projections.view import AnyView, InitiativeSlot, Meter, format_damage

_NO_CARD = -1
_NON_COMBATANT_COLOUR = SIDE_COLOUR_COUNT
"""The dice of a character who is not in the fight use the last side colour, which is grey."""


class PackedCard(Struct, frozen=True, omit_defaults=True):
    """A character's card. `meters` are indexes into `Playback.meters`.

    `gone` says how the character left the fight. Throughout the playback data, a side is identified
    by its colour number.
    """

    id: int
    name: str
    status: str
    meters: tuple[int, ...]
    tags: tuple[str, ...]
    side: int
    vigour: float
    down: bool = False
    gone: str = ""


class PackedRoll(Struct, frozen=True, omit_defaults=True):
    """A roll.

    `audit`, and the `evidence` collapsed below it, are indexes into `Playback.audit_lines`.

    `turns` has each event that set the roll's free die, with the resulting dice. `fate` is
    "overturned", "corrected" or "". `plus` is the modifier, if the total is a plain sum of dice and
    modifiers.
    """

    character_id: int | None = field(name="who")
    side: int
    groups: list[DiceGroup]
    proof: Proof | None
    audit: list[int]
    evidence: list[int]
    total: int | None = None
    plus: int = 0
    turns: list[tuple[int, list[DiceGroup]]] = []
    fate: str = ""


class PackedPart(Struct, frozen=True):
    """A round or an exchange. `name` is like `Round 2`, and `short` is like `2`."""

    name: str
    short: str


class PackedHit(Struct, frozen=True, array_like=True):
    """The total damage of one impact, like `2 wounds`, and the frames that show it."""

    target_id: int
    damage_text: str
    events: list[int]


class Splice(Struct, frozen=True, array_like=True):
    """A list edit: at index `start`, delete `removed` items and insert the `added` items."""

    start: int
    removed: int
    added: list[int]


class PackedFrame(Struct, frozen=True, omit_defaults=True):
    """A frame.

    `by` is the actor's id, `to` has the targets' ids, and `harm` is `(target id, text)`.

    `roll` is the number of the roll that this event is, or results from.

    The last four fields are omitted if unchanged. `cards` maps the id of each character whose card
    changed to an index into `Playback.cards`. `order` is the change to the initiative order, which
    is a list of indexes into `Playback.slots`.
    """

    n: int
    by: int | None = None
    to: tuple[int, ...] = ()
    roll: int | None = None
    harm: tuple[int, str] | None = None
    part: PackedPart | None = None
    cards: dict[int, int] | None = None
    vigour: dict[int, float] | None = None
    order: Splice | None = None


class Playback(Struct, frozen=True, rename="camel"):
    """All the data of one replay. A link to any event from `first` to `last` opens this replay.

    An imported fight's events are scattered, so its `last` equals `first`, and a link to any of
    its `frames` opens the replay too. `max_damage` is as in `ChartSeries`.

    `onlookers` maps ids to names for the actors and targets who have no card at that step.
    """

    first: int
    last: int
    turning_point: int | None
    max_damage: int | None
    is_imported: bool
    frames: list[PackedFrame]
    rolls: dict[int, PackedRoll]
    cards: list[PackedCard]
    meters: list[Meter]
    hits: list[PackedHit]
    onlookers: dict[int, str]
    slots: list[InitiativeSlot]
    audit_lines: list[OutlineLine]


def build_playback(view: AnyView, fight: Timeline) -> Playback:
    packer = _Packer(view, fight)
    initiative_orders = view.iter_initiative_orders(frame.step.after.game for frame in fight.frames)
    frames = list(
        map(packer.pack_frame, (None, *fight.frames), fight.frames, initiative_orders, strict=False)
    )
    rolls = {
        frame.n: packer.pack_roll(frame, frame.step.event)
        for frame in fight.frames
        if isinstance(frame.step.event, Rolled)
    }
    numbers = list(fight.steps)
    return Playback(
        first=numbers[0],
        last=numbers[0] if view.is_imported else numbers[-1],
        is_imported=view.is_imported,
        max_damage=fight.chart.max_damage,
        turning_point=fight.turning_point.frame.n if fight.turning_point else None,
        frames=frames,
        rolls=rolls,
        cards=packer.cards.to_list(),
        meters=packer.meters.to_list(),
        hits=list(_iter_hits(view, fight)),
        onlookers=packer.onlookers,
        slots=packer.slots.to_list(),
        audit_lines=[
            replace(line, pieces=tuple(map(sanitize_text, line.pieces)))
            for line in packer.audit_lines.to_list()
        ],
    )


class _UniqueList[T: Hashable]:
    """A list without duplicates, in insertion order."""

    def __init__(self) -> None:
        self._indexes: dict[T, int] = {}

    def add(self, value: T) -> int:
        """Add `value` if it is new, and return its index."""
        return self._indexes.setdefault(value, len(self._indexes))

    def to_list(self) -> list[T]:
        return list(self._indexes)


class _Packer:
    """Packs a fight's frames, and builds the lists that the packed frames index.

    The frames must be passed in order.
    """

    def __init__(self, view: AnyView, fight: Timeline) -> None:
        self.view, self.auditor, self.fight = view, Auditor(view, view.odds), fight
        self.causalities = compute_roll_causalities(fight.steps)
        self.cards = _UniqueList[PackedCard]()
        self.meters = _UniqueList[Meter]()
        self.slots = _UniqueList[InitiativeSlot]()
        self.audit_lines = _UniqueList[OutlineLine]()
        self.onlookers: dict[int, str] = {}
        self.initiative_order: tuple[InitiativeSlot, ...] = ()
        self.parties = find_parties(view, fight.steps)
        self.colours = {side.number: side.colour for side in fight.sides}
        self.source_rolls = _map_source_rolls(view, fight)
        self.free_die_changes: dict[int, list[tuple[int, int]]] = {}
        for frame in fight.frames:
            if (die_change := view.find_free_die_choice(frame.step)) and _should_show_die_change(
                fight, frame, die_change.roll_n
            ):
                self.free_die_changes.setdefault(die_change.roll_n, []).append(
                    (frame.n, die_change.face)
                )

    def get_colour(self, side: int) -> int:
        """Return the colour of `side`.

        A side that only an undone event added gets the next unused colour.
        """
        return self.colours.setdefault(side, len(self.colours) + 1)

    def pack_frame(
        self,
        previous_frame: Frame | None,
        frame: Frame,
        initiative_order: tuple[InitiativeSlot, ...],
    ) -> PackedFrame:
        actor_id, target_ids = self.parties[frame.n]
        for character_id in (actor_id, *target_ids):
            if character_id is not None and character_id not in frame.cards:
                self.onlookers[character_id] = frame.step.get_character_name(character_id)
        part = PackedPart(
            frame.part_name, str(frame.part.number) if frame.part else frame.part_name
        )
        values_by_event = self.fight.chart.values_by_event
        values = values_by_event[frame.n]
        precision = 3 if self.fight.chart.max_damage is None else 5
        vigour = {self.get_colour(side): round(value, precision) for side, value in values.items()}
        return PackedFrame(
            frame.n,
            by=actor_id,
            to=target_ids,
            roll=self.source_rolls.get(frame.n),
            harm=_pack_damage(self.view, frame.step),
            part=None if previous_frame and previous_frame.part == frame.part else part,
            cards={
                character_id: self.pack_card(frame, character_id)
                for character_id in frame.changed_ids
            }
            or None,
            vigour=None
            if previous_frame and values_by_event[previous_frame.n] == values
            else vigour,
            order=self.pack_order_change(initiative_order),
        )

    def pack_order_change(self, order: tuple[InitiativeSlot, ...]) -> Splice | None:
        previous_order, self.initiative_order = self.initiative_order, order
        if order is previous_order or order == previous_order:
            return None
        prefix_length = _count_common_prefix(previous_order, order)
        suffix_length = _count_common_prefix(
            previous_order[prefix_length:][::-1], order[prefix_length:][::-1]
        )
        added = [self.slots.add(slot) for slot in order[prefix_length : len(order) - suffix_length]]
        return Splice(prefix_length, len(previous_order) - prefix_length - suffix_length, added)

    def pack_card(self, frame: Frame, character_id: int) -> int:
        if (card := frame.cards.get(character_id)) is None:
            return _NO_CARD
        meters = tuple(map(self.meters.add, card.meters))
        side = self.get_colour(frame.side_by_character[character_id])
        vigour = round(min(1, max(0, card.vigour)), 2)
        departure_text = (
            DEPARTURE_LABELS[frame.departures[character_id]]
            if character_id in frame.departures
            else ""
        )
        return self.cards.add(
            PackedCard(
                character_id,
                card.name,
                card.status,
                meters,
                card.tags,
                side,
                vigour,
                card.down,
                departure_text,
            )
        )

    def pack_roll(self, frame: Frame, roll: Rolled) -> PackedRoll:
        audit = build_collapsible_outline(self.auditor.build_audit(self.causalities[frame.n]))
        side = frame.side_by_character.get(roll.character or 0)
        groups = build_dice_groups(self.view, roll)
        return PackedRoll(
            character_id=roll.character,
            side=_NON_COMBATANT_COLOUR if side is None else self.get_colour(side),
            groups=insert_free_die(groups, None) if self.view.has_free_die(roll) else groups,
            proof=frame.step.proof,
            audit=[self.audit_lines.add(line) for line in audit.explanation],
            evidence=[self.audit_lines.add(line) for line in audit.evidence],
            total=roll.total,
            plus=_compute_modifier(roll),
            fate=_get_correction_status(self.fight, frame.step),
            turns=[
                (n, insert_free_die(groups, face))
                for n, face in self.free_die_changes.get(roll.n, ())
            ],
        )


def _compute_modifier(roll: Rolled) -> int:
    modifier = sum(part.value for part in roll.parts)
    is_plain_sum = not roll.derived and roll.total == modifier + sum(
        dice.value for dice in roll.dice
    )
    return modifier if is_plain_sum else 0


def _should_show_die_change(fight: Timeline, change_frame: Frame, roll_event: int) -> bool:
    """Return whether to show a change to a free die.

    A struck change is shown only on a struck roll.
    """
    return roll_event in fight.steps and (
        not change_frame.step.struck or bool(fight.steps[roll_event].struck)
    )


def _get_correction_status(fight: Timeline, roll: Step) -> str:
    if roll.event.n in fight.overturned.rulings:
        return "overturned"
    return "corrected" if roll.corrected else ""


def _count_common_prefix(first: Sequence[InitiativeSlot], second: Sequence[InitiativeSlot]) -> int:
    """Return the number of leading slots that are equal in `first` and `second`."""
    for index, (first_slot, second_slot) in enumerate(zip(first, second, strict=False)):
        if first_slot is not second_slot and first_slot != second_slot:
            return index
    return min(len(first), len(second))


def _map_source_rolls(view: AnyView, fight: Timeline) -> dict[int, int]:
    """Map each event that is a visible roll, or results from one, to the nearest such roll."""
    visible_rolls = {frame.n for frame in fight.frames if isinstance(frame.step.event, Rolled)}
    source_rolls: dict[int, int] = {}
    for n, step in fight.steps.items():
        if n in visible_rolls:
            source_rolls[n] = n
        elif (die_change := view.find_free_die_choice(step)) and die_change.roll_n in visible_rolls:
            source_rolls[n] = die_change.roll_n
        elif step.event.cause in source_rolls:
            source_rolls[n] = source_rolls[step.event.cause]
    return source_rolls


def _iter_hits(view: AnyView, fight: Timeline) -> Iterator[PackedHit]:
    """Yield a hit for each impact with damage, with the frames that involve its target.

    If nobody else takes damage, the frames that lead up to those are included, such as a roll.
    """
    frame_numbers = {frame.n for frame in fight.frames}
    actions = group_actions(view, fight.steps.values())
    impacts = (
        impact for action in actions for impact in iter_impacts(view, action) if impact.damage
    )
    for source_steps, run in groupby(impacts, lambda impact: impact.source_steps):
        events = [step.event for step in source_steps if step.event.n in frame_numbers]
        for impact in (group := list(run)):
            numbers = [
                event.n for event in events if impact.target_id in event.character_ids_involved
            ]
            if numbers and len(group) == 1:
                all_numbers = [event.n for event in events]
                numbers = all_numbers[: all_numbers.index(numbers[-1]) + 1]
            amounts = [format_damage(amount, unit) for unit, amount in impact.damage.items()]
            if numbers:
                yield PackedHit(impact.target_id, format_list(amounts), numbers)


def _pack_damage(view: AnyView, step: Step) -> tuple[int, str] | None:
    if (damage := view.find_damage(step)) is None:
        return None
    return damage.target_id, format_damage(damage.amount, damage.unit)
