"""Creating a campaign from one form: an empty one, a ready-made one, or the demo."""

from importlib.resources import files

from rollbook.application.commands.users import User
from rollbook.application.execution.scripts import run_script
from rollbook.application.games import get_game_definition
from rollbook.domain.system_registry import load_system
from rollbook.ledger.draft import Author
from rollbook.ledger.ledger import Ledger
from rollbook.ledger.location import Location, create_ledger


def create_campaign(
    location: Location, name: str, system: str, preset: str, gm: str, *, ready_made: bool
) -> Ledger:
    """Create a campaign.

    With `ready_made`, add heroes that any player can claim, and hidden foes.
    """
    campaign = create_ledger(location, name, system, (), Author(gm), preset=preset)
    if ready_made:
        script_name = get_game_definition(campaign).get_ready_made_script_name(campaign.state.game)
        run_script(campaign, User.for_owner(gm), _read_script(system, script_name), script_name)
    return campaign


def create_demo_campaign(location: Location, system: str) -> Ledger:
    """Create a campaign and play the demo session of `system` in it, with real ledger dice."""
    campaign = create_ledger(location, f"{load_system(system).title} demo", system)
    run_script(campaign, User.for_owner(), _read_script(system, "demo.txt"), "the demo")
    return campaign


def _read_script(system: str, name: str) -> str:
    return (files("rollbook.application") / system / name).read_text("utf-8")
