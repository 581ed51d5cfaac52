"""Templates, which only the GM's copy of the record holds."""

from pathlib import Path

import pytest

from rollbook.domain.core.errors import Refused
from tests.application.freeform.test_player_sheets import ANN, get_sheet, submit


@pytest.fixture
def campaign(d20_campaign):
    Path("foes.toml").write_text("[Brute]\nhp = 59\nac = 11\n[Tarrasque]\nhp = 676\n")
    d20_campaign.run_ok("character import foes.toml --templates --hidden")
    return d20_campaign


def test_the_players_export_verifies_without_any_template(campaign):
    Path("sheets.toml").write_text('[Gog]\ntemplate = "brute"\n')
    campaign.run_ok("character import sheets.toml")
    campaign.run_script("""
        character add Grub template=brute AC=13
        character add Lurk template=brute --hidden
        character add Pet template=brute --player Ann
        character set Mira template=brute
        character reveal Lurk
    """)
    sheets = [get_sheet(campaign, name) for name in ("Gog", "Grub", "Lurk", "Pet", "Mira")]
    assert [(sheet["npc"], sheet["stats"]["ac"]) for sheet in sheets] == [
        *((True, 11), (True, 13), (True, 11), (False, 11), (False, 11))
    ]
    export = campaign.run_ok("export --players")
    for text in (export, campaign.run_ok("log --players")):
        assert not any(word in text.lower() for word in ("tarrasque", "brute", "template"))
    Path("players.jsonl").write_text(export)
    campaign.run_ok("verify players.jsonl")
    campaign.run_ok("verify")


def test_an_import_of_templates_can_be_undone(campaign):
    campaign.run_ok("undo")
    assert "no templates" in campaign.run_refused("character add Grub template=brute")
    Path("players.jsonl").write_text(campaign.run_ok("export --players"))
    campaign.run_ok("verify players.jsonl")


def test_a_player_s_refusal_does_not_depend_on_which_templates_exist(campaign):
    messages = set()
    for name in ("tarrasque", "tarasque", "lich"):
        with pytest.raises(Refused) as refusal:
            submit(ANN, f"character set Mira template={name}")
        messages.add(str(refusal.value))
    assert messages == {"Only the GM may set template."}
