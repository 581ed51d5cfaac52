"""The definitions of a campaign: templates, weapons, armour, spells and miracles."""

# ruff: noqa: RUF012 (msgspec gives each struct an empty dictionary of its own)

from collections.abc import Mapping
from typing import Literal

from rollbook.domain.core import names
from rollbook.domain.core.state import Value
from rollbook.domain.rules.characters import TraitPairs

WeaponStyle = Literal["finesse", "martial-arts", "fight", "brawl", "projectile", "firearm"]
Reach = Literal["melee", "projectile", "firearm"]


class Effect(Value, frozen=True):
    """What a spell, a miracle or a weapon option does to its target, or to its user if `on_self`.

    `condition` lasts for `rounds` or `minutes`, if either is given. `modifiers` apply while it
    lasts.
    """

    shock: int = 0
    wounds: int = 0
    ignore_armour: bool = False
    heal_shock: int = 0
    heal_wounds: int = 0
    dice: int = 0
    knockdown: bool = False
    knockout: int | None = None
    condition: str = ""
    end_condition: str = ""
    text: str = ""
    on_self: bool = False
    rounds: int = 0
    minutes: int = 0
    modifiers: tuple[tuple[str, int], ...] = ()

    @property
    def has_duration_or_modifiers(self) -> bool:
        return bool(self.rounds or self.minutes or self.modifiers)


Effects = tuple[Effect, ...]


class WeaponOption(Value, frozen=True):
    """A benefit that a weapon offers for hits of one `width`. A `width` of 4 means 4 or more."""

    name: str
    width: int
    effects: Effects


class NamedDefinition(Value, frozen=True, tag_field="kind"):
    name: str

    @property
    def key(self) -> str:
        return names.make_key(self.name)

    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)


class Template(NamedDefinition, frozen=True, tag="template"):
    """A character template. `traits` are applied to a sheet like those of `character add`."""

    traits: TraitPairs
    text: str = ""


class Weapon(NamedDefinition, frozen=True, tag="weapon"):
    style: WeaponStyle
    skill: str
    dice: int = 0
    gunpool: int = 0
    free_draw: bool = False
    options: tuple[WeaponOption, ...] = ()
    text: str = ""

    @property
    def reach(self) -> Reach:
        """The target's Threat that applies to this weapon: melee, projectile or firearm."""
        return self.style if self.style in ("projectile", "firearm") else "melee"

    @property
    def stat(self) -> str:
        return "dex" if self.style in ("finesse", "projectile", "firearm") else "body"


class Armour(NamedDefinition, frozen=True, tag="armour"):
    """A type of armour, which absorbs up to `shock` and `wounds`.

    Each item of `dice` is a stat or skill, and the modifier to pools that use it. `threat` and
    `resist` are added to the wearer's Threat and Resist.
    """

    shock: int = 0
    wounds: int = 0
    hard: bool = False
    bulky: bool = False
    dice: tuple[tuple[str, int], ...] = ()
    threat: int = 0
    resist: int = 0
    text: str = ""


class Power(NamedDefinition, frozen=True):
    """A spell or a miracle. `results` holds the effects for widths 2, 3, 4, and 5 or more.

    An `offensive` power requires a target. One set affects up to `per_set` targets.
    """

    results: tuple[Effects, ...]
    offensive: bool = False
    text: str = ""
    per_set: int = 1

    def get_effects(self, width: int) -> Effects:
        return self.results[min(width - 2, len(self.results) - 1)]


class Spell(Power, frozen=True, tag="spell"):
    pass


class Miracle(Power, frozen=True, tag="miracle"):
    focus: int = 0


Definition = Template | Weapon | Armour | Spell | Miracle


class Content(Value, frozen=True):
    """All current definitions, by key. Each field's name is a definition's `kind`."""

    template: dict[str, Template] = {}
    weapon: dict[str, Weapon] = {}
    armour: dict[str, Armour] = {}
    spell: dict[str, Spell] = {}
    miracle: dict[str, Miracle] = {}

    def get_definitions(self, kind: str) -> Mapping[str, Definition]:
        by_kind: dict[str, Mapping[str, Definition]] = {
            "template": self.template,
            "weapon": self.weapon,
            "armour": self.armour,
            "spell": self.spell,
            "miracle": self.miracle,
        }
        return by_kind[kind]

    def get_weapon(self, key: str) -> Weapon:
        """Return the weapon with this `key`, which may be one of the `UNARMED_STYLES`."""
        return UNARMED_STYLES.get(key) or self.weapon[key]

    def resolve_key(self, kind: str, name: str) -> str:
        """Return the key of the `kind` definition that `name` matches.

        Raise `Refused` if none does.
        """
        definitions = self.get_definitions(kind)
        key = names.make_key(name)
        if key in definitions:
            return key
        if (kind, key) == ("armour", "heavy") and "hard" in definitions:
            return "hard"
        return names.make_key(
            names.resolve_name(name, [definition.name for definition in definitions.values()], kind)
        )


UNARMED_STYLES = {
    "brawl": Weapon("brawl", "brawl", "brawl"),
    "martial-arts": Weapon("martial-arts", "martial-arts", "martial-arts"),
}
UNARMED = "unarmed"
