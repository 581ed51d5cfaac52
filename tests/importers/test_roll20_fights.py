import pytest

from rollbook.domain.imported.observations import AttackObserved, InitiativeObserved
from tests.importers.test_roll20 import build_archive, build_die, parse_archive, render_message


def parse_card(template, content, *faces, formula="1d20", **fields):
    rolls = [
        {"expression": formula, "results": {"total": face, "rolls": [build_die(20, face)]}}
        for face in faces
    ]
    message = {"who": "Zoë", "rolltemplate": template, "content": content, "inlinerolls": rolls}
    return parse_archive(build_archive(a=message | fields)).observations


@pytest.mark.parametrize(
    ("mode", "expected_total"),
    [("normal", 9), ("advantage", 15), ("disadvantage", 9), ("always", None)],
)
def test_an_attacks_total_is_the_roll_that_counts(mode, expected_total):
    (attack,) = parse_card("atk", "{{rname=[Dagger](~x|dmg)}} {{" + mode + "=1}}", 9, 15)
    assert (type(attack), attack.action, attack.total) == (AttackObserved, "Dagger", expected_total)


def test_a_whispered_attack_of_an_npc_is_a_foes_and_is_secret():
    (attack,) = parse_card("npcatk", "{{name=Orc}} {{rname=Club}}", 9, type="whisper")
    assert (attack.actor.name, attack.actor.role, attack.privacy) == ("Orc", "foe", "G")


def test_only_a_roll_sent_to_the_tracker_is_initiative():
    (initiative,) = parse_card("", "", 12, formula="1d20 &{tracker}")
    assert (type(initiative), initiative.total) == (InitiativeObserved, 12)
    assert parse_card("simple", "{{rname=Stealth}}", 12) == []


def test_a_saved_page_shows_an_attack():
    roll = '<span class="inlinerollresult" title="Rolling 1d20+3 = (7)+3">10</span>'
    card = (
        f'<div class="sheet-rolltemplate-atk">{roll}<div class="sheet-label">Bow (+3)</div></div>'
    )
    (attack,) = parse_archive(render_message("a", card, "Ann")).observations
    assert (attack.actor.name, attack.action, attack.total) == ("Ann", "Bow", 10)
