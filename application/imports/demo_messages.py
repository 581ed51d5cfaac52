"""Building the chat messages of the demo's world, as Foundry 10, dnd5e and Midi-QOL store them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple

type Document = dict[str, Any]

GM_ID, SCENE_ID = "userGm", "sceneBelfry"

_OTHER_STYLE, _IN_CHARACTER_STYLE, _ROLL_STYLE = 0, 2, 5
_ACTION_INTERVAL, _DAMAGE_CARD_DELAY = timedelta(seconds=70), timedelta(seconds=2)


@dataclass
class Token:
    name: str
    id: str
    user_id: str
    armor_class: int
    hit_points: int

    @property
    def actor_id(self) -> str:
        return f"actor{self.name.replace(' ', '')}"

    @property
    def uuid(self) -> str:
        return f"Scene.{SCENE_ID}.Token.{self.id}"


class Dice(NamedTuple):
    """The `faces` that some dice with `sides` sides showed, and the `bonus` that is added."""

    sides: int
    faces: Sequence[int]
    bonus: int = 0

    @property
    def total(self) -> int:
        return sum(self.faces) + self.bonus

    @property
    def formula(self) -> str:
        return f"{len(self.faces)}d{self.sides}" + (f" + {self.bonus}" if self.bonus else "")


class Item(NamedTuple):
    """A weapon or a spell. `damage_type` is `healing` for one that restores hit points."""

    name: str
    damage_type: str
    attack_bonus: int = 0
    spell_level: int | None = None


class ChatLogBuilder:
    """Appends to `messages`, and advances `time` with each one."""

    def __init__(self, time: datetime) -> None:
        self.time = time
        self.messages: list[Document] = []

    def add_post(self, speaker: Token, text: str) -> None:
        self._add_message(speaker, type=_IN_CHARACTER_STYLE, content=text)

    def add_skill_check(self, speaker: Token, skill: str, face: int, bonus: int) -> None:
        flags = {"dnd5e": {"roll": {"type": "skill"}}}
        self._add_roll(speaker, Dice(20, [face], bonus), f"{skill} Skill Check", flags)

    def add_initiative(self, speaker: Token, face: int, bonus: int) -> None:
        flavor, flags = f"{speaker.name} rolls for Initiative!", {"core": {"initiativeRoll": True}}
        self._add_roll(speaker, Dice(20, [face], bonus), flavor, flags)

    def add_death_save(self, speaker: Token, face: int) -> None:
        flags = {"dnd5e": {"roll": {"type": "death"}}}
        self._add_roll(speaker, Dice(20, [face]), "Death Saving Throw", flags, targetValue=10)

    def add_short_rest(self, speaker: Token) -> None:
        content = f"{speaker.name} takes a short rest."
        self._add_message(speaker, flavor="Short Rest (1 hour)", content=content)

    def add_attack(
        self, speaker: Token, item: Item, target: Token, face: int, damage: Dice | None = None
    ) -> None:
        """Add an attack whose d20 showed `face`. `damage` is required if that is a hit."""
        attack = Dice(20, [face], item.attack_bonus)
        is_hit = attack.total >= target.armor_class
        html = _render_roll("attack", attack) + _render_hit(target, is_hit=is_hit)
        flags = {"d20AttackRoll": face, "isHit": is_hit, "isCritical": face == 20}
        assert is_hit == (damage is not None)
        self._add_item_card(speaker, item, target, damage, html, flags)

    def add_healing(self, speaker: Token, item: Item, target: Token, healing: Dice) -> None:
        self._add_item_card(speaker, item, target, healing, "", {})

    def _add_item_card(
        self,
        speaker: Token,
        item: Item,
        target: Token,
        damage: Dice | None,
        html: str,
        flags: Document,
    ) -> None:
        flags = flags | {"targetUuids": [target.uuid]}
        if damage:
            html += _render_roll("damage", damage)
            details = [{"damage": damage.total, "type": item.damage_type}]
            flags |= {"damageTotal": damage.total, "damageDetail": details}
        level = "" if item.spell_level is None else f' data-spell-level="{item.spell_level}"'
        content = (
            f'<div class="dnd5e chat-card midi-qol-item-card"{level}><header class="card-header">'
            f'<h3 class="item-name">{item.name}</h3></header>{html}</div>'
        )
        self._add_message(speaker, content=content, flags={"midi-qol": flags})
        if damage:
            self._add_damage_card(target, damage.total, item.damage_type)

    def _add_damage_card(self, target: Token, amount: int, damage_type: str) -> None:
        """Apply `amount` to `target`. The card is whispered to the GM, and names no attacker."""
        applied = -amount if damage_type == "healing" else amount
        before, target.hit_points = target.hit_points, max(target.hit_points - applied, 0)
        details = [[{"damage": amount, "type": damage_type}]]
        change = {
            "tokenUuid": target.uuid,
            "actorUuid": f"Actor.{target.actor_id}",
            "oldHP": before,
            "newHP": target.hit_points,
            "totalDamage": amount,
            "damageItem": {"appliedDamage": applied, "damageDetail": details, "wasHit": True},
        }
        flags = {"midiqol": {"undoDamage": [change]}}
        self._add_message(None, content="HP Updated", whisper=[GM_ID], flags=flags)

    def _add_roll(
        self, speaker: Token, dice: Dice, flavor: str, flags: Document, **options: int
    ) -> None:
        results = [{"result": face, "active": True} for face in dice.faces]
        terms: list[Document] = [
            {"class": "Die", "number": len(results), "faces": dice.sides, "results": results}
        ]
        if dice.bonus:
            terms.append({"class": "OperatorTerm", "operator": "+"})
            terms.append({"class": "NumericTerm", "number": dice.bonus})
        roll = {"class": "D20Roll", "formula": dice.formula, "total": dice.total}
        rolls = [json.dumps(roll | {"terms": terms, "options": options})]
        self._add_message(speaker, type=_ROLL_STYLE, flavor=flavor, flags=flags, rolls=rolls)

    def _add_message(self, speaker: Token | None, **fields: object) -> None:
        """Add a message by `speaker`, or by Midi-QOL itself if `speaker` is None."""
        self.time += _ACTION_INTERVAL if speaker else _DAMAGE_CARD_DELAY
        names = speaker and {"alias": speaker.name, "actor": speaker.actor_id, "token": speaker.id}
        message = {
            "_id": f"message{len(self.messages) + 1:09}",
            "type": _OTHER_STYLE,
            "user": speaker.user_id if speaker else GM_ID,
            "timestamp": int(self.time.timestamp()) * 1000,
            "speaker": {"scene": SCENE_ID} | (names or {}),
        }
        self.messages.append(message | fields)


def _render_roll(part: str, dice: Dice) -> str:
    faces = "".join(f'<li class="roll die d{dice.sides}">{face}</li>' for face in dice.faces)
    return (
        f'<div class="midi-qol-{part}-roll"><div class="dice-roll">'
        f'<div class="dice-formula">{dice.formula}</div>'
        f'<div class="dice-tooltip"><ol class="dice-rolls">{faces}</ol></div>'
        f'<h4 class="dice-total">{dice.total}</h4></div></div>'
    )


def _render_hit(target: Token, *, is_hit: bool) -> str:
    names = "".join(
        f'<div class="midi-qol-target-npc-{viewer} midi-qol-target-name" id="{target.id}">'
        f"{target.name}</div>"
        for viewer in ("GM", "Player")
    )
    return (
        '<div class="midi-qol-single-hit-card"><div class="midi-qol-flex-container">'
        f"<div>{'hits' if is_hit else 'misses'}</div>{names}"
        f'<div class="midi-qol-ac">{target.armor_class}</div></div></div>'
    )
