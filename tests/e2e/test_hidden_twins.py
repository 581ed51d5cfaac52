"""No output for players reveals anything about a hidden character.

Two campaigns ("twins") run the same seeded sequence of public commands, interleaved with different
commands on different hidden characters. Every output that players can get must be the same for
both.
"""

from datetime import UTC, datetime
from pathlib import Path
from random import Random
from unittest.mock import patch

import pytest

from tests.e2e.test_secrets import RECAP_FORMATS, mask_hashes
from tests.ledger.verify.forging import SHEETS
from tests.support.room_patches import disable_rate_limits
from tests.support.served_room import RoomServer
from tests.support.terminal import Terminal

SECRET_WORDS = ("Zanzibar", "Quagmire")

HIDDEN_SHEETS = {
    "d100": ("action=19 reaction=3 resistance=7", "action=4 reaction=20 resistance=9 primary=5"),
    "bgrade": ("template=ghoul", "template=sorcerer body=5"),
    "freeform": ("hp=30 ac=11", "hp=9 sanity=4/5 dice=table"),
}
HIDDEN_COMMANDS = (
    "note {word} knows --on {word}1",
    "note {word} knows --on Ada",
    "give {word}1 {word}ite --count {number}",
    "condition add {word}2 {word}ish --lasts {number}m",
    "condition add {word}1 {word}ed --rounds {number}",
    "character set {word}2 dice=ledger",
    "roll 1d{number} --by {word}1 --for {word} --dice 1",
    "adjust {word}2 dead=no --reason {word}",
    "character add {word}ling{unique} --hidden",
    "note Ada and Bo serve {word} --secret",
)
PUBLIC_COMMANDS = (
    "rest --all",
    "time 20m",
    "undo",
    "roll 2d6 --by Ada --dice 3,4 --for luck",
    "post Who is there? --as Ann",
    "scene The cellar",
    "give Ada crowns",
    "character add Rat --count 1 --npc",
    "fight start Brawl Ada vs Bo",
    "fight end",
    "session end",
)
PLAYER_VIEWS = (
    *("export", "export --format csv", "show --players", "show --players --format toml"),
    *(
        "log --players",
        "recap --brief",
        "fairness",
        "session list",
        "fight list",
        "replay",
        "replay --format html",
    ),
    *(
        f"{view} {SECRET_WORDS[0]}"
        for view in ("show --players", "log --players --who", "fairness --who")
    ),
    f"log --players --against {SECRET_WORDS[0][:3]}",
)
ROUTES = ("room", "board", "events?after=0", "controls", "past", "export")
PROBE_COMMANDS = (
    *(
        f"{line} {SECRET_WORDS[0]}1"
        for line in ("post Hello --by", "roll d6 --by", "give Ada x --from")
    ),
    f"give {SECRET_WORDS[0][:4]} crowns --from Ada",
    *(
        f"{line} {n}{suffix}"
        for n in range(8, 20)
        for line, suffix in (("star", ""), ("amend", " x"))
    ),
)


def play_twin(game, seed, twin_index, rb):
    public_random = Random(seed)
    secret_random = Random(f"{seed} {twin_index}")
    word = SECRET_WORDS[twin_index]
    rb.run_ok(f"init Twins --system {game}")
    for name, owner in (("Ada", "--player Ann"), ("Bo", "--npc")):
        rb.run_ok(f"character add {name} {SHEETS.get(game, '')} {owner}")
    rb.run_ok(f"character add {word} {HIDDEN_SHEETS[game][twin_index]} --hidden --count 2")
    rb.run_script("session start\nfight start Brawl Ada vs Bo\nsession end\nsession start")
    # Only the first twin uses ledger dice, so a public count that included them would differ.
    rb.run_ok(f"roll 1d6 --by {word}1 {('', '--dice 1')[twin_index]}")
    rb.run_script(f"thread open Find Bo\nthread open {word} plots --secret")
    rb.run_script(f"thread open {word} lies --secret\nthread close lies --outcome {word}ed")
    rb.run_script("session end\nsession start")
    for step_index in range(25):
        if public_random.random() < 0.5:
            rb(public_random.choice(PUBLIC_COMMANDS))
        else:
            line = secret_random.choice(HIDDEN_COMMANDS)
            rb("session start")
            rb.run_ok(
                line.format(word=word, number=secret_random.randint(2, 999), unique=step_index)
            )


def iter_cli_outputs(rb):
    event_numbers = range(1, rb.run_json("show")["n"] + 1)
    for line in (*PLAYER_VIEWS, *(f"audit {n} --players" for n in event_numbers[::3])):
        for format_flag in ("", "--json"):
            result = rb(f"{line} {format_flag}")
            yield f"{line} {format_flag}", result.out + result.err
    for format_name in RECAP_FORMATS:  # A recap's JSON includes its whole text.
        result = rb(line := f"recap 1 --format {format_name} --json")
        yield line, result.out + result.err
    for format_name in ("html", "markdown"):
        rb.run_ok(f"recap --site {format_name} --format {format_name}")
        yield from (
            (str(path), path.read_text("utf-8")) for path in sorted(Path(format_name).iterdir())
        )


def iter_room_outputs(rb):
    with RoomServer(patches=[disable_rate_limits]) as room:
        ann, head = room.create_client("Ann"), rb.run_json("show")["n"]
        for route in (*ROUTES, *(f"characters/{n}" for n in range(4, 14))):
            text = ann.request_with_retry("GET", f"/api/{route}").text
            yield route, text.replace(room.url, "URL")  # Each twin has its own port.
        for probe in PROBE_COMMANDS:
            yield probe, ann.request_with_retry("POST", "/api/odds", json={"command": probe}).text
        with ann.open_stream("?after=0") as stream:
            stream.read_until(head)
            yield "stream", repr([message for message in stream.messages if "events" in message])


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("game", HIDDEN_SHEETS)
def test_campaigns_that_differ_only_in_hidden_characters_give_players_the_same_output(
    game, seed, rb, monkeypatch
):
    outputs_by_twin, base_directory = [], Path.cwd()
    for twin_index, word in enumerate(SECRET_WORDS):
        (base_directory / str(twin_index)).mkdir()
        monkeypatch.chdir(base_directory / str(twin_index))
        with patch("rollbook.ledger.draft.datetime") as clock:
            clock.now.return_value = datetime(2026, 3, 14, 20, 0, tzinfo=UTC)
            play_twin(game, seed, twin_index, Terminal())
        assert word in rb.run_ok("show")
        outputs = [*iter_cli_outputs(rb), *(iter_room_outputs(rb) if seed == 0 else ())]
        assert [request for request, text in outputs if word in text and word not in request] == []
        outputs_by_twin.append([(request, mask_hashes(text)) for request, text in outputs])
        rb.run_ok("export -o players.jsonl")
        assert rb.run_json("verify players.jsonl")["ok"]
    for first_output, second_output in zip(*outputs_by_twin, strict=True):
        assert first_output == second_output
