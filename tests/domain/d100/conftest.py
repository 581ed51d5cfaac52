import pytest

from tests.domain.d100.scene import LESLIE, MIRA, RUSSELL
from tests.support.game_table import GameTable


@pytest.fixture
def table():
    """Return a table with the rulebook's two characters, Leslie and Russell,
    and Leslie's ally Mira.
    """
    table = GameTable("d100")
    assert (
        table.add_character("Leslie", primary=18, action=15, reaction=16, resistance=13) == LESLIE
    )
    assert (
        table.add_character("Russell", primary=20, action=12, reaction=17, resistance=14) == RUSSELL
    )
    mira = table.add_character(
        "Mira", primary=14, secondary=11, action=10, reaction=19, resistance=12
    )
    assert mira == MIRA
    return table


@pytest.fixture
def first_revision(monkeypatch):
    """Make commands run under revision 1 of the rules, as in the first release."""
    monkeypatch.setattr("tests.support.game_table.CURRENT_REVISION", 1)
