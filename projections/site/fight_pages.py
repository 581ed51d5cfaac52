"""Builds a site's page for each fight, with the replay first."""

from collections.abc import Iterable, Sequence
from itertools import dropwhile

from rollbook.domain.rules.fights import FightStarted
from rollbook.domain.rules.recap_edits import RecapEdited
from rollbook.domain.step import Step
from rollbook.projections.odds.game_odds import Odds
from rollbook.projections.recap.analysis.corrections import RetroactiveChanges
from rollbook.projections.recap.analysis.participants import (
    Participants,
    build_damage_table,
    build_luck_table,
)
from rollbook.projections.recap.analysis.results import is_story_step
from rollbook.projections.recap.chart import build_strength_chart
from rollbook.projections.recap.document import (
    Document,
    Figure,
    Heading,
    Item,
    Page,
    Text,
    UserText,
    build_section,
)
from rollbook.projections.recap.edits import apply_edits
from rollbook.projections.recap.paragraphs import build_paragraphs
from rollbook.projections.recap.passages.fight import FightNarrator
from rollbook.projections.recap.passages.segment import SessionSegment
from rollbook.projections.recap.passages.subjects import SubjectDescriber
from rollbook.projections.recap.phrases import (
    build_sentence,
    fill_template,
    join_texts,
)
from rollbook.projections.recap.sitting_recap import build_damage_blocks
from rollbook.projections.recap.sitting_summary import SittingSummary
from rollbook.projections.recap.story import select_story_passages
from rollbook.projections.replay.analysis.timeline import Timeline
from rollbook.projections.site.digest import EveningDigest
from rollbook.projections.site.stored_text import StoredItem
from rollbook.projections.view import AnyView


class FightPages:
    """Builds fight pages. `sessions` are the digests of all the sessions."""

    def __init__(
        self, view: AnyView, home_link: UserText, sessions: Iterable[EveningDigest], *, gm: bool
    ) -> None:
        self._view, self._odds, self._home_link, self._gm = view, view.odds, home_link, gm
        self._session_labels_by_fight: dict[int, list[Text]] = {}
        self._retroactive_changes = RetroactiveChanges()
        for session in sessions:
            for fight in session.fights:
                self._session_labels_by_fight.setdefault(fight, []).append((session.link,))

    def build_fight_page_and_item(
        self,
        fight: Timeline,
        retroactive_changes: RetroactiveChanges,
        edits: Sequence[RecapEdited] = (),
    ) -> tuple[Document, StoredItem]:
        """Return the page of `fight`, and its item for the contents page.

        `retroactive_changes` are those of the sessions in which the fight took place.
        """
        self._retroactive_changes = retroactive_changes
        title = UserText(fight.title, Page("fight", fight.number))
        return self.build_fight_page(fight, edits), StoredItem.from_item(
            Item((title,), self._describe_outcome(fight))
        )

    def build_imported_fight_page_and_item(
        self,
        fight: Timeline,
        sitting: int | None,
        later_steps: Sequence[Step],
        edits: Sequence[RecapEdited] = (),
    ) -> tuple[Document, StoredItem]:
        """Return the page and the item of an imported `fight`, which began in `sitting`.

        `later_steps` are the disputes and rulings about it.
        """
        summary = SittingSummary(list(fight.steps.values()), fight.stars, later_steps, gm=self._gm)
        summary.apply_edits(edits)
        part, fight_summary = next(
            (part, part.fight_summary) for part in summary.parts if part.fight_summary
        )
        passages = select_story_passages(part.passages, summary.group_names, full=False)
        story = (fight_summary.figure, *build_section("The story", *build_paragraphs(passages)))
        sitting_link = (
            (UserText(f"Sitting {sitting}", Page("sitting", sitting)),) if sitting else ()
        )
        title = fill_template("Fight {}: {}", str(fight.number), UserText(fight.title))
        document = (
            Heading(1, title, join_texts([(self._home_link,), sitting_link], " · ")),
            *map(summary.renumbering.restore_event_numbers, story),
            *build_damage_blocks(summary),
        )
        sentences = (
            build_sentence(passage.content)
            for passage in passages
            if passage.kind in ("opening", "outcome") and isinstance(passage.content, tuple)
        )
        return document, StoredItem.from_item(Item((fight_summary.title,), join_texts(sentences)))

    def _describe_outcome(self, fight: Timeline) -> Text:
        """Describe the outcome of the whole `fight`.

        A session's recap covers only its own portion.
        """
        story_steps = filter(is_story_step, fight.steps.values())
        steps = list(dropwhile(lambda step: not isinstance(step.event, FightStarted), story_steps))
        subjects = SubjectDescriber(self._view, steps)
        segment = SessionSegment(self._view, Odds(), steps, {}, subjects, self._retroactive_changes)
        return build_sentence(FightNarrator(fight, segment).describe_outcome())

    def build_fight_page(self, fight: Timeline, edits: Sequence[RecapEdited]) -> Document:
        """Build the page for the whole of `fight`, which may span several sessions."""
        story_steps = filter(is_story_step, fight.steps.values())
        steps = list(dropwhile(lambda step: not isinstance(step.event, FightStarted), story_steps))
        struck_events = {n for n, step in fight.steps.items() if step.struck}
        subjects, participants = SubjectDescriber(self._view, steps, struck_events), Participants()
        segment = SessionSegment(
            self._view, self._odds, steps, fight.stars, subjects, self._retroactive_changes
        )
        participants.add_results(steps, segment.corrected_results, is_in_session=True)
        candidate_passages = apply_edits(FightNarrator(fight, segment).build_passages(), edits)
        passages = select_story_passages(
            candidate_passages, participants.find_group_names(), full=False
        )
        subtitle = join_texts(
            [(self._home_link,), *self._session_labels_by_fight.get(fight.number, ())], " · "
        )
        return (
            Heading(
                1, fill_template("Fight {}: {}", str(fight.number), UserText(fight.title)), subtitle
            ),
            Figure(fight.number, min(fight.steps), max(fight.steps), build_strength_chart(fight)),
            *build_section("The story", *build_paragraphs(passages)),
            *build_section("Damage", build_damage_table(participants)),
            *build_section("Luck", build_luck_table(participants)),
        )
