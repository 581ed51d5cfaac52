"""Builds the digest of a session or of an imported sitting from its summary."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator
from datetime import datetime

from rollbook.domain.imported.observations import HealingObserved
from rollbook.domain.rules.story import Noted, Posted, SceneStarted
from rollbook.domain.step import Step
from rollbook.projections.fairness.selection import has_selected_faces
from rollbook.projections.recap.analysis.participants import Participant
from rollbook.projections.recap.analysis.recoveries import find_recoveries
from rollbook.projections.recap.analysis.results import Hit, Results, iter_changed_cards
from rollbook.projections.recap.document import (
    Citation,
    Document,
    Item,
    Page,
    Paragraph,
    Text,
    UserText,
    to_plain_text,
)
from rollbook.projections.recap.parts import PlaySummary
from rollbook.projections.recap.passages.damage import build_hit_clause
from rollbook.projections.recap.phrases import (
    anonymise_group_members,
    build_sentence,
    fill_template,
    format_long_date,
    format_name_spans,
    format_series,
    get_name_span,
    spell_count,
)
from rollbook.projections.recap.selection.scores import LOW_SCORE_THRESHOLD
from rollbook.projections.recap.session_recap import format_session_title, iter_upset_items
from rollbook.projections.recap.session_summary import SessionSummary
from rollbook.projections.recap.sitting_recap import (
    count_rolls_by_roller,
    format_sitting_time,
    list_rolls,
)
from rollbook.projections.recap.sitting_summary import SittingSummary
from rollbook.projections.site.digest import (
    CharacterDigest,
    EveningDigest,
    Measures,
    RecordCandidate,
    Utterance,
)
from rollbook.projections.site.stored_text import StoredItem, StoredText, store_text
from rollbook.projections.sittings import SittingSpan
from rollbook.projections.text.possessions import format_item

type _AmountsById = defaultdict[int, Counter[str]]

_UNSEARCHED_KINDS = ("blow", "attrition", "course", "leader", "tally", "recovery")


def build_session_digest(
    session: SessionSummary, recap: Document, known_ids: Container[int]
) -> EveningDigest:
    """Build the digest of `session`, with an entry for each of `known_ids` who took part in it."""
    builder, start = _DigestBuilder(session), session.start.real_time
    for character_id, participant in session.participants.by_id.items():
        if character_id in known_ids:
            builder.add_character(participant, _iter_session_items(session, participant))
    party = [hero.name for hero in session.participants if hero.is_present and not hero.npc]
    title = UserText(
        to_plain_text(format_session_title(session)), Page("session", session.start_event.number)
    )
    return builder.build_digest(title, start, format_long_date(start), party, recap)


def build_sitting_digest(
    sitting: SittingSummary, span: SittingSpan, recap: Document, known_ids: Container[int]
) -> EveningDigest:
    builder, roll_counts = _DigestBuilder(sitting), count_rolls_by_roller(list_rolls(sitting.steps))
    counts_by_id = {_get_id(name): count for name, count in roll_counts.items()}
    for character_id, participant in sitting.participants.by_id.items():
        if character_id in known_ids:
            count = counts_by_id.get(character_id)
            items = (
                [Item(("Rolled",), build_sentence((spell_count(count, "roll"),)))] if count else []
            )
            builder.add_character(participant, iter(items))
    party = [name for name in roll_counts if _get_id(name) in known_ids]
    title = UserText(f"Sitting {span.number}", Page("sitting", span.number))
    return builder.build_digest(title, span.start, format_sitting_time(span), party, recap)


def iter_transfer_items(participant: Participant, *, gm: bool) -> Iterator[Item]:
    """Yield what `participant` gained and lost. An NPC's items require `gm`."""
    for label, counts in (
        ("Got", participant.items_gained),
        ("Parted with", participant.items_lost),
    ):
        if counts and (gm or not participant.npc):
            items_text = ", ".join(format_item(count, item) for item, count in counts.items())
            yield Item((label,), (UserText(items_text),))


def _iter_session_items(session: SessionSummary, participant: Participant) -> Iterator[Item]:
    yield from iter_transfer_items(participant, gm=session.gm)
    page, game = participant.name.page, session.state.game
    attempts = (attempt for attempt in session.attempts if attempt.actor.page == page)
    yield from iter_upset_items(attempts, session.overturned_events)
    sheet = game.characters.get(_get_id(participant.name))
    if sheet is None or sheet.dead:
        yield Item(("At the end",), ("Dead." if sheet else "Retired.",))
    elif participant.is_present and (effects := session.view.list_ongoing_effects(game, sheet)):
        yield Item(("At the end",), (UserText("; ".join(effects)),))


class _DigestBuilder:
    def __init__(self, summary: PlaySummary) -> None:
        self._summary = summary
        self._entries: dict[int, CharacterDigest] = {}
        self._felled_by_attacker = _find_felled_opponents(summary)
        self._healing_given, self._healing_received = _sum_healing(summary)
        self._best_moments = summary.describe_best_moments()
        self._attributed_hits = [
            hit for hit in summary.hits if hit.damage and hit.attacker not in (None, hit.target)
        ]
        self._d20_faces = _collect_imported_d20_faces(summary)

    def add_character(self, participant: Participant, other_items: Iterator[Item]) -> None:
        character_id, totals = _get_id(participant.name), participant.totals
        felled = self._felled_by_attacker.get(character_id, {})
        measures = Measures(
            dict(+totals.damage_dealt),
            dict(+totals.damage_taken),
            dict(+self._healing_given[character_id]),
            dict(+self._healing_received[character_id]),
            totals.downed_count,
            tuple(felled),
            totals.attempt_count,
            totals.success_count,
            float(totals.expected_successes),
            len(self._d20_faces[character_id]),
            sum(self._d20_faces[character_id]),
        )
        fights = [(fight,) for fight in dict.fromkeys(participant.fights)]
        items = [Item(("Fought in",), format_series(fights))] if fights else []
        items += measures.iter_items(
            format_name_spans(felled.values(), max_items=20),
            is_imported=self._summary.view.is_imported,
        )
        items += other_items
        if items or participant.is_present:
            self._entries[character_id] = CharacterDigest(
                measures,
                tuple(map(StoredItem.from_item, items)),
                self._find_best_moment(participant),
            )

    def build_digest(
        self, title: UserText, start: datetime, date: str, party: list[UserText], recap: Document
    ) -> EveningDigest:
        assert title.page
        summary = self._summary
        party_phrase = fill_template(", with {}", format_name_spans(party)) if party else ()
        fights = (part.fight_summary.figure.fight for part in summary.parts if part.fight_summary)
        milestones = sorted(
            _iter_milestones(summary, self._entries), key=lambda milestone: milestone[0]
        )
        paragraphs = [to_plain_text(block.text) for block in recap if isinstance(block, Paragraph)]
        return EveningDigest(
            title.page,
            title.text,
            start,
            StoredItem.from_item(Item((title,), fill_template("{}{}.", date, party_phrase))),
            tuple(dict.fromkeys(fights)),
            self._entries,
            tuple(filter(None, map(_build_utterance, summary.steps))),
            tuple((n, StoredItem.from_item(item)) for n, item in milestones),
            tuple(self._iter_record_candidates()),
            (*paragraphs, *_iter_untold_sentences(summary, "\n".join(paragraphs))),
        )

    def _find_best_moment(self, participant: Participant) -> tuple[float, StoredText] | None:
        """Return a hero's best moment as the recap chose it, or else an NPC's hardest hit."""
        character_id = _get_id(participant.name)
        if moment := self._best_moments.get(character_id):
            is_imported = self._summary.view.is_imported
            # A citation would link to the session in which the log was imported.
            sentence = (
                span.text if is_imported and isinstance(span, Citation) else span
                for span in moment.sentence
            )
            return moment.score, store_text(tuple(sentence))
        hits = [hit for hit in self._attributed_hits if _get_id(hit.attacker) == character_id]
        if participant.npc and hits:
            hit = max(hits, key=lambda hit: hit.vigour_lost)
            return hit.vigour_lost, store_text(self._describe_hit(hit))
        return None

    def _iter_record_candidates(self) -> Iterator[RecordCandidate]:
        summary, hits = self._summary, self._attributed_hits
        for label, candidates in (
            ("Hardest blow dealt", [hit for hit in hits if _is_hero(hit.attacker)]),
            ("Hardest blow taken", [hit for hit in hits if _is_hero(hit.target)]),
        ):
            if hit := max(candidates, key=lambda hit: hit.severity, default=None):
                item = Item((label,), self._describe_hit(hit))
                yield RecordCandidate(hit.severity, StoredItem.from_item(item))
        if isinstance(summary, SessionSummary):
            attempts = [
                attempt
                for attempt in summary.attempts
                if _is_hero(attempt.actor)
                and summary.overturned_events.isdisjoint(attempt.event_chain)
            ]
            for success in (True, False):
                matching = [attempt for attempt in attempts if attempt.success == success]
                for item in iter_upset_items(matching, set()):
                    surprise = max(attempt.surprise for attempt in matching)
                    yield RecordCandidate((float(surprise),), StoredItem.from_item(item))

    def _describe_hit(self, hit: Hit) -> Text:
        # A sitting's summary numbers its events by position, so they cannot be cited.
        cited_event = 0 if self._summary.view.is_imported else hit.n
        return build_sentence(build_hit_clause(hit), cited_event, hit.purpose)


def _get_id(name: UserText | None) -> int:
    return name.page.number if name and name.page else 0


def _is_hero(name: UserText | None) -> bool:
    return name is not None and name.role == "hero"


def _iter_untold_sentences(summary: PlaySummary, recap_text: str) -> Iterator[str]:
    """Yield the sentences that `recap_text` had no room for, except those that the GM dropped."""
    lower_case_text = recap_text.lower()
    for passage in summary.passages:
        is_searchable = passage.kind not in _UNSEARCHED_KINDS and passage.edit != "drop"
        if (
            is_searchable
            and passage.score >= LOW_SCORE_THRESHOLD
            and isinstance(passage.content, tuple)
        ):
            wordings = (
                to_plain_text(anonymise_group_members(wording, summary.group_names)).lower()
                for wording in (passage.content, *passage.alternative_wordings)
            )
            if not any(wording in lower_case_text for wording in wordings):
                yield to_plain_text(build_sentence(passage.content, purpose=passage.purpose))


def _build_utterance(step: Step) -> Utterance | None:
    match step.event:
        case Posted(aside=False, character_id=int(character_id), text=text):
            return Utterance(text, step.get_character_name(character_id), character_id)
        case Posted(aside=False, text=text):
            return Utterance(text)
        case Noted(text=text, blind=blind):
            return Utterance(text, "GM only" if blind else "")
    return None


def _iter_milestones(summary: PlaySummary, known_ids: Container[int]) -> Iterator[tuple[int, Item]]:
    """Yield the fights, the scenes and the deaths of `known_ids`, with their event numbers."""
    for part in summary.parts:
        if fight := part.fight_summary:
            text = fill_template("{}. {}", fight.title, fight.synopsis or fight.outcome)
            yield fight.figure.first, Item((f"Fight {fight.figure.fight}",), text)
    scene_titles = set()
    for step in summary.steps:
        event = step.event
        if isinstance(event, SceneStarted) and event.text not in scene_titles:
            scene_titles.add(event.text)
            yield event.n, Item(("Scene",), (UserText(event.text),))
        for old_card, new_card in iter_changed_cards(summary.view, step):
            if new_card.status == "dead" != old_card.status and new_card.id in known_ids:
                name = get_name_span(step, new_card.id)
                is_voided = event.n in summary.retroactive_changes.voided_events
                if name.role != "nameless" and not is_voided:
                    yield event.n, Item(("Death",), build_sentence(fill_template("{} dies", name)))


def _collect_imported_d20_faces(summary: PlaySummary) -> defaultdict[int | None, list[int]]:
    """Map each character's id to their d20s. A log gives no odds, so these measure their luck."""
    faces = defaultdict[int | None, list[int]](list)
    for roll in list_rolls(summary.steps) if summary.view.is_imported else ():
        for dice in () if has_selected_faces(roll) else roll.dice:
            if dice.sides == 20:
                faces[roll.character] += dice.faces
    return faces


def _sum_healing(summary: PlaySummary) -> tuple[_AmountsById, _AmountsById]:
    """Return the healing that each character gave to others, and received. Rests do not count."""
    given: _AmountsById = defaultdict(Counter)
    received: _AmountsById = defaultdict(Counter)
    voided_events = summary.retroactive_changes.voided_events
    steps = {step.event.n: step for step in summary.steps if step.event.n not in voided_events}
    for step in steps.values():
        if isinstance(event := step.event, HealingObserved):
            received[event.target.character_id]["HP"] += event.amount
            if event.actor and event.actor.character_id != event.target.character_id:
                given[event.actor.character_id]["HP"] += event.amount
    if summary.view.is_imported:
        return given, received
    results = Results(summary.attempts, summary.hits, set())
    for recovery in find_recoveries(summary.view, list(steps.values()), results):
        target_id = _get_id(recovery.target)
        for n in recovery.events:
            amounts = _measure_recovery(summary, steps[n], target_id)
            received[target_id] += amounts
            given[_get_id(recovery.healer)] += amounts
    return given, received


def _measure_recovery(summary: PlaySummary, step: Step, target_id: int) -> Counter[str]:
    """Return how far `step` improved each meter of the character `target_id`."""
    amounts: Counter[str] = Counter()
    for old_card, new_card in iter_changed_cards(summary.view, step):
        if new_card.id == target_id:
            for old, new in zip(old_card.meters, new_card.meters, strict=False):
                counts_damage = new.rising or new.levels
                unit = new.label.lower() if counts_damage else new.label
                amounts[unit] = (old.value - new.value) * (1 if counts_damage else -1)
    return +amounts


def _find_felled_opponents(summary: PlaySummary) -> dict[int, dict[int, UserText]]:
    """Map each attacker's id to the ids and names of the characters whom they downed.

    For a corrected round, the recalculated hits replace the original ones.
    """
    recalculations = summary.retroactive_changes.recalculations
    recalculated_events = {n for recalculation in recalculations for n in recalculation.events}
    hits = [hit for hit in summary.hits if recalculated_events.isdisjoint(hit.events)]
    hits += (hit for recalculation in recalculations for hit in recalculation.hits)
    felled_by_attacker: dict[int, dict[int, UserText]] = {}
    for hit in hits:
        attacker = hit.attacker or (
            hit.attempt.actor if hit.attempt and hit.attempt.success else None
        )
        attacker_id, target_id = _get_id(attacker), _get_id(hit.target)
        if hit.fells_target and attacker_id and target_id not in (0, attacker_id):
            felled_by_attacker.setdefault(attacker_id, {}).setdefault(target_id, hit.target)
    return felled_by_attacker
