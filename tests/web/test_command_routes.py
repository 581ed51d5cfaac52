"""Players' dice, secrets, idempotent retries and the event stream, through the room's API."""

import hmac
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256

import pytest

from tests.support.postgres_fixtures import postgres_url  # noqa: F401
from tests.support.served_room import RoomServer
from tests.support.terminal import ROOT, filter_by_type

STATS = "primary=18 action=15 reaction=16 resistance=13"


@pytest.fixture
def party_campaign(rb):
    rb.run_ok("init Test --system d100")
    rb.run_script(
        f"""character add Leslie {STATS} --player Ann
        character add Russell {STATS} --player Bob
        character add Thug {STATS} --npc
        session start"""
    )
    return rb


@pytest.fixture
def room(party_campaign):
    with RoomServer("--player", "Cy") as server:
        yield server
        assert server.log == ""


def get_head(rb):
    return rb.run_json("show")["n"]


def test_a_players_dice_derive_from_their_words_and_the_commitment_they_saw(rb, room):
    ann = room.create_client("Ann")
    result = ann.run_ok("roll 1d16 --by Leslie", words="lucky socks")
    assert ann.run_refused("roll 1d16", words="lucky socks") == "refused"
    assert ann.run_refused("roll 1d16", words="") == "usage"
    seed = rb.run_json("session end")["events"][-1]["seed"]
    key = sha256(f"own:{result['commitment']}:lucky socks".encode()).hexdigest()
    block = hmac.digest(bytes.fromhex(seed), f"{key}:1:0".encode(), "sha256")
    assert result["events"][1]["dice"][0]["faces"] == [block[3] % 16 + 1]

    assert ann.run_refused("roll 1d16") == "no-session"
    rb.run_ok("session start")
    assert ann.run_refused("roll 1d16", commitment=result["commitment"]) == "stale"


def test_a_command_sent_many_times_with_one_id_is_recorded_once(rb, room):
    ann, head_before = room.create_client("Ann"), get_head(rb)
    with ThreadPoolExecutor(4) as executor:
        results = list(executor.map(lambda _: ann.run_ok("roll 1d100", id="once"), range(4)))
    assert sorted(result["repeated"] for result in results) == [False, True, True, True]
    assert all(result["events"] == results[0]["events"] for result in results)
    assert get_head(rb) == head_before + 2
    assert ann.run_refused("roll 1d6", id="once") == "id-reused"
    assert not room.create_client("Bob").run_ok("roll 1d100", id="once")["repeated"]
    for line in ("roll 1d6 --as GM", "--as Bob roll 1d6", "roll 1d6 --id other"):
        assert ann.run_refused(line) == "forbidden"


def test_concurrent_commands_succeed_or_fail_independently(rb, room):
    ann, bob, gm = map(room.create_client, ("Ann", "Bob", "GM"))
    attack_n = gm.run_ok("attack Thug Russell")["events"][-1]["n"]
    requests = [(ann, "roll 1d6"), (ann, "roll 0d6"), (bob, "defend Russell"), (gm, "note hm")] * 6
    with ThreadPoolExecutor(len(requests)) as executor:
        statuses = list(
            executor.map(lambda request: request[0].post_command(request[1]).status_code, requests)
        )
    assert statuses[0::4] == statuses[3::4] == [200] * 6
    assert statuses[1::4] == [409] * 6
    assert sorted(statuses[2::4]) == [200, *[409] * 5]
    commands = [
        event for event in rb.run_json("log --type command")["events"] if event["n"] > attack_n
    ]
    assert len(commands) == 13
    assert rb.run_json("verify")["ok"]


def test_a_players_formula_is_described_with_its_dropped_and_rerolled_dice(room):
    events = room.create_client("Ann").run_ok("roll 20d2r1kh1+@action --by Leslie", words="mine")[
        "events"
    ]
    (roll,) = filter_by_type(events, "rolled")
    (dice,) = roll["dice"]
    breakdown = json.dumps(roll["feed"]["line"]["reasons"])
    assert (roll["words"], breakdown.count("(2)")) == ("mine", 19)
    assert breakdown.count("(1r)") == dice["faces"].count(1)


def test_an_attack_on_a_players_character_waits_for_their_own_dice(rb, room):
    ann, bob, gm = map(room.create_client, ("Ann", "Bob", "GM"))
    assert ann.run_ok("attack Leslie Thug")["events"][-1]["type"] in ("missed", "damaged")
    first = ann.run_ok("attack Leslie Russell")["events"][-1]
    second = gm.run_ok("attack Thug Russell")["events"][-1]
    assert first["type"] == second["type"] == "defence-awaited"
    rolls = filter_by_type(
        bob.run_ok("defend Russell", words="mine", answers=first["n"])["events"], "rolled"
    )
    assert {(roll["who"], roll["words"]) for roll in rolls} == {("Russell", "mine")}
    assert bob.run_refused("defend Russell", answers=first["n"]) == "stale"


def test_stats_are_rolled_once_and_only_while_a_gm_is_in_the_room(rb, room):
    cy, line = room.create_client("Cy"), "character roll Vera --powers 1 --witness Nobody"
    assert cy.run_refused(line) == "no-witness"
    with room.create_client("GM").open_stream() as gm:
        assert gm.read_present_seats() == [{"role": "gm", "name": "GM"}]
        assert cy.run_refused(f"{line} --player Bob") == "forbidden"
        cy.run_ok(line)
        assert cy.run_refused(line) == "refused"
        assert cy.run_refused(line.replace("Vera", "Spare")) == "forbidden"
    sheet = rb.run_json("show Vera")
    assert (sheet["player"], sheet["witness"], len(sheet["scores"])) == ("Cy", "GM", 4)


def test_a_refusal_never_depends_on_dice_that_it_does_not_record(rb, room):
    """Leslie is dying, so the contest starts only if she passes an exertion roll:
    about half the time.
    """
    rb.run_script(
        "character set Thug dice=table\nhurt Leslie 205\ncharacter set Russell dice=table"
    )
    ann, head_before = room.create_client("Ann"), get_head(rb)
    for _ in range(15):
        assert ann.run_refused("check Leslie action --against Thug:action") == "refused"
    assert room.create_client("Bob").run_refused("check Russell action") == "refused"
    assert get_head(rb) == head_before
    for target in ("Thug", "Russell") * 7:
        assert ann.run_ok(f"attack Leslie {target}")["events"][-1]["type"] in (
            "exerted",
            "defence-awaited",
        )


def test_odds_are_exact_and_reveal_nothing_about_the_dice(rb, room):
    head_before, line = get_head(rb), "check Leslie action --target 76"
    odds = room.create_client("Ann").post("/api/odds", json={"command": line}).json()
    assert odds == {"success": 0.4, "percent": "40%", "lines": []}  # 61 to 100, plus 15.
    preview = room.create_client("GM").post("/api/odds", json={"command": "session end"}).json()
    assert preview["lines"] == [
        "This reveals the session's seed, so that anyone can check its dice.",
        "The dice of secret rolls become public, but not what they were for.",
        "Nothing in the session can be undone afterwards.",
    ]
    assert get_head(rb) == head_before


def test_an_audits_lines_and_outline_have_the_same_text(room):
    n = room.create_client("Ann").run_ok("attack Leslie Thug")["events"][1]["n"]
    audit = room.create_client("Spectators").get_json(f"/api/audit/{n}")
    assert audit["outline"][0][:2] == ["heading", n]
    assert {kind for kind, _, _ in audit["outline"]} == {"heading", "event", "remark"}
    texts = [(f"#{n}" if n else "") + "".join(pieces) for _, n, pieces in audit["outline"]]
    assert texts == [line.lstrip() for line in audit["lines"]]


def test_only_the_gm_sees_secrets_until_the_session_reveals_its_rolls(rb, room):
    ann, gm, head_before = room.create_client("Ann"), room.create_client("GM"), get_head(rb)
    with ann.open_stream() as ann_stream, gm.open_stream() as gm_stream:
        rb.run_script("roll 1d20 --for ambush --secret\nnote butler --secret\nattack Leslie Thug")
        ann_events = ann_stream.read_until(get_head(rb))
        gm_text = json.dumps(gm_stream.read_until(get_head(rb)))
    assert "ambush" in gm_text
    assert "butler" in gm_text
    assert [event["type"] for event in ann_events[:6]] == ["withheld"] * 5 + ["command"]

    paths = ["/api/room", "/api/events", "/api/board", "/api/export", "/fights/1", "/recaps/1"]
    paths += [f"/api/audit/{head_before + n}" for n in (1, 2, 3, 4, 5)]
    for client in (ann, room.create_client("Spectators")):
        response_texts = [
            client.request_with_retry("GET", path).raise_for_status().text for path in paths
        ]
        all_text = "".join(response_texts) + json.dumps(ann_stream.messages)
        for secret in ("ambush", "butler", "secret_rolls"):
            assert secret not in all_text
    rb.run_ok("session end")
    text_after_session = json.dumps(ann.get_json("/api/events"))
    assert "1d20" in text_after_session
    assert "ambush" not in text_after_session
    assert "butler" not in text_after_session


def test_a_reconnecting_stream_receives_every_event_exactly_once(rb, room):
    spectator = room.create_client("Spectators")
    with spectator.open_stream("?after=0") as stream:
        rb.run_ok("roll 1d6")
        received = stream.read_until(get_head(rb))
    assert room.stop() == 0
    rb.run_script("roll 1d6\n" * 600)
    room.start()
    with spectator.open_stream(headers={"Last-Event-ID": str(received[-1]["n"])}) as stream:
        room.create_client("Ann").run_ok("roll 1d6")
        rb.run_script("roll 1d6\n" * 300)
        received += stream.read_until(get_head(rb))
    assert [event["n"] for event in received] == list(range(1, get_head(rb) + 1))
    assert spectator.get(f"/api/stream?after={get_head(rb) + 1}").status_code == 404


def test_the_download_verifies_against_the_receipts_that_the_room_gave(rb, room, tmp_path):
    ann = room.create_client("Ann")
    receipt = ann.run_ok("roll 2d6")["receipt"]
    assert ann.get_json(f"/api/receipts?n={get_head(rb)},999")["receipts"] == [receipt]
    (tmp_path / "saved.jsonl").write_bytes(ann.get("/api/export").content)
    assert rb.run_json("verify saved.jsonl --receipt", receipt)["ok"]


def test_the_bot_in_the_docs_rolls_and_listens(room):
    page = (ROOT / "docs" / "room-api.md").read_text(encoding="utf-8")
    code = page.partition("```python\n")[2].partition("```")[0]
    no_proxy_env = os.environ | {"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}
    program = [sys.executable, "-c", code, room.links["Ann"]]
    with subprocess.Popen(program, stdout=subprocess.PIPE, text=True, env=no_proxy_env) as bot:
        receipt, description = bot.stdout.readline(), bot.stdout.readline()
        bot.terminate()
    assert receipt.strip() == room.create_client("GM").get_json("/api/room")["receipt"]
    assert "2d6 for luck" in description


@pytest.mark.postgres
def test_two_rooms_on_one_postgresql_campaign_stay_consistent(rb, postgres_url, monkeypatch):  # noqa: F811
    monkeypatch.setenv("ROLLBOOK_LEDGER", postgres_url)
    rb.run_ok("init Test --system freeform")
    rb.run_script("character add Leslie --player Ann\nsession start")
    with RoomServer() as first_room, RoomServer() as second_room:
        first_client = first_room.create_client("Ann")
        second_client = second_room.create_client(token=first_room.get_token("Ann"))
        with (
            first_client.open_stream("?after=0") as first_stream,
            second_client.open_stream("?after=0") as second_stream,
        ):
            with ThreadPoolExecutor(2) as executor:
                list(
                    executor.map(
                        lambda client: client.run_ok("roll 1d6"), [first_client, second_client] * 5
                    )
                )
            received = first_stream.read_until(get_head(rb))
            assert second_stream.read_until(get_head(rb)) == received
            assert len(filter_by_type(received, "rolled")) == 10
            assert not first_client.run_ok("roll 1d8", id="once")["repeated"]
            assert second_client.run_ok("roll 1d8", id="once")["repeated"]
            assert first_room.create_client("GM").delete("/api/links?name=Ann").status_code == 200
            list(second_stream)
        assert second_client.get("/api/room").status_code == 401
    assert rb.run_json("verify")["ok"]
