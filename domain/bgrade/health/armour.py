"""Armour: what it can still absorb, how it degrades, and its repair."""

from msgspec import field
from msgspec.structs import replace

from rollbook.domain.bgrade.model.content import Armour
from rollbook.domain.bgrade.model.sheet import ArmourWear, Sheet
from rollbook.domain.bgrade.model.state import BGradeState
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import CharacterGameEvent, Command, Event, omit_none
from rollbook.domain.core.message import CommandLine, Hint
from rollbook.domain.decision import Decision
from rollbook.domain.system import Rules

LIGHT_ARMOUR_SHOCK, LIGHT_ARMOUR_WOUNDS = 5, 1
"""The maximum shock and wounds that hard armour can still absorb once it is degraded."""


class Repair(Command, frozen=True, tag="repair"):
    character_ids: tuple[int, ...] = field(name="who")


class ArmourEvent(CharacterGameEvent, frozen=True):
    armour: str

    def set_wear(self, game: BGradeState, wear: ArmourWear) -> BGradeState:
        return game.amend_sheet(
            self.character_id, wear={**game.characters[self.character_id].wear, self.armour: wear}
        )


class DamageAbsorbed(ArmourEvent, frozen=True, tag="absorbed"):
    """Armour absorbed `shock` or `wounds`. `left` is its remaining capacity for that damage."""

    left: int
    shock: int = 0
    wounds: int = 0
    by: int | None = None

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        return omit_none(self.character_id, self.by)

    def apply(self, game: BGradeState) -> BGradeState:
        wear = game.characters[self.character_id].armour_wear
        new_wear = replace(wear, shock=wear.shock + self.shock, wounds=wear.wounds + self.wounds)
        return self.set_wear(game, new_wear)


class ArmourDegraded(ArmourEvent, frozen=True, tag="armour-degraded"):
    wear: ArmourWear
    by: int | None = None

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        return omit_none(self.character_id, self.by)

    def apply(self, game: BGradeState) -> BGradeState:
        return self.set_wear(game, self.wear)


class ArmourRepaired(ArmourEvent, frozen=True, tag="armour-repaired"):
    def apply(self, game: BGradeState) -> BGradeState:
        return self.set_wear(game, ArmourWear())


def compute_remaining_protection(game: BGradeState, sheet: Sheet) -> tuple[int, int]:
    """Return the (shock, wounds) that the character's armour can still absorb."""
    armour, wear = game.find_armour(sheet), sheet.armour_wear
    if armour is None:
        return 0, 0
    shock, wounds = armour.shock, armour.wounds
    if wear.degraded:
        shock, wounds = min(shock, wear.shock_limit), min(wounds, wear.wounds_limit)
    return max(0, shock - wear.shock), max(0, wounds - wear.wounds)


def compute_degraded_wear(armour: Armour, wear: ArmourWear, degradation_count: int) -> ArmourWear:
    """Return the wear of `armour` once it has been degraded `degradation_count` times.

    Hard armour degraded once becomes light. Light armour, or hard armour degraded twice, provides
    no protection.
    """
    if armour.hard and degradation_count == 1:
        return ArmourWear(
            wear.shock,
            wear.wounds,
            1,
            wear.shock + LIGHT_ARMOUR_SHOCK,
            wear.wounds + LIGHT_ARMOUR_WOUNDS,
        )
    return ArmourWear(wear.shock, wear.wounds, degradation_count)


def degrade_armour(
    decision: Decision[BGradeState], sheet: Sheet, attacker_id: int | None, cause: Event
) -> None:
    wear = compute_degraded_wear(
        decision.game.content.armour[sheet.armour],
        sheet.armour_wear,
        sheet.armour_wear.degraded + 1,
    )
    decision.emit(ArmourDegraded(sheet.id, sheet.armour, wear, attacker_id), cause)


def repair_armour(decision: Decision[BGradeState], command: Repair) -> None:
    for sheet in map(decision.game.get_character, command.character_ids):
        if not sheet.armour:
            raise Refused(
                f"{sheet.name} wears no armour.",
                Hint(
                    t"Put some on with {CommandLine('equip')}.", form="There is nothing to repair."
                ),
            )
        if decision.game.is_in_fight(sheet.id):
            raise Refused(
                f"{sheet.name} is in the fight.",
                Hint(
                    t"Repair armour after {CommandLine('fight end')}.",
                    form="Armour can be repaired once the fight has ended.",
                ),
            )
        decision.emit(ArmourRepaired(sheet.id, sheet.armour))


RULES: Rules = {Repair: repair_armour}
EVENTS = (DamageAbsorbed, ArmourDegraded, ArmourRepaired)
