"""What survives the budget of a long evening, and the hooks that identify passages."""

import random
import re
from collections import Counter

import pytest

from rollbook.application.queries.recaps import RecapBuilder
from rollbook.ledger.location import Location, open_record
from rollbook.projections.recap.document import to_plain_text
from rollbook.projections.recap.story import list_candidate_passages
from tests.support.recap_output import (
    HIT_COMMAND,
    MISS_COMMAND,
    contains_in_order,
    get_event_number,
)

BANTER = ("Nor do I.", "Anyone have rope?", "It was only a frog.", "You owe me three ales.")
CONFESSION = "I gave them to the troll, so that it would spare the rest of us."


@pytest.fixture
def marsh_campaign(rb):
    rb.create_campaign("Marsh --preset d20")
    rb.run_setup_script("""
        character add Mira hp=20 ac=12 hit=1d20+5 damage=1d8+2 tides=9/9
        character add Tam hp=20 ac=12 hit=1d20+5 damage=1d8+2
        character add Troll hp=60 ac=12 hit=1d20+5 damage=1d8+2 --npc
        session start
    """)
    return rb


def build_banter_script(count):
    rng = random.Random(count)
    return "\n".join(
        f'post "{rng.choice(BANTER)}" --by {rng.choice(("Mira", "Tam"))}' for _ in range(count)
    )


def summarise_session():
    with open_record(Location()) as record:
        return RecapBuilder(record, gm=False).summarise_session(1)


def test_confession_and_new_names_displace_banter(marsh_campaign):
    marsh_campaign.run_script(f"""
        thread open "The missing children"
        {build_banter_script(30)}
        post "They were last seen near Crow Hollow." --by Troll
        {build_banter_script(31)}
        post "{CONFESSION}" --by Tam
        {build_banter_script(32)}
    """)
    recap, brief = marsh_campaign.run_ok("recap"), marsh_campaign.run_ok("recap --brief")
    assert contains_in_order(
        recap, "Crow Hollow", CONFESSION, "## Still open\n\n- **Thread:** The missing children"
    )
    assert all(recap.count(line) <= 1 for line in BANTER)
    assert contains_in_order(brief, "(still open: “The missing children”):", CONFESSION)


def test_routine_blows_and_resources_give_way_to_a_fall_and_a_natural_20(marsh_campaign):
    routine_round = """
        attack Mira Troll --dice 15,3
        attack Tam Troll --dice 15,1
        hurt Mira 1 --meter tides --for "Tides of Chaos"
    """
    marsh_campaign.run_script(f"""
        fight start Cellar Mira Tam vs Troll
        {routine_round * 6}
        hurt Tam 20 --by Troll
        roll d20 --by Tam --for "death save" --dice 20
        heal Tam 1
        fight end
    """)
    story, _, rest = marsh_campaign.run_ok("recap --gm").partition("## Still open")
    assert contains_in_order(
        story,
        "Mira and Tam wear down Troll, who is left on 12 HP",  # 60 - 6 * (5 + 3)
        "Tam rolls a natural 20 on a death save, and gets back up",
        "The fight costs the party 20 damage, and the enemy 48 damage.",
        "Mira leads the attack, dealing 30 damage.",
    )
    assert story.count("5 damage") == story.count("3 damage") == 1
    assert story.count("Tides of Chaos") <= 1
    assert "**Back from the brink:** Tam rolls a natural 20" in rest


def test_passage_keys_are_unique_and_outlast_later_events(duel_campaign):
    def count_keys():
        summary = summarise_session()
        return Counter(map(summary.get_passage_key, list_candidate_passages(summary, ())))

    weak_hit = "attack Leslie Russell --dice 60,10,50"
    duel_campaign.run_script(f"post Hello\n{HIT_COMMAND}\n{weak_hit}\n{weak_hit}\n{MISS_COMMAND}")
    earlier_keys = count_keys()
    duel_campaign.run_script(f"{weak_hit}\nhurt Leslie 135\nfight end\npost Bye\nsession end")
    later_keys = count_keys()
    assert {key.category for key in earlier_keys} == {"event", "opening", "attrition", "outcome"}
    assert earlier_keys < later_keys
    assert set(later_keys.values()) == {1}


def test_each_hero_has_their_heaviest_hit_as_best_moment(marsh_campaign):
    attacks = (("Mira", 2), ("Tam", 1), ("Mira", 8), ("Tam", 4), ("Mira", 3))
    marsh_campaign.run_script(
        "\n".join(f"attack {name} Troll --dice 15,{face}" for name, face in attacks)
    )
    moments = summarise_session().describe_best_moments().values()
    assert {to_plain_text(moment.sentence).partition(" (")[0] for moment in moments} == {
        "Mira hits Troll for 10 damage",
        "Tam hits Troll for 6 damage",
    }


def test_damage_that_a_reaction_takes_back_is_neither_a_hit_nor_healing(marsh_campaign):
    marsh_campaign.run_script("""
        character add Arno hp=9 ac=13 action.shield.reaction=yes action.shield.modify=ac=+5
        attack Troll Arno --dice 10,8
        react Arno shield
        attack Troll Mira --dice 15,3
    """)
    story = marsh_campaign.run_ok("recap --full").partition("## Fight")[2].partition("## ")[0]
    assert contains_in_order(
        story,
        "Arno reacts, and takes no damage from Troll's attack",
        "Troll hits Mira for 5 damage",
    )
    assert not re.search("heals|back|down|10 damage", story)


def test_open_items_say_that_they_predate_a_later_correction(duel_campaign):
    events = duel_campaign.run_script(f"{HIT_COMMAND}\nfight end\nsession end\nsession start")
    duel_campaign.run_ok(f"correct {get_event_number(events, 'rolled')} --dice 10 --reason typo")
    assert contains_in_order(
        duel_campaign.run_ok("recap 1"), "## Still open", "123 Health", "before the correction"
    )


def test_counted_items_are_plural(marsh_campaign):
    marsh_campaign.run_script('give Mira "healing potion" --count 2\ngive Tam gold --count 30')
    assert "Mira gets 2 healing potions. Tam gets 30 gold." in marsh_campaign.run_ok("recap")
