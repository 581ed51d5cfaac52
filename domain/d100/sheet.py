"""The d100 character sheet, and the attacks that are waiting for a defence."""

from typing import Literal, get_args

from msgspec import field
from msgspec.structs import replace

from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import GameEvent
from rollbook.domain.core.message import CommandLine, Hint
from rollbook.domain.core.state import Character, GameState, Value

FULL_HEALTH = 200
RECOVERED_HEALTH = 25
WAKING_HEALTH = 1
UNCONSCIOUS_HEALTH = -10
DEATH_HEALTH = -20

Stat = Literal["primary", "secondary", "action", "reaction", "resistance"]
STATS: tuple[Stat, ...] = get_args(Stat)
Power = Literal["primary", "secondary"]
POWERS: tuple[Power, ...] = get_args(Power)

Status = Literal["ok", "dying", "unconscious", "dead"]


class Sheet(Character, frozen=True, kw_only=True):
    """A character. A stat of 0 is one that the character lacks, or has not assigned yet.

    `scores` are rolled but not yet assigned. `witness` is the GM who saw them rolled, and is empty
    for a ready-made character. `bleeding_since` is the game time from which the next lost point of
    Health is counted. `suffered` are the damage types not yet fully healed. `heals` are the powers
    that the GM has marked as healing powers.
    """

    primary: int = 0
    secondary: int = 0
    action: int = 0
    reaction: int = 0
    resistance: int = 0
    primary_power: str = ""
    secondary_power: str = ""
    scores: tuple[int, ...] = ()
    witness: str = ""
    health: int = FULL_HEALTH
    unconscious: bool = False
    revived: bool = False
    bleeding_since: int | None = None
    suffered: tuple[str, ...] = ()
    heals: tuple[Power, ...] = ()

    @property
    def status(self) -> Status:
        if self.dead:
            return "dead"
        if self.unconscious:
            return "unconscious"
        return "dying" if self.health < 0 else "ok"

    def get_stat(self, stat: Stat) -> int:
        value: int = getattr(self, stat)
        return value

    def get_power_name(self, stat: Stat) -> str:
        """Return the name of the power `stat`, or "" if it is unnamed or is not a power."""
        return {"primary": self.primary_power, "secondary": self.secondary_power}.get(stat, "")

    def check_has_stat(self, stat: Stat) -> None:
        if not self.action:
            subcommand = "assign" if self.scores else "roll"
            raise Refused(
                f"{self.name} has no stats yet.",
                Hint(
                    t"Use {CommandLine(f'character {subcommand}')} first.",
                    form=f"They must {subcommand} their scores first.",
                ),
            )
        if not self.get_stat(stat):
            raise Refused(f"{self.name} has no {stat} power. Use a stat that they have.")

    def check_can_roll(self, stat: Stat) -> None:
        if self.dead:
            raise Refused(f"{self.name} is dead, and cannot act.")
        if self.unconscious:
            raise Refused(f"{self.name} is unconscious until healed to {WAKING_HEALTH} Health.")
        self.check_has_stat(stat)
        if stat == "reaction" and self.status == "dying":
            raise Refused(f"{self.name} is dying, and has no Reaction until healed to 0 Health.")


class RolledAttack(Value, frozen=True):
    """An attack that has been rolled. `n` is the number of the event that a `defend` answers.

    `tried` are the allies who stepped in against it and failed their exertion roll.
    """

    n: int
    by: int
    target: int
    total: int
    damage_type: str = ""
    tried: tuple[int, ...] = ()


class D100State(GameState[Sheet], frozen=True, kw_only=True):
    pending_attacks: tuple[RolledAttack, ...] = field(default=(), name="waiting")

    def get_pending_attack(self, target_id: int) -> RolledAttack:
        """Return the oldest pending attack on `target_id`. Raise `Refused` if there is none."""
        for attack in self.pending_attacks:
            if attack.target == target_id:
                return attack
        raise Refused(
            f"No attack is waiting for {self.get_character(target_id).name}.",
            Hint(
                t"One made with {CommandLine('attack NAME TARGET --wait')} would be.",
                form="There is nothing to defend against.",
            ),
        )


class AttackSettled(GameEvent, frozen=True):
    """An event after which the attack numbered `attack_n` is no longer pending."""

    attack_n: int = field(name="blow")
    by: int
    target: int

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        return (self.by, self.target)

    def apply(self, game: D100State) -> D100State:
        if not game.pending_attacks:
            return game
        return replace(
            game,
            pending_attacks=tuple(
                attack for attack in game.pending_attacks if attack.n != self.attack_n
            ),
        )


class AttackLapsed(AttackSettled, frozen=True, tag="attack-lapsed"):
    pass
