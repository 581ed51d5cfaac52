"""Concentration. A character concentrates for as long as any condition depends on it."""

from msgspec import field
from msgspec.structs import replace

from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import CharacterGameEvent, Event, RollingCommand
from rollbook.domain.core.state import ConditionSource
from rollbook.domain.decision import Decision
from rollbook.domain.freeform.checks import roll_check
from rollbook.domain.freeform.rolls.modifiers import build_required_save_spec
from rollbook.domain.freeform.rolls.specs import Goal, RollSpec
from rollbook.domain.freeform.state import FreeformState
from rollbook.domain.rules.conditions import expire_source
from rollbook.domain.system import Rules


class RollConcentration(RollingCommand, frozen=True, tag="concentration-save"):
    """Roll the character's oldest pending save. `suffix` follows the roll, as ` adv` does."""

    character_id: int = field(name="who")
    suffix: str = ""

    @property
    def actor_id(self) -> int:
        return self.character_id


class ConcentrationSaveRequired(CharacterGameEvent, frozen=True, tag="concentration-required"):
    """The damage at event `damage` calls for a save against `dc`."""

    damage: int
    dc: int

    def apply(self, game: FreeformState) -> FreeformState:
        pending = game.characters[self.character_id].concentration_dcs
        return game.amend_sheet(
            self.character_id, concentration_dcs=pending | {self.damage: self.dc}
        )


class ConcentrationKept(CharacterGameEvent, frozen=True, tag="concentration-kept"):
    def apply(self, game: FreeformState) -> FreeformState:
        _, *pending = game.characters[self.character_id].concentration_dcs.items()
        return game.amend_sheet(self.character_id, concentration_dcs=dict(pending))


class ConcentrationEnded(CharacterGameEvent, frozen=True, tag="concentration-ended"):
    """The character stopped concentrating on `condition`, which is empty if it had expired."""

    condition: str = ""

    def apply(self, game: FreeformState) -> FreeformState:
        attack = game.latest_attacks.get(self.character_id)
        if attack and game.characters[self.character_id].down:
            lost_sources = tuple(list_sustained_sources(game, self.character_id))
            game = game.with_latest_attack(
                self.character_id, replace(attack, lost_sources=lost_sources)
            )
        return game.amend_sheet(self.character_id, concentration_dcs={})


def list_sustained_sources(
    game: FreeformState, character_id: int
) -> list[tuple[int, ConditionSource]]:
    """Return each source that depends on the character's concentration, with its bearer's id."""
    if not game.definition.concentration:
        return []
    return [
        (sheet.id, source)
        for sheet in game.characters.values()
        for source in sheet.condition_sources
        if source.effect and source.effect.concentration and source.effect.by == character_id
    ]


def find_concentration(game: FreeformState, character_id: int) -> str | None:
    """Return the name of the condition that the character concentrates on."""
    sources = list_sustained_sources(game, character_id)
    return sources[0][1].condition if sources else None


def find_pending_dc(game: FreeformState, character_id: int) -> int | None:
    pending = game.get_character(character_id).concentration_dcs
    return (
        next(iter(pending.values())) if pending and find_concentration(game, character_id) else None
    )


def require_save(
    decision: Decision[FreeformState], character_id: int, damage_n: int, amount: int, cause: Event
) -> None:
    """Call for a save against half of `amount`, if the character is concentrating."""
    rules = decision.game.definition.concentration
    if rules and amount and find_concentration(decision.game, character_id):
        dc = max(rules.minimum_dc, amount // 2)
        decision.emit(ConcentrationSaveRequired(character_id, damage_n, dc), cause)


def end_concentration(
    decision: Decision[FreeformState], character_id: int, cause: Event | None = None
) -> None:
    """End the character's concentration, if any, and every condition that depends on it."""
    sources = list_sustained_sources(decision.game, character_id)
    if sources or decision.game.characters[character_id].concentration_dcs:
        condition = sources[0][1].condition if sources else ""
        ended = decision.emit(ConcentrationEnded(character_id, condition), cause)
        for bearer_id, source in sources:
            expire_source(decision, bearer_id, source, ended)


def build_concentration_spec(game: FreeformState, command: RollConcentration) -> RollSpec:
    sheet, rules = game.get_character(command.character_id), game.definition.concentration
    if not rules or (dc := find_pending_dc(game, sheet.id)) is None:
        raise Refused(f"{sheet.name} has no concentration save to roll.")
    spec = build_required_save_spec(game.definition, sheet, rules.save, command.suffix)
    return RollSpec(spec.formula, "concentration", spec.goal or Goal(dc))


def roll_concentration(decision: Decision[FreeformState], command: RollConcentration) -> None:
    """Roll the save. A what-if may have removed the damage, and then nothing is rolled."""
    game = decision.game
    if find_pending_dc(game, command.character_id) is None:
        return
    sheet = game.characters[command.character_id]
    checked = roll_check(decision, sheet, build_concentration_spec(game, command))
    if checked and checked.success:
        decision.emit(ConcentrationKept(sheet.id), checked)
    else:
        end_concentration(decision, sheet.id, checked)


RULES: Rules = {RollConcentration: roll_concentration}
EVENTS = (ConcentrationSaveRequired, ConcentrationKept, ConcentrationEnded)
