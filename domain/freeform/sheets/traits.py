"""Building a sheet from KEY=VALUE pairs, and applying the edits of `adjust` to it."""

import re
from collections.abc import Callable, Sequence
from typing import cast

from msgspec.structs import replace

from rollbook.domain.core import limits, names
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.message import CommandLine, Hint
from rollbook.domain.decision import Decision
from rollbook.domain.dice import Formula, parse_formula
from rollbook.domain.dice.bounds import compute_bounds
from rollbook.domain.freeform.state import DeathSaves, FreeformState, Meter, Refill, Sheet
from rollbook.domain.freeform.values.damage_types import parse_type_patterns
from rollbook.domain.freeform.values.keys import split_list, validate_key
from rollbook.domain.freeform.values.sheet_action import (
    ACTION_PREFIX,
    apply_action_traits,
    iter_action_fields,
)
from rollbook.domain.system import Edit, Traits

MAX_SHEET_KEYS = 500
RESPONSE_KEYS = ("resist", "immune", "vulnerable")
CONDITION_IMMUNITY_KEY = "condition-immune"
TEMPORARY_KEY = "temp"

_NUMBER = re.compile(r"[-+−]?[0-9]+")
WORDS = re.compile(r"[^\W\d_]{3}[^0-9@]*")
_VALUE_AND_MAXIMUM = re.compile(r"([-+]?[0-9]+) */ *([0-9]+)(?:[ /]+([^\W\d_]{3}.*))?")
_MAXIMUM_AND_REFILL = re.compile(r"([0-9]+) */ *([^\W\d_]{3}.*)")
_RECHARGE = re.compile(r"recharge[- ]?([2-6])", re.I)
_REFILLS = {"turn": "turn", "short": "short", "night": "night", "long": "night", "never": "never"}

type MaximumRoller = Callable[[str, Formula], int]
"""Returns the maximum of a meter, given its key and the dice that were typed for it."""


def compute_average(key: str, formula: Formula) -> int:
    """Return the midpoint of the totals of `formula`, rounded down."""
    bounds = compute_bounds(formula.root, conservative=False)
    return int((bounds.low + bounds.high) // 2)


def build_sheet(
    decision: Decision[FreeformState], sheet: Sheet, traits: Traits, *, is_new: bool
) -> Sheet:
    """Apply `traits` to `sheet`, and roll the meters that are given as dice."""
    game = decision.game

    def roll_maximum(key: str, formula: Formula) -> int:
        if decision.record.session is None:
            average = compute_average(key, formula)
            decision.warn(f"No session is open, so {sheet.name} has the average {key}, {average}.")
            return average
        label = f"{sheet.name}'s {key}"
        return decision.roll_formula(None, "maximum", formula, label=label).total or 0

    apply_traits(game, sheet, traits)  # Refuses before any die is rolled.
    sheet = apply_traits(game, sheet, traits, roll_maximum)
    return replace(sheet, id=decision.next_n, down=game.should_be_down(sheet)) if is_new else sheet


def apply_traits(
    game: FreeformState, sheet: Sheet, traits: Traits, roll_maximum: MaximumRoller = compute_average
) -> Sheet:
    """Return `sheet` with `traits` applied. An empty value removes its key."""
    definition = game.definition
    action_traits = {key: text for key, text in traits.items() if key.startswith(ACTION_PREFIX)}
    for key, text in traits.items():
        if key in RESPONSE_KEYS and (WORDS.fullmatch(text) or (getattr(sheet, key) and not text)):
            sheet = replace(sheet, **{key: parse_type_patterns(definition, text)})
        elif key == CONDITION_IMMUNITY_KEY and (WORDS.fullmatch(text) or not text):
            conditions = dict.fromkeys(map(names.make_key, split_list(text)))
            sheet = replace(sheet, condition_immunities=tuple(conditions))
        elif key == TEMPORARY_KEY and definition.temporary_points:
            points = limits.parse_integer(text.partition("/")[0] or 0, key, minimum=0)
            sheet = replace(sheet, temporary=points)
        elif key not in action_traits:
            entry = _parse_entry(game, sheet, validate_key(key), text, roll_maximum)
            sheet = _set_entry(sheet, key, entry)
    if action_traits:
        actions = apply_action_traits(definition, sheet.actions, action_traits)
        sheet = replace(sheet, actions=actions)
    return sheet


def get_traits(sheet: Sheet) -> dict[str, str]:
    immunities = sheet.condition_immunities
    return {
        **{key: _format_meter(meter) for key, meter in sheet.meters.items()},
        **({TEMPORARY_KEY: str(sheet.temporary)} if sheet.temporary else {}),
        **{key: str(value) for key, value in sheet.stats.items()},
        **sheet.rolls,
        **{key: ",".join(types) for key in RESPONSE_KEYS if (types := getattr(sheet, key))},
        **({CONDITION_IMMUNITY_KEY: ",".join(immunities)} if immunities else {}),
        **{
            f"{ACTION_PREFIX}{key}.{field}": text
            for key, action in sheet.actions.items()
            for field, text in iter_action_fields(action)
        },
    }


def _format_meter(meter: Meter) -> str:
    refill = f"recharge{meter.recharge}" if meter.recharge else meter.refill
    return f"{meter.value}/{meter.maximum}" + (f"/{refill}" if refill else "")


def _parse_entry(
    game: FreeformState, sheet: Sheet, key: str, text: str, roll_maximum: MaximumRoller
) -> Meter | int | str | None:
    if not text:
        return None
    old_meter = sheet.meters.get(key)
    if match := _VALUE_AND_MAXIMUM.fullmatch(text):
        return _parse_full_meter(key, match, old_meter)
    if match := _MAXIMUM_AND_REFILL.fullmatch(text):
        maximum = limits.parse_integer(match[1], f"The most {key}", minimum=1)
        return _set_refill(_resize_meter(game, key, maximum, old_meter), match[2])
    if old_meter or any(kind.key == key for kind in game.definition.meters):
        return _resize_meter(game, key, _parse_maximum(key, text, roll_maximum), old_meter)
    if _NUMBER.fullmatch(text):
        return limits.parse_integer(text, key)
    return _parse_named_roll(key, text)


def get_adjustable_values(sheet: Sheet) -> dict[str, str]:
    """Return the values that `adjust` can change. A meter takes precedence over any other key."""
    saves = sheet.death_saves
    values = {key: str(meter.value) for key, meter in sheet.meters.items()}
    other_values = {
        TEMPORARY_KEY: str(sheet.temporary),
        "death-successes": str(saves.successes),
        "death-failures": str(saves.failures),
        "stable": "yes" if saves.stable else "no",
    }
    return values | {key: text for key, text in other_values.items() if not sheet.has_key(key)}


def adjust_sheet(game: FreeformState, sheet: Sheet, edits: Sequence[Edit]) -> Sheet:
    rules, saves = game.definition.dying, sheet.death_saves
    for edit in edits:
        if meter := sheet.meters.get(edit.key):
            sheet = sheet.with_value(edit.key, edit.apply_to_integer(meter.value, 0, meter.maximum))
        elif edit.key == TEMPORARY_KEY and game.definition.temporary_points:
            sheet = replace(sheet, temporary=edit.apply_to_integer(sheet.temporary, 0))
        elif edit.key == TEMPORARY_KEY or not rules:
            raise Refused(f"This game's definition has no {edit.key}.", code="unknown-name")
        elif edit.key == "stable":
            saves = replace(saves, stable=edit.parse_boolean())
        else:
            attribute = edit.key.removeprefix("death-")
            count = edit.apply_to_integer(getattr(saves, attribute), 0, rules.count)
            saves = replace(saves, **{attribute: count})
    is_down = game.should_be_down(sheet)
    return replace(sheet, down=is_down, death_saves=saves if is_down else DeathSaves())


def _set_entry(sheet: Sheet, key: str, value: Meter | int | str | None) -> Sheet:
    entries = {**sheet.meters, **sheet.stats, **sheet.rolls, key: value}
    if len(entries) > MAX_SHEET_KEYS:
        raise Refused(f"A sheet has at most {MAX_SHEET_KEYS} keys. Leave some out.", code="limit")
    return replace(
        sheet,
        meters={key: entry for key, entry in entries.items() if isinstance(entry, Meter)},
        stats={key: entry for key, entry in entries.items() if isinstance(entry, int)},
        rolls={key: entry for key, entry in entries.items() if isinstance(entry, str)},
    )


def _parse_full_meter(key: str, match: re.Match[str], old_meter: Meter | None) -> Meter:
    """Parse `55/60`, or `3/5/short` with what refills it."""
    maximum = limits.parse_integer(match[2], f"The most {key}", minimum=1)
    value = limits.parse_integer(match[1], key, 0, maximum)
    meter = replace(old_meter or Meter(0, 0), value=value, maximum=maximum)
    return _set_refill(meter, match[3]) if match[3] else meter


def _set_refill(meter: Meter, text: str) -> Meter:
    """Return `meter` with the refill `text`. Any rest also restores a meter that recharges."""
    if match := _RECHARGE.fullmatch(text):
        return replace(meter, refill="short", recharge=int(match[1]))
    refill = cast(Refill, _REFILLS[names.resolve_exact_name(text, _REFILLS, "refill")])
    return replace(meter, refill=refill, recharge=0)


def _parse_maximum(key: str, text: str, roll_maximum: MaximumRoller) -> int:
    if re.match(r"[0-9]*[dD][0-9]", text):
        formula = parse_formula(text).substitute_stats({}, "A meter's roll")
        return min(max(1, roll_maximum(key, formula)), limits.MAX_INTEGER)
    return limits.parse_integer(text, key, minimum=1)


def _resize_meter(game: FreeformState, key: str, maximum: int, old_meter: Meter | None) -> Meter:
    """Return a meter with `maximum`, which keeps the damage that `old_meter` has taken."""
    is_rising = game.definition.get_meter_kind(key).rising
    if old_meter is None:
        return Meter(0 if is_rising else maximum, maximum)
    if is_rising:
        return replace(old_meter, value=min(old_meter.value, maximum), maximum=maximum)
    value = max(0, maximum - old_meter.maximum + old_meter.value) if old_meter.value else 0
    return replace(old_meter, value=value, maximum=maximum)


def _parse_named_roll(key: str, text: str) -> str:
    try:
        return parse_formula(text).text
    except Refused as refusal:
        if re.search(r"[0-9@]", text):
            raise Refused(t"In {key}: {refusal.cause}", refusal.hint, code=refusal.code) from None
        raise Refused(
            f"{key}={limits.quote_input(text)} is not a stat (16), meter (55/60) or roll "
            "(1d8+@str).",
            Hint(
                t"Words go in {CommandLine('note --on NAME')}, or {CommandLine('give')}.",
                form="Words go in a note, or an item.",
            ),
            code="bad-value",
        ) from None
