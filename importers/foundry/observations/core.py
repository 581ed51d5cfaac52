"""The observations that any game system's messages give: initiative, rounds, scenes and posts."""

import re
from datetime import datetime, timedelta

from rollbook.domain.imported.observations import (
    FightEndObserved,
    InitiativeObserved,
    PostObserved,
    RoundObserved,
    SceneObserved,
)
from rollbook.importers.files.html import parse_html
from rollbook.importers.foundry.observations.chat_log import ChatLog, LogEntry, round_down
from rollbook.importers.foundry.participants import get_speaker_reference
from rollbook.importers.observations import build_participant

_IN_CHARACTER_STYLE, _EMOTE_STYLE = 2, 3
_CARD_MARKUP = re.compile(r"<(?!/?p>)|@\w+\[|://")
_QUOTED_SPEECH = re.compile(r'["“«„][^"”»“]{2,}["”»“]')
"""Foundry marks as in-character all that is typed while a token is selected. Apart from quoted
speech, nearly all of that is table talk, notes and pasted rules.
"""

_MIN_NARRATION_LENGTH = 100
"""A text this long that starts with its speaker's name is narration in the third person."""

_ROUND_MARKER = re.compile(r"Round (Start|End|[2-9]|[1-9][0-9]{1,2})")
"""The flavor of a marker of Monk's Combat Details. `Round 0` and `Round 1` only step backwards."""

_SCENE_TIMEOUT = timedelta(hours=6)


class CoreReader:
    def __init__(self, log: ChatLog) -> None:
        self._log = log
        self._scene_id = ""
        self._scene_seen_at: datetime | None = None

    def read_entry(self, entry: LogEntry) -> None:
        self._read_scene(entry)
        if entry.message.get_flag("core", "initiativeRoll"):
            self._read_initiative(entry)
        elif entry.message.get_flag("monks-combat-details", "roundmarker"):
            self._read_round_marker(entry)
        elif not (entry.message.roll_records or entry.message.flavor or entry.message.is_secret):
            self._read_post(entry)

    def _read_scene(self, entry: LogEntry) -> None:
        """Observe the scene when it changes, and after `_SCENE_TIMEOUT` without a message.

        The GM's messages are ignored, because the GM may be viewing another scene.
        """
        scene_id = get_speaker_reference(entry.message).scene_id
        if not scene_id or self._log.is_by_gm(entry) or entry.message.is_secret:
            return
        has_expired = not self._scene_seen_at or entry.at - self._scene_seen_at > _SCENE_TIMEOUT
        is_new = has_expired or scene_id != self._scene_id
        self._scene_id, self._scene_seen_at = scene_id, entry.at
        if is_new and (scene := self._log.documents.scenes.get(scene_id)) and scene.public_name:
            entry.add_observation("scene", SceneObserved(title=scene.public_name))

    def _read_initiative(self, entry: LogEntry) -> None:
        alias = entry.message.speaker and entry.message.speaker.alias
        if actor := entry.speaker or (build_participant(alias) if alias else None):
            total = round_down(entry.stored_rolls[0].total) if entry.stored_rolls else None
            initiative = InitiativeObserved(
                actor=actor, total=total, roll_keys=entry.list_roll_keys(0)
            )
            entry.add_observation("initiative", initiative)

    def _read_round_marker(self, entry: LogEntry) -> None:
        if not (marker := _ROUND_MARKER.fullmatch(entry.message.flavor or "")):
            return
        if marker[1] == "End":
            entry.add_observation("end", FightEndObserved())
        else:
            number = 1 if marker[1] == "Start" else int(marker[1])
            entry.add_observation("round", RoundObserved(number))

    def _read_post(self, entry: LogEntry) -> None:
        message = entry.message
        style = message.type if message.style is None else message.style
        if style not in (_IN_CHARACTER_STYLE, _EMOTE_STYLE) or not entry.speaker:
            return
        if _CARD_MARKUP.search(message.html):
            return
        text = " ".join(parse_html(message.html).text(separator=" ").split())
        first_name = entry.speaker.name.partition(" ")[0]
        is_narration = len(text) >= _MIN_NARRATION_LENGTH and text.startswith(first_name)
        if text and (style == _EMOTE_STYLE or is_narration or _QUOTED_SPEECH.match(text)):
            user = self._log.documents.users.get(message.user_id)
            post = PostObserved(actor=entry.speaker, text=text, by=user.name if user else "")
            # The Polyglot module scrambles a post for the players who do not know its language.
            if message.get_flag("polyglot", "language") in (None, "", "common"):
                entry.add_observation("post", post)
            else:
                entry.add_secret_observation("post", post)
