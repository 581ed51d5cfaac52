"""An action with form values builds the same command as the equivalent command line."""

import json
import re

import click
import msgspec
import pytest
from click.core import ParameterSource

from rollbook.application.commands.declaration import get_param_key
from rollbook.application.commands.permissions import authorize_request
from rollbook.application.commands.users import User
from rollbook.application.controls.available import build_buttons
from rollbook.application.execution.execution import resolve_command
from rollbook.application.parsing import command_line
from rollbook.application.parsing.submissions import Submission, parse_submission
from rollbook.application.service import CampaignService
from rollbook.domain.core.errors import BadUsage, Refused
from rollbook.domain.core.message import FORM
from rollbook.ledger.draft import Environment
from rollbook.ledger.location import Location, open_record
from rollbook.ledger.stores.seats import Seat
from tests.support.room_patches import disable_rate_limits
from tests.support.served_room import RoomServer
from tests.web.form_filling import (
    build_form_body,
    get_default_answers,
    iter_answer_variants,
    iter_visible_fields,
)
from tests.web.scripted_sessions import SCRIPTS_BY_GAME, create_campaign, iter_script_lines

GM = User(Seat("gm", "GM"), "GM")
ANN = User(Seat("player", "Ann"), "GM")
BOB = User(Seat("player", "Bob"), "GM")
NEWCOMER = User(Seat("player", "Cy"), "GM")
SPECTATOR = User(Seat("spectator", "Spectators"))
FLAG_TEXT = "--secret"
SAMPLE_TEXTS = ("", " ", "2", "-3", "0", "9999999999", "many", "two words", FLAG_TEXT)
COMMAND_OR_FLAG = re.compile(r"`|--[a-z]|rollbook ")


@pytest.fixture
def ledger(rb, game):
    """Yield a ledger whose random bytes are all zero,
    so that two `session start` commands are equal.
    """
    create_campaign(rb, game)
    with open_record(Location(), Environment(random_bytes=bytes)) as record:
        yield record


def decode_submission(**body):
    return msgspec.json.decode(json.dumps(body | {"id": "1"}), type=Submission)


def preview_body(ledger, user, **body):
    return CampaignService(ledger).preview(user, decode_submission(**body))


def get_command_or_error_code(ledger, user, **body):
    """Return the command and the text of its idempotency digest, or else the refusal's code."""
    try:
        request = parse_submission(ledger.system.name, user, decode_submission(**body))
        authorize_request(user, request)
        return ledger.write(
            lambda draft: resolve_command(draft, user, request)
        ), request.author.request
    except (Refused, BadUsage) as refusal:
        return refusal.code


def get_refusal_message(ledger, user, form):
    """Return the message that the page would show, or "" if `form` is not refused."""
    try:
        preview_body(ledger, user, **form)
    except (Refused, BadUsage) as refusal:
        return FORM.render(refusal.content)
    return ""


def execute_as_gm(ledger, line, author="GM"):
    """Execute `line` with the GM's permissions, recorded under the name `author`."""
    user = User(Seat("gm", author), "GM")
    CampaignService(ledger).execute(user, Submission(line))


def iter_panel_controls(ledger, user):
    """Yield the JSON of each control that `user` has, for the table and for each character."""
    panel = build_buttons(ledger, user, 0)
    yield from msgspec.to_builtins([*panel.controls, *panel.running])
    for character in panel.characters:
        if character.id != panel.character:
            yield from msgspec.to_builtins(build_buttons(ledger, user, character.id).controls)


def iter_script_controls(ledger, game):
    """Play the script of `game`, and yield each distinct `(user, control)` on the way."""
    seen = set()
    for _ in iter_script_states(ledger, game):
        for user in (GM, ANN, NEWCOMER):
            for control in iter_panel_controls(ledger, user):
                if (key := (user, msgspec.json.encode(control))) not in seen:
                    seen.add(key)
                    yield user, control


def iter_script_states(ledger, game):
    """Play the script of `game`, and yield the state at its start and after each line."""
    yield ledger.state
    for permission, line in iter_script_lines(game, ledger.get_head):
        execute_as_gm(ledger, line, "Ann" if permission == "Ann" else "GM")
        yield ledger.state


def iter_script_forms(ledger, game):
    """Yield each distinct `(user, control, answers)` that is tried during the script of `game`.

    Every option of every control is tried. `SAMPLE_TEXTS` are tried once for each user and shape of
    form, because many controls differ only in their character or their defaults.
    """
    tried, seen_shapes = set(), set()
    for user, control in iter_script_controls(ledger, game):
        labels = [field["label"] for field in control.get("fields", ())]
        shape = user, control["action"], "unavailable" in control, *labels
        texts = () if shape in seen_shapes else SAMPLE_TEXTS
        seen_shapes.add(shape)
        for answers in iter_answer_variants(control, texts):
            key = user, msgspec.json.encode(build_form_body(control, answers))
            if key not in tried:
                tried.add(key)
                yield user, control, answers


def is_complete(control, answers):
    """Return whether every required field has an answer. Until then, the page sends nothing."""
    return all(
        field.get("optional") or any(answer)
        for field, answer in iter_visible_fields(control, answers)
    )


def convert_form_to_args(form, game):
    """Return the command-line arguments that are equivalent to `form`."""
    options, positionals = [], []
    for key, param in command_line.get_action_by_name(form["action"], game).params_by_key.items():
        value = form["values"].get(key, [])
        for item in value if isinstance(value, list) else [value]:
            if isinstance(param, click.Argument):
                positionals.append(item)
            else:
                options.append(f"--{key}" if item is True else f"--{key}={item}")
    return [*form["action"].split(), *options, "--", *positionals]


def convert_line_to_form(line, game):
    """Return the `action` and `values` that are equivalent to `line`."""
    args = command_line.split_line(line)
    action = command_line.parse_request(args, game, "GM").action
    parser = click.Command(action.name, params=action.params)
    parsed = parser.make_context(action.name, args[len(action.name.split()) :])
    values = {
        get_param_key(param): parsed.params[param.name]
        for param in action.params
        if parsed.get_parameter_source(param.name) is ParameterSource.COMMANDLINE
    }
    return {"action": action.name, "values": values}


@pytest.mark.parametrize("game", SCRIPTS_BY_GAME)
def test_a_form_equals_its_command_args_and_its_refusal_names_no_command_or_flag(ledger, game):
    built_actions, messages = set(), set()
    for user, control, answers in iter_script_forms(ledger, game):
        if not is_complete(control, answers):
            continue
        form = build_form_body(control, answers)
        form_outcome = get_command_or_error_code(ledger, user, **form)
        args = convert_form_to_args(form, game)
        assert form_outcome == get_command_or_error_code(ledger, user, command=args), form
        if isinstance(form_outcome, tuple):
            built_actions.add(control["action"])
        if [FLAG_TEXT] not in answers:  # A refusal may quote the answer.
            messages.add(get_refusal_message(ledger, user, form))
    assert len(messages) > 5
    assert sorted(filter(COMMAND_OR_FLAG.search, messages)) == []
    assert {"roll", "note", "undo", "ruling", "fight leave", "session end"} <= built_actions
    actions_by_game = {
        "d100": {"attack", "defend"},
        "bgrade": {"declare", "pick", "choose"},
        "freeform": {"attack", "initiative", "next", "delay", "hurt"},
    }
    assert actions_by_game[game] <= built_actions


def assert_well_formed_and_permitted(ledger, user, form):
    """The game's rules may refuse `form`, but the parser and the permission check must not."""
    try:
        preview_body(ledger, user, **form)
    except (Refused, BadUsage) as refusal:
        is_no_op = "Nothing would change." in refusal.message
        assert refusal.code not in ("usage", "forbidden") or is_no_op, form  # noqa: PT017


@pytest.mark.parametrize("game", SCRIPTS_BY_GAME)
def test_defaults_can_be_previewed_and_a_stale_buttons_refusal_names_no_flag(ledger, game):
    """The last form of each button so far is previewed once, and whenever the game changes while
    the button is stale.
    """
    forms, checked_defaults, previewed, messages = {}, set(), set(), set()
    previous_state = ledger.state
    for state in iter_script_states(ledger, game):
        enabled = set()
        for user in (GM, ANN):
            for control in iter_panel_controls(ledger, user):
                form = build_form_body(control, get_default_answers(control))
                forms[user, control["action"], control["label"]] = form
                if "unavailable" not in control:
                    enabled.add(key := (user, json.dumps(form)))
                    if key not in checked_defaults:
                        checked_defaults.add(key)
                        assert_well_formed_and_permitted(ledger, user, form)
        has_changed = state.game != previous_state.game or (
            bool(state.record.session) != bool(previous_state.record.session)
        )
        for (user, *_), form in forms.items():
            is_stale = (key := (user, json.dumps(form))) not in enabled
            if (key, is_stale) not in previewed or (is_stale and has_changed):
                previewed.add((key, is_stale))
                messages.add(get_refusal_message(ledger, user, form))
        previous_state = state
    assert len(messages) > 5
    assert sorted(filter(COMMAND_OR_FLAG.search, messages)) == []


@pytest.mark.parametrize("game", ["bgrade"])
def test_the_refusal_of_two_skills_for_an_opponent_names_no_command_or_flag(ledger):
    values = {"name": "Hero", "pool": "body", "against": "Foe:body+brawl+dodge"}
    message = get_refusal_message(ledger, ANN, {"action": "check", "values": values})
    assert "is not STAT or STAT+SKILL" in message
    assert not COMMAND_OR_FLAG.search(message)


@pytest.mark.parametrize("game", SCRIPTS_BY_GAME)
def test_each_line_can_be_previewed_and_its_action_has_the_same_permissions(ledger, game):
    for permission, line in iter_script_lines(game, ledger.get_head):
        allowed = {"any": [GM, ANN, BOB], "Ann": [GM, ANN], "GM": [GM]}[permission]
        for user in (GM, ANN, BOB, SPECTATOR):
            form_outcome = get_command_or_error_code(
                ledger, user, **convert_line_to_form(line, game)
            )
            assert form_outcome == get_command_or_error_code(ledger, user, command=line), (
                user,
                line,
            )
            assert (form_outcome != "forbidden") == (user in allowed), (user, line)
            if user in allowed:
                preview_body(ledger, user, command=line)
        execute_as_gm(ledger, line, "Ann" if permission == "Ann" else "GM")


@pytest.fixture
def room(rb):
    create_campaign(rb, "d100")
    rb.run_ok("session start")
    with RoomServer(patches=[disable_rate_limits]) as server:
        yield server
        assert server.log == ""


def post_submission(client, path="/api/commands", **body):
    commitment = client.get_json("/api/room")["table"]["session"]["commitment"]
    return client.request_with_retry(
        "POST", path, json={"words": "mine", "commitment": commitment} | body
    )


def test_an_action_retried_as_a_command_line_is_recorded_once(room):
    ann, values = room.create_client("Ann"), {"name": "Hero", "stat": ["action"], "target": 50}
    first = post_submission(ann, action="check", values=values, id="once").json()
    assert (first["events"][0]["author"], first["events"][1]["words"]) == ("Ann", "mine")
    retry = ann.run_ok("check Hero action --target 50", id="once")
    assert (first["repeated"], retry["repeated"]) == (False, True)
    assert retry["events"] == first["events"]


def test_false_and_an_empty_list_are_the_same_as_no_value(room):
    values = {"notation": "1d6", "secret": False, "dice": []}
    assert (
        post_submission(
            room.create_client("Ann"), action="roll", values=values, id="once"
        ).status_code
        == 200
    )
    assert room.create_client("Ann").run_ok("roll 1d6", id="once")["repeated"]


def test_bad_values_are_refused_clearly_and_nothing_is_stored(room):
    ann, token = room.create_client("Ann"), room.get_token("Ann")

    def build_roll_body(**values):
        return {"action": "roll", "values": {"notation": "1d6"} | values}

    check_values = {"name": "Hero", "stat": "action"}
    cases = [
        ({}, 400, "Exactly one of"),
        ({"command": "roll 1d6"} | build_roll_body(), 400, "Exactly one of"),
        ({"command": "roll 1d6", "values": {"for": "luck"}}, 400, "Exactly one of"),
        ({"values": {"notation": "1d6"}}, 400, "Exactly one of"),
        ({"action": "rol"}, 400, "Did you mean “roll”?"),
        ({"action": "character import"}, 400, "cannot be used here"),
        ({"action": "roll"}, 400, "No value was given for notation."),
        (
            build_roll_body(fore="luck"),
            400,
            "There is no value of `roll` 'fore'. Did you mean for?",
        ),
        (build_roll_body(**{"as": "GM"}), 400, "There is no value of `roll` 'as'."),
        (build_roll_body(secret="yes"), 400, "`secret` takes true or false."),
        (build_roll_body(secret=[]), 400, "`secret` takes true or false."),
        (build_roll_body(by=True), 400, "`by` takes text or a number."),
        (build_roll_body(by=False), 400, "`by` takes text or a number."),
        (build_roll_body(by=["Hero", "Friend"]), 400, "`by` takes one value, and was given 2."),
        (build_roll_body(by=None), 400, "not the JSON that this route takes"),
        (build_roll_body(by={"name": "Hero"}), 400, "not the JSON that this route takes"),
        (
            {"action": "check", "values": check_values | {"target": "x"}},
            400,
            "Target: 'x' is not a",
        ),
        (build_roll_body(notation=["1"] * 501), 409, "at most 500 words"),
        (build_roll_body(**{"for": f"see {token}"}), 409, "holds a link's token"),
        (build_roll_body(notation=["1d6", token]), 409, "holds a link's token"),
        (build_roll_body(secret=True), 403, "Only the GM rolls in secret."),
        (build_roll_body(dice="6"), 403, "Players cannot type dice."),
        (build_roll_body(by="Friend"), 403, "Friend is not Ann's character."),
        ({"action": "session end"}, 403, "Only the GM"),
    ]
    receipt_before = ann.get_json("/api/room")["receipt"]
    for body, status, expected_text in cases:
        for path in ("/api/odds", "/api/commands"):
            response = post_submission(ann, path, **body)
            assert response.status_code == status, (body, response.text)
            assert expected_text in response.json()["error"]["message"], body
            assert token not in response.text
    assert ann.get_json("/api/room")["receipt"] == receipt_before


@pytest.mark.parametrize("path", ["/api/odds", "/api/commands"])
def test_an_error_hint_names_a_command_for_a_line_but_not_for_an_action(room, path):
    gm = room.create_client("GM")
    line_error = post_submission(gm, path, command="session start").json()["error"]
    action_error = post_submission(gm, path, action="session start").json()["error"]
    assert line_error["code"] == action_error["code"]
    assert line_error["message"].endswith("Close it with `session end`.")
    assert action_error["message"].endswith("The GM must end it first.")


@pytest.mark.parametrize("game", ["d100"])
def test_the_preview_of_a_long_undo_counts_what_it_does_not_list(rb, ledger):
    first_n = rb.run_script("time 1m\n" * 15)[0]["n"]
    undo = preview_body(ledger, GM, action="undo", values={"from": first_n})
    _, *listed, last = undo.lines
    assert (len(listed), last) == (12, "and 3 more")
