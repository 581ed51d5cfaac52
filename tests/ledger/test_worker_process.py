"""A worker process shares a job, and its failure costs only time."""

import os
import subprocess
import sys
import time
from functools import partial

import pytest

from rollbook.ledger.worker_process import map_on_two_cores, start_worker

SCRIPT_WITHOUT_MAIN_GUARD = """
import operator, os, time
from rollbook.ledger.worker_process import map_on_two_cores

os.process_cpu_count = lambda: 2
print("started")
results = map_on_two_cores(operator.call, [os.getpid] * 600, batch_size=1)
for process_id in results:
    if process_id != os.getpid():
        print("shared")
        break
    time.sleep(0.05)
"""


@pytest.fixture(autouse=True)
def _report_two_cores(monkeypatch):
    monkeypatch.setattr(os, "process_cpu_count", lambda: 2)


def test_a_script_without_a_main_guard_runs_once_and_gets_the_workers_results(tmp_path):
    (script := tmp_path / "script.py").write_text(SCRIPT_WITHOUT_MAIN_GUARD)
    assert subprocess.check_output([sys.executable, script], text=True) == "started\nshared\n"


def test_results_are_in_order_and_an_error_is_raised_in_the_caller():
    results = []
    with pytest.raises(ValueError, match="'x'"):
        results.extend(map_on_two_cores(int, [*map(str, range(99)), "x", "100"], batch_size=2))
    assert results == list(range(99))


def test_leaving_the_block_does_not_wait_for_the_worker():
    start_time = time.monotonic()
    with start_worker(partial(time.sleep, 120)) as results:
        assert not results
    assert time.monotonic() - start_time < 60
