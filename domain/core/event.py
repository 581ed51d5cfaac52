"""The base classes of commands and events, and the event that records a command."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal, Self

from msgspec import field
from msgspec.structs import replace

from rollbook.domain.core.state import RecordState, Value

CURRENT_FORMAT = 3
"""The version of the storage format. A new version may add types, and keys that have a default."""

Privacy = Literal["P", "S", "G"]
"""P is public, S is secret until the session ends, and G is visible only to the GM."""

DiceSource = Literal["ledger", "table", "imported"]


class Tagged(Value, frozen=True, tag_field="type"):
    """A stored value whose JSON has a `type` tag: a command or an event."""

    @property
    def type(self) -> str:
        """The stable name of this type in the record."""
        return str(self.__struct_config__.tag)

    @property
    def survives_undo(self) -> bool:
        """Whether this command or event stays in effect when it is within the range of an undo."""
        return False


class Part(Value, frozen=True):
    """One named term of a sum, such as `dex 4` in a pool, a total or a target number."""

    code: str
    value: int
    name: str = ""


class CitedRoll(Value, frozen=True):
    """A copy of the roll at event `n`, for a command to use.

    `verify` checks it against that roll.
    """

    n: int
    faces: tuple[int, ...]
    source: DiceSource
    total: int | None = None
    index: int = 0
    words: str = ""
    count: int = 0
    call: int = 0


class Command(Tagged, frozen=True, kw_only=True):
    """A request with its names resolved to ids, so that it can be run again from state alone.

    `intent` is the purpose that its author stated. A `hidden` command is visible only to the GM.
    Its rule can read the hidden characters, and may change only them.
    """

    intent: str = field(default="", name="for")
    hidden: bool = False

    @property
    def privacy(self) -> Privacy:
        return "G" if self.hidden else "S" if self.is_secret else "P"

    @property
    def is_secret(self) -> bool:
        return False

    def should_attach_intent(self, event: Event) -> bool:
        """Return whether `event` should carry `intent`. Only the first such event gets it."""
        return True

    @property
    def cited_rolls(self) -> tuple[CitedRoll, ...]:
        """The earlier rolls whose values this command uses."""
        return ()

    def with_cited_rolls(self, cited_rolls: Sequence[CitedRoll]) -> Self:
        """Return a copy of this command with its `cited_rolls` replaced, in the same order."""
        return self

    @property
    def answers(self) -> int | None:
        """The number of the event that this command replies to.

        The command is stale if that event no longer awaits a reply.
        """
        return None

    @property
    def actor_id(self) -> int | None:
        """The id of the character who acts, and for whom any dice are rolled."""
        return None

    @property
    def actor_ids(self) -> tuple[int, ...]:
        """The ids of all who act. A player may submit the command only if they play them all."""
        return () if self.actor_id is None else (self.actor_id,)

    def apply_to_record(self, record: RecordState, n: int) -> RecordState:
        """Return `record` after this command is stored as event `n`.

        Only a call for witnesses and its answers change the record state without emitting an event.
        """
        return record


class RollingCommand(Command, frozen=True, kw_only=True):
    """A command that may roll dice.

    `dice` are typed faces, in the order needed. They are used for every roll, or with `ask` only
    for the rolls of players' characters. `dice_of` pairs a character's id with typed faces for that
    character only. `words` are a player's own words, which are mixed into ledger dice so that the
    GM cannot predict them.
    """

    dice: tuple[int, ...] = ()
    dice_of: tuple[tuple[int, tuple[int, ...]], ...] = ()
    ask: bool = False
    words: str = ""

    @property
    def has_faces(self) -> bool:
        return bool(self.dice or self.dice_of)


class ConcealableCommand(RollingCommand, frozen=True, kw_only=True):
    """A rolling command that changes no game state, and so may be secret."""

    secret: bool = False

    @property
    def is_secret(self) -> bool:
        return self.secret

    def redact(self, game: Any) -> Self:
        """Return the command without its free text. It must give the same dice and outcome.

        A subclass that has text besides `intent` extends this.
        """
        return replace(self, intent="")


class Event(Tagged, frozen=True, kw_only=True):
    """Something that happened in the campaign. `Decision.emit` sets the fields of this base class.

    `n` is the event's number in the record, and `cause` is the number of the event that led to it.
    Only a secret event has a `blind`: a random salt that prevents guessing its content from its
    hash. `intent` and `hidden` are copied from its command.
    """

    n: int = 0
    cause: int = 0
    blind: str = ""
    intent: str = field(default="", name="for")
    hidden: bool = False

    @property
    def privacy(self) -> Privacy:
        if not self.blind:
            return "P"
        return "G" if self.hidden else "S"

    @property
    def amendable_text(self) -> str:
        """The text that the author may amend, such as a post's text or a roll's stated purpose."""
        return self.intent

    def with_amended_text(self, text: str) -> Self:
        """Return a copy of this event with `text` as its `amendable_text`."""
        return replace(self, intent=text)

    @property
    def referenced_event(self) -> int | None:
        """The number of an earlier event that this one refers to, other than its cause."""
        return None

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        """The ids of the characters who act in this event or are affected by it."""
        return ()

    @property
    def begins_turn(self) -> bool:
        """Whether a character's turn begins with this event."""
        return False


class TextEvent(Event, frozen=True):
    """An event whose main content is its text, such as a note or a post."""

    text: str

    @property
    def amendable_text(self) -> str:
        return self.text

    def with_amended_text(self, text: str) -> Self:
        return replace(self, text=text)


class GameEvent(Event, frozen=True):
    """An event that changes the game part of state. `apply` must not consult any rule."""

    def apply(self, game: Any) -> Any:
        raise NotImplementedError


class GmStateEvent(GameEvent, frozen=True):
    """An event of a `hidden` command that changes game state which no public rule reads."""


class CharacterEvent(Event, frozen=True):
    """An event about one character. A subclass that names more extends `character_ids_involved`."""

    character_id: int = field(name="who")

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        return (self.character_id,)


class CharacterGameEvent(CharacterEvent, GameEvent, frozen=True):
    """An event about one character that changes the game part of state."""


def omit_none(*ids: int | None) -> tuple[int, ...]:
    return tuple(character_id for character_id in ids if character_id is not None)


class RecordEvent(Event, frozen=True):
    """An event that changes the record part of state."""

    def apply(self, record: RecordState) -> RecordState:
        raise NotImplementedError


class CommandRecorded[AnyCommand: Command](RecordEvent, frozen=True, tag="command"):
    """The event that records a command, its author and its time.

    If the caller chose the `id`, `request` is a digest of the request, which distinguishes a retry
    from a different command that reuses the id. If one request produces several commands, the later
    ones have the first one's event number in `part_of`. A command with witnessed dice has the event
    number of its `call`, and the random `value` that the ledger contributed. `player_seat` is true
    if the command's own words came from a player's seat in the room.
    """

    author: str
    at: datetime
    id: str
    format: int
    revision: int
    command: AnyCommand
    request: str = ""
    part_of: int = 0
    call: int = 0
    value: str = ""
    player_seat: bool = False

    @property
    def survives_undo(self) -> bool:
        return self.command.survives_undo

    @property
    def privacy(self) -> Privacy:
        return self.command.privacy

    @property
    def own_words(self) -> str:
        return self.command.words if isinstance(self.command, RollingCommand) else ""

    def apply(self, record: RecordState) -> RecordState:
        if self.format > record.format or self.revision > record.revision:
            record = replace(record, format=self.format, revision=self.revision)
        return self.command.apply_to_record(record, self.n)


class Withheld(Event, frozen=True, tag="withheld"):
    """The placeholder that a player sees instead of a secret event. It is never stored."""

    kept_as: Privacy

    @property
    def privacy(self) -> Privacy:
        return self.kept_as
