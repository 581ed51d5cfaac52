"""What the program imports before it answers a command of play."""

import subprocess
import sys

import pytest

RUN_COMMANDS_AND_LIST_MODULES = """
import sys
from rollbook.cli.main import run_program
for line in sys.argv[1:]:
    assert run_program(line.split()) == 0, line
print(*sys.modules, file=sys.stderr)
"""
HEAVY_PACKAGES = (
    *("asyncio", "email", "fractions", "http", "shutil", "socket", "ssl", "tempfile", "urllib"),
    *("icepool", "jinja2", "mpmath", "starlette"),
    *("rollbook.application.corrections", "rollbook.projections.recap", "rollbook.web"),
)
GAMES = {
    "bgrade": ("--system bgrade", "", "fight start Cave Ada vs Orc", "round --auto"),
    "d100": (
        "--system d100",
        "action=9 reaction=9 resistance=9",
        "fight start Cave Ada vs Orc",
        "attack Ada Orc",
    ),
    "freeform": (
        "--preset d20",
        "hp=9 dex=1 ac=10",
        "fight start Cave Ada vs Orc\ninitiative Ada=20 Orc=5",
        "attack Ada Orc --hit d20 --damage d4",
    ),
}


@pytest.mark.parametrize("game", GAMES)
def test_commands_of_play_import_no_heavy_package_and_no_other_game(rb, game):
    init_options, traits, fight_script, attack = GAMES[game]
    rb.run_ok(f"init Cave {init_options}")
    rb.run_script(f"character add Ada {traits}\ncharacter add Orc {traits} --npc\n{fight_script}")

    process = subprocess.run(
        [sys.executable, "-c", RUN_COMMANDS_AND_LIST_MODULES, "roll d20", attack, "show", "undo"],
        capture_output=True,
        text=True,
        timeout=60,
    )

    assert process.returncode == 0, process.stderr
    modules = set(process.stderr.split())
    assert not modules & set(HEAVY_PACKAGES)
    assert {name for name in GAMES if f"rollbook.domain.{name}" in modules} == {game}
