"""What the site's other pages need from one evening: a session or an imported sitting.

The digest is published, so it must hold only what those pages display.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from fractions import Fraction
from typing import NamedTuple, Self

from msgspec import Struct

from rollbook.projections.recap.analysis.participants import Totals
from rollbook.projections.recap.document import Item, Page, Text, UserText
from rollbook.projections.recap.phrases import (
    build_sentence,
    format_damage_amounts,
    format_repetitions,
)
from rollbook.projections.site.stored_text import StoredItem, StoredText

_FAIR_D20_AVERAGE = 10.5
_MIN_D20_COUNT = 20


class Measures(Struct, frozen=True, omit_defaults=True):
    """A character's figures. Damage and healing map a unit to an amount.

    `felled` has the id of the target each time that the character downed one. Only imported
    d20s are counted.
    """

    dealt: dict[str, int] = {}
    taken: dict[str, int] = {}
    healing_given: dict[str, int] = {}
    healing_received: dict[str, int] = {}
    fall_count: int = 0
    felled: tuple[int, ...] = ()
    attempt_count: int = 0
    success_count: int = 0
    expected_successes: float = 0.0
    d20_count: int = 0
    d20_total: int = 0

    @classmethod
    def combine(cls, parts: Sequence[Self]) -> Self:
        return cls(
            _sum_amounts([part.dealt for part in parts]),
            _sum_amounts([part.taken for part in parts]),
            _sum_amounts([part.healing_given for part in parts]),
            _sum_amounts([part.healing_received for part in parts]),
            sum(part.fall_count for part in parts),
            tuple(target_id for part in parts for target_id in part.felled),
            sum(part.attempt_count for part in parts),
            sum(part.success_count for part in parts),
            sum(part.expected_successes for part in parts),
            sum(part.d20_count for part in parts),
            sum(part.d20_total for part in parts),
        )

    @property
    def luck(self) -> float:
        return self.success_count - self.expected_successes

    @property
    def d20_luck(self) -> float:
        """How far the average d20 is above a fair die's, or 0 if too few were rolled to say."""
        if self.d20_count < _MIN_D20_COUNT:
            return 0.0
        return self.d20_total / self.d20_count - _FAIR_D20_AVERAGE

    def iter_items(self, felled_text: Text, *, is_imported: bool) -> Iterator[Item]:
        """Yield an item for each figure. A log may miss damage, so `is_imported` omits zeros."""
        totals = Totals(
            Counter(self.dealt),
            Counter(self.taken),
            self.fall_count,
            self.attempt_count,
            self.success_count,
            Fraction(self.expected_successes),
        )
        damage = [
            f"{verb} {format_damage_amounts(amounts)}"
            for verb, amounts in (("dealt", self.dealt), ("took", self.taken))
            if amounts
        ]
        if self.fall_count:
            damage.append(f"seen to fall {format_repetitions(self.fall_count)}")
        if damage:
            description = "; ".join(damage) if is_imported else totals.describe_damage()
            yield Item(("Damage",), build_sentence((description,)))
        for label, healing in (("given", self.healing_given), ("received", self.healing_received)):
            if healing:
                yield Item((f"Healing {label}",), (f"{format_damage_amounts(healing)}.",))
        if felled_text:
            yield Item(("Felled",), build_sentence(felled_text))
        if self.attempt_count:
            yield Item(("Luck",), build_sentence((totals.describe_luck(),)))
        if self.d20_count:
            average = f"{self.d20_total / self.d20_count:.1f}"
            yield Item(("Average d20",), (f"{average}, of {self.d20_count:,} rolled.",))


class CharacterDigest(Struct, frozen=True, omit_defaults=True):
    """One character's part in an evening. `lines` are the items of their history."""

    measures: Measures
    lines: tuple[StoredItem, ...] = ()
    best_moment: tuple[float, StoredText] | None = None
    """A sentence, after the score that ranks it among the character's other moments."""


class Utterance(NamedTuple):
    """A post or a note. `speaker` is its label, and `speaker_id` is 0 unless a character speaks."""

    text: str
    speaker: str = ""
    speaker_id: int = 0


class RecordCandidate(NamedTuple):
    """The evening's best entry for the party's record `item.label`. The highest `rank` holds it."""

    rank: tuple[float, ...]
    item: StoredItem


class EveningDigest(Struct, frozen=True):
    """The digest of one evening.

    Attributes:
        line: Its item on the contents page.
        fights: The numbers of the fights that took place at least partly in it.
        entries: The part of each character who has a page, by id.
        milestones: Its items in the timeline, each with the number of its event.
        paragraphs: The prose of its recap and the sentences left out of it, for the search.
    """

    page: Page
    title: str
    start: datetime
    line: StoredItem
    fights: tuple[int, ...]
    entries: dict[int, CharacterDigest]
    utterances: tuple[Utterance, ...]
    milestones: tuple[tuple[int, StoredItem], ...]
    records: tuple[RecordCandidate, ...]
    paragraphs: tuple[str, ...]

    @property
    def is_imported(self) -> bool:
        return self.page.kind == "sitting"

    @property
    def link(self) -> UserText:
        return UserText(self.title, self.page)

    @property
    def short_link(self) -> UserText:
        return UserText(f"{self.page.kind.capitalize()} {self.page.number}", self.page)


def _sum_amounts(parts: Sequence[dict[str, int]]) -> dict[str, int]:
    totals: dict[str, int] = {}
    for part in parts:
        for unit, amount in part.items():
            totals[unit] = totals.get(unit, 0) + amount
    return totals
