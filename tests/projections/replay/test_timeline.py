"""Vigour in the d100 game runs from 200 Health down to -10, so 21 damage is a tenth of it."""

import pytest
from msgspec.structs import replace

from rollbook.application.queries.audit import build_causality
from rollbook.application.queries.replay import build_fight_timeline
from rollbook.ledger.location import Location, open_record
from rollbook.projections.replay.analysis.causality import compute_roll_causalities
from tests.support.terminal import ROOT, filter_by_type


@pytest.fixture
def play_script(duel_campaign):
    """Start the duel, and return a function that runs a script
    and returns the first fight's timeline.
    """
    duel_campaign.run_ok("character add Kim action=10 reaction=10 resistance=10")
    duel_campaign.run_ok("fight start Duel Leslie vs Russell")

    def run_and_get_timeline(script):
        duel_campaign.run_script(script)
        with open_record(Location("campaign.rollbook", "")) as record:
            return build_fight_timeline(record, 1, gm=False)

    return run_and_get_timeline


def list_vigour_by_frame(fight):
    return [
        tuple(round(value, 3) for value in frame.mean_vigour.values())
        for frame in fight.effective_frames
    ]


def test_a_sides_vigour_includes_a_joiner_and_counts_a_leaver_as_zero(play_script):
    fight = play_script("hurt Leslie 105\nfight join Kim --with Leslie\nfight leave Kim --flee")
    assert list_vigour_by_frame(fight) == [(1, 1), (0.5, 1), (0.75, 1), (0.25, 1)]
    assert [side.name for side in fight.sides] == ["Leslie and Kim", "Russell"]
    assert list(fight.frames[-1].departures.values()) == ["flee"]


def test_undone_events_do_not_affect_the_timeline(play_script, duel_campaign):
    miss = "attack Leslie Russell --dice 1,99"
    first = duel_campaign.run_script(f"fight join Kim --with Leslie\n{miss}\nhurt Russell 190")[0][
        "n"
    ]
    fight = play_script(f"dispute {first} Cocked\nundo --from {first}\n{miss}\nhurt Leslie 21")
    assert {vigours[1] for vigours in list_vigour_by_frame(fight)} == {1}
    assert [part.heading for part in fight.parts] == ["Exchange 1"]
    assert [side.name for side in fight.sides] == ["Leslie", "Russell"]
    unstruck = [
        frame.step.event.type for frame in fight.frames if frame.is_undone and not frame.step.struck
    ]
    assert unstruck == ["disputed", "undone"]
    assert [frame.part_name for frame in fight.frames if frame.step.event.type == "undone"] == [
        "Exchange 1"
    ]


def test_a_fight_goes_on_when_its_end_and_the_next_fight_are_undone(play_script, duel_campaign):
    first = duel_campaign.run_script("fight end\nfight start Other Kim vs Leslie\nhurt Kim 50")[0][
        "n"
    ]
    fight = play_script(f"undo --from {first}\nhurt Russell 21")
    assert (fight.title, fight.end_event) == ("Duel", None)
    assert list(fight.names.values()) == ["Leslie", "Russell"]


def test_a_fight_spans_sessions_and_excludes_imported_rolls(play_script, duel_campaign):
    duel_campaign.run_ok("session end")
    duel_campaign.run_ok("import", ROOT / "examples/rolls.csv")
    fight = play_script("session start\nhurt Russell 21\nfight end")
    event_types = [frame.step.event.type for frame in fight.frames]
    assert event_types == [
        "fight-started",
        "session-ended",
        "session-started",
        "damaged",
        "fight-ended",
    ]


def test_a_retired_combatant_has_no_card_and_no_strength(play_script):
    fight = play_script("fight leave Russell\ncharacter retire Russell")
    assert [card.name for card in fight.frames[-1].cards.values()] == ["Leslie"]
    assert list_vigour_by_frame(fight)[-1] == (1, 0)


def test_each_rolls_causality_equals_the_one_that_audit_finds(play_script, duel_campaign):
    roll = filter_by_type(
        duel_campaign.run_script("attack Leslie Russell --wait --dice 90"), "rolled"
    )[0]["n"]
    fight = play_script(
        f"defend Russell --dice 5,5\nundo\ndefend Russell --dice 6,6\ndispute {roll} Cocked\n"
        f"ruling {roll} uphold Flat\nroll 2d6 --by Leslie\nfight end"
    )
    causalities = compute_roll_causalities(fight.steps)
    assert len(causalities) == 6
    with open_record(Location("campaign.rollbook", "")) as record:
        audited = {n: replace(build_causality(record, n), levers=()) for n in causalities}
    assert causalities == audited


def test_the_heroes_have_the_first_colour_even_if_a_foe_began_the_fight(play_script, duel_campaign):
    duel_campaign.run_script("fight end\ncharacter add Thug action=5 reaction=5 resistance=5 --npc")
    duel_campaign.run_ok("attack Thug Kim")
    with open_record(Location("campaign.rollbook", "")) as record:
        sides = build_fight_timeline(record, 2, gm=False).sides
    assert [(side.name, side.number, side.colour) for side in sides] == [
        ("Thug", 1, 2),
        ("Kim", 2, 1),
    ]


def test_an_attack_that_waited_is_settled_in_its_own_exchange(play_script, duel_campaign):
    fight = play_script(
        "attack Leslie Russell --wait --dice 90\nattack Kim Leslie --dice 1,99\n"
        "defend Russell --dice 5,5"
    )
    parts = {frame.step.event.type: frame.part_name for frame in fight.frames}
    assert (parts["missed"], parts["hit"], parts["damaged"]) == (
        "Exchange 2",
        "Exchange 1",
        "Exchange 1",
    )
    assert [part.heading for part in fight.parts] == ["Exchange 1", "Exchange 2"]
    assert "Exchange 1, continued: Leslie -> Russell" in duel_campaign.run_ok("replay")


@pytest.mark.parametrize(
    ("system", "sheet", "script"),
    [
        (
            "bgrade",
            "body=5",
            "declare Ann attack Bob\nround --auto\ndeclare Ann attack Bob",
        ),
        (
            "freeform",
            "hp=99 ac=10 hit=1d20 damage=1d4",
            "initiative Ann=9 Bob=5\nattack Ann Bob\nnext\nnext",
        ),
    ],
)
def test_a_round_that_was_not_played_before_the_fight_ended_is_not_shown(rb, system, sheet, script):
    rb.run_ok("init Short --system", system)
    rb.run_script(
        f"character add Ann {sheet}\ncharacter add Bob {sheet}\nfight start Spat Ann vs Bob"
    )
    rb.run_script(script)
    assert "Round 2" in rb.run_ok("replay")
    rb.run_ok("fight end")
    assert "Round 1" in rb.run_ok("replay")
    assert "Round 2" not in rb.run_ok("replay")


def test_a_roll_is_marked_when_it_is_overturned_even_after_the_fight(play_script, duel_campaign):
    events = duel_campaign.run_script("attack Leslie Russell --dice 90,5,5\nfight end")
    roll, damage = (
        filter_by_type(events, event_type)[0]["n"] for event_type in ("rolled", "damaged")
    )
    ruling = duel_campaign.run_script(f"dispute {roll} Cocked\nruling {roll} overturn Cocked")[-1][
        "n"
    ]
    lines = {line.split()[0]: line for line in duel_campaign.run_ok("replay").splitlines() if line}
    assert lines[f"#{roll}"].endswith(f"<- overturned by #{ruling}")
    assert lines[f"#{damage}"].endswith(f"<- follows from the overturned #{roll}")
    assert "<-" not in lines[f"#{roll - 1}"]
