"""A test oracle: random formulas with independent evaluators, written from docs/dice.md alone.

This module parses nothing and imports nothing from Rollbook. Each `FormulaCase` gets its text and
its evaluator together.
"""

import math
import operator
import random
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction


@dataclass
class FormulaCase:
    """A formula's `text`, and its evaluator `evaluate`.

    `evaluate` takes a function that returns one face from a die's list of faces.
    """

    text: str
    evaluate: Callable

    def compute_total(self, pick_face):
        return math.floor(self.evaluate(pick_face))


@dataclass
class DiceTerm:
    """A group of dice with its modifiers.

    `reroll_faces` and `explodes` list the faces that reroll and that explode. `kept` slices the
    sorted values, and `score_value` maps each kept value to its part of the total.
    """

    faces: list
    count: int
    reroll_faces: tuple = ()
    is_rerolled_once: bool = False
    explodes: tuple = ()
    explosion: str = ""
    minimum: float = -math.inf
    maximum: float = math.inf
    kept: slice = field(default_factory=lambda: slice(None))
    score_value: Callable = int

    def evaluate(self, pick_face):
        values = sorted(
            min(max(value, self.minimum), self.maximum) for value in self.roll_values(pick_face)
        )
        return sum(map(self.score_value, values[self.kept]))

    def roll_values(self, pick_face):
        """Return the dice's values after rerolls and explosions."""
        pending = deque(
            (pick_face(self.faces), die_index, False, False) for die_index in range(self.count)
        )
        results = []
        while pending:
            face, die_index, was_rerolled, is_extra = pending.popleft()
            if face in self.reroll_faces and not (self.is_rerolled_once and was_rerolled):
                pending.append((pick_face(self.faces), die_index, True, is_extra))
                continue
            results.append((die_index, face - 1 if is_extra and self.explosion == "!p" else face))
            if face in self.explodes and not (self.explosion == "xo" and is_extra):
                pending.append((pick_face(self.faces), die_index, False, True))
        if self.explosion == "!!":
            return [
                sum(value for origin_index, value in results if origin_index == index)
                for index in range(self.count)
            ]
        return [value for _, value in results]


class FormulaGenerator:
    """A seeded generator of `FormulaCase`s.

    With `small`, dice are few and never reroll or explode without limit, so that every outcome can
    be enumerated.
    """

    def __init__(self, seed, *, small=False):
        self.random, self.small = random.Random(seed), small

    def choose_one(self, *choices):
        return self.random.choice(choices)

    def build_formula(self, depth=3):
        if depth == 0:
            return self.choose_one(self.build_dice, self.build_dice, self.build_number)()
        build_case = self.choose_one(
            self.build_sum,
            self.build_sum,
            self.build_product,
            self.build_call,
            self.build_pool,
            self.build_labelled,
        )
        return build_case(depth - 1)

    def build_number(self):
        value = self.random.randint(0, 9)
        return FormulaCase(str(value), lambda pick_face: value)

    def build_dice(self):
        count = self.random.randint(1, 2 if self.small else 5)
        sides = self.choose_one(3, 4) if self.small else self.choose_one(4, 6, 8, 10, 20)
        if self.random.random() < 0.1:
            return FormulaCase(f"{count}dF", DiceTerm([-1, 0, 1], count).evaluate)
        term = DiceTerm(list(range(1, sides + 1)), count)
        text = f"{count}{self.choose_one('d', 'D')}{sides}"
        for add_modifier in (
            self.add_reroll,
            self.add_explosion,
            self.add_clamp,
            self.add_keep,
            self.add_successes,
        ):
            if self.random.random() < 0.3:
                text += add_modifier(term, sides)
        if text.endswith(">3"):  # Without parentheses, `>3` would compare an enclosing sum.
            text = f"({text})"
        return FormulaCase(text, term.evaluate)

    def add_reroll(self, term, sides):
        single_rerolls = [("ro1", (1,)), ("ro<2", (1, 2)), ("ro<=2", (1, 2))]
        unlimited_rerolls = [] if self.small else [("r1", (1,)), ("r<2", (1, 2)), ("rr<2", (1,))]
        text, term.reroll_faces = self.choose_one(*single_rerolls, *unlimited_rerolls)
        term.is_rerolled_once = text.startswith("ro")
        return text

    def add_explosion(self, term, sides):
        modifier = "xo" if self.small else self.choose_one("!", "!!", "!p", "x", "xo", "e")
        term.explosion, term.explodes = modifier, (sides,)
        return f"{modifier}={sides}"  # In `x6>3`, the 6 would be a cap.

    def add_clamp(self, term, sides):
        modifier = self.choose_one("min", "mi", "max", "ma")
        if modifier.startswith("mi"):
            term.minimum = 2
            return f"{modifier}2"
        term.maximum = sides - 1
        return f"{modifier}{sides - 1}"

    def add_keep(self, term, sides):
        text, term.kept = self.choose_selection(term.count)
        return text

    def choose_selection(self, count):
        """Return a keep or drop modifier for `count` sorted values, and the slice that it keeps."""
        selected_count = self.random.randint(1, count)
        return self.choose_one(
            (f"kh{selected_count}", slice(-selected_count, None)),
            (f"k{selected_count}", slice(-selected_count, None)),
            (f"kl{selected_count}", slice(selected_count)),
            (f"dl{selected_count}", slice(selected_count, None)),
            (f"pl{selected_count}", slice(selected_count, None)),
            (f"dh{selected_count}", slice(-selected_count)),
            (f"ph{selected_count}", slice(-selected_count)),
        )

    def add_successes(self, term, sides):
        text, term.score_value = self.choose_one(
            ("cs>=3", lambda value: int(value >= 3)),
            ("cs<=2", lambda value: int(value <= 2)),
            (">3", lambda value: int(value >= 3)),
            (">=3f1", lambda value: int(value >= 3) - int(value == 1)),
        )
        return text

    def build_sum(self, depth):
        """Return a sum whose right operand is an unparenthesised product, to test precedence."""
        left = self.build_formula(depth)
        right = self.build_formula(depth)
        multiplier = self.random.randint(1, 3)
        symbol, sign = self.choose_one(
            ("+", 1), (" + ", 1), ("-", -1), ("+-", -1), (" - -", 1), ("++", 1)
        )
        return FormulaCase(
            f"({left.text}{symbol}{right.text}*{multiplier})",
            lambda pick_face: (
                left.evaluate(pick_face) + sign * right.evaluate(pick_face) * multiplier
            ),
        )

    def build_product(self, depth):
        left, right = self.build_formula(depth), self.choose_one("2", "3", "1d2", "1.5")
        symbol, function = self.choose_one(
            ("*", operator.mul),
            ("/", operator.truediv),
            ("//", operator.floordiv),
            ("%", operator.mod),
        )

        def evaluate(pick_face):
            left_value = Fraction(left.evaluate(pick_face))
            return function(left_value, pick_face([1, 2]) if right == "1d2" else Fraction(right))

        return FormulaCase(f"({left.text}{symbol}{right})", evaluate)

    def build_call(self, depth):
        name, function = self.choose_one(
            ("floor", math.floor), ("ceil", math.ceil), ("abs", abs), ("min", min), ("max", max)
        )
        members = [self.build_formula(depth) for _ in range(2 if name in ("min", "max") else 1)]
        return FormulaCase(
            f"{name}({', '.join(member.text for member in members)})",
            lambda pick_face: function(*[member.evaluate(pick_face) for member in members]),
        )

    def build_pool(self, depth):
        members = [
            self.build_formula(depth) for _ in range(2 if self.small else self.choose_one(2, 3))
        ]
        text, kept = self.choose_selection(len(members))
        return FormulaCase(
            f"{{{','.join(member.text for member in members)}}}{text}",
            lambda pick_face: sum(sorted(member.evaluate(pick_face) for member in members)[kept]),
        )

    def build_labelled(self, depth):
        inner = self.build_formula(depth)
        return FormulaCase(
            f"{inner.text}[{self.choose_one('fire', 'cold iron', 'd6 + 1')}]", inner.evaluate
        )


class _FacesExhaustedError(Exception):
    pass


def enumerate_totals(evaluate, rarest=0):
    """Return the probability of each total, by calling `evaluate` with every sequence of faces.

    A sequence whose probability is below `rarest` is not extended, so its totals are omitted.
    """
    chances, pending = Counter(), [((), Fraction(1))]
    while pending:
        prefix, chance = pending.pop()
        remaining = deque(prefix)

        def pick_face(faces, remaining=remaining):
            if not remaining:
                raise _FacesExhaustedError(faces)
            return remaining.popleft()

        try:
            total = math.floor(evaluate(pick_face))
        except _FacesExhaustedError as error:
            (faces,) = error.args
            if chance >= rarest:
                pending += [((*prefix, face), chance / len(faces)) for face in faces]
        else:
            chances[total] += chance
    return dict(chances)
