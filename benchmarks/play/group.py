"""The base class that simulates a group's play, session after session, in any game."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from random import Random
from typing import Any, ClassVar

from msgspec.structs import replace

from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import Command, Event, RollingCommand
from rollbook.domain.core.state import AnyGameState, Session
from rollbook.domain.rules.characters import AddCharacter, Retire, TraitPairs
from rollbook.domain.rules.conditions import AddCondition, EndCondition
from rollbook.domain.rules.corrections import GiveRuling, RaiseDispute
from rollbook.domain.rules.fights import EndFight, StartFight, list_standing_sides
from rollbook.domain.rules.game_time import PassTime, Rest
from rollbook.domain.rules.rolls import Roll
from rollbook.domain.rules.sessions import Mix
from rollbook.domain.rules.story import Note
from rollbook.ledger.draft import Author, Draft, Environment
from rollbook.ledger.lookups.command_inputs import build_undo_command, require_citable_event

HERO_NAMES = ("Ada", "Boris", "Carmen", "Dmitri", "Edith", "Farouk")
FOE_NAMES = tuple(f"{kind} {number}" for kind in ("Cultist", "Ghoul") for number in range(1, 8))

DEFAULT_SESSION_LENGTH = 800
"""A session ends after this many events, as soon as no fight is in progress."""


class PlaySimulator(ABC):
    """Generates commands for a campaign.

    Each command depends only on the seed and the state, so play can continue after any undo,
    restart or failed write. `environment` supplies the campaign's clock and random bytes.
    """

    game: ClassVar[str]

    def __init__(self, seed: int, session_length: int = DEFAULT_SESSION_LENGTH) -> None:
        self.random, self.session_length = Random(seed), session_length
        self.environment = Environment(lambda: self._clock, self.random.randbytes)
        self._clock = datetime(2026, 1, 2, 19, tzinfo=UTC)

    def play_next_command(self, draft: Draft) -> Sequence[Event]:
        """Generate commands until the rules accept one, and return its events."""
        self._clock += timedelta(seconds=self.random.randint(5, 90))
        for _ in range(1_000):
            with suppress(Refused):
                return draft.execute(*self._assign_author(draft, self._choose_command(draft)))
        raise AssertionError(f"At #{draft.get_head()}, 1,000 consecutive commands were refused.")

    @abstractmethod
    def generate_traits(self) -> TraitPairs:
        """Return the sheet values of a new character."""

    @abstractmethod
    def choose_fight_command(self, game: Any, sides: Sequence[Sequence[int]]) -> Command:
        """Return the next command of a fight in which `sides` are still standing."""

    @abstractmethod
    def choose_recovery_command(self, sheet: Any) -> Command | None:
        """Return the command that the character of `sheet` needs between fights, if any."""

    @abstractmethod
    def choose_skill_check(self, character_id: int) -> Command:
        """Return a skill check for `character_id`."""

    def roll_chance(self, probability: float) -> bool:
        """Return True with the given `probability`."""
        return self.random.random() < probability

    def build_player_request(self, player: str, command: RollingCommand) -> tuple[Command, Author]:
        """Return `command` and its author as a player's page sends them,
        with a new id and words.
        """
        words, id = self.random.randbytes(16).hex(), self.random.randbytes(8).hex()
        return replace(command, words=words), Author(player, id, command.type, is_gm=False)

    def _assign_author(self, draft: Draft, command: Command) -> tuple[Command, Author]:
        """Return `command` with its author.

        Players send their characters' rolls. The GM sends everything else, including secret rolls
        and physical dice.
        """
        if not isinstance(command, RollingCommand) or command.dice or command.privacy != "P":
            return command, Author()
        if command.actor_id is None or not (
            player := draft.game.get_character(command.actor_id).player
        ):
            return command, Author()
        return self.build_player_request(player, command)

    def _choose_command(self, draft: Draft) -> Command:
        game, session = draft.game, draft.get_current_history().record.session
        if session is None:
            self._clock = self._clock.replace(hour=19, minute=0) + timedelta(days=3)
            return draft.build_start_session("Game night")
        if session.n == draft.get_head():
            return Mix(self.random.randbytes(4).hex())
        if self.roll_chance(0.01):
            return self._choose_undo(draft, session)
        if self.roll_chance(0.03):
            return self._choose_incidental_command(draft, session)
        if game.fight:
            sides = list_standing_sides(draft.system, game)
            return (
                EndFight()
                if len(sides) < 2 or self.roll_chance(0.01)
                else self.choose_fight_command(game, sides)
            )
        if draft.get_head() - session.n >= self.session_length:
            return draft.build_end_session()
        return self._choose_upkeep_command(game) or self._choose_exploration_command(game)

    def _choose_undo(self, draft: Draft, session: Session) -> Command:
        """Return an undo of the last command or, occasionally, of up to 60 events."""
        if self.roll_chance(0.85):
            return build_undo_command(draft)
        start = max(session.n, draft.get_head() - self.random.randint(1, 60))
        return build_undo_command(draft, start, "Wrong target")

    def _choose_incidental_command(self, draft: Draft, session: Session) -> Command:
        """Return a ruling, a dispute, a note or a free roll."""
        if disputes := draft.get_current_history().record.disputes:
            return GiveRuling(disputes[0].n, "uphold", "The dice stand")
        if self.roll_chance(0.05):
            event = require_citable_event(draft, self.random.randint(session.n, draft.get_head()))
            return RaiseDispute(event.n, "That cannot be right")
        is_secret = self.roll_chance(0.3)
        if self.roll_chance(0.5):
            return Note("The cellar door is barred from the inside.", is_secret)
        notation = self.random.choice(("d20", "2d6+1", "4d6kh3", "d%"))
        return Roll(notation, label="luck", secret=is_secret)

    def _choose_upkeep_command(self, game: AnyGameState) -> Command | None:
        """Return a command that retires dead characters,
        replaces them or helps one recover, if any.
        """
        sheets = _list_simulated_characters(game)
        if dead_ids := tuple(sheet.id for sheet in sheets if sheet.dead):
            return Retire(dead_ids)
        existing_names = {sheet.name for sheet in sheets}
        for name in (*HERO_NAMES, *FOE_NAMES):
            if name not in existing_names:
                role = ("npc", "yes") if name in FOE_NAMES else ("player", name.lower())
                return AddCharacter(name, (*self.generate_traits(), role))
        return next(filter(None, map(self.choose_recovery_command, sheets)), None)

    def _choose_exploration_command(self, game: AnyGameState) -> Command:
        hero_ids = tuple(sheet.id for sheet in _list_simulated_characters(game) if not sheet.npc)
        foe_ids = [sheet.id for sheet in _list_simulated_characters(game) if sheet.npc]
        hero = game.characters[self.random.choice(hero_ids)]
        if self.roll_chance(0.06):
            encountered_ids = self.random.sample(foe_ids, self.random.randint(3, len(foe_ids)))
            return StartFight("Ambush", (hero_ids, tuple(encountered_ids)))
        if self.roll_chance(0.05):
            return Rest(hero_ids, self.random.choice(("short", "meditation", "night")))
        if self.roll_chance(0.05):
            return (EndCondition if hero.conditions else AddCondition)((hero.id,), "cursed")
        return (
            PassTime(self.random.randint(5, 120))
            if self.roll_chance(0.1)
            else self.choose_skill_check(hero.id)
        )


def _list_simulated_characters(game: AnyGameState) -> list[Any]:
    """Return the characters named in `HERO_NAMES` and `FOE_NAMES`. All others are ignored."""
    return [sheet for sheet in game.characters.values() if sheet.name in HERO_NAMES + FOE_NAMES]
