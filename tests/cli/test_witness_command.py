"""`rollbook witness` in an honest room, and with invalid links."""

from pathlib import Path

import pytest

from tests.support.served_room import RoomServer
from tests.support.witnesses import WitnessProcess, wait_for_offers, wait_until


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


def assert_roll_is_witnessed(rb, witness):
    wait_for_offers(1)
    rb.run_ok("roll d20")
    assert witness.read_message()["finding"] == "yours"


def test_the_witness_survives_a_session_end_and_a_restart_and_saves_the_evidence(duel_campaign):
    duel_campaign.run_ok("session start")
    with RoomServer() as room, WitnessProcess(room.links["Leslie"]) as witness:
        assert_roll_is_witnessed(duel_campaign, witness)
        duel_campaign.run_ok("session end")
        wait_until(lambda: list(Path("phone").glob("*/record.jsonl")))
        assert_roll_is_witnessed(duel_campaign, witness)
        room.stop()
        room.start()
        assert_roll_is_witnessed(duel_campaign, witness)
        assert witness.interrupt()["device"] == {
            "answered": 3,
            "completed": 3,
            "rolls": 3,
            "broken_off": [],
            "without": [],
        }
    (directory,) = Path("phone").iterdir()
    report = duel_campaign.run_json(
        "verify", directory / "record.jsonl", "--receipts", directory / "receipts.txt"
    )
    assert report["device"]["completed"] == 3


def test_an_invalid_link_is_refused_with_the_reason(duel_campaign):
    with RoomServer() as room:
        link = room.links["Leslie"]
        for malformed_link in (link[:-3], link.partition("#")[0], link.removeprefix("http://")):
            assert "not a complete link" in duel_campaign.run_refused(
                "witness", malformed_link, status=2
            )
        assert "Only a player can witness" in duel_campaign.run_refused("witness", room.links["GM"])
        unknown_link = link[:-1] + ("1" if link.endswith("0") else "0")
        assert "link" in duel_campaign.run_refused("witness", unknown_link)
    assert "does not answer" in duel_campaign.run_refused("witness", link, status=3)
    assert not list(Path().glob("rollbook-witness-*"))
