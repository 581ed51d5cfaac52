"""Every form does what it shows, in states that are reached by pressing buttons at random."""

import random
from contextlib import suppress
from importlib.resources import files

import msgspec
import pytest

from rollbook.application.commands.users import User
from rollbook.application.controls.available import (
    build_buttons,
    list_event_controls,
    list_sheet_controls,
)
from rollbook.application.execution.execution import Execution
from rollbook.application.parsing.submissions import Submission, parse_submission
from rollbook.application.service import CampaignService
from rollbook.domain.core.errors import BadUsage, Refused
from rollbook.domain.core.hidden_characters import get_visible_state
from rollbook.domain.core.message import FORM
from rollbook.ledger.draft import Environment
from rollbook.ledger.location import Location, open_record
from tests.web.form_filling import build_form_body, iter_visible_fields
from tests.web.forms.answer_checking import list_silent_changes
from tests.web.test_forms import ANN, GM, NEWCOMER

STEP_COUNT = 20
SEED = 0
RECENT_EVENT_COUNT = 8
CAMPAIGNS = {
    "d100": ("--system d100", "ready-made.txt"),
    "bgrade": ("--system bgrade", "ready-made.txt"),
    "freeform": ("--preset d20", "ready-made-d20.txt"),
}
PLAY_ACTIONS = {"attack", "declare", "cast", "pray", "hurt", "fight start"}
"""The actions that are pressed as often as prompted ones, so that fights go somewhere."""


class DiscardDraft(Exception):
    """Aborts a write that has been accepted."""


@pytest.fixture
def service(rb, game):
    options, script_name = CAMPAIGNS[game]
    rb.run_ok(f"init Test {options}")
    rb.run_script(files(f"rollbook.application.{game}").joinpath(script_name).read_text())
    with open_record(Location(), Environment(random_bytes=random.Random(SEED).randbytes)) as ledger:
        hero = next(sheet for sheet in ledger.state.game.characters.values() if not sheet.npc)
        service = CampaignService(ledger)
        service.execute(User.for_owner(), Submission(["character", "set", hero.name, "player=Ann"]))
        yield service


def list_enabled_controls(ledger, user, generator):
    """Return the JSON of the panel of `user`, and of another panel, a sheet and a recent event."""
    sheets = get_visible_state(ledger.state, gm=user.seat.is_gm).game.characters.values()
    sheet = generator.choice(list(sheets))
    panel = build_buttons(ledger, user, 0, fighters_first=True)
    event_number = max(1, ledger.get_head() - generator.randrange(RECENT_EVENT_COUNT))
    steps = ledger.iter_steps(event_number, event_number, for_players=not user.seat.is_gm)
    controls = (
        *panel.controls,
        *panel.running,
        *build_buttons(ledger, user, sheet.id).controls,
        *list_sheet_controls(ledger, user, sheet),
        *(control for step in steps for control in list_event_controls(ledger, user, step)),
    )
    return [msgspec.to_builtins(control) for control in controls if not control.unavailable]


def get_opening_answers(control):
    return [
        list(field.get("chosen", [field.get("value", "")])) for field in control.get("fields", ())
    ]


def is_complete(control, answers):
    visible = list(iter_visible_fields(control, answers))
    alternatives = [answer for field, answer in visible if field.get("alternative")]
    return all(field.get("optional") or any(answer) for field, answer in visible) and (
        not alternatives or any(map(any, alternatives))
    )


def choose_answers(control, generator):
    """Answer every required field, and some of the others."""
    answers = get_opening_answers(control)
    for index, field in enumerate(control.get("fields", ())):
        is_missing = not (field.get("optional") or any(answers[index]))
        if is_missing or generator.random() < (0.1 if field.get("folded") else 0.4):
            values = [option["value"] for option in field.get("options", ())]
            answers[index] = [generator.choice(values or ["1", "3", "90"])]
    return answers


def build_submission(ledger, user, control, answers):
    """Return what the page sends for `answers`."""
    body = build_form_body(control, answers) | {"answers": control.get("answers")}
    if user.seat.role == "player" and (session := ledger.state.record.session):
        body |= {"words": f"at {ledger.get_head()}", "commitment": session.commitment}
    return msgspec.convert(body, Submission)


def find_refusal(function, *args):
    """Return the message with which `function` refuses, or "" if it does not."""
    try:
        function(*args)
    except (Refused, BadUsage) as refusal:
        return FORM.render(refusal.content)
    return ""


def execute_and_discard(ledger, user, submission):
    def apply(draft):
        Execution(user, parse_submission(ledger.system.name, user, submission)).apply_to(draft)
        raise DiscardDraft

    with suppress(DiscardDraft):
        ledger.write(apply)


def iter_form_faults(service, user, control, generator):
    ledger, opening_answers = service.ledger, get_opening_answers(control)
    for answers in (opening_answers, choose_answers(control, generator)):
        if not is_complete(control, answers):
            continue
        submission = build_submission(ledger, user, control, answers)
        if refusal := find_refusal(service.preview, user, submission):
            if answers is opening_answers:
                yield f"{control['label']} opens on a refusal: {refusal}"
        elif refusal := find_refusal(execute_and_discard, ledger, user, submission):
            yield f"{control['label']} is previewed and then refused: {refusal}"


@pytest.mark.parametrize("game", CAMPAIGNS)
def test_no_form_opens_on_a_refusal_previews_what_it_refuses_or_changes_an_answer_silently(
    service, game
):
    ledger, generator = service.ledger, random.Random(SEED)
    faults, checked_forms, recorded_actions = set(), {}, set()
    for _ in range(STEP_COUNT):
        buttons = [
            (user, control)
            for user in (GM, ANN, NEWCOMER)
            for control in list_enabled_controls(ledger, user, generator)
        ]
        for user, control in buttons:
            key = user, msgspec.json.encode(control), ledger.state.record.session is None
            if key not in checked_forms:
                checked_forms[key] = control
                faults.update(iter_form_faults(service, user, control, generator))
        weights = [
            20 if "prompt" in control or control["action"] in PLAY_ACTIONS else 1
            for _, control in buttons
        ]
        for user, control in generator.choices(buttons, weights, k=10):
            submission = build_submission(ledger, user, control, choose_answers(control, generator))
            if not find_refusal(service.execute, user, submission):
                recorded_actions.add(control["action"])
                break
    assert not faults, "\n".join(sorted(faults))
    assert recorded_actions & {"attack", "declare"}
    assert list_silent_changes(list(checked_forms.values())) == []
