"""Random commands of every kind, legal or not, played at a table of armed characters."""

from contextlib import suppress
from random import Random

from rollbook.domain.bgrade.checks import Check
from rollbook.domain.bgrade.effects import Hurt
from rollbook.domain.bgrade.gear import Equip, TakeCover, Unequip
from rollbook.domain.bgrade.health.armour import Repair
from rollbook.domain.bgrade.health.recovery import Heal, Treat
from rollbook.domain.bgrade.hit_options import list_available_benefits
from rollbook.domain.bgrade.magic import Cast, Pray
from rollbook.domain.bgrade.model.actions import (
    AttackAction,
    CheckAction,
    DrawAction,
    GuardAction,
    MiracleAction,
    SpellAction,
    StandAction,
    StuntAction,
)
from rollbook.domain.bgrade.model.house_rules import HOUSE_RULES
from rollbook.domain.bgrade.penance import PENANCE_MINUTES, FinishPenance, StartPenance
from rollbook.domain.bgrade.rounds.declaration import Declare, DeclareAgain
from rollbook.domain.bgrade.rounds.resolution import Choose, Resolve
from rollbook.domain.bgrade.rounds.rolling import EnterDice, RollRound, build_declared_pool
from rollbook.domain.bgrade.rounds.set_selection import Pick
from rollbook.domain.core.errors import Refused
from rollbook.domain.rules.campaign import SetRules
from rollbook.domain.rules.characters import Adjust, Retire, SetCharacter
from rollbook.domain.rules.conditions import Kill
from rollbook.domain.rules.fights import EndFight, JoinFight, LeaveFight, StartFight
from rollbook.domain.rules.game_time import PassTime, Rest
from rollbook.domain.system import Edit
from tests.domain.bgrade.fight_table import FightTable

WEAPON_LISTS = (
    "sword,dagger",
    "tommy-gun,club",
    "man-catcher,bow",
    "blackjack,whip",
    "staff,pistol",
)
EXTRA_SPELLS_TOML = """
[spell.Fireball]
offensive = true
targets = 2
width2 = [{ shock = 1 }, { shock = 1, on = "self" }]

[spell.Ward]
width2 = { condition = "warded", threat = 2, dice = 1, rounds = 2 }
width3 = { condition = "warded", resist = 2, lasts = "1h" }
"""


class RandomFight(FightTable):
    def __init__(self, seed):
        self.random = Random(seed)
        super().__init__(seed=self.random.randbytes(32))
        self.define(EXTRA_SPELLS_TOML)
        for number in range(6):
            self.add_random_character(number)

    def add_random_character(self, number):
        choose = self.random.choice
        skills = ("body", "dex", "sword", "fight", "tommy-gun", "spellcasting", "faith", "whip")
        self.add_character(
            f"C{number}",
            **{skill: self.random.randint(1, 6) for skill in skills},
            weapon=choose(WEAPON_LISTS),
            armour=choose(("", "light", "hard", "plate")),
            npc=choose(("yes", "no")),
            caster="yes",
            hammer=choose(("", "fight", "faith")),
            flaw="Vain",
            religion=choose(("", "a/b", "a/c", "d")),
        )

    def run_random_command(self):
        with suppress(Refused):
            self.execute_command(
                self.choose_advancing_command()
                if self.random.random() < 0.75
                else self.choose_interrupting_command()
            )

    def choose_character_id(self):
        return self.random.choice(list(self.game.characters))

    def choose_advancing_command(self):
        """Return a random command that suits the fight's current phase."""
        game, random_value, choose = self.game, self.random.random(), self.random.choice
        if game.fight is None and random_value > 0.6:
            return self.choose_penance_command()
        if game.fight is None:
            alive = tuple(
                character_id for character_id, sheet in game.characters.items() if not sheet.dead
            )
            return (
                StartFight("Brawl", (alive[::2], alive[1::2]))
                if random_value < 0.1
                else self.choose_interrupting_command()
            )
        if hit := game.round.choice:
            if random_value > 0.97:
                return LeaveFight((hit.character_id,), "flee")
            target = self.choose_character_id() if random_value < 0.1 else None
            available_benefits = list_available_benefits(game, hit)
            rarest = [benefit for benefit in available_benefits if benefit == "knock-die"]
            return Choose(
                hit.character_id, game.paused_at, choose(rarest or available_benefits), target
            )
        if game.round.rolled_at and random_value < 0.3 and game.round.rolled_sets:
            character_id = choose(list(game.round.rolled_sets))
            sets = (choose((None, *game.round.rolled_sets[character_id].sets)),)
            return Pick(character_id, game.paused_at, sets, choose((None, None, 7)))
        if game.round.rolled_at:
            return Resolve(game.paused_at, auto=random_value > 0.9, ask_npcs=random_value < 0.6)
        if random_value < 0.15:
            return RollRound(game.paused_at, auto=random_value < 0.03)
        if random_value < 0.2:
            return DeclareAgain(retarget=random_value < 0.18)
        if random_value < 0.24:
            opposed_check = CheckAction("body", "fight", rival=self.choose_character_id())
            return Declare((self.choose_character_id(),), opposed_check, answer=CheckAction("dex"))
        return Declare((self.choose_character_id(),), self.choose_action(), also=random_value > 0.8)

    def choose_action(self):
        choose, target = self.random.choice, self.choose_character_id()
        if self.random.random() < 0.6:
            mode = choose((None, None, None, "spray", "auto"))
            targets = tuple({target, self.choose_character_id()}) if mode == "spray" else (target,)
            weapon = choose(("", "", "", "dagger", "unarmed"))
            return AttackAction(
                targets, weapon, mode, choose((None, "long")), choose((0, 3, 6, -9))
            )
        guard = GuardAction(choose(("defend", "resist", "denounce")))
        unrolled = (guard, StandAction(), DrawAction(), StuntAction("leaps"))
        return choose((self.choose_spell(), self.choose_miracle(), self.choose_check(), *unrolled))

    def choose_spell(self):
        return SpellAction(
            self.random.choice(list(self.game.content.spell)), **self.choose_targets()
        )

    def choose_miracle(self):
        miracle = self.random.choice(list(self.game.content.miracle))
        return MiracleAction(miracle, congregation=20, **self.choose_targets())

    def choose_targets(self):
        first, *others = self.random.sample(
            list(self.game.characters), self.random.choice((1, 1, 2, 3))
        )
        return {"target": first, "others": tuple(others)}

    def choose_check(self):
        return CheckAction("dex", "climb", self.random.choice((None, 4)))

    def choose_penance_command(self):
        choose, character_id = self.random.choice, self.choose_character_id()
        if not (locks := self.get_sheet(character_id).locks):
            return Pray(character_id, MiracleAction("bless", bonus=-3))
        start_penance = StartPenance(
            character_id, locks[0].miracle, choose((None, None, *PENANCE_MINUTES))
        )
        return choose(
            (
                start_penance,
                Rest((character_id,), "night"),
                FinishPenance(character_id, locks[0].miracle),
            )
        )

    def choose_interrupting_command(self):
        """Return a random command that changes a sheet, a rule or the fight, whatever the phase."""
        choose, character_id = self.random.choice, self.choose_character_id()
        sheet, rule = self.get_sheet(character_id), choose(HOUSE_RULES)
        pool = None if self.game.round.rolled_at else build_declared_pool(self.game, character_id)
        key = choose(list(self.system.get_adjustable_values(sheet)))
        if len(self.game.characters) < 5:
            self.add_random_character(self.history.n)
        common = (
            *(
                Heal((character_id,), 5, 2),
                JoinFight((character_id,)),
                Treat(character_id, choose((None, self.choose_character_id()))),
            ),
            self.choose_penance_command(),
        )
        rare = (
            Hurt(
                (character_id,),
                choose((0, 3)),
                choose((0, 1)),
                choose((True, False)),
                choose((None, None, 1)),
            ),
            SetRules(((rule.key, choose(rule.values)),)),
            *(
                Equip((character_id,), choose(("sword", "light"))),
                Unequip((character_id,), sheet.ready or "light"),
            ),
            *(
                TakeCover((character_id,), choose((0, 7))),
                Repair((character_id,)),
                PassTime(5000),
                EndFight(),
            ),
            *(Cast(character_id, self.choose_spell()), Pray(character_id, self.choose_miracle())),
            Check(
                character_id,
                CheckAction("body"),
                choose((None, (self.choose_character_id(), CheckAction("dex")))),
            ),
            Check(
                character_id,
                CheckAction("dex"),
                choose((None, (self.choose_character_id(), CheckAction("dex")))),
                (self.choose_character_id(),),
            ),
            *(
                LeaveFight((character_id,), "flee"),
                Retire((character_id,)),
                choose((Kill((character_id,)), Rest((character_id,), "short"))),
            ),
            SetCharacter(
                (character_id,), (("weapon", choose(WEAPON_LISTS)), ("body", choose("159")))
            ),
            Adjust(
                character_id, (Edit(key, "=", choose(("0", "1", "no", "none", "bless"))),), "why"
            ),
            EnterDice(
                character_id,
                tuple(choose((1, 5, 0)) for _ in range(pool.rolled_dice_count if pool else 1)),
            ),
        )
        return choose((*common, *common, *rare))
