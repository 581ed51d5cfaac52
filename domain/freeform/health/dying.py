"""Death saves, and making a dying character stable."""

from msgspec import field

from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import CharacterGameEvent, Command, RollingCommand
from rollbook.domain.decision import Decision
from rollbook.domain.freeform.health.damage import DeathSavesChanged, restore_meter
from rollbook.domain.freeform.rolls.modifiers import list_roll_modifiers, modify_spec
from rollbook.domain.freeform.rolls.outcomes import summarize_roll
from rollbook.domain.freeform.rolls.specs import Goal, RollSpec, parse_roll_spec
from rollbook.domain.freeform.state import DeathSaves, FreeformState, Sheet
from rollbook.domain.rules.conditions import Died
from rollbook.domain.system import Rules

DEATH_SAVE = "death-save"


class RollDeathSave(RollingCommand, frozen=True, tag="death-save"):
    """Roll a death save. `suffix` follows the roll, as ` adv` does."""

    character_id: int = field(name="who")
    suffix: str = ""

    @property
    def actor_id(self) -> int:
        return self.character_id


class Stabilize(Command, frozen=True, tag="stabilize"):
    character_id: int = field(name="who")


class DeathSaveRolled(CharacterGameEvent, frozen=True, tag="death-save-rolled"):
    """A death save, after which the tally is `saves`. If it `revives`, healing follows."""

    total: int
    natural: int
    success: bool
    saves: DeathSaves
    revives: bool = False

    def apply(self, game: FreeformState) -> FreeformState:
        rolled_in_turn = (*game.turns.death_savers, self.character_id)
        game = game.with_turns(death_savers=rolled_in_turn) if game.turns.round else game
        return game.amend_sheet(self.character_id, death_saves=self.saves)


def is_dying(game: FreeformState, sheet: Sheet) -> bool:
    return bool(game.definition.dying) and sheet.status == "down" and not sheet.npc


def check_is_dying(game: FreeformState, sheet: Sheet) -> None:
    if not is_dying(game, sheet):
        state = {"ok": "not dying", "down": "down, but makes no death saves"}
        raise Refused(f"{sheet.name} is {state.get(sheet.status, sheet.status)}.")


def build_death_save_spec(game: FreeformState, command: RollDeathSave) -> RollSpec:
    sheet, rules = game.get_character(command.character_id), game.definition.dying
    check_is_dying(game, sheet)
    assert rules
    spec = parse_roll_spec(game.definition, sheet, rules.roll + command.suffix)
    spec = modify_spec(spec, list_roll_modifiers(sheet, "save", DEATH_SAVE))
    return RollSpec(spec.formula, DEATH_SAVE, Goal(rules.target))


def roll_death_save(decision: Decision[FreeformState], command: RollDeathSave) -> None:
    """Roll the save. A what-if may have left the character standing, and then nothing is rolled."""
    game = decision.game
    sheet, rules = game.get_character(command.character_id), game.definition.dying
    if not (rules and is_dying(game, sheet)):
        return
    formula = build_death_save_spec(game, command).formula
    roll = decision.roll_formula(sheet, "check", formula, label=DEATH_SAVE)
    summary = summarize_roll(formula, roll)
    revives = 0 < summary.natural == rules.revives_on
    fails_twice = 0 < summary.natural == rules.fails_twice_on
    success = revives or (summary.total >= rules.target and not fails_twice)
    successes = sheet.death_saves.successes + success
    failures = min(rules.count, sheet.death_saves.failures + (not success) + fails_twice)
    is_stable = successes >= rules.count and not revives
    saves = DeathSaves(stable=True) if is_stable else DeathSaves(successes, failures)
    rolled = decision.emit(
        DeathSaveRolled(sheet.id, summary.total, summary.natural, success, saves, revives), roll
    )
    if revives and (key := game.find_main_meter(sheet)):
        restore_meter(decision, sheet.id, key, 1, None, rolled)
    elif failures == rules.count and not success:
        decision.emit(Died(sheet.id), rolled)


def stabilize_character(decision: Decision[FreeformState], command: Stabilize) -> None:
    check_is_dying(decision.game, decision.game.get_character(command.character_id))
    decision.emit(DeathSavesChanged(command.character_id, DeathSaves(stable=True)))


RULES: Rules = {RollDeathSave: roll_death_save, Stabilize: stabilize_character}
EVENTS = (DeathSaveRolled,)
