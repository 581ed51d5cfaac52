"""A refusal names commands and flags only in a terminal, never to someone in the room."""

import ast
import re
from pathlib import Path

import pytest

from rollbook.domain.bgrade.model.actions import AttackAction
from rollbook.domain.bgrade.rounds.rolling import RollRound
from rollbook.domain.core.errors import MissingFacesError, Refused
from rollbook.domain.core.message import FORM
from tests.domain.bgrade.fight_table import FightTable, start_duel
from tests.domain.bgrade.random_fights import RandomFight

DOMAIN = Path(__file__).parents[2] / "domain"
SPANS = ["CommandLine", "Flag"]
COMMAND_OR_FLAG = re.compile(r"`|--[a-z]")


def iter_nodes(node, *, skipped_calls):
    """Yield `node` and its descendants, apart from docstrings and the calls with these names."""
    match node:
        case ast.Expr(value=ast.Constant()):
            return
        case ast.Call(func=ast.Name(id=name)) if name in skipped_calls:
            return
    yield node
    for child in ast.iter_child_nodes(node):
        yield from iter_nodes(child, skipped_calls=skipped_calls)


@pytest.fixture(scope="module")
def syntax_trees():
    return {path: ast.parse(path.read_text("utf-8")) for path in DOMAIN.rglob("*.py")}


def test_every_command_and_flag_is_marked_as_a_span(syntax_trees):
    paths = {
        path
        for path, tree in syntax_trees.items()
        for node in iter_nodes(tree, skipped_calls=SPANS)
        if isinstance(node, ast.Constant) and COMMAND_OR_FLAG.search(str(node.value))
    }
    assert paths == {DOMAIN / "core" / "message.py"}  # It has the terminal's renderer.


def test_a_command_or_flag_outside_a_hint_has_a_label_for_forms(syntax_trees):
    spans = [
        node
        for path, tree in syntax_trees.items()
        for node in iter_nodes(tree, skipped_calls=["Hint"])
        if isinstance(node, ast.Call) and ast.unparse(node.func) in SPANS
        if path.name != "message.py"
    ]
    assert spans
    assert [ast.unparse(span) for span in spans if len(span.args) < 2] == []


def test_no_refusal_in_random_fights_shows_the_room_a_command_line():
    refusals = []
    for seed in range(5):
        table = RandomFight(seed)
        for _ in range(700):
            try:
                table.execute_command(table.choose_advancing_command())
            except Refused as refusal:
                refusals.append(refusal)
    assert any(COMMAND_OR_FLAG.search(refusal.message) for refusal in refusals)
    assert not any(COMMAND_OR_FLAG.search(FORM.render(refusal.content)) for refusal in refusals)


def test_a_number_is_named_by_its_flag_in_a_terminal_and_in_plain_words_in_the_room():
    with pytest.raises(Refused) as raised:
        start_duel().attack("Wolf", "Sentry", bonus=101)
    assert str(raised.value) == raised.value.message == "--bonus must be from -100 to 100."
    assert FORM.render(raised.value.content) == "The bonus must be from -100 to 100."
    assert raised.value.code == "limit"


def test_missing_physical_dice_are_asked_for_in_plain_words():
    table = start_duel(wolf={"dice": "table"})
    table.declare("Wolf", AttackAction(table.get_ids("Sentry")))
    with pytest.raises(MissingFacesError) as raised:
        table.execute_command(RollRound(table.game.paused_at))
    assert raised.value.sides == (10,) * 7
    assert FORM.render(raised.value.content) == (
        "Wolf's attack roll of 7d10 (dex 4, sword 3) takes physical dice. "
        "The GM must enter the faces that they show."
    )


def test_a_mistake_in_a_definition_keeps_its_remedy_apart_from_its_cause():
    with pytest.raises(Refused) as raised:
        FightTable().define("[template.thug]\nskills = { shock = 2 }")
    cause = "In [template.thug]: shock changes in play, and cannot be set as a skill."
    assert raised.value.message == f"{cause} Use `hurt`, `cover` or `adjust`."
    assert FORM.render(raised.value.content) == (
        f"{cause} The GM can change it once the sheet is written."
    )
