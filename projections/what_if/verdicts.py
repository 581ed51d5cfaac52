"""Merges a sequence of corrections and rulings into the final faces and cancellations."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from msgspec import Struct

from rollbook.domain.core.event import CommandRecorded, Event
from rollbook.domain.core.roll import Rolled
from rollbook.domain.dice.storage import count_faces_used
from rollbook.domain.rules.corrections import Correct

Faces = tuple[int, ...]


class Verdict(Struct, frozen=True):
    """A verdict that the roll `event` counts as `faces`, or is cancelled if `faces` is empty.

    Faces beyond those that the roll needs are spares, for any new rolls that the change requires.
    `extra_rolls` were made by the correction to supply more spares.
    """

    event: Event
    faces: Faces = ()
    extra_rolls: Sequence[Rolled] = ()


class FinalVerdicts(Struct, frozen=True):
    """The merged result of several verdicts.

    `faces` maps each corrected roll's event number to its faces. `cancelled` has the numbers of the
    cancelled events themselves, and not those of their effects.
    """

    faces: Mapping[int, Faces] = {}
    cancelled: frozenset[int] = frozenset()


def read_verdict(event: Event, request_events: Iterable[Event]) -> Verdict:
    """Return the verdict on `event` that is recorded in one correction's `request_events`."""
    faces: Faces = ()
    extra_rolls = []
    for request_event in request_events:
        if isinstance(request_event, CommandRecorded) and isinstance(
            request_event.command, Correct
        ):
            faces = request_event.command.faces
        elif isinstance(request_event, Rolled):
            extra_rolls.append(request_event)
    return Verdict(event, faces, extra_rolls)


def merge_verdicts(
    verdicts: Sequence[Verdict], find_effects: Callable[[Event], Collection[int]]
) -> FinalVerdicts:
    """Merge `verdicts`, oldest first.

    New faces for a roll revoke any earlier cancellation of that roll or of its effects. They keep
    the roll's earlier spares, so that an extra roll is never made twice.
    """
    latest_faces = {verdict.event.n: verdict.faces for verdict in verdicts if verdict.faces}
    final_faces: dict[int, Faces] = {}
    cancelled: set[int] = set()
    for verdict in verdicts:
        event, faces = verdict.event, verdict.faces
        if not (faces and isinstance(event, Rolled)):
            cancelled.add(event.n)
            continue
        for roll in verdict.extra_rolls:
            faces += latest_faces.get(roll.n, roll.faces)
        if earlier_faces := final_faces.get(event.n):
            spare_count = len(faces) - count_faces_used(event, faces)
            faces += earlier_faces[count_faces_used(event, earlier_faces) + spare_count :]
        final_faces[event.n] = faces
        if cancelled:
            cancelled -= {event.n, *find_effects(event)}
    return FinalVerdicts(final_faces, frozenset(cancelled))
