import csv
import io
import json

import pytest

from rollbook.domain.core.errors import BadFile
from rollbook.domain.core.roll import Dice
from rollbook.importers.formats import parse_rolls
from rollbook.importers.parsed_rolls import ImportOptions

TIMESTAMP = "2025-01-02T19:30:00+00:00"
REPLY = "@Ann :game_die:\n**Result**: 1d20 (11) + 3\n**Total**: 14"


def build_discord_message(author, content="", *, bot=True, **fields):
    author = {"id": author, "name": author, "isBot": bot}
    return {"timestamp": TIMESTAMP, "author": author, "content": content, **fields}


def parse_discord_messages(*messages):
    return parse_rolls(
        json.dumps({"guild": {}, "messages": messages}), "dice.json", ImportOptions()
    )


@pytest.mark.parametrize(
    ("breakdown", "total", "dice"),
    [
        ("1d20 (11) + 3", 14, [Dice(20, (11,))]),
        (
            "2d20kh1 (~~3~~, **20**) - 1d4 (2)",
            18,
            [Dice(20, (3, 20), (0,)), Dice(4, (2,), minus=True)],
        ),
        ("1d6mi2 (1 -> 2)", 2, [Dice(6, (1,))]),
        ("(1d8 (5) + 4) * 2", 18, [Dice(8, (5,))]),
    ],
)
def test_avrae_gives_its_faces_in_brackets(breakdown, total, dice):
    (roll,) = parse_discord_messages(
        build_discord_message(
            "Avrae", f"@Ann :game_die:\n**Leap**: {breakdown}\n**Total**: {total}"
        )
    ).rolls
    assert (roll.roller_name, roll.label, roll.total, list(roll.dice)) == (
        "Ann",
        "Leap",
        total,
        dice,
    )


def test_on_a_card_a_save_is_the_targets_and_the_rest_is_the_casters():
    target = "**DEX Save**: 1d20 (4) + 1 = `5`; Failure!\n**Damage**: 2d6 (3, 5) [fire] = `8`"
    card = {"title": "Mirela casts Burning Hands!", "fields": [{"name": "Orc", "value": target}]}
    rolls = parse_discord_messages(
        build_discord_message("Ann", "!cast burning", bot=False),
        build_discord_message("Avrae", embeds=[card]),
    ).rolls
    assert [
        (roll.roller_name, roll.origin.player, roll.label, roll.faces, roll.total) for roll in rolls
    ] == [
        ("Orc", "", "DEX Save against Burning Hands", (4,), 5),
        ("Mirela", "Ann", "Burning Hands (damage)", (3, 5), 8),
    ]


@pytest.mark.parametrize(
    "content",
    [
        "Ann Request: `[2d6 + 3]` Roll: `[5, 3]` Result: `11` Reason: `Leap`",
        "🎲 **Ann** Request: `2d6 + 3` Roll: `[5, 3]` = **11** Reason: `Leap`",
    ],
)
def test_dice_maiden_names_its_dice_in_the_request(content):
    (roll,) = parse_discord_messages(build_discord_message("Dice Maiden", content)).rolls
    assert (roll.roller_name, roll.label, roll.total) == ("Ann", "Leap", 11)
    assert roll.dice == (Dice(6, (5, 3)),)


@pytest.mark.parametrize(
    "message",
    [
        build_discord_message(
            "Avrae", "@Ann :game_die:\n**Result**: 99d6 (1, 2, ...\n**Total**: 300"
        ),
        build_discord_message("Dice Maiden", "Ann Request: `[2d6 r1]` Roll: `[5, 3]` Result: `8`"),
        build_discord_message("Dice Maiden", "Ann Roll: `[11]` Result: `11`"),
        build_discord_message("Another bot", "Ann rolled 1d20 and got 11"),
    ],
)
def test_a_roll_that_cannot_be_read_is_reported(message):
    parsed = parse_discord_messages(message)
    assert (parsed.rolls, len(parsed.skipped), parsed.diceless_message_count) == ([], 1, 0)


def test_what_a_person_types_is_no_roll_whatever_they_call_themselves():
    parsed = parse_discord_messages(build_discord_message("Avrae", REPLY, bot=False))
    assert (parsed.rolls, parsed.diceless_message_count) == ([], 1)


@pytest.mark.parametrize(
    "rows",
    [
        [
            ["AuthorID", "Author", "Date", "Content", "Reactions"],
            ["4", "Avrae", TIMESTAMP, REPLY, ""],
        ],
        [
            ["Our dice"],
            [],
            ["Content", "Date", "Author", "Author ID"],
            [REPLY, TIMESTAMP, "Avrae ", "4"],
        ],
    ],
)
def test_the_csv_export_gives_the_same_roll_as_the_json(rows):
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(rows)
    assert (
        parse_rolls(text.getvalue(), "dice.json", ImportOptions()).rolls
        == parse_discord_messages(build_discord_message("Avrae", REPLY)).rolls
    )


def test_an_export_as_text_is_answered_with_the_format_to_choose():
    with pytest.raises(BadFile, match="Export it again, as JSON"):
        parse_rolls(f"{'=' * 62}\nGuild: G\nChannel: dice\n\n{REPLY}", "dice.txt", ImportOptions())
