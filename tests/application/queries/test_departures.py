"""Values that a command's author chose in place of a sheet's, in each game."""

import pytest

from rollbook.application.commands.permissions import ForbiddenError, authorize_request
from rollbook.application.commands.users import User
from rollbook.application.games import get_view
from rollbook.application.parsing.submissions import Submission, parse_submission
from rollbook.ledger.export_file import ExportFile
from rollbook.ledger.record import Record
from rollbook.ledger.stores.seats import Seat
from rollbook.projections.feed.entry import build_feed_entry
from tests.support.terminal import filter_by_type

SETUP_SCRIPTS = {
    "freeform --preset d20": """
        character add Vera hp=34 ac=16 str=3 hit=1d20+5 axe=1d12+@str cure=1d8 --player Kit
        character set Vera sneak=2d6 sword=2d6 sword-hit=1d20+7
        character add Ogre hp=500 ac=11 dex=-1 hit=1d20+6 damage=2d8+4 --npc
    """,
    "freeform --preset percentile": """
        character add Ada hp=11 spot=60 firearms=45 revolver=1d10 --player Kit
        character add Ghoul hp=500 --npc
    """,
    "d100": "character add Leslie primary=18 action=15 reaction=16 resistance=13 --player Kit",
    "bgrade": "character add Wolfman body=3 --player Kit",
}
D20, PERCENTILE, D100, BGRADE = SETUP_SCRIPTS
AXE = "attack Vera Ogre --damage axe"
CASES = [
    (D20, AXE, []),
    (D20, "attack Ogre Vera", []),
    (D20, "attack Vera Ogre --hit 1d20+5 --damage 1d12+3 --against 11", []),
    (D20, "attack Vera Ogre --hit sword-hit --damage sword", []),
    (
        D20,
        "attack Vera Ogre --against 1 --damage 99",
        ["damage set by hand: 99", "number to reach set by hand: 1"],
    ),
    (D20, f"{AXE} --hit 1d20+100", ["roll to hit set by hand: 1d20+100"]),
    (D20, f"{AXE} --hit adv", ["added to the roll to hit: adv"]),
    (D20, f"{AXE} --hit ac", ["roll to hit taken from ac"]),
    (D20, f"{AXE} --hit sword-hit", ["roll to hit taken from sword-hit"]),
    (D20, f"{AXE} --against dex", ["number to reach set by hand: dex"]),
    (D20, f"{AXE} --under 99", ["number to reach set by hand: 99"]),
    (D20, f"{AXE}+sneak", ["added to the damage: +sneak"]),
    (D20, "attack Vera Ogre --damage hp", ["damage taken from hp"]),
    (D20, "attack Vera Ogre --damage hit", ["damage taken from hit"]),
    (D20, "roll 4d6 --by Vera --times 2", []),
    (D20, "roll str --by Vera --target 15", []),
    (D20, "roll str --by Vera --against Ogre:dex --as Kit", []),
    (D20, "roll str --by Vera --target 1 --as Kit", ["number to reach set by the player: 1"]),
    (D20, "roll str+100 --by Vera", ["added to the roll: +100"]),
    (D20, "roll 1d20+100 --by Vera --target 15", ["roll set by hand: 1d20+100"]),
    (D20, "hurt Ogre axe --by Vera", []),
    (D20, "hurt Ogre 99 --by Vera", ["damage set by hand: 99"]),
    (D20, "hurt Ogre axe --by Vera --save dex+9 --dc 9", ["added to the save: +9"]),
    (D20, "heal Vera cure", []),
    (D20, "heal Vera cure+20", ["added to the healing: +20"]),
    (D20, "initiative", []),
    (
        D20,
        "initiative Vera=7 Ogre=7",
        ["Vera's initiative set by hand: 7", "Ogre's initiative set by hand: 7"],
    ),
    (PERCENTILE, "attack Ada Ghoul --hit firearms --damage revolver", []),
    (PERCENTILE, "roll spot --by Ada --as Kit", []),
    (PERCENTILE, "roll spot --by Ada --under 99", ["number to reach set by hand: 99"]),
    (PERCENTILE, "roll spot+30 --by Ada", ["added to the roll: +30"]),
    (D100, "check Leslie action --target 60", []),
    (D100, "check Leslie action --target 1 --as Kit", ["number to reach set by the player: 1"]),
    (D100, "check Leslie action --bonus 50", ["bonus set by hand: +50"]),
    (D100, "hurt Leslie 12", ["damage set by hand: 12"]),
    (D100, "heal Leslie 12", ["healing set by hand: 12"]),
    (BGRADE, "check Wolfman body --difficulty 4", []),
    (
        BGRADE,
        "check Wolfman body --difficulty 1 --as Kit",
        ["number to reach set by the player: 1"],
    ),
    (BGRADE, "check Wolfman body --bonus 3", ["bonus set by hand: +3"]),
    (BGRADE, "hurt Wolfman --wounds 2", ["damage set by hand: 2 wounds"]),
]


def run_command(rb, system, command):
    """Run `command` in a new campaign, and return its events."""
    rb.create_campaign(f"Test --system {system}")
    rb.run_setup_script(SETUP_SCRIPTS[system])
    return rb.run_json(command)["events"]


@pytest.mark.parametrize(("system", "command", "expected"), CASES)
def test_the_feed_tags_each_departure(rb, tmp_path, system, command, expected):
    first_n = run_command(rb, system, command)[0]["n"]
    rb.run_ok("export -o players.jsonl")
    with Record(ExportFile(tmp_path / "players.jsonl")) as record:
        entries = [
            build_feed_entry(get_view(record), step)
            for step in record.iter_steps(first_n, record.state.n)
        ]
    assert [tag for feed_entry in entries for tag in feed_entry["feed"]["departures"]] == expected


@pytest.mark.parametrize("option", ["--against 1", "--against dex", "--under 99"])
def test_a_player_cannot_set_the_number_to_hit(option):
    user, submission = User(Seat("player", "Kit")), Submission(f"{AXE} {option}")
    with pytest.raises(ForbiddenError, match="Only the GM may set"):
        authorize_request(user, parse_submission("freeform", user, submission))


@pytest.mark.parametrize(
    ("options", "is_listed"), [("--against 1 --damage 99", True), ("--damage axe", False)]
)
def test_verify_and_audit_list_a_departure(rb, options, is_listed):
    events = run_command(rb, D20, f"attack Vera Ogre {options}")
    roll_n = filter_by_type(events, "rolled")[0]["n"]
    levers = [lever["lever"] for lever in rb.run_json("audit", roll_n)["levers"]]
    assert ("departures" in levers) == is_listed
    assert ("damage set by hand: 99" in rb.run_ok("audit", roll_n)) == is_listed
    assert ("not the sheet's" in rb.run_ok("verify")) == is_listed
