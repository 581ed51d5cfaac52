"""Assigns stars to the events on which they are displayed."""

from collections.abc import Iterable, Mapping, Sequence

from rollbook.domain.step import Step
from rollbook.projections.log import has_description
from rollbook.projections.odds.game_odds import list_causes
from rollbook.projections.view import AnyView

Stars = Mapping[int, Sequence[str]]
"""The names of the people who starred each event, by event number."""


def merge_stars(stars: Iterable[tuple[int, Sequence[str]]]) -> Stars:
    """Merge `(event number, names)` pairs, listing each name once per event."""
    names_by_event: dict[int, list[str]] = {}
    for n, starred_by in stars:
        names_by_event[n] = list(dict.fromkeys([*names_by_event.get(n, ()), *starred_by]))
    return names_by_event


def resolve_stars(view: AnyView, steps: Mapping[int, Step], stars: Stars) -> Stars:
    """Return the `stars` that are on `steps`.

    A star on a command or a bookkeeping event is moved to a related event that is displayed.
    """
    if not stars:
        return {}
    steps_by_command: dict[int, list[Step]] = {}
    for step in steps.values():
        if step.command_event:
            steps_by_command.setdefault(step.command_event.n, []).append(step)
    resolved = []
    for n, starred_by in stars.items():
        if n in steps_by_command:
            resolved.append((find_main_event(view, steps_by_command[n]), starred_by))
        elif n in steps:
            step = steps[n]
            described_steps = (
                chain_step
                for chain_step in (step, *list_causes(step, steps))
                if has_description(view, chain_step)
            )
            command_steps = steps_by_command[step.command_event.n] if step.command_event else [step]
            nearest_event = next((chain_step.event.n for chain_step in described_steps), None)
            resolved.append((nearest_event or find_main_event(view, command_steps), starred_by))
    return merge_stars(resolved)


def find_main_event(view: AnyView, command_steps: Sequence[Step]) -> int:
    """Return the number of a command's main event.

    That is its first damage, or else its last outcome, or else its first displayed event.
    """
    damage_steps = [step for step in command_steps if view.find_damage(step)]
    outcome_steps = [step for step in command_steps if view.find_outcome(step)]
    described_steps = [step for step in command_steps if has_description(view, step)]
    return (damage_steps or outcome_steps[-1:] or described_steps or command_steps)[0].event.n
