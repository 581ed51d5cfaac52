"""Turning the messages of one Fantasy Grounds session into observations.

A roll's line names who acts. The result lines that follow it name the targets, but not the actor.
"""

import re
from collections.abc import Collection

from msgspec import Struct
from msgspec.structs import replace

from rollbook.domain.imported import observations as observed
from rollbook.domain.imported.observations import Observation, ObservedOutcome, ObservedStatus
from rollbook.domain.imported.participant import Participant, Role
from rollbook.importers.fantasy_grounds.messages import ChatMessage
from rollbook.importers.observations import build_participant
from rollbook.importers.parsed_rolls import InvalidRecordError
from rollbook.importers.totals import strip_labels

_TRACKER = re.compile(r"(?:\[GM\] )?\[(?:ROUND (?P<round>[0-9]{1,6})\]$|TURN\] (?P<name>[^\[]+))")
_ACTION_TAG = re.compile(r"\[(ATTACK|DAMAGE|HEAL|RECOVERY|INIT|CAST|DEATH|SAVE(?! VS))\b")
_RESULT = re.compile(
    r"(?:\[GM\] )?\[?(?P<kind>Attack|Damage|Heal|Recovery|Save|Concentration)\b(?P<head>[^>]*)"
    r"-> ?\[(?:at|to|for) (?P<name>[^\]]+)\](?P<tags>.*)"
)
_RESULT_TOTAL = re.compile(r"\[(-?[0-9]{1,9})\]")
_DIFFICULTY = re.compile(r"[\[(]vs\.? DC ([0-9]{1,9})[\])]")
_STATUS = re.compile(r"\[STATUS: (\w+)")
_ADJUSTMENT = re.compile(r"RESISTED|VULNERABLE|\[HALF\]|EVADED")
_REST = re.compile(r" ?(?P<subject>Party t|T)aking (?P<kind>long|short) rest\.")
_EXPERIENCE_AWARD = "Awarded XP to the Party."
_OUTCOMES: dict[str, ObservedOutcome] = {
    "[CRITICAL HIT]": "critical-success",
    "[CRITICAL SUCCESS]": "critical-success",
    "[CRITICAL FAILURE]": "critical-failure",
    "HIT]": "success",
    "SUCCESS]": "success",
    "MISS]": "failure",
    "FAILURE]": "failure",
}
_STATUSES: dict[str, ObservedStatus] = {"Dying": "down", "Unconscious": "down", "Dead": "dead"}
_ROUND_BOUNDARIES = (
    observed.RoundObserved,
    observed.TurnObserved,
    observed.InitiativeObserved,
    observed.RestObserved,
    observed.FightEndObserved,
)
_MAX_OPEN_ROLLS = 10
_MAX_TARGETS = 50
_MAX_NAME_WORDS = 6


class Entry(Struct):
    """An observation, and the message that it came from.

    If `may_be_whisper`, the log writes a whisper to the GM in the same way as this message.
    """

    event: Observation
    key: str
    message: ChatMessage
    is_secret: bool = False
    may_be_whisper: bool = False


class SessionObserver:
    """Collects the `entries` of a session, whose messages must be given in order."""

    def __init__(self, hero_names: Collection[str]) -> None:
        self.entries: list[Entry] = []
        self._hero_names = hero_names
        self._other_role: Role = "foe" if hero_names else "unknown"
        self._turn_name = ""
        self._open_rolls: list[Entry] = []
        """The rolls of this turn, to which a result line may belong."""

    def build_character(self, name: str) -> Participant | None:
        name = strip_labels(name).strip()
        role: Role = "hero" if name in self._hero_names else self._other_role
        return build_participant(name, "", role) if name not in ("", "GM") else None

    def observe_message(self, message: ChatMessage, key: str, roll_keys: tuple[str, ...]) -> None:
        """Add what `message` shows. Raise `InvalidRecordError` if it is an unreadable result."""
        entry = Entry(Observation(roll_keys=roll_keys), key, message, message.is_marked_secret)
        if tracker := _TRACKER.match(message.text):
            self._observe_tracker(entry, tracker)
        elif result := _RESULT.match(message.text):
            self._observe_result(entry, result)
        elif tag := _ACTION_TAG.search(message.body):
            self._observe_action(entry, tag[1])
        elif message.text.startswith(_EXPERIENCE_AWARD):
            self._add(entry, observed.FightEndObserved(inferred=("at",)))
        elif not message.total:
            self._observe_chat(entry)

    def _add(self, entry: Entry, event: Observation) -> None:
        entry.event = event
        self.entries.append(entry)

    def _observe_tracker(self, entry: Entry, tracker: re.Match[str]) -> None:
        self._open_rolls.clear()
        if tracker["round"]:
            if int(tracker["round"]) == 2:
                self._insert_first_round(entry)
            self._add(entry, observed.RoundObserved(int(tracker["round"])))
        elif actor := self.build_character(tracker["name"]):
            self._turn_name = actor.name
            self._add(entry, observed.TurnObserved(actor=actor))

    def _insert_first_round(self, second_round: Entry) -> None:
        """Insert the start of round 1, which the log seldom marks.

        Round 1 is taken to have one turn for each actor, and to end at `second_round`.
        """
        actors, start = set(), None
        for index in reversed(range(len(self.entries))):
            event = self.entries[index].event
            if isinstance(event, observed.RoundObserved) and event.number == 1:
                return
            if isinstance(event, observed.TurnObserved) and event.actor not in actors:
                actors.add(event.actor)
                start = index
            elif isinstance(event, _ROUND_BOUNDARIES):
                break
        if start is not None:
            event = observed.RoundObserved(1, inferred=("at",))
            self.entries.insert(start, Entry(event, f"{second_round.key}:1", second_round.message))

    def _observe_action(self, entry: Entry, tag: str) -> None:
        message, roll_keys = entry.message, entry.event.roll_keys
        actor = self._build_roller(message.speaker)
        action = " ".join(strip_labels(_DIFFICULTY.sub("", message.body)).split())
        total = int(message.total) if message.total else None
        event: Observation
        if tag == "CAST":
            self._observe_spell(entry, actor, action)
            return
        if total is None:
            return
        if tag == "INIT":
            event, action = observed.InitiativeObserved(total=total), ""
        elif tag == "ATTACK":
            event = observed.AttackObserved(total=total)
        elif tag == "SAVE":
            difficulty, outcome = _parse_difficulty(message.body), _parse_outcome(message.body)
            event = observed.CheckObserved(total, difficulty, outcome, kind="save")
        elif tag == "DEATH":
            outcome = _parse_outcome(message.body)
            event = observed.CheckObserved(total=total, kind="death-save", outcome=outcome)
        else:
            types = tuple(dict.fromkeys(re.findall(r"\[TYPE: ([a-z]+)", message.body)))
            event = observed.DamageRollObserved(max(total, 0), types, is_healing=tag != "DAMAGE")
            if not message.formula.strip() and (roll := self._find_dragged_roll(action)):
                if roll.amount == total:
                    return
                actor = roll.actor
        self._add(entry, replace(event, actor=actor, action=action, roll_keys=roll_keys))
        self._open_rolls = [*self._open_rolls[1 - _MAX_OPEN_ROLLS :], entry]
        if tag == "DEATH" and actor:
            status: ObservedStatus = "dead" if "[STATUS: Dead]" in message.body else ""
            if status := "up" if "[CRITICAL SUCCESS]" in message.body else status:
                health = observed.HealthObserved(targets=(actor,), status=status)
                self._add(replace(entry, key=f"{entry.key}:status"), health)

    def _build_roller(self, speaker: str) -> Participant | None:
        """Return the roller. On the turn of `Wolf 2`, the GM may roll from the sheet of `Wolf`."""
        base_name, _, number = self._turn_name.rpartition(" ")
        is_template = number.isdigit() and base_name == speaker
        return self.build_character(self._turn_name if is_template else speaker)

    def _find_dragged_roll(self, action: str) -> observed.DamageRollObserved | None:
        """Return this turn's roll for `action`, whose total a line without dice repeats.

        The GM has dragged that total to a target, and the line names whoever the GM speaks as.
        """
        events = (entry.event for entry in reversed(self._open_rolls))
        rolls = (event for event in events if isinstance(event, observed.DamageRollObserved))
        return next((roll for roll in rolls if action and roll.action == action), None)

    def _observe_spell(self, entry: Entry, actor: Participant | None, name: str) -> None:
        """Add a spell. The log repeats its line for each target."""
        target_names = re.findall(r"\[at ([^\]]+)\]", entry.message.body)
        targets = tuple(filter(None, map(self.build_character, target_names)))
        previous = self.entries[-1] if self.entries else None
        spell = observed.SpellObserved(actor=actor, action=name)
        if previous and replace(previous.event, targets=()) == spell:
            targets = tuple(dict.fromkeys((*previous.event.targets, *targets)))[:_MAX_TARGETS]
            previous.event = replace(spell, targets=targets)
        elif actor and name:
            self._add(entry, replace(spell, targets=targets))

    def _observe_result(self, entry: Entry, result: re.Match[str]) -> None:
        total, subject = _RESULT_TOTAL.search(result["head"]), self.build_character(result["name"])
        if not (total and subject):
            raise InvalidRecordError("a result without a total or a target", entry.message.text)
        if result["kind"] == "Attack":
            self._observe_attack_result(entry, result, subject, int(total[1]))
        elif result["kind"] in ("Save", "Concentration"):
            self._observe_save_result(entry, result, subject, int(total[1]))
        elif int(total[1]) < 0:
            raise InvalidRecordError("a negative amount of damage or healing", entry.message.text)
        elif "[NOT WOUNDED]" not in result["tags"]:
            self._observe_change(entry, result, subject, int(total[1]))

    def _observe_attack_result(
        self, entry: Entry, result: re.Match[str], target: Participant, total: int
    ) -> None:
        outcome = _parse_outcome(result["tags"])
        for roll in reversed(self._open_rolls):
            if isinstance(roll.event, observed.AttackObserved) and roll.event.total == total:
                attack = replace(roll.event, targets=(target,), outcome=outcome)
                if roll.event.targets:
                    entry.is_secret |= roll.is_secret
                    self._add(entry, attack)
                else:
                    roll.is_secret |= entry.is_secret
                    roll.event = attack
                return
        self._add(entry, observed.AttackObserved(targets=(target,), total=total, outcome=outcome))

    def _observe_save_result(
        self, entry: Entry, result: re.Match[str], actor: Participant, total: int
    ) -> None:
        action = "Concentration" if result["kind"] == "Concentration" else ""
        save = observed.CheckObserved(actor=actor, total=total, kind="save", action=action)
        for roll in reversed(self._open_rolls):
            event = roll.event
            if isinstance(event, observed.CheckObserved) and (
                event.actor,
                event.total,
                event.outcome,
            ) == (actor, total, ""):
                roll.is_secret |= entry.is_secret
                entry, save = roll, event
                break
        else:
            self.entries.append(entry)
        entry.event = replace(
            save,
            target_number=_parse_difficulty(result["head"]) or save.target_number,
            outcome=_parse_outcome(result["tags"]),
        )

    def _observe_change(
        self, entry: Entry, result: re.Match[str], target: Participant, amount: int
    ) -> None:
        is_healing = result["kind"] != "Damage"
        condition = match[1] if (match := _STATUS.search(result["tags"])) else ""
        change = (observed.HealingObserved if is_healing else observed.DamageObserved)(
            targets=(target,),
            amount=amount,
            status=_STATUSES.get(condition, ""),
            condition=condition,
        )
        if roll := self._find_damage_roll(change, result):
            entry.is_secret |= roll.is_secret
            targets = tuple(dict.fromkeys((*roll.event.targets, target)))[:_MAX_TARGETS]
            roll.event = replace(roll.event, targets=targets)
            change = replace(
                change,
                actor=roll.event.actor,
                action=roll.event.action,
                cause_key=roll.key,
                inferred=("cause", "actor") if roll.event.actor else ("cause",),
            )
        self._add(entry, change)

    def _find_damage_roll(
        self, change: observed.HitPointChange, result: re.Match[str]
    ) -> Entry | None:
        """Return the roll of this turn that caused `change`, if the log leaves no doubt.

        That is the latest roll if it explains the amount. A total may also be dragged to a target
        later, so an earlier roll counts if no other actor's roll has the same total.
        """
        is_healing = isinstance(change, observed.HealingObserved)
        rolls = [
            (entry, entry.event.amount)
            for entry in reversed(self._open_rolls)
            if isinstance(entry.event, observed.DamageRollObserved)
            and entry.event.is_healing == is_healing
        ]
        for latest, amount in rolls[:1]:
            is_adjusted = (
                change.amount < amount if is_healing else _ADJUSTMENT.search(result["tags"])
            )
            if change.amount == amount or (
                is_adjusted and change.target not in latest.event.targets
            ):
                return latest
        equal_rolls = [entry for entry, amount in rolls if amount == change.amount]
        return equal_rolls[0] if len({roll.event.actor for roll in equal_rolls}) == 1 else None

    def _observe_chat(self, entry: Entry) -> None:
        message = entry.message
        if rest := _REST.match(message.body):
            self._open_rolls.clear()
            actor = None if rest["subject"] == "Party t" else self.build_character(message.speaker)
            is_long = rest["kind"] == "long"
            self._add(entry, observed.RestObserved("long" if is_long else "short", actor=actor))
        elif "[" in message.text or not message.body.strip():
            return
        elif message.speaker in self._hero_names:
            entry.may_be_whisper = True
            actor = self.build_character(message.speaker)
            self._add(entry, observed.PostObserved(message.body, actor=actor))
        elif not message.speaker:
            words = message.text.split(" ", _MAX_NAME_WORDS)
            prefixes = (" ".join(words[:count]) for count in range(len(words) - 1, 0, -1))
            if name := next((name for name in prefixes if name in self._hero_names), ""):
                emote = observed.PostObserved(message.text, actor=self.build_character(name))
                self._add(entry, emote)


def _parse_outcome(tags: str) -> ObservedOutcome:
    return next((outcome for tag, outcome in _OUTCOMES.items() if tag in tags), "")


def _parse_difficulty(text: str) -> int | None:
    return int(match[1]) if (match := _DIFFICULTY.search(text)) else None
