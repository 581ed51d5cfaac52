"""Deciding on which side each participant of a fight is."""

from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from rollbook.domain.assembly.lineup import find_replaced_tokens
from rollbook.domain.imported.observations import (
    Observation,
)
from rollbook.domain.imported.participant import Participant
from rollbook.importers.identities import count_hostilities


def iter_lineup(events: Sequence[Observation]) -> Iterator[Participant]:
    """Yield everyone in `events`. A character of the GM's who mostly fights foes is an ally.

    One such exchange leaves their side unknown, since a foe's spell may strike its own side. The
    kind of foe that exchanges the most attacks with the heroes is first, and titles the fight.
    """
    members = {member.identity: member for event in events for member in event.participants}
    hostilities = count_hostilities(events)

    def count_hostilities_with(identity: str, opponents: set[str]) -> int:
        counts = hostilities.get(identity, Counter())
        return sum(count for opponent, count in counts.items() if opponent in opponents)

    party = {identity for identity, member in members.items() if member.role in ("hero", "ally")}
    others = Counter(
        {key: count_hostilities_with(key, party) for key in members if key not in party}
    )
    enemies, activity = set[str](), Counter[str]()
    for identity, _ in others.most_common():
        member = members[identity]
        against_party = count_hostilities_with(identity, party)
        against_enemies = count_hostilities_with(identity, enemies)
        if member.role == "foe" and against_enemies > 2 * against_party:
            members[identity] = replace(member, role="ally" if against_enemies > 1 else "unknown")
            if against_enemies > 1:
                party.add(identity)
        elif against_party:
            enemies.add(identity)
            activity[member.name] += against_party
    for identity in find_replaced_tokens(events):
        del members[identity]
    yield from sorted(members.values(), key=lambda member: -activity[member.name])
