"""Who is shown acting on whom."""

from rollbook.application.games import get_view
from rollbook.application.queries.replay import build_fight_timeline
from rollbook.ledger.location import Location, open_record
from rollbook.projections.replay.analysis.parties import find_parties, format_parties
from tests.support.ledger_files import LEDGER_PATH


def test_the_lost_set_of_a_felled_foe_points_from_the_hero_whose_dice_are_shown(rb):
    rb.create_campaign("Mill --system bgrade")
    rb.run_script("""
        character add Vera body=3 dex=4 sword=3 weapon=sword
        character add Rat body=3 dex=2 fight=3 weapon=club --npc
        hurt Rat --wounds 3
        fight start Cellar Vera vs Rat
        declare Vera attack Rat
        declare Rat attack Vera
        round --dice Vera=0000012 --dice Rat=22 --auto
    """)
    with open_record(Location(str(LEDGER_PATH))) as record:
        steps = build_fight_timeline(record, 1, gm=False).steps
        parties = find_parties(get_view(record), steps)
    lost_sets = [step for step in steps.values() if step.event.type == "set-lost"]
    assert [format_parties(step, parties[step.event.n]) for step in lost_sets] == ["Vera -> Rat"]
