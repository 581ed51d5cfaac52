"""The changes of hit points on Midi-QOL's damage cards, which only the GM sees in full."""

from datetime import timedelta
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from rollbook.domain.imported.observations import (
    DamageObserved,
    HealingObserved,
    HealthObserved,
    HitPointObservation,
)
from rollbook.domain.imported.participant import Participant
from rollbook.importers.foundry.chat_message import convert_to_id, get_nested_value
from rollbook.importers.foundry.observations import dnd5e
from rollbook.importers.foundry.observations.chat_log import (
    ChatLog,
    LogEntry,
    Number,
    convert_flags,
    is_on_players_side,
    round_down,
)
from rollbook.importers.foundry.participants import parse_reference
from rollbook.importers.parsed_rolls import InvalidRecordError

_AUTOMATIC_MODES = ("yes", "yesCard", "yesCardMisses")
_MAX_COPY_DELAY = timedelta(seconds=2)


class DamagePart(Struct):
    """The amount is in `damage` up to version 11, and in `value` since."""

    type: str | None = ""
    damage: Number | None = None
    value: Number | None = None

    @property
    def amount(self) -> int:
        return round_down(self.damage if self.value is None else self.value) or 0


class _DamageItem(Struct, rename="camel"):
    applied_damage: Number | None = None
    was_hit: bool | None = None
    damage_detail: list[list[DamagePart | None] | DamagePart | None] | None = None


class _Change(_DamageItem, rename="camel"):
    """An item of `undoDamage`. Up to version 11, the inherited fields are in `damage_item`."""

    old_hit_points: Number | None = field(name="oldHP", default=None)
    new_hit_points: Number | None = field(name="newHP", default=None)
    old_temporary: Number | None = field(name="oldTempHP", default=None)
    new_temporary: Number | None = field(name="newTempHP", default=None)
    actor_uuid: str | None = None
    token_uuid: str | None = None
    target_uuid: str | None = None
    total_damage: Number | None = None
    damage_item: _DamageItem | None = None
    calculated_damages: list[DamagePart] | None = None
    raw_damage_detail: list[DamagePart] | None = None
    calc_damage_options: Any = None

    @property
    def uuids(self) -> tuple[str | None, ...]:
        return self.actor_uuid, self.token_uuid, self.target_uuid

    def list_parts(self) -> list[DamagePart]:
        details = self.calculated_damages or (self.damage_item or self).damage_detail or ()
        groups = (detail if isinstance(detail, list) else [detail] for detail in details)
        return [part for group in groups for part in group if part]

    def compute_applied_amount(self) -> int:
        """Return the damage after saves and resistances. Since version 12, the parts are net."""
        if self.damage_item:
            return round_down(self.damage_item.applied_damage) or 0
        return sum(part.amount for part in self.list_parts())


def get_undo_flag(entry: LogEntry) -> object:
    message = entry.message
    return message.get_flag("midiqol", "undoDamage") or message.get_flag("midi-qol", "undoDamage")


def register_targets(log: ChatLog, entry: LogEntry) -> None:
    """Record the actor of each token on a damage card, which other cards name only by token."""
    for change in _parse_changes(entry):
        log.participants.add_reference(parse_reference(*change.uuids))


def read_damage_card(log: ChatLog, entry: LogEntry) -> None:
    entry.is_merged = True
    changes = _parse_changes(entry)
    if _is_players_copy(log, entry, changes):
        return
    origin_id = convert_to_id(get_nested_value(entry.message.system, "origin"))
    origin = log.entries_by_id.get(origin_id)
    lists_misses = get_nested_value(entry.message.system, "doHits") is False
    has_unapplied_change = False
    for index, change in enumerate(changes):
        target = log.find_participant(entry, *change.uuids)
        if not target or change.old_hit_points is None or change.new_hit_points is None:
            raise InvalidRecordError("a Midi-QOL damage card without its target's hit points")
        if lists_misses or (change.damage_item or change).was_hit is False:
            continue
        if not _was_applied(entry, target):
            has_unapplied_change = True
            continue
        source_uuid = get_nested_value(change.calc_damage_options, "midi", "sourceActorUuid")
        observation = _build_observation(
            change,
            target,
            actor=log.find_participant(entry, convert_to_id(source_uuid)),
            cause_key=origin.find_observation_key("damage") if origin else "",
        )
        if log.participants.find_shape_owner(parse_reference(*change.uuids)):
            # A shape's hit points are not the hero's, who does not fall when they run out.
            observation = replace(observation, before=None, after=None)
        entry.add_secret_observation(f"hit-points:{index}", observation)
    if has_unapplied_change:
        raise InvalidRecordError("damage that Midi-QOL left for the GM to apply or ignore")


def _parse_changes(entry: LogEntry) -> list[_Change]:
    return convert_flags(get_undo_flag(entry), list[_Change], "Midi-QOL data")


def _is_players_copy(log: ChatLog, entry: LogEntry, changes: list[_Change]) -> bool:
    """Return whether `entry` is the copy of the GM's card that `playerDamageCard` posts."""
    return not entry.message.is_secret and any(
        neighbor.message.is_secret
        and get_undo_flag(neighbor)
        and changes[0] in _parse_changes(neighbor)
        for neighbor in log.iter_neighbors(entry, _MAX_COPY_DELAY)
    )


def _was_applied(entry: LogEntry, target: Participant) -> bool:
    """Return whether Midi-QOL applied the change. A card does not record a click on its buttons."""
    system, html = entry.message.system, entry.message.html
    if (mode := get_nested_value(system, "autoApplyDamage")) is None:
        mode = "no" if "HP Not Updated" in html else "yesCardNPC" if "NPC HP" in html else "yes"
    is_automatic = mode in _AUTOMATIC_MODES or (
        mode == "yesCardNPC" and not is_on_players_side(target)
    )
    return is_automatic or bool(get_nested_value(system, "forceApply"))


def _build_observation(
    change: _Change, target: Participant, actor: Participant | None, cause_key: str
) -> HitPointObservation:
    before, after, temporary_before, temporary_after = (
        round_down(number) or 0
        for number in (
            *(change.old_hit_points, change.new_hit_points),
            *(change.old_temporary, change.new_temporary),
        )
    )
    hit_points: dict[str, Any] = {
        "targets": (target,),
        "before": before,
        "after": after,
        "temporary_before": temporary_before,
        "temporary_after": temporary_after,
    }
    types = dnd5e.list_damage_types([part.type for part in change.list_parts()])
    rolled_amount = round_down(change.total_damage) if change.damage_item else None
    if change.raw_damage_detail:
        rolled_amount = abs(sum(part.amount for part in change.raw_damage_detail))
    cause: dict[str, Any] = {"actor": actor, "cause_key": cause_key, "rolled_amount": rolled_amount}
    loss = before - after + max(temporary_before - temporary_after, 0)
    if after > before:
        return HealingObserved(amount=after - before, **hit_points, **cause)
    if not loss and (temporary_after > temporary_before or {"healing", "temphp"} & set(types)):
        return HealthObserved(**hit_points)
    if after <= 0:  # The damage may exceed the hit points that were left.
        loss = max(loss, change.compute_applied_amount())
    return DamageObserved(amount=loss, damage_types=types, **hit_points, **cause)
