"""Kill a writer at random times, and count the lost, partial and duplicated commands.

    python -m benchmarks.kills [--kills 200] [--seed 1] [--ledger postgresql://...]

A writer is a real process that runs one command after another, as the command line does: it opens
the ledger, writes, prints the receipt and closes. It is killed only after its first result.
"""

import argparse
import io
import json
import random
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import rollbook
from rollbook.cli.main import run_program

ROOT = Path(__file__).parent.parent
MAX_KILL_DELAY_SECONDS = 0.15


@dataclass
class Outcome:
    """Counts of commands. An `unacknowledged` one was stored completely but never reported."""

    acknowledged: int
    unacknowledged: int
    lost: int
    partial_or_repeated: int
    repeated_indexes: int
    events: int
    verifies: bool

    @property
    def ok(self) -> bool:
        error_count = self.lost + self.partial_or_repeated + self.repeated_indexes
        return self.verifies and not error_count


class Writer:
    """A subprocess that waits for `start_writing`, and then writes to the ledger."""

    def __init__(self, ledger: str, name: str, command_count: int) -> None:
        program = f"from benchmarks.kills import run_writer; run_writer({name!r}, {command_count})"
        self.process = subprocess.Popen(
            [sys.executable, "-c", program],
            cwd=ROOT,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )
        assert self.process.stdin
        assert self.process.stdout
        self._ledger, self._stdin, self._stdout = ledger, self.process.stdin, self.process.stdout
        self._stdout.readline()

    def start_writing(self) -> None:
        with self._stdin:
            print(self._ledger, file=self._stdin)

    def read_first_result(self) -> str:
        return self._stdout.readline()

    def read_results(self) -> list[str]:
        """Wait for the process to exit, and return its remaining complete lines of output."""
        with self._stdout:
            lines = [line for line in self._stdout if line.endswith("\n")]
        self.process.wait()
        return lines


def run_writer(name: str, command_count: int) -> None:
    """Run a writer's main loop.

    Each roll's label names its command and that command's roll count.
    """
    rng = random.Random(name)
    print("ready", flush=True)
    ledger = input()
    for number in range(command_count):
        roll_count = rng.choice([1, 1, 1, 5, 20])
        roll_command = f"roll 3d6 --for {name}-{number}x{roll_count}"
        sys.stdin = io.TextIOWrapper(
            io.BytesIO(_build_script(roll_command, roll_count, rng).encode())
        )
        arguments = roll_command.split() if roll_count == 1 else ["run", "-"]
        if exit_code := run_program([*arguments, "--json", "--ledger", ledger]):
            sys.exit(exit_code)


def _build_script(roll_command: str, roll_count: int, rng: random.Random) -> str:
    """Return a script of rolls. Some end the session first, so that a new seed must be stored."""
    first_lines = ["session end"] if rng.random() < 0.3 else []
    return "\n".join(first_lines + [roll_command] * roll_count)


def create_campaign(ledger: str) -> None:
    with rollbook.create(ledger, "Kills", system="freeform") as campaign:
        campaign.execute("session start")


def kill_writers(ledger: str, kill_count: int, seed: int) -> list[str]:
    """Start and kill `kill_count` writers in sequence on `ledger`,
    and return their output lines.
    """
    rng, results = random.Random(seed), []
    for number in range(kill_count):
        writer = Writer(ledger, f"w{seed}.{number}", sys.maxsize)
        writer.start_writing()
        first_result = writer.read_first_result()
        time.sleep(rng.uniform(0, MAX_KILL_DELAY_SECONDS))
        if writer.process.poll() is not None:
            raise RuntimeError(
                f"A writer failed by itself: {first_result}{writer.read_results()[-1:]}"
            )
        writer.process.kill()
        results += [first_result, *writer.read_results()]
    return results


def compute_outcome(ledger: str, results: Sequence[str]) -> Outcome:
    """Compare the `results` that the writers printed with the contents of `ledger`."""
    responses = [json.loads(result) for result in results]
    acknowledged = {result["events"][-1]["label"] for result in responses}
    with rollbook.open(ledger) as campaign:
        campaign.execute("session end")
        report = campaign.verify([result["receipt"] for result in responses])
        label_counts: Counter[str] = Counter()
        index_counts: Counter[tuple[int, int]] = Counter()
        session_number = 0
        for event in campaign.events():
            session_number += event["type"] == "session-started"
            if event["type"] == "rolled":
                label_counts[event["label"]] += 1
                index_counts[session_number, event["index"]] += 1
    return Outcome(
        acknowledged=len(acknowledged),
        unacknowledged=len(label_counts.keys() - acknowledged),
        lost=len(acknowledged - label_counts.keys()),
        partial_or_repeated=sum(
            count != int(label.split("x")[1]) for label, count in label_counts.items()
        ),
        repeated_indexes=index_counts.total() - len(index_counts),
        events=report["events"],
        verifies=report["ok"] and report["proven"] == label_counts.total(),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--ledger", help="The URL of an empty database. Default: a scratch file.")
    options = parser.parse_args()
    with TemporaryDirectory() as directory:
        ledger = options.ledger or str(Path(directory, "kills.rollbook"))
        create_campaign(ledger)
        outcome = compute_outcome(ledger, kill_writers(ledger, options.kills, options.seed))
    for name, value in {"kills": options.kills, **vars(outcome)}.items():
        print(f"{name.replace('_', ' '):<21}{value}")
    sys.exit(not outcome.ok)


if __name__ == "__main__":
    main()
