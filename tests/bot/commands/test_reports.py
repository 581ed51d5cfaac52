import subprocess
import sys
from unittest.mock import patch

from rollbook.bot.commands import report_worker, reports
from tests.support.discord.running_bot import run_async, run_bot


@run_async
async def test_a_worker_process_builds_the_report_of_a_long_record(tmp_path):
    async with run_bot(tmp_path) as bot:
        await bot.set_up()
        await bot.run_lines(bot.gm, "session start\nroll 1d20 --by Vera")
        expected = (await bot.run(bot.ann, "export")).deliveries[0].files
        with patch.object(report_worker, "MIN_WORKER_EVENTS", 0):
            with patch.object(reports, "iter_export_lines", side_effect=AssertionError):
                assert (await bot.run(bot.ann, "export")).deliveries[0].files == expected
            assert "no fight" in (await bot.run(bot.ann, "replay")).text


def test_a_worker_exits_when_the_bot_is_killed():
    script = """
import concurrent.futures, multiprocessing, os
from rollbook.bot.commands.report_worker import _initialize_worker
context = multiprocessing.get_context("spawn")
executor = concurrent.futures.ProcessPoolExecutor(1, context, _initialize_worker)
executor.submit(os.getpid).result()
os._exit(7)
"""
    # The worker inherits the pipes, so `run` returns only once it has exited too.
    process = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, timeout=60, check=False
    )
    assert process.returncode == 7
