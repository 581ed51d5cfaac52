from rollbook.domain.rules.fights import JoinFight
from rollbook.domain.step import iter_steps
from rollbook.projections import board
from rollbook.projections.bgrade import VIEW
from rollbook.projections.bgrade.odds import ODDS
from rollbook.projections.bgrade.phrases import format_character_names
from rollbook.projections.odds.game_odds import list_causes
from rollbook.projections.view import FightPart
from tests.domain.bgrade.fight_table import FightTable, start_duel
from tests.domain.bgrade.random_fights import RandomFight
from tests.projections.test_narration import BOOKKEEPING


def list_steps(table):
    return list(iter_steps(table.system.build_initial_state(), table.events))


def test_every_event_of_random_fights_is_described_and_every_state_can_be_shown():
    for seed in range(6):
        table = RandomFight(seed)
        for _ in range(500):
            table.run_random_command()
        steps_by_n = {step.event.n: step for step in list_steps(table)}
        for step in steps_by_n.values():
            assert VIEW.describe_event(step).text or step.event.type in BOOKKEEPING
            assert list(VIEW.narrator.get_entry(step.event).list_rules(step))
            assert all(rule.text.endswith(".") for rule in VIEW.list_rule_citations(step))
            assert set(VIEW.list_target_ids(step)) <= steps_by_n.keys()
            if outcome := VIEW.find_outcome(step):
                chance = ODDS.compute_prior_chance(step, list_causes(step, steps_by_n))
                assert chance is None or (0 <= chance <= 1 and (chance > 0 or not outcome.success))
            if step.event.n > 20 and (game := step.after.game) is not step.before.game:
                assert list(board.format_board(VIEW, step.after))
                for sheet in game.characters.values():
                    card = VIEW.build_card(game, sheet)
                    assert 0 <= card.vigour <= 1
                    assert (card.vigour == 0) == card.down
        for sheet in table.game.characters.values():
            assert VIEW.build_sheet_json(table.game, sheet)["shock"] == sheet.shock
            assert VIEW.list_sheet_details(table.game, sheet)


def test_a_hit_cites_the_house_rule_that_set_its_damage_as_it_stood():
    table = start_duel(blow="two")
    table.attack("Wolf", "Sentry")
    table.play(Wolf="5555123")
    (hit,) = [step for step in list_steps(table) if step.event.type == "hit"]
    rules = [rule.text for rule in VIEW.list_rule_citations(hit) if rule.source == "house rule"]
    assert [rule.endswith("blow=two.") for rule in rules] == [True]


def test_each_round_has_one_heading_even_if_nobody_declares():
    table = start_duel()
    table.attack("Wolf", "Sentry")
    table.attack("Sentry", "Wolf")
    table.play()
    table.play()
    parts = list(filter(None, map(VIEW.find_fight_part, list_steps(table))))
    assert parts == [FightPart("round", 1), FightPart("round", 2)]


def test_only_what_gets_past_armour_counts_as_damage():
    table = start_duel(sentry={"armour": "light"})
    table.hurt("Sentry", shock=6, wounds=2)
    damages = filter(None, map(VIEW.find_damage, list_steps(table)))
    assert [(damage.amount, damage.unit) for damage in damages] == [(1, "shock"), (2, "wound")]


def test_a_choice_offers_extra_attacks_on_a_foe_who_is_still_standing():
    table = start_duel()
    table.execute_command(JoinFight((table.add_character("Guard"),), table.get_id("Sentry")))
    table.hurt("Sentry", wounds=3)
    table.attack("Wolf", "Sentry")
    table.roll(Wolf="5559912")
    table.resolve()
    choices = dict(VIEW.build_turn_status(table.game).choices)
    assert choices["extra-attacks on Guard"] == "choose extra-attacks Guard"


def test_consecutive_members_of_a_group_are_named_as_a_range():
    table = FightTable()
    everyone = [
        table.add_character(name) for name in ("Rat 1", "Rat 2", "Rat 3", "Rat 5", "Rat 6", "Vera")
    ]
    assert format_character_names(table.game, everyone) == "Rat 1-3, Rat 5, Rat 6 and Vera"
