"""A roll's purpose (`--for`) in a recap, and other events that are described
in their author's text.
"""

import pytest

from rollbook.domain.bgrade.model.actions import AttackAction, CheckAction
from rollbook.domain.bgrade.rounds.declaration import Declare
from tests.support.direct_commands import execute_commands, get_character_ids
from tests.support.recap_output import HIT_COMMAND, MISS_COMMAND, get_event_number
from tests.support.terminal import filter_by_type


@pytest.fixture
def brawl_campaign(rb):
    rb.create_campaign("Mill --system bgrade")
    rb.run_setup_script("""
        character add Tomas body=3 dex=4 sword=3 weapon=sword
        character add Rat body=3 --npc
        fight start Cellar Tomas vs Rat
    """)
    return rb


def build_attack_declaration(purpose=""):
    return Declare(
        (get_character_ids()["Tomas"],), AttackAction((get_character_ids()["Rat"],)), intent=purpose
    )


def test_a_check_says_what_it_was_for(duel_campaign):
    duel_campaign.run_ok("check Leslie action --target 60 --dice 30 --for", "to charm the troll")
    duel_campaign.run_ok("check Leslie action --target 60 --dice 70 --for", "the lock")
    recap = duel_campaign.run_ok("recap")
    assert "Leslie tries “to charm the troll”, and fails" in recap
    assert "Leslie's Action check for “the lock” succeeds" in recap


def test_an_attack_with_a_purpose_is_described_however_long_the_fight(duel_campaign):
    duel_campaign.run_script(
        f"fight start Duel Leslie vs Russell\n{MISS_COMMAND}\n{MISS_COMMAND} --for "
        f"distraction\n{HIT_COMMAND}"
    )
    assert "Leslie's attack on Russell misses (“distraction”" in duel_campaign.run_ok("recap")


def test_the_defenders_purpose_is_not_the_attackers(duel_campaign):
    duel_campaign.run_ok("attack Russell Leslie --wait --dice 90 --for sofa")
    events = duel_campaign.run_script("defend Leslie --dice 10,20 --for diving")
    recap = duel_campaign.run_ok("recap")
    assert f"Leslie defends (“diving”, #{get_event_number(events, 'rolled')})" in recap
    assert f"(“sofa”, #{get_event_number(events, 'damaged')})" in recap


def test_a_purpose_added_to_a_roll_later_applies_only_to_its_roller(duel_campaign):
    events = duel_campaign.run_script(MISS_COMMAND)
    duel_campaign.run_script(
        f"amend {get_event_number(events, 'rolled')} feint\namend "
        f"{get_event_number(events, 'rolled', 1)} duck"
    )
    recap = duel_campaign.run_ok("recap")
    assert "Leslie's attack on Russell misses (“feint”" in recap
    assert "Russell defends (“duck”" in recap


@pytest.mark.parametrize("opening", ["session start", "fight start Duel Leslie vs Russell"])
def test_hurting_healing_giving_and_taking_say_what_they_were_for(duel_campaign, opening):
    duel_campaign.run_script(f"""
        {opening}
        hurt Leslie 30 --for beam
        heal Leslie 5 --for potion
        give Leslie crowns --count 9 --for wages
        take Leslie crowns --count 2 --for toll
        roll d6 --for weather
        {MISS_COMMAND}
    """)
    story = duel_campaign.run_ok("recap").split("## Still open")[0]
    assert "Leslie takes 30 damage (“beam”, #" in story
    assert "Leslie recovers, from 170 to 175 Health (“potion”, #" in story
    assert "Leslie gets 9 crowns (“wages”)" in story
    assert "Leslie parts with 2 crowns (“toll”)" in story
    assert [story.count(word) for word in ("beam", "potion", "weather")] == [1, 1, 1]


def test_a_declarations_purpose_goes_to_its_hit(brawl_campaign):
    execute_commands(build_attack_declaration("to clear the stairs"))
    events = brawl_campaign.run_script("round --dice Tomas=5551234\nresolve --auto")
    recap = brawl_campaign.run_ok("recap")
    assert f"(“to clear the stairs”, #{get_event_number(events, 'wounded')})" in recap
    assert "declares" not in recap


def test_the_purpose_of_a_declaration_with_several_actions_is_described_separately(brawl_campaign):
    execute_commands(build_attack_declaration())
    execute_commands(
        Declare(
            (get_character_ids()["Tomas"],),
            CheckAction("dex"),
            also=True,
            intent="to shield the boy",
        )
    )
    brawl_campaign.run_script("round --dice Tomas=555\nresolve --auto")
    recap = brawl_campaign.run_ok("recap")
    assert recap.count("to shield the boy") == 1
    assert "Tomas has a plan" in recap.split("to shield the boy")[0].split(". ")[-1]


def test_a_stunt_is_described_in_full_with_its_latest_text(rb):
    rb.run_ok("init Pulp --system bgrade")
    events = rb.run_script(
        "character add Al\ncharacter add Bo\nfight start Duel Al vs Bo\n"
        'declare Al do "kicks the lamp over"\nround --auto'
    )
    assert "Al kicks the lamp over." in rb.run_ok("recap")
    rb.run_ok("amend", filter_by_type(events, "stunt-done")[0]["n"], "snuffs the lamp")
    assert "Al snuffs the lamp." in rb.run_ok("recap")


def test_the_unused_roll_of_a_secret_check_is_not_counted(duel_campaign):
    duel_campaign.run_script("hurt Leslie 205\ncharacter set Leslie resistance=1")
    events = duel_campaign.run_script(
        "\n".join(["check Leslie action --secret"] * 40) + "\nsession end"
    )
    rolls = [roll for roll in filter_by_type(events, "rolled") if roll["dice"]]
    assert len(rolls) < 80
    assert f"{len(rolls)} rolls are proven" in duel_campaign.run_ok("recap --gm")


def test_a_wound_ranks_above_shock_as_the_hardest_hit(rb):
    rb.run_ok("init Pulp --system bgrade")
    rb.run_script("""
        character add Al body=9
        character add Bo knowledge=4 template=occultist
        cast Bo magic Al --dice 9912345
        cast Bo magic Al --dice 9991234
    """)
    assert "**Hardest blow:** Bo's Magic Missile hits Al for 1 wound" in rb.run_ok("recap")
