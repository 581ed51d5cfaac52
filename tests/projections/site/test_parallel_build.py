"""A site is the same whichever process builds its pages, and imports are not read a second time."""

import pickle
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import pytest

from rollbook.application.queries import site
from rollbook.application.queries.imported_history import ImportedHistory
from tests.support.ledger_files import read_files
from tests.support.terminal import ROOT

SCRIPT = """\
character add Ada hp=30/30
character add Rat hp=30/30 --npc
session start
fight start Cellar Ada vs Rat
hurt Rat 1d6
session end
session start
hurt Ada 1d6
fight end
note Butler --secret
session end
"""


@pytest.fixture
def campaign(rb):
    """A campaign with imported fights, and a played fight that spans two sessions."""
    rb.create_campaign("Bell --preset d20")
    rb.run_ok("import", str(ROOT / "examples/drowned-bell"))
    rb.run_script(SCRIPT)
    return rb


@pytest.mark.parametrize("options", ["", "--gm --format markdown"])
def test_a_workers_pages_are_used_unless_their_seal_is_wrong(campaign, monkeypatch, options):
    worker_pages = {}

    def run_worker_at_once(job):
        worker_pages.update(pickle.loads(pickle.dumps(job))())
        worker_pages[next(iter(worker_pages))] += b"stale"
        return nullcontext(worker_pages)

    campaign.run_ok(f"recap --site serial {options}")
    monkeypatch.setattr(site, "MIN_PARALLEL_GROUP_COUNT", 1)
    monkeypatch.setattr(site, "start_worker", run_worker_at_once)
    build_page = site.Site._build_page
    with patch.object(site.Site, "_build_page", autospec=True, side_effect=build_page) as spy:
        campaign.run_ok(f"recap --site parallel {options}")
    assert read_files(Path("parallel")) == read_files(Path("serial"))
    caller = spy.call_args.args[0]
    kinds = [call.args[1].page.kind for call in spy.call_args_list if call.args[0] is caller]
    assert len(kinds) - kinds.count("character") == 1


def test_republishing_assembles_no_imported_sitting_or_fight(campaign):
    campaign.run_ok("recap --site site")
    with patch.object(ImportedHistory, "iter_events_between") as read_events:
        campaign.run_ok("recap --site site")
    read_events.assert_not_called()
