"""The state of a B-Grade campaign: its definitions, and the current round of a fight."""

# ruff: noqa: RUF012 (msgspec gives each struct an empty dictionary of its own)

from typing import Self

from msgspec import field
from msgspec.structs import replace

from rollbook.domain.bgrade.model.actions import (
    Action,
    ActiveDefence,
    GuardAction,
    list_set_targets,
)
from rollbook.domain.bgrade.model.content import Armour, Content
from rollbook.domain.bgrade.model.house_rules import INITIATIVE
from rollbook.domain.bgrade.model.sets import Set
from rollbook.domain.bgrade.model.sheet import Sheet
from rollbook.domain.core.state import GameState, Value


class Plan(Value, frozen=True):
    """The actions that a character declared at event `n`.

    `faces` are physical dice entered before the roll. The player's own `words` are used only if the
    round is rolled in the same `session`.
    """

    n: int
    actions: tuple[Action, ...]
    words: str = ""
    session: int = 0
    faces: tuple[int, ...] = ()


class RolledSets(Value, frozen=True):
    """A character's sets in this round. `spare` holds those that no action uses.

    `hammer` is the face of the Hammer Time die, or 0 if there is none. The rolled `faces` are
    stored only if the pool has that die, whose face the player may still change to make other sets.
    `roll` is the number of the event that the sets originally came from.
    """

    sets: tuple[Set, ...]
    spare: tuple[Set, ...]
    hammer: int = 0
    faces: tuple[int, ...] = ()
    roll: int = 0


class Move(Value, frozen=True):
    """One use of a set by a declared action, queued in initiative order.

    `set` is None if the move has no set.

    `slot` numbers a character's moves from 1, and `action` is an index into their plan's actions.
    `extra` is true if the benefit `extra-attacks` added the move. `cause` is the number of the
    event that assigned its set.
    """

    character_id: int = field(name="who")
    slot: int
    action: int = 0
    target: int | None = None
    set: Set | None = None
    extra: bool = False
    cause: int = 0


class BenefitChoice(Value, frozen=True):
    """A hit whose benefit has not been chosen yet. `ask_npcs` applies to the rest of the round."""

    n: int
    character_id: int = field(name="who")
    target: int
    set: Set
    action: int = 0
    extra: bool = False
    ask_npcs: bool = False


class Round(Value, frozen=True):
    """The current round of a fight.

    `plans` are this round's declarations, in the order declared. `rolled_at` is the number of the
    event that rolled this round, or 0. `successful_powers` are the moves whose spell or miracle has
    worked on at least one target.

    `paused_at` is the number of the last event at which play stopped to wait for input. Declaring
    and picking sets do not change it, so several players can act concurrently without making each
    other's commands stale.
    """

    rounds_finished: int = 0
    paused_at: int = 0
    plans: dict[int, Plan] = {}
    previous_plans: dict[int, Plan] = field(default={}, name="last")
    rolled_at: int = field(default=0, name="rolled")
    rolled_sets: dict[int, RolledSets] = field(default={}, name="throws")
    moves: tuple[Move, ...] = ()
    played: tuple[Move, ...] = ()
    successful_powers: tuple[Move, ...] = field(default=(), name="worked")
    choice: BenefitChoice | None = None

    @property
    def number(self) -> int:
        return self.rounds_finished + 1

    @property
    def can_pick_sets(self) -> bool:
        """Whether sets may be picked: the dice are rolled, and no set has been played."""
        return self.rolled_at != 0 and self.paused_at == self.rolled_at


class BGradeState(GameState[Sheet], frozen=True, kw_only=True):
    content: Content = Content()
    round: Round = Round()

    @property
    def paused_at(self) -> int:
        """The number of the event that `round`, `pick`, `resolve` and `choose` must answer."""
        return self.round.paused_at or (self.fight.n if self.fight else 0)

    def amend_round(self, **changes: object) -> Self:
        return replace(self, round=replace(self.round, **changes))

    def find_armour(self, sheet: Sheet) -> Armour | None:
        return self.content.armour.get(sheet.armour)

    def get_action(self, move: Move | BenefitChoice) -> Action:
        return self.round.plans[move.character_id].actions[move.action]

    def list_remaining_targets(self, move: Move) -> list[int]:
        """Return the ids of the targets of `move` that are still in the fight."""
        return [
            target_id
            for target_id in list_set_targets(self.get_action(move), move.target)
            if self.is_in_fight(target_id)
        ]

    def has_declared_guard(self, character_id: int, guard: ActiveDefence) -> bool:
        plan = self.round.plans.get(character_id)
        return plan is not None and GuardAction(guard) in plan.actions

    def is_fighting(self, character_id: int) -> bool:
        """Return whether the character is in the fight and is not down."""
        return self.is_in_fight(character_id) and not self.characters[character_id].is_down

    def list_foes(self, character_id: int) -> list[int]:
        """Return the ids of the characters on other sides who are still fighting."""
        sides = self.fight.sides if self.fight else {}
        return [
            foe_id
            for foe_id, side in sides.items()
            if side != sides[character_id] and self.is_fighting(foe_id)
        ]

    def list_undeclared(self) -> list[int]:
        """Return the ids of the fighting characters who have not declared.

        The list is empty once the round is rolled.
        """
        sides = self.fight.sides if self.fight and not self.round.rolled_at else {}
        return [
            character_id
            for character_id in sides
            if character_id not in self.round.plans and self.is_fighting(character_id)
        ]

    def list_moves_by_initiative(self) -> list[Move]:
        """Return the unplayed moves in initiative order: by area, then width, then order declared.

        Moves that have no set come first, and fail.
        """
        sign = -1 if INITIATIVE.get_value(self) == "largest" else 1
        declaration_index = {
            character_id: index for index, character_id in enumerate(self.round.plans)
        }

        def get_sort_key(move: Move) -> tuple[int, ...]:
            if move.set is None:
                return (0, declaration_index[move.character_id], move.slot)
            return (
                1,
                sign * move.set.area,
                -move.set.width,
                declaration_index[move.character_id],
                move.slot,
            )

        return sorted(self.round.moves, key=get_sort_key)
