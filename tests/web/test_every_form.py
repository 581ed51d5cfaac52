"""Every declared action has a working form for each seat that may run it, and for no other seat.

Each game's script is played. After each line, every new button is tried: those in the panel, on
each sheet, and on the newest event. Every parameter must be offered too, or have a listed reason.
"""

import re
from collections import defaultdict
from itertools import islice, product

import msgspec
import pytest

from rollbook.application.commands.declaration import Action
from rollbook.application.controls.available import list_event_controls, list_sheet_controls
from rollbook.application.imports.uploads import list_upload_forms
from rollbook.application.parsing.catalogue import build_catalogue
from rollbook.application.parsing.submissions import Submission
from rollbook.application.service import CampaignService
from rollbook.domain.core.errors import BadUsage, Refused
from rollbook.domain.core.hidden_characters import get_visible_state
from tests.web.form_filling import build_form_body, get_default_answers
from tests.web.forms.answer_checking import list_silent_changes
from tests.web.forms.offered_parameters import (
    REASONS_BY_GAME,
    iter_offered_parameters,
    list_unoffered_parameters,
)
from tests.web.scripted_sessions import SCRIPTS_BY_GAME, iter_script_lines
from tests.web.test_forms import (
    ANN,
    GM,
    NEWCOMER,
    SPECTATOR,
    execute_as_gm,
    iter_panel_controls,
    ledger,
    preview_body,
)

__all__ = ["ledger"]

COMMON_PLAYER_ACTIONS = {"roll", "post", "amend", "star", "dispute", "session mix"}
OWN_SHEET_ACTIONS = {"give", "take", "character release", "character rename", "character set"}
CHARACTER_ACTIONS_BY_GAME = {
    "d100": {"attack", "defend", "check", "heal", "character roll", "character assign"},
    "bgrade": {"declare", "pick", "choose", "check", "cast", "pray", "treat", "penance start"},
    "freeform": {
        "attack",
        "initiative",
        "next",
        "delay",
        "use",
        "react",
        "spend",
        "recharge",
        "character action",
    },
}
CREATION_ACTION_BY_GAME = {
    "d100": "character roll",
    "bgrade": "character add",
    "freeform": "character add",
}


_SHEET_ACTIONS = (
    "ki=2/recharge5 action.parry.reaction=yes action.parry.modify=ac=+2 action.mend.heal=1d4"
)
_SPELLS = (
    "slot1=1/1 slot2=1/1 action.parry.cost=slot1 action.ray.cost=slot1 action.ray.hit=+5 "
    "action.ray.damage=1d6 action.ray.save=dex action.ray.dc=12"
)
COMMON_LATER_LINES = (
    "session start",
    "roll 1d20 --dice 3",
    "dispute LATEST It was 13",
    "character add Newbie --player Ann --as Ann",
)
LATER_LINES_BY_GAME = {
    "d100": ("character set Newbie action=9 reaction=9 resistance=9 primary=9",),
    "bgrade": (
        "character add Imp body=2 brawl=2 --npc --count 2",
        "character set Hero weapon=sword,tommy-gun dice=table",
        "fight start Den Hero vs Imp",
        "declare Imp attack Hero",
        "declare Hero attack Imp1",
        "round --dice Imp1=2214 --dice Imp2=1234 --dice Hero=9998812",
        "undo",
        "round --keep-dice",
        "resolve",
        "resolve --auto",
    ),
    "freeform": (
        "define d20",
        f"character add Monk hp=9 ac=10 {_SHEET_ACTIONS} {_SPELLS} --player Ann",
        "spend Monk ki",
        "attack Friend Monk --damage 9 --dice 19",
        "rule sheet-changes=when-approved",
        "initiative Monk=9 --only",
    ),
}
"""Played after the shared script, to reach the forms that need a rarer state."""


def iter_all_controls(ledger, user):
    state = get_visible_state(ledger.state, gm=user.seat.is_gm)
    yield from iter_panel_controls(ledger, user)
    for sheet in state.game.characters.values():
        yield from msgspec.to_builtins(list_sheet_controls(ledger, user, sheet))
    for step in ledger.iter_steps(state.n, state.n, for_players=not user.seat.is_gm):
        yield from msgspec.to_builtins(list_event_controls(ledger, user, step))


def iter_plausible_answers(control):
    """Yield the default answers, then variants with one field changed."""
    defaults = get_default_answers(control)
    yield defaults
    fields = control.get("fields", ())
    for (index, field), text in product(enumerate(fields), ("2", "Zed", "5m")):
        if face_count_match := re.search(r"(\d+) faces", field["label"]):
            text = "5" * int(face_count_match[1])
        option_values = [option["value"] for option in field.get("options", ())]
        alternatives = (
            [option_values]
            if field["kind"] == "several"
            else [[value] for value in option_values[-1:]]
        )
        for alternative in alternatives or [[text]]:
            yield [*defaults[:index], alternative, *defaults[index + 1 :]]


def accepts_any_answers(ledger, user, control):
    """Return whether some plausible answers to `control` pass the preview."""
    for answers in islice(iter_plausible_answers(control), 40):
        try:
            preview_body(ledger, user, **build_form_body(control, answers))
        except (Refused, BadUsage) as refusal:
            assert refusal.code != "forbidden", (user, control)  # noqa: PT017
        else:
            return True
    return False


@pytest.mark.parametrize("game", SCRIPTS_BY_GAME)
def test_each_seat_has_a_working_form_for_exactly_its_permitted_actions(rb, ledger, game):
    working_actions = {user: set() for user in (GM, ANN, NEWCOMER, SPECTATOR)}
    visible_actions = {user: set() for user in working_actions}
    offered_by_role, tried = defaultdict(set), set()
    controls_by_key = {}

    def try_all_controls():
        for user, user_actions in working_actions.items():
            for control in iter_all_controls(ledger, user):
                if (key := (user, msgspec.json.encode(control))) in tried:
                    continue
                tried.add(key)
                visible_actions[user].add(action := control["action"])
                controls_by_key[user, action, control["label"]] = control
                offered_by_role[user.seat.role].update(iter_offered_parameters(control))
                if action not in user_actions and accepts_any_answers(ledger, user, control):
                    user_actions.add(action)

    try_all_controls()
    for permission, line in iter_script_lines(game, ledger.get_head):
        execute_as_gm(ledger, line, "Ann" if permission == "Ann" else "GM")
        try_all_controls()
    for line in (*COMMON_LATER_LINES, *LATER_LINES_BY_GAME[game]):
        rb.run_ok(line.replace("LATEST", str(ledger.get_head())))
        try_all_controls()
    if game == "freeform":  # Only a change from a player's own seat awaits approval.
        CampaignService(ledger).execute(ANN, Submission("character set Monk ac=11"))
        try_all_controls()

    declared = [
        entry
        for entry in build_catalogue(game).values()
        # The recap's editor has its own buttons, which test_recap_editor.py presses.
        if isinstance(entry, Action) and not entry.name.startswith("passage ")
    ]
    inapplicable = set() if ledger.system.house_rules else {"rule"}
    assert (
        working_actions[GM]
        == {entry.name for entry in declared if not entry.reads_files} - inapplicable
    )
    assert (
        working_actions[ANN]
        == COMMON_PLAYER_ACTIONS | OWN_SHEET_ACTIONS | CHARACTER_ACTIONS_BY_GAME[game]
    )
    assert working_actions[NEWCOMER] - {"amend"} == COMMON_PLAYER_ACTIONS - {"amend"} | {
        "character claim",
        CREATION_ACTION_BY_GAME[game],
    }
    assert working_actions[SPECTATOR] == set()
    assert visible_actions == working_actions

    unoffered = set().union(
        *(
            list_unoffered_parameters(user.seat, declared, offered_by_role[user.seat.role])
            for user in (GM, ANN)
        )
    )
    explained = {*REASONS_BY_GAME["any"], *REASONS_BY_GAME[game]}
    assert unoffered == explained, (
        f"Unoffered, or offered but explained: {sorted(unoffered ^ explained)}"
    )

    open_to_players = {entry.name for entry in declared if entry.player_keys is not None}
    assert open_to_players - {"character add"} <= working_actions[ANN] | working_actions[NEWCOMER]
    file_actions = {entry.name for entry in declared if entry.reads_files}
    action_by_upload = {"characters": "character import", "definitions": "define"}
    assert file_actions <= {action_by_upload.get(form.action) for form in list_upload_forms(ledger)}
    assert list_silent_changes(list(controls_by_key.values())) == []
