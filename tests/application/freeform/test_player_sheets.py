"""A player's changes to their own sheet, and the buttons of a turn."""

import pytest

from rollbook.application.commands.users import User
from rollbook.application.controls.available import build_buttons, list_event_controls
from rollbook.application.parsing.submissions import Submission
from rollbook.application.service import CampaignService
from rollbook.domain.core.errors import Refused
from rollbook.domain.rules.characters import Change
from rollbook.ledger.location import Location, open_record
from rollbook.ledger.stores.seats import Seat
from rollbook.projections.recap.passages.sheet_changes import describe_advancement
from rollbook.projections.text.spans import format_text
from tests.support.terminal import filter_by_type

ANN, KIT, GM = User(Seat("player", "Ann")), User(Seat("player", "Kit")), User(Seat("gm", "GM"))
CASTER_SCRIPT = """
character set Mira slot1=1/night slot2=2/night
character action Mira shield cost=slot1 reaction=yes modify=ac=+5 until=start:self
character action Mira web cost=slot1 save=dex dc=13 condition=restrained concentration=yes
"""


def submit(user, line="", **form):
    with open_record(Location()) as record:
        return CampaignService(record).execute(user, Submission(line or None, **form))


def get_controls(user):
    with open_record(Location()) as record:
        buttons = build_buttons(record, user, 0)
    return {control.label: control for control in (*buttons.controls, *buttons.running)}


def get_sheet(rb, name):
    return next(sheet for sheet in rb.run_json("show")["characters"] if sheet["name"] == name)


def test_the_gm_takes_back_a_level_up_and_keeps_later_damage(d20_campaign):
    step = submit(ANN, "character set Mira hp=26 ac=13").steps[-1]
    assert "hp from 20/20 to 26/26, ac from 12 to 13" in d20_campaign.run_ok("log --players")
    assert d20_campaign.run_json("verify")["notable"]["sheet_changes"]
    d20_campaign.run_ok("hurt Mira 5")
    with open_record(Location()) as record:
        controls = {control.label: control for control in list_event_controls(record, GM, step)}
    (field,) = controls["Take back"].fields
    submit(GM, action="character set", values={"name": "Mira", "traits": field.chosen})
    sheet = get_sheet(d20_campaign, "Mira")
    assert (sheet["meters"]["hp"], sheet["stats"]["ac"]) == ({"value": 15, "max": 20}, 12)


@pytest.mark.parametrize(
    "line",
    [
        "character set Vera ac=1",
        "character action Ogre nap heal=1",
        "character set Mira npc=yes",
        "character set Mira template=ogre",
        "character approve Mira",
    ],
)
def test_a_player_changes_only_the_numbers_of_their_own_sheet(d20_campaign, line):
    with pytest.raises(Refused) as refusal:
        submit(ANN, line)
    assert refusal.value.code == "forbidden"


def test_a_change_waits_for_approval_of_exactly_what_the_gm_saw(d20_campaign):
    d20_campaign.run_ok("rule sheet-changes=when-approved")
    submit(ANN, "character set Mira ac=13")
    first_approval = get_controls(GM)["Approve"]
    submit(ANN, "character action Mira dart hit=+4 damage=1d4 --type piercing")
    with pytest.raises(Refused, match="Look again"):
        submit(GM, "character approve Mira", answers=first_approval.answers)
    assert get_sheet(d20_campaign, "Mira")["stats"]["ac"] == 12
    assert get_controls(GM)["Approve"].prompt == (
        "Mira asks for ac from 12 to 13, dart (hit +4, damage 1d4[piercing])"
    )
    submit(GM, "character approve Mira")
    submit(ANN, "character set Mira ac=30")
    submit(GM, "character approve Mira --decline")
    sheet = get_sheet(d20_campaign, "Mira")
    assert (sheet["stats"]["ac"], list(sheet["actions"])) == (13, ["dart"])


def test_a_reaction_is_prompted_for_its_target_once_a_round(fight_campaign):
    fight_campaign.run_script(CASTER_SCRIPT + "next\nattack Goblin1 Mira --dice 2")
    assert "Shield" not in get_controls(ANN)
    fight_campaign.run_ok("attack Goblin1 Mira --dice 19,1")
    assert get_controls(ANN)["Shield"].prompt == "Mira can react to Goblin 1's hit"
    assert "Shield" not in get_controls(KIT)
    assert not submit(ANN, "react Mira shield").warnings
    shield = get_controls(ANN)["Shield"]
    assert (shield.prompt, shield.values["slot"]) == ("", "2")
    assert "already reacted" in str(submit(ANN, "react Mira --halve").warnings)
    fight_campaign.run_script("next\nnext\nattack Goblin1 Mira --dice 19,1")
    assert get_controls(ANN)["Shield"].prompt


def test_one_target_saves_with_advantage_and_another_is_immune(fight_campaign):
    fight_campaign.run_script(CASTER_SCRIPT + "character set Goblin2 condition-immune=Restrained")
    line = "use Mira web Goblin1 Goblin2 Ogre --save-adv Goblin1 --dice 1,15,1,1"
    events = fight_campaign.run_json(line)["events"]
    formulas = [event["formula"] for event in filter_by_type(events, "rolled")]
    assert formulas == ["2d20kh1+2[dex]", "1d20+2[dex]", "1d20-1[dex]"]
    names = ("Goblin 1", "Goblin 2", "Ogre")
    conditions = [get_sheet(fight_campaign, name)["conditions"] for name in names]
    assert conditions == [[], [], ["restrained"]]
    assert "immune" in fight_campaign.run_refused("condition add Goblin2 restrained")


def test_a_recharge_is_rolled_once_in_each_own_turn(fight_campaign):
    fight_campaign.run_script("character set Goblin1 breath=1/recharge5\nspend Goblin1 breath")
    assert "Recharge breath" not in get_controls(GM)
    fight_campaign.run_ok("next")
    assert get_controls(GM)["Recharge breath"].prompt
    assert "does not recharge" in fight_campaign.run_ok("recharge Goblin1 --dice 4")
    assert "nothing to recharge" in fight_campaign.run_refused("recharge Goblin1 --dice 6")
    fight_campaign.run_script("next\nnext\nnext\nnext\nrecharge Goblin1 --dice 5")
    assert get_sheet(fight_campaign, "Goblin 1")["meters"]["breath"]["value"] == 1


def test_a_check_does_not_default_to_damage_and_a_missing_meter_is_shown(d20_campaign):
    d20_campaign.run_ok("character add Sage damage=1d4 --player Bo")
    (roll_field, *_) = get_controls(User(Seat("player", "Bo")))["Check"].fields
    assert not roll_field.value
    assert get_controls(GM)["Hurt"].hint == "With no meter: Sage"
    assert "no HP" in d20_campaign.run_ok("show Sage")


def test_a_recap_names_a_new_action_and_not_its_fields():
    changes = [
        Change("action.fire-bolt.hit", "", "+5"),
        Change("action.fire-bolt.damage", "", "1d10"),
        Change("action.dagger.times", "", "2"),
        Change("ki", "2/2/short", "3/3/short"),
    ]
    text = format_text(describe_advancement(changes, ["action.dagger.hit"]))
    assert text == "gains Fire Bolt and raises KI from 2 to 3"


def test_a_recap_omits_an_edited_action_and_a_change_that_was_taken_back(d20_campaign):
    d20_campaign.run_script("""
        character action Mira dagger hit=+4 damage=1d4
        session start
        use Mira dagger Ogre --dice 1
        character set Mira action.dagger.hit=+5 action.sling.hit=+4 hp=26 ac=13
        hurt Mira 5
        character set Mira hp=20
        rule sheet-changes=when-approved
    """)
    recap = d20_campaign.run_ok("recap")
    assert "Mira gains Sling and raises AC from 12 to 13." in recap
    assert "gains Dagger" not in recap
    assert "house rule that the GM approves each change to a sheet" in recap


def test_only_the_gm_can_press_a_roll_s_button_between_sessions(d20_campaign):
    assert not get_controls(GM)["Check"].unavailable
    assert get_controls(ANN)["Check"].unavailable


def test_an_action_s_button_summarizes_it_without_notation(d20_campaign):
    d20_campaign.run_script(f"""{CASTER_SCRIPT}
        character set Mira luck-points=3/short
        character action Mira brand hit=1d20+5 damage=1d8+3[slashing]+1d6[fire]
        character action Mira ward temp=1d4 condition=warded modify=ac=+2 cost=luck-points
    """)
    controls = get_controls(ANN)
    assert [controls[label].hint for label in ("Brand", "Web", "Ward")] == [
        "+5 to hit, 1d8+3 slashing + 1d6 fire",
        "DC 13 dex save, restrained, concentration, costs a level 1 slot",
        "1d4 temporary points, warded, AC +2, costs 1 luck point",
    ]
    assert "rolls 1d4 for temporary points" in d20_campaign.run_ok("use Mira ward --dice 3")
