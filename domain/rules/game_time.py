"""Passing time and resting. The campaign has one clock."""

from msgspec import field
from msgspec.structs import replace

from rollbook.domain.core import limits
from rollbook.domain.core.clock import RestKind
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import CharacterEvent, Command, GameEvent
from rollbook.domain.core.message import CommandLine, Hint
from rollbook.domain.core.state import AnyGameState
from rollbook.domain.decision import AnyDecision
from rollbook.domain.rules.conditions import expire_round_conditions, expire_timed_conditions
from rollbook.domain.system import Rules


class PassTime(Command, frozen=True, tag="time"):
    minutes: int


class Rest(Command, frozen=True, tag="rest"):
    character_ids: tuple[int, ...] = field(name="who")
    kind: RestKind


class TimePassed(GameEvent, frozen=True, tag="time-passed"):
    minutes: int
    clock: int

    def apply(self, game: AnyGameState) -> AnyGameState:
        return replace(game, clock=self.clock)


class Rested(CharacterEvent, frozen=True, tag="rested"):
    kind: RestKind


def pass_time(decision: AnyDecision, command: PassTime) -> None:
    minutes = limits.parse_integer(command.minutes, "A duration, in minutes,", minimum=1)
    passed = decision.emit(TimePassed(minutes, decision.game.clock + minutes))
    decision.system.on_time_passed(decision, passed)
    character_ids = [
        character_id
        for character_id, sheet in decision.game.characters.items()
        if sheet.condition_sources
    ]
    expire_timed_conditions(decision, character_ids, passed)
    expire_round_conditions(
        decision,
        [
            character_id
            for character_id in character_ids
            if not decision.game.is_in_fight(character_id)
        ],
        passed,
    )


def rest_characters(decision: AnyDecision, command: Rest) -> None:
    if not command.character_ids:
        raise Refused(
            "There is nobody to rest.",
            Hint(
                t"Name a character, or pass time with {CommandLine('time')}.",
                form="Choose a character, or just let time pass.",
            ),
        )
    for character_id in command.character_ids:
        if (sheet := decision.game.get_character(character_id)).dead:
            raise Refused(f"{sheet.name} is dead, and cannot rest. Leave them out.")
    decision.system.check_rest(decision.game, command.character_ids)
    minutes_by_kind = decision.system.get_rest_minutes(decision.game)
    if command.kind not in minutes_by_kind:
        raise Refused(f"This game has no {command.kind}. Choose {' or '.join(minutes_by_kind)}.")
    pass_time(decision, PassTime(minutes_by_kind[command.kind]))
    for character_id in command.character_ids:
        rested = decision.emit(Rested(character_id, command.kind))
        decision.system.on_character_rested(decision, character_id, command.kind, rested)


RULES: Rules = {PassTime: pass_time, Rest: rest_characters}
EVENTS = (TimePassed, Rested)
