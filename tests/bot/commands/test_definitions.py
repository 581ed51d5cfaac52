import re
from unittest.mock import patch

import click
import hikari

from rollbook.application.commands.declaration import action
from rollbook.bot.commands import definitions
from rollbook.bot.commands.router import BOT_COMMANDS
from rollbook.domain.system_registry import SYSTEM_NAMES
from tests.support.discord.limits import check_commands


def build_payloads(systems):
    payloads_by_name = {}
    for commands in (
        definitions.build_bot_commands(BOT_COMMANDS.values()),
        definitions.build_action_commands(systems),
    ):
        payloads = [command.build(hikari.impl.EntityFactoryImpl(None)) for command in commands]
        check_commands(payloads)
        payloads_by_name |= {payload["name"]: payload for payload in payloads}
    return payloads_by_name


def test_one_list_of_commands_serves_all_the_games():
    commands = build_payloads(SYSTEM_NAMES)
    assert {"declare", "defend", "initiative"} <= commands.keys()
    is_required = {option["name"]: option["required"] for option in commands["attack"]["options"]}
    assert (is_required["target"], is_required["targets"]) == (False, False)
    descriptions = {item["name"]: item["description"] for item in commands["attack"]["options"]}
    assert descriptions["target"] == "(d100) A name."
    assert descriptions["targets"] == "(Freeform) Names, with commas between them."
    assert descriptions["dice"] == "GM: The faces of physical dice, like 6 4 1."
    assert not re.search("--[a-z]|`", str(commands))


def test_actions_past_the_limits_leave_the_command_that_takes_a_whole_line():
    def declare_action(name):
        def resolve(draft, **values):
            """Do something."""

        for index in range(30):
            resolve = click.option(f"--option-{index}")(resolve)
        return action(name)(resolve)

    actions = [declare_action(f"action-{index}") for index in range(120)]
    with patch.object(definitions, "list_actions", return_value=actions):
        commands = build_payloads(["freeform"])
    assert sum(name.startswith("action-") for name in commands) == 100
    assert len(commands["action-0"]["options"]) == 25
    assert "command" in [option["name"] for option in commands["rollbook"]["options"]]
