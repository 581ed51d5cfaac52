"""A site as linked Markdown notes."""

import re
import shutil
from pathlib import Path
from unittest.mock import patch
from urllib.parse import unquote

from markdown_it import MarkdownIt

from rollbook.projections.site.notes import NoteRenderer
from tests.support.ledger_files import read_files
from tests.support.terminal import ROOT

MARKUP = "![[Session 1]] [a](b.md) #tag %%hidden%% ==lit== <b>x</b> $x$ ^block"
NOTE_NAMES = {
    "../../up": "up",
    "a:b|c]]#^?": "a b c",
    "A/B/C": "A B C ({})",
    "CON": "CON ({})",
    "Session 1": "Session 1 ({})",
    "timeline": "timeline ({})",
    "🎲": "Character ({})",
    "मीरा": "मीरा",
    "龍" * 80: "龍" * 40,
}


def test_file_names_are_safe_links_resolve_and_text_stays_text(rb):
    rb.create_campaign("Mill --system freeform")
    rb.run_ok("import", ROOT / "examples" / "rolls.csv")
    rb.run_ok("session start", MARKUP)
    expected_names = set()
    for name, note_name in NOTE_NAMES.items():
        sheet = rb.run_json("character add", name)["events"][-1]["sheet"]
        expected_names.add(f"{note_name.format(sheet['id'])}.md")
        rb.run_ok("post", MARKUP, "--by", name)
    rb.run_ok("thread open", MARKUP)
    result = rb.run_json("recap --site notes --format markdown")
    notes = {path.name: path.read_text() for path in Path("notes").glob("*.md")}
    assert expected_names < set(notes)
    assert (result["pages"], Path(result["index"]).name) == (len(notes), "Chronicle.md")
    linked_names = set()
    for note in notes.values():
        assert not re.search(r"%%|==|!\[|(?<!\\)(\^|\$|#tag|<)", note)
        linked_names |= {f"{name}.md" for name in re.findall(r"(?<!\\)\[\[(.*?)]]", note)}
        linked_names |= set(map(unquote, re.findall(r'href="(.*?)"', MarkdownIt().render(note))))
    assert linked_names == set(notes)
    assert MARKUP.replace("<", "&lt;").replace(">", "&gt;") in MarkdownIt().render(notes["up.md"])


def test_writing_again_reuses_old_notes_and_keeps_the_users_own(duel_campaign):
    rb, session = duel_campaign, "session start\npost Ha --by Russell\nsession end\n"
    rb.run_script(session * 3)
    rb.run_ok("recap --site notes --format markdown")
    shutil.copy("notes/Russell.md", "notes/Russell 1.md")
    rb.run_script(session)
    render = NoteRenderer.render_note
    with patch.object(NoteRenderer, "render_note", autospec=True, side_effect=render) as spy:
        rb.run_ok("recap --site notes --format markdown")
    rendered_pages = [call.args[1] for call in spy.call_args_list]
    assert [page.number for page in rendered_pages if page.kind == "session"] == [3, 4]
    rb.run_ok("character rename Russell Rupert")
    rb.run_ok("recap --site notes --format markdown")
    rb.run_ok("recap --site fresh --format markdown")
    Path("notes/Russell 1.md").unlink()
    assert read_files("notes") == read_files("fresh")
    assert "players' site" in rb.run_refused("recap --site notes --format markdown --gm")
    assert "players' site" in rb.run_refused("recap --gm -o notes/secret.md")
