"""A parsed and validated formula, and the functions that parse one."""

import math
from collections.abc import Mapping
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from rollbook.domain.core import limits
from rollbook.domain.core.errors import Refused
from rollbook.domain.dice.bounds import compute_bounds
from rollbook.domain.dice.comments import extract_advantage, iter_comment_splits, strip_chat_command
from rollbook.domain.dice.criticals import double_dice
from rollbook.domain.dice.dice_spec import DiceSpec, DiceSum
from rollbook.domain.dice.evaluator import TENS_DIE_FUNCTIONS, EvaluatedNode, evaluate_node
from rollbook.domain.dice.faces import FATE_SIDES
from rollbook.domain.dice.modifiers import CLAMP_KINDS, COMPARISONS, RANK_KINDS, has_kind
from rollbook.domain.dice.parser import NotationSyntaxError, Parser
from rollbook.domain.dice.revision import IS_LEGACY_NOTATION
from rollbook.domain.dice.roller import DrawFunction, can_roll_extra_dice, roll_terms
from rollbook.domain.dice.stats import resolve_stat_key
from rollbook.domain.dice.tree import (
    DiceTerm,
    FunctionCall,
    Node,
    Number,
    OperatorChain,
    list_addends,
    list_dice_terms,
    list_modifiers,
    strip_label,
)


class Formula(Struct, frozen=True):
    """A dice formula. `text` is its canonical notation.

    `stats` are the `@` names that are not yet substituted. A formula with no `stats` can always be
    rolled. `comment` is any text that was typed after the formula, and is not part of `text`.
    """

    root: Node
    text: str
    stats: tuple[str, ...] = ()
    comment: str = ""

    @property
    def has_dice(self) -> bool:
        return any(term.count for term in list_dice_terms(self.root))

    @property
    def sides(self) -> tuple[int, ...]:
        """The sides of each die, excluding rerolls and explosions. A Fate die has `FATE_SIDES`."""
        return tuple(term.sides for term in list_dice_terms(self.root) for _ in range(term.count))

    @property
    def can_roll_extra_dice(self) -> bool:
        """Whether a reroll or an explosion can add dice."""
        return any(map(can_roll_extra_dice, list_dice_terms(self.root)))

    @property
    def has_tens_dice(self) -> bool:
        """Whether the formula is a d100 with bonus or penalty dice.

        The total of such a formula counts as its natural face.
        """
        return isinstance(self.root, FunctionCall) and self.root.function in TENS_DIE_FUNCTIONS

    @property
    def is_success_count(self) -> bool:
        """Whether the total counts successes, or is the 1 or 0 of a comparison."""
        is_comparison = (
            isinstance(self.root, OperatorChain) and self.root.operators[0] in COMPARISONS
        )
        return is_comparison or has_kind(list_modifiers(self.root), "success")

    @property
    def keeps_by_rank(self) -> bool:
        """Whether the formula keeps or drops its highest or lowest dice."""
        return has_kind(list_modifiers(self.root), *RANK_KINDS)

    def substitute_stats(self, stats: Mapping[str, int], owner_name: str) -> Formula:
        """Return the formula with each stat replaced by its labelled value.

        For example, `1d20+@str` becomes `1d20+3[str]`.
        """
        if not self.stats:
            return self
        keys = (resolve_stat_key(name, stats, owner_name) for name in self.stats)
        values = tuple(
            (key, limits.parse_integer(stats[key], f"{owner_name}'s {key}")) for key in keys
        )
        return replace(_parse_with_stat_values(self.text, values), comment=self.comment)

    def with_dice_doubled(self) -> Formula:
        """Return the formula with its dice rolled twice.

        Raise `Refused` if that exceeds a limit.
        """
        return replace(parse_stored_formula(str(double_dice(self.root))), comment=self.comment)

    def compute_max_total(self) -> int:
        """Return the highest possible total, assuming that no die explodes."""
        return math.floor(compute_bounds(self.root, conservative=False).high)

    def evaluate_constant(self) -> int:
        """Return the total of a formula that has no dice."""
        if self.has_dice:
            raise ValueError(f"{self.text} has dice, so it is not a constant")
        return self.roll(lambda sides, extra: ()).total

    def roll(self, draw: DrawFunction) -> EvaluatedNode:
        return evaluate_node(self.root, iter(roll_terms(list_dice_terms(self.root), draw)))

    def find_constant_modifier(self) -> int | None:
        """Return the constant that is added to the kept faces.

        Return None if the total is not the sum of the kept faces and a constant.
        """
        modifier = 0
        for sign, node in list_addends(self.root):
            match strip_label(node):
                case Number(value=int(value)):
                    modifier += sign * value
                case DiceTerm(sides=sides, modifiers=modifiers) if sides != FATE_SIDES:
                    if has_kind(modifiers, *CLAMP_KINDS, "success", "penetrate"):
                        return None
                case _:
                    return None
        return modifier

    def to_dice_sum(self) -> DiceSum | None:
        """Return the formula as a `DiceSum`.

        Return None if the formula has anything other than dice, integers, `kh` and `kl`.
        """
        if self.stats or (modifier := self.find_constant_modifier()) is None:
            return None
        dice_specs = []
        for sign, node in list_addends(self.root):
            if isinstance(node, Number):
                continue
            if not isinstance(node, DiceTerm) or not node.count or len(node.modifiers) > 1:
                return None
            spec = DiceSpec(node.count, node.sides, minus=sign < 0)
            for keep in node.modifiers:
                if keep.kind not in ("keep-high", "keep-low"):
                    return None
                spec = replace(spec, keep=keep.amount, lowest=keep.kind == "keep-low")
            dice_specs.append(spec)
        return DiceSum(tuple(dice_specs), modifier) if dice_specs else None


def parse_formula(text: str) -> Formula:
    """Parse user input, which may have `/r` before the formula and a comment after it."""
    text = strip_chat_command(limits.validate_text(text, "Dice notation"))
    try:
        return _parse_user_notation(text)
    except NotationSyntaxError:
        if formula := _parse_with_comment(text):
            return formula
        raise


def _parse_with_comment(text: str) -> Formula | None:
    for notation, comment in iter_comment_splits(text):
        try:
            formula = _parse_user_notation(notation)
        except NotationSyntaxError:
            continue
        if formula.has_dice:
            root, comment = extract_advantage(formula.root, comment)
            return replace(parse_stored_formula(str(root)), comment=comment)
    return None


def parse_dice_sum(text: str) -> DiceSum:
    """Parse a plain sum of dice and integers, with no comment.

    Raise `Refused` for anything else.
    """
    if (
        dice_sum := parse_stored_formula(limits.validate_text(text, "Dice notation")).to_dice_sum()
    ) is None:
        raise Refused(
            f"{limits.quote_input(text)} is not a plain sum of dice, like 2d6+1d4-1 or 4d6kh3.",
            code="bad-value",
        )
    return dice_sum


def _parse_user_notation(text: str) -> Formula:
    return parse_stored_formula(text, allow_dialects=not IS_LEGACY_NOTATION.get())


@lru_cache(maxsize=256)
def parse_stored_formula(text: str, *, allow_dialects: bool = False) -> Formula:
    """Parse `text` with no length limit, since canonical notation can be longer than the input.

    Without `allow_dialects`, `text` must be canonical notation, such as the `formula` of a stored
    roll.
    """
    return _build_formula(Parser(text, allow_dialects=allow_dialects))


@lru_cache(maxsize=1024)
def _parse_with_stat_values(text: str, values: tuple[tuple[str, int], ...]) -> Formula:
    return _build_formula(Parser(text, dict(values)))


def _build_formula(parser: Parser) -> Formula:
    """Run `parser`, and refuse input whose canonical notation parses differently, as `1d6! !` does.

    Only the canonical notation is recorded, so it must have the same meaning.
    """
    root = parser.parse()
    text = str(root)
    if text != parser.source and not _is_notation_for(text, root):
        raise Refused(
            f"{limits.quote_input(parser.source)} can be read in two ways. "
            "Take out its spaces, or add brackets.",
            code="bad-value",
        )
    return Formula(root, text, tuple(dict.fromkeys(parser.unresolved_stats)))


def _is_notation_for(text: str, root: Node) -> bool:
    try:
        return Parser(text).parse() == root
    except Refused:
        return False
