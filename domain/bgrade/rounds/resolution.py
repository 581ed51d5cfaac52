"""The last step of a round: resolving sets in initiative order, pausing for players' choices."""

from collections.abc import Sequence

from msgspec import field
from msgspec.structs import replace

from rollbook.domain.bgrade.cancellation import MoveEvent, cancel_move
from rollbook.domain.bgrade.checks import resolve_check_move
from rollbook.domain.bgrade.effects import grant_bonus_dice
from rollbook.domain.bgrade.health.damage import DamageSource, deal_wounds
from rollbook.domain.bgrade.hit_options import compute_hit_wounds, list_available_benefits
from rollbook.domain.bgrade.magic import get_power, resolve_power_move
from rollbook.domain.bgrade.model.actions import (
    Action,
    AttackAction,
    CheckAction,
    MiracleAction,
    RolledAction,
    SpellAction,
    StandAction,
)
from rollbook.domain.bgrade.model.house_rules import CRITICAL_BLOW
from rollbook.domain.bgrade.model.sets import Set, Threshold, is_success
from rollbook.domain.bgrade.model.state import BenefitChoice, BGradeState, Move, Plan, Round
from rollbook.domain.bgrade.pools import list_timed_actions
from rollbook.domain.bgrade.rounds.benefits import (
    BenefitTaken,
    grant_benefit,
    parse_benefit,
    select_preferred_benefit,
)
from rollbook.domain.bgrade.threat import compute_threshold
from rollbook.domain.core import names
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import CharacterGameEvent, Command, Event, GameEvent
from rollbook.domain.core.message import CommandLine, Flag, Hint
from rollbook.domain.decision import Decision
from rollbook.domain.rules.conditions import decrement_condition_rounds
from rollbook.domain.rules.fights import require_fight
from rollbook.domain.system import Rules


class Resolve(Command, frozen=True, tag="resolve"):
    """Resolve the rolled round.

    With `auto`, nobody is asked to choose a benefit. The GM's characters are asked only with
    `ask_npcs`.
    """

    answers: int
    auto: bool = False
    ask_npcs: bool = False


class Choose(Command, frozen=True, tag="choose"):
    """Choose the `benefit` of a hit.

    `target` is for `extra-attacks`, and `set` is for `knock-die`.
    """

    character_id: int = field(name="who")
    answers: int
    benefit: str
    target: int | None = None
    set: Set | None = None
    auto: bool = False

    @property
    def actor_id(self) -> int:
        return self.character_id


class Hit(MoveEvent, frozen=True, tag="hit"):
    """An attack hit.

    For a width of 4 or more, `blow` records the house rule that set the damage.
    """

    target: int
    weapon: str
    set: Set
    threshold: Threshold | None = field(name="bar")
    blow: str = ""

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        return (self.character_id, self.target)


class Missed(MoveEvent, frozen=True, tag="missed"):
    target: int
    weapon: str
    set: Set | None = None
    threshold: Threshold | None = field(default=None, name="bar")

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        return (self.character_id, self.target)


class ChoiceAwaited(GameEvent, frozen=True, tag="choice-awaited"):
    choice: BenefitChoice
    menu: tuple[str, ...]

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        return (self.choice.character_id,)

    def apply(self, game: BGradeState) -> BGradeState:
        return game.amend_round(choice=replace(self.choice, n=self.n), paused_at=self.n)


class StoodUp(CharacterGameEvent, frozen=True, tag="stood"):
    def apply(self, game: BGradeState) -> BGradeState:
        return game.amend_sheet(self.character_id, prone=False)


class KnockoutCounted(CharacterGameEvent, frozen=True, tag="knockout-counted"):
    """A knockout has `rounds` remaining. At 0, the character regains consciousness."""

    rounds: int

    def apply(self, game: BGradeState) -> BGradeState:
        return game.amend_sheet(self.character_id, knockout=self.rounds)


class RoundEnded(GameEvent, frozen=True, tag="round-ended"):
    number: int

    def apply(self, game: BGradeState) -> BGradeState:
        return replace(game, round=Round(self.number, self.n, previous_plans=game.round.plans))


def check_round_rolled(decision: Decision[BGradeState], answers: int) -> None:
    require_fight(decision.game)
    decision.check_not_stale(answers, decision.game.paused_at)
    if not decision.game.round.rolled_at:
        raise Refused(
            f"Round {decision.game.round.number} is not rolled yet.",
            Hint(
                t"Use {CommandLine('declare')}, and then {CommandLine('round')}.",
                form="Everyone declares first, and then the GM rolls it.",
            ),
        )


def resolve_round(decision: Decision[BGradeState], command: Resolve) -> None:
    check_round_rolled(decision, command.answers)
    if command.auto and command.ask_npcs:
        raise Refused(
            Hint(
                t"{Flag('--auto')} asks nobody. Give it or {Flag('--ask-npcs')}, not both.",
                form="Resolving can ask nobody, or ask for the GM's characters too, but not both.",
            )
        )
    if hit := decision.game.round.choice:
        available_benefits = list_available_benefits(decision.game, hit)
        if not command.auto:
            name = decision.game.characters[hit.character_id].name
            choices = names.format_list(available_benefits, "or")
            raise Refused(
                t"{name} must first {CommandLine('choose', 'choose')} {choices}.",
                Hint(t"{CommandLine('resolve --auto')} takes the default."),
            )
        _take_preferred_benefit(decision, hit, available_benefits, hit.n)
    resolve_moves(decision, auto=command.auto, ask_npcs=command.ask_npcs)


def choose_benefit(decision: Decision[BGradeState], command: Choose) -> None:
    require_fight(decision.game)
    decision.check_not_stale(command.answers, decision.game.paused_at)
    game, hit = decision.game, decision.game.round.choice
    if hit is None:
        if game.round.rolled_at:
            hint = Hint(
                t"Go on with {CommandLine('resolve')}.", form="The GM resolves the round next."
            )
        else:
            hint = Hint(
                t"Go on with {CommandLine('declare')}, and then {CommandLine('round')}.",
                form="It is time to declare.",
            )
        raise Refused("No hit is waiting for a benefit to be chosen.", hint)
    if command.character_id != hit.character_id:
        raise Refused(f"{game.characters[hit.character_id].name} must choose this benefit.")
    benefit = parse_benefit(game, hit, command.benefit, command.target, command.set)
    benefit_event = decision.emit(
        BenefitTaken(hit.character_id, benefit, list_available_benefits(game, hit), asked=True),
        hit.n,
    )
    grant_benefit(decision, hit, benefit_event, command.target, command.set)
    resolve_moves(decision, auto=command.auto, ask_npcs=hit.ask_npcs)


def resolve_moves(decision: Decision[BGradeState], *, auto: bool, ask_npcs: bool = False) -> None:
    """Resolve moves until a benefit must be chosen or the round ends.

    Nobody is asked when only one benefit is available.
    """
    while decision.game.round.moves:
        if (
            hit_result := _resolve_move(decision, decision.game.list_moves_by_initiative()[0])
        ) is None:
            continue
        hit, cause = hit_result
        available_benefits = list_available_benefits(decision.game, hit)
        if (
            auto
            or len(available_benefits) == 1
            or (decision.game.characters[hit.character_id].npc and not ask_npcs)
        ):
            _take_preferred_benefit(decision, hit, available_benefits, cause)
        else:
            decision.emit(ChoiceAwaited(replace(hit, ask_npcs=ask_npcs), available_benefits), cause)
            return
    _end_round(decision)


def list_unrolled_actions(game: BGradeState, character_id: int, plan: Plan) -> Sequence[Action]:
    """Return the actions of `plan` that need no dice, such as drawing, and that fit in the round.

    If the plan has a rolled action, they all fit. Otherwise only free draws and the first other
    action do.
    """
    unrolled = [action for action in plan.actions if not isinstance(action, RolledAction)]
    if len(unrolled) < 2 or len(unrolled) < len(plan.actions):
        return unrolled
    time_consuming = list_timed_actions(game, game.characters[character_id], unrolled)
    return [action for action in unrolled if action not in time_consuming[1:]]


def _take_preferred_benefit(
    decision: Decision[BGradeState],
    hit: BenefitChoice,
    available_benefits: tuple[str, ...],
    cause: Event | int | None,
) -> None:
    benefit_event = BenefitTaken(
        hit.character_id,
        select_preferred_benefit(decision.game, hit, available_benefits),
        available_benefits,
    )
    grant_benefit(decision, hit, decision.emit(benefit_event, cause))


def _resolve_move(
    decision: Decision[BGradeState], move: Move
) -> tuple[BenefitChoice, Event | None] | None:
    """Resolve `move`. For a hit, return the pending benefit choice and the choice's cause."""
    game = decision.game
    action = game.get_action(move)
    remaining_ids = game.list_remaining_targets(move)
    target_ids = [
        target_id
        for target_id in remaining_ids
        if not (move.set and _is_set_wasted(game, action, target_id))
    ]
    if move.target is not None and not remaining_ids:
        cancel_move(decision, move, "target-left", move.cause)
    elif remaining_ids and not target_ids:
        cancel_move(decision, move, "target-out", move.cause)
    elif isinstance(action, AttackAction) and move.target is not None:
        return _resolve_attack(decision, move, action, move.target)
    elif isinstance(action, SpellAction | MiracleAction):
        resolve_power_move(decision, action, move, target_ids)
    elif isinstance(action, CheckAction):
        resolve_check_move(decision, action, move)
    return None


def _is_set_wasted(game: BGradeState, action: Action, target_id: int) -> bool:
    """Return whether a set of `action` is wasted on the target.

    Every set is wasted on a dead target. On any other target who is down, only a non-offensive
    spell or miracle has an effect.
    """
    if not (sheet := game.characters[target_id]).is_down:
        return False
    is_helpful = (
        isinstance(action, SpellAction | MiracleAction) and not get_power(game, action).offensive
    )
    return sheet.dead or not is_helpful


def _resolve_attack(
    decision: Decision[BGradeState], move: Move, attack: AttackAction, target_id: int
) -> tuple[BenefitChoice, Event | None] | None:
    """Resolve an attack. A hit deals its base damage here, before its benefit is chosen."""
    game, attacker_id, dice_set = decision.game, move.character_id, move.set
    threshold = compute_threshold(game, attack, target_id) if dice_set else None
    if dice_set is None or not is_success(dice_set, threshold):
        decision.emit(
            Missed(
                target_id,
                attack.weapon,
                dice_set,
                threshold,
                character_id=attacker_id,
                slot=move.slot,
            ),
            move.cause,
        )
        return None
    critical_blow_rule = CRITICAL_BLOW.get_value(game) if dice_set.width > 3 else ""
    hit = decision.emit(
        Hit(
            target_id,
            attack.weapon,
            dice_set,
            threshold,
            critical_blow_rule,
            character_id=attacker_id,
            slot=move.slot,
        ),
        move.cause,
    )
    choice = BenefitChoice(0, attacker_id, target_id, dice_set, move.action, move.extra)
    if dice_set.width == 2:
        return choice, grant_bonus_dice(decision, attacker_id, 1, hit)
    return choice, deal_wounds(
        decision,
        target_id,
        compute_hit_wounds(game, dice_set.width),
        DamageSource(attacker_id, dice_set),
        hit,
    )


def _end_round(decision: Decision[BGradeState]) -> None:
    game = decision.game
    for character_id, plan in game.round.plans.items():
        can_stand = game.is_fighting(character_id) and game.characters[character_id].prone
        if can_stand and StandAction() in list_unrolled_actions(game, character_id, plan):
            decision.emit(StoodUp(character_id), plan.n)
    for character_id in require_fight(game).sides:
        if rounds := game.characters[character_id].knockout:
            decision.emit(KnockoutCounted(character_id, rounds - 1))
    decrement_condition_rounds(decision, game.characters, round_start=game.round.rolled_at)
    decision.emit(RoundEnded(game.round.number))


RULES: Rules = {Resolve: resolve_round, Choose: choose_benefit}
EVENTS = (Hit, Missed, ChoiceAwaited, StoodUp, KnockoutCounted, RoundEnded)
