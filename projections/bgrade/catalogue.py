"""The output of `define`: a summary of each template, weapon, armour, spell and miracle."""

from collections.abc import Iterator

from rollbook.domain.bgrade.model.content import (
    Armour,
    Content,
    Effect,
    Effects,
    Miracle,
    Power,
    Template,
    Weapon,
)
from rollbook.domain.core.clock import format_duration
from rollbook.projections.bgrade.phrases import format_title
from rollbook.projections.board import align_columns
from rollbook.projections.text.english import format_count
from rollbook.projections.text.possessions import format_condition_details


def format_catalogue(content: Content) -> Iterator[str]:
    sections = {
        "Templates": [
            (definition.name, _describe_template(definition))
            for definition in content.template.values()
        ],
        "Weapons": [
            (definition.name, _describe_weapon(definition))
            for definition in content.weapon.values()
        ],
        "Armour": [
            (definition.name, _describe_armour(definition))
            for definition in content.armour.values()
        ],
        "Spells": [
            row for definition in content.spell.values() for row in _build_power_rows(definition)
        ],
        "Miracles": [
            row for definition in content.miracle.values() for row in _build_power_rows(definition)
        ],
    }
    for title, rows in sections.items():
        yield title
        yield from align_columns([("", *row) for row in rows])


def describe_effects(effects: Effects) -> str:
    return "; ".join(map(_describe_effect, effects))


def _describe_effect(effect: Effect) -> str:
    text = _join_applicable_phrases(
        (effect.shock, f"{effect.shock} shock"),
        (effect.wounds, format_count(effect.wounds, "wound")),
        (effect.ignore_armour, "past armour"),
        (effect.heal_shock, f"heals {effect.heal_shock} shock"),
        (effect.heal_wounds, f"heals {format_count(effect.heal_wounds, 'wound')}"),
        (effect.dice, f"{effect.dice:+}d next round"),
        (effect.knockdown, "knockdown"),
        (effect.knockout is not None, f"knockout {effect.knockout}"),
        (effect.condition, _describe_condition(effect)),
        (effect.end_condition, f"ends {effect.end_condition}"),
        (effect.text, f'"{effect.text}"'),
    )
    return ("to the user, " if effect.on_self else "") + (text or "nothing")


def _describe_condition(effect: Effect) -> str:
    """Describe the condition that `effect` applies, such as `warded (Threat +2, 3 rounds)`."""
    condition_details = format_condition_details(effect.rounds, None, effect.modifiers)
    details = _join_applicable_phrases(
        (condition_details, condition_details), (effect.minutes, format_duration(effect.minutes))
    )
    return f"{effect.condition} ({details})" if details else effect.condition


def _describe_template(template: Template) -> str:
    traits = (f"{key}={value}" for key, value in template.traits if key != "flaw")
    return _join_applicable_phrases((True, " ".join(traits)), (template.text, template.text))


def _describe_weapon(weapon: Weapon) -> str:
    return _join_applicable_phrases(
        (True, f"{weapon.style}: {format_title(weapon.stat)} + {format_title(weapon.skill)}"),
        (weapon.dice, f"{weapon.dice:+}d"),
        (weapon.gunpool, f"Gunpool {weapon.gunpool}"),
        (weapon.free_draw, "free to draw"),
        *(
            (True, f"{option.name} at width {option.width} ({describe_effects(option.effects)})")
            for option in weapon.options
        ),
        (weapon.text, weapon.text),
    )


def _describe_armour(armour: Armour) -> str:
    return _join_applicable_phrases(
        (True, f"{armour.shock} shock, {format_count(armour.wounds, 'wound')}"),
        (armour.hard, "hard"),
        (armour.bulky, "bulky"),
        *((True, f"{format_title(key)} {dice:+}d") for key, dice in armour.dice),
        (armour.threat, f"Threat {armour.threat:+}"),
        (armour.resist, f"Resist {armour.resist:+}"),
        (armour.text, armour.text),
    )


def _build_power_rows(power: Power) -> list[tuple[str, str]]:
    spell_requirement = "against Resist" if power.offensive else "no difficulty"
    requirement = f"Focus {power.focus}" if isinstance(power, Miracle) else spell_requirement
    results_by_width = zip(("2", "3", "4", "5+"), power.results, strict=False)
    summary = _join_applicable_phrases(
        (True, requirement),
        (power.per_set > 1, f"{power.per_set} targets with one set"),
        (power.text, power.text),
    )
    return [
        (power.name, summary),
        *(
            ("", f"width {width}: {describe_effects(effects)}")
            for width, effects in results_by_width
        ),
    ]


def _join_applicable_phrases(*phrases: tuple[object, str]) -> str:
    """Join with commas the text of each `(condition, text)` pair whose condition is truthy."""
    return ", ".join(text for applies, text in phrases if applies)
