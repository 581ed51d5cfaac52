"""Removing the second observation of a cast that the chat shows on two cards."""

from datetime import timedelta

from rollbook.domain.imported.observations import (
    AttackObserved,
    DamageRollObserved,
    SpellObserved,
    TurnObserved,
)
from rollbook.importers.foundry.observations.chat_log import ChatLog, EntryObservation, LogEntry

_MAX_REPEAT_DELAY = timedelta(seconds=90)


def remove_repeated_spells(log: ChatLog) -> None:
    """Keep one of two cards of the same spell and caster, if no action lies between them.

    A card that caused a roll is a cast of its own, and is always kept.
    """
    cause_keys = {
        observation.complete.cause_key
        for entry in log.entries
        for observation in entry.observations
    }
    previous: tuple[LogEntry, EntryObservation] | None = None
    for entry in log.entries:
        spells = [each for each in entry.observations if isinstance(each.complete, SpellObserved)]
        if spells:
            current = entry, spells[0]
            if previous and _is_same_cast(previous, current):
                if not _has_effects(*current, cause_keys):
                    entry.observations.remove(spells[0])
                    continue
                if not _has_effects(*previous, cause_keys):
                    previous[0].observations.remove(previous[1])
            previous = current
        elif any(map(_is_action, entry.observations)):
            previous = None


def _is_same_cast(
    first: tuple[LogEntry, EntryObservation], second: tuple[LogEntry, EntryObservation]
) -> bool:
    (first_entry, _), (second_entry, _) = first, second
    first_spell, second_spell = first[1].complete, second[1].complete
    target_sets = {
        frozenset(target.identity for target in spell.targets)
        for spell in (first_spell, second_spell)
        if spell.targets
    }
    return (
        second_entry.at - first_entry.at <= _MAX_REPEAT_DELAY
        and first_entry.message.is_secret == second_entry.message.is_secret
        and (first_spell.actor, first_spell.action) == (second_spell.actor, second_spell.action)
        and len(target_sets) <= 1
    )


def _has_effects(entry: LogEntry, spell: EntryObservation, cause_keys: set[str]) -> bool:
    return spell.key in cause_keys or bool(entry.rolls)


def _is_action(observation: EntryObservation) -> bool:
    return isinstance(observation.public, AttackObserved | DamageRollObserved | TurnObserved)
