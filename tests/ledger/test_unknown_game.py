"""A campaign of a game that only a newer Rollbook supports is not reported as corrupt."""

import json

import pytest

import rollbook
from tests.ledger.verify.forging import Forgery, get_first_problem_n, run_verify
from tests.support.ledger_files import read_files

pytestmark = pytest.mark.parametrize("write", [Forgery.write_ledger, Forgery.write_export])


@pytest.fixture
def record(duel_campaign):
    """Return a `Forgery` of the duel with its game renamed and its hashes not yet recomputed."""
    forgery = Forgery.from_working_directory(duel_campaign)
    forgery.lines[0].event["command"]["system"] = "starfall"
    return forgery


@pytest.mark.parametrize("command", ["show", "log", "verify", "salvage saved", "export"])
def test_a_command_names_the_game_and_asks_for_an_upgrade(rb, record, write, command):
    record.recompute_hashes()
    path = write(record)
    before = read_files(".")
    message = rb.run_refused(command, "--ledger", path, status=3)
    assert "the game 'starfall'" in message
    assert "Upgrade" in message
    assert "damage" not in message
    assert (
        json.loads(rb(command, "--json", "--ledger", path).out)["error"]["code"] == "unknown-game"
    )
    assert read_files(".") == before


def test_the_python_api_raises_the_same_error_code(record, write):
    record.recompute_hashes()
    with pytest.raises(rollbook.LedgerError) as error, rollbook.open(write(record)) as campaign:
        campaign.verify()
    assert error.value.code == "unknown-game"


def test_a_game_name_that_does_not_match_its_hash_is_corruption(rb, record, write):
    path = write(record)
    assert "damaged at #1" in rb.run_refused("show --ledger", path, status=3)
    assert get_first_problem_n(run_verify(rb, path)) == 1
