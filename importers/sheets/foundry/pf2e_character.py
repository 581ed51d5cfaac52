"""The numbers that Foundry's pf2e system derives for a player's character, and does not store."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from rollbook.importers.sheets.foundry.formulas import evaluate_constant, substitute_references
from rollbook.importers.sheets.json_node import JsonNode, UnmappedError
from rollbook.importers.sheets.stat_block import ABILITY_NAMES, StatBlock, compute_ability_modifier

_BOOST_LEVELS = (1, 5, 10, 15, 20)
_PARTIAL_BOOST_THRESHOLD = 4
_RANK_PATH = re.compile(r"system\.(?:[\w.-]+\.)?([\w-]+)\.rank")
_SELECTION = re.compile(r"\{item\|([\w.]+)\}")
_TERNARY = re.compile(r"ternary\(gte\(([0-9]+), ?([0-9]+)\), ?([0-9]+), ?([0-9]+)\)")
_UNEVALUATED_RULES = ("DamageDice", "Strike", "Resistance", "Weakness", "MartialProficiency")


class Pf2eCharacter:
    """A character's ranks and bonuses. A rule that cannot be evaluated is reported in `block`."""

    def __init__(self, document: JsonNode, block: StatBlock) -> None:
        self.system = document.get("system")
        self.items = document.list_children("items")
        self.level = self.system.get_integer("details.level.value")
        self._block = block

    def find_item(self, kind: str) -> JsonNode:
        """Return the system data of the first item of type `kind` that is in use."""
        items = (item for item in self.items if item.get_text("type") == kind and _is_in_use(item))
        return next(items, JsonNode()).get("system")

    @cached_property
    def modifiers(self) -> dict[str, int]:
        """Each attribute's modifier, as entered by hand or else as the boosts and flaws give it."""
        if stored := self.system.get("abilities").entries:
            return {key: read_attribute(stored.get(key, JsonNode())) for key in ABILITY_NAMES}
        totals = dict.fromkeys(ABILITY_NAMES, 0.0)
        for key, step in self._iter_boosts():
            if key in totals:
                totals[key] += step / 2 if totals[key] >= _PARTIAL_BOOST_THRESHOLD else step
        return {key: int(total // 1) for key, total in totals.items()}

    @cached_property
    def _ranks(self) -> Counter[str]:
        """The rank from 0 to 4 of each skill, save, and category of weapon or armour."""
        ranks = Counter[str]()
        for key, rank in self._iter_ranks():
            ranks[key] = max(ranks[key], rank)
        return ranks

    @cached_property
    def _flat_modifiers(self) -> list[tuple[str, str, int]]:
        """The selector, type and value of each bonus that applies in all circumstances."""
        modifiers = []
        for item, rule in self._iter_rules("FlatModifier"):
            with self._block.report_errors(item.get_text("name")):
                kind, value = rule.get_text("type"), self._evaluate(rule)
                if kind in ("proficiency", "ability"):
                    raise UnmappedError
                modifiers += [(selector, kind, value) for selector in rule.list_strings("selector")]
        return modifiers

    def get_rank(self, *keys: str) -> int:
        return max(self._ranks[key] for key in keys)

    def compute_proficiency(self, *keys: str) -> int:
        rank = self.get_rank(*keys)
        return self.level + 2 * rank if rank else 0

    def compute_bonus(self, *selectors: str, item_bonus: int = 0) -> int:
        """Return the sum of the modifiers. Of one type, only the best and the worst count."""
        values_by_type = {"item": [item_bonus]}
        for selector, kind, value in self._flat_modifiers:
            if selector in selectors:
                values_by_type.setdefault(kind or "untyped", []).append(value)
        untyped = sum(values_by_type.pop("untyped", ()))
        return untyped + sum(
            max(0, *values) + min(0, *values) for values in values_by_type.values()
        )

    def report_unevaluated_rules(self) -> None:
        for item in self.items:
            rules = item.list_children("system.rules")
            if item.get_text("type") in ("effect", "condition"):
                self._block.report_unmapped(item.get_text("name"), "a temporary effect")
            elif any(
                rule.get_text("key") in _UNEVALUATED_RULES
                or (rule.get_text("key") == "FlatModifier" and rule.get("predicate"))
                for rule in rules
            ):
                self._block.report_unmapped(item.get_text("name"))

    def _iter_boosts(self) -> Iterator[tuple[str, int]]:
        ancestry = self.find_item("ancestry")
        if alternate_boosts := ancestry.list_strings("alternateAncestryBoosts"):
            yield from ((key, 1) for key in alternate_boosts)
        else:
            yield from ((key, 1) for key in _list_selections(ancestry, "boosts"))
            yield from ((key, -1) for key in _list_selections(ancestry, "flaws"))
        yield from ((key, -1) for key in ancestry.list_strings("voluntary.flaws"))
        boosts = ancestry.list_strings("voluntary.boost")
        boosts += _list_selections(self.find_item("background"), "boosts")
        key_options = self.find_item("class").list_strings(
            "keyAbility.selected", "keyAbility.value"
        )
        boosts += key_options[:1]
        for level in (level for level in _BOOST_LEVELS if level <= self.level):
            boosts += self.system.list_strings(f"build.attributes.boosts.{level}")
        yield from ((key, 1) for key in boosts)

    def _iter_ranks(self) -> Iterator[tuple[str, int]]:
        character_class = self.find_item("class")
        yield "perception", character_class.get_integer("perception")
        yield "spellcasting", character_class.get_integer("spellcasting")
        for group in ("savingThrows", "attacks", "defenses"):
            for key, rank in character_class.get(group).entries.items():
                if isinstance(rank.value, int):
                    yield key, rank.value
        tables = [self.system.get(path) for path in ("skills", "saves", "proficiencies.attacks")]
        for item in self.items:
            yield from ((skill, 1) for skill in item.list_strings("system.trainedSkills.value"))
            tables.append(item.get("system.subfeatures.proficiencies"))
        for table in tables:
            yield from ((key, entry.get_integer("rank")) for key, entry in table.entries.items())
        for item, rule in self._iter_rules("ActiveEffectLike"):
            with self._block.report_errors(item.get_text("name")):
                path = _substitute_selections(rule.get_text("path"), item)
                if match := _RANK_PATH.fullmatch(path):
                    yield match[1], self._evaluate(rule)

    def _iter_rules(self, key: str) -> Iterator[tuple[JsonNode, JsonNode]]:
        """Yield the unconditional rules of kind `key`, with their items."""
        for item in filter(_is_in_use, self.items):
            for rule in item.list_children("system.rules"):
                if rule.get_text("key") == key and self._is_met(rule.list_children("predicate")):
                    yield item, rule

    def _is_met(self, predicate: list[JsonNode]) -> bool:
        """Return whether each statement names the character's class, or offers it in an `or`."""
        class_option = f"class:{self.find_item('class').get_text('slug')}"
        return all(
            class_option in (statement.value, *statement.list_strings("or"))
            for statement in predicate
        )

    def _evaluate(self, rule: JsonNode) -> int:
        def resolve(path: str) -> int:
            if path != "actor.level":
                raise UnmappedError
            return self.level

        if not isinstance(rule.get("value").value, str | int):
            raise UnmappedError
        formula = substitute_references(rule.get_text("value"), resolve)
        while match := _TERNARY.search(formula):
            formula = formula.replace(match[0], match[3 if int(match[1]) >= int(match[2]) else 4])
        return evaluate_constant(formula)


def read_attribute(attribute: JsonNode) -> int:
    """Return an attribute's modifier. Before pf2e 5.3, its score was stored instead."""
    modifier = attribute.find_integer("mod")
    score = attribute.get_integer("value") or 10
    return compute_ability_modifier(score) if modifier is None else modifier


def _is_in_use(item: JsonNode) -> bool:
    equipped, kind = item.get("system.equipped"), item.get_text("type")
    if not equipped:
        return kind not in ("effect", "condition")
    if kind == "armor":
        return bool(equipped.get("inSlot"))
    needs_investment = "invested" in item.list_strings("system.traits.value")
    carry_type = "held" if item.get_text("system.usage.value").startswith("held") else "worn"
    is_carried = equipped.get_text("carryType") == carry_type
    return is_carried and (bool(equipped.get("invested")) or not needs_investment)


def _list_selections(system: JsonNode, path: str) -> list[str]:
    """Return the attribute of each boost or flaw at `path`: the only option, or the chosen one."""
    return [
        options[0]
        if len(options := entry.list_strings("value")) == 1
        else entry.get_text("selected")
        for entry in system.list_children(path)
    ]


def _substitute_selections(text: str, item: JsonNode) -> str:
    """Replace a reference to what the player chose for `item`, which its `ChoiceSet` stores."""
    rules = item.list_children("system.rules")
    selections = [rule.get("selection").value for rule in rules if rule.get("selection")]
    selection = str(selections[0]) if len(selections) == 1 else ""
    return _SELECTION.sub(lambda match: str(item.get(match[1]).value or selection), text)
