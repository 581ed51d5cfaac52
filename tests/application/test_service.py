"""`CampaignService` is all that an entry point needs."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import pytest

import rollbook
from rollbook.application.commands.permissions import ForbiddenError
from rollbook.application.commands.users import User
from rollbook.application.parsing.command_line import parse_request
from rollbook.application.parsing.submissions import Submission
from rollbook.application.service import CampaignService
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.roll import Rolled
from rollbook.ledger.location import Location, open_record
from rollbook.ledger.stores.seats import Seat

OWNER, ANN = User.for_owner(), User(Seat("player", "Ann"))
LIST_MODULES_AFTER_ROLL = """
import sys
from rollbook.cli.main import run_program
assert run_program(["roll", "2d6"]) == 0
print(*sys.modules, file=sys.stderr)
"""


def run_python(*args):
    process = subprocess.run([sys.executable, *args], capture_output=True, text=True, timeout=60)
    assert process.returncode == 0, process.stderr
    return process


def filter_modules(modules, *packages):
    return [name for name in modules if f"{name}.".startswith(tuple(f"{p}." for p in packages))]


@pytest.fixture
def service(rb):
    rb.run_ok("init Cave --preset d20")
    rb.run_script(
        "character add Ada hp=9 dex=1 --player Ann\ncharacter add Imp hp=9 dex=1 --player Ann\n"
        "character add Orc hp=9 dex=1 --npc\ncharacter add Wolf hp=9 dex=1 --npc\n"
        "fight start Cave Ada vs Orc\ninitiative Ada=20 Orc=5"
    )
    with open_record(Location()) as ledger:
        yield CampaignService(ledger)


def test_one_process_serves_many_campaigns_without_the_room_or_the_command_line(rb):
    systems = ["bgrade", "d100", "freeform"]
    for system in systems:
        with rollbook.create(f"{system}.rollbook", system, system=system) as campaign:
            traits = "action=9 reaction=9 resistance=9" if system == "d100" else ""
            campaign.execute(f"character add Ada {traits} --player Ann")
            campaign.execute("session start")

    output = json.loads(run_python(Path(__file__).with_name("chat_bot.py"), *systems).stdout)

    for system, report in zip(systems, output["reports"], strict=True):
        assert report["replies"][:5] == ["posted", "rolled", "forbidden", "forbidden", "noted"]
        assert "Hi" in report["preview"][0]
        greeting, roll, *others = report["posts"]
        assert f"Hello from {system}" in greeting
        assert roll.startswith("Ada rolls 1d1+6: 7")
        assert "butler" not in str(others)
    assert "rollbook.application.service" in output["modules"]
    assert not filter_modules(
        output["modules"], "rollbook.web", "rollbook.cli", "starlette", "anyio"
    )


def test_a_roll_at_the_command_line_imports_no_subscriptions_and_no_other_command(service):
    modules = run_python("-c", LIST_MODULES_AFTER_ROLL).stderr.split()
    assert "rollbook.application.service" in modules
    unneeded = ("asyncio", "anyio", "rollbook.application.subscriptions", "rollbook.cli.commands")
    assert not filter_modules(modules, *unneeded)


def test_concurrent_commands_share_a_transaction_and_a_refusal_stops_no_other(service, monkeypatch):
    lines = [*(f"note Number {number}" for number in range(7)), "kill Nobody"]
    batch_sizes, append = [], service.ledger.store.append
    all_queued, wait_for_batch = Barrier(len(lines)), service._writer._wait_for_batch
    queued_executions = set()

    def wait_until_all_are_queued(execution):
        if execution not in queued_executions:
            queued_executions.add(execution)
            all_queued.wait(timeout=30)
        return wait_for_batch(execution)

    def append_and_count(batch):
        batch_sizes.append(len(batch.rows))
        append(batch)

    monkeypatch.setattr(service._writer, "_wait_for_batch", wait_until_all_are_queued)
    monkeypatch.setattr(service.ledger.store, "append", append_and_count)
    with ThreadPoolExecutor(len(lines)) as pool:
        *notes, kill = [pool.submit(service.execute, OWNER, Submission(line)) for line in lines]

    assert batch_sizes == [14]
    texts = [note.result().steps[-1].event.text for note in notes]
    assert texts == [f"Number {number}" for number in range(7)]
    assert isinstance(kill.exception(), Refused)


def test_a_parsed_request_and_a_script_do_not_bypass_the_permission_check(service):
    with pytest.raises(ForbiddenError, match="Only the GM"):
        service.execute(ANN, parse_request(["kill", "Orc"], "freeform", "Ann"))
    with pytest.raises(ForbiddenError, match="Only the owner"):
        service.execute_script(ANN, "kill Orc", "a script")


@pytest.mark.parametrize("latecomer", ["Wolf", "Imp"])
@pytest.mark.parametrize("dice", ["ledger", "table"])
@pytest.mark.parametrize("words", ["lucky socks", ""])
def test_ending_a_turn_rolls_a_latecomers_initiative_with_any_words_sent(
    rb, service, latecomer, dice, words
):
    rb.run_script(f"fight join {latecomer}\ncharacter set Ada dice={dice} hp=10")
    commitment = service.record.state.record.session.commitment
    result = service.execute(ANN, Submission(action="next", words=words, commitment=commitment))
    rolls = [step.event for step in result.steps if isinstance(step.event, Rolled)]
    assert [(roll.roller_name, roll.words) for roll in rolls] == [(latecomer, words)]
    rb.run_ok("session end")
    assert rb.run_json("verify")["ok"]
