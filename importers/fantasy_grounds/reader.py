"""Reading the rolls and observations of a Fantasy Grounds log, and deciding who may see each."""

from collections.abc import Collection
from datetime import datetime

from msgspec.structs import replace

from rollbook.domain.core.message import Flag
from rollbook.importers.fantasy_grounds import secrecy
from rollbook.importers.fantasy_grounds.dice import has_dice, parse_roll
from rollbook.importers.fantasy_grounds.messages import ChatMessage, Session, split_sessions
from rollbook.importers.fantasy_grounds.observer import Entry, SessionObserver
from rollbook.importers.fantasy_grounds.renames import apply_renames
from rollbook.importers.keys import KeyGenerator
from rollbook.importers.parsed_rolls import ImportOptions, InvalidRecordError, ParsedFile

_NO_TIME_REASON = "an event with no session time before it, of which only the dice are read"
_SECRECY_NOTE = (
    t"This log does not mark what the GM hid, so whatever could have been hidden is secret. "
    t"{Flag('--visibility')} public, on the first import, shows all but the dice tower's rolls."
)


def parse_fantasy_grounds(text: str, file: str, options: ImportOptions) -> ParsedFile:
    """Parse a chat log. Lines have no timestamps, so each gets the start time of its session."""
    parsed = ParsedFile(file, "fantasy-grounds", options)
    sessions = split_sessions(text, options.track_progress)
    messages = [message for session in sessions for message in session.messages]
    reader = _LogReader(parsed, secrecy.find_hero_names(messages))
    for session in sessions:
        reader.read_session(session)
    if options.visibility is None:
        parsed.notes.append(_SECRECY_NOTE)
    return parsed


class _LogReader:
    def __init__(self, parsed: ParsedFile, hero_names: Collection[str]) -> None:
        self._parsed, self._hero_names = parsed, hero_names
        self._key_generator = KeyGenerator()
        self._should_redact = parsed.options.visibility is None

    def read_session(self, session: Session) -> None:
        observer = SessionObserver(self._hero_names)
        party_checks = secrecy.find_party_checks(session.messages)
        for message in session.messages:
            roll_keys = self._add_roll(
                message, session, observer, is_party_check=message.line_number in party_checks
            )
            key = self._key_generator.generate_key(
                "fantasy-grounds-line", session.header, message.text, message.total
            )
            try:
                observer.observe_message(message, key, roll_keys)
            except InvalidRecordError as error:
                self._parsed.skip_record(message.line_number, error)
        if session.start:
            apply_renames(observer.entries)
            self._add_observations(observer.entries, session.start, party_checks)
            return
        for entry in observer.entries:
            self._parsed.skip_record(entry.message.line_number, InvalidRecordError(_NO_TIME_REASON))

    def _add_roll(
        self,
        message: ChatMessage,
        session: Session,
        observer: SessionObserver,
        *,
        is_party_check: bool,
    ) -> tuple[str, ...]:
        """Add the roll in `message` and return its key, or `()` if it has no known faces."""
        if not has_dice(message.formula):
            self._parsed.diceless_message_count += 1
            return ()
        try:
            roll = parse_roll(message.body, message.formula, int(message.total))
        except InvalidRecordError as error:
            self._parsed.skip_record(message.line_number, error)
            return ()
        key = self._key_generator.generate_key(
            "fantasy-grounds",
            *(session.header, message.speaker, message.body, message.formula, message.total),
        )
        may_be_hidden = is_party_check or message.speaker not in self._hero_names
        is_secret = message.is_marked_secret or (self._should_redact and may_be_hidden)
        self._parsed.add_roll(
            replace(roll, secret=is_secret),
            key,
            roller_name=message.speaker,
            rolled_at=session.start,
            roller=observer.build_character(message.speaker),
        )
        return (key,)

    def _add_observations(
        self, entries: list[Entry], at: datetime, party_checks: Collection[int]
    ) -> None:
        known = secrecy.find_known_characters(
            entry.event for entry in entries if not entry.is_secret
        )
        for entry in entries:
            may_be_hidden = entry.may_be_whisper or entry.message.line_number in party_checks
            if entry.is_secret or (self._should_redact and may_be_hidden):
                public = None
            elif self._should_redact:
                public = secrecy.redact_observation(entry.event, known)
            else:
                public = entry.event
            try:
                if public:
                    self._parsed.add_observation(public, entry.key, at)
                if public != entry.event:
                    self._parsed.add_observation(entry.event, entry.key, at, is_secret=True)
            except InvalidRecordError as error:
                self._parsed.skip_record(entry.message.line_number, error)
