"""The workbooks in `samples` hold `examples/rolls.csv` and a sheet of notes."""

import time
import zipfile
from pathlib import Path

import pytest

from rollbook.domain.core.errors import BadFile
from rollbook.domain.core.message import TERMINAL
from rollbook.importers.files import subprocess_runner, zip_archive
from rollbook.importers.formats import read_rolls
from rollbook.importers.parsed_rolls import ImportOptions
from tests.support.terminal import ROOT

SAMPLES = Path(__file__).with_name("samples")


def read_file(path, **options):
    return read_rolls(str(path), ImportOptions(**options))


def summarise_rolls(parsed):
    return [
        (roll.roller_name, roll.label, roll.dice, roll.total, roll.origin.at, roll.origin.key)
        for roll in parsed.rolls
    ]


def write_workbook(rows, path):
    """Copy the sample workbook to `path`, with the XML `rows` as its first sheet."""
    namespace = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    sheet = f'<worksheet xmlns="{namespace}"><sheetData>{rows}</sheetData></worksheet>'
    with zipfile.ZipFile(SAMPLES / "rolls.xlsx") as source, zipfile.ZipFile(path, "w") as target:
        for name in source.namelist():
            target.writestr(name, sheet if name.endswith("sheet1.xml") else source.read(name))
    return path


@pytest.mark.parametrize("name", ["rolls.xlsx", "rolls.ods"])
def test_a_workbook_gives_what_its_csv_gives_under_any_name(tmp_path, name):
    (tmp_path / "download").write_bytes((SAMPLES / name).read_bytes())
    parsed = read_file(tmp_path / "download")
    assert summarise_rolls(parsed) == summarise_rolls(read_file(ROOT / "examples/rolls.csv"))
    assert [(skipped.sheet, skipped.line) for skipped in parsed.skipped] == [("Rolls", 6)]
    assert "left out: Notes" in TERMINAL.render(parsed.notes[0])


def test_one_sheet_can_be_chosen():
    assert len(read_file(SAMPLES / "rolls.xlsx", sheet="ROLLS").rolls) == 8
    with pytest.raises(BadFile, match=r"no sheet 'Dice'\. It has 'Rolls' and 'Notes'"):
        read_file(SAMPLES / "rolls.xlsx", sheet="Dice")


def test_a_damaged_workbook_is_refused(tmp_path):
    with pytest.raises(BadFile, match="Save it again"):
        read_file(write_workbook("<row><c r='?'><v>", tmp_path / "damaged.xlsx"))


@pytest.mark.parametrize("far_cell", ["Z1048576", "XFD1048576"])
def test_a_few_bytes_that_span_millions_of_cells_are_refused(tmp_path, far_cell):
    rows = f'<row><c r="A1"><v>1</v></c></row><row><c r="{far_cell}"><v>1</v></c></row>'
    with pytest.raises(BadFile, match="limit"):
        read_file(write_workbook(rows, tmp_path / "vast.xlsx"))


@pytest.mark.parametrize("member", ["content.xml", "data/messages/000003.log"])
def test_a_zip_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch, member):
    monkeypatch.setattr(zip_archive, "MAX_UNPACKED_BYTES", 2**20)
    with zipfile.ZipFile(tmp_path / "packed", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(member, bytes(2**20 + 1))
    with pytest.raises(BadFile, match="unpacks to more than the limit of 1 MB"):
        read_file(tmp_path / "packed")


def test_unpacking_is_stopped_at_the_time_limit(monkeypatch):
    monkeypatch.setattr(subprocess_runner, "BASE_TIMEOUT_SECONDS", 1)
    with pytest.raises(BadFile, match="within the limit of 1 second"):
        subprocess_runner.run_in_subprocess(time.sleep, 60, file_size=0, display_name="It")


def test_unpacking_is_stopped_at_the_memory_limit():
    assert (
        subprocess_runner.run_in_subprocess(bytearray, 2, file_size=0, display_name="It") == b"\0\0"
    )
    with pytest.raises(BadFile, match="within the limit of 512 MB of memory"):
        subprocess_runner.run_in_subprocess(bytearray, 600 * 2**20, file_size=0, display_name="It")
