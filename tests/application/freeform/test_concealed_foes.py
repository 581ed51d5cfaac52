"""Twin campaigns that differ only in a foe's AC and maximum must look the same to a player."""

import re
from pathlib import Path

import pytest

from rollbook.application.commands.json_text import encode_json
from rollbook.application.commands.users import User
from rollbook.application.controls.available import build_buttons
from rollbook.application.parsing.submissions import Submission
from rollbook.application.queries import table
from rollbook.application.queries.audit import build_causality, run_what_if
from rollbook.application.service import CampaignService
from rollbook.domain.core.errors import Refused
from rollbook.ledger.location import Location, open_record
from rollbook.ledger.stores.seats import Seat

KIT = User(Seat("player", "Kit"))
FIGHT_SCRIPT = """
character add Vera hp=34 ac=16 dex=1 hit=1d20+5 damage=1d12+3 action.dart.damage=9 --player Kit
character add Troll hp={hp} ac={ac} dex=1 hit=1d20+7 damage=2d6+4 --npc
character add Imp hp={hp} ac={ac} --hidden
character reveal Imp
initiative Vera=17 Troll=12 Imp=3
attack Vera Troll --dice 2
attack Vera Troll --dice 15,9
react Troll --modify ac=+1
attack Troll Vera --dice 15,3,3
roll dex --by Vera --against Troll:ac --dice 19
attack Vera Troll --dice 20,12,12
character set Troll ac={ac}0
adjust Troll hp-=1 --reason Typo
heal Troll 2
hurt Imp 99
heal Imp 99
hurt Imp 99
"""
VOLATILE_TEXT = re.compile(r"(\d+:)?[0-9a-f]{8,}|( to )?\d\d:\d\d[:\d.]*")
"""Hashes, receipts and times of day, which differ between any two campaigns."""


def read_player_outputs(rb, monkeypatch, directory, **numbers):
    """Play the fight in `directory`, and return everything that a player can display."""
    directory.mkdir()
    monkeypatch.chdir(directory)
    rb.run_ok("init Keep --preset d20")
    rb.run_script(FIGHT_SCRIPT.format(**numbers))
    with open_record(Location()) as record:
        service, events = CampaignService(record), range(1, record.get_head() + 1)
        answers = [
            table.get_overview(record, KIT),
            table.get_board(record, KIT),
            *(table.get_character(record, KIT, id) for id in record.state.game.characters),
            *table.list_feed_entries(record, KIT, 0),
            *(table.get_audit(record, KIT, n) for n in events),
            build_buttons(record, KIT, 0),
            *(
                service.preview(KIT, Submission(line))
                for line in ("attack Vera Troll", "use Vera dart Troll --add 11")
            ),
        ]
    outputs = [encode_json(answer).decode() for answer in answers]
    rb.run_script("fight end\nsession end")
    lines = (
        "recap --full",
        "replay 1",
        "replay 1 --format html",
        "log --players",
        "show --players",
    )
    outputs += [str(rb.run_ok(line)) for line in lines]
    rb.run_ok("recap --site site")
    outputs += [path.read_text() for path in sorted(Path("site").rglob("*.html"))]
    return [VOLATILE_TEXT.sub("", output) for output in outputs]


def test_twin_campaigns_look_the_same_to_a_player(rb, monkeypatch, tmp_path):
    first = read_player_outputs(rb, monkeypatch, tmp_path / "first", hp=59, ac=13)
    second = read_player_outputs(rb, monkeypatch, tmp_path / "second", hp=71, ac=17)
    for first_output, second_output in zip(first, second, strict=True):
        assert first_output == second_output
    assert "Troll takes 27 damage from Vera, now bloodied" in "".join(first)


def test_the_gm_sees_the_numbers_and_can_open_them(fight_campaign):
    fight_campaign.run_ok("attack Vera Goblin1 --damage 1d4 --dice 15,2")
    assert "now 5/7 HP" in fight_campaign.run_ok("log")
    assert "5/7" not in fight_campaign.run_ok("show --players")
    fight_campaign.run_ok("rule foe-numbers=open")
    assert "5/7" in fight_campaign.run_ok("show --players")


def test_the_roll_of_a_foes_maximum_is_withheld(d20_campaign):
    d20_campaign.run_script("session start\ncharacter add Troll hp=8d10+40 --npc")
    assert "8d10" in d20_campaign.run_ok("log")
    assert "8d10" not in str(d20_campaign.run_json("log --players"))


def test_a_player_cannot_search_for_the_ac_with_what_ifs(fight_campaign):
    events = fight_campaign.run_json("attack Vera Goblin1 --damage 1d4 --dice 2")["events"]
    n = next(event["n"] for event in events if event["type"] == "rolled")
    with open_record(Location()) as record, pytest.raises(Refused, match="foe's numbers"):
        run_what_if(record, build_causality(record, n, players=True).subject, (9,), players=True)
