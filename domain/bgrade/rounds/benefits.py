"""Granting the benefit of a hit."""

from msgspec.structs import replace

from rollbook.domain.bgrade.cancellation import cancel_impossible_actions
from rollbook.domain.bgrade.effects import apply_effects, grant_bonus_dice
from rollbook.domain.bgrade.gear import Disarmed
from rollbook.domain.bgrade.health.armour import degrade_armour
from rollbook.domain.bgrade.health.damage import (
    DamageSource,
    deal_shock,
    deal_wounds,
    get_recorded_attacker,
    knock_down,
)
from rollbook.domain.bgrade.hit_options import (
    MANEUVER_DICE,
    get_attack,
    get_benefit_width,
    list_available_benefits,
    list_unplayed_moves,
    list_weapon_options,
)
from rollbook.domain.bgrade.model.sets import Set
from rollbook.domain.bgrade.model.state import BenefitChoice, BGradeState, Move
from rollbook.domain.core import names
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import CharacterGameEvent, Event, omit_none
from rollbook.domain.core.message import CommandLine, Hint
from rollbook.domain.decision import Decision

_FIRST_EXTRA_SLOT = 1000


class BenefitTaken(CharacterGameEvent, frozen=True, tag="benefit-taken"):
    """`benefit` was taken from `menu`. `asked` is false if it was a preference or the default."""

    benefit: str
    menu: tuple[str, ...]
    asked: bool = False

    def apply(self, game: BGradeState) -> BGradeState:
        return game.amend_round(choice=None) if game.round.choice else game


class AttacksAdded(CharacterGameEvent, frozen=True, tag="attacks-added"):
    moves: tuple[Move, ...]

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        return omit_none(self.character_id, *(move.target for move in self.moves))

    def apply(self, game: BGradeState) -> BGradeState:
        current_round = game.round
        return game.amend_round(
            moves=(*current_round.moves, *(replace(move, cause=self.n) for move in self.moves)),
            rolled_sets={
                **current_round.rolled_sets,
                self.character_id: replace(current_round.rolled_sets[self.character_id], spare=()),
            },
        )


class DieKnocked(CharacterGameEvent, frozen=True, tag="die-knocked"):
    """The set `was` lost a die. If its width was 2, `set` is None and its action will fail."""

    slot: int
    was: Set
    set: Set | None
    by: int | None = None

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        return omit_none(self.character_id, self.by)

    def apply(self, game: BGradeState) -> BGradeState:
        def update_move(move: Move) -> Move:
            if (move.character_id, move.slot) != (self.character_id, self.slot):
                return move
            return replace(move, set=self.set, cause=move.cause if self.set else self.n)

        return game.amend_round(moves=tuple(map(update_move, game.round.moves)))


def select_preferred_benefit(
    game: BGradeState, hit: BenefitChoice, available_benefits: tuple[str, ...]
) -> str:
    """Return the attacker's first preference among `available_benefits`, or else the default.

    `extra-attacks` is skipped if the target is no longer fighting, because nobody is asked for
    another target.
    """
    useful_benefits = [
        benefit
        for benefit in available_benefits
        if benefit != "extra-attacks" or game.is_fighting(hit.target)
    ]
    return next(
        (benefit for benefit in get_attack(game, hit).prefer if benefit in useful_benefits),
        useful_benefits[0],
    )


def parse_benefit(
    game: BGradeState,
    hit: BenefitChoice,
    benefit_name: str,
    target_id: int | None,
    target_set: Set | None,
) -> str:
    """Return the benefit that `benefit_name` matches.

    Raise `Refused` if `hit` does not offer that benefit, or `target_id` or `target_set` is invalid.
    """
    available_benefits = list_available_benefits(game, hit)
    key = names.make_key(benefit_name).replace("manoeuvre", "maneuver")
    if not any(candidate.startswith(key) for candidate in available_benefits):
        raise Refused(
            f"{game.characters[hit.character_id].name}'s {hit.set} does not offer "
            f"{benefit_name[:80]!r}. Choose {names.format_list(available_benefits, 'or')}."
        )
    benefit = names.resolve_name(key, available_benefits, "benefit")
    if target_id is not None and target_id != hit.target:
        name = game.get_character(target_id).name
        if benefit != "extra-attacks":
            raise Refused(f"Only extra-attacks can take another target. Leave out {name}.")
        if target_id == hit.character_id or not game.is_fighting(target_id):
            raise Refused(f"{name} cannot be attacked. Name someone else who is still fighting.")
    sets = [str(move.set) for move in list_unplayed_moves(game, hit.target)] if target_set else []
    if target_set and (benefit != "knock-die" or str(target_set) not in sets):
        choices = f": {names.format_list(sets, 'or')}" if sets else ""
        raise Refused(
            "Only knock-die takes a set, which must be one of the target's unresolved "
            f"sets{choices}."
        )
    return benefit


def grant_benefit(
    decision: Decision[BGradeState],
    hit: BenefitChoice,
    benefit_event: BenefitTaken,
    target_id: int | None = None,
    target_set: Set | None = None,
) -> None:
    source = DamageSource(hit.character_id, hit.set)
    attacker_id = get_recorded_attacker(decision, source)
    match benefit_event.benefit:
        case "shock":
            deal_shock(decision, hit.target, 1, source, benefit_event)
        case "maneuver":
            grant_bonus_dice(
                decision,
                hit.character_id,
                MANEUVER_DICE[get_benefit_width(hit.set.width)],
                benefit_event,
            )
        case "knockdown":
            knock_down(decision, hit.target, source, benefit_event)
        case "extra-attacks":
            _add_extra_attacks(decision, hit, target_id or hit.target, benefit_event)
        case "extra-wound":
            deal_wounds(decision, hit.target, 1, source, benefit_event)
        case "disarm":
            disarmed = Disarmed(hit.target, decision.game.characters[hit.target].ready, attacker_id)
            cancel_impossible_actions(decision, hit.target, decision.emit(disarmed, benefit_event))
        case "knock-die":
            _knock_die_from_set(decision, hit.target, target_set, attacker_id, benefit_event)
        case "degrade":
            degrade_armour(
                decision, decision.game.characters[hit.target], attacker_id, benefit_event
            )
        case name:
            option = next(
                candidate
                for candidate in list_weapon_options(decision.game, hit)
                if candidate.name == name
            )
            apply_effects(
                decision, option.effects, hit.character_id, hit.target, hit.set, benefit_event
            )


def _add_extra_attacks(
    decision: Decision[BGradeState], hit: BenefitChoice, target_id: int, cause: Event
) -> None:
    """Turn each of the attacker's unused sets into an attack on `target_id`."""
    game = decision.game
    if not game.is_fighting(target_id):
        decision.warn(
            "That target can no longer be hit.",
            Hint(t"To attack another, {CommandLine('undo')} and name them."),
        )
    spare_sets = enumerate(game.round.rolled_sets[hit.character_id].spare, _FIRST_EXTRA_SLOT)
    moves = (
        Move(hit.character_id, slot, hit.action, target_id, dice_set, extra=True)
        for slot, dice_set in spare_sets
    )
    decision.emit(AttacksAdded(hit.character_id, tuple(moves)), cause)


def _knock_die_from_set(
    decision: Decision[BGradeState],
    target_id: int,
    target_set: Set | None,
    attacker_id: int | None,
    cause: Event,
) -> None:
    """Remove one die from `target_set`, or from the target's next set if that is None."""
    for move in list_unplayed_moves(decision.game, target_id):
        if move.set and target_set in (None, move.set):
            reduced_set = Set(move.set.width - 1, move.set.height) if move.set.width > 2 else None
            decision.emit(
                DieKnocked(target_id, move.slot, move.set, reduced_set, attacker_id), cause
            )
            return


EVENTS = (BenefitTaken, AttacksAdded, DieKnocked)
