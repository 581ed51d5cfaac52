"""Every command that reads a file takes `--encoding`,
warns of a guessed encoding and refuses a tie.
"""

import base64
import json
from pathlib import Path

import pytest

from tests.support.encoding_ranking import mock_ranking

NAME = "Dvořák"
FILE_TEXT_BY_COMMAND = {
    "run": f"character add {NAME} body=2\n",
    "import": f"Character,Die,Face\n{NAME},d20,17\n",
    "character import": f"Name,Body\n{NAME},2\n",
    "define": f'[template."{NAME}"]\nbody = 2\n',
    "verify --receipts": f"{NAME}: receipt RECEIPT\n",
}
RECORDING_COMMANDS = ["run", "import", "character import", "define"]


@pytest.fixture
def game(rb):
    rb.create_campaign("Old --system bgrade")
    return rb


def write_input_file(game, command, encoding, name=NAME):
    text = FILE_TEXT_BY_COMMAND[command].replace("RECEIPT", game.run_json("verify")["receipt"])
    Path("file").write_bytes(text.replace(NAME, name).encode(encoding))


def dump_ledger(game):
    """Return the whole ledger as lower-case JSON text."""
    return json.dumps(game.run_json("log"), ensure_ascii=False).lower()


@pytest.mark.parametrize("command", RECORDING_COMMANDS)
def test_a_clearly_best_encoding_is_used_with_a_warning(game, command):
    write_input_file(game, command, "cp1250")
    with mock_ranking(cp1250=0.9, cp1252=0.2):
        result = game(command, "file")
    assert result.status == 0
    (warning,) = result.err.splitlines()
    assert warning.startswith(
        f"Warning: file is not Unicode, and was read as cp1250, which gives '{NAME}'"
    )
    assert "--encoding" in warning
    assert NAME.lower() in dump_ledger(game)


@pytest.mark.parametrize("command", RECORDING_COMMANDS)
def test_tied_encodings_that_give_different_names_store_nothing(game, command):
    write_input_file(game, command, "cp1252", name="Hélène")
    log_before = dump_ledger(game)
    with mock_ranking(cp1250=0.020, cp1252=0.019, cp1254=0.018, cp1251=0.002):
        message = game.run_refused(command, "file")
        error = json.loads(game(command, "file", "--json").out)["error"]
    assert message.splitlines()[1:-1] == [
        "  --encoding cp1250 gives 'Hélčne'",
        "  --encoding cp1252 gives 'Hélène'",
    ]
    assert error["code"] == "ambiguous-encoding"
    assert dump_ledger(game) == log_before
    game.run_ok(command, "file", "--encoding", "cp1252")
    assert "hélène" in dump_ledger(game)


@pytest.mark.parametrize("command", RECORDING_COMMANDS)
def test_tied_encodings_that_give_the_same_names_are_accepted(game, command):
    write_input_file(game, command, "cp1252", name="José")
    with mock_ranking(cp1250=0.02, cp1252=0.02):
        game.run_ok(command, "file")
    assert "josé" in dump_ledger(game)


@pytest.mark.parametrize("command", RECORDING_COMMANDS)
def test_the_installed_chardet_never_stores_a_misread_name(game, command):
    write_input_file(game, command, "cp1252", name="Hélène")
    log_before = dump_ledger(game)
    result = game(command, "file")
    if result.status == 0:
        assert "hélène" in dump_ledger(game)
    else:
        assert "'Hélène'" in result.err
        assert dump_ledger(game) == log_before


@pytest.mark.parametrize(
    "command", [*RECORDING_COMMANDS, "import --dry-run", "character import --dry-run"]
)
def test_the_warning_is_in_the_json(game, command):
    write_input_file(game, command.removesuffix(" --dry-run"), "cp1250")
    with mock_ranking(cp1250=0.9):
        (warning,) = game.run_json(command, "file")["warnings"]
    assert NAME in warning
    assert "--encoding" in warning


@pytest.mark.parametrize("flags", [(), ("--json",)])
def test_verify_reads_receipts_under_tied_encodings_and_warns(game, flags):
    write_input_file(game, "verify --receipts", "cp1250")
    with mock_ranking(cp1250=0.02, cp1252=0.02):
        result = game("verify --receipts file", *flags)
    assert result.status == 0
    assert "Warning: file is not Unicode" in result.err


@pytest.mark.parametrize("command", FILE_TEXT_BY_COMMAND)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_unicode_gives_no_warning(game, command, encoding):
    write_input_file(game, command, encoding)
    result = game(command, "file")
    assert (result.status, result.err) == (0, "")
    if command in RECORDING_COMMANDS:
        assert NAME.lower() in dump_ledger(game)


@pytest.mark.parametrize("command", FILE_TEXT_BY_COMMAND)
@pytest.mark.parametrize("encoding", ["cp1250", "mac_latin2"])
def test_a_named_encoding_is_used_without_a_warning(game, command, encoding):
    write_input_file(game, command, encoding)
    result = game(command, "file", "--encoding", encoding)
    assert (result.status, result.err) == (0, "")
    if command in RECORDING_COMMANDS:
        assert NAME.lower() in dump_ledger(game)


@pytest.mark.parametrize("command", FILE_TEXT_BY_COMMAND)
@pytest.mark.parametrize("encoding", ["klingon", "hex", "rot13", "", "utf\0", "undefined"])
def test_a_name_that_is_no_text_encoding_is_refused(game, command, encoding):
    write_input_file(game, command, "utf-8")
    before = dump_ledger(game)
    refusal = game.run_refused(command, "file", "--encoding", encoding, status=2)
    assert f"There is no text encoding {encoding!r}" in refusal
    assert dump_ledger(game) == before


@pytest.mark.parametrize("command", FILE_TEXT_BY_COMMAND)
def test_bytes_that_do_not_fit_the_named_encoding_are_refused(game, command):
    write_input_file(game, command, "cp1250")
    before = dump_ledger(game)
    refusal = game.run_refused(command, "file", "--encoding", "utf-8")
    assert "is not utf-8" in refusal
    assert "--encoding" in refusal
    assert dump_ledger(game) == before


def test_a_guessed_encoding_is_reported_even_if_the_definitions_are_refused(game):
    Path("file").write_bytes(f"[template.{NAME}]\n".encode("cp1250"))
    with mock_ranking(cp1250=0.9):
        assert "was read as cp1250" in game.run_refused("define file")


def build_roll20_archive(data_encoding):
    roll = {"total": 3, "rolls": [{"type": "R", "sides": 6, "results": [{"v": 3}]}]}
    pages = [{"m": {"type": "rollresult", "who": NAME, "content": roll}}]
    data = json.dumps(pages, ensure_ascii=False).encode(data_encoding)
    return f'<title>{NAME}</title>var msgdata = "{base64.b64encode(data).decode()}";'


def test_the_data_inside_a_roll20_page_is_utf8_however_the_page_is_saved(game):
    Path("file").write_text(build_roll20_archive("utf-8"), encoding="cp1250")
    assert game.run_json("import file --encoding cp1250")["characters"] == [NAME]
    Path("file").write_text(build_roll20_archive("cp1250"), encoding="utf-8")
    assert "not UTF-8" in game.run_refused("import file")


def test_foundrys_users_are_utf8_however_the_messages_are_saved(game):
    roll = {"terms": [{"faces": 6, "results": [{"result": 3}]}]}
    Path("messages.db").write_text(json.dumps({"_id": "m", "user": "u", "rolls": [roll]}))
    command = "import messages.db --encoding cp1250 --dry-run"
    assert game.run_json(command)["warnings"] == []
    Path("users.db").write_text(f'{{"_id": "u", "name": "{NAME}"}}', encoding="utf-8")
    assert game.run_json(command)["characters"] == [NAME]
    Path("users.db").write_text(f'{{"_id": "u", "name": "{NAME}"}}', encoding="cp1250")
    (warning,) = game.run_json(command)["warnings"]
    assert "users.db cannot be read" in warning
