"""The room's buttons and forms, as data. The page has no game logic and only renders them.

An `AvailableAction` adds what an action's declaration cannot know: that the action applies in the
current state, and which answers are valid. `build_control` takes the rest from the declaration.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

import click
from msgspec import Struct
from msgspec.structs import replace

from rollbook.application.commands.declaration import Action, get_param_key, is_flag
from rollbook.application.commands.parameters import ACTOR, CharacterType
from rollbook.application.commands.permissions import can_set_parameter, can_use_action
from rollbook.domain.core.state import AnyGameState, Character, GameState
from rollbook.domain.rules.fights import is_foe
from rollbook.ledger.stores.seats import Seat

FieldKind = Literal["choice", "several", "text", "number", "pairs", "file"]
DisplayCondition = tuple[str, tuple[str, ...]]
"""The label of another question, and the answers to it for which this question is displayed."""


class Option(Struct, frozen=True, omit_defaults=True):
    """One possible answer to a question.

    Selecting it displays the text `about`, and fills in other questions from `presets`, which maps
    their labels to answers. `defaults` does the same, but keeps any answer that the user has given.
    """

    value: str
    label: str
    presets: dict[str, tuple[str, ...]] = {}
    about: str = ""
    defaults: dict[str, tuple[str, ...]] = {}


class Question(Struct, frozen=True):
    """A form's input for the parameter `key`. Omitted attributes are derived from that parameter.

    Several questions may supply one parameter. `before` is prefixed to the answer. With `joins`,
    the answer is appended to the previous one, as `+dodge` is to `dex`. For a flag, each option's
    value is the key of the flag that it sets. A choice defaults to its first option, unless
    `undecided` is set or the choice is among all living characters. Of the questions that are
    `alternative`, at least one must be answered. The other attributes are as in `Field`.
    """

    key: str
    label: str = ""
    options: Sequence[Option] | None = None
    kind: FieldKind | None = None
    value: str = ""
    optional: bool | None = None
    before: str = ""
    joins: bool = False
    group: str = ""
    hint: str = ""
    folded: bool = False
    when: DisplayCondition | None = None
    chosen: Sequence[str] = ()
    undecided: bool = False
    alternative: bool = False


class AvailableAction(Struct, frozen=True):
    """An action that gets a button in the current state, with the `values` that the button fixes.

    A `prompt` means that play is waiting for this action, and `answers` is the number of the event
    that it responds to. `hint` is displayed under the label, and gives the odds if there is no form
    to show them. A rarely needed action has a `section`. `unavailable` says what must happen before
    the action can be used.
    """

    action: Action
    label: str
    values: Mapping[str, str | bool] = {}
    questions: Sequence[Question] = ()
    prompt: str = ""
    answers: int | None = None
    hint: str = ""
    section: str = ""
    unavailable: str = ""


class Field(Struct, frozen=True, omit_defaults=True):
    """A `Question` as `/api/controls` returns it. `docs/room-api.md` documents the keys."""

    label: str
    kind: FieldKind
    key: str = ""
    before: str = ""
    options: tuple[Option, ...] = ()
    value: str = ""
    optional: bool = False
    group: str = ""
    joins: bool = False
    hint: str = ""
    folded: bool = False
    when: DisplayCondition | None = None
    chosen: tuple[str, ...] = ()
    alternative: bool = False
    accepts_directory: bool = False
    accepts_several: bool = False


class Control(Struct, frozen=True, omit_defaults=True):
    """An `AvailableAction` as `/api/controls` returns it."""

    label: str
    action: str
    values: dict[str, str | bool] = {}
    fields: tuple[Field, ...] = ()
    prompt: str = ""
    answers: int | None = None
    hint: str = ""
    section: str = ""
    unavailable: str = ""


INTENT_QUESTION = Question("for", "What for")
FACES_QUESTION = Question("dice", "Faces of physical dice", hint="In the order rolled, like 6 4 1")
SECRET_QUESTION = Question(
    "secret",
    "Seen by",
    (Option("", "Everyone"), Option("secret", "Only me, until the session ends")),
)


def build_declared_action(action: Action, sheet: Character | None = None) -> AvailableAction:
    """Build the button that `action` declares. If it has an actor parameter, `sheet` fills it."""
    actor_param_key = find_actor_key(action)
    required_keys = [
        key
        for key, param in action.params_by_key.items()
        if param.required and key != actor_param_key
    ]
    labels = action.form_labels or dict.fromkeys(required_keys, "")
    values = {actor_param_key: sheet.name} if actor_param_key and sheet else {}
    return AvailableAction(
        action,
        action.button_label,
        values,
        [Question(*key_and_label) for key_and_label in labels.items()],
    )


def find_actor_key(action: Action) -> str | None:
    """Return the key of the parameter of `action` that names the acting character, if any."""
    return next((get_param_key(param) for param in action.params if param.type is ACTOR), None)


def add_common_questions(available: AvailableAction, *, physical: bool = False) -> AvailableAction:
    """Return `available` with questions for a purpose, typed faces and secrecy, if they apply.

    They are collapsed, except that the faces are required if the roller uses `physical` dice.
    Otherwise, a prompted action with no questions is returned unchanged, so that it still takes one
    tap.
    """
    params = available.action.params_by_key
    asked_keys = {question.key for question in available.questions}
    extra_questions = []
    if available.questions and not available.prompt and "for" in params.keys() - asked_keys:
        extra_questions.append(replace(INTENT_QUESTION, folded=True))
    if "words" in params and "dice" in params.keys() - asked_keys:
        extra_questions.append(replace(FACES_QUESTION, folded=not physical, optional=not physical))
    if "words" in params and "secret" in params.keys() - asked_keys:
        extra_questions.append(replace(SECRET_QUESTION, folded=True))
    if available.prompt and not (available.questions or physical):
        return available
    return replace(available, questions=(*available.questions, *extra_questions))


def build_trait_question(
    key: str,
    label: str,
    current_value: str = "",
    choices: Sequence[Option] | None = None,
    hint: str = "",
) -> Question:
    """Build the question for the trait `key`. An empty answer keeps `current_value`."""
    question = Question("traits", label, optional=True, before=f"{key}=")
    if choices is None:
        return replace(
            question, kind="text", hint=f"Now {current_value}" if current_value else hint
        )
    other_options = [option for option in choices if option.value != current_value]
    current_label = next(
        (option.label for option in choices if option.value == current_value),
        format_label(current_value),
    )
    return replace(question, options=(Option("", current_label or hint or "None"), *other_options))


def require_any_answer(questions: Iterable[Question]) -> tuple[Question, ...]:
    """Return `questions` as alternatives, for a form that does nothing if all are empty."""
    return tuple(replace(question, alternative=True) for question in questions)


def build_control(available: AvailableAction, seat: Seat, game: AnyGameState) -> Control | None:
    """Return `available` as `seat` sees it, without the questions that `seat` may not answer.

    Return None if `seat` may not use the action, or if a required choice has no options.
    """
    action, params = available.action, available.action.params_by_key
    if not (
        can_use_action(seat, action)
        and all(can_set_parameter(seat, action, key) for key in available.values)
    ):
        return None
    permitted_fields = [
        _build_field(question, params[question.key], game)
        for question in available.questions
        if can_set_parameter(seat, action, question.key)
    ]
    fields = tuple(
        field
        for field in permitted_fields
        if field.options or field.kind not in ("choice", "several")
    )
    if any(not field.optional for field in permitted_fields if field not in fields):
        return None
    return Control(
        available.label,
        action.name,
        dict(available.values),
        fields,
        available.prompt,
        available.answers,
        available.hint,
        available.section,
        available.unavailable,
    )


def build_name_options(sheets: Iterable[Character]) -> tuple[Option, ...]:
    return tuple(Option(sheet.name, sheet.name) for sheet in sheets)


def build_key_options(keys: Iterable[str]) -> tuple[Option, ...]:
    return tuple(Option(key, format_label(key)) for key in keys)


def format_label(key: str) -> str:
    """Format `key` for display: `extra-wound` becomes `Extra wound`."""
    return key.replace("-", " ").replace("_", " ").capitalize()


def list_living_characters[C: Character](game: GameState[C]) -> list[C]:
    """Return the living characters, with combatants first and unclaimed heroes last."""
    alive = (sheet for sheet in game.characters.values() if not sheet.dead)
    return sorted(
        alive, key=lambda sheet: (not game.is_in_fight(sheet.id), not (sheet.npc or sheet.player))
    )


def build_target_question[C: Character](
    key: str, game: GameState[C], sheet: C, candidates: Iterable[C]
) -> Question:
    """Build a choice among `candidates` that defaults to a foe of `sheet`, if there is one."""
    targets = sorted(candidates, key=lambda other: not is_foe(game, sheet, other))
    has_no_foe = not (targets and is_foe(game, sheet, targets[0]))
    return Question(key, "Target", build_name_options(targets), undecided=has_no_foe)


def _build_field(question: Question, param: click.Parameter, game: AnyGameState) -> Field:
    options = (
        _build_default_options(param, game) if question.options is None else tuple(question.options)
    )
    input_kind: FieldKind = "number" if isinstance(param.type, click.types.IntParamType) else "text"
    kind = question.kind or (input_kind if options is None else "choice")
    value, optional = question.value, isinstance(param, click.Option) and not param.required
    if kind == "choice":
        optional = any(not option.value for option in options or ())
        is_any_character = question.options is None and isinstance(param.type, CharacterType)
        if options and not (question.undecided or is_any_character):
            value = value or options[0].value
    return Field(
        question.label or format_label(question.key),
        kind,
        "" if is_flag(param) else question.key,
        question.before,
        options or (),
        value,
        optional if question.optional is None else question.optional,
        question.group,
        question.joins,
        question.hint,
        question.folded,
        question.when,
        tuple(question.chosen),
        question.alternative,
    )


def _build_default_options(param: click.Parameter, game: AnyGameState) -> tuple[Option, ...] | None:
    """Return the options for `param`, or None if it takes free text or a number."""
    if is_flag(param):
        return Option("", "No"), Option(get_param_key(param), "Yes")
    if isinstance(param.type, click.Choice):
        return build_key_options(param.type.choices)
    return (
        build_name_options(list_living_characters(game))
        if isinstance(param.type, CharacterType)
        else None
    )
