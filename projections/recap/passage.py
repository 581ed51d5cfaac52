"""Passages, the units of a recap's story: a sentence, a quotation or a scene's title."""

from collections.abc import Hashable
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from rollbook.projections.recap.document import (
    Heading,
    Quote,
    Text,
    UserText,
    to_plain_text,
)
from rollbook.projections.recap.phrases import (
    fill_template,
)

_CLOSING_KINDS = (
    "attrition",
    "step-ins",
    "course",
    "leader",
    "tally",
    "cost",
    "outcome",
)


class PassageKey(NamedTuple):
    """Identifies a passage. Later events may extend or reword the passage, but keep its key."""

    category: str
    n: int

    def __str__(self) -> str:
        return str(self.n) if self.category == "event" else f"{self.category}-{self.n}"


class Passage(Struct, frozen=True):
    """One sentence, quotation or scene title that a recap may include.

    Attributes:
        n: The number of the event that determines the passage's position in the story.
        content: A clause, a quotation or a heading.
        kind: The category of the passage, such as "post" or "recovery".
        score: Its importance, which decides whether it is selected.
        event_numbers: The events that it describes.
        cited_event, purpose, degree: Shown in parentheses at the end of the sentence.
        required_events: Events whose passages must be included for this one to make sense.
        alternative_wordings: Clauses that may replace `content`, for variety.
        is_corrected: Whether a ruling or a correction affected what it describes.
        item_nouns: The nouns of the items that it mentions.
        thread_key: Shared by passages on one subject, such as a condition. None of them is
            included without the last.
        actor: The character whose deed it describes, if it could be their best moment.
        anchor: For a passage that sums or frames other events, the event that identifies it.
        fallen_group: The group of the one nameless NPC whose fall it describes.
        round_number: The round of the fight in which it happens, or 0 if that is unknown.
        exclusive_events: For a sum, the hits that must not also be told in their own passages.
        synopsis: For a fight's outcome, a clause that also names the sides, for the brief.
        edit: Whether the GM dropped, pinned or added it.
        added_sentences: The GM's sentences that follow it, each with the event that added it.
    """

    n: int
    content: Text | Quote | Heading
    kind: str
    score: float
    event_numbers: tuple[int, ...] = ()
    cited_event: int = 0
    purpose: str = ""
    degree: str = ""
    required_events: tuple[int, ...] = ()
    alternative_wordings: tuple[Text, ...] = ()
    starred_by: tuple[str, ...] = ()
    is_corrected: bool = False
    item_nouns: tuple[str, ...] = ()
    thread_key: Hashable = None
    actor: UserText | None = None
    anchor: int = 0
    fallen_group: str = ""
    round_number: int = 0
    exclusive_events: tuple[int, ...] = ()
    synopsis: Text = ()
    edit: Literal["", "drop", "pin", "add"] = ""
    added_sentences: tuple[tuple[int, str], ...] = ()

    @property
    def key(self) -> PassageKey:
        if self.anchor:
            return PassageKey(self.kind, self.anchor)
        return PassageKey("event", self.event_numbers[0])

    @property
    def position(self) -> tuple[int, int]:
        """A sort key. The passages that close a fight follow those about its last event."""
        return self.n, _CLOSING_KINDS.index(self.kind) + 1 if self.kind in _CLOSING_KINDS else 0

    @property
    def is_quote(self) -> bool:
        return isinstance(self.content, Quote)

    @property
    def word_count(self) -> int:
        if isinstance(self.content, Quote):
            return sum(
                len(line.split())
                for line in (to_plain_text(self.content.label), *self.content.lines)
            )
        text = self.content.text if isinstance(self.content, Heading) else self.content
        return len(f"{to_plain_text(text)} {self.degree} {self.purpose}".split())

    def append_text(self, suffix: Text) -> Passage:
        """Return a copy with `suffix` appended to each of its wordings."""
        assert isinstance(self.content, tuple)
        content, *alternatives = (
            wording + suffix for wording in (self.content, *self.alternative_wordings)
        )
        return replace(self, content=content, alternative_wordings=tuple(alternatives))

    def wrap_in_template(self, template: str, *leading_parts: Text) -> Passage:
        """Return a copy in which each wording fills the last `{}` of `template`.

        `leading_parts` fill the earlier placeholders.
        """
        assert isinstance(self.content, tuple)
        content, *alternatives = (
            fill_template(template, *leading_parts, wording)
            for wording in (self.content, *self.alternative_wordings)
        )
        return replace(self, content=content, alternative_wordings=tuple(alternatives))
