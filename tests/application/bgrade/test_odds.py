import pytest


def test_odds_for_a_pool_size_need_no_campaign(rb):
    odds = rb.run_json("odds --pool 7 --threat 6")
    assert round(odds["success"], 5) == 0.70579
    assert sum(odds["by_width"].values()) == pytest.approx(odds["success"])
    assert rb.run_json("odds --pool 7")["success"] == 0.93952
    assert rb.run_json("odds --pool 2 --difficulty 4")["success"] == 0.06
    assert rb.run_json("odds --pool 2 --hammer --threat 9")["success"] == 0.2
    assert rb.run_json("odds --pool 3 --threat 10 --defended")["success"] == 0.028


def test_a_difficulty_follows_the_campaigns_house_rule(mill_campaign):
    mill_campaign.run_ok("rule difficulty=meet")
    assert mill_campaign.run_json("odds --pool 2 --difficulty 4")["success"] == 0.07


@pytest.mark.parametrize(
    ("arguments", "pool_arguments"),
    [
        ("Wolfman Sentry1", "7 --threat 4"),
        ("Wolfman Sentry1 --defended --bonus 2", "9 --threat 4 --defended"),
        ("Wolfman Sentry2 --with dagger", "5 --threat 3"),
        ("Morgana Sentry1 --cast magic --ritual --resisted", "9 --threat 1 --defended"),
        ("Morgana --pray faith --congregation 20", "6 --threat 6"),
        ("Wolfman dex+dodge --difficulty 4", "6 --difficulty 4"),
        ("Wolfman body --check", "3"),
    ],
)
def test_a_characters_odds_include_every_modifier(mill_campaign, arguments, pool_arguments):
    mill_campaign.run_ok("hurt Sentry2 --knockdown")
    assert mill_campaign.run_json(f"odds {arguments}") == mill_campaign.run_json(
        f"odds --pool {pool_arguments}"
    )


def test_two_dice_beat_two_dice_when_theirs_is_no_pair_or_a_lower_one(mill_campaign):
    odds = mill_campaign.run_json("odds Morgana body --against Sentry1:body")
    assert odds == pytest.approx({"success": 0.1 * 0.9 + 45 / 10_000, "tie": 0.81 + 10 / 10_000})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "--pool N"),
        ("Wolfman", "Give a TARGET"),
        ("--pool 3 --cast magic", "--cast does nothing"),
        ("Wolfman Sentry1 --threat 3", "--threat does nothing"),
        ("--pool 3 --defended", "only with --threat"),
    ],
)
def test_incompatible_options_are_a_usage_error(mill_campaign, arguments, message):
    assert message in mill_campaign.run_refused(f"odds {arguments}", status=2)
