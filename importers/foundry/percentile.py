"""Call of Cthulhu's percentile rolls, whose stored total is the plain sum of tens and units."""

from msgspec.structs import replace

from rollbook.domain.dice.faces import compute_percentile
from rollbook.importers.parsed_rolls import SourceRoll


def convert_to_percentile(roll: SourceRoll, displayed_total: int | None) -> SourceRoll:
    """Return `roll` with its percentile total, or unchanged if it has no tens die.

    Only `displayed_total` distinguishes a bonus die from a penalty die. If it is needed and
    missing, the result has no total.
    """
    tens = [face for term in roll.dice if term.tens for face in term.faces]
    units = [(term.sides, face) for term in roll.dice if not term.tens for face in term.faces]
    if not tens:
        return roll
    roll = replace(roll, total=None, modifier=0, notation="")
    if len(units) != 1 or units[0][0] != 10:
        return roll
    totals = [compute_percentile(10 * face, units[0][1]) for face in tens]
    total = totals[0] if len(set(totals)) == 1 else displayed_total
    if total is None or total not in totals:
        return roll
    kept_index = totals.index(total)
    dropped = tuple(index for index in range(len(tens)) if index != kept_index)
    tens_term = replace(
        next(term for term in roll.dice if term.tens), faces=tuple(tens), dropped=dropped
    )
    return replace(
        roll, dice=(tens_term, *(term for term in roll.dice if not term.tens)), total=total
    )
