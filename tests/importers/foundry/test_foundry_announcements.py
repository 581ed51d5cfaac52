"""Messages that state a result in text, without a roll. All are invented."""

import pytest

from rollbook.domain.imported import observations as observed
from tests.importers.foundry.test_foundry_observations import (
    ILSE,
    WOLF,
    build_check,
    build_initiative,
    get_observation,
    list_observations,
    parse_world,
    render_row,
)
from tests.importers.foundry.test_foundry_statuses import build_pf2e_card
from tests.importers.foundry_messages import build_message, wrap_in_div


def parse_announcements(*contents):
    messages = (
        build_message(f"text{index}", content=content, user="gm", speaker={})
        for index, content in enumerate(contents)
    )
    return parse_world(build_initiative("m1", ILSE), build_initiative("m2", WOLF), *messages)


@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        (["Wolf takes 9 damage"], [("damage-observed", "t2", 9)]),
        (["Ilse heals 4 HP"], [("healing-observed", "ilse", 4)]),
        (["Wolf takes 9 damage", "Wolf heals 9 HP"], []),
        (["Importing... heals 57 HP"], []),
    ],
)
def test_health_monitor_gives_changes_that_are_not_undone(statements, expected):
    parsed = parse_announcements(*(wrap_in_div("hm-message hp-minus", s) for s in statements))
    changes = list_observations(parsed, observed.HitPointChange, gm=False)
    assert [(each.type, each.target.source_id, each.amount) for each in changes] == expected


def test_status_card_marks_the_announced_damage_before_it():
    parsed = parse_announcements(
        wrap_in_div("hm-message hp-minus", "Wolf takes 9 damage"),
        wrap_in_div("convenient-effects-chat-header", "<strong>Dead</strong> - Applied to Wolf"),
    )
    assert get_observation(parsed, observed.DamageObserved, gm=True).status == "dead"
    assert get_observation(parsed, observed.HealthObserved, gm=False).status == "dead"


@pytest.mark.parametrize(("is_announced", "expected"), [(True, ["critical-success"]), (False, [])])
def test_whispered_death_save_is_public_only_if_announced(is_announced, expected):
    flags = {"dnd5e": {"roll": {"type": "death"}}}
    save = build_message("save", build_check(20, 0), flags=flags, whisper=["gm"], **ILSE)
    text = "Ilse critically succeeded on a death saving throw and has regained 1 Hit Point!"
    parsed = parse_world(save, *[build_message("text", content=text, **ILSE)] * is_announced)
    checks = list_observations(parsed, observed.CheckObserved, gm=False)
    assert [check.outcome for check in checks] == expected
    assert list_observations(parsed, observed.HealthObserved, gm=True)[0].status == "down"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('<button data-action="rollSave"></button>', [True]),
        ('<button data-action="rollDamage"></button>', []),
        (render_row("t1", "Ilse", "fa-times", wrap_in_div("midi-qol-save-total", "9")), [True]),
    ],
)
def test_foes_feature_is_observed_if_it_calls_for_a_save(content, expected):
    card = build_message(
        "card",
        content=content,
        flags={"midi-qol": {"type": 0}, "dnd5e": {"item": {"type": "feat", "name": "Howl"}}},
        **WOLF,
    )
    parsed = parse_world(build_initiative("m1", ILSE), card)
    spells = list_observations(parsed, observed.SpellObserved, gm=False)
    assert [spell.is_feature for spell in spells] == expected


def test_pf2e_wounded_after_dying_shows_a_recovery():
    cards = (
        build_pf2e_card(
            f'<div class="participant-conditions"><img src="conditions/{name}.webp" />'
            f'<span class="name">{name} 1</span></div>'
        )
        | {"_id": name}
        for name in ("dying", "wounded")
    )
    reports = list_observations(parse_world(*cards), observed.HealthObserved, gm=False)
    assert [report.status for report in reports] == ["down", "up"]
