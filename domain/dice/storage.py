"""Converting an evaluated formula to stored dice, and evaluating a stored roll again."""

from collections.abc import Sequence

from rollbook.domain.core.errors import Refused
from rollbook.domain.core.roll import Dice, Rolled
from rollbook.domain.dice.evaluator import EvaluatedNode
from rollbook.domain.dice.faces import FATE_SIDES, get_recorded_face, get_recorded_sides
from rollbook.domain.dice.formula import parse_stored_formula
from rollbook.domain.dice.tree import list_addends, strip_label


def build_stored_dice(result: EvaluatedNode) -> tuple[Dice, ...]:
    """Return one `Dice` for each term of `result` that has dice."""
    subtracted = {id(strip_label(node)) for sign, node in list_addends(result.node) if sign < 0}
    return tuple(
        Dice(
            get_recorded_sides(term.sides),
            tuple(get_recorded_face(int(die.raw_value), term.sides) for die in dice),
            tuple(
                index
                for index, die in enumerate(dice)
                if (die.compounds_into or die).dropped or die.dropped
            ),
            minus=id(term) in subtracted,
            rerolled=tuple(index for index, die in enumerate(dice) if die.rerolled),
            fate=term.sides == FATE_SIDES,
        )
        for term, dice in result.iter_terms()
        if dice
    )


def evaluate_with_faces(formula: str, faces: Sequence[int]) -> EvaluatedNode:
    """Evaluate the stored `formula` with the recorded `faces`. Surplus faces are ignored."""
    remaining = list(faces)

    def draw(sides: tuple[int, ...], *, extra: bool) -> Sequence[int]:
        if len(remaining) < len(sides):
            raise Refused(f"{formula} takes more faces than these.", code="wrong-dice")
        taken, remaining[:] = remaining[: len(sides)], remaining[len(sides) :]
        return taken

    return parse_stored_formula(formula).roll(draw)


def evaluate_stored_roll(roll: Rolled) -> EvaluatedNode | None:
    """Return the evaluated formula of `roll`, or None if it has no formula or is inconsistent."""
    if not roll.formula:
        return None
    try:
        result = evaluate_with_faces(roll.formula, roll.faces)
    except Refused, ArithmeticError, ValueError:
        return None
    return result if (build_stored_dice(result), result.total) == (roll.dice, roll.total) else None


def has_variable_dice_count(roll: Rolled) -> bool:
    """Return whether different faces could have changed the number of dice in `roll`."""
    return (
        evaluate_stored_roll(roll) is not None
        and parse_stored_formula(roll.formula).can_roll_extra_dice
    )


def is_all_fate(roll: Rolled) -> bool:
    return bool(roll.dice) and all(dice.fate for dice in roll.dice)


def count_faces_used(roll: Rolled, faces: Sequence[int]) -> int:
    """Return how many of the replacement `faces` the formula of `roll` would consume."""
    return len(evaluate_with_faces(roll.formula, faces).list_dice() if roll.formula else roll.faces)
