"""The observations in the dnd5e system's own messages, which never state hit points."""

import re
from typing import Literal

from msgspec import Struct, field
from msgspec.structs import replace

from rollbook.domain.imported.observations import (
    AttackObserved,
    CheckObserved,
    DamageRollObserved,
    HealthObserved,
    ObservedOutcome,
    RestObserved,
    SpellObserved,
)
from rollbook.domain.imported.participant import Participant
from rollbook.importers.foundry.chat_message import get_nested_value
from rollbook.importers.foundry.markup import extract_purpose, strip_roller_name
from rollbook.importers.foundry.observations.chat_log import (
    ChatLog,
    LogEntry,
    Number,
    convert_flags,
    hide_foe_name,
    is_on_players_side,
    round_down,
)

ABILITY_NAMES = {
    "str": "Strength",
    "dex": "Dexterity",
    "con": "Constitution",
    "int": "Intelligence",
    "wis": "Wisdom",
    "cha": "Charisma",
}
_SPELL_LEVEL = re.compile(r'data-spell-level="([0-9])"')
_SAVE_BUTTON = re.compile(r'data-action="(?:save|rollSave)"')
_REVIVAL_ANNOUNCEMENT = "on a death saving throw and has regained 1 Hit Point!"
_DEATH_ANNOUNCEMENT = "has died with 3 death save failures!"
_STABLE_ANNOUNCEMENT = "3 death save successes and is now stable!"
_REST_FLAVOR = re.compile(r"(Short|Long) Rest\b")
_CHECK_KINDS: dict[str, Literal["check", "save", "death-save"]] = {
    "death": "death-save",
    **dict.fromkeys(("save", "concentration"), "save"),
    **dict.fromkeys(("check", "ability", "skill", "tool"), "check"),
}


class _Target(Struct):
    name: str | None = ""
    ac: Number | None = None
    uuid: str | None = None
    actor: str | None = None
    token: str | None = None


class _Item(Struct, rename="camel"):
    type: str | None = ""
    name: str | None = ""
    spell_level: int | None = None


class _RollFlag(Struct, rename="camel"):
    type: str | None = ""
    ability: str | None = ""
    ability_id: str | None = ""


class MessageData(Struct, rename="camel"):
    """`flags.dnd5e` up to version 5, merged with `system`, which replaces it in version 6."""

    targets: list[_Target] | None = None
    roll: _RollFlag = field(default_factory=_RollFlag)
    use: _Item | None = None
    item: _Item | None = None
    originating_message: str | None = None
    origin: str | None = None
    type: str | None = None
    ability: str | None = None
    level: int | None = None
    spell_level: int | None = None


def parse_message_data(entry: LogEntry) -> MessageData:
    parts = (entry.message.get_flag("dnd5e"), entry.message.system)
    merged = {key: value for part in parts if isinstance(part, dict) for key, value in part.items()}
    return convert_flags(merged, MessageData, "dnd5e data")


def get_roll_type(entry: LogEntry) -> str:
    """Return the purpose of the roll in `entry`, such as `attack` or `save`, or an empty string."""
    data, message = parse_message_data(entry), entry.message
    if message.type == "save" and data.type == "death":
        return "death"
    if isinstance(message.type, str) and message.type != "base":
        return message.type
    return data.roll.type or ("attack" if " - Attack Roll" in (message.flavor or "") else "")


def get_ability_name(entry: LogEntry) -> str:
    data = parse_message_data(entry)
    return ABILITY_NAMES.get(data.ability or data.roll.ability or data.roll.ability_id or "", "")


def get_item_name(entry: LogEntry) -> str:
    """Return the item's name from a roll's flavor text, such as `Dagger - Attack Roll`."""
    purpose = extract_purpose(entry.message.flavor or "")
    return purpose.rpartition(" - ")[0] or purpose


def list_targets(log: ChatLog, entry: LogEntry) -> list[tuple[Participant, int | None]]:
    """Return the targets that `entry` names, each with its armor class."""
    return [
        (participant, round_down(target.ac))
        for target in parse_message_data(entry).targets or ()
        if (
            participant := log.find_participant(
                entry, target.uuid, target.actor, target.token, name=target.name or ""
            )
        )
    ]


def find_critical_outcome(entry: LogEntry) -> ObservedOutcome:
    """Return the outcome of the attack in `entry` if its d20 alone decides it."""
    roll, options = entry.find_roll(0), entry.stored_rolls[0].options
    if not roll or (d20 := roll.card_roll.roll.dice[0]).sides != 20:
        return ""
    face = next((face for index, face in enumerate(d20.faces) if index not in d20.dropped), 0)
    threshold = options.critical_success or options.critical
    if face >= (threshold if type(threshold) is int else 20):
        return "critical-success"
    return "critical-failure" if face == 1 else ""


def get_attack_visibility(log: ChatLog) -> object:
    """Return what the players see of an attack's result: `all`, `hideAC` or `none`."""
    return log.documents.settings.get("dnd5e.attackRollVisibility", "none")


def is_challenge_public(log: ChatLog, entry: LogEntry) -> bool:
    """Return whether the players see a DC that `entry` sets, and the results against it."""
    visibility = log.documents.settings.get("dnd5e.challengeVisibility", "player")
    return visibility == "all" or (visibility == "player" and not log.is_by_gm(entry))


class Dnd5eReader:
    def __init__(self, log: ChatLog) -> None:
        self._log = log
        self._attack_keys_by_origin: dict[tuple[str, tuple[str, ...], bool], str] = {}
        """The latest attack for each card, its targets, and whether the hit was critical."""
        self._secret_death_saves: dict[str, LogEntry] = {}
        """Each character's latest death save, if it was whispered."""

    def read_entry(self, entry: LogEntry) -> None:
        message = entry.message
        if entry.speaker and not entry.rolls:
            self._read_death_save_announcement(entry, entry.speaker)
        if not entry.speaker or entry.is_merged or not _is_dnd5e_message(entry):
            return
        data, roll_type = parse_message_data(entry), get_roll_type(entry)
        if roll_type == "rest" or (not roll_type and _REST_FLAVOR.match(message.flavor or "")):
            is_long = data.type == "long" or (message.flavor or "").startswith("Long")
            rest = RestObserved(actor=entry.speaker, kind="long" if is_long else "short")
            entry.add_observation("rest", rest)
        elif not entry.stored_rolls:
            read_spell(self._log, entry)
        elif roll_type == "attack":
            self._read_attack(entry, data)
        elif roll_type in ("damage", "healing"):
            self._read_damage(entry, data, is_healing=roll_type == "healing")
        elif roll_type in _CHECK_KINDS:
            self._read_check(entry, data, _CHECK_KINDS[roll_type])

    def _read_death_save_announcement(self, entry: LogEntry, speaker: Participant) -> None:
        """Observe the system's public message on the result of a death save that was whispered."""
        text, save = entry.message.html, self._secret_death_saves.get(speaker.identity)
        if entry.message.is_secret or not save:
            return
        if text.endswith(_REVIVAL_ANNOUNCEMENT):
            for observation in save.observations:
                if isinstance(event := observation.complete, CheckObserved):
                    observation.public = replace(event, total=None, roll_keys=())
                else:
                    observation.public = event
        elif text.endswith(_DEATH_ANNOUNCEMENT):
            entry.add_observation("death", HealthObserved(targets=(speaker,), status="dead"))
        elif text.endswith(_STABLE_ANNOUNCEMENT):
            entry.add_observation("stable", HealthObserved(targets=(speaker,), status="down"))

    def _read_attack(self, entry: LogEntry, data: MessageData) -> None:
        total, critical = round_down(entry.stored_rolls[0].total), find_critical_outcome(entry)
        origin = self._find_origin(data)
        visibility = get_attack_visibility(self._log)
        targets = list_targets(self._log, entry)
        for index, (target, armor_class) in enumerate(targets or [(None, None)]):
            outcome = critical or _compare_total(total, armor_class)
            attack = AttackObserved(
                actor=entry.speaker,
                targets=(target,) if target else (),
                action=get_item_name(entry),
                roll_keys=entry.list_roll_keys(0),
                cause_key=origin.find_observation_key("spell") if origin else "",
                total=total,
                target_number=armor_class,
                outcome=outcome,
                inferred=("outcome",) if outcome and not critical else (),
            )
            public_values: dict[str, object] = {}
            if target and not is_on_players_side(target) and visibility != "all":
                public_values["target_number"] = None
                if visibility != "hideAC":
                    targets_seen = (hide_foe_name(target),)
                    public_values |= {"targets": targets_seen, "outcome": critical, "inferred": ()}
            key = entry.add_observation(f"attack:{index}", attack, **public_values)
        if origin and len(targets) <= 1:
            target_ids = tuple(target.source_id for target, _ in targets)
            self._attack_keys_by_origin[origin.key, target_ids, critical == "critical-success"] = (
                key
            )

    def _read_damage(self, entry: LogEntry, data: MessageData, *, is_healing: bool) -> None:
        types = [roll.options.type for roll in entry.stored_rolls]
        if "temphp" in types:
            return
        is_healing = is_healing or "healing" in types
        targets = tuple(target for target, _ in list_targets(self._log, entry))
        cause_key = ""
        if origin := self._find_origin(data):
            target_ids = tuple(target.source_id for target in targets)
            options = entry.stored_rolls[0].options
            is_critical = options.critical is True or options.is_critical is True
            cause_key = (
                self._attack_keys_by_origin.pop((origin.key, target_ids, is_critical), "")
                or self._attack_keys_by_origin.pop((origin.key, target_ids, not is_critical), "")
                or origin.find_observation_key("spell")
            )
        damage = DamageRollObserved(
            actor=entry.speaker,
            targets=targets,
            action=get_item_name(entry),
            roll_keys=entry.list_roll_keys(*range(len(types))),
            cause_key=cause_key,
            amount=max(sum(round_down(roll.total) or 0 for roll in entry.stored_rolls), 0),
            damage_types=() if is_healing else list_damage_types(types),
            is_healing=is_healing,
        )
        entry.add_observation("damage", damage, targets=tuple(map(hide_foe_name, targets)))

    def _read_check(
        self, entry: LogEntry, data: MessageData, kind: Literal["check", "save", "death-save"]
    ) -> None:
        roll, origin = entry.stored_rolls[0], self._find_origin(data)
        total = round_down(roll.total)
        difficulty = round_down(roll.options.target or roll.options.target_value)
        if kind == "check" and difficulty is None:
            return
        outcome = _compare_total(total, difficulty)
        if kind == "death-save":
            outcome = find_critical_outcome(entry) or outcome
        purpose = extract_purpose(entry.message.flavor or "")
        purpose = strip_roller_name(purpose, entry.speaker.name if entry.speaker else "")
        check = CheckObserved(
            actor=entry.speaker,
            kind=kind,
            action={"check": purpose, "save": get_ability_name(entry)}.get(kind, ""),
            roll_keys=entry.list_roll_keys(0),
            cause_key=origin.find_observation_key("spell") if origin else "",
            total=total,
            target_number=difficulty,
            outcome=outcome,
            inferred=("outcome",) if outcome else (),
        )
        if kind == "death-save" and entry.speaker:
            self._secret_death_saves.pop(entry.speaker.identity, None)
            if entry.message.is_secret:  # The fall can be published without the save.
                self._secret_death_saves[entry.speaker.identity] = entry
                fall = HealthObserved(targets=(entry.speaker,), status="down", inferred=("at",))
                entry.add_observation("fall", fall)
        if kind == "death-save" or is_challenge_public(self._log, origin or entry):
            entry.add_observation("check", check)
        else:
            entry.add_observation("check", check, target_number=None, outcome="", inferred=())
        if kind == "death-save" and outcome == "critical-success" and entry.speaker:
            entry.add_observation("revival", HealthObserved(targets=(entry.speaker,), after=1))

    def _find_origin(self, data: MessageData) -> LogEntry | None:
        """Return the item card from whose button a roll was made."""
        return self._log.entries_by_id.get(data.originating_message or data.origin or "")


def read_spell(log: ChatLog, entry: LogEntry, shown_targets: tuple[Participant, ...] = ()) -> str:
    """Observe the spell that the item card in `entry` casts, if any, and return its key.

    A foe's feature that calls for a save counts as a spell. `shown_targets` are those in the card's
    markup, and are used if its data has none.
    """
    data, level_match = parse_message_data(entry), _SPELL_LEVEL.search(entry.message.html)
    is_use = data.use or entry.message.type == "usage"
    item_types = [item.type for item in (data.use, data.item) if item]
    is_spell = level_match or (is_use and "spell" in item_types)
    is_feature = (
        not is_spell
        and "feat" in item_types
        and entry.speaker is not None
        and entry.speaker.role == "foe"
        and bool(entry.midi_markup.save_rows or _SAVE_BUTTON.search(entry.message.html))
    )
    if not (is_spell or is_feature):
        return ""
    levels = (
        int(level_match[1]) if level_match else None,
        data.level,
        (data.use or data).spell_level,
    )
    level = next((level for level in levels if level is not None), None)
    targets = tuple(target for target, _ in list_targets(log, entry)) or shown_targets
    name = (data.item and data.item.name) or entry.title
    if not name:
        return ""
    spell = SpellObserved(
        actor=entry.speaker, targets=targets, action=name, level=level, is_feature=is_feature
    )
    return entry.add_observation("spell", spell, targets=tuple(map(hide_foe_name, targets)))


def list_damage_types(types: list[object]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for name in types if name and isinstance(name, str)))


def _is_dnd5e_message(entry: LogEntry) -> bool:
    """Return whether `entry` is from the dnd5e system.

    Before version 10, a message does not name its system, and an item card has no flags.
    """
    message = entry.message
    if message.get_flag("dnd5e"):
        return True
    if (system_id := get_nested_value(message.stats, "systemId")) is not None:
        return system_id == "dnd5e"
    return (
        'class="dnd5e' in message.html
        or " - Attack Roll" in (message.flavor or "")
        or bool(_REST_FLAVOR.match(message.flavor or ""))
    )


def _compare_total(total: int | None, target_number: int | None) -> ObservedOutcome:
    if total is None or target_number is None:
        return ""
    return "success" if total >= target_number else "failure"
