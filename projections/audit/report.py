"""`Audit`: everything that is said about one event, before a terminal or a page lays it out."""

from collections.abc import Iterable, Iterator, Sequence
from string.templatelib import Template
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from rollbook.domain.assembly.state import ObservedGame
from rollbook.domain.core.event import CommandRecorded, Withheld
from rollbook.domain.core.roll import Rolled
from rollbook.domain.imported.observations import Observation
from rollbook.domain.levers import Lever
from rollbook.domain.step import Proof, Step
from rollbook.projections.actions.grouping import Attempt
from rollbook.projections.audit import observed
from rollbook.projections.audit.causality import Causality
from rollbook.projections.audit.chances import (
    compute_outcome_chance,
    compute_total_odds,
    index_attempts,
)
from rollbook.projections.audit.derivation import describe_derivation
from rollbook.projections.log import build_log_text
from rollbook.projections.odds.game_odds import Odds, format_frequency
from rollbook.projections.text.departures import describe_departures
from rollbook.projections.text.english import format_local_time
from rollbook.projections.text.spans import Text, build_text
from rollbook.projections.view import AnyView

_PROOF_DESCRIPTIONS: dict[Proof, str] = {
    "failed": "FAILED. Their seed does not give these faces. Run `verify`.",
    "unproven": "unproven. The session's seed was lost, so these faces can never be checked.",
    "imported": "imported. The faces come from another record, and are taken as given.",
    "table": "table. The faces were typed in from physical dice: as honest as the typist.",
    "sealed": "sealed. The faces can be checked when the session ends and its seed is revealed.",
    "proven": "proven. The faces follow from the seed that the session had committed to.",
    "witnessed": "witnessed. The faces follow from values that the players' devices added.",
}

_LEVER_DESCRIPTIONS: dict[Lever, str] = {
    "unwitnessed": "Nothing from a player's seat went into it, so the GM could foresee it.",
    "secret_rolls": "A secret just before it. A GM can make several secret rolls and heed one.",
    "bonuses": "It has a bonus that was given by hand.",
    "departures": "It departs from the sheet:",
    "lapsed": "Broken off just before it: a phone fell asleep, or a cheat saw those dice first.",
    "undos": "An undo just before it.",
    "corrections": "The GM corrected its faces, or cancelled it.",
    "adjustments": "A sheet was adjusted by hand earlier in the session.",
    "sheet_changes": "A sheet was changed earlier in the session.",
    "rule_changes": "A house rule was changed earlier in the session.",
    "definitions": "The game's definitions were changed earlier in the session.",
    "kills": "Someone was killed by the GM's word earlier in the fight.",
    "amendments": "Its purpose was changed afterwards. One can roll several times and pick one.",
    "restores": "The ledger was restored earlier in the session, so later play may be missing.",
    "refused_scripts": "A refused script drew dice earlier in the session, perhaps these.",
    "withdrawn_imports": "Its import was withdrawn, so it is left out of every other view.",
}


class AuditEntry(Struct, frozen=True):
    """Event `n` as an audit lists it.

    Attributes:
        text: The event's log line, without its number.
        remarks: The proof of its dice, the rules that it cites and its odds, in that order. For a
            lever, the one remark says how it may have affected the audited event.
        departures: How a lever's command departs from the sheets.
    """

    n: int
    text: Text
    remarks: Sequence[Text] = ()
    departures: Sequence[Text] = ()
    is_command: bool = False


class Audit(Struct, frozen=True):
    """The audit of the event `subject`.

    Attributes:
        context: When the event happened and, for a withheld event, why it is withheld.
        derivation: How to recompute the faces, if the event is a ledger roll.
        attempts: Every time that the roll was made, if that was more than once.
        levers: The GM's choices that may have affected the event.
    """

    subject: AuditEntry
    context: Sequence[Text]
    derivation: Sequence[Text]
    attempts: Sequence[AuditEntry]
    levers: Sequence[AuditEntry]
    causes: Sequence[AuditEntry]
    effects: Sequence[AuditEntry]


class Auditor:
    """Builds audits from one set of steps. An event that several of them list is described once."""

    def __init__(self, view: AnyView, odds: Odds[Any]) -> None:
        self._view, self._odds = view, odds
        self._entries: dict[int, AuditEntry] = {}
        self._is_bookkeeping: dict[int, bool] = {}
        self._odds_remarks: dict[tuple[int, ...], list[Text]] = {}

    def build_audit(self, causality: Causality) -> Audit:
        view, subject, steps_by_number = self._view, causality.subject, causality.steps_by_number
        attempts_by_event = index_attempts(view, steps_by_number.values())

        def build_entry(step: Step) -> AuditEntry:
            entry = self._get_entry(step)
            remarks = list(entry.remarks)
            if step is subject:
                remarks += _build_texts(observed.iter_fact_remarks(causality), step)
            if step is subject and (target_odds := observed.list_target_odds(causality)):
                remarks += _build_texts(map(observed.describe_target_odds, target_odds), step)
            else:
                remarks += self._get_odds_remarks(step, attempts_by_event.get(step.event.n))
            if link := observed.find_link(step, steps_by_number):
                remarks.append(build_text(observed.describe_link(link), step))
            return replace(entry, remarks=remarks)

        attempts = (subject, *causality.attempts) if causality.attempts else ()
        return Audit(
            subject=build_entry(subject),
            context=[build_text(line) for line in _describe_event_context(subject)],
            derivation=describe_derivation(subject),
            attempts=[
                AuditEntry(step.event.n, self._get_entry(step).text)
                for step in sorted(attempts, key=lambda step: step.event.n)
            ],
            levers=[_build_lever_entry(view, lever, step) for lever, step in causality.levers],
            causes=[build_entry(step) for step in causality.causes if self._is_listed(step)],
            effects=[build_entry(step) for step in causality.effects if self._is_listed(step)],
        )

    def _is_listed(self, step: Step) -> bool:
        if (n := step.event.n) not in self._is_bookkeeping:
            self._is_bookkeeping[n] = self._view.is_bookkeeping(step)
        return not self._is_bookkeeping[n]

    def _get_entry(self, step: Step) -> AuditEntry:
        """Return the entry of `step`, with only the remarks that are the same in every audit."""
        if (n := step.event.n) not in self._entries:
            self._entries[n] = AuditEntry(
                n,
                build_log_text(self._view, step),
                _build_texts(_iter_proof_and_rules(self._view, step), step),
                is_command=isinstance(step.event, CommandRecorded),
            )
        return self._entries[n]

    def _get_odds_remarks(self, step: Step, attempt: Attempt | None) -> list[Text]:
        key = (step.event.n, *(cause.event.n for cause in (attempt.causes if attempt else ())))
        if key not in self._odds_remarks:
            remarks = _iter_odds_remarks(self._odds, step, attempt)
            self._odds_remarks[key] = _build_texts(remarks, step)
        return self._odds_remarks[key]


def build_audit(view: AnyView, odds: Odds[Any], causality: Causality) -> Audit:
    return Auditor(view, odds).build_audit(causality)


def _build_texts(templates: Iterable[Template], step: Step) -> list[Text]:
    return [build_text(template, step) for template in templates]


def _build_lever_entry(view: AnyView, lever: Lever, step: Step) -> AuditEntry:
    departures = describe_departures(view.system, step) if lever == "departures" else []
    return AuditEntry(
        step.event.n,
        build_log_text(view, step),
        remarks=[build_text(_LEVER_DESCRIPTIONS[lever])],
        departures=[build_text(departure) for departure in departures],
    )


def _describe_event_context(step: Step) -> Iterator[str]:
    """Yield the session, fight and time of `step`, and the reason if its event is withheld."""
    session, fight = step.before.record.session, step.before.game.fight
    context_parts = [f"session {session.number}" if session else "between sessions"]
    fight_parts = [f"fight {fight.number} ({fight.title})"] if fight else []
    imported_fight_parts = fight_parts if isinstance(step.before.game, ObservedGame) else []
    context_parts += fight_parts
    if isinstance(step.event, Rolled) and (origin := step.event.origin):
        context_parts = [
            f"{format_local_time(origin.at) if origin.at else 'no time is given'} in {origin.file}",
            *imported_fight_parts,
        ]
    elif isinstance(step.event, Observation):
        context_parts = [f"{format_local_time(step.event.at)} in the source", *imported_fight_parts]
    elif step.command_event and not isinstance(step.event, CommandRecorded):
        context_parts.append(format_local_time(step.command_event.at))
    yield f"When: {', '.join(context_parts)}"
    if isinstance(step.event, Withheld):
        yield _explain_withholding(step)


def _explain_withholding(step: Step) -> str:
    if step.event.privacy == "G":
        return "It is marked as for the GM alone. Only its place in the chain can be checked."
    if step.closing or not step.before.record.session:
        return "It should not be withheld, since it is in no open session. Run `verify`."
    return "It is marked as secret until its session ends. An export made then must show it."


def _iter_proof_and_rules(view: AnyView, step: Step) -> Iterator[Template]:
    if proof := step.proof:
        yield t"Dice: {_PROOF_DESCRIPTIONS[proof]}"
    for citation in view.list_rule_citations(step):
        # A GM's decision on a dispute is also a ruling, so an audit keeps that word for it.
        label = "Rollbook's rule" if citation.source == "ruling" else citation.source.capitalize()
        yield t"{label}: {citation.text}"


def _iter_odds_remarks(odds: Odds[Any], step: Step, attempt: Attempt | None) -> Iterator[Template]:
    if attempt and (chance := compute_outcome_chance(odds, attempt)) is not None and chance < 1:
        outcome = attempt.outcome
        result = t"succeed" if outcome.success else t"fail"
        subject = t"{outcome.character_id:name}'s {outcome.attempt}"
        yield t"Odds: {subject} would {result} {format_frequency(chance)}."
    elif total_odds := compute_total_odds(step):
        yield t"Odds: these dice total {total_odds[0]} {format_frequency(total_odds[1])}."
