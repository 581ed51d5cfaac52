from random import Random

from rollbook.application.commands.users import User
from rollbook.application.service import CampaignService
from rollbook.ledger.draft import Environment
from rollbook.ledger.location import Location, create_ledger
from tests.support.terminal import ROOT


def test_the_example_session_ends_with_the_expected_sheets(rb):
    rb.run_ok("init Mill --system bgrade")
    rb.run_ok("run", ROOT / "examples" / "bgrade.txt")
    sheets = {sheet["name"]: sheet for sheet in rb.run_json("show")["characters"]}
    assert (sheets["Sentry"]["wound"], sheets["Sentry"]["shock"]) == ("superficial", 1)
    assert (sheets["Morgana"]["fatigue"], sheets["Father Brown"]["locked_miracles"]) == (0, [])
    assert rb.run_json("verify")["ok"]


def test_the_demo_has_a_spell_and_a_miracle_and_is_legal_whatever_the_dice_show(tmp_path):
    script = (ROOT / "application" / "bgrade" / "demo.txt").read_text(encoding="utf-8")
    for seed in range(25):
        location = Location(str(tmp_path / str(seed)))
        environment = Environment(random_bytes=Random(seed).randbytes)
        with create_ledger(location, "Demo", "bgrade", environment=environment) as campaign:
            CampaignService(campaign).execute_script(User.for_owner(), script, "the demo")
            events = campaign.iter_events(1, campaign.get_head())
            purposes = {event.purpose for event in events if event.type == "rolled"}
        assert purposes == {"check", "attack", "spell", "miracle"}
