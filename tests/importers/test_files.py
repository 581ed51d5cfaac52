import io
import sys
from unittest.mock import patch

import pytest

from rollbook.domain.core.errors import BadFile
from rollbook.domain.core.message import TERMINAL
from rollbook.importers.files.text_file import AmbiguousEncodingError, DecodingOptions, read_text
from rollbook.importers.files.toml import read_toml
from tests.support.encoding_ranking import mock_ranking

NO_GUESS = DecodingOptions(warn=pytest.fail)


@pytest.fixture
def save_file(tmp_path):
    """Return a function that writes text or bytes to a temporary file and returns its path."""

    def write_file(data):
        (tmp_path / "file").write_bytes(data if isinstance(data, bytes) else data.encode())
        return str(tmp_path / "file")

    return write_file


@pytest.mark.parametrize("line_ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("byte_order_mark", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_unicode_reads_the_same_however_it_is_saved(
    save_file, encoding, byte_order_mark, line_ending
):
    text = "name,roll\nZoë 山田,17\n"
    assert (
        read_text(
            save_file((byte_order_mark + text.replace("\n", line_ending)).encode(encoding)),
            NO_GUESS,
        )
        == text
    )


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        ("Zoë", "cp1252"),
        ("Ève à Noël, O’Hara – £5", "cp1252"),
        ("Łukasz,Paweł", "cp1250"),
        ("Иван", "cp1251"),
        ("José,Müller", "mac_roman"),
        ("山田太郎,さくら", "cp932"),
    ],
)
def test_a_code_page_is_decoded_when_named_and_reported_when_guessed(save_file, names, encoding):
    text = f"name,roll\n{names},3\n"
    data, warnings = text.encode(encoding), []
    assert read_text(save_file(data), DecodingOptions(encoding, pytest.fail)) == text
    with mock_ranking(**{encoding: 0.5}):
        assert read_text(save_file(data), DecodingOptions(warn=warnings.append)) == text
    (warning,) = TERMINAL.render_lines(warnings)
    assert f"read as {encoding}," in warning
    assert next(character for character in text if not character.isascii()) in warning
    assert "--encoding" in warning


def test_plain_ascii_is_no_guess(save_file):
    assert read_text(save_file("roll 1d20+STR-1\n"), NO_GUESS) == "roll 1d20+STR-1\n"


def test_a_non_ascii_name_late_in_a_file_appears_in_the_warning(save_file):
    warnings = []
    decoding = DecodingOptions(warn=warnings.append, reject_ambiguous=False)
    read_text(save_file(b"Ann,17\n" * 50_000 + b"Zo\xeb,3\n"), decoding)
    (warning,) = TERMINAL.render_lines(warnings)
    assert "'Zo" in warning


def test_a_warning_gives_a_rare_name_among_common_ones(save_file):
    warnings = []
    data = ("José,17\n" * 2_000 + "Müller,3\n").encode("cp1252")
    with mock_ranking(cp1252=0.5):
        read_text(save_file(data), DecodingOptions(warn=warnings.append))
    assert "'Müller'" in TERMINAL.render(warnings[0])


def test_the_readings_of_a_tie_show_only_the_words_that_differ(save_file):
    text = "".join(f"José{letter},1\n" for letter in "abcdefghij") + "Hélène,2\n"
    with mock_ranking(cp1250=0.3, cp1252=0.21), pytest.raises(AmbiguousEncodingError) as raised:
        read_text(save_file(text.encode("cp1252")), NO_GUESS)
    assert raised.value.examples_by_encoding == {"cp1250": "'Hélčne'", "cp1252": "'Hélène'"}


def test_one_invalid_byte_in_utf8_is_reported(save_file):
    path, warnings = save_file("Zoë José\n".encode() + b"O\x92Hara"), []
    read_text(path, DecodingOptions(warn=warnings.append, reject_ambiguous=False))
    (warning,) = TERMINAL.render_lines(warnings)
    assert "--encoding" in warning
    with pytest.raises(BadFile, match=r"is not utf-8.*line 2"):
        read_text(path, DecodingOptions("utf-8"))


def test_a_file_that_cannot_be_detected_is_read_when_its_encoding_is_named(save_file):
    path = save_file(b"3\n5\n\x1a")
    undetected = patch("chardet.detect_all", return_value=[{"encoding": None, "confidence": 0.0}])
    with undetected, pytest.raises(BadFile, match="--encoding"):
        read_text(path, NO_GUESS)
    assert read_text(path, DecodingOptions("ascii")) == "3\n5\n"


def test_text_pasted_from_a_chat_loses_its_fence_and_keeps_its_line_numbers(save_file):
    assert read_text(save_file("```toml\na = 1\n```\n"), NO_GUESS) == "\na = 1\n"
    assert read_toml(save_file('```\n\xa0a =\xa0"b\xa0c"\n```'), NO_GUESS) == {"a": "b\xa0c"}


def test_a_dash_is_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("a\r\n".encode("utf-16"))))
    assert read_text("-", NO_GUESS) == "a\n"


@pytest.mark.parametrize(
    ("data", "hint"),
    [
        (b"PK\x03\x04rest", "save it as CSV"),
        (bytes(range(256)), "UTF-8"),
        ("cut".encode("utf-16")[:-1], "cut short"),
    ],
)
def test_a_file_that_is_not_text_is_refused_with_a_hint(save_file, data, hint):
    with pytest.raises(BadFile, match=hint):
        read_text(save_file(data), DecodingOptions())


def test_a_missing_file_a_directory_and_an_oversized_file_get_different_errors(save_file, tmp_path):
    assert read_text(save_file("12345"), NO_GUESS, max_bytes=5) == "12345"
    with pytest.raises(BadFile, match="larger than the limit"):
        read_text(save_file("123456"), NO_GUESS, max_bytes=5)
    with pytest.raises(BadFile, match="no file"):
        read_text(str(tmp_path / "absent"), NO_GUESS)
    with pytest.raises(BadFile, match="is a folder"):
        read_text(str(tmp_path), NO_GUESS)


def test_a_toml_error_names_its_line(save_file):
    with pytest.raises(BadFile, match=r"line 3.*straight quotes"):
        read_toml(save_file("[a]\nb = 1\nc = “text”\n"), NO_GUESS)


@pytest.mark.parametrize("depth", [64, 5000])
def test_toml_nests_at_most_64_deep(save_file, depth):
    assert read_toml(save_file("a = " + "[" * 63 + "]" * 63), NO_GUESS)
    with pytest.raises(BadFile, match="64 deep"):
        read_toml(save_file("a = " + "[" * depth + "]" * depth), NO_GUESS)
