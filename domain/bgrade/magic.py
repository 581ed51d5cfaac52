"""Spells and miracles: who may attempt one, its effects, and the penalty for failure."""

from collections.abc import Sequence

from msgspec import field
from msgspec.structs import replace

from rollbook.domain.bgrade.cancellation import MoveEvent
from rollbook.domain.bgrade.checks import roll_sets
from rollbook.domain.bgrade.effects import apply_effects
from rollbook.domain.bgrade.model.actions import (
    MiracleAction,
    SpellAction,
    list_first_targets,
    list_set_targets,
    list_targets,
)
from rollbook.domain.bgrade.model.content import Power
from rollbook.domain.bgrade.model.sets import Set, Threshold, assign_sets, is_success
from rollbook.domain.bgrade.model.sheet import MAX_DICE, MiracleLock, Sheet
from rollbook.domain.bgrade.model.state import BGradeState, Move
from rollbook.domain.bgrade.pools import build_action_pool, check_bonus
from rollbook.domain.bgrade.threat import compute_threshold
from rollbook.domain.core import limits
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import CharacterGameEvent, RollingCommand, omit_none
from rollbook.domain.core.message import CommandLine, Flag, Hint
from rollbook.domain.decision import Decision
from rollbook.domain.system import Rules

_START_PENANCE_HINT = Hint(
    t"Use {CommandLine('penance start')}, or pray for another miracle.",
    form="Begin one, or pray for another miracle.",
)
_FINISH_PENANCE_HINT = Hint(
    t"Finish it with {CommandLine('penance done')}, or pray for another miracle.",
    form="Finish the one that is under way, or pray for another miracle.",
)


class Cast(RollingCommand, frozen=True, tag="cast"):
    character_id: int = field(name="who")
    action: SpellAction

    @property
    def actor_id(self) -> int:
        return self.character_id


class Pray(RollingCommand, frozen=True, tag="pray"):
    character_id: int = field(name="who")
    action: MiracleAction

    @property
    def actor_id(self) -> int:
        return self.character_id


class PowerEvent(MoveEvent, frozen=True):
    """The result of the spell or miracle called `name`, for one `target`."""

    name: str
    set: Set | None
    threshold: Threshold | None = field(default=None, name="bar")
    target: int | None = None

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        return omit_none(self.character_id, self.target)


class PowerWorked(PowerEvent, frozen=True):
    def apply(self, game: BGradeState) -> BGradeState:
        if not self.slot:
            return game
        game = super().apply(game)
        matching_moves = (
            move
            for move in game.round.played
            if (move.character_id, move.slot) == (self.character_id, self.slot)
        )
        return game.amend_round(successful_powers=(*game.round.successful_powers, *matching_moves))


class SpellWorked(PowerWorked, frozen=True, tag="spell-worked"):
    pass


class SpellFailed(PowerEvent, frozen=True, tag="spell-failed"):
    pass


class MiracleWorked(PowerWorked, frozen=True, tag="miracle-worked"):
    pass


class MiracleFailed(PowerEvent, frozen=True, tag="miracle-failed"):
    pass


class FatigueEvent(CharacterGameEvent, frozen=True):
    """A change of fatigue.

    `fatigue` is the new number of dice lost from every spellcasting roll.
    """

    fatigue: int = 0

    def apply(self, game: BGradeState) -> BGradeState:
        return game.amend_sheet(self.character_id, fatigue=self.fatigue)


class Fatigued(FatigueEvent, frozen=True, tag="fatigued"):
    pass


class FatigueEnded(FatigueEvent, frozen=True, tag="fatigue-ended"):
    pass


class MiracleLocked(CharacterGameEvent, frozen=True, tag="miracle-locked"):
    miracle: str

    def apply(self, game: BGradeState) -> BGradeState:
        locks = game.characters[self.character_id].locks
        return game.amend_sheet(
            self.character_id, locks=(*locks, MiracleLock(self.n, self.miracle))
        )


def get_power(game: BGradeState, action: SpellAction | MiracleAction) -> Power:
    if isinstance(action, SpellAction):
        return game.content.spell[game.content.resolve_key("spell", action.spell)]
    return game.content.miracle[game.content.resolve_key("miracle", action.miracle)]


def validate_power_action(
    game: BGradeState, sheet: Sheet, action: SpellAction | MiracleAction
) -> SpellAction | MiracleAction:
    """Return `action` normalized by `normalize_power_action`.

    Raise `Refused` if the character cannot perform `action`.
    """
    check_bonus(action.bonus)
    targets = [game.get_character(target_id) for target_id in list_targets(action)]
    if len(targets) > MAX_DICE:
        raise Refused(f"A spell or a miracle has at most {MAX_DICE} targets.", code="limit")
    if isinstance(action, SpellAction):
        _check_can_cast_spell(game, sheet, action)
    else:
        _check_can_perform_miracle(game, sheet, action, targets)
    power = get_power(game, action)
    for target in targets:
        target.check_alive()
    if power.offensive and not targets:
        raise Refused(f"{power.name} is used against someone else. Name a target.")
    if power.offensive and sheet in targets:
        advice = f"Leave {sheet.name} out." if action.others else "Name a target."
        raise Refused(f"{power.name} is used against someone else. {advice}")
    return normalize_power_action(game, action)


def normalize_power_action(
    game: BGradeState, action: SpellAction | MiracleAction
) -> SpellAction | MiracleAction:
    """Return `action` with its definition's key and, if it has several targets, with `per_set`.

    The action stores `per_set` so that redefining the power cannot affect a round in progress.
    """
    power = get_power(game, action)
    per_set = power.per_set if action.others else 1
    if isinstance(action, SpellAction):
        return replace(action, spell=power.key, per_set=per_set)
    return replace(action, miracle=power.key, per_set=per_set)


def resolve_power_move(
    decision: Decision[BGradeState],
    action: SpellAction | MiracleAction,
    move: Move,
    target_ids: Sequence[int],
) -> None:
    """Resolve one set of a spell or a miracle in a round.

    The power fails only if all its sets do.
    """
    outcomes = _resolve_power_set(decision, action, move, target_ids)
    current_round = decision.game.round
    successful_or_unplayed = (*current_round.successful_powers, *current_round.moves)
    if not any(
        (other_move.character_id, other_move.action) == (move.character_id, move.action)
        for other_move in successful_or_unplayed
    ):
        _apply_failure_penalty(decision, action, outcomes[-1])


def _resolve_power_set(
    decision: Decision[BGradeState],
    action: SpellAction | MiracleAction,
    move: Move,
    target_ids: Sequence[int],
) -> list[PowerEvent]:
    """Resolve the set of `move` against each of `target_ids`.

    If `target_ids` is empty, the power applies to its user. Effects with `on_self` apply once,
    however many targets the set works on.
    """
    power = get_power(decision.game, action)
    effects = power.get_effects(move.set.width) if move.set else ()
    outcomes = []
    for target_id in target_ids or (None,):
        threshold = compute_threshold(decision.game, action, target_id)
        succeeded = is_success(move.set, threshold)
        if isinstance(action, SpellAction):
            event_type: type[PowerEvent] = SpellWorked if succeeded else SpellFailed
        else:
            event_type = MiracleWorked if succeeded else MiracleFailed
        outcome = event_type(
            power.name,
            move.set,
            threshold,
            target_id,
            character_id=move.character_id,
            slot=move.slot,
        )
        outcomes.append(decision.emit(outcome, move.cause))
        if succeeded:
            round_set = move.set if move.slot else None
            apply_effects(
                decision,
                effects,
                move.character_id,
                target_id or move.character_id,
                round_set,
                outcomes[-1],
            )
            effects = tuple(effect for effect in effects if not effect.on_self)
    return outcomes


def _apply_failure_penalty(
    decision: Decision[BGradeState], action: SpellAction | MiracleAction, failure_event: PowerEvent
) -> None:
    """Add 1 fatigue for a failed spell, or lock a failed miracle until a penance is done."""
    sheet = decision.game.characters[failure_event.character_id]
    if isinstance(action, SpellAction):
        decision.emit(Fatigued(sheet.id, sheet.fatigue + 1), failure_event)
    elif not sheet.find_lock(action.miracle):
        decision.emit(MiracleLocked(sheet.id, action.miracle), failure_event)


def resolve_power_outside_fight(decision: Decision[BGradeState], command: Cast | Pray) -> None:
    """Roll and resolve a spell or a miracle outside a fight."""
    game, sheet = decision.game, decision.game.get_character(command.character_id)
    if game.is_in_fight(sheet.id):
        raise Refused(
            f"{sheet.name} is in the fight, where a spell or a miracle takes a round.",
            Hint(
                t"Use {CommandLine(f'declare NAME {command.type} ...')}, or "
                t"{CommandLine('fight end')} first.",
                form="Declare it as their action, or wait until the fight has ended.",
            ),
        )
    sheet.check_can_act(fighting=False)
    action = validate_power_action(game, sheet, command.action)
    pool = build_action_pool(game, sheet, action).require_within_limit(sheet)
    thresholds = [
        compute_threshold(game, action, first_target_id)
        for first_target_id in list_first_targets(action)
    ]
    sets_event = roll_sets(decision, sheet, pool, thresholds, get_power(game, action).name)
    outcomes: list[PowerEvent] = []
    for first_target_id, dice_set in zip(
        list_first_targets(action), assign_sets(sets_event.sets, thresholds), strict=True
    ):
        move = Move(sheet.id, 0, target=first_target_id, set=dice_set, cause=sets_event.n)
        outcomes += _resolve_power_set(
            decision, action, move, list_set_targets(action, first_target_id)
        )
    if not any(isinstance(outcome, PowerWorked) for outcome in outcomes):
        _apply_failure_penalty(decision, action, outcomes[-1])


def _check_can_cast_spell(game: BGradeState, sheet: Sheet, action: SpellAction) -> None:
    if not sheet.caster:
        raise Refused(
            f"{sheet.name} is not a caster, and cannot cast spells.",
            Hint(
                t"It comes with a template that casts, or with "
                t"{CommandLine('character set NAME caster=yes')}.",
                form="It comes with a template that casts, or the GM can grant it.",
            ),
        )
    spell = get_power(game, action)
    if action.calm and game.is_in_fight(sheet.id):
        raise Refused(
            "The die for casting calmly is not available in a fight.",
            Hint(t"Drop {Flag('--calm')}.", form="Cast the spell without the die for calm."),
        )
    if action.resisted and not spell.offensive:
        raise Refused(
            f"{spell.name} is not cast against anyone's Resist.",
            Hint(t"Drop {Flag('--resisted')}.", form="Cast it as a spell that nobody resists."),
        )


def _check_can_perform_miracle(
    game: BGradeState, sheet: Sheet, action: MiracleAction, targets: Sequence[Sheet]
) -> None:
    check_has_faith(sheet, "work miracles")
    miracle = get_power(game, action)
    limits.parse_integer(
        action.congregation, Flag("--congregation", "The size of the congregation"), minimum=0
    )
    if lock := sheet.find_lock(miracle.key):
        raise Refused(
            f"{miracle.name} is locked for {sheet.name} until a penance is done.",
            _FINISH_PENANCE_HINT if lock.penance else _START_PENANCE_HINT,
        )
    if action.denounced:
        for target in targets:
            check_has_faith(target, "denounce a miracle")


def check_has_faith(sheet: Sheet, purpose: str) -> None:
    if not sheet.has_faith:
        raise Refused(
            f"{sheet.name} needs Faith 1 or more to {purpose}.",
            Hint(
                t"If they have it, use {CommandLine('character set NAME faith=1')}.",
                form="If they have it, the GM must put it on their sheet.",
            ),
        )


RULES: Rules = {Cast: resolve_power_outside_fight, Pray: resolve_power_outside_fight}
EVENTS = (
    SpellWorked,
    SpellFailed,
    MiracleWorked,
    MiracleFailed,
    Fatigued,
    FatigueEnded,
    MiracleLocked,
)
