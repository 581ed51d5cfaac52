"""Dice whose count is known before they are rolled, as the rules of a game specify them."""

from collections.abc import Sequence

from msgspec import Struct


class DiceSpec(Struct, frozen=True):
    """Dice of one kind to roll. With `keep`, only that many of the highest, or `lowest`, count."""

    count: int
    sides: int
    keep: int | None = None
    lowest: bool = False
    minus: bool = False

    def get_dropped_indexes(self, faces: Sequence[int]) -> tuple[int, ...]:
        """Return the indexes of the `faces` that are not kept."""
        if self.keep is None:
            return ()
        best_first = sorted(range(len(faces)), key=faces.__getitem__, reverse=not self.lowest)
        return tuple(sorted(best_first[self.keep :]))


class DiceSum(Struct, frozen=True):
    """A plain sum of dice and numbers, such as `4d6kh3+1d4-1`."""

    dice_specs: tuple[DiceSpec, ...]
    modifier: int
