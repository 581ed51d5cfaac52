"""Setting up a campaign with `rollbook start` in an empty directory, and seating the players."""

import socket
import sys
from pathlib import Path

import httpx
import pytest

from tests.support.served_room import TIMEOUT_SECONDS, RoomServer, SetupServer

PROGRAM_WITH_FAKE_LAN = [
    sys.executable,
    "-c",
    "import rollbook.web.network as network; network.list_lan_addresses = lambda: ['127.0.0.2'];"
    "from rollbook.cli.launch import main; main()",
]
"""The program, patched to take a second loopback address as its address on the local network."""


def create_campaign(room, **settings):
    """Submit `settings` to the setup page, wait for the room, and return a client for the GM."""
    response = room.create_client("GM").post("/api/campaign", json=settings)
    assert response.status_code == 200, response.text
    return room.wait_until_open(response.json()["link"])


def get_status_and_message(response):
    return response.status_code, response.json()["error"]["message"]


@pytest.mark.parametrize(
    "game",
    ["bgrade", "d100", "freeform d20", "freeform percentile", "freeform 2d6", "freeform pool"],
)
def test_each_game_starts_with_heroes_to_claim_and_hidden_foes(rb, game):
    system, _, preset = game.partition(" ")
    with SetupServer() as room:
        gm = create_campaign(room, system=system, preset=preset, name="The Keep", ready_made=True)
        characters = gm.get_json("/api/room")["table"]["characters"]
        assert {(character["npc"], character["hidden"]) for character in characters} == {
            (False, False),
            (True, True),
        }
        ann = room.create_client(token=gm.create_invite_link("Ann").partition("#")[2])
        claim = ann.get_json("/api/controls")["controls"][0]
        body = {"action": claim["action"], "values": claim["values"]}
        assert ann.post("/api/commands", json=body).status_code == 200
        assert len(ann.get_json("/api/controls")["characters"]) == 1
        assert room.log == ""
    report = rb.run_json("verify")
    assert (report["ok"], "sheet_changes" in report["notable"]) == (True, False)


def test_a_second_start_opens_the_same_campaign(rb):
    with SetupServer() as room:
        create_campaign(room, system="d100", name="Rooftops")
    with SetupServer() as room:
        room_info = room.create_client("GM").get_json("/api/room")
    assert (room_info["table"]["campaign"], room_info["seat"]["role"]) == ("Rooftops", "gm")


def test_the_demo_creates_no_ledger_in_the_working_directory(rb):
    with SetupServer() as room:
        past = create_campaign(room, system="bgrade", demo=True).get_json("/api/past")
    assert past["fights"]
    assert not past["has_imports"]
    assert not Path("campaign.rollbook").exists()


def test_invalid_settings_or_an_unknown_token_create_nothing_and_the_gm_can_retry(rb):
    with SetupServer() as room:
        valid_settings = {"system": "d100", "name": "Rooftops"}
        assert (
            room.create_client(token="rb_" + "0" * 48)
            .post("/api/campaign", json=valid_settings)
            .status_code
            == 401
        )
        for invalid_settings in (
            {"system": "chess"},
            {"name": ""},
            {"name": "x" * 999},
            {"preset": "d21"},
        ):
            status, message = get_status_and_message(
                room.create_client("GM").post(
                    "/api/campaign", json=valid_settings | invalid_settings
                )
            )
            assert (status, "--" in message) == (409, False), message
        assert list(Path().iterdir()) == []
        assert (
            create_campaign(room, **valid_settings).get_json("/api/room")["table"]["campaign"]
            == "Rooftops"
        )


def test_the_room_does_not_listen_on_the_network_until_the_gm_enables_it(duel_campaign):
    with SetupServer(program=PROGRAM_WITH_FAKE_LAN) as room:
        gm, port = room.create_client("GM"), httpx.URL(room.url).port
        assert gm.get_json("/api/links")["reach"] == "computer"
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.2", port), TIMEOUT_SECONDS)

        assert gm.post("/api/network", json={"address": "127.0.0.2"}).status_code == 200
        origin, _, token = gm.create_invite_link("Leslie").partition("/#")
        assert (origin, gm.get_json("/api/links")["reach"]) == (
            f"http://127.0.0.2:{port}",
            "network",
        )
        phone = room.create_client(token=token)
        assert phone.get(f"{origin}/api/room").json()["seat"]["name"] == "Leslie"
        assert room.create_client().get(f"{origin}/api/room").status_code == 401
        assert room.log == ""


@pytest.fixture
def room(rb):
    rb.run_ok("init Keep --preset d20")
    rb.run_script(
        "character add Vera hp=9 --player Cy\ncharacter add Pip hp=7\ncharacter add Orc --npc"
    )
    with RoomServer("--as", "Sam") as server:
        server.links["Newcomers"] = server.create_client("Sam").create_invite_link("Newcomers")
        yield server
        assert server.log == ""


@pytest.mark.parametrize("name", ["sam", "SAM", "gm", "cy", "spectators", "Newcomers"])
def test_a_new_player_never_gets_a_seat_that_is_taken(room, name):
    joined = room.create_client("Newcomers").post("/api/join", json={"name": name})
    invited = room.create_client("Sam").post("/api/links", json={"name": name, "new": True})
    assert [response.json()["error"]["code"] for response in (joined, invited)] == [
        "name-taken"
    ] * 2


def test_a_newcomer_gets_one_character_and_cannot_take_anothers(room):
    link = room.create_client("Newcomers").post("/api/join", json={"name": "Ann"}).json()["link"]
    ann = room.create_client(token=link.partition("#")[2])
    for line in (
        "character claim Vera",
        "character claim Orc",
        "character claim Pip",  # Pip has a link of his own.
        "character add Zed --npc",
        "character add Zed player=Cy",
        "character add Zed --count 2",
    ):
        assert ann.post_command(line).status_code in (403, 409), line
    ann.run_ok("character add Zed hp=8")
    assert [character["name"] for character in ann.get_json("/api/controls")["characters"]] == [
        "Zed"
    ]
    assert ann.post_command("character add Zed2 hp=8").status_code in (403, 409)


def test_the_gm_cannot_revoke_the_link_that_they_are_using(room):
    gm = room.create_client("Sam")
    other = room.create_client(token=gm.create_invite_link("Sam").partition("#")[2])
    assert gm.delete("/api/links?name=Sam").status_code == 200
    assert (gm.get_status("GET", "/api/room"), other.get_status("GET", "/api/room")) == (200, 401)
