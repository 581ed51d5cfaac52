"""The stand-alone page that verifies an export in a browser. The room shares its modules.

Its scripts are a second implementation of docs/format.md, and share no code with `verify`.
"""

from functools import cache

from rollbook.projections.pages import compute_csp_hash, read_asset, render_template
from rollbook.projections.pages.bundle import bundle_script

CHECKER_FILE = "verify.html"

_SCRIPT, _STYLE = "pages/checker/main.js", "pages/checker/style.css"


@cache
def render_checker_page(site_marker: str = "") -> str:
    """Return the page's HTML. A site passes the `site_marker` that each of its pages carries."""
    context = {
        "script": bundle_script(_SCRIPT),
        "style": read_asset(_STYLE),
        "policy": build_checker_csp(),
    }
    return render_template("pages/checker/page.html", mark=site_marker, **context) + "\n"


def build_checker_csp() -> str:
    """Return the content security policy that allows only the page's own script and stylesheet."""
    script_hash = compute_csp_hash(bundle_script(_SCRIPT))
    style_hash = compute_csp_hash(read_asset(_STYLE))
    return f"default-src 'none'; script-src '{script_hash}'; style-src '{style_hash}'"
