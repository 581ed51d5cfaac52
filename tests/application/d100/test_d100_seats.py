"""Which buttons each seat in the room has, and which commands it may submit."""

from itertools import count

import pytest

from rollbook.application.commands.users import User
from rollbook.application.controls.available import build_buttons
from rollbook.application.parsing.submissions import Submission
from rollbook.application.service import CampaignService
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.message import FORM
from rollbook.ledger.location import Location, open_record
from rollbook.ledger.stores.seats import Seat

GM = User(Seat("gm", "GM"), "GM")
ANN, BOB, CY = (User(Seat("player", name), "GM") for name in ("Ann", "Bob", "Cy"))
UNIQUE_WORDS = (f"words {number}" for number in count())


def submit_command(user, line):
    """Execute `line` as `user`, with unused player's words, and return the stored events."""
    with open_record(Location()) as ledger:
        commitment = ledger.state.record.session.commitment
        submission = Submission(line, words=next(UNIQUE_WORDS), commitment=commitment)
        result = CampaignService(ledger).execute(user, submission)
        return [ledger.get_event(n) for n in result.events]


def capture_refusal(user, line):
    with pytest.raises(Refused) as exception_info:
        submit_command(user, line)
    return exception_info.value


def preview_success_chance(user, line):
    with open_record(Location()) as ledger:
        return CampaignService(ledger).preview(user, Submission(line)).success


def get_buttons(user):
    with open_record(Location()) as ledger:
        available = build_buttons(ledger, user, 0)
    return {control.label: control for control in available.controls}


def get_form_fields(user, label):
    return {field.key: field for field in get_buttons(user)[label].fields}


@pytest.mark.parametrize(
    "line",
    [
        "check Leslie action --bonus 5",
        "attack Leslie Russell --bonus 5",
        "defend Leslie --bonus 5",
        "heal Mira --by Leslie --bonus 5",
        "attack Leslie Russell --defended-by Mira",
        "check Leslie,Mira action",
        "defend Leslie --by Mira",
        "character set Leslie heals=primary",
    ],
)
def test_a_player_gives_no_bonus_marks_no_power_and_acts_for_nobody_else(party_campaign, line):
    party_campaign.run_ok("attack Russell Leslie --wait")
    assert capture_refusal(ANN, line).code == "forbidden"
    submit_command(GM, line)


def test_a_player_checks_for_one_of_their_own_at_a_time(party_campaign):
    party_campaign.run_ok("character set Mira player=Ann")
    assert "one at a time" in capture_refusal(ANN, "check Leslie,Mira action").message


@pytest.mark.parametrize("label", ["Attack", "Check", "Contest"])
def test_a_form_asks_what_it_is_for_and_only_the_gm_for_a_bonus(party_campaign, label):
    player_fields = get_form_fields(ANN, label)
    assert (player_fields["for"].label, player_fields["for"].optional) == ("What for", True)
    assert "bonus" not in player_fields
    assert get_form_fields(GM, label)["bonus"].optional


def test_an_ally_has_a_button_while_the_attack_waits_and_rolls_with_their_own_words(party_campaign):
    assert "Defend Leslie" not in get_buttons(BOB)
    submit_command(GM, "attack Russell Leslie")
    assert get_buttons(BOB)["Defend Leslie"].values == {"name": "Leslie", "by": "Mira"}
    assert "Defend Leslie" not in get_buttons(ANN) | get_buttons(GM)
    assert capture_refusal(BOB, "defend Leslie").code == "forbidden"
    rolls = [
        event for event in submit_command(BOB, "defend Leslie --by Mira") if event.type == "rolled"
    ]
    assert {(roll.roller_name, bool(roll.words)) for roll in rolls} == {("Mira", True)}
    assert "Defend Leslie" not in get_buttons(BOB)


def test_nobody_has_a_button_to_defend_a_foe(party_campaign):
    submit_command(ANN, "attack Leslie Russell --wait")
    assert "Defend Russell" not in get_buttons(BOB)


def test_an_attack_on_an_unconscious_character_waits_for_an_ally(party_campaign):
    party_campaign.run_ok("hurt Leslie 210")
    submit_command(GM, "attack Russell Leslie")
    assert "unless Mira steps in" in party_campaign.run_ok("show")
    assert "Defend Leslie" in get_buttons(BOB)
    assert "Take the blow" in get_buttons(ANN)


def test_a_preview_allows_for_the_bonus_the_ally_and_their_exertion(party_campaign):
    party_campaign.run_ok("attack Russell Leslie --wait --dice 68")
    assert preview_success_chance(GM, "defend Leslie --bonus 10") == pytest.approx(
        0.47
    )  # 54 or more, for 80
    assert preview_success_chance(BOB, "defend Leslie --by Mira") == pytest.approx(
        0.4
    )  # 61 or more
    party_campaign.run_script("hurt Mira 210\nheal Mira 20")
    assert preview_success_chance(BOB, "defend Leslie --by Mira") == pytest.approx(0.53 * 0.4)


def test_heal_is_offered_only_with_the_powers_that_heal(party_campaign):
    party_campaign.run_script("rule healing=marked\ncharacter set Mira heals=secondary")
    assert "Heal" not in get_buttons(ANN)
    assert [option.value for option in get_form_fields(BOB, "Heal")["with"].options] == [
        "secondary"
    ]
    assert submit_command(BOB, "heal Leslie --by Mira")[1].parts[0].code == "secondary"
    assert "the GM can mark it" in FORM.render(
        capture_refusal(ANN, "heal Mira --by Leslie").content
    )


@pytest.mark.parametrize(
    "line",
    [
        "attack Leslie Lurker",
        "check Leslie action --against Lurker:action",
        "check Leslie,Lurker action",
        "heal Lurker --by Leslie",
        "defend Leslie --by Lurker",
        "character assign Lurker action=1",
    ],
)
def test_a_player_gets_the_same_refusal_whether_or_not_a_hidden_character_exists(
    party_campaign, line
):
    party_campaign.run_ok("attack Russell Leslie --wait")
    message_before = capture_refusal(ANN, line).message
    party_campaign.run_ok("character add Lurker action=12 reaction=12 resistance=12 --hidden")
    assert capture_refusal(ANN, line).message == message_before


def test_a_newcomer_may_take_a_hidden_characters_name(party_campaign):
    party_campaign.run_ok("character add Lurker --hidden")
    _, added, *_ = submit_command(CY, "character roll Lurker --powers 0 --witness GM")
    assert (added.sheet.name, added.sheet.player, added.privacy) == ("Lurker", "Cy", "P")
