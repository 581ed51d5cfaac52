"""Finds the characters whom a post or a note mentions by name."""

import re
from collections import Counter
from collections.abc import Iterable

from rollbook.projections.recap.document import Page
from rollbook.projections.site.cast import Cast

_WORD_PATTERN = re.compile(r"\w+")
_MIN_SHORT_NAME_LENGTH = 3
_TITLES = frozenset(
    {"the", "old", "sir", "lord", "lady", "king", "queen", "captain", "doctor", "master"}
    | {"father", "mother", "brother", "sister", "mister", "miss", "mrs", "saint"}
)
"""Words of a name that do not identify anyone."""


class MentionFinder:
    """Matches whole names, and single words of a name such as `Brown` for Father Brown.

    A single word counts only if no other name has it, and none of `texts` has it in lower case.
    Case matters, except in an NPC's whole name, which is often a noun: `the ghoul`, `cultists`.
    """

    def __init__(self, cast: Cast, texts: Iterable[str]) -> None:
        ordinary_words = set(_WORD_PATTERN.findall("\n".join(texts))) | _TITLES
        names = [(entry, entry.group_name or entry.sheet.name) for entry in cast]
        name_counts = Counter(word for _, name in names for word in {*_WORD_PATTERN.findall(name)})
        self._patterns_by_word: dict[str, list[tuple[Page, str]]] = {}
        for entry, name in names:
            words = _WORD_PATTERN.findall(name)
            suffix = "(?:e?s)?" if entry.group_name else ""
            whole_name = f"(?i:{re.escape(name)}{suffix})" if entry.sheet.npc else re.escape(name)
            for word in words[:1]:
                for key in (word, f"{word}s", f"{word}es") if suffix else (word,):
                    self._add_pattern(key, entry.page, whole_name)
            for word in words if len(words) > 1 and not entry.group_name else ():
                is_distinctive = name_counts[word] == 1 and word.lower() not in ordinary_words
                if is_distinctive and len(word) >= _MIN_SHORT_NAME_LENGTH:
                    self._add_pattern(word, entry.page, re.escape(word))

    def _add_pattern(self, word: str, page: Page, pattern: str) -> None:
        self._patterns_by_word.setdefault(word.lower(), []).append(
            (page, rf"(?<!\w){pattern}(?!\w)")
        )

    def find_mentions(self, text: str) -> dict[Page, int]:
        """Map the page of each character in `text` to the offset of their first mention."""
        offsets: dict[Page, int] = {}
        for word in self._patterns_by_word.keys() & _WORD_PATTERN.findall(text.lower()):
            for page, pattern in self._patterns_by_word[word]:
                if match := re.search(pattern, text):
                    offsets[page] = min(match.start(), offsets.get(page, match.start()))
        return offsets
