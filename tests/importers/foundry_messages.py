"""Builders of test data: Foundry's messages, rolls and cards, and a world's LevelDB directories."""

import json
import struct

from rollbook.importers.formats import parse_rolls
from rollbook.importers.foundry.leveldb_files import compute_checksum
from rollbook.importers.parsed_rolls import ImportOptions

TIMESTAMP_MS = 1613239200000
_BLOCK_SIZE, _HEADER_SIZE = 32_768, 7
_FULL, _FIRST, _MIDDLE, _LAST = 1, 2, 3, 4


def build_die(sides, *faces, inactive_indexes=(), term_class="Die"):
    results = [
        {"result": face, "active": index not in inactive_indexes}
        for index, face in enumerate(faces)
    ]
    return {"class": term_class, "number": len(faces), "faces": sides, "results": results}


def build_roll(formula, total, *terms, **fields):
    return {"class": "CheckRoll", "formula": formula, "total": total, "terms": terms, **fields}


def build_operator(operator):
    return {"class": "OperatorTerm", "operator": operator}


def build_number(value):
    return {"class": "NumericTerm", "number": value}


def build_d20_roll(face):
    return build_roll("1d20", face, build_die(20, face))


def build_message(message_id, *rolls, **fields):
    encoded_rolls = [json.dumps(roll) for roll in rolls]
    common = {"user": "u1", "timestamp": TIMESTAMP_MS, "speaker": {"alias": "Ann"}}
    return {
        "_id": message_id,
        **common,
        "whisper": [],
        "blind": False,
        "rolls": encoded_rolls,
        **fields,
    }


def render_roll_html(formula, total, sides, *faces):
    dice = "".join(f'<li class="roll die d{sides}">{face}</li>' for face in faces)
    return (
        f'<div class="dice-roll"><div class="dice-formula">{formula}</div>'
        f'<div class="dice-tooltip"><ol class="dice-rolls">{dice}</ol></div>'
        f'<h4 class="dice-total">{total}</h4></div>'
    )


def wrap_in_div(classes, html):
    return f'<div class="{classes}">{html}</div>'


def encode_nedb(*messages):
    return "".join(json.dumps(message) + "\n" for message in messages)


def parse_messages(*messages):
    return parse_rolls(encode_nedb(*messages), "messages.db", ImportOptions())


def write_leveldb(directory, *documents):
    """Write a LevelDB store to `directory`, with all of `documents` in its log file.

    A string in `documents` is an id, and writes a deletion of that document.
    """
    log = bytearray()
    for sequence, document in enumerate(documents, 1):
        document_id = document if isinstance(document, str) else document["_id"]
        key = _add_length_prefix(f"!{directory.name}!{document_id}".encode())
        entry = (
            b"\0" + key
            if document_id is document
            else b"\1" + key + _add_length_prefix(json.dumps(document).encode())
        )
        _append_record(log, struct.pack("<QI", sequence, 1) + entry)
    directory.mkdir(parents=True)
    (directory / "000003.log").write_bytes(log)


def _add_length_prefix(data):
    size, length = len(data), bytearray()
    while size > 127:
        length.append(size & 127 | 128)
        size >>= 7
    return bytes([*length, size]) + data


def _append_record(log, record):
    is_first = True
    while record:
        if (remaining_bytes := _BLOCK_SIZE - len(log) % _BLOCK_SIZE) <= _HEADER_SIZE:
            log += bytes(remaining_bytes)
            continue
        fragment = record[: remaining_bytes - _HEADER_SIZE]
        record = record[remaining_bytes - _HEADER_SIZE :]
        record_type = (_FIRST if record else _FULL) if is_first else (_MIDDLE if record else _LAST)
        log += (
            struct.pack(
                "<IHB",
                compute_checksum(bytes([record_type]) + fragment),
                len(fragment),
                record_type,
            )
            + fragment
        )
        is_first = False
