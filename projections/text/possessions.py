"""Formats a character's conditions, with their durations, and items. All games share this."""

from collections.abc import Iterator
from functools import lru_cache

from rollbook.domain.core.clock import format_clock_time
from rollbook.domain.core.state import Character, ConditionEffect, ConditionSource, merge_sources
from rollbook.projections.text.english import format_count


def list_condition_tags(sheet: Character) -> tuple[str, ...]:
    """Return a tag for each condition on `sheet`.

    For example: `poisoned`, `dazed (2 rounds)`, `warded (Threat +2, until day 1, 08:00)`.
    """
    if not (sheet.conditions and sheet.condition_sources):
        return sheet.conditions
    sources = sheet.sources_by_condition
    return tuple([_format_condition_tag(name, *sources.get(name, ())) for name in sheet.conditions])


@lru_cache(maxsize=4_096)  # A replay formats all of a sheet's conditions whenever one changes.
def _format_condition_tag(condition: str, *sources: ConditionSource) -> str:
    effects = (source.effect for source in sources if source.effect)
    details = [text for effect in effects for text in iter_effect_details(effect)]
    if merged := merge_sources(sources):
        details.append(format_condition_details(merged.rounds, merged.until, merged.modifiers))
    text = ", ".join(filter(None, dict.fromkeys(details)))
    return f"{condition} ({text})" if text else condition


def format_condition_details(
    rounds: int, until: int | None, modifiers: tuple[tuple[str, int], ...]
) -> str:
    """Format a condition's `modifiers` and duration, such as `Threat +2, 3 rounds`."""
    parts = [f"{code.capitalize()} {value:+}" for code, value in modifiers]
    if rounds:
        parts.append(format_count(rounds, "round"))
    if until is not None:
        parts.append(f"until {format_clock_time(until)}")
    return ", ".join(parts)


def iter_effect_details(effect: ConditionEffect) -> Iterator[str]:
    """Yield what `effect` changes, such as `AC +5` and `resists fire`."""
    for key, text in effect.modifiers:
        yield f"{key.upper() if len(key) < 3 else key} {text}"
    if effect.resist:
        yield f"resists {'/'.join(effect.resist)}"


def format_items(sheet: Character) -> str:
    """Format the items on `sheet`, such as `30 crowns, silver locket`."""
    return ", ".join(format_item(count, item) for item, count in sheet.items.items())


def format_item(count: int, item: str) -> str:
    """Format `item`, with `count` unless that is 1. No article or plural is added to `item`."""
    return item if count == 1 else format_item_with_count(count, item)


def format_item_with_count(count: int, item: str) -> str:
    """Format `item` with `count`, even if that is 1.

    A count of 1 follows the name, which reads correctly whether the name is singular or plural.
    """
    return f"{item} \N{MULTIPLICATION SIGN}1" if count == 1 else f"{count:,} {item}"
