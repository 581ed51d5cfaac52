"""Expected values are worked by hand from each game's rules."""

import pytest

from tests.importers.sheets.creature_samples import (
    build_class,
    build_dnd5e_actor,
    build_effect,
    build_item,
    get_action,
    read_creature,
)

PALADIN = build_class("Paladin", 5, "d10", "half")
SHIELD = build_item("Buckler", "equipment", equipped=True, armor={"type": "shield", "value": 2})
WARDING = build_effect(
    "Warding", {"attributes.ac.bonus": "+1", "bonuses.abilities.save": "1"}, transfer=True
)


def build_armour(category, equipped=True, **armour):
    return build_item(
        "Mail", "equipment", equipped=equipped, type={"value": category}, armor=armour
    )


def build_ring(attuned):
    fields = {"equipped": True, "attunement": "required", "attuned": attuned}
    return build_item("Ring", "equipment", [WARDING], **fields)


@pytest.mark.parametrize(
    ("armour_class", "items", "expected"),
    [
        ({"calc": "default"}, [build_armour("heavy", False, value=18)], 14),
        ({"calc": "default"}, [build_armour("medium", value=14, dex=2), SHIELD], 18),
        ({"calc": "default"}, [build_armour("heavy", value=16, magicalBonus=1)], 17),
        ({"calc": "unarmoredBarb"}, [SHIELD, build_ring(True)], 19),
        ({"calc": "natural", "flat": 12}, [SHIELD, build_ring(False)], 14),
        ({"calc": "flat", "flat": 12}, [SHIELD], 12),
        ({"calc": "custom", "formula": "12 + @abilities.con.mod"}, [], 14),
        ({"calcs": ["unarmored", "armored", "unarmoredMonk"]}, [], 15),
        ({"calcs": ["armored", "unarmoredBarb"]}, [build_armour("light", value=11)], 15),
    ],
)
def test_armour_class_is_derived(armour_class, items, expected):
    traits, _ = read_creature(build_dnd5e_actor(PALADIN, *items, armour_class=armour_class))
    assert traits["ac"] == str(expected)


def test_hit_points_saves_and_skills_are_derived():
    skills = {"ste": {"value": 2, "ability": "dex"}, "ath": {"value": 0, "ability": "str"}}
    traits, _ = read_creature(build_dnd5e_actor(PALADIN, build_ring(True), skills=skills))
    assert traits["hp"] == f"9/{10 + 4 * 6 + 5 * 2}"
    assert (traits["wis-save"], traits["str-save"], traits["stealth"]) == ("5", "4", "10")
    assert "athletics" not in traits


@pytest.mark.parametrize(
    ("classes", "expected"),
    [
        ([PALADIN], "0/4 0/2"),
        ([build_class("Paladin", 1, "d10", "half")], ""),
        ([PALADIN, build_class("Bard", 3, "d8", "full")], "0/4 0/3 0/2"),
        ([build_class("Bard", 20, "d8", "full")], "0/4 0/3 0/3 0/3 0/3 0/2 0/2 0/1 0/1"),
        ([build_class("Warlock", 5, "d8", "pact")], "0/2/short"),
    ],
)
def test_spell_slots_are_derived(classes, expected):
    traits, _ = read_creature(build_dnd5e_actor(*classes))
    assert [text for key, text in traits.items() if key.startswith("slot")] == expected.split()


OLD_ITEMS = [
    build_item(
        "+1 Reed Blade",
        "weapon",
        actionType="mwak",
        attackBonus="1",
        weaponType="martialM",
        properties={"fin": True, "mgc": True, "ver": False},
        damage={"parts": [["1d8 + @mod + 1", "piercing"], ["1d4", "cold"]]},
    ),
    build_item(
        "Sleet",
        "spell",
        level=2,
        actionType="save",
        description={"value": "It takes half on a success."},
        damage={"parts": [["(@item.level + 1)d6", "cold"]]},
        save={"ability": "con", "scaling": "spell"},
        components={"concentration": True},
    ),
    build_item(
        "Spark",
        "spell",
        level=0,
        actionType="rsak",
        damage={"parts": [["1d10", "fire"]]},
        scaling={"mode": "cantrip"},
    ),
    build_item(
        "Rally",
        "feat",
        actionType="heal",
        damage={"parts": [["1d6 + @classes.paladin.levels", "healing"]]},
        uses={"value": 1, "max": "@prof", "per": "sr"},
    ),
]


def build_part(number, sides, kind, **fields):
    return {"number": number, "denomination": sides, "types": [kind], **fields}


NEW_ITEMS = [
    build_item(
        "+1 Reed Blade",
        "weapon",
        type={"value": "martialM"},
        magicalBonus=1,
        properties=["fin", "mgc"],
        damage={"base": build_part(1, 8, "piercing")},
        activities={
            "a": {
                "type": "attack",
                "damage": {"includeBase": True, "parts": [build_part(1, 4, "cold")]},
            }
        },
    ),
    build_item(
        "Sleet",
        "spell",
        level=2,
        properties=["concentration"],
        activities={
            "a": {
                "type": "save",
                "consumption": {"spellSlot": True},
                "save": {"ability": ["con"], "dc": {"calculation": "spellcasting"}},
                "damage": {
                    "onSave": "half",
                    "parts": [build_part(3, 6, "cold", scaling={"mode": "whole", "number": 1})],
                },
            }
        },
    ),
    build_item(
        "Spark",
        "spell",
        level=0,
        activities={
            "a": {
                "type": "attack",
                "damage": {
                    "parts": [build_part(1, 10, "fire", scaling={"mode": "whole", "number": 1})]
                },
            }
        },
    ),
    build_item(
        "Rally",
        "feat",
        uses={"spent": 2, "max": "@prof", "recovery": [{"period": "sr", "type": "recoverAll"}]},
        activities={
            "a": {
                "type": "heal",
                "consumption": {"targets": [{"type": "itemUses", "value": "1"}]},
                "healing": build_part(1, 6, "healing", bonus="@classes.paladin.levels"),
            }
        },
    ),
]


@pytest.mark.parametrize("items", [OLD_ITEMS, NEW_ITEMS], ids=["item data", "activities"])
def test_items_become_actions_with_their_bonuses_and_costs(items):
    actor = build_dnd5e_actor(PALADIN, *items, traits={"weaponProf": {"value": ["mar"]}})
    traits, unmapped = read_creature(actor)
    assert get_action(traits, "reed-blade-1") == {
        "hit": "1d20+8",
        "damage": "1d8+5[magical piercing]+1d4[cold]",
    }
    assert get_action(traits, "sleet") == {
        "cost": "1 slot2",
        "save": "con",
        "dc": "14",
        "damage": "3d6[cold]",
        "upcast": "1d6[cold]",
        "concentration": "yes",
    }
    assert get_action(traits, "spark") == {"hit": "1d20+6", "damage": "2d10[fire]"}
    assert get_action(traits, "rally") == {"cost": "1 rally-uses", "heal": "1d6+5"}
    assert (traits["rally-uses"], unmapped) == ("1/3/short", ())


def test_rage_is_a_condition_even_if_the_world_leaves_it_to_a_module():
    rage = build_item("Rage", "feat", activation={"type": "bonus"})
    traits, _ = read_creature(build_dnd5e_actor(build_class("Barbarian", 9, "d12"), rage))
    assert get_action(traits, "rage") == {
        "condition": "raging",
        "rounds": "10",
        "modify": "damage=+3",
        "resist": "bludgeoning,piercing,slashing",
    }


def test_a_value_that_cannot_be_derived_is_reported_and_not_guessed():
    sling = build_item("Sling", "weapon", actionType="rwak", attackBonus="@flags.luck")
    actor = build_dnd5e_actor(
        build_item("Ranger", "class", levels=2, hitDice="d10"),
        sling,
        armour_class={"calc": "custom", "formula": "@moon"},
    )
    actor["effects"] = [
        build_effect("Haste", {"attributes.ac.bonus": "2"}, duration={"rounds": 10})
    ]
    traits, unmapped = read_creature(actor)
    assert traits.keys().isdisjoint(("hp", "ac", "action.sling.hit"))
    assert unmapped == (
        "hit points (Ranger has none for level 1)",
        "AC ('@moon' is not known)",
        "Sling ('@flags.luck' is not known)",
        "Haste (a temporary effect)",
    )


def build_pf2e_actor(kind, items, hit_points, **system):
    system = {"details": {"level": {"value": 5}}, "attributes": {"hp": hit_points}, **system}
    return {"name": "Tarn", "type": kind, "system": system, "items": items}


def test_a_pf2e_npc_keeps_its_stored_totals():
    rolls = {"a": {"damage": "2d6+4", "damageType": "electricity"}}
    items = [build_item("Horn", "melee", bonus={"value": 13}, damageRolls=rolls)]
    actor = build_pf2e_actor("npc", items, {"value": 60, "max": 75}, saves={"will": {"value": 9}})
    actor["system"]["attributes"] |= {"ac": {"value": 21}, "weaknesses": [{"type": "cold"}]}
    traits, unmapped = read_creature(actor)
    assert (traits["hp"], traits["ac"], traits["will"]) == ("60/75", "21", "9")
    assert get_action(traits, "horn") == {"hit": "1d20+13", "damage": "2d6+4[lightning]"}
    assert unmapped == ("weaknesses (cold)",)


def test_a_pf2e_character_is_derived_from_boosts_ranks_and_runes():
    toughness = {"key": "FlatModifier", "selector": "hp", "value": "@actor.level"}
    items = [
        build_item(
            "Kin", "ancestry", hp=8, boosts={"0": {"value": ["str"]}, "1": {"value": ["con"]}}
        ),
        build_item(
            "Drover", "background", boosts={"0": {"value": ["str", "dex"], "selected": "str"}}
        ),
        build_item(
            "Warden",
            "class",
            hp=10,
            keyAbility={"value": ["str"]},
            savingThrows={"fortitude": 2},
            attacks={"martial": 1},
            defenses={"medium": 1},
        ),
        build_item("Hardy", "feat", rules=[toughness]),
        build_item("Drill", "feat", subfeatures={"proficiencies": {"martial": {"rank": 2}}}),
        build_item(
            "Hide", "armor", category="medium", acBonus=3, dexCap=1, equipped={"inSlot": True}
        ),
        build_item(
            "Maul",
            "weapon",
            category="martial",
            runes={"potency": 1, "striking": 1},
            damage={"dice": 1, "die": "d12", "damageType": "bludgeoning"},
        ),
    ]
    boosts = {"1": ["str", "dex", "con"], "5": ["str", "dex"], "10": ["str"]}
    actor = build_pf2e_actor(
        "character", items, {"value": 70}, build={"attributes": {"boosts": boosts}}
    )
    traits, _ = read_creature(actor)
    assert (traits["str"], traits["dex"], traits["con"]) == ("4", "2", "2")
    assert traits["hp"] == f"70/{8 + 5 * (10 + 2) + 5}"
    assert (traits["ac"], traits["fortitude"]) == (str(10 + 1 + 7 + 3), str(2 + 9))
    assert get_action(traits, "maul") == {"hit": "1d20+14", "damage": "2d12+4[bludgeoning]"}


def test_equipped_weapons_come_first_and_gear_with_no_effect_is_only_reported():
    damage = {"parts": [["1d6", "fire"]]}
    attack = {"actionType": "mwak", "ability": "str", "damage": damage}
    save = {"actionType": "save", "save": {"ability": "str", "dc": 17, "scaling": "flat"}}
    traits, unmapped = read_creature(
        build_dnd5e_actor(
            PALADIN,
            build_item("Rope", "consumable", **save),
            build_item("Oil", "consumable", **save, damage=damage),
            build_item("Club", "weapon", equipped=False, **attack),
            build_item("Breath", "feat", **save, damage=damage),
            build_item("Maul", "weapon", equipped=True, **attack),
        )
    )
    action_keys = dict.fromkeys(key.split(".")[1] for key in traits if key.startswith("action."))
    assert list(action_keys) == ["maul", "club", "breath", "oil", "hit-die"]
    assert "Rope" in unmapped
