"""Fights: who is in one, and on which side. A fight lasts until `fight end`."""

from collections.abc import Sequence
from typing import Literal

from msgspec import field
from msgspec.structs import replace

from rollbook.domain.core import limits, names
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import CharacterGameEvent, Command, GameEvent
from rollbook.domain.core.message import CommandLine, Flag, Hint
from rollbook.domain.core.revisions import DOWNED_CHARACTERS_CAN_FLEE
from rollbook.domain.core.state import AnyGameState, Character, Fight
from rollbook.domain.decision import AnyDecision
from rollbook.domain.rules.conditions import expire_round_conditions
from rollbook.domain.system import AnyGameSystem, Rules

LeaveManner = Literal["leave", "surrender", "flee"]
Sides = tuple[tuple[int, ...], ...]


class StartFight(Command, frozen=True, tag="fight-start"):
    """Start a fight. A single side is split into players and NPCs, or else into individuals."""

    title: str
    sides: Sides


class JoinFight(Command, frozen=True, tag="fight-join"):
    character_ids: tuple[int, ...] = field(name="who")
    ally: int | None = None


class LeaveFight(Command, frozen=True, tag="fight-leave"):
    character_ids: tuple[int, ...] = field(name="who")
    manner: LeaveManner = "leave"


class EndFight(Command, frozen=True, tag="fight-end"):
    pass


class FightStarted(GameEvent, frozen=True, tag="fight-started"):
    number: int
    title: str
    sides: Sides

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        return tuple(character_id for side in self.sides for character_id in side)

    def apply(self, game: AnyGameState) -> AnyGameState:
        sides = {
            character_id: side
            for side, members in enumerate(self.sides, 1)
            for character_id in members
        }
        fight = Fight(self.n, self.number, self.title, sides)
        return replace(game, fights=self.number, fight=fight)


class FightJoined(CharacterGameEvent, frozen=True, tag="fight-joined"):
    side: int

    def apply(self, game: AnyGameState) -> AnyGameState:
        fight = require_fight(game)
        return replace(
            game, fight=replace(fight, sides={**fight.sides, self.character_id: self.side})
        )


class FightLeft(CharacterGameEvent, frozen=True, tag="fight-left"):
    manner: LeaveManner

    def apply(self, game: AnyGameState) -> AnyGameState:
        fight = require_fight(game)
        sides = {
            character_id: side
            for character_id, side in fight.sides.items()
            if character_id != self.character_id
        }
        return replace(game, fight=replace(fight, sides=sides))


class FightEnded(GameEvent, frozen=True, tag="fight-ended"):
    """The fight ended. `standing` holds the ids of those who were not down, grouped by side."""

    number: int
    standing: Sides

    def apply(self, game: AnyGameState) -> AnyGameState:
        return replace(game, fight=None)


def require_fight(game: AnyGameState) -> Fight:
    if game.fight is None:
        raise Refused(
            "There is no fight.",
            Hint(
                t"Begin one with {CommandLine('fight start TITLE NAME... vs NAME...')}.",
                form="The GM must start one first.",
            ),
        )
    return game.fight


def list_standing_sides(system: AnyGameSystem, game: AnyGameState) -> Sides:
    """Return the ids of the combatants who are not down, for each side that has any."""
    sides: dict[int, list[int]] = {}
    for character_id, side in require_fight(game).sides.items():
        if not system.is_down(game.characters[character_id]):
            sides.setdefault(side, []).append(character_id)
    return tuple(tuple(members) for members in sides.values())


def start_fight(decision: AnyDecision, command: StartFight) -> None:
    if fight := decision.game.fight:
        raise Refused(
            f"The fight {fight.title!r} is still on.",
            Hint(t"Close it with {CommandLine('fight end')}.", form="The GM must end it first."),
        )
    title = limits.validate_text(command.title, "A title")
    combatants = [
        _get_living_combatant(decision.game, character_id)
        for side in command.sides
        for character_id in side
    ]
    if len(combatants) < 2 or not all(command.sides):
        raise Refused(
            Hint(
                t"A fight needs someone on each of two sides: "
                t"{CommandLine('fight start TITLE A vs B')}.",
                form="A fight needs someone on each of two sides.",
            )
        )
    _check_combatant_limit(len(combatants))
    for index, sheet in enumerate(combatants):
        if sheet in combatants[:index]:
            raise Refused(f"{sheet.name} is on two sides. Name each character once.")
    if (
        namesake := names.find_character_by_name(decision.game, title)
    ) and namesake not in combatants:
        decision.warn(
            f"{namesake.name} is taken as the title, and is not in the fight.",
            Hint(
                t"{CommandLine('fight join')} brings them in, or {CommandLine('undo')} and "
                t"give a title first."
            ),
        )
    decision.require_session()  # Refuses if none is open.
    sides = command.sides if len(command.sides) > 1 else _assign_default_sides(combatants)
    started = decision.emit(FightStarted(decision.game.fights + 1, title, sides))
    decision.system.on_fight_started(decision, started)


def join_fight(decision: AnyDecision, command: JoinFight) -> None:
    fight = require_fight(decision.game)
    if command.ally is not None and command.ally not in fight.sides:
        raise Refused(
            f"{decision.game.get_character(command.ally).name} is not in the fight. "
            "Name an ally who is."
        )
    for character_id in command.character_ids:
        add_to_fight(
            decision, character_id, None if command.ally is None else fight.sides[command.ally]
        )


def add_to_fight(decision: AnyDecision, character_id: int, side: int | None = None) -> None:
    """Add a character to the fight, on `side` if it is given.

    Otherwise an NPC joins the NPCs, and a player's character the players. If those are not all on
    one side, the newcomer gets a new side.
    """
    fight, sheet = require_fight(decision.game), _get_living_combatant(decision.game, character_id)
    if character_id in fight.sides:
        raise Refused(f"{sheet.name} is already in the fight.")
    _check_combatant_limit(len(fight.sides) + 1)
    allied_sides = {
        other_side
        for other_id, other_side in fight.sides.items()
        if decision.game.characters[other_id].npc == sheet.npc
    }
    decision.emit(
        FightJoined(
            character_id,
            side or (allied_sides.pop() if len(allied_sides) == 1 else get_next_side_number(fight)),
        )
    )


def ensure_both_in_fight(decision: AnyDecision, attacker: Character, target: Character) -> None:
    """Start a fight if there is none. Add `attacker` or `target` to it, on opposing sides."""
    if decision.game.fight is None:
        title = f"{attacker.name} against {target.name}"
        start_fight(decision, StartFight(title, ((attacker.id,), (target.id,))))
    for character_id, opponent_id in ((attacker.id, target.id), (target.id, attacker.id)):
        fight = decision.game.fight
        if fight is None or character_id in fight.sides:
            continue
        if opponent_id in fight.sides:
            other_sides = set(fight.sides.values()) - {fight.sides[opponent_id]}
            add_to_fight(
                decision,
                character_id,
                other_sides.pop() if len(other_sides) == 1 else get_next_side_number(fight),
            )
        else:
            add_to_fight(decision, character_id)


def get_next_side_number(fight: Fight) -> int:
    return max(fight.sides.values(), default=0) + 1


def leave_fight(decision: AnyDecision, command: LeaveFight) -> None:
    for character_id in command.character_ids:
        if character_id not in require_fight(decision.game).sides:
            raise Refused(f"{decision.game.get_character(character_id).name} is not in the fight.")
    leaving_ids = command.character_ids
    if command.manner == "flee" and not decision.uses_old_rule(DOWNED_CHARACTERS_CAN_FLEE):
        leaving_ids = _select_able_to_flee(decision, command.character_ids)
    decision.system.remove_from_fight(
        decision,
        {character_id: FightLeft(character_id, command.manner) for character_id in leaving_ids},
    )


def _select_able_to_flee(decision: AnyDecision, character_ids: Sequence[int]) -> tuple[int, ...]:
    """Return the ids of those who can flee, and warn about the rest. Refuse if none can flee."""
    sheets = [decision.game.get_character(character_id) for character_id in character_ids]
    able_ids = tuple(sheet.id for sheet in sheets if decision.system.can_flee(sheet))
    if unable_names := [sheet.name for sheet in sheets if sheet.id not in able_ids]:
        message = (
            f"{names.format_list(unable_names)} {'is' if len(unable_names) == 1 else 'are'} down, "
            "and cannot flee."
        )
        if not able_ids:
            raise Refused(
                message,
                Hint(
                    t"To take them out anyway, drop {Flag('--flee')}.",
                    form="Take them out another way.",
                ),
            )
        decision.warn(message)
    return able_ids


def end_fight(decision: AnyDecision, _: EndFight) -> None:
    ended = FightEnded(
        require_fight(decision.game).number, list_standing_sides(decision.system, decision.game)
    )
    decision.system.on_fight_ending(decision)
    expire_round_conditions(decision, decision.game.characters)
    decision.emit(ended)


def _assign_default_sides(combatants: Sequence[Character]) -> Sides:
    player_ids = tuple(sheet.id for sheet in combatants if not sheet.npc)
    npc_ids = tuple(sheet.id for sheet in combatants if sheet.npc)
    return (
        (player_ids, npc_ids)
        if player_ids and npc_ids
        else tuple((sheet.id,) for sheet in combatants)
    )


def _get_living_combatant(game: AnyGameState, character_id: int) -> Character:
    sheet: Character = game.get_character(character_id)
    if sheet.dead:
        raise Refused(f"{sheet.name} is dead, and cannot fight. Leave them out.")
    return sheet


def _check_combatant_limit(combatant_count: int) -> None:
    if combatant_count > limits.MAX_COMBATANTS:
        raise Refused(f"A fight has at most {limits.MAX_COMBATANTS} combatants.", code="limit")


RULES: Rules = {
    StartFight: start_fight,
    JoinFight: join_fight,
    LeaveFight: leave_fight,
    EndFight: end_fight,
}
EVENTS = (FightStarted, FightJoined, FightLeft, FightEnded)


def is_foe(game: AnyGameState, sheet: Character, other: Character) -> bool:
    """Return whether `other` is on another side. Outside a fight, heroes and NPCs are the sides."""
    sides = game.fight.sides if game.fight else {}
    if sheet.id in sides:
        return sides.get(other.id) not in (None, sides[sheet.id])
    return other.npc != sheet.npc


def is_fighting_beside_hero(game: AnyGameState, character_id: int | None) -> bool:
    """Return whether the character is in the fight, on a side that has a hero."""
    sides = game.fight.sides if game.fight else {}
    return character_id in sides and any(
        side == sides[character_id] and not game.characters[other_id].npc
        for other_id, side in sides.items()
    )
