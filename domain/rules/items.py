"""What characters carry, by count: crowns, a locket, ammunition. No rule of a game reads them."""

from msgspec import field

from rollbook.domain.core import limits, names
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import CharacterGameEvent, Command, omit_none
from rollbook.domain.core.message import Flag
from rollbook.domain.core.state import AnyGameState, Character
from rollbook.domain.decision import AnyDecision
from rollbook.domain.system import Rules


class Give(Command, frozen=True, tag="give"):
    """Give `count` of `item` to each character, taken from the character `source` if it is set."""

    character_ids: tuple[int, ...] = field(name="who")
    item: str
    count: int = 1
    source: int | None = None

    @property
    def actor_id(self) -> int | None:
        return self.source


class Take(Command, frozen=True, tag="take"):
    character_ids: tuple[int, ...] = field(name="who")
    item: str
    count: int = 1

    @property
    def actor_ids(self) -> tuple[int, ...]:
        return self.character_ids


class ItemGiven(CharacterGameEvent, frozen=True, tag="item-given"):
    """An item was given. The character now has `total` of it, and `source` has `left`."""

    item: str
    count: int
    total: int
    source: int | None = None
    left: int = 0

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        return omit_none(self.character_id, self.source)

    def apply(self, game: AnyGameState) -> AnyGameState:
        if self.source is not None:
            game = _set_item_count(game, self.source, self.item, self.left)
        return _set_item_count(game, self.character_id, self.item, self.total)


class ItemTaken(CharacterGameEvent, frozen=True, tag="item-taken"):
    item: str
    count: int
    total: int

    def apply(self, game: AnyGameState) -> AnyGameState:
        return _set_item_count(game, self.character_id, self.item, self.total)


def find_item(sheet: Character, item: str) -> str | None:
    """Return `item` as it is spelt on `sheet`, or None if the character does not have it."""
    key = names.make_key(item)
    return next((name for name in sheet.items if names.make_key(name) == key), None)


def get_item_count(sheet: Character, item: str) -> int:
    return sheet.items.get(find_item(sheet, item) or "", 0)


def give_item(decision: AnyDecision, command: Give) -> None:
    count, item = _validate_count(command), limits.normalize_name(command.item, "An item")
    recipient_ids, source = command.character_ids, None
    if command.source is not None:
        source = decision.game.get_character(command.source)
        if not (
            recipient_ids := tuple(
                recipient_id for recipient_id in recipient_ids if recipient_id != source.id
            )
        ):
            raise Refused(f"{source.name} cannot give to themselves. Name someone else.")
        item = _require_item(source, item, count * len(recipient_ids))
    for recipient_count, recipient_id in enumerate(recipient_ids, 1):
        sheet = decision.game.get_character(recipient_id)
        item_name = find_item(sheet, item) or _validate_new_item(decision, sheet, item)
        total = limits.parse_integer(
            get_item_count(sheet, item_name) + count, f"{sheet.name}'s count of {item_name}", 1
        )
        remaining = source.items[item] - count * recipient_count if source else 0
        decision.emit(ItemGiven(recipient_id, item_name, count, total, command.source, remaining))


def take_item(decision: AnyDecision, command: Take) -> None:
    count = _validate_count(command)
    for character_id in command.character_ids:
        sheet = decision.game.get_character(character_id)
        item = _require_item(sheet, command.item, count)
        decision.emit(ItemTaken(character_id, item, count, sheet.items[item] - count))


def _validate_count(command: Give | Take) -> int:
    return limits.parse_integer(command.count, Flag("--count", "The count"), minimum=1)


def _require_item(sheet: Character, query: str, count: int) -> str:
    """Return the item that `query` names.

    Raise `Refused` if `sheet` has fewer than `count` of that item.
    """
    if not sheet.items:
        raise Refused(f"{sheet.name} carries nothing.", code="unknown-name")
    item = names.resolve_name(
        query, sheet.items, f"item of {sheet.name}'s called", by_any_word=True
    )
    if sheet.items[item] < count:
        raise Refused(f"{sheet.name} has only {sheet.items[item]:,} of {item}, not {count:,}.")
    return item


def _validate_new_item(decision: AnyDecision, sheet: Character, item: str) -> str:
    if len(sheet.items) >= limits.MAX_ITEM_KINDS:
        raise Refused(
            f"A character has at most {limits.MAX_ITEM_KINDS} kinds of item. Take some from "
            f"{sheet.name}.",
            code="limit",
        )
    if similar_item := names.find_similar_name(item, sheet.items, 0.85):
        decision.warn(
            f"{sheet.name} also has {similar_item}, and {item} is counted apart from that."
        )
    return item


def _set_item_count(game: AnyGameState, character_id: int, item: str, count: int) -> AnyGameState:
    sheet = game.characters[character_id]
    items = {**sheet.items, find_item(sheet, item) or item: count}
    return game.amend_sheet(
        character_id, items={name: quantity for name, quantity in items.items() if quantity}
    )


RULES: Rules = {Give: give_item, Take: take_item}
EVENTS = (ItemGiven, ItemTaken)
