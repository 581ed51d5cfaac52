"""Any sequence of corrections gives the same sheets as playing with the final faces.

The oracle is a fresh campaign that is played with the final faces, and has no corrections.
"""

from copy import deepcopy
from dataclasses import dataclass, field
from random import Random

import pytest

from tests.support.terminal import filter_by_type


@dataclass
class Attack:
    """One attack of a scenario.

    `faces` maps each roll's purpose to its current face. `rolls` (by purpose) and `events` hold the
    event numbers of the attack as it was originally played.
    """

    faces: dict
    rolls: dict = field(default_factory=dict)
    events: list = field(default_factory=list)
    cancelled: set = field(default_factory=set)


def join_faces(faces):
    return ",".join(map(str, faces))


class Freeform:
    """Damage and healing are often clamped, and a natural 20 doubles the dice."""

    init = "--system freeform --preset d20"
    setup = """
        character add Vera hp=9/12 ac=15 --player Pat
        character add Troll hp=60 ac=12 hit=1d20+7 damage=1d6+1 --npc
        fight start Bridge Vera vs Troll"""
    keys = ("meters", "status")
    interludes = ("heal Vera 6", "hurt Vera 4", "fight end\nfight start Again Vera vs Troll")
    choices = (("attack", (2, 7, 8, 15, 20)), ("damage", range(1, 7)))
    critical_face = 3

    def list_dice(self, faces):
        die_count = (faces["attack"] >= 8) + (faces["attack"] == 20)
        return [faces["attack"], faces["damage"], self.critical_face][: 1 + die_count]

    def format_attack(self, attack):
        if attack.cancelled:
            return ""
        return f"attack Troll Vera --dice {join_faces(self.list_dice(attack.faces))}"

    def list_correction_faces(self, attack, purpose, played_faces):
        played_count = len(self.list_dice(played_faces))
        if purpose == "damage":
            return [attack.faces["damage"], self.critical_face][: played_count - 1]
        return [attack.faces["attack"], *self.list_dice(attack.faces)[played_count:]]


class D100:
    """Each attack waits for its defence, so one chain spans two commands."""

    init = "--system d100"
    setup = """
        character add Vera primary=18 action=15 reaction=16 resistance=13
        character add Troll primary=20 action=12 reaction=17 resistance=14
        fight start Bridge Vera vs Troll"""
    keys = ("health", "status")
    interludes = ("heal Vera 25", "hurt Vera 4", "fight end\nfight start Again Vera vs Troll")
    choices = (("attack", range(20, 60)), ("defence", range(1, 50)), ("resistance", range(1, 30)))

    def is_hit(self, faces):
        return faces["attack"] + 12 > faces["defence"] + 16

    def format_attack(self, attack):
        if attack.cancelled:
            return ""
        faces = attack.faces
        defence = [faces["defence"], faces["resistance"]][: 1 + self.is_hit(faces)]
        return (
            f"attack Troll Vera --wait --dice {faces['attack']}\n"
            f"defend Vera --dice {join_faces(defence)}"
        )

    def list_correction_faces(self, attack, purpose, played_faces):
        needs_resistance = self.is_hit(attack.faces) and not self.is_hit(played_faces)
        return [attack.faces[purpose], attack.faces["resistance"]][: 1 + needs_resistance]


class BGrade:
    """Each attack is a fight of one round, since bonus dice would change the next pool's size."""

    init = "--system bgrade"
    setup = """
        character add Troll dex=3 pistol=2 weapon=pistol --npc
        character add Vera body=5 --player Pat"""
    keys = ("wound", "shock", "prone")
    interludes = ("note The night goes on", "rest Vera", "time 5m")
    choices = (("attack", ("12345", "12346", "66123", "77123", "66623", "88812")),)

    def format_attack(self, attack):
        faces = "12345" if attack.cancelled else attack.faces["attack"]
        return (
            "fight start Crypt Vera vs Troll\ndeclare Troll attack Vera\n"
            f"round --dice Troll={faces}\nresolve --auto\nfight end"
        )

    def list_correction_faces(self, attack, purpose, played_faces):
        return list(attack.faces[purpose])


class Scenario:
    """Plays random attacks and corrections, and tracks the final verdicts in `script`."""

    def __init__(self, rb, game, seed):
        self.rb, self.game, self.random = rb, game, Random(seed)
        self.script, self.played_faces = [], {}
        self.has_unapplied_ruling = False

    def read_sheet(self):
        sheet = self.rb.run_json("show Vera")
        return {key: sheet[key] for key in self.game.keys}

    def play_attack(self):
        attack = Attack({key: self.random.choice(faces) for key, faces in self.game.choices})
        events = self.rb.run_script(self.game.format_attack(attack))
        attack.rolls = {roll["purpose"]: roll["n"] for roll in filter_by_type(events, "rolled")}
        (command,) = [
            event
            for event in filter_by_type(events, "command")
            if event["n"] < attack.rolls["attack"]
        ][-1:]
        effects = [event["n"] for event in events if event["type"] in ("hit", "damaged")]
        attack.events = [command["n"], *attack.rolls.values(), *effects]
        self.played_faces[len(self.script)] = dict(attack.faces)
        interlude = self.random.choice(self.game.interludes)
        self.rb.run_script(interlude)
        self.script += [attack, interlude]

    def revise_attack(self):
        """Correct or cancel one attack, and sometimes undo that."""
        earlier_script, index = deepcopy(self.script), self.random.choice(list(self.played_faces))
        if self.random.random() < 0.4:
            is_ruling = self.cancel_event(index)
        else:
            is_ruling = self.correct_roll(index)
        if self.script != earlier_script and self.random.random() < 0.2:
            self.rb.run_ok("undo")
            self.script = earlier_script
            self.has_unapplied_ruling |= is_ruling

    def cancel_event(self, index):
        attack = self.script[index]
        event = self.random.choice(attack.events)
        if event not in attack.cancelled:
            attack.cancelled.add(event)
            self.overturn_event(event, [])
        return True

    def correct_roll(self, index):
        attack = self.script[index]
        purpose, roll = self.random.choice(list(attack.rolls.items()))
        choices = dict(self.game.choices)[purpose]
        attack.faces[purpose] = self.random.choice(
            [face for face in choices if face != attack.faces[purpose]]
        )
        # New faces revoke the cancellation of the roll, and of what came after it in the chain.
        attack.cancelled = {event for event in attack.cancelled if event < roll}
        faces = self.game.list_correction_faces(attack, purpose, self.played_faces[index])
        if len(faces) == 1 and self.random.random() < 0.5:
            self.overturn_event(roll, ["--dice", join_faces(faces)])
            return True
        what_if = self.rb.run_json("audit", roll, "--what-if", join_faces(faces))["what_if"]
        result = self.rb.run_json("correct", roll, "--dice", join_faces(faces), "--reason", "typo")
        if not what_if["stopped"] and what_if["upto"] == result["events"][0]["n"] - 1:
            adjusted = filter_by_type(result["events"], "adjusted")
            changes = {
                (change["key"], change["old"], change["new"])
                for event in adjusted
                for change in event["changes"]
            }
            assert {
                (difference["key"], difference["actual"], difference["what_if"])
                for difference in what_if["differences"]
            } == changes
        return False

    def overturn_event(self, event, options):
        """Overturn `event`, and assert that running the ruling's remedy has the same effect as
        `correct`.
        """
        self.rb.run_ok("dispute", event, "wrong")
        ruling = self.rb.run_json("ruling", event, "overturn", "agreed", *options)
        remedy_events = self.rb.run_script("\n".join(["note By hand", *ruling["remedy"]]))
        sheet_after_remedy = self.read_sheet()
        self.rb.run_ok("undo --from", remedy_events[0]["n"])
        self.rb.run_ok("correct", ruling["events"][-1]["n"])
        assert self.read_sheet() == sheet_after_remedy

    def format_final_script(self):
        lines = (
            self.game.format_attack(entry) if isinstance(entry, Attack) else entry
            for entry in self.script
        )
        return "\n".join(lines)


def start_campaign(rb, monkeypatch, game, name):
    monkeypatch.setenv("ROLLBOOK_LEDGER", f"{name}.rollbook")
    rb.create_campaign(f"Test {game.init}")
    rb.run_setup_script(game.setup)


def read_damage_taken(rb):
    section = rb.run_ok("recap").partition("## Damage")[2].partition("\n## ")[0]
    return [row.split("|")[3].strip() for row in section.splitlines() if row.startswith("| Vera")]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("game", [Freeform(), D100(), BGrade()], ids=lambda g: type(g).__name__)
def test_corrections_match_a_campaign_played_with_the_final_faces(rb, monkeypatch, game, seed):
    start_campaign(rb, monkeypatch, game, "corrected")
    scenario = Scenario(rb, game, seed)
    for _ in range(3):
        scenario.play_attack()
        for _ in range(scenario.random.randint(0, 2)):
            scenario.revise_attack()
    for _ in range(3):
        scenario.revise_attack()
    sheet, damage_taken = scenario.read_sheet(), read_damage_taken(rb)
    assert rb.run_json("verify")["ok"]

    start_campaign(rb, monkeypatch, game, "oracle")
    rb.run_script(scenario.format_final_script())
    assert sheet == scenario.read_sheet()
    if not scenario.has_unapplied_ruling:  # A recap follows the ruling, which survives an undo.
        assert damage_taken == read_damage_taken(rb)


class TurnScenario:
    """A freeform fight of random turns and timed conditions, in which only Vera attacks.

    No roll applies a condition, so no correction may change one. The expected hit points are
    computed from the final damage faces.
    """

    max_hp = 8
    enemies = ("Goblin", "Ogre", "Wolf")

    def __init__(self, rb, seed):
        self.rb, self.random = rb, Random(seed)
        self.hits = {}
        rb.run_ok("init Test --system freeform --preset d20")
        rb.run_ok("character add Vera hp=30 ac=16 hit=1d20+5 damage=1d12 --player Kit")
        for name in self.enemies:
            rb.run_ok(f"character add {name} hp={self.max_hp} ac=10 --npc")
        events = rb.run_json("initiative --dice 18,14,9,4")["events"]
        self.initiative_rolls = [roll["n"] for roll in filter_by_type(events, "rolled")]

    def attack(self, name):
        face = self.random.choice((2, 12))
        events = self.rb.run_script(f"attack Vera {name} --dice 15,{face}")
        self.hits[filter_by_type(events, "rolled")[-1]["n"]] = (name, face)

    def play_turns(self):
        for _ in range(4):
            name, rounds = self.random.choice(("Vera", *self.enemies)), self.random.randint(1, 3)
            condition = self.random.choice(("dazed", "slowed"))
            self.rb.run_script(f"condition add {name} {condition} --rounds {rounds}\nnext")
        if self.random.random() < 0.5:
            self.rb("delay")  # This is refused if nobody else is still to act.

    def choose_correction(self):
        """Return a roll and its new face, which reverses whether a hit downs its target."""
        if self.random.random() < 0.3:
            return self.initiative_rolls.pop(), self.random.choice((1, 20))
        roll, (name, face) = self.random.choice(list(self.hits.items()))
        self.hits[roll] = (name, 14 - face)
        return roll, 14 - face

    def compute_hp(self, name):
        damage = sum(face for target, face in self.hits.values() if target == name)
        return max(0, self.max_hp - damage)


@pytest.mark.parametrize("seed", range(6))
def test_corrections_keep_in_step_with_the_turns_that_really_passed(rb, seed):
    scenario = TurnScenario(rb, seed)
    for name in scenario.enemies:
        scenario.attack(name)
        scenario.play_turns()
        roll, face = scenario.choose_correction()
        what_if = rb.run_json("audit", roll, "--what-if", face)["what_if"]
        assert what_if["stopped"] is None
        assert {difference["key"] for difference in what_if["differences"]} <= {"hp"}
        events = rb.run_json("correct", roll, "--dice", face, "--reason", "typo")["events"]
        assert [event for event in events if event["type"].startswith("condition")] == []
    for name in scenario.enemies:
        assert rb.run_json("show", name)["meters"]["hp"]["value"] == scenario.compute_hp(name)
    assert rb.run_json("verify")["ok"]


def test_correcting_a_killing_hit_does_not_restore_an_expired_condition(rb):
    rb.run_ok("init Test --system freeform --preset d20")
    events = rb.run_script("""
        character add Vera hp=30 ac=16 hit=1d20+5 damage=1d8+3 --player Kit
        character add Goblin hp=8 ac=10 --npc
        character add Ogre hp=40 ac=10 --npc
        initiative Vera=20 Goblin=15 Ogre=10
        attack Vera Goblin --dice 15,6
        next
        next
        condition add Vera frightened --rounds 1
        next
        next""")
    damage_roll = filter_by_type(events, "rolled")[-1]["n"]
    assert "frightened" not in rb.run_ok("correct", damage_roll, "--dice", 2, "--reason", "typo")
    assert rb.run_json("show Goblin")["meters"]["hp"]["value"] == 3
