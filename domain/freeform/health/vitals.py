"""The effect of an amount of damage on a character, as a pure function."""

from collections.abc import Iterable

from msgspec.structs import replace

from rollbook.domain.freeform.state import DeathSaves, FreeformState, Sheet, Vitals
from rollbook.domain.freeform.values.damage_types import DamagePart, Response, matches_any_pattern


def add_responses(sheet: Sheet, parts: Iterable[DamagePart]) -> tuple[DamagePart, ...]:
    """Return `parts` with the responses that `sheet` and its conditions give to their types."""
    condition_patterns = (
        pattern for _, effect in sheet.iter_effects() for pattern in effect.resist
    )
    patterns_by_response: dict[Response, tuple[str, ...]] = {
        "resist": (*sheet.resist, *condition_patterns),
        "immune": sheet.immune,
        "vulnerable": sheet.vulnerable,
    }

    def list_responses(part: DamagePart) -> tuple[Response, ...]:
        return tuple(
            response
            for response, patterns in patterns_by_response.items()
            if patterns and matches_any_pattern(part.type, patterns)
        )

    return tuple(replace(part, responses=list_responses(part)) for part in parts)


def apply_damage(
    game: FreeformState, sheet: Sheet, key: str, vitals: Vitals, amount: int, *, is_critical: bool
) -> Vitals:
    """Return `vitals` after `amount` of damage to the meter `key` of `sheet`.

    Temporary points are lost first. Damage to a character who is already at 0 is a failed death
    save, or two if it is critical, even if temporary points absorb it.
    """
    maximum, kind = sheet.meters[key].maximum, game.definition.get_meter_kind(key)
    is_main_meter = key == game.find_main_meter(sheet)
    absorbed = min(amount, vitals.temporary) if is_main_meter else 0
    remaining = maximum - vitals.value if kind.rising else vitals.value
    loss = min(remaining, amount - absorbed)
    vitals = replace(
        vitals,
        value=vitals.value + (loss if kind.rising else -loss),
        temporary=vitals.temporary - absorbed,
    )
    rules = game.definition.dying
    if not (rules and amount and is_main_meter and kind.downs) or sheet.npc:
        return vitals
    if rules.massive_damage and amount - absorbed - loss >= maximum:
        return replace(vitals, dead=True)
    if remaining:
        return vitals
    saves = vitals.death_saves
    failures = min(rules.count, saves.failures + (2 if is_critical else 1))
    return replace(
        vitals,
        death_saves=DeathSaves(saves.successes, failures),
        dead=vitals.dead or failures == rules.count,
    )
