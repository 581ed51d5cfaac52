"""Recognizing initiative and attacks in Roll20's roll templates, which name no targets.

The templates are those of the D&D 5E by Roll20 sheet. Initiative is recognized in any sheet, by the
`&{tracker}` option that sends a roll to the turn tracker.
"""

import re
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct
from selectolax.lexbor import LexborNode

from rollbook.domain.imported.observations import AttackObserved, InitiativeObserved, Observation
from rollbook.domain.imported.participant import Participant
from rollbook.importers.files.cleaning import normalize_line
from rollbook.importers.files.html import get_classes
from rollbook.importers.observations import build_participant
from rollbook.importers.parsed_rolls import SourceRoll

type RollMode = Literal["normal", "advantage", "disadvantage", "always"]
"""Which of a card's two d20 rolls counts. With `always`, the card does not say."""

_ATTACK_TEMPLATES = ("atk", "atkdmg", "npcatk", "npcfullatk", "npcaction")
_TWO_ROLL_MODES: tuple[RollMode, ...] = ("advantage", "disadvantage", "always")
_FIELD = re.compile(r"\{\{(\w{1,40})=([^{}]{0,1000})\}\}")
_INITIATIVE_TITLE = re.compile(r"initiative", re.IGNORECASE)
_NPC_NAME_SELECTOR = ".sheet-subheader .sheet-italics"


class Card(Struct, frozen=True):
    """A message's roll template. `npc_name` is set if it is from an NPC's sheet and names one."""

    template: str = ""
    title: str = ""
    npc_name: str = ""
    mode: RollMode = "normal"
    is_initiative: bool = False

    @property
    def npc(self) -> Participant | None:
        is_npc = self.template.startswith("npc")
        return build_participant(self.npc_name, "", "foe") if is_npc else None


def parse_card_fields(template: str, content: str, title: str, formulas: Sequence[str]) -> Card:
    """Return the card of a message in the raw archive, whose `content` has `{{name=value}}`s."""
    fields = dict(_FIELD.findall(content))
    title = _strip_link(fields.get("rname", title))
    return Card(
        template,
        title,
        fields.get("name", ""),
        next((mode for mode in _TWO_ROLL_MODES if fields.get(mode) == "1"), "normal"),
        "{{rname=^{init" in content or _is_initiative(title, formulas),
    )


def parse_card_markup(message: LexborNode, title: str, formulas: Sequence[str]) -> Card:
    """Return the card of a message in a saved page, where only colour shows the roll's mode."""
    node = message.css_first('[class*="sheet-rolltemplate-"]')
    template = get_classes(node)[0].removeprefix("sheet-rolltemplate-") if node else ""
    name_node = message.css_first(_NPC_NAME_SELECTOR)
    title_node = message.css_first(".sheet-header")
    title = title or (normalize_line(title_node.text()) if title_node else "")
    return Card(
        template,
        title,
        name_node.text() if name_node else "",
        "normal" if message.css_first(".sheet-solo") else "always",
        _is_initiative(title, formulas),
    )


def build_observation(
    card: Card, sender_name: str, rolls: Sequence[tuple[str, SourceRoll]]
) -> Observation | None:
    """Return what `card` shows, given the keys and rolls of its message in order."""
    actor = card.npc or build_participant(sender_name)
    if card.is_initiative and rolls:
        key, roll = rolls[0]
        return InitiativeObserved(roll.total, actor=actor, roll_keys=(key,))
    d20_rolls = [(key, roll) for key, roll in rolls[:2] if roll.dice[0].sides == 20]
    if card.template not in _ATTACK_TEMPLATES or not d20_rolls:
        return None
    if card.mode != "always":
        candidates = d20_rolls[:1] if card.mode == "normal" else d20_rolls
        select = min if card.mode == "disadvantage" else max
        d20_rolls = [select(candidates, key=lambda pair: pair[1].total or 0)]
    return AttackObserved(
        actor=actor,
        action=card.title,
        roll_keys=tuple(key for key, _ in d20_rolls),
        total=d20_rolls[0][1].total if len(d20_rolls) == 1 else None,
    )


def _is_initiative(title: str, formulas: Sequence[str]) -> bool:
    return bool(_INITIATIVE_TITLE.fullmatch(title)) or any("{tracker}" in text for text in formulas)


def _strip_link(text: str) -> str:
    """Return the label of a link such as `[Dagger](~id|attack)`, or `text` if it is not one."""
    return match[1] if (match := re.match(r"\[([^\]]*)\]\(", text)) else text
