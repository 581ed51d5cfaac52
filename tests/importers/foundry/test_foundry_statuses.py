"""Falls, deaths and casts that several of Foundry's messages show together. All are invented."""

import pytest

from rollbook.domain.imported.observations import (
    DamageObserved,
    DamageRollObserved,
    HealthObserved,
    RoundObserved,
    SpellObserved,
)
from tests.importers.foundry.test_foundry_observations import (
    ILSE,
    WOLF,
    WOLF_UUID,
    build_check,
    build_damage,
    build_damage_card,
    build_midi_card,
    build_pf2e_damage_taken,
    build_pf2e_strike,
    list_observations,
    parse_world,
    render_hits,
)
from tests.importers.foundry_messages import build_d20_roll, build_message


def build_status_card(text, message_id="status", whisper=("gm",)):
    effect, change = text.split(" - ")
    content = f"<p><strong>{effect}</strong> - {change}</p><p>No active effects</p>"
    return build_message(message_id, content=content, user="gm", speaker={}, whisper=list(whisper))


def list_statuses(*messages, gm=True):
    parsed = parse_world(build_midi_card(ILSE, render_hits()), *messages)
    events = list_observations(parsed, HealthObserved, gm=gm)
    return [(event.target.source_id, event.status) for event in events]


@pytest.mark.parametrize(("whisper", "expected"), [(["gm"], []), ([], [("t2", "dead")])])
def test_a_status_card_is_as_secret_as_its_message(whisper, expected):
    card = build_status_card("Dead - Applied to Wolf", whisper=whisper)
    assert list_statuses(card) == [("t2", "dead")]
    assert list_statuses(card, gm=False) == expected


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["Dead - Applied to Bear"], []),
        (["Prone - Applied to Wolf"], []),
        (["Unconscious - Applied to Wolf", "Unconscious - Removed from Wolf"], ["down", "up"]),
        (
            ["Dead - Applied to Wolf", "Dead - Removed from Wolf", "Dead - Applied to Wolf"],
            ["dead"],
        ),
    ],
)
def test_status_cards_give_each_change_once(texts, expected):
    cards = [build_status_card(text, f"status{index}") for index, text in enumerate(texts)]
    assert [status for _, status in list_statuses(*cards)] == expected


def test_a_death_follows_the_damage_card_that_is_dated_after_it():
    status_card = build_status_card("Dead - Applied to Wolf")
    parsed = parse_world(
        build_midi_card(ILSE, render_hits()), status_card, build_damage_card(4, 0, 6)
    )
    assert [type(event) for event in parsed.observations[-2:]] == [DamageObserved, HealthObserved]


def build_pf2e_damage_roll(amount, **fields):
    context = {"type": "damage-roll", "target": {"actor": WOLF_UUID, "token": "Scene.s1.Token.t2"}}
    flags = {"pf2e": {"context": context}}
    return build_message("roll", build_damage(amount), flags=flags, **ILSE, **fields)


def build_pf2e_card(content):
    return build_message("card", content=content, flags={"pf2e": {}}, **WOLF)


def has_fall(*messages, gm=True):
    events = list_observations(parse_world(*messages), DamageObserved, gm=gm)
    return any(event.after == 0 for event in events)


@pytest.mark.parametrize(("applied", "expected"), [(3, True), (4, False), (8, False)])
def test_pf2e_damage_below_its_roll_is_a_fall_unless_it_is_halved(applied, expected):
    taken = build_pf2e_damage_taken(applied, applied)
    assert has_fall(build_pf2e_damage_roll(8), taken) is expected


def test_a_resistance_or_a_later_strike_rules_out_a_pf2e_fall():
    roll, taken = build_pf2e_damage_roll(8), build_pf2e_damage_taken(3, 3)
    assert not has_fall(roll, taken | {"content": taken["content"] + '<span class="iwr"></span>'})
    assert not has_fall(roll, taken, build_pf2e_strike(speaker=WOLF))


def test_a_pf2e_fall_that_only_a_whispered_roll_shows_is_secret():
    messages = build_pf2e_damage_roll(8, whisper=["gm"]), build_pf2e_damage_taken(3, 3)
    assert has_fall(*messages)
    assert not has_fall(*messages, gm=False)


@pytest.mark.parametrize(
    ("condition", "is_healed", "expected"),
    [("dying", False, True), ("wounded", True, True), ("wounded", False, False)],
)
def test_a_pf2e_condition_shows_an_earlier_fall(condition, is_healed, expected):
    healing = [build_pf2e_damage_taken(5, -5) | {"_id": "healing"}] * is_healed
    card = build_pf2e_card(
        f'<div class="participant-conditions"><img src="conditions/{condition}.webp" />'
        f'<span class="name">{condition.title()} 1</span></div>'
    )
    assert has_fall(build_pf2e_damage_taken(3, 3), *healing, card) is expected


def test_an_ability_that_describes_its_owners_death_shows_a_pf2e_fall():
    card = build_pf2e_card("<p>When the wolf is reduced to 0 Hit Points, it howls and dies.</p>")
    assert has_fall(card, build_pf2e_damage_taken(3, 3))


@pytest.mark.parametrize(("next_round", "expected"), [(2, [1, 2]), (7, [7])])
def test_a_pf2e_card_on_its_owners_turn_starts_the_first_round_unless_it_is_late(
    next_round, expected
):
    flags = {"pf2e": {"context": {"type": "initiative"}}}
    initiative = build_message("initiative", build_check(9, 2), flags=flags, **ILSE)
    flags = {"pf2e": {"origin": {"rollOptions": ["origin:participant:own-turn"]}}}
    card, strike = (
        build_message("card", flags=flags, **ILSE),
        build_pf2e_strike(round_number=next_round),
    )
    rounds = list_observations(parse_world(initiative, card, strike), RoundObserved, gm=False)
    assert [event.number for event in rounds] == expected


def test_a_spell_has_the_targets_that_its_midi_card_shows():
    card = build_midi_card(ILSE, render_hits() + '<i data-spell-level="2"></i>')
    (spell,) = list_observations(parse_world(card), SpellObserved, gm=False)
    assert [target.source_id for target in spell.targets] == ["t2"]


def build_spell_card(message_id, name):
    content = f'<div class="dnd5e" data-spell-level="2"><header class="card-header"><h3>{name}</h3>'
    return build_message(message_id, content=content, **ILSE)


@pytest.mark.parametrize(
    ("between", "name", "expected"),
    [
        ([], "Fog", ["Fog"]),
        ([], "Light", ["Fog", "Light"]),
        ([build_midi_card(WOLF, render_hits("t1", "Ilse"))], "Fog", ["Fog", "Fog"]),
    ],
)
def test_two_cards_of_a_spell_are_one_cast_unless_an_action_is_between(between, name, expected):
    parsed = parse_world(build_spell_card("a", "Fog"), *between, build_spell_card("b", name))
    spells = list_observations(parsed, SpellObserved, gm=True)
    assert [spell.action for spell in spells] == expected


@pytest.mark.parametrize(("applied", "expected"), [(31, True), (30, False)])
def test_pf2e_damage_that_equals_the_latest_reading_is_a_fall(applied, expected):
    messages = build_pf2e_strike(speaker=WOLF), build_pf2e_damage_taken(applied, applied)
    assert has_fall(*messages) is expected
    assert not has_fall(*messages, gm=False)


def test_a_pf2e_fall_without_applied_damage_is_dated_at_the_damage_roll():
    context = {"type": "initiative", "options": ["hp-remaining:0"]}
    reading = build_message("hp", build_check(9, 2), flags={"pf2e": {"context": context}}, **WOLF)
    parsed = parse_world(build_pf2e_damage_roll(8), reading)
    fall, _ = list_observations(parsed, HealthObserved, gm=True)
    assert (fall.status, fall.at) == ("down", parsed.rolls[0].origin.at)
    assert list_observations(parsed, HealthObserved, gm=False) == []


def test_damage_to_a_heros_other_shape_is_the_heros_and_no_fall():
    card = build_damage_card(4, 0, 6)
    (change,) = card["flags"]["midiqol"]["undoDamage"]
    change |= {"tokenUuid": "Scene.s1.Token.t1", "actorUuid": "Actor.bear"}
    parsed = parse_world(build_midi_card(ILSE, render_hits()), card)
    (damage,) = list_observations(parsed, DamageObserved, gm=True)
    assert (damage.target.name, damage.amount, damage.after) == ("Ilse", 6, None)


@pytest.mark.parametrize(("face", "expected"), [(19, []), (20, [1])])
def test_a_natural_20_on_a_death_save_restores_one_hit_point(face, expected):
    flags = {"dnd5e": {"roll": {"type": "death"}}}
    parsed = parse_world(build_message("save", build_d20_roll(face), flags=flags, **ILSE))
    reports = list_observations(parsed, HealthObserved, gm=False)
    assert [report.after for report in reports] == expected


def test_a_pf2e_roll_that_may_heal_or_harm_is_called_neither():
    roll = build_d20_roll(8) | {"formula": "1d20[damage,healing,vitality]"}
    flags = {"pf2e": {"context": {"type": "damage-roll"}}}
    parsed = parse_world(build_message("roll", roll, flags=flags, **ILSE))
    assert (len(parsed.rolls), list_observations(parsed, DamageRollObserved, gm=True)) == (1, [])
