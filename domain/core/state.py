"""State has a game part, which undo rewinds, and a record part, which undo never rewinds.

State is immutable, its dictionaries included: a change makes a new value that shares the rest.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

from msgspec import Struct, field
from msgspec.structs import replace

from rollbook.domain.core import character_map
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.message import CommandLine, Hint


class Value(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True, gc=False):
    """The base class of stored structs. Defaults are omitted from the JSON, so never change one."""


class TurnEdge(Value, frozen=True):
    """The start or the end of a character's next turn."""

    edge: Literal["start", "end"]
    character_id: int = field(name="who")


class ConditionEffect(Value, frozen=True):
    """What a condition from the character `by` does, in a game whose rules read it.

    It `ends` at the edge of a turn, or with the `concentration` of `by`. `resist` lists types of
    damage. `modifiers` pair a stat or a kind of roll with signed notation, `adv` or `dis`.
    """

    by: int | None = None
    ends: TurnEdge | None = None
    resist: tuple[str, ...] = ()
    modifiers: tuple[tuple[str, str], ...] = ()
    concentration: bool = False


class ConditionSource(Value, frozen=True):
    """One application of a condition, made at event `n`, with its duration and modifiers.

    It expires when no `rounds` are left, or at the game time `until`. With neither, it lasts until
    the GM ends it. `modifiers` pair a game-specific code, such as `threat`, with a number.
    `last_counted_at` is the number of the event that last decremented `rounds`.
    """

    condition: str
    n: int
    rounds: int = 0
    until: int | None = None
    modifiers: tuple[tuple[str, int], ...] = ()
    last_counted_at: int = field(default=0, name="counted")
    effect: ConditionEffect | None = None

    @property
    def ends_with_effect(self) -> bool:
        return bool(self.effect and (self.effect.ends or self.effect.concentration))

    @property
    def is_indefinite(self) -> bool:
        return not self.rounds and self.until is None and not self.ends_with_effect

    def outlasts(self, other: ConditionSource) -> bool:
        """Return whether this source, applied now, is sure to last at least as long as `other`."""
        covers_rounds = not self.rounds or 0 < other.rounds <= self.rounds
        covers_clock = self.until is None or (other.until is not None and other.until <= self.until)
        covers_effect = self.effect == other.effect or not (other.effect or self.ends_with_effect)
        return covers_rounds and covers_clock and covers_effect


def merge_sources(sources: Sequence[ConditionSource]) -> ConditionSource | None:
    """Merge the `sources` of one condition: the longest durations, and each code's latest modifier.

    The result has no duration if any source is indefinite. It is None if `sources` is empty.
    """
    if len(sources) < 2:
        return sources[0] if sources else None
    modifiers = {code: value for source in sources for code, value in source.modifiers}
    latest = sources[-1]
    merged = ConditionSource(latest.condition, latest.n, modifiers=tuple(modifiers.items()))
    if any(source.is_indefinite for source in sources):
        return merged
    until = max((source.until for source in sources if source.until is not None), default=None)
    return replace(merged, rounds=max(source.rounds for source in sources), until=until)


class Character(Value, frozen=True, kw_only=True):
    """The fields of every game's sheet. `id` is the number of the event that created the sheet."""

    id: int
    name: str
    player: str = ""
    npc: bool = False
    table_dice: bool = False
    dead: bool = False
    conditions: tuple[str, ...] = ()
    condition_sources: tuple[ConditionSource, ...] = field(default=(), name="terms")
    items: dict[str, int] = {}

    def combine_sources(self, condition: str) -> ConditionSource | None:
        """Merge the stored sources of `condition`. Return None if there are none."""
        sources = [source for source in self.condition_sources if source.condition == condition]
        return merge_sources(sources)

    @property
    def sources_by_condition(self) -> dict[str, list[ConditionSource]]:
        """The stored sources, grouped in one pass."""
        groups: dict[str, list[ConditionSource]] = {}
        for source in self.condition_sources:
            groups.setdefault(source.condition, []).append(source)
        return groups

    def list_combined_sources(self) -> list[ConditionSource]:
        """Return the result of `combine_sources` for each condition that has a stored source."""
        groups = self.sources_by_condition
        merged = (merge_sources(groups.get(condition, ())) for condition in self.conditions)
        return [source for source in merged if source]

    def list_sources(self, condition: str) -> list[ConditionSource]:
        """Return every source of `condition`, which must be spelt as it is on the sheet.

        A sole source with no duration and no modifiers is not stored in `condition_sources`, and is
        returned with an `n` of 0.
        """
        if condition not in self.conditions:
            return []
        return [source for source in self.condition_sources if source.condition == condition] or [
            ConditionSource(condition, 0)
        ]


class Fight(Value, frozen=True):
    """A fight that started at event `n`. `sides` maps each combatant's id to a side, from 1."""

    n: int
    number: int
    title: str
    sides: dict[int, int]


class GameState[C: Character](Value, frozen=True, kw_only=True):
    """The state that all games have. Each game subclasses it to add its own.

    `rules` are the house rules that have been set, `clock` is game time in minutes, and `fights`
    counts the fights started. `hidden` holds the characters that only the GM can see: see
    `domain/core/hidden_characters.py`. `former_names` maps the most recent names of renamed or
    retired characters to their ids.
    """

    characters: Mapping[int, C] = {}
    hidden: Mapping[int, C] = {}
    former_names: dict[str, int] = field(default={}, name="former")
    rules: dict[str, str] = {}
    clock: int = 0
    fights: int = 0
    fight: Fight | None = None

    def get_character(self, character_id: int) -> C:
        """Return the sheet of `character_id`. Raise `Refused` if the character is not in play."""
        try:
            return self.characters[character_id]
        except KeyError:
            raise Refused(
                f"Character #{character_id} is not in play.",
                Hint(t"{CommandLine('show')} lists those who are.", form="Choose someone who is."),
                code="unknown-name",
            ) from None

    def is_in_fight(self, character_id: int) -> bool:
        return self.fight is not None and character_id in self.fight.sides

    @property
    def conceals_numbers(self) -> bool:
        """Whether the players see the GM's characters without their numbers."""
        return False

    def get_player_view(self) -> Self:
        """Return this game as the players see it, or `self` if it conceals no numbers."""
        return self

    def is_concealed(self, character_id: int | None) -> bool:
        """Return whether this is the players' view, and it must omit the character's numbers."""
        return False

    def with_sheet(self, sheet: C) -> Self:
        return replace(self, characters=character_map.set_sheet(self.characters, sheet.id, sheet))

    def without_character(self, character_id: int) -> Self:
        return replace(
            self, characters=character_map.set_sheet(self.characters, character_id, None)
        )

    def amend_sheet(self, character_id: int, **changes: object) -> Self:
        """Return a copy of the game with `changes` applied to the sheet of `character_id`."""
        return self.with_sheet(replace(self.characters[character_id], **changes))


class Session(Value, frozen=True):
    """An open session. `rolls` counts its ledger rolls, and `mix` is the key that derives them."""

    n: int
    number: int
    title: str
    commitment: str
    mix: str
    rolls: int = 0


class WitnessOffer(Value, frozen=True):
    """A witness's commitment: the `hash` of a value that only the witness at `seat` knows."""

    seat: str
    hash: str


class LatestCall(Value, frozen=True):
    """The most recent call for witnesses, made at event `n` for the command at event `through`.

    Once the call is answered, `values` are the witnesses' values and `hash` is its chain hash.
    """

    n: int
    through: int
    offers: tuple[WitnessOffer, ...]
    values: tuple[str, ...] = ()
    hash: str = ""

    @property
    def seats(self) -> list[str]:
        return list(dict.fromkeys(offer.seat for offer in self.offers))


class Dispute(Value, frozen=True):
    n: int
    event: int
    by: str
    reason: str


class RecordState(Value, frozen=True):
    """The part of state that undo never rewinds.

    `name` is the campaign's name, and `campaign` is its id. `settled` is the number of the event
    that ended the last session, which is the limit for undo. `lapses` counts the calls for
    witnesses that have gone unanswered since the last public ledger roll.
    """

    name: str = ""
    campaign: str = ""
    format: int = 0
    revision: int = 0
    sessions: int = 0
    session: Session | None = None
    settled: int = 0
    disputes: tuple[Dispute, ...] = ()
    call: LatestCall | None = None
    lapses: int = 0


class State[G: GameState[Any]](Value, frozen=True):
    """The record state and the game state immediately after event `n`."""

    n: int
    record: RecordState
    game: G


AnyGameState = GameState[Any]
AnyState = State[Any]
