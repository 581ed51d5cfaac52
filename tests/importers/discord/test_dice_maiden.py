"""Dice Maiden's replies, in the formats of its Ruby version and its Rust version."""

import pytest

from rollbook.domain.core.roll import Dice
from tests.importers.discord.test_discord import build_discord_message, parse_discord_messages


def read_rust_reply(request, tallies, total, name="Ann"):
    reply = f"🎲 **{name}** Request: `{request}` Roll: {tallies} = **{total}**"
    return parse_discord_messages(build_discord_message("Dice Maiden", reply))


def read_ruby_reply(request, tallies, total):
    reply = f"Ann Request: `[{request}]` Roll: `{tallies}` Result: `{total}`"
    return parse_discord_messages(build_discord_message("Dice Maiden", reply))


@pytest.mark.parametrize(
    ("request_text", "tallies", "total", "expected_dice"),
    [
        ("4d6 d1", "`[6, 5, 3, 1]` ~~[1]~~", 14, [Dice(6, (6, 5, 3, 1), (3,))]),
        ("4D6K3", "`[6, 5, 3, 1]` ~~[1]~~", 14, [Dice(6, (6, 5, 3, 1), (3,))]),
        ("-d20", "`[15, 3]` ~~[15]~~", 3, [Dice(20, (15, 3), (0,))]),
        ("+d20 + 5", "`[15, 3]` ~~[3]~~", 20, [Dice(20, (15, 3), (1,))]),
        ("1d20 - d4", "`[15]` - `[3]`", 12, [Dice(20, (15,)), Dice(4, (3,), minus=True)]),
        ("ul (Dagger d4) 1d4 + -1 ! hi", "`[3]`", 2, [Dice(4, (3,))]),
        ("10 + 2d6", "`[4, 1]`", 15, [Dice(6, (4, 1))]),
        ("3d10 t7 + 1", "`[9, 7, 2]`", 3, [Dice(10, (9, 7, 2))]),
        ("2d6 ie6", "`[6, 4, 3]`", 13, [Dice(6, (6, 4, 3))]),
        ("d%", "`[57]`", 57, [Dice(100, (57,))]),
        ("3df", "`[+,  , -]`", 0, [Dice(3, (3, 2, 1), fate=True)]),
    ],
)
def test_an_allowed_request_gives_every_die(request_text, tallies, total, expected_dice):
    (roll,) = read_rust_reply(request_text, tallies, total).rolls
    assert (list(roll.dice), roll.total) == (expected_dice, total)


@pytest.mark.parametrize(
    "request_text",
    [
        *("1d10 rx1", "1d10 irx6", "1d10 r2", "1d10irg9", "1d10 i", "1d10 i3", "1d10 cpr"),
        *("1d10 wit", "1d10 + 1 t6", "1d10*2 f1", "1d10 k1 - 1 b", "1d10 unknown3", "1cod"),
    ],
)
def test_any_other_request_is_skipped_whatever_it_shows(request_text):
    parsed = read_rust_reply(request_text, "`[5]`", 5)
    assert (parsed.rolls, len(parsed.skipped)) == ([], 1)


def test_a_reply_with_fewer_faces_than_dice_is_skipped():
    parsed = read_rust_reply("4d6 k3", "`[6, 5, 3]`", 14)
    assert (parsed.rolls, len(parsed.skipped)) == ([], 1)


def test_explosions_listed_separately_belong_to_their_term():
    (roll,) = read_ruby_reply("2d6 ie6 + 1d4", "[6, 3], [6], [2][4]", 21).rolls
    assert roll.dice == (Dice(6, (6, 3, 6, 2)), Dice(4, (4,)))


def test_each_roll_of_a_set_is_imported():
    reply = (
        "🎲 **Ann** Request: `2 -d20`\n**Set 1**: Roll: `[9, 4]` ~~[9]~~ = **4**\n"
        "**Set 2**: Roll: `[8, 2]` ~~[8]~~ = **2**\n**Total: 6** Reason: `[1]`"
    )
    parsed = parse_discord_messages(build_discord_message("Dice Maiden", reply))
    assert ([roll.faces for roll in parsed.rolls], parsed.skipped) == ([(9, 4), (8, 2)], [])


@pytest.mark.parametrize(
    ("escaped_name", "expected_name"),
    [(r"old\_tom", "old_tom"), (r"\[GM\] \*Ann\*", "[GM] *Ann*"), (r"a\`b", "a`b")],
)
def test_a_name_is_unescaped(escaped_name, expected_name):
    (roll,) = read_rust_reply("1d6", "`[5]`", 5, escaped_name).rolls
    assert roll.roller_name == expected_name
