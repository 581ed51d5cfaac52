"""The observations on Midi-QOL's item cards: attacks, saves and damage rolled.

With merged cards, one message has a whole use of an item. Otherwise the hits and the saves each
have a message, and the rolls are in dnd5e's own messages.
"""

from collections.abc import Sequence
from datetime import timedelta

from msgspec import Struct
from msgspec.structs import replace

from rollbook.domain.imported.observations import (
    AttackObserved,
    CheckObserved,
    DamageRollObserved,
    ObservedOutcome,
)
from rollbook.domain.imported.participant import Participant
from rollbook.importers.foundry.chat_message import MessageRoll
from rollbook.importers.foundry.midi_markup import TargetRow
from rollbook.importers.foundry.observations import dnd5e
from rollbook.importers.foundry.observations.chat_log import (
    ChatLog,
    LogEntry,
    Number,
    convert_flags,
    hide_foe_name,
    is_on_players_side,
    round_down,
)
from rollbook.importers.foundry.observations.midi_hit_points import DamagePart
from rollbook.importers.foundry.observations.midi_settings import MidiSettings
from rollbook.importers.foundry.participants import Reference

_MAX_ATTACK_DELAY = timedelta(seconds=30)
_MAX_SAVE_DELAY = timedelta(minutes=5)
_DAMAGE_PARTS = ("damage", "bonus", "other")


class _CardFlags(Struct, rename="camel"):
    d20_attack_roll: Number | None = None
    is_critical: bool | None = None
    is_fumble: bool | None = None
    target_uuids: list[str | None] | None = None
    hit_target_uuids: list[str | None] | None = None
    damage_total: Number | None = None
    bonus_damage_total: Number | None = None
    other_damage_total: Number | None = None
    damage_detail: list[DamagePart | None] | None = None
    bonus_damage_detail: list[DamagePart | None] | None = None
    other_damage_detail: list[DamagePart | None] | None = None

    def list_damage_types(self) -> tuple[str, ...]:
        details = (self.damage_detail, self.bonus_damage_detail, self.other_damage_detail)
        parts = (part for detail in details for part in detail or () if part)
        return dnd5e.list_damage_types([part.type for part in parts])


def is_midi_card(entry: LogEntry) -> bool:
    return bool(entry.message.get_flag("midi-qol")) and "midi-" in entry.message.html


class MidiCard:
    def __init__(self, log: ChatLog, entry: LogEntry, settings: MidiSettings) -> None:
        self._log, self._entry, self._settings = log, entry, settings
        self._flags = convert_flags(entry.message.get_flag("midi-qol"), _CardFlags, "Midi-QOL data")
        self._action, self._markup = entry.title, entry.midi_markup
        self._hit_rows, self._save_rows = self._markup.hit_rows, self._markup.save_rows
        self._named_targets: set[Participant] = set()
        """The targets whose names the card shows to the players."""

    def read_observations(self) -> None:
        self._entry.is_merged = True
        spell_key = ""
        if self._entry.speaker and not self._is_recurring_damage():
            shown_targets = tuple(filter(None, map(self._find_target, self._hit_rows)))
            spell_key = dnd5e.read_spell(self._log, self._entry, shown_targets)
        attacks = self._read_attacks(spell_key) if self._entry.speaker else {}
        saving_targets = self._read_saves(spell_key)
        if self._entry.speaker and self._flags.damage_total is not None:
            hits = {key: attack for key, attack in attacks.items() if not attack.has_failed}
            causes = attacks if self._settings.hides_hits else hits or attacks
            targets = [target for attack in causes.values() for target in attack.targets]
            cause_key = next(iter(causes)) if len(causes) == 1 else spell_key
            targets = saving_targets or targets or self._list_flag_targets()
            self._read_damage(targets, cause_key)

    def _is_recurring_damage(self) -> bool:
        """Return whether the card only damages its own speaker.

        An ongoing effect's damage is rolled by its victim each turn, and no attacker is named.
        """
        speaker = self._entry.speaker
        if not (speaker and self._flags.damage_total) or {"healing", "temphp"} & set(
            self._flags.list_damage_types()
        ):
            return False
        targets = [*map(self._find_target, self._save_rows)] or self._list_flag_targets()
        return [target and target.identity for target in targets] == [speaker.identity]

    def _read_attacks(self, cause_key: str) -> dict[str, AttackObserved]:
        """Observe the attack on each target, and return these observations by key."""
        attack, roll_entry = self._find_merged_attack(), self._entry
        if not attack and (neighbor := self._claim_attack_roll()):
            attack, roll_entry = self._build_separate_attack(neighbor), neighbor
        if not attack:
            return {}
        attack, attacks = replace(attack, cause_key=cause_key), {}
        for index, row in enumerate(self._hit_rows or [None]):
            complete = attack
            if row and (target := self._find_target(row)):
                outcome = _combine_outcomes(row.outcome, attack.outcome)
                complete = replace(
                    attack, targets=(target,), target_number=row.number, outcome=outcome
                )
            public = None if roll_entry.message.is_secret else self._hide_result(complete, attack)
            attacks[self._entry.add_observation_parts(f"attack:{index}", complete, public)] = (
                complete
            )
        return attacks

    def _hide_result(self, complete: AttackObserved, roll_only: AttackObserved) -> AttackObserved:
        """Return the part of the attack `complete` that the players saw.

        The newest cards, on which targets can be selected, also obey the setting of dnd5e.
        """
        public = replace(complete, targets=tuple(map(self._hide_name, complete.targets)))
        is_hidden_by_system = (
            "midi-qol-target-select" in self._entry.message.html
            and dnd5e.get_attack_visibility(self._log) == "none"
        )
        if self._settings.hides_hits or self._entry.message.is_secret or is_hidden_by_system:
            targets = tuple(map(hide_foe_name, complete.targets))
            return replace(roll_only, targets=targets)
        is_armor_class_public = all(map(is_on_players_side, complete.targets)) or (
            self._settings.display_hit_result_numeric
            and dnd5e.is_challenge_public(self._log, self._entry)
        )
        return public if is_armor_class_public else replace(public, target_number=None)

    def _find_merged_attack(self) -> AttackObserved | None:
        total = self._markup.attack_total
        if total is None and self._flags.d20_attack_roll is None:
            return None
        rolls = [roll for roll in self._entry.rolls if roll.card_roll.part == "attack"]
        outcome: ObservedOutcome = "critical-failure" if self._flags.is_fumble else ""
        return AttackObserved(
            actor=self._entry.speaker,
            action=self._action,
            roll_keys=tuple(roll.key for roll in rolls[-1:]),
            total=total,
            outcome="critical-success" if self._flags.is_critical else outcome,
        )

    def _claim_attack_roll(self) -> LogEntry | None:
        """Return the attacker's nearest attack roll, if the card is only a list of hits."""
        if self._action or not self._hit_rows:
            return None
        for neighbor in self._log.iter_neighbors(self._entry, _MAX_ATTACK_DELAY):
            is_available = neighbor.speaker == self._entry.speaker and not neighbor.is_merged
            if is_available and neighbor.find_roll(0) and dnd5e.get_roll_type(neighbor) == "attack":
                neighbor.is_merged = True
                return neighbor
        return None

    def _build_separate_attack(self, roll_entry: LogEntry) -> AttackObserved:
        return AttackObserved(
            actor=roll_entry.speaker,
            action=dnd5e.get_item_name(roll_entry),
            roll_keys=roll_entry.list_roll_keys(0),
            total=round_down(roll_entry.stored_rolls[0].total),
            outcome=dnd5e.find_critical_outcome(roll_entry),
            inferred=("targets",),
        )

    def _read_saves(self, cause_key: str) -> list[Participant]:
        """Observe each save on the card, and return the participants who made them."""
        if not self._save_rows:
            return []
        difficulty, heading = self._markup.save_difficulty, self._markup.save_heading
        ability = next((name for name in dnd5e.ABILITY_NAMES.values() if name in heading), "")
        card_rolls = [roll for roll in self._entry.rolls if roll.card_roll.roller_name]
        targets = []
        for index, row in enumerate(self._save_rows):
            if not (target := self._find_target(row)):
                continue
            targets.append(target)
            roll = self._claim_save_roll(target, row) or self._take_card_roll(
                target, row, card_rolls
            )
            save = CheckObserved(
                actor=target,
                kind="save",
                action=ability,
                roll_keys=(roll.key,) if roll else (),
                cause_key=cause_key,
                total=row.number,
                target_number=difficulty,
                outcome=row.outcome,
            )
            self._entry.add_observation_parts(f"save:{index}", save, self._hide_save(save, target))
        return targets

    def _hide_save(self, save: CheckObserved, target: Participant) -> CheckObserved | None:
        """Return the part of the `save` by `target` that the players saw, if any."""
        settings = self._settings
        if settings.hides_saves or self._entry.message.is_secret:
            return None
        is_dc_public = settings.display_save_dc and dnd5e.is_challenge_public(
            self._log, self._entry
        )
        is_total_public = is_on_players_side(target) or settings.auto_check_saves != "allNoRoll"
        return replace(
            save,
            actor=self._hide_name(target),
            target_number=save.target_number if is_dc_public else None,
            total=save.total if is_total_public else None,
        )

    def _claim_save_roll(self, target: Participant, row: TargetRow) -> MessageRoll | None:
        """Return the roll of the save in `row`, if it has a message of its own."""
        for neighbor in self._log.iter_neighbors(self._entry, _MAX_SAVE_DELAY):
            if (
                not neighbor.is_merged
                and neighbor.speaker
                and neighbor.speaker.source_id == target.source_id
                and [roll.total for roll in neighbor.rolls] == [row.number]
                and dnd5e.get_roll_type(neighbor) in ("save", "concentration", "ability", "skill")
            ):
                neighbor.is_merged = True
                return neighbor.rolls[0]
        return None

    def _take_card_roll(
        self, target: Participant, row: TargetRow, card_rolls: list[MessageRoll]
    ) -> MessageRoll | None:
        """Remove the roll of the save in `row` from `card_rolls`, and attribute it to `target`."""
        if roll := next((roll for roll in card_rolls if roll.total == row.number), None):
            card_rolls.remove(roll)
            roll.roller = self._hide_name(target)
            shows_dice = is_on_players_side(target) or self._settings.auto_check_saves == "allShow"
            if self._settings.hides_saves or not shows_dice:
                roll.mark_secret()
        return roll

    def _read_damage(self, targets: Sequence[Participant], cause_key: str) -> None:
        flags = self._flags
        types = flags.list_damage_types()
        if types == ("temphp",):
            return
        totals = (flags.damage_total, flags.bonus_damage_total, flags.other_damage_total)
        rolls, is_healing = self._list_damage_rolls(), "healing" in types
        if is_healing and self._action:
            for roll in rolls:
                roll.set_label(f"{self._action} (healing)")
        damage = DamageRollObserved(
            actor=None if self._is_recurring_damage() else self._entry.speaker,
            targets=tuple(targets),
            action=self._action,
            roll_keys=tuple(roll.key for roll in rolls),
            cause_key=cause_key,
            amount=max(sum(round_down(total) or 0 for total in totals), 0),
            damage_types=() if is_healing else types,
            is_healing=is_healing,
        )
        self._entry.add_observation("damage", damage, targets=tuple(map(self._hide_name, targets)))

    def _list_damage_rolls(self) -> list[MessageRoll]:
        stored_rolls = enumerate(self._entry.stored_rolls)
        stored_keys = self._entry.list_roll_keys(
            *(index for index, roll in stored_rolls if roll.kind == "DamageRoll")
        )
        return [
            roll
            for roll in self._entry.rolls
            if roll.card_roll.part in _DAMAGE_PARTS or roll.key in stored_keys
        ]

    def _list_flag_targets(self) -> list[Participant]:
        """Return the targets of an item that has neither an attack roll nor a save."""
        uuids = self._flags.hit_target_uuids or self._flags.target_uuids or ()
        targets = list(map(self._find_target, self._hit_rows)) or [
            self._log.find_participant(self._entry, uuid) for uuid in uuids
        ]
        return list(filter(None, targets))

    def _find_target(self, row: TargetRow) -> Participant | None:
        reference = Reference(token_id=row.token_id)
        target = self._log.participants.find_participant(reference, row.name)
        if target and row.public_name:
            self._named_targets.add(target)
        return target

    def _hide_name(self, target: Participant) -> Participant:
        return target if target in self._named_targets else hide_foe_name(target)


def _combine_outcomes(
    row_outcome: ObservedOutcome, die_outcome: ObservedOutcome
) -> ObservedOutcome:
    """Return the outcome against one target. A reaction can turn a critical hit into a miss."""
    is_consistent = row_outcome in ("", die_outcome.removeprefix("critical-"))
    return die_outcome if is_consistent else row_outcome
