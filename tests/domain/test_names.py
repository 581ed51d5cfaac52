import pytest

from rollbook.domain.core.errors import Refused
from rollbook.domain.core.names import make_key, resolve_character, resolve_characters
from rollbook.domain.rules.characters import AddCharacter, Rename, Retire
from tests.support.game_table import GameTable


@pytest.fixture
def game():
    table = GameTable("freeform")
    for name in ("Dan", "Daniel", "Zoë", "O'Hara", "Straße"):
        table.add_character(name)
    table.execute_command(AddCharacter("Cultist", count=12))
    return table.game


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("dan", "Dan"),
        ("DANI", "Daniel"),
        ("Zoe\N{COMBINING DIAERESIS}", "Zoë"),
        ("o’hara", "O'Hara"),
        ("STRASSE", "Straße"),
        ("cultist3", "Cultist 3"),
        ("Cultist 1", "Cultist 1"),
        ("cult12", "Cultist 12"),
    ],
)
def test_an_exact_name_matches_first_and_then_a_unique_prefix(game, typed, expected):
    assert resolve_character(game, typed).name == expected


def test_an_ambiguous_prefix_lists_the_candidates(game):
    with pytest.raises(Refused, match="could be Dan or Daniel"):
        resolve_character(game, "Da")


def test_an_unknown_name_gets_the_closest_suggestion(game):
    with pytest.raises(Refused, match="Did you mean Daniel"):
        resolve_character(game, "Danial")


@pytest.mark.parametrize(
    ("typed", "numbers"),
    [
        ("cultist", range(1, 13)),
        ("Cult", range(1, 13)),
        ("Cultist2-4", (2, 3, 4)),
        ("cultist1", [1]),
        ("cult1-2", (1, 2)),
        ("Cult 9-11", (9, 10, 11)),
        ("cult1", [1]),
    ],
)
def test_a_group_is_named_whole_or_in_part(game, typed, numbers):
    assert [character.name for character in resolve_characters(game, [typed])] == [
        f"Cultist {n}" for n in numbers
    ]


@pytest.mark.parametrize("size", [10, 12])
@pytest.mark.parametrize("typed", ["Rat 1", "rat1", "Rat1-2"])
def test_a_retired_name_does_not_match_as_the_prefix_of_a_longer_number(size, typed):
    table = GameTable("freeform")
    table.execute_command(AddCharacter("Rat", count=size))
    table.execute_command(Retire((resolve_character(table.game, "Rat 1").id,)))
    with pytest.raises(Refused, match="There is no character"):
        resolve_characters(table.game, [typed])


def test_a_range_past_the_group_is_refused_at_once(game):
    with pytest.raises(Refused, match="cultist13"):
        resolve_characters(game, ["Cultist1-999999999"])


def test_spaces_hyphens_and_underscores_are_equivalent_in_a_term():
    assert {make_key(spelling) for spelling in ("First Aid", "first_aid", "FIRST-AID")} == {
        "first-aid"
    }


def create_table_with_characters(*names):
    table = GameTable("freeform")
    for name in names:
        table.add_character(name)
    return table


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("Aldric", ["Sir Aldric"]),
        ("brown", ["Father Brown"]),
        ("Bro", ["Brother Odo"]),
        ("ald", ["Sir Aldric"]),
        ("Luc", ["Jean-Luc"]),
        ("Rat", ["Giant Rat 1", "Giant Rat 2"]),
        ("rat2", ["Giant Rat 2"]),
        ("Odo, Rat1-2", ["Brother Odo", "Giant Rat 1", "Giant Rat 2"]),
        ("Smith, J", ["Smith, John"]),
    ],
)
def test_a_later_word_finds_a_name_and_commas_make_a_list(typed, expected):
    names = ("Sir Aldric", "Father Brown", "Brother Odo", "Jean-Luc", "Smith, John")
    game = create_table_with_characters(*names, "Giant Rat 1", "Giant Rat 2").game
    assert [character.name for character in resolve_characters(game, [typed])] == expected


def test_a_whole_word_of_one_name_that_begins_another_could_be_either():
    with pytest.raises(Refused, match="could be Father Brown or Brownie"):
        resolve_character(create_table_with_characters("Father Brown", "Brownie").game, "Brown")


def test_a_list_is_refused_where_one_character_is_expected(game):
    with pytest.raises(Refused, match="takes one character"):
        resolve_character(game, "Dan,Zoë")


@pytest.mark.parametrize(
    ("retired_name", "other_name", "typed"),
    [("Dan", "Daniel", "dan"), ("Rat 1", "Ratcatcher", "Rat"), ("Rat 1", "Giant Rat 1", "Rat 1")],
)
def test_a_retired_characters_name_finds_nobody_else(retired_name, other_name, typed):
    table = create_table_with_characters(retired_name, other_name)
    table.execute_command(Retire((table.get_sheet(retired_name).id,)))
    with pytest.raises(Refused, match=f"has retired. If you mean {other_name}"):
        resolve_characters(table.game, [typed])


def test_an_old_name_finds_its_owner_or_says_what_they_are_now_called():
    table = create_table_with_characters("Dan", "Daniel", "Aldric")
    table.execute_command(Rename(table.get_sheet("Aldric").id, "Sir Aldric"))
    table.execute_command(Rename(table.get_sheet("Dan").id, "Odo"))
    assert table.get_sheet("Aldric").name == "Sir Aldric"
    with pytest.raises(Refused, match="is now called Odo"):
        table.get_sheet("Dan")


@pytest.mark.parametrize(
    ("names", "typed", "refusal"),
    [
        (("Cat 1", "Cultist 1"), "c1", "could be Cat 1 or Cultist 1"),
        (("Cat 1", "Cultist 2"), "c1-2", "could be Cat or Cultist"),
        (("Rat 2", "Ratling 1"), "rat1", "There is no character"),
    ],
)
def test_a_short_name_with_a_number_stays_within_one_group(names, typed, refusal):
    with pytest.raises(Refused, match=refusal):
        resolve_characters(create_table_with_characters(*names).game, [typed])


def test_a_range_of_a_retired_group_finds_no_other_group():
    table = create_table_with_characters("Rat 1", "Rat 2", "Ratling 1", "Ratling 2")
    table.execute_command(Retire((table.get_sheet("Rat 1").id, table.get_sheet("Rat 2").id)))
    with pytest.raises(Refused, match="has retired"):
        resolve_characters(table.game, ["rat1-2"])


@pytest.fixture
def accented_game():
    table = GameTable("freeform")
    for name in ("Míra Oakes", "Søren", "Jose", "José", "Renée", "Renèe", "Zoë", "Zoëlla"):
        table.add_character(name)
    table.execute_command(AddCharacter("Dämon", count=2))
    return table.game


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("Mira", ["Míra Oakes"]),
        ("mira oakes", ["Míra Oakes"]),
        ("Soren", ["Søren"]),
        ("Jose", ["Jose"]),
        ("José", ["José"]),
        ("Zoe", ["Zoë"]),
        ("damon2", ["Dämon 2"]),
        ("Damon", ["Dämon 1", "Dämon 2"]),
        ("Damon1-2", ["Dämon 1", "Dämon 2"]),
    ],
)
def test_accents_are_ignored_if_nothing_matches_with_them(accented_game, typed, expected):
    assert [sheet.name for sheet in resolve_characters(accented_game, [typed])] == expected


def test_names_that_differ_only_in_accents_are_ambiguous_without_them(accented_game):
    with pytest.raises(Refused, match="could be Renée or Renèe"):
        resolve_character(accented_game, "Renee")
