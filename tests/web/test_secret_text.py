"""In the room, only the GM can ever read a secret roll's text."""

import json

from tests.support.served_room import RoomServer
from tests.support.terminal import filter_by_type


def test_no_route_gives_a_player_the_text_of_a_revealed_roll(duel_campaign):
    duel_campaign.run_script("session start\nfight start Roof Leslie vs Russell")
    with RoomServer() as room:
        gm, player = room.create_client("GM"), room.create_client("Leslie")
        values = {"notation": "d20[Zanzibar]", "for": "Zanzibar", "secret": True}
        with player.open_stream() as stream:
            events = gm.run_ok(None, action="roll", values=values, id="Zanzibar")["events"]
            (roll,) = filter_by_type(events, "rolled")
            assert "Zanzibar" in roll["feed"]["line"]["text"]
            gm.run_ok("amend last Zanzibar again")
            gm.run_ok("session end")
            dispute_events = player.run_ok(f"dispute {roll['n']} why")["events"]
            stream.read_until(dispute_events[-1]["n"])

        paths = ["/api/room", "/api/events", "/api/board", "/api/search?rolls=1", "/fights/1"]
        paths += ["/api/export", "/api/export?format=csv", "/recaps/1"]
        paths += [f"/api/audit/{event['n']}" for event in (*events, *dispute_events)]
        responses = [
            player.request_with_retry("GET", path).raise_for_status().text for path in paths
        ]
        assert "Zanzibar" not in json.dumps([responses, dispute_events, stream.messages])
        assert (
            filter_by_type(player.get_json("/api/events")["events"], "rolled")[0]["dice"]
            == roll["dice"]
        )
        assert "Zanzibar again" in json.dumps(gm.get_json("/api/events"))
