"""Deciding what an import stores: the new events, their visibility and their participants."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime
from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from rollbook.application.queries.imported_history import ImportedHistory
from rollbook.domain.assembly.fights import ImportedFight
from rollbook.domain.core import names
from rollbook.domain.core.roll import Rolled
from rollbook.domain.imported.observations import (
    FightEndObserved,
    FightStartObserved,
    HitPointObservation,
    Observation,
)
from rollbook.domain.imported.participant import Participant
from rollbook.importers.fight_detection import detect_fights
from rollbook.importers.identities import Identities
from rollbook.importers.keys import find_new_rolls
from rollbook.importers.parsed_rolls import ParsedFile, generate_blind
from rollbook.ledger.draft import Draft
from rollbook.ledger.index_entry import hash_key


class ImportPlan(Struct, frozen=True):
    """The events that an import adds, in the order in which they are stored.

    Attributes:
        rollers: The roller of each roll whose source identifies one, by the roll's key.
        fights: The fights that are new, or that have changed since they were stored.
        new_fight_numbers: The numbers of the new fights.
        unpublished_count: The number of changes of hit points that `publish_damage` would publish.
    """

    rolls: Sequence[Rolled]
    rollers: dict[str, Participant]
    observations: Sequence[Observation]
    fights: Sequence[ImportedFight]
    new_fight_numbers: Sequence[int]
    unpublished_count: int

    def list_events(self) -> list[Rolled | Observation]:
        """Return the events. Secret observations are last, so their positions reveal nothing."""
        boundaries = (
            event for fight in self.fights for event in (fight.start_event, fight.end_event)
        )
        observations = sorted(
            [*boundaries, *self.observations], key=lambda event: bool(event.blind)
        )
        return [*self.rolls, *observations]


def plan_import(draft: Draft, parsed: ParsedFile) -> ImportPlan:
    return _ImportPlanner(draft, parsed).build_plan()


class _ImportPlanner:
    def __init__(self, draft: Draft, parsed: ParsedFile) -> None:
        self._draft, self._parsed = draft, parsed
        self._history = ImportedHistory(draft, gm=True)
        self._hidden_keys = {
            names.make_character_key(sheet.name) for sheet in draft.game.hidden.values()
        }
        self._stored_rolls: dict[str, Rolled] = {}
        self._stored_public: dict[str, Observation] = {}
        self._stored_secret_keys: set[str] = set()
        if parsed.observations or parsed.rollers:
            self._load_stored_events()

    def build_plan(self) -> ImportPlan:
        parsed = self._parsed
        new_rolls = list(map(self._conceal_roll, find_new_rolls(parsed, self._find_stored_keys)))
        rolls = self._stored_rolls | {_get_key(roll): roll for roll in new_rolls}
        public_rolls = [
            roll
            for key in map(_get_key, parsed.rolls)
            if (roll := rolls.get(key)) and not roll.is_secret
        ]
        observations = self._assign_visibility(rolls)
        identities = Identities(
            (parsed.rollers[key] for key in map(_get_key, public_rolls) if key in parsed.rollers),
            [event for event in observations if not event.blind],
        )
        character_ids = self._find_character_ids()

        @cache
        def resolve(participant: Participant) -> Participant:
            participant = identities.resolve_participant(participant)
            if participant.role != "foe":
                character_id = character_ids.get(participant.source_id, 0)
                participant = replace(participant, character_id=character_id)
            return participant

        observations = [event.map_participants(resolve) for event in observations]
        public_observations = [event for event in observations if not event.blind]
        fights = self._number_fights(detect_fights(public_observations, public_rolls))
        public_keys = {event.key for event in public_observations} | self._stored_public.keys()
        return ImportPlan(
            rolls=new_rolls,
            rollers={key: resolve(roller) for key, roller in parsed.rollers.items()},
            observations=sorted(
                filter(self._is_new, observations), key=lambda event: event.position
            ),
            fights=fights,
            new_fight_numbers=[
                fight.number for fight in fights if fight.number > self._draft.game.fights
            ],
            unpublished_count=0
            if parsed.options.publish_damage
            else sum(
                isinstance(event, HitPointObservation) and event.key not in public_keys
                for event in observations
            ),
        )

    # What is stored already

    def _load_stored_events(self) -> None:
        times = [event.at for event in self._parsed.observations]
        times += (roll.origin.at for roll in self._parsed.rolls if roll.origin and roll.origin.at)
        for event in self._history.iter_events_between(min(times), max(times)) if times else ():
            if isinstance(event, Rolled):
                self._stored_rolls[_get_key(event)] = event
            elif isinstance(event, Observation) and event.blind:
                self._stored_secret_keys.add(event.key)
            elif isinstance(event, Observation):
                self._stored_public[event.key] = event

    def _find_stored_keys(self, keys: Iterable[str]) -> set[str]:
        keys_by_hash = {hash_key(key): key for key in keys}
        return {
            keys_by_hash[entry.key]
            for entry in self._draft.query_index("import", *keys_by_hash)
            if not self._history.revisions.is_withdrawn(entry.n)
        }

    def _is_new(self, event: Observation) -> bool:
        if isinstance(event, FightStartObserved | FightEndObserved):
            return False
        stored = self._stored_public.get(event.key)
        if stored and not event.blind and self._should_publish(event):
            return not stored.has_same_values(event)
        return not stored and not (event.blind and event.key in self._stored_secret_keys)

    def _find_character_ids(self) -> dict[str, int]:
        """Map the source's ids to the sheets that earlier imports gave to the same characters."""
        votes: defaultdict[str, Counter[int]] = defaultdict(Counter)
        for key, roller in self._parsed.rollers.items():
            if (roll := self._stored_rolls.get(key)) and roll.character:
                votes[roller.source_id][roll.character] += 1
        character_ids = {
            source_id: counts.most_common(1)[0][0] for source_id, counts in votes.items()
        }
        actors = {*self._parsed.rollers.values()}
        actors.update(
            member for event in self._parsed.observations for member in event.participants
        )
        source_ids = {hash_key(actor.source_id): actor.source_id for actor in actors}
        for entry in self._draft.query_index("hero", *source_ids):
            if not self._history.revisions.is_withdrawn(entry.n):
                character_ids[source_ids[entry.key]] = entry.value
        character_ids.pop("", None)
        return character_ids

    def _number_fights(self, fights: Sequence[ImportedFight]) -> list[ImportedFight]:
        """Return the `fights` that must be stored, with numbers.

        A fight that overlaps a stored fight takes the stored fight's number. It is returned only if
        it extends the stored fight, as when the log was last imported in mid-fight.
        """
        stored_fights = self._history.list_fights() if fights else []
        stored_fights.sort(key=lambda fight: fight.start_event.position, reverse=True)
        numbered, last_number = [], self._draft.game.fights
        for fight in fights:
            start, end = fight.start_event.position, fight.end_event.position
            while stored_fights and stored_fights[-1].end_event.position < start:
                stored_fights.pop()
            if not stored_fights or end < stored_fights[-1].start_event.position:
                last_number += 1
                numbered.append(fight.with_number(last_number))
            elif _extends_fight(fight, stored_fights[-1]) and not (
                len(stored_fights) > 1 and stored_fights[-2].start_event.position <= end
            ):
                numbered.append(fight.with_number(stored_fights[-1].number))
        return numbered

    # Who may see what

    def _conceal_roll(self, roll: Rolled) -> Rolled:
        """Make a hidden character's roll GM-only. A public one would put the name on the board."""
        is_hidden = self._is_hidden(roll.roller_name or "")
        return replace(roll, blind=generate_blind()) if is_hidden else roll

    def _is_hidden(self, name: str) -> bool:
        return bool(self._hidden_keys) and names.make_character_key(name) in self._hidden_keys

    def _should_publish(self, event: Observation) -> bool:
        return self._parsed.options.publish_damage and isinstance(event, HitPointObservation)

    def _assign_visibility(self, rolls: dict[str, Rolled]) -> list[Observation]:
        """Return the log's observations, with at most one public and one secret version of each.

        No public version refers to a secret roll or observation.
        """
        secret_roll_keys = {key for key, roll in rolls.items() if roll.is_secret}
        replaced_keys = {
            old: new
            for pair in self._parsed.alternate_keys.items()
            for old, new in (pair, pair[::-1])
            if new in rolls and old not in rolls
        }
        public: dict[str, Observation] = {}
        secret: dict[str, Observation] = {}
        for event in _assign_orders(self._parsed.observations):
            if replaced_keys:
                roll_keys = tuple(replaced_keys.get(key, key) for key in event.roll_keys)
                event = replace(event, roll_keys=roll_keys)
            if self._is_secret(event, secret_roll_keys):
                secret[event.key] = replace(event, blind=event.blind or generate_blind())
            else:
                roll_keys = tuple(key for key in event.roll_keys if key not in secret_roll_keys)
                cause_key = event.cause_key if event.cause_key in public else ""
                public[event.key] = replace(
                    event, blind="", roll_keys=roll_keys, cause_key=cause_key
                )
                if public[event.key].cause_key != event.cause_key:
                    secret[event.key] = replace(event, blind=generate_blind())
        return [*public.values(), *secret.values()]

    def _is_secret(self, event: Observation, secret_roll_keys: Collection[str]) -> bool:
        if self._hidden_keys and any(self._is_hidden(each.name) for each in event.participants):
            return True
        return not self._should_publish(event) and bool(
            event.blind
            or any(key in secret_roll_keys for key in event.roll_keys)
            or (event.key in self._stored_secret_keys and event.key not in self._stored_public)
        )


def _assign_orders(observations: Iterable[Observation]) -> Iterator[Observation]:
    """Yield `observations` with their `order` among those with the same time.

    Public ones have consecutive even numbers, so that no gap reveals a secret one between them.
    """
    public_counts = Counter[datetime]()
    for event in observations:
        order = 2 * public_counts[event.at] - bool(event.blind)
        public_counts[event.at] += not event.blind
        yield replace(event, order=order) if order else event


def _extends_fight(fight: ImportedFight, stored: ImportedFight) -> bool:
    """Return whether `fight` covers `stored`, and is longer or has more participants."""
    start, stored_start = fight.start_event, stored.start_event
    end, stored_end = fight.end_event.position, stored.end_event.position
    return (
        start.position <= stored_start.position
        and end >= stored_end
        and (
            start.position < stored_start.position
            or end > stored_end
            or len(start.targets) > len(stored_start.targets)
        )
    )


def _get_key(roll: Rolled) -> str:
    return roll.origin.key if roll.origin else ""
