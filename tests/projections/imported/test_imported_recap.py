"""The recap and the site of imported evenings. The logs are invented."""

import re
from unittest.mock import patch

import pytest

from rollbook.application.queries.recaps import RecapBuilder
from rollbook.application.queries.site import Site
from rollbook.domain.imported import observations as observed
from rollbook.ledger.location import Location, create_ledger
from tests.application.imports.test_imported_history import (
    BRAM,
    ILSE,
    LogBuilder,
    build_foe,
    import_log,
)
from tests.support.terminal import filter_by_type

DRAGON = build_foe("token", "Dragon")


@pytest.fixture
def ledger(tmp_path):
    with create_ledger(Location(str(tmp_path / "a.rollbook")), "Test", "freeform") as campaign:
        yield campaign


def render_recap(ledger, output_format="text", *, gm=False, brief=False):
    recaps = RecapBuilder(ledger, gm=gm)
    build = recaps.build_brief_recap if brief else recaps.build_selected_recap
    document, title, _ = build(None, None)
    return " ".join(recaps.render_document(document, title, output_format).split())


def remove_citations(text):
    return re.sub(r" \(#\d+\)", "", text)


def build_site(ledger, published=None, *, gm=False):
    site = Site(ledger, lambda name: (published or {}).get(name, b""), gm=gm)
    return dict(site.iter_files(lambda progress: None))


def build_dragon_log(**options):
    """Return a log in which a breath fells Bram, and Ilse heals him. Hit points are whispered."""
    log = LogBuilder(**options)
    log.add(observed.SceneObserved, title="Frozen Cave")
    log.add(observed.PostObserved, ILSE, text="Something is breathing in there.")
    log.add_initiative(ILSE, BRAM, DRAGON)
    log.add(observed.DamageRollObserved, DRAGON, BRAM, face=19, amount=42, action="Cold Breath")
    log.add_whisper(BRAM, 40, 42)
    log.add(observed.CheckObserved, BRAM, face=4, kind="death-save", outcome="failure")
    log.add(observed.SpellObserved, ILSE, BRAM, action="Mending Word", level=1)
    healing = {"amount": 5, "is_healing": True, "action": "Mending Word"}
    log.add(observed.DamageRollObserved, ILSE, BRAM, face=5, **healing)
    log.add(observed.HealingObserved, target=BRAM, secret=True, amount=5, before=0, after=5)
    log.add_hit(ILSE, DRAGON, 9)
    log.add(observed.RestObserved, ILSE, kind="long")
    return log


def test_gm_recap_tells_the_fall_and_the_rescue_in_order(ledger):
    import_log(ledger, build_dragon_log())
    text = remove_citations(render_recap(ledger, gm=True))
    moments = [
        "Frozen Cave",
        "Something is breathing in there.",
        "Ilse and Bram face Dragon.",
        "Dragon's Cold Breath brings Bram down with 42 damage.",
        "Bram fails a death save.",
        "Ilse's Mending Word brings Bram back.",
        "Ilse takes a long rest.",
    ]
    assert sorted(moments, key=text.index) == moments
    assert "the field" not in text


@pytest.mark.parametrize("output_format", ["text", "markdown", "html", "discord", "bbcode"])
def test_players_recap_has_rolls_but_no_whispered_hit_points(ledger, output_format):
    import_log(ledger, build_dragon_log())
    text = render_recap(ledger, output_format)
    assert "42 damage" in text
    assert "5 healing" in text
    assert not re.search(r"\bHP\b|brings", text)


def test_brief_tells_a_sitting(ledger):
    import_log(ledger, build_dragon_log(publish_damage=True))
    assert "Cold Breath brings Bram down" in render_recap(ledger, brief=True)


def test_damage_with_two_candidates_has_no_attacker(ledger):
    log = LogBuilder()
    log.add_initiative(ILSE, BRAM, DRAGON)
    log.add(observed.DamageRollObserved, ILSE, face=9, amount=9)
    log.add(observed.DamageRollObserved, BRAM, face=9, amount=9)
    log.add_whisper(DRAGON, 9, 9)
    import_log(ledger, log)
    text = remove_citations(render_recap(ledger, gm=True))
    assert "Dragon takes 9 damage and goes down. The log shows no foe left standing." in text


def test_tally_omits_a_foe_who_fights_on_at_zero_hit_points(ledger):
    log, ghouls = LogBuilder(), [build_foe(f"token-{index}") for index in range(3)]
    log.add_initiative(ILSE, *ghouls)
    for amount, ghoul in enumerate(ghouls, 5):
        log.add_hit(ILSE, ghoul, amount)
        log.add_whisper(ghoul, amount, amount)
    log.add_hit(ghouls[0], ILSE, 2)
    import_log(ledger, log)
    text = render_recap(ledger, gm=True)
    assert "The fallen include two Ghouls." in text
    assert len(re.findall("brings|fells|falls to", text.partition("Highs and lows")[0])) == 2


def test_star_and_dispute_on_an_imported_roll_are_told(rb):
    with create_ledger(Location("campaign.rollbook"), "Test", "freeform") as campaign:
        import_log(campaign, build_dragon_log())
    rolls = filter_by_type(rb.run_json("log --type rolled")["events"], "rolled")
    rb.run_ok(f"star {rolls[0]['n']}")
    rb.run_ok(f"dispute {rolls[1]['n']} Cocked")
    text = rb.run_ok("recap")
    assert f"(#{rolls[0]['n']}). Starred by the GM." in text
    assert "Cocked" in text.partition("After the sitting")[2]
    assert "starred by GM" in rb.run_ok("replay")


def test_story_is_the_same_if_the_rolls_were_imported_first(ledger, tmp_path):
    import_log(ledger, build_dragon_log(has_observations=False))
    import_log(ledger, build_dragon_log())
    with create_ledger(Location(str(tmp_path / "b.rollbook")), "Test", "freeform") as other:
        import_log(other, build_dragon_log())
        expected = remove_citations(render_recap(other, gm=True)).partition("Highs and lows")[0]
    text = render_recap(ledger, gm=True)
    assert remove_citations(text).startswith(expected)
    cited = int(re.search(r"with 42 damage \(#(\d+)\)", text)[1])
    assert ledger.get_event(cited).amount == 42


def test_site_links_a_sitting_to_its_fight_and_reuses_both_pages(ledger):
    import_log(ledger, LogBuilder().add_evening().add_evening(week=1))
    pages = build_site(ledger, gm=True)
    n = re.search(rb'href="fight-2\.html#(\d+)"', pages["sitting-2.html"])[1]
    assert b"<a>#%b</a>" % n in pages["fight-2.html"]
    assert b"fight-2.html" in pages["index.html"]
    with patch.object(RecapBuilder, "build_sitting_recap", side_effect=AssertionError):
        assert build_site(ledger, pages, gm=True) == pages


def test_recap_reads_as_many_events_among_ten_evenings_as_among_three(tmp_path):
    counts = []
    for evening_count in (3, 10):
        log, path = LogBuilder(), str(tmp_path / f"{evening_count}.rollbook")
        for week in range(evening_count):
            log.add_evening(week)
        with create_ledger(Location(path), "Test", "freeform") as campaign:
            import_log(campaign, log)
            render_recap(campaign)  # Load the state, which costs up to one snapshot interval.
            iter_rows, rows = campaign.source.iter_rows, []

            def record_rows(*arguments, iter_rows=iter_rows, rows=rows):
                for row in iter_rows(*arguments):
                    rows.append(row)
                    yield row

            with patch.object(campaign.source, "iter_rows", record_rows):
                render_recap(campaign, "html", gm=True)
        counts.append(len(rows))
    assert 0 < counts[1] <= counts[0]
