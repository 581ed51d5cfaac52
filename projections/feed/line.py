"""Converts an event to a line of the room's feed: a summary, and details that can be collapsed."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct, field
from msgspec.structs import replace

from rollbook.domain.core.event import omit_none
from rollbook.domain.core.roll import Rolled
from rollbook.domain.rules.fights import is_fighting_beside_hero, is_foe
from rollbook.domain.rules.story import Noted, Posted, SceneStarted
from rollbook.domain.step import Step
from rollbook.projections.feed.dice_groups import DiceGroup, build_dice_groups, insert_free_die
from rollbook.projections.text.description import EventDescription
from rollbook.projections.text.spans import Text, format_text
from rollbook.projections.view import AnyView

FeedLineKind = Literal[
    "plain", "roll", "outcome", "harm", "post", "aside", "narration", "note", "scene", "landmark"
]


class FeedLine(Struct, frozen=True, omit_defaults=True):
    """One event in the room's feed.

    `character_id` is the main character involved. `good` says whether the event is favourable to
    that character, and the opposite holds for the characters in `against`. `speaker` is the heading
    of a post. `detail` is what a reader needs to understand an outcome: the target number, a
    critical hit or a tie. `reasons` are the details that can be collapsed. `ally` marks an NPC
    who fights beside a hero. `used` are the faces of a pool that decided an outcome.
    """

    kind: FeedLineKind
    text: str
    purpose: str = ""
    reasons: tuple[str, ...] = ()
    dice: tuple[DiceGroup, ...] = ()
    total: int | None = None
    character_id: int | None = field(default=None, name="who")
    npc: bool = False
    good: bool | None = None
    against: tuple[int, ...] = ()
    speaker: str = ""
    detail: str = ""
    ally: bool = False
    used: tuple[int, ...] | None = None


def build_feed_line(view: AnyView, step: Step) -> FeedLine:
    """Return the feed line for `step`, using the event's latest amended text."""
    if step.is_withdrawn:
        return FeedLine("plain", "Withdrawn")
    step = step.apply_amendment()
    event, description = step.event, view.describe_event(step)
    outcome, damage = description.outcome, description.damage
    character_id = damage.target_id if damage else description.actor_id
    is_npc = _is_npc(step, character_id)
    line = FeedLine(
        "harm" if description.kind == "damage" else description.kind,
        format_text(description.statement),
        description.purpose,
        tuple(map(format_text, description.details)),
        character_id=character_id,
        npc=is_npc,
        ally=is_npc and is_fighting_beside_hero(step.before.game, character_id),
    )
    if isinstance(event, Posted | Noted | SceneStarted):
        speaker = _format_speaker(step, event)
        return replace(line, text=event.text, purpose="", speaker=speaker)
    if isinstance(event, Rolled):
        groups = build_dice_groups(view, event)
        groups = insert_free_die(groups, None) if view.has_free_die(event) else groups
        line = replace(line, dice=tuple(groups), total=description.total)
        # If a roll has neither a total nor a pool, its reason is its result and stays visible.
        has_result = description.total is not None or view.group_pool_faces(event) is not None
        return _shorten_to_summary(line, description, description.reason) if has_result else line
    if outcome:
        against = description.target_ids
        if outcome.kind not in ("attack", "contest"):
            against = _select_foe_ids(step, character_id, against)
        line = replace(line, good=outcome.success, against=against, used=view.list_used_faces(step))
        if outcome.is_tiebreak or not description.target_ids:
            summary, reason = format_text(description.summary), format_text(description.reason)
            return replace(line, text=summary, detail=reason)
        line = replace(line, detail=outcome.degree)
        return _shorten_to_summary(line, description, description.reason)
    if damage:
        against = _select_foe_ids(step, character_id, omit_none(damage.attacker_id))
        return replace(line, good=False, against=against)
    if description.postscript:
        return _shorten_to_summary(line, description, description.postscript)
    return line


def _shorten_to_summary(line: FeedLine, description: EventDescription, collapsed: Text) -> FeedLine:
    """Return `line` with only the summary as its text, and `collapsed` first among its reasons."""
    reasons = (format_text(collapsed), *line.reasons) if collapsed else line.reasons
    return replace(line, text=format_text(description.summary), reasons=reasons)


def _format_speaker(step: Step, event: Posted | Noted | SceneStarted) -> str:
    match event:
        case Noted():
            return f"On {step.get_character_name(event.on)}" if event.on else "Note"
        case Posted(aside=False, character_id=int(character_id)):
            return step.get_character_name(character_id)
        case Posted():
            return event.by
    return ""


def _select_foe_ids(
    step: Step, character_id: int | None, other_ids: Sequence[int]
) -> tuple[int, ...]:
    """Return `other_ids` without the character's allies, who share their good and bad news."""
    game = step.before.game
    sheet = game.characters.get(character_id)
    return tuple(
        other_id
        for other_id in other_ids
        if not (sheet and (other := game.characters.get(other_id))) or is_foe(game, sheet, other)
    )


def _is_npc(step: Step, character_id: int | None) -> bool:
    sheet = step.before.game.characters.get(character_id) or step.after.game.characters.get(
        character_id
    )
    return bool(sheet and sheet.npc)
