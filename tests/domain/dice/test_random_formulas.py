"""Seeded random formulas, against an evaluator that shares no code with Rollbook."""

import math
import random
import re
from collections import deque
from fractions import Fraction

import pytest

from rollbook.domain.core.errors import Refused
from rollbook.domain.dice import parse_formula
from rollbook.domain.dice.derivation import compute_commitment, derive_faces
from rollbook.domain.dice.storage import evaluate_stored_roll
from rollbook.domain.rules.rolls import Roll
from rollbook.projections.text.formula import list_evaluation_details
from tests.support.dice_oracle import FormulaGenerator
from tests.support.game_table import SEED, GameTable


@pytest.fixture(scope="module")
def rolls():
    table, cases = GameTable("d100"), FormulaGenerator(1)
    generated_cases = (cases.build_formula(depth) for depth in (0, 0, 1, 2, 3) * 300)
    cases_with_dice = (case for case in generated_cases if parse_formula(case.text).has_dice)
    return [(case, table.execute_command(Roll(case.text))[0]) for case in cases_with_dice]


def test_the_total_is_the_evaluators_and_takes_every_recorded_face(rolls):
    assert len(rolls) > 1000
    for case, roll in rolls:
        remaining_faces = deque(zip(roll.sides, roll.faces, strict=True))

        def take_recorded_face(faces, remaining_faces=remaining_faces):
            sides, face = remaining_faces.popleft()
            assert sides == len(faces)
            return faces[face - 1]

        assert (case.compute_total(take_recorded_face), list(remaining_faces)) == (
            roll.total,
            [],
        ), case.text


def test_every_face_follows_from_the_seed(rolls):
    for case, roll in rolls:
        assert derive_faces(SEED, compute_commitment(SEED), roll.index, roll.sides) == roll.faces, (
            case.text
        )


def test_a_total_that_is_not_derived_is_the_sum_of_what_is_recorded(rolls):
    sums = [roll for _, roll in rolls if not roll.derived]
    assert len(sums) > 100
    for roll in sums:
        total = sum(part.value for part in roll.parts)
        for dice in roll.dice:
            kept = sum(face for index, face in enumerate(dice.faces) if index not in dice.dropped)
            total += -kept if dice.minus else kept
        assert total == roll.total, roll.formula


def test_the_normalised_text_parses_to_the_same_formula(rolls):
    for case, _ in rolls:
        formula = parse_formula(case.text)
        assert parse_formula(formula.text) == formula, case.text


def sum_displayed_dice(match):
    dice = [die for die in match[2].split() if not die.startswith("(")]
    if match[1]:
        return str(sum(die.endswith("*") - die.endswith("f") for die in dice))
    total = 0
    for die in dice:
        if die in ("+", "-"):
            total += int(f"{die}1")
        elif "->" in die:
            total += int(die.split("->")[1])
        else:
            total += sum(map(int, re.findall(r"\d+", re.sub(r"\(.*?\)", "", die))))
    return f"({total})"


def zero_dropped_members(line):
    while (end := line.find(" dropped")) >= 0:
        start, depth = end, 0
        while depth or line[start - 1] not in "{,":
            start -= 1
            depth += (line[start] in ")}") - (line[start] in "({")
        line = f"{line[:start]}0{line[end:].removeprefix(' dropped')}"
    return line


def evaluate_breakdown(line):
    """Return the total of the displayed breakdown `line`, computed from its text alone."""
    line = line.split("   ")[0].split(" = ")[0]
    line = re.sub(r'"[^"]*" |(?:fire|cold iron)(?:, (?:fire|cold iron))* ', "", line)
    line = re.sub(r"(count)?\[(.*?)\]", sum_displayed_dice, zero_dropped_members(line))
    line = re.sub(r"[0-9.]+", r"Fraction('\g<0>')", line)
    line = line.replace("{", "sum([").replace("}", "])")
    line = line.replace("floor(", "whole(math.floor, ").replace("ceil(", "whole(math.ceil, ")
    names = {"Fraction": Fraction, "math": math, "whole": lambda by, value: Fraction(by(value))}
    return math.floor(eval(line, names))


def test_the_displayed_breakdown_adds_up_to_the_total(rolls):
    for _, roll in rolls:
        if roll.formula:
            line, *_ = list_evaluation_details(evaluate_stored_roll(roll))
            assert evaluate_breakdown(line) == roll.total, line


def test_a_formula_that_is_accepted_rolls_whatever_the_faces():
    """A refusal must never depend on the faces,
    because the dice of a refused roll are not recorded.
    """
    tokens = "1d2 2d4 1dF d6! 0 1 2 .5 + - * / / // % ( ) { } , kh1 dl1 r1 ro2 !p >2 f1 min0 k>1"
    tokens, generator, accepted_count = [*tokens.split(), "abs(", "floor("], random.Random(2), 0
    for _ in range(20_000):
        try:
            formula = parse_formula("".join(generator.choices(tokens, k=generator.randint(2, 7))))
        except Refused:
            continue
        accepted_count += 1
        for _ in range(8):
            result = formula.roll(
                lambda sides, extra: [generator.randint(1, abs(s)) for s in sides]
            )
            assert result.total <= result.value < result.total + 1
    assert accepted_count > 500
