"""Reading a record for the recap of some sessions, or of one sitting.

The output formats are imported lazily, since some are slow to import.
"""

from bisect import bisect_left
from collections.abc import Iterable
from typing import Any, NamedTuple

from rollbook.application.games import get_view
from rollbook.application.queries.imported_history import ImportedHistory
from rollbook.application.queries.recap_edits import RecapEdits
from rollbook.application.queries.replay import (
    build_fight_timeline,
    build_range_timeline,
    collect_active_stars,
    collect_stars,
    list_events_about,
)
from rollbook.application.threads import list_open_threads
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import Event
from rollbook.domain.core.message import CommandLine, Hint
from rollbook.domain.core.roll import Rolled
from rollbook.domain.imported.revisions import is_imported
from rollbook.domain.rules.corrections import Corrected, Disputed, Ruled
from rollbook.domain.rules.items import ItemGiven, ItemTaken
from rollbook.domain.rules.recap_edits import RecapEdited
from rollbook.domain.step import Step
from rollbook.ledger.lookups.imported import iter_effective_events, iter_effective_steps
from rollbook.ledger.lookups.spans import get_session_span, get_span_after_session
from rollbook.ledger.record import Record
from rollbook.projections.recap.analysis.corrections import (
    RetroactiveChanges,
    compute_retroactive_changes,
)
from rollbook.projections.recap.document import Document, Figure, get_document_title
from rollbook.projections.recap.edits import PassageEntry, iter_passage_entries
from rollbook.projections.recap.open_items import list_ongoing_effects
from rollbook.projections.recap.session_recap import build_session_recap
from rollbook.projections.recap.session_summary import SessionSummary
from rollbook.projections.recap.sitting_recap import build_sitting_recap, build_undated_recap
from rollbook.projections.recap.sitting_summary import SittingSummary
from rollbook.projections.recap.story import list_candidate_passages, select_story_passages
from rollbook.projections.replay.analysis.stars import Stars
from rollbook.projections.replay.analysis.timeline import Timeline
from rollbook.projections.replay.analysis.visibility import get_visible_step
from rollbook.projections.sittings import (
    SittingSpan,
    find_sitting_number,
    get_sitting,
    get_source_time,
)
lazy from rollbook.projections.recap.brief import build_brief
lazy from rollbook.projections.recap.formats import bbcode, discord, html, markdown, text


class LoadedSitting(NamedTuple):
    """An imported sitting, with its stars. `later_steps` are the disputes and rulings about it."""

    span: SittingSpan
    steps: list[Step]
    stars: Stars
    later_steps: list[Step]
    edits: list[RecapEdited]


class RecapBuilder:
    """Builds the players' recaps of a record or, with `gm`, the GM's."""

    def __init__(self, record: Record, *, gm: bool, full: bool = False) -> None:
        self._record, self.gm, self._full = record, gm, full
        self._view, self._campaign = get_view(record), record.state.record.name
        self._history = ImportedHistory(record, gm=gm)
        self.edits = RecapEdits(record)

    def build_selected_recap(
        self, numbers: range | None, sitting: int | None
    ) -> tuple[Document, str, dict[str, Any]]:
        """Return `(recap, title, JSON fields)` for the sessions in `numbers`, or for `sitting`.

        The default is the latest session. A campaign with only imported rolls defaults to its
        latest sitting, or else to the rolls that have no timestamp.
        """
        latest = self._record.state.record.sessions
        if sitting is not None or not (numbers or latest):
            all_sittings = self._history.list_sitting_spans()
            if (sitting == 0 or not (sitting or all_sittings)) and (
                undated := self.build_undated_recap()
            ):
                return undated, get_document_title(undated), {"sessions": [], "sitting": 0}
            if all_sittings or sitting is not None:
                selected_sitting = get_sitting(all_sittings, sitting)
                document = self.build_sitting_recap(self.load_sitting(selected_sitting))
                return (
                    document,
                    get_document_title(document),
                    {"sessions": [], "sitting": selected_sitting.number},
                )
        self._check_has_sessions()
        numbers = numbers or range(latest, latest + 1)
        # Refuse a range that ends after the latest session, before reading any session.
        get_session_span(self._record, numbers[-1])
        document = tuple(block for number in numbers for block in self.build_session_recap(number))
        title = (
            f"Sessions {numbers[0]}–{numbers[-1]}"
            if len(numbers) > 1
            else get_document_title(document)
        )
        return document, title, {"sessions": list(numbers), "sitting": None}

    def build_brief_recap(
        self, numbers: range | None, sitting: int | None = None
    ) -> tuple[Document, str, dict[str, Any]]:
        """Return the same values as `build_selected_recap`, with the recap as one short message."""
        if span := self._find_selected_sitting(numbers, sitting):
            brief = build_brief(self._campaign, [self.summarise_sitting(self.load_sitting(span))])
            return brief, "Previously", {"sessions": [], "sitting": span.number}
        self._check_has_sessions()
        get_session_span(self._record, numbers[-1] if numbers else None)
        summaries = [self.summarise_session(number) for number in numbers or [None]]
        sessions = [summary.start_event.number for summary in summaries]
        return (
            build_brief(self._campaign, summaries),
            "Previously",
            {"sessions": sessions, "sitting": None},
        )

    def _find_selected_sitting(
        self, numbers: range | None, sitting: int | None
    ) -> SittingSpan | None:
        """Return sitting `sitting` or, if the campaign has only sittings, by default the latest."""
        sittings = self._history.list_sitting_spans()
        is_default = sittings and not (numbers or self._record.state.record.sessions)
        return get_sitting(sittings, sitting) if sitting is not None or is_default else None

    def summarise_selected(
        self, number: int | None, sitting: int | None
    ) -> SessionSummary | SittingSummary:
        """Summarise session `number` or `sitting`. The default is that of `build_brief_recap`."""
        numbers = None if number is None else range(number, number + 1)
        if span := self._find_selected_sitting(numbers, sitting):
            return self.summarise_sitting(self.load_sitting(span))
        self._check_has_sessions()
        return self.summarise_session(number)

    def summarise_around(self, event: Event) -> SessionSummary | SittingSummary | None:
        """Summarise the sitting or the session whose recap covers `event`, if there is one."""
        if is_imported(event):
            at = get_source_time(event)
            sitting = at and find_sitting_number(self._history.list_sitting_spans(), at)
            return self.summarise_selected(None, sitting) if sitting else None
        numbers = range(1, self._record.state.record.sessions + 1)
        index = bisect_left(numbers, event.n, key=lambda n: get_session_span(self._record, n).last)
        return self.summarise_session(numbers[index]) if index < len(numbers) else None

    def list_passage_entries(self, number: int | None, sitting: int | None) -> list[PassageEntry]:
        """Return every passage that the recap of session `number`, or of `sitting`, could tell."""
        summary = self.summarise_selected(number, sitting)
        candidates = (
            summary.list_candidate_passages()
            if isinstance(summary, SittingSummary)
            else list_candidate_passages(summary, list_ongoing_effects(summary))
        )
        told = select_story_passages(candidates, summary.group_names, full=self._full)
        return list(
            iter_passage_entries(candidates, told, summary.group_names, summary.get_passage_key)
        )

    def render_document(self, document: Document, title: str, output_format: str) -> str:
        if output_format == "html":
            return self.render_page(document, title)
        renderers = {"markdown": markdown, "discord": discord, "bbcode": bbcode, "text": text}
        rendered: str = renderers[output_format].render(document)
        return rendered

    def build_session_recap(self, number: int | None) -> Document:
        return self.build_recap_from_summary(self.summarise_session(number))

    def load_sitting(self, span: SittingSpan) -> LoadedSitting:
        steps = self._history.list_sitting_steps(span.number)
        stars = collect_active_stars(self._record, list_events_about(self._record, steps))
        return LoadedSitting(
            span, steps, stars, self.list_later_steps(steps), self.edits.list_imported_edits(steps)
        )

    def summarise_sitting(self, sitting: LoadedSitting) -> SittingSummary:
        summary = SittingSummary(sitting.steps, sitting.stars, sitting.later_steps, gm=self.gm)
        summary.apply_edits(sitting.edits)
        return summary

    def list_later_steps(self, steps: list[Step]) -> list[Step]:
        """Return the visible disputes and rulings about the imported `steps`."""
        later_events = list_events_about(self._record, steps)
        numbers = sorted({event.n for event in later_events if isinstance(event, Disputed | Ruled)})
        later_steps = (
            get_visible_step(step, gm=self.gm)
            for step in self._record.list_steps(numbers, for_players=not self.gm)
        )
        return [step for step in later_steps if step]

    def build_sitting_recap(self, sitting: LoadedSitting) -> Document:
        receipt = self._record.get_receipt(max(step.event.n for step in sitting.steps))
        return build_sitting_recap(
            self._campaign, *sitting, str(receipt), gm=self.gm, full=self._full
        )

    def build_undated_recap(self) -> Document | None:
        """Return the recap of the imported rolls with no timestamp, or None if there are none."""
        events = iter_effective_events(self._record)
        visible_rolls = (
            event
            for event in events
            if isinstance(event, Rolled) and (self.gm or not event.is_secret)
        )
        rolls = [roll for roll in visible_rolls if roll.origin and not roll.origin.at]
        if not rolls:
            return None
        receipt = str(self._record.get_receipt(rolls[-1].n))
        return build_undated_recap(self._campaign, rolls, receipt, gm=self.gm)

    def render_page(self, document: Document, title: str) -> str:
        return html.render(document, title, self._campaign, self.build_figure_timeline)

    def summarise_session(self, number: int | None) -> SessionSummary:
        first, last = get_session_span(self._record, number, include_lead_in=True)
        steps = iter_effective_steps(self._record, first, last, for_players=not self.gm)
        summary = SessionSummary(
            self._view, steps, collect_stars(self._record, first, last), gm=self.gm
        )
        summary.open_threads = list_open_threads(self._record, last, gm=self.gm)
        following_span = get_span_after_session(self._record, summary.start_event.number)
        later_verdicts = self._list_later_verdicts(first, last, following_span.last)
        following_steps = self._select_postscript_steps(self._record.iter_events(*following_span))
        stars = collect_stars(self._record, *following_span) if following_steps else {}
        summary.add_postscript(
            following_steps, self._select_postscript_steps(later_verdicts), stars
        )
        summary.apply_edits(self.edits.list_played_edits(first, last))
        return summary

    def compute_retroactive_changes(self, first: int, last: int) -> RetroactiveChanges:
        """Return what rulings and corrections changed in the played events `first` to `last`."""
        steps = self._record.iter_steps(first, last, for_players=not self.gm)
        later_steps = self._select_postscript_steps(self._list_later_verdicts(first, last, last))
        return compute_retroactive_changes(
            self._view, self._filter_visible_steps(steps), self._filter_visible_steps(later_steps)
        )

    def _filter_visible_steps(self, steps: Iterable[Step]) -> list[Step]:
        visible_steps = (get_visible_step(step, gm=self.gm) for step in steps if not step.struck)
        return [step for step in visible_steps if step]

    def list_steps_since_last_session(self) -> list[Step]:
        """Return the disputes, rulings, corrections and item changes since the last session."""
        record, sessions = self._record, self._record.state.record.sessions
        span = get_span_after_session(record, sessions) if sessions else (1, record.get_head())
        return self._select_postscript_steps(record.iter_events(*span))

    def _check_has_sessions(self) -> None:
        if not self._record.state.record.sessions and self._history.list_sitting_spans():
            raise Refused(
                "There has been no session yet.",
                Hint(t"An imported evening is recapped with {CommandLine('recap --sitting N')}."),
                code="not-found",
            )

    def _select_postscript_steps(self, events: Iterable[Event]) -> list[Step]:
        """Return the steps of the disputes, rulings, item changes and corrections in `events`.

        A correction's steps include those of its remedy.
        """
        numbers: list[int] = []
        for event in events:
            if isinstance(event, Corrected):
                numbers += self._record.get_request_range(event.cause)
            elif isinstance(event, Disputed | Ruled | ItemGiven | ItemTaken):
                numbers.append(event.n)
        return self._record.list_steps(numbers, for_players=not self.gm)

    def _list_later_verdicts(self, first: int, last: int, after: int) -> list[Event]:
        """Return the corrections and overturning rulings that are later than event `after`.

        Only those about the events from `first` to `last` are included.
        """
        record = self._record
        rulings = (
            record.get_event(entry.n) for entry in record.query_index("overturned", "", first=after)
        )
        verdicts = record.list_revisions(first, last)
        for ruling in rulings:
            if isinstance(ruling, Ruled) and first <= (ruling.roll or ruling.event) <= last:
                verdicts.append(ruling)
        return [verdict for verdict in verdicts if verdict.n > after]

    def build_recap_from_summary(self, summary: SessionSummary) -> Document:
        return build_session_recap(
            summary, str(self._record.get_receipt(summary.state.n)), full=self._full
        )

    def build_figure_timeline(self, figure: Figure) -> Timeline:
        if figure.imported_events:
            return build_fight_timeline(self._record, figure.fight, gm=self.gm)
        return build_range_timeline(self._record, figure.first, figure.last, gm=self.gm)


def render_session_recap(
    record: Record, number: int | None, output_format: str, *, gm: bool
) -> str:
    """Render the recap of session `number`, or of the latest if it is None, in `output_format`."""
    builder = RecapBuilder(record, gm=gm)
    document = builder.build_session_recap(number)
    return builder.render_document(document, get_document_title(document), output_format)
