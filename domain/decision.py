"""The context of one command while its rule runs: the state, the dice and the emitted events."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Protocol

from msgspec import Struct
from msgspec.structs import replace

from rollbook.domain.core.errors import NoSessionError, Stale
from rollbook.domain.core.event import (
    CitedRoll,
    CommandRecorded,
    DiceSource,
    Event,
    GameEvent,
    Part,
    RecordEvent,
)
from rollbook.domain.core.message import CommandLine, Hint, Message, join_sentences
from rollbook.domain.core.revisions import OldRule
from rollbook.domain.core.roll import Dice, Rolled
from rollbook.domain.core.state import AnyGameState, Character, Session, State
from rollbook.domain.dice import DiceSpec, Formula
from rollbook.domain.dice.derivation import derive_hidden_key, derive_own_words_key
from rollbook.domain.dice.faces import get_recorded_sides
from rollbook.domain.dice.roller import DrawFunction
from rollbook.domain.dice.storage import build_stored_dice
from rollbook.domain.dice.typed_dice import TypedDice, describe_roll, validate_faces
from rollbook.domain.session_rolls import SessionRolls

if TYPE_CHECKING:
    from rollbook.domain.system import AnyGameSystem


class LedgerDice(Protocol):
    """The source of ledger dice: the session's seed in play, or the recorded faces in `verify`.

    A second call with the same key and counter and more dice returns the same faces first.
    """

    def __call__(self, key: str, counter: int, sides: Sequence[int], /) -> tuple[int, ...]: ...


class _DrawParameters(Struct, frozen=True):
    """The source of a roll's faces, and the key and counters that derive them."""

    source: DiceSource
    key: str = ""
    index: int = 0
    words: str = ""
    count: int = 0
    call: int = 0
    draw: int = 0
    lapses: int = 0

    @property
    def counter(self) -> int:
        return self.draw or self.count or self.index


class Decision[G: AnyGameState]:
    """The context that a rule runs in. Each emitted event is applied at once, so `game` is current.

    A rule must refuse before it rolls. A refused command is not recorded, so a refusal that
    depended on the dice would leak their faces.
    """

    def __init__(
        self,
        system: AnyGameSystem,
        state: State[G],
        command_event: CommandRecorded[Any],
        dice: LedgerDice,
        session_rolls: SessionRolls,
    ) -> None:
        self.system = system
        self.game = state.game
        self.record = state.record
        self.command_event = command_event
        self.session_rolls = session_rolls
        self.events: list[Event] = []
        self.warnings: list[Message] = []
        self.typed_dice = TypedDice(command_event.command)
        self._ledger_dice = dice
        self._pending_intent = command_event.command.intent
        self._lapses = state.record.lapses

    @property
    def next_n(self) -> int:
        """The number that the next emitted event will have."""
        return self.command_event.n + len(self.events) + 1

    def emit[E: Event](self, event: E, cause: Event | int | None = None) -> E:
        """Number, apply and return `event`. `cause` defaults to the command."""
        command_event = self.command_event
        if cause is None:
            cause = command_event
        cause_n = cause if isinstance(cause, int) else cause.n
        event = replace(
            event, n=self.next_n, cause=cause_n, blind=event.blind or command_event.blind
        )
        if command_event.command.hidden:
            event = replace(event, hidden=True)
        if self._pending_intent and command_event.command.should_attach_intent(event):
            event, self._pending_intent = replace(event, intent=self._pending_intent), ""
        self.events.append(event)
        if isinstance(event, GameEvent):
            self.game = event.apply(self.game)
        elif isinstance(event, RecordEvent):
            self.record = event.apply(self.record)
        return event

    def uses_old_rule(self, rule: OldRule) -> bool:
        """Return whether the command was submitted under a revision that still had `rule`."""
        return self.command_event.revision <= rule.last_revision

    def warn(self, message: Message, hint: Hint | None = None) -> None:
        """Give the command's author a warning, which is not recorded."""
        self.warnings.append(join_sentences(message, hint) if hint else message)

    def require_session(self) -> Session:
        """Return the open session, or raise `NoSessionError`."""
        if self.record.session is None:
            raise NoSessionError
        return self.record.session

    def check_not_stale(self, answered_event: int, pending_event: int) -> None:
        """Raise `Stale` unless `answered_event` is `pending_event`, which now awaits a reply."""
        if answered_event != pending_event:
            raise Stale(
                f"Someone else has acted since #{answered_event}, which this command answers.",
                Hint(
                    t"Look at {CommandLine('show')}, and give it again if it still applies.",
                    form="See how things stand now, and try again if it still applies.",
                ),
            )

    def roll(
        self,
        roller: Character | None,
        purpose: str,
        dice_specs: Sequence[DiceSpec],
        *,
        parts: tuple[Part, ...] = (),
        has_total: bool = True,
        label: str = "",
        cause: Event | int | None = None,
        faces: Sequence[int] | None = None,
        words: str = "",
        kept: CitedRoll | None = None,
    ) -> Rolled:
        """Roll `dice_specs`, and emit the roll. Without `has_total`, the roll is a pool.

        The command determines the source of the faces, unless one of these is given: `faces` that
        were typed for this roll, a player's `words` from an earlier declaration in this session, or
        `kept`, an undone roll whose faces are reused.
        """
        session = self.require_session()
        sides: tuple[int, ...] = ()
        for spec in dice_specs:
            sides += (spec.sides,) * spec.count
        parameters = _DrawParameters(kept.source if kept else "table")
        if kept or faces is not None or self.typed_dice.is_used_for(roller):
            describe_this_roll = partial(describe_roll, roller, purpose, dice_specs, parts)
            if kept:
                faces = kept.faces
            if faces is None:
                faces = self.typed_dice.take_faces(roller, sides, describe_this_roll)
            else:
                faces = validate_faces(faces, sides, describe_this_roll)
        else:
            parameters = self._prepare_ledger_draw(session, roller, words)
            faces = self._ledger_dice(parameters.key, parameters.counter, sides)
        dice = _group_faces(dice_specs, faces)
        rolled = Rolled(
            roller.name if roller else None,
            purpose,
            dice,
            parameters.source,
            character=roller.id if roller else None,
            label=label,
            parts=parts,
            total=_compute_total(dice, parts) if has_total else None,
            index=parameters.index,
            words=parameters.words,
            count=parameters.count,
            call=parameters.call,
            draw=parameters.draw,
            lapses=parameters.lapses,
            kept=kept,
        )
        return self.emit(rolled, cause)

    def roll_formula(
        self,
        roller: Character | None,
        purpose: str,
        formula: Formula,
        *,
        label: str = "",
        cause: Event | int | None = None,
        draw: DrawFunction | None = None,
    ) -> Rolled:
        """Roll `formula`, whose stats must already be substituted, and emit the roll.

        The command determines the source of the faces, unless `draw` is given.
        """
        session, parameters = self.require_session(), _DrawParameters("table")
        if formula.stats:
            raise ValueError(f"{formula.text} has unsubstituted stats")
        if draw is None and self.typed_dice.is_used_for(roller):
            draw = self.typed_dice.build_draw_function(roller, purpose, formula)
        elif draw is None:
            parameters = self._prepare_ledger_draw(session, roller)
            draw = self._build_draw_function(parameters)
        result, modifier = formula.roll(draw), formula.find_constant_modifier()
        rolled = Rolled(
            roller.name if roller else None,
            purpose,
            build_stored_dice(result),
            parameters.source,
            character=roller.id if roller else None,
            label=label or formula.comment,
            parts=(Part("modifier", modifier),) if modifier else (),
            total=result.total,
            index=parameters.index,
            words=parameters.words,
            count=parameters.count,
            call=parameters.call,
            draw=parameters.draw,
            lapses=parameters.lapses,
            formula=formula.text,
            derived=modifier is None,
        )
        return self.emit(rolled, cause)

    def _prepare_ledger_draw(
        self, session: Session, roller: Character | None, words: str = ""
    ) -> _DrawParameters:
        if self.command_event.command.hidden:
            return _DrawParameters(
                "ledger", derive_hidden_key(session.commitment), count=self.next_n
            )
        words = words or self.typed_dice.words
        count = self._count_rolls_with_words(words) + 1 if words else 0
        if call := self.command_event.call:
            roller_id = roller.id if roller else None
            draw = 1 + sum(
                type(event) is Rolled and event.call == call and event.character == roller_id
                for event in self.events
            )
            return _DrawParameters(
                "ledger", str(roller_id or 0), 0, words, count, call, draw, self._lapses
            )
        key = derive_own_words_key(session.commitment, words) if words else session.mix
        return _DrawParameters("ledger", key, session.rolls + 1, words, count, lapses=self._lapses)

    def _build_draw_function(self, parameters: _DrawParameters) -> DrawFunction:
        """Return a function that draws a roll's dice, extra dice included, from one stream."""
        all_sides: list[int] = []

        def draw(sides: tuple[int, ...], *, extra: bool) -> Sequence[int]:
            all_sides.extend(map(get_recorded_sides, sides))
            return self._ledger_dice(parameters.key, parameters.counter, tuple(all_sides))[
                -len(sides) :
            ]

        return draw

    def _count_rolls_with_words(self, words: str) -> int:
        for event in reversed(self.events):
            if type(event) is Rolled and event.words == words:
                return event.count
        return self.session_rolls.count_rolls_with_words(words) or 0


def _compute_total(dice: Sequence[Dice], parts: Sequence[Part]) -> int:
    total = 0
    for group in dice:
        total += group.value
    for part in parts:
        total += part.value
    return total


def _group_faces(dice_specs: Sequence[DiceSpec], faces: tuple[int, ...]) -> tuple[Dice, ...]:
    dice = []
    for spec in dice_specs:
        spec_faces, faces = faces[: spec.count], faces[spec.count :]
        dice.append(Dice(spec.sides, spec_faces, spec.get_dropped_indexes(spec_faces), spec.minus))
    return tuple(dice)


AnyDecision = Decision[Any]
