"""Finds remedies: the changes that apply a correction.

A recap describes them in the correction's passage, and not as ordinary play.
"""

from collections.abc import Sequence

from rollbook.domain.rules.corrections import Corrected
from rollbook.domain.step import Step


def find_remedies(steps: Sequence[Step]) -> dict[int, list[Step]]:
    """Map each correction's event number to the steps that follow it in the same request."""
    steps_by_correction: dict[int, list[Step]] = {}
    latest_correction_by_request: dict[int, int] = {}
    for step in steps:
        request = step.request_number
        if isinstance(step.event, Corrected):
            latest_correction_by_request[request], steps_by_correction[step.event.n] = (
                step.event.n,
                [],
            )
        elif request in latest_correction_by_request:
            steps_by_correction[latest_correction_by_request[request]].append(step)
    return steps_by_correction
