"""What an upload tells the GM before it stores anything."""

from pathlib import Path

import pytest

from rollbook.application.imports.uploads import Upload, import_upload
from rollbook.domain.core.errors import BadFile
from rollbook.ledger.location import Location, open_record


def try_upload(kind, file_name, content):
    Path(file_name).write_text(content)
    with open_record(Location()) as ledger:
        return import_upload(ledger, kind, Upload(Path(file_name), {}, "GM", is_dry_run=True))


def test_a_trial_gives_the_old_and_new_values_in_the_room_and_the_terminal(rb):
    rb.run_ok("init Keep --preset d20")
    rb.run_ok("character add Thorn hp=9 ac=14 str=2")
    expected_lines = ["Would change: Thorn", "Thorn: ac from 14 to 16"]
    assert try_upload("characters", "party.csv", "Name,HP,AC\nThorn,9,16\n") == expected_lines
    assert rb.run_ok("character import party.csv --dry-run").splitlines()[:2] == expected_lines


@pytest.mark.parametrize("file_name", ["world.json", "000012.log", "000007.ldb", "CURRENT"])
def test_one_file_of_a_foundry_world_is_refused_with_what_to_choose(rb, file_name):
    rb.run_ok("init Keep --preset d20")
    with pytest.raises(BadFile, match="Choose the world's folder"):
        try_upload("rolls", file_name, '{"title": "Keep"}')
