"""The forms that depend on the state of play offer what the rules allow at that moment."""

import msgspec
import pytest

from rollbook.application.commands.users import User
from rollbook.application.controls.available import build_buttons, list_sheet_controls
from rollbook.application.games import get_view
from rollbook.application.parsing.submissions import Submission
from rollbook.application.service import CampaignService
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.names import resolve_character
from rollbook.ledger.location import Location, open_record
from rollbook.ledger.stores.seats import Seat
from rollbook.projections.feed.line import build_feed_line
from tests.web.form_filling import build_form_body, get_default_answers
from tests.web.test_forms import ANN, NEWCOMER

GM = User(Seat("gm", "GM"), "GM", frozenset({ANN.seat}))
BGRADE_SCRIPT = """
character add Hero body=3 dex=4 sword=2 faith=2 caster=yes weapon=sword,crossbow --player Ann
character add Ghoul body=3 dex=2 fight=2 weapon=club --npc
character add Imp body=3 dex=2 --npc
character add Lurker --hidden
"""
D100_SCRIPT = """
character add Hero action=15 reaction=16 resistance=13 --player Ann
character add Mira action=11 reaction=15 resistance=12
"""


class Table:
    """A campaign that is played by typed lines, and by its forms."""

    def __init__(self, ledger):
        self.ledger, self.service = ledger, CampaignService(ledger)

    def run_lines(self, *lines, user=GM):
        for line in lines:
            self.service.execute(user, Submission(line))

    def get_sheet(self, name):
        return resolve_character(self.ledger.state.game, name)

    def get_controls(self, user=GM, name="Hero"):
        """Return the controls of the panel and the sheet of the character `name`, by label."""
        sheet = self.get_sheet(name)
        panel = build_buttons(self.ledger, user, sheet.id)
        controls = [*list_sheet_controls(self.ledger, user, sheet), *panel.controls, *panel.running]
        return {control.label: msgspec.to_builtins(control) for control in controls}

    def get_field(self, label, field_label):
        fields = self.get_controls()[label]["fields"]
        return next(field for field in fields if field["label"] == field_label)

    def list_option_labels(self, label, field_label):
        return [option["label"] for option in self.get_field(label, field_label)["options"]]

    def submit_form(self, label, answers_by_label=None, user=GM, name="Hero"):
        control = self.get_controls(user, name)[label]
        answers = [
            (answers_by_label or {}).get(field["label"], default)
            for field, default in zip(
                control.get("fields", ()), get_default_answers(control), strict=True
            )
        ]
        body = build_form_body(control, answers) | {"answers": control.get("answers")}
        self.service.execute(user, msgspec.convert(body, Submission))

    def list_feed_lines(self, kind):
        view, steps = get_view(self.ledger), self.ledger.iter_steps(1, self.ledger.get_head())
        lines = (build_feed_line(view, step) for step in steps)
        return [line for line in lines if line.kind == kind]


def open_table(rb, game, script):
    rb.create_campaign(f"Test --system {game}")
    with open_record(Location()) as ledger:
        table = Table(ledger)
        table.run_lines(*script.strip().splitlines())
        yield table


@pytest.fixture
def bgrade(rb):
    yield from open_table(rb, "bgrade", BGRADE_SCRIPT)


@pytest.fixture
def fight(bgrade):
    bgrade.run_lines("fight start Den Hero vs Ghoul Imp")
    return bgrade


@pytest.fixture
def d100(rb):
    yield from open_table(rb, "d100", D100_SCRIPT)


def test_the_gm_can_choose_a_foes_benefit(fight):
    fight.run_lines("declare Ghoul attack Hero", "round --dice Ghoul=99912")
    fight.submit_form("Resolve, choosing for my foes")
    fight.submit_form("Knockdown", name="Ghoul")
    assert fight.get_sheet("Hero").prone


def test_a_round_can_keep_the_dice_that_were_undone(fight):
    fight.run_lines("declare Ghoul attack Hero")
    assert "Keep the undone dice" not in fight.get_controls()
    fight.run_lines("round --dice Ghoul=99912", "undo", "declare Hero attack Ghoul")
    fight.submit_form("Keep the undone dice")
    ghoul_sets = fight.ledger.state.game.round.rolled_sets[fight.get_sheet("Ghoul").id].sets
    assert list(map(str, ghoul_sets)) == ["3x9"]


def test_an_attack_draws_its_weapon_for_one_die(fight):
    assert "Crossbow (draw it, for 1 die)" in fight.list_option_labels("Attack", "With")
    fight.submit_form("Attack", {"With": ["crossbow"]})
    fight.run_lines("round --dice Hero=123")  # Dexterity 4, no Bow skill, and 1 die for the draw.
    assert fight.get_sheet("Hero").ready == "crossbow"


def test_a_penance_shows_its_duration_and_can_be_changed(bgrade):
    bgrade.run_lines("pray Hero Bless --dice 1,2,3,4")
    assert bgrade.list_option_labels("Penance for Bless", "Kind") == [
        "Prayer (a night's rest)",
        "Meditation (20m)",
    ]
    bgrade.submit_form("Penance for Bless", user=ANN)
    bgrade.submit_form("Change the penance for Bless", user=ANN)
    assert bgrade.get_sheet("Hero").locks[0].penance.kind == "meditation"


def test_a_spell_does_not_default_to_a_foe_who_is_out(fight):
    fight.run_lines("hurt Ghoul --wounds 4")
    spells = fight.get_field("Cast", "Spell")["options"]
    assert {spell["defaults"]["On"][0] for spell in spells} == {"Imp", "Hero"}
    assert "Ghoul (out of action)" in fight.list_option_labels("Cast", "On")


def test_a_contest_omits_a_rival_who_is_defending(fight):
    fight.run_lines("declare Ghoul defend")
    assert fight.list_option_labels("Contest", "Against") == ["Imp"]


def test_an_outcome_names_the_faces_of_its_set_with_the_hammer_time_die(fight):
    fight.run_lines(
        "character set Hero hammer=sword flaw=vain",
        "declare Hero attack Ghoul",
        "round --dice Hero=99221",
        "resolve --auto",
    )
    assert fight.list_feed_lines("roll")[0].dice[-1].kind == "free"
    assert fight.list_feed_lines("outcome")[0].used == (9, 9, 9)


def test_harm_is_good_news_only_for_a_foe(d100):
    d100.run_lines(
        "character add Thug action=9 reaction=9 resistance=9 --npc",
        "character add Dog action=9 reaction=9 resistance=9 --npc",
        "fight start Alley Hero Mira Dog vs Thug",
        *(f"attack Hero {name} --dice 90,1,1" for name in ("Mira", "Dog", "Thug")),
    )
    assert [(line.ally, line.against) for line in d100.list_feed_lines("harm")] == [
        (False, ()),
        (True, ()),
        (False, (d100.get_sheet("Hero").id,)),
    ]


def test_an_ambusher_is_revealed_into_the_fight(fight):
    assert "Reveal" not in fight.get_controls()
    fight.submit_form("Reveal into the fight")
    assert fight.ledger.state.game.is_in_fight(fight.get_sheet("Lurker").id)


def test_only_the_heroes_rest_unless_the_gm_adds_others(bgrade):
    bgrade.run_lines("hurt Hero,Ghoul --shock 1")
    bgrade.submit_form("Rest")
    assert [bgrade.get_sheet(name).shock for name in ("Hero", "Ghoul")] == [0, 1]


def test_the_gm_acts_for_an_awaited_hero_who_has_no_player(d100):
    d100.run_lines("character add Thug action=9 reaction=9 resistance=9 --npc")
    for target, expected_name in (("Hero", "Thug"), ("Mira", "Mira")):
        d100.run_lines(f"attack Thug {target} --wait")
        panel = build_buttons(d100.ledger, GM, 0, fighters_first=True)
        assert panel.character == d100.get_sheet(expected_name).id


def test_a_player_cannot_act_for_the_dead(d100):
    d100.run_lines("character claim Mira --player Ann", "kill Hero")
    assert [own.name for own in build_buttons(d100.ledger, ANN, 0).characters] == ["Mira"]


def test_rolling_up_a_character_with_a_name_in_use_says_so(d100):
    control = d100.get_controls(NEWCOMER)["Roll up a character"]
    submission = msgspec.convert(build_form_body(control, [["Mira"], ["1"]]), Submission)
    with pytest.raises(Refused, match="Mira is already in play"):
        d100.service.preview(NEWCOMER, submission)


def test_a_player_can_give_back_their_own_character_outside_a_fight(d100):
    d100.run_lines("character claim Mira", user=NEWCOMER)
    with pytest.raises(Refused, match="not Cy's character"):
        d100.run_lines("character release Hero", user=NEWCOMER)
    d100.submit_form("Give back", user=NEWCOMER, name="Mira")
    assert d100.list_feed_lines("plain")[-1].text == "Cy no longer plays Mira"
    d100.run_lines("character add Rolled", user=NEWCOMER)
    with pytest.raises(Refused, match="Stats are rolled once"):
        d100.run_lines("character release Rolled", user=NEWCOMER)
    d100.run_lines("fight start Duel Hero vs Mira")
    with pytest.raises(Refused, match="in the fight"):
        d100.run_lines("character release Hero", user=ANN)


def test_a_player_corrects_a_new_sheet_in_view_of_the_gm_until_it_rolls(bgrade):
    bgrade.run_lines("character add Vald template=vampire body=20", user=NEWCOMER)
    assert bgrade.list_feed_lines("plain")[-1].text == (
        "New character: Vald, played by Cy: template vampire, body 20"
    )
    bgrade.submit_form("Edit the sheet", {"Body": ["2"]}, NEWCOMER, "Vald")
    bgrade.submit_form("Rename", {"New name": ["Vlad"]}, NEWCOMER, "Vald")
    assert bgrade.get_sheet("Vlad").get_stat("body") == 2
    for line in ("character set Vlad player=Ann", "character rename Hero Zero"):
        with pytest.raises(Refused, match=r"Only the GM|not Cy's"):
            bgrade.run_lines(line, user=NEWCOMER)
    bgrade.run_lines("check Vlad body")
    assert "Edit the sheet" not in bgrade.get_controls(NEWCOMER, "Vlad")
    with pytest.raises(Refused, match="Only the GM can change"):
        bgrade.run_lines("character set Vlad body=20", user=NEWCOMER)


def test_an_audit_does_not_call_rollbooks_own_rule_a_ruling(rb, d100):
    d100.run_lines("hurt Hero 5", "heal Hero 5")
    assert "Rollbook's rule: Healing is" in rb.run_ok("audit", d100.ledger.get_head())
