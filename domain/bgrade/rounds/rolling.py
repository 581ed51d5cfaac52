"""The second step of a round: everyone rolls, and each action gets a set."""

from collections.abc import Sequence
from functools import partial
from typing import Self

from msgspec import field
from msgspec.structs import replace

from rollbook.domain.bgrade.gear import WeaponReadied
from rollbook.domain.bgrade.model.actions import DrawAction, StuntAction, list_first_targets
from rollbook.domain.bgrade.model.house_rules import INITIATIVE
from rollbook.domain.bgrade.model.sets import SIDES, Set, assign_sets, choose_hammer_face, find_sets
from rollbook.domain.bgrade.model.sheet import Sheet
from rollbook.domain.bgrade.model.state import BGradeState, Move, Plan, RolledSets
from rollbook.domain.bgrade.pools import Pool, build_round_pool
from rollbook.domain.bgrade.rounds.declaration import check_can_declare, require_combatant
from rollbook.domain.bgrade.rounds.resolution import list_unrolled_actions, resolve_moves
from rollbook.domain.bgrade.threat import compute_threshold
from rollbook.domain.core.errors import MissingFacesError, Refused
from rollbook.domain.core.event import (
    CharacterGameEvent,
    CitedRoll,
    Command,
    Event,
    GameEvent,
    Part,
    RollingCommand,
    TextEvent,
)
from rollbook.domain.core.message import CommandLine, Flag, Hint
from rollbook.domain.decision import Decision
from rollbook.domain.dice.typed_dice import validate_faces
from rollbook.domain.system import Rules

Faces = tuple[int, ...]


class EnterDice(Command, frozen=True, tag="dice"):
    character_id: int = field(name="who")
    faces: Faces

    @property
    def actor_id(self) -> int:
        return self.character_id


class RollRound(RollingCommand, frozen=True, tag="round"):
    """Roll the round.

    `pools` pairs character ids with typed faces, and `kept` pairs them with undone rolls to reuse.
    A kept roll is reused only if the pool is still the same size.
    """

    answers: int
    pools: tuple[tuple[int, Faces], ...] = ()
    kept: tuple[tuple[int, CitedRoll], ...] = ()
    auto: bool = False

    @property
    def cited_rolls(self) -> tuple[CitedRoll, ...]:
        return tuple(cited for _, cited in self.kept)

    def with_cited_rolls(self, cited_rolls: Sequence[CitedRoll]) -> Self:
        character_ids = (character_id for character_id, _ in self.kept)
        return replace(self, kept=tuple(zip(character_ids, cited_rolls, strict=True)))

    def should_attach_intent(self, event: Event) -> bool:
        return isinstance(event, RoundRolled)


class StuntDone(TextEvent, frozen=True, tag="stunt-done"):
    character_id: int = field(name="who")

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        return (self.character_id,)


class DiceEntered(CharacterGameEvent, frozen=True, tag="dice-entered"):
    """The `faces` of physical dice, entered in advance.

    They become a roll when the round is rolled.
    """

    faces: Faces

    def apply(self, game: BGradeState) -> BGradeState:
        plans = game.round.plans
        return game.amend_round(
            plans={**plans, self.character_id: replace(plans[self.character_id], faces=self.faces)}
        )


class SetsEvent(CharacterGameEvent, frozen=True):
    """A character's `sets`, and the `moves` that use them. See `RolledSets` for `faces`."""

    sets: tuple[Set, ...]
    moves: tuple[Move, ...]
    hammer: int = 0
    faces: Faces = ()

    def apply(self, game: BGradeState) -> BGradeState:
        current_round, used_sets = game.round, [move.set for move in self.moves]
        spare = tuple(dice_set for dice_set in self.sets if dice_set not in used_sets)
        other_moves = (
            move for move in current_round.moves if move.character_id != self.character_id
        )
        roll_n = (
            current_round.rolled_sets[self.character_id].roll
            if self.character_id in current_round.rolled_sets
            else self.cause
        )
        rolled_sets = RolledSets(self.sets, spare, self.hammer, self.faces, roll_n)
        return game.amend_round(
            rolled_sets={**current_round.rolled_sets, self.character_id: rolled_sets},
            moves=(*other_moves, *(replace(move, cause=self.n) for move in self.moves)),
        )


class SetsAssigned(SetsEvent, frozen=True, tag="sets-assigned"):
    """Sets were assigned automatically.

    If no dice were rolled, `parts` are the pool's breakdown.
    """

    parts: tuple[Part, ...] = ()


class RoundRolled(GameEvent, frozen=True, tag="round-rolled"):
    """The round was rolled, and `order` is the initiative order.

    The characters in `spent` lose their bonus dice, whether or not they used them.
    """

    number: int
    order: tuple[tuple[int, Set], ...]
    spent: tuple[int, ...] = ()
    smallest_first: bool = False

    def apply(self, game: BGradeState) -> BGradeState:
        for character_id in self.spent:
            game = game.amend_sheet(character_id, bonus_dice=0)
        return game.amend_round(rolled_at=self.n, paused_at=self.n)


def build_declared_pool(game: BGradeState, character_id: int) -> Pool | None:
    """Return the pool that the character would roll if the round were rolled now, or None."""
    if (plan := game.round.plans.get(character_id)) is None:
        return None
    pool = build_round_pool(game, game.characters[character_id], plan.actions)
    return pool.clamp_to_limit() if pool else None


def enter_dice(decision: Decision[BGradeState], command: EnterDice) -> None:
    check_can_declare(decision.game)
    faces = _validate_faces(decision.game, command.character_id, command.faces)
    decision.emit(
        DiceEntered(command.character_id, faces), decision.game.round.plans[command.character_id].n
    )


def roll_round(decision: Decision[BGradeState], command: RollRound) -> None:
    if decision.game.fight:
        decision.check_not_stale(command.answers, decision.game.paused_at)
    check_can_declare(decision.game)
    if command.words:
        raise Refused(
            Hint(
                t"Own words go with a player's {CommandLine('declare')}, not with "
                t"{CommandLine('round')}. Drop {Flag('--words')}.",
                form="Own words go with a player's declaration, not with the roll of the round.",
            )
        )
    decision.require_session()  # Raises `Refused` if no session is open.
    game, kept_rolls = decision.game, dict(command.kept)
    pools = {
        character_id: pool
        for character_id in game.round.plans
        if (pool := build_declared_pool(game, character_id))
    }
    typed_faces = _collect_typed_faces(game, command, pools)
    if not game.round.plans:
        decision.warn("Nobody has declared anything, so this round only passes.")
    _draw_weapons_and_do_stunts(decision)
    for character_id, pool in pools.items():
        _roll_and_assign_sets(
            decision,
            game.characters[character_id],
            pool,
            typed_faces.get(character_id),
            kept_rolls.get(character_id),
        )
    order = tuple(
        (move.character_id, move.set)
        for move in decision.game.list_moves_by_initiative()
        if move.set
    )
    ids_with_bonus_dice = tuple(
        character_id for character_id, sheet in game.characters.items() if sheet.bonus_dice
    )
    decision.emit(
        RoundRolled(
            game.round.number, order, ids_with_bonus_dice, INITIATIVE.get_value(game) == "smallest"
        )
    )
    if command.auto:
        resolve_moves(decision, auto=True)


def assign_best_sets(
    game: BGradeState, moves: Sequence[Move], faces: Faces, hammer_face: int | None
) -> tuple[int, tuple[Set, ...], tuple[Move, ...]]:
    """Assign each move its best set. Return the Hammer Time face, all the sets, and the new moves.

    `hammer_face` is 0 if the pool has no Hammer Time die, or None to choose the best face.
    """
    first_targets = (next(iter(game.list_remaining_targets(move)), move.target) for move in moves)
    thresholds = [
        compute_threshold(game, game.get_action(move), target)
        for move, target in zip(moves, first_targets, strict=True)
    ]
    hammer_face = choose_hammer_face(faces, thresholds) if hammer_face is None else hammer_face
    sets = find_sets(faces, hammer_face)
    assignments = zip(moves, assign_sets(sets, thresholds), strict=True)
    return (
        hammer_face,
        sets,
        tuple(replace(move, set=dice_set, cause=0) for move, dice_set in assignments),
    )


def reassign_sets(
    decision: Decision[BGradeState], character_id: int, faces: Faces, cause: Event
) -> None:
    """Reassign the character's sets from the corrected `faces`, before any set is played."""
    game = decision.game
    own_moves = [move for move in game.round.moves if move.character_id == character_id]
    hammer_face, sets, moves = assign_best_sets(
        game, own_moves, faces, None if game.round.rolled_sets[character_id].hammer else 0
    )
    decision.emit(
        SetsAssigned(character_id, sets, moves, hammer_face, faces if hammer_face else ()), cause
    )


def _collect_typed_faces(
    game: BGradeState, command: RollRound, pools: dict[int, Pool]
) -> dict[int, Faces]:
    """Return the typed faces by character id. All are validated before any die is rolled."""
    typed_faces: dict[int, Faces] = {}
    for character_id, faces in command.pools:
        if character_id in typed_faces:
            raise Refused(
                f"{game.characters[character_id].name}'s dice are given twice. Give them once."
            )
        typed_faces[character_id] = _validate_faces(game, character_id, faces)
    for character_id, pool in pools.items():
        sheet, entered_faces = game.characters[character_id], game.round.plans[character_id].faces
        if character_id in typed_faces or not pool.rolled_dice_count:
            continue
        if len(entered_faces) == pool.rolled_dice_count:
            typed_faces[character_id] = entered_faces
        elif entered_faces:
            raise Refused(
                f"{sheet.name} entered {len(entered_faces)} dice, but the pool is now "
                f"{pool.describe_roll(sheet)}.",
                Hint(
                    t"Enter them again with {CommandLine('dice NAME FACES')}.",
                    form="The GM must enter them again.",
                ),
                code="wrong-dice",
            )
        elif sheet.table_dice and not (
            command.ask or _can_reuse_roll(dict(command.kept).get(character_id), pool)
        ):
            raise MissingFacesError(
                f"{pool.describe_roll(sheet)} takes physical dice.",
                Hint(
                    t"Give them with {Flag('--dice')} NAME=FACES, or "
                    t"{CommandLine('dice NAME FACES')}, or use {Flag('--dice')} ask.",
                    form="The GM must enter the faces that they show.",
                ),
                roll_description=pool.describe_roll(sheet),
                sides=(SIDES,) * pool.rolled_dice_count,
            )
    return typed_faces


def _validate_faces(game: BGradeState, character_id: int, faces: Faces) -> Faces:
    sheet, pool = require_combatant(game, character_id), build_declared_pool(game, character_id)
    if pool is None:
        raise Refused(
            f"{sheet.name} has declared nothing that takes dice.",
            Hint(t"Use {CommandLine('declare')} first.", form="Declare an action first."),
        )
    return validate_faces(
        faces, (SIDES,) * pool.rolled_dice_count, partial(pool.describe_roll, sheet)
    )


def _can_reuse_roll(kept_roll: CitedRoll | None, pool: Pool) -> bool:
    return kept_roll is not None and len(kept_roll.faces) == pool.rolled_dice_count


def _draw_weapons_and_do_stunts(decision: Decision[BGradeState]) -> None:
    """Emit the declared draws and stunts.

    They need no dice, and happen before any set is played.
    """
    for character_id, plan in decision.game.round.plans.items():
        for action in list_unrolled_actions(decision.game, character_id, plan):
            if isinstance(action, DrawAction):
                decision.emit(WeaponReadied(character_id, action.weapon), plan.n)
            elif isinstance(action, StuntAction):
                decision.emit(StuntDone(action.text, character_id), plan.n)


def _roll_and_assign_sets(
    decision: Decision[BGradeState],
    sheet: Sheet,
    pool: Pool,
    typed_faces: Faces | None,
    kept_roll: CitedRoll | None,
) -> None:
    plan = decision.game.round.plans[sheet.id]
    faces: Faces = ()
    cause = plan.n
    if pool.rolled_dice_count:
        roll = decision.roll(
            sheet,
            pool.purpose,
            pool.dice_specs,
            parts=pool.rolled_parts,
            has_total=False,
            cause=cause,
            faces=typed_faces,
            words=plan.words if plan.session == decision.require_session().number else "",
            kept=kept_roll if typed_faces is None and _can_reuse_roll(kept_roll, pool) else None,
        )
        faces, cause = roll.faces, roll.n
    hammer_face, sets, moves = assign_best_sets(
        decision.game, _build_moves(sheet.id, plan), faces, None if pool.has_hammer else 0
    )
    parts = () if faces else pool.parts
    decision.emit(
        SetsAssigned(sheet.id, sets, moves, hammer_face, faces if hammer_face else (), parts), cause
    )


def _build_moves(character_id: int, plan: Plan) -> list[Move]:
    action_targets = [
        (action_index, target)
        for action_index, action in enumerate(plan.actions)
        for target in list_first_targets(action)
    ]
    return [
        Move(character_id, slot, action_index, target)
        for slot, (action_index, target) in enumerate(action_targets, 1)
    ]


RULES: Rules = {EnterDice: enter_dice, RollRound: roll_round}
EVENTS = (StuntDone, DiceEntered, SetsAssigned, RoundRolled)
