"""Creating a campaign on the start page from an uploaded log."""

import io
import zipfile
from pathlib import Path

import pytest

from tests.support.served_room import SetupServer
from tests.support.terminal import ROOT


@pytest.fixture
def world_zip():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path in (ROOT / "examples/drowned-bell").rglob("*.*"):
            archive.write(path, path.relative_to(ROOT))
    return buffer.getvalue()


def upload_log(client, content, name="backup.zip", **params):
    return client.post("/api/files/campaign", params={"name": name, **params}, content=content)


@pytest.mark.parametrize("publish_damage", ["", "1"])
def test_a_zip_becomes_a_campaign_whose_hit_points_are_secret_unless_published(
    rb, world_zip, publish_damage
):
    with SetupServer() as room:
        params = {"publish-damage": publish_damage}
        result = upload_log(room.create_client("GM"), world_zip, **params).json()
        gm = room.wait_until_open(result["link"])
        assert gm.get_json("/api/room")["table"]["campaign"] == "The Drowned Bell"
        assert result["replay"] == ("/fights/1" if publish_damage else "/fights/1?gm=1")
        assert "Vera takes 23" in gm.get(result["replay"]).text
    assert ("Vera takes 23" in rb.run_ok("replay")) == bool(publish_damage)


def test_a_trial_or_a_failed_import_creates_nothing_and_the_gm_can_retry(rb, world_zip):
    with SetupServer() as room:
        gm, stranger = room.create_client("GM"), room.create_client(token="rb_" + "0" * 48)
        assert upload_log(stranger, world_zip).status_code == 401
        assert upload_log(gm, world_zip, trial=1).json().keys() == {"lines"}
        assert upload_log(gm, b"1\n" * (32 * 2**20 + 1)).status_code == 413
        for content in (b"", world_zip[:500], b"4\n17\n20\n"):
            response = upload_log(gm, content)
            message = response.json()["error"]["message"]
            assert (response.status_code, "--" in message, "/tmp" in message) == (409, False, False)
        error = upload_log(gm, "Name,Die,Face\nHélène,d20,17\n".encode("cp1252")).json()["error"]
        assert "cp1252" in [option["value"] for option in error["options"]]
        assert list(Path().iterdir()) == []

        result = upload_log(gm, b"4\n17\n20\n", "notebook.txt", sides=20, by="Ann").json()
        assert result["replay"] is None
        room_info = room.wait_until_open(result["link"]).get_json("/api/room")
        assert room_info["table"]["campaign"] == "notebook"


def test_the_link_in_the_terminal_opens_the_room_after_the_import(rb, world_zip):
    with SetupServer() as room:
        assert upload_log(room.create_client("GM"), world_zip).status_code == 200
        gm = room.wait_until_open(room.links["GM"])
        assert gm.get_json("/api/room")["seat"]["role"] == "gm"
