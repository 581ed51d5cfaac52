"""Passages that sum a fight: the blows on each character, the course of the fight and its cost.

An imported log may miss damage and falls, so its sums are given as what the log shows.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from rollbook.projections.recap.analysis.evidence import LogEvidence, is_in_party
from rollbook.projections.recap.analysis.falls import iter_health_histories
from rollbook.projections.recap.analysis.results import Hit
from rollbook.projections.recap.document import Text, UserText
from rollbook.projections.recap.passage import Passage
from rollbook.projections.recap.passages.segment import SessionSegment
from rollbook.projections.recap.phrases import (
    fill_template,
    format_damage_amounts,
    format_name_spans,
    format_repetitions,
    join_texts,
    spell_count,
)
from rollbook.projections.recap.selection import scores

_MIN_FALLS_IN_TALLY = 3
_MIN_HITS_IN_SUM, _MIN_HITS_IN_IMPORTED_SUM = 4, 8
"""A sum of fewer hits adds nothing. In a log, it also suggests that most damage is missing."""
_LOW_VIGOUR = 0.25


class FightShape:
    """Sums the hits of `segment` that are in effect after rulings and corrections.

    `party` names the heroes' side, whose members are `party_ids`. It is empty unless the fight has
    exactly two sides, with every hero on the same one.
    """

    def __init__(self, segment: SessionSegment, party: Text, party_ids: set[int]) -> None:
        self._segment, self._party, self._party_ids = segment, party, party_ids
        self._is_imported = segment.view.is_imported
        self._min_hit_count = _MIN_HITS_IN_IMPORTED_SUM if self._is_imported else _MIN_HITS_IN_SUM
        self._evidence = LogEvidence(segment.steps if self._is_imported else ())
        self._start = segment.steps[0].event.n
        self._corrected_events = segment.corrected_results.correction_notes.keys()
        # A hit that a correction substitutes has no events, and so no position in the fight.
        self._hits = [
            hit if hit.events else replace(hit, events=[self._start])
            for hit in segment.corrected_results.hits
        ]

    def iter_passages(self) -> Iterator[Passage]:
        yield from self._iter_attrition_passages()
        is_tracked = all(self._evidence.is_damage_tracked(by_party=side) for side in (True, False))
        if self._party and is_tracked:
            yield from self._iter_course_passages()
            yield from self._iter_leader_passages()
        yield from self._iter_tally_passages()
        yield from self._iter_cost_passages()

    def _is_on_party(self, hit: Hit) -> bool:
        return hit.target.role == "hero" or hit.target.character_id in self._party_ids

    def _iter_attrition_passages(self) -> Iterator[Passage]:
        """Yield a sum for each series of blows that a hero or a named foe survives."""
        for hits in _iter_survived_series(self._segment):
            last_hit, events = hits[-1], tuple(hit.n for hit in hits)
            is_intact = self._corrected_events.isdisjoint(events)
            min_count = 4 if self._is_imported and not last_hit.remaining_text else 2
            if len(hits) >= min_count and is_intact and last_hit.target.role != "nameless":
                clause, *others = self._list_attrition_wordings(hits)
                score = scores.score_attrition(hits)
                passage = Passage(last_hit.n, clause, "attrition", score, events, anchor=events[0])
                exclusive_events = events[-1:] if last_hit.remaining_text else events
                yield replace(
                    passage, alternative_wordings=tuple(others), exclusive_events=exclusive_events
                )

    def _list_attrition_wordings(self, hits: list[Hit]) -> list[Text]:
        """Describe how low `hits` bring their target if that is news, or else their total."""
        target, damage = hits[-1].target, self._format_total(hits)
        remaining = UserText(hits[-1].remaining_text)
        if self._is_imported and not remaining.text:
            return [
                fill_template("in all, {} takes {}", target, damage),
                fill_template("the blows on {} add up to {}", target, damage),
            ]
        ranking = (name for name, _ in _rank_attackers(hits))
        attackers = [name for name in ranking if (name.role == "hero") != (target.role == "hero")]
        fallen = {hit.target for hit in self._hits if hit.is_fall and hit.n < hits[-1].n}
        if any(hit.attacker not in attackers or hit.attacker in fallen for hit in hits):
            if remaining.text:
                templates = ("by now, {} is {}", "the blows add up, and leave {} {}")
                return [fill_template(template, target, remaining) for template in templates]
            blows = spell_count(len(hits), "blow")
            return [
                fill_template("by now, {} have cost {} {}", blows, target, damage),
                fill_template("{} takes {} over {}", target, damage, blows),
            ]
        names, ending = format_name_spans(attackers), "s" * (len(attackers) == 1)
        if remaining.text:
            return [
                fill_template(
                    "{} wear{} down {}, who is left {}", names, ending, target, remaining
                ),
                fill_template("{} is worn down by {}, and left {}", target, names, remaining),
            ]
        return [
            fill_template("{} batter{} {} for {}", names, ending, target, damage),
            fill_template("{} is battered by {}, for {}", target, names, damage),
        ]

    def _iter_course_passages(self) -> Iterator[Passage]:
        """Yield the damage that each side takes."""
        hits = [hit for hit in self._hits if hit.damage]
        if len(hits) < self._min_hit_count:
            return
        is_resumed = self._segment.steps[0].before.game.fight
        period = "this part of the fight costs" if is_resumed else "the fight costs"
        prefix = "as corrected, " if self._corrected_events else ""
        clause = fill_template("{}{} {}", prefix, period, self._describe_losses(hits))
        passage = self._build_closing_passage(clause, "course", hits)
        # The fight that hurt the party most outranks the others.
        vigour_lost = sum(hit.vigour_lost for hit in hits if self._is_on_party(hit))
        yield replace(passage, score=passage.score - 1 / (1 + vigour_lost))

    def _describe_losses(self, hits: Sequence[Hit]) -> Text:
        """Describe each side's damage. No zero is stated for a log, which may hide one side's."""
        sides: list[tuple[Text, list[Hit]]] = [
            (self._party, [hit for hit in hits if self._is_on_party(hit)]),
            (("the enemy",), [hit for hit in hits if not self._is_on_party(hit)]),
        ]
        phrases = (
            fill_template("{} {}", name, self._format_total(side_hits) if side_hits else "nothing")
            for name, side_hits in sides
            if side_hits or not self._is_imported
        )
        return join_texts(phrases, ", and ")

    def _iter_leader_passages(self) -> Iterator[Passage]:
        """Yield whoever deals the most damage, if damage of unknown source cannot change that.

        In a log, neither may the damage that is rolled and not seen to be taken.
        """
        hits = [hit for hit in self._hits if hit.damage and not self._is_on_party(hit)]
        ranking = _rank_attackers(hits)
        margin = sum(hit.weight for hit in hits if not hit.attacker) + sum(
            roll.amount
            for _, roll, actor, _ in self._evidence.rolls
            if is_in_party(actor)
            and not (roll.is_healing or roll.n in self._evidence.applied_numbers)
        )
        if len(hits) >= self._min_hit_count and len(ranking) > 1:
            (leader, weight), (_, second_weight) = ranking[:2]
            if weight > second_weight + margin:
                total = self._format_total([hit for hit in hits if hit.attacker == leader])
                clause = fill_template("{} leads the attack, dealing {}", leader, total)
                yield self._build_closing_passage(clause, "leader", hits)

    def _format_total(self, hits: Sequence[Hit]) -> str:
        total: Counter[str] = Counter()
        for hit in hits:
            total.update(hit.damage)
        return "at least " * self._is_imported + format_damage_amounts(total)

    def _iter_tally_passages(self) -> Iterator[Passage]:
        """Yield the hero who felled the most foes, if they felled several."""
        last_falls = {hit.target.page: hit for hit in self._hits if hit.fells_target}
        falls = [
            hit
            for hit in last_falls.values()
            if hit.attacker and hit.attacker.role == "hero" and not self._is_on_party(hit)
        ]
        for leader, count in Counter(hit.attacker for hit in falls if hit.attacker).most_common(1):
            if count >= _MIN_FALLS_IN_TALLY:
                template = (
                    "the log credits {} with felling {}"
                    if self._is_imported
                    else "in all, {} fells {}"
                )
                clause = fill_template(template, leader, spell_count(count, "foe"))
                passage = self._build_closing_passage(
                    clause, "tally", [hit for hit in falls if hit.attacker == leader]
                )
                yield replace(passage, exclusive_events=passage.event_numbers)

    def _iter_cost_passages(self) -> Iterator[Passage]:
        """Yield the hero who fell most often, if they fell more than twice."""
        falls = [hit for hit in self._hits if hit.fells_target and hit.target.role == "hero"]
        for hero, count in Counter(hit.target for hit in falls).most_common(1):
            if count > 2:
                template = "{} goes down at least {}" if self._is_imported else "{} goes down {}"
                clause = fill_template(f"{template} in all", hero, format_repetitions(count))
                yield self._build_closing_passage(
                    clause, "cost", [hit for hit in falls if hit.target == hero]
                )

    def _build_closing_passage(self, clause: Text, kind: str, hits: Sequence[Hit]) -> Passage:
        n, events = self._segment.steps[-1].event.n, tuple(hit.n for hit in hits)
        return Passage(n, clause, kind, scores.SHAPE_SCORES[kind], events, anchor=self._start)


def _iter_survived_series(segment: SessionSegment) -> Iterator[list[Hit]]:
    """Yield each series of hits on one character that ends in no fall.

    A series ends when an ally heals a badly hurt character. It is cut after the last hit that gives
    the character's remaining strength, if any does.
    """
    for history in iter_health_histories(segment.results.hits, segment.recoveries):
        series: list[Hit] = []
        for change in (*history, None):
            if isinstance(change, Hit):
                series = [*series, change] if change.damage and not change.is_fall else []
            elif series and (
                not change or (change.healer and series[-1].vigour_left <= _LOW_VIGOUR)
            ):
                lengths = (index for index, hit in enumerate(series, 1) if hit.remaining_text)
                yield series[: max(lengths, default=len(series))]
                series = []


def _rank_attackers(hits: Iterable[Hit]) -> list[tuple[UserText, int]]:
    """Return each known attacker with the total weight of their `hits`, highest first."""
    weights: Counter[UserText] = Counter()
    for hit in hits:
        if hit.attacker:
            weights[hit.attacker] += hit.weight
    return weights.most_common()
