"""In every game, a condition lasts while any of its sources does."""

from itertools import permutations

import pytest

from rollbook.domain.core.errors import Refused
from rollbook.domain.core.hidden_characters import remove_expired_conditions
from rollbook.domain.d100.attacks import Attack
from rollbook.domain.freeform.turns.initiative import RollInitiative
from rollbook.domain.freeform.turns.order import NextTurn
from rollbook.domain.rules.conditions import AddCondition, ConditionEnded, EndCondition
from rollbook.domain.rules.fights import EndFight, StartFight
from rollbook.domain.rules.game_time import PassTime
from rollbook.projections.text.possessions import list_condition_tags
from tests.domain.bgrade.fight_table import start_duel
from tests.support.game_table import GameTable


class Fight:
    """A fight of two in the game `system`. The first combatant is the one who is blinded."""

    def __init__(self, system):
        self.system = system
        self.table = start_duel() if system == "bgrade" else GameTable(system)
        if system != "bgrade":
            stats = {"primary": 20, "action": 12, "reaction": 17, "resistance": 14}
            sides = tuple((self.table.add_character(name, **stats),) for name in ("Ash", "Bry"))
            self.table.execute_command(StartFight("Ford", sides))
        if system == "freeform":
            self.table.execute_command(RollInitiative())
        self.bearer, self.foe = self.table.game.fight.sides

    @property
    def tags(self):
        return list_condition_tags(self.table.get_sheet(self.bearer))

    def add_source(self, **duration):
        self.table.execute_command(AddCondition((self.bearer,), "blinded", **duration))

    def play_round(self):
        if self.system == "bgrade":
            self.table.play()
        elif self.system == "d100":
            self.table.execute_command(Attack(self.bearer, self.foe, wait=True))
        else:
            for _ in range(2):
                turns = self.table.game.turns
                self.table.execute_command(NextTurn(turns.current, turns.since))


@pytest.fixture(params=["bgrade", "d100", "freeform"])
def fight(request):
    return Fight(request.param)


@pytest.mark.parametrize("durations", list(permutations([{}, {"rounds": 1}, {"minutes": 5}])))
def test_a_source_with_no_duration_outlasts_the_others(fight, durations):
    for duration in durations:
        fight.add_source(**duration)
    fight.play_round()
    fight.table.execute_command(PassTime(5))
    assert fight.tags == ("blinded",)
    with pytest.raises(Refused, match="already has"):
        fight.add_source()


@pytest.mark.parametrize("round_counts", list(permutations([1, 2, 3])))
def test_the_longest_number_of_rounds_decides(fight, round_counts):
    for rounds in round_counts:
        fight.add_source(rounds=rounds)
    for expected in ("blinded (3 rounds)", "blinded (2 rounds)", "blinded (1 round)"):
        assert fight.tags == (expected,)
        fight.play_round()
    assert fight.tags == ()


def test_a_source_on_the_clock_outlasts_the_fight(fight):
    fight.add_source(minutes=60)
    fight.add_source(rounds=2)
    assert fight.tags == ("blinded (2 rounds, until day 1, 01:00)",)
    fight.table.execute_command(EndFight())
    assert fight.tags == ("blinded (until day 1, 01:00)",)


def test_sources_that_run_out_together_end_the_condition_once(fight):
    fight.add_source(minutes=60)
    fight.add_source(minutes=5)
    events = fight.table.execute_command(PassTime(60))
    assert ([type(event) for event in events].count(ConditionEnded), fight.tags) == (1, ())


def test_ending_a_condition_ends_every_source(fight):
    fight.add_source()
    fight.add_source(rounds=2)
    fight.table.execute_command(EndCondition((fight.bearer,), "blinded"))
    assert (fight.tags, fight.table.get_sheet(fight.bearer).condition_sources) == ((), ())


def test_renewing_a_condition_does_not_grow_the_sheet(fight):
    for _ in range(5):
        fight.add_source(rounds=2)
    assert len(fight.table.get_sheet(fight.bearer).condition_sources) == 1


def test_a_hidden_sheet_keeps_a_condition_until_its_last_source_runs_out(fight):
    fight.add_source(minutes=60)
    fight.add_source(minutes=5)
    sheet = fight.table.get_sheet(fight.bearer)
    assert [remove_expired_conditions(sheet, clock).conditions for clock in (5, 60)] == [
        ("blinded",),
        (),
    ]
