"""The narrative of `recap`. Expected values come from the rulebooks or are computed by hand."""

import re
import time
from datetime import datetime, timedelta, timezone
from unittest.mock import patch

import pytest

from rollbook.application.queries.recaps import render_session_recap
from rollbook.ledger.location import Location, open_record
from rollbook.ledger.record import Record
from tests.support.recap_output import HIT_COMMAND, MISS_COMMAND, contains_in_order
from tests.support.terminal import ROOT, filter_by_type


def extract_section(recap, heading):
    return recap.split(f"## {heading}")[1].split("\n## ")[0]


def run_example_session(rb, game):
    rb.run_ok(f"init Example --system {game}")
    return rb.run_json("run", ROOT / "examples" / f"{game}.txt")


def test_a_d100_session_is_described_in_order_and_closes_with_its_receipt(rb):
    result = run_example_session(rb, "d100")
    damage_event_number = filter_by_type(result["events"], "damaged")[0]["n"]
    assert contains_in_order(
        rb.run_ok("recap"),
        "# Session 1: The burglar",
        "game clock day 1, 00:00 to 00:25",
        "At the table: Leslie. The GM plays Russell.",
        "> Leslie comes home",
        "## Fight 1: The living room",
        f"Russell hits Leslie for 77 damage (#{damage_event_number})",
        "Russell flees",
        "After two exchanges, Leslie holds the field, though dying.",
        "> Nobody comes.",
        "Leslie falls unconscious",
        "**Leslie:** -10 Health; unconscious",
        "| Leslie | – | 205 damage | 1 |",
        "| Russell | 77 damage | – | 0 |",
        f"Closing receipt: `{result['receipt']}`",
    )


def test_a_bgrade_session_has_its_wounds_and_its_penance(rb):
    run_example_session(rb, "bgrade")
    assert contains_in_order(
        rb.run_ok("recap"),
        "Wolfman (Sam), Morgana (Ines) and Father Brown (Joe)",
        "Father Brown must do penance before trying Bless again",
        "Wolfman deals 1 wound to Sentry, who is left prone",
        "Sentry surrenders.",
        "After two rounds",
        "to win back Bless",
        "| Sentry | – | 2 wounds, 1 shock | 0 |",
    )


def test_fatigue_and_a_penance_owed_are_still_open(rb):
    rb.run_ok("init Mill --system bgrade")
    rb.run_script("""
        character add Morgana knowledge=4 template=occultist
        character add Brown spirit=3 template=priest
        cast Morgana "Magic Missile" Brown --dice 1234578
        pray Brown Bless Morgana --dice 123568
    """)
    still_open = extract_section(rb.run_ok("recap"), "Still open")
    assert "**Morgana:** -1d on spells" in still_open
    assert "**Brown:** Bless locked" in still_open


def test_the_least_likely_success_and_failure_cite_their_rolls_and_odds(duel_campaign):
    # With Action 15, a target of 106 needs a face of 91 or more, and 21 needs 6 or more.
    events = duel_campaign.run_script("""
        check Leslie action --target 66 --dice 70
        check Leslie action --target 106 --dice 95
        check Leslie action --target 21 --dice 2
    """)
    _, lucky, unlucky = (roll["n"] for roll in filter_by_type(events, "rolled"))
    recap = duel_campaign.run_ok("recap")
    assert f"against 106 succeeds, with a chance of 10% (#{lucky})" in recap
    assert f"against 21 fails, despite a chance of 95% (#{unlucky})" in recap
    assert re.search(r"\| Leslie \| 3 \| 2 \| 1\.[56] \| \+0\.[45] \|", recap)  # .5 + .1 + .95


def test_a_likely_result_is_not_described_as_an_upset(duel_campaign):
    duel_campaign.run_ok("check Leslie action --target 86 --dice 2")  # Success needs 71 or more.
    duel_campaign.run_ok("check Leslie action --target 21 --dice 50")  # Success needs 6 or more.
    assert "Best and worst" not in duel_campaign.run_ok("recap")


def test_an_overturned_roll_is_no_best_moment(duel_campaign):
    (roll,) = filter_by_type(
        duel_campaign.run_script("check Leslie action --target 106 --dice 95"), "rolled"
    )
    duel_campaign.run_ok(f"dispute {roll['n']} cocked --as Sam")
    assert (
        f"Sam awaits a ruling on Leslie's roll of 95 (“cocked”, #{roll['n']})"
        in extract_section(duel_campaign.run_ok("recap"), "Still open")
    )
    duel_campaign.run_ok(f"ruling {roll['n']} overturn agreed")
    recap = duel_campaign.run_ok("recap")
    assert "(“cocked”), and the GM agrees (“agreed”" in recap
    assert "Longest shot" not in recap
    assert "Still open" not in recap


def test_struck_events_are_excluded(duel_campaign):
    duel_campaign.run_script(f"{HIT_COMMAND}\nnote Oops\nhurt Leslie 135")
    duel_campaign.run_ok("undo")
    duel_campaign.run_ok("undo")
    recap = duel_campaign.run_ok("recap")
    assert "Oops" not in recap
    assert "unconscious" not in recap
    assert "gets back up" not in recap
    assert "| Leslie | – | 77 damage | 0 |" in recap


def test_undoing_a_healing_downs_nobody_again(duel_campaign):
    duel_campaign.run_script("session start\nhurt Leslie 212\nheal Leslie 50\nundo")
    assert "| Leslie | – | 212 damage | 1 |" in duel_campaign.run_ok("recap")


def test_a_fight_that_was_undone_whole_is_not_described(duel_campaign):
    first = duel_campaign.run_script("fight start Mistake Leslie vs Russell")[-1]["n"]
    duel_campaign.run_script(f"{HIT_COMMAND}\ndispute {first} wrong\nundo --from {first}")
    duel_campaign.run_script(f"fight start Real Leslie vs Russell\n{MISS_COMMAND}\nfight end")
    for output_format in ("markdown", "html"):
        recap = duel_campaign.run_ok(f"recap --format {output_format}")
        assert "Mistake" not in recap
        assert "the fight ends with nobody hurt" in recap


def test_a_late_joiner_has_totals_and_every_downing_is_counted(duel_campaign):
    duel_campaign.run_script(f"""
        {HIT_COMMAND}
        character add Kim action=10 reaction=10 resistance=10
        attack Kim Russell --dice 95,5,10
        hurt Leslie 135
        heal Leslie 20
        hurt Leslie 20
    """)
    recap = duel_campaign.run_ok("recap")
    assert contains_in_order(extract_section(recap, "Fight 1"), "Kim", "Leslie gets back up")
    assert "| Kim | 81 damage | – | 0 |" in recap  # 105 less 10 + 14
    assert "| Leslie | – | 232 damage | 2 |" in recap


def test_a_players_death_is_described_however_many_others_fall(duel_campaign):
    duel_campaign.run_ok("character add Rat action=1 reaction=1 resistance=1 --npc --count 8")
    duel_campaign.run_ok("fight start Cellar Leslie Russell vs Rat")
    order = [*(f"Rat{n}" for n in range(1, 6)), "Leslie", "Rat6", "Rat7", "Rat8"]
    duel_campaign.run_script("\n".join(f"hurt {name} 220" for name in order) + "\nfight end")
    fight = extract_section(duel_campaign.run_ok("recap"), "Fight 1")
    assert contains_in_order(fight, "face eight Rats", "Leslie takes 220 damage and dies")


def test_a_note_in_a_fight_appears_between_the_hits(duel_campaign):
    duel_campaign.run_script(f"{HIT_COMMAND}\nnote The lamp falls.\nhurt Russell 215\nfight end")
    assert contains_in_order(
        duel_campaign.run_ok("recap"), "77 damage", "\n\n> The lamp falls.\n\n", "215 damage"
    )


def test_what_happened_between_sessions_opens_the_next(duel_campaign):
    duel_campaign.run_script("""
        session start
        session end
        note A week in bed.
        time 7d
        character add Kim action=10 reaction=10 resistance=10
        session start
        note Morning.
    """)
    assert "in bed" not in duel_campaign.run_ok("recap 1")
    assert contains_in_order(
        duel_campaign.run_ok("recap"),
        "## Since last time",
        "A week in bed.",
        "Seven days pass. Kim joins the story.",
        "Morning.",
    )


def test_a_fight_over_two_sessions_is_described_in_two_parts_and_the_first_never_changes(
    duel_campaign,
):
    duel_campaign.run_script(f"fight start Long Leslie vs Russell\n{HIT_COMMAND}\nsession end")
    before = {
        output_format: duel_campaign.run_ok(f"recap --format {output_format}")
        for output_format in ("markdown", "html")
    }
    duel_campaign.run_script(
        "note Later.\nsession start\nattack Leslie Russell --dice 99,1,1\nkill Russell"
    )
    duel_campaign.run_script("fight end\nsession end")
    assert before == {
        output_format: duel_campaign.run_ok(f"recap 1 --format {output_format}")
        for output_format in before
    }
    assert "the fight is still on." in before["markdown"]
    assert "Long is unfinished" in before["markdown"]
    second = duel_campaign.run_ok("recap 2")
    assert contains_in_order(
        second, "Fight 1, continued: Long", "picks up", "Russell dies", "Leslie holds the field"
    )
    assert "77 damage" not in second


@pytest.mark.parametrize("lines", ["fight end\nsession start", "session start\nfight end"])
def test_a_fight_left_open_may_simply_be_closed_later(duel_campaign, lines):
    duel_campaign.run_script(f"{HIT_COMMAND}\nhurt Leslie 135\nsession end\n{lines}")
    assert "only Russell is standing, though the fight is not yet closed" in duel_campaign.run_ok(
        "recap 1"
    )
    assert "Russell holds the field." in duel_campaign.run_ok("recap")
    assert "holds the field" in duel_campaign.run_ok("recap --format html")


def test_an_empty_session_and_an_open_one_say_so(duel_campaign):
    duel_campaign.run_ok("session start")
    assert contains_in_order(
        duel_campaign.run_ok("recap"), "still in play", "nothing to tell so far", "Receipt so far"
    )
    duel_campaign.run_ok("session end")
    assert contains_in_order(
        duel_campaign.run_ok("recap"), "passes with nothing to tell", "Closing receipt"
    )


def test_the_recap_distinguishes_provable_proven_and_typed_rolls(duel_campaign):
    duel_campaign.run_script("roll d6\nroll d6\nroll d6 --dice 3")
    assert (
        "two rolls can be proven once the session ends; one roll was typed"
        in duel_campaign.run_ok("recap")
    )
    duel_campaign.run_ok("session end")
    assert "two rolls are proven" in duel_campaign.run_ok("recap")


def test_a_freeform_session_is_described_by_its_rolls(rb):
    rb.run_ok("init Tale --system freeform")
    rb.run_script("""
        character add Ana
        roll 1d20+2 --by Ana --for Stealth --dice 20
        roll 2d6 --by Ana --for Luck --dice 1,1
    """)
    assert contains_in_order(
        rb.run_ok("recap"),
        "Ana rolls 22 on 1d20+2 for “Stealth”",
        "a natural 20",
        "that high with a chance of 5%",
        "that low with a chance of 2.8%",
    )


@pytest.mark.parametrize("output_format", ["markdown", "html", "discord", "bbcode", "text"])
def test_secrets_are_for_the_gm_alone_even_after_the_session(duel_campaign, output_format):
    duel_campaign.run_script(f"""
        {HIT_COMMAND}
        note --secret "The butler did it"
        roll 1d977977 --by Russell --for Poisoning --secret
        fight end
        check Russell action --target 109 --secret --dice 99
    """)
    secrets = ("butler", "Poisoning", "1d977977", "against 109")
    for command in ("note Meanwhile", "session end"):
        duel_campaign.run_ok(command)
        players_recap = duel_campaign.run_ok(f"recap --format {output_format}")
        gm_recap = duel_campaign.run_ok(f"recap --gm --format {output_format}")
        assert not [secret for secret in secrets if secret in players_recap]
        assert all(secret in " ".join(gm_recap.split()) for secret in secrets)


def test_a_players_export_gives_the_same_recap(duel_campaign):
    duel_campaign.run_script(f"{HIT_COMMAND}\nnote --secret Hush\nroll d20 --secret")
    duel_campaign.run_ok("export -o players.jsonl")
    for output_format in ("markdown", "html"):
        command = f"recap --format {output_format}"
        assert duel_campaign.run_ok(f"{command} --ledger players.jsonl") == duel_campaign.run_ok(
            command
        )


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="the time zone cannot be changed here")
def test_times_use_the_recorded_time_zone_wherever_the_recap_is_read(duel_campaign, monkeypatch):
    try:
        monkeypatch.setenv("TZ", "TABLE-11")
        time.tzset()
        timestamp = duel_campaign.run_script(f"{HIT_COMMAND}\nsession end")[0]["at"]
        original_recap = duel_campaign.run_ok("recap")
        monkeypatch.setenv("TZ", "READER+7")
        time.tzset()
        assert duel_campaign.run_ok("recap") == original_recap
    finally:
        monkeypatch.undo()
        time.tzset()
    local_time = datetime.fromisoformat(timestamp).astimezone(timezone(timedelta(hours=11)))
    assert f"{local_time.year}, {local_time:%H:%M}" in original_recap


def test_one_session_is_recapped_without_reading_the_others(duel_campaign):
    """This holds even when a fight that was never ended spans all the sessions."""
    duel_campaign.run_script(
        f"{HIT_COMMAND}\n" + "note filler\n" * 1_500 + f"session end\n{MISS_COMMAND}\nsession end"
    )
    decode, decoded_numbers = Record.decode_row, set()

    def decode_and_track(record, row):
        decoded_numbers.add(row.n)
        return decode(record, row)

    with patch.object(Record, "decode_row", decode_and_track):
        assert "Fight 1, continued" in duel_campaign.run_ok("recap 2 --format html")
    assert len(decoded_numbers) < 1_000


def test_a_range_is_its_sessions_in_order(duel_campaign):
    for title in ("One", "Two", "Three"):
        duel_campaign.run_script(f"session start {title}\nsession end")
    assert duel_campaign.run_ok("recap 2-3") == duel_campaign.run_ok(
        "recap 2"
    ) + "\n" + duel_campaign.run_ok("recap 3")
    assert duel_campaign.run_json("recap 2-3")["sessions"] == [2, 3]
    assert "no session 9: the latest is 3" in duel_campaign.run_refused("recap 2-9")
    assert "no session 0" in duel_campaign.run_refused("recap 0")
    assert "like 3" in duel_campaign.run_refused("recap last-week", status=2)


def test_with_no_session_the_message_says_how_to_begin(duel_campaign):
    assert "`session start`" in duel_campaign.run_refused("recap")
    assert "no sittings" in duel_campaign.run_refused("recap --sitting 1")


def test_an_output_file_takes_its_format_from_its_extension_and_is_never_the_ledger(
    duel_campaign, tmp_path
):
    duel_campaign.run_script(HIT_COMMAND)
    assert "evening.html" in duel_campaign.run_ok("recap -o evening.html")
    assert duel_campaign.run_json("recap -o evening.md")["file"] == "evening.md"
    assert "never overwritten" in duel_campaign.run_refused("recap -o campaign.rollbook")
    with open_record(Location("campaign.rollbook")) as record:
        for file, output_format in (("evening.html", "html"), ("evening.md", "markdown")):
            assert (tmp_path / file).read_text("utf-8") == render_session_recap(
                record, 1, output_format, gm=False
            )


@pytest.fixture
def imported_campaign(rb, tmp_path):
    (tmp_path / "rolls.csv").write_text(
        "time,character,die,face,for\n"
        "2024-03-01 19:00,Ana,d20,20,Stealth\n"
        "2024-03-01 19:30,Ana,d20,10,Stealth\n"
        "2024-03-01 20:00,Ben,d20,1,Axe\n"
        "2024-03-01 21:15,Ana,d20,6,Bluff\n"
        "2024-03-08 19:00,Ben,d20,11,Swim\n"
    )
    rb.create_campaign("Old --system freeform")
    rb.run_ok("import rolls.csv")
    return rb


def test_a_sitting_is_described_from_its_own_rolls_and_times(imported_campaign):
    recap = imported_campaign.run_ok("recap --sitting 1")
    assert contains_in_order(
        recap,
        "Friday 1 March 2024, 19:00 to 21:15",
        "Ana and Ben make four rolls in two hours and 15 minutes",
        "**Rarest high roll:** Ana rolls 20",
        "**Rarest low roll:** Ben rolls 1",
        "| Ana's d20 | 3 | 12.0 | 10.5 | 1 | 0 |",
        "imported from rolls.csv, and cannot be proven",
    )
    assert "Swim" not in recap


def test_a_campaign_of_imports_alone_recaps_its_latest_sitting(imported_campaign):
    assert imported_campaign.run_json("recap")["sitting"] == 2


def test_imported_rolls_are_no_part_of_a_sessions_luck(imported_campaign):
    imported_campaign.run_script("session start\nsession end")
    recap = imported_campaign.run_ok("recap")
    assert "Five rolls made elsewhere are brought in from rolls.csv" in recap
    assert "Luck" not in recap
