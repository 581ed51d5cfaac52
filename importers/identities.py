"""Giving each participant in a log one name and one role, from what the players could see."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from rollbook.domain.imported.observations import AttackObserved, DamageObserved, Observation
from rollbook.domain.imported.participant import UNKNOWN_NAME, Participant, Role

_OPPOSITE_ROLES: dict[Role, Role] = {"hero": "foe", "ally": "foe", "foe": "hero"}


class Identities:
    """The most frequent name and the role of each participant in the public part of a log."""

    def __init__(self, rollers: Iterable[Participant], observations: Sequence[Observation]) -> None:
        appearances = Counter(rollers)
        appearances.update(member for event in observations for member in event.participants)
        self._names: dict[str, str] = {}
        self._roles: dict[str, Role] = {}
        counts = Counter[str]()
        for participant, count in appearances.most_common():
            counts[participant.identity] += count
            if participant.name:
                self._names.setdefault(participant.identity, participant.name)
            if participant.role != "unknown":
                self._roles.setdefault(participant.identity, participant.role)
        self._infer_roles(count_hostilities(observations), counts)

    def resolve_participant(self, participant: Participant) -> Participant:
        identity = participant.identity
        return replace(
            participant,
            name=self._names.get(identity) or participant.name or UNKNOWN_NAME,
            role=self._roles.get(identity, participant.role),
        )

    def _infer_roles(self, hostilities: dict[str, Counter[str]], counts: Counter[str]) -> None:
        """Give each participant without a role the opposite role to most of their opponents.

        In a group where nobody has a role, whoever appears most often is taken to be a hero.
        """
        self._propagate_roles(hostilities, self._roles)
        for identity, _ in counts.most_common():
            if identity in hostilities and identity not in self._roles:
                self._roles[identity] = "hero"
                self._propagate_roles(hostilities, [identity])

    def _propagate_roles(self, hostilities: dict[str, Counter[str]], seeds: Iterable[str]) -> None:
        queue = deque(seeds)
        while queue:
            for identity in hostilities.get(queue.popleft(), ()):
                if identity in self._roles:
                    continue
                votes = Counter[Role]()
                for opponent, count in hostilities[identity].items():
                    if opponent in self._roles:
                        votes[_OPPOSITE_ROLES[self._roles[opponent]]] += count
                self._roles[identity] = votes.most_common(1)[0][0]
                queue.append(identity)


def count_hostilities(observations: Iterable[Observation]) -> dict[str, Counter[str]]:
    """Map each identity to its opponents, with the number of attacks in either direction."""
    hostilities: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for event in observations:
        if isinstance(event, AttackObserved | DamageObserved) and event.actor and event.targets:
            actor, target = event.actor.identity, event.targets[0].identity
            if actor != target:
                hostilities[actor][target] += 1
                hostilities[target][actor] += 1
    return dict(hostilities)
