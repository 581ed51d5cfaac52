"""Checks: one or more characters roll a stat, optionally against a target number or an opponent."""

from collections.abc import Sequence
from functools import partial

from msgspec import field

from rollbook.domain.core import limits
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import CharacterEvent, ConcealableCommand, Event
from rollbook.domain.core.message import Flag, Hint
from rollbook.domain.core.revisions import EVENT_COUNT_LEAKS_SECRET_CHECK
from rollbook.domain.d100.padding import CommandLength, pad_command
from rollbook.domain.d100.rolls import (
    D100,
    EXERTION_TARGET,
    check_bonus,
    check_words_have_one_roller,
    has_typed_faces,
    is_failed_exertion_roll,
    is_roll_for,
    needs_exertion_roll,
    roll_exertion_if_needed,
    roll_stat,
    wins_contest,
)
from rollbook.domain.d100.sheet import D100State, Sheet, Stat
from rollbook.domain.decision import Decision
from rollbook.domain.dice.typed_dice import TypedDice, describe_roll
from rollbook.domain.rules.conditions import select_living
from rollbook.domain.system import Rules


class Check(ConcealableCommand, frozen=True, tag="check"):
    """Make a check. The characters in `also` then make the same one.

    An opponent gets no `bonus`.
    """

    character_id: int = field(name="who")
    stat: Stat
    target: int | None = None
    against: tuple[int, Stat] | None = None
    bonus: int = 0
    also: tuple[int, ...] = ()

    @property
    def actor_id(self) -> int | None:
        return None if self.also else self.character_id

    @property
    def actor_ids(self) -> tuple[int, ...]:
        return (self.character_id, *self.also)

    def should_attach_intent(self, event: Event) -> bool:
        return is_roll_for(event, "check") or is_failed_exertion_roll(event)


class Checked(CharacterEvent, frozen=True, tag="checked"):
    stat: Stat
    total: int
    needed: int
    success: bool


class Contested(CharacterEvent, frozen=True, tag="contested"):
    """An opposed check. `opposing` is None if the opponent failed their exertion roll."""

    against: int
    total: int
    opposing: int | None
    success: bool

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        return (self.character_id, self.against)


def needs_exertion_for_check(game: D100State, sheet: Sheet, stat: Stat) -> bool:
    """Return whether a check of `stat` needs an exertion roll. Reaction and Resistance never do."""
    return stat not in ("reaction", "resistance") and needs_exertion_roll(game, sheet)


def list_checking_characters(game: D100State, command: Check) -> list[Sheet]:
    """Return the sheets of the characters who make the check.

    Dead members of a group are skipped.
    """
    return (
        select_living(game, command.actor_ids)
        if command.also
        else [game.get_character(command.character_id)]
    )


def validate_check(game: D100State, command: Check) -> None:
    sheets = list_checking_characters(game, command)
    for sheet in sheets:
        sheet.check_can_roll(command.stat)
    check_bonus(command.bonus)
    if command.target is not None:
        limits.parse_integer(command.target, Flag("--target", "The target number"))
    if command.against:
        if command.target is not None:
            raise Refused("A check is against a target or against someone else. Give one of them.")
        opponent = game.get_character(command.against[0])
        if opponent in sheets:
            raise Refused(f"{opponent.name} cannot oppose themselves. Name someone else.")
        opponent.check_can_roll(command.against[1])


def resolve_check(decision: Decision[D100State], command: Check) -> None:
    validate_check(decision.game, command)
    check_words_have_one_roller(command)
    sheets = list_checking_characters(decision.game, command)
    if command.against:
        _check_opponents_dice(decision.game, command, sheets, command.against)
    for sheet in sheets:
        _resolve_character_check(decision, sheet, command)
    if command.privacy != "P" and not decision.uses_old_rule(EVENT_COUNT_LEAKS_SECRET_CHECK):
        pad_command(decision, _compute_max_length(decision, command, sheets))


def _resolve_character_check(decision: Decision[D100State], sheet: Sheet, command: Check) -> None:
    total, roll = _roll_check(decision, sheet, command.stat, None, command.bonus)
    if total is None:
        return
    if command.against:
        opponent = decision.game.get_character(command.against[0])
        opposing_total, opposing_roll = _roll_check(decision, opponent, command.against[1], roll)
        success = opposing_total is None or wins_contest(decision.game, total, opposing_total)
        decision.emit(
            Contested(sheet.id, opponent.id, total, opposing_total, success), opposing_roll
        )
    elif (target_number := command.target) is not None:
        decision.emit(
            Checked(sheet.id, command.stat, total, target_number, total >= target_number), roll
        )


def _roll_check(
    decision: Decision[D100State], sheet: Sheet, stat: Stat, cause: Event | None, bonus: int = 0
) -> tuple[int | None, Event | None]:
    """Roll `stat` after any exertion roll.

    Return the total (None if the exertion roll fails) and the last event.
    """
    if needs_exertion_for_check(decision.game, sheet, stat):
        can_act, cause = roll_exertion_if_needed(decision, sheet, cause)
        if not can_act:
            return None, cause
    return roll_stat(decision, sheet, stat, "check", cause, bonus)


def _compute_max_length(
    decision: Decision[D100State], command: Check, sheets: Sequence[Sheet]
) -> CommandLength:
    """Return the length that the check has if every exertion roll succeeds."""
    attempts = [(sheet, command.stat) for sheet in sheets]
    if command.against:
        opponent_id, opponent_stat = command.against
        attempts += [(decision.game.get_character(opponent_id), opponent_stat)] * len(sheets)
    event_count = len(sheets) if command.against or command.target is not None else 0
    ledger_roll_count = 0
    for sheet, stat in attempts:
        needs_exertion = needs_exertion_for_check(decision.game, sheet, stat)
        event_count += 3 if needs_exertion else 1  # An exertion roll and its result add 2.
        if not decision.typed_dice.is_used_for(sheet):
            ledger_roll_count += 2 if needs_exertion else 1
    return CommandLength(event_count, ledger_roll_count)


def _check_opponents_dice(
    game: D100State, command: Check, sheets: Sequence[Sheet], against: tuple[int, Stat]
) -> None:
    """Raise `Refused`, before any roll, if the opponent's typed faces could turn out to be wrong.

    The opponent rolls only against characters who pass their exertion roll. Refusing at that point
    would leak the result of a ledger roll without recording it.
    """
    opponent, opponent_stat = game.get_character(against[0]), against[1]
    if opponent.table_dice and not has_typed_faces(command, opponent):
        raise Refused(
            f"{opponent.name} rolls physical dice.",
            Hint(
                t"Give their faces with {Flag('--dice')} NAME=FACES, or use {Flag('--dice')} ask.",
                form="The GM must enter their faces.",
            ),
            code="wrong-dice",
        )
    may_fail_exertion = [
        sheet
        for sheet in sheets
        if needs_exertion_for_check(game, sheet, command.stat)
        and not has_typed_faces(command, sheet)
    ]
    if not (may_fail_exertion and opponent.id in dict(command.dice_of)):
        return
    if len(sheets) > 1:
        raise Refused(
            f"How often {opponent.name} rolls depends on {may_fail_exertion[0].name}'s exertion "
            f"roll. Give {may_fail_exertion[0].name}'s faces too, or a check of their own.",
            code="wrong-dice",
        )
    _check_face_count(game, command, opponent, opponent_stat)


def _check_face_count(game: D100State, command: Check, sheet: Sheet, stat: Stat) -> None:
    """Raise `Refused` unless the character's typed faces are exactly those that one check needs."""
    typed_dice = TypedDice(command)

    def take_face(purpose: str) -> int:
        return typed_dice.take_faces(
            sheet, (D100.sides,), partial(describe_roll, sheet, purpose, [D100], ())
        )[0]

    can_act = True
    if needs_exertion_for_check(game, sheet, stat):
        can_act = take_face("exertion") + sheet.resistance >= EXERTION_TARGET
    if can_act:
        take_face("check")
    typed_dice.check_all_used()


RULES: Rules = {Check: resolve_check}
EVENTS = (Checked, Contested)
