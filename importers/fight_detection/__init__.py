"""Finding the fights in a log: where each starts and ends, and who fights on which side.

Only public observations are used, so that the players and the GM have the same fights.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta

from msgspec import Struct, field
from msgspec.structs import replace

from rollbook.domain.assembly.fights import ImportedFight
from rollbook.domain.core import limits
from rollbook.domain.core.roll import Rolled
from rollbook.domain.imported import observations as observed
from rollbook.domain.imported.observations import (
    FightEndObserved,
    FightStartObserved,
    InitiativeObserved,
    Observation,
    RoundObserved,
    TurnObserved,
)
from rollbook.domain.imported.participant import Participant
from rollbook.importers.fight_detection.encounters import (
    UnclassifiedRoll,
    is_action,
    is_fight,
    list_foe_names,
    split_into_encounters,
)
from rollbook.importers.fight_detection.lineup import iter_lineup

MAX_PAUSE = timedelta(minutes=30)
"""A fight without a turn tracker is over when nobody has attacked for this long."""

MAX_INITIATIVE_GAP = timedelta(minutes=5)
"""Initiative rolls belong to one cluster if they are this close, with no attack between them."""

MIN_RESTART_DELAY = timedelta(minutes=10)
"""First initiative rolls start no new fight if they follow the previous roll sooner than this."""

MAX_UNCLASSIFIED_PAUSE = timedelta(minutes=6)
"""Replaces `MAX_PAUSE` in a log whose attacks cannot be told from its other rolls."""


class _OpenFight(Struct):
    """A fight so far. `events` ends with the last one that showed it to be going on."""

    events: list[Observation]
    location: str
    initiative_identities: set[str] = field(default_factory=set)
    actor_identities: set[str] = field(default_factory=set)
    foe_identities: set[str] = field(default_factory=set)
    hostile_identities: set[str] = field(default_factory=set)
    """The foes with a source id who have attacked a hero."""
    last_initiative_at: datetime | None = None
    round: int = 0
    has_tracker: bool = False
    has_action: bool = False

    def add_event(self, event: Observation) -> None:
        self.events.append(event)
        if isinstance(event, InitiativeObserved) and event.actor:
            self.initiative_identities.add(event.actor.identity)
            self.last_initiative_at = event.at
        elif isinstance(event, observed.AttackObserved) and event.actor:
            self.actor_identities.add(event.actor.identity)
            is_foe = event.actor.role == "foe" and event.actor.source_id
            if is_foe and any(target.role == "hero" for target in event.targets):
                self.hostile_identities.add(event.actor.identity)
        elif isinstance(event, RoundObserved):
            self.round = event.number
        self.has_tracker |= isinstance(event, FightStartObserved | RoundObserved | TurnObserved)
        self.has_action |= is_action(event)
        self.foe_identities.update(
            member.identity for member in event.participants if member.role == "foe"
        )

    def is_aimed_at_foe(self, event: Observation) -> bool:
        return isinstance(event, observed.SpellObserved | observed.DamageRollObserved) and any(
            target.identity in self.foe_identities for target in event.targets
        )

    def involves_hostile_foe(self, event: Observation) -> bool:
        """Return whether `event` soon follows the last one, and involves a foe who has attacked."""
        return event.at - self.events[-1].at < MIN_RESTART_DELAY and any(
            member.identity in self.hostile_identities for member in event.participants
        )

    def is_resumed_by(self, event: Observation) -> bool:
        """Return whether one of the foes fights on, so that a rest only reset someone's sheet."""
        return (
            isinstance(event, observed.AttackObserved)
            and not isinstance(self.events[-1], FightEndObserved)
            and timedelta(0) < event.at - self.events[-1].at < MIN_RESTART_DELAY
            and any(member.identity in self.foe_identities for member in event.participants)
        )

    def is_restarted_by(self, cluster: Sequence[Participant], at: datetime) -> bool:
        """Return whether several heroes roll initiative, at the time `at`, for another fight.

        They need not be repeating a roll: they have already attacked, or the fight has paused.
        """
        known_identities = self.actor_identities | self.initiative_identities
        heroes = {roller.identity for roller in cluster if roller.role == "hero"}
        has_paused = not self.has_tracker and at - self.events[-1].at >= MIN_RESTART_DELAY
        return (
            self.last_initiative_at is not None
            and at - self.last_initiative_at >= MIN_RESTART_DELAY
            and len(heroes if has_paused else heroes & known_identities) >= 2
            and not any(
                roller.source_id and roller.identity in self.initiative_identities
                for roller in cluster
                if roller.role == "foe"
            )
        )

    def has_timed_out(self, event: Observation) -> bool:
        pause = MAX_UNCLASSIFIED_PAUSE if isinstance(event, UnclassifiedRoll) else MAX_PAUSE
        return event.at - self.events[-1].at > pause

    def is_continued_by(self, cluster: Sequence[Participant]) -> bool:
        """Return whether a `cluster` of initiative rolls belongs to this fight.

        One repeated roll is a mistake, and new rollers are latecomers. Several repeated rolls start
        a new fight, unless a foe's token is among them: some games roll again in every round.
        """
        repeated = {roller for roller in cluster if roller.identity in self.initiative_identities}
        return (
            not self.has_action
            or len(repeated) < 2
            or (
                all(roller in repeated for roller in cluster if roller.role == "foe")
                and any(roller.role == "foe" and roller.source_id for roller in repeated)
            )
        )


def detect_fights(
    observations: Sequence[Observation], rolls: Sequence[Rolled]
) -> list[ImportedFight]:
    """Return the fights, without numbers, among the public `observations` and `rolls` of a log."""
    events = list(observations)
    if events and not any(isinstance(event, observed.AttackObserved) for event in events):
        classified_keys = {key for event in events for key in event.roll_keys}
        events += (
            UnclassifiedRoll(at=roll.origin.at)
            for roll in rolls
            if roll.origin and roll.origin.at and roll.origin.key not in classified_keys
        )
    events.sort(key=lambda event: event.position)
    fights = (
        _build_fight(encounter, fight.location)
        for fight in _split_into_fights(events)
        for encounter in split_into_encounters(fight.events)
        if is_fight(encounter)
    )
    return [
        fight
        for fight in fights
        if len(lineup := fight.start_event.targets) > 1
        and any(member.role != "foe" for member in lineup)
    ]


def _split_into_fights(events: Sequence[Observation]) -> list[_OpenFight]:
    fights: list[_OpenFight] = []
    fight, location, clusters = None, "", _find_initiative_clusters(events)
    for index, event in enumerate(events):
        if fight is None and fights and fights[-1].is_resumed_by(event):
            fight = fights[-1]
        if fight and index in clusters and _is_reroll(fight, clusters[index], events, index):
            del clusters[index]
        if isinstance(event, observed.SceneObserved):
            location = event.title
        elif _starts_fight(fight, event, clusters.get(index)):
            fights.append(fight := _OpenFight([], location))
            fight.add_event(event)
        elif fight and _continues_fight(fight, event):
            fight.add_event(event)
            fight.location = fight.location or location
        if isinstance(event, FightEndObserved) or (
            isinstance(event, observed.RestObserved) and fight and fight.has_action
        ):
            fight = None
    return fights


def _is_reroll(
    fight: _OpenFight, cluster: Sequence[Participant], events: Sequence[Observation], index: int
) -> bool:
    """Return whether only heroes roll the `cluster` at `index`, and then fight the same foe."""
    following = events[index : index + limits.MAX_COMBATANTS]
    attack = next((each for each in following if isinstance(each, observed.AttackObserved)), None)
    has_only_heroes = all(roller.role == "hero" for roller in cluster)
    return bool(has_only_heroes and attack and fight.involves_hostile_foe(attack))


def _starts_fight(
    fight: _OpenFight | None, event: Observation, cluster: Sequence[Participant] | None
) -> bool:
    """Return whether `event` starts a fight.

    `cluster` has the rollers of the initiative cluster that `event` begins, or is None.
    """
    match event:
        case FightStartObserved():
            return True
        case InitiativeObserved() | RoundObserved() | TurnObserved() if fight is None:
            return True
        case observed.AttackObserved() if list_foe_names(event):
            return fight is None or (fight.has_timed_out(event) and not fight.has_tracker)
        case RoundObserved() if fight:
            # A step back by one round is the GM's correction, unless it is to the first round.
            return event.number < fight.round - 1 or (
                (event.number <= 1 and (fight.round > 1 or fight.has_timed_out(event)))
                and not isinstance(fight.events[0], FightStartObserved)
            )
        case InitiativeObserved() if fight and cluster is not None:
            if isinstance(fight.events[0], FightStartObserved):
                return False
            is_latecomer = fight.has_tracker and len(cluster) < 2
            has_timed_out = fight.has_timed_out(event) and not is_latecomer
            return (
                has_timed_out
                or fight.is_restarted_by(cluster, event.at)
                or not fight.is_continued_by(cluster)
            )
    return False


def _continues_fight(fight: _OpenFight, event: Observation) -> bool:
    """Return whether `event` belongs to `fight`. A turn tracker's events do after any pause."""
    if isinstance(event, FightEndObserved) and "at" in event.inferred:
        return False  # It shows only that the fight ended at some earlier time.
    if isinstance(event, FightEndObserved) and not isinstance(fight.events[0], FightStartObserved):
        return not fight.has_timed_out(event)  # A GM may close the tracker days later.
    if fight.has_tracker and isinstance(event, RoundObserved | TurnObserved | FightEndObserved):
        return True
    if isinstance(event, observed.SpellObserved) and fight.involves_hostile_foe(event):
        return True
    is_relevant = is_action(event) or isinstance(
        event, InitiativeObserved | RoundObserved | FightEndObserved
    )
    return (is_relevant or fight.is_aimed_at_foe(event)) and not fight.has_timed_out(event)


def _find_initiative_clusters(events: Sequence[Observation]) -> dict[int, list[Participant]]:
    """Map the index of each cluster's first initiative roll to the cluster's rollers."""
    clusters: dict[int, list[Participant]] = {}
    rollers: list[Participant] = []
    previous_roll = None
    for index, event in enumerate(events):
        if isinstance(event, InitiativeObserved):
            if previous_roll is None or event.at - previous_roll.at > MAX_INITIATIVE_GAP:
                rollers = clusters[index] = []
            rollers += event.participants
            previous_roll = event
        elif isinstance(event, observed.AttackObserved):
            previous_roll = None
    return clusters


def _build_fight(events: Sequence[Observation], location: str) -> ImportedFight:
    """Build the fight of `events`, without the initiative rolls that follow its last action."""
    end = max(
        index for index, event in enumerate(events) if not isinstance(event, InitiativeObserved)
    )
    events = events[: end + 1]
    first, last = events[0], events[-1]
    if not isinstance(first, FightStartObserved):
        first = FightStartObserved(at=first.at, order=first.order, inferred=("at",))
    if not isinstance(last, FightEndObserved):
        last = FightEndObserved(at=last.at, order=last.order, inferred=("at",))
    lineup = tuple(iter_lineup(events))[: limits.MAX_COMBATANTS]
    return ImportedFight(replace(first, title=first.title or location, targets=lineup), last)
