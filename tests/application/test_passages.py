"""The GM's edits to a recap: `passage drop`, `pin`, `add` and `reset`."""

import re
import shutil
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
DROPPED, PINNED, ADDED = "The mill door is barred", "Morgana tires", "Nobody *slept*"


@pytest.fixture
def mill(rb):
    rb.create_campaign("Mill --system bgrade")
    rb.run_setup_script((EXAMPLES / "bgrade.txt").read_text())
    return rb


def list_passages(rb, *arguments):
    return rb.run_json("passage list --all", *arguments)["passages"]


def find_key(rb, text):
    (key,) = (passage["key"] for passage in list_passages(rb) if text in passage["text"])
    return key


def list_edited_texts(rb):
    passages = list_passages(rb, "--sitting", "1")
    return [(p["status"], p["text"]) for p in passages if p["status"] not in ("told", "left-out")]


def test_edits_reach_every_output_and_can_be_taken_back(mill):
    def read_site_page(name):
        mill.run_ok("recap --site site")
        return Path(f"site/{name}.html").read_text()

    def read_outputs():
        formats = ("markdown", "html", "discord", "bbcode", "text --brief")
        outputs = [mill.run_ok(f"recap 1 --format {name}") for name in formats]
        texts = (
            re.sub(r"(?s)<!--.*?-->|</?(bdi|a)\b[^>]*>", "", text)
            for text in (*outputs, read_site_page("session-1"))
        )
        return [" ".join(text.split()) for text in texts]

    original_outputs, original_passages = read_outputs(), list_passages(mill)
    assert "The GM adds" not in read_site_page("fight-1")
    dropped, pinned = find_key(mill, DROPPED), find_key(mill, PINNED)
    mill.run_script(f"passage drop {dropped}\npassage pin {pinned}")
    mill.run_ok("passage add", ADDED, "--after", f"#{pinned}")
    sentence = find_key(mill, ADDED)
    for text in read_outputs():
        assert DROPPED not in text
        assert (
            text.index(PINNED)
            < text.index("The GM adds")
            < re.search("hold the field|defeat", text).start()
        )
    assert "The GM adds" in read_site_page("fight-1")
    recap = mill.run_ok("recap")
    assert r"Nobody \*slept\*" in recap
    assert "The GM dropped one passage and pinned one passage." in recap
    assert "left out for length" not in recap
    changed_keys = [p["key"] for p in list_passages(mill) if p not in original_passages]
    assert changed_keys == [dropped, pinned, sentence]
    mill.run_ok("export -o copy.jsonl")
    assert mill.run_ok("recap --ledger copy.jsonl") == recap

    mill.run_script(f"passage reset {dropped}\npassage reset {pinned}\npassage reset {sentence}")
    assert read_outputs() == original_outputs
    assert "already been removed" in mill.run_refused(f"passage reset {sentence}")
    mill.run_script(f"session start\npassage drop {dropped}\nundo\nsession end")
    assert list_passages(mill, "1") == original_passages
    assert "GM" not in mill.run_ok("recap 2 --brief")
    mill.run_ok("verify")


def test_a_secret_or_an_unknown_passage_is_refused(duel_campaign):
    rb = duel_campaign
    rb.run_ok("session start")
    secrets = [
        rb.run_json(line)["events"][-1]["n"]
        for line in ("note Poison --secret", "roll 1d20 --secret --for Poison")
    ]
    rb.run_script("note Dusk\nsession end")
    for n in secrets:
        assert "is secret" in rb.run_refused(f"passage pin {n}")
        assert "is secret" in rb.run_refused(f"passage add Hello --after {n}")
    assert [passage["text"] for passage in list_passages(rb)] == ["“Dusk”"]
    assert "No recap has a passage outcome-2" in rb.run_refused("passage drop outcome-2")
    assert "not a passage's key" in rb.run_refused("passage drop dusk", status=2)
    assert "neither dropped nor pinned" in rb.run_refused("passage reset", find_key(rb, "Dusk"))
    assert "at most 400" in rb.run_refused("passage add", "word " * 100)


def test_edits_to_a_sitting_survive_a_longer_import_and_a_withdrawal(rb):
    rb.create_campaign("Bell --preset d20")
    world = Path(shutil.copytree(EXAMPLES / "drowned-bell", "world"))
    messages = world / "data/messages.db"
    lines = messages.read_text().splitlines(keepends=True)
    messages.write_text("".join(lines[: len(lines) // 2]))
    rb.run_ok("import world")
    rb.run_ok("recap --site site")
    passages = list_passages(rb)
    opening = next(p["key"] for p in passages if p["key"].startswith("opening"))
    pinned = next(p["key"] for p in passages if p["key"].isdigit())
    rb.run_script(f"passage drop {opening}\npassage pin {pinned}")
    rb.run_ok("passage add Splash --after", opening)
    edited_texts = list_edited_texts(rb)
    assert sorted(status for status, _ in edited_texts) == ["added", "dropped", "pinned"]
    rb.run_ok("recap --site site")
    for page in ("sitting-1", "fight-1"):
        assert "Splash" in Path(f"site/{page}.html").read_text()

    messages.write_text("".join(lines))
    rb.run_ok("import world")
    assert list_edited_texts(rb) == edited_texts
    assert opening not in [passage["key"] for passage in list_passages(rb)]
    rb.run_script("imports withdraw 2\nimports withdraw 1")
    rb.run_ok("import world")
    assert list_edited_texts(rb) == edited_texts
    assert "Splash" in rb.run_ok("recap --brief")
