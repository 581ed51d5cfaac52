"""The browser's checker and `verify` give the same results for every frozen export."""

import pytest

from rollbook.projections.pages.bundle import bundle_script
from tests.releases.test_frozen import FROZEN_DIRECTORY

pytestmark = pytest.mark.browser

COUNT_KEYS = ("events", "witnessed", "proven", "sealed", "unproven", "withheld")
TOPIC_BY_NOTABLE_KEY = {
    "typed": "table",
    "imported": "imported",
    "unwitnessed": "unwitnessed",
    "secret_rolls": "secret",
    "bonuses": "bonus",
    "undos": "undone",
    "corrections": "corrected",
    "adjustments": "adjusted",
    "sheet_changes": "character-changed",
    "rule_changes": "rule-set",
    "kills": "kill",
    "definitions": "define",
    "amendments": "amended",
    "restores": "restored",
    "refused_scripts": "script-refused",
    "withdrawn_imports": "import-withdrawn",
}


@pytest.fixture(scope="module")
def run_checker(browser):
    """Yield a function that returns the checker's results for the text of an export."""
    script = f"""async (text) => {{ {bundle_script("pages/checker/check.js")}
        const check = await modules["pages/checker/check.js"].checkExport(new Blob([text]));
        return {{ ...check.eventsByTopic, sealed: check.sealedRolls, events: check.receipts,
            problems: check.listProblems([]) }}; }}"""
    with browser.new_page(offline=True) as page:
        yield lambda text: page.evaluate(script, text)


@pytest.mark.parametrize(
    "export",
    sorted(FROZEN_DIRECTORY.glob("format-*/*.jsonl")),
    ids=lambda path: f"{path.parent.name}-{path.stem}",
)
def test_the_checker_agrees_with_verify(rb, run_checker, export):
    report, results = rb.run_json("verify", export), run_checker(export.read_text("utf-8"))
    assert results["problems"] == report["problems"] == []
    assert results["events"][-1] == report["receipt"]
    assert {key: len(results[key]) for key in COUNT_KEYS} == {
        key: report[key] for key in COUNT_KEYS
    }
    assert {
        key: {"count": len(results[topic]), "events": results[topic][:20]}
        for key, topic in TOPIC_BY_NOTABLE_KEY.items()
        if results[topic]
    } == {key: value for key, value in report["notable"].items() if key in TOPIC_BY_NOTABLE_KEY}
