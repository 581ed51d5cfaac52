"""A character that a file or a trait marks as hidden never reaches the players."""

import pytest

from rollbook.application.games import load_game_definition
from rollbook.domain.core.errors import BadFile
from rollbook.importers.sheets.reader import parse_sheets

D100_STATS = (
    "Primary Power Rating: 18\nAction Value: 15\nReaction Value: 16\nResistance Value: 13\n"
)
TRAITS_BY_SYSTEM = {
    "freeform": {"hp": 50},
    "bgrade": {"body": 3},
    "d100": {"primary": 18, "action": 15, "reaction": 16, "resistance": 13},
}


def parse_sheet_list(text, system="freeform", **options):
    return parse_sheets(
        text, "sheets", load_game_definition(system).get_sheet_format(), **options
    ).sheets


def get_hidden_by_name(text, system="freeform", **options):
    return {sheet.name: bool(sheet.hidden) for sheet in parse_sheet_list(text, system, **options)}


@pytest.fixture(params=TRAITS_BY_SYSTEM)
def system(request):
    return request.param


@pytest.fixture
def traits(rb, system):
    """Create a campaign of `system`, and return the `KEY=VALUE` arguments of a valid sheet."""
    rb.create_campaign(f"Keep --system {system}")
    return [f"{key}={value}" for key, value in TRAITS_BY_SYSTEM[system].items()]


def assert_is_hidden(rb, name):
    assert name in rb.run_ok("export --gm")
    assert name not in rb.run_ok("export")


@pytest.mark.parametrize(
    "text",
    [
        "[Ada]\nhp = 5\nhidden = false\n[Lich]\nhp = 5\nhidden = true\n",
        "[Ada]\nhp = 5\n[Lich]\nhp = 5\ngm_only = 'yes'\n",
        "[Ada]\nhp = 5\n[hidden.Lich]\nhp = 5\n",
        "[Ada]\nhp = 5\n[[secret]]\nname = 'Lich'\nhp = 5\n",
        "[Ada]\nhp = 5\n[Lich.secret]\nhp = 5\n",
        "Name,HP,Hidden\nAda,5,\nLich,5,x\n",
        "Name;HP;Secret?\nAda;5;0\nLich;5;1\n",
        "Name,HP,GM only\nAda,5,FALSE\nLich,5,TRUE\n",
        "Name,HP,Is Hidden\nAda,5,N\nLich,5,Y\n",
        "Name,HP,Visibility\nAda,5,Players\nLich,5,GM\n",
        "Name,HP,Revealed\nAda,5,yes\nLich,5,\n",
        "Name,HP,Notes\nAda,5,has a secret\nLich,5,GM only\n",
        "Name,HP\nAda,5\nLich (hidden),5\n",
    ],
)
def test_each_spelling_hides_only_the_marked_character(text):
    assert get_hidden_by_name(text) == {"Ada": False, "Lich": True}
    assert [len(sheet.traits) for sheet in parse_sheet_list(text)] == [1, 1]


@pytest.mark.parametrize(
    "bio",
    [
        f"Lich (Frost)\nHidden: yes\n{D100_STATS}",
        f"Lich (Frost)\n{D100_STATS}He is very old.\n**Visibility:** GM only\n",
        f"Lich (Frost)\nGM only\n{D100_STATS}",
        f"Lich (Frost) [hidden]\n{D100_STATS}",
    ],
)
def test_a_bio_is_hidden_by_a_line_or_its_title(bio):
    text = f"Ada (Fire)\nSecret: she fears water\n{D100_STATS}\n{bio}\nBo (Wind)\n{D100_STATS}"
    assert get_hidden_by_name(text, "d100") == {"Ada": False, "Lich": True, "Bo": False}
    assert ("primary-power", "Frost") in parse_sheet_list(text, "d100")[1].traits


@pytest.mark.parametrize("preceding_text", ["", f"Ada (Fire)\n{D100_STATS}\n"])
def test_a_mark_above_a_bio_is_refused_as_ambiguous(preceding_text):
    with pytest.raises(BadFile, match="unclear which characters are hidden"):
        parse_sheet_list(f"{preceding_text}GM only\nLich (Frost)\n{D100_STATS}", "d100")


def test_an_unknown_value_is_refused_unless_its_column_is_ignored():
    text = "Name,HP,Hidden\nLich,5,later\n"
    with pytest.raises(BadFile, match=r"line 2: hidden='later'.*--ignore"):
        parse_sheet_list(text)
    assert get_hidden_by_name(text, ignore=["hidden"]) == {"Lich": False}


def test_stats_with_similar_names_stay_stats():
    (sheet,) = parse_sheet_list("Name,Secret,Hide,Blind\nAda,3,1,1\n")
    assert (sheet.hidden, dict(sheet.traits)) == (None, {"secret": "3", "hide": "1", "blind": "1"})


@pytest.mark.parametrize("trait", ["hidden=true", "Secret=yes", "gm-only=1", "visible=no"])
def test_a_trait_hides_an_added_character(rb, traits, trait):
    rb.run_ok("character add Lich", *traits, trait)
    assert_is_hidden(rb, "Lich")


def test_character_set_cannot_change_visibility(rb, traits):
    rb.run_ok("character add Ada", *traits)
    rb.run_ok("character add Lich --hidden", *traits)
    assert "already public" in rb.run_refused("character set Ada hidden=1 dice=table")
    assert "character reveal" in rb.run_refused("character set Lich hidden=no")
    rb.run_ok("character set Lich hidden=yes dice=table")
    assert_is_hidden(rb, "Lich")


def test_an_imported_character_is_hidden_in_every_game(rb, traits):
    keys, values = zip(*(trait.split("=") for trait in traits), strict=True)
    row = ",".join(values)
    text = f"Name,{','.join(keys)},Hidden\nAda,{row},\nLich,{row},yes\n"
    assert "Hidden from the players: Lich\n" in rb.run_ok(
        "character import - --dry-run", stdin=text
    )
    assert rb.run_json("character import -", stdin=text)["hidden"] == ["Lich"]
    assert_is_hidden(rb, "Lich")
    assert "Ada" in rb.run_ok("export")


def test_exported_toml_keeps_characters_hidden(rb, traits, system):
    rb.run_ok("character add Lich --hidden", *traits)
    rb.run_ok("character add Heir npc=no --hidden", *traits)
    rb.run_ok("character add Ada", *traits)
    exported_toml = rb.run_ok("show --format toml")
    rb.run_ok(f"init Copy --system {system} --ledger copy.rollbook")
    result = rb.run_json("character import - --ledger copy.rollbook", stdin=exported_toml)
    assert result["hidden"] == ["Lich", "Heir"]
    assert rb.run_ok("show --format toml --ledger copy.rollbook") == exported_toml
    assert "Lich" not in rb.run_ok("export --ledger copy.rollbook")


def test_a_hidden_sheet_cannot_change_a_revealed_character(rb):
    rb.run_ok("init Keep --system freeform")
    text = "[Lich]\nhp = 50\nhidden = true\n"
    rb.run_ok("character import -", stdin=text)
    rb.run_ok("character reveal Lich")
    assert rb.run_json("character import -", stdin=text)["unchanged"] == ["Lich"]
    assert "already public" in rb.run_refused("character import -", stdin=text + "phylactery = 1\n")
    assert "phylactery" not in rb.run_ok("export")
