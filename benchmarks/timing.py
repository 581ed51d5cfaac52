"""Timing jobs in interleaved runs, so that a load spike slows them all equally."""

import gc
import os
import subprocess
import sys
import sysconfig
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import NamedTuple

EXECUTABLE = Path(sysconfig.get_path("scripts"), "rollbook")
_STOPWATCH_SCRIPT = Path(__file__).with_name("stopwatch.py")


class Cost(NamedTuple):
    """`peak_bytes` is that of the largest process, or 0 if the work has no process of its own."""

    seconds: float
    peak_bytes: int = 0


type Job = Callable[[], Cost]


def time_function(function: Callable[[], object]) -> Cost:
    gc.collect()
    start_time = time.perf_counter()
    function()
    return Cost(time.perf_counter() - start_time)


def time_process(*arguments: object, directory: Path | None = None) -> Cost:
    """Run a process with its bytecode cached, so that it starts as an installed program does."""
    command = [sys.executable, "-I", str(_STOPWATCH_SCRIPT), *map(str, arguments)]
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONUNBUFFERED": ""}
    process = subprocess.run(
        command, env=environment, cwd=directory, capture_output=True, text=True
    )
    if process.returncode:
        raise RuntimeError(f"`{' '.join(command[3:])}` failed: {process.stderr}")
    seconds, peak_bytes = process.stdout.split()
    return Cost(float(seconds), int(peak_bytes))


def time_command(ledger_path: Path, *arguments: object, executable: Path = EXECUTABLE) -> Cost:
    """Run a command in the directory of `ledger_path`."""
    return time_process(
        executable, "--ledger", ledger_path, *arguments, directory=ledger_path.parent
    )


def run_interleaved(run_count: int, *jobs: Job) -> list[Cost]:
    """Run all `jobs` in turn, `run_count` times. Return each one's median time and peak memory."""
    runs = [[job() for job in jobs] for _ in range(run_count)]
    return [
        Cost(median(cost.seconds for cost in costs), max(cost.peak_bytes for cost in costs))
        for costs in zip(*runs, strict=True)
    ]
