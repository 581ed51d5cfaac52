"""`examples/foundry-world` was written by LevelDB itself, with a manifest and a packed table."""

import json
import shutil
import zipfile

import pytest

from rollbook.domain.core.errors import BadFile
from rollbook.importers.files.text_file import DecodingOptions
from rollbook.importers.formats import read_rolls
from rollbook.importers.parsed_rolls import ImportOptions
from tests.importers.foundry_messages import (
    build_d20_roll,
    build_message,
    encode_nedb,
    write_leveldb,
)
from tests.support.terminal import ROOT

MESSAGES = [build_message("a", build_d20_roll(1)), build_message("b", build_d20_roll(1))]


@pytest.fixture
def world(tmp_path):
    return shutil.copytree(ROOT / "examples/foundry-world", tmp_path / "Data/worlds/mill")


def read_world(path, **options):
    return read_rolls(str(path), ImportOptions(**options))


def summarise_rolls(path):
    return [
        (roll.roller_name, roll.origin.player, roll.faces, roll.origin.deleted)
        for roll in read_world(path).rolls
    ]


def create_zip(directory, archive, prefix=""):
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as zip_file:
        for file in directory.rglob("*"):
            zip_file.write(file, prefix + str(file.relative_to(directory)))
    return archive


def snapshot_files(directory):
    files = (file for file in directory.rglob("*") if file.is_file())
    return {file: (file.read_bytes(), file.stat().st_mtime_ns) for file in files}


EXAMPLE_ROLLS = [
    ("Mirela", "Ana", (16,), False),
    ("Mirela", "Ana", (2, 4), False),
    ("Osric", "Ben", (9,), False),
    ("Lurker", "Gamemaster", (18,), False),
    ("Osric", "Ben", (1,), True),
    ("Osric", "Ben", (13,), False),
]


@pytest.mark.parametrize(
    "relative_path",
    ["", "world.json", "data", "data/messages", "data/messages/CURRENT", "..", "../../.."],
)
def test_a_world_is_found_from_a_parent_or_child_path_and_is_not_modified(world, relative_path):
    before = snapshot_files(world)
    assert summarise_rolls(world / relative_path) == EXAMPLE_ROLLS
    assert snapshot_files(world) == before


@pytest.mark.parametrize("prefix", ["", "mill/", "Data\\worlds\\mill\\", "../../"])
def test_a_backup_gives_what_its_world_gives(world, tmp_path, prefix):
    assert summarise_rolls(create_zip(world, tmp_path / "world.mill.bak", prefix)) == EXAMPLE_ROLLS


def test_every_storage_format_gives_the_same_keys(tmp_path):
    for directory in ("old/data", "unpacked"):
        (tmp_path / directory).mkdir(parents=True)
    (tmp_path / "old/data/messages.db").write_text(encode_nedb(*MESSAGES))
    (tmp_path / "old/data/users.db").write_text(encode_nedb({"_id": "u1", "name": "Ana"}))
    (tmp_path / "list.json").write_text(json.dumps(MESSAGES, indent=2))
    for document in MESSAGES:
        (tmp_path / f"unpacked/{document['_id']}.json").write_text(json.dumps(document, indent=2))
    write_leveldb(tmp_path / "new/data/messages", *MESSAGES)
    for source in ("list.json", "unpacked", "new", "old"):
        rolls = read_world(tmp_path / source).rolls
        assert [roll.origin.key for roll in rolls] == ["foundry:a:1", "foundry:b:1"]
    assert (rolls[0].origin.player, rolls[0].origin.file) == ("Ana", "messages.db")


def test_the_latest_version_of_a_message_is_used_however_long_it_is(tmp_path):
    long = build_message("a", build_d20_roll(2), content="x" * 100_000)
    write_leveldb(tmp_path / "messages", build_message("a", build_d20_roll(1)), "a", long, "gone")
    parsed = read_world(tmp_path)
    assert [(roll.faces, roll.origin.deleted) for roll in parsed.rolls] == [((2,), False)]
    assert parsed.notes == ["Deleted messages of which the file keeps nothing: 1."]


def test_the_roller_is_the_alias_or_else_the_actor_or_else_the_user(tmp_path):
    speakers = [{"alias": "Masked", "actor": "x"}, {"actor": "x"}, {"actor": "deleted"}, {}]
    messages = [
        build_message(f"m{n}", build_d20_roll(1), speaker=speaker)
        for n, speaker in enumerate(speakers)
    ]
    write_leveldb(tmp_path / "messages", *messages)
    assert [(roll.roller_name, roll.origin.player) for roll in read_world(tmp_path).rolls] == [
        ("Masked", "u1"),
        ("Actor x", "u1"),
        ("Actor deleted", "u1"),
        ("User u1", "u1"),
    ]
    write_leveldb(tmp_path / "actors", {"_id": "x", "name": "Mirela"})
    write_leveldb(tmp_path / "users", {"_id": "u1", "name": "Ana"})
    assert [roll.roller_name for roll in read_world(tmp_path).rolls] == [
        "Masked",
        "Mirela",
        "Ana",
        "Ana",
    ]


def test_stale_files_are_ignored(world):
    write_leveldb(world / "data/messages/lost/messages", build_message("stale", build_d20_roll(7)))
    stale = world / "data/messages/lost/messages/000003.log"
    shutil.copy(stale, world / "data/messages/000001.log")
    (world / "data/messages.db").write_text(encode_nedb(build_message("old", build_d20_roll(8))))
    assert summarise_rolls(world) == EXAMPLE_ROLLS


def test_a_world_that_lacks_a_file_is_read_with_a_warning(world):
    table, warnings = next(world.glob("data/messages/*.ldb")), []
    table.unlink()
    assert read_world(world, decoding=DecodingOptions(warn=warnings.append)).rolls
    assert f"lacks {table.name}" in warnings[0]


def test_a_damaged_table_is_refused_by_name(world):
    table = next(world.glob("data/messages/*.ldb"))
    table.write_bytes(table.read_bytes()[:-20])
    with pytest.raises(BadFile, match=f"{table.name} is damaged or cut short. Close Foundry"):
        read_world(world)


def test_several_worlds_are_named_for_one_to_be_chosen(world, tmp_path):
    shutil.copytree(world, world.with_name("keep"))
    for both in (world.parent, create_zip(world.parent, tmp_path / "both.zip")):
        with pytest.raises(BadFile, match=r"several worlds: (keep and mill|mill and keep)\. Name"):
            read_world(both)


def test_a_backup_that_is_cut_short_is_refused(world, tmp_path):
    backup = create_zip(world, tmp_path / "mill.bak")
    backup.write_bytes(backup.read_bytes()[:-100])
    with pytest.raises(BadFile, match="cut short"):
        read_world(backup)


def test_a_zip_of_something_else_says_what_to_do(tmp_path):
    with pytest.raises(BadFile, match="Unpack it, and name the file of rolls"):
        read_world(create_zip(ROOT / "tests/releases/scripts", tmp_path / "scripts.zip"))


def test_a_message_nested_too_deeply_is_skipped_and_the_others_are_read(tmp_path):
    deep = build_message("deep") | {"rolls": ["[" * 100_000]}
    write_leveldb(tmp_path / "messages", deep, *MESSAGES)
    parsed = read_world(tmp_path)
    assert (len(parsed.rolls), len(parsed.skipped)) == (2, 1)
