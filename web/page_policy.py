"""The Content-Security-Policy for replay and recap pages, which inline scripts and styles."""

from functools import cache
from html import escape

from starlette.responses import HTMLResponse, Response

from rollbook.projections.pages import compute_csp_hash, get_template_environment, read_asset
from rollbook.projections.replay.page import bundle_replay_script


def build_page_response(html: bytes, shared_url: str = "") -> Response:
    """Return the response for a page. Its Copy link button uses `shared_url`, if that is given."""
    if shared_url:
        link = f'<link rel="canonical" href="{escape(shared_url)}">'
        html = html.replace(b"</head>", f"{link}</head>".encode(), 1)
    return HTMLResponse(html, headers={"Content-Security-Policy": _build_policy()})


@cache
def _build_policy() -> str:
    """Return a policy that allows only Rollbook's own scripts and styles.

    The hashes come from the packaged files, never from a page, so injected code cannot run.
    """
    styles = (
        read_asset(name) for name in get_template_environment().list_templates(extensions=["css"])
    )
    style_hashes = " ".join(f"'{compute_csp_hash(style)}'" for style in styles)
    return (
        f"default-src 'none'; script-src '{compute_csp_hash(bundle_replay_script())}'; "
        f"style-src {style_hashes}; img-src data:; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )
