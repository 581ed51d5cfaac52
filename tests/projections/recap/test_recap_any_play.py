"""Any sequence of commands, valid or not, can be recapped,
with the same damage totals as the log.
"""

import random
import re
from collections import Counter
from pathlib import Path

import pytest

CHARACTER_NAMES = ("Ana", "Ben", "Cy", "Rat")
COMMON_COMMANDS = """
    session end; session start; fight start Brawl {a} vs {b}; fight start Melee Ana Ben Cy
    fight end; fight join {a}; fight leave {a} --flee; undo; undo --from {recent}; note Hm
    dispute {recent} why; roll d20 --by {a}; roll d6 --secret; time 30m; rest --all --kind night
    condition add {a} cursed; character retire {a}; character add {a} {sheet}; kill {a}
    character add Rat {sheet} --npc; character rename {a} {b}
    scene Next; post Hello --by {a}; post Hm --aside; star {recent}; star {recent}
    amend {recent} Other; amend {recent} --withdraw; give {a} coin --count 3 --for pay
    give {a} coin --from {b}; take {a} coin; condition add {a} dazed --rounds 1
    condition add {a} cold --lasts 20m; character add Rat {sheet} --npc --hidden
    character reveal Rat
"""
SHEET_AND_COMMANDS_BY_GAME = {
    "d100": (
        "action=15 reaction=10 resistance=5",
        "attack {a} {b}; attack {a} {b} --wait --for x; defend {a} --for y; "
        "hurt {a} 105 --for z; heal {a} 60",
    ),
    "bgrade": (
        "body=2 dex=5 sword=4 weapon=sword",
        "declare {a} attack {b}; round --auto; round; resolve; "
        "hurt {a} --wounds 2 --for z; treat {a}",
    ),
}


def play_random_commands(rb, game, seed):
    rng, (sheet, game_commands) = random.Random(seed), SHEET_AND_COMMANDS_BY_GAME[game]
    lines = re.split(r"\s*[;\n]\s*", COMMON_COMMANDS.strip()) + game_commands.split("; ") * 7
    rb.run_ok(f"init Any --system {game}")
    rb.run_script("\n".join(f"character add {name} {sheet}" for name in CHARACTER_NAMES[:3]))
    head = 1
    for _ in range(160):
        actor, target = rng.sample(CHARACTER_NAMES, 2)
        recent_event_number = max(1, head - rng.randrange(25))
        result = rb(
            rng.choice(lines).format(a=actor, b=target, sheet=sheet, recent=recent_event_number)
        )
        if receipt := re.search(r"receipt (\d+):", result.out):
            head = int(receipt[1])
    rb("session start")


@pytest.mark.parametrize("game", SHEET_AND_COMMANDS_BY_GAME)
def test_any_play_is_recapped_with_the_damage_that_the_log_shows(rb, game):
    play_random_commands(rb, game, seed=13)
    units, log_totals = {"damaged": "damage", "shocked": "shock", "wounded": "wound"}, Counter()
    for event in rb.run_json("log")["events"]:
        if event["type"] in units and not (event["struck"] or event.get("hidden")):
            log_totals[units[event["type"]]] += event["amount"]
    recap, recap_totals = rb.run_ok(f"recap 1-{rb.run_json('recap')['sessions'][0]}"), Counter()
    for damage_taken_cell in re.findall(r"^\|[^|]+\|[^|]+\|([^|]+)\|[^|]+\|$", recap, re.MULTILINE):
        for amount, unit in re.findall(r"([\d,]+) (damage|shock|wound)", damage_taken_cell):
            recap_totals[unit] += int(amount.replace(",", ""))
    assert recap_totals == log_totals
    rb.run_ok("recap --site site")
    pages = {path.name: path.read_text("utf-8") for path in Path("site").iterdir()}
    assert set(re.findall(r'href="([\w-]+\.html)', "".join(pages.values()))) == set(pages)
