"""A character sheet as read from a file, whatever its format."""

from collections.abc import Callable

from msgspec import Struct, field

from rollbook.domain.core.message import Flag, Hint, Message
from rollbook.domain.rules.characters import TraitPairs

IGNORE_HINT = Hint(
    t"{Flag('--ignore')} KEY leaves a key or a column out.",
    form=t"To skip a key or a column, name it in {Flag('--ignore')}.",
)


class FileSheet(Struct, frozen=True):
    """A character sheet as read from a file. `location` is its position, for error messages.

    `hidden` is whether the file marks the character as GM-only, or None if it does not say.
    With `starts_hidden`, a new character is hidden, but one who is already public may be updated.
    `unmapped` names what the file says of the character and `traits` do not.
    """

    name: str
    traits: TraitPairs
    location: str
    hidden: bool | None = None
    starts_hidden: bool = False
    unmapped: tuple[str, ...] = ()


class ParsedSheets(Struct):
    sheets: list[FileSheet] = field(default_factory=list)
    notes: list[Message] = field(default_factory=list)


class SheetFormat(Struct, frozen=True):
    """A game-specific format of character sheets.

    `parse_text` takes a file's text and its name. `normalize_sheet` is applied to every sheet,
    whatever its format: it renames keys to the game's own, and appends a note for each value that
    it omits. With `accepts_creatures`, Foundry's actors and a bestiary's monsters are read too.
    """

    parse_text: Callable[[str, str], ParsedSheets]
    normalize_sheet: Callable[[FileSheet, list[Message]], FileSheet]
    accepts_creatures: bool = False
