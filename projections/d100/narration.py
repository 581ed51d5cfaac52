"""The description of each d100 event, and the rules that `audit` cites for it."""

from collections.abc import Iterator
from string.templatelib import Template

from rollbook.domain.core.event import Part
from rollbook.domain.core.names import format_list
from rollbook.domain.core.roll import Rolled
from rollbook.domain.d100.allies import SteppedIn
from rollbook.domain.d100.attacks import Attack, Attacked, DefenceAwaited, Defend, Hit, Missed
from rollbook.domain.d100.checks import Checked, Contested
from rollbook.domain.d100.corrections import AttackRestated
from rollbook.domain.d100.damage import Bled, Damaged, FellUnconscious
from rollbook.domain.d100.house_rules import EXERTION, HEALING, REST_HEAL, STAT_DICE, TIES
from rollbook.domain.d100.padding import PADDING_PURPOSE, Padding
from rollbook.domain.d100.recovery import Healed, Woke
from rollbook.domain.d100.rolls import Exerted
from rollbook.domain.d100.sheet import (
    POWERS,
    RECOVERED_HEALTH,
    STATS,
    UNCONSCIOUS_HEALTH,
    WAKING_HEALTH,
    AttackLapsed,
)
from rollbook.domain.d100.stats import ScoresKept, StatsAssigned
from rollbook.domain.rules.conditions import Died
from rollbook.domain.step import Step
from rollbook.projections.text import common_narration as common
from rollbook.projections.text.description import DamageDealt, Outcome, build_opposed_outcome
from rollbook.projections.text.dice import format_parts, list_roll_details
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
    build_text,
    join_phrases,
)

NARRATOR = Narrator(common.NARRATOR)

_ROLL_VERBS = {
    "attack": t"rolls to hit",
    "defence": t"defends",
    "resistance": t"resists",
    "exertion": t"strains to act",
    "healing": t"rolls to heal",
}
_UNDEFENDED_REASONS = {
    "declined": t"does not defend",
    "dying": t"is dying, and cannot defend",
    "unconscious": t"is unconscious",
}
_PADDING_RULE = cite_ruling(
    "A secret check is filled out to its longest outcome, so that its length tells nothing."
)

# Rolls and stats


def _iter_roll_rules(step: Step, event: Rolled) -> Iterator[CitedRule]:
    if event.purpose in ("free", "imported"):
        yield common.FREE_ROLL
    elif event.purpose == "stats":
        yield NoCitation("The `ScoresKept` event cites the rule.")
    elif event.purpose == PADDING_PURPOSE:
        yield _PADDING_RULE
    else:
        yield cite_rulebook("A roll is a d100 plus the stat that is used.")
        if any(part.code == "bonus" for part in event.parts):
            yield cite_ruling("The GM may give a roll a bonus or a penalty for the situation.")


@NARRATOR.register(cites=_iter_roll_rules)
def _describe_rolled(step: Step, event: Rolled) -> Wording:
    if event.purpose == PADDING_PURPOSE:
        return BOOKKEEPING
    roller = common.get_roller(event)
    if event.purpose == "healing" and (event.total or 0) <= 0:
        return Sentence(
            t"{roller} rolls to heal",
            reason=t"{event.total}, which heals nothing",
            details=list_roll_details(event, _get_part_name),
        )
    if event.purpose == "stats":
        summary = t"{roller} rolls {len(event.faces)}d20 for stats"
    elif event.purpose == "check":
        summary = t"{roller} rolls {_get_part_name(event.parts[0])}"
    elif event.purpose in _ROLL_VERBS:
        summary = t"{roller} {_ROLL_VERBS[event.purpose]}"
    else:
        return common.describe_rolled(step, event, _get_part_name)
    return common.build_roll_sentence(summary, event, _get_part_name)


@NARRATOR.register(
    cites=(cite_rulebook("Stats are d20s rolled before a GM, less the lowest."), STAT_DICE)
)
def _describe_scores_kept(step: Step, event: ScoresKept) -> Wording:
    kept = format_list([str(score) for score in event.scores])
    return t"{event.character_id:name} keeps {kept}, witnessed by {event.witness}"


@NARRATOR.register(cites=NO_RULE_APPLIED)
def _describe_stats_assigned(step: Step, event: StatsAssigned) -> Wording:
    sheet = event.sheet
    stats = (
        t"{stat.capitalize()} {sheet.get_stat(stat)}" for stat in STATS if sheet.get_stat(stat)
    )
    return t"{sheet} assigns {join_phrases(stats)}"


# Checks


@NARRATOR.register(
    cites=(cite_rulebook("Someone badly hurt must total 60 on Resistance to act."), EXERTION),
    outcome=lambda step, event: Outcome(
        "check", event.character_id, "exertion roll", event.success
    ),
)
def _describe_exerted(step: Step, event: Exerted) -> Wording:
    result = t"finds the strength" if event.success else t"loses the action"
    return Sentence(t"{event.character_id:name} {result}", reason=_explain_check(event))


def _build_check_outcome(step: Step, event: Checked) -> Outcome:
    sheet = step.before.game.characters[event.character_id]
    power = sheet.get_power_name(event.stat) if event.stat in POWERS else ""
    name, qualifier = f"{power or event.stat.capitalize()} check", t" against {event.needed}"
    return Outcome("check", event.character_id, name, event.success, build_text(qualifier))


@NARRATOR.register(
    cites=cite_ruling("An uncontested roll succeeds when it meets its target."),
    outcome=_build_check_outcome,
)
def _describe_checked(step: Step, event: Checked) -> Wording:
    result = t"succeeds" if event.success else t"fails"
    return Sentence(t"{event.character_id:name} {result}", reason=_explain_check(event))


def _iter_contest_rules(step: Step, event: Hit | Missed | Contested) -> Iterator[CitedRule]:
    if isinstance(event, Hit) and event.undefended in ("dying", "unconscious"):
        yield cite_ruling("The dying and the unconscious cannot defend.")
    elif event.opposing is None:
        yield NoCitation("There was no opposing roll, so no totals were compared.")
    else:
        yield cite_rulebook("In a contest the higher total wins.")
        if event.total == event.opposing:
            yield TIES


def _build_contest_outcome(step: Step, event: Contested) -> Outcome:
    return build_opposed_outcome(
        step,
        "contest",
        event.character_id,
        event.against,
        success=event.success,
        is_tiebreak=event.total == event.opposing,
    )


@NARRATOR.register(cites=_iter_contest_rules, outcome=_build_contest_outcome)
def _describe_contested(step: Step, event: Contested) -> Wording:
    actor, opponent = t"{event.character_id:name}", t"{event.against:name}"
    if event.opposing is None:
        return Sentence(t"{actor} wins", reason=t"{opponent} cannot answer")
    result = t"wins against" if event.success else t"loses to"
    reason = _explain_contest(event, has_won=event.success)
    return Sentence(t"{actor} {result} {opponent}", reason)


@NARRATOR.register(cites=_PADDING_RULE)
def _describe_padding(step: Step, event: Padding) -> Wording:
    return BOOKKEEPING


# Attacks


@NARRATOR.register(cites=NO_RULE_APPLIED)
def _describe_attacked(step: Step, event: Attacked) -> Wording:
    means = t""
    if event.means != "action":
        power = step.before.game.characters[event.by].get_power_name(event.means)
        means = t" with {power}" if power else t" with their {event.means} power"
    damage_type = t" ({event.damage_type})" if event.damage_type else t""
    return t"{event.by:name} attacks {event.target:name}{means}{damage_type}"


@NARRATOR.register(cites=NoCitation("Nothing is decided until the target answers."))
def _describe_defence_awaited(step: Step, event: DefenceAwaited) -> Wording:
    return t"The attack of {event.total} waits for {event.target:name}"


@NARRATOR.register(cites=NoCitation("Nothing is decided until the target answers."))
def _describe_attack_restated(step: Step, event: AttackRestated) -> Wording:
    return t"The attack that waits is now one of {event.total}"


@NARRATOR.register(
    cites=cite_ruling(
        "An ally who steps in takes the target's place: they defend, and take any damage."
    )
)
def _describe_stepped_in(step: Step, event: SteppedIn) -> Wording:
    return t"{event.character_id:name} steps in to defend {event.target:name} from {event.by:name}"


def _has_stepped_in(step: Step, character_id: int) -> bool:
    match step.command_event and step.command_event.command:
        case Attack(defended_by=ally_id) | Defend(by=ally_id):
            return ally_id == character_id
    return False


def _build_attack_outcome(step: Step, event: Hit | Missed) -> Outcome:
    return build_opposed_outcome(
        step,
        "attack",
        event.by,
        event.target,
        success=isinstance(event, Hit),
        is_tiebreak=event.total == event.opposing,
    )


@NARRATOR.register(cites=_iter_contest_rules, outcome=_build_attack_outcome)
def _describe_hit(step: Step, event: Hit) -> Wording:
    if event.undefended:
        reason = t"{event.target:name} {_UNDEFENDED_REASONS[event.undefended]}"
    else:
        reason = _explain_contest(event, has_won=True)
    ally = t" {event.target:name} instead" if _has_stepped_in(step, event.target) else t""
    return Sentence(t"{event.by:name} hits{ally}", reason)


@NARRATOR.register(cites=_iter_contest_rules, outcome=_build_attack_outcome)
def _describe_missed(step: Step, event: Missed) -> Wording:
    reason = _explain_contest(event, has_won=False)
    if _has_stepped_in(step, event.target):
        return Sentence(t"{event.target:name} stops {event.by:name}'s attack", reason)
    return Sentence(t"{event.by:name} misses", reason)


@NARRATOR.register(cites=NoCitation("The event only removes an unanswerable attack."))
def _describe_attack_lapsed(step: Step, event: AttackLapsed) -> Wording:
    return t"{event.by:name}'s attack on {event.target:name} comes to nothing"


# Health


def _iter_damage_rules(step: Step, event: Damaged) -> Iterator[CitedRule]:
    if len(event.parts) > 1:
        yield cite_rulebook("Damage is the attack's total less the Resistance total.")
    else:
        yield NoCitation("The damage was not resisted, so nothing was subtracted.")


def _find_damage(step: Step, event: Damaged) -> DamageDealt | None:
    return (
        DamageDealt(event.by, event.character_id, event.amount, "damage") if event.amount else None
    )


@NARRATOR.register(cites=_iter_damage_rules, damage=_find_damage)
def _describe_damaged(step: Step, event: Damaged) -> Wording:
    damage = " ".join(filter(None, (str(event.amount or "no"), event.damage_type, "damage")))
    breakdown = t" ({format_parts(event.parts, _get_part_name)})" if len(event.parts) > 1 else t""
    health = t"{event.health} Health{_format_dying_suffix(step, event.character_id)}"
    return t"{event.character_id:name} takes {damage}{breakdown}, now {health}"


@NARRATOR.register(
    cites=cite_rulebook("Below 0 Health, a point is lost every 5 minutes until -10.")
)
def _describe_bled(step: Step, event: Bled) -> Wording:
    return t"{event.character_id:name} bleeds for {event.amount}, now {event.health} Health"


@NARRATOR.register(cites=cite_rulebook("A character is unconscious at -10 Health or less."))
def _describe_fell_unconscious(step: Step, event: FellUnconscious) -> Wording:
    return t"{event.character_id:name} falls unconscious"


def _iter_death_rules(step: Step, event: Died) -> Iterator[CitedRule]:
    """Yield the rule for a death. A death caused directly by a command is the GM's `kill`."""
    if step.command_event and event.cause != step.command_event.n:
        yield cite_rulebook("A character is dead at -20 Health or less.")
    else:
        yield NO_RULE_APPLIED


NARRATOR.register(cites=_iter_death_rules)(common.describe_died)


def _iter_healing_rules(step: Step, event: Healed) -> Iterator[CitedRule]:
    yield cite_ruling("Healing is an amount or a power's total, up to 200 Health.")
    if event.offered.code == "rest":
        yield REST_HEAL
    elif event.offered.code == "power":
        yield HEALING


@NARRATOR.register(cites=_iter_healing_rules)
def _describe_healed(step: Step, event: Healed) -> Wording:
    if event.by and event.by != event.character_id:
        source = t" by {event.by:name}"
    else:
        source = t" by rest" if event.offered.code == "rest" else t""
    if step.before.game.characters[event.character_id].unconscious and event.health < WAKING_HEALTH:
        health = t"{event.health} Health and still unconscious"
    else:
        health = t"{event.health} Health{_format_dying_suffix(step, event.character_id)}"
    return t"{event.character_id:name} is healed{source} for {event.amount}, now {health}"


@NARRATOR.register(cites=cite_rulebook("The unconscious wake when they have 1 Health."))
def _describe_woke(step: Step, event: Woke) -> Wording:
    weakness_text = t", weak until {RECOVERED_HEALTH} Health" if event.weak else t""
    return t"{event.character_id:name} wakes{weakness_text}"


def _get_part_name(part: Part) -> str:
    if part.code == "bonus" and part.value < 0:
        return "penalty"
    return part.name or (part.code.capitalize() if part.code in STATS else part.code)


def _format_dying_suffix(step: Step, character_id: int) -> str:
    sheet = step.after.game.characters[character_id]
    return " and dying" if sheet.status == "dying" and sheet.health > UNCONSCIOUS_HEALTH else ""


def _explain_contest(event: Hit | Missed | Contested, *, has_won: bool) -> Template:
    if event.total == event.opposing:
        winner = t"attacker" if has_won else t"defender"
        return t"{event.total} ties {event.opposing}, and a tie goes to the {winner}"
    verb = t"beats" if event.total > (event.opposing or 0) else t"is under"
    return t"{event.total} {verb} {event.opposing}"


def _explain_check(event: Checked | Exerted) -> Template:
    verb = t"meets" if event.total >= event.needed else t"is under"
    return t"{event.total} {verb} {event.needed}"
