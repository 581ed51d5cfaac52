"""The public API of `import rollbook`. Every name that these tests use must stay compatible."""

import pytest

import rollbook


@pytest.fixture
def campaign(tmp_path):
    with rollbook.create(
        tmp_path / "c.rollbook", "Duel", system="d100", rules={"rest-heal": 5}
    ) as created:
        created.execute("character add Leslie action=15 reaction=16 resistance=13")
        yield created


def test_the_public_names():
    assert rollbook.__all__ == [
        "Campaign",
        "LedgerError",
        "Refused",
        "RollbookError",
        "create",
        "open",
    ]


def test_execute_takes_a_line_or_an_argument_list_and_results_match_the_json_output(campaign, rb):
    result = campaign.execute(["note", 'say "hi"'], author="Ann")
    assert (result["events"][0]["author"], result["events"][1]["text"]) == ("Ann", 'say "hi"')
    assert campaign.state() == rb.run_json("show --ledger c.rollbook")
    assert list(campaign.events()) == rb.run_json("log --ledger c.rollbook")["events"]
    assert campaign.verify([result["receipt"]])["receipts"] == 1


def test_state_includes_other_writers_events_and_can_be_read_at_an_earlier_event(
    campaign, tmp_path
):
    with rollbook.open(tmp_path / "c.rollbook") as other:
        hurt_events = other.execute("hurt Leslie 77")["events"]
    assert campaign.state("leslie")["health"] == 123
    assert campaign.state("Leslie", at=hurt_events[0]["n"])["health"] == 200


def test_a_command_with_an_id_is_idempotent(campaign):
    campaign.execute("session start")
    assert campaign.execute("roll 9d99", id="a") == campaign.execute("roll 9d99", id="a")
    with pytest.raises(rollbook.Refused) as refusal:
        campaign.execute("roll 1d6", id="a")
    assert refusal.value.code == "id-reused"


@pytest.mark.parametrize("line", ["hurt Nobody 1", "show", "roll", "", "hurt Leslie", "rest"])
def test_every_failure_raises_a_rollbook_error(campaign, line):
    with pytest.raises(rollbook.RollbookError):
        campaign.execute(line)


def test_open_never_creates_a_ledger(tmp_path):
    with pytest.raises(rollbook.LedgerError):
        rollbook.open(tmp_path / "missing.rollbook")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("at", [-1, 0, 99])
def test_state_at_a_nonexistent_event_is_refused(campaign, at):
    with pytest.raises(rollbook.Refused, match="runs from #1 to #"):
        campaign.state(at=at)


def test_a_result_has_its_warnings_and_its_remedy(campaign):
    campaign.execute("session start")
    campaign.execute("character add Russell action=12 reaction=17 resistance=14")
    campaign.execute("character add Kim action=12 reaction=17 resistance=14")
    (warning,) = campaign.execute("fight start Kim Leslie vs Russell")["warnings"]
    assert warning.startswith("Kim is taken as the title")
    *_, hurt = campaign.execute("hurt Leslie 77")["events"]
    campaign.execute(f"dispute {hurt['n']} too much")
    result = campaign.execute(f"ruling {hurt['n']} overturn it was")
    assert result["warnings"] == []
    assert "health+=77" in result["remedy"][0]
