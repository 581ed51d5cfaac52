"""Resources: meters that a character spends, and that a rest or a new turn refills."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from msgspec import field

from rollbook.domain.core import limits, names
from rollbook.domain.core.clock import REST_MINUTES, RestKind
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import Command, Event
from rollbook.domain.core.message import CommandLine, Hint
from rollbook.domain.decision import Decision
from rollbook.domain.freeform.health.damage import MeterEvent, TemporaryPointsSet, restore_meter
from rollbook.domain.freeform.state import FreeformState, Refill, Sheet
from rollbook.domain.system import Rules

_LEVELLED_KEY = re.compile(r"(?P<stem>.*[^0-9])(?P<level>[0-9]{1,3})")

type Costs = Mapping[str, int]


class Spend(Command, frozen=True, tag="spend"):
    character_id: int = field(name="who")
    key: str
    amount: int = 1

    @property
    def actor_id(self) -> int:
        return self.character_id


class ResourceSpent(MeterEvent, frozen=True, tag="resource-spent"):
    pass


class ResourceRefilled(MeterEvent, frozen=True, tag="resource-refilled"):
    pass


def list_resource_keys(game: FreeformState, sheet: Sheet) -> list[str]:
    """Return the keys of the meters that can be spent: all but those that put `sheet` down."""
    return [key for key in sheet.meters if not game.definition.get_meter_kind(key).downs]


def get_refill(game: FreeformState, sheet: Sheet, key: str) -> Refill:
    """Return what refills the meter `key`: the sheet's choice, or else the definition's."""
    definition = game.definition
    default = definition.get_meter_kind(key).restored_by
    if definition.is_resource(key):
        default = definition.resources_restored_by
    return sheet.meters[key].refill or default or "never"


def choose_slot(sheet: Sheet, cost: Iterable[tuple[str, int]], level: int) -> tuple[Costs, int]:
    """Return `cost` paid with the slot of `level`, and how many levels higher that slot is.

    A slot is a resource whose key ends in a number. With a `level` of 0, it is the slot in `cost`
    or, if the sheet has no such key, the lowest higher one that it has.
    """
    costs = dict(cost)
    if not (slot := _find_slot(costs)):
        if level:
            raise Refused("This action costs no slot, so it has no level to choose.")
        return costs, 0
    base_level = int(slot["level"])
    if level and level < base_level:
        raise Refused(f"This action needs a slot of level {base_level} or higher, not {level}.")
    level = level or min(_list_slot_levels(sheet, slot), default=base_level)
    costs[f"{slot['stem']}{level}"] = costs.pop(slot[0])
    return costs, level - base_level


def list_payable_levels(
    game: FreeformState, sheet: Sheet, cost: Sequence[tuple[str, int]]
) -> list[int]:
    """Return the slot levels at which `sheet` can pay `cost`, which is `[0]` if it has no slot."""
    slot = _find_slot(dict(cost))
    payable_levels = []
    for level in _list_slot_levels(sheet, slot) if slot else [0]:
        with suppress(Refused):
            check_can_pay(game, sheet, choose_slot(sheet, cost, level)[0])
            payable_levels.append(level)
    return payable_levels


def _find_slot(costs: Costs) -> re.Match[str] | None:
    return next(filter(None, map(_LEVELLED_KEY.fullmatch, costs)), None)


def _list_slot_levels(sheet: Sheet, slot: re.Match[str]) -> list[int]:
    """Return the levels of the slots on `sheet` that are at least as high as `slot`."""
    matches = filter(None, map(_LEVELLED_KEY.fullmatch, sheet.meters))
    levels = (int(match["level"]) for match in matches if match["stem"] == slot["stem"])
    return sorted(level for level in levels if level >= int(slot["level"]))


def check_can_pay(game: FreeformState, sheet: Sheet, costs: Costs) -> None:
    for key, amount in costs.items():
        if key not in list_resource_keys(game, sheet):
            raise Refused(
                f"{sheet.name} has no resource called {key}.",
                Hint(
                    t"Add it with {CommandLine(f'character set NAME {key}=3/3')}.",
                    form="It must be added to the sheet first.",
                ),
                code="unknown-name",
            )
        meter = sheet.meters[key]
        remaining = abs(meter.value - game.compute_meter_value(sheet, key, limits.MAX_INTEGER))
        if remaining < amount:
            raise Refused(f"{sheet.name} has {remaining or 'no'} {key} left, and needs {amount}.")


def pay_costs(
    decision: Decision[FreeformState], character_id: int, costs: Costs, cause: Event | None = None
) -> None:
    for key, amount in costs.items():
        sheet = decision.game.characters[character_id]
        value = decision.game.compute_meter_value(sheet, key, amount)
        decision.emit(ResourceSpent(character_id, key, amount, value), cause)


def spend_resource(decision: Decision[FreeformState], command: Spend) -> None:
    game = decision.game
    sheet = game.get_character(command.character_id)
    if sheet.dead:
        sheet.check_can_act()
    noun = f"resource of {sheet.name}'s called"
    key = names.resolve_name(command.key, list_resource_keys(game, sheet), noun)
    costs = {key: limits.parse_integer(command.amount, "The amount", minimum=1)}
    check_can_pay(game, sheet, costs)
    pay_costs(decision, sheet.id, costs)


def refill_after_rest(
    decision: Decision[FreeformState], character_id: int, kind: RestKind, cause: Event
) -> None:
    """Refill what `kind` or a shorter rest refills. A night also ends temporary points."""
    refills = [rest for rest, minutes in REST_MINUTES.items() if minutes <= REST_MINUTES[kind]]
    refill_meters(decision, character_id, ("turn", *refills), cause)
    if kind == "night" and decision.game.characters[character_id].temporary:
        decision.emit(TemporaryPointsSet(character_id, 0, 0), cause)


def refill_meters(
    decision: Decision[FreeformState], character_id: int, refills: tuple[Refill, ...], cause: Event
) -> None:
    game = decision.game
    sheet = game.characters[character_id]
    for key, meter in sheet.meters.items():
        full_value = game.compute_meter_value(sheet, key, -limits.MAX_INTEGER)
        amount = abs(meter.value - full_value)
        if not amount or get_refill(game, sheet, key) not in refills:
            continue
        if game.definition.is_resource(key):
            decision.emit(ResourceRefilled(character_id, key, amount, full_value), cause)
        else:
            restore_meter(decision, character_id, key, amount, None, cause)


RULES: Rules = {Spend: spend_resource}
EVENTS = (ResourceSpent, ResourceRefilled)
