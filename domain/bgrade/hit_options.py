"""The wounds that a hit deals, and the benefits that its width offers."""

from rollbook.domain.bgrade.effects import has_any_effect
from rollbook.domain.bgrade.health.armour import compute_remaining_protection
from rollbook.domain.bgrade.model.actions import AttackAction
from rollbook.domain.bgrade.model.content import WeaponOption
from rollbook.domain.bgrade.model.house_rules import CRITICAL_BLOW
from rollbook.domain.bgrade.model.state import BenefitChoice, BGradeState, Move

BENEFITS_BY_WIDTH = {
    2: ("shock", "maneuver"),
    3: ("maneuver", "knockdown", "extra-attacks"),
    4: ("extra-wound", "disarm", "knock-die", "maneuver", "degrade"),
}
BENEFITS = tuple(dict.fromkeys(benefit for menu in BENEFITS_BY_WIDTH.values() for benefit in menu))
MANEUVER_DICE = {2: 1, 3: 3, 4: 5}


def get_benefit_width(width: int) -> int:
    """Return the width whose benefits apply: widths above 4 use those of width 4."""
    return min(width, 4)


def compute_hit_wounds(game: BGradeState, width: int) -> int:
    """Return the wounds that a hit of `width` deals, not counting its benefit.

    For a width of 4 or more, the house rule `blow` sets the number of wounds.
    """
    if width < 4:
        return width - 2
    return {"choice": 1, "two": 2, "by-width": min(width - 2, 3)}[CRITICAL_BLOW.get_value(game)]


def list_available_benefits(game: BGradeState, hit: BenefitChoice) -> tuple[str, ...]:
    """Return the benefits that `hit` offers for its width and weapon. The first is the default.

    Benefits that cannot apply are omitted. A maneuver always applies, so the result is never empty.
    """
    rulebook_benefits = (
        benefit
        for benefit in BENEFITS_BY_WIDTH[get_benefit_width(hit.set.width)]
        if _can_apply_benefit(game, hit, benefit)
    )
    weapon_benefits = (
        option.name
        for option in list_weapon_options(game, hit)
        if any(
            has_any_effect(game, effect, hit.character_id, hit.target) for effect in option.effects
        )
    )
    return (*rulebook_benefits, *weapon_benefits)


def list_weapon_options(game: BGradeState, hit: BenefitChoice) -> list[WeaponOption]:
    weapon = game.content.get_weapon(get_attack(game, hit).weapon)
    return [option for option in weapon.options if option.width == get_benefit_width(hit.set.width)]


def get_attack(game: BGradeState, hit: BenefitChoice) -> AttackAction:
    action = game.get_action(hit)
    assert isinstance(action, AttackAction)
    return action


def list_unplayed_moves(game: BGradeState, character_id: int) -> list[Move]:
    """Return the character's unplayed moves that have a set, in initiative order."""
    return [
        move
        for move in game.list_moves_by_initiative()
        if move.character_id == character_id and move.set
    ]


def _can_apply_benefit(game: BGradeState, hit: BenefitChoice, benefit: str) -> bool:
    if benefit == "maneuver":
        return True
    if benefit == "extra-attacks":
        can_attack_again = (
            not hit.extra
            and game.is_fighting(hit.character_id)
            and game.round.rolled_sets[hit.character_id].spare
        )
        return bool(
            can_attack_again and (game.is_fighting(hit.target) or game.list_foes(hit.character_id))
        )
    if benefit == "knock-die":
        return any(move.character_id == hit.target and move.set for move in game.round.moves)
    if not game.is_fighting(hit.target):
        return False
    target = game.characters[hit.target]
    match benefit:
        case "knockdown":
            return not target.prone
        case "extra-wound":
            return CRITICAL_BLOW.get_value(game) == "choice"
        case "disarm":
            return bool(target.ready) and game.content.weapon[target.ready].style != "brawl"
        case "degrade":
            return any(compute_remaining_protection(game, target))
    return True
