"""Links, and the requests that the room refuses before it parses a command."""

import signal
import socket
from pathlib import Path

import pytest

from rollbook.domain.core.errors import BadUsage, Refused
from rollbook.web.links import build_room_address
from rollbook.web.rate_limit import RateLimiter
from tests.support.served_room import RoomServer


@pytest.fixture
def room(duel_campaign):
    duel_campaign.run_ok("character set Leslie player=Ann")
    duel_campaign.run_ok("character add Thug --npc")
    duel_campaign.run_ok("character add Mole --player gm")
    with RoomServer() as server:
        yield server
        assert server.log == ""


def test_there_are_links_for_the_gm_the_players_and_spectators(room):
    seats = [(link["role"], link["name"]) for link in room.startup_info["links"]]
    players = [("player", "Ann"), ("player", "Russell")]
    assert seats == [("gm", "GM"), *players, ("spectator", "Spectators")]
    assert room.startup_info["url"] == f"http://127.0.0.1:{room.port}"
    assert (
        room.create_client("Russell").get_json("/api/controls")["characters"][0]["name"]
        == "Russell"
    )


def test_a_link_survives_a_restart_and_its_token_is_never_stored(rb, room):
    ann, token = room.create_client("Ann"), room.get_token("Ann")
    assert ann.run_refused(["dispute", "4", f"see {room.links['Ann']}"]) == "refused"
    assert ann.run_refused("dispute 4 no", id=token) == "refused"
    assert ann.get(f"/api/nowhere?{token}").status_code == 404
    assert room.stop(signal.SIGINT) == 0
    assert [file.name for file in Path().iterdir()] == ["campaign.rollbook"]
    assert token[3:].encode() not in Path("campaign.rollbook").read_bytes()
    room.start()
    assert ann.get_json("/api/room")["seat"] == {"role": "player", "name": "Ann"}


def test_revoking_ends_all_of_a_players_links_and_their_stream(rb, room):
    gm, first = room.create_client("GM"), room.create_client("Ann")

    def create_client_with_new_link():
        link = gm.post("/api/links", json={"name": "ann"}).json()["link"]
        return room.create_client(token=link.partition("#")[2])

    second = create_client_with_new_link()
    with second.open_stream() as stream:
        stream.read_present_seats()
        assert "Did you mean Ann?" in rb.run_refused("serve --revoke An")
        rb.run_ok("serve --revoke Ann")
        list(stream)
    clients = (first, second, create_client_with_new_link(), room.create_client("Russell"))
    assert [client.get("/api/room").status_code for client in clients] == [401, 401, 200, 200]


def test_other_hosts_and_other_sites_are_refused(room):
    """Every request goes to the room on loopback. Other hosts appear only in its headers."""
    gm = room.create_client("GM")
    for headers, code in [
        ({"Host": "elsewhere.example"}, "foreign-host"),
        ({"Host": "elsewhere.example@localhost"}, "foreign-host"),
        ({"Host": "[::1"}, "foreign-host"),
        ({"Origin": "https://elsewhere.example"}, "cross-site"),
        ({"Origin": "http://127.0.0.1:1"}, "cross-site"),
        ({"Origin": "null"}, "cross-site"),
        ({"Sec-Fetch-Site": "cross-site"}, "cross-site"),
    ]:
        response = gm.post("/api/commands", json={"command": "roll 1d6"}, headers=headers)
        assert (response.status_code, response.json()["error"]["code"]) == (403, code)
    assert gm.get("/", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 200
    assert gm.get("/api/room", headers={"Host": f"localhost:{room.port}"}).status_code == 200
    for path in ("/", "/api/room", "/nowhere"):
        policy = gm.get(path).headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy


def test_behind_a_proxy_the_room_uses_the_url_option(duel_campaign):
    with RoomServer("--url", "https://Table.example/", port=find_free_port()) as room:
        assert room.links["GM"].startswith("https://table.example/#rb_")
        for host in ("table.example", f"127.0.0.1:{room.port}"):
            headers = {"Host": host, "Origin": "https://table.example"}
            assert room.create_client("GM").get("/api/room", headers=headers).status_code == 200


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def test_bad_requests_get_an_error_and_record_nothing(rb, room):
    gm, head_before = room.create_client("GM"), rb.run_json("show")["n"]
    padded = b'{"command": "roll 1d6"}'.ljust(64 * 1024 + 1)
    for content in (padded, iter([padded[:40_000], padded[40_000:]])):
        assert gm.post("/api/commands", content=content).status_code == 413
    assert gm.post("/api/odds", content=padded[:-1]).status_code == 200
    for body in (b"", b"[", b"\xff", b"[" * 50_000, b'{"command": 5}', b'{"command": "\\ud800"}'):
        assert gm.post("/api/commands", content=body).status_code == 400
    lines = ["", 'note "', "show", "serve", "export -o x", "run x", "import x", "roll --help"]
    lines += ["character import x", "roll 1d6 --ledger x", "roll 1d6 --dice ask", "--version"]
    lines += ["check Leslie action --target 5 --against Russell:action"]
    for line in lines:
        assert gm.run_refused(line) == "usage", line
    for path in ("events?after=-1", "audit/x", "receipts", f"events?limit={'9' * 30}"):
        assert gm.get(f"/api/{path}").status_code == 400
    for path in ("/api/audit/999", "/api/characters/1", "/fights/1", "/recaps/0", "/static/x.js"):
        assert gm.request_with_retry("GET", path).status_code == 404, path
    assert gm.put("/api/commands").status_code == 405
    assert rb.run_json("show")["n"] == head_before


def test_rate_limiting_one_client_does_not_affect_others(room):
    anonymous = room.create_client()
    ann = room.create_client("Ann")
    russell = room.create_client("Russell")
    assert any(anonymous.get("/api/room").status_code == 429 for _ in range(2_000))
    assert any(ann.post("/api/commands", content=b"{}").status_code == 429 for _ in range(2_000))
    assert russell.post("/api/commands", json={"command": "dispute 4 no"}).status_code == 200


def test_a_rate_limit_refills_over_time_up_to_its_burst():
    now = [0]
    rate_limit = RateLimiter(burst=3, per_second=2, clock=lambda: now[0])
    for now[0], allowed_count in ((0, 3), (1, 2), (100, 3)):
        for _ in range(allowed_count):
            rate_limit.consume_tokens("Ann")
        with pytest.raises(Refused):
            rate_limit.consume_tokens("Ann")
    rate_limit.consume_tokens("Bob", 3)


def test_serve_says_why_it_cannot_start(duel_campaign):
    with socket.create_server(("127.0.0.1", 0)) as occupied_socket:
        assert "--port" in duel_campaign.run_refused(
            "serve --port", occupied_socket.getsockname()[1]
        )
    assert "no path" in duel_campaign.run_refused(
        "serve --port 0 --url table.example/room", status=2
    )
    duel_campaign.run_ok("export -o copy.jsonl")
    assert "read-only" in duel_campaign.run_refused("serve --ledger copy.jsonl", status=3)


def test_links_begin_with_an_address_that_others_can_use():
    assert build_room_address("::1", 8620).origin == "http://[::1]:8620"
    assert build_room_address("0.0.0.0", 80).origin == f"http://{socket.gethostname().lower()}"
    assert build_room_address("::1", 1, "https://a.example:443").origin == "https://a.example"
    for url in ("ftp://a.example", "https://a.example/room", "https://a.example:x", "https://"):
        with pytest.raises(BadUsage):
            build_room_address("::1", 1, url)
