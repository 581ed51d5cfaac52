"""Uploading files to the room, and downloading backups and exports."""

import csv
from pathlib import Path

import pytest

from tests.support.served_room import RoomServer

SHEETS_CSV = "Name,HP,AC\nZoë,12,14\nOrc,7,13\n"


@pytest.fixture
def gm(rb):
    rb.run_ok("init Keep --preset d20")
    with RoomServer() as server:
        yield server.create_client("GM")
        assert server.log == ""


def upload_file(gm, kind, content, name="party.csv", **params):
    query = {"name": name, **params}
    return gm.request_with_retry("POST", f"/api/files/{kind}", params=query, content=content)


def list_character_names(gm):
    return [
        character["card"]["name"] for character in gm.get_json("/api/room")["table"]["characters"]
    ]


@pytest.mark.parametrize(
    "content",
    [
        SHEETS_CSV.encode(),
        SHEETS_CSV.replace("\n", "\r\n").encode("utf-8-sig"),
        SHEETS_CSV.replace(",", ";").encode("utf-16"),
    ],
)
def test_a_trial_upload_adds_no_characters_and_a_real_upload_does(rb, gm, content):
    assert (
        upload_file(gm, "characters", content, trial=1).json()["lines"][0]
        == "Would add: Zoë and Orc"
    )
    assert list_character_names(gm) == []
    assert upload_file(gm, "characters", content).status_code == 200
    assert list_character_names(gm) == ["Zoë", "Orc"]


def test_old_rolls_are_imported_once(rb, gm):
    for _ in range(2):
        assert upload_file(gm, "rolls", "4\n17\n20\n", "rolls.txt", sides=20, by="Ann").is_success
    rolls = rb.run_json("log --type rolled")["events"]
    assert [roll["dice"][0]["faces"] for roll in rolls] == [[4], [17], [20]]


@pytest.mark.parametrize("kind", ["characters", "rolls", "definitions"])
@pytest.mark.parametrize("content", [b"", b"4\n17\n20\n", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"])
def test_a_bad_file_stores_nothing_and_is_refused_without_a_flag_or_a_path(gm, kind, content):
    receipt_before = gm.get_json("/api/room")["receipt"]
    response = upload_file(gm, kind, content, "../../mine.txt")
    assert response.status_code in (400, 409), response.text
    message = response.json()["error"]["message"]
    assert [fragment for fragment in ("--", "/tmp", "rollbook ") if fragment in message] == [], (
        message
    )
    assert gm.get_json("/api/room")["receipt"] == receipt_before


def test_a_file_over_the_size_limit_is_refused(gm):
    response = upload_file(gm, "rolls", b"1\n" * (32 * 2**20 + 1))
    assert response.status_code == 413
    assert "64 MB" in response.json()["error"]["message"]


def test_a_backup_includes_secrets_and_the_csv_export_does_not(rb, gm):
    rb.run_script("session start\nroll 1d6 --for open\nroll 1d6 --for hush --secret")
    Path("saved.rollbook").write_bytes(gm.get("/api/backup").content)
    assert rb.run_json("verify --ledger saved.rollbook")["ok"]
    assert "hush" in rb.run_ok("log --gm --ledger saved.rollbook")
    text = gm.request_with_retry("GET", "/api/export?format=csv").content.decode("utf-8-sig")
    (row,) = csv.DictReader(text.splitlines())
    assert "open" in row.values()


def test_custom_column_headings_are_mapped_to_combat_stats(rb, gm):
    sheet = "Name,Class,Max HP,Armor Class,Attack Bonus,Damage\nBoss,Bandit,65,15,+5,1d6+3\n"
    assert "class holds words" in upload_file(gm, "characters", sheet).text
    character = rb.run_json("show Boss")
    assert (character["stats"], character["rolls"]) == (
        {"ac": 15},
        {"hit": "1d20+5", "damage": "1d6+3"},
    )
    assert "65/65" in rb.run_ok("show Boss")


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("characters", "Name,HP\nHélène,5\n"),
        ("rolls", "Name,Die,Face\nHélène,d20,17\n"),
        ("definitions", '[template."Hélène"]\nhp = 5\n'),
    ],
)
def test_an_ambiguous_encoding_is_refused_with_its_readings_as_options(gm, kind, text):
    receipt_before = gm.get_json("/api/room")["receipt"]
    error = upload_file(gm, kind, text.encode("cp1252")).json()["error"]
    assert error["code"] == "ambiguous-encoding"
    assert error["message"].startswith("party.csv is not Unicode")
    assert "--" not in error["message"]
    assert {"value": "cp1252", "label": "'Hélène' (cp1252)"} in error["options"]
    assert gm.get_json("/api/room")["receipt"] == receipt_before


def test_an_uploaded_hidden_character_is_withheld_from_the_players(rb, gm):
    lines = upload_file(gm, "characters", "Name,HP,Secret\nAda,5,\nLich,50,yes\n").json()["lines"]
    assert lines == ["Added: Ada and Lich", "Hidden from the players: Lich"]
    assert "Lich" not in rb.run_ok("export")


def test_only_the_gm_can_hide_a_character_with_a_trait(rb):
    rb.run_ok("init Keep --preset d20")
    body = {"action": "character add", "values": {"name": "Lich", "traits": ["hidden=yes"]}}
    with RoomServer("--player", "Ann") as server:
        response = server.create_client("Ann").post("/api/commands", json=body)
        assert response.status_code == 403
        assert "hidden character" in response.json()["error"]["message"]
        assert server.create_client("GM").post("/api/commands", json=body).is_success
    assert "Lich" not in rb.run_ok("export")
