"""Scores quotations by what they add to the earlier ones. This is a heuristic over their words."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from itertools import filterfalse
from typing import NamedTuple

_WORD_PATTERN = re.compile(r"[^\W\d_]{3,}")
_NAME_PATTERN = re.compile(r"(?<=[\w,;] )[^\W\d_a-z][^\W\d_A-Z]{2,}")
"""A word in the middle of a sentence. It is a name if it is capitalised."""
_DISCLOSURE_PATTERN = re.compile(
    r"\b(?:confess|admit|betray|traitor|murder|kidnap|poisoned|sacrific|secret|truth|lied\b|swear"
    r"|forgive me|real name|all along|(?:was|were) never(?! go)|it was (?:me|I)\b"
    r"|missing|stole|hid(?:den)?\b|buried"
    r"|I (?:killed|sold|gave|took|did it|let|led|opened|paid|am the|was the)\b"
    r"|(?:is|was|are|am) (?:my|your|his|her) (?:father|mother|brother|sister|son|daughter))",
    re.IGNORECASE,
)
_BANTER_PATTERN = re.compile(
    r"\b(?:lol|lmao|brb|afk|ooc|(?:ha){2,}|d20|my mic|pizza|wi-?fi|whose turn)\b|\(\(",
    re.IGNORECASE,
)
_UNPUNCTUATED_END_PATTERN = re.compile(r"[a-zA-Z0-9]$")
_MAX_BANTER_WORDS = 15
_MIN_FORMAL_POSTS = 5
_COMMON_WORD_PATTERN = re.compile(
    r"the|and|for|are|but|not|your?|all|any|can|ha[ds]|have|her|hi[ms]|how|its|our|out|she|was|were"
    r"|wh(?:o|y|at|en|ere|ich)|will|with|th(?:at|is|ey|em|eir|ere|en|an)|[cw]ould|should|from|just"
    r"|like|been|does|don|g[eo]t|let|now|one|some|very|well|yes|about|into|here|more|only|over|too"
)
_DUPLICATE_OVERLAP = 0.7
_COMPARISON_WINDOW = 100
"""The number of earlier distinct texts that each is compared with, to keep the cost linear."""
_MAX_NEW_WORDS, _MAX_NEW_NAMES = 12, 2


class Novelty(NamedTuple):
    """`bonus` adjusts a quotation's score. A revealing text discloses or names something new."""

    bonus: float
    new_word_count: int
    is_duplicate: bool
    is_revealing: bool


def find_banter(posts: Sequence[tuple[Hashable, str]]) -> set[int]:
    """Return the indexes of the `posts`, each a speaker and a text, that are out of character.

    A short post is banter if it has chat slang. So is one in lower case or with no final
    punctuation, if most posts are written as sentences, and so are some by the same speaker.
    """
    formal_speakers = [speaker for speaker, text in posts if not _is_informal(text)]
    is_formal_group = len(formal_speakers) >= max(_MIN_FORMAL_POSTS, len(posts) / 2)
    careful_speakers = set(formal_speakers if is_formal_group else ())
    return {
        index
        for index, (speaker, text) in enumerate(posts)
        if _BANTER_PATTERN.search(text) or (speaker in careful_speakers and _is_informal(text))
        if len(text.split()) <= _MAX_BANTER_WORDS and not _DISCLOSURE_PATTERN.search(text)
    }


def _is_informal(text: str) -> bool:
    return text[:1].islower() or bool(_UNPUNCTUATED_END_PATTERN.search(text.rstrip()))


def iter_novelties(texts: Sequence[str], known_names: set[str]) -> Iterator[Novelty]:
    """Yield the novelty of each of `texts`. `known_names` are lower-case words that are not new."""
    word_sets = [
        set(filterfalse(_COMMON_WORD_PATTERN.fullmatch, _WORD_PATTERN.findall(text.lower())))
        for text in texts
    ]
    text_counts = Counter(word for words in word_sets for word in words)
    seen_words, earlier_sets = set(known_names), list[set[str]]()
    for text, words in zip(texts, word_sets, strict=True):
        new_words = words - seen_words
        names = {name.lower() for name in _NAME_PATTERN.findall(text) if name.istitle()} & new_words
        is_duplicate = not names and any(
            len(words & earlier) >= _DUPLICATE_OVERLAP * max(len(words), len(earlier), 1)
            for earlier in earlier_sets[-_COMPARISON_WINDOW:]
        )
        is_disclosure = bool(new_words and _DISCLOSURE_PATTERN.search(text))
        has_recurring_name = any(text_counts[name] > 1 for name in names)
        bonus = (
            2 * min(len(new_words), _MAX_NEW_WORDS)
            + 7 * min(len(names), _MAX_NEW_NAMES)
            + 6 * has_recurring_name
            + 22 * is_disclosure
            - 25 * bool(_BANTER_PATTERN.search(text))
            - 18
        )
        yield Novelty(
            bonus, len(new_words), is_duplicate, not is_duplicate and (is_disclosure or bool(names))
        )
        seen_words |= words
        earlier_sets += [] if is_duplicate else [words]
