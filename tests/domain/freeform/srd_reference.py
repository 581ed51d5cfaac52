"""Fifth-edition combat, written from the System Reference Document 5.1.

It imports nothing from Rollbook, and was written without reading Rollbook's rules. Where the SRD
leaves a choice to the GM, a monster at 0 hit points is simply out of the fight. The SRD does not
say when damage of several types is rounded, so its sum is rounded down once, as Midi-QOL does.
"""

from dataclasses import dataclass, field

REFILLS = {"slot1": "night", "slot2": "night", "ki": "short", "legendary": "turn"}


@dataclass
class Effect:
    """A condition, which ends at the `ends` = ("start" or "end", name, round) of someone's turn."""

    ends: tuple | None = None
    concentration_of: str | None = None
    resist: tuple = ()
    ac_bonus: int = 0
    damage_bonus: int = 0
    adds_d4: bool = False
    grants_advantage: bool = False


@dataclass
class Creature:
    name: str
    is_monster: bool
    max_hp: int
    base_ac: int
    saves: dict
    resist: list
    immune: list
    vulnerable: list
    max_resources: dict
    hp: int = 0
    temp: int = 0
    is_stable: bool = False
    is_dead: bool = False
    successes: int = 0
    failures: int = 0
    resources: dict = field(default_factory=dict)
    effects: dict = field(default_factory=dict)
    concentration_dcs: list = field(default_factory=list)

    def __post_init__(self):
        self.hp, self.resources = self.max_hp, dict(self.max_resources)

    @property
    def status(self):
        if self.is_dead:
            return "dead"
        return "ok" if self.hp else "stable" if self.is_stable else "down"

    @property
    def is_out(self):
        return self.is_dead or (self.is_monster and not self.hp)

    @property
    def ac(self):
        return self.base_ac + sum(effect.ac_bonus for effect in self.effects.values())

    def has_effect(self, attribute):
        return any(getattr(effect, attribute) for effect in self.effects.values())

    def adjust_damage(self, amount, damage_type):
        """Resistance and then vulnerability apply last. Several resistances count as one."""
        if damage_type in self.immune:
            return 0
        from_effects = [name for effect in self.effects.values() for name in effect.resist]
        if damage_type in self.resist + from_effects:
            amount /= 2
        return int(amount) * 2 if damage_type in self.vulnerable else amount

    def heal(self, amount):
        self.hp = min(self.max_hp, self.hp + amount)
        self.is_stable, self.successes, self.failures = False, 0, 0

    def grant_temporary_hit_points(self, amount):
        self.temp = max(self.temp, amount)

    def add_failures(self, count):
        self.failures += count
        self.is_stable, self.is_dead = False, self.failures >= 3

    def resolve_death_save(self, natural, total):
        if natural == 20:
            self.heal(1)
        elif natural == 1 or total < 10:
            self.add_failures(2 if natural == 1 else 1)
        elif self.successes == 2:
            self.is_stable, self.successes, self.failures = True, 0, 0
        else:
            self.successes += 1

    def refill(self, *periods):
        for key, maximum in self.max_resources.items():
            if REFILLS[key] in periods:
                self.resources[key] = maximum


class Encounter:
    """`creatures` are in the order of initiative. `rule_counts` counts the rules that applied."""

    def __init__(self, creatures, rule_counts):
        self.creatures, self.rule_counts = creatures, rule_counts
        self.round, self.turn_index = 1, 0

    @property
    def current(self):
        return self.creatures[self.turn_index]

    def get_next_turn(self, edge, creature):
        is_later_this_round = self.creatures.index(creature) > self.turn_index
        return edge, creature.name, self.round + (not is_later_this_round)

    def advance_turn(self):
        while True:
            self._end_effects("ends", ("end", self.current.name, self.round))
            self.turn_index = (self.turn_index + 1) % len(self.creatures)
            self.round += self.turn_index == 0
            self._end_effects("ends", ("start", self.current.name, self.round))
            if not self.current.is_out:
                self.current.refill("turn")
                return

    def is_concentrating(self, caster):
        effects = (effect for creature in self.creatures for effect in creature.effects.values())
        return any(effect.concentration_of == caster.name for effect in effects)

    def end_concentration(self, caster):
        caster.concentration_dcs.clear()
        self._end_effects("concentration_of", caster.name)

    def deal_damage(self, target, amounts_by_type, is_critical=False, is_halved=False):
        if is_halved:
            amounts_by_type = {name: amount // 2 for name, amount in amounts_by_type.items()}
        parts = [target.adjust_damage(amount, name) for name, amount in amounts_by_type.items()]
        damage = int(sum(parts))
        self.rule_counts["damage type"] += damage != sum(amounts_by_type.values())
        if not damage or target.is_out:
            return
        absorbed = min(target.temp, damage)
        self.rule_counts["temporary hit points"] += bool(absorbed)
        remainder = damage - absorbed - target.hp
        was_down = target.hp == 0
        target.temp -= absorbed
        target.hp = max(0, -remainder)
        if remainder >= target.max_hp and not target.is_monster:
            self.rule_counts["massive damage"] += 1
            target.is_dead = True
        elif was_down:
            self.rule_counts["damage at 0"] += 1
            target.add_failures(2 if is_critical else 1)
        if not target.hp:
            self.end_concentration(target)
        elif self.is_concentrating(target):
            target.concentration_dcs.append(max(10, damage // 2))

    def _end_effects(self, attribute, value):
        for creature in self.creatures:
            for name, effect in list(creature.effects.items()):
                if getattr(effect, attribute) == value:
                    self.rule_counts[f"effect ended by {attribute}"] += 1
                    del creature.effects[name]


def is_hit(natural, total, ac):
    return natural == 20 or (natural != 1 and total >= ac)
