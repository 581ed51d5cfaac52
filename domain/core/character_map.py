"""An immutable mapping from character id to sheet, in the order that characters were added.

Undo and the projections keep the game state from before each event. If every change copied the
whole mapping, each state would cost 70 KB in a campaign with 2,000 characters. A large mapping is
therefore stored as a shared base and a small overlay of changes.
"""

from collections.abc import ItemsView, Iterator, Mapping, ValuesView

_MAX_COPIED_ENTRIES = 48


class _Overlay[T](Mapping[int, T]):
    """A `base` mapping that many states share, with `changes` on top. None marks a removed key."""

    __slots__ = ("base", "changes")

    def __init__(self, base: Mapping[int, T], changes: dict[int, T | None]) -> None:
        self.base, self.changes = base, changes

    def __getitem__(self, character_id: int) -> T:
        sheet = (
            self.changes[character_id] if character_id in self.changes else self.base[character_id]
        )
        if sheet is None:
            raise KeyError(character_id)
        return sheet

    def __iter__(self) -> Iterator[int]:
        return iter(self._to_dict())

    def __len__(self) -> int:
        return len(self._to_dict())

    def __eq__(self, other: object) -> bool:
        if type(other) is _Overlay and other.base is self.base:
            return all(self.get(key) == other.get(key) for key in {*self.changes, *other.changes})
        return self._to_dict() == other

    def items(self) -> ItemsView[int, T]:
        return self._to_dict().items()

    def values(self) -> ValuesView[T]:
        return self._to_dict().values()

    def _to_dict(self) -> dict[int, T]:
        return _copy_with_changes(self.base, self.changes)


def set_sheet[T](
    characters: Mapping[int, T], character_id: int, sheet: T | None
) -> Mapping[int, T]:
    """Return a copy of `characters` with `sheet` at `character_id`. None removes the entry."""
    if type(characters) is _Overlay:
        changes = {**characters.changes, character_id: sheet}
        if len(changes) > _MAX_COPIED_ENTRIES:
            return _copy_with_changes(characters.base, changes)
        return _Overlay(characters.base, changes)
    if len(characters) > _MAX_COPIED_ENTRIES:
        return _Overlay(characters, {character_id: sheet})
    return (
        _copy_with_changes(characters, {character_id: None})
        if sheet is None
        else {**characters, character_id: sheet}
    )


def list_changed_ids[T](before: Mapping[int, T], after: Mapping[int, T]) -> list[int]:
    """Return the ids of the characters that are new in `after`, or whose sheet has changed."""
    if before is after:
        return []
    (old_base, old_changes), (new_base, new_changes) = _split_overlay(before), _split_overlay(after)
    candidate_ids = sorted({*old_changes, *new_changes}) if old_base is new_base else after
    return [
        character_id
        for character_id in candidate_ids
        if character_id in after and after[character_id] is not before.get(character_id)
    ]


def _split_overlay[T](
    characters: Mapping[int, T],
) -> tuple[Mapping[int, T], Mapping[int, T | None]]:
    return (
        (characters.base, characters.changes) if type(characters) is _Overlay else (characters, {})
    )


def _copy_with_changes[T](
    characters: Mapping[int, T], changes: Mapping[int, T | None]
) -> dict[int, T]:
    copy = {**characters}
    for character_id, sheet in changes.items():
        if sheet is None:
            copy.pop(character_id, None)
        else:
            copy[character_id] = sheet
    return copy
