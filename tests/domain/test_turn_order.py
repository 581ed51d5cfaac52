"""In a freeform fight everyone acts once in a round, however the order changes."""

import random
from contextlib import suppress

import pytest

from rollbook.domain.core.errors import Refused
from rollbook.domain.freeform.actions.meters import Heal, Hurt
from rollbook.domain.freeform.turns.initiative import RollInitiative, parse_score
from rollbook.domain.freeform.turns.order import Delay, Move, NextTurn, RoundBegan, TurnBegan
from rollbook.domain.rules.conditions import AddCondition, ConditionCounted, Kill
from rollbook.domain.rules.fights import JoinFight, LeaveFight, StartFight
from rollbook.projections.freeform import VIEW
from tests.support.game_table import GameTable


class TurnTable(GameTable):
    """Round 1 of a fight, in the order Ash, Bry, Cor, Dun. Eve has not joined it."""

    def __init__(self):
        super().__init__("freeform")
        self.ids = {
            name: self.add_character(name, hp=5) for name in ("Ash", "Bry", "Cor", "Dun", "Eve")
        }
        self.execute_command(StartFight("Ford", (tuple(self.ids.values())[:4],)))
        self.set_scores(Ash=20, Bry=15, Cor=10, Dun=5)

    def set_scores(self, *, again=False, **scores):
        pairs = tuple((self.ids[name], score) for name, score in scores.items())
        self.execute_command(RollInitiative(pairs, again=again))

    def get_turn(self):
        return f"{self.game.turns.round} {self.get_sheet(self.game.turns.current).name}"

    def advance(self, turn_count):
        """End `turn_count` turns, and return the round number and character of each new turn."""
        turns = []
        for _ in range(turn_count):
            self.execute_command(NextTurn(self.game.turns.current, self.game.turns.since))
            turns.append(self.get_turn())
        return ", ".join(turns)


@pytest.fixture
def table():
    return TurnTable()


def test_lowering_the_current_score_skips_nobody(table):
    table.advance(1)
    table.set_scores(Bry=3)
    assert table.advance(6) == "1 Cor, 1 Dun, 2 Ash, 2 Cor, 2 Dun, 2 Bry"


def test_moving_the_current_character_first_repeats_nobody(table):
    table.advance(2)
    table.execute_command(Move(table.ids["Cor"], table.ids["Ash"], before=True))
    assert table.advance(3) == "1 Dun, 2 Cor, 2 Ash"


def test_a_character_who_has_acted_and_is_moved_last_does_not_act_again(table):
    table.advance(1)
    table.set_scores(Ash=1)
    assert table.advance(3) == "1 Cor, 1 Dun, 2 Bry"


def test_a_character_moved_ahead_of_the_current_one_acts_next_and_is_shown_so(table):
    table.advance(1)
    table.set_scores(Dun=25)
    waiting = VIEW.build_turn_status(table.game)
    assert [slot.name for slot in waiting.order if slot.done] == ["Ash"]
    assert [slot.name for slot in waiting.order if slot.current] == ["Bry"]
    assert waiting.prompt == ("Round 1: Bry's turn. Then Dun.",)
    assert table.advance(3) == "1 Dun, 1 Cor, 2 Dun"


def test_leaving_and_rejoining_gives_no_second_turn(table):
    table.advance(1)
    table.execute_command(LeaveFight((table.ids["Ash"],)))
    table.set_scores(Ash=1)
    assert table.advance(3) == "1 Cor, 1 Dun, 2 Bry"


def test_a_character_revived_after_being_skipped_acts_in_that_round(table):
    table.execute_command(Hurt((table.ids["Bry"],), "5"))
    assert table.advance(1) == "1 Cor"
    table.execute_command(Heal((table.ids["Bry"],), "5"))
    assert table.advance(3) == "1 Bry, 1 Dun, 2 Ash"


def test_a_delay_cannot_wait_for_someone_who_has_acted(table):
    table.advance(3)
    table.set_scores(Ash=1)
    with pytest.raises(Refused, match="still to act"):
        table.execute_command(Delay(table.ids["Dun"], table.game.turns.since))


@pytest.mark.parametrize(
    ("ended_count", "current", "following"),
    [
        (0, "1 Dun", "1 Cor, 1 Bry, 1 Ash"),
        (1, "1 Bry", "1 Dun, 1 Cor, 2 Dun"),
        (3, "2 Dun", "2 Cor, 2 Bry, 2 Ash"),
        (4, "2 Dun", "2 Cor, 2 Bry, 2 Ash"),
    ],
)
def test_rolling_again_begins_a_round_only_if_nobody_is_yet_to_act(
    table, ended_count, current, following
):
    table.advance(ended_count)
    table.set_scores(Ash=1, Bry=2, Cor=3, Dun=4, again=True)
    assert (table.get_turn(), table.advance(3)) == (current, following)


def choose_command(generator, table):
    first, second = generator.sample(list(table.ids.values()), 2)
    turns = table.game.turns
    commands = {
        NextTurn(turns.current or 0, turns.since): 14,
        Delay(turns.current or 0, turns.since, generator.choice([None, first])): 2,
        Move(first, second, before=generator.random() < 0.5): 3,
        RollInitiative(((first, generator.randint(1, 20)),)): 3,
        RollInitiative(groups=((first, second),)): 1,
        RollInitiative(again=True): 1,
        JoinFight((first,)): 2,
        LeaveFight((first,)): 1,
        Hurt((first,), "5"): 1,
        Heal((first,), "5"): 2,
        Kill((first,)): 0.1,
    }
    return generator.choices(list(commands), list(commands.values()))[0]


@pytest.mark.parametrize("seed", range(20))
def test_everyone_acts_once_in_each_round_of_a_random_fight(table, seed):
    """The expected turns are derived from the commands, and not from the state's `acted`."""
    generator, finished_ids, counted_rounds = random.Random(seed), set(), []
    table.execute_command(AddCondition((table.ids["Eve"],), "dazed", rounds=1000))
    for _ in range(150):
        command, current, events = choose_command(generator, table), table.game.turns.current, []
        with suppress(Refused):
            events = table.execute_command(command)
        game, event_types = table.game, [type(event) for event in events]
        has_left = current not in {slot.character_id for slot in game.turns.order}
        if events and (isinstance(command, NextTurn) or has_left or RoundBegan in event_types):
            finished_ids.add(current)
        if RoundBegan in event_types:
            able_ids = {
                slot.character_id
                for slot in game.turns.order
                if table.get_sheet(slot.character_id).status == "ok"
            }
            assert able_ids <= finished_ids, (
                f"{command} ended a round in which someone had not acted"
            )
            finished_ids = set()
        if TurnBegan in event_types:
            assert game.turns.current not in finished_ids, f"{command} repeated a turn"
        counted_rounds += [game.turns.round] * event_types.count(ConditionCounted)
    assert table.game.turns.round > 3
    assert len(counted_rounds) == len(set(counted_rounds)) > 0


def test_decimals_of_a_rolled_initiative_break_a_tie():
    table = GameTable("freeform")
    cor = table.add_character("Cor", dex=2, init="1d20+@dex*1.01")
    dun = table.add_character("Dun", dex=4, init="1d20+@dex*1.01")
    table.execute_command(RollInitiative(dice=(12, 10)))
    assert [(slot.character_id, slot.score) for slot in table.game.turns.order] == [
        (dun, 14.04),
        (cor, 14.02),
    ]


@pytest.mark.parametrize(("typed", "expected"), [("14.02", 14.02), ("−0.5", -0.5), ("7.0", 7)])
def test_a_typed_score_may_have_decimals(typed, expected):
    assert repr(parse_score(typed, "Initiative")) == repr(expected)


@pytest.mark.parametrize("typed", ["1.23456", "nan", "1e3", "9" * 400 + ".5"])
def test_a_score_that_is_no_short_decimal_is_refused(typed):
    with pytest.raises(Refused, match="Initiative"):
        parse_score(typed, "Initiative")
