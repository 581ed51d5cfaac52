"""Parsing a roll for one character: dice notation, a named roll, or the test of a stat."""

import re
from typing import NamedTuple

from msgspec.structs import replace

from rollbook.domain.core import limits, names
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.message import CommandLine, Flag, Hint
from rollbook.domain.core.state import Value
from rollbook.domain.dice import Formula, parse_formula
from rollbook.domain.freeform.definition import Definition
from rollbook.domain.freeform.state import Sheet

INITIATIVE_KEYS = ("initiative", "init")
_STAT_PLACEHOLDER = re.compile(r"@stat\b")
_ADVANTAGE_SUFFIX = re.compile(
    r"\s+(?:(?P<count>[1-9])\s+)?(?P<word>adv|advantage|dis|disadvantage|bonus|penalty)\s*$", re.I
)
_KEY_IN_NOTATION = re.compile(
    r"""
    \[[^\[\]]*\] | \#.* | (?<![@\w]) [^\W\d_]{2,} -  # Not keys: label, comment, hyphen.
    | (?P<sign> [+-]\s* | (?=@) ) @?
      (?P<key> [^\W\d]\w* (?: -(?!d[0-9%]) [^\W\d]\w* )*+ ) (?![.(])
    """,
    re.VERBOSE,
)
_ALTERNATIVE_AMOUNTS = re.compile(
    r"\s*(?P<less>[0-9][0-9d+]*)\s*/\s*(?P<more>[0-9]*d[0-9].*)", re.I
)
_KEY_WITH_SUFFIX = re.compile(
    r"(?!d(f|%)\b)[^\W\d_]{2,}([-_ ][^\W\d_]+)*(?P<more>\s*[+-]\s*[0-9@].*)?", re.I
)


class Goal(Value, frozen=True):
    """The number that a roll must reach, or with `under` must not exceed.

    If the number is a stat, `key` is its name, `of` is its character's id, and `change` is what was
    added to it for this roll. If the number replaced the roller's own skill, `skill` is that skill,
    from which the degrees of success are measured.
    """

    number: int
    under: bool = False
    key: str = ""
    of: int | None = None
    change: int = 0
    skill: int | None = None

    def is_met_by(self, total: int) -> bool:
        return total <= self.number if self.under else total >= self.number

    def is_within_fraction(self, total: int, divisor: int) -> bool:
        """Return whether `total` is at most both `number` and the skill divided by `divisor`."""
        if self.skill is None:
            return total <= self.number // divisor
        return total <= min(self.number, self.skill // divisor)


class RollSpec(NamedTuple):
    """A formula that is ready to roll, the sheet key that named it, and its goal if it has one."""

    formula: Formula
    name: str = ""
    goal: Goal | None = None

    def with_goal(self, goal: Goal | None) -> RollSpec:
        """Return a copy with `goal`. A replaced roll-under number is kept as the goal's `skill`."""
        if goal and goal.under and self.goal and goal.number != self.goal.number:
            goal = replace(goal, skill=self.goal.number)
        return self._replace(goal=goal)


def parse_roll_spec(definition: Definition, sheet: Sheet | None, text: str) -> RollSpec:
    """Parse notation, or a key of `sheet` with an optional suffix.

    Examples with a suffix are `axe+1d6`, `stealth-2`, `stealth adv` and `hard # go aggro`.
    """
    roll_text, _, comment = text.partition("#")
    key, suffix = split_key(sheet, roll_text)
    if sheet and key in sheet.numeric_values:
        spec = _build_stat_test(definition, sheet, key, suffix)
    else:
        spec = RollSpec(
            _parse_with_stats(sheet, sheet.rolls[key] + suffix if sheet and key else text), key
        )
    if key and comment:
        spec = spec._replace(formula=replace(spec.formula, comment=comment.strip()))
    if not spec.formula.has_dice:
        raise Refused(
            f"{limits.quote_input(text)} has no dice to roll. Write some, like 1d20+5.",
            code="bad-value",
        )
    return spec


def parse_amount(sheet: Sheet | None, text: str) -> tuple[Formula, str]:
    """Parse a number, notation, named roll or stat.

    Return its formula, and its sheet key if any.
    """
    if alternatives := _ALTERNATIVE_AMOUNTS.fullmatch(text):
        raise Refused(
            f"{limits.quote_input(text)} looks like one loss for a success and another for a "
            f"failure. Give the one that applies: {alternatives['less']} or "
            f"{limits.quote_input(alternatives['more'])}.",
            code="bad-value",
        )
    key, suffix = split_key(sheet, text)
    if sheet and key:
        return _parse_with_stats(
            sheet, f"{sheet.rolls.get(key) or sheet.numeric_values[key]}{suffix}"
        ), key
    return _parse_with_stats(sheet, text), ""


def build_initiative_formula(definition: Definition, sheet: Sheet) -> Formula:
    """Return the character's initiative formula.

    An `initiative` or `init` on `sheet` takes precedence, either as the whole roll or as the stat
    in it. A stat that the sheet lacks counts as 0.
    """
    if roll_key := next((key for key in INITIATIVE_KEYS if key in sheet.rolls), None):
        return _parse_with_stats(sheet, sheet.rolls[roll_key])
    keys = (*INITIATIVE_KEYS, definition.initiative_stat)
    if key := next((key for key in keys if key in sheet.numeric_values), None):
        return _parse_with_stats(sheet, _STAT_PLACEHOLDER.sub(f"@{key}", definition.initiative))
    return _parse_with_stats(
        sheet, _STAT_PLACEHOLDER.sub("0", re.sub(r"[+-] *@stat\b", "", definition.initiative))
    )


def parse_goal(sheet: Sheet | None, text: str, *, under: bool) -> Goal:
    """Parse `text` as a number, or as the name of a stat or meter on `sheet`."""
    if re.fullmatch(r"\s*[-+−]?[0-9]+\s*", text) or sheet is None:
        return Goal(limits.parse_integer(text, "The number to reach"), under)
    return _build_stat_goal(sheet, text.removeprefix("@"), under=under)


def build_opposed_goal(definition: Definition, spec: RollSpec, opponent: Sheet, key: str) -> Goal:
    """Return the stat `key` of `opponent` as a goal. Raise `Refused` if `spec` already has one."""
    if spec.goal:
        raise Refused(
            f"In this game {spec.name} is rolled under its own number, and not {opponent.name}'s. "
            "For an opposed roll, roll for each of them and compare the outcomes."
        )
    return _build_stat_goal(opponent, key, under=definition.under)


def _build_stat_goal(sheet: Sheet, query: str, *, under: bool) -> Goal:
    if not sheet.numeric_values or names.make_key(query) in sheet.rolls:
        raise _build_missing_stat_refusal(sheet, query)
    key = names.resolve_name(
        query, sheet.numeric_values, f"stat of {sheet.name}'s called", by_any_word=True
    )
    return Goal(sheet.numeric_values[key], under, key, sheet.id)


def split_key(sheet: Sheet | None, text: str) -> tuple[str, str]:
    """Split `text` into a leading key of `sheet` and a suffix. Both are empty for notation."""
    keys = [*sheet.rolls, *sheet.numeric_values] if sheet else []
    for key in sorted(keys, key=len, reverse=True):
        key_pattern = "[-_ ]".join(map(re.escape, key.split("-")))
        if match := re.fullmatch(rf"\s*{key_pattern}\s*(?P<more>[+-].*)?", text, re.I):
            return key, match["more"] or ""
    if advantage := _ADVANTAGE_SUFFIX.search(text):
        key, suffix = split_key(sheet, text[: advantage.start()])
        return key, suffix + advantage[0] if key else ""
    if not (match := _KEY_WITH_SUFFIX.fullmatch(text.strip())):
        return "", ""
    words = match[0].removesuffix(match["more"] or "")
    if sheet is None:
        raise Refused(
            f"{limits.quote_input(text)} is not dice notation, which is like 2d6+1.",
            Hint(
                t"For a roll on a sheet, say whose with {Flag('--by')}.",
                form="Roll it as a character.",
            ),
            code="bad-value",
        )
    if not keys:
        raise _build_missing_stat_refusal(sheet, words)
    noun = f"roll or stat of {sheet.name}'s called"
    return names.resolve_name(words, keys, noun, by_any_word=True), match["more"] or ""


def disambiguate_key(sheet: Sheet | None, text: str) -> str:
    """Return `axe-hit adv` as `axe hit adv`, if `axe-hit` is a key of `sheet`.

    `split_key` reads the first spelling as `axe` minus `hit`, and stored commands rely on that.
    """
    roll, separator, comment = text.partition("#")
    if sheet and (advantage := _ADVANTAGE_SUFFIX.search(roll)):
        key = roll[: advantage.start()].strip().lower()
        if key in sheet.rolls or key in sheet.numeric_values:
            return f"{key.replace('-', ' ')}{advantage[0]}{separator}{comment}"
    return text


def _build_stat_test(definition: Definition, sheet: Sheet, key: str, suffix: str) -> RollSpec:
    if not (definition.under or definition.pool):
        return RollSpec(
            _parse_with_stats(sheet, _STAT_PLACEHOLDER.sub(f"@{key}", definition.check) + suffix),
            key,
        )
    advantage = _ADVANTAGE_SUFFIX.search(suffix)
    modifier = _parse_stat_modifier(
        sheet, key, suffix[: advantage.start()] if advantage else suffix
    )
    value = sheet.numeric_values[key] + modifier
    check = _build_tens_dice_notation(definition, key, advantage) if advantage else definition.check
    if definition.under:
        return RollSpec(
            _parse_with_stats(sheet, check), key, Goal(value, True, key, sheet.id, modifier)
        )
    if value < 1 and not definition.empty_pool:
        raise Refused(f"{sheet.name} has no dice in {key}.")
    pool = f"{value}{definition.pool}" if value > 0 else definition.empty_pool
    return RollSpec(_parse_with_stats(sheet, pool), key)


def _parse_stat_modifier(sheet: Sheet, key: str, suffix: str) -> int:
    """Return the number that `suffix` adds to a stat. `+1d`, a pool's extra die, means `+1`."""
    modifier = _parse_with_stats(sheet, "0" + re.sub(r"(?<=[0-9])[dD]\b", "", suffix))
    if modifier.has_dice:
        raise Refused(f"In this game only a number can be added to {key}, as in {key}+1.")
    return modifier.evaluate_constant()


def _build_tens_dice_notation(definition: Definition, key: str, advantage: re.Match[str]) -> str:
    word = advantage["word"].lower()
    if not definition.under or parse_formula(definition.check).text != "1d100":
        raise Refused(f"This game has no {word} die. Change the number instead, as in {key}+1.")
    function = "bonus" if word.startswith(("bonus", "adv")) else "penalty"
    return f"{function}(1d100{',1d100' * int(advantage['count'] or 1)})"


def _parse_with_stats(sheet: Sheet | None, text: str) -> Formula:
    formula = parse_formula(expand_named_rolls(sheet, text) if sheet else text)
    if sheet is None and formula.stats:
        raise Refused(
            f"{limits.quote_input(text)} uses a stat.",
            Hint(t"Say whose with {Flag('--by')}.", form="Roll it as a character."),
        )
    return formula.substitute_stats(
        sheet.numeric_values if sheet else {}, sheet.name if sheet else ""
    )


def expand_named_rolls(sheet: Sheet, text: str) -> str:
    """Return `text` with each named roll replaced by its notation.

    A key after `+` or `-` needs no `@`. A named roll may refer to other named rolls, but those may
    refer only to stats and meters.
    """

    def expand_key(match: re.Match[str]) -> str:
        key = names.make_key(match["key"] or "")
        if key in sheet.rolls:
            is_one_term = re.fullmatch(r"[0-9]*d[0-9]+", sheet.rolls[key])
            return match["sign"] + (sheet.rolls[key] if is_one_term else f"({sheet.rolls[key]})")
        return f"{match['sign']}@{key}" if key in sheet.numeric_values else match[0]

    return _KEY_IN_NOTATION.sub(expand_key, _KEY_IN_NOTATION.sub(expand_key, text))


def _build_missing_stat_refusal(sheet: Sheet, key: str) -> Refused:
    key = names.make_key(key)[:60]
    return Refused(
        f"{sheet.name} has no stat called {key}.",
        Hint(
            t"Add it with {CommandLine(f'character set NAME {key}=N')}.",
            form="The GM must add it to the sheet.",
        ),
        code="unknown-name",
    )
