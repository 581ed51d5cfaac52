"""Set selection: between rolling and resolving, a player may reassign sets to their actions."""

from collections.abc import Sequence

from msgspec import field
from msgspec.structs import replace

from rollbook.domain.bgrade.model.sets import SIDES, Set, find_sets
from rollbook.domain.bgrade.model.state import BGradeState, Move, RolledSets
from rollbook.domain.bgrade.rounds.declaration import require_combatant
from rollbook.domain.bgrade.rounds.resolution import check_round_rolled
from rollbook.domain.bgrade.rounds.rolling import SetsEvent, assign_best_sets
from rollbook.domain.core import limits, names
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import Command
from rollbook.domain.core.message import CommandLine, Flag, Hint
from rollbook.domain.decision import Decision
from rollbook.domain.system import Rules

Picks = Sequence[Set | None]


class Pick(Command, frozen=True, tag="pick"):
    """Pick a set, or None, for each action in the order declared.

    If `sets` is empty, `hammer` is required, and the best sets for that face are assigned.
    """

    character_id: int = field(name="who")
    answers: int
    sets: tuple[Set | None, ...] = ()
    hammer: int | None = None

    @property
    def actor_id(self) -> int:
        return self.character_id


class SetsPicked(SetsEvent, frozen=True, tag="sets-picked"):
    pass


def pick_sets(decision: Decision[BGradeState], command: Pick) -> None:
    game = decision.game
    check_round_rolled(decision, command.answers)
    sheet = require_combatant(game, command.character_id)
    if not game.round.can_pick_sets:
        raise Refused(
            "Sets are picked before resolving begins.",
            Hint(
                t"Go on with {CommandLine('choose')}, or {CommandLine('undo')}.",
                form="It has begun, so the sets stand for this round.",
            ),
        )
    moves = sorted(
        (move for move in game.round.moves if move.character_id == sheet.id),
        key=lambda move: move.slot,
    )
    if not moves:
        raise Refused(f"{sheet.name} has no action this round that takes a set.")
    rolled_sets = game.round.rolled_sets[sheet.id]
    hammer_face = _select_hammer_face(sheet.name, rolled_sets, command)
    sets = find_sets(rolled_sets.faces, hammer_face) if hammer_face else rolled_sets.sets
    if command.sets:
        updated_moves = _assign_picked_sets(sheet.name, moves, sets, command.sets)
    elif command.hammer is None:
        raise Refused(
            f"Name a set for each action, like 2x8. {_describe_rolled_sets(sheet.name, sets)}"
        )
    else:
        updated_moves = assign_best_sets(game, moves, rolled_sets.faces, hammer_face)[2]
    decision.emit(
        SetsPicked(sheet.id, sets, updated_moves, hammer_face, rolled_sets.faces), moves[0].cause
    )


def _select_hammer_face(character_name: str, rolled_sets: RolledSets, command: Pick) -> int:
    """Return the Hammer Time face: `command.hammer`, or else a face that makes `command.sets`."""
    if command.hammer is not None:
        if not rolled_sets.hammer:
            raise Refused(
                f"{character_name} has no Hammer Time die in this pool.",
                Hint(t"Drop {Flag('--hammer')}.", form="Pick from the sets that were rolled."),
            )
        return limits.parse_integer(
            command.hammer or SIDES, Flag("--hammer", "The Hammer Time die"), 1, SIDES
        )
    requested_sets = {dice_set for dice_set in command.sets if dice_set}
    candidate_faces = (rolled_sets.hammer, *range(SIDES, 0, -1)) if rolled_sets.hammer else ()
    return next(
        (
            face
            for face in candidate_faces
            if requested_sets <= set(find_sets(rolled_sets.faces, face))
        ),
        rolled_sets.hammer,
    )


def _assign_picked_sets(
    character_name: str, moves: list[Move], sets: Sequence[Set], picks: Picks
) -> tuple[Move, ...]:
    """Return `moves` with `picks` assigned in order. Any further moves get the remaining sets."""
    if len(picks) > len(moves):
        raise Refused(
            f"{character_name} can use {len(moves)} of their sets: one for each action declared."
        )
    remaining_sets = list(sets)
    for dice_set in filter(None, picks):
        if dice_set not in remaining_sets:
            raise Refused(
                f"{character_name} has no {dice_set} to use: a set serves one action, and "
                "cannot be split. " + _describe_rolled_sets(character_name, sets)
            )
        remaining_sets.remove(dice_set)
    assigned_sets = iter([*picks, *remaining_sets])
    return tuple(replace(move, set=next(assigned_sets, None), cause=0) for move in moves)


def _describe_rolled_sets(character_name: str, sets: Sequence[Set]) -> str:
    return (
        f"{character_name} rolled "
        f"{names.format_list([str(dice_set) for dice_set in sets]) or 'no set'}."
    )


RULES: Rules = {Pick: pick_sets}
EVENTS = (SetsPicked,)
