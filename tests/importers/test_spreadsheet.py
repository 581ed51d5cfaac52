from datetime import UTC, datetime

import pytest

from rollbook.domain.core.errors import BadFile, BadUsage
from rollbook.domain.core.event import Part
from rollbook.domain.core.roll import Dice
from rollbook.importers.formats import parse_rolls
from rollbook.importers.parsed_rolls import ImportOptions


def parse_csv(text, sides=20, **options):
    return parse_rolls(text, "rolls.csv", ImportOptions(sides=sides, **options))


def parse_faces(text, **options):
    return [face for roll in parse_csv(text, **options).rolls for face in roll.faces]


def parse_times(*cells, **options):
    text = "Date;Natural\n" + "".join(f"{cell};5\n" for cell in cells)
    return [roll.origin.at for roll in parse_csv(text, **options).rolls]


@pytest.mark.parametrize(
    "text",
    [
        "3\n17\n20\n",
        '# one; "two, three\n# 4 5 6\n3\n\n17 # cocked\nNat20',
        "Roll\n3\n17\n20",
        "My green die\n\nresult\n3.0\n17.00\n2.00E+01\n",
        '"# a, b",,\n3,,\n17,,\n,,\n20,,\n',
        "3, 17, 20",
        "3 17 20",
        "[3, 17, 20]",
        "1 3\n2 17\n3 20",
        "1. 3\n2. 17\n3. 20",
        "Roll #,Result\n1,3\n2,17\n3,20",
        "Name,Die,Roll,Total\nCount,red,3,4\nA,d20 (red),17,18\nA,dF,1,1\nA,,21,21\nA,1d20+STR,20,",
        "sep=;\nRoll;Notes\n3;a,b\n17;\n20;\n",
        "Natural\n3.0E+00\n1.7E+01\n2.0E+01\n",
        "#,Roll\n1,3\n2,17\n3,20\n",
        "Rolls\nRoll\tWho?\n3\tA\n17\tB\nRoll\tWho?\n20\tC\n",
        "| Name | Roll |\n|---|---|\n| A | 3 |\n| B | 17 |\n| C | 20 |\n",
        'Name,Roll,Notes\nA,3,"two\n# lines"\nB,"=""17""",\nC,20,\nAverage,13,\n',
    ],
)
def test_a_list_gives_the_same_faces_however_it_is_laid_out(text):
    assert parse_faces(text) == [3, 17, 20]


def test_a_row_keeps_its_roller_time_purpose_and_every_die():
    (roll,) = parse_csv(
        "Date,Time,Player,Character,Type of Roll,Die,Natural Roll,Total Roll\n"
        '1-Jan-21,7:30 PM,Ana,Mirela,Stealth,2d20kh1+4,"6, 15",19\n'
    ).rolls
    assert (roll.roller_name, roll.origin.player, roll.label) == ("Mirela", "Ana", "Stealth")
    assert roll.origin.at == datetime(2021, 1, 1, 19, 30).astimezone()
    assert roll.dice == (Dice(20, (6, 15), dropped=(0,)),)
    assert (roll.total, roll.parts) == (19, (Part("modifier", 4),))
    assert (roll.source, roll.privacy) == ("imported", "P")


def test_rows_without_a_face_are_skipped_and_their_totals_are_not_used_as_faces():
    parsed = parse_csv("Natural,Total\nUnknown,12\nnull,Nat20\n--,3\n,9\n21,21\n1.5,2\n4,6\n")
    assert [roll.faces for roll in parsed.rolls] == [(4,)]
    assert [(skipped.line, skipped.reason) for skipped in parsed.skipped] == [
        *((line, "no natural face") for line in (2, 3, 4, 5)),
        (6, "not a face of a d20"),
        (7, "not a face"),
    ]


def test_the_sum_of_two_dice_is_not_a_face():
    assert parse_faces("Die,Natural\n2d6,5\n2d6,2+3\nd20,12+5\n2d6+1d4,[4 6] [1]") == [
        2,
        3,
        4,
        6,
        1,
    ]


def test_a_row_shifted_by_a_stray_comma_is_skipped():
    assert parse_faces("Name,Natural,Total\nAnn,2,5,9\nBob,4,6\n") == [4]


def test_zero_is_the_top_face_of_a_d10_and_a_d100_only():
    assert parse_faces("Die,Face\nd10,0\nd%,00\nd6,0\n") == [10, 100]


def test_columns_named_for_their_dice_need_no_sides():
    rolls = parse_csv("Name,d20,D6 roll\nAnn,17,4\nBob,,2\n", sides=None).rolls
    assert [roll.dice for roll in rolls] == [(Dice(20, (17,)),), (Dice(6, (4,)),), (Dice(6, (2,)),)]


def test_a_row_marked_secret_is_for_the_gm_and_leaves_no_trace_in_other_keys():
    one, other = (parse_csv(f"Natural,Whispered\n{face},x\n5,no\n").rolls for face in (3, 4))
    assert [roll.privacy for roll in one] == ["G", "P"]
    assert one[1].origin.key == other[1].origin.key


def test_the_by_option_applies_only_to_rolls_without_a_name():
    assert [
        roll.roller_name for roll in parse_csv("Name,Roll\nAnn,1\n,2\n", default_roller="Bob").rolls
    ] == ["Ann", "Bob"]


@pytest.mark.parametrize(
    ("text", "sides", "option"),
    [
        ("1\n20\n", None, "--sides"),
        ("".join(f"{face}\n" for face in range(1, 21)), 12, "--sides"),
        ("Name,Total\nAnn,12\n", 20, "--column natural="),
        ("Name,Roll\nAnn,12\nBob,23\n", 20, "--column natural=Roll"),
        ("Die,Result\n1d20+5,12\n", 20, "modifiers.*--column natural=Result"),
        ("Roll,Bonus\n12,5\n", 20, "modifiers.*--column natural=Roll"),
        ("Sum\n7\n", 12, "totals"),
        ("Roll,Result\n12,14\n", 20, "--column natural=Roll or --column natural=Result"),
        ("1,12\n2,14\n", 20, "--column natural=1 or --column natural=2"),
        ("Face,Count\n1,12\n2,14\n", 20, "one roll in each row"),
        ("Date,Roll\n01/02/2024,3\n", 20, "line 2.*--date-order"),
        ("Date,Roll\n13/02/2024,3\n02/13/2024,3\n", 20, "line 2.*line 3.*--date-order"),
        ('Name,Roll\n"Ann,3\nBob,4\n', 20, "line 2.*never closed"),
    ],
)
def test_an_ambiguous_file_is_refused_with_the_option_that_resolves_it(text, sides, option):
    with pytest.raises(BadFile, match=option):
        parse_csv(text, sides=sides)


def test_the_column_option_selects_by_heading_or_by_number():
    assert parse_faces("Roll,Result\n12,14\n", columns=(("natural", "result"),)) == [14]
    assert parse_faces("1,12\n2,14\n", columns=(("natural", "2"),)) == [12, 14]
    assert parse_faces("Name,Roll\nAnn,12\nBob,23\n", columns=(("roll", "Roll"),)) == [12]
    (roll,) = parse_csv(
        "Wer;Wurf\nAnn;7\n", columns=(("natural", "Wurf"), ("character", "Wer"))
    ).rolls
    assert (roll.roller_name, roll.faces) == ("Ann", (7,))
    with pytest.raises(BadUsage, match="no role"):
        parse_csv("1\n", columns=(("colour", "1"),))


@pytest.mark.parametrize(
    "cell",
    [
        "2021-02-13 18:00",
        "13/2/21 6pm",
        "2/13/2021, 6:00:00 PM",
        "13.02.2021 18:00",
        "13-Feb-21 18:00",
        "Saturday, February 13th, 2021 at 6:00 p.m.",
        "44240.75",
    ],
)
def test_a_time_without_an_offset_is_on_this_computers_clock(cell):
    assert parse_times(cell) == [datetime(2021, 2, 13, 18).astimezone()]


@pytest.mark.parametrize(
    "cell", ["2021-02-13T18:00:00.000Z", "2021-02-13 14:30-03:30", "1613239200", "1613239200000"]
)
def test_a_time_with_an_offset_is_that_instant(cell):
    assert parse_times(cell) == [datetime(2021, 2, 13, 18, tzinfo=UTC)]


def test_one_date_past_the_twelfth_or_the_option_settles_the_order():
    assert parse_times("01/02/2024", "01/13/2024")[0].month == 1
    assert parse_times("01/02/2024", "13/01/2024")[0].month == 2
    assert parse_times("01/02/2024", date_order="mdy")[0].month == 1


def test_a_time_of_day_alone_is_no_time():
    assert parse_times("0:45:10", "--") == [None, None]


def test_imported_text_is_truncated_and_loses_control_characters():
    (roll,) = parse_csv(f"Name,Roll,Purpose\n{'x' * 99},3,a\x1b[2J\u202eb\n").rolls
    assert (roll.roller_name, roll.label) == ("x" * 79 + "…", "a [2Jb")


def test_a_total_that_cannot_be_read_is_left_out_and_reported():
    text = "Face,Total\n3,5\n4,#DIV/0!\n5,\n6,about 8\n2,n/a\n"
    parsed = parse_rolls(text, "a.csv", ImportOptions(sides=6))
    assert [roll.total for roll in parsed.rolls] == [5, None, None, None, None]
    assert parsed.notes == ["A total that cannot be read was left out on lines 3 and 5."]


def test_a_cell_may_give_its_dice_with_their_faces():
    rolls = parse_csv('Character,Roll\nAda,1d20 (11) + 3\nBo,"2d6 (3, 5)"\n', sides=None).rolls
    assert [(roll.dice, roll.total) for roll in rolls] == [
        ((Dice(20, (11,)),), 14),
        ((Dice(6, (3, 5)),), 8),
    ]


def test_a_column_of_yes_and_no_says_which_rows_are_of_its_die():
    parsed = parse_csv("Name,D20?,Total Roll,Natural Roll\nAda,Yes,14,11\nAda,No,6,4\n", sides=None)
    assert [roll.dice for roll in parsed.rolls] == [(Dice(20, (11,)),)]
    assert [skipped.line for skipped in parsed.skipped] == [3]


def test_natural_rolls_that_look_like_a_d20s_need_no_option_and_leave_damage_out():
    text = "Type of Roll,Natural Roll\nStealth,17\nDamage,4\nAttack,2\n"
    parsed = parse_csv(text, sides=None)
    assert [roll.dice for roll in parsed.rolls] == [(Dice(20, (17,)),), (Dice(20, (2,)),)]
    assert [skipped.line for skipped in parsed.skipped] == [3]
    with pytest.raises(BadFile, match="--sides"):
        parse_csv(text.replace("17", "6"), sides=None)


def test_a_column_for_each_physical_die_makes_each_a_roller():
    rolls = parse_csv("Red,Old blue\n3,17\n20,\n").rolls
    assert [(roll.roller_name, roll.faces) for roll in rolls] == [
        ("Red", (3,)),
        ("Old blue", (17,)),
        ("Red", (20,)),
    ]


def test_a_typo_among_times_of_day_is_not_read_as_a_date_and_keeps_its_roll():
    cells = ["0:45:10"] * 20 + ["50652", "3;00:16"]
    rolls = parse_csv("Time,Natural\n" + "".join(f'"{cell}",5\n' for cell in cells)).rolls
    assert [roll.origin.at for roll in rolls] == [None] * 22


def test_text_copied_from_a_chat_is_not_taken_for_a_list_that_lacks_its_die():
    with pytest.raises(BadFile, match="totals, not dice"):
        parse_csv("Ann:\n14\nStealth (3)\nBob:\n9\nInsight (1)\n", sides=None)


@pytest.mark.parametrize("sides", [None, 20])
@pytest.mark.parametrize(
    "text",
    [
        "Avrae\nAPP\nAda attacks!\nTo Hit: 1d20 (14) + 5 = 19\nOrc\nDamage: 1d6 (4) + 3 = 7\n",
        "Ada:\n14\nBo:\n3\n",
        "Face\nAda rolls to hit\n14\nThe orc falls\nBo searches it\n",
    ],
)
def test_a_file_that_is_mostly_not_faces_is_refused(text, sides):
    with pytest.raises(BadFile, match="mostly not a list of faces"):
        parse_csv(text, sides=sides)


def test_missing_values_and_a_few_other_lines_do_not_refuse_a_list():
    assert parse_faces("Friday\n3\n17\n?\n?\n?\n?\nSaturday\n20\n") == [3, 17, 20]


def test_a_named_column_is_read_even_if_it_is_mostly_not_faces():
    assert parse_faces("Ada:\n14\nBo:\n3\n", columns=(("natural", "1"),)) == [14, 3]
