import pytest


@pytest.fixture
def party_campaign(rb):
    """Open a session with Leslie (played by Ann), Mira (played by Bob) and the NPC Russell."""
    rb.create_campaign("Party --system d100")
    rb.run_setup_script(
        "character add Leslie primary=18 action=15 reaction=16 resistance=13 --player Ann\n"
        "character add Mira primary=14 secondary=11 action=10 reaction=19 resistance=12 "
        "--player Bob\n"
        "character add Russell primary=20 action=12 reaction=17 resistance=14 --npc\n"
        "session start"
    )
    return rb
