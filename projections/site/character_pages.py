"""A site's page for each character: their totals, moments, words, mentions, history and sheet."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from heapq import nlargest
from typing import NamedTuple

from rollbook.domain.core.state import AnyGameState, Character
from rollbook.domain.step import Step
from rollbook.projections.board import list_sheet_details
from rollbook.projections.recap.analysis.participants import Participants
from rollbook.projections.recap.document import (
    Block,
    Document,
    Heading,
    Item,
    ItemList,
    Page,
    Paragraph,
    Quote,
    UserText,
    build_section,
)
from rollbook.projections.recap.phrases import (
    fill_template,
    format_long_date,
    join_texts,
    spell_count,
)
from rollbook.projections.recap.selection.novelty import find_banter
from rollbook.projections.replay.analysis.visibility import get_visible_step
from rollbook.projections.site.cast import Cast, CastEntry
from rollbook.projections.site.digest import CharacterDigest, EveningDigest, Measures, Utterance
from rollbook.projections.site.digest_builder import iter_transfer_items
from rollbook.projections.site.mentions import MentionFinder
from rollbook.projections.site.stored_text import load_text
from rollbook.projections.view import AnyView

_MAX_BEST_MOMENTS = 8
_MAX_QUOTES_PER_SECTION = 20
_MAX_EXCERPT_LENGTH = 320

type _History = list[tuple[EveningDigest, list[CharacterDigest]]]
"""The evenings in which a page's subject took part, with a digest for each of its members."""


class _Excerpt(NamedTuple):
    """An `utterance` to quote. The quotation includes the character at `offset` in its text."""

    evening: EveningDigest
    utterance: Utterance
    offset: int = 0


class CharacterPages:
    """Builds the pages of `cast`. `evenings` are in chronological order."""

    def __init__(
        self,
        view: AnyView,
        home_link: UserText,
        cast: Cast,
        evenings: Sequence[EveningDigest],
        *,
        gm: bool,
    ) -> None:
        self._view, self._home_link, self._cast, self._gm = view, home_link, cast, gm
        self._histories = defaultdict[Page, _History](list)
        self._words = defaultdict[Page, list[_Excerpt]](list)
        self._mentions = defaultdict[Page, list[_Excerpt]](list)
        self._latest_transfers: dict[int, ItemList] = {}
        finder = MentionFinder(
            cast, (utterance.text for evening in evenings for utterance in evening.utterances)
        )
        for evening in evenings:
            self._add_evening(evening, finder)

    def _add_evening(self, evening: EveningDigest, finder: MentionFinder) -> None:
        entries_by_id = self._cast.entries_by_id
        digests_by_page = defaultdict[Page, list[CharacterDigest]](list)
        for character_id, digest in evening.entries.items():
            digests_by_page[entries_by_id[character_id].page].append(digest)
        for page, digests in digests_by_page.items():
            self._histories[page].append((evening, digests))
        posts = [utterance for utterance in evening.utterances if utterance.speaker_id]
        banter = {
            posts[index] for index in find_banter([(post.speaker_id, post.text) for post in posts])
        }
        for utterance in evening.utterances:
            if utterance in banter:
                continue
            offsets = finder.find_mentions(utterance.text)
            if speaker := entries_by_id.get(utterance.speaker_id):
                self._words[speaker.page].append(_Excerpt(evening, utterance))
                offsets.pop(speaker.page, None)
            for page, offset in offsets.items():
                self._mentions[page].append(_Excerpt(evening, utterance, offset))

    def add_latest_transfers(self, steps: Iterable[Step]) -> None:
        """Add the item transfers in `steps`, which are the steps since the last session ended."""
        participants = Participants()
        visible_steps = (get_visible_step(step, gm=self._gm) for step in steps)
        participants.add_item_transfers(step for step in visible_steps if step and not step.struck)
        for character_id, participant in participants.by_id.items():
            items = iter_transfer_items(participant, gm=self._gm)
            self._latest_transfers[character_id] = ItemList(tuple(items))

    def build_page(self, entry: CastEntry) -> Document:
        page, history = entry.page, self._histories[entry.page]
        player = "the GM" if entry.sheet.npc else entry.sheet.player
        player_phrase = fill_template("played by {}", UserText(player)) if player else ()
        total = Measures.combine([digest.measures for _, digests in history for digest in digests])
        is_imported = any(evening.is_imported for evening, _ in history)
        transfers = None if entry.is_group else self._latest_transfers.get(page.number)
        return (
            Heading(1, (entry.link,), join_texts([(self._home_link,), player_phrase], " · ")),
            *build_section("In all", _build_total_list(total, is_imported=is_imported)),
            *build_section("Best moments", _build_best_moment_list(history)),
            *build_section("In their own words", *_iter_quotes(self._words[page], entry.is_group)),
            *build_section("Mentions", *_iter_quotes(self._mentions[page], shows_speaker=True)),
            *build_section(
                "History",
                *_iter_history_blocks(history),
                *build_section("Since the last session", transfers, level=3),
            ),
            *self._build_sheet_section(entry),
        )

    def _build_sheet_section(self, entry: CastEntry) -> Iterator[Block]:
        if entry.is_group:
            items = (
                Item(
                    (UserText(sheet.name),),
                    (UserText("; ".join(map(": ".join, self._list_sheet_rows(sheet, game)))),),
                )
                for sheet, game in entry.members
            )
            return build_section("Latest state", ItemList(tuple(items)))
        rows = self._list_sheet_rows(*entry.members[0])
        return build_section(
            "Latest sheet" if self._gm or not entry.sheet.npc else "Latest state",
            ItemList(tuple(Item((UserText(label),), (UserText(text),)) for label, text in rows)),
        )

    def _list_sheet_rows(self, sheet: Character, game: AnyGameState) -> list[tuple[str, str]]:
        """Return labelled values. As in the room, players see only the card of an NPC."""
        card = self._view.build_card(game, sheet)
        rows = [("Status", card.status.replace("-", " "))]
        rows += [(meter.label, meter.text) for meter in card.meters]
        if card.tags:
            rows.append(("Now", ", ".join(card.tags)))
        if self._gm or not sheet.npc:
            rows += list_sheet_details(self._view, game, sheet)
        return rows


def _build_total_list(total: Measures, *, is_imported: bool) -> ItemList:
    felled_text = (spell_count(len(total.felled), "opponent"),) if total.felled else ()
    return ItemList(tuple(total.iter_items(felled_text, is_imported=is_imported)))


def _build_best_moment_list(history: _History) -> ItemList:
    """List the moments with the highest scores, in chronological order."""
    moments = [
        (digest.best_moment, evening)
        for evening, digests in history
        for digest in digests
        if digest.best_moment
    ]
    indexes = nlargest(
        _MAX_BEST_MOMENTS, range(len(moments)), key=lambda index: moments[index][0][0]
    )
    selected = (moments[index] for index in sorted(indexes))
    return ItemList(
        tuple(Item((evening.short_link,), load_text(text)) for (_, text), evening in selected)
    )


def _iter_history_blocks(history: _History) -> Iterator[Block]:
    """Yield a part for each evening with figures or lines, and one list of the other evenings."""
    other_evenings = []
    for evening, digests in history:
        if len(digests) == 1:
            items = ItemList(tuple(line.to_item() for line in digests[0].lines))
        else:
            total = Measures.combine([digest.measures for digest in digests])
            total_items = _build_total_list(total, is_imported=evening.is_imported).items
            items = ItemList((Item(("Number",), (f"{len(digests)}.",)), *total_items))
        if items.items:
            yield Heading(3, (evening.link,), (format_long_date(evening.start),))
            yield items
        else:
            other_evenings.append((evening.link,))
    if other_evenings:
        yield Paragraph(fill_template("Present in {}.", join_texts(other_evenings, "; ")))


def _iter_quotes(excerpts: Sequence[_Excerpt], shows_speaker: bool) -> Iterator[Block]:
    """Quote the longest of `excerpts`, in their own order. A repeated text is quoted once."""
    index_by_text: dict[str, int] = {}
    for index, excerpt in enumerate(excerpts):
        index_by_text.setdefault(excerpt.utterance.text, index)
    longest_texts = nlargest(_MAX_QUOTES_PER_SECTION, index_by_text, key=len)
    for index in sorted(index_by_text[text] for text in longest_texts):
        evening, utterance, offset = excerpts[index]
        speaker = (UserText(utterance.speaker),) if shows_speaker and utterance.speaker else ()
        lines = _extract_excerpt(utterance.text, offset).strip().split("\n")
        yield Quote(tuple(lines), join_texts([speaker, (evening.short_link,)], " · "))
    if omitted_count := len(index_by_text) - len(longest_texts):
        phrase = spell_count(omitted_count, "shorter post is", "shorter posts are")
        yield Paragraph((f"{phrase.capitalize()} left out.",))


def _extract_excerpt(text: str, offset: int) -> str:
    """Return at most `_MAX_EXCERPT_LENGTH` characters of `text` around `offset`, in whole words."""
    start = max(0, min(offset - _MAX_EXCERPT_LENGTH // 2, len(text) - _MAX_EXCERPT_LENGTH))
    end = start + _MAX_EXCERPT_LENGTH
    excerpt = text[start:end]
    if start:
        excerpt = f"… {excerpt.split(' ', 1)[-1]}"
    return f"{excerpt.rsplit(' ', 1)[0]} …" if end < len(text) else excerpt
