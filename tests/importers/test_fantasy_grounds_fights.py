from html import escape
from pathlib import Path

import pytest

from rollbook.domain.imported import observations as observed
from rollbook.importers.formats import parse_rolls
from rollbook.importers.parsed_rolls import ImportOptions

FIGHT = """\
Ada: [INIT] | d20+2 = 15
[TURN] Ada
Ada: [ATTACK (M)] Axe | d20+5 = 17
Attack [17] -> [at Orc 1] [HIT]
Ada: [DAMAGE (M)] Axe [TYPE: slashing (2d6=7)] | 2d6 = 7
Damage [7] -> [to Orc 1] [STATUS: Heavy]
[TURN] Lurker
Lurker: [DAMAGE] Sting [TYPE: poison (1d4=2)] | d4 = 2
Damage [2] -> [to Ada]
[TURN] Orc 1
Orc 1: [ATTACK (M)] Club | d20+4 = 24
[Attack (M)] Club [24] -> [at Ada] [CRITICAL HIT]
Orc 1: [DAMAGE (M)] Club [TYPE: bludgeoning (2d4=6)] | 2d4 = 6
[Damage (M)] Club [6] -> [to Ada] [STATUS: Wounded]
[ROUND 2]
[TURN] Ada
Ada: [CAST] Burning Hands [at Orc 1]
Orc 1: [SAVE] Dexterity | d20 = 16
Save [16][vs. DC 13] -> [for Orc 1] [vs Ada] [SUCCESS]
Ada: [DAMAGE] Burning Hands [TYPE: fire (3d6=11)] | 3d6 = 11
Damage [5] -> [to Orc 1] [HALF] [DAMAGE EXCEEDS HIT POINTS BY 1] [STATUS: Dying]
Ada: Taking long rest."""


def build_log(script):
    lines = ['<a name="2025-01-02" /><b>Session started at 2025-01-02 / 19:30</b>']
    for line in script.split("\n"):
        text, _, roll = line.partition(" | ")
        lines.append(f'<font color="#000000">{escape(text)}</font>{roll and f" [{roll}]"}<br />')
    return "\n".join(lines)


def parse_log(script, visibility="public"):
    return parse_rolls(build_log(script), "chatlog.html", ImportOptions(visibility=visibility))


def list_events(parsed, event_type):
    return [
        event for event in parsed.observations if isinstance(event, event_type) and not event.blind
    ]


def summarize_changes(parsed):
    return [
        (event.actor and event.actor.name, event.target.name, event.amount, event.status)
        for event in list_events(parsed, observed.HitPointChange)
    ]


def test_a_result_takes_its_actor_from_the_roll_before_it():
    parsed = parse_log(FIGHT)
    assert summarize_changes(parsed) == [
        ("Ada", "Orc 1", 7, ""),
        ("Lurker", "Ada", 2, ""),
        ("Orc 1", "Ada", 6, ""),
        ("Ada", "Orc 1", 5, "down"),
    ]
    assert [
        (attack.actor.name, attack.targets[0].name, attack.action, attack.total, attack.outcome)
        for attack in list_events(parsed, observed.AttackObserved)
    ] == [("Ada", "Orc 1", "Axe", 17, "success"), ("Orc 1", "Ada", "Club", 24, "critical-success")]
    (save,) = list_events(parsed, observed.CheckObserved)
    assert (save.action, save.target_number, save.outcome) == ("Dexterity", 13, "success")


def test_the_first_round_begins_with_the_first_turn():
    first, second = parse_log(FIGHT).observations[1:3]
    assert (first.number, first.inferred, second.actor.name) == (1, ("at",), "Ada")


@pytest.mark.parametrize(("amount", "expected_actor"), [(7, "Ada"), (3, "Bo"), (4, None)])
def test_dragged_damage_belongs_only_to_a_roll_with_that_total(amount, expected_actor):
    rolls = "Ada: [DAMAGE] Axe | d8 = 7\nBo: [DAMAGE] Bow | d8 = 3"
    parsed = parse_log(f"{rolls}\nDamage [{amount}] -> [to Orc]")
    assert summarize_changes(parsed) == [(expected_actor, "Orc", amount, "")]


def test_healing_at_full_health_changes_nothing():
    script = "Bo: [HEAL] Cure | d8 = 6\nHeal [4] -> [to Ada]\nHeal [6] -> [to Bo] [NOT WOUNDED]"
    assert summarize_changes(parse_log(script)) == [("Bo", "Ada", 4, "")]


@pytest.mark.parametrize("total", ["", "[-3]", f"[{'9' * 30}]"])
def test_a_result_without_a_valid_total_is_reported(total):
    parsed = parse_log(f"Damage {total} -> [to Orc]")
    assert (parsed.observations, [skipped.line for skipped in parsed.skipped]) == ([], [2])


def test_by_default_the_players_get_only_what_they_must_have_seen():
    parsed = parse_log(FIGHT, visibility=None)
    assert {roll.roller_name for roll in parsed.rolls if not roll.blind} == {"Ada"}
    assert summarize_changes(parsed) == [(None, "Ada", 2, ""), ("Orc 1", "Ada", 6, "")]
    assert [attack.total for attack in list_events(parsed, observed.AttackObserved)] == [17, None]
    (fall,) = list_events(parsed, observed.HealthObserved)
    assert (fall.target.name, fall.status) == ("Orc 1", "down")


@pytest.mark.parametrize(("visibility", "expected_count"), [(None, 1), ("public", 2)])
def test_speech_may_be_a_whisper_but_an_emote_may_not(visibility, expected_count):
    parsed = parse_log("Ada: Taking long rest.\nAda: I rob Bo.\nAda yawns\n(Ada): brb", visibility)
    posts = list_events(parsed, observed.PostObserved)
    assert (len(posts), posts[-1].text) == (expected_count, "Ada yawns")


def test_a_check_of_the_whole_party_may_have_been_hidden():
    script = """\
Ada: Taking long rest.
Bo: Taking long rest.
Ada: [SKILL] Insight | d20 = 4
Bo: [SKILL] Insight | d20 = 9
Bo: [SKILL] Stealth | d20 = 9"""
    assert [roll.privacy for roll in parse_log(script, None).rolls] == ["G", "G", "P"]


def test_a_plain_import_finds_the_fight_and_does_not_name_an_unseen_foe(rb):
    rb.create_campaign("Old --system freeform")
    Path("chatlog.html").write_text(build_log(FIGHT))
    rb.run_ok("import chatlog.html")
    assert "Lurker" not in rb.run_ok("export")
    assert "Lurker" in rb.run_ok("log --gm")


def test_an_event_before_the_first_session_header_is_reported():
    log = build_log("Ada: [INIT] | d20 = 4").partition("\n")[2]
    parsed = parse_rolls(log, "chatlog.html", ImportOptions())
    assert (len(parsed.rolls), parsed.observations, len(parsed.skipped)) == (1, [], 1)


def test_an_older_ruleset_gives_the_difficulty_with_the_roll():
    (save,) = parse_log("Ada: [SAVE] Wisdom (vs. DC 13) [FAILURE] | 1d20 = 4").observations
    assert (save.action, save.target_number, save.outcome) == ("Wisdom", 13, "failure")


def test_a_speaker_named_after_a_connected_player_is_a_hero():
    parsed = parse_log("'Ada' connected\nAda Vane: [INIT] | d20 = 5\nOrc: [INIT] | d20 = 7")
    assert [event.actor.role for event in parsed.observations] == ["hero", "foe"]


@pytest.mark.parametrize("amount", [7, 4])
def test_a_dragged_total_belongs_to_whoever_rolled_it(amount):
    parsed = parse_log(
        "Ada: [DAMAGE (M)] Axe | d8 = 7\n"
        f"Hag: [DAMAGE (M)] Axe |  = {amount}\n"
        f"Damage [{amount}] -> [to Orc]"
    )
    assert {event.actor.name for event in parsed.observations} == {"Ada"}


def test_roll_from_an_unnumbered_sheet_belongs_to_the_turns_foe():
    parsed = parse_log(FIGHT.replace("Orc 1: [ATTACK", "Orc: [ATTACK"))
    attacks = [each for each in parsed.observations if isinstance(each, observed.AttackObserved)]
    assert {attack.actor.name for attack in attacks} == {"Ada", "Orc 1"}


@pytest.mark.parametrize(
    ("status", "between", "after", "expected"),
    [
        ("Heavy", "[ROUND 2]", "[ROUND 3]", "Orc 1"),
        ("Dying", "[ROUND 2]", "[ROUND 3]", "Orc"),
        ("Heavy", "Ada: [INIT] | d20 = 4", "[ROUND 3]", "Orc"),
        ("Heavy", "[ROUND 2]", "[TURN] Orc", "Orc"),
    ],
)
def test_a_standing_foe_who_gains_a_number_is_one_character(status, between, after, expected):
    lines = ("Ada: [INIT] | d20 = 9", f"Damage [7] -> [to Orc] [STATUS: {status}]", between)
    parsed = parse_log("\n".join((*lines, "Damage [2] -> [to Orc 1]", after)))
    assert [name for _, name, _, _ in summarize_changes(parsed)] == [expected, "Orc 1"]
