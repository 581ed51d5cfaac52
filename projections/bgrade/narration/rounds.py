"""Descriptions of a round's events: declarations, initiative, benefits of a hit, and bonus dice."""

from collections.abc import Iterator

from rollbook.domain.bgrade.cancellation import (
    ChoiceLapsed,
    DeclarationLapsed,
    SetLost,
    TargetDropped,
)
from rollbook.domain.bgrade.effects import BonusDiceGained
from rollbook.domain.bgrade.expiry import BonusDiceLapsed, FightEffectsCleared
from rollbook.domain.bgrade.model.house_rules import INITIATIVE
from rollbook.domain.bgrade.rounds.benefits import AttacksAdded, BenefitTaken, DieKnocked
from rollbook.domain.bgrade.rounds.declaration import Declared
from rollbook.domain.bgrade.rounds.resolution import ChoiceAwaited, RoundEnded
from rollbook.domain.bgrade.rounds.rolling import DiceEntered, RoundRolled, StuntDone
from rollbook.domain.bgrade.rounds.set_selection import SetsPicked
from rollbook.domain.core.names import format_list
from rollbook.domain.step import Step
from rollbook.projections.bgrade.narration.attempts import iter_part_rules
from rollbook.projections.bgrade.phrases import (
    build_plan_phrase,
    format_pool,
    format_pool_faces,
    format_stunt,
)
from rollbook.projections.text.narrator import (
    BOOKKEEPING,
    NO_RULE_APPLIED,
    CitedRule,
    Narrator,
    NoCitation,
    Sentence,
    Wording,
    cite_rulebook,
    cite_ruling,
)
from rollbook.projections.text.spans import (
    join_phrases,
)

NARRATOR = Narrator()

_BONUS_DICE = cite_ruling("Bonus dice add up, serve the next round only, and then lapse.")
_LAPSED = NoCitation("The event only removes an action that is no longer possible.")
_LOSS_REASONS = {
    "out": t"they are out",
    "left": t"they have left",
    "disarmed": t"the weapon is gone",
    "powerless": t"the power is gone",
    "target-out": t"the target is already out",
    "target-left": t"the target has left",
}


def _list_declaration_rules(step: Step, event: Declared) -> list[CitedRule]:
    return list(iter_part_rules(event.parts)) or [NO_RULE_APPLIED]


@NARRATOR.register(cites=_list_declaration_rules)
def _describe_declared(step: Step, event: Declared) -> Wording:
    plan = build_plan_phrase(step.before.game, event.actions)
    details = [format_pool(event.parts, has_hammer=event.hammer)] if event.parts else []
    return Sentence(t"{event.character_id:name} declares: {plan}", details=details)


@NARRATOR.register(cites=_LAPSED)
def _describe_declaration_lapsed(step: Step, event: DeclarationLapsed) -> Wording:
    return t"{event.character_id:name}'s declaration lapses: {_LOSS_REASONS[event.why]}"


@NARRATOR.register(cites=_LAPSED)
def _describe_target_dropped(step: Step, event: TargetDropped) -> Wording:
    return t"{event.character_id:name} no longer aims at {event.target:name}, who has left"


@NARRATOR.register(
    cites=cite_ruling("A stunt with no roll is an action, and happens before any set is played.")
)
def _describe_stunt_done(step: Step, event: StuntDone) -> Wording:
    return t"{event.character_id:name} acts: {format_stunt(event.text)}"


@NARRATOR.register(cites=NoCitation("The roll that uses these faces cites the rules."))
def _describe_dice_entered(step: Step, event: DiceEntered) -> Wording:
    faces = format_pool_faces(event.faces)
    return Sentence(t"{event.character_id:name}'s dice are entered", reason=faces)


@NARRATOR.register(
    cites=(INITIATIVE, cite_ruling("Of equal areas the wider acts first, then as declared."))
)
def _describe_round_rolled(step: Step, event: RoundRolled) -> Wording:
    entries = [t"{character_id:name} {dice_set}" for character_id, dice_set in event.order]
    order = join_phrases(entries) if entries else t"nobody has a set"
    if event.intent:
        return Sentence(t"Round {event.number} is rolled", details=[t"Initiative: {order}"])
    return t"Initiative in round {event.number}: {order}"


@NARRATOR.register(
    cites=cite_ruling("Before resolving, a player may pick other sets. None can be split.")
)
def _describe_picked(step: Step, event: SetsPicked) -> Wording:
    sets = format_list([str(move.set or "no set") for move in event.moves])
    hammer_text = t", with the Hammer Time die on {event.hammer}" if event.hammer else t""
    return t"{event.character_id:name} picks {sets}{hammer_text}"


@NARRATOR.register(
    cites=cite_ruling("A set is lost with its owner or weapon, and wasted on someone who is out.")
)
def _describe_set_lost(step: Step, event: SetLost) -> Wording:
    result = t"wasted" if event.why.startswith("target") else t"lost"
    return (
        t"{event.character_id:name}'s {event.set or 'action'} is {result}: "
        t"{_LOSS_REASONS[event.why]}"
    )


@NARRATOR.register(cites=NoCitation("Nothing is decided until the benefit is chosen."))
def _describe_choice_awaited(step: Step, event: ChoiceAwaited) -> Wording:
    return BOOKKEEPING


@NARRATOR.register(cites=_LAPSED)
def _describe_choice_lapsed(step: Step, event: ChoiceLapsed) -> Wording:
    return t"{event.character_id:name}'s choice of benefit lapses"


def _iter_benefit_rules(step: Step, event: BenefitTaken) -> Iterator[CitedRule]:
    yield cite_rulebook(f"The width and the weapon offered: {', '.join(event.menu)}.")
    if not event.asked:
        yield cite_ruling("Unasked, it is the first preference on the menu, else the first of it.")


@NARRATOR.register(cites=_iter_benefit_rules)
def _describe_benefit_taken(step: Step, event: BenefitTaken) -> Wording:
    verb = t"chooses" if event.asked else t"goes for"
    return t"{event.character_id:name} {verb} {event.benefit.replace('-', ' ')}"


@NARRATOR.register(cites=cite_ruling("Each unused set attacks at its own area, and must hit."))
def _describe_attacks_added(step: Step, event: AttacksAdded) -> Wording:
    sets = format_list([str(move.set) for move in event.moves])
    target_id = event.moves[0].target or event.character_id
    return t"{event.character_id:name} also attacks {target_id:name} with {sets}"


@NARRATOR.register(cites=cite_ruling("A pair that loses a die breaks. A wider set may now miss."))
def _describe_die_knocked(step: Step, event: DieKnocked) -> Wording:
    result = t"is now {event.set}" if event.set else t"breaks"
    return t"{event.character_id:name}'s {event.was} loses a die, and {result}"


@NARRATOR.register(cites=_BONUS_DICE)
def _describe_dice_won(step: Step, event: BonusDiceGained) -> Wording:
    total_text = t", {event.total:+}d in all" if event.total != event.dice else t""
    return t"{event.character_id:name} has {event.dice:+}d next round{total_text}"


@NARRATOR.register(cites=_BONUS_DICE)
def _describe_dice_lapsed(step: Step, event: BonusDiceLapsed) -> Wording:
    return t"{event.character_id:name}'s dice for the next round lapse"


@NARRATOR.register(cites=NoCitation("The event only marks that every action is resolved."))
def _describe_round_ended(step: Step, event: RoundEnded) -> Wording:
    return t"Round {event.number} ends"


@NARRATOR.register(
    cites=cite_ruling("A fight's end clears prone, knockouts, cover, disarms and bonus dice.")
)
def _describe_regrouped(step: Step, event: FightEffectsCleared) -> Wording:
    return BOOKKEEPING
