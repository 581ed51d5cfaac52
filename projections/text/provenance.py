"""Notes on how an event differs from a public ledger roll, such as `typed` and `secret`."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from rollbook.domain.core.roll import Origin, Rolled
from rollbook.domain.step import Step
from rollbook.projections.text.english import format_count, format_local_time

type ProvenanceKind = Literal[
    "typed",
    "witnessed",
    "own-words",
    "lapses",
    "kept",
    "amended",
    "corrected",
    "secret",
    "roller",
    "time",
    "discarded",
    "imported",
    "deleted",
]


class ProvenanceNote(Struct, frozen=True, array_like=True):
    """A note that is shown beside an event. Code tests its `kind`, and people read its `text`."""

    kind: ProvenanceKind
    text: str


def list_provenance_notes(step: Step) -> list[ProvenanceNote]:
    event = step.event
    notes = list(_iter_roll_notes(event)) if isinstance(event, Rolled) else []
    if amended := step.amended:
        verb = "amended" if amended.text else "withdrawn"
        notes.append(ProvenanceNote("amended", f"{verb} by #{amended.n}"))
    if corrected := step.corrected:
        notes.append(ProvenanceNote("corrected", f"corrected by #{corrected.n}"))
    if event.blind:
        notes.append(ProvenanceNote("secret", "GM only" if event.privacy == "G" else "secret"))
    return notes


def _iter_roll_notes(roll: Rolled) -> Iterator[ProvenanceNote]:
    if roll.source == "table":
        yield ProvenanceNote("typed", "typed")
    elif roll.origin:
        yield from _iter_import_notes(roll, roll.origin)
    if roll.call:
        yield ProvenanceNote("witnessed", "witnessed")
    elif roll.words:
        yield ProvenanceNote("own-words", "own words")
    if roll.lapses:
        yield ProvenanceNote("lapses", f"after {format_count(roll.lapses, 'broken-off call')}")
    if roll.kept:
        yield ProvenanceNote("kept", f"dice kept from #{roll.kept.n}")


def _iter_import_notes(roll: Rolled, origin: Origin) -> Iterator[ProvenanceNote]:
    if origin.player and origin.player != roll.roller_name:
        yield ProvenanceNote("roller", f"rolled by {origin.player}")
    if origin.at:
        yield ProvenanceNote("time", format_local_time(origin.at))
    if roll.total is None and all(len(dice.dropped) == len(dice.faces) for dice in roll.dice):
        yield ProvenanceNote("discarded", "discarded")
    yield ProvenanceNote("imported", f"imported from {origin.file}")
    if origin.deleted:
        yield ProvenanceNote("deleted", "deleted at its source")
