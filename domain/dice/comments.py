"""Chat syntax around a formula: `/r` before it, and a comment or `adv` after it."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from rollbook.domain.core import limits
from rollbook.domain.core.errors import Refused
from rollbook.domain.dice.modifiers import RANK_KINDS, Modifier, has_kind
from rollbook.domain.dice.tree import Branch, DiceTerm, Labelled, Negated, Node, list_dice_terms

_CHAT_COMMAND = re.compile(r"^\s*[/!]r(?:oll)?\s+", re.IGNORECASE)
_COMMENT_START = re.compile(r"\[[^\[\]]*\]|\{[^{}]*\}|(?P<comment>#|(?<=\s)[^\W\d_]{2})")
_POSSIBLE_NOTATION = re.compile(
    r"[0-9@]|\b(?:keep|drop) (?:the )?(?:high|low|best|worst)|^(?:explod|plus\b|minus\b)",
    re.IGNORECASE,
)
_MAX_SPLIT_ATTEMPTS = 5

_ADVANTAGE = Modifier("keep-high", "kh", number=1)
_DISADVANTAGE = Modifier("keep-low", "kl", number=1)
_ADVANTAGE_MODIFIER_BY_WORD = {
    "adv": _ADVANTAGE,
    "advantage": _ADVANTAGE,
    "dis": _DISADVANTAGE,
    "disadv": _DISADVANTAGE,
    "disadvantage": _DISADVANTAGE,
}


def strip_chat_command(text: str) -> str:
    return _CHAT_COMMAND.sub("", text)


def iter_comment_splits(text: str) -> Iterator[tuple[str, str]]:
    """Yield the first few ways to split `text` into a formula and a comment.

    Without a `#`, words that might be intended to change the total are never treated as a comment.
    """
    starts = [match.start() for match in _COMMENT_START.finditer(text) if match["comment"]]
    for start in starts[:_MAX_SPLIT_ATTEMPTS]:
        formula, comment = text[:start].rstrip(), text[start:]
        words = comment.partition("#")[0]
        if not words or not (formula.endswith(("+", "-")) or _POSSIBLE_NOTATION.search(words)):
            yield formula, comment


def extract_advantage(root: Node, comment: str) -> tuple[Node, str]:
    """Return `root` with any `adv` or `dis` in `comment` applied, and the rest of the comment."""
    before, _, after = comment.partition("#")
    words = [word for word in before.split() if word.lower() not in _ADVANTAGE_MODIFIER_BY_WORD]
    keep_modifiers = {
        _ADVANTAGE_MODIFIER_BY_WORD[word]
        for word in before.lower().split()
        if word in _ADVANTAGE_MODIFIER_BY_WORD
    }
    if len(keep_modifiers) == 1:  # Advantage and disadvantage cancel each other.
        root = _add_second_d20(root, _require_single_d20(root), keep_modifiers.pop())
    return root, " ".join([*words, *after.split()])


def _require_single_d20(root: Node) -> DiceTerm:
    for term in list_dice_terms(root):
        if (str(term.count), term.sides) == ("1", 20) and not has_kind(term.modifiers, *RANK_KINDS):
            return term
    raise Refused(
        f"{limits.quote_input(str(root))} has no single d20 to roll twice. "
        "Write the dice out, like 2d20kh1 or 3d6kl2.",
        code="bad-value",
    )


def _add_second_d20(node: Node, d20: DiceTerm, keep_modifier: Modifier) -> Node:
    if node is d20:
        return DiceTerm(2, 20, (*d20.modifiers, keep_modifier))
    if isinstance(node, Labelled | Negated):
        return replace(node, inner=_add_second_d20(node.inner, d20, keep_modifier))
    if isinstance(node, Branch):
        members = tuple(_add_second_d20(member, d20, keep_modifier) for member in node.members)
        return replace(node, members=members)
    return node
