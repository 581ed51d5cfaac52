"""The paths in docs/architecture.md exist, and its example is enough to add an action."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from tests.support.terminal import ROOT

ARCHITECTURE_TEXT = (ROOT / "docs" / "architecture.md").read_text("utf-8")
LAYERS = ("application", "cli", "domain", "importers", "ledger", "projections", "web")

PRESS_BUTTON_SCRIPT = """
import json, rollbook
from rollbook.application.service import CampaignService
from rollbook.application.controls.available import build_buttons
from rollbook.application.parsing import submissions
from rollbook.application.commands.users import User
from rollbook.ledger.location import Location, open_record
from rollbook.ledger.stores.seats import Seat

def press(player, control):
    user = User(Seat("player", player))
    sent = submissions.Submission(action=control.action, values=control.values)
    try:
        CampaignService(ledger).execute(user, sent)
    except rollbook.Refused as refusal:
        return refusal.code
    return ledger.get_event(ledger.get_head()).type

with open_record(Location("campaign.rollbook")) as ledger:
    buttons = build_buttons(ledger, User(Seat("player", "Ann")), 0)
    (control,) = [control for control in buttons.controls if control.label == "Bandage"]
    print(json.dumps([press(player, control) for player in ("Bob", "Ann", "Ann")]))
"""


def test_every_path_that_the_page_names_exists():
    paths = re.findall(rf"`((?:{'|'.join(LAYERS)})/[\w/.]*)`", ARCHITECTURE_TEXT)
    assert len(paths) > 20
    for path in paths:
        assert list(ROOT.glob(path.replace("GAME", "*").rstrip("/") + "*")), path


@pytest.fixture
def run_extended_python(rb, tmp_path):
    """Return a function that runs Python on a copy of Rollbook with the page's example added."""
    copy = tmp_path / "rollbook"
    shutil.copytree(ROOT / "api", copy)
    for layer in LAYERS:
        shutil.copytree(ROOT / layer, copy / layer)
    additions = re.findall(r"^```python\n# (\S+)\n(.*?)^```", ARCHITECTURE_TEXT, re.M | re.S)
    assert [path.partition("/")[0] for path, _ in additions] == [
        "domain",
        "application",
        "projections",
    ]
    for path, code in additions:
        with (copy / path).open("a", encoding="utf-8") as module:
            module.write(code)

    def run_python(*args):
        process = subprocess.run([sys.executable, *args], capture_output=True, text=True)
        assert process.returncode == 0, process.stderr
        return process.stdout

    return run_python


def test_the_example_adds_an_action_everywhere(rb, run_extended_python):
    rb.run_ok("init Duel --system d100")
    rb.run_script(
        "character add Leslie action=15 reaction=16 resistance=13 --player Ann\n"
        "session start\nhurt Leslie 5 --type fire"
    )

    def run_rollbook(*args):
        return run_extended_python("-m", "rollbook", *args)

    assert json.loads(run_extended_python("-c", PRESS_BUTTON_SCRIPT)) == [
        "forbidden",
        "bandaged",
        "refused",
    ]
    assert "Dress a character's wounds." in run_rollbook("--help")
    run_rollbook("hurt", "Leslie", "5", "--type", "fire")
    *_, event = json.loads(run_rollbook("bandage", "leslie", "--json"))["events"]
    assert event["told"] == "Leslie is bandaged"
    assert "A bandage clears" in run_rollbook("audit", str(event["n"]))
    assert "Session 1" in run_rollbook("recap")
    assert "Sound" in run_rollbook("verify")
