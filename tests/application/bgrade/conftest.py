import pytest


@pytest.fixture
def mill_campaign(rb):
    """Start a B-Grade fight. Wolfman attacks with 7 dice, and each sentry with 4."""
    rb.create_campaign("Mill --system bgrade")
    rb.run_setup_script("""
        character add Wolfman body=3 dex=4 sword=3 dodge=2 weapon=sword,dagger armour=light
        character add Morgana knowledge=4 spirit=3 faith=2 template=occultist
        character add Sentry dex=6 fight=2 weapon=club --npc --count 3
        fight start Mill Wolfman Morgana vs Sentry
    """)
    return rb
