"""Following a channel in which Avrae runs combat: its fights, turns, hit points and story."""

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from functools import partial

from msgspec.structs import replace

from rollbook.domain.imported import observations as observed
from rollbook.domain.imported.observations import Observation
from rollbook.importers.discord import avrae_embeds
from rollbook.importers.discord.avrae_embeds import EmbedReader, RollKeys
from rollbook.importers.discord.avrae_health import HealthLine, parse_health_line
from rollbook.importers.discord.message import Message
from rollbook.importers.keys import KeyGenerator
from rollbook.importers.observations import build_participant
from rollbook.importers.parsed_rolls import ParsedFile

TURN_LINE = re.compile(
    r"^\**Initiative -?[0-9]{1,9} \(round (?P<round>[0-9]{1,6})\)\**: (?P<name>.{1,80}?)"
    r"(?: \((?:<@!?(?P<user_id>[0-9]+)>|@(?P<user_name>.{1,80}?))(?:, .*)?\))?$",
    re.MULTILINE,
)
JOIN_LINE = re.compile(r"(.{1,80}) was added to combat with initiative (-?[0-9]{1,9}\b)?")
START_LINE = "Everyone roll for initiative!"
END_LINES = ("Combat ended.", "OK, ending...")
"""Avrae sends the second, and then edits it to the first."""

_STORY = re.compile(r'["“][^"“”]+["”]|^([*_])[^*_\n]+\1', re.MULTILINE)
"""Speech in quotation marks, or an action in italics."""

_NOT_STORY = re.compile(r"\s*([!(\[/]|ooc\b)|.*\|\|", re.IGNORECASE | re.DOTALL)
"""A command, an out-of-character remark, or a message with a spoiler."""


class AvraeObserver:
    """Adds the observations in a channel's messages, which must be given in order, to `parsed`."""

    def __init__(self, parsed: ParsedFile, avrae_messages: Iterable[Message]) -> None:
        self._parsed, self._key_generator = parsed, KeyGenerator()
        self._round = 0
        self._last_health: dict[str, tuple[object, ...]] = {}
        self._combatant_names: set[str] = set()
        self._names_by_user: defaultdict[str, set[str]] = defaultdict(set)
        for message in avrae_messages:
            for turn in TURN_LINE.finditer(message.content):
                self._combatant_names.add(turn["name"])
                self._names_by_user[turn["user_id"] or turn["user_name"]].add(turn["name"])

    def observe_post(self, message: Message, sent_at: datetime) -> None:
        """Add a user's `message` as a post, if it has quoted speech or an action in italics.

        If the user plays only one character, the post is attributed to that character.
        """
        text, author = message.content, message.author
        if _NOT_STORY.match(text) or not _STORY.search(text):
            return
        names = self._names_by_user[author.id] or self._names_by_user[author.display_name]
        post = observed.PostObserved(text, author.display_name)
        if len(names) == 1:
            post = replace(post, actor=build_participant(*names), inferred=("actor",))
        self._emit(sent_at, post)

    def observe_message(self, message: Message, sent_at: datetime, roll_keys: RollKeys) -> None:
        if not message.content.startswith("```"):  # The pinned summary is edited in later rounds.
            for line in message.content.split("\n"):
                self._observe_line(line, sent_at, roll_keys)
        for embed in message.embeds:
            emit = partial(self._emit, sent_at)
            for health in EmbedReader(embed, roll_keys, self._combatant_names, emit).read_embed():
                self._observe_health(health, sent_at)

    def _observe_line(self, line: str, sent_at: datetime, roll_keys: RollKeys) -> None:
        if line == START_LINE or line in END_LINES:
            self._round, self._last_health = 0, {}
            is_start = line == START_LINE
            self._emit(
                sent_at, observed.FightStartObserved() if is_start else observed.FightEndObserved()
            )
        elif turn := TURN_LINE.match(line):
            if (number := int(turn["round"])) and number != self._round:
                self._emit(sent_at, observed.RoundObserved(number))
            self._round = number
            self._emit(sent_at, observed.TurnObserved(actor=build_participant(turn["name"])))
        elif join := JOIN_LINE.match(line):
            initiative = observed.InitiativeObserved(
                int(join[2]) if join[2] else avrae_embeds.parse_total(line),
                actor=build_participant(join[1]),
                roll_keys=avrae_embeds.take_roll_keys(roll_keys, line),
            )
            self._emit(sent_at, initiative)
        elif health := parse_health_line(line.removesuffix("```")):
            self._observe_health(health, sent_at)

    def _observe_health(self, line: HealthLine, sent_at: datetime) -> None:
        """Add hit points that no roll explains: a manual change, or a turn's status."""
        health = line.health
        if line.change:
            change = avrae_embeds.build_change(health, abs(line.change), is_healing=line.change > 0)
            self._emit(sent_at, change)
        elif self._last_health.get(health.target.identity) != _summarize_health(health):
            self._emit(sent_at, health)

    def _emit(self, sent_at: datetime, event: Observation) -> str:
        if isinstance(event, observed.HitPointObservation):
            self._last_health[event.target.identity] = _summarize_health(event)
        key = self._key_generator.generate_key(
            "avrae",
            sent_at.isoformat(timespec="milliseconds"),
            str(event.__struct_config__.tag),
            event.action,
            *(participant.name for participant in event.participants),
        )
        self._parsed.add_observation(event, key, sent_at.astimezone())
        return key


def _summarize_health(event: observed.HitPointObservation) -> tuple[object, ...]:
    return event.after, event.maximum, event.temporary_after, event.condition
