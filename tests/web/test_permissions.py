"""Every route and every command, from every kind of seat."""

import pytest

from rollbook.application.commands.declaration import Action
from rollbook.application.parsing.catalogue import build_catalogue
from rollbook.application.parsing.command_line import split_line
from rollbook.web.app import ROUTES
from tests.support.room_patches import disable_rate_limits
from tests.support.served_room import RoomServer
from tests.support.terminal import filter_by_type
from tests.web.scripted_sessions import create_campaign, iter_script_lines


@pytest.fixture
def room(rb):
    create_campaign(rb, "d100")
    with RoomServer(patches=[disable_rate_limits]) as server:
        yield server


def test_each_command_is_allowed_for_exactly_the_permitted_seats(rb, room):
    """The routes do not depend on the game. test_forms.py checks each game's permissions."""
    clients = {name: room.create_client(name) for name in ("GM", "Ann", "Bob", "Spectators")}
    anonymous = room.create_client()
    for permission, line in iter_script_lines(
        "d100", lambda: clients["GM"].get_json("/api/room")["n"]
    ):
        allowed = {"any": {"Ann", "Bob"}, "Ann": {"Ann"}, "GM": set()}[permission] | {"GM"}
        receipt_before = clients["GM"].get_json("/api/room")["receipt"]
        for name, client in clients.items():
            for path in ("/api/odds", "/api/commands")[: 1 if name in allowed else 2]:
                response = client.post(path, json={"command": line})
                assert response.status_code == (200 if name in allowed else 403), (
                    name,
                    line,
                    response.text,
                )
        assert anonymous.post("/api/commands", json={"command": line}).status_code == 401
        assert clients["GM"].get_json("/api/room")["receipt"] == receipt_before, line
        author = "GM" if permission == "GM" else "Ann"
        assert clients[author].run_ok(line)["events"][0]["author"] == author
    assert rb.run_json("verify")["ok"]


@pytest.mark.parametrize("game", ["d100", "bgrade"])
def test_the_scripts_cover_every_command(game):
    actions = [entry for entry in build_catalogue(game).values() if isinstance(entry, Action)]
    action_names = {action.name for action in actions if not action.reads_files}
    played_names = {
        " ".join(split_line(line)[:word_count])
        for _, line in iter_script_lines(game)
        for word_count in (1, 2)
    }
    assert {"roll", "fight start", "check"} <= action_names <= played_names


ALL_SEATS, GM_AND_PLAYER, GM_ONLY = {"GM", "Ann", "Spectators", "Newcomers"}, {"GM", "Ann"}, {"GM"}
ALLOWED_SEATS_BY_ROUTE = {
    "GET /api/room": ALL_SEATS,
    "GET /api/events": ALL_SEATS,
    "GET /api/stream": ALL_SEATS,
    "GET /api/board": ALL_SEATS,
    "GET /api/characters/{n}": ALL_SEATS,
    "GET /api/audit/{n}": ALL_SEATS,
    "GET /api/ruling": ALL_SEATS,
    "GET /api/receipts?n=1": ALL_SEATS,
    "GET /api/export": ALL_SEATS,
    "GET /api/export?gm=1": GM_ONLY,
    "GET /api/past": ALL_SEATS,
    "GET /fights/1": ALL_SEATS,
    "GET /fights/1?gm=1": GM_ONLY,
    "POST /fights/1": ALL_SEATS,
    "GET /recaps/1": ALL_SEATS,
    "GET /recaps/1?gm=1": GM_ONLY,
    "POST /recaps/1": ALL_SEATS,
    "GET /api/sittings": ALL_SEATS,
    "GET /api/passages": GM_ONLY,
    "GET /sittings/1": ALL_SEATS,
    "GET /sittings/1?gm=1": GM_ONLY,
    "POST /sittings/1": ALL_SEATS,
    "GET /fairness": ALL_SEATS,
    "GET /fairness?gm=1": GM_ONLY,
    "POST /fairness": ALL_SEATS,
    "GET /api/search": ALL_SEATS,
    "GET /api/what-if/{n}?faces=7": ALL_SEATS,
    "GET /api/help": GM_AND_PLAYER,
    "GET /api/controls": GM_AND_PLAYER,
    "POST /api/odds": GM_AND_PLAYER,
    "POST /api/commands": GM_AND_PLAYER,
    "POST /api/witness": {"Ann"},
    "GET /api/links": GM_ONLY,
    "POST /api/links": GM_ONLY,
    "DELETE /api/links?name=Bob": GM_ONLY,
    "POST /api/join": {"Newcomers"},
    "POST /api/seat-requests": {"Newcomers"},
    "GET /api/seat-requests/{id}": {"Newcomers"},
    "POST /api/seat-requests/{id}": GM_ONLY,
    "POST /api/network": GM_ONLY,
    "DELETE /api/network": GM_ONLY,
    "GET /api/files": GM_ONLY,
    "POST /api/files/{kind}?name=a.csv&trial=1": GM_ONLY,
    "GET /api/backup": GM_ONLY,
    "GET /api/webhook": GM_ONLY,
    "POST /api/webhook": GM_ONLY,
    "DELETE /api/webhook": GM_ONLY,
    "POST /api/webhook/posts": GM_ONLY,
}
STATUS_BY_FAILING_ROUTE = {
    "POST /api/network": 409,
    "POST /api/webhook": 400,
    "POST /api/webhook/posts": 404,
    "GET /api/seat-requests/{id}": 404,
    "POST /api/seat-requests/{id}": 404,
}
BODY_BY_PATH = {
    "/api/webhook/posts": {"json": {"subject": "fight", "number": 1}},
    "/api/links": {"json": {"name": "Cy"}},
    "/api/join": {"json": {"name": "Dee"}},
    "/api/seat-requests": {"json": {"name": "Ann"}},
    "/api/seat-requests/none": {"json": {"approve": False}},
    "/api/network": {"json": {"address": "none of its own"}},
    "/api/witness": {"json": {"device": "ab" * 8, "serial": 0, "offer": ""}},
    "/api/files/characters": {"content": "name,action,reaction,resistance\nZed,5,6,7\n"},
}


def test_each_route_is_allowed_for_exactly_the_permitted_seats(rb, room):
    assert {f"{method} {path}" for method, path, *_ in ROUTES} == {
        route.partition("?")[0].replace("/1", "/{n}") for route in ALLOWED_SEATS_BY_ROUTE
    }
    roll_n = filter_by_type(rb.run_json("attack Hero Foe")["events"], "rolled")[0]["n"]
    rb.run_ok("import - --sides 6", stdin="Date,Face\n2025-03-07,4\n")
    room.links["Newcomers"] = room.create_client("GM").create_invite_link("Newcomers")
    tokens = {name: room.get_token(name) for name in ALL_SEATS}
    tokens |= {"nobody": "", "guesser": "rb_" + "0" * 48, "revoked": room.get_token("Bob")}
    rb.run_ok("serve --revoke Bob")
    for name, token in tokens.items():
        token_client, anonymous_client = room.create_client(token=token), room.create_client()
        for route, allowed_seats in ALLOWED_SEATS_BY_ROUTE.items():
            n = roll_n if "what-if" in route else 4
            method, path = route.format(n=n, kind="characters", id="none").split()
            client, body = token_client, {}
            if method == "POST" and not path.startswith("/api/"):
                client, body = anonymous_client, {"data": {"token": token}}
            elif method == "POST":
                body = BODY_BY_PATH.get(
                    path.partition("?")[0], {"json": {"command": "dispute 4 no"}}
                )
            status_if_allowed = STATUS_BY_FAILING_ROUTE.get(route, 200)
            expected = (
                status_if_allowed if name in allowed_seats else 403 if name in ALL_SEATS else 401
            )
            assert client.get_status(method, path, **body) == expected, (name, route)
