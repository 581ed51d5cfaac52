"""The start page's list of campaigns and backups, and opening or restoring one."""

import shutil
from pathlib import Path

import pytest

from rollbook.application.maintenance.campaign_files import list_campaign_files
from tests.support.served_room import SetupServer


class ChoosingServer(SetupServer):
    """A `rollbook start` process that takes `options`."""

    def _launch(self, *args):
        return super()._launch(*args, *self.options)


@pytest.fixture
def played_campaign(duel_campaign):
    """Leave an automatic backup of session 1, and a later post that it lacks."""
    duel_campaign.run_script("session start\nroll d6")
    duel_campaign.run_ok("session end")
    duel_campaign.run_ok("post Later")
    return duel_campaign


def list_files(room):
    return room.create_client("GM").get_json("/api/campaigns")["campaigns"]


def open_file(room, path):
    link = room.create_client("GM").post("/api/campaigns/open", json={"path": path}).json()["link"]
    return room.wait_until_open(link)


def test_a_copy_counts_as_a_backup_and_an_unreadable_file_is_left_out(duel_campaign):
    duel_campaign.run_ok("backup tuesday.rollbook")
    duel_campaign.run_ok("post Later")
    duel_campaign.run_ok("backup a.rollbook")
    for name in ("Keep", "Tower"):
        duel_campaign.run_ok(f"init {name} --preset d20 --ledger {name}.rollbook")
    Path("Tower.rollbook").rename("tower-2027-01-08-backup (1).rollbook")
    Path("torn.rollbook").write_bytes(Path("Keep.rollbook").read_bytes()[:5000])
    assert {
        file.path: file.is_backup for file in list_campaign_files(Path("campaign.rollbook"))
    } == {
        "campaign.rollbook": False,
        "Keep.rollbook": False,
        "a.rollbook": True,
        "tuesday.rollbook": True,
        "tower-2027-01-08-backup (1).rollbook": True,
    }


def test_one_campaign_opens_at_once_and_several_are_listed_unless_one_is_named(played_campaign):
    played_campaign.run_ok("backup tuesday.rollbook")
    with ChoosingServer() as room:
        assert room.create_client("GM").get_json("/api/room")["table"]["campaign"] == "Duel"
    played_campaign.run_ok("init Keep --preset d20 --ledger keep.rollbook")
    with ChoosingServer("--ledger", "campaign.rollbook") as room:
        assert room.create_client("GM").get_json("/api/room")["table"]["campaign"] == "Duel"
    with ChoosingServer() as room:
        assert {file["name"] for file in list_files(room) if not file["is_backup"]} == {
            "Keep",
            "Duel",
        }
        assert room.create_client().get("/api/campaigns").status_code == 401
        reconnection = room.create_client().get("/api/room").json()["error"]
        assert reconnection["message"].startswith("The GM is choosing a campaign.")
        unlisted = room.create_client("GM").post("/api/campaigns/open", json={"path": "x.rollbook"})
        assert unlisted.status_code == 404
        assert open_file(room, "keep.rollbook").get_json("/api/room")["table"]["campaign"] == "Keep"


def test_a_damaged_ledger_leads_to_its_backups_and_a_restore_overwrites_nothing(played_campaign):
    Path("campaign.rollbook").write_bytes(b"damaged")
    with ChoosingServer() as room:
        [backup] = list_files(room)
        events = open_file(room, backup["path"]).get_json("/api/events")["events"]
    assert (events[-1]["type"], events[-1]["last"]) == ("restored", backup["event_count"])
    assert Path("campaign.rollbook").read_bytes() == b"damaged"
    assert played_campaign.run_json("verify --ledger campaign-restored.rollbook")["ok"]


def test_a_saved_backup_is_restored_in_an_empty_directory_and_another_file_is_refused(
    played_campaign,
):
    content = Path("campaign.rollbook").read_bytes()
    Path("campaign.rollbook").unlink()
    shutil.rmtree("campaign-backups")
    with ChoosingServer() as room:
        gm = room.create_client("GM")
        refusal = gm.post("/api/files/backup?name=notes.txt", content=b"Dear diary").json()["error"]
        assert refusal["message"].startswith("notes.txt "), refusal
        assert list(Path().iterdir()) == []
        room.wait_until_open(gm.post("/api/files/backup", content=content).json()["link"])
    assert "Later" in played_campaign.run_ok("log")


def test_a_new_campaign_beside_an_old_one_gets_its_own_file(duel_campaign):
    with ChoosingServer("--choose") as room:
        body = {"system": "d100", "name": "Rooftops"}
        room.wait_until_open(
            room.create_client("GM").post("/api/campaign", json=body).json()["link"]
        )
    assert {file.path: file.name for file in list_campaign_files(Path("campaign.rollbook"))} == {
        "campaign.rollbook": "Duel",
        "campaign-2.rollbook": "Rooftops",
    }
