"""A B-Grade round's status: the initiative order, who must act, and the command to type next."""

from collections.abc import Iterator

from rollbook.domain.bgrade.hit_options import (
    MANEUVER_DICE,
    get_benefit_width,
    list_available_benefits,
    list_unplayed_moves,
    list_weapon_options,
)
from rollbook.domain.bgrade.model.state import BenefitChoice, BGradeState
from rollbook.domain.core.names import format_list
from rollbook.projections.bgrade.catalogue import describe_effects
from rollbook.projections.bgrade.orders import build_initiative_order
from rollbook.projections.bgrade.phrases import format_character_names, get_character_name
from rollbook.projections.text.english import quote_name
from rollbook.projections.view import TurnStatus


def build_turn_status(game: BGradeState) -> TurnStatus:
    if game.fight is None:
        return TurnStatus()
    current_round = game.round
    if not current_round.rolled_at:
        awaited_ids = tuple(game.list_undeclared())
        return TurnStatus(
            current_round.number,
            awaited_ids=awaited_ids,
            prompt=tuple(_iter_declaration_prompts(game, awaited_ids)),
        )
    order = build_initiative_order(game)
    if current_round.choice is None:
        return TurnStatus(
            current_round.number, order, prompt=(f"Next: `resolve`{_format_pick_hint(game)}",)
        )
    choice, benefits = current_round.choice, list_available_benefits(game, current_round.choice)
    name = get_character_name(game, choice.character_id)
    return TurnStatus(
        current_round.number,
        order,
        awaited_ids=(choice.character_id,),
        prompt=(
            f"{name}, choose: "
            + " | ".join(_format_benefit_label(game, choice, benefit) for benefit in benefits),
        ),
        pending={
            "n": choice.n,
            "who": name,
            "target": get_character_name(game, choice.target),
            "set": str(choice.set),
            "options": list(benefits),
        },
        choices=tuple(_build_benefit_choice(game, choice, benefit) for benefit in benefits),
    )


def _build_benefit_choice(
    game: BGradeState, choice: BenefitChoice, benefit: str
) -> tuple[str, str]:
    """Return the label of `benefit`, and the command line that chooses it."""
    if benefit != "extra-attacks" or game.is_fighting(choice.target):
        return benefit, f"choose {quote_name(benefit)}"
    foe_name = get_character_name(game, game.list_foes(choice.character_id)[0])
    return f"{benefit} on {foe_name}", f"choose {benefit} {quote_name(foe_name)}"


def _format_benefit_label(game: BGradeState, choice: BenefitChoice, benefit: str) -> str:
    """Format `benefit` with its effect for this `choice`, such as `maneuver (+3d)`."""
    effect_text = describe_benefit_effect(game, choice, benefit)
    return f"{benefit} ({effect_text})" if effect_text else benefit


def describe_benefit_effect(game: BGradeState, choice: BenefitChoice, benefit: str) -> str:
    """Return what `benefit` would do for this `choice`, such as `+3d`. It may be empty."""
    match benefit:
        case "maneuver":
            effect_text = f"+{MANEUVER_DICE[get_benefit_width(choice.set.width)]}d"
        case "extra-attacks":
            effect_text = ", ".join(map(str, game.round.rolled_sets[choice.character_id].spare))
            if not game.is_fighting(choice.target):
                effect_text += "; name another target"
        case "knock-die":
            effect_text = " or ".join(
                str(move.set) for move in list_unplayed_moves(game, choice.target)
            )
        case "disarm":
            effect_text = game.characters[choice.target].ready
        case _:
            options = (
                option for option in list_weapon_options(game, choice) if option.name == benefit
            )
            effect_text = "".join(describe_effects(option.effects) for option in options)
    return effect_text


def _iter_declaration_prompts(game: BGradeState, awaited_ids: tuple[int, ...]) -> Iterator[str]:
    sides, current_round = game.fight.sides if game.fight else {}, game.round
    defeated_ids = [
        character_id for character_id in sides if game.characters[character_id].status == "defeated"
    ]
    if defeated_ids and not current_round.plans:
        yield (
            f"Defeated: {format_character_names(game, defeated_ids)}. `fight leave NAME "
            "--surrender`, or `--flee`."
        )
    if (
        len({side for character_id, side in sides.items() if game.is_fighting(character_id)}) < 2
        and not current_round.plans
    ):
        return
    if awaited_ids:
        yield (
            f"Round {current_round.number}, yet to declare: "
            f"{format_character_names(game, awaited_ids)}"
        )
    else:
        yield f"Round {current_round.number}: all have declared. Next: `round`"


def _format_pick_hint(game: BGradeState) -> str:
    """Return a hint that names the player characters who could pick another set, or `""`."""
    eligible_names = [
        get_character_name(game, character_id)
        for character_id, pool_roll in game.round.rolled_sets.items()
        if game.round.can_pick_sets
        and game.is_fighting(character_id)
        and not game.characters[character_id].npc
        if pool_roll.hammer or len(pool_roll.sets) > 1
    ]
    return (
        f". Before that, {format_list(eligible_names)} may `pick` another set"
        if eligible_names
        else ""
    )
