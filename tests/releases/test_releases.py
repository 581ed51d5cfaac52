"""A session that an earlier release left open verifies and continues.

`tests/frozen/release-NAME` is what `freeze.py` wrote on that release's commit. For each game it has
a ledger with an open session, and the events that the release produced for the next commands.
"""

import json
import shutil

import pytest

from rollbook.domain.core.event import CURRENT_FORMAT
from rollbook.domain.system_registry import SYSTEM_NAMES
from tests.releases.freeze import read_json, strip_unstable_fields
from tests.releases.test_frozen import FROZEN_DIRECTORY, contains_expected
from tests.support.served_room import RoomServer


@pytest.fixture(
    params=sorted(FROZEN_DIRECTORY.glob("release-*")), ids=lambda directory: directory.name
)
def release(request):
    return request.param


@pytest.fixture(params=SYSTEM_NAMES)
def frozen_session(request, release, rb):
    """Copy a frozen mid-session ledger to the working directory, and return its frozen data."""
    shutil.copyfile(release / f"{request.param}.rollbook", "campaign.rollbook")
    shutil.copytree(release / "examples", "examples")
    return read_json(release / f"{request.param}.json")


def test_a_frozen_open_session_verifies_and_has_the_same_state(rb, frozen_session):
    report = rb.run_json("verify --receipt", frozen_session["receipt"])
    assert (report["ok"], report["receipts"]) == (True, 1)
    assert contains_expected(rb.run_json("show"), frozen_session["show"])


def test_a_frozen_open_session_continues_with_the_same_events(rb, frozen_session):
    for released in frozen_session["next"]:
        _, *events = rb.run_json(released["line"])["events"]
        assert contains_expected(list(map(strip_unstable_fields, events)), released["events"]), (
            released["line"]
        )
    report = rb.run_json("verify --receipt", frozen_session["receipt"])
    assert (report["ok"], report["sealed"]) == (True, 0)


def test_a_frozen_open_session_continues_in_the_current_format_and_verifies(
    rb, release, frozen_session
):
    rb.run_script(
        "scene The morning after\npost Still here. --by Ada\ngive Ada crowns --count 3\n"
        "condition add Ada winded --rounds 1\ncharacter add Latecomer --hidden"
    )
    for released in frozen_session["next"]:
        rb.run_ok(released["line"])
    roll_number = rb.run_script("character reveal Latecomer\nroll d20 --dice 2")[-1]["n"]
    rb.run_script(f"correct {roll_number} --dice 20 --reason typo\nsession end")
    rb.run_ok("export -o players.jsonl")
    for record in ("campaign.rollbook", "players.jsonl"):
        report = rb.run_json("verify --ledger", record, "--receipt", frozen_session["receipt"])
        assert (report["ok"], report["receipts"], report["sealed"]) == (True, 1, 0)
    formats = [event["format"] for event in rb.run_json("log --type command")["events"]]
    original_format = {"release-1": 1, "release-2": 2, "release-3": 3}[release.name]
    assert (formats[0], formats[-1]) == (original_format, CURRENT_FORMAT)


def test_a_retry_across_the_upgrade_is_repeated_or_refused_but_never_run_twice(
    rb, release, frozen_session
):
    error_codes = set()
    for sent in frozen_session["sent"]:
        retry_result = json.loads(rb("--json", *sent["words"], stdin=sent.get("stdin", "")).out)
        if "error" in retry_result:
            error_codes.add(retry_result["error"]["code"])
        else:
            assert retry_result["receipt"] == sent["receipt"], sent["words"]
    with RoomServer() as room:
        ann = room.create_client(token=frozen_session["tokens"]["Ann"])
        retry_result = ann.post("/api/commands", json=frozen_session["sent_to_the_room"]).json()
    if "error" in retry_result:
        error_codes.add(retry_result["error"]["code"])
    else:
        assert retry_result["receipt"] == frozen_session["receipt"]
    # Releases 1 and 2 computed the digest of a request in another way.
    assert error_codes == ({"id-reused"} if release.name in ("release-1", "release-2") else set())
    assert rb.run_json("show")["n"] == frozen_session["show"]["n"]
