import pytest

from rollbook.application.games import load_game_definition
from rollbook.domain.core.errors import BadFile
from rollbook.domain.rules.characters import AddCharacter, get_all_traits
from rollbook.importers.sheets.reader import parse_sheets
from rollbook.projections.exports.sheet_toml import format_sheets_as_toml
from tests.support.game_table import GameTable

TOM = {"Old Tom": {"body": "3", "first-aid": "2", "npc": "yes", "weapon": "sword,dagger"}}
TOM_TOML = 'body = 3\nfirst-aid = 2\nnpc = true\nweapon = ["sword", "dagger"]\n'


def parse_traits_by_name(text, system="bgrade", **options):
    sheets = parse_sheets(
        text, "sheets", load_game_definition(system).get_sheet_format(), **options
    ).sheets
    return {sheet.name: dict(sheet.traits) for sheet in sheets}


@pytest.mark.parametrize(
    "text",
    [
        f'# ours\n["Old Tom"]\n{TOM_TOML}',
        f'[characters."Old Tom"]\n{TOM_TOML}',
        f'[[character]]\nname = "Old Tom"\n{TOM_TOML}',
        f'name = "Old Tom"\n{TOM_TOML}',
        '["Old Tom"]\nnpc = "yes"\nweapon = "sword,dagger"\nskills = {body = 3.0, first-aid = 2}',
        'Name,Body,First Aid,NPC,Weapon,Dodge\nOld Tom,3,2,yes,"sword,dagger",\n',
        "Party;;\n\nCHARACTER;body;first_aid;npc;weapon;Notes\n"
        " Old Tom ;3,0;2;yes;sword,dagger;x\nTotal;3",
    ],
)
def test_a_sheet_is_the_same_in_every_layout(text):
    assert parse_traits_by_name(text) == TOM


def test_columns_can_be_renamed_and_ignored():
    options = {"columns": (("name", "Held"), ("body", "Kraft")), "ignore": ["age"]}
    assert parse_traits_by_name("Held,Kraft,Age\nTom,3,61\n", **options) == {"Tom": {"body": "3"}}


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("Name,Body\nTom,3\nTOM,4\n", "line 3.*line 2"),
        ("Name,Body\n,3\n", "line 2 has no name"),
        ("Name,Weapon\nTom,sword,dagger\n", "line 2 has more cells"),
        ("Name,Character\nAna,Tom\n", "--column name="),
        ("Name,Body\n", "no characters"),
        ("body = 3\n", "is not in any character's table"),
        ("[Old Tom]\nbody = 3\n", "line 1.*in quotes"),
    ],
)
def test_an_ambiguous_or_invalid_file_is_refused_with_the_location(text, problem):
    with pytest.raises(BadFile, match=problem):
        parse_traits_by_name(text)


@pytest.mark.parametrize(
    ("system", "traits"),
    [
        ("freeform", {"player": "007", "dice": "table"}),
        (
            "d100",
            {"primary": 9, "primary-power": "12", "action": 1, "reaction": 2, "resistance": 3},
        ),
        ("bgrade", {"dex": 4, "hammer": "bow", "flaw": 'Says "\\n"', "weapon": "bow,sword"}),
    ],
)
def test_what_show_writes_makes_the_same_sheets_again(system, traits):
    first, second = GameTable(system), GameTable(system)
    for name in ('Dr. "Zoë" O\'Hara #1', "name", "characters", "7"):
        first.add_character(name, **traits)
    first.add_character("Blank")
    text = format_sheets_as_toml(first.system, first.game.characters.values())
    for sheet in parse_sheets(text, "-", load_game_definition(system).get_sheet_format()).sheets:
        second.execute_command(AddCharacter(sheet.name, sheet.traits))
    assert format_sheets_as_toml(second.system, second.game.characters.values()) == text
    assert get_all_traits(second.system, second.get_sheet("7")).keys() >= traits.keys()
