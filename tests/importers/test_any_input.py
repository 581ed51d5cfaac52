"""Any input gives a result that a ledger could store, or one of our errors."""

import base64
import json
import os
import shutil
from contextlib import suppress
from pathlib import Path

import msgspec
from hypothesis import given, settings
from hypothesis import strategies as st

from rollbook.application.games import load_game_definition
from rollbook.domain.core import limits
from rollbook.domain.core.errors import RollbookError
from rollbook.domain.core.roll import Rolled
from rollbook.domain.rules.characters import AddCharacter
from rollbook.importers.files.text_file import DecodingOptions, read_text
from rollbook.importers.formats import parse_rolls, read_rolls
from rollbook.importers.parsed_rolls import ImportOptions
from rollbook.importers.sheets.reader import parse_sheets
from tests.importers.foundry_messages import render_roll_html, wrap_in_div
from tests.support.game_table import GameTable

EXAMPLES = Path(__file__).parents[2] / "examples"
deterministic_settings = settings(
    derandomize=True, deadline=None, max_examples=int(os.environ.get("ROLLBOOK_FUZZ", 120))
)

TEXT_FRAGMENTS = st.sampled_from(
    [
        *'\n,;\t"#=[]{}():<>-+.0\\',
        "\n\n",
        "²",
        "٣",
        "\x1b",
        "\u2028",
        "9" * 5000,
        "1e999",
        "vs",
        "Nat20",
        "d0",
        "2d6",
        "d%",
        "0000-00-00",
        "31/12/9999 23:59-99",
        "1-Jan-21",
        "Roll",
        "Date",
        "Total",
        "Name",
        "nan",
        "99:99pm",
        "1971-01-01T00:00+23",
        "Health:",
        "true",
        "count",
    ]
) | st.text(max_size=4)
UNEXPECTED_VALUES = st.sampled_from(
    [
        None,
        True,
        0,
        -1,
        7,
        1.5,
        1e300,
        10**30,
        float("nan"),
        float("inf"),
        "",
        "7",
        "{",
        "�",
        "<p �>",
        "-",
        "G",
        "R",
        [],
        [None],
        [[]],
        [{}],
        {},
        {"result": 1},
        {"total": 6},
    ]
)
OPTIONS = st.builds(
    ImportOptions,
    sides=st.sampled_from([None, 6, 20]),
    date_order=st.sampled_from([None, "dmy", "ymd"]),
    columns=st.sampled_from([(), (), (("natural", "2"),), (("date", "1"), ("natural", ""))]),
)

DIE = {"class": "Die", "number": 1, "faces": 6, "results": [{"result": 3, "active": True}]}
ROLL = {"formula": "1d6", "total": 3, "terms": [DIE], "dice": [DIE], "options": {"flavor": "x"}}
FOUNDRY = {
    "_id": "a",
    "user": "u",
    "timestamp": 1613239200000,
    "speaker": {"alias": "Ann"},
    "flavor": "<b>x</b>",
    "content": "3",
    "whisper": [],
    "rolls": [ROLL, {"terms": [{"operator": "-"}, {"rolls": [ROLL], "results": [{"result": 3}]}]}],
}
ROLL20_DICE = {"type": "R", "sides": 6, "results": [{"v": 3, "d": True}]}
ROLL20_RESULT = {
    "total": 3,
    "rolls": [ROLL20_DICE, {"type": "M", "expr": "-"}, {"type": "G", "rolls": [[ROLL20_DICE]]}],
}
ROLL20 = {
    ".priority": 1613239200000,
    "type": "rollresult",
    "who": "Ann",
    "origRoll": "1d6 x",
    "content": ROLL20_RESULT,
    "inlinerolls": [{"expression": "1d6", "results": ROLL20_RESULT}],
}
ROLL20_PAGE = (
    '<div class="message" data-messageid="a"><span class="tstamp">May 1, 2020 6:39PM</span>'
    '<span class="by">Ann:</span><div class="formula">rolling 1d6</div><div class="diceroll d6">'
    '<div class="didroll">3</div></div><div class="rolled">3</div>'
    '<span class="inlinerollresult" title="Rolling 2d6+1 = (3+5)+1">9</span></div>'
)
CARD = FOUNDRY | {
    "content": wrap_in_div("reroll-discard", render_roll_html("1d6 - 1d4", 2, 6, 2))
    + wrap_in_div("midi-qol-target-name", "<h4>Bo</h4>" + render_roll_html("2d20kh", 9, 20, 9, 4))
}
TEXT_EXPORT = "[1/2/2025, 7:30:05 PM] Ada\n12\nAxe\n1d20 + 2d4 - 3 = 11 + 4 - 3 = 12\n"
FANTASY_GROUNDS = (
    "<b>Session started at 2025-01-02 / 19:30</b>\n"
    '<font color="#660066">Bo: [ATTACK] Axe [ADV] [DROPPED 6]</font> [g20+2 = 19]<br />\n'
    '<font color="#660066">Bo: [TYPE: fire (1d6=3)] [TYPE: cold (d4=1)]</font> [d6+d4 = 4]<br />\n'
)
AVRAE = (
    "@Ann :game_die:\n**Result**: 2d20kh1 (~~3~~, 18) + 1d6mi2 (1 -> 2) + d% (30)\n**Total**: 50"
)
DICE_MAIDEN = "Ann Request: `[2d6 + 1df t4]` Roll: `[5, 3]` `[+]` Result: `9` Reason: `Leap`"
DISCORD = {
    "id": "1",
    "timestamp": "2025-01-02T19:30:00+00:00",
    "author": {"id": "4", "name": "Avrae", "isBot": True},
    "content": AVRAE,
    "embeds": [{"title": "A casts B!", "fields": [{"name": "C", "value": "1d20 (4) = `4`"}]}],
    "interaction": {"user": {"name": "Ann"}},
}


@st.composite
def mutate_text(draw, *texts):
    text = draw(st.sampled_from(texts))
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(text)))
        text = text[:start] + draw(TEXT_FRAGMENTS) + text[start + draw(st.integers(0, 12)) :]
    return text


@st.composite
def mutate_json(draw, value):
    """Return a copy of `value` with one part, at any depth, replaced by an unexpected value."""
    if not isinstance(value, dict | list) or not value or draw(st.integers(0, 9)) == 9:
        return draw(UNEXPECTED_VALUES)
    copy = value.copy()
    key = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    copy[key] = draw(mutate_json(value[key]))
    return copy


def read_examples(*names):
    return [(EXAMPLES / name).read_text(encoding="utf-8") for name in names]


def check_rolls(text, options=None):
    with suppress(RollbookError):
        check_storable(parse_rolls(text, "file", options or ImportOptions()).rolls)


def check_storable(rolls):
    assert len({roll.origin.key for roll in rolls}) == len(rolls)
    assert msgspec.json.decode(msgspec.json.encode(rolls), type=list[Rolled]) == rolls
    for roll in rolls:
        assert 1 <= len(roll.faces) <= limits.MAX_DICE
        assert all(1 <= face <= sides for face, sides in zip(roll.faces, roll.sides, strict=True))
        assert roll.label.isprintable() or is_storable(roll.label)
        assert roll.roller_name is None or is_storable(roll.roller_name, limits.normalize_name)


def is_storable(text, check=limits.validate_text):
    with suppress(RollbookError):
        return check(text, "Text") == text
    return False


@deterministic_settings
@given(st.sampled_from([b"", b"\xff\xfe", b"\xef\xbb\xbf", b"a,b\n"]), st.binary(max_size=80))
def test_any_bytes(tmp_path_factory, start, rest):
    path = tmp_path_factory.getbasetemp() / "bytes"
    path.write_bytes(start + rest)
    with suppress(RollbookError):
        assert b"\r" not in read_text(str(path), DecodingOptions()).encode()


@deterministic_settings
@given(
    mutate_text(*read_examples("rolls.csv"), "# d6\n3\n5\n", "Date,Roll\n1/2/21 7:30,3\n"), OPTIONS
)
def test_any_spreadsheet(text, options):
    check_rolls(text, options)


@deterministic_settings
@given(mutate_text(ROLL20_PAGE, *read_examples("foundry-messages.db")))
def test_any_damaged_log(text):
    check_rolls(text)


@deterministic_settings
@given(mutate_text(TEXT_EXPORT, FANTASY_GROUNDS, 'Name,Roll\nBo,"2d6 (3, 5) + 1 = 9"\n'))
def test_any_log_of_text(text):
    check_rolls(text)


@deterministic_settings
@given(mutate_text(CARD["content"]))
def test_any_foundry_card(content):
    check_rolls(json.dumps([CARD | {"content": content}]))


@deterministic_settings
@given(st.sampled_from(["Avrae", "Dice Maiden"]), mutate_text(AVRAE, DICE_MAIDEN))
def test_any_reply_of_a_bot(bot, content):
    author = {"name": bot, "isBot": True}
    check_rolls(json.dumps([DISCORD | {"author": author, "content": content}]))


@deterministic_settings
@given(mutate_json([DISCORD, DISCORD]))
def test_any_discord_message(messages):
    check_rolls(json.dumps(messages))


@settings(deterministic_settings, max_examples=deterministic_settings.max_examples // 15)
@given(st.data())
def test_any_corruption_of_a_binary_file(tmp_path_factory, data):
    directory = shutil.copytree(
        EXAMPLES / "foundry-world", tmp_path_factory.mktemp("any") / "world"
    )
    shutil.copytree(Path(__file__).with_name("samples"), directory / "books")
    file = data.draw(
        st.sampled_from(sorted([*directory.glob("data/messages/*"), *directory.glob("books/*")]))
    )
    content = file.read_bytes()
    offset = data.draw(st.integers(0, len(content)))
    garbage = data.draw(st.binary(min_size=1, max_size=8))
    file.write_bytes(content[:offset] + garbage + content[offset + len(garbage) :])
    with suppress(RollbookError):
        check_storable(read_rolls(str(file), ImportOptions()).rolls)


@deterministic_settings
@given(mutate_json([FOUNDRY]))
def test_any_foundry_message(messages):
    check_rolls(json.dumps(messages))


@deterministic_settings
@given(mutate_json([{"m": ROLL20}]))
def test_any_roll20_message(pages):
    check_rolls(f'var msgdata = "{base64.b64encode(json.dumps(pages).encode()).decode()}";')


@deterministic_settings
@given(
    mutate_text(*read_examples("d100-bios.txt", "d100-sheets.csv", "d100-sheets.toml")),
    st.sampled_from(["d100", "freeform"]),
)
def test_any_sheets(text, system):
    with suppress(RollbookError):
        sheets = parse_sheets(text, "file", load_game_definition(system).get_sheet_format()).sheets
        table = GameTable(system)
        for sheet in sheets:
            table.execute_command(AddCharacter(sheet.name, sheet.traits))
        assert len(table.game.characters) == len(sheets) > 0
