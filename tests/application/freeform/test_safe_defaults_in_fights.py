"""Repeated names, each weapon's roll to hit, percentile outcomes, fleeing and resting."""

from pathlib import Path

import pytest

from rollbook.application.commands.users import User
from rollbook.application.freeform.controls.panel import iter_character_actions
from rollbook.domain.freeform.presets import read_preset_text
from rollbook.ledger.export_file import ExportFile
from rollbook.ledger.record import Record
from rollbook.ledger.stores.seats import Seat
from tests.support.served_room import RoomServer
from tests.support.terminal import filter_by_type


@pytest.fixture
def d20_campaign(rb):
    rb.create_campaign("Keep --preset d20")
    rb.run_setup_script("""
        character add Cleric hp=30 ac=10 hit=5 longbow=1d8 greatsword=2d6 --player Kit
        character set Cleric greatsword-hit=1d20+7
        character add Mira hp=30 ac=10 --player Ann
        character add Orc hp=15 ac=10 hit=1d20+5 damage=1d12 --npc
        character add Rat hp=2 ac=10 hit=1d20 damage=1d4 --npc --count 3
    """)
    return rb


@pytest.fixture
def bgrade_campaign(rb):
    rb.create_campaign("Crypt --system bgrade")
    rb.run_setup_script("""
        character add Vera template=soldier --player Kit
        character add Brown template=priest --player Joe
        character add Cultist template=cultist --npc --count 3
    """)
    return rb


def get_values(rb, command, event_type, key):
    """Run `command`, and return the value of `key` in each of its events of type `event_type`."""
    return [event[key] for event in filter_by_type(rb.run_json(command)["events"], event_type)]


def test_a_target_named_twice_is_attacked_twice(d20_campaign):
    assert get_values(
        d20_campaign, "attack Orc Cleric Cleric --dice 10,11,3,4", "damaged", "value"
    ) == [
        27,
        23,
    ]


def test_correcting_the_second_attack_on_a_target_keeps_the_first(d20_campaign):
    second_n = get_values(d20_campaign, "attack Orc Cleric Cleric --dice 10,11,3,4", "rolled", "n")[
        1
    ]
    d20_campaign.run_ok(f"correct {second_n} --dice 2 --reason misread")
    assert "27/30" in d20_campaign.run_ok("show Cleric")


def test_the_last_of_a_group_attacks_once(d20_campaign):
    d20_campaign.run_ok("hurt Rat1-2 2")
    assert len(get_values(d20_campaign, "attack Rat Cleric Mira", "attacked", "n")) == 1


def test_a_repeated_target_gets_a_larger_share_of_a_bgrade_group(bgrade_campaign):
    bgrade_campaign.run_ok("fight start Crypt Vera Brown vs Cultist")
    declarations = bgrade_campaign.run_ok("declare Cultist attack Vera Vera Brown").splitlines()[:3]
    assert ["Brown" in line for line in declarations] == [False, False, True]


@pytest.mark.parametrize(
    "command",
    [
        "hurt Cleric,cle 5",
        "heal Cleric,Cleric 5",
        "roll 1d20 --by Cleric,Cleric",
        "give Cleric,Cleric rope",
        "attack Orc,Orc Cleric",
        "rest Rat Rat",
    ],
)
def test_other_commands_refuse_a_repeated_name(d20_campaign, command):
    assert "named twice" in d20_campaign.run_refused(command)


@pytest.mark.parametrize(
    "command", ["pray Brown bless Vera Vera", "declare Vera attack Cultist1 Cultist1 --mode spray"]
)
def test_bgrade_refuses_a_repeated_target_of_one_action(bgrade_campaign, command):
    assert "named twice" in bgrade_campaign.run_refused(command)


@pytest.mark.parametrize(
    ("options", "expected_totals"),
    [
        ("--damage longbow --dice 10,3", [15, 3]),
        ("--damage greatsword --dice 10,3,3", [17, 6]),
        ("--damage greatsword+1 --hit adv --dice 10,2,3,3", [17, 7]),
        ("--hit greatsword-hit --dice 10,3,3", [17, 6]),
    ],
)
def test_each_weapon_uses_its_own_roll_to_hit(d20_campaign, options, expected_totals):
    assert (
        get_values(d20_campaign, f"attack Cleric Orc {options}", "rolled", "total")
        == expected_totals
    )


def test_advantage_applies_to_a_hyphenated_key(d20_campaign):
    command = "roll greatsword-hit adv --by Cleric --dice 10,2"
    assert get_values(d20_campaign, command, "rolled", "total") == [17]


def test_the_attack_form_presets_each_weapons_roll_to_hit(d20_campaign):
    d20_campaign.run_ok("export -o players.jsonl")
    with Record(ExportFile(Path("players.jsonl"))) as record:
        game = record.state.game
    cleric = next(sheet for sheet in game.characters.values() if sheet.name == "Cleric")
    actions = iter_character_actions(game, User(Seat("player", "Kit")), cleric)
    attack = next(action for action in actions if action.label == "Attack")
    options = {question.label: question.options for question in attack.questions}
    assert [option.value for option in options["To hit"]] == ["hit", "greatsword-hit"]
    assert [(option.value, option.presets["To hit"]) for option in options["Damage"]] == [
        ("longbow", ("hit",)),
        ("greatsword", ("greatsword-hit",)),
    ]


def define_revision_2_percentile(rb):
    tables = read_preset_text("percentile").split("\n\n")
    Path("old.toml").write_text(
        "\n\n".join(table for table in tables if "number-below" not in table)
    )
    rb.run_ok("define old.toml")


@pytest.fixture(params=["current", "revision 2"])
def percentile_campaign(request, rb):
    """A campaign with the current preset, or with a stored copy that lacks the second fumble."""
    rb.create_campaign("Arkham --preset percentile")
    if request.param == "revision 2":
        define_revision_2_percentile(rb)
    rb.run_ok("character add Ada hp=11 firearms=45 spot=65 listen=50")
    return rb


@pytest.mark.parametrize(
    ("roll", "expected"),
    [
        ("firearms --dice 97", (False, "fumble")),
        ("firearms --dice 96", (False, "fumble")),
        ("firearms --dice 95", (False, None)),
        ("listen --dice 99", (False, None)),
        ("listen --dice 100", (False, "fumble")),
        ("spot --under 32 --dice 97", (False, "fumble")),
        ("spot --under 32 --dice 10", (True, "extreme success")),
        ("spot --under 32 --dice 30", (True, "hard success")),
        ("spot --under 13 --dice 30", (False, None)),
    ],
)
def test_percentile_outcomes(percentile_campaign, roll, expected):
    (checked,) = filter_by_type(
        percentile_campaign.run_json(f"roll {roll} --by Ada")["events"], "checked"
    )
    assert (checked["success"], checked.get("band") or None) == expected


def test_percentile_odds_count_five_fumbles_for_a_skill_under_50(percentile_campaign):
    assert percentile_campaign.run_json("odds firearms --by Ada")["bands"]["fumble"] == 0.05


def test_the_downed_of_a_group_stay_when_the_rest_flee(d20_campaign):
    d20_campaign.run_script("fight start Cellar Cleric vs Rat\nhurt Rat1 2")
    assert len(get_values(d20_campaign, "fight leave Rat --flee", "fight-left", "n")) == 2
    assert "Rat 1 is down, and cannot flee" in d20_campaign.run_refused("fight leave Rat1 --flee")


def test_the_unconscious_cannot_flee_in_d100(duel_campaign):
    duel_campaign.run_script("fight start Duel Leslie vs Russell\nhurt Russell 212")
    assert "cannot flee" in duel_campaign.run_refused("fight leave Russell --flee")


def test_in_bgrade_the_defeated_flee_and_the_knocked_out_do_not(bgrade_campaign):
    bgrade_campaign.run_script("""
        fight start Crypt Vera vs Cultist
        hurt Cultist1 --shock 9
        hurt Cultist2 --knockout 2
    """)
    assert "Cultist 1" in bgrade_campaign.run_ok("fight leave Cultist1 --flee")
    assert "cannot flee" in bgrade_campaign.run_refused("fight leave Cultist2 --flee")


def test_rest_all_revives_heroes_and_not_beaten_foes(bgrade_campaign):
    bgrade_campaign.run_ok("hurt Vera,Cultist1 --shock 9 --ignore-armour")
    output = bgrade_campaign.run_ok("rest --all")
    assert "Vera" in output
    assert "Cultist 1" not in output


def test_no_button_stands_for_a_hidden_character_whose_name_a_player_took(d20_campaign):
    d20_campaign.run_script("character add Spy hp=5 --hidden\ncharacter add Imp hp=5 --hidden")
    with RoomServer() as room:
        gm = room.create_client("GM")
        room.create_client(token=gm.create_invite_link("Sam").partition("#")[2]).run_ok(
            "character add Spy"
        )
        buttons = gm.get_json("/api/controls")
    roll_form = next(control for control in buttons["controls"] if control["label"] == "Roll dice")
    rollers = next(field for field in roll_form["fields"] if field["label"] == "Who rolls")
    for names in (
        [option["value"] for option in rollers["options"]],
        [character["name"] for character in buttons["characters"]],
    ):
        assert (names.count("Spy"), names.count("Imp")) == (1, 1)


def test_commands_of_revision_2_keep_their_results_and_verify(rb, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("rollbook.ledger.draft.CURRENT_REVISION", 2)
        rb.run_ok("init Arkham --preset percentile")
        define_revision_2_percentile(rb)
        rb.run_script("""
            character add Ada hp=11 firearms=45 spot=65
            character add Mira hp=11
            character add Rat hp=2 hit=30 damage=1d2 --npc --count 2
            fight start Cellar Ada Mira vs Rat
            hurt Rat1 2
        """)
        assert "fumble" not in rb.run_ok("roll firearms --by Ada --dice 97")
        assert "hard success" in rb.run_ok("roll spot --by Ada --under 32 --dice 10")
        assert len(get_values(rb, "attack Rat Ada Mira", "attacked", "n")) == 2
        rb.run_ok("fight leave Rat1 --flee")
    assert "fumble" in rb.run_ok("roll firearms --by Ada --dice 97")
    assert rb.run_json("verify")["ok"]
