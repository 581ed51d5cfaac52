"""Passages for what only an imported log has: spells, rests, checks and damage rolled."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import pairwise

from msgspec.structs import replace

from rollbook.domain.assembly.fights import is_late_card
from rollbook.domain.assembly.links import MAX_LINK_DELAY
from rollbook.domain.core.roll import Rolled
from rollbook.domain.imported import observations as observed
from rollbook.domain.imported.participant import Participant
from rollbook.domain.step import Step
from rollbook.projections.recap.analysis.evidence import EffectRoll, LogEvidence, is_in_party
from rollbook.projections.recap.document import Text, UserText
from rollbook.projections.recap.passage import Passage
from rollbook.projections.recap.passages.segment import SessionSegment
from rollbook.projections.recap.phrases import (
    MIN_PARTY_SIZE,
    fill_template,
    format_action_name,
    format_attack_source,
    format_name_spans,
    format_series,
    format_source,
    format_subject_and_verb,
    get_article,
    get_name_span,
)
from rollbook.projections.recap.selection import scores

_COUNTERSPELL = "Counterspell"
_RESURRECTIONS = ("Revivify", "Raise Dead", "Reincarnate", "Resurrection", "True Resurrection")
_MAX_REACTION_DELAY = timedelta(minutes=2)
_MAX_REST_SPAN = timedelta(minutes=15)
_ROLL_NOUN_PATTERN = re.compile(r"check|sav[ei]|roll", re.IGNORECASE)
_REST_VERBS = {
    "": ("rests", "rest"),
    "short": ("takes a short rest", "take a short rest"),
    "long": ("takes a long rest", "take a long rest"),
}


def iter_observation_passages(segment: SessionSegment, *, is_in_fight: bool) -> Iterator[Passage]:
    yield from _iter_check_passages(segment)
    yield from _iter_rest_passages(segment.steps)
    evidence = LogEvidence(segment.steps)
    passages = [
        *_iter_counterspell_passages(segment.steps),
        *_iter_damage_roll_passages(segment, evidence, is_in_fight=is_in_fight),
    ]
    returns = list(_iter_return_passages(segment, evidence))
    rescue_events = {passage.n for passage in returns}
    yield from (passage for passage in passages if passage.n not in rescue_events)
    yield from returns
    told_events = {n for passage in passages for n in passage.event_numbers}
    yield from _iter_spell_passages(segment, evidence, told_events, is_in_fight=is_in_fight)


def _iter_actions[E: observed.Observation](
    steps: Sequence[Step], event_type: type[E]
) -> Iterator[tuple[Step, E, UserText]]:
    """Yield the step, the event and the actor's name for each `event_type` that has an actor."""
    for step in steps:
        if isinstance(event := step.event, event_type) and event.actor:
            yield step, event, get_name_span(step, event.actor.character_id)


def _format_names(step: Step, participants: Sequence[Participant]) -> Text:
    names = (get_name_span(step, participant.character_id) for participant in participants)
    return format_name_spans(names, max_items=4)


def _iter_check_passages(segment: SessionSegment) -> Iterator[Passage]:
    """Yield a passage for each hero's natural 20 or 1 on a check or a save, and each high check."""
    for _, check, actor in _iter_actions(segment.steps, observed.CheckObserved):
        cause = segment.steps_by_number.get(check.cause)
        roll = cause.event if cause and isinstance(cause.event, Rolled) else None
        if not (roll and check.action and check.kind != "death-save" and actor.role == "hero"):
            continue
        face, total = roll.faces[0] if tuple(roll.sides) == (20,) else 0, roll.total or 0
        if score := scores.NATURAL_CHECK_SCORES.get(face, 0):
            result = f"a natural {face}"
        elif check.kind == "check" and not check.outcome and total >= scores.MIN_HIGH_CHECK_TOTAL:
            result, score = str(total), min(total, scores.MINOR_SCORE_THRESHOLD - 1)
        else:
            continue
        name = format_action_name(check.action)
        noun = "" if _ROLL_NOUN_PATTERN.search(name.text) else f" {check.kind}"
        clause = fill_template(
            "{} rolls {} on {}{}{}", actor, result, get_article(name.text), name, noun
        )
        credited = actor if face != 1 else None
        yield Passage(check.n, clause, "check", score, (check.n,), check.n, actor=credited)


def _iter_return_passages(segment: SessionSegment, evidence: LogEvidence) -> Iterator[Passage]:
    """Yield each fallen hero whom a later event shows to be up, with no message of a revival."""
    for fall in segment.results.hits:
        hero, hero_id = fall.target, fall.target.character_id
        if not (fall.is_fall and hero.role == "hero"):
            continue
        for step in segment.steps:
            if (n := step.event.n) <= fall.events[-1]:
                continue
            if not step.before.game.characters[hero_id].is_down:
                clause = fill_template("{} is up again", hero)
                if rescue := evidence.find_rescue_roll(hero_id, fall.n, n):
                    healer = get_name_span(rescue.step, rescue.actor.character_id)
                    source = format_source(healer, rescue.roll.action)
                    clause, n = fill_template("{} brings {} back", source, hero), rescue.roll.n
                passage = Passage(
                    n, clause, "rescue", scores.HERO_RESCUE_SCORE, (n,), n, anchor=fall.n
                )
                yield replace(passage, required_events=(fall.n,), thread_key=("status", hero.page))
                break
            if not step.after.game.characters[hero_id].is_down:
                break


def _iter_counterspell_passages(steps: Sequence[Step]) -> Iterator[Passage]:
    """Yield each Counterspell with the opposing spell just before it. No result is claimed."""
    rolls = {step.event.n: step.event for step in steps if isinstance(step.event, Rolled)}
    spells = _iter_actions(steps, observed.SpellObserved)
    for (_, spell, caster), (_, reply, opponent) in pairwise(spells):
        if (
            reply.action == _COUNTERSPELL
            and not spell.is_feature
            and (caster.role == "hero") != (opponent.role == "hero")
            and reply.at - spell.at <= _MAX_REACTION_DELAY
        ):
            roll = rolls.get(reply.n + 1)
            is_natural_20 = roll and roll.label.startswith(_COUNTERSPELL) and roll.faces == (20,)
            clause = fill_template(
                "when {} casts {}, {} answers with Counterspell{}",
                *(caster, format_action_name(spell.action), opponent),
                ", rolling a natural 20" if is_natural_20 else "",
            )
            score = scores.BEST_MOMENT_SCORE if is_natural_20 else scores.STEP_IN_SCORE
            yield Passage(spell.n, clause, "counterspell", score, (spell.n, reply.n), reply.n)


def _iter_spell_passages(
    segment: SessionSegment, evidence: LogEvidence, told_events: set[int], *, is_in_fight: bool
) -> Iterator[Passage]:
    """Yield one passage for each caster's spells, except those that another passage names.

    Features, cantrips and resurrections have their own passages. The castings are not counted,
    because a log may have several chat cards for one casting.
    """
    hits_by_source = Counter(hit.command_number for hit in segment.results.hits)
    notable_events = told_events | {
        n
        for hit in segment.results.hits
        if hit.is_fall or hits_by_source[hit.command_number] > 1
        for n in (hit.n, *(hit.cause_events if hit.preceding_attack else ()))
    }
    described_spells = {
        (actor, event.action)
        for _, event, actor in _iter_actions(segment.steps, observed.Observation)
        if isinstance(event, observed.HealingObserved)
        or (isinstance(event, observed.DamageRollObserved) and event.is_healing and not is_in_fight)
        or event.n in notable_events
    }
    applied_rolls = {
        (roll.actor, roll.action): roll
        for _, roll, _, _ in evidence.rolls
        if roll.n in evidence.applied_numbers
    }
    castings = defaultdict(list)
    for step, spell, caster in _iter_actions(segment.steps, observed.SpellObserved):
        if (roll := applied_rolls.get((spell.actor, spell.action))) and is_late_card(spell, roll):
            continue
        if spell.action and (caster, spell.action) not in described_spells:
            is_separate = spell.is_feature or spell.level == 0 or spell.action in _RESURRECTIONS
            castings[caster, spell.action if is_separate else ""].append((step, spell))
    for (caster, _), group in castings.items():
        step, spell = max(group, key=lambda casting: _score_casting(casting[1]))
        actions = [casting.action for _, casting in group]
        names = dict.fromkeys(
            (format_action_name(_strip_stage(each, actions)),) for each in actions
        )
        series = format_series(list(names), max_items=5)
        if len(names) == 1 and (targets := evidence.list_responding_targets(spell)):
            series = fill_template("{} on {}", series, _format_names(step, targets))
        templates: tuple[str, ...] = ("{} casts {}",)
        if spell.is_feature:
            templates = ("{} uses {}",)
        elif len(names) > 1 and is_in_fight:
            templates = ("over the fight, {} casts {}", "{}'s spells include {}")
        clause, *others = (fill_template(template, caster, series) for template in templates)
        numbers = tuple(casting.n for _, casting in group)
        passage = Passage(spell.n, clause, "spell", _score_casting(spell), numbers, spell.n)
        yield replace(passage, actor=caster, alternative_wordings=tuple(others))


def _strip_stage(action: str, actions: Sequence[str]) -> str:
    """Return `Ice Knife` for a later stage, `Ice Knife: Explosion`, if it is among `actions`."""
    spell_name = action.partition(": ")[0]
    return spell_name if spell_name in actions else action


def _score_casting(spell: observed.SpellObserved) -> float:
    if spell.action in _RESURRECTIONS:
        return scores.ESSENTIAL_SCORE
    return scores.FEATURE_SCORE if spell.is_feature else scores.score_spell(spell.level)


def _iter_rest_passages(steps: Sequence[Step]) -> Iterator[Passage]:
    """Yield one passage for the rests of one kind that are taken at about the same time."""
    runs = defaultdict(list)
    start = None
    for step in steps:
        if isinstance(event := step.event, observed.RestObserved):
            start = start if start and event.at - start <= _MAX_REST_SPAN else event.at
            name = get_name_span(step, event.actor.character_id) if event.actor else None
            runs[event.kind, start].append((event, name))
    for (kind, _), run in runs.items():
        events, names = zip(*run, strict=True)
        resters = list(dict.fromkeys(filter(None, names)))
        verbs, numbers = _REST_VERBS[kind], tuple(event.n for event in events)
        is_party = not 0 < len(resters) < MIN_PARTY_SIZE
        clause = (
            (f"the party {verbs[0]}",) if is_party else format_subject_and_verb(resters, *verbs)
        )
        has_hero = not resters or any(name.role == "hero" for name in resters)
        yield Passage(numbers[0], clause, "time", scores.REST_SCORE * has_hero, numbers)


def _iter_damage_roll_passages(
    segment: SessionSegment, evidence: LogEvidence, *, is_in_fight: bool
) -> Iterator[Passage]:
    """Yield the damage and healing rolls that stand out, unless the log shows them applied.

    Where a side's damage is tracked, a roll that nobody takes may be void, and is omitted.
    """
    unlinked_changes = [
        step.event
        for step in segment.steps
        if isinstance(step.event, observed.HitPointChange) and not step.event.cause
    ]
    spell_scores = {
        (spell.actor, spell.action): _score_casting(spell)
        for _, spell, _ in _iter_actions(segment.steps, observed.SpellObserved)
    }
    is_tracked = {side: evidence.is_damage_tracked(by_party=side) for side in (True, False)}
    effects = sorted(evidence.rolls, key=lambda effect: -effect.roll.amount)
    max_amount = max((each.roll.amount for each in effects if not each.roll.is_healing), default=1)
    ranks: Counter[tuple[str | UserText, bool]] = Counter()
    for effect in effects:
        step, roll, roller, attack = effect
        actor = get_name_span(step, roller.character_id)
        group = actor.group_name or actor, roll.is_healing
        ranks[group] += 1
        if roll.n in evidence.applied_numbers or (
            is_tracked[is_in_party(roller)] and not roll.is_healing
        ):
            continue
        targets = evidence.list_roll_targets(effect)
        is_critical = bool(attack and attack.outcome == "critical-success")
        is_rescue = roll.is_healing and bool(targets)
        if ranks[group] > 2 and not (is_critical or is_rescue):
            continue
        if any(_may_come_from(change, roll) for change in unlinked_changes):
            continue
        size = min(1, roll.amount * max(1, len(targets)) / max_amount)
        is_combat = is_in_fight or len(targets) >= MIN_PARTY_SIZE
        score = (18 + 60 * size if is_combat else 5 + 25 * size) + 30 * is_critical
        score -= 20 * (ranks[group] > 1) + 16 * roll.is_healing
        score = max(score, spell_scores.pop((roller, roll.action), 0))
        clause, *others = _list_roll_wordings(effect, targets)
        yield Passage(
            roll.n,
            clause,
            "damage-roll",
            scores.ESSENTIAL_SCORE if is_rescue else min(score, scores.ESSENTIAL_SCORE),
            (roll.n, attack.n) if attack else (roll.n,),
            roll.n,
            alternative_wordings=tuple(others),
            actor=actor if is_in_fight else None,
        )


def _may_come_from(change: observed.HitPointChange, roll: observed.DamageRollObserved) -> bool:
    return (
        change.actor in (None, roll.actor)
        and (not roll.targets or change.target in roll.targets)
        and abs(change.at - roll.at) <= MAX_LINK_DELAY
    )


def _list_roll_wordings(effect: EffectRoll, targets: Sequence[Participant]) -> list[Text]:
    """Each clause says "rolls", since the log does not show that the amount was applied."""
    step, roll, roller, attack = effect
    actor, names = get_name_span(step, roller.character_id), _format_names(step, targets)
    source = format_attack_source(actor, roll.action)
    amount = f"{roll.amount} {'healing' if roll.is_healing else 'damage'}"
    if attack and attack.outcome == "critical-success":
        victim = fill_template(" on {}", names) if targets else ()
        return [fill_template("{} lands a critical hit{}, rolling {}", source, victim, amount)]
    if attack and attack.outcome and targets:
        return [fill_template("{} hits {}, rolling {}", source, names, amount)]
    aim = fill_template(" for {}" if roll.is_healing else " against {}", names) if targets else ()
    if not roll.action:
        return [fill_template("{} rolls {}{}", actor, amount, aim)]
    action = format_action_name(roll.action)
    wordings = [
        fill_template("{} rolls {} with {}{}", actor, amount, action, aim),
        fill_template("{} rolls {}{}", format_source(actor, roll.action), amount, aim),
    ]
    if attack:
        victim = fill_template(" {}", names) if targets else ()
        clause = fill_template("{} attacks{} with {}, rolling {}", actor, victim, action, amount)
        wordings.insert(0, clause)
    return wordings
