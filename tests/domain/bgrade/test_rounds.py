import pytest

from rollbook.domain.bgrade.gear import TakeCover
from rollbook.domain.bgrade.model.actions import (
    AttackAction,
    CheckAction,
    DrawAction,
    GuardAction,
    StandAction,
)
from rollbook.domain.bgrade.rounds.declaration import DeclareAgain
from rollbook.domain.bgrade.rounds.resolution import Choose, Hit
from rollbook.domain.bgrade.rounds.rolling import EnterDice, RollRound
from rollbook.domain.bgrade.rounds.set_selection import Pick
from rollbook.domain.core.errors import MissingFacesError, Refused, Stale
from rollbook.domain.core.roll import Rolled
from rollbook.domain.dice.derivation import compute_commitment
from rollbook.domain.rules.corrections import Undo
from rollbook.domain.rules.fights import EndFight, JoinFight, LeaveFight
from rollbook.domain.rules.sessions import EndSession, StartSession
from tests.domain.bgrade.fight_table import filter_events, list_event_types, parse_pool, start_duel
from tests.support.game_table import SEED, get_only_event


def start_duel_with_mutual_attacks(wolf=(), sentry=(), **house_rules):
    table = start_duel(wolf, sentry, **house_rules)
    table.attack("Wolf", "Sentry")
    table.attack("Sentry", "Wolf")
    return table


def add_third_combatant(table, **traits):
    table.execute_command(
        JoinFight((table.add_character("Third", **traits),), table.get_id("Sentry"))
    )
    return table


@pytest.mark.parametrize(
    ("rule", "order"),
    [("largest", ["Sentry 2x9", "Wolf 3x5"]), ("smallest", ["Wolf 3x5", "Sentry 2x9"])],
)
def test_initiative_goes_by_area(rule, order):
    table = start_duel_with_mutual_attacks(initiative=rule)
    table.roll(Wolf="3555680", Sentry="99123")
    assert table.list_move_order() == order


def test_of_equal_areas_the_wider_set_goes_first():
    table = start_duel_with_mutual_attacks()
    table.roll(Wolf="6612345", Sentry="44412")
    assert table.list_move_order() == ["Sentry 3x4", "Wolf 2x6"]


def test_identical_sets_go_as_declared_and_both_land():
    table = start_duel_with_mutual_attacks(sentry={"body": 1, "fight": 4})
    hits = filter_events(table.play(Wolf="6612345", Sentry="66123"), Hit)
    assert [table.get_sheet(hit.character_id).name for hit in hits] == ["Wolf", "Sentry"]
    assert (table.get_sheet("Sentry").status, table.get_sheet("Wolf").shock) == ("defeated", 1)


def test_a_character_put_out_by_an_earlier_set_loses_their_sets():
    table = start_duel_with_mutual_attacks(sentry={"body": 1, "fight": 4})
    assert "set-lost" in list_event_types(table.play(Wolf="7712345", Sentry="66123"))
    assert table.get_sheet("Wolf").shock == 0


def test_a_set_aimed_at_someone_already_out_is_wasted():
    table = add_third_combatant(start_duel(wolf={"body": 1}))
    table.attack("Sentry Third", "Wolf")
    assert len(filter_events(table.play(Sentry="99123", Third="88"), Hit)) == 1


@pytest.mark.parametrize(("cover", "hits"), [(5, True), (7, False)])
def test_a_pair_below_the_targets_cover_misses(cover, hits):
    table = start_duel(wolf={"weapon": "pistol", "pistol": 1}, sentry={"body": 6})
    table.execute_command(TakeCover(table.get_ids("Sentry"), cover))
    table.attack("Wolf", "Sentry")
    assert ("hit" in list_event_types(table.play(Wolf="66123"))) is hits


@pytest.mark.parametrize(("typed_faces", "hits"), [("3331245", False), ("4412356", True)])
def test_an_active_defence_applies_threat_to_sets_of_any_width(typed_faces, hits):
    table = start_duel()
    table.attack("Wolf", "Sentry")
    table.declare("Sentry", GuardAction("defend"))
    assert ("hit" in list_event_types(table.play(Wolf=typed_faces))) is hits


def test_a_change_of_threat_counts_at_once_but_changes_no_dice():
    table = start_duel_with_mutual_attacks()
    table.roll(Wolf="3312456", Sentry="12345")
    table.hurt("Sentry", knockdown=True)
    assert "hit" in list_event_types(table.resolve(auto=True))


@pytest.mark.parametrize(
    ("weapon", "mode", "dice"),
    [
        ("sword", None, 4 + 3),
        ("staff", None, 3 + 5),
        ("club", None, 3 + 1),
        ("brawl", None, 3 + 2),
        ("unarmed", None, 3 + 5),
        ("bow", None, 4 + 6),
        ("tommy-gun", None, 4 + 7),
        ("tommy-gun", "spray", 5),
        ("tommy-gun", "auto", 5 + 7),
        ("shotgun", None, 4 + 0 + 1),
    ],
)
def test_each_kind_of_attack_has_its_pool(weapon, mode, dice):
    held = "" if weapon in ("brawl", "unarmed") else weapon
    skills = {"martial-arts": 5, "fight": 1, "brawl": 2, "bow": 6, "tommy-gun": 7}
    table = start_duel(wolf={"weapon": held, **skills})
    table.attack("Wolf", "Sentry", weapon=weapon, mode=mode)
    assert table.get_pool_size("Wolf") == dice


def test_wounds_take_nothing_from_a_gunpool():
    table = start_duel(wolf={"weapon": "tommy-gun", "tommy-gun": 2})
    table.hurt("Wolf", wounds=2)
    table.attack("Wolf", "Sentry", mode="auto")
    assert table.get_pool_size("Wolf") == 5 + 1


def test_a_spray_spends_one_set_on_each_target_the_best_on_the_first():
    table = add_third_combatant(start_duel(wolf={"weapon": "tommy-gun"}))
    table.attack("Wolf", "Third Sentry", mode="spray")
    table.play(Wolf="11199")
    assert (table.get_sheet("Third").wound, table.get_sheet("Sentry").shock) == ("superficial", 1)


def test_multiple_actions_roll_the_smallest_pool_less_1_and_each_needs_a_set():
    table = start_duel(wolf={"climb": 3})
    table.attack("Wolf", "Sentry")
    table.declare("Wolf", CheckAction("body", "climb"), also=True)
    events = table.play(Wolf="88123")
    assert "hit" in list_event_types(events)
    assert [event.success for event in events if event.type == "attempted"] == [False]


def test_a_player_may_pick_another_set_but_cannot_split_one():
    table = start_duel_with_mutual_attacks()
    table.roll(Wolf="2220013", Sentry="12345")
    with pytest.raises(Refused, match="cannot be split"):
        table.pick("Wolf", "2x2")
    table.pick("Wolf", "2x10")
    assert table.list_move_order() == ["Wolf 2x10"]


def test_a_hammer_time_die_can_be_turned_after_the_roll():
    table = start_duel_with_mutual_attacks(wolf={"hammer": "sword", "flaw": "Vain"})
    table.roll(Wolf="221349", Sentry="12345")
    assert table.list_move_order() == ["Wolf 3x2"]
    table.pick("Wolf", hammer=9)
    assert table.list_move_order() == ["Wolf 2x9"]
    table.pick("Wolf", "2x4")
    assert table.list_move_order() == ["Wolf 2x4"]


def test_the_prone_lose_a_die_give_attackers_a_die_and_stand_when_the_round_ends():
    table = start_duel()
    table.hurt("Sentry", knockdown=True)
    table.attack("Wolf", "Sentry")
    table.attack("Sentry", "Wolf")
    table.declare("Sentry", StandAction(), also=True)
    table.roll(Wolf="12345678", Sentry="123")
    assert table.get_sheet("Sentry").prone
    table.resolve()
    assert not table.get_sheet("Sentry").prone


def test_drawing_costs_a_die_and_takes_effect_at_once_but_a_dagger_is_free():
    table = start_duel(wolf={"weapon": "club,sword,dagger"})
    with pytest.raises(Refused, match="sword is not drawn"):
        table.attack("Wolf", "Sentry", weapon="sword")
    table.attack("Wolf", "Sentry", weapon="dagger")
    assert table.get_pool_size("Wolf") == 4
    table.declare("Wolf", DrawAction("sword"))
    table.attack("Wolf", "Sentry", also=True)
    table.roll(Wolf="123456")
    assert table.get_sheet("Wolf").ready == "sword"


def test_with_no_rolled_action_standing_and_drawing_each_take_the_round():
    table = start_duel(wolf={"weapon": "club,sword"})
    table.hurt("Wolf", knockdown=True)
    table.declare("Wolf", StandAction())
    table.declare("Wolf", DrawAction(), also=True)
    table.play()
    assert (table.get_sheet("Wolf").prone, table.get_sheet("Wolf").ready) == (False, "club")


def test_bonus_dice_add_up_serve_the_next_round_only_and_then_lapse():
    table = start_duel()
    table.attack("Wolf", "Sentry", prefer=("maneuver",))
    table.play(Wolf="9912345")
    table.attack("Wolf", "Sentry")
    assert table.get_pool_size("Wolf") == 9
    table.declare("Wolf", GuardAction("defend"))
    table.play()
    assert table.get_sheet("Wolf").bonus_dice == 0


def test_the_end_of_a_fight_clears_prone_knockouts_cover_disarms_and_bonus_dice():
    table = start_duel_with_mutual_attacks()
    before = table.get_sheet("Wolf")
    table.attack("Sentry", "Wolf", prefer=("disarm",))
    table.play(Wolf="9912345", Sentry="11112")
    table.hurt("Wolf", knockdown=True, knockout=5)
    table.execute_command(TakeCover(table.get_ids("Wolf"), 7))
    table.execute_command(EndFight())
    after = table.system.get_adjustable_values(table.get_sheet("Wolf"))
    assert after == table.system.get_adjustable_values(before) | {
        "wound": "superficial",
        "unassessed": "yes",
    }


@pytest.mark.parametrize(
    ("action", "also", "message"),
    [
        (GuardAction("defend"), True, "whole round"),
        (GuardAction("denounce"), False, "Faith 1"),
        (StandAction(), False, "no need to stand"),
        (DrawAction(), False, "no other weapon"),
        ({"mode": "spray"}, False, "Gunpool"),
        ({"weapon": "bow"}, False, "--with sword or unarmed"),
        ({"prefer": ("grab",)}, False, "no benefit with sword"),
    ],
)
def test_an_illegal_declaration_is_refused_when_it_is_made(action, also, message):
    table = start_duel_with_mutual_attacks()
    action = AttackAction(table.get_ids("Sentry"), **action) if isinstance(action, dict) else action
    with pytest.raises(Refused, match=message):
        table.declare("Wolf", action, also)


def test_the_defeated_cannot_declare_and_cannot_be_attacked():
    table = add_third_combatant(start_duel())
    table.hurt("Sentry", shock=2)
    with pytest.raises(Refused, match="surrender or flee"):
        table.attack("Sentry", "Wolf")
    with pytest.raises(Refused, match="Still up: Third"):
        table.attack("Wolf", "Sentry")


def test_a_group_shares_its_targets_out_in_turn():
    table = add_third_combatant(start_duel())
    table.execute_command(JoinFight((table.add_character("Ally"),), table.get_id("Wolf")))
    declared = table.attack("Sentry Third", "Wolf Ally")
    assert [event.actions[0].targets for event in declared] == [
        table.get_ids("Wolf"),
        table.get_ids("Ally"),
    ]


def test_declare_again_repeats_the_attacks_of_all_who_still_can():
    table = add_third_combatant(start_duel_with_mutual_attacks())
    table.play(Wolf="1234567", Sentry="12345")
    table.hurt("Sentry", wounds=4)
    assert table.execute_command(DeclareAgain()) == []
    (declared,) = table.execute_command(DeclareAgain(retarget=True))
    assert declared.actions[0].targets == table.get_ids("Third")


def test_declare_again_does_not_repeat_a_bonus_of_the_round_before():
    table = start_duel()
    table.attack("Wolf", "Sentry", bonus=2)
    assert table.get_pool_size("Wolf") == 7 + 2
    table.play(Wolf="123456789")
    table.execute_command(DeclareAgain())
    assert table.get_pool_size("Wolf") == 7


def test_a_character_who_joins_a_rolled_round_acts_in_the_next():
    table = start_duel_with_mutual_attacks()
    table.roll()
    with pytest.raises(Refused, match="already rolled"):
        add_third_combatant(table).attack("Third", "Wolf")
    table.resolve(auto=True)
    assert table.get_id("Third") in table.game.list_undeclared()


def test_fleeing_discards_a_characters_sets_and_pending_choice():
    table = start_duel_with_mutual_attacks()
    table.roll(Wolf="9912345", Sentry="88123")
    table.resolve()
    table.execute_command(LeaveFight(table.get_ids("Wolf"), "flee"))
    assert list_event_types(table.resolve()) == ["round-ended"]


def test_a_pending_choice_comes_back_with_an_undo():
    table = start_duel_with_mutual_attacks()
    table.roll(Wolf="3555680", Sentry="12345")
    table.resolve()
    before, first = table.game, table.history.n + 1
    table.choose("knockdown")
    table.execute_command(Undo(first, table.history.n))
    assert table.game == before
    assert "dice-won" in list_event_types(table.choose("maneuver"))


def test_concurrent_picks_succeed_but_a_repeated_round_or_choice_is_stale():
    table = start_duel_with_mutual_attacks()
    paused_before_roll = table.game.paused_at
    table.roll(Wolf="9988123", Sentry="77661")
    with pytest.raises(Stale):
        table.execute_command(RollRound(paused_before_roll))
    paused_after_roll = table.game.paused_at
    table.pick("Wolf", "2x8")
    table.execute_command(
        Pick(
            table.get_id("Sentry"),
            paused_after_roll,
            table.game.round.rolled_sets[table.get_id("Sentry")].spare,
        )
    )
    table.resolve()
    choose = Choose(table.get_id("Wolf"), table.game.paused_at, "shock")
    table.execute_command(choose)
    with pytest.raises(Stale):
        table.execute_command(choose)


def test_dice_entered_ahead_are_checked_again_if_the_pool_changes():
    table = start_duel_with_mutual_attacks()
    table.execute_command(EnterDice(table.get_id("Sentry"), parse_pool("12345")))
    table.hurt("Sentry", wounds=2)
    with pytest.raises(Refused, match="the pool is now"):
        table.roll()
    table.execute_command(EnterDice(table.get_id("Sentry"), parse_pool("123")))
    assert [roll.source for roll in filter_events(table.roll(), Rolled)] == ["ledger", "table"]


def test_a_sheet_with_table_dice_never_gets_ledger_dice():
    with pytest.raises(MissingFacesError, match="NAME=FACES"):
        start_duel_with_mutual_attacks(sentry={"dice": "table"}).roll()


def test_kept_dice_apply_only_to_pools_of_unchanged_size():
    table = start_duel_with_mutual_attacks()
    first = table.history.n + 1
    struck = filter_events(table.roll(), Rolled)
    table.execute_command(Undo(first, table.history.n))
    table.attack("Sentry", "Wolf", bonus=1)
    kept = tuple((roll.character, roll.build_citation()) for roll in struck)
    wolf, sentry = filter_events(
        table.execute_command(RollRound(table.game.paused_at, kept=kept)), Rolled
    )
    assert (wolf.faces, wolf.kept.n, sentry.kept) == (struck[0].faces, struck[0].n, None)


@pytest.mark.parametrize(("new_session", "words"), [(False, "lucky socks"), (True, "")])
def test_the_words_of_a_declaration_apply_to_its_pool_in_that_session_only(new_session, words):
    table = start_duel()
    table.declare("Wolf", AttackAction(table.get_ids("Sentry")), words="lucky socks")
    if new_session:
        table.execute_command(EndSession(SEED.hex()))
        table.execute_command(StartSession(compute_commitment(SEED)))
    assert get_only_event(table.roll(), Rolled).words == words


def test_one_chain_of_causes_runs_from_the_declaration_to_the_benefit():
    table = start_duel_with_mutual_attacks()
    table.roll(Wolf="3555680", Sentry="12345")
    table.resolve()
    event, chain = table.choose("knockdown")[1], []
    while event.cause:
        chain.insert(0, event.type)
        event = table.events[event.cause - 1]
    assert " ".join(chain) == (
        "declared rolled sets-assigned hit wounded choice-awaited benefit-taken knocked-down"
    )
