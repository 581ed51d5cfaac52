"""Dealing damage and healing it, and characters going down or getting up."""

from collections.abc import Sequence

from msgspec.structs import replace

from rollbook.domain.core import limits
from rollbook.domain.core.event import CharacterGameEvent, Event, omit_none
from rollbook.domain.decision import Decision
from rollbook.domain.freeform.health.concentration import end_concentration, require_save
from rollbook.domain.freeform.health.vitals import add_responses, apply_damage
from rollbook.domain.freeform.state import DeathSaves, FreeformState, Strike, TakenHit
from rollbook.domain.freeform.values.damage_types import DamagePart, sum_taken
from rollbook.domain.rules.conditions import Died


class MeterEvent(CharacterGameEvent, frozen=True):
    """`meter` changed to `value`. The change is less than `amount` if the meter reached a limit."""

    meter: str
    amount: int
    value: int
    by: int | None = None

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        return omit_none(self.character_id, self.by)

    def apply(self, game: FreeformState) -> FreeformState:
        return game.with_sheet(
            game.characters[self.character_id].with_value(self.meter, self.value)
        )


class Damaged(MeterEvent, frozen=True, tag="damaged"):
    """`amount` is what the character took, of which temporary points `absorbed` some.

    `parts` are given if the damage has types or met a resistance. `strike` is given if a reaction
    may answer the damage.
    """

    parts: tuple[DamagePart, ...] = ()
    absorbed: int = 0
    strike: Strike | None = None

    def apply(self, game: FreeformState) -> FreeformState:
        sheet = game.characters[self.character_id]
        if self.strike and self.by:
            attack = game.continue_attack(sheet.id, self.strike.command, self.by)
            hit = TakenHit(self.n, self.strike, self.parts or (DamagePart(self.amount),))
            before = attack.before or sheet.get_vitals(self.meter)
            attack = replace(attack, meter=self.meter, before=before, hits=(*attack.hits, hit))
            game = game.with_latest_attack(sheet.id, attack)
        if self.absorbed:
            sheet = replace(sheet, temporary=sheet.temporary - self.absorbed)
        return game.with_sheet(sheet.with_value(self.meter, self.value))


class Healed(MeterEvent, frozen=True, tag="healed"):
    """A meter was healed. `whole` is true if no damage remains on it."""

    whole: bool = False


class TemporaryPointsSet(CharacterGameEvent, frozen=True, tag="temporary-set"):
    """The character was offered `amount` temporary points, and now has `value`."""

    amount: int
    value: int
    by: int | None = None

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        return omit_none(self.character_id, self.by)

    def apply(self, game: FreeformState) -> FreeformState:
        return game.amend_sheet(self.character_id, temporary=self.value)


class DeathSavesChanged(CharacterGameEvent, frozen=True, tag="death-saves-changed"):
    """Damage counted as failed death saves, or someone made the character stable."""

    saves: DeathSaves

    def apply(self, game: FreeformState) -> FreeformState:
        return game.amend_sheet(self.character_id, death_saves=self.saves)


class WentDown(CharacterGameEvent, frozen=True, tag="went-down"):
    def apply(self, game: FreeformState) -> FreeformState:
        return game.amend_sheet(self.character_id, down=True)


class GotUp(CharacterGameEvent, frozen=True, tag="got-up"):
    def apply(self, game: FreeformState) -> FreeformState:
        return game.amend_sheet(self.character_id, down=False, death_saves=DeathSaves())


def deal_damage(
    decision: Decision[FreeformState],
    character_id: int,
    key: str,
    parts: Sequence[DamagePart],
    actor_id: int | None,
    cause: Event | int | None,
    strike: Strike | None = None,
) -> None:
    """Deal `parts` to the meter `key`. Only the main meter has resistances and concentration."""
    game = decision.game
    sheet, kind = game.characters[character_id], game.definition.get_meter_kind(key)
    if sheet.dead:  # An earlier hit of the same command killed them.
        return
    is_main_meter = key == game.find_main_meter(sheet)
    parts = add_responses(sheet, parts) if is_main_meter else tuple(parts)
    amount, before = sum_taken(parts), sheet.get_vitals(key)
    if amount and not (kind.rising or kind.downs or before.value):
        decision.warn(
            f"{sheet.name}'s {key} is empty already. Damage lowers it, and healing raises it."
        )
    is_critical = bool(strike and strike.critical)
    after = apply_damage(game, sheet, key, before, amount, is_critical=is_critical)
    damaged = Damaged(
        *(character_id, key, amount, after.value, actor_id),
        parts=parts if any(part.type or part.responses for part in parts) else (),
        absorbed=before.temporary - after.temporary,
        strike=strike if game.definition.reactions and is_main_meter else None,
    )
    damaged = decision.emit(damaged, cause)
    update_down_status(decision, character_id, damaged)
    if after.death_saves != before.death_saves:
        decision.emit(DeathSavesChanged(character_id, after.death_saves), damaged)
    if after.dead:
        decision.emit(Died(character_id), damaged)
    if is_main_meter:
        require_save(decision, character_id, damaged.n, amount, damaged)


def restore_meter(
    decision: Decision[FreeformState],
    character_id: int,
    key: str,
    amount: int,
    actor_id: int | None,
    cause: Event | int | None,
) -> None:
    sheet = decision.game.characters[character_id]
    value = decision.game.compute_meter_value(sheet, key, -amount)
    is_fully_healed = value == decision.game.compute_meter_value(sheet, key, -limits.MAX_INTEGER)
    healed = Healed(character_id, key, amount, value, actor_id, is_fully_healed)
    update_down_status(decision, character_id, decision.emit(healed, cause))


def grant_temporary_points(
    decision: Decision[FreeformState],
    character_id: int,
    amount: int,
    actor_id: int | None,
    cause: Event | int | None,
) -> None:
    """Temporary points do not add up: the character keeps the higher amount."""
    value = max(amount, decision.game.characters[character_id].temporary)
    decision.emit(TemporaryPointsSet(character_id, amount, value, actor_id), cause)


def update_down_status(decision: Decision[FreeformState], character_id: int, cause: Event) -> None:
    sheet = decision.game.characters[character_id]
    is_down = decision.game.should_be_down(sheet)
    if sheet.down != is_down:
        cause = decision.emit(WentDown(character_id) if is_down else GotUp(character_id), cause)
    if is_down or sheet.dead:
        end_concentration(decision, character_id, cause)


EVENTS = (Damaged, Healed, TemporaryPointsSet, DeathSavesChanged, WentDown, GotUp)
