"""`import` where there is no campaign yet. The worlds are invented."""

import json
from pathlib import Path
from zipfile import ZipFile

import pytest

from rollbook.application.imports.first_import import create_campaign_from_log
from rollbook.domain.core.errors import BadFile
from rollbook.importers.foundry.manifest import Manifest, read_manifest
from rollbook.ledger.draft import Author
from rollbook.ledger.location import Location, open_record
from rollbook.ledger.verify import verify_record
from tests.application.imports.test_imported_history import LogBuilder

MANIFEST = json.dumps({"id": "marsh", "title": "The Salt Marsh", "system": "pf2e"})


@pytest.fixture
def world_directory(tmp_path):
    directory = tmp_path / "worlds" / "marsh"
    (directory / "data").mkdir(parents=True)
    (directory / "data" / "messages.db").touch()
    (directory / "world.json").write_text(MANIFEST, "utf-8-sig")
    return directory


@pytest.fixture
def location(tmp_path):
    (tmp_path / "empty").mkdir()
    return Location(str(tmp_path / "empty" / "campaign.rollbook"))


def create_campaign(location, source_path, parsed=None, **options):
    parsed = parsed or LogBuilder().add_evening().parsed
    return create_campaign_from_log(location, source_path, parsed, Author(), **options)


def test_the_campaign_is_named_after_the_world_and_holds_its_fight(location, world_directory):
    created = create_campaign(location, world_directory)
    assert (created.preset, created.recorded.fight_numbers) == ("d20", [1])
    assert list(location.path.parent.iterdir()) == [location.path]
    with open_record(location) as record:
        assert (record.state.record.name, record.system.name) == ("The Salt Marsh", "freeform")
        assert verify_record(record).problems == []


def test_a_world_of_another_game_gets_no_preset(location, world_directory):
    (world_directory / "world.json").write_text('{"title": "Orbit", "system": "lancer"}')
    assert create_campaign(location, world_directory).preset == ""


@pytest.mark.parametrize(
    ("path", "expected_name"), [("Barrow/chatlog.html", "Barrow"), ("x/Tuesdays.json", "Tuesdays")]
)
def test_a_log_without_a_manifest_is_named_after_its_path(location, tmp_path, path, expected_name):
    created = create_campaign(location, tmp_path / path)
    assert (created.name, created.preset) == (expected_name, "d20")


@pytest.mark.parametrize("relative_path", [".", "..", "../..", "world.json", "data/messages.db"])
def test_the_manifest_is_found_from_any_path_that_import_accepts(world_directory, relative_path):
    assert read_manifest(world_directory / relative_path) == Manifest("The Salt Marsh", "pf2e")


def test_the_manifest_is_read_from_a_zip_archive(tmp_path):
    with ZipFile(tmp_path / "backup.zip", "w") as archive:
        archive.writestr("marsh/world.json", MANIFEST)
    assert read_manifest(tmp_path / "backup.zip").title == "The Salt Marsh"


@pytest.mark.parametrize("content", [b"", b"[]", b'{"title": 3}', b"\xff\x00"])
def test_an_invalid_manifest_is_ignored(world_directory, content):
    (world_directory / "world.json").write_bytes(content)
    assert read_manifest(world_directory) == Manifest()


def test_a_dry_run_leaves_no_file(location, world_directory):
    assert create_campaign(location, world_directory, dry_run=True).recorded.fight_numbers == [1]
    assert list(location.path.parent.iterdir()) == []


def test_a_failed_import_leaves_no_file(location, world_directory):
    parsed = LogBuilder().add_evening().parsed
    parsed.has_unmarked_secrets = True
    with pytest.raises(BadFile, match="does not mark which rolls"):
        create_campaign(location, world_directory, parsed)
    assert list(location.path.parent.iterdir()) == []


def test_the_import_command_creates_the_campaign_only_the_first_time(rb):
    Path("notebook.txt").write_text("4 17 9\n")
    command_line = "import notebook.txt --sides 20 --by Osric"
    preview = rb.run_json(f"{command_line} --dry-run")
    assert (preview["new_campaign"], preview["receipt"]) == ("notebook", None)
    assert "Created the campaign notebook (freeform)" in rb.run_ok(command_line)
    assert rb.run_json(command_line)["new_campaign"] is None
