"""Witnessed dice in honest use, with a real room and devices that follow docs/format.md."""

import hmac
import signal
import threading
from hashlib import sha256
from pathlib import Path

import pytest

from rollbook.ledger import ledger as ledger_module
from rollbook.ledger.witness import protocol as writer
from tests.support.postgres_fixtures import any_ledger  # noqa: F401
from tests.support.room_patches import disable_rate_limits
from tests.support.served_room import RoomServer
from tests.support.terminal import filter_by_type
from tests.support.witnesses import FakeWitness, compute_offer_hash, run_fake_witness
from tests.web import scripted_sessions


@pytest.fixture
def witnessed_room(duel_campaign):
    """Yield a room and witnesses for Leslie and Russell.

    Afterwards, assert that the record verifies.
    """
    duel_campaign.run_ok("session start")
    with (
        RoomServer() as room,
        run_fake_witness(room, "Leslie") as leslie,
        run_fake_witness(room, "Russell") as russell,
    ):
        yield room, leslie, russell
        duel_campaign.run_ok("export -o open.jsonl")
    assert room.startup_info
    assert duel_campaign.run_json("verify")["ok"]
    assert duel_campaign.run_json("verify open.jsonl")["ok"]


@pytest.fixture
def short_answer_timeout(monkeypatch):
    monkeypatch.setattr(writer, "ANSWER_TIMEOUT_SECONDS", 1.0)


def run_and_get_rolls(rb, line):
    return filter_by_type(rb.run_json(line)["events"], "rolled")


def list_command_types(rb):
    return [
        event["command"]["type"]
        for event in filter_by_type(rb.run_json("log")["events"], "command")
    ]


def compute_first_d100(seed, character_id, draw_index):
    block = hmac.digest(seed, f"{character_id}:{draw_index}:0".encode(), "sha256")
    numbers = (int.from_bytes(block[offset : offset + 4]) for offset in range(0, 32, 4))
    return next(number % 100 + 1 for number in numbers if number < 2**32 - 2**32 % 100)


def test_the_dice_derive_from_the_call_and_every_value(any_ledger, duel_campaign, witnessed_room):  # noqa: F811
    _, leslie, russell = witnessed_room
    command_event, *events = duel_campaign.run_json("attack Russell Leslie --with primary")[
        "events"
    ]
    call_n = command_event["call"]
    call_hash = duel_campaign.run_ok("export").splitlines()[call_n - 1][9:73]
    seed = sha256(
        ":".join(
            [
                "witnessed",
                call_hash,
                command_event["value"],
                *leslie.revealed_values,
                *russell.revealed_values,
            ]
        ).encode()
    )
    rolled_events = filter_by_type(events, "rolled")
    assert [roll["dice"][0]["faces"][0] for roll in rolled_events[:2]] == [
        compute_first_d100(seed.digest(), roll["character"], 1) for roll in rolled_events[:2]
    ]
    assert {(roll["proof"], roll["call"], roll.get("index")) for roll in rolled_events} == {
        ("witnessed", call_n, None)
    }
    assert duel_campaign.run_json("verify")["witnessed"] == len(rolled_events)


@pytest.mark.parametrize("game", scripted_sessions.SCRIPTS_BY_GAME)
def test_every_command_of_every_game_runs_and_verifies_with_a_witness(rb, game):
    scripted_sessions.create_campaign(rb, game)
    with RoomServer(patches=[disable_rate_limits]) as room, run_fake_witness(room, "Ann"):
        gm = room.create_client("GM")
        for _, line in scripted_sessions.iter_script_lines(game, lambda: rb.run_json("show")["n"]):
            gm.run_ok(line)
    rb.run_ok("export -o evening.jsonl")
    for report in (rb.run_json("verify"), rb.run_json("verify evening.jsonl")):
        assert report["witnessed"] > 5
        assert report["lapsed"] == 0
    for roll in filter_by_type(rb.run_json("log")["events"], "rolled"):
        if roll["proof"] == "witnessed":
            faces = ",".join(str(face) for dice in roll["dice"] for face in dice["faces"])
            what_if = rb.run_json("audit", roll["n"], "--what-if", faces)["what_if"]
            assert (what_if["stopped"], what_if["differences"]) == (None, []), roll["told"]


def test_a_witnessed_roll_can_be_corrected_after_later_witnessed_rolls(
    duel_campaign, witnessed_room
):
    attack_rolls = run_and_get_rolls(
        duel_campaign, "attack Russell Leslie --defend-with none --bonus 100"
    )
    duel_campaign.run_ok("check Russell action")
    face = 99 if attack_rolls[1]["dice"][0]["faces"] == [100] else 100
    duel_campaign.run_ok("correct --reason cocked --dice", face, attack_rolls[1]["n"])
    resistance_total = face + 13
    assert duel_campaign.run_json("show Leslie")["health"] == 200 - max(
        0, attack_rolls[0]["total"] - resistance_total
    )


def test_kept_dice_stay_witnessed_and_a_correction_replays_witnessed_ones(rb):
    scripted_sessions.create_campaign(rb, "bgrade")
    rb.run_script("session start\nfight start Brawl Hero vs Foe\ndeclare Hero attack Foe")
    rb.run_ok("declare Foe attack Hero")
    with RoomServer() as room, run_fake_witness(room, "Ann") as ann:
        original_rolls = run_and_get_rolls(rb, "round")
        rb.run_ok("undo")
        kept_rolls = run_and_get_rolls(rb, "round --keep-dice")
        assert len(ann.revealed_values) == 1
        assert [(roll["dice"], roll["proof"]) for roll in kept_rolls] == [
            (roll["dice"], "witnessed") for roll in original_rolls
        ]
        rb.run_ok("resolve --auto")
        assert rb.run_json("audit --what-if 1,2,3,4,5,6,7", kept_rolls[0]["n"])["what_if"]["told"]
        assert rb.run_json("correct --dice 1,2,3,4,5,6,7 --reason cocked", kept_rolls[0]["n"])[
            "applied"
        ]
    report = rb.run_json("verify")
    assert (report["witnessed"], report["notable"]["corrections"]["count"]) == (4, 1)


def test_a_refusal_a_script_and_typed_dice_call_no_witnesses(duel_campaign, witnessed_room):
    duel_campaign.run_refused("attack Russell Nobody")
    duel_campaign.run_ok("roll d6 --dice 3")
    duel_campaign.run_ok("note quiet")
    (roll,) = filter_by_type(duel_campaign.run_script("roll d6"), "rolled")
    assert "call" not in list_command_types(duel_campaign)
    assert duel_campaign.run_json("verify")["notable"]["unwitnessed"]["events"] == [roll["n"]]


def test_an_implicit_session_start_and_reveal_are_covered_by_the_rolls_call(
    duel_campaign, witnessed_room
):
    duel_campaign.run_ok("session end")
    duel_campaign.run_ok(
        "character add Wolf primary=18 action=15 reaction=16 resistance=13 --npc --hidden"
    )
    assert (
        run_and_get_rolls(duel_campaign, "attack Wolf Leslie --id bite")[0]["proof"] == "witnessed"
    )
    assert list_command_types(duel_campaign)[-5:] == [
        "call",
        "answers",
        "character-reveal",
        "session-start",
        "attack",
    ]
    assert "Nothing new" in duel_campaign.run_ok("attack Wolf Leslie --id bite")
    assert list_command_types(duel_campaign).count("call") == 1


def test_a_secret_roll_is_witnessed_and_keeps_the_ledgers_value_secret(
    duel_campaign, witnessed_room
):
    command_event, *events = duel_campaign.run_json("check Leslie action --target 50 --secret")[
        "events"
    ]
    assert command_event["value"] not in duel_campaign.run_ok("export")
    assert {roll["proof"] for roll in filter_by_type(events, "rolled")} == {"witnessed"}
    duel_campaign.run_ok("session end")
    duel_campaign.run_ok("export -o closed.jsonl")
    report = duel_campaign.run_json("verify closed.jsonl")
    assert report["witnessed"] == report["notable"]["secret_rolls"]["count"] > 0


def test_a_hidden_characters_roll_calls_no_witnesses(duel_campaign, witnessed_room):
    duel_campaign.run_ok(
        "character add Wolf primary=18 action=15 reaction=16 resistance=13 --npc --hidden"
    )
    assert run_and_get_rolls(duel_campaign, "roll d6 --by Wolf")[0]["proof"] == "sealed"
    assert "call" not in list_command_types(duel_campaign)


def test_own_words_still_work_with_witnesses(duel_campaign, witnessed_room):
    (roll,) = filter_by_type(
        witnessed_room[0]
        .create_client("Leslie")
        .run_ok("roll d6 --by Leslie", words="socks")["events"],
        "rolled",
    )
    assert (roll["proof"], roll["words"]) == ("witnessed", "socks")
    assert "have already been used" in duel_campaign.run_refused(
        "roll d6 --by Leslie --words socks"
    )


def test_an_unresponsive_device_causes_one_lapse_and_is_excluded_from_the_next_call(
    any_ledger,  # noqa: F811
    duel_campaign,
    witnessed_room,
    short_answer_timeout,
):
    _, leslie, russell = witnessed_room
    russell.is_asleep = True
    assert "(witnessed; after 1 broken-off call)" in duel_campaign.run_ok("roll d20")
    russell.send_new_offer()
    (roll,) = run_and_get_rolls(duel_campaign, "roll d20")
    assert "lapses" not in roll
    assert (len(leslie.revealed_values), duel_campaign.run_json("verify")["lapsed"]) == (3, 1)
    assert "no answer is recorded from Russell" in duel_campaign.run_ok("audit", roll["n"] - 4)


def test_if_no_device_answers_the_roll_is_marked_unwitnessed(
    duel_campaign, witnessed_room, short_answer_timeout
):
    witnessed_room[1].is_asleep = witnessed_room[2].is_asleep = True
    (roll,) = run_and_get_rolls(duel_campaign, "roll d20")
    assert (roll["proof"], roll["lapses"]) == ("sealed", 1)


def test_undo_and_the_recap_skip_calls(duel_campaign, witnessed_room):
    duel_campaign.run_ok("hurt Leslie 5")
    duel_campaign.run_ok("roll d20")
    duel_campaign.run_script("undo\nundo")
    assert duel_campaign.run_json("show Leslie")["health"] == 200
    duel_campaign.run_ok("attack Russell Leslie")
    assert "call" not in duel_campaign.run_ok("recap") + duel_campaign.run_ok(
        "replay"
    ) + duel_campaign.run_ok("log")


def test_a_late_heartbeat_cannot_restore_a_used_offer(duel_campaign, witnessed_room):
    _, leslie, _ = witnessed_room
    duel_campaign.run_ok("roll d20")
    leslie.send_heartbeat(serial=0, offer=compute_offer_hash(leslie.revealed_values[0]))
    assert "lapses" not in run_and_get_rolls(duel_campaign, "roll d20")[0]


def test_concurrent_writers_get_one_roll_per_command(any_ledger, duel_campaign, witnessed_room):  # noqa: F811
    room = witnessed_room[0]
    senders = [
        lambda name=name: room.create_client(name).run_ok(f"roll d6 --by {name}")
        for name in ("Leslie", "Russell")
    ]
    threads = [threading.Thread(target=send_roll) for send_roll in senders * 3]
    for thread in threads:
        thread.start()
    for _ in range(3):
        duel_campaign.run_ok("roll d6")
    for thread in threads:
        thread.join()
    report = duel_campaign.run_json("verify")
    assert (report["witnessed"], report["lapsed"]) == (9, 0)


def test_a_call_that_a_crash_leaves_open_is_closed_by_the_next_writer(duel_campaign, monkeypatch):
    monkeypatch.setattr(ledger_module, "ABANDONED_CALL_TIMEOUT_SECONDS", 0.1)
    monkeypatch.setattr(writer, "ANSWER_TIMEOUT_SECONDS", 0.1)
    duel_campaign.run_ok("session start")
    with RoomServer() as room, room.create_client("GM").open_stream() as stream:
        FakeWitness(room, "Leslie")
        threading.Thread(
            target=_roll_and_expect_disconnect, args=[room.create_client("GM")]
        ).start()
        next(message for message in stream if "lines" in message)
        room.stop(signal.SIGKILL)
    assert duel_campaign.run_json("verify")["ok"]
    (roll,) = run_and_get_rolls(duel_campaign, "roll d6 --id once")
    assert list_command_types(duel_campaign)[-5:] == ["call", "lapse", "call", "lapse", "roll"]
    assert roll["lapses"] == 2


def _roll_and_expect_disconnect(gm):
    with pytest.raises(Exception, match=r"disconnected|reset|closed"):
        gm.post_command("roll d6", id="once")


@pytest.mark.parametrize(
    ("seat_name", "overrides", "expected_status"),
    [
        ("GM", {}, 403),
        ("Spectators", {}, 403),
        ("Leslie", {"offer": "AB" * 32}, 400),
        ("Leslie", {"answer": "ab"}, 400),
        ("Leslie", {"serial": 2**70}, 400),
        ("Leslie", {"device": "x" * 9}, 400),
    ],
)
def test_only_a_players_well_formed_offer_is_accepted(
    duel_campaign, seat_name, overrides, expected_status
):
    body = {"device": "ab" * 8, "serial": 0, "offer": "ab" * 32} | overrides
    with RoomServer() as room:
        assert (
            room.create_client(seat_name).get_status("POST", "/api/witness", json=body)
            == expected_status
        )
        assert run_and_get_rolls(duel_campaign, "roll d6")[0]["proof"] == "sealed"
    assert not list(Path().glob("*-witnesses"))


def test_many_devices_on_one_seat_cannot_exclude_or_block_the_other_witnesses(
    duel_campaign, witnessed_room, short_answer_timeout
):
    room = witnessed_room[0]
    for _ in range(70):
        FakeWitness(room, "Russell")
    assert run_and_get_rolls(duel_campaign, "roll d6")[0]["proof"] == "witnessed"
    for _ in range(3):
        FakeWitness(room, "Russell")
    assert "lapses" not in run_and_get_rolls(duel_campaign, "roll d6")[0]
