"""Simulated play of the d100 game."""

from collections.abc import Sequence

from benchmarks.play.group import PlaySimulator
from rollbook.domain.core.event import Command
from rollbook.domain.d100.attacks import Attack, AttackStat, Defend
from rollbook.domain.d100.checks import Check
from rollbook.domain.d100.damage import Hurt
from rollbook.domain.d100.recovery import Heal
from rollbook.domain.d100.sheet import FULL_HEALTH, STATS, D100State, Sheet
from rollbook.domain.rules.characters import Adjust, TraitPairs
from rollbook.domain.rules.game_time import PassTime
from rollbook.domain.system import Edit

_STATS = tuple(stat for stat in STATS if stat != "secondary")


class D100Simulator(PlaySimulator):
    game = "d100"

    def generate_traits(self) -> TraitPairs:
        return tuple((stat, str(self.random.randint(11, 20))) for stat in _STATS)

    def choose_fight_command(self, game: D100State, sides: Sequence[Sequence[int]]) -> Command:
        if game.pending_attacks:
            return Defend(game.pending_attacks[0].target, game.pending_attacks[0].n)
        acting_side, opposing_side = self.random.sample(sides, 2)
        actor_id, target_id = self.random.choice(acting_side), opposing_side[0]
        if self.roll_chance(0.05):
            return Heal((acting_side[0],), by=actor_id)
        if self.roll_chance(0.03):
            return Hurt((target_id,), self.random.randint(10, 90), resist=True, damage_type="fire")
        if self.roll_chance(0.02):
            return PassTime(10)
        means: AttackStat = self.random.choice(("action", "primary"))
        return Attack(actor_id, target_id, means, wait=self.roll_chance(0.1))

    def choose_recovery_command(self, sheet: Sheet) -> Command | None:
        if sheet.health > FULL_HEALTH // 2:
            return None
        if self.roll_chance(0.05):
            return Adjust(sheet.id, (Edit("health", "+=", "30"),), "Forgot the potion")
        return Heal((sheet.id,), self.random.randint(50, 150))

    def choose_skill_check(self, character_id: int) -> Command:
        dice = (self.random.randint(1, 100),) if self.roll_chance(0.1) else ()
        return Check(
            character_id, self.random.choice(_STATS), 60, dice=dice, secret=self.roll_chance(0.05)
        )
