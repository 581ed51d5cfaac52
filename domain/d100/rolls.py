"""Rolling a stat with any bonus, comparing totals, and the exertion roll before an action."""

from rollbook.domain.core import limits
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import CharacterEvent, Event, Part, RollingCommand
from rollbook.domain.core.message import Flag, Hint
from rollbook.domain.core.roll import Rolled
from rollbook.domain.d100.house_rules import EXERTION, TIES
from rollbook.domain.d100.sheet import RECOVERED_HEALTH, D100State, Sheet, Stat
from rollbook.domain.decision import Decision
from rollbook.domain.dice import DiceSpec

EXERTION_TARGET = 60
MAX_BONUS = 100
D100 = DiceSpec(1, 100)


class Exerted(CharacterEvent, frozen=True, tag="exerted"):
    """The result of an exertion roll. The character can act only if `total` reaches `needed`."""

    total: int
    needed: int
    success: bool


def roll_stat(
    decision: Decision[D100State],
    sheet: Sheet,
    stat: Stat,
    purpose: str,
    cause: Event | int | None,
    bonus: int = 0,
) -> tuple[int, Event]:
    """Roll d100 + `stat` + `bonus`. Return the total and the roll event."""
    parts = [Part(stat, sheet.get_stat(stat), sheet.get_power_name(stat))]
    if bonus:
        parts.append(Part("bonus", bonus))
    roll = decision.roll(sheet, purpose, [D100], parts=tuple(parts), cause=cause)
    return roll.faces[0] + sheet.get_stat(stat) + bonus, roll


def check_bonus(bonus: int) -> None:
    limits.parse_integer(bonus, Flag("--bonus", "The bonus"), -MAX_BONUS, MAX_BONUS)


def check_words_have_one_roller(command: RollingCommand) -> None:
    if command.words and command.actor_id is None:
        raise Refused(
            "Own words apply to only one character's roll.",
            Hint(
                t"Name one, or drop {Flag('--words')}.",
                form="Choose one character, or roll without words.",
            ),
        )


def has_typed_faces(command: RollingCommand, sheet: Sheet) -> bool:
    """Return whether `command` includes the character's faces, or prompts the GM for them."""
    return bool(command.dice or command.ask) or sheet.id in dict(command.dice_of)


def is_roll_for(event: Event, purpose: str) -> bool:
    return isinstance(event, Rolled) and event.purpose == purpose


def wins_contest(game: D100State, total: int, opposing_total: int) -> bool:
    """Return whether `total` beats `opposing_total`. The house rule `ties` decides equal totals."""
    return total > opposing_total or (
        total == opposing_total and TIES.get_value(game) == "attacker"
    )


def needs_exertion_roll(game: D100State, sheet: Sheet) -> bool:
    """Return whether the character must pass an exertion roll before acting.

    The dying must, and so must the revived below 25 Health. The house rule `exertion` can extend
    this to everyone below 25.
    """
    if sheet.health >= RECOVERED_HEALTH:
        return False
    return sheet.health < 0 or sheet.revived or EXERTION.get_value(game) == "below-25"


def roll_exertion_if_needed(
    decision: Decision[D100State], sheet: Sheet, cause: Event | None
) -> tuple[bool, Event | None]:
    """Return whether the character can act, and the event to use as the action's cause."""
    if not needs_exertion_roll(decision.game, sheet):
        return True, cause
    total, roll = roll_stat(decision, sheet, "resistance", "exertion", cause)
    exerted = decision.emit(
        Exerted(sheet.id, total, EXERTION_TARGET, total >= EXERTION_TARGET), roll
    )
    return exerted.success, exerted


def is_failed_exertion_roll(event: Event) -> bool:
    if not (isinstance(event, Rolled) and event.purpose == "exertion"):
        return False
    return (event.total or 0) < EXERTION_TARGET


EVENTS = (Exerted,)
