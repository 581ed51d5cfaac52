"""Several rulings and corrections on one attack, and which roll a ruling's `--dice` replaces."""

import pytest

from tests.application.freeform.meters import get_hp
from tests.support.terminal import filter_by_type


@pytest.fixture
def attack_event_numbers(d20_campaign):
    """Play a hit that deals 7 and leaves Vera at 13/30 HP, and return its event numbers by role."""
    d20_campaign.run_setup_script(
        "character set Vera hp=20/30 ac=15\ncharacter set Ogre damage=1d6+1"
    )
    events = d20_campaign.run_setup_script("attack Ogre Vera --dice 15,6")
    to_hit, damage = (roll["n"] for roll in filter_by_type(events, "rolled"))
    hit, damaged = (filter_by_type(events, event_type)[0]["n"] for event_type in ("hit", "damaged"))
    d20_campaign.run_ok("dispute", damaged, "wrong")
    return {"to_hit": to_hit, "hit": hit, "damage": damage, "damaged": damaged}


@pytest.mark.parametrize(
    ("script", "expected_hp"),
    [
        ("correct {damage} --dice 1 --reason typo\nruling {damaged} overturn no --apply", 20),
        ("correct {to_hit} --dice 2 --reason typo\nruling {damaged} overturn no --apply", 20),
        (
            "dispute {hit} no\n"
            "ruling {hit} overturn no --apply\nruling {damaged} overturn no --apply",
            20,
        ),
        (
            "ruling {damaged} overturn no --apply\n"
            "dispute {damaged} no\nruling {damaged} overturn no --apply",
            20,
        ),
        (
            "dispute {hit} no\n"
            "ruling {hit} overturn no --apply\ncorrect {damage} --dice 1 --reason typo",
            20,
        ),
        ("ruling {damaged} overturn no --apply\ncorrect {damage} --dice 1 --reason typo", 18),
        ("ruling {damaged} overturn low --dice 1 --apply", 18),
        ("correct {damaged} --dice 1 --reason typo", 18),
        ("ruling {damaged} overturn low --dice 1 --roll {to_hit} --apply", 20),
    ],
)
def test_the_final_verdicts_decide_the_sheet(
    d20_campaign, attack_event_numbers, script, expected_hp
):
    d20_campaign.run_script(script.format(**attack_event_numbers))
    assert get_hp(d20_campaign, "Vera") == expected_hp


def test_a_remedy_typed_by_hand_is_not_refunded_again(d20_campaign, attack_event_numbers):
    d20_campaign.run_script(
        "\n".join(
            d20_campaign.run_json(
                f"ruling {attack_event_numbers['damaged']} overturn low --dice 1"
            )["remedy"]
        )
    )
    d20_campaign.run_script(
        "dispute {damaged} no\nruling {damaged} overturn no --apply".format(**attack_event_numbers)
    )
    assert get_hp(d20_campaign, "Vera") == 20


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("ruling {damaged} overturn low --dice 1,4 --apply", "Give 1 face"),
        ("ruling {damaged} overturn low --dice 1,4", "takes 1 face, not 2"),
        ("ruling {damaged} overturn low --dice 15,1 --roll {to_hit} --apply", "Give 1 face"),
        ("correct {to_hit} --dice 16,1 --reason typo", "Give 1 face"),
        ("ruling {damaged} overturn low --dice 1 --roll {hit}", "is not a roll in the chain"),
    ],
)
def test_faces_that_match_no_roll_are_refused(d20_campaign, attack_event_numbers, command, message):
    assert message in d20_campaign.run_refused(command.format(**attack_event_numbers))
    assert get_hp(d20_campaign, "Vera") == 13


def test_each_of_two_corrected_misses_keeps_its_own_damage(d20_campaign):
    first, second = filter_by_type(
        d20_campaign.run_script("attack Ogre Vera Mira --dice 2,3"), "rolled"
    )
    d20_campaign.run_ok(f"correct {first['n']} --dice 15,1,1 --reason typo")
    d20_campaign.run_ok(f"correct {second['n']} --dice 15,5,5 --reason typo")
    assert (get_hp(d20_campaign, "Vera"), get_hp(d20_campaign, "Mira")) == (34 - 6, 20 - 14)
