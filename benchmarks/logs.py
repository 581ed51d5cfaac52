"""Generated logs, in each format that `rollbook import` reads."""

import base64
import json
import random
import zipfile
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from rollbook.application.imports.demo_messages import ChatLogBuilder
from rollbook.application.imports.demo_world import add_belfry_fight, write_world
from tests.importers.foundry_messages import (
    build_d20_roll,
    build_message,
    encode_nedb,
    render_roll_html,
    write_leveldb,
)

FIGHTS_PER_SITTING = 2
START_TIME, MINUTE = datetime(2015, 9, 13, tzinfo=UTC), timedelta(minutes=1)


class Roll(NamedTuple):
    id: str
    at: datetime
    roller_name: str
    face: int


def write_plain_list(rolls: list[Roll], path: Path) -> None:
    path.write_text("".join(f"{roll.face}\n" for roll in rolls))


def write_csv(rolls: list[Roll], path: Path) -> None:
    path.write_text("".join(",".join(row) + "\n" for row in _build_rows(rolls)))


def write_workbook(rolls: list[Roll], path: Path) -> None:
    cell_template = (
        '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    )
    rows = (
        f"<table:table-row>{''.join(map(cell_template.format, row))}</table:table-row>"
        for row in _build_rows(rolls)
    )
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml", f'<table:table table:name="A">{"".join(rows)}</table:table>'
        )


def write_foundry_10(rolls: list[Roll], path: Path) -> None:
    path.write_text(encode_nedb(*map(_build_foundry_message, rolls)))


def write_foundry_13_with_cards(rolls: list[Roll], path: Path) -> None:
    messages = (
        _build_foundry_message(roll)
        | {"content": render_roll_html("1d20", roll.face, 20, roll.face)}
        for roll in rolls
    )
    write_leveldb(path / "data/messages", *messages)


def write_foundry_text(rolls: list[Roll], path: Path) -> None:
    entry_template = (
        "[{0.at:%m/%d/%Y, %I:%M:%S %p}] {0.roller_name}\n{0.face}\n1d20 = {0.face} = {0.face}\n"
    )
    path.write_text(f"{'-' * 27}\n".join(map(entry_template.format, rolls)))


def write_roll20(rolls: list[Roll], path: Path) -> None:
    def build_message(roll: Roll) -> dict[str, object]:
        die = {"type": "R", "sides": 20, "results": [{"v": roll.face}]}
        content = json.dumps({"total": roll.face, "rolls": [die]})
        timestamp_ms = 1000 * roll.at.timestamp()
        return {
            ".priority": timestamp_ms,
            "type": "rollresult",
            "who": roll.roller_name,
            "content": content,
        }

    page = {roll.id: build_message(roll) for roll in rolls}
    path.write_text(f'var msgdata = "{base64.b64encode(json.dumps([page]).encode()).decode()}";')


def write_fantasy_grounds(rolls: list[Roll], path: Path) -> None:
    line_template = (
        '<font color="#660066">{0.roller_name}: [SKILL] Stealth</font> [d20 = {0.face}]<br />\n'
    )
    header = "<b>Session started at 2015-09-13 / 12:26</b>\n"
    path.write_text(header + "".join(map(line_template.format, rolls)))


def write_discord(rolls: list[Roll], path: Path) -> None:
    reply_template = "@{0.roller_name} :game_die:\n**Result**: 1d20 ({0.face})\n**Total**: {0.face}"
    avrae = {"name": "Avrae", "isBot": True}
    messages = [
        {"timestamp": roll.at.isoformat(), "author": avrae, "content": reply_template.format(roll)}
        for roll in rolls
    ]
    path.write_text(json.dumps({"messages": messages}))


def _build_rows(rolls: list[Roll]) -> list[tuple[str, ...]]:
    rows = ((f"{roll.at:%Y-%m-%d %H:%M}", roll.roller_name, str(roll.face)) for roll in rolls)
    return [("Date", "Character", "Natural Roll"), *rows]


def _build_foundry_message(roll: Roll) -> dict[str, object]:
    timestamp_ms, speaker = 1000 * roll.at.timestamp(), {"alias": roll.roller_name}
    return build_message(
        roll.id, build_d20_roll(roll.face), timestamp=timestamp_ms, speaker=speaker
    )


WRITERS_BY_FORMAT = {
    "Plain list": write_plain_list,
    "CSV": write_csv,
    "Workbook": write_workbook,
    "Foundry 10": write_foundry_10,
    "Foundry 13, with cards": write_foundry_13_with_cards,
    "Foundry's text export": write_foundry_text,
    "Roll20": write_roll20,
    "Fantasy Grounds": write_fantasy_grounds,
    "Discord": write_discord,
}


def generate_rolls(roll_count: int) -> list[Roll]:
    faces = enumerate(random.Random(roll_count).choices(range(1, 21), k=roll_count))
    return [Roll(f"m{n}", START_TIME + n * MINUTE, f"Hero {n % 5}", face) for n, face in faces]


def write_fight_world(directory: Path, sitting_count: int) -> Path:
    """Write a Foundry world to `directory`, with `sitting_count` weekly sittings of fights."""
    log = ChatLogBuilder(START_TIME)
    for week in range(sitting_count):
        for index in range(FIGHTS_PER_SITTING):
            log.time = START_TIME + timedelta(weeks=week, hours=index)
            add_belfry_fight(log)
    write_world(directory, log.messages)
    return directory
