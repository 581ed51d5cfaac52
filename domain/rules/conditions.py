"""Named conditions, which expire or are ended by the GM, and the `kill` command.

A condition can be applied several times. It lasts as long as any of those sources does.
"""

from collections.abc import Iterable, Sequence

from msgspec import field
from msgspec.structs import replace

from rollbook.domain.core import limits, names
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import CharacterGameEvent, Command, Event
from rollbook.domain.core.message import CommandLine, Flag, Hint
from rollbook.domain.core.revisions import CONDITION_HAS_ONE_SOURCE
from rollbook.domain.core.state import (
    AnyGameState,
    Character,
    ConditionEffect,
    ConditionSource,
    GameState,
)
from rollbook.domain.decision import AnyDecision
from rollbook.domain.system import Rules


class AddCondition(Command, frozen=True, tag="condition-add"):
    """Apply a condition.

    It expires after `rounds` of a fight or `minutes` of game time, if given.
    """

    character_ids: tuple[int, ...] = field(name="who")
    condition: str
    rounds: int | None = None
    minutes: int | None = None
    modifiers: tuple[tuple[str, int], ...] = ()
    effect: ConditionEffect | None = None


class EndCondition(Command, frozen=True, tag="condition-end"):
    character_ids: tuple[int, ...] = field(name="who")
    condition: str


class Kill(Command, frozen=True, tag="kill"):
    character_ids: tuple[int, ...] = field(name="who")


class ConditionAdded(CharacterGameEvent, frozen=True, tag="condition-added"):
    """A new source of the condition. See `ConditionSource` for the fields.

    It replaces the character's earlier sources of the condition, except those whose `n` is in
    `retained`.
    """

    condition: str
    rounds: int = 0
    until: int | None = None
    modifiers: tuple[tuple[str, int], ...] = ()
    retained: tuple[int, ...] = ()
    effect: ConditionEffect | None = None

    def apply(self, game: AnyGameState) -> AnyGameState:
        sources = game.characters[self.character_id].list_sources(self.condition)
        retained = [source for source in sources if source.n in self.retained]
        sheet = _remove_condition(game.characters[self.character_id], self.condition)
        if self.rounds or self.until is not None or self.modifiers or self.effect or retained:
            new_source = ConditionSource(
                self.condition, self.n, self.rounds, self.until, self.modifiers, effect=self.effect
            )
            sheet = replace(
                sheet, condition_sources=(*sheet.condition_sources, *retained, new_source)
            )
        return game.with_sheet(replace(sheet, conditions=(*sheet.conditions, self.condition)))


class ConditionCounted(CharacterGameEvent, frozen=True, tag="condition-counted"):
    """A source of the condition has `rounds` left. With 0 it has expired, but another remains.

    If the condition has several sources, `source` is the number of the event that added this one.
    """

    condition: str
    rounds: int
    source: int | None = None

    def apply(self, game: AnyGameState) -> AnyGameState:
        sources = []
        for source in game.characters[self.character_id].condition_sources:
            if source.condition != self.condition or self.source not in (None, source.n):
                sources.append(source)
            elif self.rounds:
                sources.append(replace(source, rounds=self.rounds, last_counted_at=self.n))
        return game.amend_sheet(self.character_id, condition_sources=tuple(sources))


class ConditionEnded(CharacterGameEvent, frozen=True, tag="condition-ended"):
    """The condition ended. If it expired, `began` is the number of the event that added it."""

    condition: str
    began: int | None = None

    @property
    def referenced_event(self) -> int | None:
        return self.began

    def apply(self, game: AnyGameState) -> AnyGameState:
        return game.with_sheet(
            _remove_condition(game.characters[self.character_id], self.condition)
        )


class Died(CharacterGameEvent, frozen=True, tag="died"):
    def apply(self, game: AnyGameState) -> AnyGameState:
        return game.amend_sheet(self.character_id, dead=True)


def find_condition(sheet: Character, condition: str) -> str | None:
    """Return `condition` as it is spelt on `sheet`, or None if the character does not have it."""
    key = names.make_key(condition)
    return next((name for name in sheet.conditions if names.make_key(name) == key), None)


def select_living[C: Character](game: GameState[C], character_ids: Sequence[int]) -> list[C]:
    """Return the sheets of the characters who are not dead. Raise `Refused` if all are dead."""
    sheets = [game.get_character(character_id) for character_id in character_ids]
    if alive := [sheet for sheet in sheets if not sheet.dead]:
        return alive
    message = f"{_format_subject_and_verb(sheets, 'is', 'are')} already dead"
    raise Refused(
        f"{message}.",
        Hint(
            t"If that is a mistake, use {CommandLine('undo')} or {CommandLine('adjust')}.",
            form="If that is a mistake, the GM can undo or correct it.",
        ),
    )


def add_condition(decision: AnyDecision, command: AddCondition) -> None:
    """Add a source of the condition to each character, except where it would have no effect."""
    sheets = [decision.game.get_character(character_id) for character_id in command.character_ids]
    condition = limits.validate_text(command.condition, "A condition").strip()
    rounds, until = 0, None
    if command.rounds is not None:
        rounds = limits.parse_integer(
            command.rounds, Flag("--rounds", "The number of rounds"), minimum=1
        )
    if command.minutes is not None:
        until = decision.game.clock + limits.parse_integer(
            command.minutes, "The minutes", minimum=1
        )
    affected = [
        sheet
        for sheet in sheets
        if rounds
        or until
        or command.effect
        or not has_indefinite_condition(decision, sheet, condition)
    ]
    if not affected:
        existing_name = find_condition(sheets[0], condition)
        raise Refused(
            f"{_format_subject_and_verb(sheets, 'already has', 'already have')} the condition "
            f"{existing_name}."
        )
    for sheet in affected:
        name = find_condition(sheet, condition) or condition
        existing_source = sheet.combine_sources(name)
        modifiers = existing_source.modifiers if existing_source else command.modifiers
        source = ConditionSource(name, 0, rounds, until, modifiers, effect=command.effect)
        add_condition_source(decision, sheet.id, source)


def has_indefinite_condition(decision: AnyDecision, sheet: Character, condition: str) -> bool:
    """Return whether another indefinite source would fail to extend `condition` on `sheet`."""
    if (name := find_condition(sheet, condition)) is None:
        return False
    if decision.uses_old_rule(CONDITION_HAS_ONE_SOURCE):
        return True
    return any(source.is_indefinite for source in sheet.list_sources(name))


def add_condition_source(
    decision: AnyDecision,
    character_id: int,
    new_source: ConditionSource,
    cause: Event | None = None,
) -> None:
    """Emit `new_source` for the character.

    Earlier sources remain, unless `new_source` makes them redundant.
    """
    retained: tuple[int, ...] = ()
    if not decision.uses_old_rule(CONDITION_HAS_ONE_SOURCE):
        codes = dict(new_source.modifiers).keys()
        retained = tuple(
            source.n
            for source in decision.game.characters[character_id].list_sources(new_source.condition)
            if not (new_source.outlasts(source) and dict(source.modifiers).keys() <= codes)
        )
    added = ConditionAdded(
        character_id,
        new_source.condition,
        new_source.rounds,
        new_source.until,
        new_source.modifiers,
        retained,
        new_source.effect,
    )
    decision.emit(added, cause)


def end_condition(decision: AnyDecision, command: EndCondition) -> None:
    """End the condition for each member of the group who has it."""
    sheets = [decision.game.get_character(character_id) for character_id in command.character_ids]
    names_by_key = {names.make_key(name): name for sheet in sheets for name in sheet.conditions}
    owner = sheets[0].name if len(sheets) == 1 else "that group"
    noun = f"condition of {owner}'s called"
    condition = names.resolve_name(command.condition, names_by_key.values(), noun, by_any_word=True)
    for sheet in sheets:
        if name := find_condition(sheet, condition):
            decision.emit(ConditionEnded(sheet.id, name))


def decrement_condition_rounds(
    decision: AnyDecision, character_ids: Iterable[int], round_start: int
) -> None:
    """Subtract one round from the characters' conditions, for the round begun at `round_start`.

    Skip a source that was added or decremented since that event.
    """
    for sheet in [decision.game.characters[character_id] for character_id in character_ids]:
        for source in (
            source
            for source in sheet.condition_sources
            if max(source.n, source.last_counted_at) < round_start
        ):
            if source.rounds == 1:
                expire_source(decision, sheet.id, source)
            elif source.rounds:
                source_n = source.n if len(sheet.list_sources(source.condition)) > 1 else None
                decision.emit(
                    ConditionCounted(sheet.id, source.condition, source.rounds - 1, source_n)
                )


def expire_round_conditions(
    decision: AnyDecision, character_ids: Iterable[int], cause: Event | None = None
) -> None:
    """Expire every source that is measured in rounds.

    Rounds are short, so all of them elapse when a fight ends, or when time passes outside a fight.
    """
    for sheet in [decision.game.characters[character_id] for character_id in character_ids]:
        for source in sheet.condition_sources:
            if source.rounds:
                expire_source(decision, sheet.id, source, cause)


def expire_timed_conditions(
    decision: AnyDecision, character_ids: Iterable[int], cause: Event
) -> None:
    for sheet in [decision.game.characters[character_id] for character_id in character_ids]:
        for source in sheet.condition_sources:
            if source.until is not None and source.until <= decision.game.clock:
                expire_source(decision, sheet.id, source, cause)


def expire_source(
    decision: AnyDecision, character_id: int, source: ConditionSource, cause: Event | None = None
) -> None:
    """Remove the expired `source`. The condition ends with its last source."""
    if len(decision.game.characters[character_id].list_sources(source.condition)) > 1:
        decision.emit(ConditionCounted(character_id, source.condition, 0, source.n), cause)
    else:
        decision.emit(ConditionEnded(character_id, source.condition, source.n), cause)


def kill_characters(decision: AnyDecision, command: Kill) -> None:
    for sheet in select_living(decision.game, command.character_ids):
        decision.system.on_sheet_changed(decision, sheet.id, decision.emit(Died(sheet.id)))


def _remove_condition[C: Character](sheet: C, condition: str) -> C:
    return replace(
        sheet,
        conditions=tuple(name for name in sheet.conditions if name != condition),
        condition_sources=tuple(
            source for source in sheet.condition_sources if source.condition != condition
        ),
    )


def _format_subject_and_verb(
    sheets: Sequence[Character], singular_verb: str, plural_verb: str
) -> str:
    return (
        f"{names.format_list([sheet.name for sheet in sheets])} "
        f"{singular_verb if len(sheets) == 1 else plural_verb}"
    )


RULES: Rules = {AddCondition: add_condition, EndCondition: end_condition, Kill: kill_characters}
EVENTS = (ConditionAdded, ConditionCounted, ConditionEnded, Died)
