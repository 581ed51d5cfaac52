"""Simulated play of a freeform d20 game."""

from collections.abc import Sequence

from benchmarks.play.group import PlaySimulator
from rollbook.domain.core.event import Command
from rollbook.domain.freeform.actions.attacks import Attack
from rollbook.domain.freeform.actions.meters import Heal, Hurt
from rollbook.domain.freeform.checks import Check
from rollbook.domain.freeform.define import Define
from rollbook.domain.freeform.presets import load_preset
from rollbook.domain.freeform.state import FreeformState, Sheet
from rollbook.domain.freeform.turns.initiative import RollInitiative
from rollbook.domain.freeform.turns.order import NextTurn
from rollbook.domain.rules.characters import TraitPairs


class FreeformSimulator(PlaySimulator):
    game = "freeform"

    def generate_traits(self) -> TraitPairs:
        numbers = {"hp": (8, 30), "ac": (10, 16), "dex": (-1, 4), "str": (0, 4)}
        stats = ((key, str(self.random.randint(*span))) for key, span in numbers.items())
        damage = self.random.choice(("1d8+@str", "2d6ro<3", "1d6!+1"))
        return (*stats, ("hit", "1d20+@str"), ("damage", damage))

    def choose_fight_command(self, game: FreeformState, sides: Sequence[Sequence[int]]) -> Command:
        turns = game.turns
        if not game.definition.name:
            return Define(load_preset("d20"))
        if not turns.round:
            return RollInitiative(groups=(tuple(sides[-1]),) if self.roll_chance(0.5) else ())
        if self.roll_chance(0.5):
            return NextTurn(turns.current or 0, turns.since)
        own_side, other_side = self.random.sample(sides, 2)
        if self.roll_chance(0.1):
            return Heal((self.random.choice(list(game.fight.sides)),), "2d4+2", by=own_side[0])
        if self.roll_chance(0.1):
            return Hurt(tuple(other_side[:3]), "3d6", by=own_side[0], half=self.roll_chance(0.5))
        return Attack((self.random.choice(own_side),), tuple(other_side[:2]), "hit", "damage")

    def choose_recovery_command(self, sheet: Sheet) -> Command | None:
        return Heal((sheet.id,), "4d8") if sheet.down else None

    def choose_skill_check(self, character_id: int) -> Command:
        return Check("dex", (character_id,), target="12", secret=self.roll_chance(0.05))
