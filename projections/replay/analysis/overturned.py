"""Finds the events of a fight that rulings and corrections have invalidated."""

from collections.abc import Iterable, Mapping

from msgspec import Struct

from rollbook.domain.imported.revisions import is_imported
from rollbook.domain.rules.corrections import Corrected, Ruled
from rollbook.domain.step import Step


class OverturnedEvents(Struct, frozen=True):
    """The events of a fight that rulings and corrections affect, by event number.

    `rulings` maps each overturned event to its ruling. `sources` maps each overturned or corrected
    event, and each of its effects, to that overturned or corrected event. `remedies` are the events
    with which corrections updated the sheets.
    """

    rulings: dict[int, int]
    sources: dict[int, int]
    remedies: frozenset[int]


def find_overturned_events(
    steps: Mapping[int, Step], later_rulings: Iterable[Ruled]
) -> OverturnedEvents:
    """Find the affected events in `steps`. `later_rulings` are those made after the last step."""
    own_rulings = (step.event for step in steps.values() if isinstance(step.event, Ruled))
    rulings = {
        ruling.roll or ruling.event: ruling.n
        for ruling in (*own_rulings, *later_rulings)
        if ruling.verdict == "overturn"
    }
    sources: dict[int, int] = {}
    correction_requests, remedies = set[int](), set[int]()
    for n, step in steps.items():
        if n in rulings or step.corrected:
            sources[n] = n
        elif step.event.cause in sources and (
            is_imported(step.event) or not step.event.survives_undo
        ):
            sources[n] = sources[step.event.cause]
        if isinstance(step.event, Corrected):
            correction_requests.add(step.request_number)
        if step.request_number in correction_requests:
            remedies.add(n)
    return OverturnedEvents(rulings, sources, frozenset(remedies))
