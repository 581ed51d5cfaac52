"""How events are grouped into actions, and what each action did to its targets."""

from pathlib import Path

import pytest

from rollbook.application.games import get_view
from rollbook.application.queries.actions import find_action_numbers
from rollbook.ledger.export_file import ExportFile
from rollbook.ledger.record import Record
from rollbook.projections.actions.grouping import group_actions
from rollbook.projections.actions.impacts import iter_impacts
from rollbook.projections.log import has_description
from tests.support.recap_output import HIT_COMMAND

FROZEN_DIRECTORY = Path(__file__).parents[2] / "frozen" / "format-2"


def play_actions(rb, script):
    """Run `script`, and return the game's view and the actions of the script's events."""
    events = rb.run_script(script)
    rb.run_ok("export -o players.jsonl")
    with Record(ExportFile(Path("players.jsonl"))) as record:
        view = get_view(record)
        return view, group_actions(view, record.iter_steps(events[0]["n"], events[-1]["n"]))


def list_described_types(view, actions):
    return [
        [step.event.type for step in action.steps if has_description(view, step)]
        for action in actions
    ]


def list_damage(view, actions):
    impacts = (impact for action in actions for impact in iter_impacts(view, action))
    return [
        (impact.steps[0].get_character_name(impact.target_id), impact.damage)
        for impact in impacts
        if impact.damage
    ]


def test_an_attack_is_one_action_apart_from_the_fight_that_it_starts(duel_campaign):
    view, actions = play_actions(duel_campaign, HIT_COMMAND)
    assert list_described_types(view, actions)[-2:] == [
        ["fight-started"],
        ["attacked", "rolled", "rolled", "hit", "rolled", "damaged"],
    ]
    (attempt,) = actions[-1].attempts
    assert [step.event.type for step in attempt.effects] == ["rolled", "damaged"]
    assert list_damage(view, actions) == [("Leslie", {"damage": 77})]


def test_each_outcome_of_a_round_is_an_action(crypt_campaign):
    crypt_campaign.run_script("""
        fight start Crypt Wolfman vs Ghoul
        declare Wolfman attack Ghoul
        declare Ghoul attack Wolfman
    """)
    view, actions = play_actions(
        crypt_campaign, "round --auto --dice Wolfman=1234567 --dice Ghoul=123"
    )
    assert list_described_types(view, actions) == [
        ["rolled", "rolled", "round-rolled"],
        ["missed"],
        ["missed", "round-ended"],
    ]


def test_an_effect_of_a_later_command_belongs_to_the_attempt_that_caused_it(crypt_campaign):
    _, actions = play_actions(
        crypt_campaign,
        """
        fight start Crypt Wolfman vs Cultist1
        declare Wolfman attack Cultist1
        round --dice Wolfman=5551234
        resolve
        choose knockdown
        """,
    )
    (attempt,) = (attempt for action in actions for attempt in action.attempts)
    assert attempt.effects[-1].command_number == actions[-1].n > attempt.step.event.n


def test_damage_to_several_characters_is_one_action_with_an_impact_on_each(rb):
    rb.run_ok("init Fire --system freeform")
    rb.run_script("character add Leslie hp=50\ncharacter add Russell hp=50\nsession start")
    view, actions = play_actions(rb, "hurt Leslie,Russell 30")
    assert len(actions) == 1
    assert list_damage(view, actions) == [("Leslie", {"damage": 30}), ("Russell", {"damage": 30})]


@pytest.mark.parametrize("file_name", ["bgrade.jsonl", "d100-gm.jsonl", "freeform-gm.jsonl"])
@pytest.mark.parametrize("for_players", [True, False])
def test_an_event_has_the_same_action_in_every_page(file_name, for_players):
    with Record(ExportFile(FROZEN_DIRECTORY / file_name)) as record:
        steps = list(record.iter_steps(1, record.get_head(), for_players=for_players))
        expected = find_action_numbers(record, steps, for_players=for_players)
        pages = [[step] for step in steps] + [steps[offset::7] for offset in range(2)]
        for page in pages:
            numbers = find_action_numbers(record, page, for_players=for_players)
            assert numbers.items() <= expected.items()
            assert {step.event.n for step in page} <= numbers.keys()
