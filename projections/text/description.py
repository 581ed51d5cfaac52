"""`EventDescription`: the data from which the log, feed, audit, replay and recap show an event."""

from typing import Literal

from msgspec import Struct

from rollbook.domain.core.event import Event
from rollbook.domain.core.roll import Rolled
from rollbook.domain.rules.fights import FightEnded, FightStarted
from rollbook.domain.rules.sessions import SessionClosed, SessionStarted
from rollbook.domain.rules.story import Noted, Posted, SceneStarted
from rollbook.domain.step import Step
from rollbook.projections.text.spans import Text, UserText, build_text, format_text

DETAIL_GAP = "   "
"""Precedes each detail in plain text. Users' text may contain it too, so never split at it."""

type EventKind = Literal[
    "plain", "roll", "outcome", "damage", "post", "aside", "narration", "note", "scene", "landmark"
]
"""A `landmark` is the start or the end of a session or a fight."""

type AttemptKind = Literal["attack", "contest", "check", "spell", "miracle", "treatment"]


class Outcome(Struct, frozen=True):
    """The result of an attempt by the character `character_id`.

    Attributes:
        name: What was attempted: `attack`, `Stealth check`, `Magic Missile`.
        qualifier: The words that follow `name`: ` on Russell`, ` at Difficulty 5`.
        target_id: The target, the opponent or the patient.
        degree: The game's name for the result, such as `weak hit`.
        is_tiebreak: Whether the totals were equal, and a rule chose the winner.
    """

    kind: AttemptKind
    character_id: int
    name: str
    success: bool
    qualifier: Text = ()
    target_id: int | None = None
    degree: str = ""
    is_tiebreak: bool = False

    @property
    def attempt(self) -> Text:
        """The phrase that completes "Leslie's ...", such as `attack on Russell`."""
        return (UserText(self.name), *self.qualifier)


class DamageDealt(Struct, frozen=True):
    """Damage that a character took. `unit` is a singular noun: `damage`, `shock`, `wound`."""

    attacker_id: int | None
    target_id: int
    amount: int
    unit: str


class EventWording(Struct, frozen=True):
    """What happened in one event, in words. As plain text, its parts are in this order:

        summary: total: reason. postscript, for “purpose”   detail   detail

    Attributes:
        summary: The main clause, such as `Ann rolls 2d6`. It is empty for a bookkeeping event.
        total: The total of a roll.
        reason: The calculation behind the summary, such as `17 meets AC 15`.
        postscript: A further sentence, such as `Its seed was ...`.
        purpose: What the author of the command said that it was for.
        details: The breakdown, such as the faces of the dice.
    """

    summary: Text
    total: int | None = None
    reason: Text = ()
    postscript: Text = ()
    purpose: str = ""
    details: tuple[Text, ...] = ()

    @property
    def statement(self) -> Text:
        """The summary with its total, reason and postscript."""
        text = self.summary
        if self.total is not None:
            text += (f": {self.total}",)
        if self.reason:
            text += (": ", *self.reason)
        if self.postscript:
            text += (". ", *self.postscript)
        return text

    @property
    def headline(self) -> Text:
        """The statement with its purpose, which is everything except the details."""
        if not (self.summary and self.purpose):
            return self.statement
        return (*self.statement, ", for “", UserText(" ".join(self.purpose.split())), "”")

    @property
    def spans(self) -> Text:
        """The whole description, with no event number and no full stop."""
        text = self.headline
        for detail in self.details:
            text += (DETAIL_GAP, *detail)
        return text

    @property
    def text(self) -> str:
        """The whole description as a plain string."""
        return format_text(self.spans)


class EventDescription(EventWording, frozen=True, kw_only=True):
    """An event's wording with its facts.

    `actor_id` is who rolled, made the attempt or dealt the damage. For any other event, it is the
    first character involved.
    """

    kind: EventKind
    actor_id: int | None
    target_ids: tuple[int, ...]
    outcome: Outcome | None
    damage: DamageDealt | None


def build_opposed_outcome(
    step: Step,
    kind: Literal["attack", "contest"],
    character_id: int,
    target_id: int,
    *,
    success: bool,
    degree: str = "",
    is_tiebreak: bool = False,
) -> Outcome:
    """Return the outcome of an `attack on Russell` or a `contest with Russell`."""
    preposition = t"on" if kind == "attack" else t"with"
    qualifier = build_text(t" {preposition} {target_id:name}", step)
    return Outcome(kind, character_id, kind, success, qualifier, target_id, degree, is_tiebreak)


def classify_event(
    event: Event, outcome: Outcome | None, damage: DamageDealt | None
) -> tuple[EventKind, int | None]:
    """Return the `kind` and the `actor_id` of the description of `event`."""
    if isinstance(event, Rolled):
        return "roll", event.character
    if outcome:
        return "outcome", outcome.character_id
    if damage:
        return "damage", damage.attacker_id
    actor_id = next(iter(event.character_ids_involved), None)
    if isinstance(event, Posted):
        if event.aside or event.character_id is None:
            return "aside" if event.aside else "narration", None
        return "post", event.character_id
    if isinstance(event, Noted):
        return "note", None
    if isinstance(event, SceneStarted):
        return "scene", None
    if isinstance(event, (SessionStarted, SessionClosed, FightStarted, FightEnded)):
        return "landmark", actor_id
    return "plain", actor_id
