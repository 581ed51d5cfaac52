"""Ways to modify a record, both harmless and malicious.

Each forgery edits a `Forgery` in place and returns the events at which it should be detected.
"""

import json
from typing import NamedTuple

REENCODERS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 big-endian": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-le"),
    "blank lines": lambda text: text.replace("\n", "\n\n").encode(),
    "bom and a blank first line": lambda text: f"\r\n{text}".encode("utf-8-sig"),
    "no last line break": lambda text: text.rstrip().encode(),
}


def _make_line_formatter(**dump_options):
    return lambda lines: "".join(f"{json.dumps(line, **dump_options)}\n" for line in lines)


REFORMATTERS = {
    "spaced": _make_line_formatter(ensure_ascii=False),
    "indented": _make_line_formatter(indent=2),
    "sorted": _make_line_formatter(sort_keys=True, separators=(",", ":")),
    "escaped": _make_line_formatter(separators=(",", ":")),
    "one array": json.dumps,
    "one indented array": lambda lines: json.dumps(lines, indent=4),
}

FORGERIES = []


class ExpectedDetection(NamedTuple):
    """The events at which a forgery should be detected.

    `first_changed_n` is the first modified event, which fails if the hashes are not recomputed.
    `first_invalid_n` is the first event that fails if they are. `needs_rule_replay` means that only
    running the rules again detects it.
    """

    first_changed_n: int
    first_invalid_n: int
    needs_rule_replay: bool = False


def register_forgery(in_ledger=True):
    """Return a decorator that adds a function to `FORGERIES`.

    Pass `in_ledger=False` for a forgery that withholds an event, which only an export can do.
    """

    def register(forge):
        forge.in_ledger = in_ledger
        FORGERIES.append(forge)
        return forge

    return register


def _change_first_face(line):
    """Change the first face of the roll in `line`, and adjust its total to match."""
    dice = line.event["dice"][0]
    old_face = dice["faces"][0]
    dice["faces"][0] = new_face = old_face % dice["sides"] + 1
    if "total" in line.event:
        line.event["total"] += new_face - old_face
    return ExpectedDetection(line.n, line.n)


@register_forgery()
def change_face(record):
    return _change_first_face(record["next roll"][1])


@register_forgery()
def change_face_in_fight(record):
    return _change_first_face(next(line for line in record["fight"] if line.event.get("index")))


@register_forgery()
def change_face_with_own_words(record):
    return _change_first_face(record["own words"][1])


@register_forgery()
def change_total(record):
    roll = record["sealed roll"][1]
    roll.event["total"] += 1
    return ExpectedDetection(roll.n, roll.n)


@register_forgery()
def change_damage(record):
    damage = record["hit"][1]
    damage.event["amount"] += 1
    return ExpectedDetection(damage.n, damage.n, needs_rule_replay=True)


@register_forgery()
def drop_roll(record):
    command, roll = record["roll"]
    record.remove([roll])
    return ExpectedDetection(command.n + 1, command.n + 1)


@register_forgery()
def drop_roll_and_renumber(record):
    dropped_n = record["late roll"][0].n
    record.remove(record["late roll"])
    record.renumber()
    return ExpectedDetection(dropped_n, record["last roll"][1].n)


@register_forgery()
def swap_commands(record):
    first_n = record["hit"][0].n
    record.swap(record["hit"], record["next hit"])
    return ExpectedDetection(first_n, first_n)


@register_forgery()
def swap_hits_and_renumber(record):
    record.swap(record["hit"], record["next hit"])
    record.renumber()
    command, damage = record["next hit"]
    return ExpectedDetection(command.n, damage.n, needs_rule_replay=True)


@register_forgery()
def swap_rolls_and_renumber(record):
    record.swap(record["roll"], record["next roll"])
    record.renumber()
    command, roll = record["next roll"]
    return ExpectedDetection(command.n, roll.n)


@register_forgery()
def replace_seed(record):
    command, ended = record["end"]
    command.event["command"]["seed"] = ended.event["seed"] = "5e" * 32
    return ExpectedDetection(command.n, command.n)


@register_forgery()
def reuse_seed(record):
    """Reuse the first session's seed, which has been public since that session ended."""
    used_commitment = record["start"][1].event["commitment"]
    command, started = record["restart"]
    command.event["command"]["commitment"] = started.event["commitment"] = used_commitment
    return ExpectedDetection(command.n, started.n)


@register_forgery()
def replace_seed_in_reveal_only(record):
    ended = record["end"][1]
    ended.event["seed"] = "5e" * 32
    return ExpectedDetection(ended.n, ended.n)


@register_forgery()
def change_mixed_words(record):
    command, mixed = record["mix"]
    command.event["command"]["words"] = mixed.event["words"] = "blue herring"
    return ExpectedDetection(command.n, mixed.n)


def _withhold_line(line, privacy, needs_rule_replay):
    line.privacy, line.withheld = privacy, True
    return ExpectedDetection(line.n, line.n, needs_rule_replay)


@register_forgery(in_ledger=False)
def withhold_public_damage(record):
    return _withhold_line(record["late hit"][1], "P", needs_rule_replay=False)


@register_forgery(in_ledger=False)
def withhold_damage_as_closed_session_secret(record):
    return _withhold_line(record["hit"][1], "S", needs_rule_replay=False)


@register_forgery(in_ledger=False)
def withhold_damage_as_open_session_secret(record):
    return _withhold_line(record["late hit"][1], "S", needs_rule_replay=True)


@register_forgery(in_ledger=False)
def withhold_damage_as_gm_note(record):
    return _withhold_line(record["late hit"][1], "G", needs_rule_replay=True)


@register_forgery()
def classify_damage_as_secret(record):
    damage = record["late hit"][1]
    damage.privacy = "S"
    return ExpectedDetection(damage.n, damage.n)


@register_forgery()
def add_blind_to_damage(record):
    damage = record["late hit"][1]
    damage.privacy, damage.event["blind"] = "S", "b1" * 16
    return ExpectedDetection(damage.n, damage.n, needs_rule_replay=True)


@register_forgery()
def add_blind_to_damage_and_command(record):
    command, damage = record["late hit"]
    command.event["blind"] = damage.event["blind"] = "b1" * 16
    damage.privacy = "S"
    return ExpectedDetection(command.n, command.n)
