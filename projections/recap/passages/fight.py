"""Passages specific to a fight: its sides, entrances and exits, and outcome."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from msgspec.structs import replace

from rollbook.domain.rules.fights import (
    FightEnded,
    FightJoined,
    FightLeft,
    FightStarted,
    StartFight,
)
from rollbook.domain.rules.reveals import CharacterRevealed
from rollbook.domain.step import Step
from rollbook.projections.recap.document import Text, UserText
from rollbook.projections.recap.passage import Passage
from rollbook.projections.recap.passages.ally_defences import sum_step_ins
from rollbook.projections.recap.passages.collector import collect_passages
from rollbook.projections.recap.passages.fight_shape import FightShape
from rollbook.projections.recap.passages.segment import SessionSegment
from rollbook.projections.recap.phrases import (
    MIN_PARTY_SIZE,
    fill_template,
    format_name_spans,
    format_series,
    format_subject_and_verb,
    get_name_span,
    join_texts,
    spell_count,
)
from rollbook.projections.recap.selection import scores
from rollbook.projections.replay.analysis.timeline import Timeline

_ENTRANCE_AND_EXIT_VERBS = {
    "appear": ("appears", "appear"),
    "join": ("joins in", "join in"),
    "leave": ("leaves the fight", "leave the fight"),
    "surrender": ("surrenders", "surrender"),
    "flee": ("flees", "flee"),
}


def has_fighting(segment: SessionSegment) -> bool:
    """Return False if `segment` has no attempt, hit or fight event, as between sessions."""
    steps, results = segment.steps, segment.results
    fight_event_types = FightStarted | FightJoined | FightLeft | FightEnded
    return bool(results.attempts or results.hits) or any(
        isinstance(step.event, fight_event_types) for step in steps
    )


def _find_ambush_entrances(steps: Sequence[Step]) -> dict[int, int]:
    """Map each event in which a just-revealed character joins the fight to the reveal's event."""
    reveal_events: dict[tuple[int, int], int] = {}
    ambushes = {}
    for step in steps:
        event, request = step.event, step.request_number
        if isinstance(event, CharacterRevealed):
            reveal_events[request, event.sheet.id] = event.n
        elif isinstance(event, FightJoined) and (request, event.character_id) in reveal_events:
            ambushes[event.n] = reveal_events[request, event.character_id]
    return ambushes


class FightNarrator:
    """Describes the portion of a fight that is in one segment.

    `reveals` maps each character whom the fight's start revealed to the reveal's event number.
    """

    def __init__(
        self, fight_timeline: Timeline, segment: SessionSegment, reveals: Mapping[int, int] = {}
    ) -> None:
        self.timeline, self._segment, self._reveals = fight_timeline, segment, reveals
        self._steps, self._results = segment.steps, segment.results
        self._frames = fight_timeline.effective_frames
        self.is_resumed = not isinstance(self._steps[0].event, FightStarted)
        self._ambushes = _find_ambush_entrances(self._steps)

    def build_passages(self) -> list[Passage]:
        first_event, last_event = self._steps[0].event.n, self._steps[-1].event.n
        ambush_reveal_events = set(self._ambushes.values())
        passages = [
            *collect_passages(self._segment, is_in_fight=True),
            *self._segment.iter_entrance_passages(
                step for step in self._steps if step.event.n not in ambush_reveal_events
            ),
            *self._iter_entrance_and_exit_passages(),
        ]
        if opening := self._describe_opening():
            event_numbers = () if self.is_resumed else (first_event, *self._reveals.values())
            passages.append(
                Passage(
                    first_event - 1,
                    opening,
                    "opening",
                    scores.MANDATORY_SCORE,
                    event_numbers,
                    anchor=first_event,
                )
            )
        outcome = Passage(
            last_event,
            self.describe_outcome(),
            "outcome",
            scores.MANDATORY_SCORE,
            (last_event,) if self.timeline.end_event else (),
            required_events=(first_event,),
            anchor=first_event,
            synopsis=self.describe_synopsis(),
        )
        rounds, party_ids = self._map_events_to_rounds(), self._find_party_ids()
        party = ("the party",) if len(party_ids) > 1 else tuple(self._list_name_spans([*party_ids]))
        shape = FightShape(self._segment, party, party_ids)
        passages = [
            replace(passage, round_number=rounds.get(passage.n, 0))
            for passage in sum_step_ins(
                self._segment.view,
                self._segment.steps_by_number,
                self._segment.complete_passages([*passages, outcome]),
            )
        ]
        return [*passages, *shape.iter_passages()]

    def _map_events_to_rounds(self) -> dict[int, int]:
        return {
            frame.n: frame.part.number
            for frame in self._frames
            if frame.part and frame.part.unit == "round" and frame.part.number
        }

    def _find_party_ids(self) -> set[int]:
        """Return the ids on the heroes' side, or none unless it faces exactly one other side."""
        sides = self._frames[-1].side_by_character
        heroes = (name for name in self._list_name_spans(list(sides)) if name.role == "hero")
        hero_sides = {sides[hero.character_id] for hero in heroes}
        if len(hero_sides) != 1 or len(set(sides.values())) != 2:
            return set()
        return {character_id for character_id, side in sides.items() if side in hero_sides}

    def _format_side(self, names: Sequence[UserText], singular_verb: str, plural_verb: str) -> Text:
        """Format `names` with a verb. All the fight's heroes together, if many, are "the party"."""
        everyone = self._list_name_spans(list(self._frames[-1].side_by_character))
        heroes = {name for name in everyone if name.role == "hero"}
        if len(heroes) < MIN_PARTY_SIZE or not heroes <= set(names):
            return format_subject_and_verb(names, singular_verb, plural_verb)
        if allies := [name for name in names if name.role != "hero"]:
            return fill_template("the party, with {}, {}", format_name_spans(allies), singular_verb)
        return (f"the party {singular_verb}",)

    def describe_outcome(self) -> Text:
        """Return a clause for the fight's result, or for its status if it has not ended.

        The clause is qualified if a hit that downed a character was later overturned or corrected.
        """
        clause = self._describe_played_outcome()
        return fill_template("as it was played, {}", clause) if self._has_voided_fall() else clause

    def _has_voided_fall(self) -> bool:
        correction_notes = self._segment.corrected_results.correction_notes
        return any(hit.is_fall and hit.n in correction_notes for hit in self._results.hits)

    def _find_winner_ids(self) -> Sequence[int]:
        """Return those left standing on the side that won, or nothing if no side did.

        A dying character can still act, but a side that has only dying characters loses to one
        that has any others.
        """
        end_event, cards = self.timeline.end_event, self._frames[-1].cards
        sides = end_event.standing if end_event else ()
        if len(sides) > 1:
            sides = tuple(side for side in sides if any(cards[n].status != "dying" for n in side))
        if len(sides) != 1:
            return ()
        return [n for n in sides[0] if cards[n].status != "dying"] or sides[0]

    def _is_party_defeated(self, winner_ids: Sequence[int]) -> bool:
        """Return whether the party lost. It did not if all of its members merely left."""
        party_ids, departures = self._find_party_ids(), self._frames[-1].departures
        return party_ids.isdisjoint(winner_ids) and any(
            departures.get(n) != "leave" for n in party_ids
        )

    def describe_synopsis(self) -> Text:
        """Return who defeated whom, or () unless the party clearly won or lost."""
        winner_ids, party_ids = self._find_winner_ids(), self._find_party_ids()
        if self._segment.view.is_imported or self._has_voided_fall():
            return ()
        last_frame = self._frames[-1]
        foe_ids = [n for n in last_frame.side_by_character if n not in party_ids]
        winners = self._list_name_spans([*party_ids.intersection(winner_ids)])
        is_victory = any(winner.role == "hero" for winner in winners)
        if not (winner_ids and foe_ids):
            return ()
        if is_victory:
            return self._describe_beaten_foes(foe_ids)
        if not self._is_party_defeated(winner_ids):
            return ()
        party = self._format_party("is defeated by", "are defeated by")
        return fill_template("{} {}", party, format_name_spans(self._list_name_spans(foe_ids)))

    def _describe_beaten_foes(self, foe_ids: Sequence[int]) -> Text:
        """Name the foes who were defeated and those who fled, but none who merely left."""
        departures = self._frames[-1].departures
        defeated, fled = (
            self._list_name_spans([n for n in foe_ids if departures.get(n) in manners])
            for manners in ((None, "surrender"), ("flee",))
        )
        clauses = [format_subject_and_verb(fled, "flees", "flee")] if fled else []
        if defeated:
            party = self._format_party("defeats", "defeat")
            clauses.insert(0, fill_template("{} {}", party, format_name_spans(defeated)))
        elif fled:
            party = self._format_party("drives off", "drive off")
            return fill_template("{} {}", party, format_name_spans(fled))
        return join_texts(clauses, ", and ")

    def _format_party(self, singular_verb: str, plural_verb: str) -> Text:
        names = self._list_name_spans(sorted(self._find_party_ids()))
        heroes = [name for name in names if name.role == "hero"]
        return self._format_side(heroes, singular_verb, plural_verb)

    def _describe_statuses(self, names: Sequence[UserText]) -> Text:
        """Describe the fallen `names`, as in `Volt and Wisp are dead and Brick is dying`."""
        names_by_status: dict[str, list[UserText]] = {"dead": [], "down": [], "dying": []}
        for name in names:
            status = self._frames[-1].cards[name.character_id].status
            names_by_status[status if status in names_by_status else "down"].append(name)
        return format_series(
            [
                format_subject_and_verb(group, f"is {status}", f"are {status}")
                for status, group in names_by_status.items()
                if group
            ]
        )

    def _describe_played_outcome(self) -> Text:
        end_event = self.timeline.end_event
        if winner_ids := self._find_winner_ids():
            return fill_template(
                "{}{}", self._format_duration_prefix(), self._describe_result(winner_ids)
            )
        if end_event and not end_event.standing:
            return fill_template("{}nobody is left standing", self._format_duration_prefix())
        if not end_event and len(standing_sides := self._list_standing_sides()) < 2:
            standing_phrase = (
                fill_template(
                    "only {} standing",
                    format_subject_and_verb(self._list_name_spans(standing_sides[0]), "is", "are"),
                )
                if standing_sides
                else ()
            )
            clause = fill_template(
                "{}{}", self._format_duration_prefix(), standing_phrase or "nobody is standing"
            )
            return fill_template("{}, though the fight is not yet closed", clause)
        if end_event and not (self._results.attempts or self._results.hits):
            return fill_template("{}the fight ends", self._format_duration_prefix())
        status = "the fight ends" if end_event else "the fight is still on"
        has_no_damage = end_event and not (
            self._results.hits or self._segment.corrected_results.hits or self.is_resumed
        )
        suffix: Text = (" with nobody hurt",) if has_no_damage else ()
        if fallen := self._list_fallen():
            suffix = fill_template(": {}", self._describe_statuses(fallen))
        return fill_template("{}{}{}", self._format_duration_prefix(), status, suffix)

    def _list_fallen(self) -> list[UserText]:
        return self._list_name_spans(
            [
                card.id
                for card in self._frames[-1].cards.values()
                if card.down or card.status == "dying"
            ]
        )

    def _list_standing_sides(self) -> list[list[int]]:
        """Return the ids of the characters who are neither down nor departed, grouped by side."""
        last_frame, sides = self._frames[-1], defaultdict(list)
        for character_id, card in last_frame.cards.items():
            if not (card.down or character_id in last_frame.departures):
                sides[last_frame.side_by_character[character_id]].append(character_id)
        return list(sides.values())

    def _describe_opening(self) -> Text:
        """Describe the sides, the player characters' first. Characters who are down are omitted."""
        first_step = self._frames[0].step
        game = first_step.before.game if self.is_resumed else first_step.after.game
        names_by_side: dict[int, list[UserText]] = defaultdict(list)
        for character_id, side in game.fight.sides.items():
            if not self._segment.view.system.is_down(game.characters[character_id]):
                names_by_side[side].append(get_name_span(first_step, character_id))
        sides = [names_by_side[number] for number in sorted(names_by_side)]
        sides.sort(key=lambda side: all(character.role != "hero" for character in side))
        revealed_names = [
            get_name_span(first_step, character_id)
            for character_id in game.fight.sides
            if character_id in self._reveals
        ]
        if not self.is_resumed and (
            attack := self._describe_first_attack(names_by_side, revealed_names)
        ):
            return attack
        if len(sides) == 2 and revealed_names == sides[1]:
            entrance_phrase = format_subject_and_verb(
                revealed_names, "appears, and faces", "appear, and face"
            )
            return fill_template("{} {}", entrance_phrase, format_name_spans(sides[0]))
        if len(sides) > 2 and all(len(side) == 1 for side in sides):
            sides_clause = fill_template(
                "{} fight, each for themselves", format_name_spans([side[0] for side in sides])
            )
        elif len(sides) > 1:
            opponents = join_texts([format_name_spans(side) for side in sides[1:]], ", against ")
            verbs = ("faces", "face") if len(sides) == 2 else ("stands against", "stand against")
            sides_clause = fill_template("{} {}", self._format_side(sides[0], *verbs), opponents)
        else:
            sides_clause = ()
        if not self.is_resumed:
            return sides_clause
        return join_texts([("the fight picks up where it left off",), sides_clause], ": ")

    def _describe_first_attack(
        self, names_by_side: Mapping[int, list[UserText]], revealed_names: list[UserText]
    ) -> Text:
        """Describe the attack that started a two-sided fight, or return () if none did."""
        command_event = self._steps[0].command_event
        if (
            command_event is None
            or isinstance(command_event.command, StartFight)
            or len(names_by_side) != 2
        ):
            return ()
        attackers, defenders = (names_by_side[side] for side in sorted(names_by_side))
        verbs = (
            ("appears, and sets upon", "appear, and set upon")
            if revealed_names == attackers
            else ("starts a fight with", "start a fight with")
        )
        return fill_template(
            "{} {}", format_subject_and_verb(attackers, *verbs), format_name_spans(defenders)
        )

    def _iter_entrance_and_exit_passages(self) -> Iterator[Passage]:
        """Yield passages for the characters who join or leave the fight.

        Those who join one side, or leave in one manner, with no attempt in between share a passage.
        """
        attempt_events = [attempt.n for attempt in self._results.attempts]
        ambushers = {
            hit.attacker.page for hit in self._results.hits if hit.attacker and hit.is_ambush
        }
        moves = [
            (step.event.n, *move)
            for step in self._steps
            if (move := self._get_entrance_or_exit(step))
        ]
        for (manner, side, _), run in groupby(
            moves, lambda move: (move[1], move[2], bisect_right(attempt_events, move[0]))
        ):
            events, _, _, moving_names = zip(*run, strict=True)
            characters = list(dict.fromkeys(moving_names))
            clause = format_subject_and_verb(characters, *_ENTRANCE_AND_EXIT_VERBS[manner])
            if manner in ("appear", "join") and (ally := self._find_notable_ally(events[0], side)):
                is_party = ally.role == "hero" and len(self._find_party_ids()) > 2
                clause = fill_template(
                    "{}, on the side of {}", clause, "the party" if is_party else ally
                )
            score = scores.get_max_role_score(
                scores.ENTRANCE_SCORES if side else scores.EXIT_SCORES, characters
            )
            if manner == "appear" and {character.page for character in characters} <= ambushers:
                score = 0  # The hit's passage already describes the entrance.
            reveals = (self._ambushes[n] for n in events if n in self._ambushes)
            kind = "entrance" if side else "exit"
            if manner == "flee" and self._is_in_synopsis(characters):
                kind = "flight"
            yield Passage(events[0], clause, kind, score, (*events, *reveals))

    def _is_in_synopsis(self, fleeing_names: Sequence[UserText]) -> bool:
        """Return whether `fleeing_names` are all foes in a fight that the party won."""
        party_ids = self._find_party_ids()
        return (
            bool(self.describe_synopsis())
            and not party_ids.isdisjoint(self._find_winner_ids())
            and party_ids.isdisjoint(name.character_id for name in fleeing_names)
        )

    def _get_entrance_or_exit(self, step: Step) -> tuple[str, int, UserText] | None:
        """Return `(manner, side, name)` if `step` is an entrance or exit. An exit's side is 0."""
        match step.event:
            case FightJoined(character_id=character_id, side=side):
                entrance_manner = "appear" if step.event.n in self._ambushes else "join"
                return entrance_manner, side, get_name_span(step, character_id)
            case FightLeft(character_id=character_id, manner=manner):
                return manner, 0, get_name_span(step, character_id)
        return None

    def _find_notable_ally(self, n: int, side: int) -> UserText | None:
        """Return an NPC on the `side` that a player character joins in event `n`, or vice versa."""
        step = self._segment.steps_by_number[n]
        game, newcomer_id = step.after.game, step.event.character_ids_involved[0]
        member_ids = [
            character_id
            for character_id, member_side in game.fight.sides.items()
            if member_side == side
        ]
        ally_ids = (
            member_id
            for member_id in member_ids
            if game.characters[member_id].npc != game.characters[newcomer_id].npc
        )
        return next((get_name_span(step, character_id) for character_id in ally_ids), None)

    def _format_duration_prefix(self) -> str:
        count, unit = self.timeline.length
        noun = f"more {unit}" if self.is_resumed else unit
        return f"after {spell_count(count, noun)}, " if count else ""

    def _describe_result(self, winner_ids: Sequence[int]) -> Text:
        if not self._is_party_defeated(winner_ids):
            return self._describe_victory(winner_ids)
        party_ids = self._find_party_ids()
        fallen = [name for name in self._list_fallen() if name.character_id in party_ids]
        defeat = fill_template(
            "{}, and {}",
            format_subject_and_verb(
                self._list_name_spans(winner_ids), "holds the field", "hold the field"
            ),
            self._format_party("is defeated", "are defeated"),
        )
        cards = self._frames[-1].cards
        if len(fallen) == len(party_ids) and all(
            cards[n].status not in ("dead", "dying") for n in party_ids
        ):
            return defeat
        return join_texts([defeat, self._describe_statuses(fallen)], ": ")

    def _describe_victory(self, winner_ids: Sequence[int]) -> Text:
        last_frame, winners = self._frames[-1], self._list_name_spans(winner_ids)
        winning_side = last_frame.side_by_character[winner_ids[0]]
        ally_ids = {
            character_id
            for character_id, character_side in last_frame.side_by_character.items()
            if character_side == winning_side
        }
        hits = (*self._results.hits, *self._segment.corrected_results.hits)
        was_hit = any(hit.target.page and hit.target.page.number in ally_ids for hit in hits)
        cards = [last_frame.cards[character_id] for character_id in winner_ids]
        if fallen := [
            name
            for name in self._list_fallen()
            if name.character_id in ally_ids.difference(winner_ids) and name.role == "hero"
        ]:
            suffix = fill_template(", but {}", self._describe_statuses(fallen))
        elif injured_card := next((card for card in cards if card.status != "ok"), None):
            subject = (
                ()
                if len(winner_ids) == 1
                else fill_template("{} is ", get_name_span(last_frame.step, injured_card.id))
            )
            suffix = fill_template(", though {}{}", subject, injured_card.status.replace("-", " "))
        else:
            is_unhurt = self._results.attempts and not (was_hit or self.is_resumed)
            suffix = (" without a scratch",) if is_unhurt else ()
        return fill_template(
            "{}{}", self._format_side(winners, "holds the field", "hold the field"), suffix
        )

    def _get_latest_name(self, step: Step, character_id: int) -> UserText:
        """Return the name at `step`, or the last one in the fight for a retired character."""
        name = get_name_span(step, character_id)
        is_present = character_id in step.after.game.characters
        return name if is_present else replace(name, text=self.timeline.names[character_id])

    def _list_name_spans(self, character_ids: Sequence[int]) -> list[UserText]:
        latest_names, last_step = self.timeline.names, self._frames[-1].step
        return [
            self._get_latest_name(last_step, character_id)
            for character_id in character_ids
            if character_id in latest_names
        ]
