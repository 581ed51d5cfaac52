"""Every event type lists the characters involved in it,
and every command type the rolls it cites.
"""

from itertools import count

import pytest
from msgspec import field, inspect
from msgspec.structs import astuple, replace

from rollbook.domain.bgrade.expiry import FightEffectsCleared
from rollbook.domain.bgrade.rounds.benefits import AttacksAdded
from rollbook.domain.bgrade.rounds.resolution import ChoiceAwaited
from rollbook.domain.bgrade.rounds.rolling import RoundRolled, SetsEvent
from rollbook.domain.core.event import CharacterEvent, CitedRoll, Event
from rollbook.domain.core.roll import Rolled
from rollbook.domain.decide import COMMON_EVENTS, COMMON_RULES
from rollbook.domain.freeform.actions.attacks import AttackEvent
from rollbook.domain.freeform.turns.order import TurnBegan
from rollbook.domain.rules.conditions import ConditionCounted
from rollbook.domain.rules.fights import FightEnded
from rollbook.domain.system_registry import SYSTEM_NAMES, load_system

GAMES = [load_system(name) for name in SYSTEM_NAMES]
EVENT_CLASSES = [*COMMON_EVENTS, *(event_class for game in GAMES for event_class in game.events)]
COMMAND_CLASSES = [
    *COMMON_RULES,
    *(command_class for game in GAMES for command_class in game.rules),
]

# The stored key of every integer field of an event must be in one of the next two sets.
CHARACTER_ID_FIELDS = {
    *("who", "by", "target", "targets", "against", "rival", "character", "id", "sides"),
    *("on", "source", "others", "of", "character_id", "character_ids", "opponent", "attacker"),
}
OTHER_INTEGER_FIELDS = {
    *("n", "cause", "because", "event", "first", "last", "disputes", "revealed", "blow"),
    *("amount", "bleeding_since", "body", "clock", "count", "cover", "dice", "due", "faces"),
    *("fatigue", "focus", "hammer", "health", "index", "left", "minutes", "needed", "number"),
    *("opposing", "rolls", "rounds", "scores", "session", "shock", "side", "slot", "total"),
    *("wounds", "roll", "ruling", "was", "until", "modifiers", "began"),
    *("value", "score", "place", "call", "draw", "lapses", "retained"),
    *("order", "target_number", "before", "after", "maximum", "rolled_amount", "level"),
    *("temporary_before", "temporary_after", "thread", "opponent_total", "command", "extra_levels"),
    *("prevented", "damage", "dc", "natural", "absorbed", "sentence"),
}
# Fields that look like character ids, but are deliberately not among the characters involved.
EXCLUDED_FIELDS = {
    # A condition is about its bearer. The number that a death save must reach is no character.
    Event: {"ConditionEffect.by", "TurnEdge.who", "DyingRules.target"},
    Rolled: {"Dice.sides"},
    ConditionCounted: {"source"},
    # An event about the whole fight or round is about nobody in particular.
    FightEnded: {"standing"},
    FightEffectsCleared: {"who"},
    RoundRolled: {"order", "spent"},
    TurnBegan: {"ended"},
    # The goal belongs to the attacker or the target, and both are already listed.
    AttackEvent: {"Goal.of"},
    # These are about the attacker. The declaration and the hit name the target.
    SetsEvent: {"Move.who", "Move.target"},
    ChoiceAwaited: {"BenefitChoice.target"},
    AttacksAdded: {"Move.who"},
}


def build_example(struct_class):
    """Return a fully populated `struct_class`, and a map from each integer in it to its stored key.

    All the integers differ. A field of a nested struct is named like `Move.target`.
    """
    fields, numbers = {}, count(1)

    def build_value(info, name):
        match info:
            case inspect.IntType():
                fields[number := next(numbers)] = name
                return number
            case inspect.StructType():
                prefix = f"{info.cls.__name__}." if name else ""
                return info.cls(
                    **{f.name: build_value(f.type, prefix + f.encode_name) for f in info.fields}
                )
            case inspect.VarTupleType(item_type=inspect.UnionType(types=items)):
                return tuple(build_value(item, name) for item in items)
            case inspect.VarTupleType(item_type=item):
                return (build_value(item, name), build_value(item, name))
            case inspect.TupleType(item_types=items):
                return tuple(build_value(item, name) for item in items)
            case inspect.UnionType(types=items):
                return build_value(
                    max(items, key=lambda item: isinstance(item, inspect.StructType)), name
                )
        return None

    return build_value(inspect.type_info(struct_class), ""), fields


def assert_lists_involved_characters(event_class):
    event, fields = build_example(event_class)
    for base, names in EXCLUDED_FIELDS.items():
        if isinstance(event, base):
            fields = {number: name for number, name in fields.items() if name not in names}
    top_level_fields = {name for name in fields.values() if "." not in name}
    assert top_level_fields <= CHARACTER_ID_FIELDS | OTHER_INTEGER_FIELDS, (
        "Add each new integer field to CHARACTER_ID_FIELDS or OTHER_INTEGER_FIELDS."
    )
    character_ids = {
        number for number, name in fields.items() if name.split(".")[-1] in CHARACTER_ID_FIELDS
    }
    assert set(event.character_ids_involved) == character_ids


@pytest.mark.parametrize("event_class", EVENT_CLASSES, ids=lambda kind: kind.__name__)
def test_an_event_lists_every_character_id_that_it_holds(event_class):
    assert_lists_involved_characters(event_class)


class EventWithUnlistedCharacter(Event, frozen=True):
    character_id: int = field(name="who")


class EventWithUnlistedSecondCharacter(CharacterEvent, frozen=True):
    by: int | None = None


class EventWithUnknownField(CharacterEvent, frozen=True):
    victims: tuple[int, ...]


@pytest.mark.parametrize(
    "event_class",
    [EventWithUnlistedCharacter, EventWithUnlistedSecondCharacter, EventWithUnknownField],
)
def test_a_new_event_that_leaves_out_a_character_is_caught(event_class):
    with pytest.raises(AssertionError):
        assert_lists_involved_characters(event_class)


def find_citations(value):
    if isinstance(value, tuple):
        return [cited for item in value for cited in find_citations(item)]
    return [value] if isinstance(value, CitedRoll) else []


def test_a_command_lists_the_rolls_that_it_cites_and_can_replace_them():
    citing_types = set()
    for command_class in COMMAND_CLASSES:
        command, _ = build_example(command_class)
        assert list(command.cited_rolls) == find_citations(astuple(command))
        replacements = [replace(cited, total=-cited.n) for cited in command.cited_rolls]
        assert find_citations(astuple(command.with_cited_rolls(replacements))) == replacements
        assert command.with_cited_rolls(command.cited_rolls) == command
        if replacements:
            citing_types.add(command.type)
    assert citing_types == {"hurt", "heal", "round", "correct"}
