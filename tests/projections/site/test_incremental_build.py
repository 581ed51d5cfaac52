"""An incremental site build gives the same files as a fresh build, and renders fewer pages."""

import json
import os
import re
import shutil
from datetime import UTC, datetime
from pathlib import Path
from random import Random
from unittest.mock import patch

import pytest

from rollbook.application.queries import page_cache, site_formats
from rollbook.ledger.draft import Environment
from rollbook.ledger.ledger import Ledger
from tests.support.direct_commands import get_character_ids
from tests.support.ledger_files import LEDGER_PATH, read_files, tamper_with_ledger
from tests.support.terminal import ROOT, filter_by_type

CHARACTER_NAMES = ("Ana", "Ben", "Rat")
SHEET_AND_ATTACK_BY_GAME = {
    "d100": ("action=15 reaction=10 resistance=5", "attack {a} {b}"),
    "bgrade": (
        "body=3 dex=5 sword=4 weapon=sword",
        "declare {a} attack {b} / round --auto / resolve --auto",
    ),
    "freeform": ("hp=30/30", "hurt {a} 1d12"),
}
PLAY_COMMANDS = (
    *("{blow}",) * 4,
    *("session end / session start",) * 3,
    "session end",
    "session start",
    "fight start Brawl {a} vs {b} / {blow}",
    "fight end / fight start Rematch {a} vs {b} / {blow}",
    "fight end",
    "post Hello{n} --by {a}",
    "roll d20 --by {a} --for luck{n}",
    "roll d6 --secret --for hush{n}",
    "note Butler{n} --secret",
    "thread open Quest{n} / thread close Quest --outcome Done",
    "thread open Plot{n} --secret",
    "give {a} coin --count 3",
    "condition add {a} cold --lasts 20m",
    "time 30m",
    "rest --all --kind night",
)
RETROACTIVE_COMMANDS = (
    "star {any}",
    "star {worded}",
    "amend {worded} Other{n}",
    "amend {worded} --withdraw",
    "dispute {any} why",
    "dispute {harm} cocked / ruling {harm} overturn agreed",
    "dispute {harm} cocked / ruling {harm} overturn agreed --apply",
    "correct {harm} --reason slip",
    "correct {roll} --dice {faces} --reason typo",
    "undo",
    "undo --from {recent}",
    "character rename {a} Other / {blow} / character rename Other {a}",
    "character rename Bystander Bystander{n}",
    "character add Imp {sheet} --npc --count 2 / hurt Imp2 1 / post Imps --by Imp1",
    "character rename Imp2 Grim",
    "character set {a} --npc",
    "character set {a} --player Ann",
    "character retire {a} / character add {a} {sheet}",
    "character add Spy {sheet} --npc --hidden",
    "character reveal Spy",
    "import {rolls}",
)


@pytest.fixture
def seeded_dice(seed, monkeypatch):
    """Derive the ledger's dice from the test's `seed`, and fix its clock."""
    environment = Environment(lambda: datetime(2026, 3, 14, 20, tzinfo=UTC), Random(seed).randbytes)
    original_init = Ledger.__init__
    monkeypatch.setattr(
        Ledger, "__init__", lambda self, store, _=None: original_init(self, store, environment)
    )


def assert_matches_fresh_build(rb, flags=""):
    shutil.rmtree("fresh", ignore_errors=True)
    rb.run_ok(f"recap --site site {flags}")
    rb.run_ok(f"recap --site fresh {flags}")
    incremental, fresh = read_files("site"), read_files("fresh")
    assert [name for name in incremental | fresh if incremental.get(name) != fresh.get(name)] == []
    assert set(re.findall(rb'href="([\w-]+\.html)', b"".join(incremental.values()))) == {
        name.encode() for name in incremental
    }


def list_rendered_pages(rb, flags=""):
    """Build the site, and return the session,
    fight and sitting pages that were rendered, not reused.
    """
    with patch.object(site_formats.html, "render", wraps=site_formats.html.render) as render:
        rb.run_ok(f"recap --site site {flags}")
    pages = (call.args[-1].current_page for call in render.call_args_list)
    return {
        f"{page.kind}-{page.number}" for page in pages if page.kind != "character" and page.number
    }


class RandomPlayer:
    """Runs random commands, valid or not, including ones that revise earlier events."""

    def __init__(self, rb, game, seed):
        self.rb = rb
        self.rng = Random(seed)
        self.sheet, self.attack_template = SHEET_AND_ATTACK_BY_GAME[game]
        rb.run_ok(f"init Any --system {game}")
        for name in ("Ana", "Ben", "Rat --npc", "Bystander --npc"):
            rb.run_ok(f"character add {name} {self.sheet}")
        rb.run_ok("session start")

    def run_command_template(self, template):
        rng, events = self.rng, self.rb.run_json("log")["events"]
        rolls = filter_by_type(events, "rolled") or events
        damage_events = [
            event for event in events if event["type"] in ("damaged", "shocked", "wounded")
        ]
        text_events = [event for event in events if event.get("text") or event.get("for")]
        roll, (actor, target) = rng.choice(rolls), rng.sample(CHARACTER_NAMES, 2)
        faces = (
            rng.randint(1, dice["sides"]) for dice in roll.get("dice", ()) for _ in dice["faces"]
        )
        template = template.replace("{blow}", self.attack_template).format(
            a=actor,
            b=target,
            sheet=self.sheet,
            n=len(events),
            any=rng.choice(events)["n"],
            recent=rng.choice(events[-12:])["n"],
            harm=rng.choice(damage_events or rolls)["n"],
            worded=rng.choice(text_events or events)["n"],
            roll=roll["n"],
            faces=",".join(map(str, faces)) or 1,
            rolls=json.dumps((ROOT / "examples" / "rolls.csv").as_posix()),
        )
        for command in template.split(" / "):
            self.rb(command)

    def run_random_commands(self, templates, count):
        for template in self.rng.choices(templates, k=count):
            self.run_command_template(template)

    def corrupt_random_page(self):
        page = self.rng.choice(sorted(Path("site").glob("[sf]*-*.html")))
        content = page.read_bytes()
        offset = self.rng.choice((len(content) // 2, len(content) - self.rng.randint(1, 200)))
        match self.rng.choice(("delete", "cut", "change")):
            case "delete":
                page.unlink()
            case "cut":
                page.write_bytes(content[:offset])
            case "change":
                page.write_bytes(content[:offset] + b"\xff" + content[offset + 1 :])


@pytest.mark.usefixtures("seeded_dice")
@pytest.mark.parametrize(("game", "seed"), [("d100", 1), ("bgrade", 2), ("freeform", 3)])
def test_an_incremental_build_matches_a_fresh_build_after_any_change(rb, game, seed):
    player = RandomPlayer(rb, game, seed)
    player.run_random_commands(PLAY_COMMANDS, 16)
    shutil.copy(LEDGER_PATH, "backup")
    assert_matches_fresh_build(rb)
    disruptions = ("restore", "damage", "damage", "switch", "switch")
    changes, flags = [*RETROACTIVE_COMMANDS, *disruptions], ""
    player.rng.shuffle(changes)
    for first, second in zip(changes[::2], changes[1::2], strict=True):
        for change in (first, second):
            if change == "restore":
                shutil.copy("backup", LEDGER_PATH)
                player.run_random_commands(PLAY_COMMANDS, 6)
            elif change == "damage":
                player.corrupt_random_page()
            elif change == "switch":
                flags = "" if flags else "--gm"
                if flags:  # The GM's site never replaces the players'.
                    shutil.rmtree("site")
                    rb.run_ok("recap --site site --gm")
            else:
                player.run_command_template(change)
        player.run_random_commands(PLAY_COMMANDS, player.rng.randrange(3))
        assert_matches_fresh_build(rb, flags)


@pytest.fixture
def second_session_events(duel_campaign):
    """Build a site from an import and five sessions, each with a fight.

    Return the number of session 2's first `posted`, `rolled` and `damaged` event, by type.
    """
    duel_campaign.run_ok("import", ROOT / "examples" / "rolls.csv")
    events_by_session = [duel_campaign.run_setup_script(SESSION_SCRIPT) for _ in range(5)]
    duel_campaign.run_ok("recap --site site")
    return {
        event_type: filter_by_type(events_by_session[1], event_type)[0]["n"]
        for event_type in ("posted", "rolled", "damaged")
    }


SESSION_SCRIPT = """
    session start
    fight start Duel Leslie vs Russell
    post Ha --by Russell
    attack Russell Leslie --with primary --dice 90,75,20
    fight end
    heal Leslie 100
    session end
"""


def test_a_new_session_renders_only_the_last_pages_again(duel_campaign, second_session_events):
    assert list_rendered_pages(duel_campaign) == set()
    duel_campaign.run_script(SESSION_SCRIPT)
    original_inode = Path("site/fight-1.html").stat().st_ino
    assert list_rendered_pages(duel_campaign) == {"session-5", "session-6", "fight-5", "fight-6"}
    assert Path("site/fight-1.html").stat().st_ino == original_inode


@pytest.mark.skipif(os.name != "posix", reason="it needs file modes")
def test_a_switch_to_the_players_site_makes_every_page_readable(duel_campaign):
    duel_campaign.run_ok("recap --site site --gm")
    duel_campaign.run_ok("recap --site site")
    duel_campaign.run_ok("recap --site fresh")
    modes = {name: {p.stat().st_mode for p in Path(name).iterdir()} for name in ("site", "fresh")}
    assert modes["site"] == modes["fresh"]


@pytest.mark.parametrize(
    "line",
    [
        "star {posted}",
        "amend {posted} Ho",
        "correct {rolled} --dice 80 --reason typo",
        "dispute {damaged} cocked\nruling {damaged} overturn agreed",
    ],
)
def test_revising_an_event_changes_the_pages_of_its_own_session_and_no_other_old_one(
    duel_campaign, second_session_events, line
):
    before = read_files("site")
    duel_campaign.run_script(f"session start\n{line.format(**second_session_events)}")
    assert list_rendered_pages(duel_campaign) == {"session-2", "fight-2", "session-5", "session-6"}
    for name in ("session-2.html", "fight-2.html"):
        assert strip_seal(read_files("site")[name]) != strip_seal(before[name])
    duel_campaign("undo")  # A ruling cannot be undone.
    assert_matches_fresh_build(duel_campaign)


def strip_seal(content):
    """Return the page `content` without the trailing comment that holds its cache metadata."""
    return content.rpartition(b"<!--")[0]


def test_a_star_on_an_amendment_marks_the_amended_post(duel_campaign, second_session_events):
    events = duel_campaign.run_script(
        f"session start\namend {second_session_events['posted']} Ho\nsession end\nsession start"
    )
    duel_campaign.run_ok("recap --site site")
    duel_campaign.run_ok("star", filter_by_type(events, "amended")[0]["n"])
    assert_matches_fresh_build(duel_campaign)
    assert "★" in Path("site/session-2.html").read_text("utf-8")


def test_a_fight_that_spans_sessions_is_rendered_again_as_it_continues(duel_campaign):
    duel_campaign.run_script("session start\nfight start Long Leslie vs Russell")
    for lines in ("hurt Leslie 5", "session end", "session start\nhurt Leslie 6", "fight end"):
        duel_campaign.run_script(lines)
        assert_matches_fresh_build(duel_campaign)
    duel_campaign.run_ok("session end")
    assert_matches_fresh_build(duel_campaign)


def test_a_retired_characters_page_is_kept(duel_campaign):
    retired_page_name = f"character-{get_character_ids()['Russell']}.html"
    duel_campaign.run_script(
        f"{SESSION_SCRIPT}\nsession start\ncharacter retire Russell\nsession end"
    )
    duel_campaign.run_ok("recap --site site")
    before = read_files("site")[retired_page_name]
    duel_campaign.run_script(
        "session start\ncharacter add Newcomer\nfight start Next Leslie vs Newcomer"
    )
    with patch.object(site_formats.html, "render", wraps=site_formats.html.render) as render:
        duel_campaign.run_ok("recap --site site")
    assert retired_page_name not in {
        call.args[-1].current_page.file_name for call in render.call_args_list
    }
    assert read_files("site")[retired_page_name] == before


def test_another_program_version_reuses_no_page(duel_campaign, second_session_events):
    with patch.object(page_cache, "compute_code_digest", return_value="another"):
        assert list_rendered_pages(duel_campaign) == {
            path.stem for path in Path("site").glob("[sf]*-*.html")
        }


def test_a_change_to_a_template_is_another_version(tmp_path):
    template = tmp_path / "projections" / "pages" / "base.html"
    template.parent.mkdir(parents=True)
    editions = []
    for text in ("one", "two", "one"):
        template.write_text(text)
        with patch.object(page_cache.pages, "__file__", str(template.with_name("__init__.py"))):
            editions.append(page_cache.compute_code_digest.__wrapped__())
    assert editions[0] == editions[2] != editions[1]


def test_the_gms_site_from_a_players_export_is_not_kept_for_the_whole_ledger(duel_campaign):
    duel_campaign.run_script("session start\nnote Butler --secret\nsession end")
    duel_campaign.run_ok("export -o players.jsonl")
    duel_campaign.run_ok("recap --site site --gm --ledger players.jsonl")
    duel_campaign.run_ok("recap --site site --gm")
    assert b"Butler" in read_files("site")["session-1.html"]


def test_a_secret_between_sessions_changes_no_byte_of_the_players_site(
    duel_campaign, second_session_events
):
    before = read_files("site")
    duel_campaign.run_script("note Butler --secret\ncharacter add Spy --npc --hidden")
    duel_campaign.run_ok("recap --site site")
    assert read_files("site") == before


def test_users_text_cannot_close_the_comment_that_holds_the_notes(duel_campaign):
    duel_campaign.run_ok("session start", "a --> <b>x</b> <!-- rollbook --!>")
    assert_matches_fresh_build(duel_campaign)
    assert read_files("site")["session-1.html"].partition(b"</html>")[2].count(b">") == 1
    assert list_rendered_pages(duel_campaign) == set()


def test_ledger_corruption_behind_a_cached_page_is_reported_and_changes_nothing(
    duel_campaign, second_session_events
):
    before = read_files("site")
    duel_campaign.run_script(
        "\n".join(["roll d6"] * 260)
    )  # Create a snapshot, so early events are not read.
    change = "SET state = CAST(replace(state, 'Ha', 'Ho') AS BLOB)"
    tamper_with_ledger(
        LEDGER_PATH,
        f"UPDATE stored_events {change} WHERE originator_version = "
        f"{second_session_events['posted']}",
    )
    assert f"damaged at #{second_session_events['posted']}" in duel_campaign.run_refused(
        "recap --site site", status=3
    )
    assert read_files("site") == before
