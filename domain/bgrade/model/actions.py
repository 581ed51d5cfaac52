"""The actions that a character can declare.

In every action, `bonus` is the number of dice that the GM adds for the circumstances.
"""

from typing import Literal

from rollbook.domain.core.event import omit_none
from rollbook.domain.core.state import Value

FireMode = Literal["single", "spray", "auto"]
Distance = Literal["short", "medium", "long"]
FaithRelation = Literal["same", "similar", "different"]
ActiveDefence = Literal["defend", "resist", "denounce"]


class _Action(Value, frozen=True, tag_field="kind"):
    pass


class AttackAction(_Action, frozen=True, tag="attack"):
    """An attack. If `weapon` is empty, the weapon in hand is used.

    `prefer` lists, in order, the benefits to take when the player is not asked to choose.
    """

    targets: tuple[int, ...]
    weapon: str = ""
    mode: FireMode | None = None
    distance: Distance | None = None
    bonus: int = 0
    prefer: tuple[str, ...] = ()


class SpellAction(_Action, frozen=True, tag="cast"):
    """Casting a spell. `others` are the targets after `target`.

    The targets are grouped in order, and each group of `per_set` targets needs one set.
    """

    spell: str
    target: int | None = None
    calm: bool = False
    ritual: bool = False
    resisted: bool = False
    bonus: int = 0
    others: tuple[int, ...] = ()
    per_set: int = 1


class MiracleAction(_Action, frozen=True, tag="pray"):
    """Performing a miracle. `target`, `others` and `per_set` are as in `SpellAction`.

    `faith` is the GM's ruling on how the religions compare, and overrides the sheets.
    """

    miracle: str
    target: int | None = None
    congregation: int = 0
    faith: FaithRelation | None = None
    denounced: bool = False
    bonus: int = 0
    others: tuple[int, ...] = ()
    per_set: int = 1


class CheckAction(_Action, frozen=True, tag="check"):
    """A check. In a round, a `rival` may oppose it with a declared check of their own."""

    stat: str
    skill: str = ""
    difficulty: int | None = None
    bonus: int = 0
    rival: int | None = None


class GuardAction(_Action, frozen=True, tag="guard"):
    """Actively defending, resisting or denouncing, which takes the full round and no dice."""

    guard: ActiveDefence


class StandAction(_Action, frozen=True, tag="stand"):
    pass


class DrawAction(_Action, frozen=True, tag="draw"):
    weapon: str = ""


class StuntAction(_Action, frozen=True, tag="do"):
    """A stunt or a manoeuvre that the player describes in `text`. It has no roll."""

    text: str


RolledAction = AttackAction | SpellAction | MiracleAction | CheckAction
Action = RolledAction | GuardAction | StandAction | DrawAction | StuntAction


def list_targets(action: Action) -> tuple[int, ...]:
    """Return the ids of all the targets of `action`."""
    if isinstance(action, AttackAction):
        return action.targets
    if isinstance(action, SpellAction | MiracleAction):
        return omit_none(action.target, *action.others)
    return omit_none(action.rival) if isinstance(action, CheckAction) else ()


def list_first_targets(action: Action) -> tuple[int | None, ...]:
    """Return one item for each set that `action` needs: the set's first target, or None."""
    if isinstance(action, AttackAction):
        return action.targets
    if isinstance(action, SpellAction | MiracleAction):
        return (action.target, *action.others)[:: action.per_set]
    return (action.rival,) if isinstance(action, CheckAction) else ()


def list_set_targets(action: Action, first_target_id: int | None) -> tuple[int, ...]:
    """Return all the targets of the set of `action` whose first target is `first_target_id`."""
    if first_target_id is None or not isinstance(action, SpellAction | MiracleAction):
        return omit_none(first_target_id)
    targets = list_targets(action)
    start = targets.index(first_target_id)
    return targets[start : start + action.per_set]
