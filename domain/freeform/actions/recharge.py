"""The roll that may refill a spent resource, such as a dragon's breath, on its owner's turn."""

from msgspec import field

from rollbook.domain.core import names
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import CharacterGameEvent, RollingCommand
from rollbook.domain.decision import Decision
from rollbook.domain.dice import parse_formula
from rollbook.domain.freeform.actions.resources import ResourceRefilled
from rollbook.domain.freeform.state import FreeformState, Sheet
from rollbook.domain.system import Rules


class Recharge(RollingCommand, frozen=True, tag="recharge"):
    character_id: int = field(name="who")
    key: str

    @property
    def actor_id(self) -> int:
        return self.character_id


class RechargeRolled(CharacterGameEvent, frozen=True, tag="recharge-rolled"):
    meter: str
    total: int
    dc: int

    def apply(self, game: FreeformState) -> FreeformState:
        if game.turns.current != self.character_id:
            return game
        return game.with_turns(recharge_keys=(*game.turns.recharge_keys, self.meter))


def list_rechargeable_keys(game: FreeformState, sheet: Sheet) -> list[str]:
    """Return the keys of the spent meters that `sheet` can roll for now."""
    turns = game.turns
    if turns.round and turns.current != sheet.id:
        return []
    return [
        key
        for key, meter in sheet.meters.items()
        if meter.recharge and meter.value < meter.maximum and key not in turns.recharge_keys
    ]


def roll_recharge(decision: Decision[FreeformState], command: Recharge) -> None:
    sheet = decision.game.get_character(command.character_id)
    if not (keys := list_rechargeable_keys(decision.game, sheet)):
        raise Refused(
            f"{sheet.name} has nothing to recharge. A spent resource that recharges is rolled "
            "for once in each of their turns."
        )
    key = names.resolve_name(command.key, keys, "resource to recharge") if command.key else keys[0]
    meter = sheet.meters[key]
    roll = decision.roll_formula(sheet, "check", parse_formula("1d6"), label="recharge")
    rolled = decision.emit(RechargeRolled(sheet.id, key, roll.total or 0, meter.recharge), roll)
    if rolled.total >= rolled.dc:
        amount = meter.maximum - meter.value
        decision.emit(ResourceRefilled(sheet.id, key, amount, meter.maximum), rolled)


RULES: Rules = {Recharge: roll_recharge}
EVENTS = (RechargeRolled,)
