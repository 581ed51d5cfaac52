"""Deciding what the players can be assumed to have seen of a Fantasy Grounds log.

The log is the GM's. Newer rulesets put no mark in it for a roll that the GM hid, for a combatant
who was invisible on the tracker, or for a player's whisper. These rules therefore keep secret
whatever could have been hidden.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

from msgspec.structs import replace

from rollbook.domain.imported.observations import (
    AttackObserved,
    CheckObserved,
    DamageObserved,
    HealthObserved,
    HitPointChange,
    Observation,
    TurnObserved,
)
from rollbook.domain.imported.participant import Participant
from rollbook.importers.fantasy_grounds.messages import ChatMessage

_HERO_EVIDENCE = re.compile(
    r"""
    \w[\w ]{0,40}\ '.{1,80}'\ added\ to\ '(.{1,80})'\.$  # An edit to a character sheet
    | \[[0-9][^\]]{0,60}\]\ ->\ ([^\[]{1,80})$           # An award from the party sheet
    | ->\ ([^:]{1,80}):                                  # The GM's whisper
    | \(([^:()]{1,80})\):                                # A player's out-of-character chat
    | ([^:]{1,80}):\ (?:\[RECOVERY\]|Taking\ (?:long|short)\ rest)
    """,
    re.VERBOSE,
)
_CONNECTION = re.compile(r"'(.{1,80})' connected$")
_CHECK = re.compile(r" ?\[(?:SKILL|CHECK|SAVE)\] [^\[]*")


def find_hero_names(messages: Sequence[ChatMessage]) -> set[str]:
    """Return the names that appear in a message that only a player's character can cause.

    A speaker whose first name is that of a connected player is also a hero.
    """
    matches = filter(None, (_HERO_EVIDENCE.match(message.text) for message in messages))
    hero_names = {name for match in matches for name in match.groups() if name}
    players = {match[1] for message in messages if (match := _CONNECTION.match(message.text))}
    speakers = {message.speaker for message in messages if message.total}
    hero_names.update(name for name in speakers if name.partition(" ")[0] in players)
    return hero_names - {"GM"}


def find_party_checks(messages: Sequence[ChatMessage]) -> set[int]:
    """Return the line numbers of the checks that several characters made in succession.

    The party sheet rolls one check for everyone, and the GM may hide its results.
    """

    def get_check_name(message: ChatMessage) -> str:
        return match[0].strip() if (match := _CHECK.match(message.body)) else ""

    runs = (list(run) for name, run in groupby(messages, get_check_name) if name)
    return {
        message.line_number
        for run in runs
        if len({message.speaker for message in run}) > 1
        for message in run
    }


def find_known_characters(events: Iterable[Observation]) -> set[Participant]:
    """Return the characters that a hero targeted. A player cannot target an invisible one."""
    return {target for event in events if _is_hero(event.actor) for target in event.targets}


def redact_observation(event: Observation, known: set[Participant]) -> Observation | None:
    """Return the part of `event` that the players must have learned, or None if there is none.

    `known` is the result of `find_known_characters` for the session.
    """

    def is_known(character: Participant) -> bool:
        return _is_hero(character) or character in known

    if not all(map(is_known, event.targets)):
        return None
    if isinstance(event, HitPointChange):
        if not _is_hero(event.actor):
            actor = event.actor if event.actor and is_known(event.actor) else None
            inferred = ("actor",) if actor else ()
            event = replace(event, actor=actor, action="", cause_key="", inferred=inferred)
        if _is_hero(event.target):
            return event
        if isinstance(event, DamageObserved) and event.status:
            return HealthObserved(targets=event.targets, status=event.status)
        return None
    if event.actor is None or _is_hero(event.actor):
        return replace(event, target_number=None) if isinstance(event, CheckObserved) else event
    if not is_known(event.actor):
        return None
    if isinstance(event, AttackObserved):
        return replace(event, action="", total=None, roll_keys=()) if event.targets else None
    if isinstance(event, CheckObserved):
        return replace(event, total=None, target_number=None, roll_keys=())
    return event if isinstance(event, TurnObserved) else None


def _is_hero(character: Participant | None) -> bool:
    return character is not None and character.role == "hero"
