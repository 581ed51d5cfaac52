"""The characters of one segment of imported history, each with one id and one distinct name."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from functools import lru_cache
from hashlib import blake2b
from itertools import groupby

from msgspec.structs import replace

from rollbook.domain.imported.observations import HitPointObservation, Observation
from rollbook.domain.imported.participant import UNKNOWN_NAME, Participant

_MIN_MAIN_FOE_ACTIONS = 15
_MAX_SWAP_DELAY = timedelta(minutes=20)


class Lineup:
    """Maps each appearance of a participant to one value, which has a non-zero `character_id`.

    The first of `participants` with an identity gives its name and role. Equal names are numbered
    in that order, so public appearances must come first for the GM to see the players' numbers.
    `originals` maps the identity of a replacement token to the participant that it stands for.
    """

    def __init__(
        self, participants: Iterable[Participant], originals: Mapping[str, Participant]
    ) -> None:
        self._originals = originals
        members: dict[int, Participant] = {}
        for participant in participants:
            character_id = self._get_character_id(participant)
            member = members.setdefault(character_id, participant)
            if member.name == UNKNOWN_NAME:
                members[character_id] = replace(member, name=participant.name)
        name_counts = Counter(member.name for member in members.values())
        taken_names, last_numbers = set(name_counts), Counter[str]()
        self.members: dict[int, Participant] = {}
        for character_id, member in members.items():
            name = member.name
            while name_counts[member.name] > 1 and name in taken_names:
                last_numbers[member.name] += 1
                name = f"{member.name} {last_numbers[member.name]}"
            self.members[character_id] = replace(member, name=name, character_id=character_id)

    def get_member(self, participant: Participant) -> Participant:
        return self.members[self._get_character_id(participant)]

    def _get_character_id(self, participant: Participant) -> int:
        participant = self._originals.get(participant.identity, participant)
        return participant.character_id or _derive_character_id(participant.identity)


def find_replaced_tokens(events: Iterable[Observation]) -> dict[str, Participant]:
    """Map the identity of each token that a GM swapped in for a main foe to that foe.

    The old token was alone with its name and acted often. It has not fallen, and never acts again.
    """
    actions_by_name = defaultdict[str, list[tuple[Participant, datetime]]](list)
    fallen_identities = set[str]()
    for event in events:
        if isinstance(event, HitPointObservation) and event.shows_target_down:
            fallen_identities.add(event.target.identity)
        if (actor := event.actor) and actor.role == "foe" and actor.source_id:
            actions_by_name[actor.name].append((actor, event.at))
    originals = {}
    for actions in actions_by_name.values():
        runs = [list(run) for _, run in groupby(actions, lambda action: action[0].identity)]
        if len(runs) == 2 and len(runs[0]) >= _MIN_MAIN_FOE_ACTIONS:
            (original, last_at), (replacement, first_at) = runs[0][-1], runs[1][0]
            if original.identity not in fallen_identities and first_at - last_at <= _MAX_SWAP_DELAY:
                originals[replacement.identity] = original
    return originals


@lru_cache(maxsize=4096)
def _derive_character_id(identity: str) -> int:
    """Return a negative id that is the same in every view, and that JavaScript holds exactly."""
    return -1 - int.from_bytes(blake2b(identity.encode(), digest_size=6).digest())
