"""Healing shock and wounds, and treating wounds with First Aid or Vigor."""

from msgspec import field

from rollbook.domain.bgrade.checks import roll_best_set
from rollbook.domain.bgrade.health.damage import shift_wound_level, update_defeat
from rollbook.domain.bgrade.model.sets import Set
from rollbook.domain.bgrade.model.sheet import Sheet, WoundLevel
from rollbook.domain.bgrade.model.state import BGradeState
from rollbook.domain.bgrade.pools import Pool, build_base_pool, check_bonus
from rollbook.domain.core import limits
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import (
    CharacterGameEvent,
    Command,
    Event,
    Part,
    RollingCommand,
    omit_none,
)
from rollbook.domain.core.message import CommandLine, Flag, Hint
from rollbook.domain.decision import Decision
from rollbook.domain.system import Rules


class Heal(Command, frozen=True, tag="heal"):
    character_ids: tuple[int, ...] = field(name="who")
    shock: int = 0
    wounds: int = 0


class Treat(RollingCommand, frozen=True, tag="treat"):
    """Treat a wound with the First Aid of `by`, or with the patient's Vigor if `by` is None."""

    character_id: int = field(name="who")
    by: int | None = None
    bonus: int = 0

    @property
    def actor_id(self) -> int:
        return self.character_id if self.by is None else self.by


class ShockHealed(CharacterGameEvent, frozen=True, tag="shock-healed"):
    amount: int
    shock: int
    by: int | None = None

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        return omit_none(self.character_id, self.by)

    def apply(self, game: BGradeState) -> BGradeState:
        return game.amend_sheet(self.character_id, shock=self.shock)


class WoundHealed(CharacterGameEvent, frozen=True, tag="wound-healed"):
    was: WoundLevel
    wound: WoundLevel
    by: int | None = None
    unassessed: bool = False

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        return omit_none(self.character_id, self.by)

    def apply(self, game: BGradeState) -> BGradeState:
        return game.amend_sheet(self.character_id, wound=self.wound, unassessed=self.unassessed)


class WoundAssessed(CharacterGameEvent, frozen=True, tag="wound-assessed"):
    set: Set | None
    was: WoundLevel
    wound: WoundLevel
    by: int | None = None

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        return omit_none(self.character_id, self.by)

    def apply(self, game: BGradeState) -> BGradeState:
        return game.amend_sheet(self.character_id, wound=self.wound, unassessed=False)


def heal_shock(
    decision: Decision[BGradeState],
    character_id: int,
    amount: int,
    healer_id: int | None,
    cause: Event | None,
) -> None:
    shock = decision.game.characters[character_id].shock
    if amount := min(amount, shock):
        healed = decision.emit(ShockHealed(character_id, amount, shock - amount, healer_id), cause)
        update_defeat(decision, character_id, healed)


def heal_wounds(
    decision: Decision[BGradeState],
    character_id: int,
    levels: int,
    healer_id: int | None,
    cause: Event | None,
) -> None:
    sheet = decision.game.characters[character_id]
    if levels and sheet.wound != "unharmed":
        wound = shift_wound_level(decision.game, sheet.wound, -levels)
        unassessed = sheet.unassessed and wound != "unharmed"
        decision.emit(WoundHealed(character_id, sheet.wound, wound, healer_id, unassessed), cause)


def heal_character(decision: Decision[BGradeState], command: Heal) -> None:
    shock = limits.parse_integer(command.shock, Flag("--shock", "The shock"), minimum=0)
    wounds = limits.parse_integer(
        command.wounds, Flag("--wounds", "The number of wounds"), minimum=0
    )
    if not (shock or wounds):
        raise Refused(
            Hint(
                t"Say what is healed, with {Flag('--shock')} N or {Flag('--wounds')} N.",
                form="Say how much shock, or how many wounds, to heal.",
            )
        )
    for character_id in command.character_ids:
        decision.game.get_character(character_id).check_alive()
        heal_shock(decision, character_id, shock, None, None)
        heal_wounds(decision, character_id, wounds, None, None)
    if not decision.events:
        decision.warn("There was nothing of that kind to heal.")


def treat_wound(decision: Decision[BGradeState], command: Treat) -> None:
    """Roll to treat a wound. A width of 2 or 3 heals one level, and 4 or more heals two.

    With no set, the wound is unchanged. In either case, the patient cannot be treated again until
    their next wound.
    """
    game = decision.game
    patient, roller = game.get_character(command.character_id), game.get_character(command.actor_id)
    _check_treatable(game, patient, roller)
    dice_set, sets_event = roll_best_set(
        decision, roller, build_treatment_pool(game, command), None
    )
    wound = patient.wound
    if dice_set:
        wound = shift_wound_level(game, wound, -2 if dice_set.width >= 4 else -1)
    decision.emit(WoundAssessed(patient.id, dice_set, patient.wound, wound, command.by), sets_event)


def build_treatment_pool(game: BGradeState, command: Treat) -> Pool:
    """Return the pool for `command`: Knowledge + First Aid, or the patient's Body + Vigor.

    First Aid requires a character who can act. A patient can roll Vigor in any state.
    """
    roller = game.get_character(command.actor_id)
    if command.by is None:
        pool = build_base_pool(game, roller, "treat", "body", "vigor")
    else:
        roller.check_can_act(fighting=False)
        pool = build_base_pool(game, roller, "treat", "knowledge", "first-aid")
    check_bonus(command.bonus)
    return pool.add_parts(Part("bonus", command.bonus)).require_within_limit(roller)


def _check_treatable(game: BGradeState, patient: Sheet, roller: Sheet) -> None:
    patient.check_alive()
    for sheet in (patient, roller):
        if game.is_in_fight(sheet.id):
            raise Refused(
                f"{sheet.name} is in the fight.",
                Hint(
                    t"Treat wounds after {CommandLine('fight end')}.",
                    form="Wounds can be treated once the fight has ended.",
                ),
            )
    if patient.wound == "unharmed":
        raise Refused(
            f"{patient.name} has no wound to treat.",
            Hint(t"Shock goes with {CommandLine('rest')}.", form="Shock goes with a rest."),
        )
    if not patient.unassessed:
        raise Refused(
            f"{patient.name}'s wound has been assessed, and cannot be treated again until they "
            "take another.",
            Hint(
                t"It takes {CommandLine('heal --wounds')} or a miracle now.",
                form="Only healing from the GM, or a miracle, can help now.",
            ),
        )


RULES: Rules = {Heal: heal_character, Treat: treat_wound}
EVENTS = (ShockHealed, WoundHealed, WoundAssessed)
