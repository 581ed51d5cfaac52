import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rollbook.domain.bgrade.definitions.content_file import parse_definitions
from rollbook.domain.bgrade.definitions.define import Define
from rollbook.domain.core.errors import Refused
from tests.domain.bgrade.fight_table import FightTable
from tests.support.terminal import ROOT

EXAMPLE_TOML = (ROOT / "examples" / "bgrade-content.toml").read_text(encoding="utf-8")


def test_a_definition_still_works_after_its_file_is_deleted(mill_campaign):
    Path("mine.toml").write_text(EXAMPLE_TOML.replace("\n", "\r\n"), encoding="utf-16", newline="")
    assert "spell Sleep" in mill_campaign.run_ok("define mine.toml")
    Path("mine.toml").unlink()
    mill_campaign.run_script(
        "declare Morgana cast sleep Sentry1\nround --auto --dice Morgana=5551234"
    )
    assert mill_campaign.run_json("show Sentry1")["status"] == "knocked-out"
    assert "width 3: knockout 1" in mill_campaign.run_ok("define")
    assert mill_campaign.run_json("verify")["ok"]


def test_a_misspelt_key_names_the_file_the_table_and_the_right_key(mill_campaign):
    Path("mine.toml").write_text(EXAMPLE_TOML.replace("bulky", "bulkey"), encoding="utf-8")
    message = mill_campaign.run_refused("define mine.toml")
    assert all(
        fragment in message for fragment in ("mine.toml", "diving-suit", "Did you mean bulky?")
    )
    assert "harpoon" not in mill_campaign.run_json("define")["definitions"]["weapon"]


def test_undo_skips_the_built_in_definitions(rb):
    rb.run_ok("init Mill --system bgrade")
    assert "nothing to undo" in rb.run_refused("undo")


@pytest.mark.parametrize(
    "toml",
    [
        '[Weapons.Axe]\nStyle = "Fight"\nFREE_DRAW = "yes"\ndice = "1"',
        'weapon.Axe = {style = "fight", "free draw" = 1, dice = 1.0}',
    ],
)
def test_other_spellings_give_the_same_definition(toml):
    canonical_toml = '[weapon.Axe]\nstyle = "fight"\nfree-draw = true\ndice = 1'
    assert parse_definitions(tomllib.loads(toml)) == parse_definitions(
        tomllib.loads(canonical_toml)
    )


def _iter_tables(value):
    """Yield every dict in the parsed TOML `value`, at any depth."""
    if isinstance(value, dict):
        yield value
    for child in value.values() if isinstance(value, dict) else value:
        yield from _iter_tables(child) if isinstance(child, dict | list) else ()


_TOML_VALUES = st.recursive(
    st.one_of(st.integers(), st.floats(), st.booleans(), st.text(max_size=5), st.dates()),
    lambda children: (
        st.lists(children, max_size=2) | st.dictionaries(st.text(max_size=3), children, max_size=2)
    ),
    max_leaves=3,
)


@given(st.data(), _TOML_VALUES)
def test_any_value_at_any_key_is_recorded_completely_or_refused(data, value):
    document, fight_table = tomllib.loads(EXAMPLE_TOML), FightTable()
    toml_table = data.draw(st.sampled_from(list(_iter_tables(document))))
    toml_table[data.draw(st.sampled_from(list(toml_table)))] = value
    try:
        definitions = parse_definitions(document)
        fight_table.execute_command(Define(definitions))
    except Refused as refusal:
        code = refusal.code
    else:
        code = None
        assert all(
            getattr(fight_table.game.content, definition.kind)[definition.key] == definition
            for definition in definitions
        )
    assert code in (None, "bad-file")
