"""The registry that maps each event type to its description and the rules that `audit` cites.

One entry is all that the log, the audit, the replay and the recap need for a new event:

    @NARRATOR.register(cites=cite_rulebook("The unconscious wake when they have 1 Health."))
    def _describe_woke(step: Step, event: Woke) -> Wording:
        return t"{event.character_id:name} wakes"
"""

from collections.abc import Callable, Iterable, Sequence
from string.templatelib import Template
from typing import Any, Literal, get_args, get_origin

from msgspec import Struct
from msgspec.structs import astuple

from rollbook.domain.core.event import Event
from rollbook.domain.core.house_rule import HouseRule
from rollbook.domain.step import Step
from rollbook.projections.text.description import (
    DamageDealt,
    EventDescription,
    EventWording,
    Outcome,
    classify_event,
)
from rollbook.projections.text.spans import Phrase, build_text


class RuleCitation(Struct, frozen=True):
    """A one-sentence statement of a rule that was applied, and the source of that rule."""

    source: Literal["rulebook", "ruling", "house rule"]
    text: str


class NoCitation(Struct, frozen=True):
    """Marks an event as having no rule to cite. `reason` is for developers, and is never shown."""

    reason: str


class Sentence(Struct, frozen=True):
    """A wording that has more than a summary. `EventWording` explains each part."""

    summary: Template
    reason: Phrase = ""
    total: int | None = None
    postscript: Phrase = ""
    details: Sequence[Phrase] = ()


type Wording = Template | Sentence
"""What a registered function returns. A template alone is the summary; see `build_text`."""

CitedRule = RuleCitation | HouseRule | NoCitation

NO_RULE_APPLIED = NoCitation("The event records a user's choice, which no rule decided.")

BOOKKEEPING = t""
"""The empty wording, for events that players need not see. Only `log` and `audit` list them."""


def cite_rulebook(text: str) -> RuleCitation:
    """Return a citation of a rule by the game's authors."""
    return RuleCitation("rulebook", text)


def cite_ruling(text: str) -> RuleCitation:
    """Return a citation of Rollbook's own rule, for a gap or a contradiction in the rulebook."""
    return RuleCitation("ruling", text)


class NarratorEntry(Struct, frozen=True):
    """The registry entry for one event type. Each of its functions takes a step and its event."""

    get_wording: Callable[[Step, Any], Wording]
    cites: CitedRule | tuple[CitedRule, ...] | Callable[[Step, Any], Iterable[CitedRule]]
    get_outcome: Callable[[Step, Any], Outcome | None] | None
    get_damage: Callable[[Step, Any], DamageDealt | None] | None

    def build_description(self, step: Step, target_ids: tuple[int, ...]) -> EventDescription:
        event = step.event
        outcome = self.get_outcome(step, event) if self.get_outcome else None
        damage = self.get_damage(step, event) if self.get_damage else None
        kind, actor_id = classify_event(event, outcome, damage)
        return EventDescription(
            *astuple(self.build_wording(step)),
            kind=kind,
            actor_id=actor_id,
            target_ids=target_ids,
            outcome=outcome,
            damage=damage,
        )

    def build_wording(self, step: Step) -> EventWording:
        wording = self.get_wording(step, step.event)
        sentence = wording if isinstance(wording, Sentence) else Sentence(wording)
        return EventWording(
            summary=build_text(sentence.summary, step),
            total=sentence.total,
            reason=build_text(sentence.reason, step) if sentence.reason else (),
            postscript=build_text(sentence.postscript, step) if sentence.postscript else (),
            purpose=step.event.intent,
            details=tuple([build_text(detail, step) for detail in sentence.details]),
        )

    def list_rules(self, step: Step) -> Iterable[CitedRule]:
        if callable(self.cites):
            return self.cites(step, step.event)
        return self.cites if isinstance(self.cites, tuple) else (self.cites,)

    def list_citations(self, step: Step) -> list[RuleCitation]:
        """Return the citations for `step`. A house rule is cited with its value at that step."""
        citations = []
        for rule in self.list_rules(step):
            if isinstance(rule, HouseRule):
                text = f"{rule.meaning}: {rule.key}={rule.get_value(step.before.game)}."
                citations.append(RuleCitation("house rule", text))
            elif isinstance(rule, RuleCitation):
                citations.append(rule)
        return citations


class Narrator:
    """A registry with one `NarratorEntry` per event type.

    It starts with the entries of the `included` narrators, and a later entry replaces an earlier
    one. There is no default entry, and an event subclass does not inherit the entry of its base.
    """

    def __init__(self, *included: Narrator) -> None:
        self.entries: dict[type[Event], NarratorEntry] = {}
        for narrator in included:
            self.entries |= narrator.entries

    def register[F: Callable[[Step, Any], Wording]](
        self,
        *,
        cites: CitedRule | tuple[CitedRule, ...] | Callable[[Step, Any], Iterable[CitedRule]],
        outcome: Callable[[Step, Any], Outcome | None] | None = None,
        damage: Callable[[Step, Any], DamageDealt | None] | None = None,
    ) -> Callable[[F], F]:
        """Return a decorator that registers a function that describes an event.

        The wording must have no event number and no full stop. As with
        `functools.singledispatch`, the annotation of the function's `event` parameter gives the
        event type, or a union of several.

        Pass a function as `cites` if the rules depend on the event. Pass `outcome` if the event
        decides an attempt, and `damage` if it deals damage: replays mark those events, and recaps
        count them.
        """
        if cites == ():
            raise ValueError("`cites` is empty. Cite a rule, or pass a NoCitation with the reason.")

        def add_entries(describe: F) -> F:
            for event_type in _list_event_types(describe.__annotations__["event"]):
                self.entries[event_type] = NarratorEntry(describe, cites, outcome, damage)
            return describe

        return add_entries

    def get_entry(self, event: Event) -> NarratorEntry:
        if type(event) not in self.entries:
            raise NotImplementedError(f"No description is registered for event type {event.type}")
        return self.entries[type(event)]


def _list_event_types(annotation: Any) -> list[type[Event]]:
    """Return the classes in `annotation`: `Woke`, `Hit | Missed` or `Adjusted[Character]`."""
    origin = get_origin(annotation) or annotation
    if isinstance(origin, type) and issubclass(origin, Event):
        return [origin]
    return [
        event_type for member in get_args(annotation) for event_type in _list_event_types(member)
    ]
