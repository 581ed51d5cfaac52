"""Reading an action from the formulaic sentences of a fifth-edition stat block.

The sentences are the only complete source: Open5e's first API has no other, and the structured
attacks of its second often lack the damage bonus.
"""

import re
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from rollbook.importers.sheets.json_node import UnmappedError
from rollbook.importers.sheets.stat_block import (
    ABILITY_NAMES,
    DAMAGE_TYPES,
    Action,
    Condition,
    DamagePart,
    Save,
)

_CONDITIONS = (
    "blinded|charmed|cursed|deafened|frightened|grappled|incapacitated|paralyzed|petrified|"
    "poisoned|prone|restrained|stunned|unconscious"
)
_ABILITY = "|".join((*ABILITY_NAMES.values(), *ABILITY_NAMES))
_DAMAGE_PART = re.compile(
    r"([0-9]{1,4})(?: ?\(([0-9]{1,3}d[0-9]{1,3}(?: ?[-+] ?[0-9]{1,3}(?:d[0-9]{1,3})?){0,2})\))? "
    rf"({'|'.join(DAMAGE_TYPES)})(?: damage)?"
)
_UNCONDITIONAL_PART = rf"(?>{_DAMAGE_PART.pattern})(?! if the attack| if the target| to | against)"
_FURTHER_DAMAGE = rf"(?:,? (?:plus|and) {_UNCONDITIONAL_PART})*"
_DAMAGE = rf"(?P<damage>{_DAMAGE_PART.pattern}{_FURTHER_DAMAGE})"
_CHARGE = r"the [a-z]+ moved [0-9]+\+ feet straight toward [a-z ]{2,10} immediately before the hit"
_VARIANT_SUFFIXES = {
    r"(?:if|when) (?:used|wielded) (?:with|in) two hands(?: to make a melee attack)?": "two-handed",
    r"if the swarm (?:is bloodied|has half (?:of )?its (?:hit points|hp) or fewer)": "bloodied",
    r"while enlarged": "enlarged",
    r"at range": "ranged",
    r"with shillelagh": "shillelagh",
    r"if the (?:attack roll had advantage|[a-z]+ had advantage on the attack roll)": "advantage",
    r"if the target is bloodied": "against bloodied",
    r"if the target is grappled by the [a-z]+": "against grappled",
    rf"if {_CHARGE}": "charge",
}
_ATTACK = re.compile(r"attack(?: roll)?[:.]? ?([-+] ?[0-9]{1,2})\b|([-+][0-9]{1,2}) to hit")
_SAVE = re.compile(
    rf"dc (?P<dc>[0-9]{{1,2}}) (?P<ability>{_ABILITY}) (?:saving throw|save)|"
    rf"(?P<ability_first>{_ABILITY}) saving throw: dc (?P<dc_last>[0-9]{{1,2}})"
)
_FAILURE = (
    r"(?: against [a-z ]{1,30}?)?(?: or|, taking|\. on a (?:failed save|failure),|"
    r"[^.]{0,250}\. (?:first )?failure:)(?: (?:the|a) (?:target|creature)| it)?(?: takes?)? "
)
_HALF_DAMAGE = (
    r"(?:,? or half as much(?: damage)? on a (?:successful one|success(?:ful save)?)|"
    r"success: half damage(?: only)?|on a success(?:ful save)?, [a-z ]{1,20} takes half[a-z ]*)"
)
_CONDITION = (
    r",? ?(?:and )?(?:the target |the creature |it )?(?:is |be |becomes? |has the |falls? )"
    rf"(?:knocked |magically )?(?P<name>{_CONDITIONS})(?: condition)?"
    r"(?: \(escape dc [0-9]+\))?(?: for (?P<minutes>[0-9]{1,2}) minutes?| until the "
    r"(?P<edge>start|end) of (?P<whose>its|the target's|the [a-z ]{1,30}'s) next turn)?"
)
_ANY_CREATURE = r"\.? ?if the target is a creature,"
_SIZE_LIMIT = (
    r"\.? ?if the target is (?:a )?(?:medium|large|huge|gargantuan) or smaller(?: creature)?,"
)
_SAVE_INTRODUCTION = r"[.,]? ?(?:and )?(?:the target|it) must (?:succeed on|make) a "
_RESTRAINED_BY_GRAPPLE = (
    r"(?:\. (?:until (?:this|the) grapple ends|while grappled), the (?:target|creature)|, and it) "
    r"(?:is restrained|has the restrained condition)(?: until the grapple ends)?"
)
_ROUNDS_PER_MINUTE = 10


class ParsedAction(Struct, frozen=True):
    """An action and its variants, such as a weapon in two hands.

    `is_complete` is whether they express everything that the text says of a hit or a failed save.
    """

    actions: Sequence[Action]
    is_complete: bool


class _Scanner:
    """Consumes a description from left to right. `skipped_text` is whether a clause was ignored."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.skipped_text = False

    def consume(self, pattern: str) -> re.Match[str] | None:
        if match := re.match(pattern, self.text):
            self.text = self.text[match.end() :]
        return match

    def consume_damage(self, prefix: str = "") -> tuple[DamagePart, ...]:
        match = self.consume(prefix + _DAMAGE)
        return _parse_damage(match["damage"]) if match else ()

    @property
    def is_complete(self) -> bool:
        return not self.skipped_text and not self.text.strip(" .")


def parse_action(name: str, description: str) -> ParsedAction:
    """Raise `UnmappedError` if `description` has neither an attack roll nor a usable save."""
    text = normalize_text(description)
    attack, save = _ATTACK.search(text), _SAVE.search(text)
    if attack and not (save and save.start() < attack.start()):
        bonus = int((attack[1] or attack[2]).replace(" ", ""))
        return _parse_attack(Action(name, attack=str(bonus)), _Scanner(text[attack.end() :]))
    scanner = _Scanner(text[save.start() :] if save else "")
    if action := _consume_save(Action(name), scanner):
        return ParsedAction([action], scanner.is_complete)
    raise UnmappedError


def normalize_text(description: str) -> str:
    """Return `description` in lower case and on one line, with plain punctuation and no markup."""
    replacements = str.maketrans("−–—’", "-- '", "*_")
    return " ".join(description.translate(replacements).lower().split())


def _parse_attack(action: Action, scanner: _Scanner) -> ParsedAction:
    scanner.skipped_text = bool(scanner.consume(r"(?: to hit)? \("))  # A conditional bonus.
    if not scanner.consume(r".{0,250}?\bhit[:.] ?(?:the target takes )?"):
        scanner.consume(
            rf".{{0,150}}?\b(?:targets?|creatures?|ft|feet)[,.]? (?={_DAMAGE_PART.pattern})"
        )
    damage = scanner.consume_damage()
    variants = _consume_variants(damage, scanner)
    charge = _consume_charge(replace(action, damage=damage), scanner)
    action = _consume_rider(action, scanner)
    if not (damage or action.save or action.condition):
        raise UnmappedError
    actions = [
        replace(action, name=f"{action.name} {suffix}".strip(), damage=parts)
        for suffix, parts in variants.items()
    ]
    return ParsedAction([*actions, charge] if charge else actions, scanner.is_complete)


def _consume_charge(action: Action, scanner: _Scanner) -> Action | None:
    """Return the variant of `action` for an attacker who has just run at a small enough target."""
    if not scanner.consume(rf"\. if the target is a [a-z]+ or smaller creature and {_CHARGE},"):
        return None
    damage = action.damage + scanner.consume_damage(" the target takes an extra ")
    condition = _consume_condition(scanner)
    return replace(action, name=f"{action.name} charge", damage=damage, condition=condition)


def _consume_variants(
    damage: tuple[DamagePart, ...], scanner: _Scanner
) -> dict[str, tuple[DamagePart, ...]]:
    """Return the damage of each way to attack, by the suffix of its name."""
    variants = {"": damage}
    for circumstance, suffix in _VARIANT_SUFFIXES.items():
        pattern = rf"(?: in melee)?,? (?P<operator>or|plus) {_DAMAGE},? {circumstance}"
        if match := scanner.consume(pattern):
            base_damage = damage if match["operator"] == "plus" else ()
            variants[suffix] = base_damage + _parse_damage(match["damage"])
    shared_match = scanner.consume(_FURTHER_DAMAGE)
    shared_damage = _parse_damage(shared_match[0]) if shared_match else ()
    return {suffix: parts + shared_damage for suffix, parts in variants.items()}


def _consume_rider(action: Action, scanner: _Scanner) -> Action:
    """Add the save or the condition that follows a hit, unless it depends on the circumstances."""
    scanner.consume(_ANY_CREATURE)
    if scanner.consume(_SIZE_LIMIT):
        scanner.skipped_text = True
    if condition := _consume_condition(scanner):
        return replace(action, condition=condition)
    scanner.consume(
        rf"{_SAVE_INTRODUCTION}|[.,]? ?(?:and )?(?:the target |it )?is subjected to the "
        r"following effect\. "
    )
    return _consume_save(action, scanner) or action


def _consume_save(action: Action, scanner: _Scanner) -> Action | None:
    """Return `action` with the save at the scanner's position, if its effect can be read."""
    if not (match := scanner.consume(_SAVE.pattern)):
        return None
    scanner.consume(_FAILURE)
    damage = scanner.consume_damage()
    scanner.consume(r" on a fail(?:ed save|ure)")
    condition = _consume_condition(scanner)
    if not (damage or condition):
        scanner.skipped_text = True
        return None
    scanner.text, half_count = re.subn(_HALF_DAMAGE, "", scanner.text)
    key = (match["ability"] or match["ability_first"])[:3]
    save = Save(key, int(match["dc"] or match["dc_last"]), damage, bool(half_count and damage))
    return replace(action, save=save, condition=condition)


def _consume_condition(scanner: _Scanner) -> Condition | None:
    if not (match := scanner.consume(_CONDITION)):
        return None
    whose_turn = "target" if match["whose"] in ("its", "the target's") else "self"
    until = f"{match['edge']}:{whose_turn}" if match["edge"] else ""
    name = match["name"] + (" and restrained" if scanner.consume(_RESTRAINED_BY_GRAPPLE) else "")
    return Condition(name, until, int(match["minutes"] or 0) * _ROUNDS_PER_MINUTE)


def _parse_damage(text: str) -> tuple[DamagePart, ...]:
    return tuple(
        DamagePart(dice.replace(" ", "") or average, damage_type)
        for average, dice, damage_type in _DAMAGE_PART.findall(text)
    )
