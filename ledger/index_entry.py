"""The entries of the index, and their keys."""

from hashlib import sha256
from typing import Literal, NamedTuple

IndexKind = Literal[
    "session",
    "session-end",
    "fight",
    "fight-end",
    "undo",
    "follows",
    "id",
    "import",
    "words",
    "secret",
    "revised",
    "name",
    "note",
    "dispute",
    "overturned",
    "fought",
    "fled",
    "annotation",
    "import-range",
    "import-revision",
    "imported-day",
    "imported-fight",
    "fight-day",
    "rolls-start",
    "rolls-end",
    "hero",
    "thread",
    "recap-edit",
]


class IndexEntry(NamedTuple):
    """An entry that locates event `n`. The meanings of `key` and `value` depend on `kind`.

    - `undo`: `value` is the first event that the undo strikes.
    - `follows`: `key` is an earlier command's event that caused event `n`, or that `n` is about.
    - `words`: `key` is the hash of a player's own words; `value` counts the rolls with
      those words so far.
    - `revised`: `value` is the event that is amended or corrected.
    - `name`: event `n` gives a character a name.
    - `note`: `key` is the id of the character that the note is about.
    - `fought`, `fled`: `key` is the id of the character that enters or flees a fight.
    - `dispute`: `key` is the hash of the name of whoever raised the dispute.
    - `overturned`: event `n` is a ruling that overturns.
    - `annotation`: `value` is the secret command whose text event `n` holds.
    - `import-range`: event `n` is an import's command, and `value` is its last event.
    - `import-revision`: event `n` withdraws an import or merges a character.
    - `imported-day`: the imported events from `n` to `value` happened on the day `key`.
    - `imported-fight`: event `n` starts the imported fight numbered `value`.
    - `fight-day`: the imported fight that event `n` starts was going on during the day `key`.
    - `rolls-start`, `rolls-end`: the ends of a run of public imported rolls that belong to one
      sitting. `value` is the roll's time in its source.
    - `hero`: `key` is the hash of a source's id for the character whose id is `value`.
    - `thread`: event `n` opens or closes a thread. `key` is empty, or the hash of its title.
    - `recap-edit`: event `n` edits the passage whose key has the event `value`.
    """

    kind: IndexKind
    key: str
    n: int
    value: int = 0


def hash_key(*parts: str) -> str:
    """Return a fixed-length index key for `parts`, which may have any length."""
    return sha256("\n".join(parts).encode(errors="replace")).hexdigest()[:32]
