import pytest

from tests.support.terminal import filter_by_type


def test_the_output_of_a_round_shows_pools_sets_damage_and_choices(mill_campaign):
    assert "7d (Dex 4 + Sword 3)" in mill_campaign.run_ok("declare wolf attack Sentry1")
    assert "3 [5 5 5] 6 8 10   3x5, area 15" in mill_campaign.run_ok("round --dice Wolfman=3555680")
    output = mill_campaign.run_ok("resolve")
    assert "Sentry 1 takes 1 wound, now Superficial" in output
    assert "Wolfman, choose: maneuver (+3d) | knockdown" in output
    fight = mill_campaign.run_json("show")["fight"]
    assert (fight["round"], fight["pending"]["options"]) == (1, ["maneuver", "knockdown"])
    assert fight["order"] == [
        {"who": "Wolfman", "name": "Wolfman", "text": "3x5, attacks Sentry 1", "done": True}
    ]
    assert "yet to declare: Wolfman, Morgana and Sentry 1-3" in mill_campaign.run_ok("choose man")
    assert mill_campaign.run_json("verify")["ok"]


def test_a_sheet_has_the_keys_that_programs_rely_on(mill_campaign):
    mill_campaign.run_script("hurt Wolfman --shock 6 --wounds 2 --knockdown\ncover Wolfman 5")
    expected = {
        "name": "Wolfman",
        "status": "ok",
        "conditions": [],
        "penances": [],
        "shock": 1,
        "wound": "serious",
        "prone": True,
        "bonus_dice": 0,
        "fatigue": 0,
        "locked_miracles": [],
        "threat": {"melee": 2, "projectile": 5, "firearm": 5},
        "resist": 1,
        "armour": {"shock": 0, "wounds": 0},
    }
    assert expected.items() <= mill_campaign.run_json("show Wolfman").items()


def test_groups_ranges_and_lists_declare_at_once(mill_campaign):
    def count_declarations(line):
        return len(filter_by_type(mill_campaign.run_json(line)["events"], "declared"))

    assert count_declarations("declare Sentry attack Wolfman Morgana") == 3
    assert count_declarations("declare Sentry2-3 defend") == 2
    assert count_declarations("declare Wolfman,Morgana attack Sentry") == 2
    assert "Name one of Sentry 1, Sentry 2 or" in mill_campaign.run_refused(
        "declare Wolfman attack Sentry"
    )


def test_keep_dice_fixes_one_typo_without_rerolling_other_pools(mill_campaign):
    mill_campaign.run_script("declare Sentry attack Wolfman\ndeclare Wolfman attack Sentry1")
    original_rolls = filter_by_type(
        mill_campaign.run_json("round --dice Wolfman=1234567")["events"], "rolled"
    )
    mill_campaign.run_ok("undo")
    repeated_rolls = filter_by_type(
        mill_campaign.run_json("round --keep-dice --dice Wolfman=1234566")["events"], "rolled"
    )
    assert [roll["dice"] for roll in repeated_rolls[:3]] == [
        roll["dice"] for roll in original_rolls[:3]
    ]
    assert [roll["kept"]["n"] for roll in repeated_rolls[:3]] == [
        roll["n"] for roll in original_rolls[:3]
    ]
    mill_campaign.run_ok("resolve --auto")
    assert "this round has none" in mill_campaign.run_refused("round --keep-dice")
    mill_campaign.run_ok("session end")
    assert mill_campaign.run_json("verify")["ok"]


def test_dice_ask_asks_for_the_players_pools_only(mill_campaign):
    mill_campaign.run_script("declare Sentry1 attack Wolfman\ndeclare Wolfman attack Sentry1")
    rolls = filter_by_type(
        mill_campaign.run_json("round --dice ask", stdin="123\n3555680\n")["events"], "rolled"
    )
    assert [(roll["who"], roll["source"]) for roll in rolls] == [
        ("Sentry 1", "ledger"),
        ("Wolfman", "table"),
    ]


def test_pick_and_knock_die_take_sets(mill_campaign):
    mill_campaign.run_script("""
        declare Wolfman attack Sentry1
        declare Sentry1 attack Wolfman
        dice Wolfman 9 9 9 9 1 1 2
        round --dice Sentry1=8877
        pick Sentry1 2x7
        resolve
    """)
    assert "Sentry 1's 2x7 loses a die, and breaks" in mill_campaign.run_ok("choose knock-die 2x7")


def test_a_declared_check_can_be_opposed(mill_campaign):
    output = mill_campaign.run_ok("declare Wolfman check body --against Sentry1:body+fight")
    assert "Sentry 1 declares: tries Fight against Wolfman   4d (Body 2 + Fight 2)" in output
    output = mill_campaign.run_ok("round --dice Wolfman=222 --dice Sentry1=9912 --auto")
    assert "Wolfman wins against Sentry 1: 3x2 against 2x9" in output
    assert mill_campaign.run_json("verify")["ok"]


def test_a_new_declaration_warns_that_it_discards_typed_dice(mill_campaign):
    mill_campaign.run_script("declare Wolfman attack Sentry1\ndice Wolfman 3555680")
    assert (
        "dice entered for Wolfman are set aside"
        in mill_campaign("declare Wolfman attack Sentry2").err
    )


def test_the_board_shows_which_round_bonus_dice_apply_to(mill_campaign):
    mill_campaign.run_script(
        "declare Wolfman attack Sentry1\nround --dice Wolfman=9912345\nresolve"
    )
    assert "+1d next round" in mill_campaign.run_ok("show")
    mill_campaign.run_ok("choose shock")
    assert "+1d this round" in mill_campaign.run_ok("show")


def test_overturning_an_old_hit_does_not_turn_expired_bonus_dice_into_a_penalty(mill_campaign):
    mill_campaign.run_ok("declare Wolfman attack Sentry1")
    (roll,) = filter_by_type(
        mill_campaign.run_json("round --dice Wolfman=5551234 --auto")["events"], "rolled"
    )
    mill_campaign.run_script(f"round --auto\ndispute {roll['n']} cocked")
    mill_campaign.run_script(
        "\n".join(mill_campaign.run_json(f"ruling {roll['n']} overturn cocked")["remedy"])
    )
    assert mill_campaign.run_json("show Sentry1")["wound"] == "unharmed"
    assert mill_campaign.run_json("show Wolfman")["bonus_dice"] == 0


def test_the_menu_asks_for_another_target_for_extra_attacks_when_the_first_has_fallen(
    mill_campaign,
):
    mill_campaign.run_script("""
        hurt Sentry1 --wounds 3
        declare Wolfman attack Sentry1
        round --dice Wolfman=5559912
    """)
    assert "extra-attacks (2x9; name another target)" in mill_campaign.run_ok("resolve")
    assert "Wolfman hits Sentry 2" in mill_campaign.run_ok("choose extra Sentry2")


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("declare Wolfman", 2, "Give a NAME and an action"),
        ("declare Wolfman atack Sentry1", 2, "Did you mean attack"),
        ("declare Wolfman attack", 2, "attack TARGET..."),
        ("declare Wolfman defend --bonus 1", 2, "--bonus does nothing for defend"),
        ("declare Morgana cast Magic Missile Sentry1", 2, "in quotes"),
        ("declare Morgana cast magic", 1, "Name a target"),
        ("declare Wolfman check dex+dodge+2", 2, "--bonus"),
        ("declare Wolfman defend --against Sentry1:body", 2, "--against does nothing"),
        ("declare Wolfman check dx", 1, "Did you mean dex"),
        ("declare Wolfman attack Sentry1 --bonus 99", 1, "at most 100 dice"),
        ("declare Sentry1 attack Wolfman --words lucky", 1, "GM's character"),
        ("cast Morgana burst", 1, "declare NAME cast"),
        ("round --dice 3555680", 2, "whose dice"),
        ("round --dice Wolfman=123", 1, "declared nothing"),
        ("resolve", 1, "not rolled yet"),
        ("choose shock", 1, "`declare`, and then `round`"),
        ("pick Wolfman three", 1, "like 3x5"),
        ("hurt Wolfman", 1, "--shock N"),
        ("cover Wolfman 4", 1, "3 (in a crowd)"),
        ("penance start Morgana bless", 1, "not locked"),
    ],
)
def test_an_invalid_command_is_refused_with_a_reason_and_stores_nothing(
    mill_campaign, line, status, message
):
    before = mill_campaign.run_json("show")
    assert message in mill_campaign.run_refused(line, status=status)
    assert mill_campaign.run_json("show") == before
