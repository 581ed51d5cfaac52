import pytest

ADD_CHARACTERS_SCRIPT = """
character add Vera hp=34 ac=16 str=3 dex=1 hit=1d20+5 axe=1d12+@str --player Kit
character add Mira hp=20 ac=12 dex=2 stealth=4 --player Ann
character add Goblin hp=7 ac=15 dex=2 perception=9 hit=1d20+4 damage=1d6+2 --npc --count 2
character add Ogre hp=59 ac=11 dex=-1 hit=1d20+6 damage=2d8+4 --npc
"""


@pytest.fixture
def d20_campaign(rb):
    """Yield a d20 campaign, and verify its players' export at teardown."""
    rb.create_campaign("Keep --system freeform --preset d20")
    rb.run_setup_script(ADD_CHARACTERS_SCRIPT)
    yield rb
    rb.run_ok("export -o final.jsonl")
    assert rb.run_json("verify final.jsonl")["ok"]


@pytest.fixture
def fight_campaign(d20_campaign):
    """Start round 1, with the turn order Vera, Goblin 1, Goblin 2, Mira."""
    d20_campaign.run_setup_script(
        "fight start Gate Vera Mira vs Goblin\ninitiative Vera=17 Goblin=12 Mira=6"
    )
    return d20_campaign
