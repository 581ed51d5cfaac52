"""The numbers that Foundry's dnd5e system derives from an actor each time, and does not store."""

import re
from collections.abc import Iterator
from functools import cached_property

from msgspec import Struct

from rollbook.domain.core import limits, names
from rollbook.importers.sheets.foundry.formulas import (
    add_formulas,
    evaluate_constant,
    substitute_references,
)
from rollbook.importers.sheets.json_node import JsonNode, UnmappedError
from rollbook.importers.sheets.stat_block import ABILITY_NAMES, compute_ability_modifier

_CHANGE_MODES = ("custom", "multiply", "add", "downgrade", "upgrade", "override")
_RENAMED_PATHS = (
    (r"rolls\.(attack|damage)\.(\w+)\.bonus", r"bonuses.\2.\1"),
    (r"rolls\.ability\.(\w+)\.bonus", r"bonuses.abilities.\1"),
    (r"(abilities\.\w+)\.(save|check)\.roll\.bonus", r"\1.bonuses.\2"),
    (r"(skills\.\w+)\.roll\.bonus", r"\1.bonuses.check"),
    (r"attributes\.init\.roll\.bonus", "attributes.init.bonus"),
)
"""The paths of version 6, with the earlier ones by which this package reads them."""

_ATTUNEMENT_REQUIRED = ("1", "required")
_MAX_REFERENCE_DEPTH = 8


class Change(Struct, frozen=True):
    """One change that the active effect named `source` makes to the actor's data."""

    source: str
    path: str
    mode: str
    value: str


class Dnd5eActor:
    """An actor's data with its permanent effects applied. A path is relative to `system`.

    `read_paths` records what has been read, so that any other change can be reported.
    """

    def __init__(self, document: JsonNode) -> None:
        self.document = document
        self.system = get_system(document)
        self.items = document.list_children("items")
        self.is_npc = document.get_text("type") == "npc"
        self.read_paths: set[str] = set()
        self._reference_depth = 0

    @cached_property
    def classes(self) -> list[JsonNode]:
        return [item for item in self.items if item.get_text("type") == "class"]

    @cached_property
    def level(self) -> int:
        return sum(get_system(item).get_integer("levels") for item in self.classes)

    @cached_property
    def challenge_rating(self) -> int:
        return evaluate_constant(self.system.get_text("details.cr"))

    @cached_property
    def proficiency_bonus(self) -> int:
        level = max(self.level, self.challenge_rating, 1)
        return self.compute_integer("attributes.prof", (level + 7) // 4)

    @cached_property
    def npc_caster_level(self) -> int:
        return self.system.get_integer("attributes.spell.level", "details.spellLevel")

    @cached_property
    def cantrip_level(self) -> int:
        return self.level or self.npc_caster_level or self.challenge_rating

    @cached_property
    def active_effects(self) -> list[JsonNode]:
        """The enabled effects of the actor, and of the items that are equipped and attuned.

        Before version 3, an item's effect was copied to the actor, and only that copy counts.
        """
        items_by_id = {item.get_text("_id"): item for item in self.items}
        effects = [
            (effect, items_by_id.get(effect.get_text("origin").rpartition(".")[2]))
            for effect in self.document.list_children("effects")
        ]
        copies = {(item.get_text("_id"), get_effect_name(copy)) for copy, item in effects if item}
        effects += [
            (effect, item)
            for item in self.items
            for effect in item.list_children("effects")
            if effect.get("transfer") and item.get_text("type") != "spell"
            if (item.get_text("_id"), get_effect_name(effect)) not in copies
        ]
        return [
            effect
            for effect, item in effects
            if not effect.get("disabled") and effect.get_text("type") != "enchantment"
            if item is None or _is_in_use(item)
        ]

    @cached_property
    def changes(self) -> dict[str, list[Change]]:
        """The changes of the permanent effects by path, in the order in which they apply."""
        effects = (effect for effect in self.active_effects if not is_temporary(effect))
        changes = [change for effect in effects for change in iter_changes(effect)]
        changes_by_path: dict[str, list[Change]] = {}
        for change in sorted(changes, key=lambda change: _CHANGE_MODES.index(change.mode)):
            changes_by_path.setdefault(change.path, []).append(change)
        return changes_by_path

    @cached_property
    def _stored_bonuses(self) -> dict[str, str]:
        """The bonuses that version 6 stores, by their earlier paths."""
        return {_rename_path(path): text for path, text in _iter_bonuses(self.system, "")}

    def get_formula(self, path: str, initial: str | None = None) -> str:
        """Return the formula at `path`, or else `initial`, after the effects have changed it."""
        self.read_paths.add(path)
        stored = self.system.get_text(path) or self._stored_bonuses.get(path, "")
        formula = stored if initial is None else initial
        for change in self.changes.get(path, ()):
            match change.mode:
                case "override":
                    formula = change.value
                case "add" | "custom":
                    formula = f"{formula}+{change.value}"
                case "multiply":
                    formula = f"({formula or 0})*({change.value})"
                case mode:
                    function = "max" if mode == "upgrade" else "min"
                    formula = f"{function}({formula.lstrip('+') or 0},{change.value})"
        return formula

    def compute_integer(self, path: str, initial: int | None = None) -> int:
        formula = self.get_formula(path, None if initial is None else str(initial))
        return self.evaluate(formula)

    def compute_sum(self, *paths: str) -> str:
        """Return the sum of the formulas at `paths`, which may have dice."""
        return add_formulas(*(self.substitute(self.get_formula(path)) for path in paths))

    def list_values(self, path: str) -> list[str]:
        """Return the set at `path`. An effect adds a value, or with `-` before it removes one."""
        self.read_paths.add(path)
        values = [*self.system.list_strings(path), *(c.value for c in self.changes.get(path, ()))]
        return [
            value
            for value in dict.fromkeys(values)
            if value and not value.startswith("-") and f"-{value}" not in values
        ]

    def has_flag(self, name: str) -> bool:
        self.read_paths.add(path := f"flags.dnd5e.{name}")
        return bool(self.document.get(path) or self.changes.get(path))

    def get_modifier(self, ability: str) -> int:
        if ability not in ABILITY_NAMES or not self.system.get(f"abilities.{ability}"):
            raise UnmappedError(f"the actor has no ability {limits.quote_input(ability)}")
        return compute_ability_modifier(self.compute_integer(f"abilities.{ability}.value"))

    def compute_proficiency(self, multiplier: str) -> int:
        """Return the proficiency bonus times a `multiplier` such as 0.5, rounded down."""
        return evaluate_constant(f"{self.proficiency_bonus}*({multiplier.lstrip('+') or 0})")

    def compute_save_dc(self, ability: str) -> int:
        bonus = self.compute_integer("bonuses.spell.dc")
        return 8 + self.proficiency_bonus + self.get_modifier(ability) + bonus

    def get_spellcasting_ability(self, item: JsonNode) -> str:
        system = get_system(item)
        class_name = system.get_text("sourceClass", "sourceItem").rpartition(":")[2]
        class_abilities = (
            get_system(entry).get_text("spellcasting.ability")
            for entry in self.classes
            if get_identifier(entry) == class_name
        )
        return next(class_abilities, "") or self.system.get_text("attributes.spellcasting") or "int"

    def get_spell_progression(self, class_item: JsonNode) -> str:
        """Return how a class gains slots, such as `half`. A subclass may override it."""
        subclasses = [
            item
            for item in self.items
            if get_system(item).get_text("classIdentifier") == get_identifier(class_item)
        ]
        progressions = (
            get_system(item).get_text("spellcasting.progression")
            for item in (*subclasses, class_item)
        )
        return next((name for name in progressions if name not in ("", "none")), "")

    def evaluate(self, formula: str, **variables: int) -> int:
        return evaluate_constant(self.substitute(formula, **variables))

    def substitute(self, formula: str, **variables: int) -> str:
        """Replace each `@` reference in `formula`. The variable `item_level` is `@item.level`."""
        if self._reference_depth >= _MAX_REFERENCE_DEPTH:
            raise UnmappedError("a formula refers to itself")
        self._reference_depth += 1
        try:
            return substitute_references(formula, lambda path: self._resolve(path, variables))
        finally:
            self._reference_depth -= 1

    def _resolve(self, path: str, variables: dict[str, int]) -> int | str:
        match path.split("."):
            case keys if "_".join(keys) in variables:
                return variables["_".join(keys)]
            case ["prof"] | ["attributes", "prof"]:
                return self.proficiency_bonus
            case ["details", "level"]:
                return self.level
            case ["abilities", ability, "mod"]:
                return self.get_modifier(ability)
            case ["abilities", ability, "dc"]:
                return self.compute_save_dc(ability)
            case ["attributes", "spelldc"] | ["attributes", "spell", "dc"]:
                return self.compute_save_dc(self.get_spellcasting_ability(JsonNode()))
            case ["attributes", "spellmod"] | ["attributes", "spell", "mod"]:
                return self.get_modifier(self.get_spellcasting_ability(JsonNode()))
            case ["classes", name, "levels"] if level := self.find_class_level(name):
                return level
            case ["scale", owner, name, *part] if value := self._find_scale_value(owner, name):
                return _format_scale_value(value, part)
            case _ if isinstance(value := self.system.get(path).value, int):
                return value
        raise UnmappedError(f"{limits.quote_input('@' + path)} is not known")

    def find_class_level(self, identifier: str) -> int:
        matches = (item for item in self.classes if get_identifier(item) == identifier)
        return sum(get_system(item).get_integer("levels") for item in matches)

    def _find_scale_value(self, owner: str, name: str) -> JsonNode | None:
        """Return the entry for the current level in a table such as a rogue's sneak attack."""
        for item in (item for item in self.items if get_identifier(item) == owner):
            system = get_system(item)
            level = self.find_class_level(system.get_text("classIdentifier") or owner)
            for advancement in system.list_children("advancement"):
                key = advancement.get_text("configuration.identifier", "title", "name")
                if advancement.get_text("type") == "ScaleValue" and names.make_key(key) == name:
                    scale = advancement.get("configuration.scale").entries
                    steps = (scale.get(str(n)) for n in range(min(level or self.level, 30), -1, -1))
                    return next(filter(None, steps), None)
        return None


def get_system(document: JsonNode) -> JsonNode:
    """Return the game system's part of `document`, which was `data` before Foundry 10."""
    return document.get("system", "data")


def get_identifier(item: JsonNode) -> str:
    return get_system(item).get_text("identifier") or names.make_key(item.get_text("name"))


def get_effect_name(effect: JsonNode) -> str:
    return effect.get_text("name", "label")


def is_temporary(effect: JsonNode) -> bool:
    units = ("seconds", "rounds", "turns", "value")
    return any(effect.get(f"duration.{unit}") for unit in units)


def is_magic_available(item: JsonNode) -> bool:
    system = get_system(item)
    return bool(system.get("attuned")) or system.get_text("attunement") not in _ATTUNEMENT_REQUIRED


def iter_changes(effect: JsonNode) -> Iterator[Change]:
    for change in effect.list_children("changes", "system.changes"):
        mode = change.get_text("type", "mode")
        mode = dict(zip("012345", _CHANGE_MODES, strict=True)).get(mode, mode)
        value = change.get_text("value")
        if mode == "subtract":
            mode, value = "add", f"-({value})"
        path = _rename_path(re.sub(r"^(system|data)\.", "", change.get_text("key")))
        if mode not in _CHANGE_MODES:
            mode, path = "custom", f"{mode}:{path}"  # No reader takes it, so it is reported.
        yield Change(get_effect_name(effect), path, mode, value)


def _is_in_use(item: JsonNode) -> bool:
    return get_system(item).get("equipped").value is not False and is_magic_available(item)


def _rename_path(path: str) -> str:
    for pattern, replacement in _RENAMED_PATHS:
        path = re.sub(pattern, replacement, path)
    return path


def _iter_bonuses(node: JsonNode, prefix: str) -> Iterator[tuple[str, str]]:
    for key, child in node.entries.items() if prefix.count(".") < 5 else ():
        if key == "bonus" and isinstance(child.value, str):
            yield prefix + key, child.value
        yield from _iter_bonuses(child, f"{prefix}{key}.")


def _format_scale_value(value: JsonNode, part: list[str]) -> str:
    if not (faces := value.get_text("faces", "die")):
        return value.get_text("value")
    number = value.get_text("number", "n")
    spellings = {"die": f"d{faces}", "faces": faces, "number": number or "1"}
    return spellings.get("".join(part), f"{number}d{faces}")
