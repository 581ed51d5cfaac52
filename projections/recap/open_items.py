"""The "Still open" section of a recap: what carries over to the next session, and its causes."""

from collections.abc import Container, Iterator, Sequence

from msgspec import Struct

from rollbook.domain.core.state import Character
from rollbook.domain.rules.fights import list_standing_sides
from rollbook.projections.recap.analysis.results import Hit, iter_changed_sheets
from rollbook.projections.recap.document import Citation, Item, Page, Text, UserText
from rollbook.projections.recap.phrases import (
    build_name_span,
    build_sentence,
    fill_template,
    format_author,
    format_name_spans,
    format_series,
    join_texts,
)
from rollbook.projections.recap.session_summary import SessionSummary
from rollbook.projections.view import Card

_MAX_CITED_HITS = 4
_MAX_THREADS = 8


class OngoingEffects(Struct, frozen=True):
    """The effects, such as wounds and conditions, that one character has at the end of a session.

    `cause_events` are the numbers of this session's events that caused them. `predates_session` is
    true if the character had any of the effects before the session began.
    """

    character: UserText
    descriptions: tuple[str, ...]
    cause_events: tuple[int, ...]
    predates_session: bool


def list_ongoing_effects(session: SessionSummary) -> list[OngoingEffects]:
    """Return the ongoing effects of each character who has any at the end of `session`.

    A player character is included even if absent. An NPC is included only if present, not down, and
    not one of a group of nameless NPCs.
    """
    game, view = session.state.game, session.view
    affected_characters: dict[int, tuple[Character, tuple[str, ...]]] = {}
    for sheet in sorted(game.characters.values(), key=lambda sheet: sheet.npc):
        participant = session.participants.by_id.get(sheet.id)
        is_named = (
            participant
            and participant.is_present
            and participant.name.group_name not in session.group_names
        )
        is_notable = is_named and not view.system.is_down(sheet)
        if (is_notable or not sheet.npc) and (
            descriptions := tuple(view.list_ongoing_effects(game, sheet))
        ):
            affected_characters[sheet.id] = sheet, descriptions
    onset_events: dict[tuple[int, str], int] = {}
    last_unaffected_events: dict[int, int] = {}
    for step in session.steps_with_remedies:
        for old_sheet, new_sheet in iter_changed_sheets(step):
            if new_sheet.id in affected_characters:
                old_effects = set(view.list_ongoing_effects(step.before.game, old_sheet))
                if not old_effects:
                    last_unaffected_events[new_sheet.id] = step.event.n
                new_effects = (
                    effect
                    for effect in view.list_ongoing_effects(step.after.game, new_sheet)
                    if effect not in old_effects
                )
                onset_events |= {(new_sheet.id, effect): step.event.n for effect in new_effects}
    ongoing_effects = []
    for character_id, (sheet, descriptions) in affected_characters.items():
        cause_events = {
            onset_events[character_id, effect]
            for effect in descriptions
            if (character_id, effect) in onset_events
        }
        card = view.build_card(game, sheet)
        hits = [hit for hit in session.hits if hit.target.page == Page("character", character_id)]
        hits = [
            hit
            for hit in hits
            if _is_still_in_effect(hit, card)
            and hit.n >= last_unaffected_events.get(character_id, 0)
        ]
        if card.vigour < 1 or not cause_events.isdisjoint(hit.n for hit in hits):
            cause_events.update(
                hit.n for hit in sorted(hits, key=lambda hit: hit.severity)[-_MAX_CITED_HITS:]
            )
        predates_session = any(
            (character_id, effect) not in onset_events for effect in descriptions
        )
        ongoing_effects.append(
            OngoingEffects(
                build_name_span(sheet), descriptions, tuple(sorted(cause_events)), predates_session
            )
        )
    return ongoing_effects


def _is_still_in_effect(hit: Hit, card: Card) -> bool:
    """Return whether `card` still shows damage on a meter that `hit` changed.

    For example, a hit whose shock has since healed is not a cause of a remaining wound.
    """
    return any(
        meter.label in hit.meter_labels and meter.value != (0 if meter.rising else meter.maximum)
        for meter in card.meters
    )


def iter_open_items(
    session: SessionSummary,
    ongoing_effects: Sequence[OngoingEffects],
    described_events: Container[int],
) -> Iterator[Item]:
    """Yield an item for each open thread, an unfinished fight, ongoing effects and open disputes.

    An NPC's effects are listed only if one of their causes is in `described_events`.
    """
    for thread in session.open_threads[-_MAX_THREADS:]:
        label = "Thread, GM only" if thread.secret else "Thread"
        yield Item((label,), fill_template("{} ({})", UserText(thread.title), Citation(thread.n)))
    if older_count := len(session.open_threads[:-_MAX_THREADS]):
        yield Item(("Older threads",), (f"{older_count:,} more",))
    game = session.state.game
    if fight := game.fight:
        is_decided = len(list_standing_sides(session.view.system, game)) < 2
        status = "is decided, but not yet closed" if is_decided else "is unfinished"
        name = UserText(fight.title, Page("fight", fight.number))
        yield Item((f"Fight {fight.number}",), fill_template("{} {}.", name, status))
    characters_by_text: dict[Text, list[UserText]] = {}
    for effects in ongoing_effects:
        if effects.character.role != "hero" and not any(
            n in described_events for n in effects.cause_events
        ):
            continue
        characters_by_text.setdefault(_describe_ongoing_effects(session, effects), []).append(
            effects.character
        )
    for text, characters in characters_by_text.items():
        yield Item(format_name_spans(characters, max_items=20), text)
    for dispute in session.disputes:
        clause = fill_template(
            "{} awaits a ruling on {}",
            format_author(dispute.by),
            session.subjects.describe_subject(dispute.event),
        )
        yield Item(("Dispute",), build_sentence(clause, dispute.event, dispute.reason))


def _describe_ongoing_effects(session: SessionSummary, effects: OngoingEffects) -> Text:
    effects_text = join_texts(
        [(UserText(description),) for description in effects.descriptions], "; "
    )
    sources = (
        [fill_template("see {}", format_series([(Citation(n),) for n in effects.cause_events]))]
        if effects.cause_events
        else []
    )
    if effects.predates_session:
        sources.append(("partly from before" if sources else "from before this session",))
    text = fill_template("{} ({}).", effects_text, join_texts(sources, "; "))
    if effects.character.character_id in session.later_corrected_ids:
        text += (" That is how the session ended, before the correction above.",)
    elif any(n in session.retroactive_changes.voided_events for n in effects.cause_events):
        text += (" The GM has overturned some of that, but not yet put the sheet right.",)
    return text
