"""An upload's report and errors use the form's labels, and keep users' text as it is."""

import pytest

from rollbook.application.imports.uploads import Upload, import_upload
from rollbook.domain.core.errors import BadFile
from rollbook.ledger.location import Location, create_ledger


@pytest.fixture
def upload_text(tmp_path):
    with create_ledger(Location(str(tmp_path / "c.rollbook")), "Test", "freeform", []) as ledger:

        def upload(kind, text):
            (path := tmp_path / "file.csv").write_text(text)
            return import_upload(ledger, kind, Upload(path, {}, "GM", is_dry_run=True))

        yield upload


def test_a_name_that_looks_like_a_command_or_a_flag_is_reported_unchanged(upload_text):
    lines = upload_text("characters", "Name,hp\nO`Hara,7\nBob --column,9\n")
    assert lines[0] == "Would add: O`Hara and Bob --column"


def test_an_error_names_the_file_without_its_directory(upload_text):
    with pytest.raises(BadFile, match=r"^file\.csv is empty\."):
        upload_text("characters", "")


def test_an_error_names_a_field_by_its_label_and_names_no_command(upload_text):
    with pytest.raises(BadFile) as raised:
        upload_text("rolls", "Total\n17\n")
    assert raised.value.message.endswith("Name one with “Columns” natural=HEADER.")
