"""The observations in the pf2e system's messages."""

import re
from typing import Any, Literal

from msgspec import Struct, field
from selectolax.lexbor import LexborNode

from rollbook.domain.imported.observations import (
    AttackObserved,
    CheckObserved,
    DamageObserved,
    DamageRollObserved,
    HealingObserved,
    HealthObserved,
    HitPointChange,
    ObservedOutcome,
    RestObserved,
    RoundObserved,
    SpellObserved,
    TurnObserved,
)
from rollbook.domain.imported.participant import Participant
from rollbook.importers.files.html import parse_html
from rollbook.importers.foundry.markup import (
    extract_purpose,
    remove_gm_only_elements,
)
from rollbook.importers.foundry.observations.chat_log import (
    ChatLog,
    EntryObservation,
    LogEntry,
    Number,
    convert_flags,
    hide_foe_name,
    is_on_players_side,
    round_down,
)

_OUTCOMES: dict[str | None, ObservedOutcome] = {
    "criticalSuccess": "critical-success",
    "success": "success",
    "failure": "failure",
    "criticalFailure": "critical-failure",
}
_ATTACK_TYPES = ("attack-roll", "spell-attack-roll")
_CHECK_TYPES = ("saving-throw", "skill-check", "perception-check", "flat-check", "check")
_HIT_POINT_PATHS = (".hp.value", ".hp.temp", ".hp.sp.value")
_DAMAGE_LABEL = re.compile(r"\[([a-z,-]{1,100})\]")
_DAMAGE_CATEGORIES = ("persistent", "precision", "splash")
_INTEGER = re.compile(r"[0-9]{1,6}")
_OWN_TURN_OPTION = "origin:participant:own-turn"
_UNKNOWN_NAME = "Unknown creature"


class _Uuids(Struct):
    actor: str | None = None
    token: str | None = None


class _Difficulty(Struct):
    value: Number | None = None


class _Context(Struct, rename="camel"):
    type: str | None = ""
    options: list[str] = []
    target: _Uuids | None = None
    dc: _Difficulty | None = None
    outcome: str | None = None
    is_reroll: bool | None = False

    def find_number(self, name: str) -> int | None:
        """Return N if `options` has exactly one option of the form `name:N`."""
        values = [option[len(name) + 1 :] for option in self.options if option.startswith(name)]
        return int(values[0]) if len(values) == 1 and _INTEGER.fullmatch(values[0]) else None


class _Item(Struct, rename="camel"):
    uuid: str | None = None
    actor: str | None = None
    type: str | None = None
    cast_rank: int | None = None
    roll_options: list[str] | None = None


class _Update(Struct):
    """`value` is the decrease of the actor's field at `path`."""

    path: str
    value: Number


class _AppliedDamage(Struct, rename="camel"):
    is_healing: bool = False
    is_reverted: bool = False
    updates: list[_Update] = []


class _Flags(Struct, rename="camel"):
    context: _Context | None = None
    item: _Item | None = field(name="origin", default=None)
    applied_damage: _AppliedDamage | None = None
    casting: Any = None
    modifier_name: str | None = ""


class Pf2eReader:
    def __init__(self, log: ChatLog) -> None:
        self._log = log
        self._round: int | None = None
        self._turn: int | None = None
        self._is_before_first_round = False
        self._inferred_round: tuple[LogEntry, EntryObservation] | None = None
        self._item_names: dict[str | None, str] = {}
        self._secret_item_uuids: set[str | None] = set()
        """The items whose latest use was whispered."""
        self._hit_points: dict[str, int] = {}

    def read_entry(self, entry: LogEntry) -> None:
        if entry.speaker and entry.message.get_flag("pf2e") is not None:
            self._read_message(entry, entry.speaker)

    def _read_message(self, entry: LogEntry, speaker: Participant) -> None:
        flags = convert_flags(entry.message.get_flag("pf2e"), _Flags, "pf2e data")
        context, item = flags.context or _Context(), flags.item or _Item()
        if flags.applied_damage:  # Its options are those of the damage roll, and not the target's.
            self._read_applied_damage(entry, speaker, flags.applied_damage, item)
        elif context.type != "damage-taken":
            self._read_action(entry, speaker, flags, context, item)

    def _read_action(
        self, entry: LogEntry, actor: Participant, flags: _Flags, context: _Context, item: _Item
    ) -> None:
        if context.type and not context.is_reroll:
            self._read_turn(entry, context)
            if context.type != "damage-roll":
                self._read_health(entry, actor, context)
        if self._is_before_first_round and _OWN_TURN_OPTION in (item.roll_options or ()):
            # An item's card has no round, but shows that the turns have begun.
            self._start_round(entry, RoundObserved(number=1, inferred=("at",)))
            self._inferred_round = entry, entry.observations[-1]
        if context.type in (*_ATTACK_TYPES, *_CHECK_TYPES) and entry.stored_rolls:
            self._read_attempt(entry, flags, context, item)
        elif context.type == "damage-roll" and entry.stored_rolls:
            self._read_damage_roll(entry, context, item)
        elif flags.casting and item.type == "spell":
            if name := entry.title:
                self._remember_name(entry, item, name)
                level = 0 if "TraitDescriptionCantrip" in entry.message.html else item.cast_rank
                entry.add_observation("spell", SpellObserved(actor=actor, action=name, level=level))
        elif " awakens well-rested." in entry.message.html[:300]:
            entry.add_observation("rest", RestObserved(actor=actor, kind="long"))

    def _read_turn(self, entry: LogEntry, context: _Context) -> None:
        """Observe the round and the turn, which every player sees in the encounter tracker."""
        number, turn = context.find_number("encounter:round"), context.find_number("encounter:turn")
        if number != self._round and (number or context.type == "initiative"):
            if number:
                self._start_round(entry, RoundObserved(number=number))
            else:
                self._round = self._turn = None
        if context.type == "initiative" and not number:
            self._is_before_first_round = True
        is_own_turn = turn == context.find_number("self:participant:initiative:rank")
        if number and is_own_turn and turn != self._turn and not entry.message.is_secret:
            self._turn = turn
            entry.add_observation("turn", TurnObserved(actor=entry.speaker))

    def _start_round(self, entry: LogEntry, observation: RoundObserved) -> None:
        if self._inferred_round and observation.number > 2:
            # The initiative before the inferred first round was a latecomer's.
            inferred_entry, inferred_observation = self._inferred_round
            inferred_entry.observations.remove(inferred_observation)
        self._inferred_round = None
        self._round, self._turn, self._is_before_first_round = observation.number, None, False
        entry.add_observation_parts("round", observation, observation)

    def _read_health(self, entry: LogEntry, actor: Participant, context: _Context) -> None:
        remaining = context.find_number("hp-remaining")
        if remaining is None or remaining == self._hit_points.get(actor.source_id):
            return
        self._hit_points[actor.source_id] = remaining
        maximum = remaining if context.find_number("hp-percent") == 100 else None
        health = HealthObserved(targets=(actor,), after=remaining, maximum=maximum)
        if is_on_players_side(actor):
            entry.add_observation("health", health)
        else:
            entry.add_secret_observation("health", health)

    def _read_attempt(self, entry: LogEntry, flags: _Flags, context: _Context, item: _Item) -> None:
        difficulty = round_down(context.dc.value) if context.dc else None
        outcome = _OUTCOMES.get(context.outcome, "")
        page = parse_html(entry.message.flavor or "")
        name = _parse_target_name(page.css_first(".target-dc"))
        remove_gm_only_elements(page)
        visible_target = page.css_first(".target-dc")
        visible_numbers = _INTEGER.findall(
            visible_target.text(separator=" ") if visible_target else ""
        )
        public_values: dict[str, Any] = {
            "target_number": difficulty if str(difficulty) in visible_numbers else None,
            "outcome": outcome if outcome and page.css_first(f".result .{context.outcome}") else "",
        }
        purpose = extract_purpose(entry.message.flavor or "")
        values: dict[str, Any] = {
            "actor": entry.speaker,
            "roll_keys": entry.list_roll_keys(0),
            "total": round_down(entry.stored_rolls[0].total),
            "target_number": difficulty,
            "outcome": outcome,
        }
        if context.type in _ATTACK_TYPES:
            action = self._item_names.get(item.uuid) or purpose.partition(": ")[2] or purpose
            self._remember_name(entry, item, action)
            targets = self._list_targets(entry, context, name)
            if _parse_target_name(visible_target) != name:
                public_values["targets"] = tuple(map(hide_foe_name, targets))
            attack = AttackObserved(action=action, targets=targets, **values)
            entry.add_observation("attack", attack, **public_values)
            return
        kind: Literal["check", "save", "death-save"] = "check"
        if flags.modifier_name == "dying-recovery":
            kind, purpose = "death-save", ""
        elif context.type == "saving-throw":
            kind, purpose = "save", (flags.modifier_name or "").title()
        if kind != "check" or outcome:
            check = CheckObserved(kind=kind, action=purpose, **values)
            entry.add_observation("check", check, **public_values)

    def _read_damage_roll(self, entry: LogEntry, context: _Context, item: _Item) -> None:
        roll = entry.stored_rolls[0]
        labels = ",".join(_DAMAGE_LABEL.findall(roll.formula or "")).split(",")
        is_healing = "healing" in labels
        if is_healing and "damage" in labels:
            return  # The target decides which it is, as for a spell that harms only the undead.
        ignored_labels = ("", "damage", "healing", *_DAMAGE_CATEGORIES)
        types = tuple(dict.fromkeys(label for label in labels if label not in ignored_labels))
        strike_name = entry.message.get_flag("pf2e", "strike", "name")
        action = self._item_names.get(item.uuid) or extract_purpose(
            strike_name if isinstance(strike_name, str) else entry.message.flavor or ""
        )
        self._remember_name(entry, item, action)
        damage = DamageRollObserved(
            actor=entry.speaker,
            targets=self._list_targets(entry, context),
            action=action,
            roll_keys=entry.list_roll_keys(0),
            amount=abs(round_down(roll.total) or 0),
            damage_types=() if is_healing else types,
            is_healing=is_healing,
        )
        entry.add_observation("damage", damage)

    def _read_applied_damage(
        self, entry: LogEntry, target: Participant, applied: _AppliedDamage, item: _Item
    ) -> None:
        changes = {
            path: round_down(update.value) or 0
            for update in applied.updates
            for path in _HIT_POINT_PATHS
            if update.path.endswith(path)
        }
        if applied.is_reverted or not (loss := sum(changes.values())):
            return
        stated_amount = _parse_stated_amount(entry.message.html)
        is_persistent = item.type == "condition"  # The origin is then the target itself.
        actor = None if is_persistent else self._log.find_participant(entry, item.actor)
        values: dict[str, Any] = {
            "actor": actor,
            "targets": (target,),
            "action": "Persistent damage" if is_persistent else self._item_names.get(item.uuid, ""),
        }
        self._hit_points.pop(target.source_id, None)
        # The message does not display its origin, so the players know it only from a public roll.
        is_origin_secret = item.uuid in self._secret_item_uuids
        public_values: dict[str, Any] = {"actor": None, "action": ""} if is_origin_secret else {}
        change: HitPointChange = DamageObserved(amount=loss, **values)
        if loss < 0:
            change = HealingObserved(amount=-loss, rolled_amount=stated_amount, **values)
        elif stated_amount and stated_amount > loss:  # Hit points cannot fall below 0.
            before = changes.get(".hp.value", 0)
            change = DamageObserved(amount=stated_amount, before=before, after=0, **values)
            public_values["before"] = before if is_on_players_side(target) else None
        entry.add_observation("hit-points", change, **public_values)

    def _list_targets(
        self, entry: LogEntry, context: _Context, name: str = ""
    ) -> tuple[Participant, ...]:
        uuids = context.target or _Uuids()
        target = self._log.find_participant(entry, uuids.actor, uuids.token, name=name)
        return (target,) if target else ()

    def _remember_name(self, entry: LogEntry, item: _Item, name: str) -> None:
        """Record the name of `item` for later messages, which give only its UUID."""
        if item.uuid:
            self._item_names[item.uuid] = name
        if entry.message.is_secret:
            self._secret_item_uuids.add(item.uuid)
        else:
            self._secret_item_uuids.discard(item.uuid)


def _parse_target_name(node: LexborNode | None) -> str:
    """Return the name in a label such as `Target: Wolf`."""
    label = node.css_first("span[data-whose]") if node else None
    return label.text().partition(": ")[2].strip() if label else ""


def _parse_stated_amount(html: str) -> int | None:
    """Return the only number in a sentence such as `Wolf 2 takes 8 damage`, in any language."""
    statement = parse_html(html).css_first(".statements")
    if not statement or not statement.css_first(".target-name"):
        return None
    numbers = _INTEGER.findall(statement.text(deep=False, separator=" "))
    return int(numbers[0]) if len(numbers) == 1 else None


def has_hidden_names(log: ChatLog) -> bool:
    return any(entry.message.get_flag("pf2e") for entry in log.entries) and bool(
        log.documents.settings.get("pf2e.metagame_tokenSetsNameVisibility")
    )


def hide_speaker_name(entry: LogEntry) -> None:
    """Hide the speaker's name, which the players saw only if its token had a nameplate."""
    for roll in entry.rolls:
        if roll.roller and roll.roller.role == "foe" and not roll.is_secret:
            roll.roller, roll.roller_name = hide_foe_name(roll.roller), _UNKNOWN_NAME
    for observation in entry.observations:
        if observation.public:
            observation.public = observation.public.map_participants(
                lambda participant: (
                    hide_foe_name(participant) if participant == entry.speaker else participant
                )
            )
