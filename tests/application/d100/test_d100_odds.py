"""`odds`, compared with brute-force enumeration of the dice."""

from itertools import product

import pytest

D100_FACES = range(1, 101)


@pytest.mark.parametrize(("ties", "margin"), [("defender", 1), ("attacker", 0)])
def test_attack_odds_match_enumeration(duel_campaign, ties, margin):
    duel_campaign.run_ok(f"rule ties={ties}")
    hit_totals = [
        attack_face + 18
        for attack_face, defence_face in product(D100_FACES, D100_FACES)
        if attack_face + 18 >= defence_face + 17 + margin
    ]
    damage = sum(
        max(0, total - resistance_face - 14)
        for total in hit_totals
        for resistance_face in D100_FACES
    )
    odds = duel_campaign.run_json("odds Leslie Russell --with primary")
    assert odds == pytest.approx(
        {"success": len(hit_totals) / 100**2, "mean_damage": damage / 100**3}
    )


def test_the_dying_must_exert_themselves_and_cannot_dodge(duel_campaign):
    duel_campaign.run_ok("hurt Leslie 201")
    assert duel_campaign.run_json("odds Leslie action --target 66")["success"] == pytest.approx(
        0.54 * 0.5
    )
    assert duel_campaign.run_json("odds Russell Leslie")["success"] == 1


def test_opposed_check_odds_match_enumeration(duel_campaign):
    win_count = sum(
        face + 15 > opponent_face + 14 for face, opponent_face in product(D100_FACES, D100_FACES)
    )
    odds = duel_campaign.run_json("odds Leslie action --against Russell:resistance")
    assert odds["success"] == pytest.approx(win_count / 100**2)


def test_odds_include_a_bonus(duel_campaign):
    win_count = sum(
        own_face + 15 - 25 > opponent_face + 14
        for own_face, opponent_face in product(D100_FACES, D100_FACES)
    )
    odds = duel_campaign.run_json("odds Leslie action --against Russell:resistance --bonus -25")
    assert odds["success"] == pytest.approx(win_count / 100**2)
    duel_campaign.run_ok("hurt Leslie 210")
    damage = sum(max(0, face + 12 - 50) for face in D100_FACES) / 100
    assert duel_campaign.run_json("odds Russell Leslie --bonus -50")[
        "mean_damage"
    ] == pytest.approx(damage)


def test_group_odds_are_given_for_each_member_and_for_all_together(party_campaign):
    odds = party_campaign.run_json("odds Leslie,Mira action --target 61")
    assert odds["each"] == pytest.approx({"Leslie": 0.55, "Mira": 0.5})
    assert odds["success"] == pytest.approx(0.55 * 0.5)


def test_odds_include_an_ally_who_may_fail_to_step_in(party_campaign):
    def compute_attack_odds(defence, resistance):
        hit_totals = [
            attack_face + 12 + 5
            for attack_face, defence_face in product(D100_FACES, D100_FACES)
            if attack_face + 12 + 5 > defence_face + defence
        ]
        damage = sum(
            max(0, total - resistance_face - resistance)
            for total in hit_totals
            for resistance_face in D100_FACES
        )
        return {"success": len(hit_totals) / 100**2, "mean_damage": damage / 100**3}

    line = "odds Russell Leslie --bonus 5 --defended-by Mira --defend-with secondary"
    mira_odds, leslie_odds = compute_attack_odds(11, 12), compute_attack_odds(16, 13)
    assert party_campaign.run_json(line) == pytest.approx(mira_odds)
    party_campaign.run_script("hurt Mira 210\nheal Mira 20")
    combined_odds = {key: 0.53 * mira_odds[key] + 0.47 * leslie_odds[key] for key in mira_odds}
    assert party_campaign.run_json(line) == pytest.approx(combined_odds)


def test_the_audit_allows_for_a_bonus_and_an_ally(party_campaign):
    *_, missed = party_campaign.run_script(
        "attack Russell Leslie --bonus 30 --defended-by Mira --dice 1,99"
    )
    miss_count = sum(
        attack_face + 12 + 30 <= defence_face + 19
        for attack_face, defence_face in product(D100_FACES, D100_FACES)
    )
    assert party_campaign.run_json("audit", missed["n"])["chance"] == pytest.approx(
        miss_count / 100**2
    )
