"""An action on a sheet, such as a weapon or a spell, and its `action.NAME.FIELD` traits."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, Literal

from msgspec.structs import asdict, replace

from rollbook.domain.core import limits, names
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.state import Value
from rollbook.domain.dice import parse_formula
from rollbook.domain.freeform.definition import Definition
from rollbook.domain.freeform.values.damage_types import parse_type_patterns
from rollbook.domain.freeform.values.keys import split_list, validate_key
from rollbook.domain.rules.characters import parse_boolean

ACTION_PREFIX = "action."
MAX_ACTIONS = 200
MAX_TIMES = 20
ADVANTAGE_WORDS = ("adv", "dis")

OnSave = Literal["half", "none"]


class SheetAction(Value, frozen=True):
    """A weapon, spell or feature. A formula may name the sheet's stats and rolls.

    Attributes:
        cost: Each resource that it spends, with the amount.
        hit: The roll to hit, or a number to add to the game's check.
        times: How many attacks it makes, or how many times it deals its `damage`.
        actions: The keys of other actions, whose attacks it makes in this order.
        save: The stat that a target rolls against `dc`. Success avoids `condition`, and reduces
            `damage` as `on_save` says. After a `hit`, it reduces only `save_damage`.
        temp: The temporary points that it grants.
        condition: A condition for each target or, with `on` set to `self`, for the user. `rounds`,
            `until`, `resist` and `modify` describe it.
        halve: As a reaction, it halves the damage of one hit.
        upcast: What each slot level above `cost` adds to the damage, healing or temporary points.
        upcast_times: What each slot level above `cost` adds to `times`.
    """

    cost: tuple[tuple[str, int], ...] = ()
    hit: str = ""
    damage: str = ""
    times: int = 1
    actions: tuple[str, ...] = ()
    save: str = ""
    dc: str = ""
    on_save: OnSave = "half"
    save_damage: str = ""
    heal: str = ""
    temp: str = ""
    condition: str = ""
    on: Literal["target", "self"] = "target"
    rounds: int = 0
    until: str = ""
    resist: tuple[str, ...] = ()
    modify: tuple[tuple[str, str], ...] = ()
    concentration: bool = False
    reaction: bool = False
    halve: bool = False
    upcast: str = ""
    upcast_times: int = 0

    @property
    def needs_target(self) -> bool:
        """Whether the action is aimed at others. Any other action defaults to its user."""
        return bool(self.hit or self.damage or self.save or self.actions)

    @property
    def changes_attack(self) -> bool:
        """Whether, as a reaction, the action changes the attack that it answers."""
        return bool(self.modify or self.halve or self.resist)

    @property
    def is_condition_on_user(self) -> bool:
        """Whether the user bears the condition, as they do if it only marks concentration."""
        is_only_concentration = self.concentration and self.needs_target
        return self.on == "self" or (
            is_only_concentration and not (self.condition or self.modify or self.resist)
        )

    def get_condition_name(self, key: str) -> str:
        """Return the name of the condition, which defaults to `key` if the action lasts."""
        is_lasting = self.rounds or self.until or self.concentration or self.resist
        has_condition = is_lasting or (self.modify and not self.reaction)
        return self.condition or (key.replace("-", " ") if has_condition else "")


_DEFAULTS = asdict(SheetAction())


def apply_action_traits(
    definition: Definition, actions: Mapping[str, SheetAction], traits: Mapping[str, str]
) -> dict[str, SheetAction]:
    """Return `actions` with `traits` applied. An empty value resets a field or an action."""
    updated = dict(actions)
    parsers = _FIELD_PARSERS | {"resist": partial(parse_type_patterns, definition)}
    for trait_key, text in traits.items():
        key, _, field = trait_key.removeprefix(ACTION_PREFIX).partition(".")
        if not (field or text):
            updated.pop(key, None)
            continue
        try:
            field = names.resolve_exact_name(field, parsers, "field of an action")
            attribute = field.replace("-", "_")
            value = parsers[field](text) if text else _DEFAULTS[attribute]
        except Refused as refusal:
            raise Refused(
                t"In {trait_key}: {refusal.cause}", refusal.hint, code=refusal.code
            ) from None
        action = updated.get(validate_key(key), SheetAction())
        updated[key] = replace(action, **{attribute: value})
    limits.parse_integer(len(updated), "The number of actions on a sheet", 0, MAX_ACTIONS)
    for key, action in updated.items():
        if problem := _find_problem(action, updated):
            raise Refused(f"The action {key} {problem}.", code="bad-value")
    return updated


def iter_action_fields(action: SheetAction) -> Iterator[tuple[str, str]]:
    """Yield each field that is set, with the text from which it would be parsed."""
    for attribute, value in asdict(action).items():
        if value == _DEFAULTS[attribute]:
            continue
        if attribute == "cost":
            value = [key if amount == 1 else f"{amount} {key}" for key, amount in value]
        elif attribute == "modify":
            value = map("=".join, value)
        is_scalar = isinstance(value, str | int)
        text = "yes" if value is True else str(value) if is_scalar else ",".join(value)
        yield attribute.replace("_", "-"), text


def parse_modifiers(text: str) -> tuple[tuple[str, str], ...]:
    """Parse a list such as `ac=+5,save=+1d4,hit=adv`."""
    return tuple(map(_parse_modifier, split_list(text)))


def _parse_modifier(text: str) -> tuple[str, str]:
    key, _, value = (part.strip().replace("−", "-") for part in text.partition("="))
    if re.fullmatch(r"adv(antage)?|dis(advantage)?", value, re.I):
        return validate_key(names.make_key(key)), value[:3].lower()
    if not value.startswith(("+", "-")) or parse_formula(f"0{value}").stats:
        raise Refused(
            f"{limits.quote_input(text)} is not a modifier. Write one like ac=+5, save=-1d4 or "
            "hit=adv.",
            code="bad-value",
        )
    return validate_key(names.make_key(key)), parse_formula(f"0{value}").text.removeprefix("0")


def _find_problem(action: SheetAction, actions: Mapping[str, SheetAction]) -> str:
    """Return why `action` cannot be used, as the rest of a sentence, or an empty string."""
    if bool(action.save) != bool(action.dc):
        return "needs both save and dc, or neither"
    if action.save_damage and not (action.hit and action.save):
        return "has save-damage, which needs hit and save"
    if action.actions and (action.hit or action.damage or action.save):
        return "lists other actions, so it cannot have its own hit, damage or save"
    for key in action.actions:
        if key not in actions or actions[key].actions:
            return f"lists {key}, which must be another action with no list of its own"
    return ""


def _parse_cost(text: str) -> tuple[tuple[str, int], ...]:
    """Parse a list such as `slot3`, `2 ki` or `ki 2, reaction`."""
    cost = {}
    for item in split_list(text):
        match = re.fullmatch(r"([0-9]+) +(.+)|(.+?)(?:[ =:]+([0-9]+))?", item)
        assert match
        key = validate_key(names.make_key(match[2] or match[3]))
        cost[key] = limits.parse_integer(match[1] or match[4] or 1, f"The cost in {key}", minimum=1)
    return tuple(cost.items())


def _parse_notation(text: str) -> str:
    """Validate notation. Text that begins with a sheet's key is validated when it is used."""
    if not re.match(r"[^\W\d_]{2}", text):
        parse_formula(f"0{text}" if text.startswith("+") else text)
    return text


def _parse_key(text: str) -> str:
    return validate_key(names.make_key(text))


def _build_choice_parser(*choices: str) -> Callable[[str], str]:
    return lambda text: names.resolve_exact_name(text, choices, "value")


def _build_integer_parser(maximum: int) -> Callable[[str], int]:
    return lambda text: limits.parse_integer(text, "The number", 1, maximum)


_parse_flag = partial(parse_boolean, "this field")
_FIELD_PARSERS: dict[str, Callable[[str], Any]] = {
    "cost": _parse_cost,
    **dict.fromkeys(("hit", "damage", "save-damage", "heal", "temp", "upcast"), _parse_notation),
    **dict.fromkeys(("times", "upcast-times"), _build_integer_parser(MAX_TIMES)),
    **dict.fromkeys(("concentration", "reaction", "halve"), _parse_flag),
    "actions": lambda text: tuple(map(_parse_key, split_list(text))),
    "save": _parse_key,
    "dc": lambda text: text if text.isdecimal() else _parse_key(text.removeprefix("@")),
    "on-save": _build_choice_parser("half", "none"),
    "condition": lambda text: limits.normalize_name(text, "A condition"),
    "on": _build_choice_parser("target", "self"),
    "rounds": _build_integer_parser(limits.MAX_INTEGER),
    "until": _build_choice_parser("start:self", "end:self", "start:target", "end:target"),
    "modify": parse_modifiers,
}
