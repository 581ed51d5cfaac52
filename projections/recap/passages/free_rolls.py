"""Statistics of free and imported rolls: averages compared with fair dice, and the rarest rolls."""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache

from msgspec import Struct
lazy from icepool import Die, d

from rollbook.domain.core.roll import Rolled
from rollbook.domain.dice.storage import has_variable_dice_count
from rollbook.projections.odds.game_odds import format_percent
from rollbook.projections.recap.document import Item, Row, Table, Text, UserText
from rollbook.projections.recap.passages.attempts import build_roll_clause, get_roller_span
from rollbook.projections.recap.phrases import build_sentence, fill_template, join_texts
from rollbook.projections.text.dice import format_faces
from rollbook.projections.text.english import format_count

_MAX_DICE, _MAX_TOTAL_SIDES = 20, 400
"""A roll that exceeds either limit is not ranked, because its exact probability is slow to compute.
"""

_RARITY_THRESHOLD = Fraction(1, 4)


class _FaceTotals(Struct):
    roller_name: UserText | None
    dice_count: int = 0
    total: int = 0
    top_face_count: int = 0
    one_count: int = 0


class FreeRollStatistics:
    """Accumulates statistics of rolls.

    Its text never calls a high roll good, because in some games a low roll is better.
    """

    def __init__(self) -> None:
        self._face_totals: dict[tuple[int, int | str], _FaceTotals] = {}
        self._rarest: dict[str, tuple[Fraction, Rolled]] = {}
        self._counts_by_chance: Counter[tuple[str, Fraction]] = Counter()

    def add_roll(self, roll: Rolled, *, can_be_rarest: bool = True) -> None:
        """Add every numbered die of `roll` to the averages.

        The roll is a candidate for the rarest only if `can_be_rarest` is true, its number of dice
        was fixed in advance, and its faces are summed.
        """
        for dice in roll.dice:
            if dice.fate:
                continue
            key = (dice.sides, roll.character or roll.roller_name or "")
            totals = self._face_totals.setdefault(key, _FaceTotals(None))
            totals.roller_name = get_roller_span(roll)
            totals.dice_count += len(dice.faces)
            totals.total += sum(dice.faces)
            totals.top_face_count += dice.faces.count(dice.sides)
            totals.one_count += dice.faces.count(1)
        if (
            not can_be_rarest
            or has_variable_dice_count(roll)
            or any(dice.tens for dice in roll.dice)
        ):
            return
        sides = tuple(sorted(roll.sides))
        if not 0 < len(sides) <= _MAX_DICE or (len(sides) > 1 and sum(sides) > _MAX_TOTAL_SIDES):
            return
        for tail, chance in zip(
            ("high", "low"), _compute_tail_probabilities(sides, sum(roll.faces)), strict=True
        ):
            self._counts_by_chance[tail, chance] += 1
            if chance < self._rarest.get(tail, (_RARITY_THRESHOLD,))[0]:
                self._rarest[tail] = chance, roll

    def iter_rarest_roll_items(self) -> Iterator[Item]:
        for tail, label in (("high", "Rarest high roll"), ("low", "Rarest low roll")):
            if tail in self._rarest:
                chance, roll = self._rarest[tail]
                subject = "Dice fall" if len(roll.faces) == 1 else "All those dice add up"
                odds_text = f"{subject} that {tail} with a chance of {format_percent(chance)}."
                if tie_count := self._counts_by_chance[tail, chance] - 1:
                    odds_text += f" It is the first of {tie_count + 1:,} rolls as rare."
                roll_sentence = build_sentence(
                    fill_template("{}{}", build_roll_clause(roll), _describe_faces(roll)), roll.n
                )
                yield Item((label,), join_texts([roll_sentence, (odds_text,)]))

    def build_table(self, min_dice: int = 1) -> Table:
        """Build the table of averages, with the most common die first.

        A row with fewer than `min_dice` dice is omitted.
        """
        dice_counts_by_sides: dict[int, int] = {}
        for (sides, _), totals in self._face_totals.items():
            dice_counts_by_sides[sides] = dice_counts_by_sides.get(sides, 0) + totals.dice_count
        sorted_keys = sorted(
            self._face_totals, key=lambda key: (-dice_counts_by_sides[key[0]], -key[0])
        )
        entries = ((key[0], self._face_totals[key]) for key in sorted_keys)
        rows = (
            _build_row(sides, totals)
            for sides, totals in entries
            if sides > 1 and totals.dice_count >= min_dice
        )
        return Table(("Dice", "Rolled", "Average", "Expected", "Top faces", "Ones"), tuple(rows))


def _describe_faces(roll: Rolled) -> Text:
    if roll.total is None or roll.faces == (roll.total,):
        return ()
    if len(roll.faces) == 1 and not roll.dice[0].fate:
        return (f", a natural {roll.faces[0]}",)
    face_texts = (format_faces(dice.faces, fate=dice.fate) for dice in roll.dice)
    return (f", showing {' '.join(face_texts)}",)


def _build_row(sides: int, totals: _FaceTotals) -> Row:
    mean, expected_mean = totals.total / totals.dice_count, (sides + 1) / 2
    label = fill_template("{}'s d{}", totals.roller_name or "The table", str(sides))
    cells = (
        f"{totals.dice_count:,}",
        f"{mean:,.1f}",
        f"{expected_mean:,.1f}",
        f"{totals.top_face_count:,}",
        f"{totals.one_count:,}",
    )
    description = (
        f"{format_count(totals.dice_count, 'die', 'dice')}, averaging {cells[1]} against "
        f"{cells[2]} expected"
    )
    return Row(label, cells, description, (mean - expected_mean) / (expected_mean - 1))


@lru_cache(maxsize=4096)
def _compute_tail_probabilities(sides: tuple[int, ...], total: int) -> tuple[Fraction, Fraction]:
    """Return `(P(sum >= total), P(sum <= total))` for dice with these `sides`."""
    if len(sides) == 1:
        return Fraction(sides[0] - total + 1, sides[0]), Fraction(total, sides[0])
    distribution = sum(map(d, sides), Die([0]))
    return Fraction(distribution.probability(">=", total)), Fraction(
        distribution.probability("<=", total)
    )
