"""Runs `rollbook` in a process that is forked from a server which has already imported it.

Importing the web server costs more CPU time than most tests of the room. A forked process skips
that, and still has its own memory, signals and exit status.
"""

import multiprocessing
import os
import signal
import sys
from importlib.util import find_spec
from multiprocessing.connection import Connection
from pathlib import Path

from rollbook.cli.launch import main
from tests.support.room_patches import DEFAULT_PATCHES
from tests.support.terminal import ROOT


def _list_module_names(*packages):
    """Return the name of every module in `packages`, including those that are imported lazily."""
    paths = (path for package in packages for path in (ROOT / package).rglob("*.py"))
    names = (".".join(path.relative_to(ROOT).with_suffix("").parts) for path in paths)
    return sorted(f"rollbook.{name.removesuffix('.__init__')}" for name in names)


_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    [
        "__main__",
        __name__,
        "anyio._backends._asyncio",
        "uvicorn.protocols.http.auto",
        "uvicorn.lifespan.off",
        "uvicorn.loops.asyncio",
        *_list_module_names("application", "cli/commands", "importers", "projections", "web"),
        *(_list_module_names("ledger/stores/postgres") if find_spec("psycopg") else ()),
        "tests.support.fork_server_setup",
    ],
    on_error="fail",
)


class ForkedProgram:
    """A `rollbook` process, with the part of the interface of `subprocess.Popen` that tests use.

    It inherits the current directory and environment. `stdin` and `stdout` are pipes, and so is
    `stderr` unless `stderr_file` is given. Each of `patches` is a picklable function, which the
    process calls after `DEFAULT_PATCHES` and before `entry_point`.
    """

    def __init__(self, args, *, stderr_file=None, patches=(), entry_point=main):
        stdin_descriptor, write_descriptor = os.pipe()
        self.stdin = os.fdopen(write_descriptor, "w", encoding="utf-8")
        self.stdout, stdout_writer = _create_pipe()
        if stderr_file:
            stderr_writer = Connection(os.dup(stderr_file.fileno()))
        else:
            self.stderr, stderr_writer = _create_pipe()
        with Connection(stdin_descriptor) as stdin_reader, stdout_writer, stderr_writer:
            streams = stdin_reader, stdout_writer, stderr_writer
            self._process = _CONTEXT.Process(
                target=_run_program,
                args=(args, Path.cwd(), dict(os.environ), streams, patches, entry_point),
                daemon=True,
            )
            self._process.start()

    def send_signal(self, signal_number):
        if self._process.is_alive():
            os.kill(self._process.pid, signal_number)

    def kill(self):
        self._process.kill()

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        """Return the exit status. Raise `TimeoutError` if there is none after `timeout` seconds."""
        self._process.join(timeout)
        if self._process.exitcode is None:
            raise TimeoutError(f"Process {self._process.pid} is still running after {timeout} s")
        return self._process.exitcode


def _create_pipe():
    """Return a text file to read from, and a write end that can be sent to another process."""
    read_descriptor, write_descriptor = os.pipe()
    return os.fdopen(read_descriptor, encoding="utf-8"), Connection(write_descriptor)


def _run_program(args, directory, environment, streams, patches, entry_point):
    os.chdir(directory)
    os.environ.clear()
    os.environ.update(environment)
    for descriptor, stream in enumerate(streams):
        os.dup2(stream.fileno(), descriptor)
    sys.stdin = os.fdopen(0)
    sys.stdout, sys.stderr = os.fdopen(1, "w"), os.fdopen(2, "w", buffering=1)
    sys.argv = ["rollbook", *args]
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for apply_patch in (*DEFAULT_PATCHES, *patches):
        apply_patch()
    entry_point()
