import base64
import json
from datetime import UTC, datetime
from html import escape

import pytest

from rollbook.domain.core.errors import BadFile
from rollbook.domain.core.event import Part
from rollbook.domain.core.roll import Dice
from rollbook.importers.formats import parse_rolls
from rollbook.importers.parsed_rolls import ImportOptions


def build_die(sides, *faces, dropped_indexes=()):
    results = [
        {"v": face} | ({"d": True} if index in dropped_indexes else {})
        for index, face in enumerate(faces)
    ]
    return {"type": "R", "dice": len(faces), "sides": sides, "results": results}


def build_roll_message(formula, total, *parts, message_type="rollresult"):
    content = json.dumps({"total": total, "rolls": parts})
    return {"type": message_type, "who": "Zoë", "origRoll": formula, "content": content}


def build_archive(**messages):
    page = {
        message_id: {".priority": 1613239200000} | message
        for message_id, message in messages.items()
    }
    data = base64.b64encode(json.dumps([None, page, "x"], ensure_ascii=False).encode()).decode()
    return f'<!DOCTYPE html><script>var msgdata = "{data}";</script>'


def render_message(
    message_id, body, speaker="", css_class="general", stamp="February 13, 2021 6:00PM"
):
    head = (
        f'<span class="tstamp">{stamp}</span><span class="by">{speaker}:</span>' if speaker else ""
    )
    return f'<div class="message {css_class}" data-messageid="{message_id}">{head}{body}</div>'


def render_roll(formula, total, *dice):
    faces = "".join(
        f'<div class="diceroll {css_class}"><div class="didroll">{face}</div></div>'
        for css_class, face in dice
    )
    return (
        f'<div class="formula">rolling {formula}</div><div class="formula formattedformula">'
        f'<div class="dicegrouping">{faces}</div></div><div class="rolled">{total}</div>'
    )


def render_inline_roll(formula, breakdown, total):
    spans = breakdown.replace("{", '<span class="basicdiceroll">').replace("}", "</span>")
    title = escape(f'<img src="q.png"> Rolling {formula} = {spans}')
    return f'<span class="inlinerollresult" title="{title}">{total}</span>'


def parse_archive(text):
    return parse_rolls(text, "chat.html", ImportOptions())


JSON_ARCHIVE = build_archive(
    m1=build_roll_message(
        "2d20kh1 + 2 to hit",
        19,
        build_die(20, 4, 17, dropped_indexes=[0]),
        {"type": "M", "expr": "+2"},
    )
)
HTML_ARCHIVE = render_message(
    "m1", render_roll("2d20kh1 + 2 to hit", 19, ("d20 dropped", 4), ("d20", 17)), "Zoë"
)


@pytest.mark.parametrize("text", [JSON_ARCHIVE, HTML_ARCHIVE, HTML_ARCHIVE + JSON_ARCHIVE])
def test_a_roll_is_the_same_in_either_kind_of_archive(text):
    (roll,) = parse_archive(text).rolls
    assert (roll.roller_name, roll.label, roll.total) == ("Zoë", "to hit", 19)
    assert (roll.dice, roll.parts) == ((Dice(20, (4, 17), (0,)),), (Part("modifier", 2),))
    assert roll.origin.key == parse_archive(JSON_ARCHIVE).rolls[0].origin.key


def test_time_comes_from_the_priority_the_id_or_the_stamp():
    assert parse_archive(JSON_ARCHIVE).rolls[0].origin.at == datetime(2021, 2, 13, 18, tzinfo=UTC)
    assert parse_archive(HTML_ARCHIVE).rolls[0].origin.at == datetime(2021, 2, 13, 18).astimezone()
    # M is digit 23 of the id's alphabet, and the rest are 0.
    by_id = parse_archive(
        render_message(
            "-M------abcdefghijkl", render_inline_roll("1d6", "({2})", 2), "Ann", stamp="6:00PM"
        )
    )
    assert by_id.rolls[0].origin.at == datetime.fromtimestamp(23 * 64**6 / 1000, UTC)


def test_a_groups_results_are_totals_and_not_dice():
    rolls, results = [[build_die(8, 3)], [build_die(6, 6, 2)]], [{"v": 3, "d": True}, {"v": 8}]
    group = {"type": "G", "rolls": rolls, "results": results}
    (roll,) = parse_archive(build_archive(m=build_roll_message("{1d8,1d6!}kh1", 8, group))).rolls
    assert roll.dice == (Dice(8, (3,), (0,)), Dice(6, (6, 2)))


def test_identical_inline_rolls_both_count_and_take_their_templates_name():
    inline_roll = {"expression": "1d20", "results": {"total": 5, "rolls": [build_die(20, 5)]}}
    sum_only = {"expression": "3", "results": {"total": 3, "rolls": [{"type": "M", "expr": 3}]}}
    message = {
        "who": "Ann",
        "content": "{{rname=[Axe](~x|y)}}",
        "inlinerolls": [inline_roll, inline_roll, sum_only],
    }
    rolls = parse_archive(build_archive(m=message)).rolls
    assert [(roll.label, roll.faces) for roll in rolls] == [("Axe", (5,))] * 2
    assert rolls[0].origin.key != rolls[1].origin.key


def test_an_inline_title_is_matched_to_its_dice_and_not_to_its_labels_or_sums():
    title = render_inline_roll("1d20cs>19 + (2)[1d8 bless] - 2d4", "({12})+(2)-({1}+{3})", 10)
    (roll,) = parse_archive(render_message("m", title, "Ann")).rolls
    assert roll.dice == (Dice(20, (12,)), Dice(4, (1, 3), minus=True))


@pytest.mark.parametrize(
    ("posted", "breakdown", "dice"),
    [
        ("14 [1d20 + 3]", "(11) + 3 = 14", Dice(20, (11,))),
        ("14 [2d20kh1 + 3]", "(~7~ + 11) + 3 = 14", Dice(20, (7, 11), (0,))),
    ],
)
def test_beyond20_posts_its_dice_in_a_label(posted, breakdown, dice):
    (roll,) = parse_archive(
        render_message("m", render_inline_roll(posted, breakdown, 14), "Ann")
    ).rolls
    assert (roll.dice, roll.total, roll.parts) == ((dice,), 14, (Part("modifier", 3),))


def test_a_newer_sheets_card_is_public_and_its_total_is_never_taken_for_a_face():
    total = (
        '<div class="header__title">Stealth</div><div class="die__total" data-result="14"></div>'
    )
    breakdown = f'<div class="rt-formula">{render_inline_roll("1d20", "({11})", 11)}</div>'
    cards = {"a": total + breakdown, "b": total}
    parsed = parse_archive(
        build_archive(
            **{
                message_id: {"type": "advancedroll", "content": content}
                for message_id, content in cards.items()
            }
        )
    )
    assert [(roll.label, roll.faces, roll.privacy) for roll in parsed.rolls] == [
        ("Stealth", (11,), "P")
    ]
    assert ([skipped.line for skipped in parsed.skipped], parsed.diceless_message_count) == ([2], 0)


def test_a_fate_die_is_kept_beside_the_others():
    fate = build_die(3, -1, 1) | {"fate": True}
    (roll,) = parse_archive(
        build_archive(
            m=build_roll_message("2dF+1d6", 4, fate, {"type": "M", "expr": "+"}, build_die(6, 4))
        )
    ).rolls
    assert roll.dice == (Dice(3, (1, 3), fate=True), Dice(6, (4,)))


def test_a_message_without_a_name_continues_the_last_but_an_emote_does_not():
    body = render_inline_roll("1d6", "({2})", 2)
    page = (
        render_message("a", "hello", "Ann")
        + render_message("b", body)
        + render_message("c", body, css_class="emote")
    )
    assert [roll.roller_name for roll in parse_archive(page).rolls] == ["Ann", None]


def test_gm_rolls_and_whispers_are_for_the_gm_alone():
    raw = build_archive(
        a=build_roll_message("1d6", 2, build_die(6, 2), message_type="gmrollresult")
    )
    private = render_message("b", render_roll("1d6", 2, ("d6", 2)), "Ann", "rollresult private")
    whisper = render_message("c", render_inline_roll("1d6", "({2})", 2), "(From Bob)")
    rolls = parse_archive(raw).rolls + parse_archive(private + whisper).rolls
    assert [(roll.roller_name, roll.privacy) for roll in rolls] == [
        ("Zoë", "G"),
        ("Ann", "G"),
        ("Bob", "G"),
    ]


@pytest.mark.parametrize("formula", ["1d6!!", "1d6!p", "1t[loot]"])
def test_dice_without_natural_faces_are_skipped_whatever_they_show(formula):
    parsed = parse_archive(build_archive(m=build_roll_message(formula, 1, build_die(6, 1))))
    assert (parsed.rolls, len(parsed.skipped)) == ([], 1)


@pytest.mark.parametrize(
    ("text", "hint"), [(JSON_ARCHIVE[:120], "again"), ("<html>Log in", "Archive")]
)
def test_a_page_cut_short_or_without_messages_is_refused(text, hint):
    with pytest.raises(BadFile, match=hint):
        parse_archive(text)


def test_a_purpose_leaves_out_the_sheets_modifier():
    labels = "".join(f'<div class="sheet-label">{text}</div>' for text in ("(+5)", "Axe (5)"))
    assert (
        parse_archive(render_message("m", labels + render_inline_roll("1d6", "({2})", 2), "Ann"))
        .rolls[0]
        .label
        == "Axe"
    )


def test_a_saved_page_shows_fate_dice_as_d6():
    body = render_roll("4dF", 1, *(("d6", face) for face in "+-0+"))
    (roll,) = parse_archive(render_message("a", body, "Ann", "rollresult")).rolls
    assert (roll.dice, roll.total) == ((Dice(3, (3, 1, 2, 3), fate=True),), 1)
