"""Spells and miracles with several targets. Morgana casts with 7 dice; each sentry has Resist 1."""

from itertools import product

from tests.support.terminal import filter_by_type


def test_a_declared_spell_takes_a_list_and_the_board_shows_each_sets_own_target(mill_campaign):
    output = mill_campaign.run_ok("declare Morgana cast magic Sentry1,Sentry2 Sentry3")
    assert "casts Magic Missile on Sentry 1-3   5d" in output
    mill_campaign.run_ok("round --dice Morgana=77331")
    assert "2x3, casts Magic Missile on Sentry 2" in mill_campaign.run_ok("show")
    (failed,) = filter_by_type(mill_campaign.run_json("resolve")["events"], "spell-failed")
    assert "only if it works on none" in mill_campaign.run_ok(f"audit {failed['n']}")
    assert mill_campaign.run_json("verify")["ok"]


def test_outside_a_fight_a_spell_can_target_a_group(mill_campaign):
    mill_campaign.run_ok("fight end")
    output = mill_campaign.run_ok("cast Morgana magic Sentry --dice 77331")
    assert "Morgana casts Magic Missile on Sentry 1-3: 5d" in output
    assert [mill_campaign.run_json(f"show Sentry{n}")["shock"] for n in (1, 2, 3)] == [1, 1, 0]
    assert "prays for Bless on Wolfman and Morgana" in mill_campaign.run_ok(
        "pray Morgana bless Wolfman Morgana"
    )


def test_a_spells_name_without_its_quotes_is_not_taken_for_a_target(mill_campaign):
    mill_campaign.run_ok("fight end")
    assert "in quotes" in mill_campaign.run_refused("cast Morgana Magic Missile Sentry1", status=2)


def test_the_odds_for_each_target_match_brute_force_enumeration(mill_campaign):
    mill_campaign.run_script("fight end\ncharacter set Sentry2 spirit=8")
    odds = mill_campaign.run_json("odds Morgana Sentry1 Sentry2 --cast magic --bonus -2")
    first_success_count = second_success_count = 0
    for roll in product(range(1, 11), repeat=4):
        sets = sorted(
            ((roll.count(face), face) for face in set(roll) if roll.count(face) > 1), reverse=True
        )
        first_success_count += len(sets) > 0
        second_success_count += len(sets) > 1 and sets[1][1] >= 4
    assert odds["targets"] == [
        {"name": "Sentry 1", "success": first_success_count / 10_000},
        {"name": "Sentry 2", "success": second_success_count / 10_000},
    ]
    events = mill_campaign.run_script("cast Morgana magic Sentry1 Sentry2 --bonus -2 --dice 9955")
    audit = mill_campaign.run_ok(f"audit {filter_by_type(events, 'spell-worked')[1]['n']}")
    assert f"{second_success_count / 100:.1f}%" in audit


def test_only_a_spell_or_a_miracle_has_odds_for_several_targets(mill_campaign):
    assert "Only --cast and --pray" in mill_campaign.run_refused(
        "odds Wolfman Sentry1 Sentry2", status=2
    )
