"""A recap of an imported evening claims only what its log supports. The logs are invented."""

import re

import pytest

from rollbook.domain.imported import observations as observed
from rollbook.ledger.location import Location, create_ledger
from tests.application.imports.test_imported_history import (
    BRAM,
    ILSE,
    LogBuilder,
    build_foe,
    import_log,
)
from tests.projections.imported.test_imported_recap import DRAGON, remove_citations, render_recap
from tests.support.terminal import filter_by_type


@pytest.fixture
def render_log(tmp_path):
    def render_imported_log(log, output_format="markdown"):
        with create_ledger(Location(str(tmp_path / "a.rollbook")), "Test", "freeform") as ledger:
            import_log(ledger, log)
            return remove_citations(render_recap(ledger, output_format, gm=True))

    return render_imported_log


def start_fight(*foes):
    log = LogBuilder(interval=5)
    log.add_initiative(ILSE, BRAM, *foes)
    return log


def add_damage(log, attacker, target, amount, action="", cause_key="", **values):
    common = {"amount": amount, "action": action}
    key = log.add(
        observed.DamageRollObserved, attacker, target, face=amount, cause_key=cause_key, **common
    )
    log.add(observed.DamageObserved, attacker, target, cause_key=key, **common, **values)


def add_death_saves(log, *outcomes):
    for outcome in outcomes:
        log.add(observed.CheckObserved, BRAM, face=10, kind="death-save", outcome=outcome)


def test_damage_of_two_actions_after_one_attack_is_not_summed(render_log):
    log = start_fight(DRAGON)
    key = log.add(
        observed.AttackObserved, DRAGON, BRAM, face=20, action="Claws", outcome="critical-success"
    )
    add_damage(log, DRAGON, BRAM, 12, "Claws", key)
    add_damage(log, DRAGON, BRAM, 7, "Spark", key)
    text = render_log(log)
    assert "**Hardest blow:** Dragon's Claws attack hits Bram for 12 damage" in text
    assert "Dragon's Claws attack lands a critical hit on Bram, for 12 damage." in text


def test_bystander_is_not_called_an_opponent(render_log):
    farmer = build_foe("farmer", "Farmer")
    log = start_fight(DRAGON, farmer)
    log.add_hit(DRAGON, BRAM, 5)
    assert "Ilse and Bram face Dragon, with Farmer also there." in render_log(log)


def test_defeat_of_every_foe_names_no_winner_and_credits_only_the_log(render_log):
    ghouls = [build_foe(f"token-{index}") for index in range(3)]
    log = start_fight(*ghouls)
    for ghoul in ghouls:
        add_damage(log, ILSE, ghoul, 9, before=9, after=0)
    text = render_log(log)
    assert "The log credits Ilse with felling three foes." in text
    assert "The log shows no foe left standing." in text
    assert "the field" not in text


@pytest.mark.parametrize("output_format", ["markdown", "discord"])
def test_damage_table_states_no_zero(render_log, output_format):
    log = start_fight(DRAGON)
    add_damage(log, DRAGON, BRAM, 12)
    text = render_log(log, output_format)
    assert "It may miss damage and falls." in text
    assert not re.search(r"\| 0 \||nothing", text.partition("Luck")[0])


def test_inferred_end_is_not_asserted(render_log):
    log = start_fight(DRAGON)
    for number in (1, 2):
        log.add(observed.RoundObserved, number=number)
        add_damage(log, DRAGON, BRAM, 12)
    log.add(observed.RestObserved, ILSE, kind="long")
    text = render_log(log)
    assert "The fight runs for at least two rounds." in text
    assert "Ilse takes a long rest." in text
    assert not re.search("fight ends|Afterwards", text)


def test_death_saves_are_counted_on_each_side_of_a_death(render_log):
    log = start_fight(DRAGON)
    add_damage(log, DRAGON, BRAM, 12, before=12, after=0)
    add_death_saves(log, "failure")
    add_damage(log, ILSE, DRAGON, 11)
    add_death_saves(log, "failure", "failure")
    log.add(observed.HealthObserved, target=BRAM, status="dead")
    add_death_saves(log, "success")
    text = render_log(log)
    moments = ["11 damage", "Bram fails three death saves", "Bram dies", "passes a death save"]
    assert sorted(moments, key=text.index) == moments


def test_repeated_spell_cards_give_no_count(render_log):
    log = start_fight(DRAGON)
    for _ in range(2):
        log.add(observed.SpellObserved, ILSE, action="Gloom", level=2)
    log.add_hit(ILSE, DRAGON, 5)
    assert "Ilse casts Gloom." in render_log(log)


def test_near_death_foe_healing_and_large_hits_displace_small_hits(render_log):
    log = start_fight(DRAGON)
    for _ in range(60):
        add_damage(log, DRAGON, ILSE, 2)
    for amount in (10, 11, 13):
        add_damage(log, DRAGON, BRAM, amount)
    add_damage(log, DRAGON, BRAM, 12)
    add_damage(log, ILSE, DRAGON, 3, before=4, after=1, maximum=60)
    log.add(observed.HealingObserved, ILSE, DRAGON, amount=5, before=1, after=6)
    story = render_log(log).partition("Highs and lows")[0]
    for expected in (
        "13 damage",
        "at least 166 damage",
        "Ilse heals Dragon, from 1 to 6 HP",
    ):
        assert expected in story
    assert " 2 damage" not in story


def test_hit_from_an_overturned_attack_roll_is_marked(rb):
    log = start_fight(DRAGON)
    log.add_hit(ILSE, DRAGON, 9)
    log.add(observed.DamageObserved, target=DRAGON, amount=9, before=9, after=0)
    with create_ledger(Location("campaign.rollbook"), "Test", "freeform") as ledger:
        import_log(ledger, log)
    attack_roll = filter_by_type(rb.run_json("log --type rolled")["events"], "rolled")[-2]
    assert "Ilse brings Dragon down" in rb.run_ok("recap --brief")
    rb.run_ok(f"dispute {attack_roll['n']} Cocked")
    rb.run_ok(f"ruling {attack_roll['n']} overturn Cocked")
    assert "9 damage, though that is later overturned" in " ".join(rb.run_ok("recap").split())
    assert "Ilse brings Dragon down" not in rb.run_ok("recap --brief")


def test_natural_twenty_logged_after_its_healing_is_no_second_fall(render_log):
    log = start_fight(DRAGON)
    add_damage(log, DRAGON, BRAM, 12, status="down")
    log.add(observed.HealingObserved, target=BRAM, amount=1)
    add_death_saves(log, "critical-success")
    log.add(observed.AttackObserved, BRAM, DRAGON, face=15)
    text = render_log(log)
    assert text.partition("Highs and lows")[0].count("gets back up") == 1
    assert "is down" not in text
    assert "| Bram | – | 12 damage | 1 |" in text


def test_fall_and_its_separate_death_marker_are_one_kill(render_log):
    log = start_fight(DRAGON)
    add_damage(log, ILSE, DRAGON, 9, "Crossbow, heavy, +1", before=9, after=0)
    log.add(observed.HealthObserved, target=DRAGON, status="dead")
    text = render_log(log)
    assert "Ilse's Heavy Crossbow kills Dragon with 9 damage." in text
    assert "dies" not in text
