"""Windows-specific behaviour, as far as it can be simulated on another platform."""

import sqlite3
import sys
from contextlib import closing
from pathlib import PureWindowsPath

import pytest

from rollbook.ledger.stores.sqlite import file
from tests.support.ledger_files import LEDGER_PATH

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="these tests simulate Windows")


class WindowsPath(PureWindowsPath):
    def resolve(self):
        return self


def test_the_read_only_attribute_is_ignored_on_a_directory_but_not_on_a_file(
    duel_campaign, tmp_path, monkeypatch
):
    tmp_path.chmod(0o555)
    with monkeypatch.context() as windows:
        windows.setattr("sys.platform", "win32")
        directory_access = file.detect_access_mode(LEDGER_PATH)
        LEDGER_PATH.chmod(0o444)
        file_access = file.detect_access_mode(LEDGER_PATH)
    tmp_path.chmod(0o755)
    assert (directory_access, file_access) == ("mode=rw", "immutable=1")


def test_sqlite_opens_a_ledger_on_a_share(duel_campaign):
    """`//tmp/x/ledger` is a UNC path to the server `tmp` on Windows, and a local path here."""
    unc_path = WindowsPath(f"/{LEDGER_PATH.resolve()}")
    assert unc_path.drive.startswith("\\\\")
    with closing(sqlite3.connect(file.build_uri(unc_path, "mode=rw"), uri=True)) as database:
        assert database.execute("SELECT count(*) FROM stored_events").fetchall() == [(6,)]


def test_a_path_on_a_drive_keeps_its_usual_form():
    path = WindowsPath(r"C:\Users\Ann\My Games\50% off #2?.rollbook")
    expected = "file:///C:/Users/Ann/My Games/50%25 off %232%3F.rollbook?mode=ro"
    assert file.build_uri(path, "mode=ro") == expected


def test_a_path_cannot_be_mistaken_for_an_in_memory_database():
    uri = file.build_uri(WindowsPath(r"C:\mode=memory\:memory:"), "mode=rw")
    assert uri == "file:///C:/mode%3Dmemory/%3Amemory%3A?mode=rw"
