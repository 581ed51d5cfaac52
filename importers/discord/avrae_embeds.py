"""Turning one of Avrae's embeds into observations.

The title names the actor and the action. Each target has a field, with a line for each attack, save
and damage roll. The footer has a line of hit points for each time that damage was applied.
"""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Collection

from msgspec.structs import asdict, replace

from rollbook.domain.imported import observations as observed
from rollbook.domain.imported.observations import Observation, ObservedOutcome, ObservedStatus
from rollbook.domain.imported.participant import Participant, Role
from rollbook.importers.discord.avrae import EMBED_TITLE, NON_TARGET_FIELD_NAME, get_actor_role
from rollbook.importers.discord.avrae_health import HealthLine, parse_health_line
from rollbook.importers.discord.message import Embed
from rollbook.importers.observations import build_participant
from rollbook.importers.parsed_rolls import InvalidRecordError

type RollKeys = defaultdict[str, deque[str]]
"""The keys of a message's rolls, in order, by the line that shows them."""

type Emitter = Callable[[Observation], str]
"""Stores an observation, and returns its key."""

_LABELLED_LINE = re.compile(
    r"\*\*(?P<label>To Hit|[A-Z]{3} Save|Damage|Healing)(?: \((?:AC (?P<ac>[0-9]{1,9})|CRIT!)\))?"
    r"(?:\*\*:|:\*\*) (?P<value>.*)"
)
_TOTAL = re.compile(r"`(-?[0-9]{1,9})`")
_DIFFICULTY = re.compile(r"\*\*DC(?:\*\*: |:\*\* | )([0-9]{1,9})")
_REST_TITLE = re.compile(r"(.+) took a (Long|Short) Rest!")
_DAMAGE_TYPE = re.compile(
    r"\b(acid|bludgeoning|cold|fire|force|lightning|necrotic|piercing|poison|psychic|radiant"
    r"|slashing|thunder)\]"
)
_DEATH_SAVE_STATUSES: dict[str, ObservedStatus] = {"is UP with 1 HP!": "up", "is DEAD!": "dead"}
_MAX_NAME_WORDS = 8


def parse_total(line: str) -> int | None:
    return int(match[1]) if (match := _TOTAL.search(line)) else None


def take_roll_keys(roll_keys: RollKeys, line: str) -> tuple[str, ...]:
    """Remove and return the key of the roll on `line`, if it was imported."""
    return (roll_keys[line].popleft(),) if roll_keys[line] else ()


class EmbedReader:
    """Reads one embed. `combatant_names` identify the actor of a title with a custom verb."""

    def __init__(
        self, embed: Embed, roll_keys: RollKeys, combatant_names: Collection[str], emit: Emitter
    ) -> None:
        self._embed, self._roll_keys, self._emit = embed, roll_keys, emit
        self._title = embed.title or ""
        self._footer = (embed.footer and embed.footer.text) or ""
        self._health_lines = list(filter(None, map(parse_health_line, self._footer.split("\n"))))
        self._actor, self._action = _parse_title(self._title, combatant_names)
        texts = [embed.description or "", *(field.value for field in embed.fields)]
        difficulties = set(_DIFFICULTY.findall("\n".join(texts)))
        self._difficulty = int(difficulties.pop()) if len(difficulties) == 1 else None
        self._spell_key = ""
        self._shared_roll_key = ""
        """The key of the damage that was rolled once for all targets."""

    def read_embed(self) -> list[HealthLine]:
        """Emit the observations, and return the footer's lines that belong to no damage."""
        if rest := _REST_TITLE.fullmatch(self._title):
            hero = build_participant(rest[1], "", "hero")
            self._emit(observed.RestObserved("long" if rest[2] == "Long" else "short", actor=hero))
        elif self._actor and " makes " in self._title:
            self._read_check(self._actor)
        else:
            if self._actor and f" casts {self._action}" in self._title:
                spell = observed.SpellObserved(actor=self._actor, action=self._action)
                self._spell_key = self._emit(spell)
            target = None
            for field in self._embed.fields:
                if field.name.strip("* \u200b"):  # A long field continues under a blank name.
                    is_target = not NON_TARGET_FIELD_NAME.fullmatch(field.name)
                    target = build_participant(field.name) if is_target else None
                self._read_field(field.value.split("\n"), target)
        return self._health_lines

    def _read_check(self, actor: Participant) -> None:
        lines = (self._embed.description or "").split("\n")
        line = next(filter(_TOTAL.search, lines), "")
        total, roll_keys = parse_total(line), take_roll_keys(self._roll_keys, line)
        if self._action == "Initiative check":
            role: Role = "hero" if "combat!" in self._footer else actor.role
            actor = replace(actor, role=role)
            self._emit(observed.InitiativeObserved(total, actor=actor, roll_keys=roll_keys))
            return
        check = observed.CheckObserved(
            actor=actor,
            action=self._action.removesuffix(" Save").removesuffix(" check"),
            roll_keys=roll_keys,
            total=total,
            target_number=self._difficulty,
            outcome=_parse_outcome(self._footer),
        )
        if self._action == "Death Save":
            self._read_death_save(check, actor)
        elif line and self._action.endswith(" Save"):
            self._emit(replace(check, kind="save"))
        elif check.outcome:
            self._emit(check)

    def _read_death_save(self, check: observed.CheckObserved, actor: Participant) -> None:
        if check.total is not None and not check.outcome:
            outcome: ObservedOutcome = "success" if check.total >= 10 else "failure"
            check = replace(check, outcome=outcome, inferred=("outcome",))
        self._emit(replace(check, kind="death-save", action=""))
        for phrase, status in _DEATH_SAVE_STATUSES.items():
            if self._footer.endswith(phrase):
                after = 1 if status == "up" else None
                self._emit(observed.HealthObserved(targets=(actor,), status=status, after=after))

    def _read_field(self, lines: list[str], target: Participant | None) -> None:
        cause_key = self._spell_key
        for line, next_line in zip(lines, [*lines[1:], ""], strict=True):
            if not (match := _LABELLED_LINE.match(line)):
                continue
            total, roll_keys = parse_total(line), take_roll_keys(self._roll_keys, line)
            if match["label"] == "To Hit":
                attack = observed.AttackObserved(
                    actor=self._actor,
                    targets=(target,) if target else (),
                    action=self._action,
                    roll_keys=roll_keys,
                    cause_key=self._spell_key,
                    total=total,
                    target_number=int(match["ac"]) if match["ac"] else None,
                    outcome=_parse_attack_outcome(line, next_line, bool(target or match["ac"])),
                )
                cause_key = self._emit(attack)
            elif match["label"].endswith("Save"):
                save = observed.CheckObserved(
                    actor=target,
                    action=match["label"].removesuffix(" Save"),
                    roll_keys=roll_keys,
                    cause_key=self._spell_key,
                    total=total,
                    target_number=self._difficulty,
                    outcome=_parse_outcome(line),
                    kind="save",
                )
                self._emit(save)
            elif total is None:
                raise InvalidRecordError("damage or healing without a total", line)
            else:
                roll = observed.DamageRollObserved(
                    abs(total),
                    tuple(dict.fromkeys(_DAMAGE_TYPE.findall(line))),
                    is_healing=total < 0 or match["label"] == "Healing",
                    actor=self._actor,
                    action=self._action,
                    roll_keys=roll_keys,
                    cause_key=cause_key,
                )
                self._read_damage(roll, target)

    def _read_damage(self, roll: observed.DamageRollObserved, target: Participant | None) -> None:
        if target is None:
            self._shared_roll_key = self._emit(roll)
            return
        is_shared = self._shared_roll_key and not roll.roll_keys
        key = self._shared_roll_key if is_shared else self._emit(replace(roll, targets=(target,)))
        change = build_change(self._take_health(target), roll.amount, is_healing=roll.is_healing)
        self._emit(
            replace(
                change,
                actor=roll.actor,
                action=roll.action,
                cause_key=key,
                damage_types=roll.damage_types,
            )
        )

    def _take_health(self, target: Participant) -> observed.HealthObserved:
        """Remove and return the footer's first line for `target`, or else an empty observation."""
        for line in self._health_lines:
            if line.health.target.identity == target.identity:
                self._health_lines.remove(line)
                return line.health
        return observed.HealthObserved(targets=(target,))


def build_change(
    health: observed.HealthObserved, amount: int, *, is_healing: bool
) -> observed.HitPointChange:
    """Return the damage or healing of `amount` that resulted in `health`."""
    change_type = observed.HealingObserved if is_healing else observed.DamageObserved
    return change_type(amount=amount, **asdict(health))


def _parse_title(title: str, combatant_names: Collection[str]) -> tuple[Participant | None, str]:
    """Return the actor and action in `title`.

    Outside combat, a monster's name has an article, so a name without one is a hero's.
    """
    if match := EMBED_TITLE.fullmatch(title):
        if match["who"] == "unknown creature":
            return None, match["what"]
        role = get_actor_role(match)
        if role == "unknown" and not combatant_names:
            role = "hero"
        return build_participant(match["who"], "", role), match["what"]
    words = title.split(" ", _MAX_NAME_WORDS)
    for count in range(len(words) - 1, 0, -1):
        if (name := " ".join(words[:count])) in combatant_names:
            action = re.search(r"\b[A-Z][^!]*", title[len(name) :])
            return build_participant(name), action[0] if action else ""
    return None, ""


def _parse_outcome(text: str) -> ObservedOutcome:
    text = text.lower()
    return "success" if "success!" in text else "failure" if "failure!" in text else ""


def _parse_attack_outcome(line: str, next_line: str, has_opponent: bool) -> ObservedOutcome:
    """Return an attack's outcome. Without an opponent, Avrae rolls damage whatever the total."""
    if "Miss!" in next_line or "`MISS`" in line:
        return "failure"
    if "(CRIT!)" in next_line or "`CRIT`" in line:
        return "critical-success"
    return "success" if has_opponent else ""
