import json
from datetime import UTC, datetime
from urllib.parse import quote

import pytest

from rollbook.domain.core.event import Part
from rollbook.domain.core.roll import Dice
from rollbook.importers.formats import parse_rolls
from rollbook.importers.parsed_rolls import ImportOptions
from rollbook.projections.text.dice import format_notation, list_roll_details
from tests.importers.foundry_messages import (
    TIMESTAMP_MS,
    build_d20_roll,
    build_die,
    build_message,
    build_number,
    build_operator,
    build_roll,
    encode_nedb,
    parse_messages,
    render_roll_html,
    wrap_in_div,
)


def parse_dice(foundry_roll):
    return parse_messages(build_message("a", foundry_roll)).rolls[0].dice


def format_roll_line(imported):
    breakdown, *_ = list_roll_details(imported, str)
    return f"{format_notation(imported)}: {imported.total} = {breakdown}"


def test_a_roll_keeps_its_roller_time_purpose_and_every_die():
    terms = (
        build_die(20, 4, 17, inactive_indexes=[0]),
        build_operator("-"),
        build_die(4, 3),
        build_operator("+"),
        build_number(2),
    )
    (imported,) = parse_messages(
        build_message("a", build_roll("2d20kh - 1d4 + 2", 16, *terms), flavor="<b>Hit</b>")
    ).rolls
    assert imported.dice == (Dice(20, (4, 17), dropped=(0,)), Dice(4, (3,), minus=True))
    assert (imported.roller_name, imported.label, imported.total) == ("Ann", "Hit", 16)
    assert imported.parts == (Part("modifier", 2),)
    assert imported.origin.at == datetime(2021, 2, 13, 18, tzinfo=UTC)


def test_version_nine_has_one_roll():
    assert parse_messages(build_message("a", roll=json.dumps(build_d20_roll(7)))).rolls[
        0
    ].faces == (7,)


def test_a_count_of_successes_has_no_modifier():
    (imported,) = parse_messages(
        build_message("a", build_roll("2d10cs>7", 1, build_die(10, 9, 2)))
    ).rolls
    assert (imported.total, imported.parts) == (1, ())


def test_a_pools_results_are_totals_and_not_dice():
    pool = {
        "class": "PoolTerm",
        "terms": ["2d6", "1d45"],
        "rolls": [
            build_roll("2d6", 7, build_die(6, 3, 4)),
            build_roll("1d45", 40, build_die(45, 40)),
        ],
        "results": [{"result": 7, "active": False}, {"result": 40, "active": True}],
    }
    assert parse_dice(build_roll("{2d6,1d45}kh", 40, pool)) == (
        Dice(6, (3, 4), (0, 1)),
        Dice(45, (40,)),
    )


def test_a_die_in_brackets_counts_once_wherever_it_is_stored():
    three, listed = Dice(6, (3,)), {"dice": [build_die(6, 3)]}
    bracket = {
        "class": "ParentheticalTerm",
        "term": "1d6",
        "roll": build_roll("1d6", 3, build_die(6, 3)),
    }
    assert parse_dice(build_roll("(1d6)", 3, build_number(3), **listed)) == (three,)
    assert parse_dice(build_roll("(1d6)", 3, bracket, **listed)) == (three,)
    beside = build_roll(
        "(1d6) + 1d6", 6, build_number(3), build_operator("+"), build_die(6, 3), **listed
    )
    assert parse_dice(beside) == (three, three)


def test_dice_that_were_set_and_not_rolled_are_skipped():
    ore = '<div class="one-roll-engine-dice-roll"></div>'
    pool = build_roll("2d10", 11, build_die(10, 4, 7))
    expert = build_roll("1d10", 10, build_die(10, 10))
    parsed = parse_messages(build_message("a", pool, expert, content=ore), build_message("b"))
    assert [imported.faces for imported in parsed.rolls] == [(4, 7)]
    assert ([skipped.line for skipped in parsed.skipped], parsed.diceless_message_count) == ([1], 1)


def test_later_lines_replace_deletions_are_marked_and_rolls_are_sorted_by_time():
    parsed = parse_messages(
        build_message("a", build_d20_roll(1)),
        build_message("b", build_d20_roll(2), timestamp=1613239100000),
        build_message("a", build_d20_roll(3)),
        {"$$deleted": True, "_id": "b"},
    )
    assert [(imported.faces, imported.origin.deleted) for imported in parsed.rolls] == [
        ((2,), True),
        ((3,), False),
    ]


def test_whispered_and_blind_rolls_are_for_the_gm_alone():
    secret = (
        build_message("a", build_d20_roll(1), whisper=["u1"]),
        build_message("b", build_d20_roll(2), blind=True),
    )
    rolls = parse_messages(*secret, build_message("c", build_d20_roll(3))).rolls
    assert [imported.privacy for imported in rolls] == ["G", "G", "P"]
    assert rolls[0].blind != rolls[1].blind


def test_flavour_for_the_gm_is_left_out():
    flavor = 'Strike <span data-visibility="gm">AC <b class="secret">19</b></span>&amp; miss'
    assert (
        parse_messages(build_message("a", build_d20_roll(1), flavor=flavor)).rolls[0].label
        == "Strike & miss"
    )


def test_an_inline_roll_in_a_secret_block_is_secret():
    link = f'<a class="inline-roll" data-roll="{quote(json.dumps(build_d20_roll(5)))}">5</a>'
    rolls = parse_messages(
        build_message("a", content=f'{link}<section class="secret">{link}</section>')
    ).rolls
    assert [(imported.faces, imported.privacy) for imported in rolls] == [((5,), "P"), ((5,), "G")]


def test_a_corrupt_line_is_skipped_and_the_others_are_read():
    text = (
        '{"_id":"x","rol\n'
        + encode_nedb(build_message("a", build_d20_roll(1)), build_message("b", build_d20_roll(21)))
        + '{"_id":'
    )
    parsed = parse_rolls(text, "messages.db", ImportOptions())
    assert (len(parsed.rolls), [skipped.line for skipped in parsed.skipped]) == (1, [1, 3, 4])


def test_a_roll_shows_its_sources_formula_and_adds_up():
    inner = {
        "class": "ParentheticalTerm",
        "roll": build_roll("1d8 + 4", 9, build_die(8, 5), build_operator("+"), build_number(4)),
    }
    (imported,) = parse_messages(
        build_message(
            "a", build_roll("2 * (1d8 + 4)", 18, build_number(2), build_operator("*"), inner)
        )
    ).rolls
    assert format_roll_line(imported) == "2 * (1d8 + 4): 18 = 2 * ([5] + 4)"


def test_a_total_that_nothing_explains_is_said_to_be_the_sources():
    (imported,) = parse_messages(
        build_message("a", build_roll("1d6strange", 40, build_die(6, 5)))
    ).rolls
    assert format_roll_line(imported) == "1d6strange: 40 = [5], which its source counted as 40"


@pytest.mark.parametrize("total", [True, "7", None, 1e300])
def test_a_total_that_is_no_number_is_left_out_and_the_die_is_kept(total):
    (imported,) = parse_messages(
        build_message("a", build_roll("1d6", total, build_die(6, 1)))
    ).rolls
    assert (imported.faces, imported.total) == ((1,), None)


def test_a_die_raised_to_a_minimum_keeps_its_face_and_still_counts():
    raised = build_die(20, 3)
    raised["results"][0] |= {"count": 10, "rerolled": True}
    (imported,) = parse_messages(
        build_message(
            "a", build_roll("1d20min10 + 2", 12, raised, build_operator("+"), build_number(2))
        )
    ).rolls
    assert (imported.dice, imported.total) == ((Dice(20, (3,)),), 12)
    assert format_roll_line(imported) == "1d20min10 + 2: 12 = [3->10] + 2"


def test_a_roll_with_a_coin_or_a_fate_die_keeps_all_its_dice():
    coin, fate = build_die(2, 1, term_class="Coin"), build_die(3, -1, 1, term_class="FateDie")
    terms = (build_die(6, 4), build_operator("+"), coin, build_operator("+"), fate)
    assert parse_dice(build_roll("1d6 + 1dc + 2df", 5, *terms)) == (
        Dice(6, (4,)),
        Dice(2, (2,)),
        Dice(3, (1, 3), fate=True),
    )


@pytest.mark.parametrize(
    ("tens", "units", "card_total", "expected_text"),
    [
        ([9], 10, "", "90 = [90] + [0]"),
        ([10], 7, "", "7 = [00] + [7]"),
        ([8, 6], 3, 63, "63 = [(80) 60] + [3]"),
        ([8, 6], 3, 83, "83 = [80 (60)] + [3]"),
    ],
)
def test_percentile_dice_come_to_what_they_show(tens, units, card_total, expected_text):
    terms = [
        term
        for face in tens
        for term in (build_die(10, face, term_class="CoC7DecaderDie"), build_operator("+"))
    ]
    stored = build_roll("1dt + 1d10", 10 * sum(tens) + units, *terms, build_die(10, units))
    (imported,) = parse_messages(
        build_message("a", stored, content=wrap_in_div("dice-total", card_total))
    ).rolls
    assert format_roll_line(imported) == f"1dt + 1d10: {expected_text}"


def test_a_roll_that_was_rolled_again_keeps_its_first_die_as_discarded():
    card = wrap_in_div("reroll-discard", render_roll_html("1d20", 2, 20, 2)) + render_roll_html(
        "1d20", 15, 20, 15
    )
    first, second = parse_messages(build_message("a", build_d20_roll(15), content=card)).rolls
    assert (first.dice, first.total) == ((Dice(20, (2,), dropped=(0,)),), None)
    assert (second.dice, second.total) == ((Dice(20, (15,)),), 15)


def test_the_first_die_counts_once_if_its_own_deleted_message_is_still_in_the_file():
    card = wrap_in_div("reroll-discard", render_roll_html("1d20", 2, 20, 2)) + render_roll_html(
        "1d20", 15, 20, 15
    )
    again = build_message("b", build_d20_roll(15), content=card, timestamp=TIMESTAMP_MS + 9_000)
    rolls = parse_messages(
        build_message("a", build_d20_roll(2)), {"$$deleted": True, "_id": "a"}, again
    ).rolls
    assert [imported.faces for imported in rolls] == [(2,), (15,)]


@pytest.mark.parametrize(
    "stored",
    [[], [build_roll("1d20 + 3", 14, build_die(20, 11), build_operator("+"), build_number(3))]],
)
def test_a_die_on_a_card_counts_once_whether_or_not_it_is_stored_too(stored):
    card = wrap_in_div("card-header", "<h3>Axe</h3>")
    card += wrap_in_div("midi-qol-attack-roll", render_roll_html("1d20 + 3", 14, 20, 11))
    card += wrap_in_div("midi-qol-damage-roll", render_roll_html("1d8", 5, 8, 5))
    rolls = parse_messages(build_message("a", *stored, content=card)).rolls
    assert [(imported.label, imported.faces, imported.total) for imported in rolls] == [
        ("Axe (attack)", (11,), 14),
        ("Axe (damage)", (5,), 5),
    ]


def test_a_targets_save_is_the_targets_and_counts_once_beside_its_own_message():
    save = wrap_in_div("midi-qol-playerTokenName", "Bo") + render_roll_html("1d20", 6, 20, 6)
    card = build_message("a", content=wrap_in_div("midi-qol-target-name", save))
    own = build_message(
        "b", build_d20_roll(6), speaker={"alias": "Bo"}, timestamp=TIMESTAMP_MS + 5_000
    )
    much_later = own | {"timestamp": TIMESTAMP_MS + 600_000}
    assert [imported.roller_name for imported in parse_messages(card).rolls] == ["Bo"]
    assert [imported.roller_name for imported in parse_messages(card, own).rolls] == ["Bo"]
    assert [imported.roller_name for imported in parse_messages(card, much_later).rolls] == [
        "Bo",
        "Bo",
    ]


@pytest.mark.parametrize(
    "unreadable",
    [
        build_message(
            "a", content=wrap_in_div("dice-formula", "1d20 + 3") + wrap_in_div("dice-total", 14)
        ),
        build_message("a", content=render_roll_html("1d20", 4, 20, "<img>")),
        build_message("a", build_roll("1d20", 4)),
        build_message("a", flags={"module": {"roll": build_d20_roll(4)}}),
    ],
)
def test_an_unreadable_roll_is_reported_as_skipped_and_not_as_a_message_without_dice(unreadable):
    parsed = parse_messages(unreadable)
    assert (parsed.rolls, len(parsed.skipped), parsed.diceless_message_count) == ([], 1, 0)


@pytest.mark.parametrize("encoded_label", ["D%E9g%E2ts%20%u0142", "D%C3%A9g%C3%A2ts%20%C5%82"])
def test_an_inline_roll_keeps_its_accents_in_either_encoding(encoded_label):
    record = quote(json.dumps(build_d20_roll(5) | {"options": {"flavor": "WORDS"}})).replace(
        "WORDS", encoded_label
    )
    (imported,) = parse_messages(
        build_message("a", content=f'<a class="inline-roll" data-roll="{record}">5</a>')
    ).rolls
    assert imported.label == "Dégâts ł"


@pytest.mark.parametrize(
    ("flavor", "purpose"),
    [
        ('<h4>Strike: Axe <span class="action-glyph">A</span></h4><div>Sweep</div>', "Strike: Axe"),
        ("Casts @UUID[Item.x]{Fire Bolt}<br>Range 120 ft", "Casts Fire Bolt"),
    ],
)
def test_a_purpose_is_the_first_line_of_the_flavour_in_words(flavor, purpose):
    assert (
        parse_messages(build_message("a", build_d20_roll(1), flavor=flavor)).rolls[0].label
        == purpose
    )


@pytest.mark.parametrize(
    ("flavor", "purpose"),
    [("Ann rolls for Luck!", "Luck"), ("Rat rolls for hp!", "hp (Rat)"), ("Climb: Ann", "Climb")],
)
def test_a_purpose_does_not_repeat_its_roller(flavor, purpose):
    assert (
        parse_messages(build_message("a", build_d20_roll(1), flavor=flavor)).rolls[0].label
        == purpose
    )


def test_a_critical_hit_that_reuses_the_ordinary_hits_die_counts_it_once():
    card = render_roll_html("1d6", 1, 6, 1) + render_roll_html("2d6kh1", 6, 6, 1, 6)
    rolls = parse_messages(
        build_message(
            "a", build_roll("2d6kh1", 6, build_die(6, 1, 6, inactive_indexes=[0])), content=card
        )
    ).rolls
    assert [imported.faces for imported in rolls] == [(1, 6)]


@pytest.mark.parametrize("formula", ["", '1d20 + 7 <span class="dice-total">19</span>'])
def test_a_card_adds_up_without_a_formula_or_with_its_total_inside_it(formula):
    card = render_roll_html(formula, 19, 20, 12).replace(
        '<h4 class="dice-total">19</h4>' * bool(formula), ""
    )
    (imported,) = parse_messages(build_message("a", content=card)).rolls
    assert format_roll_line(imported).endswith(": 19 = [12] + 7")


ROLL_BEFORE_BONUS = build_roll("1d20", 3, build_die(20, 3))
ROLL_AFTER_BONUS = build_roll(
    "1d20 + 1d8", 4, build_die(20, 3), build_operator("+"), build_die(8, 1)
)


@pytest.mark.parametrize(
    "stored", [[], [ROLL_BEFORE_BONUS, ROLL_AFTER_BONUS], [ROLL_AFTER_BONUS, ROLL_AFTER_BONUS]]
)
def test_a_roll_with_a_bonus_added_counts_once_however_often_it_is_shown(stored):
    after = render_roll_html("1d20 + 1d8", 4, 20, 3).replace(
        "</ol>", '<li class="roll die d8">1</li></ol>'
    )
    bonus = build_message("a", *stored, content=render_roll_html("1d20", 3, 20, 3) + after)
    attack = build_message("b", ROLL_AFTER_BONUS, timestamp=TIMESTAMP_MS + 3_000)
    assert [imported.faces for imported in parse_messages(bonus).rolls] == [(3, 1)]
    assert [imported.faces for imported in parse_messages(bonus, attack).rolls] == [(3, 1)]


def test_identical_rendered_rolls_are_two_unless_the_message_stores_one():
    card = render_roll_html("1d20", 5, 20, 5) * 2
    assert [
        imported.faces for imported in parse_messages(build_message("a", content=card)).rolls
    ] == [(5,), (5,)]
    assert [
        imported.faces
        for imported in parse_messages(build_message("a", build_d20_roll(5), content=card)).rolls
    ] == [(5,)]


def test_a_card_that_shows_a_stored_roll_with_raised_faces_is_that_roll():
    stored = build_roll("3d6", 9, build_die(6, 1, 6, 2))
    (only,) = parse_messages(
        build_message("a", stored, content=render_roll_html("3d6", 14, 6, 4, 6, 4))
    ).rolls
    assert (only.faces, only.origin.key) == ((1, 6, 2), "foundry:a:1")


def test_a_second_rendered_roll_with_the_stored_formula_is_a_second_roll():
    content = render_roll_html("1d20", 15, 20, 15) + render_roll_html("1d20", 4, 20, 4)
    rolls = parse_messages(build_message("a", build_d20_roll(4), content=content)).rolls
    assert [imported.faces for imported in rolls] == [(4,), (15,)]


def test_words_in_a_formula_box_are_not_reported_as_a_roll():
    parsed = parse_messages(build_message("a", content=wrap_in_div("dice-formula", "Lantern lit")))
    assert (parsed.skipped, parsed.diceless_message_count) == ([], 1)
