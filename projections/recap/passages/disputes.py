"""Describes a dispute in one passage: the roll, the ruling, and the resulting changes."""

from collections.abc import Iterator, Mapping, Sequence

from rollbook.domain.rules.characters import Adjusted
from rollbook.domain.rules.corrections import Corrected, Disputed, Ruled
from rollbook.domain.step import Step
from rollbook.projections.log import has_description
from rollbook.projections.recap.analysis.results import build_event_clause
from rollbook.projections.recap.document import Text
from rollbook.projections.recap.passage import Passage
from rollbook.projections.recap.passages.sheet_changes import describe_sheet_changes
from rollbook.projections.recap.passages.subjects import SubjectDescriber
from rollbook.projections.recap.phrases import (
    fill_template,
    format_author,
    format_face_list,
    format_series,
    get_name_span,
    quote_user_text,
)
from rollbook.projections.recap.selection import scores
from rollbook.projections.view import AnyView


class DisputePassageBuilder:
    """Builds the passages for the disputes, rulings and corrections in `steps`.

    `remedies` maps each correction's event number to the steps that apply it.
    """

    def __init__(
        self,
        view: AnyView,
        steps: Sequence[Step],
        remedies: Mapping[int, Sequence[Step]],
        subjects: SubjectDescriber,
    ) -> None:
        self._view, self._remedies, self._subjects = view, remedies, subjects
        self._disputes = {
            step.event.n: step.event for step in steps if isinstance(step.event, Disputed)
        }
        self._rulings = [step.event for step in steps if isinstance(step.event, Ruled)]
        self._corrections = [
            (step, step.event) for step in steps if isinstance(step.event, Corrected)
        ]

    def build_passages(self) -> list[Passage]:
        ruling_passages = list(map(self._build_ruling_passage, self._rulings))
        described_events = {n for passage in ruling_passages for n in passage.event_numbers}
        return [
            *ruling_passages,
            *(
                passage
                for passage in self._iter_standalone_passages()
                if passage.n not in described_events
            ),
        ]

    def _build_ruling_passage(self, ruling: Ruled) -> Passage:
        disputes = [self._disputes[n] for n in ruling.disputes if n in self._disputes]
        subject = self._subjects.describe_subject(ruling.event)
        is_overturned = ruling.verdict == "overturn"
        if any(dispute.by != "GM" for dispute in disputes):
            disputers = list(dict.fromkeys(format_author(dispute.by) for dispute in disputes))
            clause = fill_template(
                "{} {} {} ({}), {}",
                format_series(disputers),
                "disputes" if len(disputers) == 1 else "dispute",
                subject,
                quote_user_text(disputes[0].reason),
                "and the GM agrees" if is_overturned else "but the GM lets it stand",
            )
        else:
            clause = fill_template(
                "the GM overturns {}" if is_overturned else "the GM lets {} stand", subject
            )
        event_numbers, outcome = [*(dispute.n for dispute in disputes), ruling.n], Text()
        if correction := next(
            (candidate for _, candidate in self._corrections if candidate.ruling == ruling.n), None
        ):
            event_numbers += self._list_correction_events(correction)
            outcome = self._describe_outcome(correction, ruling)
        elif ruling.faces:
            faces = format_face_list(ruling.faces, fate=ruling.fate)
            outcome = fill_template("the roll should have been {}", faces)
        if outcome:
            clause = fill_template("{} ({}): {}", clause, quote_user_text(ruling.reason), outcome)
        score = scores.OVERTURNED_SCORE if is_overturned else scores.UPHELD_SCORE
        reason = "" if outcome else ruling.reason
        return Passage(
            ruling.n, clause, "dispute", score, tuple(event_numbers), ruling.event, reason
        )

    def _describe_outcome(self, correction: Corrected, ruling: Ruled) -> Text:
        clause: Text = ("it counts for nothing",)
        if correction.faces:
            clause = fill_template(
                "it counts as {}", format_face_list(correction.faces, fate=correction.fate)
            )
        if correction.faces and correction.event != ruling.event:
            clause = fill_template(
                "the roll behind it counts as {}, not {}",
                *reversed(_format_old_and_new_faces(correction)),
            )
        changes = self._describe_remedies(correction)
        return fill_template("{}, so {}", clause, changes) if changes else clause

    def _iter_standalone_passages(self) -> Iterator[Passage]:
        """Yield a passage for each dispute and correction, in case no ruling's passage has it."""
        for dispute in self._disputes.values():
            clause = fill_template(
                "{} disputes {}",
                format_author(dispute.by),
                self._subjects.describe_subject(dispute.event),
            )
            score: float = scores.DISPUTED_SCORE
            yield Passage(
                dispute.n, clause, "dispute", score, (dispute.n,), dispute.event, dispute.reason
            )
        for step, correction in self._corrections:
            clause, reason = self._describe_correction(step, correction), correction.reason
            if changes := self._describe_remedies(correction):
                clause = fill_template("{} ({}), so {}", clause, quote_user_text(reason), changes)
                reason = ""
            event_numbers, score = self._list_correction_events(correction), scores.UPHELD_SCORE
            yield Passage(
                correction.n, clause, "dispute", score, event_numbers, correction.event, reason
            )

    def _describe_correction(self, step: Step, event: Corrected) -> Text:
        subject = self._subjects.describe_subject(event.event, with_faces=not event.faces)
        if not event.faces:
            return fill_template("the GM cancels {}", subject)
        if event.event not in self._subjects:
            possessive = (
                fill_template("{}'s", get_name_span(step, event.character_id))
                if event.character_id
                else "an"
            )
            subject = fill_template("{} earlier roll", possessive)
        return fill_template(
            "the GM corrects {} from {} to {}", subject, *_format_old_and_new_faces(event)
        )

    def _list_correction_events(self, correction: Corrected) -> tuple[int, ...]:
        return correction.n, *(step.event.n for step in self._remedies[correction.n])

    def _describe_remedies(self, correction: Corrected) -> Text:
        return format_series(
            list(filter(None, map(self._describe_remedy, self._remedies[correction.n]))),
            max_items=20,
        )

    def _describe_remedy(self, step: Step) -> Text:
        if not isinstance(event := step.event, Adjusted):
            return build_event_clause(self._view, step) if has_description(self._view, step) else ()
        changes = describe_sheet_changes(event.changes)
        return (
            fill_template("{} {}", get_name_span(step, event.sheet.id), changes) if changes else ()
        )


def _format_old_and_new_faces(correction: Corrected) -> list[str]:
    return [
        format_face_list(faces, fate=correction.fate)
        for faces in (correction.was, correction.faces)
    ]
