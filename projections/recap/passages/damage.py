"""Passages for damage and healing."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import groupby

from msgspec.structs import replace

from rollbook.domain.core.names import format_list
from rollbook.projections.recap.analysis.recoveries import Recovery
from rollbook.projections.recap.analysis.results import Attempt, Hit
from rollbook.projections.recap.document import Span, Text, UserText
from rollbook.projections.recap.passage import Passage
from rollbook.projections.recap.phrases import (
    fill_template,
    format_action_name,
    format_attack_source,
    format_damage_amounts,
    format_name_spans,
    format_repetitions,
    format_source,
    format_subject_and_verb,
    join_texts,
    spell_number,
)
from rollbook.projections.recap.selection import scores
from rollbook.projections.recap.selection.hit_scores import HitScorer

_FINISHING_HIT_THRESHOLD = 0.4
"""A downing hit that took less vigour than this is described without its amount of damage."""

_REPEATED_AREA_FACTOR = 0.6
_MAX_NAMED_SURVIVORS = 2
_AREA_VERBS = {"dead": ("dies", "die"), "dying": ("is left dying", "are left dying")}
_CRITICAL_HIT = "critical hit"
_STATUSES_IMPLIED_BY_VERB = ("dead", "down")


def iter_hit_passages(
    hits: Sequence[Hit], *, is_in_fight: bool, is_imported: bool = False
) -> Iterator[Passage]:
    """Yield passages for `hits`. A fireball is one passage, and so is a multiattack."""
    scorer = HitScorer(hits, is_in_fight=is_in_fight)

    def get_group_key(hit: Hit) -> tuple[int, UserText | None, UserText | None]:
        is_single_target = not (hit.damage or hit.new_status == "dead") or (
            hit.attempt and hit.attempt.actor != hit.target
        )
        if not is_single_target:
            return hit.command_number, hit.attacker, None
        return (
            hit.command_number if hit.attacker and hit.damage else hit.n,
            hit.attacker,
            hit.target,
        )

    if is_imported:  # A log may report other damage between the hits of one roll.
        first_events = {get_group_key(hit): hit.n for hit in reversed(hits)}
        hits = sorted(hits, key=lambda hit: first_events[get_group_key(hit)])
    area_counts: Counter[tuple[UserText | None, str]] = Counter()
    for _, run in groupby(hits, get_group_key):
        first_hit, *other_hits = group = list(run)
        score = scorer.score_hits(group)
        if other_hits and all(hit.target == first_hit.target for hit in other_hits):
            first_hit, other_hits = _merge_multiattack(group), []
            score = max(scorer.score_hits([hit]) for hit in group)
        repeat_count = area_counts[first_hit.attacker, first_hit.action] if other_hits else 0
        area_counts[first_hit.attacker, first_hit.action] += bool(other_hits)
        attempt_events = (hit.attempt.n for hit in group if hit.attempt)
        event_numbers = (*(n for hit in group for n in hit.events), *attempt_events)
        clause, *alternatives = (
            [_describe_area_damage(group, is_imported=is_imported)]
            if other_hits
            else _list_hit_wordings(first_hit, is_imported=is_imported)
        )
        attempt, falls = first_hit.attempt, [hit for hit in group if hit.is_fall]
        degree = attempt.degree if attempt and attempt.actor == first_hit.attacker else ""
        is_degree_in_clause = (
            degree == _CRITICAL_HIT
            and not other_hits
            and first_hit.damage
            and first_hit.blow_count == 1
        )
        is_deed = first_hit.target.role != "hero" and not all(hit.is_overkill for hit in group)
        notable_falls = [hit for hit in falls if hit.target.role != "nameless"]
        yield Passage(
            first_hit.n,
            clause,
            "fall" if falls else "blow",
            score * (1 if falls else _REPEATED_AREA_FACTOR**repeat_count),
            event_numbers,
            first_hit.n,
            first_hit.purpose,
            "" if is_degree_in_clause else degree,
            alternative_wordings=tuple(alternatives),
            thread_key=("status", notable_falls[0].target.page) if notable_falls else None,
            fallen_group=first_hit.target.group_name
            if first_hit.is_fall and not other_hits
            else "",
            actor=first_hit.attacker if is_deed else None,
        )


def _merge_multiattack(hits: Sequence[Hit]) -> Hit:
    """Return the one of `hits` that fells their target, or else their sum."""
    if falls := [hit for hit in hits if hit.is_fall]:
        return falls[-1]
    return replace(
        hits[-1],
        events=[n for hit in hits for n in hit.events],
        attempt=next((hit.attempt for hit in hits if hit.is_critical), hits[-1].attempt),
        damage=dict(sum((Counter(hit.damage) for hit in hits), Counter())),
        vigour_lost=sum(hit.vigour_lost for hit in hits),
        new_status=next((hit.new_status for hit in reversed(hits) if hit.new_status), ""),
        is_ambush=hits[0].is_ambush,
        blow_count=len(hits),
    )


def build_hit_clause(hit: Hit) -> Text:
    """Describe `hit`, as in `Russell hits Leslie for 77 damage`.

    `hit` must have an attacker and damage. Without an attempt, no attack is known to have hit.
    """
    assert hit.attacker
    source = _describe_source(hit.attacker, hit.attempt, hit.target, hit.action)
    damage = format_damage_amounts(hit.damage)
    if hit.attempt:
        return fill_template("{} hits {} for {}", source, hit.target, damage)
    return fill_template("{} deals {} to {}", source, damage, hit.target)


def describe_hit_effect(hit: Hit) -> Text:
    """Describe what `hit` does to its target, as in `takes 77 damage and is left dying`."""
    damage_phrase = (
        fill_template("takes {}", format_damage_amounts(hit.damage)) if hit.damage else ()
    )
    if hit.new_status in _STATUSES_IMPLIED_BY_VERB:
        # With no blow, a log shows only that the character is down, and not since when.
        verb = "goes down" if hit.damage or hit.preceding_attack else "is down"
        verb = "dies" if hit.new_status == "dead" else verb + _format_again(hit)
        return join_texts([damage_phrase, (verb,)], " and ")
    return join_texts(
        [
            damage_phrase,
            fill_template("is left {}", state) if (state := _describe_target_state(hit)) else (),
        ],
        " and ",
    )


def iter_recovery_passages(
    recoveries: Sequence[Recovery],
    find_purpose: Callable[[Sequence[int]], str],
    *,
    is_in_fight: bool,
) -> Iterator[Passage]:
    """Yield passages for `recoveries`.

    Characters who get up unaided, in one command or after a fight, share one passage. So do those
    whom one command heals for a stated purpose.
    """
    purposes = {
        recovery.command_number: purpose
        for recovery in recoveries
        if (purpose := find_purpose(recovery.events))
    }
    groups: dict[Hashable, list[Recovery]] = {}
    for recovery in recoveries:
        key: Hashable = recovery.events[0]
        purpose = purposes.get(recovery.command_number, "")
        if recovery.revives and not recovery.healer:
            is_after_fight = not (is_in_fight or recovery.downing_event or recovery.action)
            key = purpose if is_after_fight else recovery.command_number or key
        elif purpose and not (recovery.healer or recovery.action or recovery.is_healer_unknown):
            key = recovery.command_number, purpose
        groups.setdefault(key, []).append(recovery)
    for group in groups.values():
        score = max(scores.score_recovery(recovery, is_in_fight=is_in_fight) for recovery in group)
        passage = _build_recovery_passage(group[0], find_purpose(group[0].events), score)
        if len(group) > 1:
            heroes = [recovery.target for recovery in group if recovery.target.role == "hero"]
            characters = heroes or [recovery.target for recovery in group]
            verbs = ("gets back up", "get back up") if group[0].revives else ("recovers", "recover")
            clause = format_subject_and_verb(characters, *verbs)
            event_numbers = tuple(n for recovery in group for n in recovery.events)
            passage = replace(
                passage, content=clause, event_numbers=event_numbers, alternative_wordings=()
            )
        yield passage


def _describe_area_damage(hits: Sequence[Hit], *, is_imported: bool) -> Text:
    """Describe `hits`, naming everyone who falls. Many survivors are only counted.

    An imported count is a lower bound, since reduced damage may not be linked to its roll.
    """
    first_hit, survivor_hits = hits[0], [hit for hit in hits if not hit.is_fall]
    is_counted = len(survivor_hits) > _MAX_NAMED_SURVIVORS and first_hit.attacker
    targets_by_verbs: dict[tuple[str, str], list[UserText]] = {}
    for hit in sorted(hits, key=lambda hit: not hit.is_fall):
        damage = format_damage_amounts(hit.damage)
        if hit.is_fall or not is_counted:
            verbs = _AREA_VERBS.get(hit.new_status, ("goes down", "go down"))
            verbs = verbs if hit.is_fall else (f"takes {damage}", f"each take {damage}")
            targets_by_verbs.setdefault(verbs, []).append(hit.target)
    clauses = [
        format_subject_and_verb(targets, *verbs) for verbs, targets in targets_by_verbs.items()
    ]
    source = first_hit.attacker and _describe_source(
        first_hit.attacker, None, first_hit.target, first_hit.action
    )
    noun = " heroes" if all(hit.target.role == "hero" for hit in hits) else ""
    bound = "at least " if is_imported and is_counted else ""
    strikes = f"strikes {bound}{spell_number(len(hits))}{noun} at once"
    if source and is_counted:
        heaviest = max(survivor_hits, key=lambda hit: hit.severity)
        qualifier = "up to " * any(hit.damage != heaviest.damage for hit in survivor_hits)
        amount = f"{qualifier}{format_damage_amounts(heaviest.damage)} each"
        if not clauses:
            return fill_template("{} {}, for {}", source, strikes, amount)
        clauses.append((f"the others take {amount}",))
    clause = join_texts([join_texts(clauses[:-1], ", "), clauses[-1]], ", and ")
    if not source:
        return clause
    if list(targets_by_verbs) == [("goes down", "go down")] and not survivor_hits:
        return fill_template(
            "{} brings down {} at once", source, format_name_spans(hit.target for hit in hits)
        )
    return fill_template("{} {}: {}", source, strikes, clause)


def _build_recovery_passage(recovery: Recovery, purpose: str, score: float) -> Passage:
    target, change_text = recovery.target, UserText(recovery.change_text)
    healer = (
        _describe_source(recovery.healer, recovery.attempt, target, "") if recovery.healer else ()
    )
    if recovery.healer and recovery.action:
        healer = format_source(recovery.healer, recovery.action)
    wordings: list[Text]
    if healer and recovery.revives:
        wordings = [
            fill_template("{} brings {} back", healer, target),
            fill_template("{} gets {} up again", healer, target),
        ]
    elif healer and recovery.attempt:
        wordings = [fill_template("{} helps {}", healer, target)]
    elif healer:
        wordings = [
            fill_template("{} heals {}", healer, target),
            fill_template("{} is patched up by {}", target, healer),
        ]
    else:
        means = (
            fill_template(" with {}", format_action_name(recovery.action))
            if recovery.action
            else ()
        )
        verb = "gets back up" if recovery.revives else "recovers"
        if recovery.is_healer_unknown:
            verb = "is healed and back up" if recovery.revives else "is healed"
        wordings = [fill_template("{} {}{}", target, verb, means)]
    has_amount = change_text.text and not (recovery.revives and (recovery.action or not healer))
    clause, *alternatives = (
        fill_template("{}, {}", wording, change_text) if has_amount else wording
        for wording in wordings
    )
    attempt = recovery.attempt
    return Passage(
        recovery.events[0],
        clause,
        "rescue" if recovery.revives else "recovery",
        score + scores.PURPOSE_BONUS * bool(purpose),
        (*recovery.events, *([attempt.n] if attempt else [])),
        recovery.events[0],
        purpose or (attempt.purpose if attempt else ""),
        required_events=(recovery.downing_event,) if recovery.downing_event else (),
        alternative_wordings=tuple(alternatives),
        thread_key=("status", target.page) if recovery.revives else None,
        actor=recovery.healer,
    )


def _list_hit_wordings(hit: Hit, *, is_imported: bool) -> list[Text]:
    damage, target, attempt = format_damage_amounts(hit.damage), hit.target, hit.attempt
    if not damage and attempt and attempt.success and attempt.actor != target:
        state = _describe_target_state(hit)
        return [fill_template("{} leaves {} {}", attempt.actor, target, state)]
    if not damage and hit.new_status not in _STATUSES_IMPLIED_BY_VERB:
        return [hit.status_clause]
    if not damage or hit.attacker is None or hit.attacker == target:
        attack = hit.preceding_attack
        suffix = fill_template(" after an attack by {}", attack) if attack else ()
        return [fill_template("{} {}{}", target, describe_hit_effect(hit), suffix)]
    source = _describe_source(hit.attacker, attempt, target, hit.action)
    if hit.is_ambush:
        source = fill_template("{} appears, and at once", hit.attacker)
    if hit.downs_target or hit.new_status == "dead":
        wordings = _list_fall_wordings(hit, source)
    else:
        wordings = _list_blow_wordings(hit, source, may_have_missed=is_imported and not attempt)
    # An entrance or a degree of success is the attacker's, so the attacker must be named first.
    return wordings[:1] if hit.is_ambush or (attempt and attempt.degree) else wordings


def _list_blow_wordings(hit: Hit, source: Text, *, may_have_missed: bool) -> list[Text]:
    damage, target = format_damage_amounts(hit.damage), hit.target
    state = _describe_target_state(hit)
    is_critical = hit.attempt and hit.attempt.degree == _CRITICAL_HIT and hit.is_critical
    if hit.blow_count > 1:
        blows = format_repetitions(hit.blow_count)
        if state:
            template = "{} strikes {}, for {} in all, and leaves {} {}"
            return [fill_template(template, source, blows, damage, target, state)]
        return [fill_template("{} strikes {} {}, for {} in all", source, target, blows, damage)]
    if state:
        suffix = " with a critical hit" if is_critical else ""
        return [
            fill_template(
                "{} deals {}{} to {}, who is left {}", source, damage, suffix, target, state
            ),
            fill_template("{} takes {} from {}, and is left {}", target, damage, source, state),
        ]
    if is_critical:
        return [fill_template("{} lands a critical hit on {}, for {}", source, target, damage)]
    return [
        *(() if may_have_missed else [fill_template("{} hits {} for {}", source, target, damage)]),
        fill_template("{} takes {} from {}", target, damage, source),
        fill_template("{} deals {} to {}", source, damage, target),
    ]


def _list_fall_wordings(hit: Hit, source: Text) -> list[Text]:
    """Return clauses that give a heavy hit's damage, or the others who wore its target down."""
    target, again, damage = hit.target, _format_again(hit), format_damage_amounts(hit.damage)
    is_heavy = hit.vigour_lost >= _FINISHING_HIT_THRESHOLD and not again
    means = f" with {damage}" if is_heavy else ""
    if hit.is_critical and hit.attempt and hit.attempt.degree == _CRITICAL_HIT:
        means = f" with a critical hit for {damage}"
    others = [
        name
        for name in dict.fromkeys(hit.earlier_attackers)
        if name not in (hit.attacker, target) and name.role != "nameless"
    ]
    is_dead = hit.new_status == "dead"
    if others and target.role != "nameless" and not (again or hit.is_ambush or hit.is_critical):
        verbs = ("is killed by", "is finished off by") if is_dead else ("falls to", "is felled by")
        names = format_name_spans(others, max_items=4)
        return [
            fill_template("worn down by {}, {} {} {}", names, target, verbs[0], source),
            fill_template("{}, already hurt by {}, {} {}", target, names, verbs[1], source),
        ]
    if is_dead:
        return [
            fill_template("{} {} {}{}", source, verb, target, means)
            for verb in ("kills", "slays" if is_heavy else "finishes off")
        ]
    return [
        fill_template("{} brings {} down{}{}", source, target, again, means),
        fill_template("{} fells {}{}{}", source, target, again, means),
        fill_template("{} falls{} to {}", target, again, source),
    ]


def _format_again(hit: Hit) -> str:
    return ("", " again", " once more")[min(hit.earlier_fall_count, 2)]


def _describe_target_state(hit: Hit) -> Span:
    if hit.new_status:
        return hit.new_status.replace("-", " ")
    if hit.remaining_text:
        return UserText(hit.remaining_text)
    return UserText(format_list(hit.new_impairments)) if hit.new_impairments else ""


def _describe_source(
    actor: UserText, attempt: Attempt | None, target: UserText, action: str
) -> Text:
    """Name the source of an effect: `Morgana's Magic Missile`, or `Morgana` for a plain attack."""
    if action:
        return format_attack_source(actor, action)
    if attempt is None or attempt.actor != actor:
        return (actor,)
    if not (attempt.target and attempt.target.page == target.page):
        return fill_template("{}'s {}", actor, attempt.action)
    return (actor,) if attempt.is_attack else fill_template("{}'s {}", actor, attempt.name)
