"""Keeping a replay with different dice synchronized with the recorded turns and rounds.

A stored `next` says only that a turn ended. Decided against a replay's own order, or with other
characters down, it would begin a different turn, and conditions would expire at the wrong time.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from rollbook.domain.decision import Decision
from rollbook.domain.freeform.state import FreeformState
from rollbook.domain.freeform.turns.initiative import RollInitiative
from rollbook.domain.freeform.turns.order import Delay, Move, NextTurn
from rollbook.domain.rules.characters import Retire
from rollbook.domain.rules.fights import LeaveFight

TURN_COMMANDS = (RollInitiative, NextTurn, Delay, Move, LeaveFight, Retire)
"""The commands that can change the order or pass the turn on."""


@contextmanager
def use_recorded_turns(
    decision: Decision[FreeformState], recorded_game: FreeformState
) -> Iterator[None]:
    """Give `decision` the turns of `recorded_game` and, until the block ends, its statuses."""
    simulated_game = decision.game
    decision.game = replace(
        _copy_statuses(recorded_game, simulated_game), turns=recorded_game.turns
    )
    yield
    decision.game = _copy_statuses(simulated_game, decision.game)


def _copy_statuses(source: FreeformState, target: FreeformState) -> FreeformState:
    """Return `target` with each character down or dead as they are in `source`."""
    for character_id, sheet in source.characters.items():
        target_sheet = target.characters.get(character_id)
        if target_sheet and target_sheet.status != sheet.status:
            target = target.amend_sheet(
                character_id, down=sheet.down, dead=sheet.dead, death_saves=sheet.death_saves
            )
    return target
