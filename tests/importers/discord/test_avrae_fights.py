import pytest

from rollbook.domain.core.errors import BadFile
from rollbook.domain.core.roll import Dice
from rollbook.domain.imported import observations as observed
from rollbook.importers.formats import parse_rolls
from rollbook.importers.parsed_rolls import ImportOptions
from tests.importers.discord.test_discord import build_discord_message, parse_discord_messages

HEADER = "Avrae\nAPP\n — 3/23/2025 7:01 PM\n"
PASTED_FIGHT = f"""\
{HEADER}Everyone roll for initiative!
GO1 was added to combat with initiative 1d20 (8) + 2 = 10.
Initiative 15 (round 1): Wren (@Ann)
Wren <20/20 HP> (AC 14)
Wren attacks with a Spear!
GO1
To Hit: 2d20kh1 (3, 14) + 5 = 19
Damage: 1d6 (4) + 3 [piercing] = 7
GO1: <Bloodied> (-7)
Ann — 3/23/2025 7:02 PM
"Yield," she says.
Wren attacks with a Lie!
To Hit: 1d20 (20) + 5 = 25
{HEADER.replace("7:01", "7:03")}GO1 casts Frost Ray!
Meta
DC: 12
Wren
CON Save: 1d20 (3) + 1 = 4; Failure!
Damage: 2d8 (5, 2) [cold] = 7
Wren: <13/20 HP> (-7 HP)
Combat ended."""


def parse_pasted(text):
    return parse_rolls(text, "pasted.txt", ImportOptions())


def parse_embed(title, footer="", **fields):
    fields = [{"name": name, "value": value} for name, value in fields.items()]
    embed = {"title": title, "fields": fields, "footer": {"text": footer}}
    return parse_discord_messages(build_discord_message("Avrae", embeds=[embed]))


def list_events(parsed, event_type):
    return [event for event in parsed.observations if isinstance(event, event_type)]


def test_pasted_text_gives_the_whole_fight():
    parsed = parse_pasted(PASTED_FIGHT)
    assert [type(event).__name__.removesuffix("Observed") for event in parsed.observations] == [
        *("FightStart", "Initiative", "Round", "Turn", "Health", "Attack", "DamageRoll", "Damage"),
        *("Post", "Spell", "Check", "DamageRoll", "Damage", "FightEnd"),
    ]
    assert [
        (hit.actor.name, hit.target.name, hit.amount, hit.before, hit.after, hit.condition)
        for hit in list_events(parsed, observed.DamageObserved)
    ] == [("Wren", "GO1", 7, None, None, "Bloodied"), ("GO1", "Wren", 7, 20, 13, "")]
    (save,) = list_events(parsed, observed.CheckObserved)
    assert (save.actor.name, save.target_number, save.outcome) == ("Wren", 12, "failure")
    assert [roll.total for roll in parsed.rolls] == [10, 19, 7, 4, 7]
    assert save.roll_keys == (parsed.rolls[3].origin.key,)
    assert list_events(parsed, observed.PostObserved)[0].actor.name == "Wren"


@pytest.mark.parametrize(
    "header", ["AvraeBOT — 23.03.2025 19:01\n", "Avrae APP — 2025-03-23, 7:01 pm\n"]
)
def test_each_form_of_header_gives_the_same_roll(header):
    body = "Wren makes a Stealth check!\n1d20 (9) + 3 = 12"
    assert parse_pasted(header + body).rolls == parse_pasted(HEADER + body).rolls != []


@pytest.mark.parametrize(
    ("term", "total", "expected_dice"),
    [
        ("2d20kh1 (3, 14)", 14, Dice(20, (3, 14), (0,))),
        ("2d20kl1 (3, 14)", 3, Dice(20, (3, 14), (1,))),
        ("2d6ro<3 (1, 5, 2)", 7, Dice(6, (1, 5, 2), (0,))),
    ],
)
def test_the_operators_show_which_pasted_faces_were_dropped(term, total, expected_dice):
    (roll,) = parse_pasted(f"{HEADER}@Ann 🎲\nResult: {term}\nTotal: {total}").rolls
    assert (roll.roller_name, roll.total, roll.dice) == ("Ann", total, (expected_dice,))


def test_a_pasted_date_is_never_guessed():
    parsed = parse_pasted(HEADER.replace("3/23/2025", "Today at") + "GO1: <Dead>")
    assert (parsed.observations, [skipped.line for skipped in parsed.skipped]) == ([], [3])
    with pytest.raises(BadFile):
        parse_pasted(HEADER.replace("3/23", "3/4") + "GO1: <Dead>")


def test_each_of_several_hits_has_its_own_line_in_the_footer():
    hit = "**To Hit**: 1d20 (15) = `15`\n**Damage**: 1d6 ({0}) = `{0}`"
    miss = "**To Hit**: 1d20... = `MISS`\n**Miss!**"
    parsed = parse_embed(
        "A Troll attacks with a Claw!",
        "Wren: <5/20 HP> (-4 HP)\nWren: <0/20 HP> (-5 HP, 1 overflow)",
        Wren="\n".join([hit.format(4), miss, hit.format(6)]),
    )
    attacks = list_events(parsed, observed.AttackObserved)
    assert [attack.outcome for attack in attacks] == ["success", "failure", "success"]
    assert [
        (hit.actor.role, hit.amount, hit.before, hit.after)
        for hit in list_events(parsed, observed.DamageObserved)
    ] == [("foe", 4, 9, 5), ("foe", 6, 5, 0)]


def test_healing_is_not_damage():
    healing = "**Healing**: -(1d8 (5) + 3) [heal] = `-8`"
    parsed = parse_embed("Tolly casts Cure Wounds!", "Wren: <8/20 HP> (+8 HP)", Wren=healing)
    (change,) = list_events(parsed, observed.HitPointChange)
    assert (type(change), change.amount, change.after) == (observed.HealingObserved, 8, 8)


def test_an_attack_without_a_target_has_no_outcome_and_hurts_nobody():
    lines = "**To Hit**: 1d20 (2) = `2`\n**Damage**: 1d6 (4) = `4`"
    attack, damage = parse_embed("Wren attacks with a Spear!", Meta=lines).observations
    assert (attack.outcome, type(damage)) == ("", observed.DamageRollObserved)


def test_a_rest_is_observed():
    (rest,) = parse_embed("Wren took a Short Rest!").observations
    assert (rest.actor.name, rest.kind) == ("Wren", "short")


def test_damage_without_a_total_is_reported():
    parsed = parse_embed("Wren attacks with a Spear!", GO1="**Damage**: lots")
    assert (parsed.observations, len(parsed.skipped)) == ([], 1)


def test_the_pinned_summary_is_ignored_because_it_is_edited_later():
    summary = "```md\nCurrent initiative: 9 (round 4)\n  9: GO1 <Dead>\nWren <3/20 HP>\n```"
    assert parse_discord_messages(build_discord_message("Avrae", summary)).observations == []


@pytest.mark.parametrize(("name", "expected_role"), [("Wren", "hero"), ("A Bandit", "foe")])
def test_outside_combat_only_a_monster_has_an_article(name, expected_role):
    parsed = parse_pasted(f"{HEADER}{name} attacks with a Spear!\nTo Hit: 1d20 (14) = 14")
    assert parsed.observations[0].actor.role == expected_role


def test_a_manual_change_has_no_actor_and_a_weapons_range_is_not_hit_points():
    (change,) = parse_pasted(f"{HEADER}Range: 20/60\nWren: 17/20 (-3)").observations
    assert (change.actor, change.target.name, change.amount, change.after) == (None, "Wren", 3, 17)
