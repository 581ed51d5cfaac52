from rollbook.domain.bgrade import SYSTEM
from rollbook.domain.bgrade.hit_options import BENEFITS
from rollbook.domain.bgrade.model.actions import GuardAction
from rollbook.domain.bgrade.model.house_rules import HOUSE_RULES
from rollbook.domain.bgrade.rounds.benefits import BenefitTaken
from rollbook.domain.bgrade.rounds.declaration import Declared
from rollbook.domain.bgrade.rounds.rolling import RollRound, build_declared_pool
from rollbook.domain.rules.campaign import RuleSet
from tests.domain.bgrade.fight_table import filter_events
from tests.domain.bgrade.random_fights import RandomFight

MIN_FIGHT_COUNT, MAX_FIGHT_COUNT = 15, 100
ACTIONS = ("attack", "cast", "pray", "check", "defend", "resist", "denounce", "stand", "draw", "do")


def assert_round_can_finish(table):
    """Assert that the current round can be finished, using a fork of `table.history`.

    Dice that were entered in advance are entered again, because their pool's size may have changed.
    """
    history, events, game = table.history, table.events, table.game
    table.history, table.events = history.fork(), []
    if game.round.rolled_at:
        table.resolve(auto=True)
    else:
        ids_with_entered_dice = [
            character_id for character_id, plan in game.round.plans.items() if plan.faces
        ]
        pools = tuple(
            (character_id, (1,) * build_declared_pool(game, character_id).rolled_dice_count)
            for character_id in ids_with_entered_dice
        )
        table.execute_command(RollRound(game.paused_at, pools, auto=True))
    assert table.game.round.number == game.round.number + 1
    table.history, table.events = history, events


def collect_features(events):
    """Return the actions, benefits, house rule values and event types that `events` use."""
    actions = [
        action for declared in filter_events(events, Declared) for action in declared.actions
    ]
    return {
        *(
            (
                "action",
                action.guard if isinstance(action, GuardAction) else action.__struct_config__.tag,
            )
            for action in actions
        ),
        *(("benefit", taken.benefit) for taken in filter_events(events, BenefitTaken)),
        *((event.key, event.value) for event in filter_events(events, RuleSet)),
        *map(type, events),
    }


def test_random_fights_use_every_action_benefit_and_house_rule_and_are_never_stuck():
    unused_features = {
        *(("action", action) for action in ACTIONS),
        *(("benefit", benefit) for benefit in (*BENEFITS, "grab")),
        *((rule.key, value) for rule in HOUSE_RULES for value in rule.values),
        *SYSTEM.events,
    }
    for seed in range(MAX_FIGHT_COUNT):
        table = RandomFight(seed)
        for _ in range(700):
            game_before = table.game
            table.run_random_command()
            if table.game.fight and table.game is not game_before:
                assert_round_can_finish(table)
        unused_features -= collect_features(table.events)
        if seed >= MIN_FIGHT_COUNT and not unused_features:
            break
    assert unused_features == set()
