"""Rolling a pool and finding its sets, and checks against a Difficulty or an opponent."""

from collections.abc import Sequence
from functools import partial
from typing import Literal

from msgspec import field
from msgspec.structs import replace

from rollbook.domain.bgrade.cancellation import MoveEvent
from rollbook.domain.bgrade.model.actions import CheckAction
from rollbook.domain.bgrade.model.sets import (
    SIDES,
    Set,
    Threshold,
    choose_hammer_face,
    find_best_set,
    find_sets,
    is_success,
)
from rollbook.domain.bgrade.model.sheet import Sheet
from rollbook.domain.bgrade.model.state import BGradeState, Move
from rollbook.domain.bgrade.model.traits import (
    WarningCallback,
    parse_skill,
    parse_stat,
    warn_if_skill_misspelt,
)
from rollbook.domain.bgrade.pools import Pool, build_action_pool, check_bonus
from rollbook.domain.bgrade.threat import compute_threshold
from rollbook.domain.core import limits, names
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import CharacterEvent, ConcealableCommand, Event, Part
from rollbook.domain.core.message import Flag, Hint
from rollbook.domain.decision import Decision
from rollbook.domain.dice.typed_dice import validate_faces
from rollbook.domain.system import Rules

Outcome = Literal["won", "lost", "tie"]
Roller = tuple[Sheet, Pool]


class Check(ConcealableCommand, frozen=True, tag="check"):
    """Make a check. `others` make the same check, and an opponent rolls once against them all."""

    character_id: int = field(name="who")
    action: CheckAction
    against: tuple[int, CheckAction] | None = None
    others: tuple[int, ...] = ()

    @property
    def actor_id(self) -> int | None:
        return None if self.others else self.character_id

    @property
    def actor_ids(self) -> tuple[int, ...]:
        return (self.character_id, *self.others)


class SetsFound(CharacterEvent, frozen=True, tag="sets-found"):
    """The `sets` of a roll outside a round. `hammer` is the face of the Hammer Time die, or 0.

    If no die was rolled, `parts` are the pool's breakdown.
    """

    sets: tuple[Set, ...]
    hammer: int = 0
    parts: tuple[Part, ...] = ()


class Checked(CharacterEvent, frozen=True, tag="checked"):
    set: Set | None
    success: bool
    threshold: Threshold | None = field(default=None, name="bar")


class Attempted(MoveEvent, frozen=True, tag="attempted"):
    """A check that was declared in a round."""

    set: Set | None
    success: bool
    threshold: Threshold | None = field(default=None, name="bar")


class Opposed(MoveEvent, frozen=True, tag="opposed"):
    """One side of an opposed check that was declared in a round."""

    against: int
    set: Set | None
    opposing: Set | None
    outcome: Outcome

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        return (self.character_id, self.against)


class Contested(CharacterEvent, frozen=True, tag="contested"):
    """An opposed check outside a round.

    `first` is the number of the event with the character's sets. `cause` is the number of the event
    with the rival's sets.
    """

    against: int
    set: Set | None
    opposing: Set | None
    outcome: Outcome
    first: int

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        return (self.character_id, self.against)

    @property
    def referenced_event(self) -> int:
        return self.first


def roll_best_set(
    decision: Decision[BGradeState],
    sheet: Sheet,
    pool: Pool,
    threshold: Threshold | None,
    cause: Event | None = None,
) -> tuple[Set | None, Event]:
    """Roll `pool` outside a round. Return its best set against `threshold`, and the `SetsFound`."""
    sets_event = roll_sets(decision, sheet, pool, [threshold], cause=cause)
    return find_best_set(sets_event.sets, threshold), sets_event


def roll_sets(
    decision: Decision[BGradeState],
    sheet: Sheet,
    pool: Pool,
    thresholds: Sequence[Threshold | None],
    label: str = "",
    cause: Event | None = None,
) -> SetsFound:
    """Roll `pool` outside a round. A Hammer Time die takes the best face for `thresholds`."""
    # Raises `Refused` if no session is open, even for a pool with no dice.
    decision.require_session()
    faces: tuple[int, ...] = ()
    if pool.rolled_dice_count:
        cause = roll = decision.roll(
            sheet,
            pool.purpose,
            pool.dice_specs,
            parts=pool.rolled_parts,
            has_total=False,
            label=label,
            cause=cause,
        )
        faces = roll.faces
    hammer_face = choose_hammer_face(faces, thresholds) if pool.has_hammer else 0
    sets_event = SetsFound(
        sheet.id, find_sets(faces, hammer_face), hammer_face, () if faces else pool.parts
    )
    return decision.emit(sets_event, cause)


def validate_check_action(
    game: BGradeState, sheet: Sheet, action: CheckAction, warn: WarningCallback
) -> CheckAction:
    """Return `action` with its stat and skill resolved to keys, or raise `Refused` if invalid."""
    check_bonus(action.bonus)
    if action.difficulty is not None:
        limits.parse_integer(action.difficulty, Flag("--difficulty", "The Difficulty"), 0, 10)
    skill = action.skill and parse_skill(game, sheet, action.skill)
    warn_if_skill_misspelt(game, sheet, skill, warn)
    return replace(action, stat=parse_stat(action.stat), skill=skill)


def resolve_check(decision: Decision[BGradeState], command: Check) -> None:
    if command.words and command.others:
        raise Refused(
            "Own words apply to only one character's pool.",
            Hint(
                t"Check for one, or drop {Flag('--words')}.",
                form="Check for one character at a time.",
            ),
        )
    rollers = [
        _build_roller(decision, command, character_id, command.action)
        for character_id in _list_able_characters(decision, command)
    ]
    if command.against:
        _resolve_opposed_check(
            decision, command, rollers, _build_roller(decision, command, *command.against)
        )
        return
    threshold = compute_threshold(decision.game, command.action, None)
    for sheet, pool in rollers:
        dice_set, sets_event = roll_best_set(decision, sheet, pool, threshold)
        decision.emit(
            Checked(sheet.id, dice_set, is_success(dice_set, threshold), threshold), sets_event
        )


def _resolve_opposed_check(
    decision: Decision[BGradeState], command: Check, rollers: Sequence[Roller], opponent: Roller
) -> None:
    rival, rival_pool = opponent
    for sheet, _ in rollers:
        check_can_be_opposed(sheet.id, command.action, rival.id)
    rolls = [roll_best_set(decision, sheet, pool, None) for sheet, pool in rollers]
    cause = rolls[0][1] if len(rolls) == 1 else None
    rival_set, rival_sets_event = roll_best_set(decision, rival, rival_pool, None, cause)
    for (sheet, _), (dice_set, sets_event) in zip(rollers, rolls, strict=True):
        outcome = compare_sets(dice_set, rival_set)
        decision.emit(
            Contested(sheet.id, rival.id, dice_set, rival_set, outcome, sets_event.n),
            rival_sets_event,
        )


def check_can_be_opposed(character_id: int, action: CheckAction, rival_id: int) -> None:
    if rival_id == character_id or action.difficulty is not None:
        raise Refused("A check is against a Difficulty or against someone else. Give one of them.")


def resolve_check_move(decision: Decision[BGradeState], action: CheckAction, move: Move) -> None:
    """Resolve a check in a round.

    If it is opposed, the first set played resolves it for both sides.
    """
    game = decision.game
    if action.rival is None:
        threshold = compute_threshold(game, action, None)
        attempted = Attempted(
            move.set,
            is_success(move.set, threshold),
            threshold,
            character_id=move.character_id,
            slot=move.slot,
        )
        decision.emit(attempted, move.cause)
        return
    rival_moves = (
        rival_move
        for rival_move in game.list_moves_by_initiative()
        if (rival_move.character_id, rival_move.target) == (action.rival, move.character_id)
    )
    opposing_move = next(
        (
            rival_move
            for rival_move in rival_moves
            if isinstance(game.get_action(rival_move), CheckAction)
        ),
        None,
    )
    _emit_opposed_result(decision, move, action.rival, opposing_move.set if opposing_move else None)
    if opposing_move and (move.set or not opposing_move.set):
        _emit_opposed_result(decision, opposing_move, move.character_id, move.set)


def _emit_opposed_result(
    decision: Decision[BGradeState], move: Move, rival_id: int, opposing_set: Set | None
) -> None:
    outcome = compare_sets(move.set, opposing_set)
    decision.emit(
        Opposed(
            rival_id,
            move.set,
            opposing_set,
            outcome,
            character_id=move.character_id,
            slot=move.slot,
        ),
        move.cause,
    )


def compare_sets(own_set: Set | None, opposing_set: Set | None) -> Outcome:
    """Return the outcome for `own_set`: the wider set wins, and then the taller.

    Equal sets tie, and so do two rolls with no set.
    """
    if own_set == opposing_set:
        return "tie"
    return "won" if own_set and (opposing_set is None or own_set > opposing_set) else "lost"


def _list_able_characters(decision: Decision[BGradeState], command: Check) -> list[int]:
    """Return the ids of the characters in `command` who can act.

    If none can, return only `command.character_id`, so that the caller refuses the check with that
    character's status.
    """
    sheets = [decision.game.get_character(character_id) for character_id in command.actor_ids]
    able_ids = [sheet.id for sheet in sheets if sheet.status in ("ok", "defeated")]
    if able_ids and (unable_names := [sheet.name for sheet in sheets if sheet.id not in able_ids]):
        decision.warn(f"{names.format_list(unable_names)} cannot act, and will not roll.")
    return able_ids or [command.character_id]


def _build_roller(
    decision: Decision[BGradeState], command: Check, character_id: int, action: CheckAction
) -> Roller:
    """Return the character's sheet and pool, and validate any typed faces before anyone rolls."""
    game, sheet = decision.game, decision.game.get_character(character_id)
    sheet.check_can_act(fighting=False)
    warn = decision.warn if character_id not in command.others else lambda _: None
    check_action = validate_check_action(game, sheet, action, warn)
    pool = build_action_pool(game, sheet, check_action).require_within_limit(sheet)
    if faces := dict(command.dice_of).get(character_id):
        validate_faces(faces, (SIDES,) * pool.rolled_dice_count, partial(pool.describe_roll, sheet))
    return sheet, pool


RULES: Rules = {Check: resolve_check}
EVENTS = (SetsFound, Checked, Attempted, Opposed, Contested)
