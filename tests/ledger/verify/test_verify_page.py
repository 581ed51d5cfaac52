"""docs/verify.html, opened as a file in a real browser with no network, agrees with `verify`."""

import json
import re
from hashlib import sha256
from pathlib import Path

import pytest

from rollbook.projections.pages.bundle import bundle_script
from tests.ledger.verify.forgeries import FORGERIES, REENCODERS, REFORMATTERS
from tests.ledger.verify.forging import Forgery, get_first_problem_n, run_verify
from tests.support.served_room import RoomServer
from tests.support.terminal import ROOT

pytestmark = pytest.mark.browser

PAGE_URL = (ROOT / "docs" / "verify.html").as_uri()


class CheckerPage:
    """A driver for docs/verify.html, which uses the page as a player does."""

    def __init__(self, page):
        self.page = page

    def choose_export(self, source):
        """Select `source`, a path or bytes, as the export, and return the verdict."""
        self.page.evaluate("delete document.querySelector('#result').dataset.verdict")
        self.page.set_input_files(
            "#export", {"name": "x.jsonl", "mimeType": "", "buffer": _read_bytes(source)}
        )
        return self.verdict

    def paste_receipts(self, text):
        self.page.fill("#receipts", text)
        return self.verdict

    @property
    def verdict(self):
        """ "sound", "unreadable", or the number of the first invalid event."""
        result = self.page.wait_for_selector("[data-verdict]:not([data-verdict=working])")
        failure_match = re.match(
            r"Not sound\. The trouble (?:begins at|lies at or before) #(\d+)", result.inner_text()
        )
        return int(failure_match[1]) if failure_match else result.get_attribute("data-verdict")

    @property
    def text(self):
        return self.page.text_content("#result")


def _read_bytes(source):
    return source if isinstance(source, bytes) else Path(source).read_bytes()


@pytest.fixture(scope="module")
def page(browser):
    context = browser.new_context(offline=True)
    context.set_default_timeout(120_000)
    page, errors, requests = context.new_page(), [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: errors.append(message.text))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(PAGE_URL)
    yield page
    context.close()
    assert (errors, requests) == ([], [PAGE_URL])


@pytest.fixture
def checker(page):
    page.fill("#receipts", "")
    return CheckerPage(page)


def test_the_page_hashes_as_python_does_at_every_length_of_padding(page):
    texts = ["é🧦x" * (size // 7) + "y" * (size % 7) for size in (*range(200), 100_000)]
    hash_js = 'return texts.map(modules["pages/script/hashing.js"].sha256);'
    hashes = page.evaluate(
        f"(texts) => {{ {bundle_script('pages/script/hashing.js')} {hash_js} }}", texts
    )
    assert hashes == [sha256(text.encode()).hexdigest() for text in texts]


@pytest.mark.parametrize(
    "corrupt",
    [
        lambda receipt: receipt[:-1],
        lambda receipt: receipt + "0",
        lambda receipt: receipt[:-5] + "o0000",
    ],
)
def test_a_malformed_receipt_is_an_error(rb, d100_record, checker, corrupt):
    path, valid_receipt = d100_record.write_export(), d100_record.honest.receipts["note"]
    chat = f"[20:15] {valid_receipt}\n[20:16] {corrupt(valid_receipt)}"
    checker.choose_export(path)
    assert checker.paste_receipts(chat) == "unreadable"
    assert "incomplete" in checker.text
    assert "is incomplete" in rb.run_refused("verify", path, "--receipts", "-", stdin=chat)


def test_the_page_reproduces_the_formats_test_vector(page):
    draw_js = """
      const { deriveFaces } = modules["pages/script/dice.js"];
      const { fromHex, sha256, toHex } = modules["pages/script/hashing.js"];
      const hex = toHex(Uint8Array.from({length: 32}, (_, at) => at));
      return deriveFaces(hex, sha256(fromHex(hex)), 1, Array(10).fill(10));
    """
    faces = page.evaluate(f"async () => {{ {bundle_script('pages/script/dice.js')} {draw_js} }}")
    assert faces == [2, 8, 10, 7, 2, 9, 9, 8, 6, 2]


@pytest.mark.parametrize("view", ["export", "export --gm"])
def test_the_page_accepts_an_honest_record_with_the_same_counts_as_verify(
    rb, record, checker, view
):
    rb.run_ok(f"{view} -o out.jsonl --ledger", record.honest.ledger)
    report = run_verify(rb, "out.jsonl")
    assert checker.choose_export("out.jsonl") == "sound"
    assert f"{report['proven']} ledger rolls recomputed" in checker.text
    assert f"{report['sealed']} rolls sealed" in checker.text
    assert f"receipt {report['receipt']}" in checker.text
    assert "porte-bonheur 🧦" in checker.text
    assert "Rules: not checked" in checker.text


def test_the_page_accepts_imports_and_an_abandoned_session_without_counting_them_as_proven(
    duel_campaign, checker
):
    duel_campaign.run_ok("import", ROOT / "examples" / "foundry-messages.db")
    duel_campaign.run_script("roll 1d6\nroll 1d6 --secret\nroll 1d6 --dice 3")
    duel_campaign.run_ok("export --gm -o gm.jsonl")
    duel_campaign.run_ok("restore gm.jsonl --ledger moved.rollbook")
    duel_campaign.run_ok("export -o out.jsonl --ledger moved.rollbook")
    assert checker.choose_export("out.jsonl") == "sound"
    for expected_text in ("0 ledger rolls", "2 rolls unproven", "1 roll typed", "2 rolls imported"):
        assert expected_text in checker.text


def test_the_pages_rejection_sampling_matches_the_programs(duel_campaign, checker):
    """A random number is rejected if it would favour low faces. Among 60,000 dice, some will be."""
    duel_campaign.run_script("roll 1000d999993\n" * 60 + "session end")
    assert checker.choose_export(duel_campaign.run_ok("export").encode()) == "sound"
    assert "60 ledger rolls recomputed" in checker.text


@pytest.mark.parametrize("rechained", [False, True], ids=["crude", "rechained"])
@pytest.mark.parametrize("forge", FORGERIES)
def test_the_page_reports_the_same_first_invalid_event_as_verify(
    rb, d100_record, checker, forge, rechained
):
    """The page checks no game's rules. test_forgeries.py runs `verify` on each game's forgeries."""
    record = d100_record
    expected = forge(record)
    if rechained:
        record.recompute_hashes()
    path = record.write_export()
    if rechained and expected.needs_rule_replay:
        assert checker.choose_export(path) == "sound"
        assert checker.paste_receipts(record.honest.receipts["note"]) == len(record.lines)
    else:
        assert checker.choose_export(path) == get_first_problem_n(run_verify(rb, path))


def test_the_page_checks_kept_dice_against_the_struck_roll(rb, get_honest_campaign, checker):
    record = Forgery(get_honest_campaign("bgrade"))
    kept = next(line for line in record["fight"] if "kept" in line.event)
    kept.event["kept"]["n"] += 1
    record.recompute_hashes()
    assert checker.choose_export(record.write_export()) == kept.n


def test_receipts_in_chat_text_detect_a_truncated_or_rewritten_tail(d100_record, checker):
    record = d100_record
    chat = "\n".join(
        f"[20:15] GM: **{receipt.upper()}**" for receipt in record.honest.receipts.values()
    )
    checker.choose_export(record.write_export())
    assert checker.paste_receipts(chat) == "sound"
    assert f"nothing up to #{len(record.lines)} has changed" in checker.text
    record.remove(record["note"])
    assert checker.choose_export(record.write_export()) == record["note"][0].n
    command, roll = record["last roll"]
    command.event["command"]["label"] = roll.event["label"] = "Never said"
    record.recompute_hashes()
    assert checker.choose_export(record.write_export()) == roll.n
    assert checker.paste_receipts("no receipt here") == "sound"
    assert "none found" in checker.text


def test_a_dropped_file_is_checked(d100_record, checker, page):
    checker.choose_export(b"")
    transfer = page.evaluate_handle(
        """(text) => {
          const transfer = new DataTransfer();
          transfer.items.add(new File([text], "dropped.jsonl"));
          return transfer;
        }""",
        d100_record.honest.export.decode(),
    )
    page.dispatch_event("h1", "drop", {"dataTransfer": transfer})
    assert checker.verdict == "sound"
    assert "dropped.jsonl" in checker.text


@pytest.mark.parametrize("reencode", REENCODERS.values(), ids=REENCODERS)
def test_a_reencoded_export_is_still_valid(d100_record, checker, reencode):
    assert checker.choose_export(reencode(d100_record.honest.export.decode())) == "sound"


@pytest.mark.parametrize("reformat", REFORMATTERS.values(), ids=REFORMATTERS)
def test_a_reformatted_export_is_reported_as_reformatted(d100_record, checker, reformat):
    lines = [json.loads(line) for line in d100_record.honest.export.splitlines()]
    assert checker.choose_export(reformat(lines).encode()) == "unreadable"
    assert "reformatted" in checker.text


def test_unsupported_files_are_explained_and_not_reported_as_forgeries(d100_record, checker):
    d100_record["note"][0].event["format"] += 1
    d100_record.recompute_hashes()
    for file, expected_reason in (
        (b"", "not a Rollbook export"),
        (b"event,faces\n", "not a Rollbook export"),
        (d100_record.honest.ledger, "a ledger, not an export"),
        (d100_record.write_export(), "newer Rollbook"),
    ):
        assert checker.choose_export(file) == "unreadable"
        assert expected_reason in checker.text


def test_a_truncated_download_is_reported_at_its_last_line(d100_record, checker):
    assert checker.choose_export(d100_record.honest.export[:-30]) == len(d100_record.lines)


def test_an_event_that_lacks_a_field_makes_the_record_invalid(d100_record, checker):
    _, roll = d100_record["last roll"]
    del roll.event["dice"]
    d100_record.recompute_hashes()
    assert checker.choose_export(d100_record.write_export()) == roll.n
    assert "is not a well-formed event" in checker.text


def test_a_failure_of_the_page_is_shown_and_not_blamed_on_the_record(d100_record, browser):
    with browser.new_context(offline=True) as context:
        context.add_init_script("Number.isInteger = () => { throw new Error('Out of order') }")
        checker = CheckerPage(context.new_page())
        checker.page.goto(PAGE_URL)
        assert checker.choose_export(d100_record.honest.export) == "unreadable"
        assert "This page failed (Error: Out of order)" in checker.text


def test_markup_in_an_export_is_escaped(rb, checker, page):
    markup = "<img src=x onerror=alert(1)>"
    rb.run_ok("init --system freeform", markup)
    rb.run_ok("character add", markup)
    rb.run_ok("session start")
    rb.run_ok("session mix", f"</li></script>{markup}\u2028\u202e")
    rb.run_ok("roll 1d6 --by", markup, "--words", f'"}} {markup}', "--as", markup)
    rb.run_ok("session end")
    assert checker.choose_export(rb.run_ok("export").encode()) == "sound"
    assert checker.text.count(markup) == 4
    assert "\u202e" not in checker.text
    assert page.locator("img").count() == 0


def test_own_words_are_attributed_to_their_author_and_not_to_the_character(rb, checker):
    rb.run_ok("init Crypt --system freeform")
    rb.run_script("character add Vera\nsession start\nroll 1d6 --by Vera --words ho --as Ann")
    checker.choose_export(rb.run_ok("export").encode())
    assert "Ann’s own, in session 1: “ho”" in checker.text


def test_the_page_proves_the_faces_of_formulas_and_reports_unchecked_totals(duel_campaign, checker):
    duel_campaign.run_script("roll 9d4!kh3+2[luck]-2d4r1\nroll 4dF\nroll 6d10>7\nsession end")
    assert checker.choose_export(duel_campaign.run_ok("export").encode()) == "sound"
    assert "3 ledger rolls recomputed" in checker.text
    assert "2 rolls totalled by a formula" in checker.text
    record = Forgery.from_working_directory(duel_campaign)
    exploding_roll = next(line for line in record.lines if "formula" in line.event)
    exploding_roll.event["total"] += 1
    record.recompute_hashes()
    assert checker.choose_export(record.write_export()) == exploding_roll.n


def test_the_same_page_comes_with_an_export_a_site_and_a_room(duel_campaign):
    page = (ROOT / "docs" / "verify.html").read_text()
    duel_campaign.run_ok("roll d6")
    assert duel_campaign.run_json("export -o evening.jsonl --checker")["checker"] == "verify.html"
    duel_campaign.run_ok("recap --site chronicle")
    with RoomServer() as room:
        served_page = room.create_client().get("/verify.html").text
    assert served_page == Path("verify.html").read_text() == page
    site_page = Path("chronicle/verify.html").read_text()
    assert re.sub('<meta name="generator"[^>]*>', "", site_page) == page


def test_the_checker_never_replaces_another_file(duel_campaign):
    Path("verify.html").write_text("mine")
    assert "not Rollbook's checker" in duel_campaign.run_refused(
        "export -o evening.jsonl --checker"
    )
    assert Path("verify.html").read_text() == "mine"
    assert not Path("evening.jsonl").exists()
