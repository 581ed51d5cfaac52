"""Counting faces in one pass over the events, without computing the campaign state."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from rollbook.domain.core import limits
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import CommandRecorded, DiceSource, Event
from rollbook.domain.core.names import make_character_key
from rollbook.domain.core.roll import Dice, Rolled
from rollbook.projections.fairness.roster import Roster
from rollbook.projections.fairness.selection import has_selected_faces
from rollbook.projections.fairness.typed_faces import FaceCorrections

_MAX_COUNTED_SIDES = 1_000


class Tally:
    """The faces of one roller's dice of one type, from one source.

    `character_name` and `player` are None if unknown. A die with very many sides rarely repeats a
    face, so its faces are stored in an array, which takes less memory than a count per face.
    """

    def __init__(
        self,
        sides: int,
        source: DiceSource,
        character_name: str | None = None,
        *,
        fate: bool = False,
    ) -> None:
        self.sides = sides
        self.source = source
        self.character_name = character_name
        self.fate = fate
        self.player: str | None = None
        self.count = self.roll_count = 0
        self._face_counts: dict[int, int] = defaultdict(int)
        self._face_list = array("I")

    def add_roll(self, faces: Sequence[int]) -> None:
        """Count the `faces` of one roll."""
        self.count += len(faces)
        self.roll_count += 1
        if self.sides > _MAX_COUNTED_SIDES:
            self._face_list.extend(faces)
            return
        for face in faces:
            self._face_counts[face] += 1

    def get_person_name(self, *, by_player: bool) -> str | None:
        """Return the character's name or, with `by_player`, the player's name if it is known."""
        return (self.player or self.character_name) if by_player else self.character_name

    def __iter__(self) -> Iterator[tuple[int, int]]:
        """Yield `(face, count)` pairs. A face may occur in more than one pair."""
        yield from self._face_counts.items()
        yield from ((face, 1) for face in self._face_list)


class FaceCounts(Struct, frozen=True):
    """All the tallies of a record.

    `characters` and `players` name everyone, including those who never rolled.
    """

    tallies: tuple[Tally, ...]
    characters: tuple[str, ...]
    players: tuple[str, ...]


class _Roller(NamedTuple):
    """The identity that rolls are grouped by.

    `character` is an id, or else the name on the roll. `player` is the player that the roll or its
    command names. `assignment_number` is the number of the last event that set the character's
    player.
    """

    character: int | str | None
    player: str
    assignment_number: int


_TallyKey = tuple[_Roller, int, bool, DiceSource]
"""The roller, the sides, whether it is a Fate die, and the source."""


def count_faces(
    events: Iterable[Event],
    *,
    gm: bool = False,
    should_count: Callable[[Rolled], bool] = lambda roll: True,
) -> FaceCounts:
    """Tally every die rolled in `events` under its roller's latest name.

    Struck and dropped dice are included.

    Secret rolls are counted only if `gm`. Physical dice are counted last, because a later event may
    correct their faces.
    """
    tallies: dict[_TallyKey, Tally] = {}
    roster, author = Roster(), ""
    corrections = FaceCorrections()
    physical_rolls: list[tuple[Rolled, _Roller]] = []
    for event in events:
        corrections.read_event(event)
        if isinstance(event, CommandRecorded):
            author = event.author
        elif not isinstance(event, Rolled):
            if gm or not event.hidden:
                roster.read_event(event)
        elif not event.kept and (gm or not event.is_secret) and should_count(event):
            roller = _identify_roller(event, author, roster)
            if event.source == "table":
                physical_rolls.append((event, roller))
            elif not has_selected_faces(event):
                _tally_roll(event, event.dice, roller, tallies)
    for roll, roller in physical_rolls:
        _tally_roll(roll, corrections.get_corrected_dice(roll), roller, tallies)
    return _resolve_names(tallies, roster)


def _identify_roller(roll: Rolled, author: str, roster: Roster) -> _Roller:
    """Return the roller of `roll`.

    The command's `author` is used only if the roll has no character, because a GM often rolls for
    the players.
    """
    character = roll.character or roll.roller_name
    player = ""
    if roll.origin:
        player = roll.origin.player
    elif not character:
        player = author
    return _Roller(character, player, roster.get_last_assignment_number(roll.character))


def _tally_roll(
    roll: Rolled, terms: Sequence[Dice], roller: _Roller, tallies: dict[_TallyKey, Tally]
) -> None:
    for dice in terms:
        if not dice.faces:
            continue
        if not 1 <= min(dice.faces) <= max(dice.faces) <= dice.sides <= limits.MAX_SIDES:
            raise Refused(
                f"#{roll.n} holds a face that its die cannot show. Run `verify`.", code="damaged"
            )
        key = (roller, dice.sides, dice.fate, roll.source)
        if key not in tallies:
            tallies[key] = Tally(dice.sides, roll.source, roll.roller_name, fate=dice.fate)
        tallies[key].add_roll(dice.faces)


def _resolve_names(tallies: dict[_TallyKey, Tally], roster: Roster) -> FaceCounts:
    """Set each tally's latest character name and its player.

    Characters with equal names are merged.
    """
    latest_names = roster.get_names()
    characters = {make_character_key(name): name for name in latest_names.values()}
    players = {make_character_key(name): name for name in roster.list_players()}
    for (roller, *_), tally in tallies.items():
        name, player = tally.character_name, roller.player
        if isinstance(roller.character, int):
            name = latest_names.get(roller.character, name)
            player = player or roster.get_player(roller.character, roller.assignment_number)
        tally.character_name = (
            characters.setdefault(make_character_key(name), name) if name else None
        )
        tally.player = players.setdefault(make_character_key(player), player) if player else None
    for tally in tallies.values():
        if tally.character_name and not tally.player:
            # A log may name a roller who is also a player, and give no player for the roll.
            tally.player = players.get(make_character_key(tally.character_name))
    return FaceCounts(tuple(tallies.values()), tuple(characters.values()), tuple(players.values()))
