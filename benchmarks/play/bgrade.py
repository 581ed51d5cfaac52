"""Simulated play of B-Grade."""

from collections.abc import Sequence

from benchmarks.play.group import PlaySimulator
from rollbook.domain.bgrade.checks import Check
from rollbook.domain.bgrade.health.armour import Repair
from rollbook.domain.bgrade.health.recovery import Heal, Treat
from rollbook.domain.bgrade.hit_options import list_available_benefits
from rollbook.domain.bgrade.model.actions import (
    Action,
    AttackAction,
    CheckAction,
    GuardAction,
    MiracleAction,
    SpellAction,
    StandAction,
)
from rollbook.domain.bgrade.model.sheet import Sheet
from rollbook.domain.bgrade.model.state import BGradeState
from rollbook.domain.bgrade.penance import FinishPenance, StartPenance
from rollbook.domain.bgrade.rounds.declaration import Declare, DeclareAgain
from rollbook.domain.bgrade.rounds.resolution import Choose, Resolve
from rollbook.domain.bgrade.rounds.rolling import RollRound
from rollbook.domain.core.event import Command
from rollbook.domain.rules.characters import TraitPairs
from rollbook.domain.rules.conditions import Kill
from rollbook.domain.rules.game_time import Rest

_SKILL_BY_WEAPON = {"sword": "sword", "club": "fight", "pistol": "pistol", "tommy-gun": "tommy-gun"}


class BGradeSimulator(PlaySimulator):
    game = "bgrade"

    def generate_traits(self) -> TraitPairs:
        weapon, skill = self.random.choice(list(_SKILL_BY_WEAPON.items()))
        keys = ("body", "dex", "spirit", "spellcasting", "faith", skill)
        return (
            *((key, str(self.random.randint(2, 4))) for key in keys),
            ("weapon", weapon),
            ("armour", self.random.choice(("", "light", "hard"))),
            ("caster", "yes"),
        )

    def choose_fight_command(self, game: BGradeState, sides: Sequence[Sequence[int]]) -> Command:
        if hit := game.round.choice:
            return Choose(
                hit.character_id,
                game.paused_at,
                self.random.choice(list_available_benefits(game, hit)),
            )
        if game.round.rolled_at:
            return Resolve(game.paused_at, auto=self.roll_chance(0.2))
        if game.round.previous_plans and not game.round.plans and self.roll_chance(0.5):
            return DeclareAgain(retarget=True)
        if not (undeclared := game.list_undeclared()):
            return RollRound(game.paused_at, auto=self.roll_chance(0.2))
        sheet = game.characters[self.random.choice(undeclared)]
        action = self._choose_action(sheet, self.random.choice(game.list_foes(sheet.id)))
        return Declare((sheet.id,), action)

    def choose_recovery_command(self, sheet: Sheet) -> Command | None:
        if sheet.npc and sheet.wound == "out-of-action" and self.roll_chance(0.3):
            return Kill((sheet.id,))
        if sheet.wound != "unharmed":
            return Treat(sheet.id) if sheet.unassessed else Heal((sheet.id,), wounds=4)
        if sheet.shock or sheet.fatigue:
            return Rest((sheet.id,), "meditation")
        if sheet.armour_wear.shock or sheet.armour_wear.wounds:
            return Repair((sheet.id,))
        for lock in sheet.locks:
            if lock.penance is None:
                return StartPenance(sheet.id, lock.miracle)
            if self.roll_chance(0.5):
                return FinishPenance(sheet.id, lock.miracle)
            return Rest((sheet.id,), "night")
        return None

    def choose_skill_check(self, character_id: int) -> Command:
        attempt = CheckAction(self.random.choice(("body", "dex", "spirit")), "faith")
        return Check(character_id, attempt, secret=self.roll_chance(0.05))

    def _choose_action(self, sheet: Sheet, foe_id: int) -> Action:
        if sheet.prone and self.roll_chance(0.5):
            return StandAction()
        if sheet.npc or self.roll_chance(0.8):
            return GuardAction("defend") if self.roll_chance(0.05) else AttackAction((foe_id,))
        return (
            SpellAction("magic", foe_id)
            if self.roll_chance(0.7)
            else MiracleAction("bless", sheet.id)
        )
