"""Asks a control's fields in modals, and converts the answers to a submission.

A modal has five inputs, and cannot change while it is open. A field that does not fit, or that
depends on another answer, is asked in a further modal.
"""

from collections.abc import Iterator, Mapping, Sequence

from rollbook.application.commands.forms import Control, Field
from rollbook.application.commands.requests import FormValue
from rollbook.application.parsing.submissions import Submission
from rollbook.bot.custom_ids import compute_digest
from rollbook.bot.transport.interaction import ModalInput
from rollbook.bot.transport.messages import (
    MAX_LABEL_LENGTH,
    MAX_OPTIONS,
    Json,
    build_select,
    build_select_option,
    clip_text,
)
from rollbook.domain.core.errors import Stale

type Answers = Mapping[int, Sequence[str]]
"""The answers so far, by the index of their field."""

MAX_TITLE_LENGTH = 45
_MAX_INPUTS = 5
_MAX_INPUT_LENGTH = 4_000
_LIST_HINTS = {"pairs": "One NAME=VALUE on each line.", "several": "One on each line."}


def list_unanswered_fields(control: Control, answers: Answers) -> list[int]:
    """Return the indexes of the fields that apply, given `answers`, and have no answer yet."""
    return [index for index, _ in _iter_applicable(control, answers) if index not in answers]


def can_finish(control: Control, answers: Answers) -> bool:
    """Return whether every unanswered field is optional or has a default.

    If `control` has alternatives, one of them must also have an answer.
    """
    return not list_unanswered_alternatives(control, answers) and all(
        index in answers or control.fields[index].optional or any(answer)
        for index, answer in _iter_applicable(control, answers)
    )


def list_unanswered_alternatives(control: Control, answers: Answers) -> list[Field]:
    """Return the fields of which one must be answered, or nothing if one has an answer."""
    alternatives = [
        (control.fields[index], answer)
        for index, answer in _iter_applicable(control, answers)
        if control.fields[index].alternative
    ]
    is_answered = any("".join(answer).strip() for _, answer in alternatives)
    return [] if is_answered else [field for field, _ in alternatives]


def build_modal_inputs(control: Control, answers: Answers, suggested: Answers) -> list[Json]:
    """Return the next modal's inputs, filled in from `suggested` or with their defaults."""
    fields, defaults = control.fields, dict(_iter_applicable(control, answers))
    unanswered = [index for index in defaults if index not in answers]

    def is_blocked(index: int) -> bool:
        return any(
            _has_dependency_on(fields[index], fields[other])
            for other in unanswered
            if other < index
        )

    ready = [index for index in unanswered if not is_blocked(index)]
    ready.sort(key=lambda index: fields[index].folded)
    return [
        _build_input(index, fields[index], suggested.get(index, defaults[index]))
        for index in ready[:_MAX_INPUTS]
    ]


def read_answers(control: Control, inputs: Sequence[ModalInput]) -> Answers:
    answers = {}
    for modal_input in inputs:
        field = control.fields[index := int(modal_input.custom_id)]
        if modal_input.values:
            values = {compute_digest(option.value): option.value for option in field.options}
            if not values.keys() >= set(modal_input.values):
                raise Stale(f"The choices for “{field.label}” have changed. Choose again.")
            answers[index] = [values[digest] for digest in modal_input.values]
        elif field.kind in _LIST_HINTS:
            answers[index] = [_parse_typed(field, line) for line in modal_input.value.splitlines()]
        else:
            answers[index] = [_parse_typed(field, modal_input.value)]
    return answers


def build_submission(control: Control, answers: Answers, moment: str) -> Submission:
    """Combine the fixed values of `control` with `answers`, as `docs/room-api.md` specifies."""
    values: dict[str, FormValue] = dict(control.values)
    lists: dict[str, list[str]] = {}
    for index, field_answers in _iter_applicable(control, answers):
        field = control.fields[index]
        for answer in filter(str.strip, field_answers):
            if not field.key:
                values[answer] = True
                continue
            items = lists.setdefault(field.key, [])
            items.append((items.pop() if field.joins and items else "") + field.before + answer)
    values |= {key: tuple(items) for key, items in lists.items()}
    return Submission(action=control.action, values=values, answers=control.answers, moment=moment)


def _iter_applicable(control: Control, answers: Answers) -> Iterator[tuple[int, Sequence[str]]]:
    """Yield the index of each field whose condition holds, with its answer or else its default."""
    first_answer_by_label: dict[str, str] = {}
    presets: dict[str, Sequence[str]] = {}
    for index, field in enumerate(control.fields):
        if field.when and first_answer_by_label.get(field.when[0]) not in field.when[1]:
            continue
        answer = answers.get(index, presets.get(field.label, field.chosen or [field.value]))
        first_answer_by_label.setdefault(field.label, next(iter(answer), ""))
        for option in field.options:
            if option.value in answer:
                presets |= option.defaults | option.presets
        yield index, answer


def _has_dependency_on(field: Field, other: Field) -> bool:
    is_condition = field.when is not None and field.when[0] == other.label
    return is_condition or any(
        field.label in option.defaults | option.presets for option in other.options
    )


def _build_input(index: int, field: Field, answer: Sequence[str]) -> Json:
    hint = field.hint
    if field.kind in ("choice", "several") and len(field.options) <= MAX_OPTIONS:
        component = _build_select_input(str(index), field, answer)
    else:
        component = _build_text_input(str(index), field, answer)
        hint = f"{_LIST_HINTS.get(field.kind, '')} {hint}".strip()
    label = {"type": 18, "label": clip_text(field.label, MAX_TITLE_LENGTH), "component": component}
    return label | ({"description": clip_text(hint, MAX_LABEL_LENGTH)} if hint else {})


def _build_select_input(custom_id: str, field: Field, answer: Sequence[str]) -> Json:
    """An option's value is sent as a digest, since Discord allows none that is empty or long."""
    options = [
        build_select_option(
            option.label, compute_digest(value), option.about, is_selected=value in answer
        )
        for value, option in {option.value: option for option in field.options}.items()
    ]
    return build_select(
        custom_id,
        options,
        required=not field.optional,
        min_values=0 if field.optional else 1,
        max_values=len(options) if field.kind == "several" else 1,
    )


def _build_text_input(custom_id: str, field: Field, answer: Sequence[str]) -> Json:
    is_multiline = field.kind in _LIST_HINTS or field.key == "text"
    component = {
        "type": 4,
        "custom_id": custom_id,
        "style": 2 if is_multiline else 1,
        "required": not field.optional,
    }
    if text := "\n".join(answer):
        component["value"] = clip_text(text, _MAX_INPUT_LENGTH)
    if examples := ", ".join(option.label for option in field.options):
        component["placeholder"] = clip_text(examples, MAX_LABEL_LENGTH)
    return component


def _parse_typed(field: Field, text: str) -> str:
    """Return the value of the option whose label is `text`, or else `text` itself."""
    key = text.strip().casefold()
    values = (option.value for option in field.options if option.label.casefold() == key)
    return next(values, text.strip())
