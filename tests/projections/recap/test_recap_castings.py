"""A spell or a miracle is described once, with all its targets."""

from tests.support.recap_output import get_event_number


def get_recap_story(rb):
    """Return the recap up to its "Best and worst" section."""
    return rb.run_ok("recap").partition("## Best")[0]


def test_a_miracle_on_several_is_one_sentence(crypt_campaign):
    crypt_campaign.run_ok("pray Brown bless Wolfman Morgana --dice 333771 --for courage")
    story_text = get_recap_story(crypt_campaign)
    assert "Brown's Bless works on Wolfman and Morgana (“courage”, #" in story_text
    assert story_text.count("Bless") == 1


def test_a_spell_that_works_on_some_is_not_also_described_as_failing(crypt_campaign):
    crypt_campaign.run_script("""
        fight start Crypt Morgana vs Cultist
        declare Morgana cast magic Cultist1 Cultist2
        round --auto --dice Morgana=991234
    """)
    story_text = get_recap_story(crypt_campaign)
    assert (
        "Missile works on Cultist 1 but fails on Cultist 2: Cultist 1 takes 1 shock (#"
        in story_text
    )
    assert story_text.count("Magic Missile") == 1


def test_a_harmless_miracle_on_several_is_described_in_a_fight(crypt_campaign):
    crypt_campaign.run_script("""
        fight start Crypt Brown Wolfman Morgana vs Ghoul
        declare Brown pray bless Wolfman Morgana
        round --auto --dice Brown=333771
    """)
    assert "Brown's Bless works on Morgana and Wolfman" in get_recap_story(crypt_campaign)


def test_a_star_on_one_target_describes_the_whole_spell_once(crypt_campaign):
    events = crypt_campaign.run_script("cast Morgana magic Cultist1 Cultist2 --dice 999881")
    crypt_campaign.run_ok("star", get_event_number(events, "shocked"))
    story_text = get_recap_story(crypt_campaign)
    assert (
        "★ Morgana's Magic Missile works on two Cultists: "
        "Cultist 1 takes 1 wound; Cultist 2 takes 1 shock"
    ) in story_text
    assert story_text.count("Magic Missile") == 1


def test_a_spell_on_one_with_a_purpose_and_a_star_is_described_once(crypt_campaign):
    events = crypt_campaign.run_script("""
        fight start Crypt Morgana vs Cultist
        declare Morgana cast magic Cultist1 --for revenge
        round --auto --dice Morgana=9912345
    """)
    crypt_campaign.run_ok("star", get_event_number(events, "declared"))
    assert get_recap_story(crypt_campaign).count("Magic Missile") == 1
