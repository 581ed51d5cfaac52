"""A unique key for each imported roll, so that importing a file again adds only the new rolls.

No key depends on a file's name or encoding.

- A roll in a chat log is identified by its message's id, or else by its time and its content.
- A row with a date is identified by its content, and by the number of equal rows before it.
- A roll without a date has only its position in a list, so its key is a hash of the whole list up
  to and including that roll.

Two different lists can begin with the same few rolls by chance. The first rolls of a list, called
its prefix, therefore all use the hash of the whole prefix. The prefix ends as soon as its dice have
2**32 possible outcomes, which makes an accidental match negligible.

Keys are stored in ledgers. If any of this changes, files imported earlier will be imported twice.
"""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from datetime import datetime
from hashlib import sha256

from rollbook.domain.core import names
from rollbook.domain.core.roll import Dice, Rolled
from rollbook.importers.parsed_rolls import ParsedFile

_MIN_PREFIX_OUTCOMES = 2**32


class KeyGenerator:
    """Generates keys from content. Equal content gets the suffixes `:1`, `:2` and so on."""

    def __init__(self) -> None:
        self._key_counts: Counter[str] = Counter()

    def generate_key(self, prefix: str, *components: str) -> str:
        key = f"{prefix}:{_compute_digest(*components)}"
        self._key_counts[key] += 1
        return f"{key}:{self._key_counts[key]}"

    def generate_row_key(
        self, rolled_at: datetime | None, roller_name: str, dice: Sequence[Dice], label: str
    ) -> str:
        """Return the key of a spreadsheet row.

        Seconds are omitted, because spreadsheets drop them on saving.
        """
        time_text = f"{rolled_at:%Y-%m-%dT%H:%M}" if rolled_at else ""
        return self.generate_key(
            "row",
            time_text,
            names.make_character_key(roller_name),
            format_faces(dice),
            label.casefold(),
        )


def format_faces(dice: Sequence[Dice]) -> str:
    """Return the faces of `dice` as text, sorted so that their display order does not matter."""
    return " ".join(sorted(f"{face}/{term.sides}" for term in dice for face in term.faces))


def compute_list_keys(
    rolls: Sequence[tuple[str, Sequence[Dice]]],
) -> tuple[list[str], list[tuple[str, str]]]:
    """Return the keys of the undated `rolls`, and the key pairs of their prefix.

    Each of `rolls` is a roller's name and dice.

    Each roll in the prefix has a pair: its key, and the key that it would have if the list ended
    with it. The second key shows whether a shorter version of the list was imported before.
    """
    keys, prefix_digests, digest, outcome_count = [], [], "", 1
    for position, (roller_name, dice) in enumerate(rolls, 1):
        digest = _compute_digest(digest, names.make_character_key(roller_name), format_faces(dice))
        keys.append(f"list:{digest}:{position}")
        if outcome_count < _MIN_PREFIX_OUTCOMES:
            prefix_digests.append(digest)
            for term in dice:
                outcome_count *= term.sides ** len(term.faces)
    prefix_keys = [
        f"list:{prefix_digests[-1]}:{position}" for position in range(1, len(prefix_digests) + 1)
    ]
    return prefix_keys + keys[len(prefix_keys) :], list(zip(prefix_keys, keys, strict=False))


def find_new_rolls(
    parsed: ParsedFile, find_stored_keys: Callable[[list[str]], Collection[str]]
) -> list[Rolled]:
    """Return the rolls of `parsed` that are not in the ledger yet.

    `find_stored_keys` takes a list of keys, and returns those that the ledger has.
    """
    keys = [roll.origin.key for roll in parsed.rolls if roll.origin]
    truncated_list_keys = [key for key_pairs in parsed.prefix_keys for _, key in key_pairs]
    stored_keys = set(
        find_stored_keys([*keys, *truncated_list_keys, *parsed.alternate_keys.values()])
    )
    for key_pairs in parsed.prefix_keys:
        imported_lengths = (
            length for length, (_, key) in enumerate(key_pairs, 1) if key in stored_keys
        )
        stored_keys.update(key for key, _ in key_pairs[: max(imported_lengths, default=0)])
    stored_keys.update(
        [
            key
            for key, alternate_key in parsed.alternate_keys.items()
            if alternate_key in stored_keys
        ]
    )
    return [roll for roll, key in zip(parsed.rolls, keys, strict=True) if key not in stored_keys]


def _compute_digest(*components: str) -> str:
    return sha256("\n".join(components).encode(errors="replace")).hexdigest()[:24]
