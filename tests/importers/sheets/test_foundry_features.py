"""Extra Attack, hit dice and recharge. Expected values are worked by hand from the rules."""

import pytest

from tests.importers.sheets.creature_samples import (
    build_class,
    build_dnd5e_actor,
    build_item,
    get_action,
    read_creature,
)


def build_weapon(name, activation="action", **system):
    damage = {"parts": [["1d8 + @mod", "slashing"]]}
    fields = {"actionType": "mwak", "activation": {"type": activation}, "damage": damage}
    return build_item(name, "weapon", **fields, **system)


@pytest.mark.parametrize(
    ("class_name", "level", "features", "expected"),
    [
        ("Fighter", 4, [], None),
        ("Rogue", 5, [], None),
        ("Barbarian", 11, ["Extra Attack"], "2"),
        ("Fighter", 5, ["Extra Attack (Fighter)"], "2"),
        ("Fighter", 11, ["Extra Attack"], "3"),
        ("Champion", 20, ["Extra Attack", "Three Extra Attacks"], "4"),
    ],
)
def test_extra_attack_repeats_only_the_attack_action(class_name, level, features, expected):
    actor = build_dnd5e_actor(
        build_class(class_name, level, "d10"),
        *(build_item(name, "feat") for name in features),
        build_weapon("Sword"),
        build_weapon("Dagger", "bonus"),
        build_weapon("Crossbow", properties={"lod": True}),
    )
    traits, unmapped = read_creature(actor)
    counts = [get_action(traits, key).get("times") for key in ("sword", "dagger", "crossbow")]
    assert (counts, unmapped) == ([expected, None, None], ())


def test_hit_dice_are_a_resource_that_an_action_spends():
    fighter = build_class("Fighter", 5, "d10")
    fighter["system"]["hitDiceUsed"] = 2
    traits, _ = read_creature(build_dnd5e_actor(fighter))
    assert traits["hit-dice"] == "3/5"
    assert get_action(traits, "hit-die") == {"cost": "1 hit-dice", "heal": "1d10+2"}
    traits, _ = read_creature(build_dnd5e_actor(fighter, build_class("Bard", 1, "d8")))
    assert (traits["fighter-hit-dice"], traits["bard-hit-dice"]) == ("3/5", "1/1")


@pytest.mark.parametrize(
    "uses",
    [
        {"recharge": {"value": 5, "charged": True}},
        {"uses": {"spent": 0, "max": "1", "recovery": [{"period": "recharge", "formula": "5"}]}},
    ],
)
def test_a_recharge_roll_is_imported(uses):
    traits, unmapped = read_creature(build_dnd5e_actor(build_weapon("Spit", **uses), kind="npc"))
    assert (traits["spit-uses"], unmapped) == ("1/1/recharge5", ())
