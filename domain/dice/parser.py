"""A recursive descent parser for formulas.

Case and spaces are ignored outside labels, except that an `x` between spaces multiplies.

formula  = sum [comparison sum]
sum      = product {("+" | "-") product}
product  = factor {("*" | "/" | "//" | "%") factor}
factor   = {"+" | "-"} (dice | number | stat | group | function) {label}
dice     = [amount] "d" (amount | "%" | "F") {modifier}
group    = ("(" members ")" | "{" members "}" | "[[" members "]]") {modifier}
amount   = an integer, a stat, or a group with no dice
"""

import re
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from rollbook.domain.core import limits, names
from rollbook.domain.core.errors import Refused
from rollbook.domain.dice.dialects import apply_dialects, is_foundry_cap
from rollbook.domain.dice.evaluator import FUNCTIONS, TENS_DIE_FUNCTIONS, evaluate_node
from rollbook.domain.dice.faces import FATE_SIDES
from rollbook.domain.dice.modifiers import (
    CLAMP_KINDS,
    COUNT_KINDS,
    FILTER_KINDS,
    KIND_BY_KEYWORD,
    RANK_KINDS,
    Modifier,
    ModifierKind,
    filter_by_kind,
    get_boundary_values,
    has_kind,
)
from rollbook.domain.dice.stats import resolve_stat_key
from rollbook.domain.dice.tree import (
    DiceTerm,
    FunctionCall,
    Group,
    Labelled,
    Negated,
    Node,
    Number,
    OperatorChain,
    Stat,
    UnresolvedInteger,
    iter_nodes,
    list_dice_terms,
    negate_node,
    strip_label,
)
from rollbook.domain.dice.validation import validate_formula

_TO_ASCII_OPERATORS = str.maketrans("−–×÷", "--*/")
_FUNCTION = rf"(?:math\.)?({'|'.join(FUNCTIONS)})\s*\("
_STAT_NAME = rf"[^\W\d]\w*(?:\.\w+|-(?!d[0-9%(@]|df\b|{_FUNCTION})[^\W\d]\w*)*"
"""A hyphen is a part of a name if a word follows it: `@first-aid`, but `@str-1` and `@str-d4`."""

_KEYWORD = "|".join(sorted(filter(None, KIND_BY_KEYWORD), key=len, reverse=True))
_COMPARISON_SIGN = r"[<>]=?|=(?!=)"
_COUNT_WITH_FAILURES = rf"(?:{_COMPARISON_SIGN})\s*[0-9]+f[<>=0-9]"
_KEYWORDS_WITH_CAP = ("x", "xo", "r", "rr")
_MULTIPLICATION_X = re.compile(r"\s+x\s+(?=[0-9(@])")
_HALF_SPACED_X = re.compile(r"\s+x[0-9]+\s*(?![0-9<>=])|x\s+[0-9]")
_ALLOWED_KINDS_BY_BRACKETS: dict[str, tuple[ModifierKind, ...]] = {
    "()": (*RANK_KINDS, *FILTER_KINDS),
    "{}": (*RANK_KINDS, *FILTER_KINDS, *COUNT_KINDS),
}


class NotationSyntaxError(Refused):
    """The text is not dice notation, as opposed to valid syntax that cannot be rolled."""


class Parser:
    """The parser of one formula.

    With `stats`, each `@name` is replaced by its value. Otherwise the name is added to
    `unresolved_stats`. With `allow_dialects`, the notation in `dialects.py` has the meaning that
    its source program gives it.
    """

    def __init__(
        self,
        source: str,
        stats: Mapping[str, int] | None = None,
        *,
        allow_dialects: bool = False,
    ) -> None:
        self._allow_dialects = allow_dialects
        self.source, self._stats = source, stats
        self._text = "".join(
            character.lower()[0] for character in source.translate(_TO_ASCII_OPERATORS)
        )
        self._position = self._depth = 0
        self._allow_success_count = True
        self.unresolved_stats: list[str] = []

    def parse(self) -> Node:
        root = self._parse_formula()
        if self._text[self._position :].strip():
            raise self._build_syntax_error()
        if self._allow_dialects:
            root = apply_dialects(root)
        validate_formula(root, stats_resolved=not self.unresolved_stats)
        return root

    def _peek(self, pattern: str) -> re.Match[str] | None:
        return re.compile(rf"\s*+(?:{pattern})").match(self._text, self._position)

    def _consume(self, pattern: str) -> str:
        """Consume and return the lower-case text that matches `pattern`, or return `""`."""
        match = self._peek(pattern)
        self._position = match.end() if match else self._position
        return match[0].strip() if match else ""

    def _consume_group(self, pattern: str) -> str | None:
        """Consume a match of `pattern`. Return its first group in the original case, or None."""
        match = self._peek(pattern)
        self._position = match.end() if match else self._position
        return self.source[match.start(1) : match.end(1)] if match else None

    def _build_syntax_error(self) -> NotationSyntaxError:
        remainder = self.source[self._position :].strip()
        detail = (
            f": it goes wrong at {limits.quote_input(remainder)}"
            if remainder
            else ": it ends too soon"
        )
        return NotationSyntaxError(
            f"{limits.quote_input(self.source)} is not dice notation"
            f"{detail if self._position else ''}. "
            "Write it like 2d6+1d4-1, 4d6kh3, 2d20kl1, 3d6! or d%.",
            code="bad-value",
        )

    def _parse_formula(self) -> Node:
        self._allow_success_count = True
        left = self._parse_sum()
        if not (sign := self._consume(r"[<>=!]=|[<>=]")):
            return left
        self._allow_success_count = False
        return OperatorChain((left, self._parse_sum()), ("==" if sign == "=" else sign,))

    def _parse_sum(self) -> Node:
        members, signs = [self._parse_product()], []
        while not self._consume(r"[-+][-+\s]*+(?=[,)}\]]|$)") and (sign := self._consume("[-+]")):
            member = self._parse_product()
            if isinstance(member, Negated):
                member, sign = member.inner, "+" if sign == "-" else "-"
            members.append(member)
            signs.append(sign)
        return OperatorChain(tuple(members), tuple(signs)) if signs else members[0]

    def _parse_product(self) -> Node:
        members, signs = [self._parse_factor()], []
        while sign := self._consume("x" if self._is_at_multiplication_x() else "//|[*/%]"):
            members.append(self._parse_factor())
            signs.append("*" if sign == "x" else sign)
        return OperatorChain(tuple(members), tuple(signs)) if signs else members[0]

    def _is_at_multiplication_x(self) -> bool:
        """Return whether the `x` of `1d10 x 10` is next.

        In Foundry's `1d10x10`, `x` means explode.
        """
        if not self._allow_dialects:
            return False
        if _HALF_SPACED_X.match(self._text, self._position):
            raise Refused(
                f"The x in {limits.quote_input(self.source)} can be read in two ways. "
                "To multiply, write * in its place. To explode, take out the space beside it.",
                code="bad-value",
            )
        return bool(_MULTIPLICATION_X.match(self._text, self._position))

    def _parse_factor(self) -> Node:
        is_negative = self._consume(r"[-+][-+\s]*").count("-") % 2 == 1
        allow_success_count = self._allow_success_count
        node = None if self._peek("d") else self._parse_primary()
        self._allow_success_count = allow_success_count
        if node is None or self._peek(r"d\s*[0-9%f(@]"):
            node = self._parse_dice_term(1 if node is None else self._evaluate_integer(node))
        # In `1d20+1d4>15` it is the sum that is compared, and not the d4.
        self._allow_success_count = isinstance(node, DiceTerm | Group) and has_kind(
            node.modifiers, "success"
        )
        if isinstance(node, Negated):
            node, is_negative = node.inner, not is_negative
        while (label := self._consume_group(r"\[([^\[\]]*)\]")) is not None:
            node = _add_label(node, label)
        return negate_node(node) if is_negative else node

    def _parse_primary(self) -> Node:
        if digits := self._consume(r"[0-9]*\.[0-9]+|[0-9]+"):
            integer_part, point, decimals = digits.partition(".")
            limits.parse_integer(len(decimals), "The decimal places of a number", 0, 20)
            return Number(
                f"{limits.parse_integer(integer_part or 0, 'A modifier')}{point}{decimals}"
            )
        if self._peek("@"):
            return self._parse_stat()
        if call := self._peek(_FUNCTION):
            self._position, function = call.end(), call[1]
            members = self._parse_members(r"\)")
            if len(members) > 1 and function not in ("min", "max", *TENS_DIE_FUNCTIONS):
                raise Refused(f"{function} takes one number, not a list.", code="bad-value")
            return FunctionCall(members, function)
        if self._consume(r"\[\["):
            return Group(self._parse_members(r"\]\]"), "()")
        if not (opening := self._consume("[({]")):
            raise self._build_syntax_error()
        brackets = "()" if opening == "(" else "{}"
        members = self._parse_members(re.escape(brackets[1]))
        if brackets == "()" and self._peek(r"d\s*[0-9%f(@]"):
            return Group(members, brackets)
        self._allow_success_count = brackets == "{}"
        return Group(members, brackets, self._parse_modifiers(_ALLOWED_KINDS_BY_BRACKETS[brackets]))

    def _parse_members(self, closing: str) -> tuple[Node, ...]:
        """Parse a list up to `closing`.

        An empty list is 0, which macros produce for a blank bonus.
        """
        self._depth += 1
        if self._depth > limits.MAX_NESTING_DEPTH:
            raise Refused(
                f"Brackets go at most {limits.MAX_NESTING_DEPTH} deep. Take some out.", code="limit"
            )
        members: list[Node] = [Number("0") if self._peek(closing) else self._parse_formula()]
        while self._consume(",") and not self._peek(closing):
            members.append(self._parse_formula())
        if not self._consume(closing):
            raise self._build_syntax_error()
        self._depth -= 1
        return tuple(members)

    def _parse_stat(self) -> Node:
        raw_name = self._consume_group(r"@\{(?:selected\|)?([^{}\[\]]+)\}") or self._consume_group(
            f"@({_STAT_NAME})"
        )
        if not (name := names.make_key(raw_name or "")) or re.search(r"[{}\[\]]", name):
            raise self._build_syntax_error()
        if self._stats is None:
            self.unresolved_stats.append(name)
            return Stat(name, braced=not re.fullmatch(_STAT_NAME, name))
        key = resolve_stat_key(name, self._stats, "The sheet")
        value = self._stats[key]
        node = Labelled(Number(str(abs(value))), key)
        return negate_node(node) if value < 0 else node

    def _parse_amount(self) -> int | None:
        """Parse an integer, a stat or a bracketed sum. Return None if none of these is next."""
        if digits := self._consume("[0-9]+"):
            return limits.parse_integer(digits, "A number in a formula")
        if self._peek("@"):
            return self._evaluate_integer(self._parse_stat())
        allow_success_count = self._allow_success_count
        if opening := self._consume(r"\(|\[\["):
            members = self._parse_members(r"\)" if opening == "(" else r"\]\]")
            self._allow_success_count = allow_success_count
            return self._evaluate_integer(Group(members, "()"))
        return None

    def _evaluate_integer(self, node: Node) -> int:
        if list_dice_terms(node):
            raise Refused(
                "A dice count, a number of sides or a target number cannot itself be rolled, as "
                f"{limits.quote_input(str(node))} is. Roll that first.",
                code="bad-value",
            )
        if any(isinstance(descendant, Stat) for descendant in iter_nodes(node)):
            return UnresolvedInteger(str(node) if isinstance(node, Group) else f"({node})")
        validate_formula(node, stats_resolved=True)
        result = evaluate_node(node, iter(()))
        if isinstance(strip_label(node), Number) and result.total != result.value:
            raise Refused(f"{node} is not a whole number of dice.", code="bad-value")
        return limits.parse_integer(result.total, "A number in a formula")

    def _parse_dice_term(self, count: int) -> DiceTerm:
        self._consume("d")
        if symbol := self._consume("[%f]"):
            sides = 100 if symbol == "%" else FATE_SIDES
        elif (amount := self._parse_amount()) is not None:
            sides = limits.parse_integer(
                amount, "The sides of a die", 1 if count else 0, limits.MAX_SIDES
            )
        else:
            raise self._build_syntax_error()
        limits.parse_integer(count or 1, "The dice in one roll", 1, limits.MAX_DICE)
        term = DiceTerm(
            count, sides or 1, self._parse_modifiers(tuple(KIND_BY_KEYWORD.values()) + FILTER_KINDS)
        )
        return _convert_highlight_modifiers(term)

    def _parse_modifiers(self, allowed_kinds: Sequence[ModifierKind]) -> tuple[Modifier, ...]:
        modifiers: list[Modifier] = []
        while not self._is_at_multiplication_x():
            start, keyword = self._position, self._consume(f"(?!!=\\s*[^0-9\\s])(?:{_KEYWORD})")
            has_bare_count = any(previous.keyword == "" for previous in modifiers)
            allow_success_count = self._allow_success_count or self._peek(_COUNT_WITH_FAILURES)
            if not keyword and (
                has_bare_count or not allow_success_count or not self._peek(_COMPARISON_SIGN)
            ):
                return tuple(modifiers)
            if (
                modifier := self._parse_modifier(keyword)
            ) is None or modifier.kind not in allowed_kinds:
                self._position = start
                if keyword == "!" and self._peek("!="):
                    return tuple(modifiers)
                raise self._build_syntax_error()
            modifiers.append(modifier)
            limits.parse_integer(
                len(modifiers), "The modifiers of some dice", 0, limits.MAX_MODIFIERS
            )
        return tuple(modifiers)

    def _parse_modifier(self, keyword: str) -> Modifier | None:
        kind = KIND_BY_KEYWORD[keyword]
        if kind == "display":
            return Modifier(kind, keyword)
        if keyword == "r" and (cap_text := self._consume("[0-9]{1,4}\\s*=(?!=)")):
            number = self._parse_amount()
            reroll_once = Modifier("reroll-once", keyword, "=", number, int(cap_text[:-1]))
            return None if number is None else reroll_once
        if keyword in _KEYWORDS_WITH_CAP and (cap := self._parse_cap(keyword)) is not None:
            return self._parse_capped_modifier(keyword, cap)
        takes_sign = keyword == "k" or kind not in (*RANK_KINDS, *CLAMP_KINDS)
        sign = self._consume(_COMPARISON_SIGN) if takes_sign else ""
        if sign and (negative := self._consume("-[0-9]+")):
            number = limits.parse_integer(negative, "A number in a formula")
        else:
            number = self._parse_amount()
        if number is None and (
            sign or keyword in ("e", "ra") or kind in (*CLAMP_KINDS, *FILTER_KINDS, *COUNT_KINDS)
        ):
            return None
        if keyword == "k" and sign:
            kind = "keep-if"
        if number is None and kind in RANK_KINDS:
            number = 1
        return Modifier(kind, keyword, sign, number, 1 if keyword == "ra" else None)

    def _parse_cap(self, keyword: str) -> int | None:
        """Parse the 3 of `x{3}=8`, or of Foundry's `x3=8`. If there is none, consume nothing."""
        start, unresolved_count = self._position, len(self.unresolved_stats)
        if self._consume(r"\{"):
            if (cap := self._parse_amount()) is None or not self._consume(r"\}"):
                raise self._build_syntax_error()
            return cap
        if self._allow_dialects and (cap := self._parse_amount()) is not None:
            sign = self._peek(f"({_COMPARISON_SIGN})")
            if sign and is_foundry_cap(keyword, cap, sign[1]):
                return cap
        self._position = start
        del self.unresolved_stats[unresolved_count:]
        return None

    def _parse_capped_modifier(self, keyword: str, cap: int) -> Modifier | None:
        """Parse the condition after a cap. As in Foundry, `r` then rerolls a die only once."""
        sign, number = self._consume(_COMPARISON_SIGN), self._parse_amount()
        if not sign or number is None:
            return None
        limits.parse_integer(cap, f"The most times that {keyword} acts", 0, limits.MAX_DICE)
        return Modifier(
            "reroll-once" if keyword == "r" else KIND_BY_KEYWORD[keyword],
            keyword,
            sign,
            number,
            cap,
        )


def _add_label(node: Node, label: str) -> Node:
    if not (label := " ".join(label.split())):
        return node
    if isinstance(node, Labelled):
        return Labelled(node.inner, f"{node.label}, {label}")
    return Labelled(node, label)


def _convert_highlight_modifiers(term: DiceTerm) -> DiceTerm:
    """Return `term` with `cs` and `cf` as `display` modifiers, where they have Roll20's meaning.

    In Foundry they count dice, but in Roll20 they only highlight a critical or a fumble. They have
    Roll20's meaning on a single d20 or d100, when both are given, beside a bare comparison, and
    where they would count nothing. Roll20 has no `>=` or `<=`.
    """
    candidates = [modifier for modifier in term.modifiers if modifier.keyword in ("cs", "cf")]
    if not candidates or any(modifier.sign in (">=", "<=") for modifier in candidates):
        return term
    keywords = {modifier.keyword for modifier in term.modifiers}
    keep_modifiers = filter_by_kind(term.modifiers, "keep-high", "keep-low")
    is_single_die = term.count == 1 or any(modifier.amount == 1 for modifier in keep_modifiers)
    values = get_boundary_values(candidates, term.values)
    if "df" in keywords or not (
        (is_single_die and term.sides in (20, 100))
        or keywords >= {"cs", "cf"}
        or "" in keywords
        or not any(modifier.matches(value) for modifier in candidates for value in values)
    ):
        return term
    converted = (
        replace(modifier, kind="display") if modifier in candidates else modifier
        for modifier in term.modifiers
    )
    return replace(term, modifiers=tuple(converted))
