"""Equipping and unequipping weapons and armour, and taking cover."""

from msgspec import field

from rollbook.domain.bgrade.cancellation import cancel_impossible_actions
from rollbook.domain.bgrade.model.state import BGradeState
from rollbook.domain.core import limits, names
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import CharacterGameEvent, Command, omit_none
from rollbook.domain.decision import Decision
from rollbook.domain.system import Rules


class Equip(Command, frozen=True, tag="equip"):
    character_ids: tuple[int, ...] = field(name="who")
    item: str


class Unequip(Command, frozen=True, tag="unequip"):
    character_ids: tuple[int, ...] = field(name="who")
    item: str


class TakeCover(Command, frozen=True, tag="cover"):
    character_ids: tuple[int, ...] = field(name="who")
    cover: int


class WeaponReadied(CharacterGameEvent, frozen=True, tag="weapon-readied"):
    """The character now carries `weapon`, and has it in hand."""

    weapon: str

    def apply(self, game: BGradeState) -> BGradeState:
        sheet = game.characters[self.character_id]
        return game.amend_sheet(
            self.character_id,
            weapons=tuple(dict.fromkeys((*sheet.weapons, self.weapon))),
            ready=self.weapon,
            dropped=tuple(weapon for weapon in sheet.dropped if weapon != self.weapon),
        )


class Disarmed(CharacterGameEvent, frozen=True, tag="disarmed"):
    weapon: str
    by: int | None = None

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        return omit_none(self.character_id, self.by)

    def apply(self, game: BGradeState) -> BGradeState:
        dropped = (*game.characters[self.character_id].dropped, self.weapon)
        return game.amend_sheet(self.character_id, ready="", dropped=dropped)


class ArmourDonned(CharacterGameEvent, frozen=True, tag="armour-donned"):
    armour: str

    def apply(self, game: BGradeState) -> BGradeState:
        return game.amend_sheet(self.character_id, armour=self.armour)


class Unequipped(CharacterGameEvent, frozen=True, tag="unequipped"):
    item: str

    def apply(self, game: BGradeState) -> BGradeState:
        sheet = game.characters[self.character_id]
        return game.amend_sheet(
            self.character_id,
            weapons=tuple(weapon for weapon in sheet.weapons if weapon != self.item),
            dropped=tuple(weapon for weapon in sheet.dropped if weapon != self.item),
            ready="" if sheet.ready == self.item else sheet.ready,
            armour="" if sheet.armour == self.item else sheet.armour,
        )


class CoverTaken(CharacterGameEvent, frozen=True, tag="cover-taken"):
    cover: int

    def apply(self, game: BGradeState) -> BGradeState:
        return game.amend_sheet(self.character_id, cover=self.cover)


def equip_item(decision: Decision[BGradeState], command: Equip) -> None:
    """Give each character the item. A weapon is in hand at once, and armour replaces any worn."""
    content = decision.game.content
    item_keys = [*content.weapon, *content.armour, "heavy"]
    item = names.resolve_name(command.item, item_keys, "weapon or armour")
    for sheet in map(decision.game.get_character, command.character_ids):
        if item in content.weapon:
            decision.emit(WeaponReadied(sheet.id, item))
        else:
            decision.emit(ArmourDonned(sheet.id, content.resolve_key("armour", item)))


def unequip_item(decision: Decision[BGradeState], command: Unequip) -> None:
    for sheet in map(decision.game.get_character, command.character_ids):
        items_by_name = {item: item for item in (*sheet.weapons, sheet.armour) if item}
        if not items_by_name:
            raise Refused(f"{sheet.name} has no weapon and no armour.")
        if sheet.armour == "hard":
            items_by_name.setdefault("heavy", "hard")
        item = items_by_name[
            names.resolve_name(command.item, items_by_name, f"item of {sheet.name}'s called")
        ]
        cancel_impossible_actions(decision, sheet.id, decision.emit(Unequipped(sheet.id, item)))


def take_cover(decision: Decision[BGradeState], command: TakeCover) -> None:
    if limits.parse_integer(command.cover, "Cover") not in (0, 3, 5, 7):
        raise Refused(
            "Cover is 0 (none), 3 (in a crowd), 5 (half hidden) or 7 (mostly hidden).",
            code="bad-value",
        )
    for sheet in map(decision.game.get_character, command.character_ids):
        decision.emit(CoverTaken(sheet.id, command.cover))


RULES: Rules = {Equip: equip_item, Unequip: unequip_item, TakeCover: take_cover}
EVENTS = (WeaponReadied, Disarmed, ArmourDonned, Unequipped, CoverTaken)
