"""Free rolls, which no rule of a game reads."""

from typing import Self

from msgspec import field
from msgspec.structs import replace

from rollbook.domain.core import limits
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import ConcealableCommand, Part
from rollbook.domain.core.message import Flag, Hint
from rollbook.domain.core.roll import FREE_PURPOSE, Rolled
from rollbook.domain.core.state import AnyGameState, Character
from rollbook.domain.decision import AnyDecision
from rollbook.domain.dice import Formula, parse_formula
from rollbook.domain.rules.redaction import redact_notation
from rollbook.domain.system import AnyGameSystem, Rules


class Roll(ConcealableCommand, frozen=True, tag="roll"):
    notation: str
    character_id: int | None = field(default=None, name="who")
    label: str = ""

    @property
    def actor_id(self) -> int | None:
        return self.character_id

    def redact(self, game: AnyGameState) -> Self:
        notation = redact_notation(self.notation, parse_formula)
        return replace(super().redact(game), notation=notation, label="")


def substitute_roller_stats(
    system: AnyGameSystem, formula: Formula, roller: Character | None
) -> Formula:
    """Return `formula` with the stats of `roller`. Without a roller, it must use no stats."""
    if roller is not None:
        return formula.substitute_stats(system.get_stats(roller), roller.name)
    if formula.stats:
        raise build_missing_roller_refusal(formula)
    return formula


def build_missing_roller_refusal(formula: Formula) -> Refused:
    return Refused(
        f"@{formula.stats[0]} is a character's stat, and nobody is named.",
        Hint(t"Say whose it is with {Flag('--by')} NAME.", form="Say who rolls."),
        code="bad-value",
    )


def resolve_roll(decision: AnyDecision, command: Roll) -> None:
    """Roll the command's notation. A plain sum is stored with no `formula`, as in older formats."""
    parsed = parse_formula(command.notation)
    roller = (
        None if command.character_id is None else decision.game.get_character(command.character_id)
    )
    formula = substitute_roller_stats(decision.system, parsed, roller)
    if not formula.has_dice:
        raise Refused(
            f"{limits.quote_input(command.notation)} has no dice to roll. Write it like 2d6+1 "
            "or d20.",
            code="bad-value",
        )
    label = limits.validate_optional_text(command.label, "What a roll is for") or parsed.comment
    if dice_sum := parsed.to_dice_sum():
        parts = (Part("modifier", dice_sum.modifier),) if dice_sum.modifier else ()
        decision.roll(roller, FREE_PURPOSE, dice_sum.dice_specs, parts=parts, label=label)
    else:
        decision.roll_formula(roller, FREE_PURPOSE, formula, label=label)


RULES: Rules = {Roll: resolve_roll}
EVENTS = (Rolled,)
