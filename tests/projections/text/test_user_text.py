"""What a user writes never changes the structure of a description, a feed line or an audit."""

import json

import msgspec
import pytest

from rollbook.application.commands.users import User
from rollbook.application.games import get_view
from rollbook.application.parsing.submissions import Submission
from rollbook.application.queries.audit import build_causality
from rollbook.application.service import CampaignService
from rollbook.ledger.location import Location, open_record
from rollbook.ledger.stores.seats import Seat
from rollbook.projections.audit.render import OutlineLine, build_outline
from rollbook.projections.audit.report import build_audit
from rollbook.projections.feed.entry import build_feed_entry
from rollbook.projections.feed.line import build_feed_line
from rollbook.projections.text.spans import CharacterName, UserText
from tests.support.terminal import filter_by_type

PLACEHOLDER = "Zzz"
HASH_LIKE_TEXT = "ab" * 32
HOSTILE_NAMES = ["Bob ties Ann", "Mr. It", "Round 2", "attack"]
HOSTILE_TEXTS = ["luck   twice", "odds: 7", "a ties b", "Done. It was", "#3", HASH_LIKE_TEXT]

SCRIPTS = {
    "d100": """
        character add "{name}" primary=18 action=15 reaction=16 resistance=13
        character add Vera primary=20 action=12 reaction=17 resistance=14
        roll d20 --by "{name}" --for "{text}" --dice 7
        roll 2d6!+1 --for "{text}" --dice 2,3
        fight start "{text}" "{name}" vs Vera
        attack Vera "{name}" --dice 90,10,20 --for "{text}"
        attack Vera "{name}" --dice 90,80 --defend-with none
        attack "{name}" Vera --dice 52,50
        check "{name}" action --target 50 --dice 60 --for "{text}"
        note "{text}"
    """,
    "freeform --preset d20": """
        character add "{name}" hp=34 ac=16 hit=1d20+5 damage=1d8 attack-lore=3
        character add Vera hp=50 ac=11 hit=1d20+6 damage=2d8+4
        roll d20 --by "{name}" --for "{text}" --dice 7
        roll attack-lore --by "{name}" --target 10 --dice 12 --for "{text}"
        attack Vera "{name}" --dice 15,2,3 --for "{text}"
        attack "{name}" Vera --dice 2
        note "{text}"
    """,
    "bgrade": """
        character add "{name}" body=3 dex=2
        character add Vera body=3 dex=2
        roll d20 --by "{name}" --for "{text}" --dice 7
        check "{name}" body --difficulty 4 --dice 5,5,1 --for "{text}"
        check Vera body --against "{name}:body" --dice 5,5,1,2,2,3 --for "{text}"
        note "{text}"
    """,
}


def open_campaign():
    return open_record(Location("campaign.rollbook"))


def list_steps(record):
    return list(record.iter_steps(1, record.get_head()))


def play_script(rb, system, name=PLACEHOLDER + "name", text=PLACEHOLDER + "text"):
    rb.run_ok(f"init Test --system {system}")
    rb.run_script(SCRIPTS[system].format(name=name, text=text))


def list_feed_lines():
    """Return the feed's lines, except for a session's start, whose commitment is random."""
    with open_campaign() as record:
        steps = [step for step in list_steps(record) if step.event.type != "session-started"]
        entries = [build_feed_entry(get_view(record), step) for step in steps]
    return [msgspec.to_builtins(entry["feed"]["line"]) for entry in entries]


@pytest.mark.parametrize("system", SCRIPTS)
def test_the_feed_differs_only_by_the_names_and_the_text_that_users_wrote(
    rb, tmp_path, monkeypatch, system
):
    play_script(rb, system)
    baseline = json.dumps(list_feed_lines())
    for index, text in enumerate(HOSTILE_TEXTS):
        name = HOSTILE_NAMES[index % len(HOSTILE_NAMES)]
        (tmp_path / str(index)).mkdir()
        monkeypatch.chdir(tmp_path / str(index))
        play_script(rb, system, name, text)
        expected = baseline.replace(PLACEHOLDER + "name", name).replace(PLACEHOLDER + "text", text)
        assert json.loads(json.dumps(list_feed_lines())) == json.loads(expected), (name, text)


def test_a_roll_keeps_its_total_if_its_label_has_three_spaces(duel_campaign):
    duel_campaign.run_ok('roll d20 --for "luck   twice" --dice 7')
    with open_campaign() as record:
        line = build_feed_line(get_view(record), list_steps(record)[-1])
    assert (line.text, line.total, line.reasons) == ("Roll of d20 for luck   twice", 7, ("[7]",))


def test_a_check_of_a_skill_named_like_an_attack_is_a_check(rb):
    play_script(rb, "freeform --preset d20")
    with open_campaign() as record:
        outcomes = filter(None, map(get_view(record).find_outcome, list_steps(record)))
        assert [(outcome.kind, outcome.name) for outcome in outcomes] == [
            ("check", "attack lore roll"),
            ("attack", "attack"),
            ("attack", "attack"),
        ]


def test_a_name_in_a_label_is_not_a_character_span(duel_campaign):
    duel_campaign.run_ok("roll d20 --by Leslie --for Russell --dice 7")
    with open_campaign() as record:
        description = get_view(record).describe_event(list_steps(record)[-1])
    names = [span for span in description.summary if isinstance(span, CharacterName)]
    assert names == [CharacterName(description.actor_id, "Leslie")]
    assert description.summary[-1] == UserText("Russell")


def test_an_outline_marks_hashes_and_event_numbers_only_where_rollbook_wrote_them(duel_campaign):
    [session] = filter_by_type(duel_campaign.run_json("session start")["events"], "session-started")
    label = f"#1 {HASH_LIKE_TEXT}"
    [roll] = filter_by_type(duel_campaign.run_json("roll d6 --for", label)["events"], "rolled")
    with open_campaign() as record:
        view, causality = get_view(record), build_causality(record, roll["n"], players=False)
        outline = build_outline(build_audit(view, view.odds, causality))
    heading = f" Roll of d6 for {label}: {roll['total']}   [{roll['total']}]"
    assert outline[0] == OutlineLine("heading", roll["n"], (heading,))
    pieces = ("commitment ", session["commitment"], f" (#{session['n']})")
    assert OutlineLine("remark", None, pieces) in outline


def test_the_preview_of_a_correction_keeps_a_label_that_has_three_spaces(duel_campaign):
    events = duel_campaign.run_json('roll d20 --for "luck   twice" --dice 7')["events"]
    [roll] = filter_by_type(events, "rolled")
    submission = Submission(f"correct {roll['n']} --dice 12 --reason misread")
    with open_campaign() as ledger:
        preview = CampaignService(ledger).preview(User(Seat("gm", "GM")), submission)
    assert "  Roll of d20 for luck   twice: 12" in preview.lines
