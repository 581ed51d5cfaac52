"""Each renderer writes a message's spans in its own way, and leaves all other text alone."""

import pickle

import pytest

from rollbook.domain.core.errors import (
    HiddenCharacterError,
    MissingFacesError,
    NoSessionError,
    Refused,
)
from rollbook.domain.core.message import (
    COMMAND_BOX,
    FORM,
    TERMINAL,
    CommandLine,
    Flag,
    FormRenderer,
    HelpCommand,
    Hint,
    join_lines,
    join_sentences,
)

UPLOAD_FORM = FormRenderer({"sides": "Sides of the die"})


def test_a_flag_is_written_as_typed_or_as_the_label_of_its_field():
    message = t"Give {Flag('--sides')}."
    assert TERMINAL.render(message) == COMMAND_BOX.render(message) == "Give --sides."
    assert UPLOAD_FORM.render(message) == "Give “Sides of the die”."
    assert FORM.render(Flag("--date-order")) == "“Date order”"
    assert FORM.render(Flag("--bonus", "The bonus")) == "The bonus"


@pytest.mark.parametrize(
    ("command_name", "in_terminal", "in_command_box"),
    [
        ("", "`rollbook --help`", "`help`"),
        ("fight start", "`rollbook fight start --help`", "`help fight start`"),
    ],
)
def test_help_is_a_flag_in_a_terminal_and_a_command_in_the_room(
    command_name, in_terminal, in_command_box
):
    assert TERMINAL.render(HelpCommand(command_name)) == in_terminal
    assert COMMAND_BOX.render(HelpCommand(command_name)) == in_command_box


@pytest.mark.parametrize(
    ("hint", "expected"),
    [
        (Hint(t"Use {CommandLine('undo')}.", form="Undo it."), "No die. Undo it."),
        (Hint(t"Use {CommandLine('undo')}."), "No die."),
        (Hint(t"See {HelpCommand()}."), "No die."),
        (Hint(t"Give {Flag('--json')}."), "No die."),
        (Hint(join_sentences("Look.", t"Give {Flag('--json')}.")), "No die."),
        (Hint(t"Give {Flag('--sides')}."), "No die. Give “Sides of the die”."),
    ],
)
def test_a_form_shows_only_the_hints_that_its_user_can_follow(hint, expected):
    assert UPLOAD_FORM.render(Refused("No die.", hint).content) == expected


@pytest.mark.parametrize("renderer", [TERMINAL, COMMAND_BOX, UPLOAD_FORM])
@pytest.mark.parametrize("name", ["`Bob`", "--sides", "`rollbook roll --help`", "{0}  a. b"])
def test_users_text_is_never_dropped_or_rewritten(renderer, name):
    message = join_lines(t"{name} falls.", Hint(t"Heal {name}."))
    assert renderer.render(message) == f"{name} falls.\nHeal {name}."


def test_a_plain_value_is_formatted_as_in_an_f_string():
    assert TERMINAL.render(t"{1_000_000:,} {'a'!r:>4}") == "1,000,000  'a'"


def test_an_embedded_error_keeps_its_hint():
    error = Refused(t"Line 3: {NoSessionError().content}")
    assert str(error) == "Line 3: No session is open. The GM opens one with `session start`."
    assert FORM.render(error.content) == "Line 3: No session is open. The GM must start one first."


@pytest.mark.parametrize(
    "error",
    [
        Refused(t"{Flag('--bonus', 'The bonus')} is over {100}.", code="limit"),
        NoSessionError(),
        HiddenCharacterError("Ogre", (4,)),
        MissingFacesError("Too few faces.", roll_description="2d6", sides=(6, 6)),
    ],
)
def test_an_error_can_be_pickled(error):
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy), copy.code) == (type(error), str(error), error.code)
    assert FORM.render(copy.content) == FORM.render(error.content)
    assert vars(copy).keys() == vars(error).keys()
