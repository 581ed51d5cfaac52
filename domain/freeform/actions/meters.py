"""`hurt` and `heal`, which change a meter by an amount."""

from collections.abc import Sequence
from typing import Self

from msgspec import field
from msgspec.structs import replace

from rollbook.domain.core import limits, names
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import (
    CitedRoll,
    Event,
    RollingCommand,
)
from rollbook.domain.core.message import CommandLine, Flag, Hint
from rollbook.domain.core.roll import Rolled
from rollbook.domain.decision import Decision
from rollbook.domain.dice import Formula
from rollbook.domain.dice.storage import evaluate_with_faces
from rollbook.domain.freeform.checks import roll_check
from rollbook.domain.freeform.health.damage import (
    MeterEvent,
    TemporaryPointsSet,
    deal_damage,
    grant_temporary_points,
    restore_meter,
)
from rollbook.domain.freeform.rolls.modifiers import (
    build_save_spec,
    find_missing_save_stat,
    with_default_stat,
)
from rollbook.domain.freeform.rolls.outcomes import list_applicable_bands
from rollbook.domain.freeform.rolls.specs import RollSpec, parse_amount, parse_goal
from rollbook.domain.freeform.sheets.traits import TEMPORARY_KEY
from rollbook.domain.freeform.state import FreeformState, Sheet
from rollbook.domain.freeform.values.damage_types import (
    DamagePart,
    parse_damage_type,
    reduce_by_save,
    split_by_type,
    sum_taken,
)
from rollbook.domain.freeform.values.sheet_action import OnSave
from rollbook.domain.rules.conditions import select_living
from rollbook.domain.system import Rules


class _ChangeMeter(RollingCommand, frozen=True):
    """Change a meter of each character by `amount`.

    `amount` is notation, a named roll of the character `by`, or an earlier roll whose total is
    used. It is rolled once for the whole group. With `half`, it is halved and rounded down. Damage
    to a group skips the NPCs who are already down.
    """

    character_ids: tuple[int, ...] = field(name="who")
    amount: str | CitedRoll
    meter: str = ""
    by: int | None = None
    half: bool = False

    @property
    def actor_id(self) -> int | None:
        return (
            self.character_ids[0] if self.by is None and len(self.character_ids) == 1 else self.by
        )

    @property
    def actor_ids(self) -> tuple[int, ...]:
        return self.character_ids if self.by is None else (self.by,)

    @property
    def cited_rolls(self) -> tuple[CitedRoll, ...]:
        return (self.amount,) if isinstance(self.amount, CitedRoll) else ()

    def with_cited_rolls(self, cited_rolls: Sequence[CitedRoll]) -> Self:
        return replace(self, amount=cited_rolls[0]) if cited_rolls else self

    def should_attach_intent(self, event: Event) -> bool:
        return isinstance(event, MeterEvent | TemporaryPointsSet)


class Hurt(_ChangeMeter, frozen=True, tag="hurt"):
    """Deal damage. Each target rolls `save`, and takes what `on_save` says if it meets `dc`.

    `dc` is a number, or a stat of the character `by`. `damage_type` is that of unlabelled damage.
    `cited_formula` is the formula of a cited roll, for the types in its labels.
    """

    save: str = ""
    dc: str = ""
    on_save: OnSave = "half"
    damage_type: str = ""
    cited_formula: str = ""


class Heal(_ChangeMeter, frozen=True, tag="heal"):
    pass


def resolve_meter(game: FreeformState, sheet: Sheet, query: str = "") -> str:
    """Return the key of the meter that `query` names, or of the main meter if `query` is empty."""
    if query and sheet.meters:
        return names.resolve_name(query, sheet.meters, f"meter of {sheet.name}'s called")
    if main_key := game.find_main_meter(sheet):
        return main_key
    if sheet.meters:
        raise Refused(
            f"{sheet.name} has the meters {names.format_list(list(sheet.meters))}.",
            Hint(t"Name one with {Flag('--meter')}.", form="Choose one."),
        )
    key = names.make_key(query) or next((kind.key for kind in game.definition.meters), "hp")
    raise Refused(
        f"{sheet.name} has no {key}.",
        Hint(
            t"Give them some with {CommandLine(f'character set NAME {key}=10/10')}.",
            form="The GM must add it.",
        ),
    )


def parse_command_amount(game: FreeformState, command: Hurt | Heal) -> tuple[Formula, str]:
    """Return the formula of the command's `amount` text, and the sheet key that named it."""
    assert isinstance(command.amount, str)
    return parse_amount(_find_roller(game, command), command.amount)


def hurt_characters(decision: Decision[FreeformState], command: Hurt) -> None:
    game = decision.game
    sheets = select_living(game, command.character_ids)
    sheets = [sheet for sheet in sheets if not sheet.is_downed_npc] or sheets
    keys = [resolve_meter(game, sheet, command.meter) for sheet in sheets]
    saves = [
        _build_save_spec(game, command, sheet)
        for sheet in _add_missing_stats(decision, command, sheets)
    ]
    damage_type = command.damage_type and parse_damage_type(game.definition, command.damage_type)
    parts, source_roll = _roll_amount(decision, command, damage_type)
    for sheet, key, save_spec in zip(sheets, keys, saves, strict=True):
        save = roll_check(decision, sheet, save_spec, source_roll) if save_spec else None
        own_parts = reduce_by_save(parts, command.on_save) if save and save.success else parts
        deal_damage(decision, sheet.id, key, own_parts, command.by, save or source_roll)


def heal_characters(decision: Decision[FreeformState], command: Heal) -> None:
    game = decision.game
    sheets = select_living(game, command.character_ids)
    is_temporary = (
        game.definition.temporary_points and names.make_key(command.meter) == TEMPORARY_KEY
    )
    keys = ["" if is_temporary else resolve_meter(game, sheet, command.meter) for sheet in sheets]
    parts, source_roll = _roll_amount(decision, command)
    for sheet, key in zip(sheets, keys, strict=True):
        if is_temporary:
            grant_temporary_points(decision, sheet.id, sum_taken(parts), command.by, source_roll)
        else:
            restore_meter(decision, sheet.id, key, sum_taken(parts), command.by, source_roll)


def roll_parts(
    decision: Decision[FreeformState],
    roller: Sheet | None,
    purpose: str,
    formula: Formula,
    label: str,
    cause: Event | None = None,
    default_type: str = "",
) -> tuple[tuple[DamagePart, ...], Rolled | None]:
    """Return the total of `formula` by type, and its roll if it has dice. A total is at least 0."""
    roll, definition = None, decision.game.definition
    if formula.has_dice:
        roll = decision.roll_formula(roller, purpose, formula, label=label, cause=cause)
        if not (definition.damage_types and "[" in formula.text):
            return (DamagePart(max(0, roll.total or 0), default_type),), roll
    result = evaluate_with_faces(formula.text, roll.faces if roll else ())
    return split_by_type(definition, result, default_type), roll


def _add_missing_stats(
    decision: Decision[FreeformState], command: Hurt, sheets: Sequence[Sheet]
) -> Sequence[Sheet]:
    """Count the save's stat as 0 for those who lack it. If all lack it, it may be a typo."""
    stats = [
        find_missing_save_stat(decision.game.definition, sheet, command.save) for sheet in sheets
    ]
    if all(stats):
        return sheets
    for sheet, stat in zip(sheets, stats, strict=True):
        if stat:
            decision.warn(f"{sheet.name} has no {stat}. It counts as 0.")
    return list(map(with_default_stat, sheets, stats, strict=True))


def _build_save_spec(game: FreeformState, command: Hurt, sheet: Sheet) -> RollSpec | None:
    if not (command.save or command.dc):
        return None
    if not command.save:
        raise Refused(
            "The save has a target number, but no stat or dice to roll.",
            Hint(t"Say what they roll with {Flag('--save')}.", form="Say what they roll."),
        )
    definition = game.definition
    spec = build_save_spec(definition, sheet, command.save)
    if command.dc:
        actor = None if command.by is None else game.get_character(command.by)
        return spec.with_goal(parse_goal(actor, command.dc, under=definition.under))
    if not (spec.goal or list_applicable_bands(definition, None, is_attack=False)):
        raise Refused(
            "The save has no target number.",
            Hint(t"Give the number with {Flag('--dc')}.", form="Give the number to reach."),
        )
    return spec


def _find_roller(game: FreeformState, command: Hurt | Heal) -> Sheet | None:
    return None if command.actor_id is None else game.get_character(command.actor_id)


def _roll_amount(
    decision: Decision[FreeformState], command: Hurt | Heal, damage_type: str = ""
) -> tuple[tuple[DamagePart, ...], int | None]:
    """Return the amount by type, halved if `command` says so, and the event number of its roll."""
    game = decision.game
    roll: CitedRoll | Rolled | None
    if isinstance(command.amount, CitedRoll):
        roll = command.amount
        if roll.total is None:
            raise Refused(f"#{roll.n} has no total. Give an amount.")
        parts: tuple[DamagePart, ...] = (DamagePart(max(0, roll.total), damage_type),)
        if isinstance(command, Hurt) and command.cited_formula:
            result = evaluate_with_faces(command.cited_formula, roll.faces)
            if result.total == roll.total:
                parts = split_by_type(game.definition, result, damage_type)
    else:
        formula, name = parse_command_amount(game, command)
        if not formula.has_dice:
            limits.parse_integer(formula.evaluate_constant(), "The amount", minimum=0)
        purpose = "damage" if isinstance(command, Hurt) else "healing"
        roller = _find_roller(game, command)
        parts, roll = roll_parts(decision, roller, purpose, formula, name, None, damage_type)
    return reduce_by_save(parts) if command.half else parts, roll.n if roll else None


RULES: Rules = {Hurt: hurt_characters, Heal: heal_characters}
EVENTS = ()
