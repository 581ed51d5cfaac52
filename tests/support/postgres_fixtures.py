"""Fixtures for tests on PostgreSQL.

A test module imports the fixtures that it needs, and their dependencies. It marks each import with
`# noqa: F401`.
"""

import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.conftest import skip_unavailable
from tests.support.terminal import ROOT


@contextmanager
def create_temporary_database(server_url):
    """Yield the URL of a new, empty database, and drop it afterwards."""
    try:
        import psycopg
    except ImportError:
        skip_unavailable("the extra `postgres` is not installed")
    name = f"rollbook_test_{os.urandom(6).hex()}"
    with psycopg.connect(server_url, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
        try:
            yield urlsplit(server_url)._replace(path=f"/{name}").geturl()
        finally:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def postgres_url(postgres_server):
    """Yield the URL of an empty database."""
    with create_temporary_database(postgres_server) as url:
        yield url


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def any_ledger(request, rb, tmp_path, monkeypatch):
    """Yield an empty ledger location on each database engine, and set ROLLBOOK_LEDGER to it."""
    if request.param == "sqlite":
        monkeypatch.setenv("ROLLBOOK_LEDGER", location := str(tmp_path / "campaign.rollbook"))
        yield location
    else:
        with create_temporary_database(request.getfixturevalue("postgres_server")) as location:
            monkeypatch.setenv("ROLLBOOK_LEDGER", location)
            yield location


class DedicatedServer:
    """A PostgreSQL server, controlled by a shell that passes each input line to `pg_ctl`."""

    SCRIPT = """source .ci/postgres && echo "$ROLLBOOK_TEST_POSTGRES" &&
        while read -r words; do postgres_ctl $words; echo $?; done"""

    def __init__(self, shell):
        self._shell = shell
        self.url = shell.stdout.readline().strip()
        assert self.url

    def crash(self):
        self._run_pg_ctl("stop --mode immediate")

    def start(self):
        self._run_pg_ctl("start")

    def _run_pg_ctl(self, arguments):
        print(arguments, file=self._shell.stdin, flush=True)
        assert self._shell.stdout.readline().strip() == "0"


@pytest.fixture
def dedicated_server(postgres_server):
    """Yield a server that one test may crash without affecting other tests."""
    if not (shutil.which("initdb") or list(Path("/usr/lib/postgresql").glob("*/bin/initdb"))):
        skip_unavailable("PostgreSQL's server is not installed")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(["bash", "-c", DedicatedServer.SCRIPT], cwd=ROOT, **pipes) as shell:
        yield DedicatedServer(shell)
