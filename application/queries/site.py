"""Generating the pages of a campaign's site.

An earlier run's page is reused if it is still valid.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from datetime import datetime
from functools import partial
from heapq import merge
from typing import Any, NamedTuple

from msgspec import Struct

from rollbook.application.games import get_view
from rollbook.application.queries.imported_history import ImportedHistory, extend_period
from rollbook.application.queries.page_cache import read_cached_notes, seal_page
from rollbook.application.queries.recaps import RecapBuilder
from rollbook.application.queries.replay import (
    build_fight_timeline,
    build_imported_timeline,
    list_referring_events,
)
from rollbook.application.queries.site_formats import FileReader, HtmlFormat, MarkdownFormat
from rollbook.application.queries.site_survey import SiteSurvey
from rollbook.application.threads import list_threads
from rollbook.domain.assembly.fights import ImportedFight
from rollbook.domain.core.event import Withheld
from rollbook.domain.rules.imports import MAX_SITTING_GAP
from rollbook.domain.step import Step
from rollbook.ledger.lookups.spans import Span, get_span_after_session
from rollbook.ledger.record import Record
from rollbook.ledger.worker_process import start_worker
from rollbook.projections.fairness.page import render_fairness_page
from rollbook.projections.pages.checker import render_checker_page
from rollbook.projections.recap.analysis.corrections import (
    RetroactiveChanges,
    compute_retroactive_changes,
)
from rollbook.projections.recap.document import Document, Item, Page, UserText
from rollbook.projections.recap.formats.site_links import SiteLinks
from rollbook.projections.replay.analysis.timeline import Timeline
from rollbook.projections.replay.analysis.visibility import get_visible_step
from rollbook.projections.site import contents
from rollbook.projections.site.cast import Cast, CastEntry
from rollbook.projections.site.character_pages import CharacterPages
from rollbook.projections.site.contents import Neighbours, build_pagination_links, find_neighbours
from rollbook.projections.site.digest import EveningDigest
from rollbook.projections.site.digest_builder import build_session_digest, build_sitting_digest
from rollbook.projections.site.fight_pages import FightPages
from rollbook.projections.site.notes import NoteRenderer, build_dice_note
from rollbook.projections.site.party_page import build_party_page
from rollbook.projections.site.search_page import render_search_page
from rollbook.projections.site.stored_text import StoredItem
from rollbook.projections.site.timeline_page import build_timeline_page

MIN_PARALLEL_GROUP_COUNT = 12
"""With fewer groups of pages to build, a worker process would not repay its start-up time."""


class _PageInputs(Struct, frozen=True):
    """Everything that a page depends on.

    `events` are the first and last event of a session or a fight, or else the page's last imported
    event. `hashes` are the chain hashes of the page's last event, and of the last event that
    affects the page. A chain hash covers every earlier event too. `link_targets` pair the id of
    each character that the page may link to with the file name of their page. `import_revisions`
    are the withdrawals and merges.
    """

    page: Page
    neighbours: Neighbours
    gm: bool
    campaign: str
    events: tuple[int, ...]
    hashes: tuple[str, str]
    withheld: list[int]
    link_targets: list[tuple[int, str]]
    import_revisions: list[int]


class _PagePlan[Notes](NamedTuple):
    """`build` returns the rendered `page`, and the notes that other pages need from it."""

    page: Page
    inputs: object
    notes_type: type[Notes]
    build: Callable[[], tuple[str, Notes]]


class Site:
    """The players' site or, with `gm`, the GM's. With `markdown`, its pages are linked notes."""

    def __init__(
        self, record: Record, read_published: FileReader, *, gm: bool, markdown: bool = False
    ) -> None:
        self._record, self._gm, self._markdown = record, gm, markdown
        self._history = ImportedHistory(record, gm=gm)
        self._survey = survey = SiteSurvey(record, self._history, gm=gm)
        self._view, self._campaign = get_view(record), survey.state.record.name
        self._home_link = UserText(self._campaign, Page("index"))
        self._import_revisions = [entry.n for entry in record.query_index("import-revision", "")]
        self._recaps = RecapBuilder(record, gm=gm)
        self._retroactive_changes: dict[int, RetroactiveChanges] = {}
        self._notes: dict[Page, Any] = {}
        self._cast = cast = Cast(survey.last_seen)
        self._generator_mark = mark = (
            f"Rollbook chronicle {record.get_hash(1)[:32]} for {'the GM' if gm else 'players'}"
        )
        """Written into each page, so that a later run recognises the page and its audience."""
        self._format = (
            MarkdownFormat(read_published, NoteRenderer(cast, mark))
            if markdown
            else HtmlFormat(read_published, self._campaign, mark)
        )
        self.index_file_name = self._format.get_file_name(Page("index"))
        pages = {character_id: entry.page for character_id, entry in cast.entries_by_id.items()}
        self._page_numbers = {character_id: page.number for character_id, page in pages.items()}
        self._link_targets = [
            (character_id, self._format.get_file_name(page)) for character_id, page in pages.items()
        ]

    def iter_files(self, report_progress: Callable[[int], None]) -> Iterator[tuple[str, bytes]]:
        """Yield the name and content of each file, generating them lazily.

        `report_progress` receives a value from 0 to the number of events.
        """
        return self._format.iter_files(self._iter_pages(report_progress))

    def build_sealed_page(self, page: Page) -> bytes:
        """Build `page`, which must be about an evening or a fight."""
        return self._build_page(self._plan_page(page))

    def _iter_pages(self, report_progress: Callable[[int], None]) -> Iterator[tuple[Page, bytes]]:
        survey, groups = self._survey, self._list_page_groups()
        pages = [page for group in groups for page in group]
        stale_groups = deque[list[_PagePlan[Any]]]()
        for group in groups:
            stale_plans = []
            for plan in map(self._plan_page, group):
                if self._load_notes(plan, content := self._format.read_sealed_page(plan.page)):
                    yield plan.page, content
                else:
                    stale_plans.append(plan)
            if stale_plans:
                stale_groups.append(stale_plans)
        with self._start_worker(stale_groups) as worker_pages:
            yield from self._iter_dice_pages()
            for page, content in self._iter_built_pages(stale_groups, worker_pages):
                report_progress(survey.state.n * len(self._notes) // len(pages))
                yield page, content
        sittings = [self._notes[page] for page in pages if page.kind == "sitting"]
        sessions = [self._notes[page] for page in pages if page.kind == "session"]
        fights = [self._notes[Page("fight", number)].to_item() for number in survey.fight_numbers]
        evenings = list(merge(sittings, sessions, key=lambda evening: evening.start))
        characters = CharacterPages(self._view, self._home_link, self._cast, evenings, gm=self._gm)
        characters.add_latest_transfers(self._recaps.list_steps_since_last_session())
        for entry in self._cast:
            plan = self._plan_character_page(entry, characters.build_page(entry))
            content = self._format.read_sealed_page(entry.page)
            yield entry.page, content if self._load_notes(plan, content) else self._build_page(plan)
        for page, text in self._iter_overview_pages(evenings, fights):
            yield page, text.encode()

    def _list_page_groups(self) -> list[list[Page]]:
        """Group the pages of evenings and fights. A played fight needs its session's notes."""
        survey = self._survey
        groups = [[Page("session", number)] for number in range(1, len(survey.sessions) + 1)]
        groups += ([Page("sitting", span.number)] for span in self._history.list_sitting_spans())
        for number in survey.fight_numbers:
            span = survey.played_fights.get(number)
            if span and (sessions := self._list_sessions_during(span)):
                groups[sessions[-1] - 1].append(Page("fight", number))
            else:
                groups.append([Page("fight", number)])
        return groups

    def _iter_built_pages(
        self, groups: deque[list[_PagePlan[Any]]], worker_pages: dict[Page, bytes]
    ) -> Iterator[tuple[Page, bytes]]:
        """Build `groups` from the first, and take them from the last as the worker builds them."""
        while groups:
            for plan in groups.pop() if groups[-1][-1].page in worker_pages else groups.popleft():
                # The seal does not match if a write has changed the record under the worker.
                is_valid = self._load_notes(plan, content := worker_pages.pop(plan.page, b""))
                yield plan.page, content if is_valid else self._build_page(plan)

    def _start_worker(
        self, groups: Sequence[Sequence[_PagePlan[Any]]]
    ) -> AbstractContextManager[dict[Page, bytes]]:
        if not self._record.reopen or len(groups) < MIN_PARALLEL_GROUP_COUNT:
            return nullcontext({})
        pages = [plan.page for group in reversed(groups) for plan in group]
        reopen, gm, markdown = self._record.reopen, self._gm, self._markdown
        return start_worker(partial(_iter_worker_pages, reopen, pages, gm=gm, markdown=markdown))

    def _iter_dice_pages(self) -> Iterator[tuple[Page, bytes]]:
        for report in self._survey.fairness_reports:
            page = Page("dice-by-player" if report.by_player else "dice")
            if self._markdown:
                note = build_dice_note(self._home_link, report)
                text = self._format.render_page(page, note, self._build_links(self._survey.state.n))
            else:
                mark = self._generator_mark
                text = render_fairness_page(self._campaign, report, generator_tag=mark)
            yield page, text.encode()

    def _iter_overview_pages(
        self, evenings: Sequence[EveningDigest], fights: Sequence[Item]
    ) -> Iterator[tuple[Page, str]]:
        """Yield the pages about the whole campaign, which every run renders again."""
        survey, home_link, cast = self._survey, self._home_link, self._cast
        threads, mark = list_threads(self._record, gm=self._gm), self._generator_mark
        session_ends = [span.last for span in survey.sessions]
        footer = contents.NOTES_FOOTER if self._markdown else contents.HTML_FOOTER
        documents = {
            Page("index"): contents.build_contents_page(
                home_link, cast, threads, fights, evenings, footer, gm=self._gm
            ),
            Page("timeline"): build_timeline_page(home_link, cast, evenings, threads, session_ends),
            Page("party"): build_party_page(home_link, cast, evenings),
        }
        links = self._build_links(survey.state.n)
        for page, document in documents.items():
            yield page, self._format.render_page(page, document, links)
        if not self._markdown:
            search_page = render_search_page(self._campaign, mark, cast, threads, fights, evenings)
            yield Page("search"), search_page
            yield Page("verify"), render_checker_page(mark)

    def _load_notes(self, plan: _PagePlan[Any], content: bytes) -> bool:
        """Return whether `content` was sealed with `plan.inputs`, and if so keep its notes."""
        if (notes := read_cached_notes(content, plan.notes_type, plan.inputs)) is not None:
            self._notes[plan.page] = notes
        return notes is not None

    def _build_page(self, plan: _PagePlan[Any]) -> bytes:
        """Return the sealed page of `plan`, and keep its notes."""
        text, self._notes[plan.page] = plan.build()
        return seal_page(text, self._notes[plan.page], plan.inputs)

    def _get_session_digest(self, number: int) -> EveningDigest:
        if (page := Page("session", number)) not in self._notes:
            self.build_sealed_page(page)
        digest: EveningDigest = self._notes[page]
        return digest

    def _plan_page(self, page: Page) -> _PagePlan[Any]:
        if page.kind == "session":
            return self._plan_session_page(page.number)
        if page.kind == "sitting":
            return self._plan_sitting_page(page.number)
        if imported_fight := self._survey.imported_fights.get(page.number):
            return self._plan_imported_fight_page(imported_fight)
        return self._plan_fight_page(page.number)

    def _plan_sitting_page(self, number: int) -> _PagePlan[EveningDigest]:
        page, spans = Page("sitting", number), self._history.list_sitting_spans()
        span, neighbours = spans[number - 1], find_neighbours(number, range(1, len(spans) + 1))
        start, end = span.start - MAX_SITTING_GAP, span.end + MAX_SITTING_GAP
        fights = [
            fight
            for fight in self._survey.imported_fights.values()
            if fight.start <= end and start <= fight.end
        ]
        # An event belongs to the nearest sitting, so an adjacent sitting may take some of them.
        nearby_spans = [
            other
            for other in spans[max(0, number - 2) : number + 1]
            if other.start - MAX_SITTING_GAP <= end and start <= other.end + MAX_SITTING_GAP
        ]
        inputs = self._build_imported_inputs(page, neighbours, start, end, fights), nearby_spans

        def build_page() -> tuple[str, EveningDigest]:
            sitting = self._recaps.load_sitting(span)
            recap = self._recaps.build_sitting_recap(sitting)
            links = self._build_imported_links([*sitting.steps, *sitting.later_steps])
            summary = self._recaps.summarise_sitting(sitting)
            digest = build_sitting_digest(summary, span, recap, links.character_ids)
            return self._render_in_series(page, neighbours, recap, links), digest

        return _PagePlan(page, inputs, EveningDigest, build_page)

    def _plan_imported_fight_page(self, fight: ImportedFight) -> _PagePlan[StoredItem]:
        page = Page("fight", fight.number)
        neighbours = find_neighbours(page.number, self._survey.fight_numbers)
        inputs = self._build_imported_inputs(page, neighbours, fight.start, fight.end, [fight])

        def build_page() -> tuple[str, StoredItem]:
            timeline = build_imported_timeline(self._record, self._history, fight, gm=self._gm)
            steps = list(timeline.steps.values())
            later_steps = self._recaps.list_later_steps(steps)
            fight_pages = FightPages(self._view, self._home_link, (), gm=self._gm)
            document, item = fight_pages.build_imported_fight_page_and_item(
                timeline, fight.sitting, later_steps, self._recaps.edits.list_imported_edits(steps)
            )
            links = self._build_imported_links([*steps, *later_steps])
            return self._render_in_series(page, neighbours, document, links, timeline), item

        return _PagePlan(page, inputs, StoredItem, build_page)

    def _build_imported_inputs(
        self,
        page: Page,
        neighbours: Neighbours,
        start: datetime,
        end: datetime,
        fights: Sequence[ImportedFight],
    ) -> object:
        """Return the inputs of a page about `fights` and the time from `start` to `end`.

        The imported events themselves are not read, since the chain hash of the last covers them.
        """
        record, gm = self._record, self._gm
        numbers = self._survey.references.list_imported_events(*extend_period(start, end, fights))
        later_numbers = {event.n for event in list_referring_events(record, numbers, 0)}
        later_steps = [
            step
            for step in record.list_steps(sorted(later_numbers), for_players=not gm)
            if type(step.event) is not Withheld and (gm or not step.event.blind)
        ]
        revisions = record.list_revisions(min(numbers), max(numbers))
        last = max([*numbers, *(step.event.n for step in later_steps)])
        return (
            self._build_page_inputs(page, neighbours, (last,), last, last),
            fights,
            self._recaps.edits.list_edit_numbers(numbers, fights),
            [(step.event.n, step.struck, step.amended) for step in later_steps],
            [event for event in revisions if gm or event.privacy != "G"],
        )

    def _build_imported_links(self, steps: Sequence[Step]) -> SiteLinks:
        targets = self._list_link_targets(max(step.event.n for step in steps))
        return SiteLinks(dict(targets), shared_pages=self._page_numbers)

    def _plan_session_page(self, number: int) -> _PagePlan[EveningDigest]:
        page, survey = Page("session", number), self._survey
        span = survey.sessions[number - 1]
        neighbours = find_neighbours(number, range(1, len(survey.sessions) + 1))
        known_by = get_span_after_session(self._record, number).last
        inputs = self._build_page_inputs(
            page, neighbours, tuple(span), survey.last_dependencies[number - 1], known_by
        )

        def build_page() -> tuple[str, EveningDigest]:
            summary, links = self._recaps.summarise_session(number), self._build_links(known_by)
            self._retroactive_changes[number] = summary.retroactive_changes
            recap = self._recaps.build_recap_from_summary(summary)
            digest = build_session_digest(summary, recap, links.character_ids)
            return self._render_in_series(page, neighbours, recap, links), digest

        return _PagePlan(page, inputs, EveningDigest, build_page)

    def _plan_fight_page(self, number: int) -> _PagePlan[StoredItem]:
        page, survey = Page("fight", number), self._survey
        span, neighbours = (
            survey.played_fights[number],
            find_neighbours(number, survey.fight_numbers),
        )
        sessions = self._list_sessions_during(span)
        last_dependency = max(
            [
                survey.references.find_last_relevant_event(*span),
                *(survey.last_dependencies[n - 1] for n in sessions),
            ]
        )
        inputs = self._build_page_inputs(page, neighbours, tuple(span), last_dependency, span.last)

        def build_page() -> tuple[str, StoredItem]:
            fight = build_fight_timeline(self._record, number, gm=self._gm)
            digests = map(self._get_session_digest, sessions)
            fight_pages = FightPages(self._view, self._home_link, digests, gm=self._gm)
            document, item = fight_pages.build_fight_page_and_item(
                fight,
                self._combine_retroactive_changes(sessions, span),
                self._recaps.edits.list_played_edits(*span),
            )
            links = self._build_links(span.last)
            return self._render_in_series(page, neighbours, document, links, fight), item

        return _PagePlan(page, inputs, StoredItem, build_page)

    def _list_sessions_during(self, span: Span) -> list[int]:
        return [
            number
            for number, (first, last) in enumerate(self._survey.sessions, 1)
            if first <= span.last and span.first <= last
        ]

    def _plan_character_page(self, entry: CastEntry, document: Document) -> _PagePlan[bool]:
        """Plan the page of `entry`.

        It links to no character or event later than its subject's retirement, so it stays cached.
        """
        survey = self._survey
        last = max(survey.retired.get(sheet.id, survey.state.n) for sheet, _ in entry.members)
        sessions = [span for span in survey.sessions if span.first <= last]
        fights = {n: span for n, span in survey.played_fights.items() if span.first <= last}
        targets = self._list_link_targets(last)
        inputs = (entry.page, self._generator_mark, document, targets, sessions, fights)

        def build_page() -> tuple[str, bool]:
            links = SiteLinks(
                dict(targets), sessions, list(fights.values()), list(fights), self._page_numbers
            )
            return self._format.render_page(entry.page, document, links), True

        return _PagePlan(entry.page, inputs, bool, build_page)

    def _combine_retroactive_changes(self, sessions: list[int], fight: Span) -> RetroactiveChanges:
        """Combine the retroactive changes of `sessions`, which are those that overlap `fight`.

        If `fight` ends after the last session, include the changes of the play since that session.
        """
        combined, spans = RetroactiveChanges(), self._survey.sessions
        for number in sessions:
            if number not in self._retroactive_changes:
                self._retroactive_changes[number] = self._recaps.summarise_session(
                    number
                ).retroactive_changes
            combined |= self._retroactive_changes[number]
        if fight.last >= (first := spans[-1].last + 1 if spans else 1):
            steps = self._record.iter_steps(first, self._survey.state.n, for_players=not self._gm)
            visible_steps = (
                get_visible_step(step, gm=self._gm) for step in steps if not step.struck
            )
            combined |= compute_retroactive_changes(
                self._view, [step for step in visible_steps if step]
            )
        return combined

    def _build_page_inputs(
        self,
        page: Page,
        neighbours: Neighbours,
        events: tuple[int, ...],
        last_dependency: int,
        known_by: int,
    ) -> _PageInputs:
        """The page may link to the characters whom the reader knew of by event `known_by`."""
        return _PageInputs(
            import_revisions=self._import_revisions,
            page=page,
            neighbours=neighbours,
            gm=self._gm,
            campaign=self._campaign,
            events=events,
            hashes=(self._record.get_hash(events[-1]), self._record.get_hash(last_dependency)),
            withheld=self._survey.references.list_withheld_events(max(events[-1], last_dependency)),
            link_targets=self._list_link_targets(known_by),
        )

    def _list_link_targets(self, known_by: int) -> list[tuple[int, str]]:
        return self._link_targets[: self._survey.count_known_characters(known_by)]

    def _build_links(self, known_by: int) -> SiteLinks:
        fights, targets = self._survey.played_fights, dict(self._list_link_targets(known_by))
        return SiteLinks(
            targets, self._survey.sessions, list(fights.values()), list(fights), self._page_numbers
        )

    def _render_in_series(
        self,
        page: Page,
        neighbours: Neighbours,
        document: Document,
        links: SiteLinks,
        fight: Timeline | None = None,
    ) -> str:
        document += build_pagination_links(page, neighbours)
        return self._format.render_page(page, document, links, fight)


def _iter_worker_pages(
    reopen: Callable[[], Record], pages: Sequence[Page], *, gm: bool, markdown: bool
) -> Iterator[tuple[Page, bytes]]:
    with reopen() as record:
        site = Site(record, lambda _: b"", gm=gm, markdown=markdown)
        for page in pages:
            yield page, site.build_sealed_page(page)
