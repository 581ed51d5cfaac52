from datetime import datetime

import pytest

from rollbook.domain.core.roll import Dice
from rollbook.importers.formats import parse_rolls
from rollbook.importers.parsed_rolls import ImportOptions


def build_session_log(day, *lines):
    header = f'<br />\n<a name="{day}" /><b>Session started at {day} / 19:30</b>\n<br />\n'
    return header + "".join(
        f'<font color="#660066">Ada: {chat_text}</font> {roll_text}<br />\n'
        for chat_text, roll_text in lines
    )


def parse_chat_log(text):
    return parse_rolls(text, "chatlog.html", ImportOptions(visibility="public"))


@pytest.mark.parametrize(
    ("chat_text", "roll_text", "purpose", "dice"),
    [
        ("[SKILL] Stealth", "[d20+3 = 14]", "Stealth", [Dice(20, (11,))]),
        ("[SAVE] Wisdom", "[1d20-1 = 0]", "Wisdom save", [Dice(20, (1,))]),
        (
            "[ATTACK (M)] Axe [ADV] [DROPPED 6]",
            "[g20+2 = 19]",
            "Axe attack",
            [Dice(20, (6, 17), (0,))],
        ),
        ("[INIT] [DIS] [DROPPED 17]", "[r20 = 6]", "initiative", [Dice(20, (17, 6), (0,))]),
        (
            "[DAMAGE (M)] Axe [TYPE: slashing (1d8+2=7)] [TYPE: fire (1d6=3)]",
            "[d8+d6+2 = 10]",
            "Axe damage",
            [Dice(8, (5,)), Dice(6, (3,))],
        ),
    ],
)
def test_a_face_is_the_total_less_the_modifier(chat_text, roll_text, purpose, dice):
    (roll,) = parse_chat_log(build_session_log("2025-01-02", (chat_text, roll_text))).rolls
    assert (roll.roller_name, roll.label, list(roll.dice)) == ("Ada", purpose, dice)
    assert f"[{roll.origin.formula} = {roll.total}]" == roll_text


@pytest.mark.parametrize(
    "line",
    [
        ("[DAMAGE] Maul", "[2d6 = 7]"),
        ("[ATTACK] Axe [ADV]", "[g20+2 = 19]"),
        ("[DAMAGE] Axe [MAX]", "[d8 = 8]"),
        ("[SKILL] Stealth", "[d20+3 = 25]"),
    ],
)
def test_a_roll_whose_faces_cannot_be_known_is_reported(line):
    parsed = parse_chat_log(build_session_log("2025-01-02", ("Hello", ""), line))
    assert (parsed.rolls, parsed.diceless_message_count) == ([], 1)
    assert [skipped.line for skipped in parsed.skipped] == [5]


def test_a_roll_in_the_tower_is_for_the_gm_alone():
    lines = ("[TOWER] [SKILL] Insight", "[d20 = 4]"), ("[SKILL] Insight", "[d20 = 4]")
    assert [
        roll.privacy for roll in parse_chat_log(build_session_log("2025-01-02", *lines)).rolls
    ] == ["G", "P"]


def test_a_roll_has_its_sessions_time_and_keeps_its_key_as_the_log_grows():
    first, second = (
        build_session_log(day, ("", "[d6 = 4]")) for day in ("2025-01-02", "2025-01-09")
    )
    first_roll, second_roll = parse_chat_log(first + second).rolls
    assert second_roll.origin.at == datetime(2025, 1, 9, 19, 30).astimezone()
    assert (
        parse_chat_log(first).rolls[0].origin.key == first_roll.origin.key != second_roll.origin.key
    )


@pytest.mark.parametrize("chat_text", ["[ATTACK (R)] Bolt", "[ATTACK (R)] Bolt [EFFECTS: +1]"])
def test_a_roll_with_no_speaker_has_no_roller(chat_text):
    (roll,) = parse_chat_log(
        build_session_log("2025-01-02", (chat_text, "[d20 = 4]")).replace("Ada: ", "")
    ).rolls
    assert (roll.roller_name, roll.label) == (None, "Bolt attack")
