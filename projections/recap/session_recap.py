"""Builds a session's recap document, section by section."""

from collections.abc import Iterable, Iterator
from fractions import Fraction

from rollbook.domain.step import Proof
from rollbook.projections.odds.game_odds import format_percent
from rollbook.projections.recap.analysis.evidence import LogEvidence
from rollbook.projections.recap.analysis.participants import (
    build_damage_table,
    build_luck_table,
    describe_attendance,
)
from rollbook.projections.recap.analysis.results import Attempt
from rollbook.projections.recap.document import (
    Block,
    Citation,
    Code,
    Document,
    Heading,
    Item,
    ItemList,
    Page,
    Paragraph,
    Text,
    UserText,
    build_section,
)
from rollbook.projections.recap.open_items import iter_open_items, list_ongoing_effects
from rollbook.projections.recap.paragraphs import build_paragraphs
from rollbook.projections.recap.parts import PlaySummary
from rollbook.projections.recap.passages.damage import build_hit_clause
from rollbook.projections.recap.passages.free_rolls import FreeRollStatistics
from rollbook.projections.recap.phrases import (
    build_sentence,
    fill_template,
    format_author,
    format_long_date,
    format_series,
    join_texts,
    quote_user_text,
    spell_count,
)
from rollbook.projections.recap.session_summary import SessionSummary
from rollbook.projections.recap.story import (
    describe_edits,
    list_candidate_passages,
    list_story_blocks,
    select_story_passages,
)

_PROOF_PHRASES: dict[Proof, tuple[str, str]] = {
    "witnessed": (
        "is proven from its witnesses' values",
        "are proven from their witnesses' values",
    ),
    "proven": ("is proven from the session's seed", "are proven from the session's seed"),
    "sealed": ("can be proven once the session ends", "can be proven once the session ends"),
    "table": ("was typed in from physical dice", "were typed in from physical dice"),
    "unproven": (
        "cannot be proven, its seed being lost",
        "cannot be proven, their seed being lost",
    ),
    "failed": ("DOES NOT FOLLOW from the session's seed", "DO NOT FOLLOW from the session's seed"),
}
"""The singular and plural predicate for each proof status of a roll."""
_MIN_UPSET_SURPRISE = Fraction(3, 5)
_MIN_DICE_PER_AVERAGE = 3
"""The Luck table omits an average of fewer dice than this."""


def iter_gm_notice(gm: bool) -> Iterator[Block]:
    if gm:
        yield Paragraph(("This is the GM's copy: it includes what is secret from the players.",))


def build_session_recap(session: SessionSummary, receipt: str, *, full: bool = False) -> Document:
    """Build the recap of `session`. `receipt` is the receipt of its last event."""
    campaign = UserText(session.state.record.name, Page("index"))
    ongoing_effects = list_ongoing_effects(session)
    free_rolls = session.compute_free_roll_statistics()
    candidate_passages = list_candidate_passages(session, ongoing_effects)
    story_passages = select_story_passages(candidate_passages, session.group_names, full=full)
    postscript_passages = select_story_passages(session.postscript, session.group_names, full=full)
    described_events = {
        n for passage in (*story_passages, *postscript_passages) for n in passage.event_numbers
    }
    omitted_quote_count = sum(
        passage.is_quote and not passage.edit for passage in candidate_passages
    ) - sum(passage.is_quote and not passage.edit for passage in story_passages)
    return (
        Heading(
            1,
            format_session_title(session),
            fill_template("{} · {}", campaign, _format_session_time(session)),
        ),
        *iter_gm_notice(session.gm),
        *describe_attendance(session.participants),
        *(list_story_blocks(session, story_passages) or _build_empty_story(session)),
        *build_section("After the session", *build_paragraphs(postscript_passages)),
        *build_section(
            "Still open",
            ItemList(tuple(iter_open_items(session, ongoing_effects, described_events))),
        ),
        *build_section(
            "Best and worst", ItemList(tuple(_iter_best_and_worst_items(session, free_rolls)), True)
        ),
        *build_section("Damage", build_damage_table(session.participants)),
        *build_section(
            "Luck",
            build_luck_table(session.participants),
            free_rolls.build_table(_MIN_DICE_PER_AVERAGE),
        ),
        *build_section(
            "The record",
            Paragraph(_describe_record(session, omitted_quote_count)),
            _build_receipt_paragraph(session, receipt),
        ),
    )


def _build_empty_story(session: SessionSummary) -> Iterator[Block]:
    predicate = (
        "passes with nothing to tell" if session.close_event else "has nothing to tell so far"
    )
    return build_section("The evening", Paragraph((f"The session {predicate}.",)))


def format_session_title(session: SessionSummary, page: Page | None = None) -> Text:
    start_event = session.start_event
    return (
        UserText(
            f"Session {start_event.number}"
            + (f": {start_event.title}" if start_event.title else ""),
            page,
        ),
    )


def _format_session_time(session: SessionSummary) -> str:
    suffix = "" if session.close_event else " · still in play"
    return (
        f"{format_long_date(session.start.real_time)}, "
        f"{session.start.format_range_to(session.end)}{suffix}"
    )


def iter_upset_items(attempts: Iterable[Attempt], overturned_events: set[int]) -> Iterator[Item]:
    """Yield an item for the least likely success, and one for the least likely failure.

    An attempt qualifies if its surprise is at least `_MIN_UPSET_SURPRISE` and it does not depend on
    any of the `overturned_events`. The earliest attempt wins a tie.
    """
    upsets = [
        attempt
        for attempt in attempts
        if attempt.surprise >= _MIN_UPSET_SURPRISE
        and overturned_events.isdisjoint(attempt.event_chain)
    ]
    for success, label in ((True, "Longest shot"), (False, "Worst luck")):
        if matching_upsets := [attempt for attempt in upsets if attempt.success == success]:
            upset = max(matching_upsets, key=lambda attempt: attempt.surprise)
            failure_phrase = "is only a draw" if upset.degree == "tie" else "fails"
            result_phrase = "succeeds, with" if success else f"{failure_phrase}, despite"
            clause = fill_template(
                "{} {} a chance of {}",
                upset.noun_phrase,
                result_phrase,
                format_percent(upset.chance or 0),
            )
            yield Item((label,), build_sentence(clause, upset.roll_event))


def _iter_best_and_worst_items(
    session: SessionSummary, free_rolls: FreeRollStatistics
) -> Iterator[Item]:
    """Yield the player characters' upsets, and the hardest hit by any character.

    If `session` has only free rolls, also yield the rarest rolls in `free_rolls`.
    """
    hero_attempts = (attempt for attempt in session.attempts if attempt.actor.role == "hero")
    yield from iter_upset_items(hero_attempts, session.overturned_events)
    yield from iter_fight_highlights(session)
    if session.has_only_free_rolls:
        yield from free_rolls.iter_rarest_roll_items()


def iter_fight_highlights(session: PlaySummary) -> Iterator[Item]:
    """Yield an item for each hero's natural 20 on a death save, and one for the hardest hit."""
    for passage in session.passages:
        is_by_hero = passage.actor and passage.actor.role == "hero"
        if passage.kind == "natural-20" and is_by_hero and not passage.is_corrected:
            assert isinstance(passage.content, tuple)
            yield Item(
                ("Back from the brink",), build_sentence(passage.content, passage.cited_event)
            )
    yield from _iter_hardest_hit_items(session)


def _iter_hardest_hit_items(session: PlaySummary) -> Iterator[Item]:
    """Yield an item for the hardest of several hits with a known attacker, unless it is tied."""
    live_hits = [hit for hit in session.effective_hits if not hit.is_overkill]
    effective_hits = [hit for hit in live_hits if hit.damage and hit.attacker]
    if len(effective_hits) > 1:
        # In a log, damage with no known attacker may still have come from an attack.
        rivals = live_hits if session.view.is_imported else effective_hits
        max_severity = max(hit.severity for hit in rivals)
        if session.view.is_imported and _has_larger_unapplied_roll(session, max_severity[1]):
            return
        hardest_hits = [
            hit
            for hit in session.hits
            if hit.attacker and hit.severity == max_severity and not hit.is_overkill
        ]
        for hit in (
            hardest_hits if sum(hit.severity == max_severity for hit in effective_hits) == 1 else ()
        ):
            yield Item(("Hardest blow",), build_sentence(build_hit_clause(hit), hit.n, hit.purpose))


def _has_larger_unapplied_roll(session: PlaySummary, damage: int) -> bool:
    """Return whether a log has a roll above `damage` that may have been applied unrecorded."""
    evidence = LogEvidence(session.steps)
    return any(
        roll.amount > damage and not (roll.is_healing or roll.n in evidence.applied_numbers)
        for _, roll, _, _ in evidence.rolls
    )


def _describe_record(session: SessionSummary, omitted_quote_count: int) -> Text:
    """Describe the dice proofs, the mixed-in words, the undos and the omitted quotes."""
    proof_clauses = [
        (spell_count(count, f"roll {forms[0]}", f"rolls {forms[1]}"),)
        for proof, forms in _PROOF_PHRASES.items()
        if (count := session.proof_counts[proof])
    ]
    prefix = "" if session.gm else "of the dice in the open, "
    no_dice_clause = "no dice were rolled" if session.gm else "no dice were rolled in the open"
    sentences = [
        build_sentence(
            fill_template("{}{}", prefix, join_texts(proof_clauses, "; "))
            if proof_clauses
            else (no_dice_clause,)
        )
    ]
    if contributions := [
        fill_template("{} from {}", quote_user_text(mixed_words), format_author(author_name))
        for author_name, mixed_words in session.mixed_words
    ]:
        sentences.append(
            build_sentence(fill_template("mixed into the dice: {}", format_series(contributions)))
        )
    if session.undo_events:
        undos = format_series([(Citation(n),) for n in session.undo_events])
        sentences.append(
            build_sentence(fill_template("what was undone at {} is left out here", undos))
        )
    if omitted_quote_count:
        omitted_phrase = spell_count(omitted_quote_count, "post or note is", "posts and notes are")
        sentences.append(build_sentence(fill_template("{} left out for length", omitted_phrase)))
    return join_texts([*sentences, describe_edits(session.passages)])


def _build_receipt_paragraph(session: SessionSummary, receipt: str) -> Paragraph:
    label = "Closing receipt" if session.close_event else "Receipt so far"
    return Paragraph(fill_template("{}: {}", label, Code(receipt)))
