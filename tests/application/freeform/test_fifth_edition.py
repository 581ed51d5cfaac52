"""The mechanisms of the d20 preset. Expected values follow the rules of SRD 5.1."""

import shutil
from itertools import count

import pytest

from rollbook.application.commands.permissions import ForbiddenError
from rollbook.application.commands.users import User
from rollbook.application.parsing.submissions import Submission
from rollbook.application.service import CampaignService
from rollbook.domain.core.errors import Refused
from rollbook.ledger.location import Location, open_record
from rollbook.ledger.stores.seats import Seat
from tests.support.terminal import ROOT, filter_by_type

FOES = """
character add Troll hp=200 ac=15 dex=1 athletics=4 hit=1d20+7 damage=2d6+4[slashing] --npc
character add Imp hp=200 ac=13 resist=cold,nonmagical-slashing immune=poison --npc
character set Imp vulnerable=cold,radiant
"""


@pytest.fixture
def table(rb):
    """Yield a fight in the order Brisa, Arno, Troll, Imp, and verify it at teardown."""
    rb.create_campaign("Road --system freeform --preset d20")
    shutil.copy(ROOT / "examples" / "fifth-edition.toml", "party.toml")
    rb.run_ok("character import party.toml")
    rb.run_script(FOES)
    rb.run_ok("initiative Brisa=18 Arno=14 Troll=9 Imp=2")
    yield rb
    assert rb.run_json("verify")["ok"]


def get_sheet(rb, name):
    return rb.run_json("show", name)


def get_value(rb, name, key="hp"):
    return get_sheet(rb, name)["meters"].get(key, {"value": 0})["value"]


def list_damage(rb, script):
    return [event["amount"] for event in filter_by_type(rb.run_script(script), "damaged")]


def list_formulas(rb, script):
    return [event["formula"] for event in filter_by_type(rb.run_script(script), "rolled")]


def find_roll(rb, script, index=0):
    return filter_by_type(rb.run_script(script), "rolled")[index]["n"]


def assert_refused(rb, line, message):
    result = rb(line)
    assert result.status
    assert message in result.err


def test_a_save_comes_before_resistance_and_resistance_before_vulnerability(table):
    expected_by_command = {
        "hurt Imp 25 --type cold": 24,
        "hurt Imp 25 --type poison": 0,
        "hurt Imp 25 --type radiant": 50,
        "hurt Imp 27 --type slashing --save 1d20 --dc 10 --dice 10": 6,
        "hurt Imp 27 --save 1d20 --dc 10 --on-save none --dice 10": 0,
        'hurt Imp "9[magical slashing]"': 9,
        "hurt Imp 1d6+3[slashing]+1d6+2[poison]+1d4[fire] --dice 4,5,2": 3 + 0 + 2,
        "hurt Imp 1d6[slashing]+3+1d6[sneak] --dice 2,2": 3,
        "hurt Troll 13[fire]+13[radiant] --half": 13,
        "hurt Imp 5[fire]+14[slashing] --half": 6,
    }
    damage = list_damage(table, "\n".join(expected_by_command))
    assert dict(zip(expected_by_command, damage, strict=True)) == expected_by_command
    roll = find_roll(table, "roll 1d6[poison]+1d6[fire] --dice 6,2")
    assert list_damage(table, f"hurt Imp --from {roll}") == [2]
    assert_refused(table, "hurt Imp 3 --type frie", "fire")


def test_a_stat_that_one_target_lacks_counts_as_0_in_a_save(table):
    assert list_damage(table, "hurt Troll,Imp 10 --save dex --dc 13 --dice 12,12") == [5, 10]
    assert_refused(table, "hurt Troll,Imp 10 --save dxe --dc 13", "dxe")


def test_temporary_hit_points_do_not_add_up_and_are_lost_first(table):
    table.run_script("heal Brisa 8 --meter temp\nheal Brisa 5 --meter temp\nhurt Brisa 3")
    assert (get_value(table, "Brisa"), get_value(table, "Brisa", "temp")) == (65, 5)
    table.run_script("hurt Brisa 7\nheal Brisa 4 --meter temp")
    assert (get_value(table, "Brisa"), get_value(table, "Brisa", "temp")) == (63, 4)
    table.run_script("fight end\nrest --all --kind night")
    assert get_value(table, "Brisa", "temp") == 0


def test_a_declared_critical_doubles_added_dice_and_must_still_hit(table):
    script = "attack Troll Brisa --damage damage+1d8 --times 2 --critical --dice 2,12,1,1,1,1,3,3"
    assert list_damage(table, script) == [4 + 4 + 6]


def test_an_action_pays_its_cost_and_a_higher_slot_adds_dice(table):
    script = "use Arno fireball Troll Imp --slot 4 --dice 3,3,3,3,3,3,3,3,3,14,14"
    assert list_damage(table, script) == [13, 27]
    assert [get_value(table, "Arno", key) for key in ("slot3", "slot4")] == [3, 0]
    assert_refused(table, "use Arno fireball Troll --slot 4", "no slot4 left")
    assert_refused(table, "use Arno fireball Troll --slot 2", "level 3 or higher")
    assert_refused(table, "use Arno fireball", "needs a target")
    table.run_script("hurt Brisa 20\nuse Arno healing-word Brisa --slot 3 --dice 1,2,3")
    assert get_value(table, "Brisa") == 45 + 10


def test_rage_adds_damage_and_resists_it(table):
    script = """
        use Brisa rage
        use Brisa greataxe Troll --add 1d6 --dice 10,10,5,6,5
        attack Troll Brisa --dice 15,3,4
    """
    assert list_damage(table, script) == [5 + 4 + 6 + 2, 5 + 4 + 2, 5]
    script = "attack Brisa Imp --hit 1d20+7 --damage 1d8+3[slashing]+1d6[fire]+1d4 --dice 10,3,1,2"
    assert list_damage(table, script) == [(3 + 3 + 2 + 2) // 2 + 1]


def test_a_multiattack_with_a_save_on_a_hit(table):
    table.run_script(
        "character set Troll action.claw.hit=+7 action.claw.damage=4 action.bite.hit=+7 "
        "action.bite.damage=3 action.bite.save=con action.bite.dc=12 action.bite.save-damage=2d6 "
        "action.bite.condition=poisoned action.multiattack.actions=bite,claw,claw"
    )
    assert list_damage(table, "use Troll multiattack Arno --dice 10,10,2,8,5,4") == [3 + 4, 4]
    assert list_damage(table, "use Troll bite Arno --dice 10,7,5,4") == [3 + 9]
    assert get_sheet(table, "Arno")["conditions"] == ["poisoned"]


def test_resources_are_refilled_by_a_turn_a_short_rest_or_a_night(table):
    keys = ("reaction", "ki", "slot1", "arrows")
    table.run_script("character set Arno reaction=1/1/turn ki=3/3/short arrows=9/9/never")
    table.run_script("\n".join(f"spend Arno {key}" for key in keys))
    assert_refused(table, "spend Arno ki 3", "has 2 ki left")
    for script, expected in {
        "next": [1, 2, 3, 8],
        "fight end\nrest --all --kind short": [1, 3, 3, 8],
        "rest --all --kind night": [1, 3, 4, 8],
    }.items():
        table.run_script(script)
        assert [get_value(table, "Arno", key) for key in keys] == expected
    assert "damage" not in table.run_ok("recap")


def test_a_shield_judges_every_hit_again_but_not_a_natural_20(table):
    table.run_script(
        "attack Troll Arno --times 3 --dice 10,11,20,1,1,2,2,1,1,1,1\nreact Arno shield"
    )
    assert (get_value(table, "Arno"), get_value(table, "Arno", "slot1")) == (44 - 8 - 8, 3)
    assert list_damage(table, "attack Troll Arno --dice 10") == []
    assert list_damage(table, "next\nattack Troll Arno --dice 10,1,1") == [6]


def test_a_reaction_takes_back_a_death_and_what_ended_with_it(table):
    table.run_script("""
        condition add Brisa blessed --by Arno --concentration
        heal Arno 3 --meter temp
        attack Troll Arno --damage 91 --dice 10
    """)
    assert get_sheet(table, "Arno")["status"] == "dead"
    (required,) = filter_by_type(table.run_script("react Arno --halve"), "concentration-required")
    assert (required["dc"], get_value(table, "Arno")) == (22, 2)
    assert get_sheet(table, "Brisa")["conditions"] == ["blessed"]
    assert_refused(table, "react Arno --halve", "no hit left")
    table.run_ok("heal Arno 1")
    assert_refused(table, "react Arno shield", "too late")


@pytest.mark.parametrize(
    ("steps", "status", "successes", "failures"),
    [
        (["10", "9", "15"], "down", 2, 1),
        (["10", "10", "10"], "stable", 0, 0),
        (["1", "9"], "dead", 0, 3),
        (["9", "20"], "ok", 0, 0),
        (["9", "heal Arno 1", "hurt Arno 1"], "down", 0, 0),
        (["stabilize Arno", "hurt Arno 43"], "down", 0, 1),
        (["attack Troll Arno --critical --dice 10,1,1,1,1"], "down", 0, 2),
        (["hurt Arno 44"], "dead", 0, 0),
    ],
)
def test_dying(table, steps, status, successes, failures):
    lines = (
        f"roll death-save --by Arno --dice {step}" if step.isdecimal() else step for step in steps
    )
    table.run_script("\n".join(("hurt Arno 87", *lines)))
    sheet = get_sheet(table, "Arno")
    assert (sheet["status"], *sheet["death_saves"].values()) == (status, successes, failures)


def test_concentration_is_tested_by_each_damage_and_its_conditions_end_with_it(table):
    events = table.run_script("""
        condition add Troll held --by Arno --concentration
        condition add Brisa blessed --by Arno --concentration
        condition add Arno blessed --by Arno --concentration --modify save=+1d4
        hurt Arno 3
        hurt Arno 23
        roll concentration --by Arno --dice 5,1
    """)
    assert [event["dc"] for event in filter_by_type(events, "concentration-required")] == [10, 11]
    assert [get_sheet(table, name)["conditions"] for name in ("Troll", "Brisa")] == [
        [],
        ["blessed"],
    ]
    table.run_ok("roll con --by Arno --target 11 --dice 5,1")
    assert get_sheet(table, "Brisa")["conditions"] == []
    assert_refused(table, "roll concentration --by Arno", "no concentration save")


def test_conditions_modify_rolls_and_advantage_cancels_disadvantage(table):
    formulas = list_formulas(
        table,
        """
        condition add Troll poisoned --modify hit=dis,check=dis,dex=-2
        condition add Brisa reckless --modify attacked=adv
        attack Troll Arno --dice 1,1
        attack Troll Arno --hit adv --dice 1
        attack Troll Brisa --dice 1
        roll dex --by Troll
        roll dex-save --by Troll
        """,
    )
    assert formulas == ["2d20kl1+7", "1d20+7", "1d20+7", "2d20kl1-1[dex]", "1d20-1[dex]"]
    assert_refused(table, "condition add Troll slow --modify acc=-2", "ac")


def test_a_condition_ends_at_the_start_or_the_end_of_the_next_turn(table):
    ends = ("start:Arno", "end:Arno", "start:Brisa", "end:Brisa")
    table.run_script("\n".join(f"condition add Imp {end} --until {end}" for end in ends))
    remaining_counts = []
    for _ in range(5):
        table.run_ok("next")
        remaining_counts.append(len(get_sheet(table, "Imp")["conditions"]))
    assert remaining_counts == [3, 2, 2, 1, 0]


def test_a_surprised_character_loses_a_turn_and_cannot_react_until_then(table):
    table.run_script("""
        fight end
        initiative Brisa=18 Arno=14 Troll=9 Imp=20 --surprised Imp,Arno
        attack Troll Arno --dice 10,1,1
    """)
    assert table.run_json("show")["fight"]["awaited"] == ["Brisa"]
    assert_refused(table, "react Arno shield", "surprised")
    table.run_ok("next")
    assert table.run_json("show")["fight"]["awaited"] == ["Troll"]


def test_a_tie_in_an_opposed_roll_changes_nothing(table):
    line = "roll str --by Brisa --versus Troll:athletics --dice"
    assert "Brisa does not beat Troll" in table.run_ok(f"{line} 10,10")
    assert "Brisa beats Troll" in (output := table.run_ok(f"{line} 11,10"))
    assert "47.5%" in table.run_ok("audit", output.splitlines()[2].split()[0][1:])


def test_a_correction_reaches_temporary_points_death_saves_and_conditions(table):
    table.run_script("""
        character set Troll action.slam.hit=+7 action.slam.damage=5 action.slam.modify=ac=-2
        heal Brisa 3 --meter temp
    """)
    roll = find_roll(table, "use Troll slam Brisa --dice 15")
    table.run_ok(f"correct {roll} --dice 2 --reason typo")
    assert (get_value(table, "Brisa"), get_value(table, "Brisa", "temp")) == (65, 3)
    assert get_sheet(table, "Brisa")["conditions"] == []
    roll = find_roll(table, "hurt Arno 44\nhurt Arno 1\nroll death-save --by Arno --dice 1")
    table.run_ok(f"correct {roll} --dice 11 --reason typo")
    sheet = get_sheet(table, "Arno")
    assert (sheet["status"], sheet["death_saves"]) == ("down", {"successes": 1, "failures": 1})


def test_a_what_if_judges_the_reaction_again_and_undo_takes_it_back(table):
    roll = find_roll(table, "attack Troll Arno --dice 10,3,3\nreact Arno shield")
    (difference,) = table.run_json("audit", roll, "--what-if", "11")["what_if"]["differences"]
    assert (difference["actual"], difference["what_if"]) == ("44", "34")
    table.run_ok("attack Troll Brisa --dice 10,3,3")
    table.run_ok("react Brisa --modify ac=+3")
    table.run_ok("undo")
    table.run_ok("react Brisa --modify damage=-1d10 --dice 4")
    assert get_value(table, "Brisa") == 65 - 6


def test_each_of_a_group_from_a_template_rolls_its_own_hit_points(table, tmp_path):
    (tmp_path / "foes.toml").write_text('[Ogre]\nhp = "8d10+40"\nac = 11\n')
    table.run_ok("character import --templates", tmp_path / "foes.toml")
    events = table.run_script("character add Brute template=ogre ac=13 --count 3")
    sheets = [get_sheet(table, f"Brute {number}") for number in (1, 2, 3)]
    assert [sheet["meters"]["hp"]["max"] for sheet in sheets] == [
        roll["total"] for roll in filter_by_type(events, "rolled")
    ]
    assert {(sheet["npc"], sheet["stats"]["ac"]) for sheet in sheets} == {(True, 13)}


def test_a_campaign_plays_as_it_did_until_it_takes_the_preset(rb):
    rb.create_campaign("Old --system freeform")
    rb.run_script(
        "character add Ash hp=10 temp=4/9 slot1=0/2\nhurt Ash 99\nrest --all --kind night"
    )
    assert (get_sheet(rb, "Ash")["status"], get_value(rb, "Ash", "slot1")) == ("down", 0)
    assert_refused(rb, "character set Ash resist=fire", "define d20")
    rb.run_ok("define d20")
    rb.run_script("rest --all --kind short\nheal Ash 10\nhurt Ash 6")
    assert (get_value(rb, "Ash"), rb.run_json("verify")["ok"]) == (8, True)


def test_a_player_runs_their_own_character_and_no_other(table):
    word_numbers = count()

    def execute_as_ann(line):
        with open_record(Location()) as ledger:
            commitment = ledger.state.record.session.commitment
            submission = Submission(line, words=f"w{next(word_numbers)}", commitment=commitment)
            CampaignService(ledger).execute(User(Seat("player", "Ann")), submission)

    table.run_ok("attack Troll Arno --dice 10,1,1")
    for line in ("react Arno shield", "spend Arno slot1", "use Arno fireball Imp --slot 4"):
        execute_as_ann(line)
    assert [get_value(table, "Arno", key) for key in ("hp", "slot1", "slot4")] == [44, 2, 0]
    table.run_script("hurt Arno 44")
    for line in ("use Brisa rage", "spend Brisa rage", "use Arno shield --free"):
        with pytest.raises(ForbiddenError):
            execute_as_ann(line)
    with pytest.raises(Refused, match="own turns"):
        execute_as_ann("roll death-save --by Arno")
    table.run_ok("next")
    execute_as_ann("roll death-save --by Arno")
    with pytest.raises(Refused, match=r"own turns|not dying"):
        execute_as_ann("roll death-save --by Arno")
