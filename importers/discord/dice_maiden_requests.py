"""The allow-list of Dice Maiden requests whose replies show every natural face.

Other modifiers hide rerolled faces (`r`, `rx`, `irx`), add dice for some results only (`i`, `cpr`,
`wit`) or change the displayed faces. The request alone decides what is rejected: to reject by
result would bias the remaining rolls.
"""

import re
from typing import NamedTuple

from rollbook.importers.parsed_rolls import InvalidRecordError

_LABEL = r"\([^()]*\) *(?=[^-+*/ ]|[-+]d)"
_FLAGS_AND_COMMENT = re.compile(rf"^(?:(?:s|p|nr|ul) +|[0-9]+ +(?=[^-+*/ ]|[-+]d)|{_LABEL})+|!.*")
_ADVANTAGE_ALIAS = re.compile(r"^([-+])d([0-9]+)")
_MODIFIER = r"(?:kl|km|k|ds|dis|d|adv|tl|t|f)[0-9]{1,9}|(?:ie|e|b)[0-9]{0,9}"
_TERM = re.compile(
    r" *(?P<operator>[-+*/]?)[ (]*"
    r"(?:(?P<count>[0-9]{0,9})d(?P<kind>[0-9]{1,9}|%|f)|-?[0-9]{1,9})"
    rf"(?P<modifiers>(?: *(?:{_MODIFIER}))*)[ )]*"
)
_ADDS_DICE = re.compile("e|adv|dis")
_COUNTS_SUCCESSES = re.compile("[tfb]")
_MODIFIER_TRANSLATIONS = {"k": "kh", "d": "dl", "t": ">=", "tl": "<="}
"""The Rollbook notation of each modifier that Dice Maiden spells differently."""


class DiceTerm(NamedTuple):
    """One dice term.

    `kind` is the number of sides, `%` or `f`. `dice_count` is None if modifiers add dice.
    """

    kind: str
    dice_count: int | None = None
    minus: bool = False


def normalize_request(request: str) -> str:
    """Return the formula in `request`, without its flags, label or comment.

    `+d20` and `-d20` are expanded to advantage and disadvantage.
    """
    formula = _FLAGS_AND_COMMENT.sub("", request.lower().strip()).strip()
    return _ADVANTAGE_ALIAS.sub(
        lambda match: f"2d{match[2]} {'k1' if match[1] == '+' else 'kl1'}", formula
    )


def parse_dice_terms(formula: str) -> list[DiceTerm]:
    """Return the dice of a normalized `formula`.

    Raise `InvalidRecordError` if `formula` is not on the allow-list.
    """
    terms: list[DiceTerm] = []
    offset, has_arithmetic = 0, False
    while offset < len(formula):
        match = _TERM.match(formula, offset)
        if match is None or (offset and not match["operator"]):
            raise InvalidRecordError(
                "a Dice Maiden modifier that may hide or change faces", formula
            )
        offset = match.end()
        if match["kind"]:
            count = None if _ADDS_DICE.search(match["modifiers"]) else int(match["count"] or 1)
            terms.append(DiceTerm(match["kind"], count, minus=match["operator"] == "-"))
        elif terms:
            has_arithmetic = True
            if _ADDS_DICE.search(match["modifiers"]):
                terms = [term._replace(dice_count=None) for term in terms]
        if has_arithmetic and _COUNTS_SUCCESSES.search(match["modifiers"]):
            raise InvalidRecordError(
                "arithmetic before a target, which changes the faces shown", formula
            )
    return terms


def translate_formula(formula: str) -> str:
    """Return an allowed `formula` in Rollbook's notation."""

    def translate_term(term: re.Match[str]) -> str:
        operand = formula[term.start() : term.start("modifiers")]
        modifiers = re.sub(
            "[a-z]+",
            lambda match: _MODIFIER_TRANSLATIONS.get(match[0], match[0]),
            term["modifiers"],
        )
        return operand + modifiers + formula[term.end("modifiers") : term.end()]

    return _TERM.sub(translate_term, formula).replace(" ", "")
