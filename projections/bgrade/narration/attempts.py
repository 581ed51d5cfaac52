"""Descriptions of rolls, checks and attacks: the pool, its sets, and whether they succeed."""

from collections.abc import Iterator, Sequence
from string.templatelib import Template

from rollbook.domain.bgrade.checks import Attempted, Check, Checked, Contested, Opposed, SetsFound
from rollbook.domain.bgrade.magic import Cast, Pray
from rollbook.domain.bgrade.model.actions import StuntAction
from rollbook.domain.bgrade.model.house_rules import CRITICAL_BLOW, CRITICAL_PENALTY, DIFFICULTY
from rollbook.domain.bgrade.model.sets import Set, Threshold, find_sets
from rollbook.domain.bgrade.rounds.resolution import Hit, Missed
from rollbook.domain.bgrade.rounds.rolling import SetsAssigned
from rollbook.domain.core.event import Part
from rollbook.domain.core.roll import Rolled
from rollbook.domain.step import Step
from rollbook.projections.bgrade.phrases import (
    build_action_phrase,
    build_plan_phrase,
    explain_set_result,
    format_bar,
    format_pool,
    format_pool_faces,
    format_sets,
    format_title,
    get_part_name,
)
from rollbook.projections.text import common_narration as common
from rollbook.projections.text.description import Outcome, build_opposed_outcome
from rollbook.projections.text.narrator import (
    BOOKKEEPING,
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
)

NARRATOR = Narrator()

_POOL_RULES: dict[str, CitedRule] = {
    "attack": cite_rulebook("An attack rolls a stat and its weapon's skill, or a gun's Gunpool."),
    "spell": cite_rulebook("A spell rolls Knowledge + Spellcasting."),
    "miracle": cite_rulebook("A miracle rolls Spirit + Faith."),
    "treat": cite_ruling("First aid rolls Knowledge + First Aid; the wounded roll Body + Vigor."),
    "check": NoCitation("The GM chooses the stat and the skill of a check."),
}
_PART_RULES = {
    "wound": cite_rulebook("A Serious wound takes 1 from the stat and 1 from the skill."),
    "actions": cite_ruling(
        "Multiple actions roll the smallest pool, less 1 for each extra action."
    ),
    "targets": cite_ruling(
        "Each further set that a spell's or a miracle's targets need costs 1 die."
    ),
    "hammer": cite_ruling("A Hammer Time die is not rolled: it takes any face afterwards."),
    "prone": cite_rulebook("Someone on the ground has 1 die less, and 1 less Threat."),
    "fallen-target": cite_rulebook("An attack on someone on the ground has 1 die more."),
    "fatigue": cite_rulebook("Each spell failed since the last rest costs a die."),
    "same-faith": cite_rulebook("A recipient of the same faith adds 1 die."),
    "different-faith": cite_rulebook("A recipient of a wholly different faith takes 2 dice."),
    "congregation": cite_rulebook("A congregation of 20 or more adds 1 die."),
    "fast": cite_ruling("A fast takes 1 from Body until it is done."),
    "condition": cite_ruling(
        "A condition changes a pool, Threat or Resist as its definition says."
    ),
    "cover": cite_rulebook("Cover takes the place of a lower Threat."),
    "distance": cite_rulebook("Distance takes the place of a lower Threat."),
    "denounced": cite_rulebook("Denouncing adds 2 to the Focus."),
}
_DEGREE_PHRASES = {
    "minimal": t"a minimal success",
    "adequate": t"an adequate success",
    "spectacular": t"a spectacular success",
}


def is_pool(roll: Rolled) -> bool:
    """Return whether `roll` is a B-Grade dice pool, and not a free or imported roll."""
    return roll.purpose in _POOL_RULES and roll.source != "imported"


def iter_part_rules(parts: Sequence[Part]) -> Iterator[CitedRule]:
    """Yield the rules behind the bonuses and penalties in the `parts` of a pool or a bar."""
    for part in parts:
        if part.code == "wound" and part.name != "serious":
            yield CRITICAL_PENALTY
        elif part.code in _PART_RULES:
            yield _PART_RULES[part.code]


def iter_success_rules(dice_set: Set | None, bar: Threshold | None) -> Iterator[CitedRule]:
    """Yield the rules that decide whether `dice_set` succeeds against `bar`."""
    if dice_set is None:
        yield cite_rulebook("With no set, an attempt fails.")
    elif bar is None:
        yield cite_rulebook("With no number to reach, any set succeeds.")
    elif bar.guarded:
        yield cite_rulebook(f"Against an active defence, every width must meet {format_bar(bar)}.")
    else:
        verb = "be above" if bar.exceed else "meet"
        yield cite_rulebook(f"A pair must {verb} {format_bar(bar)}. A wider set need not.")
    if bar and bar.code == "difficulty":
        yield DIFFICULTY
    elif bar:
        yield from iter_part_rules(bar.parts)


def _iter_roll_rules(step: Step, event: Rolled) -> Iterator[CitedRule]:
    if is_pool(event):
        yield _POOL_RULES[event.purpose]
        yield from iter_part_rules(event.parts)
    elif event.purpose in ("free", "imported"):
        yield common.FREE_ROLL


@NARRATOR.register(cites=_iter_roll_rules)
def _describe_rolled(step: Step, event: Rolled) -> Wording:
    """Describe a roll, including its sets unless a Hammer Time die has yet to be assigned."""
    if not is_pool(event):
        return common.describe_rolled(step, event, get_part_name)
    details = [format_pool_faces(event.faces)]
    if not any(part.code == "hammer" for part in event.parts):
        details.append(format_sets(find_sets(event.faces)))
    summary = t"{common.get_roller(event)} {_describe_roll_purpose(step, event)}"
    return Sentence(summary, reason=format_pool(event.parts), details=details)


def _describe_roll_purpose(step: Step, roll: Rolled) -> Template:
    game, command = step.before.game, step.command_event and step.command_event.command
    if isinstance(command, Cast | Pray):
        return build_action_phrase(game, command.action)
    if (plan := game.round.plans.get(roll.character)) and roll.cause == plan.n:
        actions = (action for action in plan.actions if not isinstance(action, StuntAction))
        return build_plan_phrase(game, actions, brief=True)
    if roll.purpose == "treat":
        return t"rolls to assess a wound"
    traits = [get_part_name(part) for part in roll.parts if part.code in ("stat", "skill")]
    return t"rolls {traits[-1]}" if traits else t"rolls"


@NARRATOR.register(
    cites=cite_ruling(
        "The set used is the widest that succeeds, then the tallest, unless one is picked."
    )
)
def _describe_sets_found(step: Step, event: SetsFound | SetsAssigned) -> Wording:
    """Describe the sets only if the roll's description did not: no dice, or a Hammer Time die."""
    if event.parts:
        pool = format_pool(event.parts, has_hammer=bool(event.hammer))
        return Sentence(t"{event.character_id:name} has no dice to roll", reason=pool)
    if event.hammer:
        summary = t"Hammer Time! {event.character_id:name} turns the die to {event.hammer}"
        return Sentence(summary, reason=format_sets(event.sets))
    return BOOKKEEPING


def _iter_check_rules(step: Step, event: Checked | Attempted) -> Iterator[CitedRule]:
    yield from iter_success_rules(event.set, event.threshold)
    yield cite_rulebook(
        "Width 2 is a minimal success, 3 an adequate one, and 4 or more spectacular."
    )


def _build_check_outcome(step: Step, event: Checked | Attempted) -> Outcome:
    name, command = "check", step.command_event and step.command_event.command
    if isinstance(command, Check):
        name = f"{format_title(command.action.skill or command.action.stat)} check"
    qualifier = t" at Difficulty {event.threshold.value}" if event.threshold else t""
    return Outcome("check", event.character_id, name, event.success, build_text(qualifier))


@NARRATOR.register(cites=_iter_check_rules, outcome=_build_check_outcome)
def _describe_checked(step: Step, event: Checked | Attempted) -> Wording:
    reason = explain_set_result(event.set, event.threshold)
    if not (event.success and event.set):
        return Sentence(t"{event.character_id:name} fails", reason)
    degree = _DEGREE_PHRASES[event.set.degree]
    if isinstance(event, Checked) and event.set.width == 2 and step.before.game.fight:
        degree = t"{degree}, which takes about 3 rounds"
    return Sentence(t"{event.character_id:name} has {degree}", reason)


def _iter_contest_rules(step: Step, event: Contested | Opposed) -> Iterator[CitedRule]:
    yield cite_ruling("Opposed checks compare width, then height. Equal is a tie.")
    if isinstance(event, Opposed):
        yield cite_ruling("In a round, opposing a check is an action of its own.")


def _build_contest_outcome(step: Step, event: Contested | Opposed) -> Outcome:
    success, degree = event.outcome == "won", "tie" if event.outcome == "tie" else ""
    return build_opposed_outcome(
        step, "contest", event.character_id, event.against, success=success, degree=degree
    )


@NARRATOR.register(cites=_iter_contest_rules, outcome=_build_contest_outcome)
def _describe_contested(step: Step, event: Contested | Opposed) -> Wording:
    verb = {"won": t"wins against", "lost": t"loses to", "tie": t"ties with"}[event.outcome]
    return Sentence(
        t"{event.character_id:name} {verb} {event.against:name}",
        reason=t"{event.set or 'no set'} against {event.opposing or 'no set'}",
    )


def _iter_attack_rules(step: Step, event: Hit | Missed) -> Iterator[CitedRule]:
    yield from iter_success_rules(event.set, event.threshold)
    if isinstance(event, Hit):
        effect_text = "wins a die for the next round" if event.set.width == 2 else "wounds"
        yield cite_rulebook(
            f"A hit of width {event.set.width} {effect_text}, and brings one benefit."
        )
        if event.blow:
            yield CRITICAL_BLOW


def _build_attack_outcome(step: Step, event: Hit | Missed) -> Outcome:
    return build_opposed_outcome(
        step, "attack", event.character_id, event.target, success=isinstance(event, Hit)
    )


@NARRATOR.register(cites=_iter_attack_rules, outcome=_build_attack_outcome)
def _describe_hit_or_missed(step: Step, event: Hit | Missed) -> Wording:
    verb = t"hits" if isinstance(event, Hit) else t"misses"
    reason = explain_set_result(event.set, event.threshold)
    return Sentence(t"{event.character_id:name} {verb} {event.target:name}", reason)
