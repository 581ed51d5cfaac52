"""Searches, what-ifs, help, and the size of an update."""

import json

import pytest

from tests.support.served_room import RoomServer
from tests.support.terminal import PROGRAM, filter_by_type

STATS = "primary=18 action=15 reaction=16 resistance=13"


@pytest.fixture
def room(request, duel_campaign):
    """Yield a room. An indirect parameter is its `program`."""
    duel_campaign.run_script(
        "session start\n"
        'roll 1d6 --by Leslie --for "the locked door" --dice 3\n'
        'roll 1d6 --for "the secret door" --secret --dice 4\n'
        "fight start Roof Leslie vs Russell\n"
        "attack Russell Leslie --dice 90,75,20\n"
        "post Mind the door --by Russell"
    )
    with RoomServer(program=getattr(request, "param", None)) as server:
        yield server
        assert server.log == ""


def search_command_types(client, query):
    events = client.get_json(f"/api/search?{query}")["events"]
    return [event["command"]["type"] for event in events if event["type"] == "command"]


def test_a_search_returns_whole_commands_that_match_every_filter(duel_campaign, room):
    leslie_id, client = duel_campaign.run_json("show Leslie")["id"], room.create_client("Leslie")
    assert search_command_types(client, "text=DOOR") == ["roll", "post"]
    assert search_command_types(client, "text=door+locked") == ["roll"]
    assert search_command_types(client, "text=door&fight=1") == ["post"]
    assert search_command_types(client, "text=door&rolls=1") == ["roll"]
    assert search_command_types(client, f"against={leslie_id}") == ["attack"]
    assert search_command_types(client, f"who={leslie_id}&text=door") == ["roll"]
    assert search_command_types(client, "text=%25") == []


def test_only_the_gm_can_find_a_secret_roll_or_run_a_what_if_on_it(duel_campaign, room):
    assert search_command_types(room.create_client("GM"), "text=secret+door") == ["roll"]
    assert search_command_types(room.create_client("Leslie"), "text=secret+door") == []
    secret_roll_n = duel_campaign.run_json("log --type rolled --gm")["events"][1]["n"]
    path = f"/api/what-if/{secret_roll_n}?faces=1"
    assert [room.create_client(name).get_status("GET", path) for name in ("GM", "Leslie")] == [
        200,
        409,
    ]


def test_a_search_is_paginated_by_the_before_cursor(duel_campaign, room):
    duel_campaign.run_script("\n".join(f"note tick {n}" for n in range(600)))
    texts, before = [], 0
    while before is not None:
        page = room.create_client("Leslie").get_json(f"/api/search?text=tick&before={before}")
        texts[:0] = (event["text"] for event in filter_by_type(page["events"], "noted"))
        before = page["before"]
    assert texts == [f"tick {n}" for n in range(600)]


@pytest.mark.parametrize("room", [PROGRAM], indirect=True, ids=["in a worker process"])
def test_a_what_if_stores_nothing_and_its_refusal_names_no_flag(duel_campaign, room):
    client = room.create_client("Leslie")
    roll_n = duel_campaign.run_json("log --type rolled")["events"][-3]["n"]
    receipt_before = client.get_json("/api/room")["receipt"]
    assert "200" in " ".join(client.get_json(f"/api/what-if/{roll_n}?faces=1")["lines"])
    for faces in ("", "101", "1,2", "many"):
        response = client.request_with_retry(
            "GET", f"/api/what-if/{roll_n}", params={"faces": faces}
        )
        assert response.status_code in (400, 409)
        assert "--" not in response.json()["error"]["message"]
    assert client.get_json("/api/room")["receipt"] == receipt_before


def test_help_and_completion_include_only_what_a_seat_may_run_and_see(duel_campaign, room):
    duel_campaign.run_ok(f"character add Lurker {STATS} --hidden")

    def get_completions(name, line):
        return [
            word
            for word, _ in room.create_client(name).get_json(f"/api/help?line={line}")[
                "completions"
            ]
        ]

    assert get_completions("GM", "hur") == ["hurt"]
    assert get_completions("Leslie", "hur") == []
    assert get_completions("GM", "character+reveal+L") == ["Lurker"]
    assert get_completions("Leslie", "attack+Leslie+L") == ["Leslie"]
    assert (
        room.create_client("GM").get_json("/api/help?line=hurt+")["usage"].startswith("hurt NAME")
    )


def test_a_page_url_without_a_token_returns_an_html_error(room):
    response = room.create_client().get("/fights/1", headers={"Accept": "text/html"})
    assert (response.status_code, response.text[:15]) == (401, "<!doctype html>")


def test_an_update_has_only_changed_characters_however_many_are_dead(duel_campaign, room):
    gm = room.create_client("GM")

    def get_update_after(line):
        with gm.open_stream() as stream:
            stream.read_present_seats()
            stream.read_until(gm.run_ok(line)["events"][-1]["n"])
        return stream.messages[-1]

    baseline_update = get_update_after("hurt Leslie 1")
    duel_campaign.run_script(f"character add Zombie {STATS} --npc --count 100\nkill Zombie")
    gm.run_ok("note They are all dead")
    later_update = get_update_after("hurt Leslie 1")
    assert [character["card"]["name"] for character in later_update["changes"]["characters"]] == [
        "Leslie"
    ]
    assert len(json.dumps(later_update)) < 1.05 * len(json.dumps(baseline_update))
    zombie_id = duel_campaign.run_json("show Zombie7")["id"]
    assert get_update_after("character retire Zombie7")["changes"]["gone"] == [zombie_id]


def test_undoing_the_reveal_of_the_only_hidden_character_keeps_it_on_the_gms_board(
    duel_campaign, room
):
    duel_campaign.run_script(f"character add Lurker {STATS} --hidden")
    gm = room.create_client("GM")
    gm.run_ok("character reveal Lurker")
    with gm.open_stream() as stream:
        stream.read_present_seats()
        stream.read_until(gm.run_ok("undo")["events"][-1]["n"])
    changes = stream.messages[-1]["changes"]
    assert ([character["hidden"] for character in changes["characters"]], changes["gone"]) == (
        [True],
        [],
    )
