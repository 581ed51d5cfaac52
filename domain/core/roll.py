"""`Rolled`, the event that records dice in every game and from every source."""

from collections.abc import Sequence
from datetime import datetime
from typing import Self

from msgspec import field
from msgspec.structs import replace

from rollbook.domain.core.event import CitedRoll, DiceSource, Part, Privacy, RecordEvent, omit_none
from rollbook.domain.core.state import RecordState, Value

FREE_PURPOSE = "free"
"""The `purpose` of a roll that no rule reads. The roll's `label` describes it instead."""


class Dice(Value, frozen=True):
    """Dice of one kind, with their `faces` in the order drawn.

    `dropped` and `rerolled` are indexes into `faces`, and every rerolled die is also dropped. A
    `fate` die is a d3 whose value is its face minus 2. A `tens` die is an imported d10 whose value
    is ten times its face, with 10 read as 00.
    """

    sides: int
    faces: tuple[int, ...]
    dropped: tuple[int, ...] = ()
    minus: bool = False
    rerolled: tuple[int, ...] = ()
    fate: bool = False
    tens: bool = False

    @property
    def value(self) -> int:
        """The signed sum of the values of the dice that were not dropped."""
        values: Sequence[int] = self.faces
        if self.fate:
            values = [face - 2 for face in self.faces]
        elif self.tens:
            values = [face % 10 * 10 for face in self.faces]
        value = sum(values)
        for index in self.dropped:
            value -= values[index]
        return -value if self.minus else value


class Origin(Value, frozen=True):
    """The source of an imported roll. `key` identifies the roll among those of its `format`.

    `formula` is in the source's notation, which may differ from Rollbook's. `selected` means that
    the source may have rerolled until it got a usable result, and recorded only that one.
    """

    file: str
    format: str
    key: str
    at: datetime | None = None
    player: str = ""
    deleted: bool = False
    formula: str = ""
    selected: bool = False


class Rolled(RecordEvent, frozen=True, tag="rolled"):
    """A roll of dice. `roller_name` is the character's name at the time, and `character` is the id.

    `purpose` is a code such as `attack`, and `label` is the roller's own text. If the roll has a
    `total`, `parts` are the terms added to the faces; otherwise they add up to the size of the
    pool. `index` numbers the session's ledger rolls, and `count` numbers the rolls made with the
    same `words`. If `kept` is set, no die was rolled: the faces are those of that undone roll. A
    `hidden` roll has no `index`, because players never see it, and its `count` equals its `n`.

    A witnessed roll has a `call` instead of an `index`, and `draw` numbers its character's rolls
    within that command. `lapses` counts the calls that lapsed just before the roll.

    `formula` has the values of its stats substituted. If `derived` is true, the total is computed
    from the faces by that formula, and is not simply the sum of the faces and `parts`.
    """

    roller_name: str | None = field(name="who")
    purpose: str
    dice: tuple[Dice, ...]
    source: DiceSource
    character: int | None = None
    label: str = ""
    parts: tuple[Part, ...] = ()
    total: int | None = None
    index: int = 0
    words: str = ""
    count: int = 0
    kept: CitedRoll | None = None
    origin: Origin | None = None
    formula: str = ""
    derived: bool = False
    call: int = 0
    draw: int = 0
    lapses: int = 0

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        return omit_none(self.character)

    @property
    def faces(self) -> tuple[int, ...]:
        if len(self.dice) == 1:
            return self.dice[0].faces
        return tuple(face for dice in self.dice for face in dice.faces)

    @property
    def sides(self) -> tuple[int, ...]:
        """The number of sides of each die, in the same order as `faces`."""
        sides: tuple[int, ...] = ()
        for dice in self.dice:
            sides += (dice.sides,) * len(dice.faces)
        return sides

    @property
    def survives_undo(self) -> bool:
        return self.source == "imported"

    @property
    def privacy(self) -> Privacy:
        if not self.blind:
            return "P"
        return "G" if self.hidden or self.source == "imported" else "S"

    @property
    def is_deleted_at_source(self) -> bool:
        """Whether the roll was imported from a deleted message, which players' views omit.

        A record of format 1 or 2 stores such a roll as public, with no `blind`.
        """
        return self.origin is not None and self.origin.deleted

    @property
    def is_secret(self) -> bool:
        return bool(self.blind) or self.is_deleted_at_source

    @property
    def amendable_text(self) -> str:
        return self.label if self.purpose == FREE_PURPOSE else self.intent

    def with_amended_text(self, text: str) -> Self:
        return (
            replace(self, label=text)
            if self.purpose == FREE_PURPOSE
            else replace(self, intent=text)
        )

    @property
    def referenced_event(self) -> int | None:
        return self.kept.n if self.kept else None

    def build_citation(self) -> CitedRoll:
        """Return a copy for a later command to use. Kept dice cite their original draw."""
        original = self.kept or self
        draw_fields = original.index, original.words, original.count, original.call
        return CitedRoll(self.n, self.faces, self.source, self.total, *draw_fields)

    def apply(self, record: RecordState) -> RecordState:
        if self.lapses and not self.blind:
            record = replace(record, lapses=0)
        if record.session is None or not self.index:
            return record
        return replace(record, session=replace(record.session, rolls=self.index))
