"""The observations that are read from Foundry's messages, and the part that the players may see."""

import json
import random

import pytest

from rollbook.domain.imported.observations import (
    AttackObserved,
    CheckObserved,
    DamageObserved,
    DamageRollObserved,
    HealingObserved,
    HealthObserved,
    InitiativeObserved,
    PostObserved,
    RestObserved,
    RoundObserved,
    SceneObserved,
    SpellObserved,
    TurnObserved,
)
from rollbook.importers.foundry.messages import MessageRecord, parse_messages
from rollbook.importers.foundry.world_documents import WorldDocuments
from rollbook.importers.parsed_rolls import ImportOptions
from tests.importers.foundry_messages import (
    TIMESTAMP_MS,
    build_die,
    build_message,
    build_number,
    build_operator,
    build_roll,
    render_roll_html,
    wrap_in_div,
)

USERS = [
    {"_id": "gm", "name": "Gamemaster", "role": 4},
    {"_id": "u1", "name": "Ann", "role": 1, "character": "ilse"},
]
SCENES = [{"_id": "s1", "name": "Ambush at the mill", "navName": "The mill"}]
ILSE = {"user": "u1", "speaker": {"alias": "Ilse", "actor": "ilse", "token": "t1", "scene": "s1"}}
WOLF = {"user": "gm", "speaker": {"alias": "Wolf", "actor": "wolf", "token": "t2", "scene": "s1"}}
WOLF_UUID = "Scene.s1.Token.t2.Actor.wolf"


def parse_world(*messages, settings=None, actors=()):
    """Parse `messages`, one second apart, in a world with `settings`."""
    stores = {"users": USERS, "scenes": SCENES, "actors": actors}
    stores["settings"] = [
        {"_id": key, "key": key, "value": json.dumps(value)}
        for key, value in (settings or {}).items()
    ]
    records = [
        MessageRecord(line, {**message, "timestamp": TIMESTAMP_MS + 1000 * line})
        for line, message in enumerate(messages, 1)
    ]
    return parse_messages(records, "world", ImportOptions(), "line", WorldDocuments(stores.get))


def list_observations(parsed, observation_type, *, gm):
    visible = {
        observation.key: observation
        for observation in parsed.observations
        if isinstance(observation, observation_type) and (gm or not observation.blind)
    }
    return list(visible.values())


def get_observation(parsed, observation_type, *, gm):
    (observation,) = list_observations(parsed, observation_type, gm=gm)
    return observation


def get_result(attempt):
    return attempt.total, attempt.target_number, attempt.outcome


def build_check(face, bonus, **options):
    terms = build_die(20, face), build_operator("+"), build_number(bonus)
    return build_roll(f"1d20 + {bonus}", face + bonus, *terms, options=options)


def build_damage(face, damage_type="", formula="1d8"):
    roll = build_roll(formula, face, build_die(8, face), options={"type": damage_type})
    return {**roll, "class": "DamageRoll"}


def build_initiative(message_id, speaker, **fields):
    flags = {"core": {"initiativeRoll": True}}
    return build_message(message_id, build_check(10, 2), flags=flags, **speaker, **fields)


# Any system


@pytest.mark.parametrize(("is_linked", "expected"), [(True, {"wolf"}), (False, {"t2", "t9"})])
def test_the_tokens_of_a_linked_actor_are_one_character(is_linked, expected):
    actor = {"_id": "wolf", "name": "Wolf", "prototypeToken": {"actorLink": is_linked}}
    other_token = {**WOLF, "speaker": {**WOLF["speaker"], "token": "t9", "scene": "s2"}}
    messages = build_initiative("m1", WOLF), build_initiative("m2", other_token)
    parsed = parse_world(*messages, actors=[actor])
    initiatives = list_observations(parsed, InitiativeObserved, gm=True)
    assert {initiative.actor.source_id for initiative in initiatives} == expected


def test_a_hero_is_known_by_its_actor_and_a_foe_by_its_token():
    alias = {"user": "u1", "speaker": {"alias": "Lady I.", "actor": "ilse", "token": "t9"}}
    second_wolf = {"user": "gm", "speaker": {**WOLF["speaker"], "token": "t3"}}
    speakers = ILSE, ILSE, alias, WOLF, second_wolf
    parsed = parse_world(
        *(build_initiative(f"m{i}", speaker) for i, speaker in enumerate(speakers))
    )
    actors = [event.actor for event in list_observations(parsed, InitiativeObserved, gm=False)]
    assert [(actor.name, actor.source_id, actor.role) for actor in actors] == [
        *[("Ilse", "ilse", "hero")] * 3,
        ("Wolf", "t2", "foe"),
        ("Wolf", "t3", "foe"),
    ]
    assert list(parsed.rollers.values()) == actors


def test_other_shapes_are_their_hero_and_a_summons_is_an_ally():
    bear = {"user": "u1", "speaker": {**ILSE["speaker"], "alias": "Bear", "actor": "bear"}}
    owl = {"user": "u1", "speaker": {"alias": "Ilse (Owl)", "actor": "owl", "token": "t8"}}
    imp = {"user": "u1", "speaker": {"alias": "Imp", "actor": "imp", "token": "t7"}}
    messages = (
        build_initiative(f"m{i}", who) for i, who in enumerate((ILSE, ILSE, bear, owl, imp))
    )
    parsed = parse_world(*messages, actors=[{"_id": "imp", "name": "Imp", "type": "npc"}])
    assert [roller.role for roller in parsed.rollers.values()] == ["hero"] * 4 + ["ally"]


def test_a_whispered_message_is_secret_and_a_deleted_one_is_not_observed():
    parsed = parse_world(
        build_initiative("m1", WOLF, whisper=["gm"]),
        build_initiative("m2", ILSE),
        {"_id": "m2", "$$deleted": True},
    )
    assert get_observation(parsed, InitiativeObserved, gm=True).actor.name == "Wolf"
    assert list_observations(parsed, object, gm=False) == []


def test_a_scene_has_its_public_name_and_is_observed_only_where_a_player_is():
    assert not list_observations(parse_world(build_initiative("m1", WOLF)), SceneObserved, gm=True)
    parsed = parse_world(build_initiative("m1", ILSE), build_initiative("m2", ILSE))
    assert get_observation(parsed, SceneObserved, gm=False).title == "The mill"


@pytest.mark.parametrize(
    ("content", "fields", "is_post"),
    [
        ("Rage lasts for one minute.", {"style": 2}, False),
        ("“Run!”", {"type": 2}, True),
        ("Ilse nods", {"style": 3}, True),
        ("sorry 1 sec", {"style": 2}, False),
        ("“Run!”", {"style": 1}, False),
        ("Ilse is <b>Prone</b>", {"style": 3}, False),
        ("“Run!”", {"style": 2, "flags": {"polyglot": {"language": "elvish"}}}, False),
    ],
)
def test_only_story_text_is_a_public_post(content, fields, is_post):
    parsed = parse_world(build_message("m1", content=content, **ILSE, **fields))
    posts = list_observations(parsed, PostObserved, gm=False)
    assert [(post.text, post.by) for post in posts] == [(content, "Ann")] * is_post


# dnd5e


def build_dnd5e_attack(face=12):
    targets = [{"name": "Wolf", "uuid": WOLF_UUID, "ac": 13}]
    links = {"targets": targets, "originatingMessage": "card"}
    return [
        build_message(
            "card",
            content='<header class="card-header"><h3>Fire Bolt</h3></header>',
            flags={"dnd5e": {"use": {"type": "spell", "spellLevel": 0}}},
            **ILSE,
        ),
        build_message(
            "attack",
            build_check(face, 5),
            flavor="Fire Bolt - Attack Roll",
            flags={"dnd5e": {"roll": {"type": "attack"}, **links}},
            **ILSE,
        ),
        build_message(
            "damage",
            build_damage(7, "fire"),
            flavor="Fire Bolt - Damage Roll",
            flags={"dnd5e": {"roll": {"type": "damage"}, **links}},
            **ILSE,
        ),
    ]


def test_dnd5e_links_a_spell_its_attack_and_its_damage():
    parsed = parse_world(*build_dnd5e_attack())
    spell, attack, damage = list_observations(
        parsed, (SpellObserved, AttackObserved, DamageRollObserved), gm=True
    )
    assert (spell.action, spell.level) == ("Fire Bolt", 0)
    assert (attack.cause_key, damage.cause_key) == (spell.key, attack.key)
    assert (attack.roll_keys, attack.inferred) == (("foundry:attack:1",), ("outcome",))
    assert (damage.amount, damage.damage_types) == (7, ("fire",))
    assert damage.targets[0].source_id == "t2"


@pytest.mark.parametrize(
    ("face", "expected"),
    [(8, "success"), (7, "failure"), (20, "critical-success"), (1, "critical-failure")],
)
def test_a_dnd5e_attack_hits_if_its_total_reaches_the_armor_class(face, expected):
    parsed = parse_world(*build_dnd5e_attack(face))
    assert get_observation(parsed, AttackObserved, gm=True).outcome == expected


@pytest.mark.parametrize(
    ("visibility", "expected"),
    [(None, (17, None, "")), ("hideAC", (17, None, "success")), ("all", (17, 13, "success"))],
)
def test_the_world_decides_what_players_see_of_a_dnd5e_attack(visibility, expected):
    settings = {"dnd5e.attackRollVisibility": visibility} if visibility else {}
    parsed = parse_world(*build_dnd5e_attack(), settings=settings)
    assert get_result(get_observation(parsed, AttackObserved, gm=False)) == expected
    assert get_result(get_observation(parsed, AttackObserved, gm=True)) == (17, 13, "success")


def test_dnd5e_6_stores_its_data_in_the_message_itself():
    common = {"_stats": {"systemId": "dnd5e"}, **ILSE}
    parsed = parse_world(
        build_message(
            "m1", build_check(9, 0, target=10), type="save", system={"type": "death"}, **common
        ),
        build_message("m2", build_damage(4, "healing"), type="healing", **common),
        build_message("m3", type="rest", system={"type": "long"}, **common),
    )
    save = get_observation(parsed, CheckObserved, gm=False)
    assert (save.kind, *get_result(save)) == ("death-save", 9, 10, "failure")
    assert get_observation(parsed, DamageRollObserved, gm=False).is_healing
    assert get_observation(parsed, RestObserved, gm=False).kind == "long"


def test_the_dc_on_a_card_of_the_gm_is_secret():
    flags = {"dnd5e": {"roll": {"type": "save", "ability": "dex"}, "originatingMessage": "card"}}
    parsed = parse_world(
        build_message("card", **WOLF),
        build_message("save", build_check(9, 2, targetValue=14), flags=flags, **ILSE),
    )
    assert get_result(get_observation(parsed, CheckObserved, gm=False)) == (11, None, "")
    save = get_observation(parsed, CheckObserved, gm=True)
    assert (save.action, *get_result(save)) == ("Dexterity", 11, 14, "failure")


# Midi-QOL

OLD_HIT_ROW = """<div class="midi-qol-flex-container"><div>{}</div>
<div class="midi-qol-target-npc-GM midi-qol-target-name" id="t2">Werewolf</div>
<div class="midi-qol-target-npc-Player midi-qol-target-name" id="t2">Unknown Creature</div></div>"""


def render_row(token_id, name, icon, number_html):
    return f"""<div class="midi-qol target"><span class="midi-qol-target-name" id="{token_id}">
    <div class="midi-qol-gmTokenName">{name}</div><div class="midi-qol-playerTokenName">{name}</div>
    <i class="fas {icon}"></i></span>{number_html}</div>"""


def render_hits(token_id="t2", name="Wolf"):
    armor_class = '<i class="fa-shield-halved"></i><span>13</span>'
    return wrap_in_div(
        "midi-qol-single-hit-card", render_row(token_id, name, "fa-check", armor_class)
    )


def build_midi_card(speaker, results_html, damage_type="slashing", *, has_attack=True):
    attack = wrap_in_div("midi-qol-attack-roll", render_roll_html("1d20 + 5", 17, 20, 12))
    damage = wrap_in_div("midi-qol-damage-roll", render_roll_html("1d8", 6, 8, 6))
    header = '<header class="card-header"><h3>Sickle</h3></header>'
    flags = {"midi-qol": {"damageTotal": 6, "damageDetail": [{"damage": 6, "type": damage_type}]}}
    content = header + attack * has_attack + damage + results_html
    return build_message("card", content=content, flags=flags, **speaker)


def build_damage_card(before, after, applied, damage_type="slashing", heading="HP Updated"):
    change = {
        "tokenUuid": "Scene.s1.Token.t2",
        "actorUuid": WOLF_UUID,
        "totalDamage": 12,
        "oldHP": before,
        "newHP": after,
        "oldTempHP": None,
        "newTempHP": 0,
        "damageItem": {"appliedDamage": applied, "damageDetail": [[{"type": damage_type}], None]},
    }
    flags = {"midiqol": {"undoDamage": [change]}}
    return build_message("hp", user="gm", whisper=["gm"], content=heading, flags=flags)


def test_a_merged_card_gives_its_attack_and_damage_with_their_rolls():
    parsed = parse_world(build_midi_card(ILSE, render_hits()))
    attack, damage = list_observations(parsed, (AttackObserved, DamageRollObserved), gm=True)
    assert (attack.action, *get_result(attack)) == ("Sickle", 17, 13, "success")
    assert (damage.cause_key, damage.amount, damage.targets) == (attack.key, 6, attack.targets)
    assert [*attack.roll_keys, *damage.roll_keys] == [roll.origin.key for roll in parsed.rolls]
    assert get_result(get_observation(parsed, AttackObserved, gm=False)) == (17, None, "success")


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("hits", "success"),
        ("misses", "failure"),
        ("critically hits", "critical-success"),
        ("badly misses", "critical-failure"),
    ],
)
def test_an_old_card_states_the_outcome_in_words_and_may_hide_the_name(words, expected):
    hits = wrap_in_div("midi-qol-single-hit-card", OLD_HIT_ROW.format(words))
    parsed = parse_world(build_midi_card(ILSE, hits))
    attack = get_observation(parsed, AttackObserved, gm=True)
    assert (attack.outcome, attack.targets[0].name) == (expected, "Werewolf")
    assert "Werewolf" not in repr(list_observations(parsed, object, gm=False))


def test_a_separate_list_of_hits_is_joined_to_its_attack_roll():
    parsed = parse_world(
        build_message("hits", content=render_hits(), flags={"midi-qol": {"type": 1}}, **ILSE),
        build_message("roll", build_check(12, 5), flavor="Sickle - Attack Roll", **ILSE),
    )
    attack = get_observation(parsed, AttackObserved, gm=True)
    assert (attack.roll_keys, *get_result(attack)) == (("foundry:roll:1",), 17, 13, "success")


@pytest.mark.parametrize("mode", ["whisper", "gmOnly"])
def test_hits_that_only_the_gm_checks_are_secret(mode):
    settings = {"midi-qol.ConfigSettings": {"autoCheckHit": mode}}
    parsed = parse_world(build_midi_card(ILSE, render_hits()), settings=settings)
    assert get_result(get_observation(parsed, AttackObserved, gm=False)) == (17, None, "")


@pytest.mark.parametrize("config", [{"hideRollDetails": "all"}, {"hideRollDetails": ["invalid"]}])
def test_rolls_that_the_gm_hides_are_secret(config):
    card = build_midi_card(WOLF, render_hits("t1", "Ilse"))
    parsed = parse_world(card, settings={"midi-qol.ConfigSettings": config})
    assert [roll.is_secret for roll in parsed.rolls] == [True, True]
    attack = get_observation(parsed, AttackObserved, gm=False)
    assert (attack.total, attack.roll_keys) == (None, ())
    assert list_observations(parsed, DamageRollObserved, gm=False) == []


@pytest.mark.parametrize(
    ("mode", "expected"),
    [("all", [(8, 14, "failure")]), ("allNoRoll", [(None, 14, "failure")]), ("whisper", [])],
)
def test_a_save_on_a_card_and_in_a_message_is_observed_once(mode, expected):
    saves = '<label class="midi-qol-saveDC">DC 14</label> Wisdom Saving Throw'
    saves += render_row("t2", "Wolf", "fa-times", wrap_in_div("midi-qol-save-total", 8))
    flags = {"dnd5e": {"roll": {"type": "save"}}}
    parsed = parse_world(
        build_midi_card(ILSE, saves, has_attack=False),
        build_message("save", build_check(7, 1), flags=flags, whisper=["gm"], **WOLF),
        settings={"midi-qol.ConfigSettings": {"autoCheckSaves": mode}},
    )
    save = get_observation(parsed, CheckObserved, gm=True)
    assert (save.actor.name, save.action, save.roll_keys) == ("Wolf", "Wisdom", ("foundry:save:1",))
    assert list(map(get_result, list_observations(parsed, CheckObserved, gm=False))) == expected


def test_a_healing_roll_is_not_labelled_as_damage():
    parsed = parse_world(build_midi_card(ILSE, "", "healing", has_attack=False))
    assert [roll.label for roll in parsed.rolls] == ["Sickle (healing)"]
    assert get_observation(parsed, DamageRollObserved, gm=False).is_healing


def test_damage_that_its_own_victim_rolls_has_no_attacker():
    card = build_midi_card(WOLF, render_hits(), "fire", has_attack=False)
    card["content"] = f'<div data-spell-level="0">{card["content"]}</div>'
    parsed = parse_world(card)
    damage = get_observation(parsed, DamageRollObserved, gm=True)
    assert (damage.actor, damage.cause_key) == (None, "")
    assert list_observations(parsed, SpellObserved, gm=True) == []


@pytest.mark.parametrize(
    ("card", "expected_type", "expected_amount"),
    [
        (build_damage_card(20, 14, 6), DamageObserved, 6),
        (build_damage_card(4, 0, 6), DamageObserved, 6),
        (build_damage_card(20, 20, 0), DamageObserved, 0),
        (build_damage_card(15, 20, -12, "healing"), HealingObserved, 5),
    ],
)
def test_a_damage_card_is_a_secret_change_of_hit_points(card, expected_type, expected_amount):
    (change,) = parse_world(card).observations
    (source,) = card["flags"]["midiqol"]["undoDamage"]
    assert (type(change), change.amount, change.rolled_amount) == (
        expected_type,
        expected_amount,
        12,
    )
    assert (change.before, change.after) == (source["oldHP"], source["newHP"])
    assert (change.target.source_id, change.actor, bool(change.blind)) == ("t2", None, True)


def test_a_new_damage_card_names_the_card_that_it_came_from():
    change = {"actorUuid": WOLF_UUID, "oldHP": 4, "newHP": 0, "calculatedDamages": [{"value": 6}]}
    system = {"autoApplyDamage": "yesCard", "origin": "card"}
    parsed = parse_world(
        build_midi_card(ILSE, render_hits()),
        build_message("hp", user="gm", system=system, flags={"midi-qol": {"undoDamage": [change]}}),
    )
    damage = get_observation(parsed, DamageObserved, gm=True)
    assert (damage.amount, damage.cause_key) == (6, "foundry:card:damage")


def test_damage_that_was_not_applied_is_reported_as_skipped():
    parsed = parse_world(build_damage_card(20, 14, 6, heading="HP Not Updated"))
    assert parsed.observations == []
    assert [record.line for record in parsed.skipped] == [1]


# pf2e


def build_pf2e_strike(message_id="strike", speaker=ILSE, visibility="gm", round_number=2):
    options = [f"encounter:round:{round_number}", "encounter:turn:3", "hp-remaining:31"]
    context = {
        "type": "attack-roll",
        "dc": {"value": 16},
        "outcome": "success",
        "options": [*options, "self:participant:initiative:rank:3"],
        "target": {"actor": WOLF_UUID, "token": "Scene.s1.Token.t2"},
    }
    flavor = f"""<h4>Melee Strike: Sickle</h4><div class="target-dc">
    <span data-whose="opposer">Target: Wolf</span>
    <span data-visibility="{visibility}">(AC 16)</span>
    </div>
    <div class="result" data-visibility="{visibility}"><span class="success">Hit</span></div>"""
    flags = {"pf2e": {"context": context, "origin": {"uuid": "Actor.ilse.Item.i1"}}}
    return build_message(message_id, build_check(12, 7), flavor=flavor, flags=flags, **speaker)


def build_pf2e_damage_taken(stated_amount, decrease, origin_type="weapon", **applied_fields):
    updates = [{"path": "system.attributes.hp.value", "value": decrease}]
    flags = {
        "appliedDamage": {"updates": updates, **applied_fields},
        "context": {"type": "damage-taken", "options": ["hp-remaining:99"]},
        "origin": {"actor": "Actor.ilse", "uuid": "Actor.ilse.Item.i1", "type": origin_type},
    }
    statement = f'<span class="target-name">Wolf 2</span> takes {stated_amount} damage.'
    content = f'<span class="statements">{statement}</span>'
    return build_message("taken", content=content, flags={"pf2e": flags}, **WOLF)


@pytest.mark.parametrize(
    ("visibility", "expected"), [("gm", (19, None, "")), ("all", (19, 16, "success"))]
)
def test_the_markup_decides_what_players_see_of_a_pf2e_strike(visibility, expected):
    parsed = parse_world(build_pf2e_strike(visibility=visibility))
    assert get_result(get_observation(parsed, AttackObserved, gm=False)) == expected
    attack = get_observation(parsed, AttackObserved, gm=True)
    assert (attack.action, attack.targets[0].name) == ("Sickle", "Wolf")
    assert get_result(attack) == (19, 16, "success")


def test_pf2e_rounds_turns_and_hit_points_are_observed_when_they_change():
    parsed = parse_world(
        build_pf2e_strike("m1"),
        build_pf2e_strike("m2"),
        build_pf2e_strike("m3", WOLF, round_number=3),
    )
    assert [event.number for event in list_observations(parsed, RoundObserved, gm=False)] == [2, 3]
    turns = list_observations(parsed, TurnObserved, gm=False)
    assert [turn.actor.name for turn in turns] == ["Ilse", "Wolf"]
    health = list_observations(parsed, HealthObserved, gm=True)
    assert [(event.target.name, event.after, bool(event.blind)) for event in health] == [
        ("Ilse", 31, False),
        ("Wolf", 31, True),
    ]


@pytest.mark.parametrize(
    ("decrease", "expected"), [(8, (8, None, None)), (5, (8, 5, 0))], ids=["partial", "lethal"]
)
def test_pf2e_damage_beyond_the_decrease_means_that_no_hit_points_are_left(decrease, expected):
    parsed = parse_world(build_pf2e_strike(), build_pf2e_damage_taken(8, decrease))
    damage = get_observation(parsed, DamageObserved, gm=True)
    assert (damage.amount, damage.before, damage.after) == expected
    assert (damage.actor.name, damage.action) == ("Ilse", "Sickle")
    assert get_observation(parsed, DamageObserved, gm=False).before is None
    assert get_observation(parsed, HealthObserved, gm=True).after == 31


def test_pf2e_damage_from_a_whispered_roll_has_no_public_attacker():
    parsed = parse_world({**build_pf2e_strike(), "whisper": ["gm"]}, build_pf2e_damage_taken(8, 8))
    damage = get_observation(parsed, DamageObserved, gm=False)
    assert (damage.actor, damage.action) == (None, "")


def test_pf2e_healing_reverted_damage_and_persistent_damage():
    healing = get_observation(
        parse_world(build_pf2e_damage_taken(9, -4)), HealingObserved, gm=False
    )
    assert (healing.amount, healing.rolled_amount) == (4, 9)
    assert parse_world(build_pf2e_damage_taken(8, 8, isReverted=True)).observations == []
    parsed = parse_world(build_pf2e_damage_taken(3, 3, "condition"))
    assert get_observation(parsed, DamageObserved, gm=True).actor is None


def test_pf2e_can_hide_the_names_of_foes():
    settings = {"pf2e.metagame_tokenSetsNameVisibility": True}
    parsed = parse_world(
        build_initiative("m1", WOLF), build_pf2e_damage_taken(8, 8), settings=settings
    )
    assert "Wolf" not in repr(
        [parsed.rolls, parsed.rollers, list_observations(parsed, object, gm=False)]
    )
    assert get_observation(parsed, DamageObserved, gm=True).target.name == "Wolf"


# Invalid data


def test_a_message_with_unknown_flags_is_reported_and_keeps_its_roll():
    strike = build_pf2e_strike()
    strike["flags"]["pf2e"]["context"]["dc"] = {"value": float("nan")}
    parsed = parse_world(strike)
    assert [record.reason for record in parsed.skipped] == ["pf2e data in an unknown layout"]
    assert len(parsed.rolls) == 1


def list_slots(value):
    """Return each container in `value`, at any depth, with each of its keys or indexes."""
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    return [slot for key in keys for slot in ((value, key), *list_slots(value[key]))]


def test_no_value_in_any_field_crashes_the_reader():
    messages = [
        *build_dnd5e_attack(),
        {**build_midi_card(ILSE, render_hits()), "_id": "midi"},
        *(build_damage_card(4, 0, 6), build_pf2e_strike(), build_pf2e_damage_taken(8, 5)),
        *(build_initiative("m1", WOLF), build_message("m2", style=3, content="nods", **ILSE)),
    ]
    for message in messages:
        message["rolls"] = list(map(json.loads, message["rolls"]))
    values = [
        None,
        True,
        -1,
        1.5,
        10**30,
        float("inf"),
        "",
        "x",
        "\ud800",
        [],
        [None],
        {},
        {"a": 1},
    ]
    generator, observation_count = random.Random(24), 0
    for _ in range(400):
        mutated = json.loads(json.dumps(messages))
        slots = [slot for message in mutated for slot in list_slots(message)]
        for container, key in generator.sample(slots, 8):
            container[key] = generator.choice(values)
        observation_count += len(parse_world(*mutated).observations)
    assert observation_count > 400
