"""Each kind of claim in a recap, checked against the log of a seeded random session.

This module parses the log's JSON independently, and shares no code with the recap.
"""

import random
import re
from collections import Counter
from contextlib import suppress
from functools import cached_property

import pytest

from rollbook.application.commands.users import User
from rollbook.application.service import CampaignService
from rollbook.domain.core.errors import RollbookError
from rollbook.ledger.draft import Environment
from rollbook.ledger.location import Location, open_record
from tests.support.recap_output import find_table_row

HEROES, FOES = ("Ana", "Ben", "Cy"), ("Boss", "Rat1", "Rat2", "Rat3")
SHEET_AND_ATTACK_BY_GAME = {
    "d100": ("action=15 reaction=10 resistance=5 primary=12", "attack {a} {b}"),
    "freeform": ("hp=14 ac=11 hit=1d20+4 damage=1d8+1", "attack {a} {b}"),
    "bgrade": ("body=3 dex=4 sword=4 weapon=sword", "declare {a} attack {b}\nround --auto"),
}
HEAL_COMMAND_BY_GAME = {
    "d100": "heal {a} 60",
    "freeform": "heal {a} 6",
    "bgrade": "heal {a} --shock 2",
}
UNIT_BY_EVENT_TYPE = {"damaged": "damage", "shocked": "shock", "wounded": "wound"}
NUMBER_WORDS = ["no", "one", "two", "three", "four"]


def play_random_session(rb, game, seed):
    """Play a session in which Dee takes no part. `seed` determines the commands and the dice."""
    rng, (sheet, attack) = random.Random(seed), SHEET_AND_ATTACK_BY_GAME[game]
    environment = Environment(random_bytes=rng.randbytes)
    rb.run_ok(f"init Any --system {game}")
    lines = [f"character add {name} {sheet} --player P{name}" for name in (*HEROES, "Dee")]
    lines += [f"character add Boss {sheet} --npc", f"character add Rat {sheet} --npc --count 3"]
    lines += ["session start", "fight start Brawl Ana Ben Cy vs Boss Rat"]
    for turn in range(60):
        actor, target = rng.choice(HEROES), rng.choice(FOES)
        actor, target = (target, actor) if rng.random() < 0.4 else (actor, target)
        line = rng.choice(
            [attack] * 8 + [HEAL_COMMAND_BY_GAME[game], "post Line {n} --by {a}", "undo"]
        )
        if line != "undo" or turn > 3:
            lines.append(line.format(a=actor, b=target, n=turn))
    with open_record(Location(), environment) as ledger:
        for line in (*lines, "fight end", "rest Dee --kind night", "session end"):
            with suppress(RollbookError):  # For example, a downed character's attack.
                CampaignService(ledger).execute_script(User.for_owner(), line, "the evening")


class ParsedLog:
    """The events of `log --json` that are not struck, by event number."""

    def __init__(self, rb):
        self.rb = rb
        self.events = {
            event["n"]: event for event in rb.run_json("log")["events"] if not event["struck"]
        }
        added_events = (
            event for event in self.events.values() if event["type"] == "character-added"
        )
        self.names = {
            added_event["n"]: added_event["sheet"]["name"] for added_event in added_events
        }

    def get_character_name(self, id_or_name):
        return self.names.get(id_or_name, id_or_name)

    def find_causing_hit(self, event):
        while event and event["type"] != "hit":
            event = self.events.get(event["cause"])
        return event

    @cached_property
    def damaging_hits(self):
        """`[attacker, target, damage by unit]` for each hit,
        by the number of its first damage event.
        """
        by_hit = {}
        for event in self.events.values():
            if (
                event["type"] in UNIT_BY_EVENT_TYPE
                and event["amount"]
                and (hit := self.find_causing_hit(event))
            ):
                attacker = self.get_character_name(hit.get("by", hit.get("who")))
                target = self.get_character_name(event["who"])
                hit_summary = by_hit.setdefault(
                    (hit["n"], target), (event["n"], attacker, target, Counter())
                )
                hit_summary[3][UNIT_BY_EVENT_TYPE[event["type"]]] += event["amount"]
        return {n: rest for n, *rest in by_hit.values()}

    def get_sheet_at(self, name, event_number):
        return self.rb.run_json("show", name, "--at", event_number)


def parse_damage(text):
    matches = re.findall(r"(\d+) (damage|shock|wound)", text)
    return Counter({unit: int(amount) for amount, unit in matches})


def is_named(name, sentence):
    return name in sentence or (
        name.startswith("Rat") and re.search(r"\b(a|another) rat\b", sentence.lower())
    )


@pytest.fixture(
    params=[(game, seed) for game in SHEET_AND_ATTACK_BY_GAME for seed in (1, 2, 3)], ids=str
)
def log_and_recap(request, rb):
    game, seed = request.param
    play_random_session(rb, game, seed)
    return ParsedLog(rb), rb.run_ok("recap")


def extract_fight_story(recap):
    return re.split("## (?:Still open|Best and worst|Damage)", recap)[0].partition("## Fight")[2]


def check_hits_and_downs(log, recap):
    cited_sentences = re.findall(r"([^.\n]+)\((?:[^()#]*, )?#(\d+)\)\.", extract_fight_story(recap))
    cited_hits = [
        (sentence, int(n)) for sentence, n in cited_sentences if int(n) in log.damaging_hits
    ]
    assert cited_hits
    for sentence, n in cited_hits:
        attacker, target, damage = log.damaging_hits[n]
        assert is_named(attacker, sentence), sentence
        assert is_named(target, sentence), sentence
        assert parse_damage(sentence) in (damage, Counter()), sentence
        later_command_numbers = (
            event["n"]
            for event in log.events.values()
            if event["type"] == "command" and event["n"] > n
        )
        sheet_after = log.get_sheet_at(target, next(later_command_numbers) - 1)
        if re.search("kills|dies", sentence):
            assert sheet_after["status"] == "dead", sentence
        if re.search("brings .* down|falls to|fells", sentence):
            assert sheet_after["status"] != "ok", sentence
    for sentence, n in cited_sentences:
        if re.search("recovers|gets back up|heals|brings .* back", sentence):
            assert not re.search("dies|takes", log.events[int(n)]["told"]), sentence


def check_totals(log, recap):
    for label, names in (*((n, [n]) for n in (*HEROES, "Boss")), ("Three Rats", ["Rat "])):
        dealt, taken = Counter(), Counter()
        for attacker, target, damage in log.damaging_hits.values():
            dealt += damage if attacker.startswith(*names) else Counter()
            taken += damage if target.startswith(*names) else Counter()
        assert [parse_damage(cell) for cell in find_table_row(recap, "Damage", label)[:2]] == [
            dealt,
            taken,
        ]
    for hero in HEROES:
        attacks = [event for event in log.events.values() if event["type"] in ("hit", "missed")]
        hero_outcomes = [
            event["type"]
            for event in attacks
            if log.get_character_name(event.get("by", event.get("who"))) == hero
        ]
        if hero_outcomes and not any(event["type"] == "exerted" for event in log.events.values()):
            assert find_table_row(recap, "Luck", hero)[:2] == [
                str(len(hero_outcomes)),
                str(hero_outcomes.count("hit")),
            ]


def check_fight_sums(log, recap):
    """Check the fight's cost, its leader, and each sum of blows on one character."""
    story, hits = extract_fight_story(recap), log.damaging_hits.values()

    def sum_damage(attackers=HEROES + FOES, targets=HEROES + FOES):
        matching = (
            damage
            for attacker, target, damage in hits
            if attacker.replace(" ", "") in attackers and target.replace(" ", "") in targets
        )
        return sum(matching, Counter())

    costs = re.findall(r"costs? the party ([^.]*), and the enemy ([^.]*)\.", story)
    assert costs
    for index, side in enumerate((HEROES, FOES)):
        reported = sum((parse_damage(cost[index]) for cost in costs), Counter())
        assert reported == sum_damage(targets=side)
    for leader, damage in re.findall(r"(\w+) leads the attack, dealing ([^.]*)\.", story):
        assert parse_damage(damage) == sum_damage([leader])
        totals = {hero: sum_damage([hero]) for hero in HEROES}
        assert leader == max(HEROES, key=lambda hero: totals[hero].total() + totals[hero]["wound"])
    for target, damage in re.findall(r"(?:batters?|have cost) (\w+) (?:for )?([^.]*)\.", story):
        assert Counter() < parse_damage(damage) <= sum_damage(targets=[target])


def check_main_moments(log, recap):
    """Each fall of a hero or of the named foe is told, and so is a deed of each hero who hit."""
    sentences = re.split(r"\.\s", extract_fight_story(recap))
    fall_pattern = r"down\b|falls|fell|kill|finish|slays|dying"
    for name in (*HEROES, "Boss"):
        if int(find_table_row(recap, "Damage", name)[2]):
            assert any(
                name in sentence and "#" in sentence and re.search(fall_pattern, sentence)
                for sentence in sentences
            ), name
    cited_events = map(int, re.findall(r"#(\d+)", " ".join(sentences)))
    told_attackers = {log.damaging_hits[n][0] for n in cited_events if n in log.damaging_hits}
    assert told_attackers >= {attacker for attacker, *_ in log.damaging_hits.values()} & {*HEROES}


def check_superlatives(log, recap):
    def compute_severity(damage):
        return damage["wound"], sum(damage.values())

    if match := re.search(r"Hardest blow:\*\* (.*)#(\d+)\)", recap):
        assert parse_damage(match[1]) == log.damaging_hits[int(match[2])][2]
        assert compute_severity(parse_damage(match[1])) == max(
            compute_severity(damage) for *_, damage in log.damaging_hits.values()
        )
    for label, chance in re.findall(r"(Longest shot|Worst luck):.* of ([\d.]+)%", recap):
        assert float(chance) <= 40 if label == "Longest shot" else float(chance) >= 60


def check_participants_and_winners(log, recap):
    assert "At the table: Ana (PAna), Ben (PBen) and Cy (PCy). The GM plays Boss and" in recap
    (ended,) = (event for event in log.events.values() if event["type"] == "fight-ended")
    outcome = re.search(r"After \w+ (?:round|exchange)s?, ([^.]*)\.", recap)[1]
    assert ("the field" in outcome) == (len(ended["standing"]) == 1), outcome
    if "the field" in outcome:
        standing_names = {
            log.get_character_name(character_id) for character_id in ended["standing"][0]
        }
        winners = outcome.partition(" hold")[0]
        assert {n for n in (*HEROES, "Boss") if n in winners} == standing_names - {
            f"Rat {n}" for n in "123"
        }
    if tally := re.search(r"In all, ([^.]*)\.", recap):
        reported_count = sum(map(NUMBER_WORDS.index, re.findall("|".join(NUMBER_WORDS), tally[1])))
        downed_count = sum(
            int(find_table_row(recap, "Damage", label)[2]) for label in ("Boss", "Three Rats")
        )
        assert 2 <= reported_count <= downed_count


def check_still_open_section(log, recap):
    for name, text in re.findall(r"^- \*\*(Ana|Ben|Cy):\*\* (.*)$", recap, re.MULTILINE):
        causes = [int(n) for n in re.findall(r"#(\d+)", text)]
        assert causes, text
        assert all(name in log.events[n]["told"] for n in causes), text


def test_every_claim_is_true_and_the_story_is_short(log_and_recap):
    log, recap = log_and_recap
    check_hits_and_downs(log, recap)
    check_totals(log, recap)
    check_fight_sums(log, recap)
    check_main_moments(log, recap)
    check_superlatives(log, recap)
    check_participants_and_winners(log, recap)
    check_still_open_section(log, recap)
    assert len(re.findall(r"[A-Za-z]+", extract_fight_story(recap))) < 480
    assert log.rb.run_ok("recap") == recap
    for output_format in ("markdown", "discord", "bbcode", "text"):
        brief = log.rb.run_ok(f"recap --brief --format {output_format}").strip()
        assert 100 < len(brief) <= 1000
        assert "#" not in brief
