"""The parameter types and options that many actions share, and the parsing of their values."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from typing import Any, TypedDict

import click
from msgspec import Struct

from rollbook.application.commands.argument_error import ArgumentError
from rollbook.domain.core import limits, names
from rollbook.domain.core.errors import BadUsage, Refused, RollbookError
from rollbook.domain.core.hidden_characters import include_hidden
from rollbook.domain.core.message import Flag
from rollbook.domain.core.roll import FREE_PURPOSE, Rolled
from rollbook.domain.core.state import AnyGameState, Character
from rollbook.domain.dice import Formula, parse_faces, parse_faces_for_dice
from rollbook.domain.dice.faces import get_recorded_face, merge_percentile_notation
from rollbook.domain.dice.formula import parse_stored_formula
from rollbook.domain.dice.storage import evaluate_with_faces
from rollbook.domain.dice.typed_dice import format_dice, validate_faces
from rollbook.domain.rules.characters import TraitPairs
from rollbook.domain.system import AnyGameSystem


class CompletionContext(Struct, frozen=True):
    """A partly typed command: its complete `arguments`, and the `prefix` of the next value."""

    system: AnyGameSystem
    game: Any
    arguments: Sequence[str]
    prefix: str

    @property
    def character(self) -> Character | None:
        """The character that the first argument names or, for a group, its first member."""
        with suppress(RollbookError):
            matches = names.resolve_characters(include_hidden(self.game), self.arguments[:1])
            return next(iter(matches), None)
        return None


class CompletableType(click.types.StringParamType):
    """A text parameter that names something in the game. `suggest` lists its completions.

    The name is looked up only when the action is resolved, against the state at that time.
    """

    def __init__(
        self, suggest: Callable[[CompletionContext], Iterable[str]] = lambda context: ()
    ) -> None:
        self.suggest = suggest


class CharacterType(CompletableType):
    """A character's name. A form displays it as a choice among the living characters."""


def suggest_character_names(context: CompletionContext) -> list[str]:
    """Return the names of all characters, with combatants first.

    Hidden characters are included, so remove them from `context.game` when completing for a player.
    """
    game = include_hidden(context.game)
    sheets = sorted(game.characters.values(), key=lambda sheet: not game.is_in_fight(sheet.id))
    return [sheet.name for sheet in sheets]


class _EventNumber(click.ParamType[int]):
    name = "event"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        if not re.fullmatch(r"#?[0-9]{1,12}", str(value)):
            self.fail(
                f"{limits.quote_input(value)} is not an event. Write one like 412.", param, ctx
            )
        if not (n := int(str(value).lstrip("#"))):
            raise Refused("There is no event #0: they are numbered from 1.", code="unknown-event")
        return n


class _EventNumberOrLast(_EventNumber):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        return LAST_EVENT if str(value).lower() == "last" else super().convert(value, param, ctx)


CHARACTER = CharacterType(suggest_character_names)
ACTOR = CharacterType(suggest_character_names)
"""The acting character. A form has no field for it, since the button belongs to that character."""
TRAIT = CompletableType()
"""A sheet's KEY=VALUE. Each game supplies completions in `GameDefinition.suggest_traits`."""
PATH = CompletableType()
"""A file or directory path, which the user's shell completes."""
FACES = CompletableType(lambda context: ["ask"])
EVENT = _EventNumber()
EVENT_OR_LAST = _EventNumberOrLast()
LAST_EVENT = 0
"""The sentinel for the word `last`. No event has this number, and the action resolves it."""


def build_choice_type(*choices: str) -> click.Choice[str]:
    return click.Choice(choices, case_sensitive=False)


def combine_options[F: Callable[..., Any]](*options: Callable[[Any], Any]) -> Callable[[F], F]:
    """Return one decorator that applies all of `options`."""

    def decorate(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


secret_option = click.option("--secret", is_flag=True, help="Hide the dice until the session ends.")
encoding_option = click.option(
    "--encoding",
    metavar="NAME",
    help="The file's encoding, such as cp1250. Default: detected, unless that is ambiguous.",
)
for_option = click.option("--for", "intent", default="", metavar="TEXT", help="What it is for.")
"""The value of `--for` becomes the command's `intent`. The action's function does not get it."""
words_option = click.option(
    "--words", default="", metavar="TEXT", help="A player's own words, for ledger dice."
)
faces_option = click.option(
    "--dice",
    type=FACES,
    metavar="FACES",
    help="The faces of physical dice, or `ask` to be asked for them.",
)
dice_options = combine_options(for_option, faces_option, words_option)
named_dice_options = combine_options(
    for_option,
    click.option(
        "--dice",
        type=FACES,
        multiple=True,
        metavar="[NAME=]FACES",
        help="The faces of physical dice: all in order, or one character's. Or `ask`.",
    ),
    words_option,
)
"""Like `dice_options`, but `--dice NAME=FACES` may be repeated to give each roller's faces."""
owner_options = combine_options(
    click.option("--player", metavar="P", help="Who plays the character."),
    click.option("--npc", is_flag=True, help="The GM's own character."),
)


class DiceFields(TypedDict):
    dice: tuple[int, ...]
    dice_of: tuple[tuple[int, tuple[int, ...]], ...]
    ask: bool
    words: str


def parse_dice_fields(dice: str | None, words: str, *, pool: bool = False) -> DiceFields:
    """Convert the values of `dice_options` to the fields of a `RollingCommand`.

    With `pool`, the faces need no separators. Otherwise, a d100 may be typed as `70+3`.
    """
    ask = dice is not None and dice.strip().lower() == "ask"
    faces = () if dice is None or ask else _parse_typed_faces(dice, pool=pool)
    return {"dice": faces, "dice_of": (), "ask": ask, "words": words}


def _parse_typed_faces(typed: str, *, pool: bool) -> tuple[int, ...]:
    return parse_faces(typed if pool else merge_percentile_notation(typed), pool=pool)


def parse_formula_dice_fields(
    dice: str | None, words: str, *formulas: Formula, may_roll_other_dice: bool = False
) -> DiceFields:
    """Convert the values of `dice_options`, parsing the faces by the dice in `formulas`.

    Set `may_roll_other_dice` if the command may roll additional dice, or only some of `formulas`.
    """
    if dice is None or dice.strip().lower() == "ask":
        return parse_dice_fields(dice, words)
    sides = [die for formula in formulas for die in formula.sides]
    may_roll_other_dice = (
        may_roll_other_dice
        or len(formulas) > 1
        or any(formula.can_roll_extra_dice for formula in formulas)
    )
    return parse_dice_fields(None, words) | {
        "dice": parse_faces_for_dice(dice, sides, allow_extra=may_roll_other_dice)
    }


def parse_named_dice_fields(
    game: AnyGameState,
    roller_ids: Collection[int],
    dice: Sequence[str],
    words: str,
    *,
    pool: bool = False,
) -> DiceFields:
    """Convert the values of `named_dice_options`. Rollers that `dice` omits get ledger dice."""
    if not any("=" in entry for entry in dice):
        return parse_dice_fields(dice[-1] if dice else None, words, pool=pool)
    faces_by_id: dict[int, tuple[int, ...]] = {}
    for name, _, faces in (entry.rpartition("=") for entry in dice):
        if not name:
            raise ArgumentError(
                t"Name the character in each {Flag('--dice')}, like {Flag('--dice')} "
                t"Wolfman=3555680."
            )
        sheet = names.resolve_character(game, name)
        if sheet.id not in roller_ids:
            raise Refused(f"{sheet.name} does not roll here. Give the dice of those who do.")
        if sheet.id in faces_by_id:
            raise Refused(f"{sheet.name}'s dice are given twice. Give them once.")
        faces_by_id[sheet.id] = _parse_typed_faces(faces, pool=pool)
    return {"dice": (), "dice_of": tuple(faces_by_id.items()), "ask": False, "words": words}


def parse_replacement_faces(roll: Rolled, typed: str) -> tuple[int, ...]:
    """Parse replacement faces for `roll`. Surplus faces are for the rolls that would follow it."""
    if roll.formula:
        return _parse_formula_replacement_faces(roll, typed)
    may_roll_other_dice = roll.purpose != FREE_PURPOSE
    faces = parse_faces_for_dice(typed, roll.sides, allow_extra=may_roll_other_dice)
    die_count = len(roll.sides)
    return validate_faces(faces[:die_count], roll.sides, lambda: f"#{roll.n}") + faces[die_count:]


def _parse_formula_replacement_faces(roll: Rolled, typed: str) -> tuple[int, ...]:
    """Parse replacement faces for a formula, which may need more or fewer dice than `roll` had."""
    formula = parse_stored_formula(roll.formula)
    may_roll_other_dice = roll.purpose != FREE_PURPOSE or formula.can_roll_extra_dice
    typed_faces = parse_faces_for_dice(typed, formula.sides, allow_extra=may_roll_other_dice)
    used_faces: list[int] = []

    def draw(sides: tuple[int, ...], *, extra: bool) -> Sequence[int]:
        faces = typed_faces[len(used_faces) : len(used_faces) + len(sides)]
        if len(faces) < len(sides):
            raise Refused(
                f"With those faces, #{roll.n} ({formula.text}) also rolls "
                f"{format_dice(sides[len(faces) :])}. Give every face, in order.",
                code="wrong-dice",
            )
        used_faces.extend(
            map(
                get_recorded_face,
                validate_faces(faces, sides, lambda: f"#{roll.n}"),
                sides,
                strict=True,
            )
        )
        return used_faces[-len(sides) :]

    formula.roll(draw)
    return (*used_faces, *typed_faces[len(used_faces) :])


def format_typed_faces(roll: Rolled, faces: Sequence[int]) -> str:
    """Format `faces` as input for `parse_replacement_faces`.

    A Fate die's typed value differs from its stored face.
    """
    if roll.formula:
        displayed_faces = [
            int(die.raw_value) for die in evaluate_with_faces(roll.formula, faces).list_dice()
        ]
        faces = [*displayed_faces, *faces[len(displayed_faces) :]]
    return ",".join(map(str, faces))


def build_owner_traits(player: str | None, npc: bool) -> TraitPairs:
    """Convert the values of `owner_options` to traits of a sheet."""
    traits = []
    if player is not None:
        traits.append(("player", player))
    if npc:
        traits.append(("npc", "yes"))
    return tuple(traits)


def add_default_npc_trait(traits: TraitPairs) -> TraitPairs:
    """Return `traits` with `npc=yes` added, unless they already have the key `player` or `npc`."""
    has_owner = any(names.make_key(key) in ("player", "npc") for key, _ in traits)
    return traits if has_owner else (*traits, ("npc", "yes"))


def parse_pairs(typed: Iterable[str]) -> TraitPairs:
    """Parse `KEY=VALUE` strings, normalising each key to its stored spelling."""
    partitions = [text.partition("=") for text in typed]
    for key, equals, _ in partitions:
        if not (key.strip() and equals):
            raise BadUsage(
                f"{limits.quote_input(key + equals)} is not KEY=VALUE. Write it with no spaces "
                "around the =, and put a name or a value that has spaces in quotes."
            )
    return tuple((names.make_key(key), value.strip()) for key, _, value in partitions)


def get_character_id(game: AnyGameState, typed: str) -> int:
    return int(names.resolve_character(game, typed).id)


def get_optional_character_id(game: AnyGameState, typed: str | None) -> int | None:
    return None if typed is None else get_character_id(game, typed)


def get_character_ids(game: AnyGameState, *typed: str) -> tuple[int, ...]:
    """Return the ids of the characters and group members that `typed` names."""
    return tuple(sheet.id for sheet in names.resolve_characters(game, typed))
