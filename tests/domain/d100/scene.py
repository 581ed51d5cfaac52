"""The ids of the characters in the `table` fixture,
and functions that set up and read its state.
"""

from rollbook.domain.core.roll import Rolled
from rollbook.domain.d100.damage import Hurt
from rollbook.domain.rules.campaign import SetRules

LESLIE, RUSSELL, MIRA = 6, 8, 10


def reduce_health_to(table, character_id, health):
    table.execute_command(Hurt((character_id,), table.get_sheet(character_id).health - health))


def reduce_leslie_to(table, health):
    reduce_health_to(table, LESLIE, health)


def get_health_and_status(table, character_id=LESLIE):
    return table.get_sheet(character_id).health, table.get_sheet(character_id).status


def set_house_rule(table, key, value):
    table.execute_command(SetRules(((key, value),)))


def list_roll_purposes(events):
    return [event.purpose for event in events if isinstance(event, Rolled)]
