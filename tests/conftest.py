"""Fixtures that every test may use: the command line in a temporary directory, and a browser."""

import asyncio
import gc
import os
import shutil
import signal
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support.terminal import Terminal, filter_by_type

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A background run starts with SIGINT ignored, and its subprocesses would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Without cached bytecode, every subprocess would spend a second compiling the program again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

# Every write to a ledger is synced to disk, which takes no time on a tmpfs. A container's tmpfs may
# be too small to use.
_TMPFS = Path("/dev/shm")
if os.access(_TMPFS, os.W_OK) and shutil.disk_usage(_TMPFS).free > 2**30:
    os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", str(_TMPFS))

_SLOW_DIRECTORIES = ("tests/web/", "tests/e2e/", "tests/ledger/", "tests/simulation/")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """Use one more worker than there are CPUs, because many tests wait for a server or a page."""
    return os.process_cpu_count() + 1


def pytest_configure(config):
    config.option.loadscopereorder = False  # xdist would start the files with few tests last.
    gc.set_threshold(50_000)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Start the slow files first, so that the workers finish together."""
    items.sort(key=lambda item: not item.nodeid.startswith(_SLOW_DIRECTORIES))
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def isolate_user_config(tmp_path_factory):
    """Keep the history of output files, which `-o` writes, out of the user's home directory."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
        yield


@pytest.fixture
def rb(tmp_path, monkeypatch):
    """Return a `Terminal` that runs `rollbook` in this process, in an empty directory."""
    monkeypatch.chdir(tmp_path)
    for name in ("ROLLBOOK_LEDGER", "ROLLBOOK_CAMPAIGN", "ROLLBOOK_AUTHOR", "ROLLBOOK_BACKUPS"):
        monkeypatch.delenv(name, raising=False)
    return Terminal()


@pytest.fixture
def duel_campaign(rb):
    """Return `rb`, after creating a d100 campaign with the rulebook's two characters."""
    rb.create_campaign("Duel --system d100")
    rb.run_setup_script("character add Leslie primary=18 action=15 reaction=16 resistance=13")
    rb.run_setup_script("character add Russell primary=20 action=12 reaction=17 resistance=14")
    return rb


@pytest.fixture
def roll_numbers(duel_campaign):
    """Play the rulebook's fight, and return the event numbers of its five rolls.

    The fight has a miss (two rolls), a hit (three rolls), and then 100 more damage to Leslie.
    """
    events = duel_campaign.run_setup_script(
        "attack Leslie Russell --with primary --dice 61,67\n"
        "attack Russell Leslie --with primary --dice 90,75,20\n"
        "hurt Leslie 100"
    )
    return [roll["n"] for roll in filter_by_type(events, "rolled")]


@pytest.fixture
def crypt_campaign(rb):
    """Open a B-Grade session with a swordsman, a caster, a priest and three foes."""
    rb.create_campaign("Crypt --system bgrade")
    rb.run_setup_script("""
        character add Wolfman body=3 dex=4 sword=3 weapon=sword
        character add Morgana knowledge=4 template=occultist
        character add Brown spirit=4 template=priest
        character add Cultist body=3 --npc --count 2
        character add Ghoul body=3 armour=light --npc
        session start
    """)
    return rb


def skip_unavailable(reason):
    """Skip a test whose dependency is missing, or fail it if ROLLBOOK_TEST_EVERYTHING is set."""
    (pytest.fail if os.environ.get("ROLLBOOK_TEST_EVERYTHING") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def chromium_and_loop():
    """Yield headless Chromium, from ROLLBOOK_TEST_CHROMIUM or the PATH, and Playwright's loop.

    Chromium resolves `*.test` to 127.0.0.1. Unlike a loopback address, such a host is not a secure
    context. The headless shell is preferred, because it builds no window for each browser context.
    """
    executable_names = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    path = os.environ.get("ROLLBOOK_TEST_CHROMIUM") or next(
        filter(None, map(shutil.which, executable_names)), ""
    )
    if not path:
        skip_unavailable("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        args = [
            "--disable-gpu",
            "--disable-quic",
            "--no-proxy-server",
            "--host-resolver-rules=MAP *.test 127.0.0.1",
        ]
        chromium = playwright.chromium.launch(executable_path=path, args=args)
        loop = asyncio.get_running_loop()
        yield chromium, loop
        asyncio._set_running_loop(loop)
        chromium.close()


@pytest.fixture(scope="module")
def browser(chromium_and_loop):
    """Yield the session's Chromium, and afterwards close the contexts that the module left open.

    Playwright marks its event loop as running in this thread, which would make `asyncio.run` fail
    in later modules. The mark is therefore set only while a module uses the browser.
    """
    chromium, loop = chromium_and_loop
    asyncio._set_running_loop(loop)
    yield chromium
    for context in chromium.contexts:
        context.close()
    asyncio._set_running_loop(None)


@pytest.fixture(scope="session")
def postgres_server():
    """Return the URL of a PostgreSQL database whose user may create other databases."""
    url = os.environ.get("ROLLBOOK_TEST_POSTGRES")
    if not url:
        skip_unavailable("ROLLBOOK_TEST_POSTGRES names no PostgreSQL server")
    return url
