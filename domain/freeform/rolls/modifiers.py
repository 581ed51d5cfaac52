"""The modifiers that conditions add to rolls, and the choice of the stat for a save.

A modifier's key is one of `ROLL_KINDS`, or a key of the sheet. `Sheet.numeric_values` already
includes the numbers that are added to a stat.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from rollbook.domain.core import names
from rollbook.domain.dice import Formula
from rollbook.domain.dice.formula import parse_stored_formula
from rollbook.domain.dice.modifiers import RANK_KINDS, Modifier
from rollbook.domain.dice.tree import Branch, DiceTerm, Labelled, Node, list_dice_terms
from rollbook.domain.freeform.definition import Definition
from rollbook.domain.freeform.rolls.specs import RollSpec, parse_roll_spec
from rollbook.domain.freeform.state import Sheet

SAVE_SUFFIX = "-save"

_KEEP_BY_WORD = {
    "adv": Modifier("keep-high", "kh", number=1),
    "dis": Modifier("keep-low", "kl", number=1),
}
_SAVE_TEXT = re.compile(r"\s*(?P<stat>[^\W\d_]+)(?P<save>[-_ ]save)?\b(?P<rest>.*)", re.I)


class RollModifier(NamedTuple):
    """`text` is `adv`, `dis` or signed notation. `source` labels it in the roll's breakdown."""

    text: str
    source: str = ""


def list_roll_modifiers(sheet: Sheet, *keys: str) -> list[RollModifier]:
    """Return what the conditions on `sheet` add to a roll that any of `keys` describes."""
    return [
        RollModifier(text, condition)
        for condition, key, text in sheet.iter_modifiers()
        if key in keys and not sheet.is_stat_modifier(key, text)
    ]


def apply_modifiers(formula: Formula, modifiers: Iterable[RollModifier]) -> Formula:
    """Return `formula` with `modifiers`. Any advantage and any disadvantage cancel each other."""
    words, additions = set(), ""
    for text, source in modifiers:
        if text in _KEEP_BY_WORD:
            words.add(text)
        else:
            label = " ".join(re.findall(r"\w+", source)) if "[" not in text else ""
            additions += f"{text}[{label}]" if label else text
    if not (words or additions):
        return formula
    root = _apply_advantage(formula.root, words) if words else formula.root
    return replace(parse_stored_formula(f"{root}{additions}"), comment=formula.comment)


def modify_spec(spec: RollSpec, modifiers: Iterable[RollModifier]) -> RollSpec:
    return spec._replace(formula=apply_modifiers(spec.formula, modifiers))


def is_save_text(definition: Definition, text: str) -> bool:
    """Return whether `text` begins with the name of a save, such as `dex-save`."""
    return bool(definition.save_stats and (match := _SAVE_TEXT.match(text)) and match["save"])


def resolve_save_text(definition: Definition, sheet: Sheet, text: str) -> str:
    """Return `text` with its stat spelt `dex save` if `sheet` has that key, and otherwise `dex`."""
    if not (definition.save_stats and (match := _SAVE_TEXT.match(text))):
        return text
    has_own_save = sheet.has_key(names.make_key(match["stat"]) + SAVE_SUFFIX)
    return f"{match['stat']}{' save' if has_own_save else ''}{match['rest']}"


def build_save_spec(definition: Definition, sheet: Sheet, text: str) -> RollSpec:
    """Return the save that `text` names, with the modifiers of the conditions on `sheet`."""
    spec = parse_roll_spec(definition, sheet, resolve_save_text(definition, sheet, text))
    save_key = spec.name.removesuffix(SAVE_SUFFIX) + SAVE_SUFFIX
    return modify_spec(spec, list_roll_modifiers(sheet, "save", save_key))


def find_missing_save_stat(definition: Definition, sheet: Sheet, text: str) -> str | None:
    """Return the stat that the save `text` names, if no word of a key of `sheet` begins with it."""
    if not (definition.save_stats and (match := _SAVE_TEXT.match(text))):
        return None
    stat = names.make_key(match["stat"])
    keys = (*sheet.numeric_values, *sheet.rolls)
    return None if any(word.startswith(stat) for key in keys for word in key.split("-")) else stat


def with_default_stat(sheet: Sheet, stat: str | None) -> Sheet:
    """Return `sheet` with `stat` at 0, unless it has that key."""
    if stat is None or sheet.has_key(stat):
        return sheet
    return replace(sheet, stats={**sheet.stats, stat: 0})


def build_required_save_spec(
    definition: Definition, sheet: Sheet, stat: str, suffix: str = ""
) -> RollSpec:
    """Return a save that a rule calls for. A `stat` that `sheet` lacks counts as 0."""
    stat = stat.removesuffix(SAVE_SUFFIX)
    return build_save_spec(definition, with_default_stat(sheet, stat), stat + suffix)


def _apply_advantage(root: Node, words: set[str]) -> Node:
    """Roll the first term's single die twice, allowing for an advantage that it already has."""
    term = next(iter(list_dice_terms(root)), None)
    if term is None:
        return root
    kept = [modifier for modifier in term.modifiers if modifier.kind in RANK_KINDS]
    if (kept[0].amount if kept else term.count) != 1:
        return root
    kinds = {_KEEP_BY_WORD[word].kind for word in words} | {modifier.kind for modifier in kept}
    other_modifiers = tuple(modifier for modifier in term.modifiers if modifier not in kept)
    if len(kinds) > 1:
        return _replace_term(root, term, DiceTerm(1, term.sides, other_modifiers))
    keep = _KEEP_BY_WORD[next(iter(words))]
    doubled = DiceTerm(max(2, term.count), term.sides, (*other_modifiers, keep))
    return _replace_term(root, term, doubled)


def _replace_term(node: Node, old: DiceTerm, new: DiceTerm) -> Node:
    if isinstance(node, Labelled):
        return replace(node, inner=_replace_term(node.inner, old, new))
    if isinstance(node, Branch):
        members = tuple(_replace_term(member, old, new) for member in node.members)
        return replace(node, members=members)
    return new if node is old else node
