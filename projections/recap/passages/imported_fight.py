"""The opening and the outcome of an imported fight, which claim no more than its log shows."""

from collections.abc import Sequence
from functools import cached_property

from rollbook.domain.imported import observations as observed
from rollbook.projections.recap.analysis.evidence import LogEvidence, is_in_party
from rollbook.projections.recap.document import Text, UserText
from rollbook.projections.recap.passage import Passage
from rollbook.projections.recap.passages.fight import FightNarrator
from rollbook.projections.recap.phrases import (
    MIN_PARTY_SIZE,
    fill_template,
    format_name_spans,
    format_source,
    format_subject_and_verb,
    get_name_span,
    join_texts,
    spell_count,
)

_UNKNOWN_OUTCOME = ("the log does not show how the fight ends",)


class ImportedFightNarrator(FightNarrator):
    @cached_property
    def _evidence(self) -> LogEvidence:
        return LogEvidence(self._steps)

    def build_passages(self) -> list[Passage]:
        """Return the passages, with no opening or outcome that would tell nothing."""
        blow_types = observed.AttackObserved | observed.DamageRollObserved | observed.HitPointChange
        has_blows = any(isinstance(step.event, blow_types) for step in self._steps)
        return [
            passage
            for passage in super().build_passages()
            if passage.content != _UNKNOWN_OUTCOME
            if has_blows or not self.is_resumed or passage.kind not in ("opening", "outcome")
        ]

    def _map_events_to_rounds(self) -> dict[int, int]:
        """Omit each round whose successor the log lacks, since it may then span several rounds."""
        rounds = super()._map_events_to_rounds()
        numbers = set(rounds.values())
        return {n: number for n, number in rounds.items() if number + 1 in numbers}

    def _format_duration_prefix(self) -> str:
        """Omit the duration if the log's round numbers decrease, as when a GM corrects them."""
        events = (step.event for step in self._steps)
        numbers = [event.number for event in events if isinstance(event, observed.RoundObserved)]
        return super()._format_duration_prefix() if numbers == sorted(numbers) else ""

    def _find_party_ids(self) -> set[int]:
        return {name.character_id for name in self._list_members("hero", "ally")}

    def _describe_opening(self) -> Text:
        """Describe the sides. Anyone not seen to oppose the heroes is said only to be there."""
        if self.is_resumed:
            return ("the fight picks up where it left off",)
        heroes = self._list_members("hero", "ally")
        opponents = self._list_name_spans(self._evidence.list_opponent_ids())
        groups = {name.group_name or name for name in opponents}
        foes = [name for name in self._list_members("foe") if (name.group_name or name) in groups]
        others = [name for name in self._list_members("foe", "unknown") if name not in foes]
        verbs = ("is in a fight", "are in a fight")
        if not heroes:
            everyone = [*foes, *others]
            return format_subject_and_verb(everyone, *verbs) if everyone else ()
        if sum(name.role == "hero" for name in heroes) >= MIN_PARTY_SIZE:
            everyone = self._list_name_spans(list(self._frames[-1].side_by_character))
            heroes += [name for name in everyone if name.role == "hero"]
        clause = self._format_side(heroes, *verbs)
        if foes:
            party = self._format_side(heroes, "faces", "face")
            clause = fill_template("{} {}", party, self._format_foes(foes))
        if others:
            return fill_template("{}, with {} also there", clause, format_name_spans(others))
        return clause

    def _format_foes(self, foes: Sequence[UserText]) -> Text:
        """Format `foes`, with no counts if the log has no ids, since a GM may rename a foe."""
        events = (step.event for step in self._steps)
        has_ids = any(
            participant.source_id
            for event in events
            if isinstance(event, observed.Observation)
            for participant in event.participants
        )
        return format_name_spans(foes, has_counts=has_ids)

    def _describe_last_blow(self) -> Text:
        """Describe the party's last damage roll, which need not have ended the fight.

        Nothing is claimed if that roll follows a miss, which may be a miss of a stale target.
        """
        party_roll_numbers = [
            event.n
            for event in (step.event for step in self._steps)
            if isinstance(event, observed.DamageRollObserved) and not event.is_healing
            if event.actor and is_in_party(event.actor)
        ]
        for effect in reversed(self._evidence.rolls):
            step, roll, actor, _ = effect
            if roll.n in party_roll_numbers[-1:]:
                name = get_name_span(step, actor.character_id)
                source = format_source(name, roll.action) if roll.action else (name, "'s")
                targets = self._evidence.list_roll_targets(effect)
                names = self._list_name_spans([target.character_id for target in targets])
                victim = fill_template(", against {}", format_name_spans(names)) if names else ()
                return fill_template("the party's last recorded blow is {}{}", source, victim)
        return ()

    def _describe_played_outcome(self) -> Text:
        """Describe who is down according to the log.

        The log may miss falls, and the fight's end is often inferred. The clause therefore names
        no winner, and does not say that the fight ends.
        """
        prefix, game = self._format_duration_prefix(), self._frames[-1].step.after.game
        if self.timeline.end_event is None:
            return (f"{prefix}the fight is still on",)
        cards = self._frames[-1].cards
        foes = [card for n, card in cards.items() if game.characters[n].role == "foe"]
        fallen = self._list_fallen() if self.timeline.view.has_hit_points(game) else []
        party_ids = self._find_party_ids()
        fallen_heroes = [name for name in fallen if name.character_id in party_ids]
        clauses: list[Text] = []
        if foes and all(card.down for card in foes):
            clauses.append(("the log shows no foe left standing",))
        elif others := [name for name in fallen if name not in fallen_heroes]:
            clauses.append(fill_template("the fallen include {}", format_name_spans(others)))
        elif last_blow := self._describe_last_blow():
            clauses.append(last_blow)
            prefix = ""
        if fallen_heroes:
            clauses.append(
                fill_template(
                    "the fight's log last shows {} down", format_name_spans(fallen_heroes)
                )
            )
        if clauses:
            return fill_template("{}{}", prefix, join_texts(clauses, ", and "))
        count, unit = self.timeline.length
        return (
            (f"the fight runs for at least {spell_count(count, unit)}",)
            if count > 1
            else _UNKNOWN_OUTCOME
        )

    def _list_members(self, *roles: str) -> list[UserText]:
        """Return the combatants with any of `roles` who act or are hurt in this segment.

        A card without its token gives a foe a second identity, which is not counted.
        """
        frame = self._frames[0]
        sheets = frame.step.after.game.characters
        active_ids = self._evidence.active_ids
        names = self._list_name_spans(
            [n for n in frame.cards if sheets[n].role in roles and n in active_ids]
        )
        combatants = [name for name in names if name.character_id in self._evidence.combatant_ids]
        groups = {name.group_name for name in combatants if name.group_name}
        return [name for name in names if name in combatants or name.group_name not in groups]
