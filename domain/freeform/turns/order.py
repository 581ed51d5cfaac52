"""Rounds and turns: whose turn it is, delaying it, and moving someone in the order.

Everyone acts once in a round, however the order changes: the next turn goes to the first in the
order who can act and has not, and the round ends when there is no such character.
"""

from collections.abc import Collection, Sequence

from msgspec import field
from msgspec.structs import replace

from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import (
    CharacterEvent,
    CharacterGameEvent,
    Command,
    GameEvent,
    RollingCommand,
)
from rollbook.domain.core.message import CommandLine, Flag, Hint
from rollbook.domain.core.revisions import TURNS_FOLLOW_POSITION
from rollbook.domain.core.state import TurnEdge
from rollbook.domain.decision import Decision
from rollbook.domain.freeform.actions.effects import SURPRISED, expire_turn_conditions, is_surprised
from rollbook.domain.freeform.actions.resources import refill_meters
from rollbook.domain.freeform.state import FreeformState, InitiativeScore, Turns, TurnSlot
from rollbook.domain.rules.conditions import (
    ConditionEnded,
    decrement_condition_rounds,
    find_condition,
)
from rollbook.domain.rules.fights import require_fight
from rollbook.domain.system import Rules


class NextTurn(RollingCommand, frozen=True, tag="next"):
    """End a character's turn, and roll any latecomer's initiative.

    `answers` is the number of the event that began the turn.
    """

    character_id: int = field(name="who")
    answers: int

    @property
    def actor_id(self) -> int:
        return self.character_id


class Delay(Command, frozen=True, tag="delay"):
    """Postpone a character's turn until `after` has acted, or by default until the round's end.

    `answers` is the number of the event that began the turn.
    """

    character_id: int = field(name="who")
    answers: int
    after: int | None = None

    @property
    def actor_id(self) -> int:
        return self.character_id


class Move(Command, frozen=True, tag="order"):
    character_id: int = field(name="who")
    beside: int
    before: bool = False


class RoundBegan(GameEvent, frozen=True, tag="round-began"):
    number: int

    def apply(self, game: FreeformState) -> FreeformState:
        return game.with_turns(round=self.number, current=None, acted=())


class TurnBegan(CharacterGameEvent, frozen=True, tag="turn-began"):
    """A character's turn began. `ended` lists those whose turns are over, excluding delayed turns.

    Under `TURNS_FOLLOW_POSITION`, `ended` also lists those who were skipped.
    """

    ended: tuple[int, ...] = ()

    @property
    def begins_turn(self) -> bool:
        return True

    def apply(self, game: FreeformState) -> FreeformState:
        turns = game.turns.end_current_turn() if game.turns.current in self.ended else game.turns
        order = (
            replace(slot, ended=self.n) if slot.character_id in self.ended else slot
            for slot in turns.order
        )
        game = game.with_reaction_used(self.character_id, is_used=False)
        if self.character_id in game.latest_attacks:
            game = game.with_latest_attack(self.character_id, None)
        return replace(
            game, turns=Turns(tuple(order), turns.round, self.character_id, self.n, turns.acted)
        )


class TurnLost(CharacterEvent, frozen=True, tag="turn-lost"):
    """The character was surprised, so their turn ended as soon as it began."""


class Moved(CharacterGameEvent, frozen=True, tag="moved"):
    """The character moved to `index` in the turn order, and took the adjacent slot's `score`."""

    index: int = field(name="place")
    score: InitiativeScore
    delayed: bool = False

    def apply(self, game: FreeformState) -> FreeformState:
        slot = next(slot for slot in game.turns.order if slot.character_id == self.character_id)
        order = list(game.turns.list_other_slots(self.character_id))
        order.insert(self.index, replace(slot, score=self.score))
        return game.with_turns(order=tuple(order))


class OrderLeft(CharacterGameEvent, frozen=True, tag="order-left"):
    def apply(self, game: FreeformState) -> FreeformState:
        turns = (
            game.turns.end_current_turn() if game.turns.current == self.character_id else game.turns
        )
        return replace(game, turns=replace(turns, order=turns.list_other_slots(self.character_id)))


class OrderCleared(GameEvent, frozen=True, tag="order-cleared"):
    def apply(self, game: FreeformState) -> FreeformState:
        return replace(game, turns=Turns(), latest_attacks={}, reacted_ids=())


def check_turns_started(game: FreeformState) -> None:
    require_fight(game)
    if not game.turns.round:
        raise Refused(
            "The fight has no turn order yet.",
            Hint(
                t"{CommandLine('initiative')} begins round 1.",
                form="The GM must roll initiative first.",
            ),
        )


def can_take_turn(game: FreeformState, character_id: int) -> bool:
    sheet = game.characters[character_id]
    if sheet.status == "down":
        return game.definition.turns_when_down and not sheet.npc
    return sheet.status == "ok"


def check_anyone_can_act(game: FreeformState, character_ids: list[int]) -> None:
    if not any(can_take_turn(game, character_id) for character_id in character_ids):
        raise Refused(
            "Nobody in the fight can take a turn.",
            Hint(
                t"Heal someone, or use {CommandLine('fight end')}.",
                form="Heal someone, or end the fight.",
            ),
        )


def list_yet_to_act(game: FreeformState) -> list[int]:
    """Return the ids of those who are due a turn in this round after this one, in order."""
    excluded = {*game.turns.acted, game.turns.current}
    return [
        slot.character_id
        for slot in game.turns.order
        if slot.character_id not in excluded and can_take_turn(game, slot.character_id)
    ]


def find_next_actor(game: FreeformState) -> int | None:
    """Return the id of the character who acts when the current turn ends, if anyone can."""
    next_round = (
        slot.character_id for slot in game.turns.order if can_take_turn(game, slot.character_id)
    )
    return next(iter(list_yet_to_act(game) or next_round), None)


def begin_turn(
    decision: Decision[FreeformState], start_index: int, ended_ids: tuple[int, ...] = ()
) -> None:
    """Begin the next turn, in a new round if everyone has acted.

    The current character is still due a turn in this round unless they are in `ended_ids`. Only
    `TURNS_FOLLOW_POSITION` uses `start_index`, from which it searches for the next character.
    """
    if decision.uses_old_rule(TURNS_FOLLOW_POSITION):
        _begin_turn_at_index(decision, start_index, ended_ids)
        return
    game, turns = decision.game, decision.game.turns
    acted = {*turns.acted, turns.current} if turns.current in ended_ids else set(turns.acted)
    candidates = [slot for slot in turns.order if slot.character_id not in acted]
    if not any(can_take_turn(game, slot.character_id) for slot in candidates):
        decision.emit(RoundBegan(turns.round + 1))
        candidates += turns.order
    index = next(
        index for index, slot in enumerate(candidates) if can_take_turn(game, slot.character_id)
    )
    began = decision.emit(TurnBegan(candidates[index].character_id, ended_ids))
    _decrement_conditions(decision, candidates[: index + 1], ended_ids, began)
    _expire_turn_conditions(decision, turns, began)
    refill_meters(decision, began.character_id, ("turn",), began)
    if is_surprised(game, sheet := decision.game.characters[began.character_id]):
        lost = decision.emit(TurnLost(sheet.id), began)
        decision.emit(ConditionEnded(sheet.id, find_condition(sheet, SURPRISED) or SURPRISED), lost)
        begin_turn(decision, 0, (sheet.id,))


def _expire_turn_conditions(
    decision: Decision[FreeformState], previous: Turns, began: TurnBegan
) -> None:
    """Expire the conditions that last until a turn which has just ended, begun or been skipped.

    A condition that was added during a turn outlasts the end of that turn.
    """
    game, order = decision.game, [slot.character_id for slot in previous.order]
    index = previous.find_index(previous.current)
    following_ids = order if index is None else [*order[index + 1 :], *order[: index + 1]]
    passed_ids = following_ids[: following_ids.index(began.character_id)]
    skipped_ids = [passed_id for passed_id in passed_ids if not can_take_turn(game, passed_id)]

    def is_due(ends: TurnEdge, source_n: int) -> bool:
        if ends.character_id in skipped_ids:
            return True
        if ends.edge == "start":
            return ends.character_id == began.character_id
        return ends.character_id in began.ended and source_n < previous.since

    expire_turn_conditions(decision, is_due, began)


def _decrement_conditions(
    decision: Decision[FreeformState],
    reached_slots: Sequence[TurnSlot],
    ended_ids: tuple[int, ...],
    turn_began: TurnBegan,
) -> None:
    """Subtract a round from each condition when the order returns to the turn that applied it.

    `reached_slots` holds the slot of `turn_began`, and the slots that were skipped before it.
    """
    last_ended = max(
        turn_began.n if slot.character_id in ended_ids else slot.ended for slot in reached_slots
    )
    character_ids = [
        character_id
        for character_id, sheet in decision.game.characters.items()
        if sheet.condition_sources
    ]
    decrement_condition_rounds(decision, character_ids, last_ended)


def _begin_turn_at_index(
    decision: Decision[FreeformState], start_index: int, ended_ids: tuple[int, ...]
) -> None:
    """Give the turn to the first able character from `start_index`, wrapping to a new round."""
    game, order = decision.game, decision.game.turns.order
    rotated_order = [*order[start_index:], *order[:start_index]]
    skipped_count = next(
        index for index, slot in enumerate(rotated_order) if can_take_turn(game, slot.character_id)
    )
    if start_index + skipped_count >= len(order):
        decision.emit(RoundBegan(game.turns.round + 1))
    skipped_ids = tuple(slot.character_id for slot in rotated_order[:skipped_count])
    began = decision.emit(
        TurnBegan(rotated_order[skipped_count].character_id, (*ended_ids, *skipped_ids))
    )
    _decrement_conditions(decision, rotated_order[: skipped_count + 1], ended_ids, began)


def end_turn(decision: Decision[FreeformState]) -> None:
    turns = decision.game.turns
    index = turns.find_index(turns.current)
    if index is None:
        begin_turn(decision, len(turns.order))
    else:
        begin_turn(decision, index + 1, (turns.order[index].character_id,))


def delay_turn(decision: Decision[FreeformState], command: Delay) -> None:
    check_turns_started(decision.game)
    decision.check_not_stale(command.answers, decision.game.turns.since)
    game, index = decision.game, _require_index(decision.game, command.character_id)
    others = game.turns.list_other_slots(command.character_id)
    if command.after is None:
        slots_ahead = others
    else:
        after_index = _require_index(game, command.after)
        slots_ahead = others[: after_index + (after_index < index)]
    if decision.uses_old_rule(TURNS_FOLLOW_POSITION):
        is_anyone_ahead = any(
            can_take_turn(game, slot.character_id) for slot in slots_ahead[index:]
        )
    else:
        is_anyone_ahead = not set(list_yet_to_act(game)).isdisjoint(
            slot.character_id for slot in slots_ahead
        )
    if command.after == command.character_id or not is_anyone_ahead:
        raise Refused(
            f"{game.get_character(command.character_id).name} can wait only for someone who is "
            "still to act in this round.",
            Hint(
                t"Name one with {Flag('--after')}, or end the turn with {CommandLine('next')}.",
                form="End the turn instead.",
            ),
        )
    decision.emit(
        Moved(command.character_id, len(slots_ahead), slots_ahead[-1].score, delayed=True)
    )
    begin_turn(decision, index)


def move_in_order(decision: Decision[FreeformState], command: Move) -> None:
    """Move a character in the order. The current turn changes only if no turn has ended yet."""
    game = decision.game
    if _require_index(game, command.character_id) == _require_index(game, command.beside):
        raise Refused("Name two different characters.")
    others = game.turns.list_other_slots(command.character_id)
    beside_index = next(
        index for index, slot in enumerate(others) if slot.character_id == command.beside
    )
    decision.emit(
        Moved(command.character_id, beside_index + (not command.before), others[beside_index].score)
    )
    restart_if_no_turn_ended(decision)


def restart_if_no_turn_ended(decision: Decision[FreeformState]) -> None:
    """Restart round 1 if no turn has ended, since a new order can change who acts first."""
    game, turns = decision.game, decision.game.turns
    able_slots = [slot for slot in turns.order if can_take_turn(game, slot.character_id)]
    if decision.uses_old_rule(TURNS_FOLLOW_POSITION):
        has_turn_ended = any(slot.ended for slot in able_slots)
    else:
        has_turn_ended = bool(turns.acted)
    if turns.round == 1 and not has_turn_ended:
        restart_round(decision)


def restart_round(decision: Decision[FreeformState]) -> None:
    """Give the turn to the first in the order who can act. No turn of this round has ended."""
    game = decision.game
    first = next(
        (slot.character_id for slot in game.turns.order if can_take_turn(game, slot.character_id)),
        None,
    )
    if first not in (None, game.turns.current):
        begin_turn(decision, 0)


def remove_from_order(decision: Decision[FreeformState], leaving_ids: Collection[int]) -> None:
    turns = decision.game.turns
    for slot in turns.order:
        if slot.character_id in leaving_ids:
            decision.emit(OrderLeft(slot.character_id))
    expire_turn_conditions(decision, lambda ends, _: ends.character_id in leaving_ids)
    game, index = decision.game, turns.find_index(turns.current)
    if index is None or turns.current not in leaving_ids:
        return
    if any(can_take_turn(game, slot.character_id) for slot in game.turns.order):
        begin_turn(
            decision, sum(slot.character_id not in leaving_ids for slot in turns.order[:index])
        )


def _require_index(game: FreeformState, character_id: int) -> int:
    if (index := game.turns.find_index(character_id)) is None:
        raise Refused(
            f"{game.get_character(character_id).name} is not in the turn order.",
            Hint(
                t"{CommandLine('initiative')} gives one to all in the fight.",
                form="They need initiative first.",
            ),
        )
    return index


RULES: Rules = {Delay: delay_turn, Move: move_in_order}
EVENTS = (RoundBegan, TurnBegan, TurnLost, Moved, OrderLeft, OrderCleared)
