"""Parsing definitions from the tables of a TOML file."""

from collections.abc import Callable, Mapping
from typing import cast, get_args

from rollbook.domain.bgrade.model.content import (
    Armour,
    Definition,
    Effect,
    Effects,
    Miracle,
    Spell,
    Template,
    Weapon,
    WeaponOption,
    WeaponStyle,
)
from rollbook.domain.bgrade.model.sheet import MAX_DICE, STATS, canonicalize_key
from rollbook.domain.core import names
from rollbook.domain.definition_table import DefinitionTable

_WIDTH_KEYS = ("width2", "width3", "width4", "width5")
_EFFECT_KEYS = (
    *("shock", "wounds", "ignore-armour", "heal-shock", "heal-wounds", "dice"),
    *("knockdown", "knockout", "condition", "end-condition", "text", "on"),
    *("rounds", "lasts", "threat", "resist"),
)
_KEY_ALIASES = {
    "ignore-armor": "ignore-armour",
    **{f"width-{width}": f"width{width}" for width in range(2, 6)},
}


class _Table(DefinitionTable):
    max_integer = MAX_DICE

    def resolve_key_alias(self, key: str) -> str:
        return _KEY_ALIASES.get(key) or canonicalize_key(key)

    def read_number_table(self, key: str, minimum: int) -> tuple[tuple[str, int], ...]:
        """Return the (stat or skill, number) pairs of the nested table `key`."""
        table = self.get_subtable(key)
        return tuple(
            (canonicalize_key(name), table.get_integer(name, minimum)) for name in table.values
        )


def parse_definitions(document: Mapping[str, object]) -> tuple[Definition, ...]:
    """Return the definitions in `document`, in the order of `_PARSERS`.

    Templates come last, because a template may use weapons that the same file defines.
    """
    kinds_by_plural = {f"{kind}s": kind for kind in (*_PARSERS, "armor")}
    root_table = _Table("", document, [*_PARSERS, *kinds_by_plural])
    definitions: list[Definition] = []
    for kind, (keys, parser) in _PARSERS.items():
        for heading in (
            key
            for key in root_table.values
            if canonicalize_key(kinds_by_plural.get(key, key)) == kind
        ):
            section = root_table.get_subtable(heading)
            definitions += [
                parser(
                    section.original_keys[definition_key],
                    section.get_subtable(definition_key, keys),
                )
                for definition_key in section.values
            ]
    if not definitions:
        raise root_table.build_error(
            "It defines nothing. Begin a definition with a line like [weapon.axe]."
        )
    return tuple(definitions)


def _parse_weapon(name: str, table: _Table) -> Weapon:
    table.require_key("style")
    style = cast(WeaponStyle, table.get_choice("style", get_args(WeaponStyle)))
    default_skill = name if style in ("finesse", "projectile", "firearm") else style
    if table.get_integer("gunpool") and style != "firearm":
        raise table.build_error('Only a gun has a gunpool. Drop it, or set style = "firearm".')
    options = table.get_subtable("options")
    return Weapon(
        name,
        style,
        names.make_key(table.get_text("skill") or default_skill),
        table.get_integer("dice", minimum=-MAX_DICE),
        table.get_integer("gunpool"),
        table.get_boolean("free-draw"),
        tuple(
            _parse_weapon_option(
                option_key, options.get_subtable(option_key, ("width", *_EFFECT_KEYS))
            )
            for option_key in options.values
        ),
        table.get_text("text"),
    )


def _parse_weapon_option(name: str, table: _Table) -> WeaponOption:
    table.require_key("width")
    return WeaponOption(name, table.get_integer("width", 2, 4), (_parse_effect(table),))


def _parse_armour(name: str, table: _Table) -> Armour:
    return Armour(
        name,
        table.get_integer("shock"),
        table.get_integer("wounds"),
        table.get_boolean("hard"),
        table.get_boolean("bulky"),
        table.read_number_table("dice", minimum=-MAX_DICE),
        table.get_integer("threat", minimum=-MAX_DICE),
        table.get_integer("resist", minimum=-MAX_DICE),
        table.get_text("text"),
    )


def _parse_spell(name: str, table: _Table) -> Spell:
    return Spell(
        name,
        _parse_results(table),
        table.get_boolean("offensive"),
        table.get_text("text"),
        _parse_targets_per_set(table),
    )


def _parse_miracle(name: str, table: _Table) -> Miracle:
    table.require_key("focus")
    focus = table.get_integer("focus", 1, 10)
    results, offensive = _parse_results(table), table.get_boolean("offensive")
    return Miracle(
        name, results, offensive, table.get_text("text"), _parse_targets_per_set(table), focus
    )


def _parse_targets_per_set(table: _Table) -> int:
    return table.get_integer("targets", minimum=1) or 1


def _parse_results(table: _Table) -> tuple[Effects, ...]:
    """Return the effects for each width, each written as a table, a list of tables, or plain text.

    An omitted width has the effects of the previous width.
    """
    table.require_key(_WIDTH_KEYS[0])
    results: list[Effects] = []
    for width in _WIDTH_KEYS:
        if width not in table.values:
            results.append(results[-1])
            continue
        value = table.values[width]
        entries = value if isinstance(value, list) else [value]
        tables = ({"text": entry} if isinstance(entry, str) else entry for entry in entries)
        table_path = f"{table.table_path}.{width}"
        results.append(
            tuple(
                _parse_effect(_Table(table_path, effect_table, _EFFECT_KEYS))
                for effect_table in tables
            )
        )
    return tuple(results)


def _parse_effect(table: _Table) -> Effect:
    """Parse one effect. `dice` applies to the next round, or for the duration if one is given."""
    _check_duration_keys(table)
    rounds, minutes = table.get_integer("rounds", minimum=1), table.get_minutes("lasts")
    modifiers = {
        key: table.get_integer(key, minimum=-MAX_DICE) for key in ("threat", "resist", "dice")
    }
    next_round_dice = 0 if rounds or minutes else modifiers.pop("dice")
    return Effect(
        table.get_integer("shock"),
        table.get_integer("wounds"),
        table.get_boolean("ignore-armour"),
        table.get_integer("heal-shock"),
        table.get_integer("heal-wounds"),
        next_round_dice,
        table.get_boolean("knockdown"),
        table.get_integer("knockout") if "knockout" in table.values else None,
        table.get_text("condition"),
        table.get_text("end-condition"),
        table.get_text("text"),
        on_self="on" in table.values and table.get_choice("on", ("target", "self")) == "self",
        rounds=rounds,
        minutes=minutes,
        modifiers=tuple((key, value) for key, value in modifiers.items() if value),
    )


def _check_duration_keys(table: _Table) -> None:
    if "rounds" in table.values and "lasts" in table.values:
        raise table.build_error("Give rounds or lasts, not both.")
    for key in ("rounds", "lasts", "threat", "resist"):
        if key in table.values and not table.get_text("condition"):
            raise table.build_error(
                f'{key} goes with a condition. Name one, like condition = "warded".'
            )


def _parse_template(name: str, table: _Table) -> Template:
    weapons = table.values.get("weapon")
    if isinstance(weapons, list):
        table.values["weapon"] = ",".join(map(str, weapons))
    traits = [(stat, str(table.get_integer(stat))) for stat in STATS if stat in table.values]
    traits += [(skill, str(level)) for skill, level in table.read_number_table("skills", minimum=0)]
    if table.get_boolean("caster"):
        traits.append(("caster", "yes"))
    traits += [(key, text) for key in _TEMPLATE_TEXT_KEYS if (text := table.get_text(key))]
    return Template(name, tuple(traits), table.get_text("text"))


_TEMPLATE_TEXT_KEYS = ("hammer", "flaw", "religion", "weapon", "armour")
_PARSERS: dict[str, tuple[tuple[str, ...], Callable[[str, _Table], Definition]]] = {
    "weapon": (
        ("style", "skill", "dice", "gunpool", "free-draw", "options", "text"),
        _parse_weapon,
    ),
    "armour": (
        ("shock", "wounds", "hard", "bulky", "dice", "threat", "resist", "text"),
        _parse_armour,
    ),
    "spell": ((*_WIDTH_KEYS, "offensive", "targets", "text"), _parse_spell),
    "miracle": ((*_WIDTH_KEYS, "focus", "offensive", "targets", "text"), _parse_miracle),
    "template": ((*STATS, "skills", "caster", *_TEMPLATE_TEXT_KEYS, "text"), _parse_template),
}
"""For each kind of definition, its allowed keys and its parser."""
