"""Freeze a ledger of each game in mid-session, for every later release to open and continue.

Run `python -m tests.releases.freeze NAME` on the released commit. It runs the scripts in `scripts/`
and writes `tests/frozen/release-NAME`, and also `format-N` if the format is new. Neither directory
is ever regenerated.

The scripts have these sections:

- `[first-session]` is played first. A refused script, a restore and a roll on Discord follow it.
- `[evening]` is played next, and leaves its session open.
- `[next]` is played on a copy of the frozen ledger, and later releases must give the same events.
- `[answers]` and `[requests]` are for `interfaces.py`.
"""

import asyncio
import json
import re
import shutil
import sys
from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from rollbook.application.commands.users import User
from rollbook.application.parsing.command_line import split_line
from rollbook.application.parsing.submissions import Submission
from rollbook.application.service import CampaignService
from rollbook.domain.core.event import CURRENT_FORMAT
from rollbook.domain.system_registry import SYSTEM_NAMES
from rollbook.ledger.location import Location, open_record
from rollbook.ledger.stores.seats import Seat
from tests.support.discord.running_bot import run_bot
from tests.support.served_room import RoomServer
from tests.support.terminal import ROOT, Terminal, filter_by_type
from tests.support.witnesses import run_fake_witness

SCRIPTS = Path(__file__).with_name("scripts")


def freeze_release(output_directory):
    output_directory.mkdir()
    shutil.copytree(ROOT / "examples", output_directory / "examples")
    shutil.copy(SCRIPTS / "chatlog.html", output_directory / "examples")
    for game in SYSTEM_NAMES:
        ledger = output_directory / f"{game}.rollbook"
        with use_scratch_directory(output_directory):
            frozen = play_unfinished_session(game)
            shutil.copyfile("campaign.rollbook", ledger)
        with use_scratch_directory(output_directory, ledger):
            frozen["next"] = record_next_commands(game)
        write_json(ledger.with_suffix(".json"), frozen)


def freeze_format(output_directory, release_directory):
    """Copy the ledgers in `release_directory` to `output_directory`, and write their exports."""
    output_directory.mkdir()
    for game in SYSTEM_NAMES:
        ledger = shutil.copyfile(
            release_directory / f"{game}.rollbook", output_directory / f"{game}.rollbook"
        )
        with use_scratch_directory(release_directory, ledger):
            rb = Terminal()
            rb.run_ok("export -o", ledger.with_suffix(".jsonl"))
            rb.run_ok("export --gm -o", output_directory / f"{game}-gm.jsonl")
            frozen = {"receipt": rb.run_json("verify")["receipt"], "show": rb.run_json("show")}
            write_json(
                ledger.with_suffix(".json"),
                frozen | {"players_show": rb.run_json("show --players")},
            )


def play_unfinished_session(game):
    """Play the scripts, then open the room to players.

    Return the data to freeze. The session is left open.
    """
    rb = Terminal()
    rb.run_ok(f'init "Stopped evening" --system {game}')
    sent = play_section(rb, game, "first-session")
    rb.run_refused("run -", stdin="roll d20\nkill Nobody")
    restore_from_backup(rb)
    asyncio.run(roll_on_discord())
    sent += play_section(rb, game, "evening")
    words, script = ["run", "-", "--id", "a-script"], "# A comment\nnote One\n\nnote Two"
    receipt = rb.run_json("", *words, stdin=script)["receipt"]
    sent.append({"words": words, "stdin": script, "receipt": receipt})
    with RoomServer() as room:
        tokens = {name: room.get_token(name) for name in room.links}
        make_witnessed_rolls(room, rb)
        body = {"command": "roll 2d6 --by Ada", "id": "from-a-phone"}
        receipt = room.create_client("Ann").run_ok(**body)["receipt"]
    return {
        "show": rb.run_json("show"),
        "receipt": receipt,
        "tokens": tokens,
        "sent": sent,
        "sent_to_the_room": body,
    }


def play_section(rb, game, section):
    """Run the lines of `section`, the GM's each with an id, and return those that can be resent."""
    sent = []
    for number, line in enumerate(iter_script_lines(game, section)):
        if line.startswith("@"):
            send_from_seat(*line.removeprefix("@").split(maxsplit=1))
            continue
        words = [*split_line(line), "--id", f"{section}-{number}"]
        receipt = rb.run_json("", *words)["receipt"]
        if "import" not in words[:2]:  # A repeated import is detected by its content, not its id.
            sent.append({"words": words, "receipt": receipt})
    return sent


def send_from_seat(player_name, line):
    with open_record(Location()) as ledger:
        CampaignService(ledger).execute(User(Seat("player", player_name)), Submission(line))


def restore_from_backup(rb):
    rb.run_ok("backup saved.rollbook")
    Path("campaign.rollbook").unlink()
    rb.run_ok("restore saved.rollbook")


async def roll_on_discord():
    """Bind the ledger to a channel of the fake Discord, and make a player's roll there."""
    async with run_bot("campaign.rollbook") as bot:
        await bot.run(bot.gm, "rollbook setup")
        await bot.run_lines(bot.kit, 'roll d20 --for "a roll on Discord"')


def make_witnessed_rolls(room, rb):
    """Make two rolls with a witness, and one for which the witness does not respond."""
    with run_fake_witness(room, "Ann") as phone:
        room.create_client("Ann").run_ok("roll 3d6 --by Ada")
        rb.run_ok("roll d20 --secret")
        phone.is_asleep = True
        rb.run_ok("roll d20")


def record_next_commands(game):
    """Run the `[next]` script, and return each line with its events.

    The open session's seed is in the ledger, so the events are the same in every run.
    """
    rb, results = Terminal(), []
    for line in iter_script_lines(game, "next"):
        _, *events = rb.run_json(line)["events"]
        results.append({"line": line, "events": [strip_unstable_fields(event) for event in events]})
    return results


def strip_unstable_fields(event):
    """Return `event` without its sentence and its event numbers, which new events can shift."""
    return {key: value for key, value in event.items() if key not in ("told", "n", "cause")}


def iter_script_lines(game, name):
    """Yield the lines under `[name]` in `first.txt`, then `GAME.txt`, then `last.txt`."""
    for script in ("first", game, "last"):
        text = (SCRIPTS / f"{script}.txt").read_text("utf-8")
        if match := re.search(rf"^\[{name}\]\n(.*?)(?=^\[|\Z)", text, re.M | re.S):
            for line in filter(None, match[1].splitlines()):
                yield re.sub("(FIRST|LAST)_(ROLL|POST)|ADA|COMMITMENT", resolve_placeholder, line)


def resolve_placeholder(placeholder):
    events = Terminal().run_json("log")["events"]
    match placeholder[0]:
        case "FIRST_ROLL":
            return str(filter_by_type(events, "rolled")[0]["n"])
        case "LAST_ROLL":
            return str(filter_by_type(events, "rolled")[-1]["n"])
        case "FIRST_POST":
            return str(filter_by_type(events, "posted")[0]["n"])
        case "LAST_POST":
            return str(filter_by_type(events, "posted")[-1]["n"])
        case "ADA":
            return str(filter_by_type(events, "character-added")[0]["n"])
    return filter_by_type(events, "session-started")[-1]["commitment"]


@contextmanager
def use_scratch_directory(release_directory, ledger=None):
    with TemporaryDirectory() as scratch, chdir(scratch):
        shutil.copytree(release_directory / "examples", "examples")
        if ledger:
            shutil.copyfile(ledger, "campaign.rollbook")
        yield


def read_json(path):
    return json.loads(path.read_text("utf-8"))


def write_json(path, data):
    """Write `data` to `path` with one entry per line, so that the file can be read and searched."""

    def format_value(value, depth):
        if depth and value and isinstance(value, dict):
            lines = (
                f"{json.dumps(key)}: {format_value(item, depth - 1)}" for key, item in value.items()
            )
            return "{\n" + ",\n".join(lines) + "\n}"
        if depth and value and isinstance(value, list):
            return "[\n" + ",\n".join(format_value(item, 0) for item in value) + "\n]"
        return json.dumps(value, ensure_ascii=False)

    path.write_text(format_value(data, 2) + "\n", "utf-8")


if __name__ == "__main__":
    release = ROOT / "tests" / "frozen" / f"release-{sys.argv[1]}"
    freeze_release(release)
    if not (new_format := release.with_name(f"format-{CURRENT_FORMAT}")).exists():
        freeze_format(new_format, release)
