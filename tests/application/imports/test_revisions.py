"""`imports`, `imports withdraw` and `character merge`. The logs are invented."""

from datetime import timedelta

import pytest

from rollbook.application.commands.users import User
from rollbook.application.controls.import_buttons import iter_import_actions
from rollbook.application.queries.search import SearchCriteria, search_backwards
from rollbook.application.queries.table import list_feed_entries
from rollbook.domain.rules.import_revisions import WithdrawImport
from rollbook.importers.observations import build_participant
from rollbook.ledger.draft import Author
from rollbook.ledger.location import Location, open_record
from rollbook.ledger.verify import verify_record
from tests.application.imports.test_imported_history import (
    ILSE,
    START,
    LogBuilder,
    build_foe,
    import_log,
)

ILSA = build_participant("Ilsa", "actor-9", "hero")


@pytest.fixture
def ledger(rb):
    """A campaign with one imported evening, in which Ilse, Bram and a ghoul fight."""
    rb.run_ok("init Marsh --system freeform")
    with open_record(Location()) as campaign:
        import_log(campaign, LogBuilder().add_evening())
        yield campaign


def build_second_log(hero, foe_name="Wight"):
    log, foe = LogBuilder(), build_foe("token-7", foe_name)
    log.at, log._count = START + timedelta(weeks=1), 100
    log.add_initiative(hero, foe)
    log.add_hit(hero, foe, 4)
    return log


def list_board_names(rb):
    return [sheet["name"] for sheet in rb.run_json("show")["characters"]]


def count_dice_by_person(rb):
    return {person["who"]: person["count"] for person in rb.run_json("fairness")["people"]}


def list_feed_texts(ledger):
    entries = list_feed_entries(ledger, User.for_owner(), 0)
    assert [entry["n"] for entry in entries] == list(range(1, ledger.get_head() + 1))
    return [entry["feed"]["line"].text for entry in entries if entry["feed"]["shown"]]


def test_imports_are_listed_with_their_fights_and_status(rb, ledger):
    import_log(ledger, build_second_log(ILSE))
    rb.run_ok("imports withdraw 1")
    imports = rb.run_json("imports")["imports"]
    assert [(entry["number"], entry["fights"], entry["withdrawn"]) for entry in imports] == [
        (1, [1], True),
        (2, [2], False),
    ]
    assert rb.run_ok("imports").splitlines()[1].endswith("withdrawn")


@pytest.mark.parametrize(
    "command_line", ["log", "show", "export --format csv --gm", "fairness --gm", "fight list"]
)
def test_a_withdrawn_import_is_absent_from_a_view(rb, ledger, command_line):
    import_log(ledger, build_second_log(ILSE))
    assert "Bram" in rb.run_ok(command_line, "--json")
    rb.run_ok("imports withdraw 1")
    output = rb.run_ok(command_line, "--json")
    assert "Bram" not in output
    assert "Ilse" in output


def test_a_withdrawn_import_is_absent_from_the_feed_and_the_search(rb, ledger):
    def search():
        criteria = SearchCriteria("bram")
        return search_backwards(ledger, criteria, ledger.get_head() + 1, players=False)[0]

    assert search()
    assert any("Bram" in text for text in list_feed_texts(ledger))
    rb.run_ok("imports withdraw 1")
    assert not search()
    assert not any("Bram" in text for text in list_feed_texts(ledger))


def test_a_withdrawal_is_a_lever_and_the_events_stay_in_the_chain(rb, ledger):
    withdrawal = rb.run_json("imports withdraw 1")["events"][-1]["n"]
    report = rb.run_json("verify")
    assert report["ok"]
    assert report["notable"]["withdrawn_imports"]["events"] == [withdrawal]
    assert report["notable"]["imported"]["count"] == 7
    rb.run_ok("export -o players.jsonl")
    assert rb.run_json("verify --ledger players.jsonl")["ok"]


def test_verify_rejects_a_withdrawal_that_covers_played_events(rb, ledger):
    first = rb.run_json("imports")["imports"][0]["first"]
    rb.run_ok("character add Osric")
    ledger.write(lambda draft: draft.execute(WithdrawImport(first, draft.get_head()), Author()))
    (problem,) = verify_record(ledger).problems
    assert problem.message == "It withdraws events that are not an import."


def test_a_withdrawal_keeps_the_sheets_that_are_used_elsewhere_and_survives_undo(rb, ledger):
    rb.run_ok("character set Bram player=Ann")
    rb.run_ok("imports withdraw 1")
    assert list_board_names(rb) == ["Bram"]
    rb.run_ok("undo")
    assert list_board_names(rb) == ["Bram"]
    assert rb.run_json("verify")["ok"]


def test_a_sheet_leaves_the_board_with_the_last_import_that_uses_it(rb, ledger):
    import_log(ledger, build_second_log(ILSE))
    rb.run_ok("imports withdraw 1")
    assert list_board_names(rb) == ["Ilse"]
    rb.run_ok("imports withdraw 2")
    assert list_board_names(rb) == []


def test_a_withdrawn_log_can_be_imported_again(rb, ledger):
    expected_counts = count_dice_by_person(rb)
    rb.run_ok("imports withdraw 1")
    import_log(ledger, LogBuilder().add_evening())
    assert count_dice_by_person(rb) == expected_counts
    assert list_board_names(rb) == ["Ilse", "Bram"]


def test_only_an_import_in_force_can_be_withdrawn(rb, ledger):
    assert "There is no import 0." in rb.run_refused("imports withdraw 0")
    rb.run_ok("imports withdraw 1")
    assert "already been withdrawn" in rb.run_refused("imports withdraw 1")


def test_a_merge_joins_two_spellings_in_the_past(rb, ledger):
    import_log(ledger, build_second_log(ILSA))
    rb.run_ok("character merge Ilsa Ilse")
    assert list_board_names(rb) == ["Ilse", "Bram"]
    assert count_dice_by_person(rb)["Ilse"] == 6
    for command_line in ("fairness", "export --format csv", "replay 2", "log --fight 2"):
        assert "Ilsa" not in rb.run_ok(command_line)
    assert len(rb.run_json("log --who Ilse --type rolled")["events"]) == 6
    assert not any("Ilsa hits" in text for text in list_feed_texts(ledger))
    assert rb.run_json("verify")["ok"]


def test_history_can_be_merged_into_a_character_who_was_added_later(rb, ledger):
    rb.run_ok('character add "Ilse Varn"')
    rb.run_ok('character merge Ilse "Ilse Varn"')
    lines = rb.run_ok("log --type rolled").splitlines()
    assert sum("Ilse Varn" in line for line in lines) == 3


def test_a_foe_without_a_sheet_can_be_merged(rb, ledger):
    import_log(ledger, build_second_log(ILSE, "Goul"))
    rb.run_ok("character merge Goul Ghoul")
    assert count_dice_by_person(rb)["Ghoul"] == 4
    assert len(rb.run_json("log --players --who Ghoul --type rolled")["events"]) == 4


@pytest.mark.parametrize(
    ("names", "expected_message"),
    [
        ("Ilse ilse", "Both names refer to Ilse."),
        ("Ils Bram", "Did you mean Ilse?"),
        ("Bram Ilse", "Bram has been played in this campaign"),
    ],
)
def test_an_invalid_merge_is_refused(rb, ledger, names, expected_message):
    rb.run_script("session start\nroll 1d6 --by Bram")
    assert expected_message in rb.run_refused(f"character merge {names}")


def test_a_merge_warns_that_the_values_on_a_sheet_are_dropped(rb, ledger):
    rb.run_ok("character set Bram player=Ann")
    (warning,) = rb.run_json("character merge Bram Ilse")["warnings"]
    assert "not copied to Ilse" in warning


def test_the_buttons_are_offered_only_while_an_import_is_in_force(rb, ledger):
    actions = [available.action.name for available in iter_import_actions(ledger)]
    assert actions == ["imports withdraw", "character merge"]
    rb.run_ok("imports withdraw 1")
    assert list(iter_import_actions(ledger)) == []
