"""Real processes under faults: concurrency, kills, a full disk, locks, Ctrl-C and closed pipes."""

import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest

from benchmarks import kills
from rollbook.ledger.location import Location, open_record
from tests.support.forked_program import ForkedProgram
from tests.support.ledger_files import (
    LEDGER_PATH,
    connect_to_ledger,
    read_files,
    read_stored_events,
)
from tests.support.postgres_fixtures import any_ledger  # noqa: F401
from tests.support.terminal import PROGRAM

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


@pytest.fixture
def ledger_location(any_ledger):  # noqa: F811
    return any_ledger


def start_process(*args, **popen_options):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen([*PROGRAM, *args], text=True, **pipes | popen_options)


def wait_for_exit(process, stdin=None):
    """Return the exit status and the stderr of `process`, which must be at most one line."""
    _, stderr = process.communicate(stdin, timeout=300)
    assert stderr.count("\n") <= 1, stderr
    return process.returncode, stderr


def run_with_file_size_limit(max_bytes, *args, stdin=None, **popen_options):
    """Run a command with files limited to `max_bytes`, and return its status and stderr."""
    import resource

    set_limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (max_bytes, max_bytes))
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    return wait_for_exit(
        start_process(*args, preexec_fn=set_limit, env=environment, **popen_options), stdin
    )


class ForkedWriter(kills.Writer):
    """A `kills.Writer` whose process is forked, so that it need not import the program."""

    def __init__(self, ledger, name, command_count):
        run_writer = partial(kills.run_writer, name, command_count)
        self.process = ForkedProgram([], stderr_file=sys.__stderr__, entry_point=run_writer)
        self._ledger, self._stdin, self._stdout = ledger, self.process.stdin, self.process.stdout
        self._stdout.readline()


def test_eight_concurrent_writers_have_every_command_stored_once(ledger_location):
    kills.create_campaign(ledger_location)
    writers = [ForkedWriter(ledger_location, f"w{n}", 8) for n in range(8)]
    with ThreadPoolExecutor(8) as pool:
        for writer in writers:
            writer.start_writing()
        results = [line for lines in pool.map(kills.Writer.read_results, writers) for line in lines]
    assert [writer.process.poll() for writer in writers] == [0] * 8
    outcome = kills.compute_outcome(ledger_location, results)
    assert (outcome.ok, outcome.acknowledged, outcome.unacknowledged) == (True, 64, 0), outcome


def test_kills_lose_no_acknowledged_command_and_store_no_partial_command(
    ledger_location, monkeypatch
):
    monkeypatch.setattr(kills, "Writer", ForkedWriter)
    kills.create_campaign(ledger_location)
    outcome = kills.compute_outcome(ledger_location, kills.kill_writers(ledger_location, 6, seed=1))
    assert outcome.ok, outcome
    assert outcome.acknowledged >= 6


def test_the_kill_benchmark_detects_a_lost_command(rb):
    kills.create_campaign(location := str(LEDGER_PATH.resolve()))
    shutil.copy(LEDGER_PATH, "earlier")
    writer = kills.Writer(location, "w0", 1)
    writer.start_writing()
    results = writer.read_results()
    shutil.copy("earlier", LEDGER_PATH)
    outcome = kills.compute_outcome(location, results)
    assert (outcome.lost, outcome.verifies) == (1, False)


@posix_only
def test_on_a_full_disk_a_command_fails_atomically_and_can_be_retried(duel_campaign):
    script, before = "roll 3d6\n" * 300, read_stored_events(LEDGER_PATH)
    for size in (0, 40_000):
        status, stderr = run_with_file_size_limit(size, "run", "-", stdin=script)
        assert (status, "Free some disk space" in stderr) == (3, True)
        assert read_stored_events(LEDGER_PATH) == before
    duel_campaign.run_script(script)
    assert duel_campaign.run_json("verify")["ok"]


@posix_only
def test_a_command_that_fits_only_in_the_write_ahead_log_is_kept(duel_campaign):
    duel_campaign.run_script("roll 3d6\n" * 300)
    assert run_with_file_size_limit(LEDGER_PATH.stat().st_size, "note", "long" * 2_400) == (0, "")
    assert b"longlong" in read_stored_events(LEDGER_PATH)[-1][1]
    assert duel_campaign.run_json("verify")["ok"]


@posix_only
def test_on_a_full_disk_a_ledger_is_still_read(duel_campaign):
    assert run_with_file_size_limit(0, "show") == (0, "")


@posix_only
@pytest.mark.parametrize(
    "command",
    [
        "init New --system d100 --ledger new",
        "backup new",
        "salvage new",
        "restore all.jsonl --ledger new",
        "export -o new",
    ],
)
def test_on_a_full_disk_no_partial_file_is_left(duel_campaign, command):
    duel_campaign.run_script("roll 3d6\n" * 100 + "session end")
    duel_campaign.run_ok("export --gm -o all.jsonl")
    before = read_files(".")
    status, stderr = run_with_file_size_limit(
        16_000 if "init" in command else 33_000, *command.split()
    )
    assert (status, "new cannot be written" in stderr) == (1 if "export" in command else 3, True)
    assert read_files(".") == before


@pytest.mark.parametrize(
    ("lock", "status_of_show"),
    [("BEGIN IMMEDIATE", 0), ("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE", 3)],
)
def test_a_locked_ledger_times_out_with_a_message(duel_campaign, monkeypatch, lock, status_of_show):
    monkeypatch.setattr("rollbook.ledger.stores.sqlite.file.LOCK_TIMEOUT_SECONDS", 0.1)
    lock_script = (
        f"import sqlite3; db = sqlite3.connect('{LEDGER_PATH}'); db.executescript('{lock}')"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", f"{lock_script}; input('!')"], **pipes) as holder:
        holder.stdout.read(1)
        assert "locked by another program" in duel_campaign.run_refused("roll d6", status=3)
        assert duel_campaign("show").status == status_of_show
        holder.communicate(b"\n")
    assert len(read_stored_events(LEDGER_PATH)) == 6
    duel_campaign.run_ok("roll d6")


def test_a_writer_waits_for_a_briefly_held_lock(duel_campaign):
    with closing(connect_to_ledger(LEDGER_PATH)) as other_connection, ThreadPoolExecutor(1) as pool:
        other_connection.execute("BEGIN IMMEDIATE")
        roll_future = pool.submit(duel_campaign.run_ok, "roll d6")
        with pytest.raises(TimeoutError):
            roll_future.result(timeout=0.5)
        other_connection.execute("ROLLBACK")
        assert "receipt 10:" in roll_future.result()


@posix_only
def test_ctrl_c_during_a_script_stores_none_of_it(ledger_location, duel_campaign):
    with start_process("run", "-") as process:
        process.stdin.write("roll 3d6\n" * 30_000)  # Exceeds the pipe buffer, so `run` has started.
        process.stdin.close()
        process.send_signal(signal.SIGINT)
        assert process.stderr.read().startswith("Error: Interrupted.")
    # If SIGINT arrives inside an `exec`, the signal kills Python. A shell reports that as 130 too.
    assert process.returncode in (130, -signal.SIGINT)
    assert set(read_files(".")) <= {LEDGER_PATH.name}
    assert len(read_stored_events(ledger_location)) == 6


@posix_only
def test_a_prompt_for_dice_holds_no_lock_and_ctrl_c_there_stores_nothing(
    ledger_location, duel_campaign
):
    with start_process("roll", "2d6", "--dice", "ask") as process:
        assert process.stderr.read(5) == "Faces"
        duel_campaign.run_ok("note meanwhile")
        process.send_signal(signal.SIGINT)
        assert "Interrupted." in process.stderr.read()
    assert process.returncode == 130
    assert len(read_stored_events(ledger_location)) == 8


@posix_only
@pytest.mark.parametrize(("command", "event_count"), [("log", 6), ("export", 6), ("roll d6", 10)])
def test_a_closed_pipe_ends_a_command_without_an_error_message(duel_campaign, command, event_count):
    read_fd, write_fd = os.pipe()
    os.close(read_fd)
    process = start_process(*command.split(), stdout=write_fd)
    os.close(write_fd)
    assert wait_for_exit(process) == (141, "")
    assert list(read_files(".")) == [LEDGER_PATH.name]
    assert len(read_stored_events(LEDGER_PATH)) == event_count


@posix_only
def test_output_to_a_full_disk_ends_in_a_message(duel_campaign):
    with Path("out").open("w") as out:
        status, stderr = run_with_file_size_limit(0, "show", stdout=out)
    assert (status, "File too large" in stderr) == (1, True)


def test_a_plain_copy_is_complete_even_while_another_program_has_the_ledger_open(duel_campaign):
    copy_command = [sys.executable, "-c", f"import shutil; shutil.copy('{LEDGER_PATH}', 'copy')"]
    with open_record(Location()) as open_ledger:
        assert open_ledger.state.n == 6
        receipt = start_process("roll", "d6").communicate()[0].split()[-1]
        assert Path(f"{LEDGER_PATH}-wal").exists()
        subprocess.run(copy_command, check=True)
    assert duel_campaign.run_json("verify copy --receipt", receipt)["receipts"] == 1
