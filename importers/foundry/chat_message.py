"""A Foundry chat message as it is stored, and a roll together with its message's details."""

from datetime import datetime
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from rollbook.domain.imported.participant import Participant
from rollbook.importers.foundry.card import CardRoll


class Speaker(Struct):
    alias: str | None = ""
    actor: Any = None
    token: Any = None
    scene: Any = None


class ChatMessage(Struct):
    """Foundry 12 renamed `user` to `author` and the numeric `type` to `style`."""

    id: str | int | None = field(name="_id", default="")
    deleted: bool = field(name="$$deleted", default=False)
    stats: Any = field(name="_stats", default=None)
    type: Any = None
    style: Any = None
    user: Any = None
    author: Any = None
    timestamp: Any = None
    speaker: Speaker | None = None
    flavor: str | None = ""
    content: str | float | None = ""
    whisper: Any = None
    blind: Any = None
    roll: Any = None
    rolls: list[Any] | None = None
    flags: Any = None
    system: Any = None

    @property
    def user_id(self) -> str:
        return convert_to_id(self.author or self.user)

    @property
    def html(self) -> str:
        return str(self.content or "")

    @property
    def is_secret(self) -> bool:
        return bool(self.whisper or self.blind)

    @property
    def roll_records(self) -> list[Any]:
        return self.rolls or ([self.roll] if self.roll else [])

    def get_flag(self, *path: str) -> object:
        return get_nested_value(self.flags, *path)


class MessageRoll(Struct):
    """A roll with its import `key`. `roller` is set if the message has the roller's id."""

    card_roll: CardRoll
    key: str
    roller_name: str
    player: str
    rolled_at: datetime | None
    is_deleted: bool
    roller: Participant | None = None

    @property
    def total(self) -> int | None:
        return self.card_roll.roll.total

    @property
    def is_secret(self) -> bool:
        return self.card_roll.roll.secret

    def set_label(self, label: str) -> None:
        self.card_roll.roll = replace(self.card_roll.roll, label=label)

    def mark_secret(self) -> None:
        self.card_roll.roll = replace(self.card_roll.roll, secret=True)


def get_nested_value(value: object, *path: str) -> object:
    """Return the value at `path` in nested dictionaries, or None if there is none."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def convert_to_id(value: object) -> str:
    """Return `value` if it can be a document's id, and otherwise an empty string."""
    return value if isinstance(value, str) else ""
