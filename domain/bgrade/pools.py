"""Dice pools: how many dice a character rolls, with the breakdown of that number."""

from collections.abc import Sequence

from msgspec import Struct

from rollbook.domain.bgrade.model.actions import (
    Action,
    AttackAction,
    DrawAction,
    FaithRelation,
    MiracleAction,
    RolledAction,
    SpellAction,
    list_first_targets,
    list_targets,
)
from rollbook.domain.bgrade.model.house_rules import CRITICAL_PENALTY
from rollbook.domain.bgrade.model.sets import SIDES
from rollbook.domain.bgrade.model.sheet import MAX_DICE, Sheet
from rollbook.domain.bgrade.model.state import BGradeState
from rollbook.domain.core import limits, names
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import Part
from rollbook.domain.core.message import Flag
from rollbook.domain.dice import DiceSpec
from rollbook.domain.dice.typed_dice import describe_roll

MIN_CONGREGATION_SIZE = 20
FAITH_DICE: dict[FaithRelation, int] = {"same": 1, "similar": 0, "different": -2}
_NO_RELIGION = ("", "none", "atheist", "agnostic")


class Pool(Struct, frozen=True):
    """A dice pool.

    If `hammer` is true, one of its dice is a Hammer Time die, which is not rolled.
    """

    purpose: str
    parts: tuple[Part, ...]
    hammer: bool = False

    @property
    def size(self) -> int:
        return max(0, sum(part.value for part in self.parts))

    @property
    def has_hammer(self) -> bool:
        """Whether the pool still has its Hammer Time die, which penalties remove last."""
        return self.hammer and self.size > 0

    @property
    def rolled_dice_count(self) -> int:
        return self.size - 1 if self.has_hammer else self.size

    @property
    def dice_specs(self) -> tuple[DiceSpec]:
        return (DiceSpec(self.rolled_dice_count, SIDES),)

    @property
    def rolled_parts(self) -> tuple[Part, ...]:
        """The parts that add up to `rolled_dice_count`."""
        return (*self.parts, Part("hammer", -1)) if self.has_hammer else self.parts

    def add_parts(self, *parts: Part) -> Pool:
        """Return a pool that also has the nonzero `parts`."""
        nonzero_parts = tuple(part for part in parts if part.value)
        return (
            Pool(self.purpose, self.parts + nonzero_parts, self.hammer) if nonzero_parts else self
        )

    def clamp_to_limit(self) -> Pool:
        """Return the pool reduced to `MAX_DICE`, in case it has grown since it was declared."""
        return self.add_parts(Part("limit", min(0, MAX_DICE - self.size)))

    def describe_roll(self, sheet: Sheet) -> str:
        return describe_roll(sheet, self.purpose, self.dice_specs, self.rolled_parts)

    def require_within_limit(self, sheet: Sheet) -> Pool:
        """Return this pool. Raise `Refused` if it has more than `MAX_DICE` dice."""
        if self.size > MAX_DICE:
            raise Refused(
                f"A pool has at most {MAX_DICE} dice, and this is "
                f"{self.describe_roll(sheet)}. Lower it.",
                code="limit",
            )
        return self


def check_bonus(bonus: int) -> None:
    """Raise `Refused` if `bonus` adds or removes more than `MAX_DICE` dice."""
    limits.parse_integer(bonus, Flag("--bonus", "The bonus"), -MAX_DICE, MAX_DICE)


def build_base_pool(
    game: BGradeState, sheet: Sheet, purpose: str, stat: str, skill: str, gunpool: int = 0
) -> Pool:
    """Return `stat` + `skill`, modified by wounds, fasting, armour, being prone and conditions."""
    parts = [Part("gunpool", gunpool)] if gunpool else []
    if stat:
        parts.append(Part("stat", sheet.get_base_stat(stat), stat))
    if skill:
        parts.append(Part("skill", sheet.get_skill(skill), skill))
    stat_value = sheet.get_stat(stat) if stat else 0
    penalty = compute_wound_penalty(game, sheet)
    armour = game.find_armour(sheet)
    armour_modifier = (
        sum(dice for key, dice in armour.dice if key in (stat, skill)) if armour else 0
    )
    has_hammer = bool(skill) and skill == sheet.hammer
    return Pool(purpose, tuple(parts), has_hammer).add_parts(
        Part("fast", stat_value - sheet.get_base_stat(stat) if stat else 0),
        Part(
            "wound", -min(penalty, stat_value) - min(penalty, sheet.get_skill(skill)), sheet.wound
        ),
        Part("armour", armour_modifier, sheet.armour),
        Part("prone", -1 if sheet.prone else 0),
        *sheet.list_modifiers("dice"),
    )


def compute_wound_penalty(game: BGradeState, sheet: Sheet) -> int:
    """Return the number of dice that wounds subtract from the stat, and again from the skill."""
    if sheet.wound in ("critical", "out-of-action"):
        return int(CRITICAL_PENALTY.get_value(game))
    return 1 if sheet.wound == "serious" else 0


def build_action_pool(game: BGradeState, sheet: Sheet, action: RolledAction) -> Pool:
    """Return the pool for `action` when it is the character's only action."""
    return _build_single_set_pool(game, sheet, action).add_parts(
        _compute_extra_target_penalty([action])
    )


def _build_single_set_pool(game: BGradeState, sheet: Sheet, action: RolledAction) -> Pool:
    """Return the pool for `action`, before the penalties for extra actions and extra targets."""
    if isinstance(action, AttackAction):
        pool = _build_attack_pool(game, sheet, action)
    elif isinstance(action, SpellAction):
        pool = build_base_pool(game, sheet, "spell", "knowledge", "spellcasting").add_parts(
            Part("fatigue", -sheet.fatigue),
            Part("calm", 1 if action.calm else 0),
            Part("ritual", 2 if action.ritual else 0),
        )
    elif isinstance(action, MiracleAction):
        faith = action.faith or _find_worst_faith_relation(game, sheet, action)
        pool = build_base_pool(game, sheet, "miracle", "spirit", "faith").add_parts(
            Part("congregation", 1 if action.congregation >= MIN_CONGREGATION_SIZE else 0),
            Part(f"{faith}-faith", FAITH_DICE[faith]),
        )
    else:
        pool = build_base_pool(game, sheet, "check", action.stat, action.skill)
    return pool.add_parts(Part("bonus", action.bonus))


def build_round_pool(game: BGradeState, sheet: Sheet, actions: Sequence[Action]) -> Pool | None:
    """Return the smallest of the pools of `actions`, less 1 die for each extra action.

    Bonus dice from the last round are added. Return None if no action is rolled.
    """
    pools = [
        _build_single_set_pool(game, sheet, action)
        for action in actions
        if isinstance(action, RolledAction)
    ]
    if not pools:
        return None
    smallest = min(
        pools, key=lambda pool: (sum(part.value for part in pool.parts), not pool.hammer)
    )
    extra_action_count = len(list_timed_actions(game, sheet, actions)) - 1
    return smallest.add_parts(
        Part("actions", -extra_action_count),
        _compute_extra_target_penalty(actions),
        Part("last-round", sheet.bonus_dice),
    )


def _compute_extra_target_penalty(actions: Sequence[Action]) -> Part:
    """Return a penalty of 1 die for each set after the first that a spell or a miracle needs."""
    powers = (action for action in actions if isinstance(action, SpellAction | MiracleAction))
    return Part("targets", -sum(len(list_first_targets(power)) - 1 for power in powers))


def list_timed_actions(game: BGradeState, sheet: Sheet, actions: Sequence[Action]) -> list[Action]:
    """Return the `actions` that take time, which is all of them except free draws."""
    return [action for action in actions if not _is_free_draw(game, sheet, action)]


def _is_free_draw(game: BGradeState, sheet: Sheet, action: Action) -> bool:
    """Return whether `action` draws a free-draw weapon, such as a dagger, that is not dropped."""
    return (
        isinstance(action, DrawAction)
        and game.content.weapon[action.weapon].free_draw
        and action.weapon not in sheet.dropped
    )


def _find_worst_faith_relation(
    game: BGradeState, miracle_worker: Sheet, action: MiracleAction
) -> FaithRelation:
    faiths = [
        compare_faiths(miracle_worker, game.characters.get(target_id))
        for target_id in list_targets(action)
    ]
    return min(faiths, key=lambda faith: FAITH_DICE[faith]) if faiths else "similar"


def compare_faiths(miracle_worker: Sheet, recipient: Sheet | None) -> FaithRelation:
    """Return how close the characters' religions are. A religion is `family/denomination`."""
    if recipient is None:
        return "similar"
    worker_religion, recipient_religion = (
        [names.make_key(segment) for segment in sheet.religion.split("/")]
        for sheet in (miracle_worker, recipient)
    )
    if worker_religion[0] in _NO_RELIGION or recipient_religion[0] in _NO_RELIGION:
        return "similar"
    if worker_religion == recipient_religion:
        return "same"
    return "similar" if worker_religion[0] == recipient_religion[0] else "different"


def _build_attack_pool(game: BGradeState, sheet: Sheet, attack: AttackAction) -> Pool:
    weapon = game.content.get_weapon(attack.weapon)
    if attack.mode in ("spray", "auto"):
        skill = weapon.skill if attack.mode == "auto" else ""
        pool = build_base_pool(game, sheet, "attack", "", skill, weapon.gunpool)
    else:
        pool = build_base_pool(game, sheet, "attack", weapon.stat, weapon.skill)
    all_targets_prone = all(game.characters[target].prone for target in attack.targets)
    return pool.add_parts(
        Part("weapon", weapon.dice, weapon.name),
        Part("fallen-target", 1 if all_targets_prone else 0),
    )
