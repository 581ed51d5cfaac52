"""An action's declaration refers to its parameters by key, so a mistyped key raises no error."""

import pytest

from rollbook.application.commands.declaration import Action, get_param_key
from rollbook.application.parsing.catalogue import build_catalogue
from rollbook.domain.system_registry import SYSTEM_NAMES

ACTIONS = {
    f"{system}: {action.name}": action
    for system in SYSTEM_NAMES
    for action in build_catalogue(system).values()
    if isinstance(action, Action)
}


@pytest.mark.parametrize("action", ACTIONS.values(), ids=ACTIONS)
def test_each_key_names_one_parameter(action):
    keys = [get_param_key(param) for param in action.params]
    assert len(keys) == len(set(keys))
    assert {*(action.player_keys or ()), *action.form_labels} <= set(keys)


def test_no_action_lets_a_player_choose_dice_or_hide_them():
    player_options = {
        action.params_by_key[key].opts[0]
        for action in ACTIONS.values()
        for key in action.player_keys or ()
    }
    assert "--target" in player_options
    assert not player_options & {"--dice", "--words", "--secret"}
