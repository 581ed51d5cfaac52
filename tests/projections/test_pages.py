import html
import json
from graphlib import CycleError

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rollbook.projections.pages import bundle, encode_embedded_json, get_template_environment
from rollbook.projections.pages.checker import render_checker_page
from tests.support.terminal import ROOT


@given(st.lists(st.text() | st.sampled_from(["</script>", "<!--", "&amp;", "\u2028"])))
def test_embedded_json_round_trips_and_cannot_close_its_script_element(texts):
    text = str(encode_embedded_json(texts))
    assert json.loads(text) == texts
    assert "<" not in text


def test_text_in_a_template_is_neither_markup_nor_a_control():
    page = (
        get_template_environment()
        .from_string('<p title="{{ text }}">')
        .render(text='"><b>\u202e\x1b')
    )
    assert page == '<p title="&#34;&gt;&lt;b&gt;\ufffd\ufffd">'


def test_the_checker_in_the_docs_is_current_and_has_a_strict_policy():
    page = (ROOT / "docs" / "verify.html").read_text("utf-8")
    assert page == render_checker_page(), "Run `make docs`."
    assert "default-src 'none'" in html.unescape(page)
    assert "unsafe-" not in page


@pytest.fixture
def build_bundle(monkeypatch):
    """Return a function that bundles `app/main.js` from a dict of sources by path."""

    def bundle_sources(sources):
        monkeypatch.setattr(bundle, "read_asset", sources.__getitem__)
        return bundle.bundle_script.__wrapped__("app/main.js")

    return bundle_sources


def test_a_bundle_has_each_module_once_and_before_those_that_import_it(build_bundle):
    script = build_bundle(
        {
            "app/main.js": 'import { b } from "./b.js";\nimport {\n  a,\n} from "../a.js";\nrun();',
            "app/b.js": 'import { a } from "../a.js";\nexport async function* b() {}',
            "a.js": "export const a = 1 < 2;",
        }
    )
    assert script.count("const a = 1 < 2;") == 1
    assert script.index("const a =") < script.index("function* b") < script.index("run();")
    assert "import" not in script
    assert "export" not in script


@pytest.mark.parametrize(
    "source",
    [
        'import a from "./a.js";',
        'import { a as b } from "./a.js";',
        'import { a } from "a-package";',
        'await import("./a.js");',
        "export let a;",
        "export default 1;",
        'const end = "</script>";',
    ],
)
def test_a_bundle_refuses_what_would_not_work_in_it(build_bundle, source):
    with pytest.raises(ValueError, match="cannot be bundled"):
        build_bundle({"app/main.js": source})


def test_a_bundle_refuses_modules_that_import_each_other(build_bundle):
    with pytest.raises(CycleError):
        build_bundle(
            {
                "app/main.js": 'import { a } from "./a.js";',
                "app/a.js": 'import { b } from "./main.js";',
            }
        )
