"""Seeded fights agree, after every command, with an independent implementation of the SRD."""

import random
from collections import Counter
from copy import deepcopy
from functools import partial

from rollbook.application.imports.recording import run_without_storing
from rollbook.application.parsing.command_line import parse_request, split_line
from tests.domain.freeform.srd_reference import Creature, Effect, Encounter, is_hit
from tests.support.direct_commands import open_writable_ledger

FIGHT_COUNT = 300
TURN_COUNT = 7
COUNTED_RULE_COUNT = 16
DAMAGE_TYPES = ["slashing", "fire", "poison"]
NAMES = ["Ana", "Orc", "Bo", "Imp"]
MONSTER_NAMES = ["Orc", "Imp"]
RESOURCES = {"slot1": 2, "slot2": 1, "ki": 1, "legendary": 1}
SHEET = """
hp = 1
ac = 10
dex = 0
con = 0
resist = "fire"
immune = "fire"
vulnerable = "fire"
slot1 = "2/2"
slot2 = "1/1"
ki = "1/1/short"
legendary = "1/1/turn"
action.brand = {hit = "+6", damage = "1d8+3[slashing]+1d6[fire]"}
action.claws = {hit = "+5", damage = "1d6+2[slashing]", times = 2, cost = "legendary"}
action.blast = {cost = "slot1", damage = "3d8[fire]", upcast = "1d8", save = "dex", dc = 13}
action.mend = {cost = "slot1", heal = "1d4+2", upcast = "1d4"}
action.shield = {cost = "slot1", reaction = true, condition = "shielded", modify = "ac=+5", until = "start:self"}
action.stun = {cost = "ki", save = "con", dc = 14, condition = "stunned", modify = "attacked=adv", until = "end:self"}
action.bless = {cost = "slot1", condition = "blessed", modify = "hit=+1d4,save=+1d4", concentration = true}
action.rage = {condition = "raging", resist = "slashing", modify = "damage=+2", rounds = 1}
"""  # noqa: E501
WEAPONS = {
    "brand": (6, 1, [(8, 3, "slashing"), (6, 0, "fire")]),
    "claws": (5, 2, [(6, 2, "slashing")]),
}
"""Each weapon's bonus to hit, number of attacks, and (sides, bonus, type) of each damage die."""


class SeededFight:
    """Chooses commands at random, and plays each in `encounter` and then in `draft`.

    The reference rolls the dice, and Rollbook is given the same faces.
    """

    def __init__(self, seed, draft, rule_counts):
        self.random, self.draft, self.rule_counts = random.Random(seed), draft, rule_counts
        self.lines, self.faces = [f"# seed {seed}"], []
        self.encounter = Encounter([self.create_creature(name) for name in NAMES], rule_counts)

    def create_creature(self, name):
        choose = self.random.randint
        resist, immune, vulnerable = (
            [kind for kind in DAMAGE_TYPES if self.random.random() < chance]
            for chance in (0.3, 0.1, 0.15)
        )
        saves = {"dex": choose(-1, 5), "con": choose(-1, 5)}
        is_monster = name in MONSTER_NAMES
        hp, ac = choose(5, 30) + 15 * is_monster, choose(10, 17)
        self.execute(
            f"character set {name} hp={hp}/{hp} ac={ac} dex-save={saves['dex']} con={saves['con']} "
            f"resist={','.join(resist)} immune={','.join(immune)} vulnerable={','.join(vulnerable)}"
        )
        return Creature(name, is_monster, hp, ac, saves, resist, immune, vulnerable, RESOURCES)

    def execute(self, line):
        self.lines.append(
            line + (f" --dice {','.join(map(str, self.faces))}" if self.faces else "")
        )
        self.faces = []
        try:
            request = parse_request(split_line(self.lines[-1]), "freeform", "GM")
            self.draft.execute(request.build_command(self.draft))
        except Exception as error:
            error.add_note("\n".join(self.lines))
            raise

    def execute_and_compare(self, line):
        self.execute(line)
        sheets = {sheet.name: sheet for sheet in self.draft.game.characters.values()}
        for creature in self.encounter.creatures:
            actual = describe_sheet(sheets[creature.name])
            assert actual == describe_creature(creature), "\n".join([creature.name, *self.lines])

    def roll(self, sides, count=1):
        faces = [self.random.randint(1, sides) for _ in range(count)]
        self.faces += faces
        return faces

    def roll_test(self, creature, bonus=0, advantage=0):
        """Return the natural face and the total of an attack roll or a saving throw."""
        faces = self.roll(20, 2 if advantage else 1)
        natural = max(faces) if advantage > 0 else min(faces)
        return natural, natural + bonus + sum(self.roll(4, creature.has_effect("adds_d4")))

    def play(self):
        for _ in range(TURN_COUNT):
            self.play_turn(self.encounter.current)
            if sum(creature.status == "ok" for creature in self.encounter.creatures) < 2:
                break
            self.encounter.advance_turn()
            self.execute_and_compare("next")
        for creature in self.encounter.creatures:
            while creature.status == "down" and not creature.is_monster:
                self.roll_death_save(creature)

    def roll_death_save(self, creature):
        self.rule_counts["death save"] += 1
        creature.resolve_death_save(*self.roll_test(creature))
        self.rule_counts["stable"] += creature.is_stable
        self.execute_and_compare(f"roll death-save --by {creature.name}")

    def play_turn(self, actor):
        if actor.status == "down":
            self.roll_death_save(actor)
        if actor.status != "ok":
            return
        others = [other for other in self.encounter.creatures if not other.is_out]
        others.remove(actor)
        moves = [self.attack] * 4 + [self.blast, self.mend, self.stun, self.bless, self.rage]
        self.random.choice([*moves, self.poison, self.protect])(actor, self.random.choice(others))
        for creature in self.encounter.creatures:
            while creature.concentration_dcs:
                self.rule_counts["concentration save"] += 1
                dc = creature.concentration_dcs.pop(0)
                if self.roll_test(creature, creature.saves["con"])[1] < dc:
                    self.encounter.end_concentration(creature)
                self.execute_and_compare(f"roll concentration --by {creature.name}")

    def spend_slot(self, actor):
        """Spend a slot at random, and return its level. Return 0 if there is none."""
        levels = [level for level in (1, 2) if actor.resources[f"slot{level}"]]
        if level := self.random.choice(levels or [0]):
            actor.resources[f"slot{level}"] -= 1
            self.rule_counts["higher slot"] += level > 1
        return level

    def attack(self, actor, target):
        weapon = self.random.choice(["brand", "claws"])
        bonus, times, damage_dice = WEAPONS[weapon]
        actor.resources["legendary"] -= weapon == "claws"
        option = self.random.choice(["", "", "--adv", "--dis", "--critical"])
        has_advantage = option == "--adv" or target.has_effect("grants_advantage")
        rolls = [
            self.roll_test(actor, bonus, has_advantage - (option == "--dis")) for _ in range(times)
        ]
        before = deepcopy(self.encounter.creatures)
        hits = []
        for natural, total in (roll for roll in rolls if is_hit(*roll, target.ac)):
            is_critical = natural == 20 or option == "--critical"
            self.rule_counts["critical hit"] += is_critical
            damage = {
                kind: sum(self.roll(sides, 1 + is_critical)) + modifier
                for sides, modifier, kind in damage_dice
            }
            damage["slashing"] += sum(effect.damage_bonus for effect in actor.effects.values())
            hits.append((natural, total, damage, is_critical))
            self.encounter.deal_damage(target, damage, is_critical)
        self.execute_and_compare(f"use {actor.name} {weapon} {target.name} {option}")
        target_before = before[NAMES.index(target.name)]
        if hits and target_before.hp and self.random.random() < 0.4:
            self.react(before, target_before, hits)

    def react(self, creatures_before, target, hits):
        """A reaction comes before the damage, so the reference goes back to before the hits."""
        # The SRD does not say how to halve damage of two types.
        is_shield = len(hits[-1][2]) > 1 or self.random.random() < 0.5
        if "shielded" in target.effects or not target.resources["slot1"]:
            return
        if not is_shield and len(hits) > 1:
            return  # Which hit to halve is the player's choice.
        self.encounter.creatures = creatures_before
        if is_shield:
            target.resources["slot1"] -= 1
            ends = self.encounter.get_next_turn("start", target)
            target.effects["shielded"] = Effect(ends, ac_bonus=5)
        for natural, total, damage, is_critical in hits:
            if is_hit(natural, total, target.ac):
                self.rule_counts["reaction halves"] += not is_shield
                self.encounter.deal_damage(target, damage, is_critical, is_halved=not is_shield)
            else:
                self.rule_counts["reaction turns a hit"] += 1
        self.execute_and_compare(f"react {target.name} {'shield' if is_shield else '--halve'}")

    def blast(self, actor, _):
        if not (level := self.spend_slot(actor)):
            return
        targets = [other for other in self.encounter.creatures if not other.is_out]
        targets.remove(actor)
        damage = {"fire": sum(self.roll(8, 2 + level))}
        saves = [self.roll_test(target, target.saves["dex"])[1] >= 13 for target in targets]
        for target, is_saved in zip(targets, saves, strict=True):
            self.rule_counts["save for half"] += is_saved
            self.encounter.deal_damage(target, damage, is_halved=is_saved)
        names = " ".join(target.name for target in targets)
        self.execute_and_compare(f"use {actor.name} blast {names} --slot {level}")

    def poison(self, _, target):
        amount = self.random.randint(1, 30)
        if self.roll_test(target, target.saves["con"])[1] < 15:
            self.encounter.deal_damage(target, {"poison": amount})
        else:
            self.rule_counts["save for none"] += 1
        self.execute_and_compare(
            f"hurt {target.name} {amount} --type poison --save con --dc 15 --on-save none"
        )

    def mend(self, actor, target):
        if level := self.spend_slot(actor):
            self.rule_counts["healing at 0"] += not target.hp
            target.heal(sum(self.roll(4, level)) + 2)
            self.execute_and_compare(f"use {actor.name} mend {target.name} --slot {level}")

    def protect(self, _, target):
        target.grant_temporary_hit_points(amount := self.random.randint(1, 12))
        self.execute_and_compare(f"heal {target.name} {amount} --meter temp")

    def stun(self, actor, target):
        """Only the advantage that the stunned grant is played, so they still take their turns."""
        if actor.resources["ki"] and "stunned" not in target.effects:
            actor.resources["ki"] -= 1
            if self.roll_test(target, target.saves["con"])[1] < 14:
                ends = self.encounter.get_next_turn("end", actor)
                target.effects["stunned"] = Effect(ends, grants_advantage=True)
            self.execute_and_compare(f"use {actor.name} stun {target.name}")

    def bless(self, actor, target):
        blessings = [creature.effects.get("blessed") for creature in (actor, target)]
        if any(effect and effect.concentration_of != actor.name for effect in blessings):
            return
        if level := self.spend_slot(actor):
            self.encounter.end_concentration(actor)
            for creature in (actor, target):
                creature.effects["blessed"] = Effect(concentration_of=actor.name, adds_d4=True)
            self.execute_and_compare(
                f"use {actor.name} bless {actor.name} {target.name} --slot {level}"
            )

    def rage(self, actor, target):
        ends = self.encounter.get_next_turn("start", actor)
        actor.effects["raging"] = Effect(ends, resist=("slashing",), damage_bonus=2)
        self.execute_and_compare(f"use {actor.name} rage")
        self.attack(actor, target)


def play_fight(seed, rule_counts, draft):
    SeededFight(seed, draft, rule_counts).play()


def describe_creature(creature):
    if creature.is_out:
        return creature.status
    return {
        "status": creature.status,
        "hp": creature.hp,
        "temp": creature.temp,
        "death saves": (creature.successes, creature.failures),
        "resources": creature.resources,
        "conditions": set(creature.effects),
    }


def describe_sheet(sheet):
    if sheet.dead or sheet.is_downed_npc:
        return sheet.status
    return {
        "status": sheet.status,
        "hp": sheet.meters["hp"].value,
        "temp": sheet.temporary,
        "death saves": (sheet.death_saves.successes, sheet.death_saves.failures),
        "resources": {key: sheet.meters[key].value for key in RESOURCES},
        "conditions": set(sheet.conditions),
    }


def test_seeded_fights_agree_with_the_srd_after_every_command(rb, tmp_path):
    sheets = (f"[{name}]\nnpc = {str(name in MONSTER_NAMES).lower()}{SHEET}" for name in NAMES)
    (tmp_path / "sheets.toml").write_text("".join(sheets))
    rb.run_ok("init Arena --preset d20")
    rb.run_ok("character import sheets.toml")
    rb.run_script("fight start Ana Bo vs Orc Imp\ninitiative Ana=20 Orc=15 Bo=10 Imp=5")
    rule_counts = Counter()
    with open_writable_ledger() as ledger:
        for seed in range(FIGHT_COUNT):
            run_without_storing(ledger, partial(play_fight, seed, rule_counts))
    assert len(rule_counts) == COUNTED_RULE_COUNT
    assert min(rule_counts.values()) >= 5, rule_counts
