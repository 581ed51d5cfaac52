"""Rolling notation, a named roll or a stat: alone, against a number, or against someone's stat."""

from typing import Self

from msgspec import field
from msgspec.structs import replace

from rollbook.domain.core import limits
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import ConcealableCommand, Event, omit_none
from rollbook.domain.core.message import Flag
from rollbook.domain.decision import Decision
from rollbook.domain.freeform.definition import Definition
from rollbook.domain.freeform.rolls.modifiers import (
    build_save_spec,
    is_save_text,
    list_roll_modifiers,
    modify_spec,
)
from rollbook.domain.freeform.rolls.outcomes import judge_roll, summarize_roll
from rollbook.domain.freeform.rolls.specs import (
    Goal,
    RollSpec,
    build_opposed_goal,
    parse_goal,
    parse_roll_spec,
)
from rollbook.domain.freeform.rolls.weapons import is_test_roll
from rollbook.domain.freeform.state import FreeformState, Sheet
from rollbook.domain.rules.redaction import redact_notation
from rollbook.domain.system import Rules

MAX_REPETITIONS = 100


class Check(ConcealableCommand, frozen=True, tag="check"):
    """Roll `times` times for each character.

    `target` and `under` are each a number or the name of one of the roller's stats. `against` is an
    opponent's id and the name of their stat.
    """

    roll: str
    character_ids: tuple[int, ...] = field(default=(), name="who")
    times: int = 1
    target: str = ""
    under: str = ""
    against: tuple[int, str] | None = None

    @property
    def actor_id(self) -> int | None:
        return self.character_ids[0] if len(self.character_ids) == 1 else None

    @property
    def actor_ids(self) -> tuple[int, ...]:
        return self.character_ids

    def redact(self, game: FreeformState) -> Self:
        sheet = game.get_character(self.character_ids[0]) if self.character_ids else None
        roll = redact_notation(
            self.roll, lambda text: _parse_check(game.definition, sheet, text).formula
        )
        return replace(super().redact(game), roll=roll)


class Checked(Event, frozen=True, tag="checked"):
    """The outcome of a check.

    `name` is the sheet key that was rolled, and `band` the band's name.
    """

    total: int
    success: bool | None
    character_id: int | None = field(default=None, name="who")
    name: str = ""
    goal: Goal | None = None
    band: str = ""

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        return omit_none(self.character_id, self.goal.of if self.goal else None)


def build_check_spec(game: FreeformState, command: Check, sheet: Sheet | None) -> RollSpec:
    """Return the roll that `command` specifies for `sheet`, with the command's goal."""
    spec = _parse_check(game.definition, sheet, command.roll)
    if sum(map(bool, (command.target, command.under, command.against))) > 1:
        raise Refused(
            "A roll takes only one target number. Give a target, one to roll under, or a stat."
        )
    if command.against:
        opponent, key = game.get_character(command.against[0]), command.against[1]
        return spec._replace(goal=build_opposed_goal(game.definition, spec, opponent, key))
    if goal_text := command.target or command.under:
        return spec.with_goal(parse_goal(sheet, goal_text, under=bool(command.under)))
    return spec


def _parse_check(definition: Definition, sheet: Sheet | None, text: str) -> RollSpec:
    """Parse `text`. Conditions modify a stat or a named test, and never plain notation."""
    if sheet and is_save_text(definition, text):
        return build_save_spec(definition, sheet, text)
    spec = parse_roll_spec(definition, sheet, text)
    if not (sheet and spec.name and sheet.condition_sources):
        return spec
    is_amount = spec.name in sheet.rolls and not is_test_roll(definition, sheet, spec.name)
    kind = "hit" if "hit" in spec.name.split("-") else "" if is_amount else "check"
    return modify_spec(spec, list_roll_modifiers(sheet, kind, spec.name))


def resolve_check(decision: Decision[FreeformState], command: Check) -> None:
    game = decision.game
    times = limits.parse_integer(
        command.times, Flag("--times", "The number of times"), 1, MAX_REPETITIONS
    )
    limits.parse_integer(
        times * len(command.character_ids), "The number of rolls", 0, limits.MAX_DICE
    )
    if command.words and len(command.character_ids) > 1:
        raise Refused("Own words apply to only one character's roll. Roll for one at a time.")
    rollers: list[Sheet | None] = [
        game.get_character(character_id) for character_id in command.character_ids
    ] or [None]
    for sheet, spec in [(sheet, build_check_spec(game, command, sheet)) for sheet in rollers]:
        for _ in range(times):
            roll_check(decision, sheet, spec)


def roll_check(
    decision: Decision[FreeformState],
    sheet: Sheet | None,
    spec: RollSpec,
    cause: Event | int | None = None,
) -> Checked | None:
    """Roll `spec`. If it has a goal or matches a band, emit and return its outcome."""
    formula = spec.formula
    if formula.comment == decision.command_event.command.intent:
        formula = replace(formula, comment="")  # As the label, it would repeat `intent`.
    roll = decision.roll_formula(sheet, "check", formula, label=spec.name, cause=cause)
    summary = summarize_roll(formula, roll)
    (success, band), goal = judge_roll(decision, summary, spec.goal, is_attack=False)
    if not (goal or band):
        return None
    character_id, band_name = sheet.id if sheet else None, band.name if band else ""
    return decision.emit(
        Checked(summary.total, success, character_id, spec.name, goal, band_name), roll
    )


RULES: Rules = {Check: resolve_check}
EVENTS = (Checked,)
