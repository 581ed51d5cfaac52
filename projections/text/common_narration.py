"""Descriptions of the events that all games share. A game's narrator may override any of them."""

from collections.abc import Sequence
from string.templatelib import Template

from rollbook.domain.core.clock import format_clock_time, format_duration
from rollbook.domain.core.event import Command, CommandRecorded, Part, Withheld
from rollbook.domain.core.names import format_list
from rollbook.domain.core.roll import Rolled
from rollbook.domain.core.state import Character
from rollbook.domain.rules import (
    calls,
    campaign,
    characters,
    conditions,
    corrections,
    fights,
    items,
    recap_edits,
    scripts,
    sessions,
    story,
    threads,
)
from rollbook.domain.rules.game_time import Rested, TimePassed
from rollbook.domain.rules.imports import CharacterMet, Import
from rollbook.domain.rules.reveals import CharacterRevealed
from rollbook.domain.rules.rolls import Roll
from rollbook.domain.step import Step
from rollbook.domain.system_registry import load_system
from rollbook.projections.text import observation_narration
from rollbook.projections.text.dice import (
    PartNameFormatter,
    format_faces,
    format_notation,
    list_roll_details,
)
from rollbook.projections.text.english import (
    format_condition_as_state,
    format_count,
    format_local_time,
)
from rollbook.projections.text.narrator import (
    BOOKKEEPING,
    NO_RULE_APPLIED,
    Narrator,
    NoCitation,
    Sentence,
    Wording,
    cite_ruling,
)
from rollbook.projections.text.possessions import (
    format_condition_details,
    format_item,
    format_item_with_count,
)
from rollbook.projections.text.spans import (
    CharacterName,
    Digest,
    EventNumber,
    Phrase,
    build_text,
    format_text,
    join_as_list,
    join_phrases,
)

NARRATOR = Narrator(observation_narration.NARRATOR)

FREE_ROLL = NoCitation("No game rule applies to a free roll or an imported roll.")
_NOT_A_GAME_EVENT = NoCitation("The event concerns the record, not the game.")

_REST_PHRASES = {
    "short": t"takes a short rest",
    "meditation": t"meditates",
    "night": t"rests for the night",
}
_LEAVE_PHRASES = {"leave": t"leaves the fight", "surrender": t"surrenders", "flee": t"flees"}


def _get_default_part_name(part: Part) -> str:
    return part.name or part.code.replace("-", " ")


def get_roller(roll: Rolled) -> Phrase:
    """Return the name of whoever made `roll`, who may have no character sheet."""
    name = roll.roller_name or ""
    return name if roll.character is None else CharacterName(roll.character, name)


def build_roll_sentence(
    summary: Template, roll: Rolled, get_part_name: PartNameFormatter
) -> Sentence:
    """Return `summary` with the total and breakdown of `roll`, or its faces if it has no total."""
    details = list_roll_details(roll, get_part_name)
    if roll.total is None:
        return Sentence(summary, reason=details[0], details=details[1:])
    return Sentence(summary, total=roll.total, details=details)


@NARRATOR.register(cites=FREE_ROLL)
def describe_rolled(
    step: Step, event: Rolled, get_part_name: PartNameFormatter = _get_default_part_name
) -> Wording:
    """Describe a roll in generic wording. This is the fallback when a game has no wording."""
    opening = t"{get_roller(event)} rolls" if event.roller_name else t"Roll of"
    purpose = t" for {event.label}" if event.label else t""
    command = step.command_event.command if step.command_event else None
    dice_notation = format_notation(event, command.notation if isinstance(command, Roll) else "")
    return build_roll_sentence(t"{opening} {dice_notation}{purpose}", event, get_part_name)


# The record


@NARRATOR.register(cites=_NOT_A_GAME_EVENT)
def _describe_command_recorded(step: Step, event: CommandRecorded[Command]) -> Wording:
    time = format_local_time(event.at)
    if isinstance(event.command, calls.Call):
        seats = format_list(list(dict.fromkeys(offer.seat for offer in event.command.offers)))
        return t"{event.author} calls on {seats} to witness a roll, at {time}"
    file = t" {event.command.file}" if isinstance(event.command, Import) else t""
    return t"{event.author} gives `{event.command.type}{file}` at {time}"


@NARRATOR.register(cites=_NOT_A_GAME_EVENT)
def _describe_withheld(step: Step, event: Withheld) -> Wording:
    return t"Withheld"


@NARRATOR.register(cites=_NOT_A_GAME_EVENT)
def _describe_campaign_started(step: Step, event: campaign.CampaignStarted) -> Wording:
    return t"The campaign {event.name} begins, playing {load_system(event.system).title}"


@NARRATOR.register(cites=_NOT_A_GAME_EVENT)
def _describe_restored(step: Step, event: campaign.Restored) -> Wording:
    source_names = {"backup": t"a backup", "export": t"an export", "salvage": t"a damaged file"}
    return (
        t"The ledger is restored from {source_names[event.source]}, up to {event.last:event}. "
        t"Anything that was played after that is not in this record"
    )


@NARRATOR.register(cites=_NOT_A_GAME_EVENT)
def _describe_refused_script(step: Step, event: scripts.ScriptRefused) -> Wording:
    return t"A script drew the session's next dice and was then refused. Nothing of it was stored"


@NARRATOR.register(cites=NO_RULE_APPLIED)
def _describe_rule_set(step: Step, event: campaign.RuleSet) -> Wording:
    previous_text = t" (was {event.was})" if event.was != event.value else t""
    return t"House rule {event.key} is {event.value}{previous_text}"


@NARRATOR.register(cites=_NOT_A_GAME_EVENT)
def _describe_session_started(step: Step, event: sessions.SessionStarted) -> Wording:
    title = t", {event.title}," if event.title else t""
    return Sentence(
        t"Session {event.number}{title} begins",
        postscript=t"Its dice are committed to {Digest(event.commitment)}",
    )


@NARRATOR.register(cites=_NOT_A_GAME_EVENT)
def _describe_mixed(step: Step, event: sessions.Mixed) -> Wording:
    return t'The words "{event.words}" are mixed into the dice'


@NARRATOR.register(cites=_NOT_A_GAME_EVENT)
def _describe_lapsed(step: Step, event: calls.Lapsed) -> Wording:
    reason = (
        t": no answer is recorded from {format_list(event.silent, 'or')}" if event.silent else t""
    )
    return t"The roll that was called for at {event.call:event} is broken off{reason}"


@NARRATOR.register(cites=_NOT_A_GAME_EVENT)
def _describe_session_closed(
    step: Step, event: sessions.SessionEnded | sessions.SessionAbandoned
) -> Wording:
    roll_count, record = format_count(event.rolls, "ledger roll"), step.before.record
    revealed_numbers = join_phrases(map(EventNumber, event.revealed))
    revealed = t". Secret rolls now public: {revealed_numbers}" if event.revealed else t""
    if isinstance(event, sessions.SessionAbandoned):
        return (
            t"Session {event.number} is abandoned without its seed, leaving {roll_count} "
            t"unproven{revealed}"
        )
    # The count omits witnessed rolls, so it would mislead if the session had any.
    was_witnessed = record.call and record.call.n > record.settled
    suffix = t"" if was_witnessed else t", after {roll_count}"
    return Sentence(
        t"Session {event.number} ends{suffix}",
        postscript=t"Its seed was {Digest(event.seed)}{revealed}",
    )


# The story


@NARRATOR.register(cites=_NOT_A_GAME_EVENT)
def _describe_noted(step: Step, event: story.Noted) -> Wording:
    return t"Note on {event.on:name}: {event.text}" if event.on else t"Note: {event.text}"


@NARRATOR.register(cites=_NOT_A_GAME_EVENT)
def _describe_posted(step: Step, event: story.Posted) -> Wording:
    if event.aside:
        return t"{event.by}, aside: {event.text}"
    if event.character_id is None:
        return t"{event.by} narrates: {event.text}"
    author = t"" if step.get_character_name(event.character_id) == event.by else t" ({event.by})"
    return t"{event.character_id:name}{author}: {event.text}"


@NARRATOR.register(cites=_NOT_A_GAME_EVENT)
def _describe_scene_started(step: Step, event: story.SceneStarted) -> Wording:
    return t"Scene: {event.text}"


@NARRATOR.register(cites=_NOT_A_GAME_EVENT)
def _describe_starred(step: Step, event: story.Starred) -> Wording:
    return t"{event.by} stars {event.event:event}"


@NARRATOR.register(cites=_NOT_A_GAME_EVENT)
def _describe_amended(step: Step, event: story.Amended) -> Wording:
    if event.text:
        return t"{event.by} amends {event.event:event} to read: {event.text}"
    return t"{event.by} withdraws what was said at {event.event:event}"


@NARRATOR.register(cites=_NOT_A_GAME_EVENT)
def _describe_thread_opened(step: Step, event: threads.ThreadOpened) -> Wording:
    return t"Thread opened: {event.title}"


@NARRATOR.register(cites=_NOT_A_GAME_EVENT)
def _describe_thread_closed(step: Step, event: threads.ThreadClosed) -> Wording:
    outcome = t" — {event.outcome}" if event.outcome else t""
    return t"Thread closed: {event.title}{outcome}"


@NARRATOR.register(cites=_NOT_A_GAME_EVENT)
def _describe_recap_edited(step: Step, event: recap_edits.RecapEdited) -> Wording:
    if event.kind == "add":
        return t"The GM adds to the recap: {event.text}"
    if event.sentence:
        return t"The GM removes the sentence {event.sentence:event} from the recap"
    verb = {"drop": "drops", "pin": "pins", "reset": "resets"}[event.kind]
    return t"The GM {verb} a passage of the recap, at {event.event:event}"


# Corrections


@NARRATOR.register(cites=_NOT_A_GAME_EVENT)
def _describe_undone(step: Step, event: corrections.Undone) -> Wording:
    reason = t": {event.reason}" if event.reason else t""
    return t"Undo strikes {event.first:event} to {event.last:event}{reason}"


@NARRATOR.register(cites=_NOT_A_GAME_EVENT)
def _describe_disputed(step: Step, event: corrections.Disputed) -> Wording:
    return t"{event.by} disputes {event.event:event}: {event.reason}"


@NARRATOR.register(cites=NO_RULE_APPLIED)
def _describe_ruled(step: Step, event: corrections.Ruled) -> Wording:
    roll_text = t"the roll {event.roll:event} " if event.roll else t""
    faces = _format_bracketed_faces(event.faces, fate=event.fate)
    correction_text = t", and {roll_text}should have been {faces}" if event.faces else t""
    verdict = t"stands" if event.verdict == "uphold" else t"is overturned"
    return t"Ruling: {event.event:event} {verdict}{correction_text}: {event.reason}"


@NARRATOR.register(cites=NO_RULE_APPLIED)
def _describe_corrected(step: Step, event: corrections.Corrected) -> Wording:
    if not event.faces:
        return t"Correction: {event.event:event} counts for nothing: {event.reason}"
    roll = t"{event.character_id:name}'s roll" if event.character_id else t"the roll"
    new_faces = _format_bracketed_faces(event.faces, fate=event.fate)
    old_faces = _format_bracketed_faces(event.was, fate=event.fate)
    change = t"counts as {new_faces}, not {old_faces}"
    return t"Correction: {roll} {event.event:event} {change}: {event.reason}"


@NARRATOR.register(cites=NO_RULE_APPLIED)
def _describe_adjusted(step: Step, event: characters.Adjusted[Character]) -> Wording:
    cause_text = t" (because of {event.because:event})" if event.because else t""
    return (
        t"{event.sheet} is adjusted, {_format_changes(event.changes)}: {event.reason}{cause_text}"
    )


# Characters


@NARRATOR.register(cites=NO_RULE_APPLIED)
def _describe_character_added(step: Step, event: characters.CharacterAdded[Character]) -> Wording:
    sheet, noun = event.sheet, t"hidden character" if event.hidden else t"character"
    if sheet.npc:
        return t"New {noun}: {sheet}, the GM's"
    player = t", played by {sheet.player}" if sheet.player else t""
    return Sentence(t"New {noun}: {sheet}{player}", _format_player_traits(step, sheet))


def _format_player_traits(step: Step, sheet: Character) -> Template:
    """List the traits that a player wrote for their own character, so that the GM sees them."""
    command_event = step.command_event
    if not (command_event and command_event.author == sheet.player):
        return t""
    command = command_event.command
    traits = command.traits if isinstance(command, characters.AddCharacter) else ()
    text = ", ".join(f"{key} {value}" for key, value in traits if key != "player")
    return t"{text}" if text else t""


@NARRATOR.register(cites=NO_RULE_APPLIED)
def _describe_character_revealed(step: Step, event: CharacterRevealed[Character]) -> Wording:
    return t"{event.sheet} is revealed"


@NARRATOR.register(cites=_NOT_A_GAME_EVENT)
def _describe_character_met(step: Step, event: CharacterMet[Character]) -> Wording:
    return t"New character: {event.sheet}, met in an import"


@NARRATOR.register(cites=NO_RULE_APPLIED)
def _describe_character_changed(
    step: Step, event: characters.CharacterChanged[Character]
) -> Wording:
    if event.changes_only_player and event.sheet.player:
        return t"{event.sheet.player} now plays {event.sheet}"
    if event.changes_only_player:
        return t"{event.changes[0].old} no longer plays {event.sheet}"
    if [change.key for change in event.changes] == ["dice"]:
        kind = t"physical" if event.sheet.table_dice else t"the ledger's"
        return t"{event.sheet} now rolls {kind} dice"
    return t"{event.sheet}'s sheet is changed, {_format_changes(event.changes)}"


@NARRATOR.register(cites=NO_RULE_APPLIED)
def _describe_renamed(step: Step, event: characters.Renamed) -> Wording:
    return t"{event.character_id:name} is now called {event.name}"


@NARRATOR.register(cites=NO_RULE_APPLIED)
def _describe_retired(step: Step, event: characters.Retired) -> Wording:
    return t"{event.character_id:name} retires"


_CONDITION_IS_LABEL = NoCitation("A condition is only a label, which no rule uses.")
_CONDITION_EXPIRY = cite_ruling(
    "A condition runs out with its time, its rounds, or the fight that they are in."
)


@NARRATOR.register(cites=_CONDITION_IS_LABEL)
def _describe_condition_added(step: Step, event: conditions.ConditionAdded) -> Wording:
    state = format_condition_as_state(event.condition)
    details = format_condition_details(event.rounds, event.until, event.modifiers)
    terms = t" ({details})" if details else t""
    overlap = t", as well as by an earlier source" if event.retained else t""
    return t"{event.character_id:name} is now {state}{terms}{overlap}"


@NARRATOR.register(cites=_CONDITION_EXPIRY)
def _describe_condition_counted(step: Step, event: conditions.ConditionCounted) -> Wording:
    return BOOKKEEPING


@NARRATOR.register(
    cites=lambda step, event: [_CONDITION_EXPIRY if event.began else _CONDITION_IS_LABEL]
)
def _describe_condition_ended(step: Step, event: conditions.ConditionEnded) -> Wording:
    return t"{event.character_id:name} is no longer {format_condition_as_state(event.condition)}"


@NARRATOR.register(cites=NO_RULE_APPLIED)
def _describe_item_given(step: Step, event: items.ItemGiven) -> Wording:
    recipient = t"{event.character_id:name}"
    opening = t"{event.source:name} gives {recipient}" if event.source else t"{recipient} gets"
    if event.total == event.count:
        return t"{opening} {format_item(event.count, event.item)}"
    item = format_item_with_count(event.count, event.item)
    return t"{opening} {item} ({recipient} now has {event.total:,})"


@NARRATOR.register(cites=NO_RULE_APPLIED)
def _describe_item_taken(step: Step, event: items.ItemTaken) -> Wording:
    partial_text = t"{format_item_with_count(event.count, event.item)} ({event.total:,} left)"
    item_text = partial_text if event.total else format_item(event.count, event.item)
    return t"{event.character_id:name} parts with {item_text}"


@NARRATOR.register(cites=NO_RULE_APPLIED)
def describe_died(step: Step, event: conditions.Died) -> Wording:
    return t"{event.character_id:name} dies"


# Fights and time


@NARRATOR.register(cites=NO_RULE_APPLIED)
def _describe_fight_started(step: Step, event: fights.FightStarted) -> Wording:
    default_title = format_text(build_text(_join_sides(event.sides, " against "), step))
    title = t"" if event.title == default_title else t", {event.title}"
    return t"Fight {event.number}{title}: {_join_sides(event.sides, ' vs ')}"


@NARRATOR.register(cites=NO_RULE_APPLIED)
def _describe_fight_joined(step: Step, event: fights.FightJoined) -> Wording:
    sides = fights.require_fight(step.before.game).sides
    ally_ids = [ally_id for ally_id, side in sides.items() if side == event.side]
    ally = t" with {ally_ids[0]:name}" if ally_ids else t""
    return t"{event.character_id:name} joins the fight{ally}"


@NARRATOR.register(cites=NO_RULE_APPLIED)
def _describe_fight_left(step: Step, event: fights.FightLeft) -> Wording:
    return t"{event.character_id:name} {_LEAVE_PHRASES[event.manner]}"


@NARRATOR.register(cites=NO_RULE_APPLIED)
def _describe_fight_ended(step: Step, event: fights.FightEnded) -> Wording:
    standing = _join_sides(event.standing, "; ") if any(event.standing) else t"nobody"
    return t"Fight {event.number} ends. Still standing: {standing}"


@NARRATOR.register(cites=NO_RULE_APPLIED)
def _describe_time_passed(step: Step, event: TimePassed) -> Wording:
    return t"Time passes: {format_duration(event.minutes)}, to {format_clock_time(event.clock)}"


@NARRATOR.register(cites=NO_RULE_APPLIED)
def _describe_rested(step: Step, event: Rested) -> Wording:
    return t"{event.character_id:name} {_REST_PHRASES[event.kind]}"


def _format_bracketed_faces(faces: Sequence[int], *, fate: bool) -> str:
    return f"[{format_faces(faces, fate=fate)}]"


def _format_changes(changes: Sequence[characters.Change]) -> str:
    descriptions = (
        f"{change.key} from {change.old} to {change.new or 'nothing'}"
        if change.old
        else f"{change.key} now {change.new}"
        for change in changes
    )
    return ", ".join(descriptions) or "with no difference"


def _join_sides(sides: fights.Sides, separator: str) -> Template:
    names = ([t"{character_id:name}" for character_id in side] for side in sides)
    return join_phrases(map(join_as_list, names), separator)
