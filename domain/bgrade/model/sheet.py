"""The character sheet of B-Grade."""

# ruff: noqa: RUF012 (msgspec gives each struct an empty dictionary of its own)

from typing import Literal, get_args

from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import Part
from rollbook.domain.core.message import CommandLine, Hint
from rollbook.domain.core.state import Character, Value

MAX_DICE = 100
"""The maximum size of a pool, and therefore of any stat, skill or modifier."""

CORE_STATS = ("body", "dex", "knowledge", "spirit")
STATS = (*CORE_STATS, "sense", "command", "charm")
DEFAULT_STAT_VALUE = 2

WoundLevel = Literal["unharmed", "superficial", "serious", "critical", "out-of-action"]
WOUND_LEVELS: tuple[WoundLevel, ...] = get_args(WoundLevel)
Status = Literal["ok", "defeated", "knocked-out", "out-of-action", "dead"]
PenanceKind = Literal["prayer", "meditation", "service", "fast", "quest"]

_KEY_ALIASES = {
    "coordination": "dex",
    "dexterity": "dex",
    "armor": "armour",
    "weapons": "weapon",
    "vigour": "vigor",
}


def canonicalize_key(key: str) -> str:
    """Return the stored spelling of `key`, such as `dex` for `dexterity`."""
    return _KEY_ALIASES.get(key, key)


class ArmourWear(Value, frozen=True):
    """The `shock` and `wounds` that one armour has absorbed, and how many times it was `degraded`.

    Degraded armour absorbs at most `shock_limit` and `wounds_limit` in total.
    """

    shock: int = 0
    wounds: int = 0
    degraded: int = 0
    shock_limit: int = 0
    wounds_limit: int = 0


class Penance(Value, frozen=True):
    """A penance begun at event `n`, which can be finished at the game time `due`.

    `slept` is true once a penance of prayer has had the night's rest that it requires.
    """

    n: int
    kind: PenanceKind
    due: int
    text: str = ""
    slept: bool = False


class MiracleLock(Value, frozen=True):
    """A miracle that failed at event `n`, and cannot be tried again until a penance is done."""

    n: int
    miracle: str
    penance: Penance | None = None


class Sheet(Character, frozen=True, kw_only=True):
    """A character. Weapons, armour and the template are keys of the campaign's definitions.

    `hammer` is the skill that has a Hammer Time die. `threat_stat` is the player's choice of stat
    for melee Threat in non-bulky armour. `ready` is the weapon in hand, and `dropped` are those of
    the `weapons` that are on the floor. `unassessed` is true until the latest wound is treated.
    `knockout` is the number of rounds that must end before the character regains consciousness.
    """

    stats: dict[str, int] = {}
    skills: dict[str, int] = {}
    template: str = ""
    caster: bool = False
    hammer: str = ""
    flaw: str = ""
    religion: str = ""
    threat_stat: str = ""
    weapons: tuple[str, ...] = ()
    ready: str = ""
    dropped: tuple[str, ...] = ()
    armour: str = ""
    wear: dict[str, ArmourWear] = {}
    shock: int = 0
    defeated: bool = False
    wound: WoundLevel = "unharmed"
    unassessed: bool = False
    prone: bool = False
    knockout: int = 0
    cover: int = 0
    bonus_dice: int = 0
    fatigue: int = 0
    locks: tuple[MiracleLock, ...] = ()

    @property
    def status(self) -> Status:
        if self.dead:
            return "dead"
        if self.wound == "out-of-action":
            return "out-of-action"
        if self.knockout:
            return "knocked-out"
        return "defeated" if self.defeated else "ok"

    @property
    def is_down(self) -> bool:
        """Whether the character is defeated, knocked out, out of action or dead."""
        return self.status != "ok"

    @property
    def status_text(self) -> str:
        """The status as it is written in a sentence, such as `knocked out`."""
        return self.status.replace("-", " ")

    @property
    def has_faith(self) -> bool:
        return self.get_skill("faith") >= 1

    @property
    def is_fasting(self) -> bool:
        return any(lock.penance and lock.penance.kind == "fast" for lock in self.locks)

    @property
    def armour_wear(self) -> ArmourWear:
        return self.wear.get(self.armour, _NO_WEAR)

    def get_base_stat(self, stat: str) -> int:
        """Return the value of `stat` before any penalty."""
        return self.stats.get(stat, DEFAULT_STAT_VALUE)

    def get_stat(self, stat: str) -> int:
        """Return the current value of `stat`. A fast reduces Body by 1."""
        value = self.stats.get(stat, DEFAULT_STAT_VALUE)
        if stat == "body" and self.locks and self.is_fasting:
            return max(0, value - 1)
        return value

    def get_skill(self, skill: str) -> int:
        return self.skills.get(skill, 0)

    def list_modifiers(self, code: str) -> list[Part]:
        """Return the conditions' modifiers to `code`, which is `threat`, `resist` or `dice`."""
        return [
            Part("condition", value, source.condition)
            for source in self.list_combined_sources()
            for modifier_code, value in source.modifiers
            if modifier_code == code
        ]

    @property
    def unarmed_skill(self) -> str:
        """Brawl, or Martial Arts if that skill is higher."""
        return (
            "martial-arts" if self.get_skill("martial-arts") > self.get_skill("brawl") else "brawl"
        )

    def find_lock(self, miracle: str) -> MiracleLock | None:
        return next((lock for lock in self.locks if lock.miracle == miracle), None)

    def check_alive(self) -> None:
        if self.dead:
            raise Refused(
                f"{self.name} is dead.",
                Hint(
                    t"If that is a mistake, use {CommandLine('undo')} or {CommandLine('adjust')}.",
                    form="If that is a mistake, the GM can undo or correct it.",
                ),
            )

    def check_can_act(self, *, fighting: bool) -> None:
        """Raise `Refused` if the character is down.

        A defeated character is refused only if `fighting` is true.
        """
        self.check_alive()
        if self.is_down and (fighting or self.status != "defeated"):
            remedy = _HINTS_BY_STATUS[self.status]
            raise Refused(f"{self.name} is {self.status_text}, and cannot act.", remedy)


_NO_WEAR = ArmourWear()
_HINTS_BY_STATUS = {
    "defeated": Hint(
        t"They surrender or flee, with {CommandLine('fight leave')}, unless "
        t"{CommandLine('heal --shock')} rallies them.",
        form="They surrender or flee, unless their shock is healed.",
    ),
    "knocked-out": Hint(
        t"They come round as rounds pass, or outside a fight as {CommandLine('time')} does.",
        form="They come round as rounds pass, or outside a fight as time does.",
    ),
    "out-of-action": Hint(
        t"It takes {CommandLine('heal --wounds')}, a miracle, or {CommandLine('treat')} after the "
        t"fight.",
        form="They need healing, a miracle, or treatment after the fight.",
    ),
}
