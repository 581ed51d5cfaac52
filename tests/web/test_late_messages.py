"""Commands and stream messages that arrive after the game's state has changed."""

from tests.support.served_room import RoomServer


def test_only_a_command_that_depends_on_the_moment_is_stale(duel_campaign):
    duel_campaign.run_ok("session start")
    with RoomServer() as room:
        gm = room.create_client("GM")
        moment = gm.get_json("/api/room")["table"]["moment"]
        roll_n = gm.run_ok("roll d20")["events"][-1]["n"]
        gm.run_ok("fight start Roof Leslie vs Russell")
        for line in ("post Hi", "note Hi", "scene Hi", f"amend {roll_n} luck", f"star {roll_n}"):
            gm.run_ok(line, moment=moment)
        room.create_client("Leslie").run_ok(f"dispute {roll_n} cocked", moment=moment)
        assert gm.run_refused("roll d20", moment=moment) == "stale"


def test_only_the_last_replayed_update_is_the_latest(duel_campaign):
    with RoomServer() as room:
        gm = room.create_client("GM")
        start_n = gm.get_json("/api/room")["n"]
        with gm.open_stream() as stream:
            stream.read_present_seats()
            for _ in range(3):
                head = gm.run_ok("note Hi")["events"][-1]["n"]
        with gm.open_stream(f"?after={start_n}") as stream:
            stream.read_until(head)
            assert [update["latest"] for update in stream.messages] == [False, False, True]
