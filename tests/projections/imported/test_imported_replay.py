"""The list and the replay of imported fights. The logs are invented."""

import pytest

from rollbook.application.queries.lists import list_fight_entries
from rollbook.application.queries.replay import build_fight_timeline, render_replay_page
from rollbook.domain.imported import observations as observed
from rollbook.ledger.location import Location, create_ledger
from rollbook.projections.lists import format_fights
from rollbook.projections.replay.cursor import move_cursor
from rollbook.projections.replay.playback import build_playback
from rollbook.projections.replay.summary import describe_fight_outcome
from rollbook.projections.replay.text import iter_timeline_lines
from tests.application.imports.test_imported_history import (
    BRAM,
    ILSE,
    LogBuilder,
    build_foe,
    import_log,
)


@pytest.fixture
def ledger(tmp_path):
    with create_ledger(Location(str(tmp_path / "a.rollbook")), "Test", "freeform") as campaign:
        yield campaign


def render_replay(ledger, *, gm):
    fight = build_fight_timeline(ledger, None, gm=gm)
    return "\n".join(line.text for line in iter_timeline_lines(fight.view, fight))


def test_fight_list_marks_imported_fights_with_their_sittings(ledger):
    import_log(ledger, LogBuilder().add_evening().add_evening(week=1))
    entries = list_fight_entries(ledger)
    assert [(entry.number, entry.imported, entry.sitting) for entry in entries] == [
        (1, True, 1),
        (2, True, 2),
    ]
    assert format_fights(entries)[1].endswith(
        "imported, sitting 2  Against Ghoul  Ilse and Bram vs Ghoul"
    )


def test_gm_replay_has_hit_points_and_a_winner_but_no_maximum(ledger):
    import_log(ledger, LogBuilder().add_evening())
    text = render_replay(ledger, gm=True)
    assert "Bram takes 6 damage from Ghoul, and is at 14 HP" in text
    assert "Last seen standing: Ilse and Bram." in text
    assert "The log shows no more of fight 1" in text
    assert "14/" not in text


def test_replay_without_visible_hit_points_charts_damage_rolled_and_names_no_winner(ledger):
    import_log(ledger, LogBuilder().add_evening())
    fight = build_fight_timeline(ledger, 1, gm=False)
    assert describe_fight_outcome(fight) == "The log does not show who won."
    assert fight.chart.max_damage == 9
    assert list(fight.chart.values_by_event[fight.frames[-1].n].values()) == [1, 6 / 9]
    assert "takes" not in render_replay(ledger, gm=False)
    assert '"HP"' not in render_replay_page(ledger, fight, gm=False)


def test_healing_is_not_called_damage(ledger):
    log = LogBuilder()
    log.add_initiative(ILSE, BRAM, build_foe("token"))
    log.add(observed.DamageRollObserved, ILSE, BRAM, face=7, amount=7, is_healing=True)
    log.add(observed.HealingObserved, target=BRAM, amount=7, before=3, after=10)
    log.add_hit(ILSE, build_foe("token"), 4)
    import_log(ledger, log)
    text = render_replay(ledger, gm=False)
    assert "Ilse rolls 7 healing for Bram" in text
    assert "Bram is healed for 7 HP from Ilse, and is at 10 HP" in text


def test_fight_added_around_stored_rolls_is_replayed_in_source_order(ledger):
    import_log(ledger, LogBuilder(has_observations=False).add_evening())
    import_log(ledger, LogBuilder().add_evening())
    fight = build_fight_timeline(ledger, 1, gm=True)
    numbers = [frame.n for frame in fight.frames]
    assert numbers != sorted(numbers)
    indexes = [move_cursor(fight, fight.frames, 0, str(n)) for n in numbers]
    assert indexes == list(range(len(numbers)))
    first_hit = build_playback(fight.view, fight).hits[0]
    assert first_hit.damage_text == "6 damage"
    assert first_hit.events == [n for n in numbers if n in first_hit.events]


def test_damage_with_unknown_hit_points_is_not_charted_as_full_strength(ledger):
    log, ghoul = LogBuilder(), build_foe("token")
    log.add_initiative(ILSE, ghoul)
    log.add_hit(ILSE, ghoul, 8)
    log.add(observed.DamageObserved, ILSE, ghoul, amount=8)
    import_log(ledger, log)
    chart = build_fight_timeline(ledger, 1, gm=False).chart
    assert (chart.title, chart.max_damage) == ("Damage taken", 8)


def test_strength_falls_with_damage_that_states_no_hit_points(ledger):
    log, ghoul = LogBuilder(), build_foe("token")
    log.add_initiative(ILSE, ghoul)
    log.add(observed.HealthObserved, target=ILSE, after=20)
    log.add_hit(ghoul, ILSE, 5)
    log.add(observed.DamageObserved, ghoul, ILSE, amount=5)
    import_log(ledger, log)
    card = next(iter(build_fight_timeline(ledger, 1, gm=False).frames[-1].cards.values()))
    assert (card.name, card.vigour) == ("Ilse", 0.75)
    assert [(meter.label, meter.text) for meter in card.meters] == [("Damage taken", "5")]
