"""Formats the result of a what-if as text and as JSON."""

from collections.abc import Iterator
from typing import Any

from rollbook.domain.core.clock import format_duration
from rollbook.domain.core.state import Character
from rollbook.domain.rules.characters import Change, get_all_adjustable_values, list_changes
from rollbook.domain.step import Step
from rollbook.domain.system import AnyGameSystem
from rollbook.projections.text.description import EventDescription
from rollbook.projections.text.english import format_count
from rollbook.projections.view import AnyView
from rollbook.projections.what_if.simulation import WhatIfResult

_MAX_DESCRIPTIONS = 20

UNKNOWN_EFFECT_NOTICE = "The record cannot know what the table would have made of such a roll."


def build_what_if_json(view: AnyView, result: WhatIfResult) -> dict[str, Any]:
    return {
        "told": describe_new_events(view, result),
        "upto": result.last_event_n,
        "stopped": result.stop and {"n": result.stop.n, "reason": result.stop.reason},
        "differences": [
            {"who": sheet.name, "key": change.key, "actual": change.old, "what_if": change.new}
            for sheet, change in _iter_sheet_changes(view.system, result)
        ],
    }


def format_what_if(view: AnyView, result: WhatIfResult) -> Iterator[str]:
    return ("  " * depth + text for depth, text in iter_what_if_outline(view, result))


def iter_what_if_outline(view: AnyView, result: WhatIfResult) -> Iterator[tuple[int, str]]:
    """Yield the depth and text of each line."""
    blank_line, last_n = (0, ""), result.last_event_n
    yield 0, "With those faces (nothing is stored)"
    yield from ((1, text) for text in _truncate_descriptions(describe_new_events(view, result)))
    changes = list(_iter_sheet_changes(view.system, result))
    if changes:
        yield blank_line
        yield 0, f"By #{last_n}, with the same commands and dice"
    yield from ((1, f"{sheet.name}: {_format_change(change)}") for sheet, change in changes)
    if stop := result.stop:
        baseline_note = " since another roll was corrected" if result.is_stop_in_baseline else ""
        yield blank_line
        yield 0, f"It stops at #{stop.n}, which no longer fits{baseline_note}. {stop.reason}"
        if stop.missing_roll:
            yield 0, "To go on, give that roll's faces too, after the others."
    elif not changes:
        yield blank_line
        yield 0, f"By #{last_n}, the same commands would leave every sheet as it is."
        yield 0, UNKNOWN_EFFECT_NOTICE


def describe_new_events(view: AnyView, result: WhatIfResult) -> list[str]:
    return [description.text for description in list_new_descriptions(view, result)]


def list_new_descriptions(view: AnyView, result: WhatIfResult) -> list[EventDescription]:
    """Return the descriptions of the simulated events that did not really happen.

    Events that are explained by the correction of another roll are omitted.
    """

    def build_event_key(step: Step) -> tuple[int, str]:
        return step.command_event.n if step.command_event else 0, view.describe_event(step).text

    known_keys = set(map(build_event_key, result.recorded_steps))
    if result.baseline:
        baseline_keys = set(map(build_event_key, result.baseline.simulated_steps))
        replayed_commands = {command_n for command_n, _ in baseline_keys}
        known_keys = baseline_keys | {
            (command_n, text)
            for command_n, text in known_keys
            if command_n not in replayed_commands
        }
    new_steps = (step for step in result.simulated_steps if build_event_key(step) not in known_keys)
    return [description for description in map(view.describe_event, new_steps) if description.text]


def format_description_list(descriptions: list[str]) -> Iterator[str]:
    return (f"  {text}" for text in _truncate_descriptions(descriptions))


def _truncate_descriptions(descriptions: list[str]) -> Iterator[str]:
    """Yield the first `_MAX_DESCRIPTIONS` of `descriptions`, then a count of the rest."""
    yield from descriptions[:_MAX_DESCRIPTIONS]
    if len(descriptions) > _MAX_DESCRIPTIONS:
        yield f"and {len(descriptions) - _MAX_DESCRIPTIONS:,} more, which --json lists"


def _iter_sheet_changes(
    system: AnyGameSystem, result: WhatIfResult
) -> Iterator[tuple[Character, Change]]:
    """Yield each sheet value that differs, as a change from actual (`old`) to simulated (`new`)."""
    for character_id, sheet in result.actual_game.characters.items():
        simulated_sheet = result.simulated_game.characters.get(character_id)
        if simulated_sheet and not result.actual_game.is_concealed(character_id):
            for change in list_changes(
                _collect_sheet_values(system, sheet), _collect_sheet_values(system, simulated_sheet)
            ):
                yield sheet, change
            for change in _iter_duration_changes(sheet, simulated_sheet, result.actual_game.clock):
                yield sheet, change


def _iter_duration_changes(actual: Character, simulated: Character, clock: int) -> Iterator[Change]:
    """Yield a change for each condition that both sheets have, but for different durations."""
    for condition in (name for name in actual.conditions if name in simulated.conditions):
        old, new = (_format_time_left(sheet, condition, clock) for sheet in (actual, simulated))
        if old != new:
            yield Change(condition, old, new)


def _format_time_left(sheet: Character, condition: str, clock: int) -> str:
    source = sheet.combine_sources(condition)
    if source and source.until is not None:
        return f"for {format_duration(source.until - clock)}"
    if source and source.rounds:
        return f"for {format_count(source.rounds, 'round')}"
    return "until it is ended"


def _format_change(change: Change) -> str:
    """Format `change` with the simulated value first: `health 72, not -5`, or `not bleeding`."""
    if {change.old, change.new} == {"yes", "no"}:
        return change.key if change.new == "yes" else f"not {change.key}"
    return f"{change.key} {change.new or 'none'}, not {change.old or 'none'}"


def _collect_sheet_values(system: AnyGameSystem, sheet: Character) -> dict[str, str]:
    return get_all_adjustable_values(system, sheet) | {"conditions": ", ".join(sheet.conditions)}
