import pytest

from rollbook.domain.bgrade.checks import Opposed
from rollbook.domain.bgrade.model.actions import CheckAction, GuardAction
from rollbook.domain.bgrade.rounds.declaration import Declare
from rollbook.domain.core.errors import Refused
from tests.domain.bgrade.fight_table import filter_events, start_duel


def declare_opposed_check(table, **options):
    """Declare a check of Wolf's Body (3) against Sentry's Dex (5), and return `table`."""
    action = CheckAction("body", rival=table.get_id("Sentry"), **options)
    table.execute_command(Declare(table.get_ids("Wolf"), action, answer=CheckAction("dex")))
    return table


def get_outcomes_by_name(table, events):
    return {
        table.get_sheet(event.character_id).name: event.outcome
        for event in filter_events(events, Opposed)
    }


@pytest.mark.parametrize(
    ("wolf_faces", "sentry_faces", "wolf_outcome", "sentry_outcome"),
    [
        ("222", "99134", "won", "lost"),
        ("881", "99134", "lost", "won"),
        ("991", "99134", "tie", "tie"),
        ("123", "11345", "lost", "won"),
        ("113", "12345", "won", "lost"),
        ("123", "12345", "tie", "tie"),
    ],
)
def test_opposed_checks_in_a_round_compare_width_then_height(
    wolf_faces, sentry_faces, wolf_outcome, sentry_outcome
):
    table = declare_opposed_check(start_duel())
    events = table.play(Wolf=wolf_faces, Sentry=sentry_faces)
    assert get_outcomes_by_name(table, events) == {"Wolf": wolf_outcome, "Sentry": sentry_outcome}


def test_opposing_a_check_beside_another_action_costs_a_die_and_needs_its_own_set():
    table = start_duel()
    table.attack("Sentry", "Wolf")
    declare_opposed_check(declare_opposed_check(table))
    assert table.get_pool_size("Sentry") == 5 - 1
    assert get_outcomes_by_name(table, table.play(Wolf="223", Sentry="9913"))["Wolf"] == "won"


def test_someone_who_defends_has_no_action_left_to_oppose_a_check():
    table = start_duel()
    table.declare("Sentry", GuardAction("defend"))
    with pytest.raises(Refused, match="Declare for Sentry without --also"):
        declare_opposed_check(table)


def test_a_declared_check_has_a_difficulty_or_a_rival_but_not_both():
    with pytest.raises(Refused, match="Give one of them"):
        declare_opposed_check(start_duel(), difficulty=4)
