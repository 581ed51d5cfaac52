import pytest

from rollbook.domain.core.errors import BadFile
from tests.importers.sheets.creature_samples import (
    build_monster,
    get_action,
    read_creature,
    read_sheets,
)

HIT = "Melee Weapon Attack: +5 to hit, reach 5 ft., one target. Hit: "
CLAW = ("Claws", HIT + "6 (1d6 + 3) slashing damage.")
STING = ("Sting", HIT + "1 piercing damage.")
NONMAGICAL = "bludgeoning and slashing from nonmagical attacks that aren't silvered"


@pytest.mark.parametrize(
    "document",
    [
        build_monster(
            armor_class=[{"value": 13}, {"value": 11, "type": "condition"}],
            dexterity=7,
            proficiencies=[
                {"value": 1, "proficiency": {"index": "saving-throw-dex"}},
                {"value": 4, "proficiency": {"index": "skill-animal-handling"}},
            ],
            damage_resistances=["cold", NONMAGICAL],
        ),
        {
            "results": [
                build_monster(
                    dexterity=7,
                    dexterity_save=1,
                    wisdom_save=None,
                    skills={"animal_handling": 4},
                    damage_resistances=f"cold; {NONMAGICAL}",
                )
            ]
        },
        [
            build_monster(
                ability_scores={"dexterity": 7},
                saving_throws={"dexterity": 1},
                skill_bonuses={"animal_handling": 4},
                resistances_and_immunities={"damage_resistances_display": f"Cold; {NONMAGICAL}"},
            )
        ],
    ],
    ids=["5e-database", "Open5e v1", "Open5e v2"],
)
def test_each_format_gives_the_same_sheet(document):
    expected_traits = {
        "npc": "yes",
        "hp": "30/30",
        "ac": "13",
        "dex": "-2",
        "dex-save": "1",
        "animal-handling": "4",
        "resist": "cold,nonmagical-nonsilvered-bludgeoning,nonmagical-nonsilvered-slashing",
    }
    assert read_creature(document) == (expected_traits, ())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            HIT + "4 (1d10 − 1) piercing damage plus 3 (1d6) acid damage.",
            "hit=1d20+5 damage=1d10-1[piercing]+1d6[acid]",
        ),
        (
            "Melee Attack Roll: +5, reach 10 ft. 8 (2d4 + 3) Cold damage, and the target has the "
            "Blinded condition until the start of the lurker’s next turn.",
            "hit=1d20+5 damage=2d4+3[cold] condition=blinded until=start:self",
        ),
        (
            HIT + "1 piercing damage, and the target must make a DC 12 Constitution saving throw, "
            "taking 9 (2d8) poison damage on a failed save, or half as much damage on a "
            "successful one.",
            "hit=1d20+5 damage=1[piercing] save=con dc=12 save-damage=2d8[poison]",
        ),
        (
            HIT + "1 cold damage. If the target is a creature, it must succeed on a DC 11 "
            "Strength saving throw or be knocked prone.",
            "hit=1d20+5 damage=1[cold] save=str dc=11 condition=prone",
        ),
        (
            "Dexterity Saving Throw: DC 14, each creature in the bog. Failure: 14 (4d6) Acid "
            "damage. Success: Half damage.",
            "save=dex dc=14 damage=4d6[acid]",
        ),
        (
            "Each one must succeed on a DC 13 Wisdom saving throw or take 7 (2d6) psychic damage.",
            "save=wis dc=13 damage=2d6[psychic] on-save=none",
        ),
    ],
)
def test_an_action_is_read_from_its_sentences(text, expected):
    traits, unmapped = read_creature(build_monster(actions=[("Lash", text)]))
    assert get_action(traits, "lash") == dict(pair.split("=") for pair in expected.split())
    assert unmapped == ()


def test_damage_that_depends_on_the_circumstances_is_a_second_action():
    text = HIT + (
        "6 (1d6 + 3) piercing damage, or 7 (1d8 + 3) piercing damage if used with two hands, plus "
        "2 (1d4) fire damage."
    )
    traits, _ = read_creature(build_monster(actions=[("Gaff", text)]))
    assert traits["action.gaff.damage"] == "1d6+3[piercing]+1d4[fire]"
    assert traits["action.gaff-two-handed.damage"] == "1d8+3[piercing]+1d4[fire]"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It makes three attacks: two with its claws and one with its sting.", "claws,claws,sting"),
        ("It makes one Sting attack and one Claw attack.", "sting,claws"),
        ("It makes two attacks, using Claws or Sting in any combination.", None),
    ],
)
def test_a_multiattack_is_mapped_unless_it_offers_a_choice(text, expected):
    traits, unmapped = read_creature(build_monster(actions=[("Multiattack", text), CLAW, STING]))
    assert traits.get("action.multiattack.actions") == expected
    assert unmapped == (() if expected else ("Multiattack",))


def test_what_a_sheet_cannot_express_is_reported():
    actions = [
        (
            "Gulp (2/Day)",
            HIT + "5 (2d4) acid damage, plus 3 (1d6) cold damage if the target sinks.",
        ),
        ("Wallow", "It hides in the mud."),
    ]
    traits, unmapped = read_creature(
        build_monster(
            actions=actions,
            damage_immunities="fire while it is wet",
            special_abilities=[{"name": "Slippery", "desc": "It is hard to hold."}],
        )
    )
    assert get_action(traits, "gulp") == {
        "cost": "1 gulp-uses",
        "hit": "1d20+5",
        "damage": "2d4[acid]",
    }
    assert traits["gulp-uses"] == "2/2"
    assert "immune" not in traits
    assert unmapped == ("immune (fire while it is wet)", "Gulp (in part)", "Wallow", "Slippery")


def test_a_repeated_name_is_numbered_only_if_its_values_differ():
    sheets = read_sheets([build_monster(), build_monster(), build_monster(hit_points=45)])
    assert [sheet.name for sheet in sheets] == ["Bog Lurker", "Bog Lurker (2)"]


@pytest.mark.parametrize("document", [{}, [], {"results": [{"name": "Bog Lurker", "url": "/1"}]}])
def test_json_without_a_creature_is_refused(document):
    with pytest.raises(BadFile, match="holds no character that can be read"):
        read_sheets(document)
