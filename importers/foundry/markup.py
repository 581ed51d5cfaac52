"""Extracting text from a message's HTML: the parts visible to players, and a roll's purpose."""

import re
from functools import lru_cache
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode

from rollbook.importers.files.cleaning import normalize_line
from rollbook.importers.files.html import iter_ancestors, parse_html
from rollbook.importers.files.toml import MAX_NESTING_DEPTH

GM_ONLY_SELECTOR = (
    '[data-visibility]:not([data-visibility="all"]), .secret, .gm-only, script, style'
)

_GM_ONLY_CLASSES = frozenset({"secret", "gm-only"})
_MAX_PURPOSE_LENGTH = 120
_DECORATION_SELECTOR = ".action-glyph, .pf2-icon, .tags"
_BLOCK_SELECTOR = "br, div, h1, h2, h3, h4, h5, hr, li, p, section"
_LINK = re.compile(r"@\w+\[[^\]]{0,300}\](?:\{([^}]{0,300})\})?")
_ROLLS_FOR = re.compile(r"(?P<who>.+?) rolls for (?P<what>.+)!")
_TITLE_SELECTOR = ".card-header .item-name, .card-header .title, .card-header h3, .card-title"


@lru_cache(maxsize=1024)
def extract_purpose(flavor: str) -> str:
    """Return the first line of a roll's `flavor` text.

    Later lines contain tags, targets and rules.
    """
    if "<" in flavor or "&" in flavor:
        page = remove_gm_only_elements(parse_html(flavor))
        for element in reversed(page.css(_DECORATION_SELECTOR)):
            element.remove()
        for block in page.css(_BLOCK_SELECTOR):
            block.insert_before("\0")
            block.insert_after("\0")
        flavor = page.text(separator=" ")
    first_line = next((line for line in flavor.split("\0") if line.strip()), "")
    purpose = normalize_line(_LINK.sub(r"\1", first_line), _MAX_PURPOSE_LENGTH)
    return re.sub(r"(?<=\() | (?=[),:.])", "", purpose).removesuffix("()").strip()


def strip_roller_name(purpose: str, roller_name: str) -> str:
    """Return `purpose` without `roller_name`.

    `Ann rolls for Initiative!` becomes `Initiative`, and `Stealth: Ann` becomes `Stealth`.
    """
    if match := _ROLLS_FOR.fullmatch(purpose):
        return match["what"] if match["who"] == roller_name else f"{match['what']} ({match['who']})"
    return purpose.replace(f": {roller_name}", "") if roller_name else purpose


def get_card_title(card: LexborHTMLParser) -> str:
    """Return the name of the item or spell on `card`."""
    return get_public_text(card.css_first(_TITLE_SELECTOR))


def get_public_text(node: LexborNode | None) -> str:
    """Return the first line of text in `node`, or "" if `node` is None or GM-only."""
    if node is None or any(map(_is_gm_only, islice(iter_ancestors(node), MAX_NESTING_DEPTH))):
        return ""
    return extract_purpose(node.html or "")


def _is_gm_only(node: LexborNode) -> bool:
    """Return whether `node` itself matches `GM_ONLY_SELECTOR`, without searching its subtree."""
    attributes = node.attributes
    return (
        attributes.get("data-visibility", "all") != "all"
        or not _GM_ONLY_CLASSES.isdisjoint((attributes.get("class") or "").lower().split())
        or node.tag in ("script", "style")
    )


def remove_gm_only_elements(page: LexborHTMLParser) -> LexborHTMLParser:
    for element in reversed(page.css(GM_ONLY_SELECTOR)):
        element.remove()
    return page
