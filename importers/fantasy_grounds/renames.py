"""Following a foe's rename: when a second `Wolf` joins the tracker, the first becomes `Wolf 1`."""

from collections.abc import Sequence

from rollbook.domain.imported import observations as observed
from rollbook.domain.imported.participant import Participant
from rollbook.importers.fantasy_grounds.observer import Entry

_FIGHT_BOUNDARIES = (observed.InitiativeObserved, observed.RestObserved, observed.FightEndObserved)


def apply_renames(entries: Sequence[Entry]) -> None:
    """Give each renamed foe its later name in the earlier `entries`."""
    start_indexes: dict[str, int] = {}
    """For each name, the index of the first entry since a character of that name last fell."""
    tracked: dict[str, Participant] = {}
    """The standing characters who have had a turn or been a target in this fight."""
    for index, entry in enumerate(entries):
        event = entry.event
        if isinstance(event, _FIGHT_BOUNDARIES):
            tracked.clear()
        for participant in event.participants:
            start_indexes.setdefault(participant.name, index)
        for new in _list_tracked(event):
            old = tracked.get(new.name.removesuffix(" 1"))
            if old and new.name not in tracked and not _is_tracked_later(old, entries, index):
                for earlier in entries[start_indexes.pop(old.name, index) : index]:
                    earlier.event = _replace_participant(earlier.event, old, new)
            tracked[new.name] = new
        if isinstance(event, observed.HitPointObservation) and event.shows_target_down:
            tracked.pop(event.target.name, None)
            start_indexes.pop(event.target.name, None)


def _list_tracked(event: observed.Observation) -> Sequence[Participant]:
    """Return the participants whom the tracker names. A roller may be a sheet outside it."""
    return event.participants if isinstance(event, observed.TurnObserved) else event.targets


def _is_tracked_later(participant: Participant, entries: Sequence[Entry], start: int) -> bool:
    for index in range(start, len(entries)):
        if isinstance(event := entries[index].event, _FIGHT_BOUNDARIES):
            break
        if participant in _list_tracked(event):
            return True
    return False


def _replace_participant(
    event: observed.Observation, old: Participant, new: Participant
) -> observed.Observation:
    return event.map_participants(lambda participant: new if participant == old else participant)
