"""No command replaces a file with one that holds less, or puts secrets into the players' files."""

import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from rollbook.cli.witness.evidence import EvidenceStore
from rollbook.ledger.location import Location, open_record
from rollbook.ledger.temporary_paths import remove_abandoned_paths, reserve_temporary_path
from tests.support.ledger_files import LEDGER_PATH

OUTPUTS = [
    ("export", "out.jsonl"),
    ("export", "out.csv"),
    ("recap", "out.md"),
    ("recap", "out.html"),
    ("replay", "out.txt"),
    ("fairness", "out.txt"),
]
FIGHT_SCRIPT = "fight start Brawl Leslie vs Russell\nattack Leslie Russell --dice 61,12,9\nroll d20"
SECRETS_SCRIPT = 'note "The butler did it" --secret\nroll d20 --secret'


@pytest.fixture
def fight_campaign(duel_campaign, monkeypatch, tmp_path_factory):
    app_directory = tmp_path_factory.mktemp("app")
    monkeypatch.setattr("click.get_app_dir", lambda _: app_directory)
    duel_campaign.run_script(FIGHT_SCRIPT)
    return duel_campaign


def assert_file_is_kept(rb, command, name):
    """Assert that `command` refuses to replace the file `name`,
    and return the refusal's message.
    """
    before = Path(name).read_bytes()
    message = rb.run_refused(command, "-o", name)
    assert Path(name).read_bytes() == before
    assert not list(Path().glob(".rollbook-*"))
    return message


def read_files(directory):
    return {path: path.read_bytes() for path in Path(directory).rglob("*") if path.is_file()}


@pytest.mark.parametrize(("command", "name"), OUTPUTS)
class TestEveryOutput:
    @pytest.mark.parametrize("flag", ["", "--gm"])
    def test_the_same_command_updates_its_file_after_more_play(
        self, fight_campaign, command, name, flag
    ):
        fight_campaign.run_ok(f"{command} {flag} -o", name)
        before = Path(name).read_bytes()
        fight_campaign.run_script(
            f"{SECRETS_SCRIPT}\nroll d20\nhurt Leslie 100\nfight end\nsession end"
        )
        fight_campaign.run_ok(f"{command} {flag} -o", name)
        assert Path(name).read_bytes() != before

    def test_the_players_file_never_gains_secrets(self, fight_campaign, command, name):
        fight_campaign.run_ok(command, "-o", name)
        fight_campaign.run_script(SECRETS_SCRIPT)
        assert "written for the players" in assert_file_is_kept(
            fight_campaign, f"{command} --gm", name
        )

    def test_the_gms_file_never_loses_secrets(self, fight_campaign, command, name):
        fight_campaign.run_script(SECRETS_SCRIPT)
        fight_campaign.run_ok(command, "--gm", "-o", name)
        assert_file_is_kept(fight_campaign, command, name)

    def test_an_older_copy_does_not_replace_it(self, fight_campaign, command, name):
        shutil.copy(LEDGER_PATH, "older")
        fight_campaign.run_ok("roll d20")
        fight_campaign.run_ok(command, "-o", name)
        assert "lacks" in assert_file_is_kept(fight_campaign, f"{command} --ledger older", name)

    def test_another_campaign_does_not_replace_it(self, fight_campaign, command, name):
        fight_campaign.run_ok(command, "-o", name)
        LEDGER_PATH.unlink()
        fight_campaign.run_ok("init Other --system d100")
        stats = "primary=18 action=15 reaction=16 resistance=13"
        fight_campaign.run_script(
            f"character add Leslie {stats}\ncharacter add Russell {stats}\n{FIGHT_SCRIPT}"
        )
        assert "another campaign" in assert_file_is_kept(fight_campaign, command, name)

    def test_a_users_own_file_is_kept(self, fight_campaign, command, name):
        Path(name).write_text("My notes for the next session")
        assert_file_is_kept(fight_campaign, command, name)

    def test_an_edited_output_is_kept(self, fight_campaign, command, name):
        fight_campaign.run_ok(command, "-o", name)
        with Path(name).open("a") as file:
            file.write("My own ending\n")
        fight_campaign.run_script("roll d20\nroll d20")
        assert_file_is_kept(fight_campaign, command, name)

    def test_an_empty_file_is_filled(self, fight_campaign, command, name):
        Path(name).touch()
        fight_campaign.run_ok(command, "-o", name)
        assert Path(name).stat().st_size


@pytest.mark.parametrize("has_secrets", [True, False])
@pytest.mark.parametrize(("flag", "other_flag"), [("", "--gm"), ("--gm", "")])
def test_an_export_from_elsewhere_is_judged_by_its_contents(
    fight_campaign, flag, other_flag, has_secrets
):
    if has_secrets:
        fight_campaign.run_script(SECRETS_SCRIPT)
    fight_campaign.run_ok(f"export {flag} -o first.jsonl")
    Path("first.jsonl").rename("moved.jsonl")
    fight_campaign.run_script(SECRETS_SCRIPT)
    if has_secrets or other_flag:
        assert_file_is_kept(fight_campaign, f"export {other_flag}", "moved.jsonl")
    fight_campaign.run_ok(f"export {flag} -o moved.jsonl")
    assert Path("moved.jsonl").read_text() == fight_campaign.run_ok(f"export {flag}")


def test_a_witness_keeps_each_version_of_a_record_that_diverges(fight_campaign):
    evidence = EvidenceStore(Path("evidence"), "link", "campaign")
    shutil.copy(LEDGER_PATH, "fork")
    shutil.copy(LEDGER_PATH, "other-fork")
    exports = []
    for ledger in (LEDGER_PATH, "fork", "other-fork"):
        fight_campaign.run_ok("roll d20 --ledger", ledger)
        exports.append(fight_campaign.run_ok("export --ledger", ledger).encode())
        with evidence.fetch_record(lambda path: path.write_bytes(exports[-1])):
            pass
    assert {path.read_bytes() for path in Path("evidence").glob("*/*.jsonl")} == set(exports)


@pytest.mark.parametrize(
    "command",
    [
        "recap --gm --site site",
        "recap --gm --site site/gm",
        "recap --gm -o site/gm.html",
        "export --gm -o site/all.jsonl",
        "backup site/copy",
        "salvage site/copy",
    ],
)
def test_the_players_site_never_gains_secrets(fight_campaign, command):
    fight_campaign.run_script(SECRETS_SCRIPT)
    fight_campaign.run_ok("recap --site site")
    for path in Path("site").iterdir():
        path.chmod(0o600)  # As under a umask of 077.
    before = read_files("site")
    assert "players' site" in fight_campaign.run_refused(command)
    assert read_files("site") == before


@pytest.mark.parametrize(("flag", "status"), [("", 1), ("--gm", 0)])
def test_a_site_from_an_earlier_release_is_judged_by_its_file_mode(fight_campaign, flag, status):
    fight_campaign.run_ok(f"recap --site site {flag}")
    for path, page in read_files("site").items():
        path.write_bytes(page.replace(b' for the GM">', b'">').replace(b' for players">', b'">'))
    assert fight_campaign("recap --site site --gm").status == status
    fight_campaign.run_ok("recap --site site")


def test_an_export_with_its_checker_can_be_published_in_the_site(fight_campaign):
    fight_campaign.run_ok("recap --site site")
    fight_campaign.run_ok("export --checker -o site/record.jsonl")
    fight_campaign.run_ok("recap --site site")
    assert Path("site/record.jsonl").exists()


KILLED_WRITER_SCRIPT = """
import os, pathlib, sys
from rollbook.ledger.temporary_paths import reserve_temporary_path
directory = pathlib.Path(sys.argv[1])
with reserve_temporary_path(directory) as file, reserve_temporary_path(directory) as pages:
    file.write_text("secret")
    pathlib.Path(f"{file}-wal").write_text("secret")
    pages.mkdir()
    (pages / "index.html").write_text("secret")
    os._exit(0)
"""


@pytest.mark.parametrize(
    ("directory", "command"),
    [
        ("site", "recap --site site"),
        (".", "recap --site site"),
        (".", "backup copy"),
        (".", "export -o out.jsonl"),
        ("campaign-backups", "session end"),
    ],
)
def test_the_next_run_removes_what_a_killed_one_left(fight_campaign, directory, command):
    Path(directory).mkdir(exist_ok=True)
    subprocess.run([sys.executable, "-c", KILLED_WRITER_SCRIPT, directory], check=True)
    Path(directory, ".rollbook-0123456789ab.part").write_text("from a release without locks")
    Path(directory, ".rollbook-mine.part").touch()
    fight_campaign.run_ok(command)
    assert [path.name for path in Path(directory).glob(".rollbook-*")] == [".rollbook-mine.part"]


def test_a_temporary_path_that_is_in_use_is_left_alone(tmp_path):
    with reserve_temporary_path(tmp_path) as path:
        path.touch()
        remove_abandoned_paths(tmp_path)
        subprocess.run([sys.executable, "-c", KILLED_WRITER_SCRIPT, tmp_path], check=True)
        assert path.exists()


def test_a_ledgers_connections_sync_fully(fight_campaign):
    with closing(open_record(Location())) as ledger:
        assert ledger.store.query("PRAGMA fullfsync") == [(1,)]
