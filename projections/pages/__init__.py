"""Shared support for HTML pages. Each page is a single file, and all user text in it is escaped.

Templates, scripts and styles are named by their path relative to `projections/`, such as
`replay/page.html`. Scripts and styles go in elements, never in attributes, so that a content
security policy can allow each one by its hash. JavaScript that several pages share is in `script/`.
"""

import re
from base64 import b64encode
from functools import cache
from hashlib import sha256
from pathlib import Path

import msgspec
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from rollbook.projections.text.english import sanitize_text

SIDE_COLOUR_COUNT = 6

_TEMPLATE_ROOT = Path(__file__).parent.parent
_UNSAFE_IN_SCRIPT = re.compile("[<>&\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def render_template(template: str, /, **context: object) -> Markup:
    """Render a page or a fragment. The template of a page extends `pages/base.html`."""
    return Markup(get_template_environment().get_template(template).render(context))


@cache
def get_template_environment() -> Environment:
    """Return the Jinja environment, with the function `asset` and the filter `embedded`."""
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATE_ROOT),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_sanitize_template_value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["asset"] = read_asset
    environment.filters["embedded"] = encode_embedded_json
    return environment


@cache
def read_asset(name: str) -> Markup:
    """Return the text of Rollbook's script or stylesheet `name`, marked as safe from escaping."""
    return Markup((_TEMPLATE_ROOT / name).read_text(encoding="utf-8"))


def get_side_colour(side: int) -> int:
    """Return the N of the `side-N` class in base.css that colours `side`."""
    return (side - 1) % SIDE_COLOUR_COUNT + 1


def compute_csp_hash(text: str) -> str:
    """Return the content security policy hash that allows `text` as an inline script or style."""
    return f"sha256-{b64encode(sha256(text.encode()).digest()).decode()}"


def encode_embedded_json(data: object) -> Markup:
    """Encode `data` as JSON, escaped so that it cannot close an enclosing `<script>` element."""
    text = msgspec.json.encode(data).decode()
    return Markup(_UNSAFE_IN_SCRIPT.sub(lambda match: f"\\u{ord(match[0]):04x}", text))


def _sanitize_template_value(value: object) -> object:
    return (
        sanitize_text(value) if isinstance(value, str) and not isinstance(value, Markup) else value
    )
