"""The sides of a fight: their names, their members and their colours."""

from collections import Counter
from collections.abc import Mapping, Sequence

from msgspec import Struct

from rollbook.domain.core.names import format_list
from rollbook.projections.replay.analysis.frames import Frame
from rollbook.projections.text.english import format_count


class Side(Struct, frozen=True):
    """A side of a fight. `member_ids` are all who were on it when the fight ended or they left.

    `colour` is a 1-based index into the page's colours. The side with the most player characters
    always has colour 1.
    """

    number: int
    name: str
    member_ids: tuple[int, ...]
    colour: int


def build_sides(frames: Sequence[Frame], names: Mapping[int, str]) -> tuple[Side, ...]:
    """Return the sides in order of number. `frames` must not include undone frames."""
    side_by_character = frames[-1].side_by_character
    side_numbers = sorted(set(side_by_character.values()))
    hero_counts = _count_heroes_by_side(frames)
    hero_side = max(side_numbers, key=lambda number: hero_counts[number])
    colour_order = [hero_side, *(number for number in side_numbers if number != hero_side)]
    sides = []
    for number in side_numbers:
        member_ids = tuple(
            character_id for character_id, side in side_by_character.items() if side == number
        )
        member_names = [names[character_id] for character_id in member_ids if character_id in names]
        if len(member_names) > 3:
            member_names = [*member_names[:2], format_count(len(member_names) - 2, "other")]
        sides.append(
            Side(number, format_list(member_names), member_ids, colour_order.index(number) + 1)
        )
    return tuple(sides)


def _count_heroes_by_side(frames: Sequence[Frame]) -> Counter[int]:
    """Count each side's player characters, by the `npc` flag that each had on joining the fight."""
    is_hero: dict[int, bool] = {}
    for frame in frames:
        for character_id in frame.changed_ids:
            if character_id not in is_hero and character_id in frame.cards:
                is_hero[character_id] = not frame.step.after.game.characters[character_id].npc
    return Counter(
        side
        for character_id, side in frames[-1].side_by_character.items()
        if is_hero.get(character_id)
    )
