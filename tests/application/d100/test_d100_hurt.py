"""`hurt` with the total of an earlier roll, and with each character's own dice."""

import pytest

from rollbook.domain.rules.corrections import Correct
from rollbook.ledger.location import Location, open_record
from tests.support.terminal import filter_by_type


@pytest.mark.parametrize(
    ("faces", "message"),
    [((76,), "counts as 76. Give the total of the corrected roll"), ((), "was cancelled by")],
)
def test_hurt_from_refuses_a_roll_that_has_an_active_correction(party_campaign, faces, message):
    n = party_campaign.run_script("check Russell reaction --dice 67")[-1]["n"]
    with open_record(Location()) as ledger:
        roll = ledger.get_event(n)
        correct = Correct(
            n, "a typo", roll.build_citation() if faces else None, roll.character, faces
        )
        ledger.write(lambda draft: draft.execute(correct))
    assert message in party_campaign.run_refused("hurt Leslie --from", n)
    party_campaign.run_ok("undo")
    assert "takes 84 damage" in party_campaign.run_ok("hurt Leslie --from", n)


def test_one_of_a_group_resists_with_physical_dice(party_campaign):
    rolls = filter_by_type(
        party_campaign.run_script("hurt Leslie,Mira 50 --resist --dice Mira=8"), "rolled"
    )
    assert [roll["source"] for roll in rolls] == ["ledger", "table"]
    assert rolls[1]["total"] == 20
