import pytest

from rollbook.bot.commands.context import SLASH
from rollbook.domain.core.message import CommandLine


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("fight end", "/fight end"),
        ("undo --from 12", "/undo from: 12"),
        ("heals=secondary", "“heals=secondary”"),
        ("imports", "“rollbook imports”"),
        ("imports withdraw", "/imports withdraw"),
        ("rollbook init", "“rollbook init”"),
    ],
)
def test_a_hint_names_a_slash_command_only_if_discord_has_it(line, expected):
    assert SLASH.render(CommandLine(line)) == expected
