import shutil

import pytest

from rollbook.domain.core.errors import BadFile
from rollbook.importers.formats import read_rolls
from rollbook.importers.foundry.leveldb_files import CorruptRange, read_batches
from rollbook.importers.parsed_rolls import ImportOptions
from tests.importers.foundry_messages import build_d20_roll, build_message, write_leveldb
from tests.support.terminal import ROOT

EXAMPLE_WORLD = ROOT / "examples/foundry-world"


def read_with_changed_log(directory, messages, change):
    write_leveldb(directory / "messages", *messages)
    log = directory / "messages/000003.log"
    log.write_bytes(change(log.read_bytes()))
    return read_rolls(str(directory), ImportOptions())


@pytest.mark.parametrize("content_length", [0, 100_000])
def test_a_changed_face_is_reported_and_the_other_records_are_read(tmp_path, content_length):
    changed = build_message("b", build_d20_roll(13), content="x" * content_length)
    parsed = read_with_changed_log(
        tmp_path,
        [build_message("a", build_d20_roll(1)), changed, build_message("c", build_d20_roll(3))],
        lambda data: data.replace(b'result\\": 13', b'result\\": 19'),
    )
    assert [roll.faces for roll in parsed.rolls] == [(1,), (3,)]
    (skipped,) = parsed.skipped
    assert (skipped.file, "checksum" in skipped.reason) == ("000003.log", True)


def test_a_corrupt_update_does_not_expose_the_earlier_public_version(tmp_path):
    versions = [
        build_message("a", build_d20_roll(1)),
        build_message("a", build_d20_roll(1), whisper=["gm"]),
    ]
    parsed = read_with_changed_log(tmp_path, versions, lambda data: data.replace(b'"gm"', b'"gn"'))
    assert (parsed.rolls, len(parsed.skipped)) == ([], 1)


def test_a_truncated_last_record_is_reported(tmp_path):
    messages = [build_message("a", build_d20_roll(1)), build_message("b", build_d20_roll(2))]
    parsed = read_with_changed_log(tmp_path, messages, lambda data: data[:-10])
    assert ([roll.faces for roll in parsed.rolls], len(parsed.skipped)) == ([(1,)], 1)


def test_a_change_of_any_byte_in_a_log_written_by_leveldb_is_detected(tmp_path):
    original = (EXAMPLE_WORLD / "data/users/000003.log").read_bytes()
    log = tmp_path / "000003.log"

    def is_corrupt(data):
        log.write_bytes(data)
        return any(isinstance(batch, CorruptRange) for batch in read_batches(log))

    assert not is_corrupt(original)
    for index, byte in enumerate(original):
        assert is_corrupt(original[:index] + bytes([byte ^ 1]) + original[index + 1 :]), index


@pytest.mark.parametrize("name", ["000005.ldb", "MANIFEST-000002"])
def test_a_changed_byte_in_a_table_or_the_manifest_is_refused(tmp_path, name):
    world = shutil.copytree(EXAMPLE_WORLD, tmp_path / "world")
    path = world / "data/messages" / name
    data = bytearray(path.read_bytes())
    data[20] ^= 1
    path.write_bytes(data)
    with pytest.raises(BadFile, match=f"{name} is damaged"):
        read_rolls(str(world), ImportOptions())
