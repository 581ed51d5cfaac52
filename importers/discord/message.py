"""The structure of a Discord message, and of a roll that a bot made in one."""

from datetime import datetime
from typing import NamedTuple

from msgspec import Struct

from rollbook.domain.imported.participant import Role
from rollbook.importers.parsed_rolls import SourceRoll


class User(Struct, frozen=True, rename="camel"):
    id: str = ""
    name: str = ""
    nickname: str | None = None
    is_bot: bool = False

    @property
    def display_name(self) -> str:
        return self.nickname or self.name


class EmbedField(Struct, frozen=True):
    name: str = ""
    value: str = ""


class EmbedFooter(Struct, frozen=True):
    text: str | None = ""


class Embed(Struct, frozen=True):
    title: str | None = ""
    description: str | None = ""
    fields: tuple[EmbedField, ...] = ()
    footer: EmbedFooter | None = None


class Interaction(Struct, frozen=True):
    user: User


class Reference(Struct, frozen=True, rename="camel"):
    message_id: str | None = None


class Message(Struct, frozen=True):
    """A message in DiscordChatExporter's JSON format."""

    timestamp: str
    author: User
    id: str = ""
    content: str = ""
    embeds: tuple[Embed, ...] = ()
    mentions: tuple[User, ...] = ()
    interaction: Interaction | None = None
    reference: Reference | None = None


class SentMessage(NamedTuple):
    """A message with its `position` in the file, and its time in UTC."""

    position: int
    sent_at: datetime
    message: Message


class BotRoll(Struct, frozen=True):
    """A roll made by a bot. `roller_name` is empty if the bot names no roller.

    If `is_target_roll`, the roll belongs to a target, and not to the user who requested it.
    `roller_role` is None if `roller_name` is a user's and not a character's. `line` is the line of
    the message that shows the roll.
    """

    roll: SourceRoll
    roller_name: str = ""
    is_target_roll: bool = False
    roller_role: Role | None = None
    line: str = ""
