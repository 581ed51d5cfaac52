"""Levers: the permitted ways for a GM to influence play, which `verify` and `audit` report."""

from typing import Any, Literal

from rollbook.domain.core.event import CommandRecorded, Event
from rollbook.domain.core.roll import Rolled
from rollbook.domain.imported.revisions import ImportWithdrawn
from rollbook.domain.rules.calls import Lapsed
from rollbook.domain.rules.campaign import Restored, RuleSet
from rollbook.domain.rules.characters import Adjusted, CharacterChanged
from rollbook.domain.rules.conditions import Kill
from rollbook.domain.rules.corrections import Corrected, Undone
from rollbook.domain.rules.scripts import ScriptRefused
from rollbook.domain.rules.story import Noted, Posted, SceneStarted, Starred

Lever = Literal[
    "unwitnessed",
    "secret_rolls",
    "bonuses",
    "departures",
    "lapsed",
    "undos",
    "corrections",
    "adjustments",
    "sheet_changes",
    "rule_changes",
    "definitions",
    "kills",
    "amendments",
    "restores",
    "refused_scripts",
    "withdrawn_imports",
]

LEVER_BY_EVENT_TYPE: dict[type[Event], Lever] = {
    Lapsed: "lapsed",
    Undone: "undos",
    Corrected: "corrections",
    Adjusted: "adjustments",
    CharacterChanged: "sheet_changes",
    RuleSet: "rule_changes",
    Restored: "restores",
    ScriptRefused: "refused_scripts",
    ImportWithdrawn: "withdrawn_imports",
}

FIRST_FORMAT_WITH_SEATS = 3
"""Earlier formats do not record whether own words came from a player's seat."""


def find_event_lever(event: Event) -> Lever | None:
    """Return the lever that `event` is, if any. Assigning a character's player is not one."""
    if isinstance(event, CharacterChanged) and event.changes_only_player:
        return None
    return LEVER_BY_EVENT_TYPE.get(type(event))


def is_amendment_a_lever(target: Event) -> bool:
    """Return whether amending `target` can change the stated purpose of a roll or an action."""
    return not isinstance(target, Noted | Posted | SceneStarted | Starred)


def has_words_without_seat(command_event: CommandRecorded[Any]) -> bool:
    """Return whether `command_event` has own words that were not sent from a player's seat.

    Whoever holds the ledger can try such words on a copy of it, and submit those that roll best.
    """
    is_recorded = command_event.format >= FIRST_FORMAT_WITH_SEATS
    return is_recorded and bool(command_event.own_words) and not command_event.player_seat


def list_roll_levers(roll: Rolled, *, words_without_seat: bool) -> list[Lever]:
    """Return the levers that `roll` used. It is unwitnessed if no player contributed entropy.

    `words_without_seat` is the result of `has_words_without_seat` for the command that supplied the
    roll's own words.
    """
    levers: list[Lever] = []
    has_player_words = roll.words and not words_without_seat
    if roll.dice and roll.source == "ledger" and not (roll.call or has_player_words or roll.kept):
        levers.append("unwitnessed")
    if roll.blind and roll.dice and not roll.origin:
        levers.append("secret_rolls")
    for part in roll.parts:
        if part.code == "bonus":
            return [*levers, "bonuses"]
    return levers


def find_command_lever(
    command_event: CommandRecorded[Any], *, has_play_started: bool
) -> Lever | None:
    """Return the lever that the command is, if any.

    A definition counts only if `has_play_started`, which is true from the start of the first
    session.
    """
    if type(command_event.command) is Kill:
        return "kills"
    return "definitions" if has_play_started and command_event.command.type == "define" else None
