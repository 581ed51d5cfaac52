"""A roll that a spreadsheet marks as secret is imported as secret, or the file is refused."""

import zipfile
from pathlib import Path

import pytest

from rollbook.domain.core.errors import BadFile
from rollbook.importers.formats import parse_rolls, read_rolls
from rollbook.importers.keys import find_new_rolls
from rollbook.importers.parsed_rolls import ImportOptions

SAMPLE_WORKBOOK = Path(__file__).with_name("samples") / "rolls.xlsx"


def parse_csv(text, **options):
    return parse_rolls(text, "rolls.csv", ImportOptions(sides=20, **options))


def get_privacy(parsed):
    return "".join(roll.privacy for roll in parsed.rolls)


@pytest.mark.parametrize(
    ("heading", "public_value", "secret_value"),
    [
        ("Visibility", "public", "GM only"),
        ("Visibility", "", "DM"),
        ("Is Secret", "FALSE", "TRUE"),
        ("is_private", "0", "1"),
        ("GM Roll", "", "x"),
        ("DM only?", "no", "yes"),
        ("Secret Roll (y/n)", "N", "Y"),
        ("Hidden from players", "", "✓"),
        ("Behind the screen", "-", "yes"),
        ("Roll Mode", "publicroll", "gmroll"),
        ("rollMode", "roll", "selfroll"),
        ("Roll Mode", "Public Roll", "Blind GM Roll"),
        ("Visible to", "Everyone", "Keeper"),
        ("Public", "yes", "no"),
        ("Visible to players", "x", ""),
        ("Secret", "public", "secret"),
        ("Whispered", "", "Ana"),
        ("Mode", "advantage", "whisper"),
        ("Notes", "found a secret door", "GM only"),
        ("Type", "rollresult", "gmrollresult"),
    ],
)
def test_each_spelling_marks_only_the_secret_row(heading, public_value, secret_value):
    parsed = parse_csv(f"Natural,{heading}\n14,{public_value}\n19,{secret_value}\n")
    assert get_privacy(parsed) == "PG"
    assert parsed.notes == [f"Columns that mark rolls as secret: '{heading}'."]


def test_any_of_several_columns_marks_a_row():
    assert get_privacy(parse_csv("Natural,Whisper,Blind\n1,,\n2,x,\n3,,x\n")) == "PGG"


def test_an_unknown_value_is_refused_until_the_column_is_named():
    text = "Natural,Visibility\n14,public\n19,Ana\n"
    with pytest.raises(BadFile, match=r"line 3: 'Ana'.*--column secret=Visibility"):
        parse_csv(text)
    assert get_privacy(parse_csv(text, columns=(("secret", "Visibility"),))) == "PG"
    assert get_privacy(parse_csv(text, columns=(("secret", ""),))) == "PP"


def test_a_character_called_secret_rolls_in_public():
    assert get_privacy(parse_csv("Name,Natural\nWhisper,3\nSecret,4\n")) == "PP"


def test_every_ignored_column_is_listed():
    headings = [f"Extra {letter}" for letter in "abcdefghijklmn"]
    parsed = parse_csv(f"Natural,Empty,,{','.join(headings)}\n3,,text{',text' * 14}\n")
    (note,) = parsed.notes
    assert note.startswith("Ignored columns: number 3, 'Extra a', ")
    assert [heading for heading in headings if heading not in note] == []


@pytest.mark.parametrize("row_count", [3, 20])
def test_an_undated_file_that_was_imported_as_public_is_not_imported_twice(row_count):
    rows = [f"{face},{'GM only' if face == 2 else ''}\n" for face in range(1, row_count + 1)]
    text = "Natural,Visibility\n" + "".join(rows)
    stored_keys = {roll.origin.key for roll in parse_csv(text, columns=(("secret", ""),)).rolls}
    added = find_new_rolls(parse_csv(text + "7,\n"), stored_keys.intersection)
    assert [roll.faces for roll in added] == [(7,)]


@pytest.mark.parametrize("attributes", ['name="Rolls" state="hidden"', 'name="Secret rolls"'])
def test_the_rolls_of_a_hidden_worksheet_are_secret(tmp_path, attributes):
    path = tmp_path / "rolls.xlsx"
    with zipfile.ZipFile(SAMPLE_WORKBOOK) as source, zipfile.ZipFile(path, "w") as target:
        for name in source.namelist():
            content = source.read(name).replace(b' state="visible"', b"")
            target.writestr(name, content.replace(b'name="Rolls"', attributes.encode()))
    assert get_privacy(read_rolls(str(path), ImportOptions())) == "G" * 8


def test_a_secret_row_reaches_only_the_gm(rb):
    rb.run_ok("init Keep --system freeform")
    text = "Character,Die,Natural,Visibility\nMira,d20,14,public\nAssassin,d20,19,GM only\n"
    assert rb.run_json("import -", stdin=text)["secret"] == 1
    assert "Assassin" in rb.run_ok("export --gm")
    assert "Assassin" not in rb.run_ok("export")
