"""The GM's buttons for disputes: to rule on one, and to apply a ruling that overturns."""

from collections.abc import Iterator

from rollbook.application.actions import disputes
from rollbook.application.commands.forms import AvailableAction, Option, Question
from rollbook.application.commands.parameters import format_typed_faces
from rollbook.application.corrections.chains import (
    find_correction_in_force,
    get_subject_event,
    list_chain_rolls,
    list_open_disputes,
    list_underlying_rolls,
)
from rollbook.domain.core.event import Event
from rollbook.domain.core.roll import FREE_PURPOSE, Rolled
from rollbook.domain.core.state import Dispute, RecordState
from rollbook.domain.dice.typed_dice import format_dice
from rollbook.domain.rules.corrections import Corrected, Disputed, Ruled
from rollbook.ledger.record import Record

_IF_OVERTURNED = "Verdict", ("overturn",)


def iter_pending_actions(record: Record, state: RecordState) -> Iterator[AvailableAction]:
    """Yield actions for open disputes, and for unapplied rulings since the last session ended."""
    for dispute in state.disputes:
        yield _build_ruling_action(record, dispute)
    for ruled in _iter_unapplied_rulings(record, after=state.settled):
        yield _build_apply_action(ruled)


def iter_event_actions(record: Record, event: Event) -> Iterator[AvailableAction]:
    """Yield the actions for `event`, of any age, if it is a dispute, a ruling or their subject."""
    disputed = record.get_event(event.event) if isinstance(event, Disputed) else event
    for dispute in list_open_disputes(record, disputed):
        yield _build_ruling_action(record, dispute)
    for ruled in _iter_unapplied_rulings(record, after=event.n - 1):
        if event.n in (ruled.n, ruled.event, ruled.roll, *ruled.disputes):
            yield _build_apply_action(ruled)


def _build_ruling_action(record: Record, dispute: Dispute) -> AvailableAction:
    verdicts = (
        Option("overturn", f"Overturn it: {dispute.by} is right"),
        Option("uphold", "Let it stand"),
    )
    questions = [Question("verdict", options=verdicts, undecided=True)]
    disputed = record.get_event(dispute.event)
    if rolls := list_underlying_rolls(record, disputed):
        options = [_build_roll_option(record, roll) for roll in list_chain_rolls(record, disputed)]
        hint = f"Leave empty to cancel #{disputed.n}"
        questions += (
            Question("roll", "Which roll", options, value=str(rolls[0].n), when=_IF_OVERTURNED),
            Question("dice", "The right faces", hint=hint, when=_IF_OVERTURNED),
        )
    questions.append(Question("reason"))
    if _is_part_of_play(record, get_subject_event(record, disputed)):
        label = "Put the sheets right now"
        questions.append(Question("apply", label, value="apply", when=_IF_OVERTURNED))
    return AvailableAction(
        disputes.give_ruling,
        f"Rule on #{dispute.event}",
        {"event": str(dispute.n)},
        questions,
        prompt=f"{dispute.by} disputes #{dispute.event}: {dispute.reason}",
    )


def _build_roll_option(record: Record, roll: Rolled) -> Option:
    """Label `roll` with the faces that it now counts as: `#17 Troll's damage (1d6+1): 6`."""
    corrected = find_correction_in_force(record, roll)
    faces = format_typed_faces(
        roll, corrected.faces if corrected and corrected.faces else roll.faces
    )
    purpose = "roll" if roll.purpose == FREE_PURPOSE else roll.purpose
    name = f"{roll.roller_name}'s {purpose}" if roll.roller_name else purpose
    dice = roll.formula or format_dice(roll.sides)
    return Option(str(roll.n), f"#{roll.n} {name} ({dice}): {faces}")


def _build_apply_action(ruled: Ruled) -> AvailableAction:
    return AvailableAction(
        disputes.correct_event,
        f"Apply the ruling on #{ruled.event}",
        {"event": str(ruled.n)},
        [Question("reason", "Note", folded=True)],
        prompt=f"#{ruled.event} is overturned, but not yet put right: {ruled.reason}",
    )


def _iter_unapplied_rulings(record: Record, after: int) -> Iterator[Ruled]:
    """Yield each event's latest overturning ruling, if it is unapplied and later than `after`."""
    latest_by_subject: dict[int, tuple[Ruled, Event]] = {}
    for entry in record.query_index("overturned", "", first=after + 1):
        ruled = record.get_event(entry.n)
        assert isinstance(ruled, Ruled)
        subject = get_subject_event(record, ruled)
        latest_by_subject[subject.n] = ruled, subject
    for ruled, subject in latest_by_subject.values():
        if _is_part_of_play(record, subject) and not _is_ruling_applied(record, ruled, subject):
            yield ruled


def _is_part_of_play(record: Record, event: Event) -> bool:
    return not (event.survives_undo or record.is_struck(event))


def _is_ruling_applied(record: Record, ruled: Ruled, subject: Event) -> bool:
    """Return whether `subject` was corrected after `ruled`, or already has the ruling's faces."""
    revisions = record.list_revisions(subject.n, subject.n)
    if any(isinstance(revision, Corrected) and revision.n > ruled.n for revision in revisions):
        return True
    if corrected := find_correction_in_force(record, subject):
        return corrected.faces == ruled.faces
    return isinstance(subject, Rolled) and subject.faces == ruled.faces
