"""Opposed rolls: two characters roll, and the one who began the contest must roll higher."""

from msgspec import field

from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import Event, RollingCommand
from rollbook.domain.decision import Decision
from rollbook.domain.freeform.checks import Check, build_check_spec
from rollbook.domain.freeform.rolls.specs import RollSpec
from rollbook.domain.freeform.state import FreeformState, Sheet
from rollbook.domain.system import Rules


class Contest(RollingCommand, frozen=True, tag="contest"):
    character_id: int = field(name="who")
    roll: str
    opponent: int
    opponent_roll: str

    @property
    def actor_id(self) -> int:
        return self.character_id


class Contested(Event, frozen=True, tag="contested"):
    by: int
    opponent: int
    total: int
    opponent_total: int

    @property
    def success(self) -> bool:
        """Whether the character `by` wins. A tie changes nothing, so it is not a win."""
        return self.total > self.opponent_total

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        return (self.by, self.opponent)


def prepare_contest(game: FreeformState, command: Contest) -> list[tuple[Sheet, RollSpec]]:
    if command.character_id == command.opponent:
        raise Refused("An opposed roll needs two different characters.")
    if game.definition.under:
        raise Refused(
            "In this game a stat is rolled under its own number. For an opposed roll, roll for "
            "each of them and compare the outcomes."
        )
    sides = (command.character_id, command.roll), (command.opponent, command.opponent_roll)
    sheets = [(game.get_character(character_id), roll) for character_id, roll in sides]
    return [(sheet, build_check_spec(game, Check(roll), sheet)) for sheet, roll in sheets]


def resolve_contest(decision: Decision[FreeformState], command: Contest) -> None:
    totals, roll = [], None
    for sheet, spec in prepare_contest(decision.game, command):
        roll = decision.roll_formula(sheet, "check", spec.formula, label=spec.name, cause=roll)
        totals.append(roll.total or 0)
    decision.emit(Contested(command.character_id, command.opponent, *totals), roll)


RULES: Rules = {Contest: resolve_contest}
EVENTS = (Contested,)
