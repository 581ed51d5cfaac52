"""A command that accepts several characters also accepts a group, or a range of its members."""

import pytest


@pytest.fixture
def group_campaign(rb):
    rb.create_campaign("Mob --system d100")
    rb.run_ok("character add Goon action=5 reaction=5 resistance=5 --npc --count 3")
    return rb


def list_sheet_values(rb, key):
    return [sheet[key] for sheet in rb.run_json("show")["characters"]]


def test_a_condition_goes_to_those_who_lack_it_and_ends_for_those_who_have_it(group_campaign):
    group_campaign.run_script("condition add Goon2 Afraid\ncondition add Goon afraid")
    assert list_sheet_values(group_campaign, "conditions") == [["afraid"], ["Afraid"], ["afraid"]]
    assert "already have" in group_campaign.run_refused("condition add Goon afraid")
    group_campaign.run_script("condition end Goon1 afraid\ncondition end Goon1-2 afr")
    assert list_sheet_values(group_campaign, "conditions") == [[], [], ["afraid"]]
    assert "afraid" in group_campaign.run_refused("condition end Goon1-2 afraid")


def test_hurt_heal_and_kill_skip_a_groups_dead_members(group_campaign):
    group_campaign.run_script("kill Goon1\nhurt Goon 100 --resist --dice 15,45\nheal Goon1-2 7")
    assert list_sheet_values(group_campaign, "health") == [
        200,
        200 - (100 - 20) + 7,
        200 - (100 - 50),
    ]
    group_campaign.run_ok("kill Goon")
    assert list_sheet_values(group_campaign, "status") == ["dead"] * 3
    assert "are already dead" in group_campaign.run_refused("hurt Goon 1")


def test_one_undo_reverts_the_command_for_the_whole_group(group_campaign):
    group_campaign.run_script("hurt Goon 50\nundo")
    assert list_sheet_values(group_campaign, "health") == [200] * 3


def test_a_healer_and_own_words_require_a_single_character(group_campaign):
    group_campaign.run_ok("session start")
    assert "one patient" in group_campaign.run_refused("heal Goon 5 --by Goon1")
    assert "one character" in group_campaign.run_refused("hurt Goon 5 --resist --words lucky")
