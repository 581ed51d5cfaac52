"""Converting Foundry's formulas, which refer to an actor's data, to plain dice notation."""

import re
from collections import Counter
from collections.abc import Callable, Iterable

from rollbook.domain.core import limits
from rollbook.domain.core.errors import Refused
from rollbook.domain.dice import parse_formula
from rollbook.importers.sheets.json_node import UnmappedError
from rollbook.importers.sheets.stat_block import DamagePart

type ReferenceResolver = Callable[[str], int | str]

_MAX_FORMULA_LENGTH = 500
_REFERENCE = re.compile(r"@([A-Za-z](?:[\w.]|-(?=[A-Za-z]))*)")
_LABEL = re.compile(r"\[([^\[\]]*)\]")
_PLAIN_DICE = re.compile(r"([0-9]+)(d[0-9]+)")
_DICE_COUNT = re.compile(r"(.*\))(d[0-9]+)")


def substitute_references(formula: str, resolve: ReferenceResolver) -> str:
    if len(formula) > _MAX_FORMULA_LENGTH:
        raise UnmappedError(f"a formula is longer than {_MAX_FORMULA_LENGTH} characters")
    return _REFERENCE.sub(lambda match: str(resolve(match[1])), formula)


def add_formulas(*formulas: int | str) -> str:
    """Return the sum of `formulas` without labels, as its dice and then one constant."""
    plain_counts, other_dice, constant = Counter[str](), "", 0
    for sign, term in (term for formula in formulas for term in _split_terms(str(formula))):
        term = _LABEL.sub("", term).strip()
        if match := _DICE_COUNT.fullmatch(term):
            term = f"{evaluate_constant(match[1])}{match[2]}"
        try:
            parsed = parse_formula(term)
            if parsed.comment or parsed.stats:
                raise Refused(term)
            if plain := _PLAIN_DICE.fullmatch(parsed.text):
                plain_counts[plain[2]] += sign * int(plain[1])
            elif parsed.has_dice:
                other_dice += f"{'+' if sign > 0 else '-'}{parsed.text}"
            else:
                constant += sign * parsed.evaluate_constant()
        except Refused:
            raise UnmappedError(f"{limits.quote_input(term)} is not dice notation") from None
    dice = "".join(f"{count:+}{die}" for die, count in plain_counts.items() if count) + other_dice
    return f"{dice}{constant:+}".removeprefix("+") if constant or not dice else dice.lstrip("+")


def subtract_formulas(minuend: str, subtrahend: str) -> str:
    negated_terms = (f"-{term}" if sign > 0 else term for sign, term in _split_terms(subtrahend))
    return add_formulas(minuend, *negated_terms)


def evaluate_constant(formula: str) -> int:
    total = add_formulas(formula)
    if "d" in total:
        raise UnmappedError(f"{limits.quote_input(formula)} is not a fixed number")
    return int(total)


def combine_damage(parts: Iterable[DamagePart], types: Iterable[str]) -> tuple[DamagePart, ...]:
    """Return one part for each damage type. A term's label overrides it, if it is in `types`."""
    terms_by_type: dict[str, list[str]] = {}
    for part in parts:
        for sign, term in _split_terms(part.formula):
            labels = [label.lower() for label in _LABEL.findall(term) if label.lower() in types]
            damage_type = labels[0] if labels else part.type
            terms_by_type.setdefault(damage_type, []).append(term if sign > 0 else f"-{term}")
    totals = {damage_type: add_formulas(*terms) for damage_type, terms in terms_by_type.items()}
    return tuple(DamagePart(total, type) for type, total in totals.items() if total != "0")


def _split_terms(formula: str) -> list[tuple[int, str]]:
    """Return each top-level addend of `formula` with its sign. Foundry allows `1 + + -2`."""
    terms, sign, term, depth = [], 1, "", 0
    for character in formula + "+":
        depth += (character in "([{") - (character in ")]}")
        if character not in "+-" or depth or term.rstrip().endswith(("*", "/")):
            term += character
            continue
        if term.strip():
            terms.append((sign, term))
            sign, term = 1, ""
        sign *= -1 if character == "-" else 1
    if term.strip():
        raise UnmappedError(f"{limits.quote_input(formula)} is not dice notation")
    return terms
